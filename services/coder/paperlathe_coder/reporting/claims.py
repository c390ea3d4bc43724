"""What the report says of the paper's results: the verdicts, and every attempt at them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from paperlathe.plan import Claim, CodePlan, Experiment
from paperlathe.report import (
    Attempt,
    FetchedResource,
    MeasuredClaim,
    Problem,
    QuickRun,
    TracedRequirement,
)
from paperlathe.reproduction.history import History, run_id
from paperlathe.reproduction.verdicts import judge_claims
from paperlathe_coder.context import StepContext
from paperlathe_coder.evidence import Files

ONLY_QUICK = (
    "Only the quick run measured it, with no control. This plan has no experiments: "
    "fork the job from `plan` to get some."
)
STALE = (
    "The code was repaired after it ran. `paperlathe reproduce` on the repository's folder runs "
    "the present code."
)
UNSAFE_IN_NAME = re.compile(r"[^\w.-]", re.ASCII)


@dataclass(frozen=True)
class Results:
    claims: list[MeasuredClaim]
    attempts: list[Attempt] = field(default_factory=list)
    resources: list[FetchedResource] = field(default_factory=list)
    compute_seconds: float = 0.0
    plots: dict[str, str] = field(default_factory=dict)
    """The blobs of the reported runs' plots, by path in the repository."""
    warnings: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[Problem]:
        """A verdict never changes a job's outcome, but a number that is not computed does."""
        return [
            Problem(message=f"The control of {claim.id} failed. {claim.control.detail}")
            for claim in self.claims
            if claim.control and not claim.control.passed
        ]


async def results_of(
    context: StepContext, files: Files, traced: Sequence[TracedRequirement], quick: QuickRun | None
) -> Results:
    plan = context.plan
    if not plan.experiments:
        return Results([_from_quick_run(claim, quick) for claim in plan.claims])
    state = await context.job.state()
    done = state.done
    history = await History.load(context.job, plan, {s: done[s] for s in context.inputs.results})
    stale = any(data != context.files.get(p) for p, data in files.items() if p.startswith("src/"))
    for trial in (trial for attempt in history.attempts for trial in attempt.trials.values()):
        trial.doubts = [*([STALE] if stale else []), *_doubts(plan, trial.experiment, traced)]
    plots = _attach_plots(history)
    return Results(
        judge_claims(plan.claims, history.reported),
        list(_attempts(history)) if history.seconds else [],
        [each.resource for each in history.fetched.values()],
        round(sum(state.compute_by_step.values()), 1),
        plots,
        [*history.offered.warnings, *_unused_imports(history), *_additions(history, traced)],
    )


def _additions(history: History, traced: Sequence[TracedRequirement]) -> Iterator[str]:
    """That a change leaves the experiments alone is the planner's word, which the trace tests."""
    for each in (each for each in traced if each.opt_in and history.results):
        if any((c.name, c.result) == ("run_by_program", "passed") for c in each.checks):
            yield (
                f"The program runs the code of {each.id}, which you asked for and the paper does "
                "not have. The verdicts assume that it moves no number."
            )


def _attach_plots(history: History) -> dict[str, str]:
    """Names each reported run's plots in its record, and returns their blobs by that path."""
    plots: dict[str, str] = {}
    first: dict[str, int] = {}
    for trial in history.reported:
        is_first = first.setdefault(trial.experiment.name, trial.attempt) == trial.attempt
        attempt = "" if is_first else f"attempt{trial.attempt}-"
        for index, run in enumerate(trial.runs):
            made = history.results[run_id(trial, run.scale, run.seed)].files
            folder = f"results/{run.experiment}/{attempt}{run.scale}-seed{run.seed}"
            own = {f"{folder}-{UNSAFE_IN_NAME.sub('_', n)[-80:]}": made[n] for n in sorted(made)}
            trial.runs[index] = run.model_copy(update={"images": list(own)})
            plots |= own
    return plots


def _unused_imports(history: History) -> Iterator[str]:
    used = [history.results[step] for step in history.imported]
    for run in (each.record for each in history.offered.runs if each not in used):
        yield (
            f"The run of {run.experiment} with seed {run.seed} that was made elsewhere does not "
            "count. Its data or its readings are not this job's, or another run has its seed."
        )


def _doubts(
    plan: CodePlan, experiment: Experiment, traced: Sequence[TracedRequirement]
) -> Iterator[str]:
    """A requirement that no experiment lists may have been overlooked, so it counts too."""
    listed = {id for each in plan.experiments for id in each.requirements}
    unlisted = (each.id for each in traced if each.id not in listed and not _is_unused(each))
    used = {id for id in unlisted if experiment.name in plan.experiments_on(id)}
    for each in (each for each in traced if each.id in used or each.id in experiment.requirements):
        failed = {check.name for check in each.checks if check.result == "failed"}
        if each.status in ("failing", "missing"):
            yield f"It rests on {each.id}, which is {each.status}, so the method may be wrong."
        elif "second_reading" in failed:
            yield f"It rests on {each.id}, whose code differs from a second reading of the paper."
        elif "run_by_program" in failed:
            yield f"It rests on {each.id}, but the program was not seen to use that code or value."


def _is_unused(requirement: TracedRequirement) -> bool:
    """A value that the program was not seen to use may have been overridden instead."""
    idle = any((c.name, c.result) == ("run_by_program", "failed") for c in requirement.checks)
    return requirement.opt_in or (idle and requirement.kind != "hyperparameter")


def _attempts(history: History) -> Iterator[Attempt]:
    change = ""
    for attempt in history.attempts:
        own = {name for name, trial in attempt.trials.items() if trial.attempt == attempt.number}
        claims = judge_claims(history.plan.claims, list(attempt.trials.values()))
        note = attempt.diagnosis.note if attempt.diagnosis else ""
        yield Attempt(
            number=attempt.number,
            change=change,
            claims=[each for each in claims if each.experiment in own],
            diagnosis=note if attempt is history.attempts[-1] else "",
        )
        change = note


def _from_quick_run(claim: Claim, quick: QuickRun | None) -> MeasuredClaim:
    measured = quick.metrics.get(claim.id) if quick and quick.passed and not claim.not_run else None
    if measured is not None:
        found = {"measured": measured, "verdict": "not_comparable", "reason": ONLY_QUICK}
        return MeasuredClaim.model_validate(dict(claim) | found)
    why = claim.not_run or "The quick run did not measure it."
    return MeasuredClaim.model_validate(dict(claim) | {"not_run": why, "reason": why})
