"""The steps of a research job, and what each starts from. Pure."""

from collections.abc import Sequence

from paperlathe.plan import ResearchPlan, ResearchTask
from paperlathe.request import Effort
from paperlathe.research import LIMITS, ResearchInputs
from paperlathe.state import JobState
from paperlathe.steps import REPLAN, REPORT
from paperlathe_planner.schedule import Node


def research_graph(
    tasks: Sequence[ResearchTask], further: Sequence[ResearchTask], effort: Effort
) -> list[Node]:
    """`further` is what the second planning round added, once it has run."""
    ids = {task.name: Node(task.kind, task.name).id for task in (*tasks, *further)}

    def node_of(task: ResearchTask) -> Node:
        return Node(task.kind, task.name, tuple(ids[name] for name in task.depends))

    graph = [node_of(task) for task in tasks]
    if LIMITS[effort].further_tasks:
        graph.append(Node(REPLAN.name, needs=tuple(node.id for node in graph)))
    graph += map(node_of, further)
    return [*graph, Node(REPORT.name, needs=tuple(node.id for node in graph))]


def research_inputs(
    node: Node, graph: Sequence[Node], plan: ResearchPlan, state: JobState
) -> ResearchInputs:
    needs = {each.id: each.needs for each in graph}
    needed = set(node.needs)
    while more := {need for name in needed for need in needs[name]} - needed:
        needed |= more
    results = [state.done[each.id].result for each in graph if each.id in needed]
    if node.subject:
        own = [task for task in plan.tasks if task.name == node.subject]
        plan = plan.model_copy(update={"title": "", "tasks": own, "open_questions": []})
    assert state.document
    options = state.request.options
    return ResearchInputs(
        question=state.request.question,
        instructions=options.instructions,
        effort=options.effort,
        offline=options.offline,
        document=state.document,
        plan=plan,
        earlier=[result for result in results if result],
    )
