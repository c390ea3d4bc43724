"""`reproduce`, on a job and on a repository, through every service and with no model."""

import json
import os
import subprocess
import sys

import pytest

from paperlathe.errors import InputError
from paperlathe.reproduction.repository import PLAN, read_files
from tests.support.gateway import Gateway
from tests.support.pipeline import services
from tests.support.scripted_experiments import NUMBERS, REPRODUCE, ScriptedExperiments

PLOT = '    (run.folder / "mean.svg").write_text("<svg/>")\n    plain ='


@pytest.fixture
def script(model_server):
    model_server.script = ScriptedExperiments(reproduce=REPRODUCE.replace("    plain =", PLOT))
    return model_server.script


def verdicts(report):
    return [each.verdict for each in report.claims]


def finished(client, job):
    return client.report(client.wait(job.id).id)


def run_elsewhere(repository, *arguments):
    command = [sys.executable, "-B", "-m", "lines.reproduce", *map(str, arguments)]
    subprocess.run(command, cwd=repository, env=os.environ | {"PYTHONPATH": "src"}, check=True)


def test_results_are_reproduced_from_a_job_and_from_its_folder(few_mutants, script, tmp_path):
    data = {"numbers": tmp_path / "mine.csv"}
    data["numbers"].write_text(NUMBERS)
    (tmp_path / "other.csv").write_text("2\n2\n4\n4\n")
    with Gateway(few_mutants, services()) as gateway:
        first = gateway.client.submit(("paper.md", script.paper.encode()))
        assert verdicts(finished(gateway.client, first)) == ["not_run", "not_run"]

    no_model = few_mutants.model_copy(update={"model": None, "api_base": None, "api_key": None})
    with Gateway(no_model, services()) as gateway:
        client = gateway.client
        with pytest.raises(InputError, match="that --data takes are: numbers"):
            client.reproduce(first.id, data={"digits": data["numbers"]})
        with pytest.raises(InputError, match="can be asked for are: C1, C2"):
            client.reproduce(first.id, claims=["C9"])
        second = client.reproduce(first.id, data=data)
        report = finished(client, second)
        assert (report.outcome, report.usage.calls) == ("complete", 0)
        assert verdicts(report) == ["reproduced", "reproduced"]
        client.download(second.id, tmp_path / "out")
        repository = tmp_path / "out/repo"
        [plot] = report.claims[0].runs[0].images
        readme = (repository / "README.md").read_text()
        assert (repository / plot).is_file()
        assert readme.index("2 of 2 claims reproduced") < readme.index(plot) < readme.index("pip")
        assert "--experiment means --seed 0 --data numbers=PATH" in readme
        assert "- `rows`, by default `all`: Does the plain mean count the first row?" in readme

        # Seed 0 ran on the paper's data. Seed 1 ran on a stand-in, and then on other data.
        run_elsewhere(repository, "--seed", 0, "--data", f"numbers={data['numbers']}")
        run_elsewhere(repository, "--seed", 1, "--stand-in", "numbers")
        run_elsewhere(repository, "--seed", 1, "--data", f"numbers={tmp_path / 'other.csv'}")
        before = read_files(repository)
        third = client.reproduce(tmp_path / "out", data=data)
        again = finished(client, third)
        assert read_files(repository) == before
        assert (again.title, verdicts(again)) == (report.title, ["reproduced", "reproduced"])
        assert {run.seed: run.imported for run in again.claims[0].runs} == {0: True, 1: False}
        assert "run-means-1-full-seed0" not in gateway.state(third.id).ready
        assert "1 of the 2 runs were imported" in again.claims[0].reason
        assert "ran on a stand-in" in " ".join(again.warnings)
        assert "Its data or its readings are not this job's" in " ".join(again.warnings)
        assert [[c.result for c in each.checks] for each in again.requirements] == [
            [c.result for c in each.checks] for each in report.requirements
        ]

        entry = repository / "src/lines/reproduce.py"
        planted = '8.0, "C2": 100 * mean(plain)'
        entry.write_text(entry.read_text().replace('mean(mapped), "C2": mean(plain)', planted))
        run_elsewhere(repository, "--data", f"numbers={data['numbers']}")
        edited = finished(client, client.reproduce(repository, data=data))
        assert verdicts(edited) == ["not_comparable", "differs"]
        assert [run.imported for run in edited.claims[0].runs] == [True, True]
        assert "The code has changed since it ran" in " ".join(edited.warnings)
        assert "The diagnosis was skipped" in edited.attempts[-1].diagnosis

        # The paper's number is bent to fit, in a plan that nothing can hold to the paper.
        plan = json.loads((repository / PLAN).read_text())
        plan["claims"][0]["beats"], plan["claims"][1]["value"] = [], 300
        (repository / PLAN).write_text(json.dumps(plan))
        bent = client.reproduce(repository, data=data)
        claim = finished(client, bent).claims[1]
        assert (claim.measured, claim.verdict) == (300, "not_comparable")
        assert "edited by hand in paperlathe-plan.json" in claim.reason
        assert json.loads(client.file(bent.id, PLAN))["claims"][1]["edited"] == "unchecked"

        (repository / PLAN).write_text(json.dumps(plan | {"experiments": []}))
        with pytest.raises(InputError, match="has no experiments"):
            client.reproduce(repository)
