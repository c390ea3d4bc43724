from pathlib import Path

from pydantic import Field

from paperlathe.settings.section import Section


class ResourceSettings(Section):
    """Data sets and pretrained models"""

    max_data_gb: float = Field(8, gt=0)
    """The size of all the data that one request uploads, and of one resource once unpacked."""
    registered_data: dict[str, Path] = {}
    """Files and folders by name, which any user may give as `--data NAME=@name`. The gateway
    needs the names; the planners and the runners also need the files."""
    max_fetch_gb: float = Field(2, ge=0)
    """How much a job may download for the resources that its plan names."""
    resource_timeout: float = Field(3600, gt=0)
    """Seconds for the download of one file of a resource."""
    resource_cache: Path | None = None
    """Where resources are cached. The default is `resources` in the home."""
    resource_cache_gb: float = Field(50, gt=0)
    """The size of that cache. What was used least recently goes first."""
    hugging_face_url: str | None = None
    """The Hugging Face hub. By default `HF_ENDPOINT`, or else the public one."""
    openml_url: str = "https://www.openml.org"
    """The OpenML server."""
