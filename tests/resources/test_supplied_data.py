"""The user's data, from the client through the gateway and the planner to the runner."""

import time

import pytest

from paperlathe.errors import InputError, LimitExceeded
from paperlathe.events import Warned
from paperlathe.formats import digest_of
from paperlathe.reproduction.runs import Fetched
from paperlathe.request import JobOptions
from paperlathe.settings import Settings
from paperlathe_gateway.jobs import Caller
from paperlathe_gateway.mcp_server.access import ACCESS, Access
from paperlathe_gateway.mcp_server.jobs import start_job
from tests.support.gateway import Gateway
from tests.support.pipeline import services, with_model
from tests.support.scripted_experiments import ScriptedExperiments

PAPER = ("paper.md", b"# A paper")


@pytest.fixture
def csv(tmp_path):
    (tmp_path / "numbers.csv").write_bytes("sep=;\r\n1,5\r\n2\r\n3\r\n6\r\n".encode("utf-16"))
    return tmp_path / "numbers.csv"


@pytest.fixture
def gateway(settings, csv):
    changed = Settings(
        home=settings.home, registered_data={"ours": csv}, max_upload_mb=0.01, max_data_gb=0.004
    )
    with Gateway(changed) as opened:
        yield opened


def test_the_planner_is_told_of_the_data_and_the_runner_pins_it(settings, model_server, csv):
    script, prompts = ScriptedExperiments(), {}

    def remember(request):
        prompts[request.step, request.purpose] = str(request.messages)
        return script(request)

    model_server.script = remember
    with Gateway(
        with_model(settings, model_server),
        services(["ingest", "segmenter", "miner", "planner", "runner"]),
    ) as gateway:
        job = gateway.client.submit(
            ("paper.md", script.paper.encode()),
            options=JobOptions(offline=True, allow_unchecked=True),
            data={"numbers": csv, "spare": csv},
        ).id
        while "fetch-numbers" not in (state := gateway.state(job)).done:
            assert not state.ended, state.finished
            time.sleep(0.05)
        result = state.done["fetch-numbers"].result
        fetched = gateway.call(gateway.backends.job(job).load, Fetched, result).resource
        events = [record.event for record in gateway.client.events(job, follow=False)]
    assert (fetched.problem, fetched.stands_in, fetched.sizes_checked) == (None, None, ["4 rows"])
    for call in [("requirements", "part1"), ("plan", "outline")]:
        assert '<data name="numbers">' in prompts[call]
        assert "shape (4, 1)" in prompts[call] and "| 1.5" in prompts[call]
    [warning] = [e.message for e in events if isinstance(e, Warned) and "--data" in e.message]
    assert "--data spare is not used" in warning and "are numbers." in warning


def test_a_fork_replaces_data_by_name_and_keeps_the_rest(gateway, csv, tmp_path):
    (tmp_path / "set" / "train").mkdir(parents=True)
    (tmp_path / "set" / "train" / "größe 1.bin").write_bytes(b"\1" * 2_000_000)
    (tmp_path / "set" / ".env").write_text("KEY=1")
    job = gateway.client.submit(PAPER, data={"a": csv, "b": "@ours", "c": csv}).id
    gateway.client.cancel(job)
    fork = gateway.client.fork(job, max_calls=3, data={"a": tmp_path / "set", "c": "@ours"}).id
    request = gateway.state(fork).request
    data = {each.name: each for each in request.data}
    assert [(each.name, each.path, each.registered) for each in request.data] == [
        ("b", "", "ours"),
        ("a", "train/größe 1.bin", None),
        ("c", "", "ours"),
    ]
    assert len(gateway.call(gateway.backends.store.get, fork, data["a"].blob)) == 2_000_000
    assert request.options.max_calls == 3


def test_a_folder_of_many_files_travels_as_one(gateway, tmp_path):
    (tmp_path / "set").mkdir()
    for number in range(600):
        (tmp_path / "set" / f"{number}.txt").write_text("x")
    job = gateway.client.submit(PAPER, data={"a": tmp_path / "set"}).id
    assert [each.path for each in gateway.state(job).request.data] == ["folder.tar"]


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ([(None, "a=/srv/data.csv")], "cannot name a path on the server"),
        ([(None, "a=@theirs")], "has registered @ours"),
        ([("a/../b.csv", b"1")], "cannot be the path"),
        ([("a//b.csv", b"1")], "cannot be the path"),
        ([("iris", b"1")], "NAME/PATH"),
        ([("a b/c.csv", b"1")], "cannot be the name"),
        ([("a/b", b"1"), ("a/b/c", b"2")], "given twice"),
        ([("a/b", b"1"), (None, "a=@ours")], "given twice"),
    ],
)
def test_bad_data_starts_no_job(gateway, parts, said):
    reply = gateway.http.post("/v1/jobs", files=[("file", PAPER), *(("data", p) for p in parts)])
    assert reply.status_code == 422 and said in reply.json()["detail"]
    assert not list(gateway.client.jobs())


def test_the_client_names_what_is_missing_empty_or_too_large(gateway, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        gateway.client.submit(PAPER, data={"a": tmp_path / "data"})
    (tmp_path / "data").touch()
    with pytest.raises(InputError, match="is empty"):
        gateway.client.submit(PAPER, data={"a": tmp_path / "data"})
    (tmp_path / "data").write_bytes(b"\1" * 4_500_000)
    with pytest.raises(LimitExceeded, match="PAPERLATHE_MAX_DATA_GB"):
        gateway.client.submit(PAPER, data={"a": tmp_path / "data"})


async def test_an_mcp_tool_takes_a_path_only_on_the_users_own_machine(backends, csv):
    asked = {"text": "# A paper", "data": {"a": str(csv)}}
    ACCESS.set(Access(Caller(backends, "ann")))
    with pytest.raises(InputError, match="takes only `@name`"):
        await start_job(**asked)
    ACCESS.set(Access(Caller(backends, "ann"), local=True))
    [data] = (await backends.state((await start_job(**asked)).id)).request.data
    assert (data.path, data.blob) == ("numbers.csv", digest_of(csv.read_bytes()))
