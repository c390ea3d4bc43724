"""Repeats the mechanical audit on a repository that the user has edited."""

import asyncio
from pathlib import Path

from paperlathe.plan import CodePlan
from paperlathe.report import Check, Problem, Report
from paperlathe.reproduction.repository import listed_requirements, plan_of, read_files, root_of
from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.environment import prepare
from paperlathe.settings import Settings
from paperlathe_coder.checks.objections import standing_objections
from paperlathe_coder.evidence.harness import Harness, Observed
from paperlathe_coder.evidence.verdict import judge, outcome_of, problems_of
from paperlathe_coder.python.source import Files, is_test_file, read_source
from paperlathe_coder.second_reading.kept import check_kept

_SCOPE = (
    "This audit ran the Python tests, the mutants, the quick run and the kept second readings. "
    "It did not repeat the review or any browser scenario. A fault that code and tests share "
    "can pass it, so have a model read your edits with `paperlathe check`."
)


async def audit_folder(settings: Settings, folder: Path) -> Report:
    """`folder` is the repository, or holds it as `repo`. Nothing in it is changed."""
    root = root_of(folder)
    files, left_out = await asyncio.to_thread(read_files, root)
    plan = plan_of(files, root)
    sandbox = await choose_sandbox(settings)
    problems = _unusable(plan, files)
    run = None
    observed = Observed({}, {})
    readings: dict[str, Check] = {}
    if sandbox is None:
        message = "The code was not run: there is no working sandbox. `paperlathe doctor` says why."
        problems.append(Problem(message=message))
    elif any(module.is_python for module in plan.modules) or any(map(is_test_file, files)):
        harness = Harness(sandbox, await prepare(settings, _dependencies(plan, files)))
        run = await harness.test(files)
        counts = settings.mutants, settings.wider_mutants
        trials = await harness.mutate(
            files, plan.requirements, run, *counts, assumptions=plan.assumptions
        )
        observed = await harness.observe(files, plan.requirements, trials)
        readings = await check_kept((sandbox, harness.environment), files, plan.requirements)
        problems += problems_of(run)
        if observed.failure:
            problems.append(Problem(message=f"The quick run failed. {observed.failure}"))
    else:
        problems.append(Problem(message="The code was not run: it has no Python tests."))
    objections = standing_objections(plan, files)
    traced = judge(
        plan.requirements, files, run, observed.mutants, objections, readings, observed.checks
    )
    return Report(
        title=plan.project.package,
        outcome=outcome_of(traced, problems),
        assumptions=plan.assumptions,
        open_questions=plan.open_questions,
        requirements=traced,
        problems=problems,
        warnings=[_SCOPE, *left_out],
        set_aside=plan.set_aside,
        tests=run.counts if run else {},
        sandbox=sandbox.name if sandbox and run else None,
    )


def _unusable(plan: CodePlan, files: Files) -> list[Problem]:
    """Planned modules that no test may happen to import."""
    return [
        Problem(path=module.path, message="This file is gone or does not parse.")
        for module in plan.modules
        if module.path not in files
        or (module.is_python and read_source(module.path, files[module.path]).tree is None)
    ]


def _dependencies(plan: CodePlan, files: Files) -> list[str]:
    if "requirements.txt" not in files:
        return plan.project.dependencies
    return listed_requirements(files["requirements.txt"])
