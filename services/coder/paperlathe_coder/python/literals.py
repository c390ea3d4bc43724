"""The numbers that stand in a repository's sources."""

import re

from paperlathe_coder.python.source import Files

NUMBER = re.compile(r"(?<![\w.])(?!\d(?![\d.eE]))(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])")
"""Not a lone digit, which every program holds."""


def numbers_in(files: Files) -> list[tuple[str, float]]:
    """Each with its place, and with both signs. Text counts too, since code can parse it."""
    return [
        (f"{sign}{digits} in {path}, line {line}", float(sign + digits))
        for path, data in files.items()
        for line, text in enumerate(data.decode(errors="replace").splitlines(), 1)
        for digits in NUMBER.findall(text)
        for sign in ("", "-")
    ]
