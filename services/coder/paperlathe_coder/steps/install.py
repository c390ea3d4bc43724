"""Installs the plan's dependencies and pins them, so that every worker uses the same versions."""

from packaging.requirements import InvalidRequirement, Requirement

from paperlathe.demo import DEMO_MODEL, demo_pins
from paperlathe.events import StepDone
from paperlathe.reproduction.repository import listed_requirements
from paperlathe.reproduction.runs import Installed
from paperlathe.runtime.step_handlers import handles
from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.environment import IndexDown, InstallFailed
from paperlathe.sandbox.pip import prefers_cpu
from paperlathe.settings import Settings
from paperlathe.steps import INSTALL
from paperlathe_coder.context import StepContext
from paperlathe_coder.python.scaffold import dependencies_of, tools_for


@handles(INSTALL)
async def install(context: StepContext) -> StepDone:
    settings, project = context.job.settings, context.plan.project
    if await choose_sandbox(settings) is None:
        return await context.done(
            "No sandbox, so nothing is installed", None, Installed(), "failed"
        )
    wanted, tools = dependencies_of(project), tools_for(project)
    if ((await context.job.state()).request.options.model or settings.model) == DEMO_MODEL:
        tools += demo_pins()
    try:
        pins = await _given_pins(context, wanted + tools)
        installed = Installed(
            pins=pins or (await context.environment(wanted + tools, wait=True)).pins
        )
    except InstallFailed as error:
        installed = await _what_can_be(
            context, wanted, tools, wait=not isinstance(error, IndexDown)
        )
    if _has_needless_cuda(installed.pins, settings):
        await context.job.warn(
            "No CPU build of PyTorch was found for these dependencies, so one with several "
            "gigabytes of CUDA libraries was installed. Check torch_cpu_index, which an offline "
            "job does not ask, or set base_environment to an environment that has PyTorch."
        )
    if installed.left_out:
        summary = f"Could not install {', '.join(installed.left_out)}"
        return await context.done(summary, None, installed, "failed")
    return await context.done(f"{len(installed.pins)} packages pinned", None, installed)


async def _given_pins(context: StepContext, planned: list[str]) -> list[str]:
    """A repository that the user hands back runs with its own `requirements.txt`, if it can."""
    listed = (await context.given_files("requirements.txt")).get("requirements.txt", b"")
    try:
        own = [Requirement(line) for line in listed_requirements(listed)]
        if any(each.url for each in own):
            raise InvalidRequirement("It names a URL, and only the package index is used.")
        if own:
            return (await context.environment([*map(str, own), *planned], wait=False)).pins
    except (InvalidRequirement, InstallFailed) as error:
        await context.job.warn(
            f"requirements.txt could not be installed, so the plan's dependencies were. {error}"
        )
    return []


def _has_needless_cuda(pins: list[str], settings: Settings) -> bool:
    both = all(any(pin.startswith(name) for pin in pins) for name in ("torch==", "nvidia-"))
    return both and prefers_cpu(settings) and not settings.base_environment


async def _what_can_be(
    context: StepContext, wanted: list[str], tools: list[str], wait: bool
) -> Installed:
    """One bad name must not keep the modules that do without it from being checked.

    An outage is waited for once, not once for each name.
    """
    settings, left_out = context.job.settings, {}
    try:
        pins = (await context.environment(tools, wait=wait)).pins
    except InstallFailed as error:
        return Installed(left_out={"pytest": settings.redact(str(error))})
    for dependency in wanted:
        try:
            pins = (await context.environment([*tools, dependency], wait=wait)).pins
            tools = [*tools, dependency]
        except InstallFailed as error:
            left_out[dependency] = settings.redact(str(error))
            wait = wait and not isinstance(error, IndexDown)
    return Installed(pins=pins, left_out=left_out)
