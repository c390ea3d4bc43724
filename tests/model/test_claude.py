"""Against a server that checks thinking signatures as Claude does."""

import asyncio
import json
import threading

import pytest

from paperlathe.errors import BadReply, ModelUnusable
from paperlathe.events import ModelCalled
from paperlathe.model import Model, Part, Prompt, Tool
from paperlathe.model.choice import DEFAULTS
from paperlathe.model.reply import Reply as StoredReply
from paperlathe.runtime.job import Backends
from tests.support.model_jobs import ADD, INPUTS, PROMPT, Sum, say, until
from tests.support.model_server import ModelServer, Reply, in_order
from tests.support.pipeline import run_job, with_model
from tests.support.providers import claude
from tests.support.providers.claude import Claude, thinking_in
from tests.support.scripted_job import ScriptedJob, file, line_code

CLAUDE = DEFAULTS["ANTHROPIC_API_KEY"]
TWO_CALLS = Reply("Adding.", [("add", {"a": 1, "b": 2}), ("add", {"a": 3, "b": 4})], reasoning="Hm")
ONE_CALL = Reply(None, [("add", {"a": 1, "b": 2})])
ALL_THINKING = Reply(None, finish="length")
TWO_PARTS = Prompt("Rules.", [Part("The paper."), Part("The task.")])


def converse(job, prompt=TWO_PARTS, tools=(ADD,), **more):
    return Model(job, "step", INPUTS).converse("coder", "work", prompt, tools, **more)


def thinking_sent(server):
    return [len(thinking_in(request)) for request in server.requests]


async def test_a_job_passes_three_repair_rounds_with_thinking_and_cuts(settings, monkeypatch):
    def version(formula):
        return file("src/lines/m1.py", line_code(1, formula))

    look = [("read_file", {"path": "src/lines/m1.py"}), ("search_document", {"query": "line"})]
    last = version("2 * x + 2")
    repairs = iter(
        [
            Reply("Let me look.", look, reasoning="Why?"),
            version("2 * x + 4"),
            ALL_THINKING,
            Reply(None, look),
            version("2 * x + 3"),
            Reply(last[:45], finish="length"),
            last[45:],
        ]
    )
    scripted = ScriptedJob()
    drafts = version("2 * x + 5") + scripted.correct("write-reproduce", "write")
    scripted.overrides["write/write-batch1"] = drafts
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")

    def script(request):
        return next(repairs) if request.purpose == "repair" else scripted(request)

    with ModelServer(script, handler=Claude) as server:
        ended = await run_job(with_model(settings, server, model=CLAUDE), scripted.paper)
    assert server.refused == []
    assert ended.state.finished.outcome == "complete", ended.problems
    assert "2 * x + 2" in ended.text("src/lines/m1.py")
    sent = [len(thinking_in(each)) for each in server.requests if each.purpose == "repair"]
    assert sent == [0, 3, 4, 4, 6, 7, 8]


@pytest.mark.parametrize(
    ("replies", "thinking"),
    [
        ([TWO_CALLS, ONE_CALL], [0, 3, 4, 5]),
        ([ALL_THINKING, ONE_CALL], [0, 0, 1, 2]),
        ([Reply("Half ", finish="length"), ALL_THINKING, ONE_CALL], [0, 1, 1, 2, 3]),
        ([Reply("Half", TWO_CALLS.tool_calls, "length"), ONE_CALL], [0, 0, 1, 2]),
        ([ONE_CALL, Reply(None), ONE_CALL], [0, 1, 1, 2, 3]),
        ([ONE_CALL, Reply(None, ONE_CALL.tool_calls * 17)], [0, 1, 1, 2]),
        ([ONE_CALL] * 4, [0, 1, 2, 3, 3, 4]),
    ],
    ids=["interleaved", "cut", "cut twice", "cut call", "empty", "17 calls", "out of turns"],
)
async def test_thinking_goes_back_as_it_was_signed(provider, replies, thinking):
    server, job = await provider(Claude, CLAUDE, in_order(*replies, "done"))
    talk = converse(job, max_tool_turns=3)
    assert [await talk.reply(), await talk.reply("Sure?")] == ["done", "done"]
    assert (server.refused, thinking_sent(server)) == ([], thinking)


async def test_the_server_refuses_thinking_that_has_moved(provider, monkeypatch):
    monkeypatch.setattr("paperlathe.model.wire.in_written_order", lambda message: [message])
    server, job = await provider(Claude, CLAUDE, in_order(TWO_CALLS, "done"))
    assert await converse(job).reply() == "done"
    assert (len(server.refused), thinking_sent(server)) == (1, [0, 3, 0])


async def test_an_edit_to_fit_the_window_drops_thinking_unasked(provider):
    async def read(arguments):
        return "x" * 4000

    script = in_order(*[Reply(None, [("read", {})])] * 3, "done")
    server, job = await provider(Claude, CLAUDE, script, context_window=3000)
    assert await converse(job, tools=[Tool("read", "", {"type": "object"}, read)]).reply() == "done"
    assert (server.refused, thinking_sent(server)) == ([], [0, 1, 0, 0])


async def test_a_resumed_step_sends_stored_thinking_only_for_the_same_prompt(provider):
    server, job = await provider(Claude, CLAUDE, in_order(TWO_CALLS, "done"))
    for prompt, rounds in [(TWO_PARTS, 0), (TWO_PARTS, 1), (PROMPT, 3)]:
        talk = converse(job, prompt)
        await talk.reply()
        for _ in range(rounds):
            await talk.reply("Sure?")
    assert (server.refused, thinking_sent(server)) == ([], [0, 3, 4, 0, 1])


async def test_a_refused_signature_costs_the_earlier_thinking_and_not_the_tools(
    provider, monkeypatch
):
    def script(request):
        if request.turn == 1:
            sign = claude.signature
            monkeypatch.setattr(claude, "signature", lambda *a: sign(*a)[::-1])
        return ONE_CALL if request.turn < 4 else "done"

    server, job = await provider(Claude, CLAUDE, script)
    assert await converse(job).reply() == "done"
    assert (len(server.refused), thinking_sent(server)) == (1, [0, 1, 2, 0, 1, 2])
    assert all(request.tools for request in server.requests)
    assert (await job.state()).warnings == []


async def test_a_reply_stored_with_thinking_in_the_first_format_is_replayed(provider):
    server, job = await provider(Claude, CLAUDE, in_order("done"))
    old = {
        "version": 1,
        "tool_calls": [{"id": "toolu_1", "name": "add", "arguments": '{"a": 1, "b": 2}'}],
        "thinking": [{"type": "thinking", "thinking": "Add.", "signature": "old", "index": 0}],
    }
    blob = await job.put(json.dumps(old).encode())
    assert (await job.load(StoredReply, blob)).tool_calls[0].name == "add"
    call = {"call": f"step/work/0/{INPUTS}", "step": "step", "role": "coder", "model": CLAUDE}
    await job.publish(ModelCalled(number=0, reply=blob, **call))
    assert await converse(job).reply() == "done"
    assert (server.refused, [request.last for request in server.requests]) == ([], ["3"])


async def test_pings_are_life(provider):
    script = in_order("warm", Reply("OK", pings=30, pause=0.1))
    server, job = await provider(Claude, CLAUDE, script, idle_timeout=2)
    await say(job, "first")
    before = len(server.requests)
    assert (await say(job), len(server.requests) - before) == ("OK", 1)


async def test_endless_pings_end_and_are_billed_at_the_cap(provider, monkeypatch):
    monkeypatch.setattr("paperlathe.model.live.BROKEN_TRIES", 1)
    script = in_order(Reply("OK", pings=10**6, pause=0.05))
    _, job = await provider(Claude, CLAUDE, script, idle_timeout=2, reasoning_timeout=2)
    with pytest.raises(ModelUnusable, match="reasoning_timeout"):
        await say(job)
    assert (await job.state()).calls[1].output_tokens == 32_000


async def test_a_call_that_breaks_in_hidden_reasoning_is_billed_at_the_cap(provider):
    _, job = await provider(Claude, CLAUDE, in_order(Reply(None, pings=2, hang_up=True), "OK"))
    assert await say(job) == "OK"
    broken, whole = (await job.state()).calls.values()
    assert (broken.output_tokens, whole.output_tokens) == (32_000, 50)
    assert broken.cost > 100 * whole.cost


@pytest.mark.parametrize(
    ("given", "caps"), [({}, [32_000, 128_000]), ({"max_output_tokens": 9000}, [9000, 9000])]
)
async def test_the_cap_is_raised_after_thinking_used_it_up(provider, given, caps):
    server, job = await provider(Claude, CLAUDE, in_order(ALL_THINKING, "OK"), **given)
    assert [await say(job), await say(job, "next")] == ["OK", "OK"]
    assert [request.body["max_tokens"] for request in server.requests] == [*caps, caps[0]]
    first, second, _ = (await job.state()).reservations.values()
    assert second.worst_cost / first.worst_cost == pytest.approx(caps[1] / caps[0], rel=0.05)


async def test_effort_and_parameters_reach_the_provider(provider):
    options = {CLAUDE: {"params": {"metadata": {"user_id": "lab"}, "user": "lab"}}}
    server, job = await provider(
        Claude, CLAUDE, in_order("OK"), reasoning_effort="low", model_options=options
    )
    await say(job)
    (request,) = server.requests
    assert request.body["output_config"] == {"effort": "low"}
    assert request.body["metadata"] == {"user_id": "lab"}


async def test_a_refusal_is_billed_and_not_continued(provider):
    server, job = await provider(Claude, CLAUDE, in_order(Reply("I c", finish="content_filter")))
    with pytest.raises(BadReply, match=r"declined.*another with --model"):
        await say(job)
    (call,) = (await job.state()).calls.values()
    assert (len(server.requests), call.reply, call.output_tokens) == (1, None, 50)


async def test_an_overload_inside_a_stream_is_billed_in_part_and_waited_out(provider):
    overloaded = Reply("word " * 70, error="overloaded_error")
    _, job = await provider(Claude, CLAUDE, in_order(*[overloaded] * 4, "OK"))
    assert await say(job) == "OK"
    assert [call.output_tokens for call in (await job.state()).calls.values()] == [100] * 4 + [50]


async def test_an_overload_that_lasts_says_so(provider):
    script = in_order(Reply(None, error="overloaded_error"))
    _, job = await provider(Claude, CLAUDE, script, model_patience=0.5)
    with pytest.raises(ModelUnusable, match="stays overloaded"):
        await say(job)
    assert [call.cost for call in (await job.state()).calls.values()] == [0]


async def test_one_writer_begins_first_and_the_rest_do_not_wait_for_its_end(provider):
    everyone = threading.Barrier(3)

    def script(request):
        if not request.charge.read:
            return Reply("OK", delay=0.5, pings=10**6, pause=0.05)
        everyone.wait(20)
        return "OK"

    server, job = await provider(Claude, CLAUDE, script)
    writers = []
    for n in range(4):
        worker = Backends(job.backends.log, job.backends.store, job.settings).job(job.id)
        prompt = Prompt(
            "Rules.", [Part("The plan. " * 200, cache=True), Part(f"Write module {n}.")]
        )
        writers.append(asyncio.create_task(say(worker, f"write-{n}", prompt)))
    await until(lambda: sum(writer.done() for writer in writers) == 3)
    assert [request.charge.read > 0 for request in server.requests] == [False, True, True, True]
    assert [writer.cancel() for writer in writers].count(True) == 1
    await asyncio.wait(writers)


@pytest.mark.parametrize(("first", "honoured"), [(Sum(a=1, b=2), True), ("Three.", False)])
async def test_the_schema_is_sent_once_and_shown_if_it_was_ignored(
    new_job, monkeypatch, first, honoured
):
    monkeypatch.setattr("paperlathe.model.profile._profiles", {})
    with ModelServer(in_order(first, Sum(a=1, b=2)), handler=Claude) as server:
        monkeypatch.setenv("ANTHROPIC_API_BASE", server.url)
        job = await new_job(model=CLAUDE, api_base=None, api_key="test-key")
        for step in ("one", "two"):
            assert (await Model(job, step, INPUTS).ask_json("coder", "sum", PROMPT, Sum)).b == 2
    assert server.refused == []
    assert all(json.dumps(each.body).count("properties") == 1 for each in server.requests)
    in_prompt = ["properties" in each.text for each in server.requests]
    assert in_prompt == ([False, False] if honoured else [False, True, True])
