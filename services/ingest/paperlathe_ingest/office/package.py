"""The parts of an Office file and the relationships between them."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree
from lxml.etree import _Element as Element

from paperlathe.document import Link
from paperlathe.errors import InputError
from paperlathe_ingest.markup import attribute, children, descendants, tag_of


@dataclass(frozen=True)
class Part:
    files: dict[str, bytes]
    root: Element | None
    targets: dict[str, tuple[str, str]]
    """By relationship id: its kind, and a path in the package or a URL."""

    def related(self, kind: str) -> "Part":
        return open_part(self.files, next((p for k, p in self.targets.values() if k == kind), ""))

    def images(self, node: Element) -> list[bytes]:
        ids = (attribute(blip, "embed") or "" for blip in descendants(node, "blip"))
        return [self.files.get(self.targets[id_][1], b"") for id_ in ids if id_ in self.targets]

    def links(self) -> list[Link]:
        return [Link(url=url) for kind, url in self.targets.values() if kind == "hyperlink"]


def open_part(files: dict[str, bytes], path: str) -> Part:
    folder, name = posixpath.split(path)
    targets = {}
    for entry in children(_parse(files, posixpath.join(folder, "_rels", f"{name}.rels"))):
        target = entry.get("Target", "")
        if entry.get("TargetMode") != "External":
            target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
        targets[entry.get("Id", "")] = (entry.get("Type", "").rpartition("/")[2], target)
    return Part(files, _parse(files, path), targets)


def shown(node: Element | None) -> Iterator[Element]:
    """The children, without deleted text, and with one of each set of alternatives."""
    for child in children(node):
        if tag_of(child) == "AlternateContent":
            yield from shown(next(iter(children(child)), None))
        elif tag_of(child) not in ("del", "moveFrom"):
            yield child


def is_on(flag: Element | None) -> bool:
    return flag is not None and attribute(flag) not in ("0", "false", "off")


def _parse(files: dict[str, bytes], path: str) -> Element | None:
    if path not in files:
        return None
    # Some writers forget to declare a namespace, and namespaces play no part here.
    parser = etree.XMLParser(resolve_entities=False, recover=True)
    try:
        root = etree.fromstring(files[path], parser)
        if not parser.error_log.filter_from_fatals():
            return root
    except etree.XMLSyntaxError:
        pass
    raise InputError(f"The file is damaged ({path} is not XML). Save it again.")
