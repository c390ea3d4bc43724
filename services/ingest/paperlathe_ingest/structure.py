"""What the readers of marked-up text share: displays, captions, and the parts of a paper."""

import re
from collections.abc import Iterator

from paperlathe.document import Block, BlockKind

EQUATION_NUMBER = re.compile(r"[\s.,，。]*[(（]\s*([A-Z]?[\d.-]{1,8}[a-z]?)\s*[)）]\s*")
UNREAD_EQUATION = "[equation]"
TRAILING_NUMBER = r"[ \t]*(?:\((\w[\w.-]{0,8})\))?"
_DISPLAY = re.compile(
    r"(`+)[^`]+\1|\$[^$\n]{0,200}[^$\s]\$"
    rf"|(?<!\\)(?:\$\$(.{{1,5000}}?)\$\$|\\\[(?=[^\]]{{0,200}}[=^_])(.{{1,2000}}?)\\\])"
    rf"{TRAILING_NUMBER}",
    re.S,
)
_CAPTION = re.compile(
    r"[*_]*(?P<label>(?:(?P<table>Table|Tab\.|表)|(?P<figure>Figure|Fig\.|图)"
    r"|(?P<algorithm>Algorithm|算法))\s*(?:[A-Z]\.?)?(?:\d+(?:[.-]\d+)*|[IVX]+\b))"
    r"(?!\s+(?-i:[a-z])|[\d,)]|\s*[给显展所中是为列])",
    re.I,
)
_REFERENCES = re.compile(
    r"[\dIVX. ]*(references?|bibliography|(works|literature) cited|参\s*考\s*文\s*献)\W*", re.I
)
_UNMARKED_HEADING = re.compile(r"\**(abstract|references|摘\s*要|参考文献)\**", re.I)
_APPENDIX = re.compile(r"appendi(x|ces)\b|supplementary\b|附\s*录", re.I)
_ENTRY = re.compile(r"\n(?:[-*+] +|(?=\d+[.)] ))|\s+(?=\[\d+\] ?\D)")
_CAPTIONED: dict[BlockKind, tuple[BlockKind, ...]] = {
    "table": ("table",),
    "figure": ("figure",),
    "algorithm": ("algorithm", "code", "list"),
}


def tidy(text: str) -> str:
    """One line, in which `x$_{i}$` and `$a$$b$` are each one formula."""
    text = " ".join(text.replace("\u200b", "").split())
    text = re.sub(r"(?<![\w$\\.])(\d+(?:\.\d+)?|[^\W\d_])\$(?:\{\})?(?=[_^])", r"$\1", text)
    return re.sub(r"(?<![$\\])\$[^$]+(?:\$\$[^$]+)+\$(?!\$)", _one_formula, text)


def _one_formula(found: re.Match[str]) -> str:
    return re.sub(r"\$\$(?=[_^])", "", found[0]).replace("$$", " ")


def caption_label(caption: str) -> str | None:
    found = _CAPTION.match(caption)
    return " ".join(found["label"].split()) if found else None


def equation(latex: str, label: str | None = None) -> Block:
    latex = re.sub(r"\\(?:begin|end)\{equation\*?\}|\\label\{[^{}]*\}", "", latex)
    tags = re.findall(r"\\tag\*?\{([^{}]*)\}", latex)
    if len(tags) == 1:
        label, latex = tags[0], re.sub(r"\\tag\*?\{[^{}]*\}", "", latex)
    return Block(kind="equation", text=re.sub(r"\n\s*\n", "\n", latex.strip()), label=label)


def split_maths(source: str, kind: BlockKind = "paragraph") -> Iterator[Block]:
    """Prose, and the TeX displays in the middle of it as equations."""
    start = 0
    for found in _DISPLAY.finditer(source):
        if latex := found[2] or found[3]:
            yield from _prose(kind, source[start : found.start()])
            yield equation(latex, found[4])
            start = found.end()
    yield from _prose(kind, source[start:])


def _prose(kind: BlockKind, source: str) -> Iterator[Block]:
    text = re.sub(
        r"`[^`]*`|\\\((.{1,500}?)\\\)", lambda m: f"${m[1].strip()}$" if m[1] else m[0], source
    )
    if text.strip():
        yield Block(kind=kind, text=text.strip())


def organise(blocks: list[Block]) -> list[Block]:
    """Gives captions to their floats, and marks the title, the references and the appendix."""
    return _mark_parts(_level_headings(_attach_captions(_number_equations(blocks))))


def _number_equations(blocks: list[Block]) -> list[Block]:
    """Takes a number that stands alone after an equation as its label."""
    joined: list[Block] = []
    for block in blocks:
        number = EQUATION_NUMBER.fullmatch(block.text) if block.kind == "paragraph" else None
        if number and joined and joined[-1].kind == "equation" and not joined[-1].label:
            joined[-1] = joined[-1].model_copy(update={"label": number[1]})
        elif block.text or block.kind != "heading":
            joined.append(block)
    return joined


def _attach_captions(blocks: list[Block]) -> list[Block]:
    blocks, used, below = list(blocks), set(), _captions_below_tables(blocks)
    for at, block in enumerate(blocks):
        found = _CAPTION.match(block.text) if block.kind == "paragraph" else None
        if not found:
            continue
        kind = next(kind for kind in _CAPTIONED if found[kind])
        sides = (at - 1, at + 1) if kind == "figure" else (at + 1, at - 1)
        for other in (at - 1,) if at in below else sides:
            target = blocks[other] if 0 <= other < len(blocks) else None
            if target and target.kind in _CAPTIONED[kind] and not target.label:
                caption = block.text.replace("**", "")
                update = {"kind": kind, "caption": caption, "label": caption_label(caption)}
                blocks[other] = target.model_copy(update=update)
                used.add(at)
                break
    return [block for at, block in enumerate(blocks) if at not in used]


def _captions_below_tables(blocks: list[Block]) -> set[int]:
    """Where tables and captions take turns, the ends of the run show on which side captions
    stand. If both ends are alike, the other runs decide, provided that they agree."""
    roles = "".join(map(_table_role, blocks))
    runs = list(re.finditer(r"(?:tc)+t?|(?:ct)+c?", roles))
    sides = {run[0][:2] for run in runs if len(run[0]) % 2 == 0}
    below = [run for run in runs if (run[0][0], run[0][-1]) == ("t", "c") or sides == {"tc"}]
    return {at for run in below for at in range(*run.span())}


def _table_role(block: Block) -> str:
    """`t` for a table that lacks a caption, and `c` for a table's caption."""
    if block.kind == "table" and not block.label:
        return "t"
    found = _CAPTION.match(block.text) if block.kind == "paragraph" else None
    return "c" if found and found["table"] else " "


def _level_headings(blocks: list[Block]) -> list[Block]:
    headings = [at for at, block in enumerate(blocks) if block.kind == "heading"]
    levels = [blocks[at].level or 1 for at in headings]
    if levels and all(block.kind != "title" for block in blocks):
        first = blocks[headings[0]]
        alone = all(level > levels[0] for level in levels[1:])
        if alone and headings[0] < 3 and not re.match(r"\d+(\.\d+)*\.? ", first.text):
            blocks[headings[0]] = first.model_copy(update={"kind": "title", "level": None})
            headings, levels = headings[1:], levels[1:]
    ranks = {level: rank for rank, level in enumerate(sorted(set(levels)), 1)}
    for at, level in zip(headings, levels, strict=True):
        blocks[at] = blocks[at].model_copy(update={"level": ranks[level]})
    return blocks


def _mark_parts(blocks: list[Block]) -> list[Block]:
    marked = []
    references = appendix = after_references = False
    for block in blocks:
        if block.kind == "paragraph" and _UNMARKED_HEADING.fullmatch(block.text):
            block = Block(kind="heading", text=block.text.strip("*"), level=1, page=block.page)
        if block.kind == "heading":
            references = bool(_REFERENCES.fullmatch(block.text))
            lettered = after_references and re.match(r"A[. ]", block.text)
            opens = block.level == 1 and (_APPENDIX.match(block.text) or lettered)
            appendix = appendix or bool(opens)
            after_references = after_references or references
        if references and block.kind in ("paragraph", "list"):
            entries = (" ".join(entry.split()) for entry in _ENTRY.split("\n" + block.text))
            marked += [Block(kind="reference", text=e, page=block.page) for e in entries if e]
        elif appendix and not references:
            marked.append(block.model_copy(update={"appendix": True}))
        else:
            marked.append(block)
    return marked


def numeral(number: int, like: str) -> str:
    """The number written in the style of `1`, `a`, `A`, `i` or `I`."""
    if like in ("a", "A") and 1 <= number <= 26:
        return chr(ord(like) + number - 1)
    if like in ("i", "I") and 1 <= number < 40:
        units = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
        roman = "X" * (number // 10) + units[number % 10]
        return roman if like == "I" else roman.lower()
    return str(number)
