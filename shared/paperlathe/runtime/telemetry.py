"""JSON logs and traces.

A job's trace id derives from its job id, so every process and every redelivery joins the same
trace with no context to carry. A child job, `PARENT--NAME`, is part of its parent's trace.
"""

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from opentelemetry import trace
from opentelemetry.context import Context

from paperlathe.settings import Settings

OTLP_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
PARTS = ("cli", "gateway", "ingest", "segmenter", "miner", "planner", "coder", "researcher")
REQUEST_FIELDS = ("route", "status")
_job: ContextVar[str | None] = ContextVar("job", default=None)
_root: ContextVar[trace.SpanContext | None] = ContextVar("root", default=None)
_tracer = trace.get_tracer("paperlathe")

# Without `configure`, Python would print warnings and their tracebacks, unredacted.
logging.getLogger("paperlathe").addHandler(logging.NullHandler())


def configure(service: str, settings: Settings) -> None:
    """Write JSON logs to stderr, and send traces if a collector is named. Call it once."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines(service, settings))
    # Libraries stay at `warning`: below it they log URLs and prompts.
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    for name in ("paperlathe", *(f"paperlathe_{part}" for part in PARTS)):
        logging.getLogger(name).setLevel(level)
    if settings.otlp_url or any(map(os.environ.get, OTLP_VARIABLES)):
        _export_traces(service, settings.otlp_url)


class JsonLines(logging.Formatter):
    def __init__(self, service: str, settings: Settings) -> None:
        super().__init__()
        self._service, self._redact = service, settings.redact

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "logger": record.name,
            "message": self._redact(record.getMessage()),
        }
        if job := getattr(record, "job", None) or _job.get():
            line |= {"job": self._redact(job), "trace": f"{_root_of(job).trace_id:032x}"}
        line |= {name: value for name in REQUEST_FIELDS if (value := getattr(record, name, None))}
        if record.exc_info:
            line["exception"] = self._redact(self.formatException(record.exc_info))
        return json.dumps(line)


@contextmanager
def job_span(job: str, name: str, **attributes: str | int) -> Iterator[trace.Span]:
    """A span in the job's trace. Log lines written inside it carry the job's id."""
    token = _job.set(job)
    try:
        with _tracer.start_as_current_span(
            name,
            _under(job),
            attributes={f"paperlathe.{k}": v for k, v in {"job": job, **attributes}.items()},
            # An exception's text has not been redacted.
            record_exception=False,
            set_status_on_exception=False,
        ) as span:
            yield span
    finally:
        _job.reset(token)


def start_trace(job: str, kind: str) -> None:
    """Emit the root span, which all the job's other spans name as their parent."""
    token = _root.set(_root_of(job))
    try:
        attributes = {"paperlathe.job": job, "paperlathe.kind": kind}
        parent, child, _ = job.partition("--")
        _tracer.start_span(
            "job", _under(parent) if child else Context(), attributes=attributes
        ).end()
    finally:
        _root.reset(token)


def _under(job: str) -> Context:
    return trace.set_span_in_context(trace.NonRecordingSpan(_root_of(job)))


def _root_of(job: str) -> trace.SpanContext:
    family = job.partition("--")[0]
    return trace.SpanContext(
        trace_id=int.from_bytes(hashlib.sha256(family.encode()).digest()[:16]),
        span_id=int.from_bytes(hashlib.sha256(job.encode()).digest()[16:24]),
        is_remote=True,
        trace_flags=trace.TraceFlags(trace.TraceFlags.SAMPLED),
    )


def _export_traces(service: str, url: str | None) -> None:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

    class JobIds(RandomIdGenerator):
        def generate_trace_id(self) -> int:
            return root.trace_id if (root := _root.get()) else super().generate_trace_id()

        def generate_span_id(self) -> int:
            return root.span_id if (root := _root.get()) else super().generate_span_id()

    resource = Resource.create({"service.name": f"paperlathe-{service}"})
    provider = TracerProvider(resource=resource, id_generator=JobIds())
    endpoint = url and url.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint=endpoint)))
    trace.set_tracer_provider(provider)
