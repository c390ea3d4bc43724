"""The length of a job's longest chain of calls, the size of its prompts, and what they cost.

    python -m bench.prompts PAPER.pdf

A scripted model plans 12 modules of 150 lines on the paper's own blocks, and needs no repair.
The job runs twice: on a model with no cache, and in Claude's format, billed by its cache's rules.
The sizes below are those of a real plan for "Attention Is All You Need".
"""

import asyncio
import json
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from pydantic import SecretStr

from paperlathe.model.choice import DEFAULTS
from paperlathe.model.reply import CallKey
from paperlathe.plan import CodePlan
from paperlathe.settings import Settings
from paperlathe_planner.schedule import code_graph
from tests.support.model_server import Handler, ModelServer, Reply
from tests.support.pipeline import run_job, with_model
from tests.support.providers.claude import Claude
from tests.support.scripted_job import REPRODUCE, file, reading, reply_to_batch

MODULES, LINES, LINE_CHARS = 12, 150, 42
REQUIREMENTS, REQUIREMENT_CHARS, CITED_BLOCKS = 67, 150, 2
FUNCTIONS, DOCSTRING_CHARS = 10, 235
"""For 44,000 characters of contracts in all."""
DEPENDENCIES = 3
ASSUMPTIONS, ASSUMPTION_CHARS, CONVENTION_CHARS, SUMMARY_CHARS = 19, 260, 1500, 250
PARAMETERS = "x: float, scale: float = 2.0, *, mask: object | None = None"
SECONDS_TO_BEGIN = 3.0
"""Until a response begins, its prompt is not in the cache."""


class Script:
    def __init__(self):
        self.rng, self.words = random.Random(0), []
        self.names = [f"m{n}" for n in range(1, MODULES)] + ["reproduce"]

    def prose(self, chars):
        start = self.rng.randrange(len(self.words) - chars)
        return " ".join(self.words[start : start + chars])[:chars]

    def owned(self, name):
        at = self.names.index(name)
        return [n + 1 for n in range(REQUIREMENTS) if n * MODULES // REQUIREMENTS == at]

    def requirements(self, document):
        blocks = re.findall(r"(?ms)^\[(b\d+)\] (.*?)(?=^\[b\d+\] |^</document>)", document)
        self.words = re.findall("[a-z]+", document)
        prose = [at for at, (_, text) in enumerate(blocks) if len(text) > 200 and text[0].isalpha()]
        # From the method to the results: not the first fifth, nor the last.
        body = prose[len(prose) // 5 : -len(prose) // 5]
        found = []
        for n in range(REQUIREMENTS):
            cited = blocks[(at := body[n * len(body) // REQUIREMENTS]) : at + CITED_BLOCKS]
            text, ids = self.prose(REQUIREMENT_CHARS), [name for name, _ in cited]
            found.append(
                {"kind": "equation", "text": text, "blocks": ids, "quote": cited[0][1][:60]}
            )
        return {
            "requirements": found,
            "set_aside": [
                {"blocks": [n for n, text in blocks if "\\tag" in text], "reason": "None."}
            ],
            "assumptions": [self.prose(ASSUMPTION_CHARS) for _ in range(ASSUMPTIONS)],
        }

    def plan(self):
        modules = [
            {
                "name": name,
                "path": f"src/lines/{name}.py",
                "purpose": self.prose(80),
                "depends": sorted(
                    {*self.names[: min(at, 1)], *self.names[:at][1 - DEPENDENCIES :]}
                ),
                "requirements": [f"R{n}" for n in self.owned(name)],
                "extra_files": ["src/lines/config.toml"] * (name == "reproduce"),
            }
            for at, name in enumerate(self.names)
        ]
        outline = {
            "package": "lines",
            "summary": self.prose(SUMMARY_CHARS),
            "conventions": self.prose(CONVENTION_CHARS),
            "entry": "lines.reproduce",
            "modules": modules,
        }
        contracts = "".join(f"### CONTRACT {n}\n```\n{self.contract()}```\n" for n in self.names)
        return f"```json\n{json.dumps(outline)}\n```\n{contracts}"

    def contract(self):
        return (
            "".join(
                f"def some_function_{n}({PARAMETERS}) -> float:\n"
                f'    """{self.prose(DOCSTRING_CHARS)}"""\n    ...\n\n\n'
                for n in range(FUNCTIONS)
            )
            + f'"""{self.prose(DOCSTRING_CHARS)}"""\n'
        )

    def code(self, name):
        marks = [f"  # implements: R{n}" for n in self.owned(name)] + [""] * FUNCTIONS
        text = "".join(
            f"def some_function_{n}({PARAMETERS}) -> float:\n"
            f"    return scale * x + 3{marks[n]}\n\n\n"
            for n in range(FUNCTIONS)
        )
        text += "def line(x):\n    return x\n" if name != "reproduce" else REPRODUCE.format(n=0)
        spare = LINES - text.count("\n")
        width = (LINES * LINE_CHARS - len(text)) // spare - 3
        text += "".join(f"# {self.prose(width)}\n" for _ in range(spare))
        config = file("src/lines/config.toml", "count = 5\n") if name == "reproduce" else ""
        return file(f"src/lines/{name}.py", text) + config

    def tests(self, name):
        text = f"import pytest\nfrom lines import {name}\n" + "".join(
            f'@pytest.mark.requirement("R{n}", expected="by hand")\n'
            f"def test_{n}():\n    assert {name}.some_function_{at}(7.0) == 17\n"
            for at, n in enumerate(self.owned(name))
        )
        return file(f"tests/test_{name}.py", text)

    def __call__(self, request):
        return Reply(self.reply(request), delay=SECONDS_TO_BEGIN)

    def reply(self, request):
        if request.step == "transcribe":
            pictures = re.findall(r"Picture (b\d+)", request.text)
            return "".join(f"### BLOCK {block}\nunreadable\n" for block in pictures)
        if request.step == "requirements":
            return json.dumps(self.requirements(request.text))
        if request.step == "plan":
            return self.plan()
        assert not request.turn, f"{request} was not expected:\n{request.last[-2000:]}"
        if "-batch" in request.purpose:
            owned = {name: [f"R{n}" for n in self.owned(name)] for name in self.names}
            return reply_to_batch(request, owned, self.reply_for_module)
        return self.reply_for_module(request.step, request.purpose)

    def reply_for_module(self, step, purpose):
        kind, _, name = step.partition("-")
        if kind in ("write", "test"):
            return self.code(name) if kind == "write" else self.tests(name)
        if purpose == "second-reading":
            return "".join(
                reading(f"R{n}", "2 * x + 3", f"lines.{name}", f"some_function_{at}")
                for at, n in enumerate(self.owned(name))
            )
        assert purpose == "review", f"{step} was not expected to ask for {purpose}."
        verdicts = [{"id": f"R{n}", "reason": "", "agrees": True} for n in self.owned(name)]
        return json.dumps({"verdicts": verdicts})


def longest_chain(state, plan):
    """Calls of one step count as following each other, and a step follows those that it needs."""
    calls = Counter(call.step for call in state.calls.values())
    # A step's share of a batch's reply stands for the call that it waited for.
    replies = Counter(CallKey.parse(call).step for call in state.replies)
    depth = {}
    for node in code_graph(plan):
        depth[node.id] = replies[node.id] + max((depth[need] for need in node.needs), default=0)
    return calls["transcribe"] + calls["requirements"] + calls["plan"] + max(depth.values())


async def run(paper, handler, **model):
    with tempfile.TemporaryDirectory() as home, ModelServer(Script(), handler=handler) as server:
        # The scripted tests catch every mutant, so fewer mutants change no prompt.
        settings = with_model(Settings(home=home), server, mutants=1, wider_mutants=0, **model)
        result = await run_job(settings, paper.read_bytes())
    plan = CodePlan.model_validate_json(result.text("paperlathe-plan.json"))
    print(f"outcome: {result.state.status} {result.problems}")
    print(f"contracts: {sum(len(module.contract) for module in plan.modules):,} characters")
    print(f"calls: {len(server.requests)}, longest chain: {longest_chain(result.state, plan)}")
    return server.requests


def by_kind(requests, measure):
    totals = Counter()
    for request in requests:
        kind, purpose = request.step.partition("-")[0], request.purpose.partition("-batch")[0]
        totals[purpose if kind == "audit" else kind] += round(measure(request))
    return totals


async def main(paper):
    print("With no cache")
    sizes = by_kind(await run(paper, Handler), lambda request: len(request.text))
    print(f"prompts: {sizes.total():,} characters: {dict(sizes)}")
    print("\nWith Claude's cache")
    claude = {"model": DEFAULTS["ANTHROPIC_API_KEY"], "api_key": SecretStr("test-key")}
    requests = await run(paper, Claude, **claude)
    tokens = sum((Counter(request.charge.usage) for request in requests), Counter())
    costs = by_kind(requests, lambda request: request.charge.cost)
    print(f"sent: {sum(len(request.text) for request in requests):,} characters")
    print(f"tokens: {tokens.total():,}: {dict(tokens)}")
    print(f"cost: that of {costs.total():,} uncached tokens: {dict(costs)}")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
