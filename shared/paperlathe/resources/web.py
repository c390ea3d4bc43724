"""Resources at a URL and on OpenML, through the guarded fetcher."""

import asyncio
import hashlib
import re
from pathlib import Path
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.net.fetch import Fetcher, FetchError
from paperlathe.resources.download import Download, over_the_allowance
from paperlathe.resources.inspection import refuse_placeholder
from paperlathe.resources.unpacking import unpack_lone_archive
from paperlathe.settings import Settings

OPENML_FILE = "data.arff"
OPENML_REFUSAL = 412


class _Description(BaseModel):
    url: str
    md5_checksum: str


class _OpenmlReply(BaseModel):
    data_set_description: _Description


def find_at_url(settings: Settings, url: str) -> Download:
    """A URL has no revision, so only the digest of its files pins it."""

    async def save(folder: Path, allowed: int) -> None:
        last = unquote(re.split("[?#]", url)[0].rpartition("/")[2])
        name = re.sub(r"[/\\\x00]", "_", last).lstrip(".")[-100:] or "data"
        await _download(settings, url, folder / name, allowed)
        with (folder / name).open("rb") as file:
            refuse_placeholder(name, file.read(1024))
        await asyncio.to_thread(unpack_lone_archive, folder, settings)

    return Download(None, save)


async def find_on_openml(settings: Settings, number: str) -> Download:
    """A number names one version of a data set, and its checksum serves as the revision."""
    base = settings.openml_url.rstrip("/")
    try:
        reply = await Fetcher(settings).get(f"{base}/api/v1/json/data/{number}", trusted=True)
        found = _OpenmlReply.model_validate_json(reply.body).data_set_description
    except FetchError as error:
        if error.status == OPENML_REFUSAL:
            raise InputError(f"OpenML has no data set {number}, or it is private.") from None
        raise
    except ValidationError:
        raise InputError(f"{base} does not answer as OpenML does.") from None

    async def save(folder: Path, allowed: int) -> None:
        own = found.url.startswith(f"{base}/")
        await _download(settings, found.url, folder / OPENML_FILE, allowed, trusted=own)
        with (folder / OPENML_FILE).open("rb") as file:
            checksum = await asyncio.to_thread(hashlib.file_digest, file, _md5)
        if checksum.hexdigest() != found.md5_checksum:
            raise InputError("The file that OpenML sent does not match its checksum. Try again.")

    return Download(found.md5_checksum, save)


def _md5() -> "hashlib._Hash":
    return hashlib.md5(usedforsecurity=False)


async def _download(
    settings: Settings, url: str, path: Path, allowed: int, *, trusted: bool = False
) -> None:
    try:
        with path.open("wb") as file:
            await Fetcher(settings).get(
                url,
                headers={"accept-encoding": "identity"},
                max_bytes=allowed,
                timeout=settings.resource_timeout,
                trusted=trusted,
                into=file,
            )
    except LimitExceeded:
        raise over_the_allowance(allowed) from None
