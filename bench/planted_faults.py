"""How often the rule for `verified` lets a planted fault through, with no review and no repair.

python -m bench.planted_faults
"""

import ast
import asyncio
import tempfile
import tomllib
from pathlib import Path

from paperlathe.demo import DEMO_MODEL, DEMO_PAPER, demo_pins
from paperlathe.plan import CodePlan
from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.environment import prepare
from paperlathe.settings import Settings
from paperlathe_coder.evidence import Harness, judge
from tests.support.pipeline import run_job

FAULTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["faults"]
TEST = """import pytest
from gated_kalman import kalman, model, scoring

@pytest.mark.requirement("{of}")
def test_planted():
    {test}
"""


def planted(files, fault):
    old, new = fault["old"].encode(), fault["new"].encode()
    [path] = [p for p in files if p.startswith("src/") for _ in range(files[p].count(old))]
    files = {**files, path: files[path].replace(old, new)}
    ast.parse(files[path])
    if "test" in fault:
        # With no other test left, nothing but the rule stands between the fault and `verified`.
        files = {path: data for path, data in files.items() if not path.startswith("tests/")}
        files["tests/test_planted.py"] = TEST.format(**fault).encode()
    return files


async def status_of(harness, settings, plan, files, fault):
    wanted = [each for each in plan.requirements if each.id == fault["of"]]
    files = planted(files, fault)
    run = await harness.test(files)
    trials = await harness.mutate(files, wanted, run, settings.mutants, settings.wider_mutants)
    observed = await harness.observe(files, wanted, trials)
    [traced] = judge(wanted, files, run, observed.mutants, {}, program=observed.checks)
    print(f"{traced.status:12} {fault['of']:4} {fault['what']}: {traced.reason[:70]}", flush=True)
    return traced.status


async def main():
    with tempfile.TemporaryDirectory() as home:
        settings = Settings(home=home, model=DEMO_MODEL)
        demo = await run_job(settings, DEMO_PAPER.read_bytes())
        maths = [r.status for r in demo.report.requirements if r.kind in ("equation", "algorithm")]
        print(
            f"No fault: {maths.count('verified')} of {len(maths)} equations and algorithms verified"
        )
        files = {p.removeprefix("repo/"): d for p, d in demo.files.items() if p.startswith("repo/")}
        plan = CodePlan.model_validate_json(files["paperlathe-plan.json"])
        harness = Harness(await choose_sandbox(settings), await prepare(settings, demo_pins()))
        for title, shared in [("Planted faults", False), ("Misread in code and test", True)]:
            faults = [fault for fault in FAULTS if fault.get("shared", False) == shared]
            found = [await status_of(harness, settings, plan, files, fault) for fault in faults]
            print(f"{title}: {found.count('verified')} of {len(found)} verified")


if __name__ == "__main__":
    asyncio.run(main())
