"""What a reviewer is shown of the code that calls a requirement's code."""

from paperlathe.plan import CodePlan, Project
from paperlathe_coder.checks.objections import standing_objections, with_objections
from paperlathe_coder.python.suppliers import suppliers

FILES = {
    "src/anneal/schedule.py": b"""
WARMUP = 400  # implements: R2

class Schedule:
    def __init__(self, warmup=WARMUP):
        self.warmup = warmup

    def rate_at(self, step):
        return min(step / self.warmup, 1)  # implements: R1
""",
    "src/anneal/model.py": b'''
def update(schedule, step):
    """Words that a reviewer does not need."""
    return schedule.rate_at(step)

def preview(schedule):
    return schedule.rate_at(7)
''',
    "src/anneal/train.py": b"""
def epoch(model, schedule):
    for batch in range(9):
        model.update(schedule, batch)

def report(model):
    return model.preview(None)
""",
    "src/anneal/config.toml": b"[big]\nwarmup = 40\nwidth = 8\n[big.quick]\nwarmup = 2\n",
}


def shown(requirement):
    return [each.text for each in suppliers(FILES, [requirement])]


def test_an_argument_is_followed_back_to_where_it_is_made():
    texts = shown("R1")
    assert [text.split("(")[0] for text in texts[1:]] == ["def update", "def preview", "def epoch"]
    assert "Words" not in texts[1]


def test_a_setting_that_overrides_a_constant_is_shown_but_not_its_quick_value():
    assert [text for text in shown("R2") if "def " not in text] == ["[big] warmup = 40"]


def test_an_objection_ends_when_the_caller_is_mended():
    plan = CodePlan(project=Project(package="anneal", summary=""), requirements=[], modules=[])
    kept = with_objections(plan, FILES, {"R1": "The step starts again in each epoch."})
    assert list(standing_objections(plan, kept)) == ["R1"]
    mended = kept["src/anneal/train.py"].replace(b"batch)", b"model.steps + batch)")
    assert not standing_objections(plan, {**kept, "src/anneal/train.py": mended})


def test_a_constant_is_followed_to_where_its_value_is_used_under_another_name():
    files = {
        "src/anneal/grid.py": b"""
FLOORS = (1e-5, 1e-9)  # implements: R3

def grid():
    return [Config(smallest_step=each) for each in FLOORS]
""",
        "src/anneal/solver.py": b"""
def step(config, size):
    return max(size, config.smallest_step**2)

def report(config):
    return config.name
""",
    }
    texts = [each.text for each in suppliers(files, ["R3"])]
    assert [text.split("(")[0] for text in texts] == ["def grid", "def step"]
