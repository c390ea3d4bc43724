"""Finds the code of a cited paper through GitHub's repository search."""

import re
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from paperlathe.errors import InputError
from paperlathe.net.fetch import Fetcher, FetchError
from paperlathe.settings import Settings
from paperlathe_miner.links import letters_and_digits

QUERY_CHARS = 200
"""GitHub refuses more than 256."""
SECONDS = 8
LANGUAGES = {
    *("Python", "Jupyter Notebook", "C", "C++", "Cuda"),
    *("Java", "JavaScript", "TypeScript", "Go", "Rust"),
}
_RATE_LIMIT = "GitHub's rate limit is reached. Set PAPERLATHE_GITHUB_TOKEN to raise it."
_REFUSALS = {
    401: "GitHub refused the token. Correct or unset PAPERLATHE_GITHUB_TOKEN.",
    403: _RATE_LIMIT,
    429: _RATE_LIMIT,
}
_READING_LIST = re.compile(r"awesome|survey|reading|papers|paper.?list|curated", re.I)


class Hit(BaseModel):
    name: str
    html_url: str
    description: str | None = None
    language: str | None = None
    fork: bool = False
    private: bool = False
    size: int = 0
    """In kilobytes, with its history."""
    stargazers_count: int = 0


class _Page(BaseModel):
    items: list[Hit]


async def search(fetcher: Fetcher, settings: Settings, title: str) -> list[Hit]:
    """The repositories that implement the paper of this title, best first."""
    phrase = " ".join(re.findall(r"[\w'-]+", title))
    if len(phrase) > QUERY_CHARS:
        phrase = phrase[:QUERY_CHARS].rpartition(" ")[0]
    if not phrase:
        return []
    query = urlencode({"q": f'"{phrase}" in:name,description,readme', "per_page": 30})
    headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    if settings.github_token:
        headers["Authorization"] = f"Bearer {settings.github_token.get_secret_value().strip()}"
    url = f"{settings.github_api_url.rstrip('/')}/search/repositories?{query}"
    try:
        reply = await fetcher.get(url, headers=headers, timeout=SECONDS, trusted=True)
        hits = _Page.model_validate_json(reply.body).items
    except FetchError as error:
        raise InputError(_REFUSALS.get(error.status or 0, str(error))) from None
    except ValidationError:
        raise InputError(
            "The reply is not a search result. Check PAPERLATHE_GITHUB_API_URL."
        ) from None
    usable = [hit for hit in hits if _is_usable(hit, settings) and _is_about(hit, title)]
    return sorted(usable, key=lambda hit: -hit.stargazers_count)


def _is_usable(hit: Hit, settings: Settings) -> bool:
    fits = hit.size <= settings.max_reference_mb * 1000
    return fits and hit.language in LANGUAGES and not hit.fork and not hit.private


def _is_about(hit: Hit, title: str) -> bool:
    """Many READMEs cite a paper; its code says so in its name or description."""
    blurb = f"{hit.name} {hit.description or ''}"
    if _READING_LIST.search(blurb) and not _READING_LIST.search(title):
        return False
    method, colon, _ = title.partition(":")
    if colon and letters_and_digits(method) in [
        letters_and_digits(hit.name),
        *re.split(r"[-_.]", hit.name.lower()),
    ]:
        return True
    words = {letters_and_digits(word) for word in re.findall(r"\w{4,}", title)}
    return bool(words) and 2 * sum(word in letters_and_digits(blurb) for word in words) > len(words)
