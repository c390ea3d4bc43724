"""What a diagnosis may not change, so that it mends bugs and never tunes towards a number."""

import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from paperlathe.plan import CodePlan
from paperlathe.reproduction.trial import Trial
from paperlathe_coder.evidence import Files, locate

NEVER = ("hyperparameter",)
ONLY_FOR_A_FAULT = ("metric", "data", "experiment")
"""The metric, the split and the set-up. They may be mended only if the program broke."""


def forbidden_changes(
    plan: CodePlan, before: Files, after: Files, trials: Sequence[Trial]
) -> list[str]:
    """`trials` are those that broke or missed."""
    broke = {id for each in trials if each.has_fault for id in each.experiment.requirements}
    missed = {id for each in trials if not each.has_fault for id in each.experiment.requirements}
    old, new = _marked_text(before), _marked_text(after)
    faults = [
        f"You may not change the code of {each.id}, the paper's {each.kind}. Put it back."
        for each in plan.requirements
        if each.kind in NEVER or (each.kind in ONLY_FOR_A_FAULT and each.id not in broke - missed)
        if old.get(each.id) != new.get(each.id)
    ]
    return [*faults, *_changed_settings(before, after)]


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
        # A new key of an old name would override that setting for some experiment or scale.
        names = {key[-1] for key in old}
        keys = (key for key in old | new if key[-1] in names)
        if changed := [".".join(key) for key in keys if old.get(key) != new.get(key)]:
            yield f"You may not change {', '.join(changed)} in {path}: that would be tuning."


def _settings(table: dict[str, Any], *path: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """All but those of the quick scale, which measures nothing."""
    for key, value in table.items():
        if not isinstance(value, dict):
            yield (*path, key), value
        elif key != "quick":
            yield from _settings(value, *path, key)
