"""Stops a code job that would pay for code which cannot be run."""

from paperlathe.errors import InputError
from paperlathe.request import JobOptions
from paperlathe.sandbox.choice import choose_sandbox, diagnose
from paperlathe.sandbox.distributions import base_site
from paperlathe.settings import Settings
from paperlathe.settings.model import REPLAY


def needs_sandbox(settings: Settings, options: JobOptions) -> bool:
    """Not if the user accepts unchecked code, nor for a replay, which costs nothing."""
    accepted = options.allow_unchecked or settings.allow_unchecked or settings.sandbox == "none"
    return not accepted and not (options.model or settings.model or "").startswith(REPLAY)


async def require_sandbox(settings: Settings, options: JobOptions) -> None:
    """InputError, with the remedy, unless this machine can run the job's code or need not."""
    base_site(settings)
    if not needs_sandbox(settings, options) or await choose_sandbox(settings):
        return
    tried = [each for each in await diagnose() if settings.sandbox in ("auto", each.name)]
    raise InputError(
        "There is no working sandbox, so no code could be run or verified, and the job stopped "
        f"instead of paying for it. {' '.join(f'{each.name}: {each.reason}.' for each in tried)} "
        "Install bubblewrap or use Linux 5.13 or later, then start the job again or fork it. To "
        "get code that was never run, pass --allow-unchecked or set "
        "PAPERLATHE_ALLOW_UNCHECKED=true."
    )
