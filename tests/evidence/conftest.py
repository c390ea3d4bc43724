import pytest

from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.environment import prepare
from paperlathe_coder.evidence import Harness


@pytest.fixture
async def harness(settings):
    return Harness(await choose_sandbox(settings), await prepare(settings, ["numpy"]))
