"""Carries out `order.json`, and writes what happens to `records.jsonl` as it goes."""

# ruff: noqa: E402
import gc

# Importing pytest is most of a short run, and makes no garbage. `warm_up` collects again.
gc.disable()

import contextlib
import importlib
import importlib.util
import json
import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pytest

from .child import Record, Send, in_child
from .plugins import WAITING, Recorder, Trial

HERE = Path(__file__).parent
ORDER = json.loads((HERE / "order.json").read_text())
OPTIONS = [
    *("-c", str(HERE / "pytest.ini"), "--rootdir=.", "--confcutdir=.", "--capture=sys"),
    *("-pno:cacheprovider", "-pno:faulthandler", "-pno:junitxml", "-pno:doctest"),
    *("-pno:unraisableexception", "-pno:threadexception", "-pno:pastebin"),
    *("-qq", "--tb=short", "--continue-on-collection-errors", "-o", "markers=requirement"),
]
STARTUP_SECONDS = 120


def write(record: Record) -> None:
    with (HERE / "records.jsonl").open("a") as file:
        file.write(json.dumps(record) + "\n")


def run_tests(paths: list[str], timeout: float) -> str | None:
    """Starts pytest again after each test that takes it down. Returns why it gave up."""
    done: set[str] = set()
    timeouts = 0
    while paths:
        # Tests that share one endless loop must not use up the time of the whole command.
        limit = timeout / 2 ** min(timeouts, 4)
        current: Record = {}
        task = partial(_record, paths, done, limit)
        for record in in_child(task, silence=limit * (WAITING + 1) + 10, startup=STARTUP_SECONDS):
            if record["event"] in ("loading", "running"):
                current = record
            elif record["event"] in ("result", "unloadable"):
                write(record)
                done.add(record.get("id") or record["path"])
                timeouts += record.get("timed_out", False)
                current = {}
        if record["event"] == "finished":
            if not record["again"]:
                return str(record["broken"]) if record["broken"] else None
        elif current.get("event") == "running":
            message = f"The test {record['how']}."
            write({**current, "event": "result", "outcome": "error", "message": message})
            done.add(current["id"])
            timeouts += record["timed_out"]
        elif current and current["path"] in paths:
            message = f"Importing it {record['how']}."
            write({"event": "unloadable", "path": current["path"], "message": message})
            done.add(current["path"])
            timeouts += record["timed_out"]
        else:
            return f"Outside any test, the code {record['how']}."
        paths = [path for path in paths if path not in done]
    return None


def _record(paths: list[str], done: set[str], limit: float, send: Send) -> Record:
    return Recorder(send, done, limit).run([*OPTIONS, *paths])


def run_trial(trial: Record, timeout: float) -> None:
    tests = trial["tests"]
    with replaced(trial["files"]):
        # Tests that fail on their own would seem to kill every mutant.
        clean = face(trial["key"], tests, timeout * len(tests))
        if clean["fate"] == "survived":
            for mutant in trial["mutants"]:
                with replaced(mutant["files"]):
                    face(mutant["key"], tests, 1 + 5 * clean["cpu"], 10 + 20 * clean["wall"])


def face(key: str, tests: list[str], cpu: float, wall: float | None = None) -> Record:
    write({"event": "begun", "key": key})
    paths = list(dict.fromkeys(test.partition("::")[0] for test in tests))
    arguments = [*OPTIONS, "--assert=plain", "--tb=no", *paths]
    started, silence = time.monotonic(), wall or cpu
    *_, last = in_child(lambda _: Trial(tests).run(arguments), silence, silence, cpu)
    fate = last.get("fate") or ("timed_out" if last["timed_out"] else "crashed")
    write({"event": "fate", "key": key, "fate": fate})
    return {**last, "fate": fate, "wall": time.monotonic() - started}


@contextlib.contextmanager
def replaced(files: dict[str, str]) -> Iterator[None]:
    originals = {path: Path(path).read_bytes() for path in files}
    for path, text in files.items():
        Path(path).write_text(text)
    yield
    for path, data in originals.items():
        Path(path).write_bytes(data)


def warm_up() -> None:
    """Imports once what every child needs. The repository's own code stays unimported."""
    if "trials" in ORDER:
        for name in ORDER["imports"]:
            with contextlib.suppress(Exception):
                importlib.import_module(name)
        pytest.main([*OPTIONS, "--assert=plain", "--noconftest", str(HERE)])
    gc.freeze()
    gc.enable()


def main() -> None:
    # Cached bytecode would hide a mutant of the same size that was written in the same second.
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    if ORDER["asynchronous"]:
        if importlib.util.find_spec("pytest_asyncio"):
            OPTIONS.extend(["-ppytest_asyncio.plugin", "--asyncio-mode=auto"])
        elif importlib.util.find_spec("anyio"):
            OPTIONS.append("-panyio.pytest_plugin")
    warm_up()
    for trial in ORDER.get("trials", []):
        run_trial(trial, ORDER["timeout"])
    write({"event": "end", "broken": run_tests(ORDER.get("paths", []), ORDER["timeout"])})


if __name__ == "__main__":
    main()
    # Tearing the interpreter down would add a tenth to a short run.
    os._exit(0)
