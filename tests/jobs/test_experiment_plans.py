"""From a paper's table to a repository that can run its experiments."""

import json
import subprocess

import pytest

from paperlathe.plan import TableCell
from tests.support.pipeline import run_job, running, submit, until
from tests.support.scripted_experiments import NUMBERS, ScriptedExperiments


@pytest.fixture
def script(model_server):
    model_server.script = ScriptedExperiments()
    return model_server.script


async def planned(settings, script):
    async with running(settings) as backends:
        job = await submit(backends, script.paper, review=True)
        return await job.load_plan((await until(job, lambda state: state.plan)).plan)


async def test_the_repository_runs_its_experiments_and_no_writer_sees_the_results(
    scripted, script, asked, tmp_path
):
    script.printed = ("8.01", "3.02")
    result = await run_job(scripted, script.paper, compute=0)
    assert result.state.finished.outcome == "complete", result.problems
    first, second = result.report.claims
    assert first.cell == TableCell(table="Table 1", heads=["Mean"], labels=["First line"])
    assert (first.printed, first.beats, second.verdict) == ("8.01", ["C2"], "not_run")
    assert first.measured is None
    assert "8.01" in asked("requirements")[0].text
    later = [each.text for kind in ("plan", "write", "test", "audit") for each in asked(kind)]
    assert any("[hidden]" in text for text in later)
    assert not any("8.01" in text or "3.02" in text for text in later)

    for path, data in result.files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(data)
    assert not any(b"8.01" in path.read_bytes() for path in tmp_path.glob("repo/src/lines/*"))
    (tmp_path / "mine.csv").write_text(NUMBERS)

    def reproduce(*arguments):
        command = ["sh", "repo/reproduce.sh", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    lacking = reproduce()
    assert (lacking.returncode, "--data numbers=PATH" in lacking.stderr) == (2, True)
    assert reproduce("--data", "numbers=mine.csv").returncode == 0
    assert json.loads((tmp_path / "results/metrics.json").read_text()) == {"C1": 8, "C2": 3}
    assert len(list(tmp_path.glob("results/runs/*/result.json"))) == 2


async def test_a_number_from_another_cell_goes_back_to_the_model(scripted, script, asked):
    right, wrong = script.requirements, script.requirements
    wrong["claims"][0]["value"] = 3.0
    mended = {"requirements": [], "claims": right["claims"][:1]}
    script.overrides["requirements/part1"] = [json.dumps(wrong), json.dumps(mended)]
    plan = await planned(scripted, script)
    assert "That cell reads '8.00'" in asked("requirements")[1].text
    assert {each.cell.labels[0]: each.value for each in plan.claims} == {
        "First line": 8,
        "Plain": 3,
    }


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"claims": ["C1"]}, "Give C2 to an experiment"),
        ({"resources": ["other"]}, "names resources that the plan lacks: other"),
        ({"name": "quick"}, "The experiment name 'quick'"),
    ],
)
async def test_an_experiment_that_cannot_run_goes_back(scripted, script, asked, change, words):
    faulty = script.outline
    faulty["experiments"][0] |= change
    script.overrides["plan/outline"] = [script.plan(faulty), script.plan()]
    assert (await planned(scripted, script)).experiments[0].name == "means"
    assert words in asked("plan")[1].text
