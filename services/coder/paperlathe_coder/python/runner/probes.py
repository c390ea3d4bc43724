"""What instrumented code reports to. Each fact is written once, by whichever process finds it."""

import contextlib
import functools
import json
import numbers
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from types import FunctionType
from typing import Any, TypeVar

from .child import HERE, Record, write
from .clocks import Patience
from .comparison import Call, compare
from .folders import Snapshot
from .sources import hide_probes
from .variations import variations_of

T = TypeVar("T")

ORDER = json.loads((HERE / "order.json").read_text())
MAX_VALUES = 64
"""Different numbers that are reported from one place."""
SAMPLED_CALLS = {1, 2, 5, 25, 125, 625}
"""Of the calls from one line. The first alone would mostly see a state of zeros."""
EFFORT = 36
"""For one mutant. A sampled call costs 1, and 3 if it reaches the mutant's line."""
VARIED = 2
"""How many of the calls in which a mutant changes nothing are repeated with other arguments."""
_VARIED_KINDS = {"index", "axis", "reduction", "step", "limit", "branch", "condition", "variable"}
"""Those that a special size, range or option hides. The rest mostly cancel for every input."""

_is_comparing = False
_values: dict[str, set[float]] = {}
_latest: dict[str, object] = {}
_on_trial: set[str] = set()
"""The mutants that the comparison under way is for."""
_parted: set[tuple[str, bool]] = set()
_patience: Patience | None = Patience(*ORDER["patience"])
"""For comparisons, which must not keep the run from its end. None once it is used up."""
_spare_patience: Patience | None = Patience(*(seconds / 4 for seconds in ORDER["patience"]))
"""For varied calls, which must not take the time of the real ones."""
_varied_calls: Counter[str] = Counter()


class _Blocks(dict[str, None]):
    def __missing__(self, block: str) -> None:
        self[block] = None
        if not _is_comparing:
            write({"event": "ran", "block": block})


ran = _Blocks()
hide_probes()


def saw(place: str, value: T) -> T:
    if _latest.get(place) is not value and not _is_comparing:
        _latest[place] = value if isinstance(value, int | float | tuple) else None
        seen = _values.setdefault(place, set())
        if len(seen) < MAX_VALUES and (new := set(_numbers_in(value)) - seen):
            seen |= new
            write({"event": "saw", "place": place, "values": sorted(new)})
    return value


def chose(edit: str, value: T, rival: Callable[[], object]) -> T:
    """Notes where a condition and its mutant part ways, since the sampled calls may miss that."""
    fact = edit, _is_comparing
    if fact not in _parted and (edit in _on_trial or not _is_comparing):
        # An array is neither true nor false, and a part of a condition may not stand alone.
        with contextlib.suppress(Exception):
            if bool(value) != bool(rival()):
                _parted.add(fact)
                write({"event": "parted", "edit": edit, "was_compared": _is_comparing})
    return value


def _numbers_in(value: Any, depth: int = 2) -> list[float]:
    if isinstance(value, numbers.Real):
        return [float(value)] if abs(float(value)) < float("inf") else []
    items = list(value.values()) if isinstance(value, Mapping) else value
    if depth and isinstance(items, list | tuple) and len(items) <= MAX_VALUES:
        return [number for item in items for number in _numbers_in(item, depth - 1)]
    return []


def compared(key: str) -> Callable[[FunctionType], Callable[..., Any]]:
    """Has some of a function's calls repeated with each of its surviving mutants."""
    mutants = [mutant for mutant in ORDER["survivors"] if mutant["function"] == key]
    calls: Counter[tuple[object, int]] = Counter()
    samples: Counter[str] = Counter()

    def sample(function: FunctionType, arguments: Any, wanted: list[Record]) -> None:
        global _is_comparing, _patience, ran
        if not wanted or not _patience:
            return
        samples.update(mutant["edit"] for mutant in wanted)
        _on_trial.update(mutant["edit"] for mutant in wanted)
        _is_comparing, outer, ran = True, ran, _Blocks()
        try:
            call = Call(function, arguments, ORDER["texts"], _take_blocks, Snapshot(), _patience)
            with _patience:
                results = list(compare(call, wanted))
                if _patience.clock_seconds <= 0 < _patience.seconds:
                    write({"event": "hurried"})
                _patience = _patience if _patience.lasts else None
            results += _varied(call, [mutant for mutant, result in results if result == "same"])
        finally:
            _is_comparing, ran = False, outer
            _on_trial.clear()
        for mutant, result in results:
            write({"event": "compared", "edit": mutant["edit"], "result": result})
            samples[mutant["edit"]] += 2 if result == "same" else EFFORT

    def decorate(function: FunctionType) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*positional: Any, **named: Any) -> Any:
            if _is_comparing:
                return function(*positional, **named)
            caller, wanted, known = sys._getframe(1), [], len(_parted)
            calls[caller.f_code, caller.f_lasti] += 1
            if calls[caller.f_code, caller.f_lasti] in SAMPLED_CALLS:
                wanted = [mutant for mutant in mutants if samples[mutant["edit"]] < EFFORT]
                sample(function, (positional, named), wanted)
            result = function(*positional, **named)
            if len(_parted) > known:
                # The first call in which a mutant's condition chooses otherwise is the telling one.
                late = [m for m in mutants if (m["edit"], False) in _parted and m not in wanted]
                sample(function, (positional, named), late)
            return result

        return wrapper

    return decorate


def _varied(call: Call, alike: list[Record]) -> list[tuple[Record, str]]:
    """Those that other arguments tell apart. A crash may only mean that these are not allowed."""
    global _spare_patience
    left = [m for m in alike if m["kind"] in _VARIED_KINDS and _varied_calls[m["edit"]] < VARIED]
    # JAX does not survive a fork, and without one a varied call could harm the run.
    if not left or not _spare_patience or "jax" in sys.modules:
        return []
    _varied_calls.update(mutant["edit"] for mutant in left)
    found: list[tuple[Record, str]] = []
    with _spare_patience:
        for arguments in variations_of(call.function, call.arguments):
            varied = replace(call, arguments=arguments, patience=_spare_patience)
            found += [each for each in compare(varied, left) if each[1] == "differs"]
            if not (left := [mutant for mutant in left if (mutant, "differs") not in found]):
                break
        _spare_patience = _spare_patience if _spare_patience.lasts else None
    return found


def _take_blocks() -> list[str]:
    blocks = list(ran)
    ran.clear()
    return blocks
