"""Chooses a job's reference repositories and gets them. Whatever fails is a warning."""

import asyncio
import logging
from dataclasses import dataclass

from paperlathe.document import Document, Segments
from paperlathe.errors import PaperlatheError
from paperlathe.net.fetch import Fetcher
from paperlathe.request import JobRequest
from paperlathe.runtime.job import Job
from paperlathe_miner import download, github
from paperlathe_miner.citations import most_relevant
from paperlathe_miner.codebase import Codebase, trim
from paperlathe_miner.forges import HostedRepository, hosted_at
from paperlathe_miner.links import CodeLink, claims_paper, is_by_authors

log = logging.getLogger(__name__)
TRIES_PER_PLACE = 3
"""So that a paper with a hundred dead links does not get a hundred requests."""
SUBJECT_CHARS = 4000


@dataclass(frozen=True)
class Candidate:
    address: str
    hosted: HostedRepository | None = None
    blob: str | None = None
    official: bool = False

    @property
    def label(self) -> str:
        return self.address if self.blob else download.public_address(self.address)

    @property
    def identity(self) -> str:
        return self.blob or (self.hosted.identity if self.hosted else self.address)


class ReferenceGatherer:
    """One job's round of fetching, under one deadline."""

    def __init__(
        self, job: Job, request: JobRequest, document: Document, links: list[CodeLink]
    ) -> None:
        self._job, self._settings, self._request = job, job.settings, request
        self._document, self._links = document, links
        self._is_paper = request.kind == "paper"
        self._clean_room = self._is_paper and not request.options.official_code
        self._fetcher = Fetcher(job.settings)
        self._until = asyncio.get_running_loop().time() + job.settings.mining_timeout
        self._tried: set[str] = set()
        self._down: set[str] = set()
        self._taken: list[Codebase] = []

    async def run(self, segments: Segments) -> list[Codebase]:
        """What the user named, the text's links, search results, then the bibliography's links."""
        named = await self._named()
        if self._request.options.offline:
            await self._take(named)
        else:
            linked = {cited: self._linked(cited) for cited in (False, True)}
            await self._take(named + linked[False])
            if self._is_paper and self._room:
                await self._take(await self._searched(segments))
            await self._take(linked[True])
        for candidate in named:
            if candidate.identity not in self._tried:
                await self._leave_out(
                    candidate,
                    f"A job takes at most {self._settings.max_references} repositories. "
                    "Raise PAPERLATHE_MAX_REFERENCES.",
                )
        return self._taken

    @property
    def _room(self) -> int:
        limit = self._settings.max_references
        return max(0, min(limit - len(self._taken), limit * TRIES_PER_PLACE - len(self._tried)))

    async def _named(self) -> list[Candidate]:
        uploads = self._request.reference_archives
        urls = [*(one.url for one in uploads if one.url), *self._request.options.references]
        remote = [self._candidate(url) for url in urls]
        if self._request.options.offline:
            for candidate in remote:
                await self._leave_out(candidate, "The job is offline. Give a local clone instead.")
            remote = []
        return [Candidate(one.name, blob=one.blob) for one in uploads if one.blob] + remote

    def _linked(self, cited: bool) -> list[Candidate]:
        return [
            Candidate(one.hosted.url, one.hosted, official=one.official and self._is_paper)
            for one in self._links
            if (one.cited and not one.official) == cited
        ]

    def _candidate(self, url: str, description: str = "") -> Candidate:
        hosted = hosted_at(url, self._settings.forges)
        # An archive's address lies under that of its repository.
        home = hosted or hosted_at("/".join(url.split("/")[:5]), self._settings.forges)
        own = {one.hosted.identity for one in self._links if one.official}
        official = home is not None and (
            home.identity in own
            or is_by_authors(self._document, home)
            or claims_paper(self._document, description)
        )
        return Candidate(url, hosted, official=official and self._is_paper)

    async def _searched(self, segments: Segments) -> list[Candidate]:
        """One search at a time, as GitHub asks, and none after the first that fails."""
        references = await asyncio.to_thread(most_relevant, self._document, segments)
        found: list[Candidate] = []
        for reference in references[: self._settings.reference_searches]:
            try:
                async with asyncio.timeout_at(self._until):
                    hits = await github.search(self._fetcher, self._settings, reference.title or "")
            except (PaperlatheError, TimeoutError) as error:
                await self._job.warn(f"GitHub was not searched for cited code. {self._why(error)}")
                break
            candidates = (self._candidate(hit.html_url, hit.description or "") for hit in hits)
            found += [c for c in candidates if c.hosted and not self._is_barred(c)][:1]
        return found

    def _is_barred(self, candidate: Candidate) -> bool:
        return self._clean_room and candidate.official

    async def _take(self, candidates: list[Candidate]) -> None:
        """Fetches as many at once as there is room for, and more in place of those that fail."""
        waiting: dict[str, Candidate] = {}
        for candidate in candidates:
            if candidate.identity not in self._tried:
                waiting.setdefault(candidate.identity, candidate)
        queue = list(waiting.values())
        while queue and (room := self._room):
            batch, queue = queue[:room], queue[room:]
            self._tried.update(candidate.identity for candidate in batch)
            # The store's outages are the runtime's to retry, so uploads are read out here.
            uploads = [await self._job.get(one.blob) if one.blob else b"" for one in batch]
            results = await asyncio.gather(*map(self._attempt, batch, uploads))
            for candidate, result in zip(batch, results, strict=True):
                if isinstance(result, str):
                    await self._leave_out(candidate, result)
                else:
                    await self._keep(result)

    async def _attempt(self, candidate: Candidate, upload: bytes) -> Codebase | str:
        """The codebase, or the reason why there is none."""
        barred = "It is the authors' own code, which this job was told not to use."
        if self._is_barred(candidate):
            return barred
        try:
            codebase = await self._get(candidate, upload)
        except (PaperlatheError, TimeoutError) as error:
            return self._why(error)
        except Exception as error:
            # A stranger's archive that trips a parser must not cost the user the job.
            log.exception("Could not index %s", candidate.label)
            return f"The repository could not be indexed ({type(error).__name__})."
        claimed = self._is_paper and claims_paper(self._document, codebase.readme)
        if claimed and self._clean_room:
            return barred
        marked = codebase.repository.model_copy(update={"official": candidate.official or claimed})
        codebase = codebase.model_copy(update={"repository": marked})
        subject = " ".join(block.text for block in self._document.blocks[:50])[:SUBJECT_CHARS]
        return await asyncio.to_thread(trim, codebase, subject, self._settings.reference_index_mb)

    async def _get(self, candidate: Candidate, upload: bytes) -> Codebase:
        fetcher, settings = self._fetcher, self._settings
        if candidate.blob:
            return await download.from_upload(settings, self._upload_name(candidate), upload)
        if not (hosted := candidate.hosted):
            return await download.from_archive_url(
                fetcher, settings, candidate.address, self._until
            )
        if hosted.site in self._down:
            raise download.SiteDown(f"{hosted.site} cannot be reached. Check the network.")
        try:
            return await download.from_forge(fetcher, settings, hosted, self._until)
        except download.SiteDown:
            self._down.add(hosted.site)
            raise

    def _upload_name(self, candidate: Candidate) -> str:
        """Snippets name their repository by its origin, so two uploads cannot share one."""
        namesakes = [
            s.blob for s in self._request.reference_archives if s.name == candidate.address
        ]
        number = namesakes.index(candidate.blob) + 1
        return candidate.address if number == 1 else f"{candidate.address} ({number})"

    async def _keep(self, codebase: Codebase) -> None:
        self._taken.append(codebase)
        origin = codebase.repository.origin
        await self._job.progress("mine", f"Indexed {origin}", len(self._taken))
        if not codebase.whole:
            await self._job.warn(
                f"Only part of {origin} is indexed. Give the folder that matters with "
                "--reference, or raise PAPERLATHE_REFERENCE_INDEX_MB."
            )

    async def _leave_out(self, candidate: Candidate, reason: str) -> None:
        reason = reason.replace(candidate.address, candidate.label)
        await self._job.warn(f"The reference {candidate.label} is left out. {reason}")

    def _why(self, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            seconds = self._settings.mining_timeout
            return (
                f"Fetching references took over {seconds:g} seconds. "
                "Raise PAPERLATHE_MINING_TIMEOUT."
            )
        return str(error)
