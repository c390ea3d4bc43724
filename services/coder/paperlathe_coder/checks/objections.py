"""The review's objections that a repository keeps, so that checking it again forgets none."""

from collections.abc import Mapping

from pydantic import TypeAdapter, ValidationError

from paperlathe.formats import Value, digest_of
from paperlathe.plan import CodePlan
from paperlathe_coder.python.definitions import Package
from paperlathe_coder.python.marks import find_marks
from paperlathe_coder.python.source import Files
from paperlathe_coder.python.suppliers import suppliers

PATH = "tests/review_objections.json"


class _Objection(Value):
    objection: str
    code: str
    """The digest of the module that was reviewed."""
    helpers: str = ""
    """The digest of what its marked code uses or is called by. Older files have none."""


_KEPT = TypeAdapter(dict[str, _Objection])


def standing_objections(plan: CodePlan, files: Files) -> dict[str, str]:
    """By requirement, those whose module, helpers and callers have not been edited since."""
    try:
        kept = _KEPT.validate_json(files.get(PATH, b"{}"))
    except ValidationError:
        return {}
    return {
        id: each.objection
        for id, each in kept.items()
        if each.code == _code(plan, files, id) and each.helpers in ("", _helpers(files, id))
    }


def with_objections(plan: CodePlan, files: Files, objections: Mapping[str, str]) -> Files:
    kept = {
        id: _Objection(objection=why, code=_code(plan, files, id), helpers=_helpers(files, id))
        for id, why in sorted(objections.items())
    }
    others = {path: data for path, data in files.items() if path != PATH}
    return others | {PATH: _KEPT.dump_json(kept, indent=1) + b"\n"} if kept else others


def reviewed_code(files: Files, requirement: str) -> list[tuple[str, str]]:
    """The path and text of what holds its marks, of all that this uses, and of what supplies it."""
    package, marks = Package(files), find_marks(files).get(requirement, [])
    used = [(each.source.path, each.text) for each in package.used_by(package.holding(marks))]
    return used + [(each.path, each.text) for each in suppliers(files, [requirement])]


def _helpers(files: Files, requirement: str) -> str:
    return digest_of("\n".join(text for _, text in reviewed_code(files, requirement)).encode())


def _code(plan: CodePlan, files: Files, requirement: str) -> str:
    """The same whichever line endings the files were saved with."""
    paths = [path for m in plan.modules if requirement in m.requirements for path in m.files]
    return digest_of(b"\n".join(line for p in paths for line in files.get(p, b"").splitlines()))
