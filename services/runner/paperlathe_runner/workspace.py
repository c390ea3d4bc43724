"""Gathers on this runner what a run needs: a sandbox, packages, resources and the code."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from paperlathe.errors import InputError, Unavailable
from paperlathe.reproduction.runs import Fetched, Installed, RunInputs
from paperlathe.runtime.scratch import scratch_folder
from paperlathe.sandbox import Sandbox, choose_sandbox
from paperlathe.sandbox.distributions import without_build
from paperlathe.sandbox.environment import Environment, IndexDown, InstallFailed, prepare
from paperlathe.sandbox.folders import laid_out
from paperlathe.sandbox.pip import for_job
from paperlathe_runner.context import StepContext
from paperlathe_runner.faults import NO_GPU, NO_SANDBOX
from paperlathe_runner.resources import mount


@dataclass(frozen=True)
class Workspace:
    sandbox: Sandbox
    environment: Environment
    code: Path
    resources: dict[str, Path]
    folder: Path
    """The only one of these that the run can write to."""


@asynccontextmanager
async def workspace(
    context: StepContext[RunInputs], changed: Mapping[str, bytes], without: Collection[str]
) -> AsyncIterator[Workspace]:
    """Raises `InputError`, with the remedy, if this runner cannot have something."""
    job, inputs = context.job, context.inputs
    if inputs.gpu and not context.share.gpu:
        await job.warn(NO_GPU)
        raise InputError(NO_GPU)
    if not (sandbox := await choose_sandbox(job.settings)):
        raise InputError(NO_SANDBOX)
    environment = await _environment(context)
    files = {path: await job.get(blob) for path, blob in inputs.files.items()} | dict(changed)
    async with AsyncExitStack() as stack:
        resources = {
            name: await stack.enter_async_context(mount(job, await job.load(Fetched, result)))
            for name, result in inputs.resources.items()
            if name not in without
        }
        code = stack.enter_context(laid_out(files))
        # Not the system's temporary folder, which may be in memory. Removing gigabytes is slow.
        runs = job.settings.home.expanduser() / "runs"
        runs.mkdir(mode=0o700, parents=True, exist_ok=True)
        scratch = scratch_folder(runs)
        folder = await asyncio.to_thread(scratch.__enter__)
        stack.push_async_callback(asyncio.to_thread, scratch.__exit__, None, None, None)
        yield Workspace(sandbox, environment, code, resources, folder)


async def _environment(context: StepContext[RunInputs]) -> Environment:
    job = context.job
    pins = (await job.load(Installed, context.inputs.installed)).pins
    settings = for_job(job.settings, (await job.state()).request.options)
    if context.inputs.gpu:
        # The coder that pinned them may have had no GPU.
        pins = [without_build(pin) if pin.endswith("+cpu") else pin for pin in pins]
        settings = settings.model_copy(update={"cpu_builds": False})
    try:
        return await prepare(settings, pins, on_progress=partial(job.progress, context.step.id))
    except IndexDown as error:
        raise Unavailable(str(error)) from error
    except InstallFailed as error:
        raise InputError(
            f"This runner could not install the job's packages. {error} Give it the coders' "
            "package index and platform, and go on with `paperlathe reproduce`."
        ) from error
