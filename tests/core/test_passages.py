import pytest

from paperlathe.document import Block, Document
from paperlathe.retrieval.passages import Passages

ROWS = [
    ("head", "heading", "3.2 Updates", None),
    ("lead", "paragraph", "The momentum is smoothed by", None),
    ("e3", "equation", "m = b m + g", "3"),
    ("e4a", "equation", "v = g^2", "4a"),
    ("table", "table", "| rate |", "Table 2"),
    ("where", "paragraph", "where b is the decay.", None),
    ("next", "heading", "4 Trials", None),
    ("cites", "paragraph", "Table 2 lists the rates.", None),
    ("steps", "algorithm", "loop", "Algorithm 1"),
    ("e30", "equation", "z = 1", "30"),
]
BLOCKS = [Block(id=id_, kind=kind, text=text, label=label) for id_, kind, text, label in ROWS]
PASSAGES = Passages(Document(title="T", blocks=BLOCKS))


def ids(blocks):
    return " ".join(block.id for block in blocks)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("see Eq. 3.", "e3"),
        ("Equation (3)", "e3"),
        ("由式（3）可得", "e3"),
        ("Eqs. (3)-(4)", "e3 e4a"),
        ("equations 4a and 30", "e4a e30"),
        ("table 2, then Alg. 1", "table steps"),
        ("如表2所示", "table"),
        ("Section 3.2", "head lead e3 e4a table where"),
        ("第4节", "next cites steps e30"),
        ("a stable 2 and freq 3", ""),
        ("Eq. 9", ""),
    ],
)
def test_mentions(text, found):
    assert ids(PASSAGES.mentioned(text)) == found


def test_a_mention_ranks_above_matching_words():
    assert ids(PASSAGES.search("momentum in Algorithm 1", 1)) == "steps"
    assert "e3" in ids(PASSAGES.search("smoothing momentum", 3))


def test_an_equation_comes_with_its_sentence_across_a_float():
    assert ids(PASSAGES.around(["e3", "unknown"])) == "lead e3 where"


def test_a_table_comes_with_the_prose_that_cites_it():
    assert ids(PASSAGES.around(["table"])) == "table cites"
