"""The user's documents, which reach a job joined into one."""

from itertools import groupby

from paperlathe.document import Document
from paperlathe.net.websearch import providers_of
from paperlathe.request import JobRequest
from paperlathe.research import Origin
from paperlathe.research.evidence import PROMPTS
from paperlathe.settings import Settings

OPENING_CHARS = 400
SHORTEST_OPENING = 150
LISTING_CHARS = 12_000
"""Shared among the documents, so that a large folder does not crowd out the prompt."""

Library = dict[str, tuple[Origin, Document]]


def split_documents(joined: Document, request: JobRequest) -> Library:
    """By the ids `D1`, `D2`..."""
    only = request.sources[0].name if request.sources else joined.title
    library: Library = {}
    for source, group in groupby(joined.blocks, lambda block: block.source):
        blocks, name = list(group), source or only
        title = next((" ".join(b.text.split())[:300] for b in blocks if b.kind == "title"), name)
        origin = Origin(kind="document", title=title, name=name)
        library[f"D{len(library) + 1}"] = origin, Document(title=title, blocks=blocks)
    return library


def describe_places(library: Library, settings: Settings, *, offline: bool) -> str:
    """Tells a model what can be searched."""
    chars = min(OPENING_CHARS, LISTING_CHARS // max(len(library), 1))
    documents = [
        (name, origin, _opening(document)[:chars]) for name, (origin, document) in library.items()
    ]
    providers = {} if offline else providers_of(settings)
    return PROMPTS.render("places", documents=documents, providers=providers)


def _opening(document: Document) -> str:
    prose = [block.text for block in document.blocks if block.kind == "paragraph"]
    opening = next((text for text in prose if len(text) >= SHORTEST_OPENING), " ".join(prose[:3]))
    return " ".join(opening.split())
