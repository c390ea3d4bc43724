"""The repositories that a paper links to, and which of them are its authors' own."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from paperlathe.document import Block, Document, Link
from paperlathe.settings.mining import Forge
from paperlathe_miner.forges import HostedRepository, hosted_at

_ADDRESS = re.compile(
    r"(?<![\w.@/-])(?:https?://)?[\w-]+(?:\.[\w-]+)+(?::\d+)?/[!#-'*-;=?-Z_a-z~]+"
)
_WRAPPED = re.compile(
    r"\b\w{1,30}\.\s?(?:com|org)/\s?(?:[\w.-]|(?<=-)\s)+/\s?(?:[\w.-]|(?<=[_-])\s)+"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|。")
_OURS = re.compile(
    r"\bour (\w+ ){,2}(code|implementation|software|librar|repositor|model|toolkit|package)"
    r"|\bwe (\w+ ){,2}(release|open.source|publish|provide|share)|\bproject (page|website)"
    r"|我们的代码|本文代码",
    re.I,
)
_THEIRS = re.compile(
    r"\b(we (\w+ )?(use|adopt|adapt|follow|compare|buil[dt] (up)?on)|based on|buil(t|ds) (up)?on"
    r"|(adapted|taken|borrowed|obtained|downloaded) from|(provided|released) by|their|baselines?)",
    re.I,
)
_OFFERED = re.compile(
    r"\b(code|implementation|software|source)\w*\b.{,80}"
    r"\b(available|released|found|accessible|hosted)|\bcode\s*(:|at\b)|代码|开源",
    re.I,
)
_CLAIMS = re.compile(
    r"(?<!non-)(?<!not )(?<!not the )(?<!not an )\bofficial\b|\bour (\w+ ){,2}(paper|work)\b"
    r"|\b(code|repository|repo) (release )?(for|accompan)",
    re.I,
)
_DISCLAIMS = re.compile(r"unofficial|re-?implement|third.party", re.I)


@dataclass(frozen=True)
class CodeLink:
    link: Link
    hosted: HostedRepository
    official: bool
    cited: bool
    """It stands in the bibliography."""


def code_links(document: Document, forges: Mapping[str, Forge]) -> list[CodeLink]:
    """One for each repository: the authors' own first, the bibliography's last."""
    printed = [
        Link(url=url, block=block.id, page=block.page)
        for block in document.blocks
        for url in _ADDRESS.findall(_mended(block.text))
    ]
    listed = [Link(url=entry.url, block=entry.block) for entry in document.references if entry.url]
    found = []
    for link in [*document.links, *printed, *listed]:
        if hosted := hosted_at(link.url, forges):
            block = document.by_id.get(link.block or "")
            official = _is_offered(document, block, hosted) or is_by_authors(document, hosted)
            cited = block is not None and block.kind == "reference"
            link = link.model_copy(update={"url": hosted.url})
            found.append(CodeLink(link, hosted, official, cited))
    best: dict[str, CodeLink] = {}
    for one in sorted(found, key=lambda one: (not one.official, one.cited)):
        best.setdefault(one.hosted.identity, one)
    return list(best.values())


def _mended(text: str) -> str:
    """Closes the gaps that line breaks leave in an address."""
    return _WRAPPED.sub(lambda address: "".join(address[0].split()), text)


def _is_offered(document: Document, block: Block | None, hosted: HostedRepository) -> bool:
    if block is None or block.kind == "reference":
        return False
    sentences = _SENTENCE_END.split(_mended(block.text))
    naming = (one for one in sentences if hosted.project.lower() in one.lower())
    sentence = next(naming, block.text)
    if _THEIRS.search(sentence):
        return bool(_OURS.search(sentence) and _OFFERED.search(sentence))
    on_front_page = block.page == 1 or block.kind == "authors"
    return bool(on_front_page or _OURS.search(sentence) or _OFFERED.search(sentence))


def is_by_authors(document: Document, hosted: HostedRepository) -> bool:
    """The account has an author's name, or the repository has the name of the paper's method."""
    method, colon, _ = document.title.partition(":")
    if colon and letters_and_digits(method) == letters_and_digits(hosted.name):
        return True
    byline = " ".join(block.text for block in document.blocks if block.kind == "authors")
    words = [
        word
        for word in map(letters_and_digits, re.split(r"[\s,;]+", re.sub(r"\d", "", byline)))
        if word
    ]
    accounts = {letters_and_digits(user) for user in re.findall(r"(?<![\w.-])([\w.-]+)@", byline)}
    for given, family in pairwise(words):
        accounts |= {given + family, family + given, given[0] + family}
    owner = letters_and_digits(hosted.owner).rstrip("0123456789")
    return len(owner) >= 5 and owner in accounts


def claims_paper(document: Document, description: str) -> bool:
    """A README or a search result's description presents the code as this paper's own."""
    title = letters_and_digits(document.title)
    names_it = len(title) >= 10 and title in letters_and_digits(description)
    return names_it and bool(_CLAIMS.search(description)) and not _DISCLAIMS.search(description)


def letters_and_digits(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))
