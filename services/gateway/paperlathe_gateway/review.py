"""Showing a plan, and taking the owner's decision on it."""

import asyncio

from pydantic import ValidationError

from paperlathe.api import Decision, JobView, PlanView, explain
from paperlathe.demo import DEMO_MODEL
from paperlathe.document import Document
from paperlathe.errors import Conflict, InputError, NotFound
from paperlathe.events import PlanDecided
from paperlathe.plan import PLAN, CodePlan, ResearchPlan
from paperlathe.plan_checks import plan_faults
from paperlathe.reproduction.hand_edits import with_checked_edits
from paperlathe.reproduction.selection import estimated_compute
from paperlathe.runtime.job import Job
from paperlathe.state import JobState
from paperlathe_gateway.jobs import Caller, read_job
from paperlathe_gateway.plan_difference import plan_changes
from paperlathe_gateway.plan_edits import source_faults, with_departures

PLAN_KINDS = {"paper": "code", "spec": "code", "research": "research"}


async def read_plan(caller: Caller, job_id: str) -> PlanView:
    job, state = await caller.find(job_id)
    if not (state.proposal and state.plan):
        raise NotFound(f"Job {job_id} has made no plan. Its events show how far it is.")
    plan, options = await job.load_plan(state.plan), state.request.options
    runs = plan if isinstance(plan, CodePlan) and plan.experiments else None
    earlier = await job.load_plan(state.earlier_plan) if state.earlier_plan else None
    return PlanView(
        round=state.proposal.round,
        plan=plan,
        changes=plan_changes(earlier, plan) if earlier else None,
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
    if asked.decision != "revise" and (asked.decision == "replace") != (asked.plan is not None):
        raise InputError("`replace` needs a `plan`, and `approve` takes none.")
    if not state.proposal or state.status != "awaiting_review":
        raise Conflict(
            f"Job {job_id} is {state.status} and awaits no decision. To change its plan, fork it."
        )
    latest = state.proposal.round
    if asked.round not in (None, latest):
        raise Conflict(f"The plan is in round {latest}. Read that one, and decide on it.")
    model = state.request.options.model or job.settings.model or ""
    edited = asked.plan and asked.plan != await job.load_plan(state.proposal.plan)
    if model == DEMO_MODEL and (asked.decision == "revise" or edited):
        raise InputError(
            "The demo replays a recording, which cannot follow a change to its plan. It is still "
            "in review: approve it, or fork it with a model."
        )
    plan = await job.save(await checked_plan(asked.plan, job, state)) if asked.plan else None
    event = PlanDecided(round=latest, decision=asked.decision, feedback=asked.feedback, plan=plan)
    if not (await job.publish(event)).won:
        raise Conflict(f"Round {latest} has just been decided by another request. Read the plan.")
    return await read_job(caller, job_id)


async def checked_plan(
    plan: CodePlan | ResearchPlan, job: Job, state: JobState
) -> CodePlan | ResearchPlan:
    """Refuses one that this job could not run, or that the document does not bear out."""
    if plan.kind != PLAN_KINDS.get(state.request.kind):
        raise InputError(f"A {state.request.kind} job cannot run a {plan.kind} plan.")
    faults = plan_faults(plan, job.settings)
    try:
        # NaN is read as a number but stored as null.
        PLAN.validate_json(plan.model_dump_json())
    except ValidationError as error:
        faults.append(explain(error.errors()))
    if isinstance(plan, CodePlan):
        earlier = await job.load_plan(state.plan) if state.plan else None
        document = await job.load(Document, state.document)
        known = earlier if isinstance(earlier, CodePlan) else None
        faults += await asyncio.to_thread(source_faults, plan, document, known)
        plan = with_departures(with_checked_edits(plan, known))
    if faults:
        listed = " ".join(faults[:10])
        raise InputError(f"The plan was not taken, and the old one stands. Correct it: {listed}")
    return plan
