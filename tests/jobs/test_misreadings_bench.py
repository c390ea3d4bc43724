"""The benchmark of misreadings tells each fate from the others."""

import json

from bench.misreadings import Repository, measure, read_misreadings
from tests.support.pipeline import run_job
from tests.support.scripted_job import edit, reading

PLANT = """
[[misreading]]
requirement = "R{n}"
what = "adds 3"
edits = [
  {{ contract = "m{n}", old = "...", new = "'Adds 3.'" }},
  {{ file = "src/lines/m{n}.py", old = "x + 2", new = "x + 3" }},
  {{ file = "tests/test_m{n}.py", old = "== ", new = "== 1 + " }},
  {more}
]
"""


async def test_fates(scripted, script, model_server, tmp_path):
    script.modules = 4
    sound = Repository.of((await run_job(scripted, script.paper)).files)
    total = '{ file = "tests/test_reproduce.py", old = "== 30", new = "== 35" },'
    plants = (PLANT.format(n=n, more=total * (n == 1)) for n in (2, 3, 1))
    (tmp_path / "plants.toml").write_text("".join(plants))
    for n in (2, 3):
        ruling = {"id": f"R{n}", "reason": "It adds 2.", "at_fault": "code"}
        script.overrides[f"audit-m{n}/reading-ruling"] = json.dumps({"rulings": [ruling]})
    script.overrides |= {
        "audit-m2/reading-repair": edit("src/lines/m2.py", "x + 3", "x + 2")
        + "### DISPUTE tests/test_m2.py::test_value\nIt adds 2.\n",
        "audit-m2/reading-repair1-ruling1": "### RULING\nIt adds 2.\n"
        + edit("tests/test_m2.py", "== 1 + ", "== "),
        "audit-m1/second-reading": reading("R1", "2 * x + 3", "lines.m1", "line"),
    }
    before = len(model_server.requests)
    misreadings = read_misreadings(tmp_path / "plants.toml")
    fates, _ = await measure(scripted, script.paper.encode(), sound, misreadings)
    assert fates == ["corrected", "refused", "MISSED"]
    steps = {request.step for request in model_server.requests[before:]}
    assert steps == {"audit-m1", "audit-m2", "audit-m3"}
