"""The kit that generated repositories run their experiments with."""

import json
import os
import subprocess
import sys

import pytest

from paperlathe.plan import CodePlan, Experiment, Module, Project, Reading
from paperlathe_coder.python.scaffold.experiments import experiment_files

PROGRAM = """\
import os, random
from walk import runkit

def walk(run):
    step, position = run.restore() or (0, 0.0)
    while step < run.settings["steps"]:
        if str(step) == os.environ.get("DIE_AT"):
            os._exit(9)
        step, position = step + 1, position + random.random() * run.settings["stride"]
        run.progress(step, run.settings["steps"], position=position)
        run.checkpoint((step, position))
        run._due.clear()
    return {"C1": position * float(os.environ.get("FACTOR", 1)), "steps": step}

raise SystemExit(runkit.main({"walk": walk}))
"""
CONFIG = (
    "[common]\nstride = 2\n[common.quick]\nsteps = 2\n[walk]\nsteps = 9\n[walk.small]\nsteps = 4\n"
)
PLAN = CodePlan(
    project=Project(package="walk", summary="", entry="walk.main"),
    requirements=[],
    modules=[Module(name="main", path="src/walk/main.py", contract="")],
    experiments=[Experiment(name="walk", claims=["C1"], seeds=2)],
)


@pytest.fixture
def run(tmp_path):
    own = {"src/walk/main.py": PROGRAM.encode(), "src/walk/config.toml": CONFIG.encode()}
    (tmp_path / "src/walk").mkdir(parents=True)
    for path, data in (experiment_files(PLAN) | own).items():
        (tmp_path / path).write_bytes(data)

    def run(*arguments, **variables):
        env = os.environ | {"PYTHONPATH": "src", "CHECKPOINT_SECONDS": "0", **variables}
        command = [sys.executable, "-m", "walk.main", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def test_an_interrupted_run_resumes_to_the_undisturbed_numbers(run, tmp_path):
    assert run("--out", "calm").returncode == 0
    assert run(DIE_AT="5").returncode == 9
    assert "seed 0: resumed" in run().stdout
    assert metrics(tmp_path / "results") == metrics(tmp_path / "calm")
    assert run(DIE_AT="0").returncode == 0, "A finished run is not repeated."


@pytest.mark.parametrize(("flags", "steps"), [([], 9), (["--scale", "small"], 4), (["--quick"], 2)])
def test_the_scale_picks_the_settings(run, tmp_path, flags, steps):
    run(*flags)
    assert metrics(tmp_path / "results")["steps"] == steps


def test_nan_is_no_result(run, tmp_path):
    assert "returned NaN" in run(FACTOR="nan").stderr
    assert not list(tmp_path.glob("results/**/result.json"))


def test_a_module_can_be_tested_before_the_settings_are_written(run, tmp_path):
    (tmp_path / "src/walk/config.toml").unlink()
    (tmp_path / "src/walk/main.py").write_text(
        "from pathlib import Path\nfrom walk import runkit\n"
        "print(runkit.new_run('walk', Path('out'), settings={'steps': 3}).settings)"
    )
    assert run().stdout == "{'steps': 3}\n"


def test_a_test_may_make_up_an_experiment(run, tmp_path):
    (tmp_path / "src/walk/main.py").write_text(
        "from pathlib import Path\nfrom walk import runkit\n"
        "print(runkit.new_run('own', Path('out'), settings={}, readings={'a': 'b'}).readings)"
    )
    assert run().stdout == "{'a': 'b'}\n"


def test_two_experiments_keep_their_results_of_one_name(run, tmp_path):
    plan = PLAN.model_copy(update={"experiments": [Experiment(name="a"), Experiment(name="b")]})
    for path, data in experiment_files(plan).items():
        (tmp_path / path).write_bytes(data)
    (tmp_path / "src/walk/main.py").write_text(
        "from walk import runkit\n"
        "runkit.main({'a': lambda run: {'error': 1}, 'b': lambda run: {'error': 2}})"
    )
    run("--quick")
    assert metrics(tmp_path / "results") == {"error": 1, "b/error": 2}


def test_each_experiment_takes_its_own_options_of_a_reading_whose_name_it_shares(run, tmp_path):
    def experiment(name, *options):
        meanings = dict.fromkeys(options, "")
        reading = Reading(name="rule", question="", options=meanings, default=options[0])
        return Experiment(name=name, readings=[reading])

    experiments = [experiment("a", "flat", "steep"), experiment("b", "flat", "bent")]
    for path, data in experiment_files(
        PLAN.model_copy(update={"experiments": experiments})
    ).items():
        (tmp_path / path).write_bytes(data)
    (tmp_path / "src/walk/main.py").write_text(
        "from walk import runkit\n"
        "from os import getenv\n"
        "show = lambda run: {(rule := run.readings['rule']): 1 / (rule != getenv('BROKEN'))}\n"
        "raise SystemExit(runkit.main({'a': show, 'b': show}))"
    )
    assert run("--quick", "--reading", "rule=steep").stdout == "a: steep = 1\nb: flat = 1\n"
    run("--quick", "--every-reading", "--reading", "rule=steep")
    tried = ["a with rule=flat/flat", "steep", "b with rule=bent/bent", "flat"]
    assert list(metrics(tmp_path / "results")) == tried
    run()
    run("--every-reading", "--reading", "rule=steep")
    assert len(list((tmp_path / "results/runs").iterdir())) == 4
    failing = run("--quick", "--every-reading", BROKEN="bent")
    assert (failing.returncode, failing.stdout.splitlines()[-1]) == (2, "b: flat = 1")
    assert "b with rule=bent. It failed with ZeroDivisionError" in failing.stderr
    refused = run("--quick", "--experiment", "b", "--reading", "rule=steep")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "no rule=steep. Choose from {'rule': ['flat', 'bent']}" in refused.stderr
