"""Gathers what the repository's README, citation, licence and pins are made from."""

from collections.abc import Iterator

from paperlathe.sandbox.distributions import portable_pins, without_build
from paperlathe_coder.checks.readme import try_commands
from paperlathe_coder.context import StepContext
from paperlathe_coder.evidence import Files
from paperlathe_coder.python.scaffold import dependencies_of, tools_for
from paperlathe_coder.python.scaffold.citation import Paper
from paperlathe_coder.python.scaffold.publishing import Publication, TriedCommands


async def publication_of(context: StepContext, files: Files) -> Publication:
    """The link and the licence are not among the step's inputs, since no model call sees them."""
    state, plan, installed = await context.job.state(), context.plan, await context.installed()
    request, paper, tried = state.request, None, TriedCommands()
    if context.inputs.kind == "paper":
        source = next((each.url for each in request.sources), None)
        paper = Paper.of((await context.document()).title, plan.authors, plan.year, source)
    pins = [without_build(pin) for pin in installed.pins]
    if runtime := await context.runtime():
        wanted = [*dependencies_of(plan.project), *tools_for(plan.project), "pytest"]
        pins = portable_pins(wanted, runtime[1].sites)
        tried = await try_commands(context.inputs, files, *runtime)
    assert state.created
    return Publication(state.created.year, paper, request.options.license, pins, tried=tried)


def readme_warnings(tried: TriedCommands) -> Iterator[str]:
    if tried.full_run_stops:
        yield (
            "`./reproduce.sh` does not start without arguments, so the README says what it needs. "
            f"It said: {tried.full_run_stops.splitlines()[-1]}"
        )
    if tried.example_stops:
        yield (
            "The plan's example of use failed, so the README leaves it out. "
            f"It said: {tried.example_stops.splitlines()[-1]}"
        )
