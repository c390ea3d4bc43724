"""The AsyncAPI document, made from the event classes and the services' handlers."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, get_args

from paperlathe.events import EVENT, Event, Fact
from paperlathe.runtime.job import Service
from paperlathe.runtime.log.records import type_name


def asyncapi_document(services: Sequence[Service], stream: str = "jobs") -> dict[str, Any]:
    kinds: tuple[type[Fact], ...] = get_args(get_args(Event)[0])
    schema = EVENT.json_schema(ref_template="#/components/schemas/{model}")
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Paperlathe events",
            "version": version("paperlathe"),
            "description": "A job is a log of these events. Each subject is written once.",
        },
        "defaultContentType": "application/json",
        "channels": {type_name(kind): _channel(kind, stream) for kind in kinds},
        "operations": {
            f"{service.name}_{type_name(kind)}": {
                "action": "receive",
                "title": f"The {service.name} service consumes {type_name(kind)}",
                "channel": {"$ref": f"#/channels/{type_name(kind)}"},
            }
            for service in services
            for kind in service.handlers
        },
        "components": {"schemas": schema["$defs"]},
    }


def _channel(kind: type[Fact], stream: str) -> dict[str, Any]:
    return {
        "address": f"{stream}.{{job}}.{type_name(kind)}.{{key}}",
        "parameters": {
            "job": {"description": "The job's id."},
            "key": {"description": "Tells this event from others of its type in the job."},
        },
        "messages": {kind.__name__: {"payload": {"$ref": f"#/components/schemas/{kind.__name__}"}}},
    }
