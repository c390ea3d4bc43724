"""Checks on the names that become part of a subject or a path."""

import re

from paperlathe.errors import NotFound

TOKEN = re.compile(r"[A-Za-z0-9_-]{1,120}")
DIGEST = re.compile(r"[0-9a-f]{64}")
SLOT = re.compile(r"(?:checkpoint|progress)-[0-9a-f]{64}")


def checked_job(job: str) -> str:
    if not TOKEN.fullmatch(job):
        raise NotFound(f"{job[:130]!r} is not a job id. `paperlathe jobs` lists them.")
    return job


def checked_digest(digest: str) -> str:
    if not DIGEST.fullmatch(digest):
        raise NotFound(f"{digest[:130]!r} is not a SHA-256 digest, so no blob has that name.")
    return digest


def checked_name(name: str) -> str:
    """A blob's digest, or the name of a file that is replaced in place."""
    return name if SLOT.fullmatch(name) else checked_digest(name)
