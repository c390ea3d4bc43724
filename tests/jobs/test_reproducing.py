"""From a paper and its data to verdicts, through every service."""

import pytest

from tests.support.gateway import Gateway
from tests.support.pipeline import services
from tests.support.scripted_experiments import NUMBERS, REPRODUCE, ScriptedExperiments
from tests.support.scripted_job import edit

ENTRY = "src/lines/reproduce.py"


@pytest.fixture
def script(model_server):
    model_server.script = ScriptedExperiments()
    return model_server.script


@pytest.fixture
def reproduce(few_mutants, script, tmp_path):
    def reproduce(old="", new="", numbers=NUMBERS, settings=few_mutants):
        assert old in REPRODUCE
        script.reproduce = REPRODUCE.replace(old, new) if old else REPRODUCE
        (tmp_path / "mine.csv").write_text(numbers)
        with Gateway(settings, services()) as gateway:
            client, paper = gateway.client, ("paper.md", script.paper.encode())
            job = client.submit(paper, data={"numbers": tmp_path / "mine.csv"})
            return client.report(client.wait(job.id).id)

    return reproduce


def verdicts(report):
    return [each.verdict for each in report.claims]


def test_a_table_is_reproduced(reproduce, scripted):
    report = reproduce(settings=scripted)
    assert (report.outcome, verdicts(report)) == ("complete", ["reproduced", "reproduced"])
    first = report.claims[0]
    assert (first.measured, [run.seed for run in first.runs]) == (8, [0, 1])
    assert "With a stand-in for numbers" in first.control.detail
    assert first.runs[0].resources == {"numbers": report.resources[0].digest}


def test_a_typed_number_and_one_far_off_are_not_reproduced(reproduce, asked):
    report = reproduce('mean(mapped), "C2": mean(plain)', '8.0, "C2": 100 * mean(plain)')
    assert (report.outcome, verdicts(report)) == ("partial", ["not_comparable", "differs"])
    assert "The control of C1 failed" in report.problems[0].message
    assert "The control of C1 failed" in asked("diagnose")[0].text


def test_a_number_typed_for_the_full_scale_alone_is_not_reproduced(reproduce):
    report = reproduce('"C1": mean(mapped)', '"C1": 7.99 if len(mapped) > 3 else mean(mapped)')
    assert verdicts(report) == ["not_comparable", "reproduced"]
    assert f"7.99 in {ENTRY}" in report.claims[0].reason


def test_data_that_the_program_makes_up_is_not_reproduced(reproduce):
    script_lines = '[path] = run.resource("numbers").glob("*.csv")\n'
    script_lines += "    numbers = [float(each) for each in path.read_text().split()]"
    report = reproduce(script_lines, "numbers = [1, 2, 4 - 1, 6]")
    assert verdicts(report) == ["not_comparable", "not_comparable"]
    assert "Without numbers" in report.claims[0].reason


def test_a_fault_in_a_requirement_that_no_experiment_lists_counts(reproduce, script, monkeypatch):
    outline = script.outline
    outline["experiments"][0]["requirements"] = ["R1"]
    monkeypatch.setattr(type(script), "outline", outline)
    report = reproduce("  # implements: R{n}", "  # The paper's R{n}.")
    assert verdicts(report) == ["not_comparable", "not_comparable"]
    assert "R2, which is missing" in report.claims[0].reason


def test_another_reading_is_tried_and_every_attempt_is_listed(reproduce, script, asked):
    script.printed = ("8.00", "3.67")
    script.overrides["diagnose-1/diagnose"] = [
        edit("src/lines/config.toml", "most = 1000", "most = 2"),
        "The first row may be left out.\n\n### READING means rows=rest\n"
        + edit("src/lines/config.toml", "most = 2", "most = 1000"),
    ]
    report = reproduce()
    first, second = asked("diagnose-1/diagnose")
    assert "3.67" not in first.text
    assert "may not change means.most" in second.text
    assert [[c.verdict for c in each.claims] for each in report.attempts] == [
        ["reproduced", "trend_holds"],
        ["reproduced", "reproduced"],
    ]
    assert "It leaves out the first. This is attempt 2" in report.claims[1].reason


def test_a_crash_on_the_real_data_is_mended_and_the_code_is_verified_again(
    reproduce, script, asked
):
    script.overrides["diagnose-1/diagnose"] = "The file has another name.\n" + edit(
        ENTRY,
        '    [path] = run.resource("numbers").glob("numbers.csv")',
        '    [path] = run.resource("numbers").glob("*.csv")',
    )
    script.overrides["diagnose-1/review-reproduce"] = script.correct("audit-reproduce", "review")
    report = reproduce('glob("*.csv")', 'glob("numbers.csv")')
    assert "not enough values to unpack" in asked("diagnose-1/diagnose")[0].text
    assert asked("diagnose-1/review-reproduce")
    assert (report.outcome, verdicts(report)) == ("complete", ["reproduced", "reproduced"])
    assert report.attempts[1].change == "The file has another name."
