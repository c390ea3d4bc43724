"""A repository on disk, for as long as a sandbox needs it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from paperlathe.errors import InputError
from paperlathe.runtime.scratch import scratch_folder


@contextmanager
def laid_out(files: Mapping[str, bytes]) -> Iterator[Path]:
    with scratch_folder() as folder:
        for path, data in files.items():
            if path.startswith("/") or ".." in PurePosixPath(path).parts:
                raise InputError(f"The path {path!r} leaves the repository. Use a relative path.")
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
        yield folder
