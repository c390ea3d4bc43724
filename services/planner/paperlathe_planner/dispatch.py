"""Moves an approved plan forward: issues the steps that are ready, or finishes the job."""

from collections.abc import Callable, Sequence

from paperlathe.changes import ChangeOrder
from paperlathe.errors import InputError
from paperlathe.events import Finished, GpuRunReady, Inheritance, Outputs, Step, StepDone
from paperlathe.formats import Stored
from paperlathe.mining import Findings
from paperlathe.model.budget import calls_at_once
from paperlathe.model.reply import CallKey
from paperlathe.plan import CodePlan, ResearchPlan
from paperlathe.reproduction.history import History
from paperlathe.reproduction.runs import Diagnosed, FetchInputs, RunInputs
from paperlathe.request import JobRequest
from paperlathe.research import Notes
from paperlathe.runtime.job import Job
from paperlathe.settings import Settings
from paperlathe.state import JobState
from paperlathe.steps import COMPARE, DIAGNOSE, KINDS, REPLAN, REPORT, SANDBOX, CodeInputs
from paperlathe_planner.changing.difference import with_edits
from paperlathe_planner.experiment_steps import ExperimentSteps
from paperlathe_planner.inputs import code_inputs
from paperlathe_planner.research_steps import (
    research_graph,
    research_inputs,
)
from paperlathe_planner.schedule import (
    Node,
    check_graph,
    code_graph,
    edit_graph,
    given_code_graph,
    ready,
    with_comparison,
)

NARROWEST_WINDOW = 2
"""One call, and one step that needs no model, such as a slow install."""


async def advance(job: Job) -> None:
    state = await job.live_state()
    if last := [done for done in state.done.values() if KINDS[done.step.kind].ends_job]:
        await finish(job, last[0])
    elif state.approved_plan:
        graph, inputs_of = await _steps(job, state, await job.load_plan(state.approved_plan))
        for node in ready(graph, state.ready, state.done, window_of(state, job.settings)):
            await _issue(job, node, inputs_of(node))


def window_of(state: JobState, settings: Settings) -> int:
    """Steps beyond those that the budget admits at once would only wait, in other jobs' slots."""
    return int(min(settings.step_window, max(calls_at_once(state, settings), NARROWEST_WINDOW)))


async def answer(job: Job, reply: str) -> None:
    """Have a short answer packaged, with no plan."""
    state = await job.live_state()
    nothing = ResearchPlan(title="", language=state.request.options.language or "", tasks=[])
    report = Node(REPORT.name)
    inputs = research_inputs(report, [report], nothing, state)
    await _issue(job, report, inputs.model_copy(update={"reply": reply}))


async def _steps(
    job: Job, state: JobState, plan: CodePlan | ResearchPlan
) -> tuple[Sequence[Node], Callable[[Node], Stored]]:
    if isinstance(plan, CodePlan) and state.request.kind == "check":
        return check_graph(), lambda node: code_inputs(node, check_graph(), plan, state)
    if isinstance(plan, CodePlan):
        plan, graph = await _code_steps(job, state.request, plan)
        if not state.request.edits_code and await _compares_authors_code(job, state):
            graph = with_comparison(graph)
        if plan.experiments:
            steps = await _experiment_steps(job, state, plan)
            return steps.extend(graph), steps.inputs_of
        return graph, lambda node: code_inputs(node, graph, plan, state)
    replanned = state.done.get(REPLAN.name)
    further = (await job.load(Notes, replanned.result)).further if replanned else []
    graph = research_graph(plan.tasks, further, state.request.options.effort)
    whole = plan.model_copy(update={"tasks": [*plan.tasks, *further]})
    return graph, lambda node: research_inputs(node, graph, whole, state)


async def _compares_authors_code(job: Job, state: JobState) -> bool:
    """A job that only measures keeps a comparison that was made, and pays for none."""
    if state.request.keep_code:
        return any(done.step.id == COMPARE.name for done in (await job.inheritance()).steps)
    if state.ready.keys() - {SANDBOX.name}:
        # It is the first to be issued, so the large blob of references is read only once.
        return COMPARE.name in state.ready
    return (await job.load(Findings, state.mined)).authors_code is not None


async def _code_steps(job: Job, request: JobRequest, plan: CodePlan) -> tuple[CodePlan, list[Node]]:
    if request.adds_to_codebase != bool(plan.project.host):
        raise InputError("Only the plan of a job with --into has a `host`. Restore that field.")
    if request.change:
        # The plan may be one that the user handed in.
        plan = with_edits(plan, (await job.load(ChangeOrder, request.change)).plan)
    if request.edits_code:
        return plan, edit_graph(plan)
    return plan, given_code_graph() if request.repository else code_graph(plan)


async def _experiment_steps(job: Job, state: JobState, plan: CodePlan) -> ExperimentSteps:
    inherited = {done.step.id: done for done in (await job.inheritance()).steps}
    diagnoses = {
        step: await job.load_cached(CodeInputs, done.step.inputs)
        for step, done in inherited.items()
        if done.step.kind == DIAGNOSE.name
        and (done.files or (await job.load(Diagnosed, done.result)).readings)
    }
    return ExperimentSteps(
        await History.load(job, plan, state.done),
        state,
        job.settings.compute_for(state.request.options.compute),
        # A diagnosis may edit any module, which the user of a change has not asked for.
        1 if state.request.change and not state.request.keep_code else job.settings.max_attempts,
        inherited,
        diagnoses,
    )


async def _issue(job: Job, node: Node, inputs: Stored) -> None:
    """Queues a step, or takes it over from the job that this one forks if its inputs are equal."""
    kind, inheritance = KINDS[node.kind], await job.inheritance()
    earlier = _earlier_inputs(node.id, inheritance)
    if isinstance(inputs, FetchInputs) and earlier:
        # What was fetched stays fetched, and its runs stand, whether or not the fork is offline.
        before = await job.load(FetchInputs, earlier[0])
        inputs = (
            before if before.model_copy(update={"offline": inputs.offline}) == inputs else inputs
        )
    blob = await job.save_once(inputs, earlier)
    step = Step(id=node.id, kind=node.kind, subject=node.subject, inputs=blob)
    done = next((done for done in inheritance.steps if done.step == step), None)
    if done and not kind.ends_job:
        await job.publish(done.model_copy(update={"reused": True}))
    elif isinstance(inputs, RunInputs) and inputs.gpu:
        await job.publish(GpuRunReady(step=step))
    else:
        await job.publish(kind.queue(step=step))


def _earlier_inputs(step: str, inheritance: Inheritance) -> list[str]:
    """The blobs that this step started from before the fork, whether it finished or not."""
    finished = [done.step.inputs for done in inheritance.steps if done.step.id == step]
    calls = (CallKey.parse(call) for call in inheritance.replies if call.startswith(f"{step}/"))
    return [*finished, *(key.inputs for key in calls)]


async def finish(job: Job, last: StepDone) -> None:
    if last.result is None:
        await job.publish(Finished(outcome="failed", error=last.summary))
        return
    outputs = await job.load(Outputs, last.result)
    await job.publish(Finished(outcome=outputs.outcome, error=outputs.error, outputs=last.result))
