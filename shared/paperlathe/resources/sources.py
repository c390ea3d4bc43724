"""A resource of the plan, from the cache or else from its source."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path

from paperlathe.errors import InputError
from paperlathe.formats import identity_of
from paperlathe.plan import Resource
from paperlathe.resources.cache import Entry, ResourceCache
from paperlathe.resources.download import Download
from paperlathe.resources.web import find_at_url, find_on_openml
from paperlathe.settings import Settings


async def open_source(
    settings: Settings, resource: Resource, revision: str | None, *, offline: bool, allowed: int
) -> AbstractAsyncContextManager[Entry]:
    """With no `revision` the latest, or the cached one if the source cannot be asked."""
    if not resource.source:
        raise InputError("The plan knows of nowhere to download it from.")
    cache, found = ResourceCache(settings), None
    key = identity_of([resource.source, resource.kind, sorted(resource.files)])
    if revision is None:
        cached = cache.revisions(key)
        try:
            found = await _find(settings, resource, None, offline)
        except InputError:
            if not cached:
                raise
        revision = found.revision if found else cached[0]

    async def fill(folder: Path) -> None:
        await (found or await _find(settings, resource, revision, offline)).save(folder, allowed)

    return cache.open(key, revision, fill)


async def _find(
    settings: Settings, resource: Resource, revision: str | None, offline: bool
) -> Download:
    scheme, _, name = resource.source.partition(":")
    if offline:
        raise InputError(f"The job is offline, and {resource.source} is not in the cache.")
    if scheme == "hf":
        from paperlathe.resources.hugging_face import find_on_hub  # Its client is slow to import.

        return await find_on_hub(settings, resource, revision)
    if scheme == "openml":
        return await find_on_openml(settings, name)
    return find_at_url(settings, resource.source)
