"""A small standard-library job of any width, with a correct reply for every model call.

Module `mN` computes Equation (N), `y = (N + 1) x + 2`. The last module runs the experiment.
"""

import json
import re
from dataclasses import dataclass, field

REPRODUCE = """\
import argparse
import json
import tomllib
from pathlib import Path

from lines.m1 import line


def total(count):
    return sum(line(x) for x in range(count))  # implements: R{n}


def main(argv=None):
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--out", type=Path, default=Path("results"))
    args = parser.parse_args(argv)
    config = tomllib.loads(Path(__file__).with_name("config.toml").read_text())
    args.out.mkdir(exist_ok=True)
    (args.out / "metrics.json").write_text(json.dumps({{"C1": total(config["count"])}}))
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
"""


def file(path, text):
    return f"### FILE {path}\n```\n{text}```\n"


def edit(path, search, replacement):
    pair = f"<<<<<<< SEARCH\n{search}\n=======\n{replacement}\n>>>>>>> REPLACE"
    return f"### EDIT {path}\n```\n{pair}\n```\n"


def line_code(n, formula=None):
    return f"def line(x):\n    return {formula or f'{n + 1} * x + 2'}  # implements: R{n}\n"


def pinning_test(module, call, value, requirement):
    return (
        f"import pytest\n\nfrom lines.{module} import {call.partition('(')[0]}\n\n\n"
        f'@pytest.mark.requirement("{requirement}", expected="worked by hand")\n'
        f"def test_value():\n    assert {call} == {value}\n"
    )


def reading(requirement, formula, module, function):
    return (
        f"### READING {requirement}\n```python\n"
        'def inputs(draw):\n    return {"x": draw.number()}\n\n'
        f"def expected(x):\n    return {formula}\n\n"
        f"def actual(x):\n    from {module} import {function}\n    return {function}(x)\n```\n"
    )


def reply_to_batch(request, owned, reply_to):
    """Joins `reply_to(step, purpose)` for each module that the batch asks about.

    `owned` has each module's requirements, by its name.
    """
    purpose = request.purpose.partition("-batch")[0]
    if purpose == "write":
        names = re.findall(r"(?m)^Write .*? of module (\w+)", request.text)
    else:
        task = re.split("# To read|Give your verdict on", request.text)[-1]
        names = [name for name, ids in owned.items() if set(ids) & set(re.findall(r"R\d+", task))]
    replies = [reply_to(f"{request.step}-{name}", purpose) for name in names]
    if purpose == "review":
        return json.dumps({"verdicts": [v for r in replies for v in json.loads(r)["verdicts"]]})
    return "".join(replies)


@dataclass
class ScriptedJob:
    modules: int = 2
    overrides: dict = field(default_factory=dict)
    """By `step/purpose`: a reply, a list with one for each turn, or a function of the request."""

    @property
    def lines(self):
        return range(1, self.modules)

    @property
    def paper(self):
        equations = "".join(
            f"Line {n} is\n\n$$\ny = {n + 1} x + 2 \\tag{{{n}}}\n$$\n\n" for n in self.lines
        )
        return (
            f"# Straight Lines\n\n## Method\n\n{equations}## Experiment\n\n"
            "We add up the first line over the first five integers, and the total is 30.\n"
        )

    @property
    def requirements(self):
        found = [
            {"kind": "equation", "text": f"y = {n + 1}*x + 2", "quote": f"y = {n + 1} x + 2"}
            for n in self.lines
        ]
        found.append(
            {"kind": "experiment", "text": "Sum line 1.", "quote": "add up the first line"}
        )
        claim = {"text": "The total", "value": 30, "quote": "the total is 30"}
        return {"requirements": found, "claims": [claim], "assumptions": ["Integers start at 0."]}

    @property
    def outline(self):
        modules = [
            {"name": f"m{n}", "path": f"src/lines/m{n}.py", "requirements": [f"R{n}"]}
            for n in self.lines
        ]
        modules.append(
            {
                "name": "reproduce",
                "path": "src/lines/reproduce.py",
                "depends": ["m1"],
                "requirements": [f"R{self.modules}"],
                "extra_files": ["src/lines/config.toml"],
            }
        )
        return {
            "package": "lines",
            "summary": "Lines.",
            "entry": "lines.reproduce",
            "modules": modules,
        }

    @property
    def contracts(self):
        return {f"m{n}": "def line(x): ...\n" for n in self.lines} | {
            "reproduce": "def total(count): ...\ndef main(argv=None): ...\n"
        }

    def plan(self, outline=None, contracts=None):
        contracts = self.contracts if contracts is None else contracts
        return f"```json\n{json.dumps(outline or self.outline)}\n```\n" + "".join(
            f"### CONTRACT {name}\n```python\n{text}```\n" for name, text in contracts.items()
        )

    def __call__(self, request):
        given = self.overrides.get(f"{request.step}/{request.purpose}")
        if isinstance(given, list):
            given = given[min(request.turn, len(given) - 1)]
        if callable(given):
            given = given(request)
        if given is None and "-batch" in request.purpose:
            owned = {each["name"]: each["requirements"] for each in self.outline["modules"]}
            return reply_to_batch(request, owned, self.correct)
        return self.correct(request.step, request.purpose) if given is None else given

    def correct(self, step, purpose):
        kind, _, name = step.partition("-")
        n = int(name[1:]) if name[1:].isdigit() else self.modules
        if step == "requirements":
            return json.dumps(self.requirements)
        if step == "plan":
            return self.plan()
        if "review" in purpose:
            return json.dumps({"verdicts": [{"id": f"R{n}", "reason": "Same.", "agrees": True}]})
        if purpose == "second-reading":
            return reading(f"R{n}", f"{n + 1} * x + 2", f"lines.{name}", "line")
        if purpose == "sharpen":
            return "NONE"
        if step == "write-reproduce":
            return file("src/lines/reproduce.py", REPRODUCE.format(n=n)) + file(
                "src/lines/config.toml", "count = 5\n"
            )
        if kind == "write":
            return file(f"src/lines/{name}.py", line_code(n))
        if kind == "test":
            call, value = ("total(5)", 30) if name == "reproduce" else ("line(7)", 7 * n + 9)
            return file(f"tests/test_{name}.py", pinning_test(name, call, value, f"R{n}"))
        return "I cannot see what is wrong."
