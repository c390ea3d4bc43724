"""Showing a plan, and taking the owner's decision on it."""

from pydantic import ValidationError

from paperlathe.api import Decision, JobView, PlanView, explain
from paperlathe.document import Document
from paperlathe.errors import Conflict, InputError, NotFound
from paperlathe.events import PlanDecided
from paperlathe.plan import PLAN, CodePlan, ResearchPlan
from paperlathe.plan_checks import plan_faults
from paperlathe.reproduction.selection import estimated_compute
from paperlathe.runtime.job import Job
from paperlathe.state import JobState
from paperlathe_gateway.jobs import Caller, read_job

PLAN_KINDS = {"paper": "code", "spec": "code", "research": "research"}


async def read_plan(caller: Caller, job_id: str) -> PlanView:
    job, state = await caller.find(job_id)
    if not (state.proposal and state.plan):
        raise NotFound(f"Job {job_id} has made no plan. Its events show how far it is.")
    plan, options = await job.load_plan(state.plan), state.request.options
    runs = plan if isinstance(plan, CodePlan) and plan.experiments else None
    return PlanView(
        round=state.proposal.round,
        plan=plan,
        awaiting_review=state.status == "awaiting_review",
        decision=state.decision.decision if state.decision else None,
        estimated_calls=state.proposal.estimated_calls,
        estimated_cost=state.proposal.estimated_cost,
        estimated_compute=estimated_compute(options.claims, runs) if runs else None,
        compute=job.settings.compute_for(options.compute) if runs else None,
    )


async def decide(caller: Caller, job_id: str, asked: Decision) -> JobView:
    job, state = await caller.find(job_id)
    if (asked.decision == "revise") != bool(asked.feedback.strip()):
        raise InputError("`revise` needs `feedback`, and no other decision takes it.")
    if (asked.decision == "replace") != (asked.plan is not None):
        raise InputError("`replace` needs a `plan`, and no other decision takes one.")
    if not state.proposal or state.status != "awaiting_review":
        raise Conflict(
            f"Job {job_id} is {state.status} and awaits no decision. To change its plan, fork it."
        )
    latest = state.proposal.round
    if asked.round not in (None, latest):
        raise Conflict(f"The plan is in round {latest}. Read that one, and decide on it.")
    plan = None
    if asked.plan:
        await check_plan(asked.plan, job, state)
        plan = await job.save(asked.plan)
    event = PlanDecided(round=latest, decision=asked.decision, feedback=asked.feedback, plan=plan)
    if not (await job.publish(event)).won:
        raise Conflict(f"Round {latest} has just been decided by another request. Read the plan.")
    return await read_job(caller, job_id)


async def check_plan(plan: CodePlan | ResearchPlan, job: Job, state: JobState) -> None:
    """Refuse a plan that this job could not run."""
    if plan.kind != PLAN_KINDS.get(state.request.kind):
        raise InputError(f"A {state.request.kind} job cannot run a {plan.kind} plan.")
    faults = plan_faults(plan, job.settings)
    try:
        # NaN is read as a number but stored as null.
        PLAN.validate_json(plan.model_dump_json())
    except ValidationError as error:
        faults.append(explain(error.errors()))
    if isinstance(plan, CodePlan):
        faults += _unknown_blocks(plan, await job.load(Document, state.document))
    if faults:
        listed = " ".join(faults[:10])
        raise InputError(f"The plan was not taken, and the old one stands. Correct it: {listed}")


def _unknown_blocks(plan: CodePlan, document: Document) -> list[str]:
    cited = [(item.id, block) for item in plan.requirements for block in item.source.blocks]
    cited += [(claim.id, block) for claim in plan.claims for block in claim.source.blocks]
    cited += [(aside.label, aside.block) for aside in plan.set_aside]
    return [
        f"{name} names block {block}, which the document does not have."
        for name, block in cited
        if block not in document.by_id
    ]
