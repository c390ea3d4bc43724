"""Repeats the mechanical audit on a repository that the user has edited."""

import asyncio
import os
import re
from pathlib import Path

from pydantic import ValidationError

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.plan import CodePlan
from paperlathe.report import Check, Problem, Report
from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.environment import prepare
from paperlathe.settings import Settings
from paperlathe.text import decode
from paperlathe_coder.evidence.harness import Harness, Observed
from paperlathe_coder.evidence.verdict import judge, outcome_of, problems_of
from paperlathe_coder.python.source import Files, is_test_file, read_source
from paperlathe_coder.second_reading.kept import check_kept

PLAN = "paperlathe-plan.json"
MAX_FILE_BYTES = 20 << 20
MAX_BYTES = 500 << 20
_IGNORED = re.compile(r"\..*|__pycache__|node_modules|.*\.egg-info")
_SCOPE = (
    "This audit ran the Python tests, the mutants, the quick run and the kept second readings. "
    "It did not repeat the review or any browser scenario."
)


async def audit_folder(settings: Settings, folder: Path) -> Report:
    """`folder` is the repository, or holds it as `repo`. Nothing in it is changed."""
    root = next((each for each in (folder, folder / "repo") if (each / PLAN).is_file()), None)
    if root is None:
        raise InputError(
            f"{folder} has no {PLAN}. Name a repository that Paperlathe made, or the --out "
            "folder that holds it."
        )
    files, left_out = await asyncio.to_thread(_read, root)
    plan = _plan_of(files, root)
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
        trials = await harness.mutate(files, plan.requirements, run, *counts)
        observed = await harness.observe(files, plan.requirements, trials)
        readings = await check_kept((sandbox, harness.environment), files, plan.requirements)
        problems += problems_of(run)
        if observed.failure:
            problems.append(Problem(message=f"The quick run failed. {observed.failure}"))
    else:
        problems.append(Problem(message="The code was not run: it has no Python tests."))
    traced = judge(plan.requirements, files, run, observed.mutants, {}, readings, observed.checks)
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


def _read(root: Path) -> tuple[Files, list[str]]:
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
            path = file.relative_to(root).as_posix()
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


def _plan_of(files: Files, root: Path) -> CodePlan:
    try:
        return CodePlan.model_validate_json(decode(files.get(PLAN, b"")))
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        raise InputError(
            f"{root / PLAN} is not a valid plan ({place}: {fault['msg']}). Correct or restore it."
        ) from None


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
    lines = (
        line.partition("#")[0].strip() for line in decode(files["requirements.txt"]).split("\n")
    )
    return list(filter(None, lines))
