"""Checks and repairs one module on top of its dependencies, and then the whole repository."""

from paperlathe.events import StepDone
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import CHECK, INTEGRATE
from paperlathe_coder.checks.diagnose import diagnose, fingerprint
from paperlathe_coder.checks.inspection import unreadable
from paperlathe_coder.context import StepContext
from paperlathe_coder.repair.draft import Draft
from paperlathe_coder.repair.loop import Repair
from paperlathe_coder.results import Checked, Diagnosis


@handles(CHECK)
async def check(context: StepContext) -> StepDone:
    repair = await begin(context)
    below = [path for each in context.plan.modules if each != context.module for path in each.files]
    # No change to this module could make up for a dependency that does not even parse.
    if not any(unreadable(context.files, path) for path in below):
        await repair.run("repair")
    return await conclude(context, repair)


@handles(INTEGRATE)
async def integrate(context: StepContext) -> StepDone:
    repair = await begin(context)
    if not await context.keeps_code():
        await repair.run("repair")
    return await conclude(context, repair)


async def begin(context: StepContext, like: str | None = None) -> Repair:
    """Diagnose the step's files, unless the step `like` already did so for the very same ones."""
    earlier = (await context.job.state()).done.get(like) if like else None
    if earlier and earlier.result:
        diagnosis = (await context.job.load(Checked, earlier.result)).diagnosis
        # What could not be tried there and then may be possible on this worker, or in this fork.
        whole = diagnosis.run is not None and not diagnosis.unchecked
        if whole and diagnosis.fingerprint == fingerprint(context.files, context.plan.modules):
            return Repair(context, Draft(context.files), diagnosis)
    return Repair(context, Draft(context.files), await diagnose(context, context.files))


def result_of(repair: Repair) -> Checked:
    return Checked(
        diagnosis=repair.diagnosis,
        changed_tests=list(repair.best.changed_tests),
        changed_contracts=list(repair.best.changed_contracts),
    )


async def conclude(context: StepContext, repair: Repair) -> StepDone:
    summary = _summary(repair.diagnosis)
    return await context.done(summary, repair.best.files, result_of(repair), repair.status)


def _summary(diagnosis: Diagnosis) -> str:
    if problems := diagnosis.problems:
        return problems[0].message.partition("\n")[0][:300]
    return f"{len(diagnosis.run.results)} tests pass" if diagnosis.run else "Not run"
