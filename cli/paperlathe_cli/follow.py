"""Seeing a job through: progress, review, results and the exit code."""

import itertools
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from paperlathe.api import JobView
from paperlathe.errors import InputError, NotFound, Unavailable
from paperlathe.net.transfer import check_folder
from paperlathe_cli.findings import exit_code
from paperlathe_cli.flags import Flags
from paperlathe_cli.launch import record_path
from paperlathe_cli.progress import Progress
from paperlathe_cli.review import review
from paperlathe_cli.session import Session
from paperlathe_cli.summary import summary_lines
from paperlathe_cli.terminal import emit, say

EXIT_CODES = {"complete": 0, "failed": 1, "cancelled": 1, "partial": 3}


def check_out_folder(folder: Path | None) -> None:
    """Before any work is paid for. A default name is new, so only its parent can be at fault."""
    check_folder(folder or default_out("new"))


def default_out(job: str, within: Path = Path()) -> Path:
    names = (f"paperlathe-{job}{f'-{n}' if n > 1 else ''}" for n in itertools.count(1))
    return next(Path(name) for name in names if not (within / name).exists())


def with_out_beside(flags: Flags, folder: Path) -> Flags:
    """Results never go into a folder of the user's that a job starts from."""
    folder = folder.resolve()
    if (flags.out or default_out("new")).resolve().is_relative_to(folder):
        if flags.out:
            raise InputError(f"--out is inside {folder}, which is never altered. Name another.")
        return replace(flags, out=folder.parent / default_out(folder.name, folder.parent))
    return flags


def follow_to_end(session: Session, view: JobView, seen: int = 0) -> int:
    """Events up to `seen` are old news. Returns the exit code."""
    flags = session.flags
    if not session.remote:
        session.launch.keep(session.settings, view.id)
    if flags.detach:
        _detach(session, view)
        emit(view.model_dump_json(indent=2) if flags.as_json else view.id)
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        say(f"Job {view.id}")
        session.work_on(view.id)
        _watch(session, view.id, seen)
        view = session.client.job(view.id)
        if flags.as_json:
            emit(view.model_dump_json(indent=2))
        return _hand_over(session, view) if view.status in EXIT_CODES else 0
    except (KeyboardInterrupt, Unavailable):
        out = ["--out", str(flags.out)] if flags.out else []
        fate = "The job stays on the server" if session.remote else "The finished work is kept"
        say(f"\n{fate}. Carry on with: {session.command('resume', view.id, *out)}")
        raise


def _watch(session: Session, job: str, seen: int) -> None:
    """Until the job ends, or its review is left for later."""
    progress = Progress(job)
    while True:
        with progress.showing():
            for record in session.client.events(job, progress.state.seq):
                progress.take(record, quietly=record.seq <= seen)
                if record.seq >= seen and progress.state.status == "awaiting_review":
                    break
            else:
                return
        if session.client.job(job).status == "awaiting_review" and not review(session, job):
            return


def _hand_over(session: Session, view: JobView) -> int:
    client = session.client
    if view.bad_input and not view.usage.calls and client.files(view.id) == ["report.json"]:
        raise InputError(view.error)
    folder = session.flags.out or default_out(view.id)
    try:
        files = client.download(view.id, folder, git=True)
    except NotFound:
        raise
    except InputError as error:
        again = session.command("download", view.id, "--out", "DIR")
        raise InputError(f"{error} The job is {view.status}, and kept: {again}") from None
    report = client.report(view.id)
    say("\n" + "\n".join(summary_lines(view, report, folder, files)))
    if any(each.verdict == "not_run" and "--compute" in each.reason for each in report.claims):
        more = session.command("reproduce", view.id, "--compute", "1h")
        say(f"To run more of the experiments: {more}")
    if view.status != "complete" and not (view.bad_input and view.kind == "check"):
        say(f"To carry on from here: {session.command('resume', view.id)}")
    if view.kind == "check" and not view.bad_input:
        return exit_code(report)
    return 2 if view.bad_input else EXIT_CODES[view.status]


def _detach(session: Session, view: JobView) -> None:
    say(f"Job {view.id} goes on. Follow it with: {session.command('events', view.id, '--follow')}")
    if session.remote:
        say(f"Fetch its results with: {session.command('download', view.id)}")
        return
    folder = session.flags.out or default_out(view.id)
    command = [sys.executable, "-P", "-m", "paperlathe_cli", "resume", view.id, "--no-fork"]
    with record_path(session.settings, view.id, "log").open("ab") as log:
        subprocess.Popen(
            [*command, f"--out={folder}"],
            env=session.launch.environment(),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    say(f"Its results will be in {folder}.")
