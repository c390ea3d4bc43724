"""Prepares what a pilot needs to show that an experiment's numbers are computed."""

from collections.abc import Iterator, Mapping

from paperlathe.events import StepDone
from paperlathe.plan import CodePlan, Experiment
from paperlathe.rendering.wording import plural
from paperlathe.reproduction.runs import BrokenMethod, Controls
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import CONTROLS
from paperlathe_coder.context import StepContext
from paperlathe_coder.evidence.mutants import choose_mutants
from paperlathe_coder.python.literals import numbers_in
from paperlathe_coder.python.marks import Mark, find_marks
from paperlathe_coder.python.scaffold import runnable
from paperlathe_coder.python.source import Edit

TRIES = {"algorithm": 2, "equation": 3, "baseline": 2, "data": 2, "metric": 2, "experiment": 1}
"""By kind of requirement, how many broken versions a pilot may try, the method's own first."""
NEAR = 0.5
"""A number in the code that is further from a claim than this share of it cannot pass for it."""


@handles(CONTROLS)
async def controls(context: StepContext) -> StepDone:
    job, plan, files = context.job, context.plan, context.files
    marks = find_marks(files)
    broken = {
        experiment.name: [
            BrokenMethod(
                requirement=id, files={edit.source.path: await job.put(edit.text.encode())}
            )
            for id, edit in _breaks(plan, experiment, marks)
        ]
        for experiment in plan.experiments
        if experiment.claims
    }
    numbers = numbers_in({path: files[path] for path in files if path.startswith("src/")})
    typed = {
        claim.id: {
            place: number
            for place, number in numbers
            if claim.value and abs(number - claim.value) <= NEAR * abs(claim.value)
        }
        for claim in plan.claims
    }
    scaffold = {
        path: await job.put(data)
        for path, data in sorted(runnable(context.inputs, files).items())
        if path.startswith("src/") and path not in files
    }
    result = Controls(broken_methods=broken, numbers_in_code=typed, scaffold=scaffold)
    return await context.done(f"Controls for {plural(len(broken), 'experiment')}", None, result)


def _breaks(
    plan: CodePlan, experiment: Experiment, marks: Mapping[str, list[Mark]]
) -> Iterator[tuple[str, Edit]]:
    used = [each for each in plan.requirements if each.id in experiment.requirements]
    for kind, tries in TRIES.items():
        ranked = [
            (rank, each.id, edit)
            for each in used
            if each.kind == kind
            for rank, edit in enumerate(choose_mutants(each, marks.get(each.id, []), tries))
        ]
        ranked.sort(key=lambda entry: entry[0])
        yield from ((id, edit) for _, id, edit in ranked[:tries])
