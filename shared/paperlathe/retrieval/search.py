"""BM25 over prose, Chinese and code."""

import heapq
import math
import re
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

import snowballstemmer

K1 = 1.2
B = 0.75
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_GREEK = re.compile(r"[Α-Ωα-ω]")
_LONGEST_WORD = 64
_STOP = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be by does for from how in is it its of on or that the their this "
        "to was we were what which with",
    )
)


def terms(text: str) -> list[str]:
    """Stems of words and of the parts of identifiers; Chinese characters singly and in pairs."""
    found: list[str] = []
    for unspaced, word in _WORD.findall(unicodedata.normalize("NFKC", text)):
        if unspaced:
            found += unspaced
            found += (unspaced[at : at + 2] for at in range(len(unspaced) - 1))
        else:
            found += _word_terms(word[:_LONGEST_WORD])
    return found


@lru_cache(maxsize=1 << 16)
def _word_terms(word: str) -> tuple[str, ...]:
    plain = _GREEK.sub(_greek_name, word)
    plain = "".join(c for c in unicodedata.normalize("NFKD", plain) if not unicodedata.combining(c))
    parts = [part.casefold() for part in _PART.findall(plain)]
    whole = ["".join(parts)] if len(parts) > 1 else []
    stems = [_stem(part) for part in parts if part not in _STOP]
    # Stemming costs most of the time, and nearly every identifier is new; plurals are enough.
    return (*stems, *(name.removesuffix("s") for name in whole))


def _greek_name(letter: re.Match[str]) -> str:
    """So that `β` finds `\\beta`."""
    name = unicodedata.name(letter[0], "").rpartition(" ")[2].lower()
    return f"_{name.replace('lamda', 'lambda')}_"


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word)) if word.isalpha() else word


class Index:
    def __init__(self, texts: Sequence[str]) -> None:
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("I"))
        """For each term, a text's number and the term's count in it, in turn."""
        lengths = []
        for number, text in enumerate(texts):
            found = terms(text)
            lengths.append(len(found))
            for term, count in Counter(found).items():
                self._postings[term].extend((number, count))
        mean = sum(lengths) / len(lengths) if any(lengths) else 1.0
        self._damping = [K1 * (1 - B + B * length / mean) for length in lengths]

    def search(self, query: str, limit: int = 10) -> list[tuple[int, float]]:
        """Positions and scores of the texts that share a term with the query, best first."""
        scores: dict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query)):
            postings = self._postings.get(term)
            if not postings:
                continue
            holders = len(postings) // 2
            weight = (K1 + 1) * math.log(1 + (len(self._damping) - holders + 0.5) / (holders + 0.5))
            for number, count in zip(postings[0::2], postings[1::2], strict=True):
                scores[number] += weight * count / (count + self._damping[number])
        return heapq.nsmallest(limit, scores.items(), key=lambda hit: (-hit[1], hit[0]))
