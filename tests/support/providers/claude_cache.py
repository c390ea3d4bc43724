"""Claude's prompt cache, by its documented rules. Tokens are estimated, not counted."""

import base64
import hashlib
import json
import time
from dataclasses import dataclass

import pymupdf

from paperlathe.model.prompt import estimate_tokens

WRITE_PRICE, READ_PRICE = 1.25, 0.05
"""The default model's, as shares of the plain price. Older models read at 0.1."""
LIFETIME_SECONDS = 300
MINIMUM_TOKENS = 512
"""The default model's. A mark on a shorter prefix does nothing."""
LOOKBACK_BLOCKS = 20
PIXELS_A_TOKEN, LARGEST_IMAGE_TOKENS = 750, 1600


@dataclass(frozen=True)
class Prefix:
    digest: str
    tokens: int
    is_marked: bool


@dataclass(frozen=True)
class Charge:
    plain: int
    written: int
    read: int
    entries: tuple[str, ...]
    """What the cache holds afresh once the response begins."""

    @property
    def cost(self):
        """In tokens at the plain price."""
        return self.plain + WRITE_PRICE * self.written + READ_PRICE * self.read

    @property
    def usage(self):
        return {
            "input_tokens": self.plain,
            "cache_creation_input_tokens": self.written,
            "cache_read_input_tokens": self.read,
        }


class PromptCache:
    def __init__(self, clock=time.monotonic):
        self._clock, self._expiry = clock, {}

    def charge(self, body):
        prefixes, now = list(_prefixes(body)), self._clock()
        marks = [at for at, p in enumerate(prefixes) if p.is_marked and p.tokens >= MINIMUM_TOKENS]
        sought = [p for at in marks for p in prefixes[: at + 1][-LOOKBACK_BLOCKS:]]
        found = [p for p in sought if self._expiry.get(p.digest, now) > now]
        read = max((p.tokens for p in found), default=0)
        cached = prefixes[marks[-1]].tokens if marks else 0
        entries = tuple(p.digest for p in (*found, *(prefixes[at] for at in marks)))
        return Charge(prefixes[-1].tokens - cached, cached - read, read, entries)

    def begin(self, charge):
        self._expiry.update(dict.fromkeys(charge.entries, self._clock() + LIFETIME_SECONDS))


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
            is_marked = any("cache_control" in b for b in (block, *_listed(block.get("content"))))
            yield Prefix(digest.hexdigest(), tokens, is_marked)


def _listed(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _unmarked(block):
    return {key: value for key, value in block.items() if key != "cache_control"}


def _tokens(block):
    if block.get("type") != "image":
        return estimate_tokens(block.get("text") or json.dumps(block))
    picture = pymupdf.Pixmap(base64.b64decode(block["source"]["data"]))
    return min(LARGEST_IMAGE_TOKENS, picture.width * picture.height // PIXELS_A_TOKEN)
