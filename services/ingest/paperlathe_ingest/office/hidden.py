"""The text of a Word document that cannot be seen: hidden, tiny, or white on white."""

from lxml.etree import _Element as Element

from paperlathe_ingest.markup import attribute, children, descendants, find, tag_of
from paperlathe_ingest.office.package import is_on
from paperlathe_ingest.office.styles import Styles

_UNPAINTED = (None, "auto", "FFFFFF", "ffffff")
_TINY = ("0", "1", "2")
"""In half points."""


def remove_hidden(document: Element | None, styles: Styles) -> None:
    coloured_page = attribute(find(document, "background"), "color") not in _UNPAINTED
    for run in list(descendants(document, "r")):
        white = (attribute(styles.of_run(run, "color")) or "").upper() == "FFFFFF"
        if (
            is_on(styles.of_run(run, "vanish"))
            or attribute(styles.of_run(run, "sz")) in _TINY
            or (white and not coloured_page and not _has_backdrop(run, styles))
        ):
            for text in [*children(run, "t"), *children(run, "sym")]:
                run.remove(text)


def _has_backdrop(run: Element, styles: Styles) -> bool:
    shades = [styles.of_run(run, "shd")]
    for node in run.iterancestors():
        match tag := tag_of(node):
            case "txbxContent":
                return True
            case "p":
                shades.append(styles.of_paragraph(node, "shd"))
            case "tc" | "tbl":
                shades.append(find(node, f"{tag}Pr/shd"))
                shades += styles.table_shades(node)
    painted = (attribute(s, "fill") not in _UNPAINTED or attribute(s) == "solid" for s in shades)
    return any(painted) or attribute(styles.of_run(run, "highlight")) not in (None, "none", "white")
