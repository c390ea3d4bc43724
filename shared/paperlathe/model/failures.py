"""What a provider's error means. Its status and wording tell more than LiteLLM's class does."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

from paperlathe.model.wire import Feature

Kind = Literal[
    "key",
    "quota",
    "no_model",
    "rate",
    "plan_limit",
    "overloaded",
    "wants_reasoning",
    "declined",
    "overflow",
    "output",
    "feature",
    "policy",
    "refused",
    "down",
    "unreachable",
    "broken",
]

_QUOTA = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit balance|billing hard limit"
    r"|exceeded your current quota(?!.*retry ?(in|delay))|usage limits|perday"
    r"|credits are depleted|used all available credits|(spending|spend) (limit|cap)"
)
_KEY = re.compile(
    r"api[_ -]?key (is )?not valid|(invalid|incorrect|missing) (x-)?api[_ -]?key"
    r"|default credentials were not found|unable to locate credentials"
)
_PLAN_LIMIT = re.compile(r"request too large.*tokens per min.*?limit (\d+), requested (\d+)")
_WANTS_REASONING = re.compile(r"reasoning_content.*(must be passed back|is missing)")
_OVERFLOW = re.compile(
    r"context[_ ]?(length|window|size|limit)|prompt is too long|input is too long|too many tokens"
    r"|maximum model length|input token count|request too large"
)
_LIMIT = re.compile(
    r"(?:maximum (?:context|model) length (?:is|of)|n_ctx\W+|context (?:size|length|window)"
    r"(?: is| of)?(?: only)?|tokens allowed|tokens >|\d+ \+ \d+ >|: limit)\s*\(?(\d[\d,]{2,})"
)
_OUTPUT = re.compile(r"max_(completion_|output_|new_)?tokens.*(large|most|less|exceed|<=|>|range)")
_NO_MODEL = re.compile(r"model.{0,80}(not found|not exist)|(invalid|unknown) model|model_not_found")
_UNMISTAKABLE: dict[Feature, str] = {
    "reasoning": r"signature.*thinking|thinking.*cannot be modified|encrypted.content",
    "max_tokens": r"use .max_completion_tokens. instead",
}
"""Read before the status, which gateways change, and before the other wordings."""
_FEATURES: dict[Feature, str] = _UNMISTAKABLE | {
    "schema": r"response_format|schema|grammar|structured output|output_format|json mode",
    "images": r"image|\bvision|multi-?modal|mmproj",
    "tools": r"\btool|function.?call|--jinja",
    "system": r"system (role|message|prompt)|developer instruction|roles must alternate",
    "usage": r"stream_options|include_usage",
    "cache": r"cache_control|prompt caching",
}
_PREFIXES = re.compile(r"^(?:litellm\.\w+: |\w+Error: |\w+Exception\w* ?[-:] )+")


@dataclass(eq=False)
class Failure(Exception):
    kind: Kind
    detail: str
    retry_after: float | None = None
    limit: int | None = None
    """The context window, or the plan's tokens a minute, that the error names."""
    requested: int = 0
    """The tokens that the provider counted against the plan's limit."""
    feature: Feature | None = None


def diagnose(error: Exception, used: Sequence[Feature]) -> Failure:
    detail = _PREFIXES.sub("", " ".join(str(error).split()))
    text, status = detail.lower(), getattr(error, "status_code", None)
    names = {type(cause).__name__ for cause in _causes(error)}
    if names & {"ConnectError", "ConnectTimeout", "UnsupportedProtocol", "ProxyError"}:
        return Failure("unreachable", detail)
    for feature, wording in _UNMISTAKABLE.items():
        if feature in used and re.search(wording, text):
            return Failure("feature", detail, feature=feature)
    if _WANTS_REASONING.search(text):
        return Failure("wants_reasoning", detail)
    if plan := _PLAN_LIMIT.search(text):
        return Failure("plan_limit", detail, limit=int(plan[1]), requested=int(plan[2]))
    if status == 402 or _QUOTA.search(text):
        return Failure("quota", detail)
    if status in (401, 403) or _KEY.search(text):
        return Failure("key", detail)
    if status in (429, 529) and "request too large" not in text:
        return Failure("rate", detail, _retry_after(error))
    if "overloaded" in text:  # Inside a stream it has no status of its own.
        return Failure("overloaded", detail, _retry_after(error))
    if status in (502, 503, 504):
        return Failure("down", detail, _retry_after(error))
    if status == 413 or "ContextWindowExceededError" in names or _OVERFLOW.search(text):
        limit = _LIMIT.search(text)
        return Failure("overflow", detail, limit=int(limit[1].replace(",", "")) if limit else None)
    if "ContentPolicyViolationError" in names:
        return Failure("policy", detail)
    if _NO_MODEL.search(text):
        return Failure("no_model", detail)
    if _OUTPUT.search(text):
        return Failure("output", detail)
    if named := [feature for feature in used if re.search(_FEATURES[feature], text)]:
        return Failure("feature", detail, feature=named[0])
    if status in (404, 405):
        return Failure("no_model", detail)
    if isinstance(status, int) and 400 <= status < 500 and status not in (408, 409):
        return Failure("refused", detail)
    return Failure("down", detail, _retry_after(error))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is not None:
            yield error
            error = error.__cause__ or error.__context__


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = str(headers.get("retry-after", "")).strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    with contextlib.suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    hint = re.search(r"(?:retry|try again) in (\d+(?:\.\d+)?)s", str(error))
    return float(hint[1]) if hint else None
