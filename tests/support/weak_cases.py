"""Loads the repositories in bench/weak_cases, sound or with a case's faults and weakened tests."""

import tomllib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from paperlathe.plan import Passage, Requirement
from paperlathe_coder.evidence import judge

FOLDER = Path(__file__).parents[2] / "bench" / "weak_cases"


@dataclass(frozen=True)
class Repository:
    files: dict
    requirements: list
    cases: dict

    @classmethod
    def load(cls, name):
        root = FOLDER / name
        paths = (p for p in root.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
        files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
        table = tomllib.loads(files.pop("cases.toml").decode())
        requirements = [
            Requirement(**each, source=Passage(blocks=[], quote=each["text"]))
            for each in table["requirements"]
        ]
        return cls(files, requirements, {case["name"]: case for case in table["cases"]})

    def edited(self, case):
        """An edit is a file's name, a text that it has once, and what replaces that."""
        paths = {PurePosixPath(path).name: path for path in self.files}
        files = dict(self.files)
        for name, old, new in case["edits"]:
            text = files[paths[name]].decode()
            assert text.count(old) == 1, f"{name} does not have {old!r} exactly once."
            files[paths[name]] = text.replace(old, new).encode()
        for name in case.get("remove", []):
            del files[paths[name]]
        return files

    async def audit(self, harness, settings, case=None):
        """What `paperlathe audit` says of the case's wrong requirements, or of all sound ones."""
        files = self.edited(case) if case else self.files
        wanted = [each for each in self.requirements if not case or each.id in case["wrong"]]
        run = await harness.test(files)
        # A failing test would expose a fault without any help from the rule.
        assert case is None or "flaky" in case["name"] or not run.failures, run.failures
        trials = await harness.mutate(files, wanted, run, settings.mutants, settings.wider_mutants)
        observed = await harness.observe(files, wanted, trials)
        assert observed.failure is None, observed.failure
        return judge(wanted, files, run, observed.mutants, {}, program=observed.checks)
