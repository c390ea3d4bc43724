import asyncio
import re
import sys
import threading
from pathlib import Path

import pymupdf
import pytest

from paperlathe.api import Decision, Fork
from paperlathe.events import SectionWritten
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.erasure import CHILD_OWNER
from paperlathe.runtime.worker import run_services
from paperlathe.settings import Settings
from paperlathe_cli.services import all_services
from paperlathe_gateway.forks import fork_job
from paperlathe_gateway.jobs import Caller, cancel_job
from paperlathe_gateway.review import decide
from tests.research.world import REPORT, SERVICES, answered, ask, task
from tests.support.model_server import Reply, in_order
from tests.support.pipeline import ended, running, until, with_model


def markdown(result):
    return result.files["report.md"].decode()


async def test_independent_steps_run_at_once_and_citations_resolve(scripted, script, calls):
    both = threading.Barrier(2, timeout=120)
    script.replies["queries"] = lambda request: (both.wait(), script.queries(request))[1]
    async with running(scripted, SERVICES) as backends:
        result = await ended(await ask(backends))
        events = [record.event for record in await backends.log.read(result.job.id)]
    assert result.state.status == "complete"
    assert len(calls()) == 6
    [citation] = result.report.research.citations
    assert citation.source.name == "kestrel.md"
    assert citation.quotes[0].text == "The kestrel flies at 63 km/h in still air"
    assert "(#cite-1)" in markdown(result)
    assert 'id="cite-1"' in markdown(result)
    page = result.files["report.html"].decode()
    assert 'popovertarget="cite-1"' in page
    assert '<aside popover id="cite-1"' in page
    streamed = [event.title for event in events if isinstance(event, SectionWritten)]
    assert streamed == ["Key points", "Overview", "Speeds", "Open questions", "Sources"]


INVENTIONS = [
    "See https://invented.example/study for more [F1].",
    "A [study](http://invented.example) and ![a plot](http://invented.example/p.png) agree [F1].",
    "Another survey agrees [F77].",
    "It is called “the swiftest of all birds” [F1].",
    "It dives at 390 km/h [F1].",
    "Some reach 512 km/h.",
]


async def test_nothing_invented_reaches_the_report_unmarked(scripted, script, model_server):
    true = "The kestrel flies at 63 km/h in still air"
    forged = [
        {"statement": "Forged quote.", "source": "D1", "quotes": ["It outflies every falcon"]},
        {"statement": "Forged source.", "source": "W9", "quotes": [true]},
        {"statement": "Forged 88 km/h.", "source": "D1", "quotes": [true]},
    ]
    section = f"### ANALYSIS Speeds at invented.org/x\n{' '.join(INVENTIONS)}\n"
    script.tasks = [task("kestrel")]
    script.replies |= {
        "research": {"title": "By https://invented.example", "tasks": script.tasks},
        "read": lambda request: {"findings": [*script.read(request)["findings"], *forged]},
        "mend": {"findings": forged},
        "report": REPORT + section,
        "rewrite": section,
    }
    result = await answered(scripted)
    assert result.state.status == "partial"
    assert len(result.report.research.rejected) == len(forged)
    assert "390" in model_server.requests[-1].last.partition("Faults:")[2]
    assert not any(b"invented." in data for data in result.files.values())
    for name in ("report.md", "report.html"):
        text = result.files[name].decode()
        assert "Forged" not in text
        assert "F77" not in text
        paragraph = next(each for each in re.split("\n|<p>", text) if "390" in each)
        *marked, rest = paragraph.split("⚠ unsupported")
        assert len(marked) == len(INVENTIONS)
        assert not any(word in rest for word in ("390", "512", "swiftest"))


async def test_what_is_corrected_when_asked_again_is_not_marked(scripted, script):
    script.replies["report"] = REPORT.replace("reaches 63", "reaches 64")
    script.replies["rewrite"] = REPORT.partition("### OVERVIEW")[0]
    result = await answered(scripted)
    assert result.state.status == "complete"
    assert "reaches 63" in markdown(result)


@pytest.mark.parametrize("effort", ["quick", "normal"])
async def test_a_greeting_gets_a_short_answer(scripted, script, model_server, effort):
    script.replies |= dict.fromkeys(["research", "queries"], Reply('{"reply": "Hello there."}'))
    result = await answered(scripted, "Hi!", {}, effort=effort)
    assert (result.state.status, markdown(result)) == ("complete", "Hello there.\n")
    [request] = model_server.requests
    assert f"Today is {result.state.created.date()}" in request.text
    assert effort == "quick" or result.state.proposal is None


async def test_quick_is_one_round_with_no_planning_call(scripted, script, calls):
    more = {"unknown": ["Wind"], "queries": [{"text": "wind", "where": "documents"}]}
    script.replies["read"] = lambda request: script.read(request) | more
    await answered(scripted, effort="quick")
    assert calls() == ["report/report", "research-answer/queries", "research-answer/read1"]


async def test_rounds_are_limited_and_planning_happens_once_more(scripted, script, calls):
    more = {"unknown": ["The heron"], "queries": [{"text": "heron", "where": "D2"}]}
    script.tasks = [task("kestrel")]
    script.replies["read"] = lambda request: script.read(request) | more
    script.replies["replan"] = in_order({"tasks": [task("kestrel")]}, {"tasks": [task("heron")]})
    script.replies["report"] = REPORT.replace("The figures hold", "The heron does 42 [F2]")
    result = await answered(scripted)
    assert result.state.status == "complete"
    assert calls().count("replan/replan") == 2
    assert "research-kestrel/read2" in calls()
    assert "research-kestrel/read3" not in calls()


async def test_finding_nothing_is_said_in_the_questions_language(scripted, script, calls):
    script.replies["research"] = {"title": "企鹅", "tasks": [task("penguin")]}
    result = await answered(scripted, "企鹅能飞多快？")
    assert result.state.status == "partial"
    assert "未找到" in markdown(result)
    assert "report/report" not in calls()


async def test_a_spent_budget_packages_findings_and_a_fork_carries_on(scripted, script, calls):
    async with running(scripted, SERVICES) as backends:
        first = await ended(await ask(backends, max_calls=5))
        fork = await fork_job(Caller(backends, "local"), first.job.id, Fork(max_calls=9))
        second = await ended(backends.job(fork.id))
        nothing = await ended(await ask(backends, max_calls=1))
    assert first.state.status == "partial"
    assert "The heron flies at 42 km/h in still air [\\[2\\]](#cite-2)" in markdown(first)
    assert "budget ran out" in first.problems
    assert (second.state.status, second.state.usage.calls) == ("complete", 1)
    assert nothing.state.status == "failed"
    assert "budget" in nothing.state.finished.error


async def test_review_and_a_fork_with_one_goal_changed(scripted, script, model_server, calls):
    script.replies["revision"] = {"tasks": [task("kestrel"), task("heron")]}
    script.tasks = [task("kestrel")]
    async with running(scripted, SERVICES) as backends:
        caller, job = Caller(backends, "local"), await ask(backends, review=True)
        state = await until(job, lambda state: state.status == "awaiting_review")
        assert state.proposal.estimated_calls
        assert not state.ready
        await decide(caller, job.id, Decision(decision="revise", feedback="Add the heron."))
        state = await until(job, lambda state: state.proposal.round == 2)
        await decide(caller, job.id, Decision(decision="approve"))
        assert (await ended(job)).state.status == "complete"
        plan = await job.load_plan(state.plan)
        tasks = [plan.tasks[0], plan.tasks[1].model_copy(update={"goal": "Another goal."})]
        model_server.requests.clear()
        fork = await fork_job(caller, job.id, Fork(plan=plan.model_copy(update={"tasks": tasks})))
        assert (await ended(backends.job(fork.id))).state.status == "complete"
    assert calls() == ["report/report", "research-heron/queries", "research-heron/read1"]


PROGRAM = """```python
import matplotlib.pyplot as plt
from kit import chart, table, value
value("倍数", 63 / 42)
table("速度", ["鸟", "公里每小时"], [["红隼", 63], ["苍鹭", 42]])
figure, axes = plt.subplots()
axes.bar(["红隼", "苍鹭"], [63, 42])
chart("速度对比", figure)
```"""
CHINESE = """### KEYPOINTS 要点
- 红隼的速度是苍鹭的1.5倍[C1]。
### OVERVIEW 概述
红隼每小时飞行63公里[F1]。
### ANALYSIS 分析
两者差距明显[C1]。
"""


async def test_a_computed_chart_in_a_chinese_report(scripted, script, model_server):
    tasks = [task("compare", "compute", ["kestrel", "heron"]), *script.tasks]
    boxes = PROGRAM.replace("chart(", 'axes.set_title("速度 $v$")\nchart(')
    made_up = PROGRAM.replace('["苍鹭", 42]', '["苍鹭", 47.5]')
    script.replies |= {
        "research": {"title": "鸟的速度", "language": "zh", "tasks": tasks},
        "compute": in_order(boxes, made_up, PROGRAM),
        "report": in_order(REPORT, CHINESE),
    }
    result = await answered(scripted, "红隼和苍鹭哪个飞得快？")
    assert result.state.status == "complete", result.problems
    _, after_boxes, after_made_up = [r for r in model_server.requests if r.purpose == "compute"]
    assert "Drop the maths" in after_boxes.last
    assert "47.5" in after_made_up.last
    assert result.files["charts/compare-1.png"].startswith(b"\x89PNG")
    assert b"63 / 42" in result.files["programs/compare.py"]
    for text in ("![速度对比](charts/compare-1.png)", "| 红隼 | 63 |", "## 来源"):
        assert text in markdown(result)
    assert b'src="data:image/png' in result.files["report.html"]


async def test_pages_are_read_by_child_jobs_that_leave_nothing(scripted, script, web):
    script.where, script.tasks, mine = "web", [task("kestrel")], set()
    async with (
        open_backends(web.settings(scripted, "searxng"), only_jobs=mine) as backends,
        run_services(backends, all_services(), drain=0),
    ):
        job = await ask(backends, documents={}, offline=False)
        mine.add(job.id)
        result = await asyncio.wait_for(ended(job), 120)
        assert [each.job for each in await backends.log.jobs(None, None, 9)] == [job.id]
    assert result.state.status == "complete"
    assert f"[A hit]({web.url}/page/kestrel)" in markdown(result)
    assert "/gone" not in markdown(result)


async def test_a_redelivered_step_sees_the_same_sources(
    cluster_settings, model_server, script, web
):
    settings = web.settings(with_model(cluster_settings, model_server, ack_wait=2), "searxng")
    script.where, script.tasks = "web", [task("kestrel")]
    script.replies["read"] = Reply("", stall=True)
    async with running(settings, SERVICES) as backends:
        job = await ask(backends, documents={}, offline=False)
        await until(job, lambda state: len(state.reservations) == 3)
    assert "A hit: Birds" in model_server.requests[0].text
    web.requests.clear()
    script.replies.clear()
    async with running(settings, SERVICES) as backends:
        result = await ended(backends.job(job.id))
        assert await backends.log.jobs(CHILD_OWNER, None, 9) == []
    assert result.state.status == "complete"
    assert web.requests == []


async def test_an_arxiv_result_is_read_as_its_pdf(scripted, script, web):
    with pymupdf.open() as pdf:
        pdf.new_page().insert_text((72, 72), "Birds", fontsize=20)
        pdf[0].insert_text((72, 200), "The kestrel flies at 63 km/h in still air. It nests early.")
        web.pages["/pdf/2101.00001v2"] = pdf.tobytes()
    web.hits, script.where = lambda query: ["http://arxiv.org/abs/2101.00001v2"], "arxiv"
    settings = web.settings(scripted, "none", arxiv_search=True)
    result = await answered(settings, documents={}, offline=False, effort="quick")
    [citation] = result.report.research.citations
    assert citation.source.url == "https://arxiv.org/abs/2101.00001v2"
    assert citation.quotes[0].page == 1


async def test_cancelling_erases_a_child_that_is_being_read(scripted, script, web):
    script.where = "web"
    settings = web.settings(scripted, "searxng")
    async with running(settings, [name for name in SERVICES if name != "researcher"]) as backends:
        job = await ask(backends, documents={}, offline=False, effort="quick")
        await until(job, lambda state: state.ready)
    async with running(settings, ["researcher"]) as backends, asyncio.timeout(120):
        while not await backends.log.jobs(CHILD_OWNER, None, 9):
            await asyncio.sleep(0.05)
        assert await backends.log.unfinished("local") == [job.id]
        await cancel_job(Caller(backends, "local"), job.id)
        while await backends.log.jobs(CHILD_OWNER, None, 9):
            await asyncio.sleep(0.05)


async def test_results_at_private_addresses_are_not_opened(scripted, script, web):
    script.where = "web"
    settings = web.settings(scripted, "searxng", search_private_urls=False, allow_private_urls=True)
    result = await answered(settings, documents={}, offline=False, effort="quick")
    assert {path for path, _, _ in web.requests} == {"/search"}
    assert result.state.status == "failed"
    assert "PAPERLATHE_SEARCH_PRIVATE_URLS" in result.state.finished.error


async def test_offline_searches_only_the_documents(scripted, script, web):
    wanted = [{"queries": [{"text": "kestrel", "where": where}]} for where in ("web", "documents")]
    script.tasks, script.replies["queries"] = [task("kestrel")], in_order(*wanted)
    assert (await answered(web.settings(scripted, "searxng"))).state.status == "complete"
    assert web.requests == []


async def test_an_mcp_tools_result_is_a_source(scripted, script):
    server = {
        "command": [sys.executable, str(Path(__file__).parents[1] / "support" / "tool_server.py")],
        "tools": {"researcher": ["variable"]},
    }
    servers = Settings(mcp_servers={"birds": server}).mcp_servers
    use = {"tool": "birds__variable", "arguments": {"name": "FACT"}}
    script.replies["queries"] = {"tool_calls": [use]}
    finding = {"statement": "It has no value.", "source": "T1", "quotes": ["unset"]}
    script.replies["read"] = {"findings": [finding]}
    script.replies["rewrite"] = "Nothing to add."
    settings = scripted.model_copy(update={"mcp_servers": servers})
    result = await answered(settings, documents={}, offline=False, effort="quick")
    assert result.report.research.citations[0].source.name == "birds__variable"
