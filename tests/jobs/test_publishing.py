"""The repository around the code: its README, citation, workflow and licence."""

import subprocess
import sys
import tomllib
import zipfile
from typing import get_args

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.document import Block, Document
from paperlathe.plan import CodePlan, Module, Project
from paperlathe.request import License
from paperlathe.steps import CodeInputs
from paperlathe_coder.checks.readme import examples_in
from paperlathe_coder.python.scaffold import complete
from paperlathe_coder.python.scaffold.citation import Paper
from paperlathe_coder.python.scaffold.publishing import Publication, license_text
from paperlathe_planner.byline import authors_in, year_in
from tests.support.pipeline import run_job
from tests.support.scripted_job import REPRODUCE, file


def scaffold(summary="Lines.", **facts):
    module = Module(name="m", path="src/lines/m.py", contract="")
    project = Project(package="lines", summary=summary, entry="lines.m")
    plan = CodePlan(project=project, requirements=[], modules=[module])
    inputs = CodeInputs(kind="paper", document="0" * 64, mined="0" * 64, plan=plan)
    files = complete(inputs, {}, Publication(2026, **facts))
    return {path: data.decode() for path, data in files.items()}


async def test_a_repository_is_ready_to_publish(scripted, script, tmp_path):
    usage = "```python\nfrom lines.m1 import line\nprint(line(1))\n```"
    credit = {"authors": ["Lovelace, Ada", "Gödel, Kurt"], "year": 1931, "usage": usage}
    script.overrides["plan/outline"] = script.plan(script.outline | credit)
    paper = script.paper.replace("\n\n", "\n\nAda Lovelace and Kurt Gödel, Vienna, 1931\n\n", 1)
    result = await run_job(scripted, paper, license="MIT")
    assert (result.state.status, result.report.warnings) == ("complete", [])
    readme, cited = result.text("README.md"), yaml.safe_load(result.text("CITATION.cff"))
    assert "Ada Lovelace, Kurt Gödel" in readme and usage in readme
    assert "```sh\n./reproduce.sh\n```" in readme and "--out OUT" in readme
    assert cited["preferred-citation"]["authors"][1]["family-names"] == "Gödel"
    assert (cited["preferred-citation"]["year"], cited["license"]) == (1931, "MIT")

    repo, elsewhere = tmp_path / "my repo", tmp_path / "elsewhere"
    for path, data in result.files.items():
        if path.startswith("repo/"):
            (repo / path[5:]).parent.mkdir(parents=True, exist_ok=True)
            (repo / path[5:]).write_bytes(data)
    elsewhere.mkdir()
    subprocess.run(["sh", "../my repo/reproduce.sh", "--out", "here"], cwd=elsewhere, check=True)
    assert (elsewhere / "here" / "metrics.json").exists()
    build = "import flit_core.buildapi as backend; backend.build_wheel('.')"
    subprocess.run([sys.executable, "-c", build], cwd=repo, check=True)
    wheel = zipfile.ZipFile(next(repo.glob("*.whl")))
    assert b"License-Expression: MIT" in wheel.read("lines-0.1.0.dist-info/METADATA")
    assert b"the lines contributors" in wheel.read("lines-0.1.0.dist-info/licenses/LICENSE")


async def test_the_readme_promises_no_command_that_fails(few_mutants, script):
    needy = REPRODUCE.format(n=2).replace(
        "    config =", "    args.quick or parser.error('give --data DIR')\n    config ="
    )
    script.overrides["write-reproduce/write"] = file("src/lines/reproduce.py", needy) + file(
        "src/lines/config.toml", "count = 5\n"
    )
    usage = "```sh\npython -c 'from lines.m1 import curve'\n```"
    script.overrides["plan/outline"] = script.plan(script.outline | {"usage": usage})
    result = await run_job(few_mutants, script.paper)
    readme = result.text("README.md")
    assert "give --data DIR" in readme and "./reproduce.sh\n" not in readme
    assert "curve" not in readme and "cannot import name 'curve'" in result.report.warnings[-1]
    assert "repo/LICENSE" not in result.files


def test_pytorch_comes_with_the_way_to_its_cpu_build():
    files = scaffold(pins=["sympy==1.0", "torch==2.13.0"])
    steps = yaml.safe_load(files[".github/workflows/ci.yml"])["jobs"]["test"]["steps"]
    commands = [step["run"] for step in steps if "run" in step]
    assert commands[1].endswith("/whl/cpu torch==2.13.0")
    assert all(command in files["README.md"] for command in commands[1:4])


@pytest.mark.parametrize("license", get_args(License))
def test_each_licence_has_its_text(license):
    text = license_text(license, "lines", 2026).decode()
    assert len(text) > 500 and "${" not in text


@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("arXiv:1502.03509v2", "https://arxiv.org/abs/1502.03509v2"),
        ("10.1000/a<b>", "https://doi.org/10.1000/a%3Cb%3E"),
        ('https://example.org/a "b">.pdf', "https://example.org/a%20%22b%22%3E.pdf"),
        ("https://example.org/a.pdf?X-Amz-Signature=1", None),
        (None, None),
    ],
)
def test_the_link_is_one_to_publish(source, url):
    assert Paper.of("T", [], None, source).url == url


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([*"a\"'\\:#{}%$`\n-😀\x85\u2028 ", "```", "1e3"])).map("".join))
def test_paper_text_stays_text(text):
    paper = Paper.of(text, [f"X{text}"], None, f"https://example.org/{text}")
    files = scaffold(text, paper=paper)
    assert yaml.safe_load(files["CITATION.cff"])["preferred-citation"]["title"] == paper.title
    assert tomllib.loads(files["pyproject.toml"])["project"]["urls"] == {"Paper": paper.url}
    assert paper.bibtex.count("{") == paper.bibtex.count("}")
    assert examples_in(files["README.md"]) == examples_in(scaffold()["README.md"])


@pytest.mark.parametrize(
    ("byline", "named", "authors"),
    [
        ("JOSÉ ORTEGA$^1$; a@b.c\nMIT", ["Ortega, José"], ["Ortega, José"]),
        ("Ada King; a@b.c\nGoogle Brain", ["King, Ada", "Turing, Alan"], []),
        ("Ada King$^1$, Jan van Eyck* and Bo Li", [], ["Ada King", "Jan van Eyck", "Bo Li"]),
        ("An example paper, written by a model", [], []),
        ("Ada King\nGoogle Brain", [], []),
    ],
)
def test_only_printed_names_are_cited(byline, named, authors):
    document = Document(title="T", blocks=[Block(kind="authors", text=byline)])
    assert (authors_in(document, named), year_in(document, 2015)) == (authors, None)
