"""The `run` step, on the real kit in the real sandbox."""

import asyncio
import errno
import random
import sys

import pytest
from pydantic import SecretStr

from paperlathe import events as ev
from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.backend import Gpu
from paperlathe.sandbox.gpu import find_gpus
from paperlathe_runner import machine, workspace
from tests.support.package_index import Index
from tests.support.pipeline import running, until
from tests.support.runs import issue, open_job, result_of, walking

FOREVER = walking(10**6, 0.05)


async def test_a_run_is_recorded(settings):
    body = """
        for done in range(1, 4):
            run.progress(done, 3, loss=1 / done)
        (run.folder / "loss.svg").write_text("<svg/>")
        print(runkit.code_digest(), __file__)
        return {"C1": random.random(), "threads": float(os.environ["OMP_NUM_THREADS"])}
    """
    wide = settings.model_copy(update={"runner_cores": 6, "run_cores": 3})
    async with running(wide, ["runner"]) as backends:
        job = await open_job(backends)
        step = await issue(job, body, seed=7)
        status, result = await result_of(job, step)
        record = result.record
        assert (status, record.ending, record.error) == ("ok", "finished", None)
        assert await job.get(result.files["loss.svg"]) == b"<svg/>"
        assert abs((await job.state()).compute_by_step[step] - record.seconds) < 0.01
    assert record.metrics == {"C1": random.Random(7).random(), "threads": 3}
    assert f"{record.code} src/toy/main.py" in result.log
    assert (record.curves["loss"][0], record.curves["loss"][-1]) == ((1, 1), (3, 1 / 3))
    assert record.command == "./reproduce.sh --experiment walk --seed 7 --scale full --device cpu"
    assert record.hardware.endswith("CPU, threads: 3")


@pytest.mark.parametrize(
    ("body", "limits", "cause", "words"),
    [
        ('return {"C1": float("nan")}', {}, "nan", "check the data for missing values"),
        ("return [][3]", {}, "crash", "IndexError: list index out of range"),
        ("os._exit(0)", {}, "crash", "without a valid result.json"),
        ("while True: run.progress(1, 2); time.sleep(0.1)", {"run_silence": 1}, "hang", "SILENCE"),
        ("time.sleep(600)", {"run_idle": 1}, "hang", "RUN_IDLE"),
        ("while True: pass", {"run_idle": 1, "run_silence": 3}, "hang", "SILENCE"),
        ('x = b"1" * (200 << 20); time.sleep(60)', {"run_memory_mb": 100}, "memory", "MEMORY_MB"),
        ('Path("big").write_bytes(bytes(3 << 20))', {"run_disk_mb": 2}, "disk", "RUN_DISK_MB"),
        ('Path("/dev/full").write_text("x")', {}, "disk", "disk is full"),
    ],
)
async def test_a_fault_fails_only_its_run(settings, body, limits, cause, words):
    async with running(settings.model_copy(update=limits), ["runner"]) as backends:
        job = await open_job(backends)
        status, result = await result_of(job, await issue(job, body))
        assert not (await job.state()).ended
    assert (status, result.record.ending, result.cause) == ("failed", "failed", cause)
    assert words in result.record.error
    # The job still ends as complete, and such a job cannot be resumed.
    assert cause in ("nan", "crash") or "`paperlathe reproduce`" in result.record.error
    assert not result.record.metrics
    assert not list((settings.home / "runs").iterdir())


async def test_a_run_waits_for_room_on_the_disk(settings, monkeypatch):
    def full(files):
        monkeypatch.undo()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(workspace, "laid_out", full)
    async with running(settings, ["runner"]) as backends:
        job = await open_job(backends)
        status, result = await result_of(job, await issue(job, 'return {"C1": 2}'))
    assert (status, result.record.metrics) == ("ok", {"C1": 2})


@pytest.mark.skipif(bool(find_gpus()), reason="this machine has a GPU")
async def test_a_job_that_asks_for_a_missing_gpu_is_told_so(settings):
    async with running(settings, ["runner"]) as backends:
        job = await open_job(backends, gpu=True)
        status, result = await result_of(job, await issue(job, FOREVER, gpu=True))
        assert (await job.state()).warnings == [result.record.error]
    assert (status, result.cause) == ("failed", "setup")
    assert "`paperlathe reproduce` with --no-gpu" in result.record.error


@pytest.mark.parametrize(
    ("given", "gpus", "cpu_slots", "gpu_slots", "cores"),
    [
        ({"runner_cores": 1}, 0, 1, 1, 1),
        ({"runner_cores": 16}, 0, 4, 1, 4),
        ({"runner_cores": 2, "run_cores": 8, "runner_queue": "cpu"}, 2, 1, 0, 2),
        ({"runner_cores": 16, "runner_queue": "gpu"}, 2, 0, 2, 8),
    ],
)
def test_a_runner_takes_what_it_can_run(
    settings, monkeypatch, given, gpus, cpu_slots, gpu_slots, cores
):
    monkeypatch.setattr(machine, "find_gpus", lambda: [f"card{n}" for n in range(gpus)])
    settings = settings.model_copy(update=given)
    assert machine.slots(settings, ev.RunReady) == cpu_slots
    assert machine.slots(settings, ev.GpuRunReady) == gpu_slots
    with machine.share(settings, True) as first, machine.share(settings, True) as second:
        assert first.cores == cores
        assert (first.gpu, second.gpu) == (("card0", "card1") if gpus else (None, None))


async def test_long_runs_report_delay_no_other_command_and_can_be_cancelled(settings, tmp_path):
    runs = machine.usable_cores() if machine.usable_cores() <= 4 else 1
    busy = settings.model_copy(update={"runner_cores": runs, "run_cores": 1})
    async with running(busy, ["runner"]) as backends:
        job = await open_job(backends)
        *steps, queued = [await issue(job, FOREVER, seed) for seed in range(runs + 1)]
        state = await until(job, lambda state: len(state.run_progress) == runs)
        sandbox = await choose_sandbox(settings)
        assert (await sandbox.run([sys.executable, "-V"], folder=tmp_path, read=[])).output
        assert not (await job.state()).done
        assert set(state.compute_by_step) == set(steps)
        seen = state.run_progress[steps[0]]
        assert (seen.total, list(seen.curves)) == (10**6, ["place"])

        for step in (queued, steps[0]):
            await job.publish(ev.RunCancelled(step=step))
        for step in (queued, steps[0]):
            status, result = await result_of(job, step)
            assert (status, result.record.ending, result.cause) == (
                "failed",
                "stopped",
                "cancelled",
            )
        assert set((await job.state()).done) == {queued, steps[0]}

        await job.publish(ev.Finished(outcome="cancelled"))
        async with asyncio.timeout(60):
            while list((settings.home / "runs").iterdir()):
                await asyncio.sleep(0.05)


async def test_a_gpu_run_gets_the_cuda_build_of_a_pinned_cpu_build(settings, monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "find_gpus", lambda: [Gpu((), (), {})])
    body = """
        from importlib.metadata import version
        print(run.device, version("torch"), version("nvidia-cublas"))
        os._exit(0)
    """
    with Index(tmp_path / "index") as index:
        index.wheel("torch", "2.13", ["nvidia-cublas"])
        index.wheel("nvidia_cublas", "1.0")
        own = {"package_index": SecretStr(index.url), "environments": tmp_path / "environments"}
        async with running(settings.model_copy(update=own), ["runner"]) as backends:
            job = await open_job(backends, gpu=True)
            step = await issue(job, body, gpu=True, pins=["torch==2.13+cpu"])
            _, result = await result_of(job, step)
    assert result.log == "cuda 2.13 1.0\n", result.record.error
