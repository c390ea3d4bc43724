"""Runs a task in a forked process, so that no exit, crash or endless loop ends the run."""

import json
import os
import select
import signal
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NoReturn

Record = dict[str, Any]
Send = Callable[[Record], None]

HERE = Path(__file__).parent


def write(record: Record) -> None:
    """Adds to what the runner hands back."""
    with (HERE / "records.jsonl").open("a") as file:
        file.write(json.dumps(record) + "\n")


def in_child(task: Callable[[Send], Record], silence: float, startup: float) -> Iterator[Record]:
    """Yields what the task sends. The last record's event is `finished` or `died`."""
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        os.close(reader)
        _serve(task, writer)
    os.close(writer)
    pending, wait, finished = b"", startup, False
    while not finished and (ready := select.select([reader], [], [], wait)[0]):
        if not (chunk := os.read(reader, 1 << 16)):
            break
        *lines, pending = (pending + chunk).split(b"\n")
        for record in map(json.loads, lines):
            finished, wait = record["event"] == "finished", silence
            yield record
    os.close(reader)
    if not ready:
        os.kill(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if not finished:
        timed_out = not ready or code == -signal.SIGPROF
        cause = f"exit code {code}" if code >= 0 else signal.strsignal(-code)
        how = "did not finish in time" if timed_out else f"ended the process ({cause})"
        yield {"event": "died", "timed_out": timed_out, "how": how}


def _serve(task: Callable[[Send], Record], writer: int) -> NoReturn:
    try:
        pipe = os.fdopen(writer, "w")

        def send(record: Record) -> None:
            print(json.dumps(record), file=pipe, flush=True)

        silent = os.open(os.devnull, os.O_WRONLY)
        os.dup2(silent, 1)
        send({**task(send), "event": "finished"})
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
