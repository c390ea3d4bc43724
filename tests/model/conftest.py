from contextlib import ExitStack

import pytest

from paperlathe.events import Submitted
from paperlathe.request import JobOptions, JobRequest
from paperlathe.runtime.job import Backends, new_job_id
from paperlathe.settings import Settings
from tests.support.model_server import ModelServer


@pytest.fixture
def new_job(backends, model_server):
    """Makes a job on the scripted server, with these options and settings."""

    async def make(options=None, **changes):
        given = {"model": "openai/scripted", "api_base": model_server.url} | changes
        settings = Settings(home=backends.settings.home, **given)
        job = Backends(backends.log, backends.store, settings).job(new_job_id())
        request = JobRequest(kind="paper", options=JobOptions(**options or {}))
        await job.publish(Submitted(owner="local", request=request))
        return job

    return make


@pytest.fixture
async def job(new_job):
    return await new_job()


@pytest.fixture
def provider(new_job):
    """Starts a strict server, and gives it with a job that uses it."""
    with ExitStack() as stack:

        async def start(handler, model, script, options=None, **changes):
            server = stack.enter_context(ModelServer(script, handler=handler))
            given = {"model": model, "api_base": server.url, "api_key": "test-key"} | changes
            return server, await new_job(options, **given)

        yield start
