"""The `fetch` step and `mount`, and the repository's own way to the same files."""

import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from paperlathe.errors import InputError
from paperlathe.plan import CodePlan, Experiment, Project
from paperlathe.request import SuppliedData
from paperlathe.resources.cache import files_in
from paperlathe_coder.python.scaffold.experiments import experiment_files
from paperlathe_runner.resources import mount

ARFF = b"@relation r\n@attribute x numeric\n@attribute class {a,b}\n@data\n1,a\n2,b\n3,a\n4,b\n"
MODEL = {
    "config.json": b"{}",
    "model.onnx": b"third",
    "modeling.py": b"raise SystemExit",
    "pytorch_model.bin": b"weights",
    "vocab.txt": b"a\nb\n",
}
MAIN = "from toy import runkit\nraise SystemExit(runkit.main({'e': lambda run: {'C1': 1}}))\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


async def mounted(job, fetched):
    async with mount(job, fetched) as folder:
        assert not any((folder / name).stat().st_mode & 0o222 for name in files_in(folder))
        return {name: (folder / name).read_bytes() for name in files_in(folder)}


def empty_the_cache(job):
    shutil.rmtree(job.settings.home / "resources")


@pytest.fixture
def repository(tmp_path, hubs):
    """Runs a repository that needs what was fetched. Returns the process and its run's record."""

    def run(fetched, *arguments, **variables):
        plan = CodePlan(
            project=Project(package="toy", summary="A toy."),
            requirements=[],
            modules=[],
            resources=[fetched.inputs.resource],
            experiments=[Experiment(name="e", claims=["C1"], resources=["set"], seeds=1)],
        )
        root = tmp_path / "repository"
        files = {"src/toy/main.py": MAIN.encode(), "src/toy/config.toml": b""}
        for path, content in (files | experiment_files(plan, [fetched.resource])).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content)
        variables |= {"HF_ENDPOINT": hubs.url, "OPENML_URL": hubs.url, "PYTHONPATH": "src"}
        done = subprocess.run(
            [sys.executable, "-m", "toy.main", *arguments],
            cwd=root,
            env=os.environ | variables | {"HF_HOME": str(tmp_path / "hf")},
            capture_output=True,
            text=True,
        )
        records = [json.loads(each.read_text()) for each in root.glob("results/runs/*/result.json")]
        return done, records[0]["resources"]["set"] if records else done.stderr

    return run


async def test_a_model_stays_at_its_pinned_revision(job, fetch, hubs, repository):
    hubs.renamed["models/tiny"] = "models/lab/tiny"
    first = hubs.commit("models/lab/tiny", MODEL)
    fetched = await fetch("hf:tiny", kind="model", files=["*.safetensors", "*.py"])
    assert (fetched.resource.problem, fetched.resource.revision) == (None, first)
    second = hubs.commit("models/lab/tiny", MODEL | {"pytorch_model.bin": b"retrained"})
    empty_the_cache(job)
    wanted = ("config.json", "pytorch_model.bin", "vocab.txt")
    assert await mounted(job, fetched) == {name: MODEL[name] for name in wanted}
    assert (await fetch("hf:tiny", kind="model", name="new")).resource.revision == second
    hubs.repositories["models/tiny"] = hubs.repositories["models/lab/tiny"]
    assert repository(fetched)[1] == fetched.resource.digest


async def test_a_data_set_on_the_hub_is_narrowed_by_patterns(job, fetch, hubs):
    lines = b'{"text": "a", "label": 0}\n{"text": "b", "label": 1}\n' * 2
    hubs.commit("datasets/lab/d", {"en/test.jsonl": lines, "de/test.jsonl": lines, "d.py": b"1"})
    fetched = await fetch("hf:lab/d", files=["en/"], rows=4, classes=2)
    assert list(await mounted(job, fetched)) == ["en/test.jsonl"]
    assert fetched.resource.sizes_checked == ["4 rows", "2 classes"]
    assert "de/test.jsonl" in (await fetch("hf:lab/d", files=["fr/*"])).resource.problem


async def test_openml_and_archives_give_the_repository_the_same_files(
    job, fetch, hubs, repository, tmp_path
):
    hubs.openml(61, ARFF)
    hubs.routes["/d%20x.zip?raw=1"] = zipped({"d/a.csv": b"1;2\n", "../out": b"x", "/b": b"y"})
    for source, files in [
        ("openml:61", {"data.arff": ARFF}),
        (f"{hubs.url}/d%20x.zip?raw=1", {"b": b"y", "d/a.csv": b"1;2\n"}),
    ]:
        fetched = await fetch(source)
        assert await mounted(job, fetched) == files
        done, digest = repository(fetched)
        assert (digest, done.stderr) == (fetched.resource.digest, "")
        shutil.rmtree(tmp_path / "repository")


async def test_the_repository_cleans_the_users_file_as_the_job_did(fetch, repository, tmp_path):
    saved = "My table\r\n\r\nx;y\r\n1,5;2\r\n3;4\r\n".encode("utf-16")
    fetched = await fetch(upload={"t.csv": saved})
    (tmp_path / "t.csv").write_bytes(b"x,y\n1,2\n3\n4,5\n")
    assert "t.csv, line 3" in repository(fetched, f"--data=set={tmp_path}/t.csv")[1]
    (tmp_path / "t.csv").write_bytes(saved)
    assert repository(fetched, f"--data=set={tmp_path}/t.csv")[1] == fetched.resource.digest
    (tmp_path / "t.csv").write_bytes(b"x,y\n1,2\n")
    assert "are not those" in repository(fetched, f"--data=set={tmp_path}/t.csv")[0].stderr


async def test_the_repository_stays_offline_in_a_quick_run_and_in_the_sandbox(
    fetch, hubs, repository
):
    hubs.openml(61, ARFF)
    fetched = await fetch("openml:61")
    hubs.requests.clear()
    for done, _ in (repository(fetched, "--quick"), repository(fetched, RUNKIT_SANDBOXED="1")):
        assert done.returncode == 2 and "--data set=PATH" in done.stderr
    assert not hubs.requests


async def test_offline_only_the_cache_is_used(job, fetch, hubs):
    hubs.openml(61, ARFF)
    assert "offline" in (await fetch("openml:61", offline=True)).resource.problem
    assert not hubs.requests
    online = await fetch("openml:61")
    hubs.requests.clear()
    assert (await fetch("openml:61", offline=True)).resource == online.resource
    assert not hubs.requests


async def test_what_cannot_be_had_is_named_with_its_cause_and_the_flag(fetch, hubs):
    hubs.commit("models/lab/gated", MODEL)
    hubs.gated.add("models/lab/gated")
    hubs.commit("models/lab/large", {"model.bin": bytes(2**20 + 1)})
    hubs.openml(2, ARFF, checksum="0" * 32)
    hubs.routes["/large"] = bytes(2**20 + 1)
    hubs.routes["/cut.gz"] = gzip.compress(b"\0\0\x08\x01\0\0\0\x09abc")
    hubs.routes["/cut.zip"] = zipped({"a": b"1"})[:-9]
    hubs.routes["/login.csv"] = b"<!DOCTYPE html><html>Sign in"
    for source, cause in [
        ("", "nowhere to download"),
        ("hf:lab/gated", "is gated"),
        ("hf:lab/none", "has no lab/none"),
        ("hf:lab/large", "PAPERLATHE_MAX_FETCH_GB"),
        ("openml:1", "no data set 1"),
        ("openml:2", "checksum"),
        (f"{hubs.url}/none", "404"),
        (f"{hubs.url}/large", "PAPERLATHE_MAX_FETCH_GB"),
        (f"{hubs.url}/cut.gz", "cut short"),
        (f"{hubs.url}/cut.zip", "cut short"),
        (f"{hubs.url}/login.csv", "web page"),
    ]:
        problem = (await fetch(source, kind="model")).resource.problem
        assert cause in problem and "--data set=PATH" in problem


async def test_a_jobs_downloads_share_one_allowance(fetch, hubs):
    hubs.routes.update({"/a": bytes(600_000), "/b": bytes(600_000)})
    assert not (await fetch(f"{hubs.url}/a", name="a")).resource.problem
    assert "MAX_FETCH_GB" in (await fetch(f"{hubs.url}/b", name="b")).resource.problem
    assert not (await fetch(upload={"b": bytes(2_000_000)})).resource.problem


async def test_a_private_address_is_refused_on_a_server(job, fetch, hubs):
    job.backends.settings = job.settings.model_copy(update={"allow_private_urls": False})
    assert "loopback" in (await fetch(f"{hubs.url}/a")).resource.problem
    assert not hubs.requests


async def test_files_that_changed_at_their_source_are_not_mounted(job, fetch, hubs):
    hubs.routes["/a"] = b"1"
    fetched = await fetch(f"{hubs.url}/a")
    hubs.routes["/a"] = b"2"
    assert await mounted(job, fetched) == {"a": b"1"}
    empty_the_cache(job)
    with pytest.raises(InputError, match="have changed"):
        await mounted(job, fetched)


async def test_an_upload_is_linked_and_a_packed_folder_is_unpacked(job, fetch):
    async with mount(job, await fetch(upload={"a.bin": b"1"})) as folder:
        assert (folder / "a.bin").stat().st_nlink == 2
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        member = tarfile.TarInfo("train/a.csv")
        member.size = 10
        archive.addfile(member, io.BytesIO(b"x;y\r\n1;2\r\n"))
    fetched = await fetch(upload={"folder.tgz": buffer.getvalue()})
    assert await mounted(job, fetched) == {"train/a.csv": b"x,y\n1,2\n"}


async def test_registered_data_is_read_and_left_alone(job, fetch, tmp_path):
    supplied = [SuppliedData(name="set", registered="shelf")]
    assert "cannot read the registered" in (await fetch(supplied=supplied)).resource.problem
    (tmp_path / "shelf").mkdir()
    (tmp_path / "shelf" / "a.csv").write_bytes(b"x;y\n1;2\n")
    fetched = await fetch(supplied=supplied, rows=506)
    assert fetched.resource.stands_in == "It has 1 row, and the paper's has 506."
    assert await mounted(job, fetched) == {"a.csv": b"x,y\n1,2\n"}
    assert (tmp_path / "shelf" / "a.csv").read_bytes() == b"x;y\n1;2\n"
