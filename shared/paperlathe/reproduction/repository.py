"""Reading a generated repository that the user may have edited, or run elsewhere."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import ValidationError

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.plan import CodePlan
from paperlathe.reproduction.hand_edits import experiment_digests, with_unchecked_edits
from paperlathe.text import decode, encoding_of

PLAN = "paperlathe-plan.json"
MAX_FILE_BYTES = 20 << 20
MAX_BYTES = 500 << 20
NO_EXPERIMENTS = (
    "This plan has no experiments, so there is nothing to reproduce. It was made from a spec, by "
    "an earlier release, or from a paper with no result that a program could measure. To plan "
    "again, run `paperlathe fork JOB --from plan`, or `paperlathe run` on the paper."
)
_IGNORED = re.compile(r"\..*|__pycache__|node_modules|.*\.egg-info")
_NEEDED = re.compile(
    r"paperlathe-plan\.json|requirements\.txt|pyproject\.toml|CITATION\.cff|LICENSE"
    r"|(src|tests|web)/.+|results/runs/[^/]+/(result\.json|[^/]+\.(png|svg))"
)


class _PlanFile(CodePlan):
    digests: dict[str, str] = {}
    """By experiment, that of what its verdicts rested on when the file was written."""


def root_of(folder: Path) -> Path:
    """`folder` is the repository, or holds it as `repo`."""
    for each in (folder, folder / "repo"):
        if os.path.isfile(each / PLAN):  # noqa: PTH113  (Path raises on a long name)
            return each
    raise InputError(
        f"{folder} has no {PLAN}. Name a repository that Paperlathe made, or the --out "
        "folder that holds it."
    )


def is_needed(path: str) -> bool:
    """Whether a job that reproduces results takes this file. Data and checkpoints stay behind."""
    plain = all(part and not _IGNORED.fullmatch(part) for part in path.split("/"))
    return plain and path.isprintable() and "\\" not in path and bool(_NEEDED.fullmatch(path))


def read_files(
    root: Path, wanted: Callable[[str], bool] = lambda path: True
) -> tuple[dict[str, bytes], list[str]]:
    """The files, and a warning for each one left out. Hidden ones, such as `.env`, stay behind."""
    files: dict[str, bytes] = {}
    left_out, size = [], 0
    for parent, folders, names in os.walk(root):
        folders[:] = sorted(
            name
            for name in folders
            if not _IGNORED.fullmatch(name)
            and not os.access(Path(parent, name, "pyvenv.cfg"), os.F_OK)
            and Path(parent, name) not in (root / "build", root / "dist")
        )
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for file in (Path(parent, n) for n in sorted(names + links) if not _IGNORED.fullmatch(n)):
            if not wanted(path := file.relative_to(root).as_posix()):
                continue
            try:
                if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_FILE_BYTES:
                    raise OSError(
                        0, f"it is not a regular file of at most {MAX_FILE_BYTES >> 20} MB"
                    )
                files[path] = file.read_bytes()
            except OSError as error:
                left_out.append(f"{path} was left out: {error.strerror}.")
            size += len(files.get(path, b""))
            if size > MAX_BYTES:
                raise LimitExceeded(f"{root} holds over {MAX_BYTES >> 20} MB. Move its data away.")
    return files, left_out


def plan_file(plan: CodePlan) -> bytes:
    written = _PlanFile(**dict(plan), digests=experiment_digests(plan))
    return f"{written.model_dump_json(indent=1)}\n".encode()


def plan_of(files: Mapping[str, bytes], root: Path = Path()) -> CodePlan:
    """Claims that rest on something edited since `plan_file` wrote it are labelled as such."""
    content = files.get(PLAN, b"")
    # `decode` would normalise the text, which would look like an edit.
    text = content.decode(encoding_of(content), errors="replace").removeprefix("\ufeff")
    try:
        found = _PlanFile.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(
            f"{root / PLAN} is not a valid plan ({place}: {fault['msg']}). Correct or restore it."
        ) from None
    return with_unchecked_edits(CodePlan(**dict(found)), found.digests)


def listed_requirements(content: bytes) -> list[str]:
    """The lines of a `requirements.txt`."""
    lines = (line.partition("#")[0].strip() for line in decode(content).split("\n"))
    return list(filter(None, lines))


def pack_repository(folder: Path) -> tuple[bytes, dict[str, Path]]:
    """A zip of what a job needs, and the data in `data/` that only the user can supply."""
    root = root_of(folder)
    files, left_out = read_files(root, is_needed)
    if left_out:
        raise InputError(f"{left_out[0]} Put a plain copy there, or move it out of {root}.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    names = {each.name for each in plan_of(files, root).resources if not each.source}
    return buffer.getvalue(), {
        each.name: each for each in root.glob("data/*") if each.name in names
    }
