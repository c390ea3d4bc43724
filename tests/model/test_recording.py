import json
import subprocess
import sys

import pytest

from paperlathe.errors import BudgetSpent, InputError, ModelUnusable
from paperlathe.events import Forked, Inheritance
from paperlathe.model import Model
from paperlathe.model.recording import recording_files
from paperlathe.runtime.job import new_job_id
from tests.support.model_jobs import ADD, INPUTS, PROMPT, say
from tests.support.model_server import Reply, in_order
from tests.support.recordings import export_recording, unused_replies

PLAY = """
import asyncio, sys
from paperlathe.runtime.backends import open_backends
from paperlathe.model import Model
from paperlathe.model import Prompt
from paperlathe.settings import Settings

async def main(home, name, job):
    async with open_backends(Settings(home=home, model=name)) as backends:
        model = Model(backends.job(job), "step", "other")
        await model.window("coder"), await model.price("coder", 1, 1)
        print(await model.ask("coder", "say", Prompt("", []), str), "litellm" in sys.modules)

asyncio.run(main(*sys.argv[1:]))
"""


async def work(job, inputs=INPUTS):
    talk = Model(job, "work", inputs).converse("coder", "add/up", PROMPT, [ADD])
    return [await say(job, inputs=inputs), await talk.reply(), await say(job, inputs=inputs + "2")]


@pytest.fixture
async def folder(job, model_server, tmp_path):
    model_server.script = in_order(
        Reply("Hel", finish="length"),
        "lo",
        Reply(None, [("add", {"a": 1, "b": 2})]),
        '<tool_call>{"name": "add", "arguments": {"a": 3, "b": 4}}</tool_call>',
        "seven\nit is",
        "revised",
    )
    await work(job)
    await export_recording(job, tmp_path / "replies")
    return tmp_path / "replies"


async def test_a_recording_plays_back_with_other_inputs_at_no_cost(job, new_job, folder):
    assert (folder / "step.say.1.md").read_text() == "lo"
    for path in folder.iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    played = await new_job(model=f"replay:{folder}")
    assert len(unused_replies(folder, await played.state())) == 6
    assert await work(played, "other") == ["Hello", "seven\nit is", "revised"]
    state = await played.state()
    assert state.usage == (await job.state()).usage.model_copy(update={"cost": 0.0})
    assert unused_replies(folder, state) == []


async def test_playback_keeps_the_budget_and_names_a_missing_reply(new_job, folder):
    played = await new_job(model=f"replay:{folder}", max_calls=1)
    with pytest.raises(BudgetSpent):
        await say(played)
    with pytest.raises(ModelUnusable, match="no reply write-x/say/0"):
        await say(played, "write-x")


async def test_playback_takes_its_delay_and_never_imports_litellm(new_job, folder):
    played = await new_job()
    command = [sys.executable, "-c", PLAY, played.settings.home, f"replay:{folder}", played.id]
    env = {"PAPERLATHE_REPLAY_DELAY": "0.3"}
    assert subprocess.check_output(command, text=True, env=env) == "Hello False\n"
    _, reserved, called, *_ = await played.backends.log.read(played.id)
    assert (called.at - reserved.at).total_seconds() >= 0.29


async def test_a_fork_replays_and_exports_what_it_inherited(job, folder, model_server):
    state, fork = await job.state(), job.backends.job(new_job_id())
    for digest in state.replies.values():
        await job.backends.store.copy(job.id, fork.id, digest)
    inheritance = await fork.save(Inheritance(replies=state.replies))
    await fork.publish(
        Forked(owner="", request=state.request, parent=job.id, inheritance=inheritance)
    )
    assert await work(fork) == ["Hello", "seven\nit is", "revised"]
    assert len(model_server.requests) == 6
    assert await recording_files(fork) == {
        path.name: path.read_bytes() for path in folder.iterdir()
    }
    await say(fork, inputs="changed")
    files = await recording_files(fork)
    assert [data for name, data in files.items() if name.startswith("step.")] == [b"revised"]


@pytest.mark.parametrize(
    ("manifest", "fault"),
    [
        ({"version": 2, "replies": {}}, "Upgrade"),
        ({"replies": {"step/say/0": {"file": "../outside.md"}}}, "not a recording"),
        ([], "not a recording"),
    ],
)
async def test_a_bad_manifest_is_refused(new_job, tmp_path, manifest, fault):
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=fault):
        await say(await new_job(model=f"replay:{tmp_path}"))
