import math
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from paperlathe.runtime import scratch
from paperlathe.runtime.scratch import remove_abandoned, scratch_folder
from paperlathe.runtime.worker import run_services

HOLD = """
import subprocess
from paperlathe.sandbox.folders import laid_out
with laid_out({'paper': b'private'}) as folder:
    # It lives until the test closes its input, and is given every descriptor that it can inherit.
    subprocess.Popen(['cat'], close_fds=False)
    print(folder, flush=True)
    __import__('signal').pause()
"""


@pytest.fixture
def shared(tmp_path, monkeypatch):
    """The system's temporary folder, as a new process finds it."""
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(scratch, "_next_sweep", math.inf)
    return folder


@contextmanager
def holder():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD], text=True, **pipes) as process:
        try:
            yield process, Path(process.stdout.readline().strip())
        finally:
            process.kill()


def abandoned(folder):
    (folder / "w").mkdir(parents=True)
    (folder / "w" / "paper").write_text("private")
    (folder / "paperlathe.lock").touch()
    return folder


async def test_a_starting_worker_removes_what_a_killed_one_left(shared, backends):
    with holder() as (process, folder):
        async with run_services(backends, []):
            assert (folder / "paper").read_text() == "private"
        process.kill()
        process.wait()
        async with run_services(backends, []):
            assert list(shared.iterdir()) == []


def test_first_use_removes_them_too_but_not_its_own(shared, monkeypatch):
    monkeypatch.setattr(scratch, "_next_sweep", 0.0)
    left = abandoned(shared / "lathe-scratch-left")
    with scratch_folder() as folder:
        for sweep in (each for each in threading.enumerate() if each.name == "scratch-sweep"):
            sweep.join()
        assert not left.exists()
        remove_abandoned()
        assert folder.is_dir() and folder.parent.stat().st_mode & 0o077 == 0
    assert list(shared.iterdir()) == []


def test_nothing_else_is_removed(shared, tmp_path, monkeypatch):
    (shared / "lathe-scratch-link").symlink_to(abandoned(tmp_path / "elsewhere"))
    (abandoned(shared / "lathe-scratch-notes") / "paperlathe.lock").unlink()
    (abandoned(shared / "lathe-scratch-left") / "w" / "link").symlink_to(tmp_path / "elsewhere")
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        remove_abandoned()
    assert len(list(shared.iterdir())) == 3
    remove_abandoned()
    kept = sorted(folder.name for folder in shared.iterdir() if (folder / "w" / "paper").exists())
    assert kept == ["lathe-scratch-link", "lathe-scratch-notes"]


@pytest.mark.parametrize(("module", "name"), [(os, "open"), (scratch.fcntl, "flock")])
def test_a_sweep_between_making_and_locking_is_harmless(shared, monkeypatch, module, name):
    original = getattr(module, name)

    def after_a_sweep(*arguments):
        monkeypatch.setattr(module, name, original)
        remove_abandoned()
        assert list(shared.iterdir()) == []
        return original(*arguments)

    monkeypatch.setattr(module, name, after_a_sweep)
    with scratch_folder() as folder:
        remove_abandoned()
        assert folder.is_dir()


def test_locked_and_deep_folders_are_removed(shared):
    with scratch_folder() as folder:
        subprocess.run(["mkdir", "-p", "d/" * 1200], cwd=folder, check=True)
        (folder / "d").chmod(0)
    assert list(shared.iterdir()) == []


def test_no_other_kind_of_temporary_folder_holds_a_jobs_data():
    root = Path(__file__).parents[2]
    sources = [path for top in ("shared", "services", "cli") for path in (root / top).rglob("*.py")]
    found = {
        f"{path.parent.name}/{path.name}"
        for path in sources
        if "TemporaryDirectory(" in (text := path.read_text()) or "mkdtemp(" in text
    }
    without_a_job = {"sandbox/canary.py", "model/trial.py"}
    inside_a_scratch_folder = {"checks/browser.py", "office/legacy.py"}
    # A job runs these only in the sandbox, which has its own temporary folder.
    generated = {"scaffold/runkit.py", "scaffold/runkit_resources.py"}
    assert found == {"runtime/scratch.py", *without_a_job, *inside_a_scratch_folder, *generated}
