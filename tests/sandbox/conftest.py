import sys
import textwrap
from pathlib import Path

import pytest

from paperlathe.sandbox import Sandbox
from paperlathe.sandbox.backend import Unusable
from paperlathe.sandbox.bubblewrap import Bubblewrap
from paperlathe.sandbox.landlock import Landlock
from paperlathe.settings import Settings

BACKENDS = {
    "bubblewrap": Bubblewrap,
    "landlock": Landlock,
    # Only what Linux 5.19 offers, so that seccomp has to do the rest.
    "old-landlock": lambda: Landlock(abi=2),
}


@pytest.fixture(params=BACKENDS)
def backend(request):
    try:
        return BACKENDS[request.param]()
    except Unusable as error:
        pytest.skip(str(error))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "job").mkdir()
    return tmp_path / "job"


@pytest.fixture
def run(backend, folder):
    """Runs Python source, with this installation's packages, under each backend."""

    async def run(source, *arguments, timeout=120, **limits):
        (folder / "main.py").write_text(textwrap.dedent(source))
        return await Sandbox(backend, Settings(**limits)).run(
            [sys.executable, "main.py", *map(str, arguments)],
            folder=folder,
            read=[Path(sys.prefix)],
            timeout=timeout,
        )

    return run
