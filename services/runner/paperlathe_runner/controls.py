"""Shows that numbers are computed: with other data or a broken method, they move."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from paperlathe.report import Control
from paperlathe.reproduction.runs import BrokenMethod, RunInputs
from paperlathe.runtime.scratch import scratch_folder
from paperlathe_runner.context import StepContext
from paperlathe_runner.execution import Execution, execute

QUICK_SECONDS = 300
SLOWER = 5
"""A broken method that takes this many times as long, and a few seconds more, may never end."""
NOISE_FACTOR = 3
"""A number has moved if it did so by this many times as much as between two equal runs."""
ROUNDING = 1e-7


@dataclass
class ControlRuns:
    context: StepContext[RunInputs]
    seconds: float = 0.0
    interruption: Execution | None = None
    """A run that was stopped by the budget, the user or the machine. No control counts then."""

    async def at_quick_scale(
        self,
        time_limit: float = QUICK_SECONDS,
        *,
        files: Mapping[str, bytes] = {},
        stand_ins: Collection[str] = (),
        resources: Mapping[str, Path] = {},
    ) -> Execution:
        if self.interruption:
            return self.interruption
        ran = await execute(
            self.context,
            files=files,
            stand_ins=stand_ins,
            resources=resources,
            scale="quick",
            time_limit=time_limit,
        )
        self.seconds += ran.seconds
        if ran.cause in ("budget", "cancelled", "setup", "disk"):
            self.interruption = ran
        return ran

    async def controls(
        self, first: Execution, broken: Sequence[BrokenMethod]
    ) -> dict[str, Control]:
        """By claim. `first` is the undisturbed run."""
        experiment, limit = self.context.inputs.experiment, SLOWER * (first.seconds + 2)
        again = await self.at_quick_scale()
        found: dict[str, Control] = {}

        def judge(ran: Execution, change: str, *, must_move: bool, may_pass: bool = True) -> None:
            for claim in experiment.claims:
                if claim in found or claim not in ran.metrics:
                    continue
                before, after = first.metrics[claim], ran.metrics[claim]
                noise = abs(again.metrics.get(claim, math.inf) - before)
                moved = abs(after - before) > NOISE_FACTOR * noise + ROUNDING * abs(before)
                if moved and may_pass:
                    detail = f"{change}, a short run's {before:.6g} became {after:.6g}."
                    found[claim] = Control(passed=True, detail=detail)
                elif must_move and after == before:
                    detail = f"{change}, a short run still gave {before:.6g}."
                    found[claim] = Control(passed=False, detail=detail)

        if names := experiment.resources:
            listed = " and ".join(names)
            # Code that falls back on made-up data gives the same number with none at all.
            with scratch_folder() as empty:
                lacking = await self.at_quick_scale(limit, resources=dict.fromkeys(names, empty))
            judge(lacking, f"Without {listed}", must_move=True, may_pass=False)
            swapped = await self.at_quick_scale(limit, stand_ins=names)
            judge(swapped, f"With a stand-in for {listed}", must_move=True)
        for method in broken:
            if found.keys() >= set(experiment.claims):
                break
            files = {path: await self.context.job.get(blob) for path, blob in method.files.items()}
            ran = await self.at_quick_scale(limit, files=files)
            judge(ran, f"With the code of {method.requirement} broken", must_move=False)
        unmoved = (
            "It did not move, beyond the noise between equal runs, when its method was broken."
        )
        return {c: found.get(c, Control(passed=False, detail=unmoved)) for c in experiment.claims}
