"""Reviews a module against the document, then breaks it on purpose to see its tests fail."""

from collections.abc import Awaitable
from typing import Any

from paperlathe.errors import BadReply, BudgetSpent, NotRecorded
from paperlathe.events import StepDone
from paperlathe.formats import digest_of
from paperlathe.model import Part, Prompt
from paperlathe.report import TracedRequirement
from paperlathe.runtime.concurrency import together
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import AUDIT, CHECK
from paperlathe.syntax import parse_python
from paperlathe_coder.checks.diagnose import diagnose, tests_of
from paperlathe_coder.checks.inspection import faults_in_tests, requirements_named, unreadable
from paperlathe_coder.checks.review import review, review_in_batch
from paperlathe_coder.context import StepContext, text_of
from paperlathe_coder.evidence import Files, Harness, Observed, Trials, judge, mutants_of
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.edits import whole_files
from paperlathe_coder.python.appending import appended
from paperlathe_coder.python.scaffold import runnable
from paperlathe_coder.repair.loop import Repair
from paperlathe_coder.results import Diagnosis
from paperlathe_coder.second_reading.kept import readings_in
from paperlathe_coder.second_reading.reader import read_again
from paperlathe_coder.second_reading.results import as_restated, checks_of, misreadings
from paperlathe_coder.second_reading.ruling import Readings, compare_again, settle
from paperlathe_coder.steps.check import begin, result_of

SHOWN_SURVIVORS = 12


@handles(AUDIT)
async def audit(context: StepContext) -> StepDone:
    repair = await begin(context, like=CHECK.step_id(context.module.name))
    if any(unreadable(context.files, path) for path in context.module.files):
        return await context.done("No code to audit", None, result_of(repair))
    (objections, unreviewed), readings = await _review_and_read(context, repair)
    trials = await mutate(context, repair)
    traced = judged(context, repair, Observed(mutants_of(trials), {}), objections, readings)
    loose = _loosely_tested(traced, trials)
    if context.start and context.start.order:
        # The others had their turn in the job that wrote them.
        earlier = {each.id: each.text for each in context.start.order.plan.requirements}
        loose = [each for each in loose if earlier.get(each.id) != each.text]
    if loose and not repair.starved and (sharper := await _sharpen(context, repair, loose)):
        before = repair.best.files
        repair.best, repair.diagnosis = repair.best.with_files(sharper[0]), sharper[1]
        await repair.run("sharper-repair")
        untouched = all(repair.best.files[path] == data for path, data in before.items())
        trials = await mutate(context, repair, trials if untouched else {}, trials)
        readings = await compare_again(context, repair.best.files, readings)
        traced = judged(context, repair, Observed(mutants_of(trials), {}), objections, readings)
    result = result_of(repair).model_copy(
        update={
            "objections": objections,
            "unreviewed": unreviewed,
            "trials": trials,
            "measured": _measured(context, repair.best.files),
            "readings": readings,
        }
    )
    disputed = objections or any(each.stands_against_code for each in readings.values())
    status = "failed" if (disputed or unreviewed) and not repair.starved else repair.status
    pinned = sum(each.status == "verified" for each in traced)
    return await context.done(
        f"{pinned} of {len(traced)} pinned by tests", repair.best.files, result, status
    )


def _measured(context: StepContext, files: Files) -> dict[str, str]:
    paths = [path for module in context.plan.modules for path in module.files]
    paths += tests_of(context.scope, files)
    return {path: digest_of(files[path]) for path in paths if path in files}


def judged(
    context: StepContext,
    repair: Repair,
    observed: Observed,
    objections: dict[str, str],
    readings: Readings,
) -> list[TracedRequirement]:
    return judge(
        as_restated(context.plan.requirements, readings),
        repair.best.files,
        repair.diagnosis.run,
        observed.mutants,
        misreadings(readings) | objections,
        readings=checks_of(readings),
        program=observed.checks,
    )


async def mutate(
    context: StepContext,
    repair: Repair,
    earlier: Trials | None = None,
    outdated: Trials | None = None,
) -> Trials:
    runtime, run, settings = await context.runtime(), repair.diagnosis.run, context.job.settings
    if not runtime or not run:
        return {}
    repository = runnable(context.inputs, repair.best.files)
    counts = settings.mutants, settings.wider_mutants
    return await Harness(*runtime).mutate(
        repository,
        context.plan.requirements,
        run,
        *counts,
        earlier,
        outdated,
        context.plan.assumptions,
    )


async def _review_and_read(
    context: StepContext, repair: Repair
) -> tuple[tuple[dict[str, str], str | None], Readings]:
    """The second reading is made while the review is, so that it adds no wait of its own."""
    files = repair.best.files
    kept = await compare_again(context, files, readings_in(files, context.plan.requirements))
    kept = {id: each for id, each in kept.items() if not each.comparison.fault}
    work: list[Awaitable[Any]] = [_review(context, repair), read_again(context, files, kept)]
    reviewed, (readings, starved) = await together(work)
    repair.starved |= starved
    return reviewed, await settle(context, repair, kept | readings)


async def _review(context: StepContext, repair: Repair) -> tuple[dict[str, str], str | None]:
    """The objections that outlast one repair, and why there was no review if there was none."""
    objections: dict[str, str] = {}
    if not context.job.settings.review_code:
        return objections, None
    await review_in_batch(context, "review")
    try:
        objections = await review(context, "review", repair.best.files, context.plan.requirements)
        if objections and context.job.settings.repair_rounds:
            await repair.run("repair", "\n".join(f"- {r}: {why}" for r, why in objections.items()))
            disputed = [each for each in context.plan.requirements if each.id in objections]
            objections = await review(
                context, "second-review", repair.best.files, disputed, objections, repair.last_words
            )
    except (BadReply, BudgetSpent) as error:
        repair.starved |= isinstance(error, BudgetSpent)
        return objections, None if objections else str(error)
    return objections, None


def _loosely_tested(traced: list[TracedRequirement], trials: Trials) -> list[TracedRequirement]:
    """Those that a sharper test could help, each with the survivors that it should be shown."""
    loose = []
    for each in traced:
        results = {check.name: check.result for check in each.checks}
        # Floats seldom tell `<` from `<=`, so those are left for the quick run to excuse.
        own = [t for t in trials.get(each.id, []) if t.kind != "boundary" and not t.is_void]
        own.sort(key=lambda trial: not trial.is_core)
        survivors = [trial.mutant for trial in own if trial.mutant.fate == "survived"]
        is_open = each.status == "implemented" and results["second_reading"] != "failed"
        if is_open and (survivors or (each.kind == "hyperparameter" and each.tests)):
            loose.append(each.model_copy(update={"mutants": survivors[:SHOWN_SURVIVORS]}))
    return loose


async def _sharpen(
    context: StepContext, repair: Repair, loose: list[TracedRequirement]
) -> tuple[Files, Diagnosis] | None:
    """More tests, and what the checks say with them on the unmutated code."""
    module, path, files = context.module, context.module.sharper_path, repair.best.files
    if not module.is_python:
        return None
    prompt = Prompt(
        briefing.system(context, "sharpen"),
        [
            *briefing.project_parts(context),
            *briefing.dependency_parts(context, files, briefing.TESTER_SHARE),
            *await briefing.source_parts(context, loose, all_crops=True),
            briefing.contract_part(module, files),
            Part(briefing.PROMPTS.render("sharpen_task", loose=loose, path=path)),
        ],
    )

    known = None if path in files else repair.diagnosis.run

    async def parse(reply: str) -> tuple[Files, Diagnosis] | None:
        if "```" not in reply and "NONE" in reply:
            return None
        added = whole_files(reply, [path])
        if why := unreadable(added, path):
            raise BadReply(why)
        if faults := faults_in_tests(context.plan, module, text_of(added, path)):
            raise BadReply("\n".join(faults))
        if not requirements_named(parse_python(text_of(added, path))):
            raise BadReply("Mark each test with `@pytest.mark.requirement`.")
        if path in files:
            added = {path: appended(text_of(files, path), text_of(added, path)).encode()}
        diagnosis = await diagnose(context, {**files, **added}, known)
        if diagnosis.run and (why := diagnosis.run.collection_errors.get(path)):
            raise BadReply(f"The file cannot be collected:\n{why}")
        return added, diagnosis

    try:
        return await context.model.ask("tester", "sharpen", prompt, parse, tries=2)
    except BudgetSpent:
        repair.starved = True
    except NotRecorded:
        pass
    except BadReply as error:
        await context.job.warn(f"No sharper test could be had for {module.path}. {error}")
    return None
