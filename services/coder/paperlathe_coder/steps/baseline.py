"""Tries existing code before it is changed, so that what the change breaks can be told apart."""

from dataclasses import replace

from paperlathe.changes import ChangeOrder
from paperlathe.events import StepDone
from paperlathe.rendering.wording import plural
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import BASELINE
from paperlathe.syntax import is_pytest_file
from paperlathe_coder.changing.start import Baseline
from paperlathe_coder.checks.diagnose import diagnose, tests_of
from paperlathe_coder.context import StepContext
from paperlathe_coder.evidence import Harness
from paperlathe_coder.python.scaffold import runnable


@handles(BASELINE)
async def baseline(context: StepContext) -> StepDone:
    if context.start and context.start.order:
        return await _of_generated(context, context.start.order)
    own = await _own_tests(context)
    return await context.done(f"{plural(len(own.passed), 'test')} of its own passed", None, own)


async def _of_generated(context: StepContext, order: ChangeOrder) -> StepDone:
    earlier = replace(context, inputs=context.inputs.model_copy(update={"plan": order.plan}))
    found, own = await diagnose(earlier, context.files), await _own_tests(earlier)
    # The tests of a requirement that is replaced are written again, and must then pass.
    replaced = {
        each.id for each in order.plan.requirements if each not in context.plan.requirements
    }
    rewritten = {test.id for id in replaced for test in (found.run.of(id) if found.run else [])}
    tolerated = [each for each in found.amiss if each not in rewritten]
    if tolerated:
        await context.job.warn(
            f"Before the change, {len(tolerated)} of the repository's checks did not pass, such as "
            f"{tolerated[0]}. They were not repaired, so that no edit of yours is undone."
        )
    summary = f"{len(found.amiss)} checks do not pass" if found.amiss else "Every check passes"
    # Experiments run from the files that steps hand on.
    sources = {path: data for path, data in context.files.items() if path.startswith("src/")}
    result = Baseline(tolerated=[*tolerated, *own.tolerated], passed=own.passed)
    return await replace(context, files={}).done(summary, sources, result)


async def _own_tests(context: StepContext) -> Baseline:
    """Those that belong to no module of the plan."""
    planned = tests_of(context.plan.modules, context.files)
    paths = sorted(path for path in context.files if is_pytest_file(path) and path not in planned)
    if not (paths and (runtime := await context.runtime())):
        return Baseline(tolerated=paths)
    run = await Harness(*runtime).test(runnable(context.inputs, context.files), paths)
    passed = [test.id for test in run.results if test.outcome == "passed"]
    causes = [*run.collection_errors.items(), *((test.id, test.message) for test in run.failures)]
    if causes:
        name, message = causes[0]
        await context.job.warn(
            f"{name} did not pass even before the change, so it does not count. It said: "
            + message.strip().rpartition("\n")[2][:300]
        )
    tried = {test.path for test in run.results}
    others = [test.id for test in run.results if test.outcome != "passed"]
    return Baseline(passed=passed, tolerated=[*others, *(p for p in paths if p not in tried)])
