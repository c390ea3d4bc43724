"""Hands runs straight to a runner: a small program on the real kit, with no model or planner."""

import json
import textwrap
from importlib import resources

from paperlathe import events as ev
from paperlathe.plan import Experiment, Project
from paperlathe.reproduction.runs import Installed, RunInputs, RunResult
from paperlathe.request import JobOptions, JobRequest
from paperlathe.runtime.job import new_job_id
from tests.support.pipeline import until

PROGRAM = """\
import os, random, time
from pathlib import Path

from toy import runkit


def walk(run):
{body}


if __name__ == "__main__":
    raise SystemExit(runkit.main({{"walk": walk}}))
"""


def walking(steps, pause):
    """A random walk that resumes. `first` is the step at which its last process began."""
    return f"""
        done, place = run.restore() or (0, 0.0)
        first = done
        while done < {steps}:
            time.sleep({pause})
            done, place = done + 1, place + random.gauss(0, 1)
            run.progress(done, {steps}, place=place)
            run.checkpoint((done, place))
        return {{"C1": place, "first": first}}
    """


async def open_job(backends, **options):
    job = backends.job(new_job_id(), patience=backends.settings.patience)
    request = JobRequest(kind="paper", options=JobOptions(offline=True, **options))
    # Unlike `submitted`, this asks for nothing to be read.
    await job.publish(ev.Forked(owner="local", request=request, parent="none"))
    return job


async def issue(job, body, seed=0, *, gpu=False, fetched={}, pins=()):  # noqa: B006
    """Queues one run of `body`, and returns its step's id. `fetched` has the fetch results."""
    experiment = Experiment(name="walk", claims=["C1"], resources=list(fetched))
    manifest = {
        "experiments": [experiment.model_dump()],
        "resources": [{"name": name} for name in fetched],
        "sources": ["config.toml", "main.py"],
    }
    kit = resources.files("paperlathe_coder.python.scaffold")
    files = {
        "__init__.py": "",
        "config.toml": "",
        "experiments.json": json.dumps(manifest),
        "main.py": PROGRAM.format(body=textwrap.indent(textwrap.dedent(body), "    ")),
    } | {each.name: each.read_text() for each in kit.iterdir() if each.name.startswith("runkit")}
    inputs = RunInputs(
        project=Project(package="toy", summary="A toy.", entry="toy.main"),
        experiment=experiment,
        files={f"src/toy/{name}": await job.put(text.encode()) for name, text in files.items()},
        installed=await job.save(Installed(pins=list(pins))),
        resources=fetched,
        seed=seed,
        gpu=gpu,
    )
    step = ev.Step(id=f"run-walk-1-full-seed{seed}", kind="run", inputs=await job.save(inputs))
    await job.publish(ev.GpuRunReady(step=step) if gpu else ev.RunReady(step=step))
    return step.id


async def result_of(job, step):
    """The step's status and its result, once it is done."""
    done = (await until(job, lambda state: step in state.done or state.faults)).done[step]
    return done.status, await job.load(RunResult, done.result)
