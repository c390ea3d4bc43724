"""Adding a kind of step, and meeting one that a newer release added."""

import json

import pytest

from paperlathe import events as ev
from paperlathe.model import Part, Prompt
from paperlathe.runtime.step_handlers import HANDLERS, handles
from paperlathe.steps import KINDS, StepKind, define
from paperlathe_cli.wording import describe
from paperlathe_gateway import page
from tests.support.gateway import Gateway
from tests.support.pipeline import running, services, submit, until

EXPLAIN = StepKind(
    name="explain",
    stage="Explain",
    doing="explaining",
    done="explained",
    for_module=lambda plan, module: module.import_name != plan.project.entry,
    after=("check",),
    before=("integrate",),
)


async def explain(context):
    code = context.files[context.module.path].decode()
    prompt = Prompt("Explain this module.", [Part(code)])
    text = await context.model.ask("reviewer", "explain", prompt, str)
    return await context.done("Explained", {f"docs/{context.module.name}.md": text.encode()})


@pytest.fixture
def new_kind():
    handles(define(EXPLAIN))(explain)
    page._files.cache_clear()
    yield
    del KINDS[EXPLAIN.name], HANDLERS[EXPLAIN.name]
    page._files.cache_clear()


def test_every_kind_has_a_handler():
    services(["coder", "researcher", "runner"])
    assert HANDLERS.keys() == KINDS.keys()


def test_a_definition_a_handler_and_a_prompt_make_a_new_kind(new_kind, scripted, script, asked):
    script.overrides["explain-m1/explain"] = "It is a line."
    with Gateway(scripted, services()) as gateway:
        client = gateway.client
        job = client.wait(client.submit(("paper.md", script.paper.encode())).id)
        fork = client.wait(client.fork(job.id).id)
        events = [record.event for record in client.events(job.id)]
        kinds = gateway.http.get("/static/steps.js").text.splitlines()[0]
        assert client.file(fork.id, "repo/docs/m1.md") == b"It is a line."
    done = {event.step.id: event for event in events if isinstance(event, ev.StepDone)}
    assert (job.status, job.usage_by_stage["explain"].calls) == ("complete", 1)
    assert [step for step in done if step in ("check-m1", "explain-m1", "integrate")] == [
        "check-m1",
        "explain-m1",
        "integrate",
    ]
    [request] = asked("explain")
    assert "2 * x + 2" in request.text
    assert describe(done["explain-m1"]) == ("explain-m1", "done: Explained, docs/m1.md")
    assert json.loads(kinds.partition("=")[2].rstrip(";"))["explain"]["doing"] == "explaining"


async def test_an_unknown_kind_is_left_for_a_newer_worker(scripted, script, request, caplog):
    script.overrides["explain-m1/explain"] = "It is a line."
    few = scripted.model_copy(update={"max_deliveries": 2})
    async with running(few, ["ingest", "segmenter", "miner", "planner"]) as backends:
        job = await submit(backends, script.paper)
        state = await until(job, lambda state: "write-m1" in state.ready)
    step = state.ready["write-m1"].model_copy(update={"id": "explain-m1", "kind": "explain"})

    async def newer(context):
        return await context.done("Explained")

    async with running(few, ["coder"]) as backends:
        job = backends.job(job.id)
        await job.publish(ev.CodeReady(step=step))
        state = await until(job, lambda _: caplog.text.count("the kind explain") > 3)
        assert not state.faults
        assert step.id not in state.done
        request.getfixturevalue("new_kind")
        handles(EXPLAIN)(newer)
        state = await until(job, lambda state: step.id in state.done)
    assert state.done[step.id].status == "ok"
