import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.document import fenced
from paperlathe.errors import BadReply
from paperlathe_coder.prompting.edits import replaced, whole_files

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
