"""Runs a repository's tests, and its mutants, in the sandbox."""

import ast
import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import PurePosixPath
from typing import Any

from paperlathe.plan import Requirement
from paperlathe.report import Mutant, TestResult
from paperlathe.sandbox import CommandResult, Sandbox
from paperlathe.sandbox.environment import Environment
from paperlathe.sandbox.files import read_output
from paperlathe.sandbox.folders import laid_out
from paperlathe_coder.evidence.mutants import choose_mutants
from paperlathe_coder.evidence.results import TestRun
from paperlathe_coder.evidence.witnesses import witnesses
from paperlathe_coder.python.hyperparameters import stated_value, without_echoes
from paperlathe_coder.python.marks import Mark, find_marks
from paperlathe_coder.python.source import Edit, Files, is_test_file, read_source

_RUNNER = "_paperlathe_runner"
_VARIABLES = {
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "MPLBACKEND": "Agg",
    # A pool of threads does not survive a fork.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}

Record = dict[str, Any]


@dataclass(frozen=True)
class _Trial:
    """A requirement's mutants and the tests that they face."""

    id: str
    edits: dict[str, Edit]
    tests: list[str]
    rewritten: dict[str, str]


@dataclass(frozen=True)
class Harness:
    sandbox: Sandbox
    environment: Environment
    test_timeout: float = 60
    """Seconds for one test."""

    async def test(self, files: Files, paths: Sequence[str] | None = None) -> TestRun:
        """Runs these test files, or all of them. Each run starts from a fresh copy."""
        paths = sorted(filter(is_test_file, files)) if paths is None else paths
        absent = {path: "The file does not exist." for path in paths if path not in files}
        present = [path for path in paths if path in files]
        if not present:
            return TestRun(collection_errors=absent)
        records, ran = await self._run(files, {"paths": present, "timeout": self.test_timeout})
        tests = [record for record in records if record["event"] == "result"]
        errors = {r["path"]: r["message"] for r in records if r["event"] == "unloadable"}
        end = next((record for record in records if record["event"] == "end"), None)
        return TestRun(
            results=[TestResult.model_validate(test) for test in tests],
            collection_errors=absent | errors,
            broken=end["broken"] if end else _why_stopped(ran),
            executed={test["id"]: test["executed"] for test in tests if test.get("executed")},
        )

    async def mutate(
        self, files: Files, requirements: Sequence[Requirement], run: TestRun, count: int
    ) -> dict[str, list[Mutant]]:
        """Up to `count` mutants for each requirement whose own tests all passed in `run`."""
        trials = await asyncio.to_thread(lambda: list(_trials(files, requirements, run, count)))
        fates: dict[str, Any] = {}
        while orders := [order for trial in trials if (order := _order(trial, fates))]:
            records, ran = await self._run(files, {"trials": orders, "timeout": self.test_timeout})
            # A mutant that takes the whole command down is the last to have begun.
            lost = "timed_out" if ran.timed_out else "crashed"
            new = {r["key"]: r.get("fate", lost) for r in records if "key" in r}
            if new.keys() <= fates.keys():
                break
            fates |= new
        mutants: dict[str, list[Mutant]] = {requirement.id: [] for requirement in requirements}
        for trial in trials:
            if trial.edits.keys() <= fates.keys():
                mutants[trial.id] = [
                    Mutant(path=edit.source.path, line=edit.line, diff=edit.diff, fate=fates[key])
                    for key, edit in trial.edits.items()
                ]
        return mutants

    async def _run(self, files: Files, order: Record) -> tuple[list[Record], CommandResult]:
        with laid_out(await asyncio.to_thread(_with_runner, files, order)) as folder:
            ran = await self.sandbox.run(
                [str(self.environment.python), "-B", "-m", _RUNNER],
                folder=folder,
                read=self.environment.read,
                env={**_VARIABLES, "PYTHONPATH": str(folder / "src")},
            )
            written = read_output(folder, f"{_RUNNER}/records.jsonl") or b""
        output = ran.output.replace(f"{folder}/", "")
        return list(_records(written)), CommandResult(
            ran.code, output, ran.timed_out, ran.out_of_memory
        )


def _trials(
    files: Files, requirements: Sequence[Requirement], run: TestRun, count: int
) -> Iterator[_Trial]:
    located = find_marks(files)
    for requirement in requirements:
        marks = located.get(requirement.id, [])
        tests = [test for test in witnesses(requirement, files, run) if test.path.endswith(".py")]
        if tests and all(test.outcome == "passed" for test in run.of(requirement.id)):
            is_number = stated_value(requirement) is not None
            edits = choose_mutants(requirement, marks, count)
            yield _Trial(
                requirement.id,
                {f"{requirement.id}/{index}": edit for index, edit in enumerate(edits)},
                [test.id for test in tests],
                _rewritten(files, tests, marks) if is_number else {},
            )


def _rewritten(files: Files, tests: list[TestResult], marks: list[Mark]) -> dict[str, str]:
    paths = {test.path for test in tests}
    return {path: without_echoes(read_source(path, files[path]), marks) for path in paths}


def _order(trial: _Trial, fates: dict[str, Any]) -> Record | None:
    """What is left to do of a trial. Its own fate is that of the run with no mutant."""
    mutants = [
        {"key": key, "files": {edit.source.path: edit.text}}
        for key, edit in trial.edits.items()
        if key not in fates
    ]
    if not mutants or fates.get(trial.id, "survived") != "survived":
        return None
    return {"key": trial.id, "tests": trial.tests, "files": trial.rewritten, "mutants": mutants}


def _with_runner(files: Files, order: Record) -> Files:
    runner = resources.files("paperlathe_coder.python.runner")
    own = {f.name: f.read_bytes() for f in runner.iterdir() if f.name.endswith(".py")}
    asynchronous = any(b"async def test" in data for data in files.values())
    order = {**order, "imports": _libraries(files), "asynchronous": asynchronous}
    own |= {"order.json": json.dumps(order).encode(), "pytest.ini": b"[pytest]\n"}
    return {**files, **{f"{_RUNNER}/{name}": data for name, data in own.items()}}


def _libraries(files: Files) -> list[str]:
    """The modules from elsewhere that the repository imports."""
    python = [path for path in files if path.endswith(".py")]
    local = {part for path in python for part in PurePosixPath(path).with_suffix("").parts}
    names: set[str] = set()
    for path in python:
        tree = read_source(path, files[path]).tree
        for node in tree.body if tree else []:
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module)
    if "numpy" in names:
        names |= {"numpy.random", "numpy.testing"}
    return sorted(name for name in names if name.partition(".")[0] not in local)


def _records(written: bytes) -> Iterator[Record]:
    # What follows the last line break was cut off.
    for line in written.split(b"\n")[:-1]:
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if isinstance(record, dict) and "event" in record:
            yield record


def _why_stopped(ran: CommandResult) -> str:
    if ran.timed_out:
        return "It reached the sandbox's time limit."
    if ran.out_of_memory:
        return "It reached the sandbox's memory limit."
    return f"It ended with exit code {ran.code} and no report.\n{ran.output[-2000:]}".strip()
