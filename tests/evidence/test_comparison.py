"""Second readings against real code, in the sandbox."""

from textwrap import dedent

import pytest

from paperlathe.plan import Passage, Requirement
from paperlathe_coder.python.comparer.draw import Draw
from paperlathe_coder.second_reading.comparison import Comparison, compare
from paperlathe_coder.second_reading.kept import check_kept, files_to_keep, readings_in
from paperlathe_coder.second_reading.results import Reading
from tests.evidence.example import requirement

CODE = b"""\
import numpy as np

def normalise(x, eps=1e-8):
    centred = x - x.mean(axis=1, keepdims=True)
    return centred / np.sqrt(x.var(axis=1, keepdims=True) + eps)  # implements: R1

class Momentum:
    def __init__(self, beta):
        self.beta, self.velocity = beta, 0.0

    def step(self, gradient):  # implements: R2
        self.velocity = self.beta * self.velocity + (1 - self.beta) * gradient
        return self.velocity

def noisy(rng, mean, variance):
    return mean + np.sqrt(variance) * rng.normal(size=2)  # implements: R3

def hinge(x):
    if x > 100:
        return 2 * x  # implements: R4
    return 3 * x  # implements: R4

def gram(x, checks=False):
    if checks and len(x) != len(x[0]):
        raise ValueError("It has the wrong shape.")
    return x @ x  # implements: R5
"""
NORMALISE = """
    import numpy as np
    def inputs(draw):
        return {"x": draw.array(draw.size(), draw.size()), "eps": draw.number(0.1, 0.9)}
    def expected(x, eps):
        return [[(v - np.mean(row)) / np.sqrt(np.var(row) + eps) for v in row] for row in x]
    def actual(x, eps):
        from p.m import normalise
        return normalise(np.array(x), eps)
"""
MOMENTUM = """
    def inputs(draw):
        return {"beta": draw.number(0, 1), "gradients": draw.array(3)}
    def expected(beta, gradients):
        return sum((1 - beta) * beta**age * g for age, g in enumerate(reversed(gradients)))
    def actual(beta, gradients):
        from p.m import Momentum
        return list(map(Momentum(beta).step, gradients))[-1]
"""
NOISY = """
    import random
    import numpy as np
    def inputs(draw):
        return {"mean": draw.number(), "variance": draw.number(2, 4)}
    def expected(mean, variance, seed):
        rng = random.Random(seed)
        return [rng.gauss(mean, variance**0.5) for _ in range(2)]
    def actual(mean, variance, seed):
        from p.m import noisy
        return noisy(np.random.default_rng(seed), mean, variance)
"""
HINGE = """
    def inputs(draw):
        return {"x": draw.number()}
    def expected(x):
        return 3 * x
    def actual(x):
        from p.m import hinge
        return hinge(x)
"""
GRAM = """
    import numpy as np
    def inputs(draw):
        return {"x": draw.array(draw.size(), draw.size())}
    def expected(x):
        return np.array(x) @ np.array(x).T
    def actual(x):
        from p.m import gram
        return gram(np.array(x))
"""
CALL = "return hinge(x)"
AGREES = "agrees"
CASES = {
    "arrays": (1, NORMALISE, AGREES),
    "float32": (1, NORMALISE.replace("np.array(x)", "np.array(x, np.float32)"), AGREES),
    "a class with state": (2, MOMENTUM, AGREES),
    "draws in another order": (3, NOISY, AGREES),
    "epsilon outside the root": (1, NORMALISE.replace("(row) + eps)", "(row)) + eps"), "differs"),
    "another axis": (1, NORMALISE.replace("np.array(x), eps)", "np.array(x).T, eps).T"), "differs"),
    "a lost factor": (2, MOMENTUM.replace("(1 - beta) * ", ""), "differs"),
    "variance for deviation": (3, NOISY.replace("variance**0.5", "variance"), "differs"),
    "NaN from the code alone": (1, NORMALISE.replace("(x), eps)", "(x), -99)"), "differs"),
    "it calls the code": (
        4,
        HINGE.replace("return 3 * x", "return actual(x)"),
        "No module named 'p'",
    ),
    "it never calls the code": (4, HINGE.replace(CALL, "return expected(x)"), "never runs"),
    "it discards the code's result": (
        4,
        HINGE.replace(CALL, "return [hinge(x), expected(x)][1]"),
        "No deliberate fault",
    ),
    "it returns nothing": (4, HINGE.replace("return 3 * x", "pass"), "no finite number"),
    "it returns an empty list": (4, HINGE.replace("3 * x", "[]"), "no finite number"),
    "NaN on both sides": (
        4,
        HINGE.replace("3 * x", "[x, float('nan')]").replace(CALL, "return [x, hinge(1e999 * 0)]"),
        "NaN",
    ),
    "its inputs are typed in": (4, HINGE.replace("draw.number()", "1.0"), "same values"),
    "the code refuses them": (4, HINGE.replace(CALL, "return hinge([x])"), "TypeError"),
    "the code trips over their shapes": (5, GRAM, "differs"),
    "the code checks their shapes": (5, GRAM.replace("(x))", "(x), True)"), "wrong shape"),
    "the reading trips over a shape": (5, GRAM.replace("(x))", "(x).reshape(99))"), "reshape"),
    "it ends its process": (4, HINGE.replace("return 3 * x", "import os; os._exit(0)"), "ended"),
    "it does not parse": (4, HINGE.replace("3 * x", "3 *"), "SyntaxError"),
    "a branch is not reached": (4, HINGE, "unreached hinge"),
}


def outcome(found):
    if found.fault or found.difference:
        return found.fault or "differs"
    return f"unreached {found.unreached[0]}" if found.unreached else AGREES


async def test_readings_agree_differ_or_say_why_they_show_nothing(harness, subtests):
    code, sources = CODE.decode(), {}
    for at, (name, (marked, source, _)) in enumerate(CASES.items(), 10):
        code = code.replace(f"implements: R{marked}", f"implements: R{marked}, R{at}")
        sources[name] = (f"R{at}", dedent(source))
    passage = Passage(blocks=[], quote="")
    requirements = [
        Requirement(id=id, kind="equation", text="", source=passage) for id, _ in sources.values()
    ]
    files = {"src/p/__init__.py": b"", "src/p/m.py": code.encode()}
    runtime = harness.sandbox, harness.environment
    found = await compare(runtime, files, requirements, dict(sources.values()))
    for name, (_, _, wanted) in CASES.items():
        with subtests.test(name):
            assert wanted in outcome(found[sources[name][0]])


async def test_a_kept_difference_stands_until_the_two_agree(harness):
    differs, renamed = Comparison(difference="It is\n2."), HINGE.replace("import h", "import oldh")
    readings = {
        "R4": Reading(source=dedent(renamed), comparison=differs),
        "R3": Reading(source=dedent(renamed), comparison=Comparison(count=40)),
        "R2": Reading(source=dedent(MOMENTUM), comparison=differs),
    }
    files = {"src/p/__init__.py": b"", "src/p/m.py": CODE, **files_to_keep(readings)}
    requirements = list(map(requirement, readings))
    assert readings_in(files, requirements)["R4"].source == readings["R4"].source
    checks = await check_kept((harness.sandbox, harness.environment), files, requirements)
    assert [each.result for each in checks.values()] == ["failed", "not_applicable", "passed"]
    assert "It is 2. The two could not be compared again: ImportError" in checks["R4"].detail


@pytest.mark.parametrize("seed", range(20))
def test_drawn_inputs_are_generic(seed):
    draw = Draw(seed)
    sizes = [draw.size() for _ in range(8)]
    assert len(set(sizes)) == 8 and min(sizes) > 1
    values = draw.array(200, low=0, high=1)
    assert min(abs(value - special) for value in values for special in (0, 0.5, 1)) > 0.01
    assert Draw(seed).array(2, 3) == Draw(seed).array(2, 3) != Draw(seed + 1).array(2, 3)
