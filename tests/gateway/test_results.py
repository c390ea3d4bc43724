import io
import os
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe import events as ev
from paperlathe.errors import Conflict, InputError, NotFound
from paperlathe.model.recording import open_recording
from paperlathe.net.transfer import unpack
from tests.gateway import staging

SCRIPT = b"<svg onload='alert(1)'><script>alert(1)</script></svg>"
OUTPUTS = {
    "report.json": b'{"outcome": "complete"}',
    "report.html": SCRIPT,
    "repo/reproduce.sh": b"#!/bin/sh\n",
    "repo/plots/a b#1?.svg": SCRIPT,
    "repo/index.html": SCRIPT,
    "repo/plot.png": staging.PNG,
    "repo/src/__init__.py": b"",
}


@pytest.fixture
def packaged(gateway):
    job = staging.planned(gateway)
    staging.finish(gateway, job, OUTPUTS)
    return job


def test_files_are_served_by_path_with_or_without_repo(gateway, packaged):
    client = gateway.client
    assert {path: client.file(packaged, path) for path in client.files(packaged)} == OUTPUTS
    assert client.file(packaged, "reproduce.sh") == b"#!/bin/sh\n"
    assert client.report(packaged).outcome == "complete"
    for path in ("../report.json", "repo", "/report.json"):
        with pytest.raises(NotFound):
            client.file(packaged, path)
    with pytest.raises(NotFound, match=r"no report\.md"):
        client.report_text(packaged, "md")


def test_generated_markup_cannot_run_on_the_gateways_origin(gateway, packaged):
    for route, media_type in [
        ("files/index.html", "text/plain"),
        ("files/plots/a%20b%231%3F.svg", "text/plain"),
        ("files/plot.png", "image/png"),
        ("report?format=html", "text/html"),
    ]:
        headers = gateway.http.get(f"/v1/jobs/{packaged}/{route}").headers
        assert headers["Content-Type"].startswith(media_type)
        assert headers["X-Content-Type-Options"] == "nosniff"
        policy = headers["Content-Security-Policy"]
        assert policy.startswith("sandbox")
        assert "script" not in policy
        assert "same-origin" not in policy


def test_a_download_is_whole_and_replaces_nothing(gateway, packaged, tmp_path):
    out = tmp_path / "new" / "out"
    written = gateway.client.download(packaged, out)
    assert {path.relative_to(out).as_posix(): path.read_bytes() for path in written} == OUTPUTS
    assert [path.name for path in written if os.access(path, os.X_OK)] == ["reproduce.sh"]
    with pytest.raises(InputError, match="not empty"):
        gateway.client.download(packaged, out)
    with pytest.raises(InputError, match="not a folder"):
        gateway.client.download(packaged, out / "report.json" / "deeper")


def test_a_job_that_stopped_early_hands_over_its_work_and_claims_nothing(gateway, tmp_path):
    job = staging.planned(gateway)
    staging.run(gateway, job, "write-a", files={"src/lines/a.py": b"x = 1\n"})
    assert gateway.client.files(job) == ["repo/src/lines/a.py"]
    with pytest.raises(Conflict, match="running"):
        gateway.client.report(job)
    gateway.publish(job, ev.Finished(outcome="failed", error="The endpoint is down."))
    report = gateway.client.report(job)
    assert (report.outcome, report.error) == ("failed", "The endpoint is down.")
    assert (report.usage.calls, report.assumptions, report.tests) == (3, ["x is real."], {})
    assert [(each.status, each.code) for each in report.requirements] == [("missing", [])]
    assert [problem.path for problem in report.problems] == ["src/lines/b.py"]
    assert [path.name for path in gateway.client.download(job, tmp_path / "o")] == [
        "a.py",
        "report.json",
    ]


def test_the_document_its_crops_and_the_recording(gateway, packaged, tmp_path):
    document = gateway.http.get(f"/v1/jobs/{packaged}/document").json()
    assert list(document) == ["title", "markdown", "blocks", "segments", "references", "links"]
    assert gateway.client.document(packaged).segments[0].blocks == ["b1"]
    assert gateway.client.crop(packaged, "b1") == staging.PNG
    with pytest.raises(NotFound):
        gateway.client.crop(packaged, "b2")
    gateway.client.download_recording(packaged, tmp_path / "replies")
    assert open_recording(str(tmp_path / "replies")).reply("plan/ask/0").text == "For plan."


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    parts=st.lists(st.sampled_from(["..", ".", "a", "b c", "C:", "..\\a"]), min_size=1, max_size=3)
)
def test_no_archive_writes_outside_its_folder(tmp_path_factory, parts):
    root = tmp_path_factory.mktemp("unpack")
    folder, archive = root / "1" / "2" / "3" / "out", io.BytesIO()
    with zipfile.ZipFile(archive, "w") as bundle:
        bundle.writestr("/".join(parts), b"x")
    try:
        written = unpack(archive, folder)
    except InputError:
        written = []
    assert [path for path in root.rglob("*") if path.is_file()] == written
    assert all(path.is_relative_to(folder) for path in written)
