"""Faults that stay dormant at the sizes, ranges and options that tests and the quick run use."""

import pytest

from paperlathe_coder.evidence import judge
from paperlathe_coder.evidence.mutants import all_mutants
from paperlathe_coder.evidence.unstated import cut_value
from paperlathe_coder.python.structure import structure_of
from tests.evidence.example import requirement
from tests.evidence.test_weak_cases import small
from tests.evidence.test_wiring import changes

CONSTANTS = "CAP = 50\nRANGE = (-8.0, 8.0)\nMARKED = 70  # implements: R9\n"


def mutants_in(code, wanted, assumptions=()):
    structure = structure_of({"src/lab/a.py": code.encode()})
    found = all_mutants(wanted, structure, (), (), 6, 80, assumptions)
    for each in found:
        compile(each.edit.text, "a.py", "exec")
    return found


def added(mutants):
    return [each.edit.diff.partition("\n+ ")[2].partition("\n")[0] for each in mutants]


def removals(step, text="The score of a row.", assumptions=()):
    code = f"{CONSTANTS}def f(x, n, top=40):\n    {step}\n    return x * n  # implements: R1\n"
    found = mutants_in(code, requirement("R1", text=text), assumptions)
    return added(each for each in found if each.concern)


@pytest.mark.parametrize(
    ("step", "removal"),
    [
        ("x = x.clamp(max=CAP)", "x = x"),
        ("x = np.clip(x, *RANGE)", "x = x"),
        ("x = np.clip(x, 0, 6.0)", "x = np.clip(x, 0, None)"),
        ("n = min(n, top)", "n = n"),
        ("n = max(n, 1e-6)", "n = n"),
        ("x = np.log(np.maximum(x, 0.01))", "x = np.log(x)"),
        ("x = x[:CAP]", "x = x[:]"),
        ("x = x[-CAP:]", "x = x[:]"),
        ("x = deque(x, maxlen=500)", "x = deque(x, maxlen=None)"),
        ("x = x[:: max(1, len(x) // 500)]", "x = x[:: max(1, len(x) // 1_000_000_000)]"),
        ("n = n % 1024", "n = n"),
        ("clip_grad_norm_(x, 1.0)", "clip_grad_norm_(x, 1e30)"),
        ("x = np.where(x > 20, 0, x)", "x = np.where(x > float('inf'), 0, x)"),
        ("n = n * (x + 1e-3 < n)", "n = n * (x < n)"),
        ("n = n * (x < 0.999 * n)", "n = n * (x < n)"),
        ("x = x.astype(np.int16)", "x = x.astype(np.int64)"),
        ("x = x.half()", "x = x.float()"),
        ("x = x.exp().double()", "x = x.double().exp().double()"),
        ("x = np.unique(x, axis=0)", "x = x"),
        ("x = np.round(x, 4)", "x = x"),
        ("x = x & (n - 1)", "x = (x % n)"),
        ("x = [Layer(x)] * n", "x = [Layer(x) for _ in range(n)]"),
    ],
)
def test_a_limit_or_shortcut_that_the_source_does_not_give_is_taken_out(step, removal):
    assert removal in removals(step)


@pytest.mark.parametrize(
    "step",
    [
        "x = np.log(np.maximum(x, 1e-7))",
        "x = x / max(n, 1)",
        "x = np.clip(x, 0, 1)",
        "x = np.minimum(x, MARKED)",
        "x = x[:2]",
        "n = n * (top > 0)",
        "x = x[:4] if quick else x[:]; print(x[:CAP])",
        "if quick: x = x[:CAP]",
    ],
)
def test_guards_layouts_and_declared_limits_are_left_alone(step):
    assert removals(step) == []


def test_the_requirement_or_an_assumption_on_its_subject_may_give_the_number():
    step, text = "x = x[:2000]", "The score of the training rows."
    assert removals(step, r"The score of the first 2 \times 10^{3} rows.") == []
    assert removals(step, text, ["The score uses at most 2,000 training rows."]) == []
    assert removals(step, text, ["We draw at most 2000 samples for each figure."]) == ["x = x[:]"]


RATES = """\
RATES = (0.1, 1e-4)  # implements: R1
def search(data):
    return [train(data, rate) for size, rate in product((1, 2), RATES)]
def train(data, step):
    return data * max(step, FLOOR)
def other(step):
    return max(step, 0.5)
"""


@pytest.mark.parametrize(("floor", "cut"), [(1e-3, ("src/lab/a.py:5", 1e-3, 1e-4)), (1e-5, None)])
def test_no_limit_may_cut_a_value_of_the_papers_list(floor, cut):
    wanted = requirement("R1", "hyperparameter").model_copy(update={"values": [0.1, 1e-4]})
    code = f"{RATES}FLOOR = {floor}\n"
    assert cut_value(wanted, structure_of({"src/lab/a.py": code.encode()})) == cut


@pytest.mark.parametrize(("dtype", "is_cut"), [("float16", True), ("float64", False)])
def test_a_number_types_epsilon_is_a_floor_like_any_other(dtype, is_cut):
    wanted = requirement("R1", "hyperparameter").model_copy(update={"values": [0.1, 1e-4]})
    code = f"{RATES}FLOOR = torch.finfo(torch.{dtype}).eps\n"
    assert bool(cut_value(wanted, structure_of({"src/lab/a.py": code.encode()}))) == is_cut
    assert not removals("x = x.clamp(min=torch.finfo(torch.float32).eps)")


@pytest.mark.parametrize(
    ("use", "words"),
    [
        ("return settings.get('batch_size', 16)", "falls back on 16 for `batch_size`"),
        ("return np.array_split(x, ceil(len(x) / BATCH_SIZE))", "makes even parts"),
        ("at = 0 if x < settings - 0.01 else 1\n    return at > BATCH_SIZE", "tolerance of 0.01"),
        ("return g(x, batch_size=max(1, BATCH_SIZE // 2))", "uses `BATCH_SIZE // 2` in place"),
        ("return BATCH_SIZE if len(x) < settings else 256", "else 256` in place"),
        ("if x: settings.batch_size = 8", "falls back on 8"),
        ("return g(x, batch_size=max(BATCH_SIZE, len(x) // x.n))", "uses `max(BATCH_SIZE, "),
        ("return g(x, batch_size=min(BATCH_SIZE, len(x)))", ""),
        ("return g(x, BATCH_SIZE // settings.workers)", "uses `BATCH_SIZE // settings.workers`"),
        ("return len(x) // BATCH_SIZE", ""),
        ("return g(x, cost=BATCH_SIZE * 2)", ""),
        ("return settings.get('batch_size', 64), x.split(BATCH_SIZE)", ""),
    ],
)
def test_a_hyperparameter_answers_for_what_stands_in_for_it_or_bends_it(use, words):
    code = f"BATCH_SIZE = 64  # implements: R1\ndef f(x, settings):\n    {use}\n"
    found = mutants_in(code, requirement("R1", "hyperparameter", 64))
    assert [words in each.concern for each in found if each.concern] == [True] * bool(words)


def test_another_models_setting_of_the_same_name_is_no_stand_in():
    files = {
        "src/lab/a.py": b"BATCH_SIZE = 64  # implements: R1\n",
        "src/lab/b.py": b"class Config:\n    batch_size: int = 8\n",
    }
    found = all_mutants(requirement("R1", "hyperparameter", 64), structure_of(files), (), (), 6, 80)
    assert {each.kind for each in found} == {"setting"}


def test_a_search_over_part_of_the_papers_list_is_questioned():
    wanted = requirement("R1", "hyperparameter").model_copy(update={"values": [0.1, 1e-4]})
    found = mutants_in(RATES.replace("), RATES)", "), RATES[:-1])"), wanted)
    assert ["uses `RATES[:-1]`" in each.concern for each in found if each.concern] == [True]


def test_a_limit_on_what_a_caller_passes_to_a_marked_method_counts():
    code = (
        "class Model:\n    def score(self, x):\n        return 2 * x  # implements: R1\n"
        "def evaluate(model, x):\n    x = x[:900]\n    return model.score(x)  # implements: R2\n"
    )
    assert added(e for e in mutants_in(code, requirement("R1")) if e.concern) == ["x = x[:]"]


@pytest.mark.parametrize(("kind", "count"), [("equation", 0), ("metric", 1)])
def test_only_a_metric_answers_for_the_batches_of_its_caller(kind, count):
    code = (
        "def score(x):\n    return 2 * x  # implements: R1\n"
        "def evaluate(x):\n    return mean([score(part) for part in x.split(16)])\n"
    )
    assert sum(bool(each.concern) for each in mutants_in(code, requirement("R1", kind))) == count


OPTIONS = """\
def layer(x, shift=None, flip=False):
    if shift is not None and not flip:
        x = x + shift  # implements: R1
    return x
class Net:
    def __init__(self, depth, shifted, scaled):
        self.shift = self.scale = None
        if scaled and depth > 1:
            self.scale = 2
            self.shift = 1 if shifted else None
    def forward(self, x):
        return layer(x, self.shift)
def grid(build, flip, depth):
    return build(flip=flip and depth <= 1)
"""


def test_the_conditions_that_set_an_option_from_afar_are_mutated():
    found = mutants_in(OPTIONS, requirement("R1", "algorithm"))
    assert {"if scaled:", "return build(flip=flip and (depth == 1))"} <= {*added(found)}
    unnested = "self.scale = 2\n        self.shift = 1 if shifted else None"
    assert any(unnested in each.edit.text for each in found)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("return a[0] * b", "a[-1] * b"),
        ("return sum(a[:3])", "sum(a[:])"),
        ("return a // b * data", "(a / b) * data"),
        ("return [model(i) for i in range(a // b)]", "range((-(-a // b)))"),
        ("return np.sort(a) * b", "return a * b"),
    ],
)
def test_the_general_code_is_a_mutant_of_the_special_case(wrong, right):
    assert right in changes(wrong)


CODE = """\
import numpy as np
ROWS = 500
def sound(x):  # implements: R1
    return sum(x[at : at + ROWS].sum() for at in range(0, len(x), ROWS)) / len(x)
def unweighted(x):
    means = [x[at : at + 400].mean() for at in range(0, len(x), 400)]
    return np.mean(means)  # implements: R2
def capped(x):
    return 2 * np.minimum(x, 30)  # implements: R3
def meant(x):
    return 2 * np.minimum(x, 30)  # implements: R4
def last(sizes):
    return 3 * sizes[0]  # implements: R5
def scaled(x, n):
    return x * 2 if n < x else x / n  # implements: R6
"""
TESTS = """
X = np.array([1.0, 4.0, 10.0])
@pytest.mark.requirement("R1", "R2")
def test_mean(): assert (sound(X), unweighted(X)) == (5, 5)
@pytest.mark.requirement("R3")
def test_below(): assert capped(3) == 6
@pytest.mark.requirement("R4")
def test_across(): assert (meant(3), meant(100)) == (6, 60)
@pytest.mark.requirement("R5")
def test_one_size(): assert last((4,)) == 12
@pytest.mark.requirement("R6")
def test_one_side(): assert scaled(5, 3) == 10
"""
QUICK_RUN = """$PYTHON -c "from lab.core import *; x = np.ones(3)
print(sound(x), unweighted(x), capped(1), meant(1), last((2,)), scaled(7, 3))"
"""


async def test_dormant_faults_are_not_verified_and_sound_limits_are(harness):
    wanted = [requirement(f"R{number}") for number in range(1, 7)]
    files = small(CODE, TESTS, **{"reproduce.sh": QUICK_RUN}).files
    run = await harness.test(files)
    trials = await harness.mutate(files, wanted, run, 6, 80)
    assert await type(harness)(None, None).mutate(files, wanted, run, 6, 80, trials) == trials
    observed = await harness.observe(files, wanted, trials)
    traced = judge(wanted, files, run, observed.mutants, {}, program=observed.checks)
    chunked, unweighted, capped, meant, last, scaled = traced
    assert not any(each.concern for each in chunked.mutants)
    assert [each.excuse[:19] for each in chunked.excused_mutants if each.concern] == [
        "The tests also pass"
    ]
    assert unweighted.reason.startswith("src/lab/core.py:6 has a limit of 400 that neither")
    assert capped.remedy.endswith("fails when src/lab/core.py:9 becomes `return 2 * x`.")
    assert meant.status == "verified"
    assert "`return 3 * sizes[-1]`" in last.remedy
    assert "if True else" in "".join(m.diff for m in scaled.mutants if m.fate == "survived")
