"""Which of a job's paid work a fork takes over."""

from collections.abc import Sequence
from typing import get_args

from paperlathe import events as ev
from paperlathe.api import Stage
from paperlathe.state import JobState
from paperlathe.steps import kind_of

STAGES: tuple[Stage, ...] = get_args(Stage)


def precedes(stage: str, start: str | None) -> bool:
    """Whether a fork from `start`, a stage or a step, leaves this stage as it is."""
    return start not in STAGES[: STAGES.index(stage) + 1]


def inherit(
    state: JobState,
    records: Sequence[ev.Record],
    earlier: ev.Inheritance,
    start: str | None,
    keep_code: bool = False,
) -> ev.Inheritance:
    """`earlier` is what the job itself inherited, which it may not have got round to using.

    With `keep_code`, a step that wrote or checked code is taken over even if it failed.
    """
    failed = [
        step
        for step, done in state.done.items()
        if done.status == "failed" and not _mended(done.step, state)
    ]
    spoiled = {start, _failed_planning(state, records), *failed}
    # A batch's reply is logged under the kind of its steps, and holds the same draft.
    spoiled |= {step.partition("-")[0] for step in spoiled if step}
    replies = {
        call: reply
        for call, reply in (earlier.replies | state.replies).items()
        if (step := call.partition("/")[0]) not in spoiled and precedes(_stage_of(step), start)
    }
    redone = {start, *_steps_after(start, records), *filter(_ends_job, state.done)}
    done = {done.step.id: done for done in earlier.steps} | state.done
    steps = [
        each
        for step, each in done.items()
        if (each.status == "ok" or (keep_code and _makes_code(step))) and step not in redone
    ]
    results = {step: each.result for step, each in done.items() if each.result}
    return ev.Inheritance(
        replies=replies,
        steps=steps if precedes("code", start) else [],
        results=earlier.results | results,
    )


def _mended(step: ev.Step, state: JobState) -> bool:
    """Whether a later step repaired what this one got wrong."""
    kind = kind_of(step.id)
    return kind is not None and any(
        (done.step.kind, done.step.subject, done.status) == (kind.mended_by, step.subject, "ok")
        for done in state.done.values()
    )


def _makes_code(step: str) -> bool:
    kind = kind_of(step)
    return kind is not None and kind.graph == "code"


def _ends_job(step: str) -> bool:
    kind = kind_of(step)
    return kind is not None and kind.ends_job


def _stage_of(step: str) -> str:
    if step in ("transcribe", "relevance"):
        return "ingest"  # The transcripts are in the document, which later stages keep.
    return "plan" if step == "requirements" else step if step in STAGES else "code"


def _steps_after(start: str | None, records: Sequence[ev.Record]) -> set[str]:
    """The steps that began once `start` was done, and so may rest on it.

    They keep their replies, so one whose inputs come out the same costs no call.
    """
    begun: dict[str, int] = {}
    ended = None
    for record in records:
        if isinstance(record.event, ev.StepReady | ev.StepDone):
            begun.setdefault(record.event.step.id, record.seq)
            if isinstance(record.event, ev.StepDone) and record.event.step.id == start:
                ended = record.seq
    return {step for step, seq in begun.items() if ended is not None and seq > ended}


def _failed_planning(state: JobState, records: Sequence[ev.Record]) -> str | None:
    """The step before the plan whose replies failed the job, and would fail the fork too."""
    finished = state.finished
    if not finished or finished.outcome != "failed" or finished.bad_input or state.approved_plan:
        return None
    last = state.calls.get(max(state.reservations, default=0))
    endpoint_failed = last is not None and last.reply is None
    if endpoint_failed or finished.out_of_budget:
        return None
    reached_plan = any(
        isinstance(record.event, ev.Progressed | ev.ModelCalled) and record.event.step == "plan"
        for record in records
    )
    return "plan" if reached_plan else "requirements"
