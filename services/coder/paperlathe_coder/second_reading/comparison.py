"""Compares second readings with the code, in the sandbox. No model is called."""

import ast
import asyncio
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

from paperlathe.plan import Requirement
from paperlathe.sandbox import Sandbox
from paperlathe.sandbox.environment import Environment
from paperlathe.sandbox.files import read_output
from paperlathe.sandbox.folders import laid_out
from paperlathe_coder.evidence.mutants import choose_mutants
from paperlathe_coder.python.marks import Mark, find_marks
from paperlathe_coder.python.source import Files, Function, read_source

FOLDER = "tests/second_readings"
CONTROL_MUTANTS = 8
_COMPARER = "_paperlathe_comparer"
Record = dict[str, Any]


@dataclass(frozen=True)
class Comparison:
    """The two agree if there is neither a fault nor a difference."""

    fault: str = ""
    """Why nothing can be concluded."""
    difference: str = ""
    example: dict[str, str] = field(default_factory=dict)
    """The inputs on which they differ, and both results."""
    other_shape: bool = False
    """The code's result has another shape, or the code trips over the shapes of the inputs."""
    count: int = 0
    """How many inputs were compared."""
    is_random: bool = False
    """For each input, the distributions of the results were compared."""
    unreached: list[str] = field(default_factory=list)
    """The functions in which some marked statement never ran."""


def path_of(requirement: str) -> str:
    return f"{FOLDER}/{requirement}.py"


async def compare(
    runtime: tuple[Sandbox, Environment],
    repository: Files,
    requirements: Sequence[Requirement],
    sources: Mapping[str, str],
) -> dict[str, Comparison]:
    """The comparison of each requirement that has a reading among `sources`."""
    wanted = {path_of(each.id): each for each in requirements if each.id in sources}
    readings = {path: sources[each.id].encode() for path, each in wanted.items()}
    # The paper's side runs where the repository is not, so it cannot borrow from the code.
    records = await _run(runtime, readings, {path: {} for path in wanted})
    located = find_marks(repository)
    marks = {path: statement_marks(located.get(each.id, [])) for path, each in wanted.items()}
    orders = await asyncio.to_thread(
        lambda: {
            path: _order(wanted[path], marks[path], record["cases"])
            for path, record in records.items()
            if "cases" in record
        }
    )
    records |= await _run(runtime, {**repository, **readings}, orders)
    return {each.id: _conclusion(records[path], marks[path]) for path, each in wanted.items()}


def statement_marks(marks: Sequence[Mark]) -> list[Mark]:
    """Those on Python statements, rather than on a default or in a config file."""
    return [mark for mark in marks if isinstance(mark.node, ast.stmt)]


def _order(requirement: Requirement, marks: list[Mark], cases: list[Record]) -> Record:
    mutants = choose_mutants(requirement, marks, CONTROL_MUTANTS)
    return {
        "cases": cases,
        "marks": [
            {"at": at, "path": mark.source.path, "lines": _lines(mark)}
            for at, mark in enumerate(marks)
        ],
        "mutants": [{"path": edit.source.path, "text": edit.text} for edit in mutants],
    }


def _lines(mark: Mark) -> list[int]:
    """Importing a module runs its `def` and `class` lines, so for those the bodies count."""
    spans = [(mark.location.line, mark.location.end_line)]
    if isinstance(mark.node, Function | ast.ClassDef):
        functions = (each for each in ast.walk(mark.node) if isinstance(each, Function))
        spans = [(each.body[0].lineno, each.end_lineno or 0) for each in functions] or spans
    return [line for first, last in spans for line in range(first, last + 1)]


def _conclusion(record: Record, marks: list[Mark]) -> Comparison:
    if "fault" in record:
        return Comparison(fault=record["fault"])
    # Code that tripped over a shape has no such list, and may not have got as far as a mark.
    if "unreached" in record and len(record["unreached"]) == len(marks):
        return Comparison(fault="`actual` never runs the code that is marked for this requirement.")
    if "difference" in record:
        return Comparison(
            difference=record["difference"],
            example=record["example"],
            other_shape=record["other_shape"],
        )
    if not record["noticed"]:
        return Comparison(fault="No deliberate fault in the marked code changes `actual`'s result.")
    unreached = sorted({marks[at].location.symbol for at in record["unreached"]})
    return Comparison(count=record["count"], is_random=record["random"], unreached=unreached)


async def _run(
    runtime: tuple[Sandbox, Environment], files: Files, orders: dict[str, Record]
) -> dict[str, Record]:
    if not orders:
        return {}
    sandbox, environment = runtime
    comparer = resources.files("paperlathe_coder.python.comparer")
    own = {each.name: each.read_bytes() for each in comparer.iterdir() if each.name.endswith(".py")}
    own["order.json"] = json.dumps({"readings": orders, "libraries": _libraries(files)}).encode()
    with laid_out({**files, **{f"{_COMPARER}/{n}": data for n, data in own.items()}}) as folder:
        ran = await sandbox.run(
            [str(environment.python), "-B", "-m", _COMPARER],
            folder=folder,
            read=environment.read,
            env={"PYTHONPATH": str(folder / "src")},
        )
        written = read_output(folder, f"{_COMPARER}/records.jsonl") or b""
    why = "reached the sandbox's time limit" if ran.timed_out else f"ended with code {ran.code}"
    records = {path: {"fault": f"The comparison {why}."} for path in orders}
    for line in written.replace(f"{folder}/".encode(), b"").splitlines():
        with suppress(ValueError):
            record = json.loads(line)
            records[record["path"]] = record
    return records


def _libraries(files: Files) -> list[str]:
    """The array libraries that the files import at their top level, which are slow to load."""
    names = set()
    for path in (each for each in files if each.startswith(("src/", FOLDER))):
        tree = read_source(path, files[path]).tree if path.endswith(".py") else None
        for node in tree.body if tree else []:
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module or "")
    return sorted(name for name in names if name.partition(".")[0] in ("numpy", "scipy", "torch"))
