"""What a job has spent, what going on would cost, and whether a dollar budget can hold."""

from paperlathe.api import BudgetStop, Pricing
from paperlathe.errors import InputError
from paperlathe.model.choice import choose_model
from paperlathe.model.profile import is_priced
from paperlathe.model.recording import REPLAY
from paperlathe.settings import Settings
from paperlathe.state import JobState
from paperlathe.steps import KINDS, PILOT, RUN, kind_of


def budget_stop(state: JobState) -> BudgetStop | None:
    """Pilots and runs have a budget of their own, of which each claim's verdict speaks."""
    starved = [
        done.step.kind
        for done in state.done.values()
        if done.status == "starved" and done.step.kind not in (PILOT.name, RUN.name)
    ]
    if not (state.finished and (state.finished.out_of_budget or starved)):
        return None
    stages = list(dict.fromkeys(kind.stage for kind in KINDS.values() if kind.name in starved))
    stages = stages or ["Plan"]
    calls, cost = _remainder(state, len(starved))
    price = "" if cost is None else f" and ${cost:.2f}"
    outlook = (
        f"Finishing would take roughly {calls} more model calls{price}."
        if calls
        else "It has no plan yet, so the cost of finishing cannot be estimated."
    )
    message = f"The job stopped at its budget, in the stage {stages[0]}. {outlook}"
    return BudgetStop(stages=stages, calls=calls, cost=cost, message=message)


def _remainder(state: JobState, starved: int) -> tuple[int | None, float | None]:
    """The plan's estimate, less the replies that a successor takes over."""
    proposal = state.proposal
    if not (proposal and proposal.estimated_calls):
        return None, None
    in_steps = sum(bool(kind_of(call.step)) for call in state.calls.values() if call.reply)
    calls = max(proposal.estimated_calls - in_steps - state.earlier_usage.calls, starved, 1)
    if proposal.estimated_cost is None:
        return calls, None
    return calls, round(proposal.estimated_cost * calls / proposal.estimated_calls, 4)


async def pricing_of(settings: Settings, model: str | None) -> Pricing:
    try:
        default = model or settings.model or choose_model(settings).name
    except InputError:
        return Pricing(warning=None)
    names = dict.fromkeys([default, *([] if model else settings.role_models.values())])
    for name in (name for name in names if not name.startswith(REPLAY)):
        if not await is_priced(settings, name):
            return Pricing(
                warning=f"The price of {name} is unknown, so a budget in dollars holds only if "
                "its provider reports costs. Limit the number of model calls instead."
            )
    return Pricing(warning=None)
