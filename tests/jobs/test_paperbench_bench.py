import re

import pytest

from bench.paperbench import Node, code_development, judge, score, submission
from paperlathe.model import TooLong
from tests.support.pipeline import with_model


def node(name, weight, *children, category="Code Development"):
    return Node(
        id=name, requirements=name, weight=weight, task_category=category, sub_tasks=list(children)
    )


RUNS = node("runs", 9, node("ran", 1, category="Code Execution"))
RUBRIC = node(
    "all", 1, node("method", 3, node("loss", 1), node("sampler", 2)), node("fid", 1), RUNS
)


@pytest.mark.parametrize(
    ("without", "expected"), [([], 1.0), (["*sampler*"], 0.5), (["src/fid.py"], 0.75), (["*"], 0.0)]
)
async def test_a_missing_component_loses_its_share(
    settings, model_server, tmp_path, without, expected
):
    def grade(request):
        criteria = re.findall(r"(?m)^(\d+)\. (\w+)$", request.text)
        return {
            "grades": [
                {"number": int(number), "reason": "", "met": f"def {name}(" in request.text}
                for number, name in criteria
            ]
        }

    model_server.script = grade
    (source := tmp_path / "repo" / "src").mkdir(parents=True)
    for name in ("loss", "sampler", "fid"):
        text = f'def {name}():  # implements: R1\n    """By Paperlathe (R1, R2)."""\n'
        (source / f"{name}.py").write_text(text)
    (source.parent / "REPORT.md").write_text("All is verified.")
    (source.parent / "paperlathe-plan.json").write_text('{"id": "R1"}')
    (source / "experiments.json").write_text('{"requirements": [\n "R1",\n "R2"\n], "seeds": 3}')
    (tmp_path / "paper.md").write_text("A paper.")
    rubric, files = code_development(RUBRIC), submission(source.parent, without)
    grades = await judge(with_model(settings, model_server), tmp_path, rubric, files)
    assert score(rubric, grades) == pytest.approx(expected)
    assert files.get("src/experiments.json") == (None if without == ["*"] else '{ "seeds": 3}')
    assert not re.search("R1|Paperlathe|verified", model_server.requests[0].text)


async def test_a_submission_beyond_the_judge_s_window_is_refused(settings, model_server, tmp_path):
    small = with_model(settings, model_server, context_window=4096)
    with pytest.raises(TooLong, match="larger context window"):
        await judge(small, tmp_path, code_development(RUBRIC), {"a.py": "x = 1\n" * 9000})
