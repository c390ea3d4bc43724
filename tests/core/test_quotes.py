import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.document import Block
from paperlathe.retrieval.quotes import QuoteFinder, numbers_in, states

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


@pytest.mark.parametrize(
    ("quote", "value"),
    [
        (r"$\epsilon = 10^{-8}$", 1e-8),
        ("10⁻⁸", 1e-8),
        (r"3 \times 10^{-4}", 3e-4),
        ("a rate of 3e-4", 3e-4),
        ("4,000 steps", 4000),
        ("4{,}000 steps", 4000),
        ("100K steps", 100_000),
        ("drop 10% of them", 0.1),
        (r"\frac{1}{4}", 0.25),
        ("a stack of six layers", 6),
        ("2^{10}", 1024),
        ("a bias of −1.5", -1.5),
        (r"$d_{\text{model}} = 512$.", 512),
        (r"d^{-0.5}", -0.5),
    ],
)
def test_numbers_are_read_as_papers_write_them(quote, value):
    assert states(quote, value)


@pytest.mark.parametrize(
    ("quote", "value"),
    [(r"\beta_1 = 0.9", 1), ("0.999", 0.9), ("10^{-8}", 10), ("10^{-8}", 1e-7), ("5 models", 5e6)],
)
def test_a_number_that_is_not_stated_is_refused(quote, value):
    assert not states(quote, value)


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet=r"0123456789.,e^{}-/ \$%k×", max_size=30) | st.text(max_size=30))
def test_any_text_can_be_searched_for_numbers_and_quotes(text):
    assert all(isinstance(number, float) for number in numbers_in(text))
    if passage := QuoteFinder([Block(id="b1", kind="paragraph", text=text)]).find(text):
        assert passage.quote in text
