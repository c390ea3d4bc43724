"""The `--data` option."""

from collections.abc import Sequence

import click

from paperlathe.errors import InputError
from paperlathe.net.data_upload import checked_data_name, data_files, is_registered


def _read(context: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    data: dict[str, str] = {}
    for each in given:
        name, _, path = each.partition("=")
        if not path:
            raise InputError(f"--data takes NAME=PATH, as in --data mnist={name}.")
        if checked_data_name(name) in data:
            raise InputError(f"--data {name} is given twice. Put its files in one folder.")
        try:
            if not is_registered(path):
                data_files(name, path)
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check it.") from None
        data[name] = path
    return data


data_option = click.option(
    "--data",
    metavar="NAME=PATH",
    multiple=True,
    callback=_read,
    help="A data set or a pretrained model: a file, a folder, or @name for one that the operator "
    "has registered. May be repeated.",
)
