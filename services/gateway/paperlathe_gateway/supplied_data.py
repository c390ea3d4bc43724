"""Checking the data sets and models that come with a request, and storing them."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO, BinaryIO, cast

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.formats import digest_of_file
from paperlathe.net.data_upload import DATA_FILES, checked_data_name, data_bytes, too_much_data
from paperlathe.request import SuppliedData
from paperlathe.runtime.job import Job
from paperlathe.settings import Settings

PATH_BYTES = 240


@dataclass(frozen=True)
class Upload:
    name: str
    content: IO[bytes]


@dataclass
class ReceivedData:
    supplied: list[SuppliedData] = field(default_factory=list)
    contents: dict[str, IO[bytes]] = field(default_factory=dict)
    """By digest."""

    async def store(self, job: Job) -> None:
        for content in self.contents.values():
            await job.backends.store.put_stream(job.id, cast(BinaryIO, content))

    def replacing(self, earlier: Sequence[SuppliedData]) -> list[SuppliedData]:
        """What a fork has: this, and its parent's data under other names."""
        names = {each.name for each in self.supplied}
        return [*(each for each in earlier if each.name not in names), *self.supplied]


async def receive_data(
    settings: Settings, registered: Sequence[str], uploads: Sequence[Upload]
) -> ReceivedData:
    """`registered` has `NAME=@registered`, and each upload is named `NAME/PATH`."""
    if len(uploads) > DATA_FILES:
        raise LimitExceeded(f"The data has over {DATA_FILES} files. Send a folder as a tar file.")
    received, size = ReceivedData([_registered(settings, each) for each in registered]), 0
    for upload in uploads:
        name, _, path = upload.name.partition("/")
        upload.content.seek(0)
        blob = await asyncio.to_thread(digest_of_file, upload.content)
        size += upload.content.tell()
        each = SuppliedData(name=checked_data_name(name), path=_checked_path(path), blob=blob)
        received.supplied.append(each)
        received.contents[blob] = upload.content
    if size > data_bytes(settings):
        raise LimitExceeded(too_much_data(settings))
    _refuse_clashes(received.supplied)
    received.supplied.sort(key=lambda each: (each.name, each.path))
    return received


def _registered(settings: Settings, given: str) -> SuppliedData:
    name, separator, registered = given.partition("=@")
    if not separator:
        raise InputError(
            "As text, `data` is NAME=@registered. A request cannot name a path on the server, so "
            "upload anything else (curl -F 'data=@iris.csv;filename=NAME/iris.csv')."
        )
    if registered not in settings.registered_data:
        known = ", ".join(f"@{each}" for each in settings.registered_data) or "nothing"
        raise InputError(
            f"No data is registered as @{registered[:60]}. The operator has registered {known} "
            "(PAPERLATHE_REGISTERED_DATA). Name one of those, or upload the files."
        )
    return SuppliedData(name=checked_data_name(name), registered=registered)


def _checked_path(path: str) -> str:
    hidden_or_empty = re.search(r"(^|/)(\.|/|$)", path)
    if hidden_or_empty or "\\" in path or not path.isprintable() or len(path.encode()) > PATH_BYTES:
        raise InputError(
            f"{path[:PATH_BYTES]!r} cannot be the path of a data file. Name each upload NAME/PATH, "
            f"with a PATH of at most {PATH_BYTES} bytes in which no part begins with a dot."
        )
    return path


def _refuse_clashes(supplied: Sequence[SuppliedData]) -> None:
    paths = [PurePosixPath(each.name, each.path) for each in supplied]
    taken = {parent for path in paths for parent in path.parents}
    for path in paths:
        if path in taken:
            raise InputError(f"The data {path} was given twice. Give it once.")
        taken.add(path)
