"""The addresses of repositories on GitHub, GitLab and Gitea, and of their archives."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from paperlathe.settings.mining import Forge
from paperlathe_miner.archive import COMMIT

_SITE_PAGES = {"about", "explore", "features", "orgs", "settings", "sponsors", "topics", "users"}
_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
_NAME = re.compile(r"[\w-][\w.-]{,99}", re.ASCII)
_SCP = re.compile(r"^(?:ssh://)?git@([\w.-]+)[:/]")
_ADVERTISED = re.compile(r"([0-9a-f]{64}|[0-9a-f]{40}) (HEAD|refs/(?:heads|tags)/[^\s\0]+)")


@dataclass(frozen=True)
class HostedRepository:
    site: str
    forge: Forge
    project: str
    """`owner/name`; GitLab may have groups between them."""
    within: str = ""
    """A branch, tag or commit and perhaps a path. Only the list of refs tells where one ends."""

    @property
    def url(self) -> str:
        return f"{self.site}/{self.project}"

    @property
    def identity(self) -> str:
        return self.url.lower()

    @property
    def owner(self) -> str:
        return self.project.partition("/")[0]

    @property
    def name(self) -> str:
        return self.project.rpartition("/")[2]

    @property
    def refs_url(self) -> str:
        """Git's own first request, which counts against no API's rate limit."""
        return f"{self.url}.git/info/refs?service=git-upload-pack"

    def archive_url(self, ref: str) -> str:
        ref = quote(ref, safe="")
        if self.forge == "gitlab":
            return f"{self.url}/-/archive/{ref}/{self.name}-{ref}.tar.gz"
        return f"{self.url}/archive/{ref}.tar.gz"

    def pin(self, advertisement: bytes) -> tuple[str, str]:
        """The commit that the address means, else the name of its ref; and the path within."""
        text = advertisement.decode(errors="replace")
        # A line begins with its length, in four hex digits that would pass for the commit's.
        lines = (line.removeprefix("0000")[4:] for line in text.split("\n"))
        refs = {
            found[2].split("/", 2)[-1].removesuffix("^{}"): found[1]
            for found in map(_ADVERTISED.match, lines)
            if found
        }
        parts = (self.within or "HEAD").split("/")
        for end in range(len(parts), 0, -1):
            if commit := refs.get("/".join(parts[:end])):
                return commit, "/".join(parts[end:])
        return parts[0], "/".join(parts[1:])


def is_commit(ref: str) -> bool:
    return bool(COMMIT.fullmatch(ref))


def hosted_at(url: str, forges: Mapping[str, Forge]) -> HostedRepository | None:
    """The repository that any of its pages or clone addresses belongs to. An archive is neither."""
    url = _SCP.sub(r"https://\1/", url.strip().rstrip(".,;:)]}>'\"。，"))
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
    except ValueError:
        return None
    host = parts.netloc.rpartition("@")[2].lower().removeprefix("www.")
    steps = [step for step in unquote(parts.path).split("/") if step]
    for site, forge in forges.items():
        if urlsplit(site).netloc.lower() == host:
            return _hosted(site.rstrip("/"), forge, steps)
    return None


def _hosted(site: str, forge: Forge, steps: list[str]) -> HostedRepository | None:
    end = 2
    if forge == "gitlab":
        ends = (at for at, step in enumerate(steps) if at >= 2 and step in ("-", "tree", "blob"))
        end = next(ends, len(steps))
    project, page = steps[:end], [step for step in steps[end:] if step != "-"]
    if len(project) < 2 or project[0] in _SITE_PAGES or not all(map(_NAME.fullmatch, project)):
        return None
    match page:
        case ["tree" | "commit", *within] | ["releases", "tag", *within] | ["src", _, *within]:
            pass
        case ["blob", *within, _]:
            pass
        case ["archive" | "releases", *_] if page[-1].endswith(_ARCHIVES):
            return None
        case _:
            within = []
    if ".." in within:
        return None
    return HostedRepository(site, forge, "/".join(project).removesuffix(".git"), "/".join(within))
