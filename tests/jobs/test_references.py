import io
import tarfile

from paperlathe.events import Submitted
from paperlathe.request import JobOptions, JobRequest, Source
from paperlathe.runtime.job import new_job_id
from tests.support.pipeline import ended, running
from tests.support.scripted_job import REPRODUCE, file, line_code

FILES = {
    "LICENSE": "GNU GENERAL PUBLIC LICENSE\nVersion 3, 29 June 2007\n",
    "geometry.py": 'def straight(x):\n    """The line y = 2*x + 2."""\n    return 2 * x + 2\n',
    "run.py": REPRODUCE.format(n=2),
}


def archive():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, text in FILES.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            tar.addfile(info, io.BytesIO(text.encode()))
    return packed.getvalue()


async def test_reference_code_reaches_the_prompts_and_is_credited(scripted, script, asked):
    script.overrides["write-m1/write"] = file("src/lines/m1.py", line_code(1, "2 * x - 2"))
    async with running(scripted) as backends:
        job = backends.job(new_job_id())
        request = JobRequest(
            kind="paper",
            sources=[Source(name="paper.md", blob=await job.put(script.paper.encode()))],
            reference_archives=[Source(name="earlier-work", blob=await job.put(archive()))],
            options=JobOptions(offline=True),
        )
        await job.publish(Submitted(owner="local", request=request))
        result = await ended(job)
    for call in ("write-m1", "check-m1/repair"):
        assert "`straight` in geometry.py, line 1, of earlier-work" in asked(call)[0].text
    assert "straight" not in asked("test-m1")[0].text.replace("Straight", "")
    [credit] = result.report.references
    assert (credit.origin, credit.restricts_reuse) == ("earlier-work", True)
    assert "earlier" in result.text("REPORT.md")
    assert any("run.py in earlier-work" in warning for warning in result.report.warnings)
