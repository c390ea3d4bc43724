"""Only checks decide a job's outcome."""

from paperlathe.runtime.backends import open_backends
from paperlathe_coder.steps import install
from tests.support.model_server import Reply
from tests.support.pipeline import run_job
from tests.support.scripted_job import REPRODUCE, file, line_code, pinning_test


async def test_a_correct_job_is_complete_with_evidence(scripted, script, asked):
    result = await run_job(scripted, script.paper)
    report = result.report
    assert (result.state.status, report.problems) == ("complete", [])
    assert result.statuses == {"R1": "verified", "R2": "verified"}
    [place] = report.requirements[0].code
    assert (place.path, place.symbol, place.line) == ("src/lines/m1.py", "line", 2)
    assert [(claim.value, claim.measured) for claim in report.claims] == [(30, 30)]
    assert (report.usage.calls, report.usage.cost) == (9, None)
    assert "pytest==" in result.text("requirements.txt")
    assert "y = 2 x + 2" in asked("write-m1")[0].text
    assert "2 * x + 2  #" not in asked("test-m1")[0].text


async def test_stubs_and_broken_files_are_named_whatever_the_model_says(scripted, script):
    script.modules = 5
    done = "All files are implemented. The task is complete.\n"
    script.overrides |= {
        "write-m2/write": done + file("src/lines/m2.py", "\n"),
        "write-m3/write": done
        + file("src/lines/m3.py", "def line(x):  # implements: R3\n    pass\n"),
        "write-m4/write": done + file("src/lines/m4.py", "def line(x:\n"),
    }
    result = await run_job(scripted, script.paper)
    assert result.state.status == "partial"
    assert "m2.py is empty" in result.problems
    assert "m3.py: `line` is a stub" in result.problems
    assert "m4.py does not parse" in result.problems
    assert list(result.statuses.values()) == [
        "verified",
        "missing",
        "missing",
        "missing",
        "verified",
    ]


async def test_a_job_with_no_code_has_failed(scripted, script):
    script.overrides |= dict.fromkeys(["write-m1/write", "write-reproduce/write"], "Done.")
    result = await run_job(scripted, script.paper)
    assert result.state.status == "failed"
    assert "No code was written" in result.state.finished.error


async def test_a_spent_budget_packages_what_exists(scripted, script, model_server):
    result = await run_job(scripted, script.paper, max_calls=6)
    assert (result.state.status, len(model_server.requests)) == ("partial", 6)
    assert "The budget ran out" in result.problems
    assert result.text("src/lines/m1.py") == line_code(1)


async def test_a_rejected_key_fails_the_job_and_keeps_the_work(scripted, script):
    script.overrides["audit-m1/review"] = Reply("Bad key.", status=401)
    result = await run_job(scripted, script.paper)
    assert result.state.status == "failed"
    assert "src/lines/m1.py" in result.state.files


async def test_a_quick_run_that_fails_is_reported(scripted, script):
    broken = REPRODUCE.format(n=2).replace('config["count"]', 'config["absent"]')
    script.overrides["write-reproduce/write"] = file("src/lines/reproduce.py", broken) + file(
        "src/lines/config.toml", "count = 5\n"
    )
    result = await run_job(scripted, script.paper)
    assert result.state.status == "partial"
    assert "KeyError: 'absent'" in result.report.quick_run.output
    assert result.report.claims[0].measured is None


async def test_a_sandbox_that_came_after_the_install_ran_nothing(scripted, script, monkeypatch):
    async def none(settings):
        return None

    monkeypatch.setattr(install, "choose_sandbox", none)
    result = await run_job(scripted, script.paper)
    assert result.state.status == "partial"
    assert "The code was not run" in result.problems


async def test_a_module_whose_tests_are_all_skipped_is_a_problem(scripted, script):
    tests = pinning_test("m1", "line(7)", 16, "R1") + "torch = pytest.importorskip('torch')\n"
    script.overrides["test-m1/write"] = file("tests/test_m1.py", tests)
    result = await run_job(scripted, script.paper)
    assert result.state.status == "partial"
    assert result.problems == "tests/test_m1.py: No test in tests/test_m1.py ran."


async def test_code_that_would_overflow_a_parser_spoils_only_its_module(scripted, script):
    script.modules = 5
    for n, formula in [(2, "-" * 9000 + "x"), (3, " + ".join("x" * 400)), (4, "x\0")]:
        script.overrides[f"write-m{n}/write"] = file(f"src/lines/m{n}.py", line_code(n, formula))
    result = await run_job(scripted, script.paper)
    assert (result.state.status, result.statuses["R1"]) == ("partial", "verified")
    assert all(f"m{n}.py does not parse" in result.problems for n in (2, 3, 4))


async def test_a_draft_whose_second_try_met_the_budget_is_starved(scripted, script):
    script.overrides["write-m1/write"] = file("src/lines/m1.py", "def line(x):\n    pass\n")
    one_by_one = scripted.model_copy(update={"step_window": 1})
    state = (await run_job(one_by_one, script.paper, max_calls=3)).state
    assert (state.done["write-m1"].status, list(state.files)) == ("starved", ["src/lines/m1.py"])


async def test_a_small_budget_queues_no_steps_that_could_only_wait(scripted, script):
    """A worst case is about 0.20 USD, so two calls fit at once."""
    priced = scripted.model_copy(update={"model": "openai/gpt-4o"})
    result, outstanding = await run_job(priced, script.paper, max_cost=0.5), [0]
    async with open_backends(priced) as backends:
        for record in await backends.log.read(result.job.id):
            change = {"code_ready": 1, "step_done": -1}.get(record.event.type, 0)
            outstanding.append(outstanding[-1] + change)
    assert (result.state.status, max(outstanding)) == ("complete", 2)


async def test_a_quick_run_that_fails_only_when_traced_is_explained(few_mutants, script):
    script.overrides["write-reproduce/write"] = script.correct("write-reproduce", "write").replace(
        "    parser = ", "    assert '_paperlathe' not in globals(), 'I am watched.'\n    parser = "
    )
    result = await run_job(few_mutants, script.paper)
    [warning] = [each for each in result.report.warnings if "fails when it is traced" in each]
    assert "I am watched." in warning
    assert "verified" not in result.statuses.values()
