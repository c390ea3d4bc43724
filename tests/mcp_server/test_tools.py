import base64
import os
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from paperlathe import events as ev
from paperlathe.settings import Settings
from paperlathe_cli.services import load_service
from tests.gateway import staging
from tests.support.gateway import Gateway
from tests.support.results import PLAN
from tests.support.scripted_job import ScriptedJob

PAPER = ScriptedJob(modules=3).paper


class Tools:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content or result.content[0].text

    async def refusal(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, (tool, result.content)
        return result.content[0].text

    async def settled(self, job):
        while (view := (await self("follow_job", job=job))["job"])["status"] == "running":
            pass
        return view


@pytest.fixture
def gateway(settings):
    settings = Settings(home=settings.home, tokens="ann:ann-token,bob:bob-token")
    with Gateway(settings, token="ann-token") as started:
        yield started


@asynccontextmanager
async def over_http(gateway, token="ann-token"):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{gateway.url}/mcp", http_client=http)) as client,
    ):
        yield Tools(client)


async def test_stdio_reads_a_paper_and_carries_a_job_to_download(tmp_path, model_server):
    model_server.script = ScriptedJob()
    (tmp_path / "paper.md").write_text(model_server.script.paper)
    flags = ["--model", "openai/scripted", "--api-base", model_server.url]
    program = StdioServerParameters(
        command=sys.executable,
        args=["-m", "paperlathe_cli", "mcp", *flags],
        env={**os.environ, "PAPERLATHE_HOME": str(tmp_path / "home"), "PAPERLATHE_MUTANTS": "2"},
        cwd=tmp_path,
    )
    with (tmp_path / "log").open("w") as log:
        async with Client(stdio_client(program, log)) as client:
            call = Tools(client)
            assert (await call("read_paper", source="paper.md"))["title"] == "Straight Lines"
            assert "does not exist" in await call.refusal("read_paper", source="other.md")
            assert not model_server.requests

            job = (await call("start_job", sources=["paper.md"], review=True, offline=True))["id"]
            assert (await call.settled(job))["status"] == "awaiting_review"
            assert (await call("read_plan", job=job))["plan"]["project"]["package"] == "lines"
            await call("decide_plan", job=job, decision="approve", round=1)
            assert (await call.settled(job))["status"] == "complete"
            report = await call("read_report", job=job)
            assert report.startswith("# ") and "verified" in report
            assert "repo/src/lines/m1.py" in (await call("list_files", job=job))["files"]
            code = await call("read_file", job=job, path="src/lines/m1.py")
            await call("download_job", job=job, folder="out")
            assert "not empty" in await call.refusal("download_job", job=job, folder="out")
    assert "2 * x + 2" in code
    assert (tmp_path / "out/repo/src/lines/m1.py").read_text() == code


async def test_http_reads_an_upload_in_parts_and_never_a_path(settings, tmp_path):
    (tmp_path / "paper.md").write_text(PAPER)
    long = PAPER + "".join(f"\nParagraph {n} {'pads it out. ' * 100}\n" for n in range(30))
    services = [load_service(name) for name in ("ingest", "segmenter", "miner", "planner")]
    with Gateway(settings, services) as gateway:
        async with over_http(gateway) as call:
            content = base64.b64encode(long.encode()).decode()
            first = await call("read_paper", content_base64=content, filename="paper.md")
            job = first["job"]
            rest = await call("read_paper", job=job, start=first["next"])
            assert rest["next"] is None
            assert (first["markdown"] + rest["markdown"]).count("Paragraph") == 30
            assert "the total is 30" in await call("search_paper", job=job, query="total", limit=1)
            equation = await call("get_passage", job=job, name="Eq. 2")
            assert "Line 2 is" in equation and "y = 3 x + 2" in equation
            assert "Equation 1" in await call.refusal("get_passage", job=job, name="Eq. 9")

            path = str(tmp_path / "paper.md")
            assert "http(s) URL" in await call.refusal("read_paper", source=path)
            assert "http(s) URL" in await call.refusal("start_job", sources=[path])
            await call.refusal("download_job", job=job, folder=str(tmp_path / "out"))
            assert "not base64" in await call.refusal("read_paper", content_base64="a paper!")
            assert "max_cost" in await call.refusal("start_job", text="x", max_cost=-1)
        assert [each.id for each in gateway.client.jobs()] == [job]
    assert not (tmp_path / "out").exists()


async def test_a_job_is_steered_over_http(gateway):
    job = staging.planned(gateway, review=True)
    async with over_http(gateway) as call:
        passage = await call.client.call_tool("get_passage", {"job": job, "name": "b1"})
        assert base64.b64decode(passage.content[1].data) == staging.PNG
        plan = (await call("read_plan", job=job))["plan"] | {"assumptions": ["Edited."]}
        await call("decide_plan", job=job, decision="replace", plan=plan)
        assert (await call("follow_job", job=job, wait_seconds=0))["job"]["stage"] == "code"
        assert (await call("cancel_job", job=job))["status"] == "cancelled"
        assert "Edited." in await call("read_report", job=job)
        assert (await call("resume_job", job=job))["parent"] == job
        demo = await call("start_job", demo=True)
    assert gateway.client.job(demo["id"]).options.model == "replay:demo"


async def test_experiments_are_steered_over_http(gateway, tmp_path):
    job, run = staging.mined(gateway), staging.step("run-a")
    gateway.publish(job, ev.PlanProposed(round=1, plan=gateway.put(job, PLAN)))
    staging.run(gateway, job, "integrate", "audit-reproduce")
    progress = ev.RunProgressed(step=run.id, done=1, total=4, seconds=20, seconds_left=60)
    gateway.publish(job, ev.RunReady(step=run), progress)
    async with over_http(gateway) as call:
        assert (await call("follow_job", job=job, wait_seconds=0))["runs"] == {
            "run-a": "25%, 1m left"
        }
        await call("cancel_run", job=job, step=run.id)
        await call("cancel_job", job=job)
        options = (await call("reproduce", job=job, compute=90, max_cost=0.5))["options"]
        assert (options["compute"], options["max_cost"]) == (90, 0.5)
        ended = await call("follow_job", job=staging.with_repository(gateway))
        assert ended["results"] == "1 of 3 claims reproduced; 1 differs; 1 not run"
        assert "to a local server" in await call.refusal("reproduce", folder=str(tmp_path))
        assert "MAX_COMPUTE" in await call.refusal("start_job", text="x", compute=1e9)
    assert gateway.state(job).cancelled_runs == [run.id]


async def test_a_change_is_started_over_http_and_never_from_a_path(gateway, tmp_path):
    job = staging.with_repository(gateway)
    async with over_http(gateway) as call:
        started = await call("change", job=job, instruction="Add a schedule.", compute=30)
        assert (started["parent"], started["options"]["compute"]) == (job, 30)
        assert "local server" in await call.refusal("change", folder=str(tmp_path), instruction="x")
        assert "http(s) URL" in await call.refusal("start_job", text="x", into=str(tmp_path))
        await call.refusal("apply_change", job=job, folder=str(tmp_path))


async def test_a_licence_reaches_the_job_and_an_unknown_one_is_refused(gateway):
    async with over_http(gateway) as call:
        job = await call("start_job", text="y = 2x", license="MIT", allow_unchecked=True)
        assert "Apache-2.0" in await call.refusal("start_job", text="y = 2x", license="Mine")
    options = gateway.client.job(job["id"]).options
    assert (options.license, options.allow_unchecked) == ("MIT", True)


async def test_one_owner_cannot_reach_another_s_job(gateway):
    job = staging.planned(gateway, review=True)
    others = {"query": "y", "name": "b1", "path": "a.py", "decision": "approve", "step": "a"}
    others["instruction"] = "Change it."
    async with over_http(gateway, "bob-token") as bob, over_http(gateway) as ann:
        tools = (await bob.client.list_tools()).tools
        on_a_job = [tool for tool in tools if "job" in tool.input_schema["properties"]]
        assert len(on_a_job) == len(tools) - 3
        for tool in on_a_job:
            needed = {k: v for k, v in others.items() if k in tool.input_schema["properties"]}
            assert "There is no job" in await bob.refusal(tool.name, job=job, **needed)
        assert (await bob("list_jobs"))["jobs"] == []
        assert [each["status"] for each in (await ann("list_jobs"))["jobs"]] == ["awaiting_review"]
    stranger = gateway.http.post("/mcp", json={}, headers={"Authorization": "Bearer wrong"})
    assert stranger.status_code == 401
