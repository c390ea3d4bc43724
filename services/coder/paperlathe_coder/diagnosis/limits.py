"""What a diagnosis may not change, so that it mends bugs and never tunes towards a number."""

import tomllib
from collections.abc import Iterator
from typing import Any

from paperlathe.plan import CodePlan
from paperlathe_coder.evidence import Files, locate

NEVER = ("hyperparameter",)
ONLY_FOR_A_FAULT = ("metric", "data", "experiment")
"""The metric, the split and the set-up. They may be mended only if the program broke."""


def forbidden_changes(
    plan: CodePlan, before: Files, after: Files, *, mends_fault: bool
) -> list[str]:
    return [
        *_changed_requirements(
            plan, before, after, NEVER + (() if mends_fault else ONLY_FOR_A_FAULT)
        ),
        *_changed_settings(before, after),
    ]


def _changed_requirements(
    plan: CodePlan, before: Files, after: Files, kinds: tuple[str, ...]
) -> Iterator[str]:
    old, new = _marked_text(before), _marked_text(after)
    for each in plan.requirements:
        if each.kind in kinds and old.get(each.id) != new.get(each.id):
            yield f"You may not change the code of {each.id}, the paper's {each.kind}. Put it back."


def _marked_text(files: Files) -> dict[str, list[list[bytes]]]:
    return {
        id: [
            [line.strip() for line in files[at.path].splitlines()[at.line - 1 : at.end_line]]
            for at in places
        ]
        for id, places in locate(files).items()
    }


def _changed_settings(before: Files, after: Files) -> Iterator[str]:
    for path in (path for path in before if path.endswith(".toml")):
        try:
            old, new = (
                dict(_settings(tomllib.loads(each[path].decode()))) for each in (before, after)
            )
        except ValueError:
            continue
        if changed := [".".join(key) for key in old if old[key] != new.get(key)]:
            yield f"You may not change {', '.join(changed)} in {path}: that would be tuning."


def _settings(table: dict[str, Any], *path: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """All but those of the quick scale, which measures nothing."""
    for key, value in table.items():
        if not isinstance(value, dict):
            yield (*path, key), value
        elif key != "quick":
            yield from _settings(value, *path, key)
