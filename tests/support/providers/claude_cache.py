"""Claude's prompt cache, by its documented rules. Tokens are estimated, not counted."""

import base64
import hashlib
import json
import time
from dataclasses import dataclass

import pymupdf

from paperlathe.model.prompt import estimate_tokens

WRITE_PRICE, HOUR_WRITE_PRICE, READ_PRICE = 1.25, 2.0, 0.05
"""The default model's, as shares of the plain price. Older models read at 0.1."""
LIFETIMES = {"5m": 300, "1h": 3600}
MINIMUM_TOKENS = 512
"""The default model's. A mark on a shorter prefix does nothing."""
LOOKBACK_BLOCKS = 20
PIXELS_A_TOKEN, LARGEST_IMAGE_TOKENS = 750, 1600


@dataclass(frozen=True)
class Prefix:
    digest: str
    tokens: int
    ttl: str | None
    """That of its mark, if it has one."""


@dataclass(frozen=True)
class Charge:
    plain: int
    written: int
    read: int
    for_an_hour: int
    """Of the tokens written."""
    entries: dict[str, int]
    """What the cache holds afresh once the response begins, and for how many seconds."""

    @property
    def cost(self):
        """In tokens at the plain price."""
        written = WRITE_PRICE * (self.written - self.for_an_hour)
        written += HOUR_WRITE_PRICE * self.for_an_hour
        return self.plain + written + READ_PRICE * self.read

    @property
    def cache_creation(self):
        return {
            "ephemeral_5m_input_tokens": self.written - self.for_an_hour,
            "ephemeral_1h_input_tokens": self.for_an_hour,
        }

    @property
    def usage(self):
        return {
            "input_tokens": self.plain,
            "cache_creation_input_tokens": self.written,
            "cache_read_input_tokens": self.read,
        }


class PromptCache:
    def __init__(self, clock=time.monotonic):
        self._clock, self._expiry, self._lifetimes = clock, {}, {}

    def charge(self, body):
        prefixes, now = list(_prefixes(body)), self._clock()
        marks = [at for at, p in enumerate(prefixes) if p.ttl and p.tokens >= MINIMUM_TOKENS]
        sought = [p for at in marks for p in prefixes[: at + 1][-LOOKBACK_BLOCKS:]]
        found = [p for p in sought if self._expiry.get(p.digest, now) > now]
        read = max((p.tokens for p in found), default=0)
        cached = prefixes[marks[-1]].tokens if marks else 0
        hour = max([read, *(prefixes[at].tokens for at in marks if prefixes[at].ttl == "1h")])
        entries = {prefixes[at].digest: LIFETIMES[prefixes[at].ttl] for at in marks}
        entries |= {p.digest: self._lifetimes[p.digest] for p in found}
        return Charge(prefixes[-1].tokens - cached, cached - read, read, hour - read, entries)

    def begin(self, charge):
        self._lifetimes |= charge.entries
        self._expiry |= {entry: self._clock() + life for entry, life in charge.entries.items()}


def _prefixes(body):
    """One for each block. A setting that differs parts two prompts from its own level on."""
    said = [b | {"role": m["role"]} for m in body["messages"] for b in _listed(m["content"])]
    has_images = any(block["type"] == "image" for block in said)
    schema = body.get("output_format") or body.get("output_config", {}).get("format")
    levels = [
        (body["model"], body.get("tools", [])),
        (None, [*([schema] if schema else []), *_listed(body.get("system"))]),
        ([has_images, *map(body.get, ("tool_choice", "thinking", "output_config"))], said),
    ]
    digest, tokens = hashlib.sha256(), 0
    for settings, blocks in levels:
        digest.update(json.dumps(settings, sort_keys=True).encode())
        for block in blocks:
            inner = [_unmarked(each) for each in _listed(block.get("content"))]
            plain = _unmarked(block) | ({"content": inner} if inner else {})
            digest.update(json.dumps(plain, sort_keys=True).encode())
            tokens += sum(map(_tokens, inner or [plain]))
            marks = (b.get("cache_control") for b in (block, *_listed(block.get("content"))))
            ttl = next((mark.get("ttl", "5m") for mark in marks if mark), None)
            yield Prefix(digest.hexdigest(), tokens, ttl)


def lifetimes_of_marks(body):
    return [LIFETIMES[prefix.ttl] for prefix in _prefixes(body) if prefix.ttl]


def _listed(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _unmarked(block):
    return {key: value for key, value in block.items() if key != "cache_control"}


def _tokens(block):
    if block.get("type") != "image":
        return estimate_tokens(block.get("text") or json.dumps(block))
    picture = pymupdf.Pixmap(base64.b64decode(block["source"]["data"]))
    return min(LARGEST_IMAGE_TOKENS, picture.width * picture.height // PIXELS_A_TOKEN)
