import pytest

from tests.support.pipeline import with_model
from tests.support.scripted_job import ScriptedJob


@pytest.fixture
def script(model_server):
    model_server.script = ScriptedJob()
    return model_server.script


@pytest.fixture
def scripted(settings, model_server, script):
    return with_model(settings, model_server, mutants=3)


@pytest.fixture
def few_mutants(scripted):
    """Quicker settings, for a test that is not about the evidence for requirements."""
    return scripted.model_copy(update={"mutants": 1, "wider_mutants": 0})


@pytest.fixture
def asked(model_server):
    """The requests made for a `step/purpose`, or any that begins so."""
    return lambda call: [
        r for r in model_server.requests if f"{r.step}/{r.purpose}".startswith(call)
    ]
