"""Looking at HTML and XML elements without regard to their namespaces."""

from collections.abc import Iterator

from lxml.etree import _Element as Element


def tag_of(node: Element) -> str:
    """Empty for a comment or a processing instruction."""
    tag: object = node.tag
    return tag.rpartition("}")[2].rpartition(":")[2] if isinstance(tag, str) else ""


def text_of(node: Element) -> str:
    return "".join(map(str, node.itertext()))


def children(node: Element | None, tag: str | None = None) -> list[Element]:
    found = [] if node is None else [child for child in node if tag_of(child)]
    return [child for child in found if tag in (None, tag_of(child))]


def descendants(node: Element | None, *tags: str) -> Iterator[Element]:
    if node is not None:
        yield from (inner for inner in node.iterdescendants() if tag_of(inner) in tags)


def find(node: Element | None, path: str) -> Element | None:
    """The first element down a path such as `pPr/pStyle`."""
    for tag in path.split("/"):
        node = next(iter(children(node, tag)), None)
    return node


def attribute(node: Element | None, name: str = "val") -> str | None:
    pairs = [] if node is None else node.items()
    return next((str(value) for key, value in pairs if str(key).rpartition("}")[2] == name), None)
