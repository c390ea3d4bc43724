import os
import re
import secrets

import pytest

from paperlathe.events import Submitted
from paperlathe.request import JobRequest
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.job import new_job_id
from paperlathe.settings import Settings

REACHES_OUTSIDE = re.compile(
    r"^(PAPERLATHE|OPENAI|ANTHROPIC|AZURE|AWS|GEMINI|GOOGLE|VERTEXAI|OLLAMA|LITELLM|OTEL)_"
    r"|_(API_KEY|API_BASE|API_TOKEN)$|^(GITHUB|GH|HF)_TOKEN$"
)


def pytest_configure():
    """Before any test module is imported, so that no test or child finds a real service."""
    for name in filter(REACHES_OUTSIDE.search, list(os.environ)):
        del os.environ[name]
    # Outside its production mode LiteLLM loads keys from `.env`.
    os.environ.update(LITELLM_OFFLINE_MODE="True", LITELLM_MODE="PRODUCTION")
    # No AWS client may look for a role at the metadata address.
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", PAPERLATHE_ARXIV_GAP="0")
    # Wikipedia and arXiv need no key, so they are on by default.
    os.environ.update(PAPERLATHE_WEB_SEARCH="none", PAPERLATHE_ARXIV_SEARCH="false")
    os.environ.update(PAPERLATHE_TORCH_CPU_INDEX="")


@pytest.fixture(scope="session", autouse=True)
def _run_folders(tmp_path_factory):
    """Keep tests out of the user's home, with one cache of environments for all xdist workers."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    os.environ["PAPERLATHE_HOME"] = str(own / "default-home")
    os.environ["PAPERLATHE_ENVIRONMENTS"] = str(shared / "environments")


@pytest.fixture(autouse=True)
def _no_config_file(monkeypatch, request):
    """A developer's `paperlathe.toml` in the checkout could name a real model."""
    if (request.config.invocation_params.dir / "paperlathe.toml").exists():
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home", drain=0)


@pytest.fixture
async def backends(settings):
    async with open_backends(settings) as opened:
        yield opened


@pytest.fixture
async def job(backends):
    """A submitted job with no sources. No service is running."""
    job = backends.job(new_job_id())
    await job.publish(Submitted(owner="local", request=JobRequest(kind="paper")))
    return job


@pytest.fixture
def model_server():
    from tests.support.model_server import ModelServer

    with ModelServer() as server:
        yield server


@pytest.fixture(scope="session")
def nats_server(tmp_path_factory):
    from tests.support.servers import NatsServer

    with NatsServer(tmp_path_factory.mktemp("nats")) as server:
        yield server


@pytest.fixture(scope="session")
def minio_server(tmp_path_factory):
    from tests.support.servers import MinioServer

    with MinioServer(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def cluster_settings(tmp_path, nats_server, minio_server):
    """Real NATS and MinIO, with a stream and a bucket of this test's own."""
    name = f"test{secrets.token_hex(6)}"
    return Settings(
        home=tmp_path / "home",
        drain=0,
        nats_url=nats_server.url,
        nats_stream=name,
        s3_bucket=name,
        **minio_server.settings,
    )
