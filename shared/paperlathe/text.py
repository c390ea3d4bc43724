"""Text from bytes, however it was saved."""

import re
import unicodedata

_SELF_EVIDENT = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
"""Valid Unicode outranks a declaration, which an editor leaves as it is when it saves."""
_MISTAKEN_FOR_ASCII = ("utf-7", "hz")
"""Mail encodings, in which `+LoRAv2Ft` or LaTeX's `~{12~}` would be Chinese."""
_SAMPLE = 1 << 16
_NEVER_IN_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_BREAK_BETWEEN_WORDS = re.compile(r"(?<=\S)[\v\f\r]+(?=\S)")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")


def encoding_of(data: bytes, declared: str | None = None) -> str:
    """chardet reads a byte order mark, an HTML or XML declaration and Python's coding line.

    `declared` is an encoding that is named elsewhere, such as in an HTTP header.
    """
    import chardet  # On use, since the client and most commands decode nothing.
    from chardet.registry import lookup_encoding

    known = lookup_encoding(declared) if declared else None
    candidates = [known, *_SELF_EVIDENT] if known else None
    if known in ("iso8859-1", "ascii"):
        candidates = ["cp1252", *_SELF_EVIDENT]  # What browsers and editors mean by these names.
    found = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        include_encodings=candidates,
        exclude_encodings=_MISTAKEN_FOR_ASCII,
        prefer_superset=True,
        no_match_encoding="utf-8",
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, declared: str | None = None) -> str:
    """The text in NFC with `\\n` line ends."""
    text = data.decode(encoding_of(data, declared), errors="replace")
    text = re.sub(r"\r+\n|[\r\u2028\u2029]", "\n", text).replace("\ufeff", "").rstrip("\x1a\x00")
    return unicodedata.normalize("NFC", _COLOUR.sub("", text))


def is_binary(data: bytes) -> bool:
    sample = decode(data[:_SAMPLE])
    odd = len(_NEVER_IN_TEXT.findall(sample))
    unassigned = sum(unicodedata.category(c) in ("Cn", "Co") for c in _NON_ASCII.findall(sample))
    return (odd + unassigned) > max(2, len(sample) / 20) or (bool(data) and not data.strip(b"\0"))


def printable(text: str) -> str:
    """Without the characters that steer a terminal or reverse the direction of text."""
    return _CONTROL.sub("", _BREAK_BETWEEN_WORDS.sub(" ", text))


def shorten(text: str, chars: int) -> str:
    """The head and the tail of a long text."""
    if len(text) <= chars:
        return text
    half = chars // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"
