import pytest

from paperlathe.plan import CodePlan, Experiment, Passage, Project, Requirement
from paperlathe.reproduction.trial import Trial
from paperlathe_coder.diagnosis.limits import forbidden_changes

SOURCE = Passage(blocks=[], quote="")
PLAN = CodePlan(
    project=Project(package="p", summary=""),
    modules=[],
    requirements=[
        Requirement(id="R1", kind="hyperparameter", text="", source=SOURCE),
        Requirement(id="R2", kind="metric", text="", source=SOURCE),
        Requirement(id="R3", kind="data", text="", source=SOURCE),
    ],
)
FILES = {
    "src/p/m.py": b"RATE = 7  # implements: R1\nscore = a / n  # implements: R2\n"
    b"rows = load(f)  # implements: R3\nother = 1\n",
    "src/p/config.toml": b"[common]\nlr = 0.1\n[main]\n[main.quick]\nepochs = 2\n",
}
TRIALS = [
    Trial(Experiment(name="crashed", requirements=["R1", "R2", "R3"]), causes={"crash"}),
    Trial(Experiment(name="missed", requirements=["R2"])),
]


@pytest.mark.parametrize(
    ("old", "new", "refused"),
    [
        ("other = 1", "other = 2", None),
        ("load(f)", "load(g)", None),
        ("epochs = 2", "epochs = 1", None),
        ("RATE = 7", "RATE = 8", "R1"),
        ("a / n", "a / m", "R2"),
        ("lr = 0.1", "lr = 0.2", "common.lr"),
        ("[main]\n", "[main]\nlr = 0.003\n", "main.lr"),
    ],
)
def test_a_diagnosis_mends_and_does_not_tune(old, new, refused):
    after = {path: data.replace(old.encode(), new.encode()) for path, data in FILES.items()}
    assert after != FILES
    faults = forbidden_changes(PLAN, FILES, after, TRIALS)
    assert [refused in fault for fault in faults] == ([True] if refused else [])
