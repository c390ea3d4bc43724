"""A demo job that release 0.1.0 began goes on from that release's recording."""

from paperlathe.demo import DEMO_MODEL, DEMO_PAPER
from paperlathe.request import JobOptions
from tests.support.gateway import Gateway
from tests.support.pipeline import services

FIRST = f"{DEMO_MODEL}-0.1.0"


def test_a_fork_plays_the_recording_that_its_job_began_with(settings):
    options = JobOptions(model=FIRST, offline=True, review=True, max_calls=1)
    planning = services(["ingest", "segmenter", "miner", "planner"])
    with Gateway(settings.model_copy(update={"models": [FIRST]}), planning) as gateway:
        client = gateway.client
        stopped = client.wait(client.submit(DEMO_PAPER, options=options).id)
        assert (stopped.status, stopped.usage.calls) == ("failed", 1)
        fork = client.wait(client.fork(stopped.id, model=DEMO_MODEL, max_calls=9).id)
        assert (fork.status, fork.usage.calls) == ("awaiting_review", 1)
        assert "scoring" in [module.name for module in client.plan(fork.id).plan.modules]
