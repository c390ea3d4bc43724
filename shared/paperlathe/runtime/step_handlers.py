"""Which function carries out each kind of step in this process."""

import pkgutil
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any, TypeVar

from paperlathe.events import StepDone
from paperlathe.steps import StepKind

StepHandler = Callable[[Any], Awaitable[StepDone]]
H = TypeVar("H", bound=StepHandler)

HANDLERS: dict[str, StepHandler] = {}


def handles(kind: StepKind) -> Callable[[H], H]:
    """Marks a function as the one that carries out steps of this kind."""

    def register(handler: H) -> H:
        HANDLERS[kind.name] = handler
        return handler

    return register


def load_handlers(package: str) -> None:
    """Imports each module of a package, so that a new handler needs no entry in a list."""
    for module in pkgutil.iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")
