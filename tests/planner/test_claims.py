import pytest

from paperlathe.errors import BadReply
from paperlathe_planner.claims import DraftClaim, claim_in_table
from paperlathe_planner.grounding import Draft, Grounding
from tests.support.sources import read

PARTS = """# Results

| Method | Accuracy |
| --- | --- |
| Tree | 0.79 |

Continued:

| Method | Accuracy |
| --- | --- |
| Forest | 0.87 |
"""


def test_a_claim_is_found_in_any_part_of_a_table_that_it_names(tmp_path):
    tables = [block for block in read(PARTS, tmp_path)[0].blocks if block.grids]
    for table, (row, value) in zip(tables, [("Tree", 0.79), ("Forest", 0.87)], strict=True):
        draft = DraftClaim(text="", row=[row], column="Accuracy", value=value)
        claim = claim_in_table(draft, tables)
        assert (claim.source.blocks[0], claim.cell.labels) == (table.id, [row])


def test_a_corrected_headline_stays_first(tmp_path):
    document = read(PARTS, tmp_path)[0]
    tables = [block.id for block in document.blocks if block.grids]

    def draft(**values):
        cell = {"text": "", "blocks": tables, "column": "Accuracy"}
        claims = [DraftClaim(name=n, row=[n], value=v, **cell) for n, v in values.items()]
        return Draft(requirements=[], claims=claims)

    grounding = Grounding(document.blocks)
    grounding.take(draft(Forest=0.78, Tree=0.79))
    grounding.take(draft(Forest=0.87))
    assert [claim.id for claim in grounding.kept.claims] == ["Forest", "Tree"]


def test_each_result_in_a_cell_of_several_can_be_claimed_but_no_spread(tmp_path):
    table = "| Method | Best / mean |\n| --- | --- |\n| Tree | 79.5 / 78.25 |\n| Oak | 60.1 ± 0.4 |"
    blocks = read(table, tmp_path)[0].blocks

    def claim(row, value):
        return claim_in_table(DraftClaim(text="", row=[row], value=value), blocks)

    assert [claim("Tree", value).printed for value in (79.5, 78.25)] == ["79.5", "78.25"]
    for row, value in [("Oak", 0.4), ("Oak", 78.25)]:
        with pytest.raises(BadReply, match="does not have"):
            claim(row, value)


def claim_in(tmp_path, head, cell, **draft):
    blocks = read(f"| Method | {head} |\n| --- | --- |\n| Tree | {cell} |", tmp_path)[0].blocks
    return claim_in_table(DraftClaim(**{"text": "", "row": ["Tree"], **draft}), blocks)


@pytest.mark.parametrize(
    ("cell", "value"),
    [("3/4", 3), ("18 / 20", 20), ("1.5 +/- 0.4 / 2.5 +/- 0.2", -0.4), ("1.5 (1/2/3) / 2.5", 2)],
)
def test_a_part_of_a_fraction_or_of_a_spread_is_no_result(tmp_path, cell, value):
    with pytest.raises(BadReply, match="does not have"):
        claim_in(tmp_path, "Solved", cell, value=value)


@pytest.mark.parametrize("named", [{"column": "mean"}, {"text": "The tree's mean score."}])
def test_a_claim_has_the_number_and_the_spread_of_the_measure_that_it_names(tmp_path, named):
    table = tmp_path, "Best / mean", "79 ± 1 / 78 ± 2"
    assert claim_in(*table, value=78, **named).spread == 2
    with pytest.raises(BadReply, match="'mean' is 78 ± 2"):
        claim_in(*table, value=79, **named)
