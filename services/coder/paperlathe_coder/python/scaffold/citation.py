"""How to cite the paper, in words, in BibTeX and in the Citation File Format."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import yaml

from paperlathe.net.locator import arxiv_id, doi_of, openreview_id
from paperlathe.plan import Project
from paperlathe.text import printable

_CFF_DOI = re.compile(r"10\.\d{4,9}(\.\d+)?/[A-Za-z0-9:/_;\-.()\[\]\\]+")
_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_"}
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "\\": r"\textbackslash{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
)


@dataclass(frozen=True)
class Author:
    family: str
    given: str = ""

    @classmethod
    def named(cls, name: str) -> "Author":
        """From `Family, Given`, or else from `Given van Family`."""
        name = _line(name)
        if "," in name:
            family, _, given = name.partition(",")
            return cls(family.strip() or name, given.strip())
        words = name.split()
        start = next((n for n, word in enumerate(words) if word.islower()), len(words) - 1)
        return cls(" ".join(words[start:]), " ".join(words[:start]))

    def __str__(self) -> str:
        return f"{self.given} {self.family}".strip()


@dataclass(frozen=True)
class Paper:
    title: str
    authors: list[Author]
    year: int | None = None
    url: str | None = None
    doi: str | None = None
    arxiv: str | None = None

    @classmethod
    def of(cls, title: str, authors: list[str], year: int | None, source: str | None) -> "Paper":
        """`source` is the link or id that the user gave; an uploaded file has none."""
        source = source or ""
        arxiv, doi, url = arxiv_id(source), doi_of(source), _public_link(source)
        if arxiv:
            url, doi = f"https://arxiv.org/abs/{arxiv}", None
            short = int(arxiv.rpartition("/")[2][:2])
            year = year or short + (1900 if short > 90 else 2000)
        elif doi:
            url = f"https://doi.org/{quote(doi)}"
        elif forum := openreview_id(source):
            url = f"https://openreview.net/forum?id={forum}"
        people = dict.fromkeys(Author.named(name) for name in authors if _line(name))
        return cls(_line(title) or "Untitled", list(people), year, url, doi, arxiv)

    @property
    def bibtex(self) -> str:
        names = (", ".join(filter(None, [each.family, each.given])) for each in self.authors)
        fields = {
            "title": f"{{{self.title.translate(_LATEX)}}}",
            "author": " and ".join(name.translate(_LATEX) for name in names),
            "year": self.year,
            "doi": self.doi and quote(self.doi, safe="/:;()<>[]"),
            "eprint": self.arxiv,
            "archivePrefix": self.arxiv and "arXiv",
            "url": self.url,
        }
        first = self.authors[0].family if self.authors else ""
        key = re.sub(r"[^a-z0-9]", "", f"{first}{self.year or ''}{self.title.split()[0]}".lower())
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        return f"@misc{{{key or 'paper'},\n{lines}}}"


def citation_file(paper: Paper, project: Project, license: str | None) -> bytes:
    """The paper's authors did not write this code, so they stand only in its citation."""
    people = [
        _filled({"family-names": each.family, "given-names": each.given}) for each in paper.authors
    ]
    cited = {
        "type": "generic",
        "title": paper.title,
        "authors": people or [{"name": "Unknown"}],
        "year": paper.year,
        "doi": paper.doi if _CFF_DOI.fullmatch(paper.doi or "") else None,
        "url": paper.url,
    }
    software = {
        "cff-version": "1.2.0",
        "message": "This code is an independent implementation. Please cite the paper.",
        "type": "software",
        "title": project.package,
        "abstract": _line(project.summary),
        "authors": [{"name": f"The {project.package} contributors"}],
        "license": license,
        "preferred-citation": _filled(cited),
    }
    # All quoted, since versions of YAML differ in which bare words are numbers.
    text = yaml.dump(_filled(software), Dumper=_Quoting, sort_keys=False, allow_unicode=True)
    return text.encode()


class _Quoting(yaml.SafeDumper):
    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> Any:
        node = super().represent_mapping(tag, mapping, flow_style)
        for _, value in node.value:
            if value.tag == "tag:yaml.org,2002:str":
                value.style = '"'
        return node


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _line(text: str) -> str:
    return " ".join(printable(" ".join(text.split())).split())


def _public_link(source: str) -> str | None:
    """None for a link with a query that looks like a key to the file rather than its address."""
    parts = urlsplit(source) if re.match(r"https?://[\w.:-]+(/|$)", source, re.I) else None
    if parts is None or re.search(r"token|sig|key|auth|secret|credential", parts.query, re.I):
        return None
    return quote(parts._replace(fragment="").geturl(), safe="/:?=&%+,;@")
