"""The data sets and models that a user sends with a request."""

import os
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from paperlathe.errors import InputError
from paperlathe.reproduction.plan_checks import RESOURCE_NAME
from paperlathe.settings import Settings

DATA_FILES = 400
"""In one request, whose first event lists them all."""
LOOSE_FILES = 40
"""A folder with more travels as one tar file."""
Data = Mapping[str, str | Path]
"""By resource, a file, a folder, or `@name` for what the operator has registered."""
FormPart = tuple[str, tuple[str | None, bytes | IO[bytes]]]


def data_bytes(settings: Settings) -> int:
    return int(settings.max_data_gb * 2**30)


def too_much_data(settings: Settings) -> str:
    return (
        f"The data is over the limit of {settings.max_data_gb:g} GB. Have the operator register "
        "it (PAPERLATHE_REGISTERED_DATA), or raise PAPERLATHE_MAX_DATA_GB."
    )


def checked_data_name(name: str) -> str:
    if not RESOURCE_NAME.fullmatch(name):
        raise InputError(
            f"{name[:80]!r} cannot be the name of a data set. Use up to 60 letters, digits, `_` "
            "and `-`, as in --data mnist=PATH."
        )
    return name


def is_registered(given: str | Path) -> bool:
    return isinstance(given, str) and given.startswith("@")


def data_files(name: str, given: str | Path) -> dict[str, Path]:
    """By their paths within the resource. Links are followed, and hidden files are left out."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111  (Path raises on an unknown user)
    if not os.path.exists(path):  # noqa: PTH110  (Path raises on a long name)
        raise InputError(f"--data {name}: {path} does not exist. Give a file or a folder.")
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"--data {name}: {path} is a pipe or a device. Save it as a file first.")
    files = dict(_walk(path)) if path.is_dir() else {path.name.lstrip("."): path}
    if not any(each.stat().st_size for each in files.values()):
        raise InputError(f"--data {name}: {path} is empty. Save or download it again.")
    return files


def data_parts(data: Data, opened: ExitStack) -> list[FormPart]:
    """Form parts that stream from the files, which `opened` closes."""
    parts: list[FormPart] = []
    for name, given in data.items():
        checked_data_name(name)
        if is_registered(given):
            parts.append(("data", (None, f"{name}={given}".encode(errors="replace"))))
        else:
            files = open_data(name, given, opened)
            parts += (("data", (_checked_for_form(path), file)) for path, file in files)
    return parts


def open_data(name: str, given: str | Path, opened: ExitStack) -> list[tuple[str, IO[bytes]]]:
    """The files to send, each under the name `NAME/PATH`."""
    try:
        files = _uploads(data_files(checked_data_name(name), given), opened)
    except OSError as error:
        raise InputError(
            f"--data {name}: cannot read {error.filename or given}: {error.strerror}. Check it."
        ) from None
    return [(f"{name}/{path}".encode(errors="replace").decode(), file) for path, file in files]


def _checked_for_form(path: str) -> str:
    if '"' in path or not path.isprintable():
        raise InputError(f"A form cannot carry the file name {path!r}. Rename it, or send a zip.")
    return path


def _uploads(files: dict[str, Path], opened: ExitStack) -> list[tuple[str, IO[bytes]]]:
    if len(files) <= LOOSE_FILES:
        return [(name, opened.enter_context(path.open("rb"))) for name, path in files.items()]
    packed = opened.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, path in files.items():
            member = tarfile.TarInfo(name)
            member.size = path.stat().st_size
            with path.open("rb") as file:
                archive.addfile(member, file)
    return [("folder.tar", packed)]


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[str, Path]]:
    above += (folder.resolve(),)
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("__MACOSX", "__pycache__"):
            continue
        if path.is_file():
            yield path.name, path
        elif path.is_dir() and path.resolve() not in above:
            yield from ((f"{path.name}/{name}", each) for name, each in _walk(path, above))
