import ast
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe_coder.evidence.mutants import choose_mutants
from paperlathe_coder.python.marks import find_marks
from tests.evidence.example import CODE, requirement


def edits(text, id="R1", count=100):
    return choose_mutants(requirement(id), find_marks({"src/a.py": text.encode()})[id], count)


def function(body):
    return "def f(x, y):  # implements: R1\n" + textwrap.indent(body, "    ") + "\n"


def changed(body):
    return {edit.diff.rpartition("\n+ ")[2] for edit in edits(function(body))}


def test_every_kind():
    assert changed("if x < y:\n    return -x + 2.0") == {
        "if x >= y:",
        "return x + 2.0",
        "return -x - 2.0",
        "return -x + 1.0",
        "return (-x + 2.0) * 1.01",
    }


@pytest.mark.parametrize(
    "body",
    [
        "if x < 0:\n    raise ValueError(x + 1)",
        "assert x > 0, x * 2",
        "logger.info('%s', x + 1)",
        "if x % 10 == 0:\n    print(x * 2)",
        "z: Literal[3] = 'a' + y",
        "z = np.zeros((x + 1, 3))",
        "z = x[y - 1]",
        "z = x.reshape(-1, 2 * y)",
        "return None",
    ],
)
def test_what_is_left_alone(body):
    assert changed(body) == set()


@pytest.mark.parametrize(
    ("body", "equivalent"),
    [
        ("return x * 1", "return x / 1"),
        ("return x + 0", "return x - 0"),
        ("return np.exp(x - x.max())", "return np.exp(x + x.max())"),
        ("w = g(x)\nreturn w / w.sum()", "w = g(x) * 1.01"),
        ("d = g(x)\nreturn d.argmin()", "d = g(x) * 1.01"),
        ("return np.where(x, y, -1e9)", "return np.where(x, y, -500000000.0)"),
    ],
)
def test_no_equivalent_mutant(body, equivalent):
    assert equivalent not in changed(body)


def test_statements_marked_for_others_are_theirs():
    assert not {32, 35} & {edit.line for edit in edits(CODE, "R4")}
    assert {edit.line for edit in edits(CODE, "R2")} == {32}


def test_an_algorithm_made_of_marked_equations_takes_them_all():
    assert changed("return x + y  # implements: R2") >= {"return x - y  # implements: R2"}


def test_a_small_term_is_always_tried():
    (edit,) = edits(function("z = x * y + 3\nreturn z / (y + eps)"), count=1)
    assert "(y - eps)" in edit.text


def test_the_choice_is_spread_and_outlives_edits_elsewhere():
    chosen = edits(CODE, "R4", 6)
    assert len({edit.line for edit in chosen}) == 6
    moved = edits("import os\n\n" + CODE, "R4", 6)
    assert [edit.diff for edit in moved] == [edit.diff for edit in chosen]


OPERATORS = ["+", "-", "*", "/", "**", "//", "<", "==", "not in", "and", "# é + -\n+"]
FORMS = [
    "(-{})",
    "(not {})",
    "max({}, y)",
    "({}).sum(-1)",
    "[{}, 1]",
    "g(a={})",
    "({} if x else y)",
]
EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "β", "0", "1", "2.5", "'é'", "y.z", "y[0]"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(OPERATORS), inner)
        | st.builds(str.format, st.sampled_from(FORMS), inner)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["return {}", "é = {}", "x -= {}", "while {}: x = 1"]), EXPRESSIONS)
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_every_mutant_compiles_and_differs_in_one_place(form, expression):
    text = function(f"a = None\n{form.format(expression)}\nb = None")
    original = ast.parse(text).body[0].body
    found = edits(text)
    assert len({edit.text for edit in found}) == len(found)
    for edit in found:
        compile(edit.text, "a.py", "exec")
        pairs = zip(original, ast.parse(edit.text).body[0].body, strict=True)
        assert [ast.dump(a) != ast.dump(b) for a, b in pairs] == [False, True, False]
