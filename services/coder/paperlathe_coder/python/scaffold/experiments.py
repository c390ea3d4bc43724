"""The files through which a repository runs its experiments."""

import json
from importlib import resources

from paperlathe.plan import CodePlan


def experiment_files(plan: CodePlan) -> dict[str, bytes]:
    """The kit and its manifest, by path. Neither holds a number that the paper reports."""
    if not plan.experiments:
        return {}
    folder = f"src/{plan.project.package}/"
    paths = [path for module in plan.modules for path in module.files]
    manifest = {
        "experiments": [each.model_dump() for each in plan.experiments],
        "resources": [each.model_dump() for each in plan.resources],
        "claims": {each.id: each.text for each in plan.claims},
        "sources": sorted(path.removeprefix(folder) for path in paths if path.startswith(folder)),
    }
    return {
        f"{folder}runkit.py": (resources.files(__package__) / "runkit.py").read_bytes(),
        f"{folder}experiments.json": f"{json.dumps(manifest, indent=1)}\n".encode(),
    }
