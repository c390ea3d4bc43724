import ast

import pytest

from paperlathe_coder.python.contracts import breaches

CONTRACT = """
import math
RATE: float = 0.1
class Filter:
    size: int
    def step(self, x, *, gain=1.0): ...
def run(xs, rate=0.1): ...
"""
CODE = """
RATE = 0.1
class _Base:
    def step(self, x, *, gain=1.0): return x * gain
class Filter(_Base):
    def __init__(self): self.size = 2
def run(xs, rate=RATE): return [x * rate for x in xs]
def extra(): return 1
"""


def test_code_may_inherit_set_attributes_and_add_names():
    assert breaches(ast.parse(CONTRACT), ast.parse(CODE)) == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("RATE = 0.1", "", "`RATE` is in the contract but not in the code."),
        ("self.size", "self.count", "`Filter.size` is in the contract but not in the code."),
        (
            "xs, rate=RATE",
            "xs, rate",
            "`run` takes (xs, rate), but the contract says (xs, rate=…).",
        ),
        ("return x * gain", "raise NotImplementedError", "`Filter.step` is a stub."),
        ("return [x * rate for x in xs]", "'Later.'", "`run` is a stub."),
    ],
)
def test_each_breach_is_named(old, new, said):
    assert breaches(ast.parse(CONTRACT), ast.parse(CODE.replace(old, new))) == [said]


def test_a_method_that_a_subclass_fills_in_is_no_stub():
    base = "class Model:\n    def loss(self): raise NotImplementedError\n"
    code = f"{base}class Linear(Model):\n    def loss(self): return 1\n"
    assert breaches(ast.parse(base), ast.parse(code)) == []


def test_a_method_that_the_contract_leaves_to_other_modules_is_no_stub():
    code = "class Base:\n    def loss(self):\n        raise NotImplementedError\n"
    contract = 'class Base:\n    def loss(self):\n        "The loss. %s"\n'
    assert not list(breaches(ast.parse(contract % "Subclasses define it."), ast.parse(code)))
    assert list(breaches(ast.parse(contract % ""), ast.parse(code))) == ["`Base.loss` is a stub."]
