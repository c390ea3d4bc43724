import pytest

from paperlathe_coder.python.definitions import Package
from paperlathe_coder.python.marks import find_marks

HELPERS = b"SCALE = 3\ndef inner(x): return SCALE * x\ndef outer(x): return inner(x)\ndef idle(): 1"


@pytest.mark.parametrize(
    ("statement", "call"),
    [
        ("from p.helpers import outer", "outer"),
        ("from p.helpers import outer as other", "other"),
        ("from p import helpers", "helpers.outer"),
        ("from . import helpers", "helpers.outer"),
        ("from .helpers import outer", "outer"),
        ("import p.helpers", "p.helpers.outer"),
        ("import p.helpers as h", "h.outer"),
    ],
)
def test_helpers_are_followed_through_any_import(statement, call):
    code = f"{statement}\nclass A:\n  def f(self, x):\n    return {call}(x)  # implements: R1\n"
    files = {"src/p/helpers.py": HELPERS, "src/p/a.py": code.encode()}
    package = Package(files)
    used = package.used_by(package.holding(find_marks(files)["R1"]))
    assert [each.name for each in used] == ["A", "outer", "inner", "SCALE"]
