"""Whether a plan's experiments and resources can be run. Each fault says what to change."""

import re
from collections import Counter
from collections.abc import Iterator

from paperlathe.plan import CodePlan, Experiment

NAME = re.compile(r"[a-z][a-z0-9_]{0,59}")
RESOURCE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}")
SOURCE = re.compile(r"|hf:[\w.-]+(?:/[\w.-]+)?|openml:\d+|https?://\S+")
KIT_FILES = ("runkit.py", "runkit_resources.py", "runkit_csv.py", "experiments.json")
"""In the package's folder. Paperlathe writes them, so they are no part of what is checked."""
RESERVED = ("common", "full", "small", "quick")
"""The tables of config.toml that are not experiments."""


def experiment_faults(plan: CodePlan) -> Iterator[str]:
    if not plan.experiments:
        return
    folder = f"src/{plan.project.package}/"
    paths = [path for module in plan.modules for path in module.files]
    if not plan.project.entry:
        yield "`entry` must name the module that runs the experiments."
    if f"{folder}config.toml" not in paths:
        yield f"One module must have {folder}config.toml in `extra_files`."
    yield from (
        f"Leave {folder}{name} out: it is made for you."
        for name in KIT_FILES
        if folder + name in paths
    )
    for noun, names in (
        ("experiments are named", [each.name for each in plan.experiments]),
        ("resources are named", [each.name for each in plan.resources]),
        ("experiments measure", [claim for each in plan.experiments for claim in each.claims]),
    ):
        yield from (f"Two {noun} {name}." for name, count in Counter(names).items() if count > 1)
    for resource in plan.resources:
        if not RESOURCE_NAME.fullmatch(resource.name):
            yield f"The resource name {resource.name!r} must be letters, digits, `_` and `-`."
        if not SOURCE.fullmatch(resource.source):
            yield f"The source of {resource.name} must be `hf:ID`, `openml:NUMBER`, a URL or empty."
    for experiment in plan.experiments:
        yield from _faults_of(experiment, plan)


def _faults_of(experiment: Experiment, plan: CodePlan) -> Iterator[str]:
    name = experiment.name
    if not NAME.fullmatch(name) or name in RESERVED:
        yield (
            f"The experiment name {name!r} must be lower-case letters, digits and underscores, "
            f"and none of {', '.join(RESERVED)}."
        )
    for noun, named, known in (
        ("claims", experiment.claims, [each.id for each in plan.claims]),
        ("requirements", experiment.requirements, [each.id for each in plan.requirements]),
        ("resources", experiment.resources, [each.name for each in plan.resources]),
    ):
        if unknown := [each for each in named if each not in known]:
            yield f"The experiment {name} names {noun} that the plan lacks: {', '.join(unknown)}."
    if experiment.claims and not experiment.requirements:
        yield f"The experiment {name} must list the requirements that its numbers come from."
    for reading in experiment.readings:
        if not all(map(NAME.fullmatch, [reading.name, *reading.options])):
            yield f"Name the reading {reading.name!r} and its options like Python variables."
        if reading.default not in reading.options:
            yield f"The default of the reading {reading.name} must be one of its options."
