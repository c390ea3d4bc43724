"""Where a provider differs from the others, against a server that insists on it."""

import asyncio
import json

import pytest
from pydantic import ValidationError

from paperlathe.errors import BadReply, BudgetSpent, InputError, ModelUnusable
from paperlathe.model import Model, Part, Prompt, TooLong
from paperlathe.model.addressing import addressed
from paperlathe.model.choice import DEFAULTS, choose_model, is_self_hosted
from paperlathe.model.parsing import schema_of
from paperlathe.model.profile import profile_of
from paperlathe.settings import Settings
from tests.support.model_jobs import ADD, INPUTS, PROMPT, Sum, say
from tests.support.model_server import Handler, Reply, in_order
from tests.support.providers.chat import XAI, AzureReasoning, DeepSeek, Groq, Mistral, OpenRouter
from tests.support.providers.gemini import Gemini
from tests.support.providers.responses import Responses

GEMINI, GROQ = DEFAULTS["GEMINI_API_KEY"], DEFAULTS["GROQ_API_KEY"]
CALL = Reply(None, [("add", {"a": 1, "b": 2})], reasoning="I should add.")
UNLISTED = "openrouter/lab/new-model"
NO_CREDIT = "Your team has either used all available credits or reached its monthly spending limit."


def converse(job, **more):
    return Model(job, "step", INPUTS).converse("coder", "work", PROMPT, [ADD], **more)


async def test_a_gateways_comments_are_life(provider):
    script = in_order("warm", Reply("OK", pings=30, pause=0.1))
    server, job = await provider(OpenRouter, "openai/through-a-gateway", script, idle_timeout=2)
    await say(job, "first")
    before = len(server.requests)
    assert (await say(job), len(server.requests) - before) == ("OK", 1)


async def test_a_reported_cost_holds_the_budget_of_an_unlisted_model(provider):
    script = in_order(Reply("OK", usage={"prompt_tokens": 1000, "completion_tokens": 9800}))
    server, job = await provider(OpenRouter, UNLISTED, script, {"max_cost": 1})
    await say(job)
    results = await asyncio.gather(*(say(job, f"s{n}") for n in range(12)), return_exceptions=True)
    assert {type(result) for result in results} == {str, BudgetSpent}
    state = await job.state()
    # Each call costs 0.1, and could cost 0.32.
    assert (state.usage.cost, state.warnings) == (pytest.approx(0.7), [])
    assert server.requests[0].body["max_tokens"] == 32_000


@pytest.mark.parametrize(
    ("options", "cost", "cap"),
    [
        ({}, None, 32_000),
        ({"input_price": 1, "output_price": 4}, 0.005, 32_000),
        ({"base_model": "azure/gpt-4o"}, 0.0125, 16_384),
    ],
)
async def test_a_custom_deployment_is_priced_by_settings_or_warned_of(provider, options, cost, cap):
    script = in_order(Reply("OK", usage={"prompt_tokens": 1000, "completion_tokens": 1000}))
    server, job = await provider(Handler, "azure/lab", script, model_options={"azure/lab": options})
    await say(job)
    state = await job.state()
    assert (state.usage.cost, server.requests[0].body["max_tokens"]) == (cost, cap)
    assert ["price of azure/lab is unknown" in each for each in state.warnings] == [True] * (
        not cost
    )


async def test_an_unlisted_base_model_is_named(new_job):
    job = await new_job(model_options={"openai/scripted": {"base_model": "nothing"}})
    with pytest.raises(ModelUnusable, match=r"`base_model`.*'nothing'.*input_price"):
        await say(job)


@pytest.mark.parametrize(
    ("options", "fault"), [({"input_price": 1}, "both"), ({"params": {"stream": 0}}, "`stream`")]
)
def test_options_that_cannot_work_are_refused(options, fault):
    with pytest.raises(ValidationError, match=fault):
        Settings(model_options={"openai/x": options})


@pytest.mark.parametrize(
    ("model", "address", "own"),
    [
        ("openai/x", "http://127.0.0.1:1/v1", True),
        ("openai/x", "http://gpu-box:1/v1", True),
        ("openai/x", "https://models.example.com/v1", False),
        ("openai/x", None, False),
        ("hosted_vllm/x", "https://models.example.com/v1", True),
        ("bedrock/converse/profile", None, False),
    ],
)
def test_a_model_is_self_hosted_by_its_provider_or_address(model, address, own):
    assert is_self_hosted(Settings(model=model, api_base=address), model) == own


async def test_an_unlisted_model_gets_its_own_effort_and_parameters(new_job, model_server):
    own = {"reasoning_effort": "high", "params": {"temperature": 0.5, "extra_body": {"top_k": 9}}}
    await say(await new_job(reasoning_effort="low", model_options={"openai/scripted": own}))
    body = model_server.requests[0].body
    assert (body["reasoning_effort"], body["temperature"], body["top_k"]) == ("high", 0.5, 9)


async def test_a_raised_cap_that_the_server_refuses_comes_down(job, model_server):
    def script(request):
        if request.body["max_tokens"] > 20_000:
            return Reply("max_tokens is too large: at most 20000", status=400)
        return "OK" if request.turn else Reply(None, reasoning="Hm.", finish="length")

    model_server.script = script
    assert await say(job) == "OK"
    assert [r.body["max_tokens"] for r in model_server.requests] == [8192, 32_768, 16_384]


@pytest.mark.parametrize("reason", ["SAFETY", "RECITATION"])
async def test_geminis_filter_is_not_taken_for_a_length_cut(provider, reason):
    server, job = await provider(Gemini, GEMINI, in_order(Reply("Half", finish=reason)))
    with pytest.raises(BadReply, match=r"declined.*another with --model"):
        await say(job)
    assert len(server.requests) == 1


def test_vertex_without_its_library_names_the_command_before_any_call(monkeypatch):
    monkeypatch.setattr("paperlathe.model.choice.find_spec", lambda name: name == "google")
    with pytest.raises(InputError, match="-m pip install google-auth"):
        choose_model(Settings(model="vertex_ai/gemini-pro"))


async def test_a_deployment_that_refuses_max_tokens_gets_the_other_name_from_then_on(provider):
    server, job = await provider(AzureReasoning, "azure/lab", in_order("OK"))
    assert [await say(job), await say(job, "next")] == ["OK", "OK"]
    caps = [request.body.get("max_completion_tokens") for request in server.requests]
    assert caps == [None, 32_000, 32_000]


@pytest.mark.parametrize(
    ("model", "refused"), [(DEFAULTS["DEEPSEEK_API_KEY"], 0), ("openai/ds", 1)]
)
async def test_deepseek_gets_its_reasoning_back(provider, model, refused):
    script = in_order(CALL, Reply(None, CALL.tool_calls), Reply("3", reasoning="Done."))
    server, job = await provider(DeepSeek, model, script)
    talk = converse(job)
    assert [await talk.reply(), await talk.reply("Sure?")] == ["3", "3"]
    said = [
        m["reasoning_content"] for m in server.requests[-1].messages if m["role"] == "assistant"
    ]
    assert (said, len(server.refused)) == (["I should add.", " ", "Done."], refused)


async def test_groq_does_not_get_its_reasoning_back(provider):
    server, job = await provider(Groq, GROQ, in_order(CALL, "3"), max_output_tokens=1000)
    assert (await converse(job).reply(), server.refused) == ("3", [])


async def test_mistral_is_told_to_answer_inside_the_last_result(provider):
    script = in_order(CALL, Reply(None, finish="length"), "3")
    server, job = await provider(Mistral, DEFAULTS["MISTRAL_API_KEY"], script)
    assert (await converse(job, max_tool_turns=1).reply(), server.refused) == ("3", [])
    last = server.requests[-1]
    assert last.messages[-1]["role"] == "tool"
    assert last.last.startswith("3\n\nNo more tools") and "briefer" in last.last


async def test_openai_stores_nothing_and_gets_its_encrypted_reasoning_back(provider):
    script = in_order(CALL, CALL, "3")
    server, job = await provider(
        Responses, DEFAULTS["OPENAI_API_KEY"], script, reasoning_effort="high"
    )
    talk = converse(job)
    assert [await talk.reply(), await talk.reply("Sure?"), server.refused] == ["3", "3", []]
    assert [request.body["store"] for request in server.requests] == [False] * 4
    sent = [item.get("encrypted_content") for item in server.requests[-1].body["input"]]
    assert list(filter(None, sent)) == ["sealed-rs_0", "sealed-rs_1", "sealed-rs_2"]


async def test_openais_own_endpoint_is_told_to_store_nothing_on_either_route():
    settings, name = Settings(api_key="test-key"), DEFAULTS["OPENAI_API_KEY"]
    profile = await profile_of(settings, name)
    tools = {"tools": [{"type": "function", "function": ADD.spec}]}
    chat, responses = (addressed(body, settings, profile, set(), 99, "") for body in ({}, tools))
    assert chat["store"] is responses["extra_body"]["store"] is False


async def test_openai_gets_the_schema_only_as_a_format(new_job, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
    model_server.script = in_order(Sum(a=1, b=2))
    job = await new_job(model=DEFAULTS["OPENAI_API_KEY"], api_base=None, api_key="test-key")
    await Model(job, "step", INPUTS).ask_json("coder", "sum", PROMPT, Sum)
    (request,) = model_server.requests
    assert "properties" in request.body["response_format"]["json_schema"]["schema"]
    assert "properties" not in request.text and request.body["store"] is False


@pytest.mark.parametrize(
    ("handler", "model", "status", "message"),
    [
        (Gemini, GEMINI, 429, "Your prepayment credits are depleted. Please go to AI Studio."),
        (XAI, DEFAULTS["XAI_API_KEY"], 429, NO_CREDIT),
        (XAI, DEFAULTS["XAI_API_KEY"], 403, NO_CREDIT),
    ],
)
async def test_an_empty_account_fails_at_once(provider, handler, model, status, message):
    server, job = await provider(handler, model, in_order(Reply(message, status=status)))
    with pytest.raises(ModelUnusable, match=r"no quota left.*Add credit"):
        await say(job)
    assert len(server.requests) == 1


async def test_a_plans_limit_is_named_and_lowers_the_cap_before_the_prompt(provider):
    server, job = await provider(Groq, GROQ, in_order("OK"))
    prompt = Prompt("", [Part("word " * 2000, drop=1), Part("<the task>")])
    assert await say(job, prompt=prompt) == "OK"
    assert "word " * 2000 in server.requests[-1].text and len(server.refused) == 2
    assert "allows 8,000 tokens a minute" in (await job.state()).warnings[0]
    assert (
        await say(
            job,
            "long",
            Prompt(
                "",
                [
                    Part("word " * 9000, drop=1),
                    Part("Go."),
                ],
            ),
        )
        == "OK"
    )
    with pytest.raises(TooLong, match=r"8,000 tokens a minute.*higher plan"):
        await say(job, "longer", Prompt("", [Part("word " * 9000)]))


@pytest.mark.parametrize(
    ("handler", "model", "as_grammar"),
    [
        (Handler, "openai/scripted", False),
        (Handler, "openai/gpt-4o", False),
        (DeepSeek, DEFAULTS["DEEPSEEK_API_KEY"], False),
        (Handler, "hosted_vllm/scripted", True),
    ],
)
async def test_a_server_that_may_not_show_the_schema_has_it_in_the_prompt(
    provider, handler, model, as_grammar
):
    server, job = await provider(handler, model, in_order(Sum(a=1, b=2)))
    await Model(job, "step", INPUTS).ask_json("coder", "sum", PROMPT, Sum)
    (request,) = server.requests
    assert request.text.count(json.dumps(schema_of(Sum), separators=(",", ":"))) == 1
    assert ("response_format" in request.body) == as_grammar
