"""Tells a table's heads, sections and row labels from its data."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from paperlathe.tables.numbers import LONGEST_NUMBER, is_numeric, read_number
from paperlathe.tables.raw import RawCell

MAX_HEAD_ROWS = 5
MAX_LABEL_COLUMNS = 6
GROUP_ROWS = 1.5
"""Labels that have so many rows each, on average, name groups."""
TOLD_APART = 0.25
"""A column names the rows if this share of them would otherwise have the labels of another."""
ROUND_DIGITS = 2
"""Settings are chosen with so many significant digits at most, and results are given with more."""
MOSTLY = 0.75
REPEATED = 0.6
"""Settings come again, so at most this share of them differ. Results nearly all do."""
MOST_SETTINGS = 2
"""More columns of round numbers beside each other are likelier to be counts."""
MISSING = re.compile(
    r"(\$\\mathrm\{)?(n\.[ad]\.|N\.A\.|NaN|N/?A|n/a|OOM|[Rr]ef(erence|erent)?|N[DRS]|ns)(?!\w)"
)
"""What stands in a result's place."""
SETTING = re.compile(r"\b(param(eter)?|size|bit|rank|ratio|sparsity|budget|shot)s?\b", re.I)
"""Heads of numbers that are chosen, however fine they are."""
DASHES = frozenset(["-", "–", "—", "−", "$-$"])
CITATION = re.compile(r"\[\d{1,3}(, ?\d{1,3})*\]")
OPENING_DECIMAL = re.compile(r"(\w+: )?[$<> ]*[-−]?\d*\.\d+[$%]*([,; ^\\*(]|$)")
"""A result with words after it, as in `67.7, SD = 9.6`."""

Rows = Sequence[Sequence[RawCell]]
"""For each row, the cells that cover it, from left to right."""


def by_row(cells: Sequence[RawCell], height: int) -> list[list[RawCell]]:
    rows: list[list[RawCell]] = [[] for _ in range(height)]
    for cell in sorted(cells, key=lambda cell: cell.column):
        for row in cell.rows:
            rows[row].append(cell)
    return rows


def is_measurement(text: str) -> bool:
    """Heads may be whole numbers, as years and sizes are, but seldom decimals."""
    return is_numeric(text) and ("." in text.rstrip(".") or "±" in text or "\\pm" in text)


def count_head_rows(rows: Rows, rules: Collection[int]) -> int:
    """The heads end at the first rule that no group head stands on, or else with the first row
    that has no group head."""
    if len(rows) < 2:
        return len(rows)
    count, limit = 1, min(MAX_HEAD_ROWS, len(rows) - 1)
    while count < limit and _leads_on(rows, count, rules):
        count += 1
    ruled = min((rule for rule in rules if count <= rule <= limit), default=count)
    between = [cell for row in rows[count:ruled] for cell in row]
    numbers_follow = any(is_numeric(cell.text) for row in rows[ruled:] for cell in row[1:])
    if numbers_follow and not any(is_numeric(cell.text) for cell in between):
        count = ruled
    while count > 1 and len(rows[count - 1]) == 1 and rows[count - 1][0].column == 0:
        count -= 1
    return count


def _leads_on(rows: Rows, count: int, rules: Collection[int]) -> bool:
    """Whether the row after the first `count` is a row of heads too."""
    above, below = rows[count - 1], rows[count]
    if any(cell.row < count for cell in below):
        return True
    divided = [
        group
        for group in above
        if sum(cell.column in group.columns for cell in below) > 1
        and (group.column > 0 or len(above) == 1 or count not in rules)
    ]
    named = below[0].column == 0 and above[0].column == 0 and len(above) > 1
    numbers = is_numeric if count in rules else is_measurement
    return bool(divided) and not (named and any(numbers(cell.text) for cell in below[1:]))


def find_sections(rows: Rows, head_rows: int, width: int) -> set[RawCell]:
    """Text that has a row to itself, over rows that it names."""
    sections = set()
    for row, cells in enumerate(rows[head_rows:-1], head_rows):
        cell = cells[0]
        if len(cells) > 1 or cell.row_span > 1 or cell.row != row or width < 2:
            continue
        if cell.column_span > 1 or (cell.column == 0 and not is_measurement(cell.text)):
            sections.add(cell)
    return sections


def count_label_columns(heads: Sequence[RawCell], body: Sequence[RawCell], width: int) -> int:
    """The first column, the columns of words between it and the first of numbers, and columns of
    whole numbers that share a group head with it."""
    columns: list[list[str]] = [[] for _ in range(width)]
    for cell in body:
        if any(map(str.isalnum, cell.text)) and not MISSING.match(cell.text):
            columns[cell.column].append(cell.text)
    lone = len({cell.row for cell in body}) == 1 and all(is_measurement(c.text) for c in body)
    if width < 2 or lone or all(_has_spread(text) for text in columns[0] or [""]):
        return 0
    numeric = (
        at for at, texts in enumerate(columns) if 2 * sum(map(_is_result, texts)) > len(texts)
    )
    # Where the first column holds only sections, the second names the rows.
    skipped = width > 2 and not any(cell.column == 0 for cell in body)
    first = next((at for at in numeric if at > skipped), 1)
    # A column that has only dashes is one of results that are all missing.
    while first > 1 and all(c.text in DASHES for c in body if c.column == first - 1):
        first -= 1
    for head in heads:
        settings = [text for column in columns[: head.column_span] for text in column]
        if (
            head.column == 0
            and head.column_span < width - 1
            and not any(map(is_measurement, settings))
        ):
            divided = sum(o.row > head.row and o.column in head.columns for o in heads) > 1
            first = (
                max(first, head.column_span) if divided and not find_pairs(heads, body) else first
            )
    return first if first <= MAX_LABEL_COLUMNS else 1


def _is_result(text: str) -> bool:
    if CITATION.fullmatch(text):
        return False
    return is_numeric(text) or OPENING_DECIMAL.match(text) is not None


def find_pairs(heads: Sequence[RawCell], body: Sequence[RawCell]) -> dict[int, int]:
    """Where several heads each stand over a column of names and then columns of numbers, the
    column of names for each of their columns."""
    texts: dict[int, list[bool]] = {}
    for cell in body:
        if any(map(str.isalnum, cell.text)) and not MISSING.match(cell.text):
            texts.setdefault(cell.column, []).append(_is_result(cell.text))
    numeric = {at for at, results in texts.items() if 2 * sum(results) > len(results)}
    worded = texts.keys() - numeric
    spans = {
        head.columns
        for head in heads
        if head.column_span > 1 and head.column in worded and numeric.issuperset(head.columns[1:])
    }
    return {at: span.start for span in spans for at in span} if len(spans) > 1 else {}


def find_later_labels(
    heads: Sequence[RawCell], body: Sequence[RawCell], label_columns: int, width: int
) -> dict[int, int]:
    """Where the last column of labels comes again among the data, under the same head or like it
    under none, the column of labels for each column from the first of them on."""
    names = [[head.text for head in heads if at in head.columns] for at in range(width)]
    results = [[_is_result(c.text) for c in body if c.column == at] for at in range(width)]
    numeric = [2 * sum(column) > len(column) for column in results]
    first = label_columns - 1
    starts = [
        at
        for at in range(first + 2, width - 1)
        if (len(names[at]), names[at][-1:]) == (len(names[first]), names[first][-1:])
        and numeric[at + 1]
        and names[at + 1]
        and (any(map(str.isalpha, "".join(names[at][-1:]))) or not numeric[at])
    ]
    if first < 0 or not starts:
        return {}
    return {at: max(s for s in (first, *starts) if s <= at) for at in range(first, width)}


def _has_spread(text: str) -> bool:
    number = read_number(text)
    return number is not None and number.spread is not None


def is_setting(heads: Sequence[RawCell], body: Sequence[RawCell], column: int) -> bool:
    """Whether the column after the labels holds round numbers, before finer results, that tell
    rows with the same labels apart or follow another setting."""
    last, own, *after = (
        [cell.text for cell in body if cell.column == at]
        for at in range(column - 1, column + MOST_SETTINGS + 1)
    )
    grouped = any(h.column == column and h.column_span > 1 for h in heads)
    if not column or column >= MAX_LABEL_COLUMNS or grouped:
        return False
    if not _are_round(own):
        shares_head = any(head.column == 0 and head.column_span == column + 1 for head in heads)
        repeated = len(set(own)) <= REPEATED * len(own)
        named = any(head.column == column and SETTING.search(head.text) for head in heads)
        return (shares_head or repeated or named) and _tells_apart(body, column, column)
    results = next((texts for texts in after if not _are_round(texts)), [])
    if not any(map(is_measurement, results)):
        return False
    rows = _count_rows(body)
    told_apart = _count_paths(body, column) < _count_paths(body, column + 1) == rows
    return told_apart or (column > 1 and _are_round(last) and len(set(own)) < len(own))


def find_telling_column(body: Sequence[RawCell], label_columns: int, width: int) -> int | None:
    """A column of words among the data, without which the labels leave rows alike."""
    for column in range(label_columns, width) if label_columns else ():
        texts = [cell.text for cell in body if cell.column == column]
        words = all(any(map(str.isalpha, t)) and not t[0].isdigit() for t in texts)
        named = words and not any(map(_is_result, texts)) and len(set(texts)) < len(texts)
        if named and _tells_apart(body, label_columns, column):
            return column
    return None


def _tells_apart(body: Sequence[RawCell], label_columns: int, column: int) -> bool:
    """Whether many rows of results have the labels of another, and none does with this column."""
    rows = _count_rows(body)
    if rows - _count_paths(body, label_columns) < TOLD_APART * rows:
        return False
    others = (cell for cell in body if cell.column >= label_columns and cell.column != column)
    kept = [cell for cell in body if cell.column < label_columns or cell.column == column]
    measured = {cell.row for cell in others if _is_result(cell.text) or MISSING.match(cell.text)}
    return _count_paths(kept, column + 1) == rows and len(measured) > MOSTLY * rows


def count_ablated(body: Sequence[RawCell], count: int, width: int) -> int:
    """How many columns name the rows of an ablation: after labels that leave them alike come
    columns of a few names, ticks or round numbers, which tell them apart, and then results."""
    rows, end = _count_rows(body), count
    while 0 < end < width:
        texts = [cell.text for cell in body if cell.column == end]
        numbers = list(filter(is_numeric, texts))
        chosen = not numbers or (_are_round(numbers) and len(texts) == rows)
        if 2 * len(set(texts)) > rows or not chosen:
            break
        end += 1
    results = any(cell.column == end and is_measurement(cell.text) for cell in body)
    before, after = _count_paths(body, count), _count_paths(body, end)
    told_apart = after - before >= TOLD_APART * rows and after > MOSTLY * rows
    return end if results and told_apart else count


def _are_round(texts: Sequence[str]) -> bool:
    stated = [text for text in texts if text not in DASHES and not MISSING.match(text)]
    return sum(map(_is_round, stated)) > MOSTLY * len(stated)


def _is_round(text: str) -> bool:
    found = re.search(r"\d*\.\d+|\d[\d,]*", text)
    if not found or not is_numeric(text) or _has_spread(text):
        return False
    if "." in found[0]:
        return len(found[0].replace(".", "").lstrip("0")) <= ROUND_DIGITS
    whole = int(found[0][:LONGEST_NUMBER].replace(",", ""))
    return len(str(whole).rstrip("0")) <= ROUND_DIGITS or whole.bit_count() == 1


def names_rows(body: Sequence[RawCell], column: int, width: int) -> bool:
    """Whether the column after the labels is one of labels too, even if it holds numbers: those
    before it name groups of rows, or leave rows alike that its few values tell apart."""
    if not 0 < column < min(width - 1, MAX_LABEL_COLUMNS):
        return False
    last = sorted((cell for cell in body if column - 1 in cell.columns), key=lambda c: c.row)
    own = [cell for cell in body if cell.column == column]
    # Settings such as 0.1 and 0.5 come again in each group, and results do not.
    measured = [cell.text for cell in own if is_measurement(cell.text)]
    if 2 * len(set(measured)) > len(measured):
        return False
    again = sum(a.text == b.text and a.rows.stop == b.row for a, b in pairwise(last))
    groups = len(last) - (again if column == 1 else 0)
    if sum(cell.row_span for cell in last) >= GROUP_ROWS * groups > 0:
        return not _is_constant_number(body, last, column)
    rows = _count_rows(body)
    before, after = _count_paths(body, column), _count_paths(body, column + 1)
    few = 2 * len({cell.text for cell in own}) <= rows
    return few and not measured and after - before >= TOLD_APART * rows and after == rows


def _count_rows(body: Sequence[RawCell]) -> int:
    return len({row for cell in body for row in cell.rows})


def _count_paths(body: Sequence[RawCell], columns: int) -> int:
    """How many rows the first columns tell apart. A section's row parts those over and under it."""
    paths: dict[int, list[str]] = {row: [] for cell in body for row in cell.rows}
    for cell in sorted(body, key=lambda cell: cell.column):
        for row in cell.rows if cell.column < columns else ():
            paths[row].append(cell.text)
    return len({(row - at, *paths[row]) for at, row in enumerate(sorted(paths))})


def _is_constant_number(body: Sequence[RawCell], groups: Sequence[RawCell], column: int) -> bool:
    """A number that is the same in all the rows of each group cannot be what names them."""
    cells = [cell for cell in body if cell.column == column]
    runs = [
        {row for label in run for row in label.rows}
        for _, run in groupby(groups, lambda label: label.text)
    ]
    return all(is_numeric(cell.text) for cell in cells) and all(
        len({cell.text for cell in cells if cell.row in rows}) < 2 for rows in runs
    )


def spread_labels(
    body: Sequence[RawCell], label_columns: int, breaks: Collection[int]
) -> list[RawCell]:
    """Lets each label span the blanks that stand for it. `breaks` are the rows that no label
    reaches from above. A label in a later column stays within the label to its left."""
    cells = list(body)
    rows = {row for cell in body for row in cell.rows}
    edges = {*breaks, *(row for row in rows if row - 1 not in rows)}
    edges |= {row + 1 for row in rows if row + 1 not in rows}
    for column in range(label_columns):
        at_row = {
            row: at for at, cell in enumerate(cells) if column in cell.columns for row in cell.rows
        }
        for start, stop in pairwise(sorted(edges)):
            found = list(dict.fromkeys(at_row[row] for row in range(start, stop) if row in at_row))
            labels = [cells[at] for at in found]
            if _may_spread(labels, range(start, stop)):
                for at, reach in zip(found, _reaches(labels, start, stop), strict=False):
                    cells[at] = replace(cells[at], row=reach.start, row_span=len(reach))
        spans = [cell.rows for cell in cells if column in cell.columns]
        edges |= {edge for span in spans for edge in (span.start, span.stop)}
    return cells


def _may_spread(labels: Sequence[RawCell], rows: range) -> bool:
    """A blank under a tick means no tick, and a source that spans labels itself has said all."""
    return bool(labels) and all(
        label.row_span == label.column_span == 1
        and label.row in rows
        and any(map(str.isalnum, label.text.replace("\\checkmark", "").replace("\\times", "")))
        for label in labels
    )


def _reaches(labels: Sequence[RawCell], start: int, stop: int) -> list[range]:
    """Labels stand in the first row of their groups, in the last, or in the middle."""
    rows = [label.row for label in labels]
    if rows[0] == start or len(rows) == 1:
        edges = [start, *rows[1:], stop]
    elif rows[-1] == stop - 1:
        edges = [start, *(row + 1 for row in rows)]
    else:
        edges = [start]
        for row in rows:
            edges.append(2 * row - edges[-1] + 1)
    reaches = [range(a, b) for a, b in pairwise(edges)]
    fits = edges[-1] == stop and all(row in reach for row, reach in zip(rows, reaches, strict=True))
    return reaches if fits else []


def outline(
    sections: Collection[RawCell], labels: Sequence[RawCell], height: int
) -> list[tuple[str, ...]]:
    """For each row, the sections that it is in and the labels that it is indented under.

    A section whose rows are indented ends where the indent does. Any other lasts until the next,
    unless that follows at once and so is a part of it."""
    starts = {cell.row: cell for cell in [*labels, *sections]}
    paths: list[tuple[str, ...]] = []
    flush: list[RawCell] = []
    indenting: list[RawCell] = []
    for row in range(height):
        cell = starts.get(row)
        after = starts.get(cell.rows.stop) if cell else None
        indents = cell and after and cell.column == after.column == 0 and after.indent > cell.indent
        if cell:
            indenting = [parent for parent in indenting if parent.indent < cell.indent]
        if cell in sections and not indents:
            nested = flush[-1:] if flush and flush[-1].row == row - 1 else []
            holds = after in sections
            flush = nested or ([] if holds else flush[:-1])
        paths.append(
            tuple(parent.text for parent in [*flush, *indenting] if row >= parent.rows.stop)
        )
        if cell and indents:
            indenting.append(cell)
        elif cell and cell in sections:
            flush.append(cell)
    return paths
