import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.document import Block
from paperlathe.retrieval.quotes import QuoteFinder
from paperlathe.retrieval.values import numbers_in, states

BLOCKS = [
    Block(
        id="b1", kind="paragraph", page=2, text=r"Good ﬁrst values are $\beta_2 = 0.999$, or so."
    ),
    Block(id="b2", kind="equation", page=3, label="1", text=r"y = \frac{a - b}{c}"),
    Block(id="b3", kind="paragraph", page=3, text="We keep 0.125 of the data. 学习率设为0.01。"),
    Block(id="b4", kind="paragraph", page=4, text="We keep 0.125 of the data."),
]
FINDER = QuoteFinder(BLOCKS)


@pytest.mark.parametrize(
    ("quote", "block", "stored"),
    [
        ("good first  VALUES", "b1", "Good ﬁrst values"),
        (r"\beta_{2}=0.999", "b1", r"$\beta_2 = 0.999$"),
        (json.loads(r'"$\beta_2 = 0.999$"'), "b1", r"$\beta_2 = 0.999$"),
        (json.loads(r'"y = \frac{a − b}{c}"'), "b2", r"$y = \frac{a - b}{c}$"),
        ("学习率设为0.01", "b3", "学习率设为0.01"),
    ],
)
def test_a_quote_comes_back_in_the_documents_own_words(quote, block, stored):
    passage = FINDER.find(quote)
    assert (passage.blocks, passage.quote) == ([block], stored)


@pytest.mark.parametrize(
    "quote", ["Bad first values", r"y = \frac{a + b}{c}", "keep 01.25", "", "$ $"]
)
def test_what_the_document_does_not_say_is_not_found(quote):
    assert FINDER.find(quote) is None


def test_a_number_cannot_be_quoted_short():
    passage = FINDER.find("We keep 0.1")
    assert not states(passage.quote, 0.1)
    assert states(passage.quote, 0.125)


def test_a_repeated_quote_is_taken_from_the_block_that_was_named():
    assert FINDER.find("We keep", near=["b4"]).page == 4


@pytest.mark.parametrize("quote", [BLOCKS[1].markdown, json.loads(r'"\frac{a-b}{c} \tag{1}"')])
def test_an_equation_may_be_quoted_with_its_own_tag_only(quote):
    assert FINDER.find(quote).blocks == ["b2"]
    assert FINDER.find(quote.replace("{1}", "{2}")) is None


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet=r"0123456789.,e^{}-/ \$%k×", max_size=30) | st.text(max_size=30))
def test_any_text_can_be_searched_for_numbers_and_quotes(text):
    assert all(isinstance(number, float) for number in numbers_in(text))
    if passage := QuoteFinder([Block(id="b1", kind="paragraph", text=text)]).find(text):
        assert passage.quote in text
