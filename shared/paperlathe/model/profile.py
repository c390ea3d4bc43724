"""What this process knows of a model: from LiteLLM's tables, and from the model's refusals."""

import asyncio
import contextlib
import logging
import os
import string
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from paperlathe.errors import ModelUnusable
from paperlathe.events import ModelCalled
from paperlathe.model.choice import LOCAL_EXAMPLE, check_model, endpoint_of, is_self_hosted
from paperlathe.model.fitting import Transcript
from paperlathe.model.limits import Limits
from paperlathe.model.traffic import report_traffic
from paperlathe.model.wire import Feature
from paperlathe.runtime.pace import Pace
from paperlathe.settings import Settings
from paperlathe.settings.model import ModelOptions, SchemaForm

UNKNOWN_CONTEXT = 128_000
OLLAMA_CONTEXT = 32_768
"""Ollama allocates the window that it is asked for, and silently cuts a longer prompt."""
OUTPUT_TOKENS, UNKNOWN_OUTPUT_TOKENS = 32_000, 8192
WORST_IMAGE_TOKENS = 5000
WORST_HIDDEN_TOKENS = 600
"""Providers add text of their own about tools and schemas."""
OUTPUT_PRICE_RATIO = 5
"""A usual price of output in units of input, for a model of which only whole costs are known."""
SHOW_THE_SCHEMA = ("anthropic", "openai", "azure", "gemini", "vertex_ai", "xai")
"""These give a `response_format` to the model to read."""
ENFORCE_THE_SCHEMA = ("ollama", "ollama_chat", "hosted_vllm", "lm_studio", "llamafile")
"""These make a grammar of a `response_format`, and the model never reads it."""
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
    for client in ("httpx", "httpx2"):
        report_traffic(__import__(client).Response)
    return library


@dataclass
class Profile:
    name: str
    provider: str
    listing: tuple[str, str] | None
    """The provider and key under which LiteLLM's price map has it, or its base model."""
    options: ModelOptions
    limits: Limits
    lacking: set[Feature]
    schema_form: SchemaForm
    is_hosted: bool
    reasons: bool
    wants_reasoning_text: bool
    working: set[Feature] = field(default_factory=set)
    answered: bool = False
    heard_at: float = 0.0
    pace: Pace = field(default_factory=Pace)

    @property
    def is_listed_by_name(self) -> bool:
        return self.listing is not None and not self.options.base_model

    @property
    def own_price(self) -> bool:
        return self.options.input_price is not None

    def price(
        self, sent: int, written: int, cached: int = 0, to_cache: int = 0, for_an_hour: int = 0
    ) -> float | None:
        """`cached` and `to_cache` are among the tokens sent, and `for_an_hour` among the latter."""
        given = self.options
        if given.input_price is not None and given.output_price is not None:
            return (sent * given.input_price + written * given.output_price) / 1e6
        if self.provider.startswith("ollama"):
            return 0.0
        if self.listing is None:
            return None
        lifetimes = {
            "ephemeral_5m_input_tokens": to_cache - for_an_hour,
            "ephemeral_1h_input_tokens": for_an_hour,
        }
        usage = litellm().Usage(
            prompt_tokens=sent,
            completion_tokens=written,
            cache_read_input_tokens=cached,
            cache_creation_input_tokens=to_cache,
            prompt_tokens_details={"cache_creation_token_details": lifetimes},
        )
        try:
            costs = litellm().cost_per_token(
                model=self.listing[1],
                custom_llm_provider=self.listing[0],
                prompt_tokens=sent,
                completion_tokens=written,
                usage_object=usage,
            )
        except Exception:  # LiteLLM raises the bare class for a model that it cannot price.
            return None
        return float(sum(costs))

    def worst_cost(
        self, transcript: Transcript, cap: int, earlier: Iterable[ModelCalled]
    ) -> float | None:
        """Letters and spaces count at two a token, and every other byte as one."""
        data = "".join([*transcript.texts, str(transcript.schema)]).encode(errors="replace")
        tokens = (len(data) + len(data.translate(None, _WORDS))) // 2
        tokens += WORST_HIDDEN_TOKENS + WORST_IMAGE_TOKENS * len(transcript.images)
        to_cache = 0 if "cache" in self.lacking else tokens
        for_an_hour = to_cache if transcript.is_cached_for_an_hour else 0
        listed = self.price(tokens, cap, to_cache=to_cache, for_an_hour=for_an_hour)
        return self.price_by_reports(tokens, cap, earlier) if listed is None else listed

    def price_by_reports(
        self, sent: int, written: int, earlier: Iterable[ModelCalled]
    ) -> float | None:
        """At the dearest rate that the provider has reported for these calls."""
        rates = [
            call.cost / max(1, call.input_tokens + OUTPUT_PRICE_RATIO * call.output_tokens)
            for call in earlier
            if call.model == self.name and call.reply and call.cost is not None
        ]
        return max(rates) * (sent + OUTPUT_PRICE_RATIO * written) if rates else None


_profiles: dict[tuple[object, ...], Profile] = {}
_importing = ThreadPoolExecutor(1)
"""Steps that start together share this thread, and leave the loop's own to the store."""


async def profile_of(settings: Settings, name: str) -> Profile:
    limits = (settings.context_window, settings.max_output_tokens, settings.text_tools)
    key = (name, endpoint_of(settings, name)[0], repr(settings.model_options.get(name)), *limits)
    if key not in _profiles:
        check_model(settings, name)
        found = await asyncio.wrap_future(_importing.submit(_look_up, settings, name))
        _profiles.setdefault(key, found)
    return _profiles[key]


async def is_priced(settings: Settings, name: str) -> bool:
    """Needs no key, so a gateway can ask."""
    profile = await asyncio.wrap_future(_importing.submit(_look_up, settings, name))
    return profile.price(1, 1) is not None


def _look_up(settings: Settings, name: str) -> Profile:
    options = settings.model_options.get(name, ModelOptions())
    provider, bare = _provider_and_name(name)
    listing, facts = (
        _base_listing(name, options.base_model) if options.base_model else _listing(provider, bare)
    )
    family = (options.base_model or bare).lower()
    lacking: set[Feature] = set()
    if settings.text_tools:
        lacking.add("tools")
    if facts and not facts.get("supports_vision"):
        lacking.add("images")
    if not _takes_cache_marks(provider, family):
        lacking.add("cache")
    is_hosted = not is_self_hosted(settings, name)
    assumed = OLLAMA_CONTEXT if provider.startswith("ollama") else UNKNOWN_CONTEXT
    context = settings.context_window or facts.get("max_input_tokens") or assumed
    usual = OUTPUT_TOKENS if facts or is_hosted else UNKNOWN_OUTPUT_TOKENS
    longest = min(settings.max_output_tokens or context, facts.get("max_output_tokens") or context)
    own_endpoint = provider != "azure" and endpoint_of(settings, name)[0] is not None
    return Profile(
        name=name,
        provider=provider,
        listing=listing,
        options=options,
        limits=Limits(context, settings.max_output_tokens or usual, longest),
        lacking=lacking,
        schema_form=options.schema_form
        or _schema_form(provider, {} if own_endpoint or options.base_model else facts),
        is_hosted=is_hosted,
        reasons=bool(
            facts.get("supports_reasoning") or options.reasoning_effort or settings.reasoning_effort
        ),
        wants_reasoning_text=provider == "deepseek",
    )


def _provider_and_name(name: str) -> tuple[str, str]:
    try:
        bare, provider, _, _ = litellm().get_llm_provider(name)
    except litellm().BadRequestError:
        raise ModelUnusable(
            f"The model name {name!r} names no known provider. Write it as PROVIDER/NAME; "
            f"for a local server, {LOCAL_EXAMPLE}"
        ) from None
    return provider, bare


def _schema_form(provider: str, facts: dict[str, Any]) -> SchemaForm:
    """The model reads the schema once. An endpoint that is not known to show it may ignore it."""
    if provider in SHOW_THE_SCHEMA and facts.get("supports_response_schema"):
        return "response_format"
    return "both" if provider in ENFORCE_THE_SCHEMA else "prompt"


def _base_listing(name: str, base_model: str) -> tuple[tuple[str, str] | None, dict[str, Any]]:
    with contextlib.suppress(ModelUnusable):
        listing, facts = _listing(*_provider_and_name(base_model))
        if listing:
            return listing, facts
    raise ModelUnusable(
        f"The `base_model` of {name} is {base_model!r}, which LiteLLM does not list. Name a model "
        "that it lists, as PROVIDER/NAME, or give `input_price` and `output_price` instead."
    )


def _listing(provider: str, bare: str) -> tuple[tuple[str, str] | None, dict[str, Any]]:
    # Not `get_model_info`, which for some providers asks a server.
    for key in (f"{provider}/{bare}", bare):
        facts = litellm().model_cost.get(key, {})
        if "input_cost_per_token" in facts and facts.get("litellm_provider", "").startswith(
            provider
        ):
            return (provider, key), facts
    return None, {}


def _takes_cache_marks(provider: str, bare: str) -> bool:
    """The other providers cache a repeated prefix by themselves, or refuse the mark."""
    resellers = ("bedrock", "vertex_ai", "openrouter", "azure_ai")
    return provider == "anthropic" or (provider in resellers and "claude" in bare)
