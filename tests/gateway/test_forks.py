import pytest

from paperlathe import events as ev
from paperlathe.errors import Conflict, InputError, NotFound
from tests.gateway import staging
from tests.gateway.staging import PLAN

PLANNING = {"requirements", "plan"}
WRITTEN = {"write-a", "write-b", "test-a"}
CHECKED = {"check-a", "integrate"}


def built(gateway):
    job = staging.planned(gateway)
    staging.run(gateway, job, *sorted(WRITTEN))
    for name in ("check-a", "integrate", "package"):
        staging.run(gateway, job, name)
    staging.finish(gateway, job, {})
    return job


def inherited(gateway, job):
    """The stages that the fork names, and the steps of which it has replies and results."""
    event = next(gateway.client.events(job, follow=False)).event
    inheritance = gateway.call(gateway.backends.job(job).inheritance)
    return (
        [name for name in ("document", "segments", "mined", "plan") if getattr(event, name)],
        {call.partition("/")[0] for call in inheritance.replies} - {"package"},
        {done.step.id for done in inheritance.steps},
    )


@pytest.mark.parametrize(
    ("start", "stages", "replies", "steps"),
    [
        (None, 4, PLANNING | WRITTEN | CHECKED, WRITTEN | CHECKED),
        ("write-a", 4, PLANNING | CHECKED | {"write-b", "test-a"}, {"write-b", "test-a"}),
        ("integrate", 4, PLANNING | WRITTEN | {"check-a"}, WRITTEN | {"check-a"}),
        ("code", 4, PLANNING, set()),
        ("plan", 3, set(), set()),
        ("mine", 2, set(), set()),
        ("segment", 1, set(), set()),
        ("ingest", 0, set(), set()),
    ],
)
def test_a_fork_takes_over_what_comes_before_its_start(gateway, start, stages, replies, steps):
    fork = gateway.client.fork(built(gateway), start)
    named = ["document", "segments", "mined", "plan"][:stages]
    assert inherited(gateway, fork.id) == (named, replies, steps)


@pytest.mark.parametrize("start", [None, "plan"])
def test_a_new_plan_keeps_the_steps_for_the_planner_to_compare(gateway, start):
    plan = PLAN.model_copy(update={"assumptions": ["Another."]})
    fork = gateway.client.fork(built(gateway), start, plan=plan).id
    event = next(gateway.client.events(fork)).event
    assert gateway.call(gateway.backends.job(fork).load_plan, event.plan) == plan
    assert inherited(gateway, fork)[2] == WRITTEN | CHECKED


def test_a_failed_step_loses_its_replies_and_a_starved_one_keeps_them(gateway):
    job = staging.planned(gateway)
    staging.run(gateway, job, "write-a", status="failed")
    staging.run(gateway, job, "write-b", status="starved")
    gateway.publish(job, ev.Finished(outcome="partial"))
    assert inherited(gateway, gateway.client.fork(job).id)[1:] == (PLANNING | {"write-b"}, set())


def test_a_flawed_draft_that_was_repaired_is_not_paid_for_again(gateway):
    job = staging.planned(gateway)
    staging.run(gateway, job, "write-a", "write-b", "check-b", status="failed")
    staging.run(gateway, job, "check-a")
    gateway.publish(job, ev.Finished(outcome="partial"))
    replies = inherited(gateway, gateway.client.fork(job).id)[1]
    assert replies == PLANNING | {"write-a", "check-a"}


@pytest.mark.parametrize(
    ("calls", "ending", "kept"),
    [
        ({"requirements": True}, {"error": "No JSON."}, set()),
        ({"requirements": True, "plan": True}, {"error": "A cycle."}, {"requirements"}),
        ({"requirements": True, "plan": True}, {"error": "The budget of 2 is spent."}, PLANNING),
        ({"requirements": True}, {"error": "'a privacy budget' is not in the document"}, set()),
        ({"requirements": True, "plan": False}, {"error": "It is down."}, {"requirements"}),
        ({"requirements": True}, {"outcome": "cancelled"}, {"requirements"}),
    ],
)
def test_only_replies_that_failed_the_planning_are_dropped(gateway, calls, ending, kept):
    job = staging.mined(gateway)
    for step, answered in calls.items():
        staging.call(gateway, job, step, answered)
    gateway.publish(job, ev.Finished(**{"outcome": "failed"} | ending))
    assert inherited(gateway, gateway.client.fork(job).id)[1] == kept


def test_a_fork_outlives_its_parent_and_hands_on_what_it_did_not_use(gateway):
    parent = built(gateway)
    child = gateway.client.fork(parent).id
    expected = inherited(gateway, child)
    gateway.client.delete(parent)
    with pytest.raises(NotFound):
        gateway.client.job(parent)
    assert gateway.call(gateway.backends.store.digests, parent) == []
    gateway.client.cancel(child)
    grandchild = gateway.client.fork(child).id
    assert inherited(gateway, grandchild) == expected
    assert gateway.client.crop(grandchild, "b1") == staging.PNG


def test_options_carry_over_but_an_approved_plan_is_not_reviewed_again(gateway):
    job = staging.planned(gateway, review=True, max_calls=5, max_cost=2)
    options = gateway.client.fork(job, max_calls=50).options
    assert (options.review, options.max_calls, options.max_cost) == (True, 50, 2)
    gateway.client.approve(job)
    gateway.client.cancel(job)
    assert not gateway.client.fork(job).options.review
    assert gateway.client.fork(job, review=True).options.review
    assert gateway.client.fork(job, "plan").options.review


def test_a_fork_that_cannot_be_is_refused(gateway):
    with pytest.raises(Conflict, match="still running"):
        gateway.client.fork(staging.planned(gateway))
    job = built(gateway)
    for asked, told in [
        ({"start": "write-z"}, "no stage or step write-z"),
        ({"start": "a b"}, "Bad request"),
        ({"max_cost": 26}, "not raise it"),
        ({"model": "replay:/srv/replies"}, "Pick one of"),
        ({"start": "ingest", "plan": PLAN}, "already read"),
        ({"plan": PLAN.model_copy(update={"modules": []})}, "old one stands"),
    ]:
        with pytest.raises(InputError, match=told):
            gateway.client.fork(job, **asked)
    assert len(list(gateway.client.jobs())) == 2
    assert gateway.http.post(f"/v1/jobs/{job}/fork").json()["parent"] == job


@pytest.mark.parametrize(("start", "kept"), [("code", True), ("plan", True), ("ingest", False)])
def test_transcripts_are_kept_for_as_long_as_the_document(gateway, start, kept):
    job = staging.planned(gateway)
    staging.call(gateway, job, "transcribe")
    gateway.client.cancel(job)
    assert ("transcribe" in inherited(gateway, gateway.client.fork(job, start).id)[1]) == kept
