import pytest

from tests.support.model_server import Reply
from tests.support.pipeline import run_job
from tests.support.scripted_job import edit, file, line_code, pinning_test

M1, TESTS = "src/lines/m1.py", "tests/test_m1.py"


@pytest.fixture
def wrong(script):
    script.overrides["write-m1/write"] = file(M1, line_code(1, "2 * x - 2"))


async def test_tools_read_the_paper_run_code_and_edit(scripted, script, wrong, asked):
    looking = [
        ("search_document", {"text": "Eq. 1"}),
        ("search_repository", {"text": "IMPLEMENTS"}),
        ("run_python", {"code": "from lines.m1 import line\nprint('got', line(100))"}),
        ("edit_file", {"path": TESTS, "search": "16", "replace": "12"}),
        ("read_file", {"path": "../../etc/passwd"}),
    ]
    mending = [("edit_file", {"path": M1, "search": "- 2", "replace": "+ 2"}), ("run_checks", {})]
    script.overrides["check-m1/repair"] = [
        Reply(tool_calls=looking),
        Reply(tool_calls=mending),
        "Sign.",
    ]
    result = await run_job(scripted, script.paper)
    _, looked, mended = asked("check-m1")
    answers = [message["content"] for message in looked.messages[-5:]]
    for answer, said in zip(
        answers, ["y = 2 x + 2", f"{M1}:2", "got 198", "dispute it", "There is no"], strict=True
    ):
        assert said in answer
    assert "Every check passes" in mended.last
    assert (result.state.status, result.text(M1)) == ("complete", line_code(1))


async def test_a_repair_that_gains_nothing_stops_and_keeps_the_best(scripted, script, wrong, asked):
    script.overrides["check-m1/repair"] = lambda r: file(M1, f"def line(x:  # try {r.turn}\n")
    result = await run_job(scripted, script.paper)
    assert len(asked("check-m1")) == 2
    assert result.text(M1) == line_code(1, "2 * x - 2")
    assert (result.state.status, result.statuses["R1"]) == ("partial", "failing")


async def test_slow_but_honest_progress_is_not_stopped(scripted, script, wrong):
    steps = ["2 * x + a", "2 * x + int('b')", "2 * x + [][0]", "2 * x + 2"]
    script.overrides["check-m1/repair"] = [file(M1, line_code(1, each)) for each in steps]
    assert (await run_job(scripted, script.paper)).state.status == "complete"


async def test_a_wrong_test_is_ruled_on_without_the_code_and_listed(scripted, script, asked):
    script.overrides |= {
        "test-m1/write": file(TESTS, pinning_test("m1", "line(7)", 17, "R1")),
        "check-m1/repair": f"### DISPUTE {TESTS}::test_value\nEquation 1 gives 16.",
        "check-m1/repair1-ruling1": [
            "### RULING\nDrop it.\n" + edit(TESTS, "    assert line(7) == 17", "    pass"),
            "### RULING\n2 times 7 plus 2 is 16.\n" + edit(TESTS, "== 17", "== 16"),
        ],
    }
    result = await run_job(scripted, script.paper)
    [change] = result.report.changed_tests
    assert (change.subject, change.reason) == (f"{TESTS}::test_value", "2 times 7 plus 2 is 16.")
    assert "# implements" not in asked("check-m1/repair1-ruling1")[0].text
    assert result.state.status == "complete"


async def test_the_coder_cannot_change_a_test(scripted, script, wrong):
    script.overrides["check-m1/repair"] = edit(TESTS, "== 16", "== 12")
    result = await run_job(scripted, script.paper)
    assert "== 16" in result.text(TESTS)
    assert result.statuses["R1"] == "failing"


async def test_an_amended_contract_has_its_dependents_checked_again(scripted, script, asked):
    renamed = line_code(1).replace("(x)", "(x, offset)").replace("+ 2", "+ offset")
    script.overrides |= {
        "test-m1/write": file(TESTS, pinning_test("m1", "line(7, 2)", 16, "R1")),
        "check-m1/repair": file(M1, renamed)
        + "### CONTRACT m1\nIt lacks the offset.\n```\ndef line(x, offset): ...\n```",
        "check-reproduce/repair": edit("src/lines/reproduce.py", "line(x) for", "line(x, 2) for"),
    }
    result = await run_job(scripted, script.paper)
    assert "def line(x, offset): ..." in asked("check-reproduce")[0].text
    assert [change.subject for change in result.report.changed_contracts] == ["m1"]
    assert "def line(x, offset)" in result.text("paperlathe-plan.json")
    assert result.state.status == "complete"


async def test_the_review_catches_a_misreading_that_code_and_test_share(scripted, script):
    script.modules = 3
    objection = {"verdicts": [{"id": "R2", "reason": "The paper adds 2.", "agrees": False}]}
    script.overrides |= {
        "write-m2/write": file("src/lines/m2.py", line_code(2, "3 * x - 2")),
        "test-m2/write": file("tests/test_m2.py", pinning_test("m2", "line(7)", 19, "R2")),
        "audit-m2/review": objection,
        "audit-m2/repair": edit("src/lines/m2.py", "- 2", "+ 2")
        + "### DISPUTE tests/test_m2.py::test_value\nIt subtracts.",
        "audit-m2/repair1-ruling1": "### RULING\nIt is 23.\n"
        + edit("tests/test_m2.py", "19", "23"),
    }
    result = await run_job(scripted, script.paper)
    mended = result.report.requirements[1]
    assert (result.text("src/lines/m2.py"), mended.objection) == (line_code(2), None)
    # The experiment adds up only the first line.
    assert [check.result for check in mended.checks[:2]] == ["passed", "failed"]


@pytest.mark.parametrize("reason", ["Wrong slope.", ""])
async def test_an_objection_that_stands_makes_its_requirement_failing(scripted, script, reason):
    objection = {"verdicts": [{"id": "R1", "reason": reason, "agrees": False}]}
    script.overrides |= {"audit-m1/review": objection, "audit-m1/second-review": objection}
    result = await run_job(scripted, script.paper)
    assert (result.state.status, result.statuses["R1"]) == ("partial", "failing")
    assert result.report.requirements[0].objection == (reason or "The reviewer gave no reason.")


@pytest.mark.parametrize(
    ("value", "status"), [(None, "implemented"), (16, "verified"), (17, "failing")]
)
async def test_survivors_ask_once_for_a_sharper_test(scripted, script, asked, value, status):
    loose = pinning_test("m1", "line(7)", "pytest.approx(16, rel=0.9)", "R1")
    script.overrides["test-m1/write"] = file(TESTS, loose)
    if value:
        sharper = pinning_test("m1", "line(7)", value, "R1")
        script.overrides["audit-m1/sharpen"] = file("tests/test_m1_sharper.py", sharper)
    result = await run_job(scripted, script.paper)
    [request] = [each for each in asked("audit-m1") if each.purpose == "sharpen"]
    assert "```diff" in request.text
    assert result.statuses["R1"] == status
