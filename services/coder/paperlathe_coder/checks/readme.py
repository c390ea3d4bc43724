"""Starts the README's commands that the quick run does not, so that it promises none that fails."""

import doctest
import shutil
import time
from collections.abc import Sequence

from markdown_it import MarkdownIt

from paperlathe.sandbox import CommandResult, Sandbox
from paperlathe.sandbox.environment import Environment
from paperlathe.sandbox.folders import laid_out
from paperlathe.steps import CodeInputs
from paperlathe_coder.evidence import Files
from paperlathe_coder.python.scaffold import runnable
from paperlathe_coder.python.scaffold.publishing import TriedCommands

EXAMPLE_SECONDS = 30
HELP_CHARS, ERROR_LINES = 4000, 8
_PYTHON, _SHELL = ("python", "python3", "py", "pycon"), ("sh", "bash", "shell", "console")


async def try_commands(
    inputs: CodeInputs, files: Files, sandbox: Sandbox, environment: Environment
) -> TriedCommands:
    """A command that is still running when its time is up has started."""
    project, repository = inputs.plan.project, runnable(inputs, files)

    async def start(argv: Sequence[str], seconds: float) -> CommandResult:
        venv = environment.python.parents[1]
        with laid_out(repository) as folder:
            (folder / ".venv").symlink_to(venv)
            if "reproduce.sh" in repository:
                (folder / "reproduce.sh").chmod(0o755)
            env = {
                "PYTHONPATH": f"{folder}/src",
                "PATH": f"{venv}/bin:/usr/local/bin:/usr/bin:/bin",
            }
            ran = await sandbox.run(
                argv, folder=folder, read=environment.read, env=env, timeout=seconds
            )
        output = ran.output.replace(f"{folder}/", "").replace(str(venv), ".venv")
        return CommandResult(ran.code, output, ran.timed_out)

    options = full_run_stops = example_stops = ""
    if "reproduce.sh" in repository:
        began = time.monotonic()
        shown = await start(["./reproduce.sh", "--help"], EXAMPLE_SECONDS)
        options = (
            shown.output.strip()[:HELP_CHARS] if shown.ok and "--quick" in shown.output else ""
        )
        # `--help` took as long as the imports do, and arguments are read just after those.
        seconds = min(2 + 2 * (time.monotonic() - began), 2 * EXAMPLE_SECONDS)
        full_run_stops = _complaint(await start(["./reproduce.sh"], seconds))
    python, shell = examples_in(project.usage)
    if python:
        example_stops = _complaint(
            await start([str(environment.python), "-c", python], EXAMPLE_SECONDS)
        )
    # A web project's commands are aimed at a server that the reader has started.
    if shell and not (example_stops or project.app or project.page):
        argv = ["bash" if shutil.which("bash") else "sh", "-ec", shell]
        example_stops = _complaint(await start(argv, EXAMPLE_SECONDS))
    return TriedCommands(options, full_run_stops, example_stops)


def examples_in(markdown: str) -> tuple[str, str]:
    """The Python and the shell in its fenced blocks, each as one script."""
    python, shell = [], []
    for token in MarkdownIt("commonmark").parse(markdown):
        language, text = token.info.strip().lower(), token.content
        if token.type == "fence" and language in _PYTHON:
            python.append(_without_prompts(text))
        elif token.type == "fence" and language in _SHELL:
            typed = [line[2:] for line in text.splitlines() if line.startswith("$ ")]
            shell.append("\n".join(typed) or text)
    return "\n".join(python), "\n".join(shell)


def _without_prompts(text: str) -> str:
    try:
        return doctest.script_from_examples(text) if text.startswith(">>>") else text
    except ValueError:
        return text


def _complaint(ran: CommandResult) -> str:
    if ran.code == 0 or ran.timed_out:
        return ""
    said = "\n".join(ran.output.strip().splitlines()[-ERROR_LINES:])[-HELP_CHARS:]
    return said or f"It exited with status {ran.code}."
