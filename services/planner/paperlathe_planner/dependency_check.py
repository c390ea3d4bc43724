"""What the package index says of a plan's dependencies, while the plan can still be corrected.

The answer is stored like a model's reply, so a redelivery, a fork and a replay see the same one.
"""

from collections.abc import Sequence

from paperlathe.formats import identity_of
from paperlathe.model.calls import Calls
from paperlathe.model.recording import REPLAY
from paperlathe.model.reply import CallKey
from paperlathe.runtime.job import Job
from paperlathe.sandbox.pip import for_job
from paperlathe.sandbox.resolution import Resolution, resolve

STEP, ROLE = "plan", "planner"


async def check_dependencies(
    job: Job, purpose: str, attempt: int, dependencies: Sequence[str]
) -> Resolution:
    """`purpose` is that of the call which gave the outline."""
    if not dependencies:
        return Resolution()
    key = CallKey(STEP, f"{purpose}-package-index", attempt, identity_of(sorted(dependencies)))
    calls, state = Calls(job, STEP, key.inputs), await job.live_state()

    async def ask_index() -> str:
        await job.progress(STEP, "Looking the dependencies up on the package index")
        settings = for_job(job.settings, state.request.options)
        return (await resolve(settings, dependencies)).model_dump_json()

    # A recording or a parent job that went on without this answer has paid for what follows.
    replayed = (await calls.model_name(ROLE)).startswith(REPLAY)
    own = any(
        call.step == STEP and call.purpose.partition("-")[0] == purpose
        for call in map(CallKey.parse, state.replies)
    )
    run = ask_index if own and not replayed else None
    answer = await calls.outside_result(ROLE, key, "the package index", run)
    return Resolution.model_validate_json(answer) if answer else Resolution()
