"""Runs a repository's tests, its mutants and its program in the sandbox."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paperlathe.plan import Requirement
from paperlathe.report import Check, Mutant, TestResult
from paperlathe.sandbox import CommandResult, Sandbox
from paperlathe.sandbox.environment import Environment
from paperlathe_coder.evidence.excuses import excused, needs_tests, survivors_of
from paperlathe_coder.evidence.program import QUICK_RUN, SCRIPT, Program, Trace
from paperlathe_coder.evidence.results import TestRun, Trial, Trials
from paperlathe_coder.evidence.sandboxed import Record, carry_out, why_stopped
from paperlathe_coder.evidence.trials import key_of, patch_of, schedule, texts_of
from paperlathe_coder.python.instrument import instrumented_files
from paperlathe_coder.python.source import Files, is_test_file


@dataclass(frozen=True)
class Observed:
    """What watching the program and the tests added to the trials."""

    mutants: dict[str, list[Mutant]]
    """With the harmless survivors excused."""
    checks: dict[str, Check]
    """Whether the program runs each requirement. Empty for a library."""
    failure: str | None = None
    """Why the quick run did not reach its end."""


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
        records, ran = await self._run(files, {"paths": present})
        tests = [record for record in records if record["event"] == "result"]
        errors = {r["path"]: r["message"] for r in records if r["event"] == "unloadable"}
        end = next((record for record in records if record["event"] == "end"), None)
        return TestRun(
            results=[TestResult.model_validate(test) for test in tests],
            collection_errors=absent | errors,
            broken=end["broken"] if end else why_stopped(ran),
            executed={test["id"]: test["executed"] for test in tests if test.get("executed")},
            steps={test["id"]: test["steps"] for test in tests if test.get("steps")},
        )

    async def mutate(
        self,
        files: Files,
        requirements: Sequence[Requirement],
        run: TestRun,
        count: int,
        wider_count: int,
        earlier: Trials | None = None,
    ) -> Trials:
        """Tries the mutants of each requirement whose own tests all passed in `run`.

        `earlier` has trials of the very same code and tests. What they showed is not repeated.
        """
        plan = await asyncio.to_thread(schedule, files, requirements, run, count, wider_count)
        known = {key_of(id, each): each for id, own in (earlier or {}).items() for each in own}
        trials = {key_of(id, each): each for id, own in plan.trials.items() for each in own}
        fates: dict[str, str] = {}
        pending: dict[str, list[str]] = {}
        for key, trial in trials.items():
            before = known.get(key)
            new = [test for test in trial.tests if not before or test not in before.tests]
            if before and (before.mutant.fate != "survived" or not new):
                fates[key] = "void" if before.is_void else before.mutant.fate
            else:
                pending[key] = new
        while pending:
            records, ran = await self._run(files, plan.order(files, pending))
            # A mutant that takes the whole command down is the last to have begun. One that was
            # only under way when the command's time ran out gets another turn.
            done = {r["key"]: r["fate"] for r in records if r["event"] == "fate"}
            if not (done and ran.timed_out):
                lost = "timed_out" if ran.timed_out else "crashed"
                done = {r["key"]: lost for r in records if r["event"] == "begun"} | done
            if not done.keys() & pending.keys():
                break
            fates |= done
            pending = {key: tests for key, tests in pending.items() if key not in done}
        return {
            id: _decided(own, [fates.get(key_of(id, each)) for each in own])
            for id, own in plan.trials.items()
        }

    async def observe(
        self, files: Files, requirements: Sequence[Requirement], trials: Trials
    ) -> Observed:
        """Traces the quick run, if there is one, and finds out which survivors change nothing."""
        survivors = survivors_of(trials)
        trace, checks = None, {}
        if SCRIPT in files:
            program = await asyncio.to_thread(Program, files, requirements)
            trace = await self._trace(files, survivors, program.watched, QUICK_RUN)
            checks = await asyncio.to_thread(program.checks, trace)
        unsettled = [each for each in survivors if needs_tests(each, trace)]
        in_tests = await self._trace(files, unsettled) if unsettled else Trace()
        return Observed(excused(trials, trace, in_tests), checks, trace.failure if trace else None)

    async def _trace(
        self,
        files: Files,
        survivors: list[Trial],
        watched: frozenset[str] = frozenset(),
        argv: list[str] | None = None,
    ) -> Trace:
        """Of the program that `argv` starts, or else of the tests that the survivors faced."""
        patches = [*{trial.edit: patch_of(trial) for trial in survivors}.values()]
        tests = sorted({test for trial in survivors for test in trial.tests})
        order = {"survivors": patches, "texts": texts_of(files, patches), "tests": tests}
        compared = {trial.function for trial in survivors}
        probed = await asyncio.to_thread(instrumented_files, files, watched, compared)
        patience = self.sandbox.settings.sandbox_timeout / 3
        records, ran = await self._run(probed, {**order, "patience": patience}, argv)
        if argv and survivors and not ran.ok:
            # Comparing must not cost the requirements that have no survivor their evidence.
            return await self._trace(files, [], watched, argv)
        return Trace.of(records, None if ran.ok else why_stopped(ran))

    async def _run(
        self, files: Files, order: Record, argv: list[str] | None = None
    ) -> tuple[list[Record], CommandResult]:
        order = {**order, "timeout": self.test_timeout}
        return await carry_out(self.sandbox, self.environment, files, order, argv)


def _decided(trials: list[Trial], fates: list[Any]) -> list[Trial]:
    """None of them, unless all were reached and some test could be relied on."""
    if None in fates or all(fate == "untried" for fate in fates):
        return []
    return [
        trial.model_copy(update={"is_void": True})
        if fate == "void"
        else trial.with_fate("survived" if fate == "untried" else fate)
        for trial, fate in zip(trials, fates, strict=True)
    ]
