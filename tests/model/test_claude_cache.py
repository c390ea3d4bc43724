"""The scripted Claude's bill, which `bench.prompts` rests on, and what a job saves by it."""

import pytest

from paperlathe.document import Block, Document
from paperlathe.events import Submitted
from paperlathe.model import Model
from paperlathe.model.choice import DEFAULTS
from paperlathe.model.profile import litellm
from paperlathe.plan import Passage, Requirement
from paperlathe.request import JobRequest
from paperlathe.retrieval.prefix import SharedPrefix
from paperlathe.runtime.backends import open_backends
from tests.support import results
from tests.support.model_server import ModelServer, Reply
from tests.support.pipeline import run_job, running, submit, until, with_model
from tests.support.providers.claude import Claude
from tests.support.providers.claude_cache import (
    HOUR_WRITE_PRICE,
    READ_PRICE,
    WRITE_PRICE,
    PromptCache,
)
from tests.support.scripted_job import ScriptedJob

CLAUDE = DEFAULTS["ANTHROPIC_API_KEY"]


def text(letter, tokens, marked=False):
    mark = {"cache_control": {"type": "ephemeral"}} if marked else {}
    return {"type": "text", "text": letter * int(tokens * 3.5), **mark}


def body(*blocks, **more):
    return {"model": "m", "messages": [{"role": "user", "content": list(blocks)}], **more}


FIRST = body(text("a", 1000, True), text("b", 100))


def test_an_entry_lasts_five_minutes_from_when_a_response_last_began():
    now = 0
    cache = PromptCache(lambda: now)
    assert [cache.charge(FIRST).cost for _ in range(2)] == [1350, 1350]
    costs = []
    for seconds in (0, 299, 299, 301):
        now += seconds
        cache.begin(charge := cache.charge(FIRST))
        costs.append(charge.cost)
    assert costs == [1350, 150, 150, 1350]


def test_an_entry_for_an_hour_costs_double_and_outlasts_what_follows_it():
    now = 0
    cache, hour = PromptCache(lambda: now), {"cache_control": {"type": "ephemeral", "ttl": "1h"}}
    costs = []
    for seconds in (0, 299, 3599, 3601):
        now += seconds
        cache.begin(charge := cache.charge(body(text("a", 1000) | hour, text("b", 100, True))))
        costs.append(charge.cost)
    assert costs == [2125, 55, 175, 2125]


@pytest.mark.parametrize(
    ("second", "plain", "written", "read"),
    [
        (body(text("a", 1000, True), text("c", 200)), 200, 0, 1000),
        (body(text("a", 1000), text("c", 200, True)), 0, 200, 1000),
        (body(text("a", 1000), *[text("c", 10)] * 20, text("d", 10, True)), 0, 1210, 0),
        (body(text("a", 1000), text("b", 100)), 1100, 0, 0),
        (body(text("c", 500, True)), 500, 0, 0),
        (FIRST | {"system": [text("s", 10)]}, 100, 1010, 0),
        (FIRST | {"model": "other"}, 100, 1000, 0),
    ],
)
def test_only_a_marked_prefix_that_is_long_enough_and_equal_is_read(second, plain, written, read):
    cache = PromptCache()
    cache.begin(cache.charge(FIRST))
    charge = cache.charge(second)
    assert (charge.plain, charge.written, charge.read) == (plain, written, read)


class WordyJob(ScriptedJob):
    """Long enough to be cached, and with more docstrings than a tester gets."""

    @property
    def outline(self):
        return super().outline | {
            "conventions": "Lines are straight. " * 120,
            "assumptions": ["No."],
        }

    @property
    def paper(self):
        return super().paper.replace("Line 1 is", "Lines have a slope. " * 120 + "Line 1 is")

    @property
    def contracts(self):
        line = f'def line(x):\n    """{"Gives the height. " * 120}"""\n'
        return super().contracts | {"m1": line}


async def first_drafts(settings, monkeypatch, **options):
    """The requests of each module's writer and tester, by step."""
    job, options = WordyJob(), options | {"batch_modules": False}
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")

    def script(request):
        return Reply(job(request), delay=0.3 if request.purpose == "write" else 0)

    with ModelServer(script, handler=Claude) as server:
        async with running(with_model(settings, server, model=CLAUDE, **options)) as backends:
            steps = {f"{kind}-{name}" for kind in ("write", "test") for name in job.contracts}
            await until(await submit(backends, job.paper), lambda state: steps <= set(state.done))
    assert server.refused == []
    return {each.step: each for each in server.requests if each.purpose == "write"}


async def test_without_batches_all_contracts_are_written_once_and_read_by_all(
    settings, monkeypatch
):
    asked = await first_drafts(settings, monkeypatch)
    for request in asked.values():
        assert "Gives the height." in request.text
        assert "# Contract of module reproduce" in request.text
    first, *later = (each.charge for each in asked.values())
    assert all(each.read == first.read + first.written > 5 * each.plain for each in later)
    assert "by their full names: none." in asked["write-m1"].text
    assert "import besides only: m1." in asked["test-reproduce"].text


async def test_the_passages_are_paid_for_once_though_each_stage_outlasts_five_minutes(
    settings, monkeypatch
):
    job, now = WordyJob(modules=3), 0
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")

    def script(request):
        nonlocal now
        now += 600
        return job(request)

    with ModelServer(script, handler=Claude) as server:
        server.cache = PromptCache(lambda: now)
        claude = with_model(settings, server, model=CLAUDE, mutants=1, wider_mutants=0)
        result = await run_job(claude, job.paper)
    assert (server.refused, result.statuses["R1"]) == ([], "verified")
    _, plan, *later = server.requests
    assert [each.body["max_tokens"] for each in (plan, *later)] == [32_000, *[128_000] * 4]
    reader = next(each for each in later if "second-reading" in each.purpose)
    later.remove(reader)
    assert plan.charge.written == plan.charge.for_an_hour > reader.charge.read > 512
    assert all(each.charge.read >= plan.charge.written for each in later)
    # Only the assumption that the plan added is new.
    assert 0 < sum(each.charge.for_an_hour for each in later) < 10
    listed = litellm().model_cost[CLAUDE.partition("/")[2]]
    billed = sum(each.charge.cost for each in server.requests) * listed["input_cost_per_token"]
    billed += result.state.usage.output_tokens * listed["output_cost_per_token"]
    assert result.state.usage.cost == pytest.approx(billed, abs=1e-6)


async def test_else_a_module_s_own_material_is_cached_once(settings, monkeypatch):
    asked = await first_drafts(settings, monkeypatch, shared_prefix=False)
    assert "Gives the height." in asked["write-reproduce"].text
    assert "Gives the height." not in asked["test-reproduce"].text
    assert "# Contract of module reproduce" not in asked["write-m1"].text
    assert all(("pytest.mark" in r.text) == step.startswith("test") for step, r in asked.items())
    assert sum(not each.charge.read for each in asked.values()) == 1
    for name in WordyJob().contracts:
        first, second = (r.charge for step, r in asked.items() if step.endswith(f"-{name}"))
        assert first.written and (second.written, second.read) == (0, first.read + first.written)


async def test_a_plan_that_does_not_fit_the_window_is_abridged(settings, monkeypatch):
    window = Model.window

    async def small(self, role):
        return 1000 if role == "coder" else await window(self, role)

    monkeypatch.setattr(Model, "window", small)
    asked = await first_drafts(settings, monkeypatch, shared_prefix=True)
    assert "# Contract of module reproduce" not in asked["write-m1"].text


async def test_no_picture_of_results_is_shown_to_every_module(settings):
    async with open_backends(settings) as backends:
        job = backends.job("pictures")
        await job.publish(Submitted(owner="local", request=JobRequest(kind="read")))
        blocks = [
            Block(id="b1", kind="figure", text="", caption="Figure 1: Ours against the rest."),
            Block(id="b2", kind="table", text="9l.5", doubtful=True),
            Block(id="b3", kind="equation", text="y = x"),
            Block(id="b4", kind="figure", text="", caption="Figure 2: The architecture."),
        ]
        blocks = [b.model_copy(update={"crop": await job.put(b.id.encode())}) for b in blocks]
        source = Passage(blocks=[each.id for each in blocks], quote="")
        requirement = Requirement(id="R1", kind="experiment", text="", source=source)
        plan = results.PLAN.model_copy(update={"requirements": [requirement]})
        for count, shown in [(4, [b"b4"]), (3, [b"b3"]), (2, [])]:
            document = Document(title="Lines", blocks=blocks[:count])
            prefix = await SharedPrefix.of(job, "paper", document, plan)
            assert [image for part in prefix.passages for image in part.images] == shown


async def test_two_models_pay_to_cache_nothing_that_only_one_call_reads(settings, monkeypatch):
    roles = {"tester": "anthropic/claude-opus-5-5"}
    asked = await first_drafts(settings, monkeypatch, role_models=roles)
    assert sum(bool(each.charge.written) for each in asked.values()) == 2


def test_the_scripted_prices_are_those_that_litellm_lists():
    listed = litellm().model_cost[CLAUDE.partition("/")[2]]
    names = (
        "creation_input_token_cost",
        "creation_input_token_cost_above_1hr",
        "read_input_token_cost",
    )
    shares = [listed[f"cache_{name}"] / listed["input_cost_per_token"] for name in names]
    assert shares == pytest.approx([WRITE_PRICE, HOUR_WRITE_PRICE, READ_PRICE])
