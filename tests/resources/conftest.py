import pytest

from paperlathe.events import Step
from paperlathe.plan import Resource
from paperlathe.reproduction.runs import Fetched, FetchInputs
from paperlathe.request import SuppliedData
from paperlathe.settings import Settings
from paperlathe_runner.context import StepContext
from paperlathe_runner.steps.fetch import fetch as fetch_step
from tests.support.hubs import Hubs


@pytest.fixture
def hubs():
    with Hubs() as server:
        yield server


@pytest.fixture
def settings(tmp_path, hubs):
    return Settings(
        home=tmp_path / "home",
        drain=0,
        hugging_face_url=hubs.url,
        openml_url=hubs.url,
        allow_private_urls=True,
        max_fetch_gb=2**-10,
        registered_data={"shelf": tmp_path / "shelf"},
    )


@pytest.fixture
def fetch(job):
    """Carries out a `fetch` step. `upload` has the user's files by path."""

    async def run(source="", upload=None, *, supplied=(), offline=False, name="set", **fields):
        supplied = list(supplied)
        for path, content in (upload or {}).items():
            supplied.append(SuppliedData(name=name, path=path, blob=await job.put(content)))
        resource = Resource(name=name, source=source, **fields)
        inputs = FetchInputs(resource=resource, supplied=supplied, offline=offline)
        step = Step(id=f"fetch-{name}", kind="fetch", inputs=await job.save(inputs))
        done = await fetch_step(StepContext(job, step, inputs, None))
        await job.publish(done)
        fetched = await job.load(Fetched, done.result)
        assert done.status == ("failed" if fetched.resource.problem else "ok")
        return fetched

    return run
