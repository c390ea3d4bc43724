"""A job's replies as a readable folder, and reading them back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import StringConstraints, ValidationError

from paperlathe.demo import DEMO_MODEL, DEMO_REPLIES, FIRST_DEMO_REPLIES
from paperlathe.errors import InputError, ModelUnusable, NotRecorded
from paperlathe.formats import Stored, Value
from paperlathe.model.reply import CallKey, Reply, ToolCall
from paperlathe.runtime.job import Job
from paperlathe.settings.model import REPLAY as REPLAY
from paperlathe.state import JobState

MANIFEST = "manifest.json"
BUNDLED = {"demo": DEMO_REPLIES, "demo-0.1.0": FIRST_DEMO_REPLIES}


class Entry(Value):
    file: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]*$")]
    """Holds the reply's text."""
    tool_calls: list[ToolCall] = []
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0


class Recording(Stored):
    """The manifest of a folder of replies."""

    replies: dict[str, Entry]
    """By step/purpose/turn. If a step ran again from other inputs, `~2` and so on follow."""


@dataclass(frozen=True)
class Playback:
    folder: Path
    recording: Recording

    def find(self, name: str) -> Reply | None:
        entry = self.recording.replies.get(name)
        if entry is None:
            return None
        try:
            text = (self.folder / entry.file).read_bytes().decode("utf-8-sig")
        except (OSError, ValueError) as error:
            raise ModelUnusable(
                f"The recorded reply {name} cannot be read: {error}. Export the recording again."
            ) from None
        return Reply(text=text.replace("\r\n", "\n"), **entry.model_dump(exclude={"file"}))

    def reply(self, name: str) -> Reply:
        if reply := self.find(name):
            return reply
        raise NotRecorded(
            f"The recording in {self.folder} has no reply {name}. A recording answers only "
            "the job that it was made from; record again, or use a real model."
        )


def open_recording(model: str) -> Playback:
    where = model.removeprefix(REPLAY)
    folder = BUNDLED.get(where) or Path(where).expanduser()
    try:
        return Playback(folder, _parse_manifest((folder / MANIFEST).read_bytes()))
    except OSError as error:
        fault = error.strerror
    except ValidationError as error:
        first = error.errors()[0]
        fault = " ".join([*map(str, first["loc"]), first["msg"]])
    raise InputError(
        f"{folder / MANIFEST} is not a recording's manifest: {fault}. "
        "Give `replay:demo`, or `replay:` and a folder of exported replies."
    )


async def recording_for(job: Job, model: str) -> Playback:
    """A demo job goes on with the recording that its requirements came from."""
    if model == DEMO_MODEL:
        first = open_recording(f"{DEMO_MODEL}-0.1.0")
        replies = (await job.inheritance()).replies | (await job.state()).replies
        for call, blob in replies.items():
            key = CallKey.parse(call)
            if key.step == "requirements" and (recorded := first.find(key.name)):
                if (await job.load(Reply, blob)).text == recorded.text:
                    return first
                break
    return open_recording(model)


@lru_cache(maxsize=4)
def _parse_manifest(data: bytes) -> Recording:
    return Recording.model_validate_json(data.removeprefix(b"\xef\xbb\xbf"))


def recorded_names(calls: Iterable[str]) -> dict[str, str]:
    """The name in a recording of each call's key, given the keys in the order of their use."""
    runs: dict[tuple[str, str], list[str]] = {}
    names = {}
    for call in calls:
        key = CallKey.parse(call)
        seen = runs.setdefault((key.step, key.purpose), [])
        if key.inputs not in seen:
            seen.append(key.inputs)
        run = seen.index(key.inputs) + 1
        names[call] = key.name if run == 1 else f"{key.name}~{run}"
    return names


def recorded_name(key: CallKey, state: JobState) -> str:
    prefix = key.name.rpartition("/")[0] + "/"
    earlier = [call for call in state.replies if call.startswith(prefix)]
    return recorded_names([*earlier, str(key)])[str(key)]


async def recording_files(job: Job) -> dict[str, bytes]:
    """The files of a job's recording by name, with the replies that it inherited."""
    state = await job.state()
    replies = _still_standing((await job.inheritance()).replies, state.replies) | state.replies
    entries: dict[str, Entry] = {}
    files: dict[str, bytes] = {}
    for call, name in sorted(recorded_names(replies).items(), key=lambda pair: pair[1]):
        reply = await job.load(Reply, replies[call])
        file = _file_name(name, files)
        files[file] = reply.text.encode()
        entries[name] = Entry(file=file, **reply.model_dump(include=set(Entry.model_fields)))
    unset = {"replies": {name: _defaults(entry) for name, entry in entries.items()}}
    manifest = Recording(replies=entries).model_dump_json(indent=1, exclude=unset)
    return {MANIFEST: f"{manifest}\n".encode(), **files}


def _defaults(entry: Entry) -> set[str]:
    return {name for name, value in entry if not value}


def _still_standing(inherited: dict[str, str], own: dict[str, str]) -> dict[str, str]:
    """Inherited replies, but for those of work that the fork did again from other inputs."""
    redone: dict[tuple[str, str], set[str]] = {}
    for key in map(CallKey.parse, own):
        redone.setdefault((key.step, key.purpose), set()).add(key.inputs)
    keys = {call: CallKey.parse(call) for call in inherited}
    return {
        call: inherited[call]
        for call, key in keys.items()
        if key.inputs in redone.get((key.step, key.purpose), {key.inputs})
    }


def _file_name(name: str, taken: dict[str, bytes]) -> str:
    # Lower case, for file systems that do not tell `A` from `a`.
    stem = re.sub(r"[^a-z0-9_.-]+", "_", name.lower().replace("/", "."))[:120].lstrip(".-")
    return f"{stem}.{len(taken)}.md" if f"{stem}.md" in taken else f"{stem}.md"
