"""A research job's compute step: a program that turns findings into values, tables and charts."""

import ast
import asyncio
from functools import cache, partial
from importlib import resources
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from paperlathe.errors import BadReply, BudgetSpent
from paperlathe.events import StepDone
from paperlathe.model import Part, Prompt
from paperlathe.model.sections import split_sections
from paperlathe.research import Chart, Computation, Notes, Table
from paperlathe.research.links import has_link
from paperlathe.research.numbers import known_numbers, stated_numbers
from paperlathe.research.step import ResearchStep
from paperlathe.runtime.step_handlers import handles
from paperlathe.sandbox import Sandbox, choose_sandbox
from paperlathe.sandbox.environment import Environment, InstallFailed, prepare
from paperlathe.sandbox.files import read_output
from paperlathe.sandbox.folders import laid_out
from paperlathe.steps import COMPUTE
from paperlathe.syntax import parse_python
from paperlathe.text import shorten
from paperlathe_coder.checks.inspection import unreadable
from paperlathe_coder.prompting.briefing import PROMPTS
from paperlathe_coder.python.compute_kit import FONT
from paperlathe_coder.reporting.assembly import NOT_RUN

LIBRARIES = ["matplotlib", "numpy"]
TRIES = 4
RESULT_BYTES, CHART_BYTES, OUTPUT_CHARS = 20_000, 5 << 20, 4000
COUNTING = {*range(11), 100}
"""Such numbers are in every program, and come out of many by chance."""


class _Reported(BaseModel):
    values: dict[str, str]
    assumed: dict[str, str]
    tables: list[Table]
    charts: list[str] = Field(max_length=6)


@handles(COMPUTE)
async def compute(context: ResearchStep) -> StepDone:
    settings, notes = context.job.settings, Notes(task=context.task)
    if context.task.depends and not context.evidence.ids:
        return await context.stopped(
            BadReply("The steps before it found nothing to work on."), notes
        )
    if not (sandbox := await choose_sandbox(settings)):
        return await context.stopped(InstallFailed(NOT_RUN), notes)
    parts = [
        context.question,
        *context.evidence.parts(),
        Part(f"# Your task\n\n{context.task.goal}"),
    ]
    prompt = Prompt(PROMPTS.render("compute"), parts)
    try:
        attempt = partial(_attempt, context, sandbox, await prepare(settings, LIBRARIES))
        result: Computation = await context.model.ask("coder", "compute", prompt, attempt, TRIES)
    except (BadReply, BudgetSpent, InstallFailed) as error:
        return await context.stopped(error, notes)
    summary = f"Tables: {len(result.tables)}; charts: {len(result.charts)}"
    return await context.done(summary, Notes(task=context.task, computation=result))


async def _attempt(
    context: ResearchStep, sandbox: Sandbox, environment: Environment, reply: str
) -> Computation:
    fences = split_sections(reply, [])[0].fences
    if not fences:
        raise BadReply("Send the whole program in one fenced block.")
    program = max((fence.text for fence in fences), key=len)
    if why := unreadable({"program.py": program.encode()}, "program.py"):
        raise BadReply(why)
    with laid_out({"program.py": program.encode(), **await asyncio.to_thread(_kit)}) as folder:
        argv = [str(environment.python), "-c", "import kit; kit.run('program.py')"]
        ran = await sandbox.run(argv, folder=folder, read=environment.read)
        if not ran.ok:
            how = "ran out of time or memory" if ran.timed_out or ran.out_of_memory else "failed"
            raise BadReply(f"The program {how}:\n\n{shorten(ran.output, OUTPUT_CHARS)}")
        result = await _collect(context, folder, program)
    _check(context, program, result)
    return result


@cache
def _kit() -> dict[str, bytes]:
    """matplotlib ships no font for Chinese, Japanese or Korean, and PyMuPDF does."""
    import pymupdf

    source = resources.files("paperlathe_coder.python") / "compute_kit.py"
    return {"kit.py": source.read_bytes(), FONT: pymupdf.Font("cjk").buffer}


async def _collect(context: ResearchStep, folder: Path, program: str) -> Computation:
    written = read_output(folder, "result.json", max_bytes=RESULT_BYTES)
    try:
        reported = _Reported.model_validate_json(written or b"")
    except ValidationError:
        raise BadReply(
            "The program must run to its end with no exit(), and report only a few small tables "
            "and at most six charts."
        ) from None
    job, name, charts = context.job, context.task.name, []
    for number, title in enumerate(reported.charts, 1):
        image = read_output(folder, f"chart-{number}.png", max_bytes=CHART_BYTES) or b""
        if not image.startswith(b"\x89PNG"):
            raise BadReply(f"The chart {title!r} is missing or too large.")
        path = f"charts/{name}-{number}.png"
        charts.append(Chart(title=title, path=path, blob=await job.put(image)))
    return Computation(
        program=f"programs/{name}.py",
        program_blob=await job.put(program.encode()),
        values=reported.values,
        assumed=reported.assumed,
        tables=reported.tables,
        charts=charts,
    )


def _check(context: ResearchStep, program: str, result: Computation) -> None:
    if not (result.values or result.tables):
        raise BadReply("Report at least one value or table, with the figures of each chart.")
    constants = [n.value for n in ast.walk(parse_python(program)) if isinstance(n, ast.Constant)]
    if any(map(has_link, [*result.texts, *(c for c in constants if isinstance(c, str))])):
        raise BadReply("Leave every URL and link out of the program.")
    # Else a number that the model made up would pass for a computed one.
    typed = {each.value for each in known_numbers(map(str, constants))} - COUNTING
    sources = [text for cited in context.evidence.ids for text in context.evidence.texts(cited)]
    known = known_numbers([*sources, context.inputs.question, *result.assumed.values()])
    invented = {
        number.text
        for number in stated_numbers(" ; ".join(result.texts))
        if number.value in typed and not any(map(number.follows_from, known))
    }
    if invented:
        raise BadReply(
            f"These numbers are typed into the program and reported, but are in no quote: "
            f"{', '.join(sorted(invented))}. Correct them, compute them, or declare them with "
            "`assume` if they are your own choice."
        )
