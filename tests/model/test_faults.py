import asyncio
import socket
import time

import pytest

from paperlathe.errors import BadReply, ModelUnusable
from paperlathe.model import Model, Part, Prompt, Tool, TooLong
from tests.support.model_jobs import INPUTS, PROMPT, Sum, say
from tests.support.model_server import Reply, in_order

KEY = "sk-test-0123456789abcdef"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(16)


@pytest.mark.parametrize(
    "fault",
    [
        Reply("oops", status=500),
        Reply("Loading model", status=503),
        Reply("Overloaded", status=529, headers={"Retry-After": "0"}),
        Reply("half of a", hang_up=True),
        Reply("", hang_up=True),
    ],
)
async def test_one_provider_error_does_not_end_the_work(job, model_server, fault):
    model_server.script = in_order(fault, "whole")
    assert await say(job) == "whole"
    assert (len(model_server.requests), (await job.state()).usage.calls) == (2, 1)


async def test_silence_ends_a_call_and_a_slow_stream_does_not(new_job, model_server):
    model_server.script = in_order(Reply("half", stall=True), Reply("s" * 25, pieces=25, pause=0.1))
    assert await say(await new_job(idle_timeout=2)) == "s" * 25


async def test_a_call_in_a_busy_servers_queue_is_not_taken_for_silent(new_job, model_server):
    one_slot = {"first": Reply("s" * 30, pieces=30, pause=0.1), "second": Reply("OK", delay=3)}
    model_server.script = lambda request: one_slot[request.step]
    job = await new_job(idle_timeout=2)
    assert await asyncio.gather(say(job, "first"), say(job, "second")) == ["s" * 30, "OK"]
    assert len(model_server.requests) == 2


async def test_a_model_that_is_always_silent_names_the_setting(new_job, model_server):
    model_server.script = in_order(Reply(delay=600))
    with pytest.raises(ModelUnusable, match="idle_timeout"):
        await say(await new_job(idle_timeout=0.2))


async def test_a_rate_limit_slows_other_jobs_and_spends_no_budget(new_job, model_server):
    arrived = []

    def script(request):
        arrived.append(time.monotonic())
        wait = {"Retry-After": "1.5" if len(arrived) == 1 else "0"}
        return Reply("Slow down", status=429, headers=wait) if len(arrived) < 4 else "OK"

    model_server.script = script
    first, second = await new_job(max_calls=1), await new_job(max_calls=1)
    limited = asyncio.create_task(say(first))
    while "progressed" not in [r.event.type for r in await first.backends.log.read(first.id)]:
        await asyncio.sleep(0.02)
    assert [await say(second), await limited] == ["OK", "OK"]
    assert arrived[1] - arrived[0] >= 1.5
    assert len((await first.state()).reservations) == 1


@pytest.mark.parametrize(
    ("status", "message", "expected"),
    [
        (401, f"Incorrect API key provided: {KEY}", "refused the key.*PAPERLATHE_API_KEY"),
        (429, "You exceeded your current quota, please check your plan", "no quota.*Add credit"),
        (400, "Your credit balance is too low", "no quota"),
        (404, "The model `scripted` does not exist", "not found.*--model"),
        (400, f"\x1b[2Jno, {KEY}", "refused the request"),
    ],
)
async def test_a_lasting_refusal_is_not_retried(new_job, model_server, status, message, expected):
    model_server.script = in_order(Reply(message, status=status))
    job = await new_job(api_key=KEY)
    with pytest.raises(ModelUnusable, match=expected) as raised:
        await say(job)
    (request,) = model_server.requests
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in str(raised.value) + repr(await job.backends.log.read(job.id))
    assert str(raised.value).isprintable()


async def test_the_providers_key_is_not_sent_to_a_custom_server(job, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    await say(job)
    assert KEY not in str(model_server.requests[0].headers)


async def test_a_dead_endpoint_and_a_bare_name_say_what_to_do(new_job):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        job = await new_job(api_base=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")
        with pytest.raises(ModelUnusable, match=r"cannot be reached.*--api-base"):
            await say(job)
    with pytest.raises(ModelUnusable, match="PROVIDER/NAME"):
        await say(await new_job(model="smol"))


async def test_an_outage_is_waited_out_only_for_a_model_that_has_answered(
    job, model_server, monkeypatch
):
    monkeypatch.setattr("paperlathe.model.live.UNPROVEN_PATIENCE", {"down": 0})
    down = Reply("oops", status=502)
    model_server.script = in_order(down, "up", down, down, "up again")
    with pytest.raises(ModelUnusable, match="keeps failing"):
        await say(job)
    assert [await say(job), await say(job, "next")] == ["up", "up again"]


async def test_one_refused_prompt_fails_only_its_step(job, model_server):
    model_server.script = in_order("OK", Reply("flagged", status=400))
    await say(job)
    with pytest.raises(BadReply, match="flagged"):
        await say(job, "next")


@pytest.mark.parametrize(
    ("refuses", "status", "message"),
    [
        (lambda r: "response_format" in r.body, 400, "This response_format type is unavailable"),
        (lambda r: "response_format" in r.body, 422, "Extra inputs are not permitted"),
        (lambda r: r.images, 500, "image input is not supported - hint: provide the mmproj"),
        (lambda r: r.messages[0]["role"] == "system", 400, "System role not supported"),
        (lambda r: "stream_options" in r.body, 400, "Unknown parameter: stream_options"),
        (lambda r: r.body["max_tokens"] > 4096, 400, "max_tokens is too large: at most 4096"),
    ],
)
async def test_a_refused_feature_is_left_out_from_then_on(
    new_job, model_server, refuses, status, message
):
    model_server.script = lambda r: Reply(message, status=status) if refuses(r) else Sum(a=1, b=2)
    job = await new_job(max_calls=2, model_options={"openai/scripted": {"schema_form": "both"}})
    prompt = Prompt("Be terse.", [Part("Look.", images=(PNG,))])
    for step in ("one", "two"):
        assert (await Model(job, step, INPUTS).ask_json("coder", "sum", prompt, Sum)).b == 2
    assert [request.step for request in model_server.requests] == ["one", "one", "two"]
    assert "Be terse." in model_server.requests[-1].text


async def test_one_bad_image_does_not_turn_images_off(job, model_server):
    model_server.script = in_order("OK", Reply("Could not process image", status=400), "OK")
    for step in "abc":
        await say(job, step, Prompt("", [Part("Look.", images=(PNG,))]))
    assert [len(request.images) for request in model_server.requests] == [1, 1, 0, 1]


def long_prompt():
    optional = [Part(f"<part {rank}>" + "word " * 2000, drop=rank) for rank in (2, 3, 1)]
    return Prompt("Be terse.", [*optional, Part("<the task>")])


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 4096 tokens. However, you requested 9000 tokens",
        "request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it",
        "prompt is too long: 9000 tokens > 4096 maximum",
    ],
)
async def test_the_window_is_learnt_from_an_overflow(job, model_server, message):
    model_server.script = lambda r: Reply(message, status=400) if len(r.text) > 12000 else r.text
    model = Model(job, "step", INPUTS)
    assert await model.window("coder") == 128_000 - 8192
    sent = await say(job, prompt=long_prompt())
    assert [tag in sent for tag in ("<part 1>", "<the task>", "<part 2>")] == [True, True, False]
    assert await model.window("coder") == 3072
    await say(job, "next", long_prompt())
    assert len(model_server.requests) == 3


async def test_an_overflow_that_names_no_window_shrinks_the_prompt(job, model_server):
    overflow = Reply("context length exceeded", status=400)
    model_server.script = lambda request: overflow if len(request.text) > 12000 else request.text
    assert "<part 1>" in await say(job, prompt=long_prompt())
    model_server.script = in_order(overflow)
    with pytest.raises(TooLong):
        await say(job, "next", long_prompt())


async def test_required_parts_that_cannot_fit_cost_no_call(new_job, model_server):
    with pytest.raises(TooLong, match="context_window"):
        await say(await new_job(context_window=2048), prompt=Prompt("", [Part("字" * 2000)]))
    assert not model_server.requests


async def test_old_tool_output_makes_room_for_new(new_job, model_server):
    async def read(arguments):
        return arguments["letter"] * 4000

    calls = [Reply(None, [("read", {"letter": letter})]) for letter in "xy"]
    model_server.script = in_order(*calls, "done")
    model = Model(await new_job(context_window=2048), "step", INPUTS)
    await model.converse("coder", "work", PROMPT, [Tool("read", "", {}, read)]).reply()
    sent = model_server.requests[-1].text
    assert "y" * 4000 in sent and "x" * 200 not in sent
