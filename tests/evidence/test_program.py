"""What the traced quick run shows. One program has every case, so that it runs only once."""

from tests.evidence.example import requirement

CONFIG = """\
[common]
epochs = 50  # implements: R1
width = 64  # implements: R2
depth = 12  # implements: R3

[common.quick]
epochs = 2

[trial]
width = 8
"""
SETTINGS = '''\
"""A docstring and a future import, which must both stay first."""
from __future__ import annotations
from dataclasses import dataclass

BETAS = (0.9, 0.99)  # implements: R4
SIZE = 500  # implements: R5
QUICK_SIZE = 20

@dataclass
class Recipe:
    decay: float = 0.3  # implements: R6
    noise: float = 0.7  # implements: R7
'''
MAIN = """\
import argparse, multiprocessing, tomllib
from pathlib import Path
from lab.settings import BETAS, QUICK_SIZE, SIZE, Recipe

class Smoother:
    def __init__(self, keep):
        self._keep = keep
    def __call__(self, x):
        return x * self._keep

def used(x):
    return x + 1  # implements: R9, R14
def overwritten(x):
    return x + 2  # implements: R10
def in_place(xs):
    xs[0] += 1  # implements: R11
    return xs
def switched_off(x, on=False):
    if on:  # implements: R12
        x = x * 2
    return x
def in_a_child(x):
    return x + 3  # implements: R13
def half_used(x):
    return x + 4  # implements: R14

def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--step-size", default=0.125)  # implements: R8
    args = parser.parse_args()
    tables = tomllib.loads(Path(__file__).with_name("config.toml").read_text())
    settings = tables["common"] | tables["trial"] | tables["common"]["quick"]
    print(f"depth {settings['depth']}")
    count = QUICK_SIZE if args.quick else SIZE
    first, second = BETAS
    recipe = Recipe(noise=0.1)
    total = sum(range(settings["epochs"])) + settings["width"] + count + first * second
    total += Smoother(recipe.decay)(total) + recipe.noise * args.step_size
    extra = overwritten(total)
    extra = switched_off(used(total))
    in_place([extra])
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(in_a_child, [1]))

if __name__ == "__main__":
    main()
"""
FILES = {
    "reproduce.sh": b'exec "$PYTHON" -m lab.main "$@"\n',
    "src/lab/__init__.py": b"",
    "src/lab/config.toml": CONFIG.encode(),
    "src/lab/settings.py": SETTINGS.encode(),
    "src/lab/main.py": MAIN.encode(),
}
VALUES = [50, 64, 12, 0.99, 500, 0.3, 0.7, 0.125]
REQUIREMENTS = [
    *(requirement(f"R{n}", "hyperparameter", value) for n, value in enumerate(VALUES, 1)),
    *(requirement(f"R{n}") for n in range(9, 15)),
]


async def test_the_program_must_run_the_code_and_use_the_value(harness):
    observed = await harness.observe(FILES, REQUIREMENTS, {})
    assert observed.failure is None
    failed = {id: check.detail for id, check in observed.checks.items() if check.result != "passed"}
    assert failed == {
        "R2": "The quick run does not compute with 64, but with 8.",
        "R3": "The quick run does not compute with 12.",
        "R7": "The quick run does not compute with 0.7, but with 0.1.",
        "R10": "The quick run executes `overwritten` in src/lab/main.py, but the result is "
        "dropped at src/lab/main.py:40.",
        "R12": "The quick run never executes the marked code of `switched_off` in src/lab/main.py.",
        "R14": "The quick run never executes the marked code of `half_used` in src/lab/main.py.",
    }
    assert observed.checks["R1"].detail == "The quick run uses 2, declared for quick mode."


async def test_a_quick_run_that_fails_shows_nothing(harness):
    files = FILES | {"src/lab/config.toml": b"not toml"}
    observed = await harness.observe(files, REQUIREMENTS, {})
    assert "TOMLDecodeError" in observed.failure
    assert {check.result for check in observed.checks.values()} == {"failed"}
