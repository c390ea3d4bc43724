"""How far a measurement may lie from a claim. Pure."""

import math
import re
from collections.abc import Sequence

from paperlathe.plan import Claim

DEFAULT_SHARE = 0.01
"""Of the paper's value, where the paper gives no spread."""
HEADROOM_SHARE = 0.1
"""Of the distance to the best possible value, since 99.2% and 98.3% are not the same accuracy."""
STANDARD_ERRORS = 2
INTERVAL_WIDTH = 1.96
"""A 95% interval's half width, in standard errors."""


def tolerance_of(
    claim: Claim, rivals: Sequence[Claim], seeds: int, deviation: float | None = None
) -> float:
    """The paper and the planned number of seeds fix it, before any run.

    `rivals` are the claims that it beats or is beaten by. It reaches at most half way to each.
    `deviation`, that of our own runs, can only narrow it. Papers mislabel their spreads, and a
    deviation that is taken for a standard error would let almost any result pass.
    """
    wanted = max(default_tolerance(claim), _from_spread(claim, seeds, deviation))
    gaps = [abs(each.value - claim.value) for each in rivals if each.value != claim.value]
    return min([wanted, *(gap / 2 for gap in gaps)])


def default_tolerance(claim: Claim) -> float:
    share = DEFAULT_SHARE * abs(claim.value)
    if claim.best_possible is not None:
        share = min(share, HEADROOM_SHARE * abs(claim.best_possible - claim.value))
    return share + rounding_of(claim)


def rounding_of(claim: Claim) -> float:
    """Half a unit of the last printed digit, in the unit of the claim's value."""
    match = re.search(r"\d[\d,]*(?:\.(\d+))?|\.(\d+)", claim.printed or f"{claim.value:g}")
    printed = float(match[0].replace(",", "")) if match else 0.0
    if not match or not printed:
        return 0.0
    return 0.5 * 10.0 ** -len(match[1] or match[2] or "") * abs(claim.value) / printed


def _from_spread(claim: Claim, seeds: int, observed: float | None) -> float:
    """Two standard errors of the difference between the paper's mean and ours."""
    if not claim.spread:
        return 0.0
    theirs = claim.paper_runs or seeds
    as_labelled = {
        "standard_error": claim.spread * math.sqrt(theirs),
        "interval": claim.spread / INTERVAL_WIDTH * math.sqrt(theirs),
    }.get(claim.spread_kind, claim.spread)
    deviation = as_labelled
    if observed is not None and observed < math.sqrt(as_labelled * claim.spread):
        deviation = min(as_labelled, claim.spread)
    return STANDARD_ERRORS * deviation * math.sqrt(1 / theirs + 1 / seeds)
