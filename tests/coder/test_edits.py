import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.document import fenced
from paperlathe.errors import BadReply
from paperlathe.model.sections import split_sections
from paperlathe_coder.prompting.edits import edited, replaced, whole_files

CODE = "def f(x):\n    if x:\n        y = x + 1\n        return y\n    return 0\n"


@pytest.mark.parametrize(
    "reply",
    [
        "### FILE src/p/a.py\n```python\nx = 1\n```",
        "Here it is.\r\n\r\n## File: `src/p/a.py`\r\n\r\n```py\r\nx = 1\r\n```\r\nDone!",
        "**FILE a.py**\n~~~\nx = 1\n~~~\n",
        "Sure:\n```python\nx = 1\n```",
    ],
)
def test_a_file_is_found_however_the_reply_is_dressed(reply):
    assert whole_files(reply, ["src/p/a.py"]) == {"src/p/a.py": b"x = 1\n"}


@pytest.mark.parametrize(
    "reply", ["All done!", "### FILE ../../a.py\n```\nx\n```", "### FILE src/p/a.py\n```\nx = ("]
)
def test_a_reply_without_the_whole_file_is_refused(reply):
    with pytest.raises(BadReply):
        whole_files(reply, ["src/p/a.py"])


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["```", "````py", "### FILE b.py", "  x = 1", "~~~", "é"]), min_size=1)
)
def test_whatever_a_fence_holds_comes_out_unchanged(lines):
    text = "\n".join(lines) + "\n"
    assert whole_files(f"### FILE a.py\n{fenced(text)}", ["a.py", "b.py"]) == {
        "a.py": text.encode()
    }


@pytest.mark.parametrize(
    ("search", "replacement"),
    [
        ("        y = x + 1\n", "        y = x - 1\n"),
        ("y = x+1\nreturn y\n", "y = x - 1\nreturn y\n"),
        ("            y = x + 1  \n", "            y = x - 1\n"),
        ("x + 1", "x - 1"),
    ],
)
def test_an_edit_tolerates_white_space(search, replacement):
    assert replaced(CODE, search, replacement) == CODE.replace("+", "-")


def test_a_miss_shows_the_nearest_lines():
    with pytest.raises(BadReply, match=r"nearest are:\n```\n        y = x \+ 1"):
        replaced(CODE, "        y = x + 2\n", "")


def test_an_ambiguous_edit_is_refused():
    with pytest.raises(BadReply, match="occur 2 times"):
        replaced("a = 1\nb = 2\na = 1\n", "a = 1\n", "a = 3\n")


def pair(search, replacement, n=7):
    return f"{'<' * n} SEARCH\n{search}{'=' * n}\n{replacement}{'>' * n} REPLACE\n"


def applied(text, body, keyword="EDIT", fence=fenced):
    return edited(text, split_sections(f"### {keyword} a.py\n{fence(body)}", [keyword])[1])


def test_an_underline_in_the_searched_text_is_no_divider():
    old, new = "Usage\n=====\nx = 1\n", "Usage\n=====\nx = 2\n"
    assert applied(f"a\n{old}b\n", pair(old, new)) == f"a\n{new}b\n"


def test_a_new_underline_may_be_as_long_as_the_divider():
    assert applied("x\n", pair("x\n", "Returns\n=======\nx\n")) == "Returns\n=======\nx\n"


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("Returns\n=======\nx\n", pair("Returns\n=======\nx\n", "y\n")),
        ("Usage\n=====\nx\n", "<<<<<<< SEARCH\nUsage\n=====\nx\n>>>>>>> REPLACE\n"),
        ("x\n", pair("x\n", "y\n=======\n")),
        ("x\n", pair("x\n", "y\n>>>>>>> REPLACE\nz\n")),
        ("x\ny\n", pair("x\n", "z\n") + "<<<<<<< SEARCH\ny\n=======\n"),
    ],
)
def test_markers_that_can_be_read_in_two_ways_are_refused(text, body):
    with pytest.raises(BadReply, match="Nothing was changed"):
        applied(text, body)


def test_a_fence_that_cuts_an_edit_in_two_is_refused():
    with pytest.raises(BadReply):
        applied("x\n", pair("x\n", "```\ny\n```\n"), fence="```\n{}```".format)


def test_a_whole_file_may_show_an_edit():
    text = "How to edit:\n" + pair("a\n", "b\n")
    assert applied(text, f"New.\n{text}", "FILE") == f"New.\n{text}"


MARKER_LIKE = ["=====", "=======", "==========", "<<<<<<< SEARCH", ">>>>>>> REPLACE", "```", "a"]
LINES = st.lists(st.sampled_from(MARKER_LIKE).map("{}\n".format), max_size=4).map("".join)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(LINES, LINES, LINES)
def test_an_edit_is_exact_or_refused_and_longer_markers_always_work(before, old, new):
    text, wanted = f"{before}start\n{old}end\n", f"{before}{new}end\n"
    assert applied(text, pair(f"start\n{old}", new, 12)) == wanted
    try:
        result = applied(text, pair(f"start\n{old}", new))
    except BadReply:
        return
    assert result == wanted
