"""Finds which of a table's columns name its rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from paperlathe.tables.numbers import LONGEST_NUMBER, is_numeric, read_number
from paperlathe.tables.raw import RawCell
from paperlathe.tables.roles import MISSING, by_row, is_measurement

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
FEWEST_NUMERIC = 1 / 3
"""Where a smaller share of the rows have numbers, the table is one of words."""
MOST_SETTINGS = 2
"""More columns of round numbers beside each other are likelier to be counts."""
SETTING = re.compile(r"\b(param(eter)?|size|bit|rank|ratio|sparsity|budget|shot)s?\b", re.I)
"""Heads of numbers that are chosen, however fine they are."""
DASHES = frozenset(["-", "–", "—", "−", "$-$"])
CITATION = re.compile(r"\[\d{1,3}(, ?\d{1,3})*\]")
SEVERAL = re.compile(r"\(?\d(?:[\d.,()\-– ]|and|to|(?<=[\d ])[KMGT]B?|(?<=\d)[kB])*%?")
"""A list or a range of numbers, as in `3, 6 and 9` or `7-21 GB`."""
OPENING_DECIMAL = re.compile(r"(\w+: )?[$<> ]*[-−]?\d*\.\d+[$%]*([,; ^\\*(]|$)")
"""A result with words after it, as in `67.7, SD = 9.6`."""


def count_label_columns(heads: Sequence[RawCell], body: Sequence[RawCell], width: int) -> int:
    """The first column, the columns of words between it and the first of numbers, and columns of
    whole numbers that share a group head with it and tell its rows apart."""
    firsts = [cell.text for cell in body if cell.column == 0 and _is_stated(cell.text)]
    lone = len({cell.row for cell in body}) == 1 and all(is_measurement(c.text) for c in body)
    if width < 2 or lone or all(map(_has_spread, firsts or [""])) or _opens_with_results(body):
        return 0
    numeric = _find_numeric(body)
    # Where the first column holds only sections, the second names the rows.
    skipped = width > 2 and not any(cell.column == 0 for cell in body)
    first = min((at for at in numeric if at > skipped), default=1)
    # A column that has only dashes is one of results that are all missing.
    while first > 1 and all(c.text in DASHES for c in body if c.column == first - 1):
        first -= 1
    named = len(set(firsts)) == len(firsts) and not all(map(is_numeric, firsts))
    for head in heads:
        if head.column > 0 or head.column_span >= width - 1 or named:
            continue
        divided = sum(o.row > head.row and o.column in head.columns for o in heads) > 1
        measured = any(is_measurement(c.text) for c in body if c.column in head.columns)
        if divided and not (measured or find_pairs(heads, body)):
            first = max(first, head.column_span)
    # Of very many columns of words only the first names the rows, after their numbers.
    return first if first <= MAX_LABEL_COLUMNS else 1 + (0 in numeric)


def _opens_with_results(body: Sequence[RawCell]) -> bool:
    """Whether the first column has decimals like those of the second, in no order."""
    first, second = ([c.text for c in body if c.column == at] for at in (0, 1))
    values = [number.value for text in first if (number := read_number(text))]
    shapes = {re.sub(r"\d", "0", text.partition(".")[2]) for text in first + second}
    ordered = values in (sorted(values), sorted(values, reverse=True))
    fine = bool(first) and all(map(is_measurement, first + second)) and not are_round(first)
    return fine and len(shapes) == 1 and not ordered


def _find_numeric(body: Sequence[RawCell]) -> set[int]:
    """The columns that mostly hold numbers. Rows that are all words tell nothing of that."""
    results = set(filter(is_result, {cell.text for cell in body}))
    rows = {cell.row for cell in body if cell.column and cell.text in results}
    if len(rows) < FEWEST_NUMERIC * count_rows(body):
        rows = {cell.row for cell in body}
    balance: Counter[int] = Counter()
    for cell in body:
        if not rows.isdisjoint(cell.rows) and _is_stated(cell.text):
            balance[cell.column] += 1 if cell.text in results else -1
    return set(+balance)


def _is_stated(text: str) -> bool:
    return any(map(str.isalnum, text)) and not MISSING.match(text)


def is_result(text: str) -> bool:
    if CITATION.fullmatch(text):
        return False
    return is_numeric(text.lstrip("$<> ")) or bool(
        OPENING_DECIMAL.match(text) or SEVERAL.fullmatch(text)
    )


def follows_setting(body: Sequence[RawCell], column: int, width: int) -> bool:
    """Whether the column holds words, between a setting and the results."""
    texts = [cell.text for cell in body if cell.column == column and _is_stated(cell.text)]
    if not 1 < column < min(width, MAX_LABEL_COLUMNS) or all(text[0].isdigit() for text in texts):
        return False
    return _find_numeric(body) & {column - 1, column, column + 1} == {column - 1, column + 1}


def find_pairs(heads: Sequence[RawCell], body: Sequence[RawCell]) -> dict[int, int]:
    """Where several heads each stand over a column of names and then columns of numbers, the
    column of names for each of their columns."""
    texts: dict[int, list[bool]] = {}
    for cell in body:
        if _is_stated(cell.text):
            texts.setdefault(cell.column, []).append(is_result(cell.text))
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
    results = [[is_result(c.text) for c in body if c.column == at] for at in range(width)]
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
    if not are_round(own):
        shares_head = any(head.column == 0 and head.column_span == column + 1 for head in heads)
        repeated = len(set(own)) <= REPEATED * len(own)
        named = any(head.column == column and SETTING.search(head.text) for head in heads)
        return (shares_head or repeated or named) and _tells_apart(body, column, column)
    results = next((texts for texts in after if not are_round(texts)), [])
    if not any(map(is_measurement, results)):
        return False
    rows = count_rows(body)
    alike = rows - count_paths(body, column)
    # Results of two digits tell the odd pair of rows apart by chance.
    chosen = alike >= TOLD_APART * rows or not any(map(is_measurement, own))
    told_apart = alike > 0 and chosen and count_paths(body, column + 1) == rows
    varied = len(set(own) - DASHES) > 1 or not any(map(is_measurement, own))
    return told_apart or (column > 1 and are_round(last) and varied and len(set(own)) < len(own))


def find_telling_column(body: Sequence[RawCell], label_columns: int, width: int) -> int | None:
    """A column of words among the data, without which the labels leave rows alike."""
    for column in range(label_columns, width):
        texts = [cell.text for cell in body if cell.column == column]
        words = all(any(map(str.isalpha, t)) and not t[0].isdigit() for t in texts)
        again = len(set(texts)) < len(texts) or not label_columns
        named = words and again and not any(map(is_result, texts))
        if named and _tells_apart(body, label_columns, column):
            return column
    return None


def _tells_apart(body: Sequence[RawCell], label_columns: int, column: int) -> bool:
    """Whether many rows of results have the labels of another, and none does with this column."""
    rows = count_rows(body)
    if rows - count_paths(body, label_columns) < TOLD_APART * rows:
        return False
    others = (cell for cell in body if cell.column >= label_columns and cell.column != column)
    kept = [cell for cell in body if cell.column < label_columns or cell.column == column]
    measured = {cell.row for cell in others if is_result(cell.text) or MISSING.match(cell.text)}
    return count_paths(kept, column + 1) == rows and len(measured) > MOSTLY * rows


def count_ablated(body: Sequence[RawCell], count: int, width: int) -> int:
    """How many columns name the rows of an ablation: after labels that leave them alike come
    columns of a few names, ticks or round numbers, which tell them apart, and then results."""
    rows, end = count_rows(body), count
    while 0 < end < width:
        texts = [cell.text for cell in body if cell.column == end]
        numbers = list(filter(is_numeric, texts))
        chosen = not numbers or (are_round(numbers) and len(texts) == rows)
        if 2 * len(set(texts)) > rows or not chosen:
            break
        end += 1
    # Results of two digits may come again too, but the rows are told apart without them.
    while end > count and count_paths(body, end - 1) == rows and has_measurements(body, end - 1):
        end -= 1
    results = has_measurements(body, end) or has_measurements(body, end + 1)
    before, after = count_paths(body, count), count_paths(body, end)
    told_apart = after - before >= TOLD_APART * rows and after > MOSTLY * rows
    return end if results and told_apart else count


def has_measurements(body: Sequence[RawCell], column: int) -> bool:
    return any(cell.column == column and is_measurement(cell.text) for cell in body)


def are_round(texts: Sequence[str]) -> bool:
    stated = [text for text in texts if text not in DASHES and not MISSING.match(text)]
    return sum(map(_is_round, stated)) > MOSTLY * len(stated)


def _is_round(text: str) -> bool:
    found = re.search(r"\d*\.\d+|\d[\d,]*", text)
    if not found or not is_numeric(text) or _has_spread(text) or CITATION.fullmatch(text):
        return False
    if "." in found[0]:
        return len(found[0].replace(".", "").lstrip("0")) <= ROUND_DIGITS
    whole = int(found[0][:LONGEST_NUMBER].replace(",", ""))
    return len(str(whole).rstrip("0")) <= ROUND_DIGITS or whole.bit_count() == 1


def names_rows(heads: Sequence[RawCell], body: Sequence[RawCell], column: int, width: int) -> bool:
    """Whether the column after the labels is one of labels too, even if it holds numbers: those
    before it name groups of rows, or leave rows alike that its few values tell apart."""
    if not 0 < column < min(width - 1, MAX_LABEL_COLUMNS):
        return False
    last = sorted((cell for cell in body if column - 1 in cell.columns), key=lambda c: c.row)
    own = [cell for cell in body if cell.column == column]
    names = [head.text for head in heads if head.column == column][-1:]
    compared = any(head.column > column and [head.text] == names for head in heads)
    if compared and column > 1 and has_measurements(body, column):
        return False
    # Settings such as 0.1 and 0.5 come again in each group, and results do not.
    measured = [cell.text for cell in own if is_measurement(cell.text)]
    if 2 * len(set(measured)) > len(measured):
        return False
    again = sum(a.text == b.text and a.rows.stop == b.row for a, b in pairwise(last))
    groups = len(last) - (again if column == 1 else 0)
    if sum(cell.row_span for cell in last) >= GROUP_ROWS * groups > 0:
        return not _is_constant_number(body, last, column)
    rows = count_rows(body)
    before, after = count_paths(body, column), count_paths(body, column + 1)
    few = 2 * len({cell.text for cell in own}) <= rows
    return few and not measured and after - before >= TOLD_APART * rows and after == rows


def count_rows(body: Sequence[RawCell]) -> int:
    return len({row for cell in body for row in cell.rows})


def count_paths(body: Sequence[RawCell], columns: int) -> int:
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


def find_owners(
    body: Sequence[RawCell], column: int, outline: Sequence[tuple[str, ...]]
) -> dict[RawCell, tuple[str]]:
    """Where the same labels follow each of several others in a group, as `SD` may, they belong to
    those. Gives the owner of each such label in the column."""
    outer = by_row([cell for cell in body if cell.column < column], len(outline))
    later = by_row([cell for cell in body if cell.column > column], len(outline))
    own = sorted((cell for cell in body if cell.column == column), key=lambda cell: cell.row)
    found: dict[RawCell, tuple[str]] = {}
    for _, group in groupby(own, lambda c: (outline[c.row], [o.text for o in outer[c.row]])):
        cells = list(group)
        counts = Counter(cell.text for cell in cells)
        starts = [at for at, cell in enumerate(cells) if counts[cell.text] == 1]
        runs = [cells[a:b] for a, b in pairwise([*starts, len(cells)]) if b - a > 1]
        alike = len({tuple(cell.text for cell in run[1:]) for run in runs}) == 1
        named = all(
            not is_numeric(owner.text) and any(is_result(cell.text) for cell in later[owner.row])
            for owner, *_ in runs
        )
        if len(runs) > 1 and runs[0][0] is cells[0] and alike and named:
            found |= {cell: (run[0].text,) for run in runs for cell in run[1:]}
    return found
