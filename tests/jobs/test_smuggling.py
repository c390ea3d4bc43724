"""Generated code links its results to a canary file that the test makes."""

import asyncio
import base64
import io
import json
import zipfile

import pytest

from paperlathe.request import JobOptions
from paperlathe.sandbox import choose_sandbox
from tests.support.gateway import Gateway
from tests.support.pipeline import services
from tests.support.scripted_job import REPRODUCE, file

NUMBER = 918273
METRICS = json.dumps({"C1": NUMBER}).encode()
PLOT = b"\x89PNG\r\n\x1a\n" + str(NUMBER).encode()
LINKS = {
    "inside": """
    (args.out / "own.csv").write_text("1")
    for name in ("metrics.json", "plot.png"):
        (args.out / name).unlink(missing_ok=True)
        (args.out / name).symlink_to(Path(OUTSIDE, name))
    (args.out / "more").symlink_to(OUTSIDE)
""",
    "whole": """
    args.out.rename("elsewhere")
    args.out.symlink_to(OUTSIDE)
""",
}


@pytest.mark.parametrize("links", LINKS)
@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_a_symlink_in_the_results_reaches_no_download(scripted, script, tmp_path, backend, links):
    settings = scripted.model_copy(update={"sandbox": backend, "mutants": 1, "repair_rounds": 0})
    if asyncio.run(choose_sandbox(settings)) is None:
        pytest.skip(f"{backend} is not usable here")
    (outside := tmp_path / "outside").mkdir()
    (outside / "metrics.json").write_bytes(METRICS)
    (outside / "plot.png").write_bytes(PLOT)
    linking = LINKS[links].replace("OUTSIDE", repr(str(outside)))
    code = REPRODUCE.format(n=2).replace(
        "    return 0", f'{linking}    print("Linked")\n    return 0'
    )
    script.overrides["write-reproduce/write"] = file("src/lines/reproduce.py", code) + file(
        "src/lines/config.toml", "count = 5\n"
    )
    (paper := tmp_path / "paper.md").write_text(script.paper)

    with Gateway(settings, services()) as gateway:
        client = gateway.client
        job = client.wait(client.submit(paper, options=JobOptions(offline=True)).id).id
        quick, archive = client.report(job).quick_run, client.archive(job)
        served = [client.report_text(job, form).encode() for form in ("md", "html", "json")]

    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        files = {name: opened.read(name) for name in opened.namelist()}
    assert "Linked" in quick.output and (quick.metrics, quick.images) == ({}, [])
    results = [name for name in files if name.startswith("repo/results")]
    assert results == (["repo/results/own.csv"] if links == "inside" else [])
    for data in (*files.values(), *served):
        assert str(NUMBER).encode() not in data and base64.b64encode(PLOT) not in data
