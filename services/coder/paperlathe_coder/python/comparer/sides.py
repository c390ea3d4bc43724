"""Runs one side of a reading: `expected`, which is the paper's, or `actual`, which is the code's.

Each function here runs in a process of its own.
"""

import dis
import inspect
import json
import random
import re
import runpy
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from .draw import Draw
from .values import difference, difference_in_distribution, entries, plain, says_something

Record = dict[str, Any]
CASES, FEWEST_CASES, ENOUGH_SECONDS = 40, 6, 3
"""A slow reading gets fewer cases."""
RANDOM_CASES, SAMPLES, CONTROL_SAMPLES = 3, 1000, 20
MOST_ENTRIES = 200_000
_ABOUT_SHAPES = re.compile(
    r"shape|broadcast|dimension|\bsizes?\b|mismatch|not aligned|out of (range|bounds)"
    r"|too many indices|values to unpack|is (shorter|longer) than",
    re.I,
)


class Reading:
    def __init__(self, path: str) -> None:
        self.functions = runpy.run_path(path)
        for name in ("inputs", "expected", "actual"):
            if not callable(self.functions.get(name)):
                raise NameError(f"The reading defines no function `{name}`.")
        self.is_random = "seed" in inspect.signature(self.functions["expected"]).parameters
        self.fewest = RANDOM_CASES if self.is_random else FEWEST_CASES

    def inputs(self, case: int) -> Record:
        """Drawn anew for each call, since either side may change them in place."""
        return dict(self.functions["inputs"](Draw(case)))

    def results(self, side: str, case: int, samples: int = SAMPLES) -> list[Any]:
        """One result, or one for each seed if the reading is random."""
        found = []
        for sample in range(samples if self.is_random else 1):
            seed = case * SAMPLES + sample
            _seed_libraries(seed)
            arguments = self.inputs(case) | ({"seed": seed} if self.is_random else {})
            found.append(plain(self.functions[side](**arguments)))
        return found

    def while_there_is_time(self, cases: list[Any]) -> Iterator[Any]:
        start = time.process_time()
        for count, case in enumerate(cases):
            if count >= 2 * self.fewest and time.process_time() - start > ENOUGH_SECONDS:
                return
            yield case


def expect(path: str) -> Record:
    """The cases on which `expected` gives something to compare with."""
    reading, cases, fault = Reading(path), [], ""
    for number in reading.while_there_is_time(list(range(CASES))):
        try:
            inputs, results = plain(reading.inputs(number)), reading.results("expected", number)
        except Exception as error:
            fault = described(error, path)
            continue
        if len(entries(results)) > MOST_ENTRIES:
            return {"fault": "`expected` returns too many numbers. Use smaller inputs."}
        if not all(map(says_something, results)):
            fault = "`expected` returns NaN, or no finite number at all."
            continue
        cases.append({"number": number, "inputs": inputs, "expected": results})
        if reading.is_random and len(cases) == RANDOM_CASES:
            break
    if len(cases) < reading.fewest:
        return {"fault": fault}
    if cases[0]["inputs"] and all(each["inputs"] == cases[0]["inputs"] for each in cases):
        return {"fault": "`inputs` gives the same values every time. Take them from `draw`."}
    if cases[0]["inputs"] and all(each["expected"] == cases[0]["expected"] for each in cases):
        return {"fault": "`expected` gives the same result for all inputs. Draw from other ranges."}
    return {"cases": cases}


def compare(path: str, cases: list[Record], marks: list[Record]) -> Record:
    """The first difference if there is one, and which of the marks never ran."""
    tracer, compared, fault, found = _Tracer(marks), [], "", {}
    crash: Record = {}
    sys.settrace(tracer.on_call)
    reading = Reading(path)
    for case in reading.while_there_is_time(cases):
        try:
            results = reading.results("actual", case["number"])
        except Exception as error:
            fault = described(error, path)
            if not crash and is_shape_error(error):
                crash = _crash(case, fault)
            continue
        compared.append({"number": case["number"], "actual": results[:CONTROL_SAMPLES]})
        if found := _counter_example(reading, case, results):
            break
    sys.settrace(None)
    if crash and not found:
        return crash
    if not found and len(compared) < reading.fewest:
        return {"fault": fault}
    unreached = [each["at"] for each in tracer.waiting]
    return {**found, "compared": compared, "unreached": unreached, "random": reading.is_random}


def is_shape_error(error: Exception) -> bool:
    """Whether the code tripped over a shape. A `raise` or `assert` of its own is a refusal."""
    source, innermost, step = f"{Path('src').absolute()}/", None, error.__traceback__
    while step:
        innermost = step if step.tb_frame.f_code.co_filename.startswith(source) else innermost
        step = step.tb_next
    if innermost is None:
        return False
    instruction = dis.opname[innermost.tb_frame.f_code.co_code[innermost.tb_lasti]]
    is_kind = isinstance(error, ValueError | RuntimeError | IndexError | TypeError)
    return is_kind and instruction != "RAISE_VARARGS" and bool(_ABOUT_SHAPES.search(str(error)))


def _crash(case: Record, fault: str) -> Record:
    values = {"inputs": case["inputs"], "expected": case["expected"][0]}
    return {
        "difference": f"The code cannot take inputs of these shapes. {fault}",
        "example": {name: json.dumps(value) for name, value in values.items()},
        "other_shape": True,
    }


def _counter_example(reading: Reading, case: Record, results: list[Any]) -> Record:
    expected = case["expected"]
    if reading.is_random:
        found = difference_in_distribution(expected, results)
    else:
        found = difference(expected[0], results[0])
    values = {"inputs": case["inputs"], "expected": expected[0], "actual": results[0]}
    shown = {name: json.dumps(value) for name, value in values.items()}
    other_shape = len(entries(expected[0])) != len(entries(results[0]))
    return {"difference": found, "example": shown, "other_shape": other_shape} if found else {}


def notices(path: str, compared: list[Record]) -> Record:
    """Whether `actual` gives other results now that the code has a deliberate fault."""
    reading = Reading(path)
    for case in compared:
        results = reading.results("actual", case["number"], CONTROL_SAMPLES)
        if any(difference(*pair) for pair in zip(case["actual"], results, strict=True)):
            return {"noticed": True}
    return {"noticed": False}


def described(error: BaseException, path: str) -> str:
    """Names a line of the reading and none of the code, which the reader may not see."""
    own = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == path]
    where = f" It came from `{own[-1].line}` in `{own[-1].name}`." if own else ""
    return f"{type(error).__name__}: {str(error)[:300].rstrip('.')}.{where}"


def _seed_libraries(seed: int) -> None:
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)


class _Tracer:
    """Strikes each mark off as one of its lines runs, and costs little once none is left."""

    def __init__(self, marks: list[Record]) -> None:
        self.waiting = [{**mark, "file": str(Path(mark["path"]).absolute())} for mark in marks]

    def on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not self.waiting:
            sys.settrace(None)
        file = frame.f_code.co_filename
        return self._on_line if any(mark["file"] == file for mark in self.waiting) else None

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        file, line = frame.f_code.co_filename, frame.f_lineno
        if event == "line":
            self.waiting = [m for m in self.waiting if m["file"] != file or line not in m["lines"]]
        return self._on_line
