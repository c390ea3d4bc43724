from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field, SecretStr

from paperlathe.settings.section import Section


class ClusterSettings(Section):
    """Storage and workers"""

    home: Path = Field(default_factory=lambda: user_data_path("paperlathe"))
    """The embedded data folder, and the caches. By default `paperlathe` in the user's data folder,
    which on Linux is `~/.local/share`."""
    nats_url: str | None = None
    """The NATS servers of a cluster, comma-separated, with `user:password@` or `token@`."""
    nats_stream: str = Field("jobs", pattern=r"^[A-Za-z0-9_]{1,64}$")
    """The JetStream stream's name, which is also the first part of its subjects."""
    nats_replicas: int = Field(1, ge=1, le=5)
    """Copies of the stream, when it is first created; 3 on a three-node NATS cluster."""
    s3_url: str | None = None
    """MinIO or any S3 endpoint."""
    s3_access_key: SecretStr | None = None
    """Its access key. With no keys, the AWS role of the pod, task or instance is used."""
    s3_secret_key: SecretStr | None = None
    """The secret key for it."""
    s3_bucket: str = Field("paperlathe", pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")
    """The bucket, which is created if it is missing."""
    s3_region: str | None = None
    """The bucket's region. By default the endpoint is asked."""
    slots: int = Field(16, ge=1)
    """Steps at once in a process, for each event type."""
    ack_wait: float = Field(30.0, gt=0)
    """Seconds before a dead worker's step moves on."""
    patience: float = Field(120.0, ge=0)
    """Seconds for which a step waits out an outage of the log or store, keeping its work."""
    drain: float = Field(20.0, ge=0)
    """Seconds that running steps get to finish when a worker is told to stop."""
    max_faults: int = Field(3, ge=1)
    """Unexpected errors in one step that fail its job."""
    max_deliveries: int = Field(25, ge=2)
    """Deliveries of one event, with no progress in its job, that fail the job."""
    retention_days: float | None = Field(None, gt=0, le=36500)
    """Erase a job this many days after it finished. By default jobs are kept."""
    sweep_delay: float = Field(600.0, gt=0, le=86400)
    """Seconds after a deletion at which anything that a late worker wrote is erased too."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least severe log line that a server or worker writes."""
    otlp_url: str | None = None
    """An OTLP/HTTP collector for traces, such as `http://collector:4318`."""
