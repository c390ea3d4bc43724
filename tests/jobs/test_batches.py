"""Jobs in which one call writes, tests or reviews several modules."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paperlathe.model import Batch, Part, Prompt
from paperlathe.plan import Module
from paperlathe.request import JobOptions
from paperlathe_coder.checks import review
from paperlathe_coder.prompting.batching import batch_with
from paperlathe_coder.second_reading.helpers import Helpers
from tests.support.gateway import Gateway
from tests.support.model_server import Reply
from tests.support.pipeline import ended, run_job, running, services, submit
from tests.support.recordings import export_recording
from tests.support.scripted_job import file, line_code, reading

SOUND = {"R1": "verified", "R2": "implemented", "R3": "verified"}
"""The program never calls the second line."""
PLANNING = ["plan/outline", "requirements/part1"]
BATCHES = [
    "audit/review-batch1",
    "audit/second-reading-batch1",
    "test/write-batch1",
    "write/write-batch1",
]


@pytest.fixture
def batched(few_mutants, script):
    script.modules = 3
    return few_mutants.model_copy(update={"shared_prefix": True})


def calls(requests):
    return sorted(f"{each.step}/{each.purpose}" for each in requests)


def alone(requests):
    return [call for call in calls(requests) if call not in [*PLANNING, *BATCHES]]


def code_of(script, *names):
    return "".join(script.correct(f"write-{name}", "write") for name in names)


async def test_one_call_serves_each_stage_and_sees_only_what_its_role_may(
    batched, script, model_server, asked, tmp_path
):
    async with running(batched) as backends:
        result = await ended(await submit(backends, script.paper))
        await export_recording(result.job, tmp_path / "replies")
    assert result.statuses == SOUND
    assert calls(model_server.requests) == sorted([*PLANNING, *BATCHES])
    assert result.report.usage.calls == 6
    [tester], [reviewer], [reader] = asked("test/"), asked("audit/review"), asked("audit/second")
    assert [line_code(2) in each.text for each in (tester, reviewer, reader)] == [
        False,
        True,
        False,
    ]
    assert "count = 5" in reviewer.text
    for wording in ("y = 3*x + 2", "Integers start at 0."):
        assert [wording in each.text for each in (tester, reviewer, reader)] == [True, True, False]
    assert "y = 3 x + 2" in reader.text

    replay = batched.model_copy(update={"model": f"replay:{tmp_path / 'replies'}"})
    again = await run_job(replay, script.paper)
    assert (again.statuses, again.text("src/lines/m2.py")) == (result.statuses, line_code(2))
    assert len(model_server.requests) == 6


async def test_a_module_that_is_left_out_or_written_wrongly_goes_on_alone(
    batched, script, model_server, asked
):
    unmarked = file("src/lines/m2.py", "def line(x):\n    return 3 * x + 2\n")
    script.overrides["write/write-batch1"] = unmarked + code_of(script, "reproduce")
    script.overrides["test/write-batch1"] = "### FILE tests/test_m1.py\n```\nnever closed"
    result = await run_job(batched, script.paper)
    assert result.statuses == SOUND
    tests = [f"test-{name}/write" for name in ("m1", "m2", "reproduce")]
    assert alone(model_server.requests) == [*tests, "write-m1/write", "write-m2/write"]
    [fresh], [mending] = asked("write-m1/"), asked("write-m2/")
    assert (fresh.turn, mending.turn) == (0, 1)
    assert mending.messages[-2]["content"] == unmarked.strip()


async def test_an_objection_reaches_its_module_and_silence_is_no_agreement(
    batched, script, model_server
):
    def verdicts(**agrees):
        listed = [{"id": id, "reason": "The sign.", "agrees": each} for id, each in agrees.items()]
        return json.dumps({"verdicts": listed})

    script.overrides["audit/review-batch1"] = verdicts(R1=False, R2=True)
    script.overrides["audit-reproduce/review"] = verdicts(R3=False)
    result = await run_job(batched.model_copy(update={"repair_rounds": 0}), script.paper)
    objections = [each.objection for each in result.report.requirements]
    assert objections == ["The sign.", None, "The sign."]
    assert "verified" not in result.statuses.values()
    assert alone(model_server.requests) == ["audit-reproduce/review"]


async def test_the_whole_files_of_a_reply_that_breaks_off_are_kept(batched, script, model_server):
    pieces = [
        code_of(script, "m1"),
        code_of(script, "m2"),
        "### FILE src/lines/reproduce.py\n",
        "```\nimp",
    ]
    script.overrides["write/write-batch1"] = [Reply(each, finish="length") for each in pieces]
    result = await run_job(batched, script.paper)
    assert (result.statuses, alone(model_server.requests)) == (SOUND, ["write-reproduce/write"])


async def test_a_batch_that_is_declined_is_paid_for_once(batched, script, asked):
    script.overrides["write/write-batch1"] = Reply(code_of(script, "m1"), finish="content_filter")
    result = await run_job(batched, script.paper)
    assert (result.statuses, len(asked("write/")), len(asked("write-"))) == (SOUND, 1, 3)


async def test_a_review_that_overflows_the_window_is_never_sent_without_its_passages(
    batched, script, asked
):
    overflow = Reply("This model's maximum context length is 12000 tokens.", status=400)
    script.overrides["audit/review-batch1"] = [overflow]
    paper = script.paper.replace("Line 2 is", "Lines have a slope. " * 2000 + "Line 2 is")
    await run_job(batched, paper)
    assert len({each.text for each in asked("audit/review")}) == 1
    assert "y = 2 x + 2" in asked("audit-m1/review")[0].text


async def test_a_helper_that_crashes_spoils_no_reading_that_does_not_use_it(batched, script):
    script.overrides["audit/second-reading-batch1"] = (
        "### HELPERS\n```python\nfrom lines.m2 import line as second\nSLOPE = 2\n```\n"
        + reading("R1", "SLOPE * x + 3", "lines.m1", "line")
        + script.correct("audit-m2", "second-reading")
    )
    result = await run_job(batched.model_copy(update={"repair_rounds": 0}), script.paper)
    readings = [
        c for r in result.report.requirements for c in r.checks if c.name == "second_reading"
    ]
    assert [each.result for each in readings[:2]] == ["failed", "passed"]
    assert result.statuses["R1"] != "verified"


def test_a_reading_gets_the_helpers_that_it_uses_in_their_order():
    kept = ["import math, os", "K = 1", "@math.wraps\ndef f(x):\n    return K", "T['a'] = 2"]
    helpers = Helpers()
    helpers.add("import absent\n" + "\n".join(kept) + "\nUNUSED = absent.x\n")
    helpers.add("def broken(:\n")
    assert helpers.before("f(1)").endswith("def broken(:\nf(1)")
    helpers.add("K = 2\ninputs = dict\n")
    assert helpers.before("f(1)").split("\n\n") == [*kept, "K = 2", "inputs = dict", "f(1)"]


@pytest.mark.parametrize(("pictures", "is_possible"), [(20, True), (21, False)])
def test_a_batch_has_no_more_pictures_than_every_provider_takes(pictures, is_possible):
    prompt = Prompt("", [Part("", (b"png",))] * pictures)
    assert Batch("write", 1, ["write-a", "write-b"], "", prompt).is_possible == is_possible


async def test_a_long_program_is_reviewed_module_by_module(
    batched, script, model_server, monkeypatch
):
    monkeypatch.setattr(review, "BATCH_PROGRAM_BYTES", 100)
    await run_job(batched, script.paper)
    assert alone(model_server.requests) == [f"audit-{name}/review" for name in script.contracts]
    assert "audit/review-batch1" not in calls(model_server.requests)


async def test_batches_can_be_turned_off(batched, script, model_server):
    result = await run_job(batched.model_copy(update={"batch_modules": False}), script.paper)
    assert result.statuses == SOUND
    assert not set(BATCHES) & set(calls(model_server.requests))


def test_a_fork_pays_only_for_the_modules_that_it_does_again(batched, script, model_server):
    with Gateway(batched, services()) as gateway:
        client = gateway.client
        parent = client.submit(("paper.md", script.paper.encode())).id
        assert client.wait(parent).status == "complete"

        def paid_by_fork(**fork):
            before = len(model_server.requests)
            assert client.wait(client.fork(parent, **fork).id).status == "complete"
            return calls(model_server.requests[before:])

        assert client.plan(parent).estimated_calls == 11
        assert paid_by_fork() == []
        assert paid_by_fork(start="write-m2") == ["write-m2/write"]
        plan = client.plan(parent).plan
        changed = plan.module("m2").model_copy(update={"contract": 'def line(x):\n    "Exact."\n'})
        modules = [changed if each.name == "m2" else each for each in plan.modules]
        paid = paid_by_fork(plan=plan.model_copy(update={"modules": modules}))
        assert {call.partition("/")[0] for call in paid} == {"audit-m2", "test-m2", "write-m2"}


@pytest.mark.parametrize("max_calls", [3, 5])
def test_a_job_that_ran_out_of_calls_goes_on_without_repeating_one(
    batched, script, model_server, max_calls
):
    # With one step at a time, the job stops before every module has taken its share.
    with Gateway(batched.model_copy(update={"step_window": 1}), services()) as gateway:
        client = gateway.client
        options = JobOptions(max_calls=max_calls)
        stopped = client.submit(("paper.md", script.paper.encode()), options=options).id
        assert client.wait(stopped).status != "complete"
        assert client.wait(client.fork(stopped, max_calls=20).id).status == "complete"
    assert calls(model_server.requests) == sorted([*PLANNING, *BATCHES])


@given(st.lists(st.integers(1, 12), min_size=1, max_size=12))
def test_the_members_of_a_batch_agree_on_it_and_stay_within_the_limit(sizes):
    modules = [Module(name=f"m{n}", path="", contract="x" * size) for n, size in enumerate(sizes)]

    def size(module):
        return len(module.contract)

    for module in modules:
        number, members = batch_with(module, modules, size, 10)
        assert module in members
        assert len(members) == 1 or sum(map(size, members)) <= 10
        assert all(batch_with(each, modules, size, 10) == (number, members) for each in members)
