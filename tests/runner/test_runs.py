"""The `run` step, on the real kit in the real sandbox."""

import random

from tests.support.pipeline import running
from tests.support.runs import issue, open_job, result_of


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
