"""Text from bytes, however it was saved."""

import codecs
import re
import unicodedata

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_OTHER_WINDOWS_PAGES = ["cp1252", "cp1251", "cp932", "cp949", "cp950", "gb18030"]
_SAMPLE = 1 << 16
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_HIGH_RUNS = re.compile(rb"[\x80-\xff]+")


def decode(data: bytes, declared: str | None = None) -> str:
    """The text in NFC with `\\n` line ends. `declared` is an encoding that the file names for
    itself; files often lie about that, so it counts only where the bytes leave doubt."""
    text = data.decode(_encoding(data, declared), errors="replace")
    text = re.sub(r"\r+\n|[\r\u2028\u2029]", "\n", text).replace("\ufeff", "").rstrip("\x1a\x00")
    return unicodedata.normalize("NFC", _COLOUR.sub("", text))


def is_binary(data: bytes) -> bool:
    sample = decode(data[:_SAMPLE])
    odd = len(_CONTROL.findall(sample)) + sample.count("\ufffd")
    unassigned = sum(unicodedata.category(c) in ("Cn", "Co") for c in _NON_ASCII.findall(sample))
    return (odd + unassigned) > max(2, len(sample) / 20) or (bool(data) and not data.strip(b"\0"))


def printable(text: str) -> str:
    """Without the control characters that could steer a terminal."""
    return _CONTROL.sub("", text)


def _encoding(data: bytes, declared: str | None) -> str:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    if wide := _unmarked_utf16(data[:_SAMPLE]):
        return wide
    if _mostly_utf8(data):
        return "utf-8"
    if declared and _is_legacy(declared, data):
        return declared
    if _is_chinese(data):
        return "gb18030"
    runs = _HIGH_RUNS.findall(data)
    if sum(len(run) for run in runs if len(run) > 2) * 2 <= sum(map(len, runs)):
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(data, cp_isolation=_OTHER_WINDOWS_PAGES).best()
    return guess.encoding if guess else "cp1252"


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) * 100 < len(sample) or max(even, odd) < max(2, 4 * min(even, odd)):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _mostly_utf8(data: bytes) -> bool:
    """One stray byte, or a cut in the middle of a character, must not garble all the rest."""
    text = data.decode("utf-8", errors="replace")
    bad = text.count("\ufffd") - data.count("\ufffd".encode())
    return bad == 0 or bad * 5 <= len(_NON_ASCII.findall(text))


def _is_legacy(name: str, data: bytes) -> bool:
    try:
        data.decode(name)
    except (LookupError, ValueError):
        return False
    # Browsers and editors take these names to mean Windows-1252.
    return not codecs.lookup(name).name.startswith(("iso8859-1", "ascii", "utf"))


def _is_chinese(data: bytes) -> bool:
    """Most Western text is valid GBK too, but it does not come out as everyday characters."""
    text = data.decode("gb18030", errors="replace")
    codes = [char.encode("gb2312", errors="ignore") for char in _NON_ASCII.findall(text)[:_SAMPLE]]
    leads = [code[0] for code in codes if code and code[0] <= 0xD7]
    hangul = len(leads) > 40 and max(leads) <= 0xC8 and sum(x >= 0xB0 for x in leads) > 40
    return len(leads) >= 0.8 * len(codes) and not hangul
