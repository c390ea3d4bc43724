"""The Linux sandboxes: python -m bench.sandbox [start|isolation]

`start` measures what each adds to the start of a command. `isolation` runs the tests of what
generated code cannot do, and fails unless each of them ran.
"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

from paperlathe.sandbox import choose_sandbox
from paperlathe.settings import Settings

RUNS = 40
BACKENDS = ("bubblewrap", "landlock")
TESTS = Path(__file__).resolve().parents[1] / "tests"
ISOLATION = ("sandbox/test_isolation.py", "sandbox/test_limits.py", "jobs/test_smuggling.py")


class Tally:
    """A pytest plugin that counts outcomes for each backend."""

    def __init__(self) -> None:
        self.outcomes = {name: Counter[str]() for name in (*BACKENDS, "old-landlock", "other")}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            case = report.nodeid.partition("[")[2]
            name = next((name for name in self.outcomes if case.startswith(name)), "other")
            self.outcomes[name][report.outcome] += 1


def isolation() -> None:
    for name in BACKENDS:
        if asyncio.run(choose_sandbox(Settings(sandbox=name, unsafe_no_sandbox=False))) is None:
            sys.exit(f"{name} is not usable here. `paperlathe doctor` says why.")
    tally = Tally()
    code = pytest.main(["-q", "-rfEs", *(str(TESTS / path) for path in ISOLATION)], [tally])
    for name, outcomes in tally.outcomes.items():
        print(f"{name}: {', '.join(f'{n} {what}' for what, n in outcomes.items()) or 'none ran'}")
    if code or any(set(outcomes) != {"passed"} for outcomes in tally.outcomes.values()):
        sys.exit("Isolation is not shown: a test failed or did not run.")


async def start_cost() -> None:
    for name in BACKENDS:
        sandbox = await choose_sandbox(Settings(sandbox=name))
        if sandbox is None:
            print(f"{name}: not usable here")
            continue
        times, before = [], sum(os.times()[:4])
        with tempfile.TemporaryDirectory() as folder:
            for _ in range(RUNS):
                start = time.perf_counter()
                ran = await sandbox.run(["true"], folder=Path(folder))
                times.append((time.perf_counter() - start) * 1000)
                assert ran.ok, ran.output
        cpu = (sum(os.times()[:4]) - before) * 1000 / RUNS
        print(f"{name}: {cpu:.0f} ms of CPU, median {statistics.median(times):.0f} ms elapsed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=("start", "isolation"), default="start")
    if parser.parse_args().what == "isolation":
        isolation()
    else:
        asyncio.run(start_cost())
