"""The one list of services."""

from importlib import import_module

from paperlathe.runtime.job import Service

NAMES = ("ingest", "segmenter", "miner", "planner", "coder", "researcher", "runner")


def load_service(name: str) -> Service:
    service: Service = import_module(f"paperlathe_{name}.handler").SERVICE
    return service


def all_services() -> list[Service]:
    return [load_service(name) for name in NAMES]
