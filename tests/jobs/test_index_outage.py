import shutil

import pytest
from pydantic import SecretStr

from tests.support.package_index import Index
from tests.support.pipeline import ended, run_job, running, submit, until


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_RETRIES", "0")
    with Index(tmp_path / "index") as index:
        for name in ("alpha", "beta", "flit_core"):
            index.wheel(name, "4.0")
        yield index


@pytest.fixture
def config(scripted, script, index, tmp_path):
    script.overrides["plan/outline"] = script.plan(
        script.outline | {"dependencies": ["alpha", "beta"]}
    )
    changes = {"environments": tmp_path / "environments", "package_index": SecretStr(index.url)}
    return scripted.model_copy(update=changes | {"mutants": 1, "repair_rounds": 0})


async def test_an_outage_leaves_nothing_out(config, script, index):
    outage = [503] * 3
    # The planner does not ask for flit-core, so it is the install that meets the outage.
    index.trouble = lambda path: outage.pop() if outage and "flit" in path else None
    async with running(config) as backends:
        job = await submit(backends, script.paper)
        state = await until(job, lambda state: "install" in state.done)
    assert state.done["install"].status == "ok" and not outage


async def test_with_no_network_the_job_ends_and_says_why(config, script, index):
    index.trouble = lambda path: "hang up"
    result = await run_job(config.model_copy(update={"index_patience": 0}), script.paper)
    assert result.problems.count("the package index is down or out of reach") == 2
    assert result.report.outcome == "partial" and result.report.tests["passed"]


async def test_a_new_worker_waits_for_the_pins(config, script, index):
    async with running(config) as backends:
        job = await submit(backends, script.paper)
        await until(job, lambda state: "install" in state.done)
    shutil.rmtree(config.environments)
    outage = [503] * 2
    index.trouble = lambda path: outage.pop() if outage else None
    async with running(config.model_copy(update={"max_faults": 1})) as backends:
        result = await ended(backends.job(job.id))
    assert not outage and not result.state.faults and result.state.finished.outputs
