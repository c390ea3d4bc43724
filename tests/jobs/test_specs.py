import json
import shutil

import pytest

from paperlathe.sandbox import choose_sandbox
from tests.support.gateway import Gateway
from tests.support.pipeline import run_job, services
from tests.support.scripted_job import edit, file

SPEC = "A counter that goes up by one."
PAGE = """<!doctype html><title>Counter</title><button id="up">0</button>
<script type="module" src="app.js"></script>
"""
SCRIPT = """const up = document.querySelector("#up");
up.onclick = () => { up.textContent = Number(up.textContent) + 1; }; // implements: R1
"""
SCENARIO = {
    "name": "one click",
    "requirements": ["R1"],
    "actions": [
        {"do": "click", "selector": "#up"},
        {"do": "expect_text", "selector": "#up", "value": "1"},
    ],
}
APP = """from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route


def after(request):
    return JSONResponse(request.path_params["n"] + 1)  # implements: R1


app = Starlette(routes=[Route("/after/{n:int}", after)])
"""
APP_TEST = """import pytest

from counter.main import app


@pytest.mark.requirement("R1", expected="the spec")
def test_after(connect):
    assert connect(app).get("/after/6").json() == 7
"""


@pytest.fixture
def spec(script):
    def spec(project, module, contract, code, tests):
        module = {"name": "main", "requirements": ["R1"], **module}
        outline = {"package": "counter", "summary": SPEC, "modules": [module], **project}
        script.modules = 1
        script.overrides |= {
            "requirements/part1": {
                "requirements": [{"kind": "behaviour", "text": SPEC, "quote": "goes up by one"}],
                "assumptions": ["It starts at zero."],
            },
            "plan/outline": script.plan(outline, {"main": contract}),
            "write-main/write": code,
            "test-main/write": tests,
        }

    return spec


@pytest.fixture
def page(spec):
    spec(
        {"page": "web/index.html"},
        {"path": "web/index.html", "extra_files": ["web/app.js"]},
        "#up shows the count.\n",
        file("web/index.html", PAGE) + file("web/app.js", f"missing();\n{SCRIPT}"),
        file("tests/test_main.json", json.dumps([SCENARIO]) + "\n"),
    )


async def on(backend, settings):
    settings = settings.model_copy(update={"sandbox": backend})
    if await choose_sandbox(settings) is None:
        pytest.skip(f"{backend} does not work here")
    return settings


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
async def test_a_page_is_played_in_a_browser_and_repaired(scripted, script, page, asked):
    script.overrides["check-main/repair"] = edit("web/app.js", "missing();", "")
    result = await run_job(await on("bubblewrap", scripted), SPEC, "spec")
    assert "missing is not defined" in asked("check-main")[0].text
    assert (result.state.status, result.statuses) == ("complete", {"R1": "implemented"})
    assert result.report.assumptions == ["It starts at zero."]
    assert result.files[f"repo/{result.report.quick_run.images[0]}"].startswith(b"\x89PNG")
    assert "--directory web" in result.text("README.md")


async def test_without_bubblewrap_a_page_is_unchecked(scripted, page):
    result = await run_job(await on("landlock", scripted), SPEC, "spec")
    assert result.state.status == "partial"
    assert "The page is unchecked" in result.problems


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
async def test_a_fork_checks_a_page_that_its_parent_could_not(scripted, script, page):
    script.overrides["package/repair"] = edit("web/app.js", "missing();", "")
    parent = await run_job(await on("landlock", scripted), SPEC, "spec")
    with Gateway(await on("bubblewrap", scripted), services()) as gateway:
        fork = gateway.client.wait(gateway.client.fork(parent.job.id).id)
        assert gateway.client.report(fork.id).tests == {"passed": 1}
    assert fork.status == "complete"


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
async def test_a_back_end_is_checked_by_requests(scripted, spec, backend):
    spec(
        {"app": "counter.main:app", "dependencies": ["starlette"]},
        {"path": "src/counter/main.py"},
        "app: object\n",
        file("src/counter/main.py", APP),
        file("tests/test_main.py", APP_TEST),
    )
    result = await run_job(await on(backend, scripted), SPEC, "spec")
    assert (result.problems, result.statuses) == ("", {"R1": "verified"})
    assert "uvicorn counter.main:app" in result.text("README.md")
