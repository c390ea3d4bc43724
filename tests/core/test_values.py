import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.retrieval.values import numbers_in, states, with_whole_numbers

# The text, what it states, and what it does not.
FORMS = [
    ("Fifteen percent of the tokens", [0.15, 15], [0.5, 1.5, 0.015]),
    ("twenty-five per cent", [0.25], [20, 5, 0.05]),
    ("one million steps", [1e6], [1, 1e3]),
    ("a million steps", [1e6], [1]),
    ("half a million", [5e5], [0.5, 1e6]),
    ("a quarter of a million", [25e4], [1e6]),
    ("one million two hundred thousand", [1.2e6], [1e6, 2e5, 200]),
    ("two thousand and forty-eight", [2048], [2000, 48]),
    ("two hundred and fifty six units", [256], [2, 200, 56, 6]),
    ("two and three layers", [2, 3], [5]),
    ("five 100-unit layers", [5, 100], [5100]),
    ("5·10−4", [5e-4], [5, 4]),
    ("a stack of six layers", [6], [60]),
    ("sixteen heads, sixty runs", [16, 60], [6]),
    ("half of them", [0.5], [2]),
    ("is halved", [0.5, 2], [1]),
    ("a tenth of the rate", [0.1], [10]),
    ("every tenth epoch", [10], [0.1]),
    ("two-thirds", [2 / 3, 0.666667], [2, 3, 0.67]),
    ("one and a half", [1.5], [1, 0.5]),
    ("zero point nine five", [0.95], [0, 9]),
    ("tenfold cross-validation", [10], [1]),
    ("two dozen", [24], [2, 12]),
    ("someone often weighted", [], [1, 10, 8]),
    ("drop 10% of them", [0.1, 10], [1, 0.01]),
    (r"$2.5\,\%$", [0.025], [0.25]),
    (r"\frac{1}{4}", [0.25], [1, 4]),
    (r"$\tfrac12$", [0.5], [12]),
    (r"\nicefrac{3}{10^{3}}", [0.003], [3]),
    ("1/4", [0.25], [1, 4]),
    ("8/255", [8 / 255], [0.03]),
    ("1½ epochs", [1.5], [5.5]),
    ("an 80/10/10 split", [80, 10], [8]),
    (r"$\epsilon = 10^{-8}$", [1e-8], [10, 8, -8, 1e-7, 1e8]),
    ("10⁻⁸", [1e-8], [10]),
    (r"3 \times 10^{-4}", [3e-4], [3, 1e-4, 3e-3]),
    (r"3 $\times$ 10$^{-4}$", [3e-4], [3]),
    (r"$2.5\cdot10^{5}$", [25e4], [2.5]),
    (r"$5\!\times\!10^{-5}$", [5e-5], [5]),
    ("a rate of 3e-4", [3e-4], [3, 4]),
    (r"$3\mathrm{e}{-4}$", [3e-4], [3, 4]),
    (r"$1e^{-4}$", [1e-4], [1, 4]),
    ("2^{14}", [16384], [2, 14]),
    (r"\mathcal{N}(0, 0.02^2)", [0.02, 0.0004], [2]),
    ("10000^{2i/d}", [10000], [1e8]),
    (r"d^{-0.5}", [-0.5], [5]),
    ("4k steps", [4000], [4, 4e6]),
    ("100K steps", [1e5], [100]),
    ("1M frames, 1.5B tokens", [1e6, 1.5e9], [1, 1.5, 1e3]),
    ("5 models", [5], [5e6]),
    ("4,000 steps", [4000], [4, 0]),
    ("16,384 tokens", [16384], [16, 384]),
    ("4{,}000 steps", [4000], [4]),
    (r"10\,000 and 1 000 000", [1e4, 1e6], [10, 1, 0]),
    ("1,234.5", [1234.5], [1234]),
    ("un taux de 0,001", [0.001], [1]),
    ("{0.1, 0.01}", [0.1, 0.01], [0.001, 1]),
    (r"$\{128,256\}$", [128, 256], [512]),
    ("128, 256 and 512", [128, 256, 512], [128256]),
    (r"$\{1, 3\} \times 10^{-4}$", [1e-4, 3e-4], [2e-4]),
    ("10, 20 or 30%", [0.1, 0.2, 0.3], [0.4]),
    ("0.1–0.5", [0.1, 0.5], [0.3, -0.5]),
    ("10--20k", [1e4, 2e4], [15e3]),
    ("from one to five million", [1e6, 5e6], [5]),
    ("3 layers and 20% dropout", [3, 0.2], [0.03]),
    ("a bias of −1.5", [-1.5], [1.5]),
    (r"$\pm 0.2$", [0.2, -0.2], [2]),
    (r"$d_{\text{model}} = 512$.", [512], []),
    (r"\beta_1 = 0.9", [0.9], [1]),
    ("0.999", [0.999], [0.9, 0.9990001]),
    ("| **28.4** | **41** |", [28.4, 41], [28]),
    ("百分之十五，共3万步，三分之一", [0.15, 3e4, 1 / 3], [5, 3]),
]


@pytest.mark.parametrize(("text", "stated", "wrong"), FORMS)
def test_a_value_is_read_as_papers_write_it(text, stated, wrong):
    assert [value for value in [*stated, *wrong] if states(text, value)] == stated


def test_a_result_may_keep_the_papers_unit():
    assert states("65M parameters", 65, in_any_unit=True)
    assert not states("65M parameters", 6.5, in_any_unit=True)


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("for two", "for two hundred"),
        ("five runs", "twenty-five runs"),
        ("a rate of 3", "a rate of 3 × 10⁻⁴"),
        ("mask 15", "mask 15%"),
    ],
)
def test_a_quote_that_cuts_a_number_short_is_widened(quote, text):
    assert with_whole_numbers(quote, f"Take {text} of them.") == text


ONES = [
    *("", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
    *("eighteen", "nineteen"),
]
TENS = ["", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def spelt(n):
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if n >= size:
            return f"{spelt(n // size)} {name} {spelt(n % size)}".strip()
    return ONES[n] if n < 20 else f"{TENS[n // 10]}-{ONES[n % 10]}".strip("-")


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 999), st.integers(0, 999), st.sampled_from([1, 1000]))
def test_a_whole_number_is_read_in_every_spelling_and_as_nothing_else(high, low, scale):
    n = (high * 1000 + low) * scale
    grouped = f"{n:,}"
    for text in (spelt(n), grouped.replace(",", "{,}"), grouped.replace(",", r"\,"), f"{n / 1e3}k"):
        assert numbers_in(f"We take {text} steps.") == [pytest.approx(n, rel=1e-12)], text


@settings(derandomize=True, deadline=None)
@given(st.integers(11, 99), st.integers(-12, 12))
def test_scientific_notation_states_one_value(digits, power):
    factor = digits / 10
    for text in (rf"${factor} \times 10^{{{power}}}$", f"{factor}e{power}", f"{factor}·10^{power}"):
        assert numbers_in(text) == [pytest.approx(factor * 10.0**power, rel=1e-12, abs=0)], text


PIECES = [*"0159.,e^{}-/ $%k×½²", r"\frac", "one ", "and ", "a ", "half ", "million ", "十", "分之"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_whatever_is_read_is_stated(text):
    assert all(states(text, number) for number in numbers_in(text))
