"""What this process knows of a model: from LiteLLM's tables, and from the model's refusals."""

import asyncio
import logging
import os
import string
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from paperlathe.errors import ModelUnusable
from paperlathe.model.choice import LOCAL_EXAMPLE, check_model, endpoint_of
from paperlathe.model.fitting import Transcript
from paperlathe.model.wire import Feature
from paperlathe.runtime.pace import Pace
from paperlathe.settings import Settings

UNKNOWN_CONTEXT = 128_000
OLLAMA_CONTEXT = 32_768
"""Ollama allocates the window that it is asked for, and silently cuts a longer prompt."""
OUTPUT_TOKENS, UNKNOWN_OUTPUT_TOKENS = 32_000, 8192
WORST_IMAGE_TOKENS = 5000
WORST_HIDDEN_TOKENS = 600
"""Providers add text of their own about tools and schemas."""
_WORDS = (string.ascii_letters + " ").encode()


@cache
def litellm() -> Any:
    """The import takes seconds, so the first call belongs in a thread."""
    os.environ["LITELLM_OFFLINE_MODE"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    warnings.filterwarnings("ignore", message=".*`ReadOnly` qualifier", module="pydantic")
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings", module="pydantic")
    import litellm as library

    library.suppress_debug_info = True
    library.disable_hf_tokenizer_download = True
    # Its tokenizer takes 36 MB, to guess at a count that `Stream.bill` can guess at too.
    library.disable_token_counter = True
    # Its aiohttp sessions are never closed, and complain on stderr at exit.
    library.disable_aiohttp_transport = True
    for name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy"):
        logging.getLogger(name).disabled = True
    # The OpenAI client imports these on its first request, which would block the event loop.
    __import__("openai.resources.chat")
    return library


@dataclass
class Profile:
    name: str
    provider: str
    listed_as: str | None
    """Its key in LiteLLM's price map."""
    context: int
    longest_reply: int
    lacking: set[Feature]
    working: set[Feature] = field(default_factory=set)
    longest_prompt: int = sys.maxsize
    """By our estimate, which a tokenizer may exceed."""
    answered: bool = False
    heard_at: float = 0.0
    pace: Pace = field(default_factory=Pace)

    @property
    def max_output(self) -> int:
        return min(self.longest_reply, self.context // 4)

    @property
    def window(self) -> int:
        return min(self.context - self.max_output, self.longest_prompt)

    def price(self, sent: int, written: int, cached: int = 0, to_cache: int = 0) -> float | None:
        if self.provider.startswith("ollama"):
            return 0.0
        if self.listed_as is None:
            return None
        try:
            costs = litellm().cost_per_token(
                model=self.listed_as,
                custom_llm_provider=self.provider,
                prompt_tokens=sent,
                completion_tokens=written,
                cache_read_input_tokens=cached,
                cache_creation_input_tokens=to_cache,
            )
        except Exception:  # LiteLLM raises the bare class for a model that it cannot price.
            return None
        return float(sum(costs))

    def worst_cost(self, transcript: Transcript) -> float | None:
        """Letters and spaces count at two a token, and every other byte as one."""
        data = "".join([*transcript.texts, str(transcript.schema)]).encode(errors="replace")
        tokens = (len(data) + len(data.translate(None, _WORDS))) // 2
        tokens += WORST_HIDDEN_TOKENS + WORST_IMAGE_TOKENS * len(transcript.images)
        return self.price(
            tokens, self.max_output, to_cache=0 if "cache" in self.lacking else tokens
        )


_profiles: dict[tuple[object, ...], Profile] = {}
_importing = ThreadPoolExecutor(1)
"""Steps that start together share this thread, and leave the loop's own to the store."""


async def profile_of(settings: Settings, name: str) -> Profile:
    limits = (settings.context_window, settings.max_output_tokens, settings.text_tools)
    key = (name, endpoint_of(settings, name)[0], *limits)
    if key not in _profiles:
        check_model(settings, name)
        found = await asyncio.wrap_future(_importing.submit(_look_up, settings, name))
        _profiles.setdefault(key, found)
    return _profiles[key]


def _look_up(settings: Settings, name: str) -> Profile:
    library = litellm()
    try:
        bare, provider, _, _ = library.get_llm_provider(name)
    except library.BadRequestError:
        raise ModelUnusable(
            f"The model name {name!r} names no known provider. Write it as PROVIDER/NAME; "
            f"for a local server, {LOCAL_EXAMPLE}"
        ) from None
    listed_as, facts = _listing(library.model_cost, provider, bare)
    lacking: set[Feature] = set()
    if settings.text_tools:
        lacking.add("tools")
    if facts and not facts.get("supports_vision"):
        lacking.add("images")
    if not _takes_cache_marks(provider, bare):
        lacking.add("cache")
    assumed = OLLAMA_CONTEXT if provider.startswith("ollama") else UNKNOWN_CONTEXT
    output = settings.max_output_tokens or (OUTPUT_TOKENS if facts else UNKNOWN_OUTPUT_TOKENS)
    return Profile(
        name=name,
        provider=provider,
        listed_as=listed_as,
        context=settings.context_window or facts.get("max_input_tokens") or assumed,
        longest_reply=min(output, facts.get("max_output_tokens") or output),
        lacking=lacking,
    )


def _listing(prices: dict[str, Any], provider: str, bare: str) -> tuple[str | None, dict[str, Any]]:
    # Not `get_model_info`, which for some providers asks a server.
    for key in (f"{provider}/{bare}", bare):
        facts = prices.get(key, {})
        if "input_cost_per_token" in facts and facts.get("litellm_provider", "").startswith(
            provider
        ):
            return key, facts
    return None, {}


def _takes_cache_marks(provider: str, bare: str) -> bool:
    """The other providers cache a repeated prefix by themselves, or refuse the mark."""
    resellers = ("bedrock", "vertex_ai", "openrouter", "azure_ai")
    return provider == "anthropic" or (provider in resellers and "claude" in bare)
