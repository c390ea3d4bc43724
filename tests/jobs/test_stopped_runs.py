"""A run that was stopped, through the planner and a fork."""

from paperlathe.events import RunCancelled
from tests.cluster.scripted import eventually
from tests.support.gateway import Gateway
from tests.support.pipeline import services
from tests.support.scripted_experiments import NUMBERS, REPRODUCE, ScriptedExperiments

# Only a run that resumes gets past this.
STALLS = """\
        run.checkpoint(mapped)
        if run.seed == 1 and len(mapped) == 1:
            time.sleep(600)
"""


def test_a_fork_resumes_a_cancelled_run_and_repeats_no_other(few_mutants, model_server, tmp_path):
    program = "import time\n\n" + REPRODUCE.replace("        run.checkpoint(mapped)\n", STALLS)
    model_server.script = script = ScriptedExperiments(reproduce=program)
    (tmp_path / "mine.csv").write_text(NUMBERS)
    stalled = "run-means-1-full-seed1"
    with Gateway(few_mutants.model_copy(update={"checkpoint_seconds": 0}), services()) as gateway:
        client, paper = gateway.client, ("paper.md", script.paper.encode())
        job = client.submit(paper, data={"numbers": tmp_path / "mine.csv"}).id
        eventually(lambda: stalled in gateway.state(job).run_progress)
        gateway.publish(job, RunCancelled(step=stalled))
        client.wait(job)
        fork = client.wait(client.fork(job).id)
        runs, spent = client.report(fork.id).claims[0].runs, gateway.state(fork.id).compute_by_step
    assert [(run.ending, run.metrics["C1"]) for run in runs] == [("finished", 8)] * 2
    assert (list(spent), fork.usage.calls) == ([stalled], 0)
