"""Puts folders back as they were, so that no run sees what another left behind."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .child import HERE


class Snapshot:
    """Of the repository and of the temporary folder."""

    def __init__(self) -> None:
        self._roots = str(HERE.parent), tempfile.gettempdir()
        self._folders: list[str] = []
        self._files: dict[str, tuple[bytes, int]] = {}
        self._stamps: dict[str, tuple[int, int]] = {}
        for entry in self._entries():
            if entry.is_dir(follow_symlinks=False):
                self._folders.append(entry.path)
                continue
            self._stamps[entry.path] = _stamp(entry.stat(follow_symlinks=False))
            if entry.is_file(follow_symlinks=False):
                self._files[entry.path] = Path(entry.path).read_bytes(), entry.stat().st_mode

    def restore(self) -> bool:
        """Whether anything had been written."""
        intact, found = set(), 0
        for entry in self._entries():
            found += 1
            if entry.is_dir(follow_symlinks=False):
                if entry.path in self._folders:
                    intact.add(entry.path)
                else:
                    shutil.rmtree(entry.path, ignore_errors=True)
            elif self._stamps.get(entry.path) == _stamp(entry.stat(follow_symlinks=False)):
                intact.add(entry.path)
            else:
                Path(entry.path).unlink()
        for folder in (each for each in self._folders if each not in intact):
            Path(folder).mkdir()
        for path in self._files.keys() - intact:
            file, (data, mode) = Path(path), self._files[path]
            file.write_bytes(data)
            file.chmod(mode)
            # The clock that stamps files is coarse, and the next write must not go unseen.
            os.utime(file, (0, 0))
            self._stamps[path] = _stamp(file.stat())
        return found > len(intact)

    def _entries(self) -> Iterator[os.DirEntry[str]]:
        """Parents first. A folder that the caller has removed is not entered."""
        folders = list(self._roots)
        for folder in folders:
            for entry in list(os.scandir(folder)) if Path(folder).is_dir() else ():
                if entry.path != str(HERE):
                    yield entry
                    folders += [entry.path] * entry.is_dir(follow_symlinks=False)


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
