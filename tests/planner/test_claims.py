import pytest

from paperlathe.plan import Passage
from paperlathe_planner.claims import DraftClaim, claim_of


@pytest.mark.parametrize(
    ("text", "value", "printed"),
    [
        ("an F1 of 1.00", 1, "1.00"),
        ("As Table 2 shows, the RMSE is 2.00", 2, "2.00"),
        ("an accuracy of 84.9%", 0.849, "84.9"),
        ("a log-likelihood of −2.46 ±0.25", -2.46, "−2.46"),
        ("half of them", 0.5, ""),
    ],
)
def test_the_printed_digits_are_those_of_the_result(text, value, printed):
    source = Passage(blocks=[], quote=text)
    assert claim_of(DraftClaim(text="", value=value), source, text).printed == printed
