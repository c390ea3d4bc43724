"""The arguments of a LiteLLM call that are not the conversation: where, as whom, with what."""

from collections.abc import Set
from typing import Any

from paperlathe.model.choice import endpoint_of
from paperlathe.model.profile import Profile
from paperlathe.model.wire import Feature, Json
from paperlathe.settings import Settings


def addressed(
    body: Json, settings: Settings, profile: Profile, lacking: Set[Feature], cap: int, call: str
) -> Json:
    cap_name = "max_completion_tokens" if "max_tokens" in lacking else "max_tokens"
    request = body | {"model": profile.name, cap_name: cap}
    api_base, api_key = endpoint_of(settings, profile.name)
    if api_base:
        request["api_base"] = api_base
        request["extra_headers"] = {"X-Paperlathe-Call": call}
        if profile.provider == "openai":
            # The client insists on a key, and OPENAI_API_KEY is not meant for this server.
            api_key = api_key or "none"
    if api_key:
        request["api_key"] = api_key
    if profile.provider.startswith("ollama"):
        request["num_ctx"] = profile.limits.context
    request |= _effort(settings, profile)
    request = _merged(request, profile.options.params)
    return _merged(_without_retention(request, profile), request)


def _effort(settings: Settings, profile: Profile) -> Json:
    effort = profile.options.reasoning_effort or settings.reasoning_effort
    if not effort:
        return {}
    if profile.is_listed_by_name:
        return {"reasoning_effort": effort}
    # LiteLLM would drop it, since it does not know that this model reasons.
    return {"reasoning_effort": effort, "allowed_openai_params": ["reasoning_effort"]}


def _without_retention(request: Json, profile: Profile) -> Json:
    """OpenAI keeps a response unless told not to. Its reasoning then travels with us, encrypted."""
    if profile.provider not in ("openai", "azure"):
        return {}
    from litellm.responses.bridge_check import responses_api_bridge_check

    route, _ = responses_api_bridge_check(
        profile.name.removeprefix(f"{profile.provider}/"),
        profile.provider,
        tools=request.get("tools"),
        reasoning_effort=request.get("reasoning_effort"),
        api_base=request.get("api_base"),
    )
    if route.get("mode") == "responses":
        return {"extra_body": {"store": False, "include": ["reasoning.encrypted_content"]}}
    is_openai = profile.provider == "openai" and profile.is_listed_by_name
    return {"store": False} if is_openai and "api_base" not in request else {}


def _merged(under: Json, over: dict[str, Any]) -> Json:
    both = [n for n in over if isinstance(over[n], dict) and isinstance(under.get(n), dict)]
    return under | over | {name: under[name] | over[name] for name in both}
