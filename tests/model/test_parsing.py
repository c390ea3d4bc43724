import contextlib
import json

import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import JsonValue, RootModel

from paperlathe.errors import BadReply
from paperlathe.model import Templates
from paperlathe.model.parsing import join_pieces, parse_json, without_thoughts
from paperlathe.model.sections import Fence, Section, split_sections
from paperlathe.model.tools import calls_in_text

Anything = RootModel[JsonValue]
seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
texts = st.text(st.sampled_from('ab{}[]"\\\n :,é字`'), max_size=12)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)
objects = st.dictionaries(texts, values, min_size=1, max_size=3)


@seeded
@given(
    objects, st.sampled_from(["{}", "Here, in [0, 1):\n```json\n{}\n```\nSee [1].", "So {{x}}: {}"])
)
def test_json_is_found_in_prose(value, around):
    assert parse_json(around.format(json.dumps(value, indent=1)), Anything).root == value


@seeded
@given(objects | st.lists(objects, min_size=1, max_size=2))
def test_no_truncated_json_is_taken_for_a_value(value):
    whole = json.dumps(value)
    for end in range(len(whole)):
        with pytest.raises(BadReply):
            parse_json(whole[:end], Anything)


@seeded
@given(st.text(st.sampled_from("{}[]\"\\:,1au '/\ud800"), max_size=30))
def test_any_text_gives_a_value_or_a_bad_reply(text):
    with contextlib.suppress(BadReply):
        assert parse_json(text, Anything).model_dump_json()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{"a": [1, 2,],}', {"a": [1, 2]}),
        ("{'a': 'b'}", {"a": "b"}),
        (r'{"a": "\alpha \beta \frac \\sum\nnext"}', {"a": "\\alpha \\beta \\frac \\sum\nnext"}),
        (
            r'{"a": "\theta_t \times \nabla \rho\nthen"}',
            {"a": "\\theta_t \\times \\nabla \\rho\nthen"},
        ),
        ('Like {"a": 1}, so: {"a": 1, "b": 2}', {"a": 1, "b": 2}),
    ],
)
def test_whole_but_sloppy_json_is_read(text, value):
    assert parse_json(text, Anything).root == value


def test_deep_nesting_is_a_bad_reply():
    with pytest.raises(BadReply):
        parse_json("[" * 5000 + "]" * 5000, Anything)


def test_only_leading_reasoning_is_removed():
    assert without_thoughts("<think>a</think>\nb") == without_thoughts("a\n</think>\nb") == "b"
    code = '```python\nTEMPLATE = """<think>\n</think>"""\n```'
    assert without_thoughts(code) == code


@pytest.mark.parametrize(
    ("head", "tail", "whole"),
    [
        ("x = 10", "00\n", "x = 1000\n"),
        ("```python\na = 1\n", "```python\nb = 2\n```", "```python\na = 1\nb = 2\n```"),
        ("```python\na = 1\n", "```\nDone.", "```python\na = 1\n```\nDone."),
        ("a = 1\n    return a +", "    return a + b\n", "a = 1\n    return a + b\n"),
        ("[" + "0, " * 30, "0, " * 30 + "]", "[" + "0, " * 60 + "]"),
    ],
)
def test_pieces_join_without_repeats(head, tail, whole):
    assert join_pieces(head, tail) == whole


def test_code_about_tool_calls_is_no_tool_call():
    code = '```python\nS = """\n<tool_call>{"name": "add"}</tool_call>\n"""\n```'
    assert calls_in_text(code, 0) == (code, [])


def test_a_template_fails_on_a_missing_variable():
    with pytest.raises(jinja2.UndefinedError):
        Templates("paperlathe.model").render("again")


@given(
    st.lists(st.sampled_from(["x = 1", "", "```", "  ~~~", "````py", "### FILE b.py"]), min_size=1)
)
def test_a_section_is_written_so_that_it_reads_back_the_same(lines):
    code = "\n".join([*lines, "end\n"])
    section = Section("FILE", "a.py", ["A note."], [Fence("python", code)])
    assert split_sections(section.markdown, ["FILE"])[1:] == [section]
