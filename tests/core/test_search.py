import math

import pytest

from paperlathe.retrieval.search import Index

TEXTS = [
    "The optimizer updates its moving averages.",
    "def parseHTTPResponse(raw_bytes)",
    "本文提出一种注意力机制",
    r"We set $\beta_2 = 0.999$",
    "Schrödinger's equation",
    "",
]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("updating an average", 0),
        ("http response", 1),
        ("parse_http_response", 1),
        ("rawBytes", 1),
        ("注意力", 2),
        ("β", 3),
        ("schrodinger", 4),
    ],
)
def test_finds(query, best):
    assert [number for number, _ in Index(TEXTS).search(query, 5)] == [best]


def test_the_score_is_bm25():
    [(_, score)] = Index(["cat cat dog", "dog"]).search("cat", 5)
    assert score == pytest.approx(math.log(2) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2)))


def test_ties_keep_their_order_and_the_limit_holds():
    assert [number for number, _ in Index(["cat"] * 5).search("cat", 3)] == [0, 1, 2]


@pytest.mark.parametrize("texts", [[], [""], TEXTS])
def test_no_match_gives_nothing(texts):
    assert Index(texts).search("the zebra (", 5) == []
