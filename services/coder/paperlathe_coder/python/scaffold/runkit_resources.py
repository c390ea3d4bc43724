"""Downloads the experiments' data sets and models into data/NAME, as the job pinned them.

Paperlathe writes this file afresh in every job, so keep changes elsewhere.
"""

import codecs
import hashlib
import http.client
import importlib
import json
import os
import re
import shutil
import tarfile
import tempfile
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
DOWNLOADED = ".downloaded"
"""Marks a folder whose files are as their source has them."""
TIMEOUT_SECONDS = 120


class Unavailable(Exception):
    """The message says why."""


def download(resource: Mapping[str, Any], pin: Mapping[str, Any], folder: Path) -> None:
    """The folder appears whole or not at all."""
    source = resource["source"]
    scheme, _, name = source.partition(":")
    print(f"Downloading {source} into {folder}")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            draft = Path(scratch, "files")
            draft.mkdir()
            if scheme == "hf":
                _from_hugging_face(name, resource, pin, draft)
            elif scheme == "openml":
                _from_openml(name, draft)
            else:
                _from_url(source, draft)
            (draft / DOWNLOADED).touch()
            draft.rename(folder)
    except (OSError, ValueError, KeyError, http.client.HTTPException) as error:
        if not folder.is_dir():  # Another run may have got there first.
            raise Unavailable(f"{source} could not be downloaded: {error}.") from None


def prepared(path: Path, folder: Path) -> Path:
    """The user's file or folder as a job would give it: unpacked, and with CSV in one form."""
    if (path / DOWNLOADED).exists():
        return path
    try:
        _lay_out(path, folder)
    except (Unavailable, OSError) as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise Unavailable(str(error)) from None
    return folder


def _lay_out(path: Path, folder: Path) -> None:
    found = {each.relative_to(path): each for each in _files(path)}
    if path.is_file():
        found = {Path(path.name): path}
    if not found:
        raise Unavailable(f"{path} has no files.")
    folder.mkdir(parents=True)
    for name, file in found.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(file.resolve())
    _unpack_lone_archive(folder)
    for file in _files(folder):
        if file.suffix.lower() in (".csv", ".tsv"):
            cleaner = importlib.import_module(f"{__package__}.runkit_csv")
            try:
                cleaner.clean_csv(file, folder / ".clean", file.name, _encoding_of)
            except cleaner.UnclearCsv as error:
                raise Unavailable(str(error)) from None
            (folder / ".clean").replace(file)


def _encoding_of(sample: bytes) -> str:
    return "utf-16" if sample[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8"


def _files(folder: Path) -> list[Path]:
    paths = (each for each in folder.rglob("*") if each.is_file())
    return [each for each in paths if "/." not in f"/{each.relative_to(folder).as_posix()}"]


def _from_hugging_face(
    name: str, resource: Mapping[str, Any], pin: Mapping[str, Any], folder: Path
) -> None:
    try:
        hub = importlib.import_module("huggingface_hub")
    except ImportError:
        raise Unavailable("To download it, run `pip install huggingface_hub`.") from None
    try:
        hub.snapshot_download(
            name,
            repo_type="model" if resource["kind"] == "model" else "dataset",
            revision=pin.get("revision"),
            allow_patterns=pin.get("files") or resource["files"] or None,
            ignore_patterns="*.py",
            local_dir=folder,
        )
    except Exception as error:  # Its HTTP library, and so its errors, differ between releases.
        raise Unavailable(f"Hugging Face did not give {name}: {error}") from None
    if not _files(folder):
        raise Unavailable(f"No file of {name} on Hugging Face matches {resource['files']}.")


def _from_openml(number: str, folder: Path) -> None:
    base = os.environ.get("OPENML_URL", "https://www.openml.org").rstrip("/")
    with _open(f"{base}/api/v1/json/data/{number}") as reply:
        description = json.load(reply)["data_set_description"]
    _save(description["url"], folder / "data.arff")
    with (folder / "data.arff").open("rb") as file:
        if hashlib.file_digest(file, "md5").hexdigest() != description["md5_checksum"]:
            raise ValueError("the file does not match its checksum")


def _from_url(url: str, folder: Path) -> None:
    last = urllib.parse.unquote(re.split("[?#]", url)[0].rpartition("/")[2])
    _save(url, folder / (re.sub(r"[/\\\x00]", "_", last).lstrip(".")[-100:] or "data"))
    _unpack_lone_archive(folder)


def _open(url: str) -> Any:
    if not url.startswith(("http://", "https://")):
        raise ValueError(f"{url} is not a web address")
    request = urllib.request.Request(url, headers={"User-Agent": "runkit"})
    return urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS)


def _save(url: str, path: Path) -> None:
    with _open(url) as reply, path.open("wb") as file:
        shutil.copyfileobj(reply, file)
        if reply.length:
            raise ValueError("the reply was cut short")


def _unpack_lone_archive(folder: Path) -> None:
    """Only regular files are written, and only within the folder."""
    files = _files(folder)
    if len(files) != 1 or not files[0].name.lower().endswith(ARCHIVES):
        return
    path = files[0].rename(folder / ".archive")

    def write(name: str, content: Any) -> None:
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
        if not any(part.startswith(("..", "._", "__MACOSX")) for part in parts):
            folder.joinpath(*parts).parent.mkdir(parents=True, exist_ok=True)
            with folder.joinpath(*parts).open("wb") as file:
                shutil.copyfileobj(content, file)

    try:
        if files[0].suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as bundle:
                for name in bundle.namelist():
                    if not name.endswith("/"):
                        write(name, bundle.open(name))
        else:
            with tarfile.open(path) as archive:
                for member in filter(tarfile.TarInfo.isreg, archive):
                    write(member.name, archive.extractfile(member))
    except (zipfile.BadZipFile, tarfile.TarError, EOFError):
        raise Unavailable(f"{files[0].name} is damaged or cut short.") from None
    path.unlink()
