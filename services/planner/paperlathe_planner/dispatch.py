"""Moves an approved plan forward: issues the steps that are ready, or finishes the job."""

from collections.abc import Callable, Sequence

from paperlathe.events import CodeReady, Finished, Outputs, ResearchReady, Step, StepDone
from paperlathe.formats import Stored
from paperlathe.model.budget import calls_at_once
from paperlathe.plan import CodePlan, ResearchPlan
from paperlathe.research import Notes
from paperlathe.runtime.job import Job
from paperlathe.settings import Settings
from paperlathe.state import JobState
from paperlathe_planner.inputs import code_inputs
from paperlathe_planner.research_steps import (
    REPLAN,
    REPORT,
    RESEARCHER_KINDS,
    research_graph,
    research_inputs,
)
from paperlathe_planner.schedule import Node, code_graph, ready

NARROWEST_WINDOW = 2
"""One call, and one step that needs no model, such as a slow install."""


async def advance(job: Job) -> None:
    state = await job.live_state()
    if last := state.done.get("package") or state.done.get(REPORT.id):
        await finish(job, last)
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
    inputs = research_inputs(REPORT, [REPORT], nothing, state)
    await _issue(job, REPORT, inputs.model_copy(update={"reply": reply}))


async def _steps(
    job: Job, state: JobState, plan: CodePlan | ResearchPlan
) -> tuple[Sequence[Node], Callable[[Node], Stored]]:
    if isinstance(plan, CodePlan):
        graph = code_graph(plan)
        return graph, lambda node: code_inputs(node, graph, plan, state)
    replanned = state.done.get(REPLAN)
    further = (await job.load(Notes, replanned.result)).further if replanned else []
    graph = research_graph(plan.tasks, further, state.request.options.effort)
    whole = plan.model_copy(update={"tasks": [*plan.tasks, *further]})
    return graph, lambda node: research_inputs(node, graph, whole, state)


async def _issue(job: Job, node: Node, inputs: Stored) -> None:
    step = Step(id=node.id, kind=node.kind, subject=node.subject, inputs=await job.save(inputs))
    # A report is always made afresh, from stored replies, since it states its own job's usage.
    done = None if node.kind == REPORT.kind else await inherited(job, step)
    ready_event = ResearchReady if node.kind in RESEARCHER_KINDS else CodeReady
    await job.publish(done or ready_event(step=step))


async def inherited(job: Job, step: Step) -> StepDone | None:
    """The result of the same step, from the same inputs, in the job that this one forks."""
    for done in (await job.inheritance()).steps:
        if done.step == step:
            return done.model_copy(update={"reused": True})
    return None


async def finish(job: Job, last: StepDone) -> None:
    if last.result is None:
        await job.publish(Finished(outcome="failed", error=last.summary))
        return
    outputs = await job.load(Outputs, last.result)
    await job.publish(Finished(outcome=outputs.outcome, error=outputs.error, outputs=last.result))
