"""A resource that comes as one archive is given to the program unpacked."""

from pathlib import Path

from paperlathe.archives import unpack_into
from paperlathe.net.data_upload import data_bytes
from paperlathe.resources.cache import files_in
from paperlathe.settings import Settings

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
MOST_ENTRIES = 2_000_000


def unpack_lone_archive(folder: Path, settings: Settings) -> None:
    names = files_in(folder)
    if len(names) == 1 and names[0].lower().endswith(ARCHIVES):
        archive = (folder / names[0]).rename(folder.parent / "archive")
        unpack_into(archive, folder, data_bytes(settings), MOST_ENTRIES)
        archive.unlink()
