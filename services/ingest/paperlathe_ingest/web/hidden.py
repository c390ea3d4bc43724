"""The parts of a page that its styles keep from being seen."""

import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

from paperlathe_ingest.markup import descendants, tag_of, text_of
from paperlathe_ingest.web.inline import classes

_WHITE = r"(?:white|#f{3}(?:f{3})?|rgba?\(255,255,255(?:,1)?\))"
_END = r"(?:!important)?;"
_UNSEEN = re.compile(
    r";(?:display:none|visibility:(?:hidden|collapse)|opacity:0(?:\.0+)?|color:transparent"
    rf"|font-size:(?:0|0?\.\d+p[xt]|1p[xt]|0[a-z%]+)|(?:left|top|text-indent):-\d{{4,}}\w+){_END}"
)
_WHITE_INK = re.compile(rf";(?:--ltx-fg-)?color:{_WHITE}{_END}")
_PAINTED = re.compile(rf";(?:background(?:-color|-image)?|--ltx-bg-color):(?!(?:{_WHITE}|none)?;)")
_CONDITIONAL = re.compile(r"/\*.*?\*/|@media[^{]*\{(?:[^{}]*\{[^{}]*\})*[^{}]*\}", re.S)
MOST_HIDDEN = 0.5
"""As a share of a page's text. If styles seem to hide more, a script or a theme shows it."""


def hidden_elements(root: Element) -> list[Element]:
    rules: dict[str, str] = {}
    for sheet in descendants(root, "style"):
        for rule in _CONDITIONAL.sub("", text_of(sheet)).split("}"):
            selectors, _, body = rule.partition("{")
            for selector in map(str.strip, selectors.split(",")):
                rules[selector] = f"{rules.get(selector, '')};{body}"
    hidden = list(_hidden(root, rules, painted=False))
    page = next(descendants(root, "body"), root)
    if sum(len(text_of(node)) for node in hidden) > MOST_HIDDEN * len(text_of(page)):
        return [node for node in hidden if _UNSEEN.search(_style(node, {}))]
    return hidden


def _hidden(node: Element, rules: dict[str, str], painted: bool) -> Iterator[Element]:
    style = _style(node, rules)
    # A table's heads are often painted by a style sheet that is not at hand.
    painted = painted or bool(_PAINTED.search(style)) or tag_of(node) in ("th", "thead")
    unseen = _UNSEEN.search(style) or (_WHITE_INK.search(style) and not painted)
    # Pages hide a formula's MathML beside a picture of it.
    if unseen and tag_of(node) not in ("html", "body", "math") and not _holds_maths(node):
        yield node
    elif tag_of(node) != "math":
        for child in filter(tag_of, node):
            yield from _hidden(child, rules, painted)


def _holds_maths(node: Element) -> bool:
    return "ltx_phantom" not in classes(node) and next(descendants(node, "math"), None) is not None


def _style(node: Element, rules: dict[str, str]) -> str:
    tag = tag_of(node)
    names = [f"#{node.get('id')}", *(f".{name}" for name in classes(node))]
    parts = [rules.get(selector, "") for name in names for selector in (name, tag + name)]
    parts += [rules.get(tag, ""), node.get("style", "")]
    parts += [f"color:{node.get('color')}", f"background:{node.get('bgcolor', '')}"]
    if node.get("hidden") is not None:
        parts.append("display:none")
    return "".join(f";{';'.join(parts)};".lower().split())
