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


COMPILING = """\
import inspect, textwrap

RATE = 0.3  # implements: R1

class Network:
    def forward(self, x, rate=RATE):
        for _ in range(2):
            x = x * rate  # implements: R2
        return x

compiled = {"RATE": RATE}
exec(textwrap.dedent(inspect.getsource(Network.forward)), compiled)
assert compiled["forward"](None, 2.0) == Network().forward(2.0)
print(Network().forward(3.0))
"""


async def test_code_that_is_compiled_from_its_source_as_by_torchscript_is_traced(harness):
    files = {path: FILES[path] for path in ("reproduce.sh", "src/lab/__init__.py")}
    files["src/lab/main.py"] = COMPILING.encode()
    requirements = [requirement("R1", "hyperparameter", 0.3), requirement("R2")]
    observed = await harness.observe(files, requirements, {})
    assert observed.failure is None
    assert [check.result for check in observed.checks.values()] == ["passed", "passed"]


PARTS = """\
import math, tomllib
from pathlib import Path

ROOT = math.sqrt(2 / math.pi)  # implements: R1
IGNORED = math.sqrt(3 / math.pi)  # implements: R2
NOISE = 0.3  # implements: R3

def corrected(m, correct=False):  # implements: R7, R8
    m = m * 0.9
    if correct:
        m = m / 0.1
    return m
def left_early(m, raw=True):  # implements: R9
    m = m * 0.9
    if raw:
        return m
    return m / 0.1
def sound(m, nesterov=False, decay=0, mask=None, on=True):  # implements: R10
    if nesterov:
        m = m * 2
    else:
        m = m * 3
    if decay:
        m -= decay * m
    if mask is not None:
        m = m + mask
    large = m > 1000
    if on:
        if large:
            m = m / 10
    return m
def noisy(x, noise=NOISE):
    return x * noise

trial = tomllib.loads(Path(__file__).with_name("config.toml").read_text())["trial"]
total = ROOT * trial["width"] + (trial["loss"] == "hinge")
print(noisy(total, 0.1) + corrected(1) + left_early(1) + sound(1))
"""
TRIAL = """\
[trial]  # implements: R4
width = 8
loss = "hinge"

[other]  # implements: R5
width = 8
depth = 3

[third]
width = 16  # implements: R6
"""


async def test_settings_must_be_used_and_no_switch_may_keep_part_of_a_formula_off(harness):
    files = FILES | {"src/lab/main.py": PARTS.encode(), "src/lab/config.toml": TRIAL.encode()}
    del files["src/lab/settings.py"]
    texts = {"R8": "Optionally, the bias is corrected."}
    wanted = [requirement(f"R{n}", text=texts.get(f"R{n}", "A formula.")) for n in range(1, 11)]
    checks = (await harness.observe(files, wanted, {})).checks
    assert {id: check.detail for id, check in checks.items() if check.result != "passed"} == {
        "R2": "The quick run never uses `IGNORED`.",
        "R3": "The quick run only ever calls `noisy` with noise = 0.1, and the paper gives 0.3.",
        "R5": "The quick run never uses `depth`.",
        "R6": "The quick run does not compute with 16, but with 8.",
        "R7": "The quick run never executes src/lab/main.py:11, because of the switch `correct`.",
        "R9": "The quick run never executes src/lab/main.py:17, because of the switch `raw`.",
    }
