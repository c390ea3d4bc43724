"""Prometheus metrics. No label holds a job, an owner or anything else that grows without bound."""

from prometheus_client import Counter, Gauge, Histogram

from paperlathe.events import Event, Finished, ModelCalled

EVENTS = Counter("paperlathe_events", "Events written", ["type"])
JOBS = Counter("paperlathe_jobs_finished", "Jobs finished", ["outcome"])
TOKENS = Counter("paperlathe_model_tokens", "Tokens of model calls", ["direction"])
COST = Counter("paperlathe_model_cost_dollars", "Cost of the model calls whose price is known")
DELIVERIES = Counter("paperlathe_deliveries", "Deliveries", ["service", "type", "result"])
BUSY = Gauge("paperlathe_handlers_busy", "Slots in use", ["service", "type"])
SECONDS = Histogram(
    "paperlathe_handler_seconds",
    "Time spent on a delivery",
    ["service", "type"],
    buckets=(0.01, 0.1, 0.5, 2, 10, 30, 120, 600, 1800),
)


def count_event(event: Event) -> None:
    EVENTS.labels(event.type).inc()
    if isinstance(event, Finished):
        JOBS.labels(event.outcome).inc()
    elif isinstance(event, ModelCalled):
        TOKENS.labels("input").inc(max(event.input_tokens, 0))
        TOKENS.labels("output").inc(max(event.output_tokens, 0))
        COST.inc(max(event.cost or 0, 0))
