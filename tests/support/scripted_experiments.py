"""A scripted job whose plan has an experiment on a data set, and whose paper has a table."""

from dataclasses import dataclass

from tests.support.scripted_job import ScriptedJob, file

NUMBERS = "1\n2\n3\n6\n"
"""The paper's data. The first line's mean over it is 8, and the plain mean is 3."""

REPRODUCE = """\
from lines import runkit
from lines.m1 import line


def mean(values):
    return sum(values) / len(values)  # implements: R{n}


def means(run):
    [path] = run.resource("numbers").glob("*.csv")
    numbers = [float(each) for each in path.read_text().split()][: run.settings["most"]]
    mapped = run.restore() or []
    while len(mapped) < len(numbers):
        mapped.append(line(numbers[len(mapped)]))
        run.progress(len(mapped), len(numbers), mean=mean(mapped))
        run.checkpoint(mapped)
    plain = numbers if run.readings["rows"] == "all" else numbers[1:]
    return {{"C1": mean(mapped), "C2": mean(plain)}}


def write_stand_in(name, folder):
    (folder / "numbers.csv").write_text("0.5\\n4.5\\n9.5\\n")


EXPERIMENTS = {{"means": means}}


def main(argv=None):
    return runkit.main(EXPERIMENTS, write_stand_in, argv)


if __name__ == "__main__":
    raise SystemExit(main())
"""
CONFIG = "[means]\nmost = 1000\n\n[means.quick]\nmost = 3\n"
TESTS = """\
import pytest

from lines.reproduce import mean


@pytest.mark.requirement("R{n}", expected="worked by hand")
def test_mean():
    assert mean([3, 5, 13]) == 7
"""


@dataclass
class ScriptedExperiments(ScriptedJob):
    printed: tuple = ("8.00", "3.00")
    """The table's two cells."""
    source: str = ""
    seeds: int = 2
    reproduce: str = REPRODUCE

    @property
    def paper(self):
        method = super().paper.partition("## Experiment")[0]
        return (
            f"{method}## Experiment\n\nWe take the mean of the first line over our four numbers."
            "\n\nTable 1: Means.\n\n| Method | Mean |\n| --- | --- |\n"
            f"| First line | {self.printed[0]} |\n| Plain | {self.printed[1]} |\n"
        )

    @property
    def requirements(self):
        *equations, _ = super().requirements["requirements"]
        mean = {"kind": "metric", "text": "The mean.", "quote": "We take the mean"}
        mean["blocks"] = ["Table 1"]
        claims = [
            {
                "name": row,
                "text": f"The mean of {row}",
                "blocks": ["Table 1"],
                "column": "Mean",
                "row": [row],
                "value": float(value),
                "beats": beats,
            }
            for row, value, beats in zip(
                ["First line", "Plain"], self.printed, [["Plain"], []], strict=True
            )
        ]
        return {"requirements": [*equations, mean], "claims": claims}

    @property
    def outline(self):
        rows = {
            "name": "rows",
            "question": "Does the plain mean count the first row?",
            "options": {"all": "It counts every row.", "rest": "It leaves out the first."},
            "default": "all",
        }
        experiment = {
            "name": "means",
            "claims": ["C1", "C2"],
            "requirements": ["R1", f"R{self.modules}"],
            "resources": ["numbers"],
            "seeds": self.seeds,
            "readings": [rows],
        }
        numbers = {"name": "numbers", "source": self.source, "layout": "One CSV file.", "rows": 4}
        return super().outline | {"experiments": [experiment], "resources": [numbers]}

    @property
    def contracts(self):
        entry = "from lines import runkit\ndef mean(values): ...\ndef main(argv=None): ...\n"
        return super().contracts | {"reproduce": entry}

    def correct(self, step, purpose):
        if (step, purpose) == ("write-reproduce", "write"):
            code = self.reproduce.format(n=self.modules)
            return file("src/lines/reproduce.py", code) + file("src/lines/config.toml", CONFIG)
        if (step, purpose) == ("test-reproduce", "write"):
            return file("tests/test_reproduce.py", TESTS.format(n=self.modules))
        return super().correct(step, purpose)
