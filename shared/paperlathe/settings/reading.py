from pydantic import Field

from paperlathe.settings.section import Section


class ReadingSettings(Section):
    """Reading and fetching"""

    max_upload_mb: float = Field(100, gt=0)
    """The size of all of a job's sources together, uploaded or downloaded."""
    max_pages: int = Field(1000, ge=1)
    """The pages of one source."""
    max_unpacked_mb: float = Field(500, gt=0)
    """What an archive may unpack to."""
    allow_private_urls: bool = False
    """Let a server fetch from private, loopback and link-local addresses. A job that runs from
    the command line, with no server, always may."""
    fetch_timeout: float = Field(120, gt=0)
    """Seconds for one download, its redirects included."""
    max_redirects: int = Field(5, ge=0)
    """The redirects that one download may follow."""
    arxiv_url: str = "https://arxiv.org"
    """Where an arXiv paper's source and PDF are fetched from."""
    arxiv_gap: float = Field(3.0, ge=0)
    """Seconds between a process's requests to arXiv, searches and downloads alike."""
    doi_url: str = "https://doi.org"
    """Where a DOI is resolved."""
    openreview_url: str = "https://openreview.net"
    """Where an OpenReview paper's PDF is fetched from."""
    read_timeout: float = Field(1800, gt=0)
    """Seconds for converting one source."""
    read_memory_mb: float = Field(4096, gt=0)
    """The resident memory of one conversion, over all its processes."""
    read_slots: int | None = Field(None, ge=1)
    """Conversions at once in a process; by default one a core."""
    max_transcriptions: int = Field(32, ge=0)
    """Doubtful equations, tables and algorithms that a paper job has a model transcribe from their
    pictures, eight to a call. With 0 they stand as read."""
    segment_tokens: int = Field(1500, ge=50)
    """The size that a segment is kept to. An algorithm or a table is never cut to fit."""
