"""What a caller puts to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import jinja2

CHARS_A_TOKEN = 3.5
"""Between prose, at about four, and code or LaTeX, at about three."""


@dataclass(frozen=True)
class Part:
    text: str
    images: tuple[bytes, ...] = ()
    drop: int | None = None
    """None if the part is required. To fit the window, the highest goes first."""
    cache: bool = False
    """Ends a prefix that many calls share."""
    for_an_hour: bool = False
    """Keeps that prefix cached for longer, at a higher price. Such parts come before the others."""


@dataclass(frozen=True)
class Prompt:
    system: str
    parts: Sequence[Part]


class Templates:
    """The Jinja files in a package's `prompts` folder."""

    def __init__(self, package: str) -> None:
        self._package = package

    @cached_property
    def _environment(self) -> jinja2.Environment:
        return jinja2.Environment(
            loader=jinja2.PackageLoader(self._package, "prompts"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def render(self, name: str, /, **variables: object) -> str:
        return self._environment.get_template(f"{name}.md").render(variables).strip()


TEMPLATES = Templates("paperlathe.model")


def estimate_tokens(text: str) -> int:
    """Needs no tokenizer. A character outside ASCII counts as a whole token."""
    plain = len(text.encode("ascii", "ignore"))
    return round(plain / CHARS_A_TOKEN) + len(text) - plain


def encodable(text: str) -> str:
    """JSON escapes can carry halves of surrogate pairs, which UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
