"""The files through which a repository runs its experiments."""

import json
from collections.abc import Sequence
from importlib import resources

from paperlathe.formats import digest_of
from paperlathe.plan import CodePlan
from paperlathe.report import FetchedResource

KIT_DIGESTS = {
    "runkit.py": {"d45124c08cee0481", "3dca356bffedfcd7", "6acb787c7b75f5de"},
    "runkit_resources.py": {"7b017aa426a24a70"},
    "runkit_csv.py": {"d5bbc8041914b4bb"},
}
"""Of each version that a repository may hold. Add one with each change, so that its runs count."""


def is_kit_file(path: str, content: bytes) -> bool:
    """Whether Paperlathe once wrote it so, whatever has become of its line endings."""
    digest = digest_of(b"\n".join(content.splitlines()))[:16]
    return digest in KIT_DIGESTS.get(path.rpartition("/")[2], ())


def experiment_files(plan: CodePlan, fetched: Sequence[FetchedResource] = ()) -> dict[str, bytes]:
    """The kit and its manifest, by path. Neither holds a number that the paper reports."""
    if not plan.experiments:
        return {}
    folder = f"src/{plan.project.package}/"
    paths = [path for module in plan.modules for path in module.files]
    manifest: dict[str, object] = {
        "experiments": [each.model_dump() for each in plan.experiments],
        "resources": [each.model_dump() for each in plan.resources],
        "claims": {each.id: each.text for each in plan.claims},
        "sources": sorted(path.removeprefix(folder) for path in paths if path.startswith(folder)),
    }
    pinned = {"origin", "revision", "digest", "files"}
    if pins := {each.name: each.model_dump(include=pinned) for each in fetched if each.digest}:
        manifest["pins"] = pins
    kit = {"runkit.py": resources.files(__package__) / "runkit.py"}
    if plan.resources:
        kit["runkit_resources.py"] = resources.files(__package__) / "runkit_resources.py"
        kit["runkit_csv.py"] = resources.files("paperlathe.resources") / "clean_csv.py"
    return {
        **{folder + name: file.read_bytes() for name, file in kit.items()},
        f"{folder}experiments.json": f"{json.dumps(manifest, indent=1)}\n".encode(),
    }
