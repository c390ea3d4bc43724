import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe.plan import Claim, Experiment, Passage
from paperlathe.report import Control, FetchedResource, RunRecord
from paperlathe.reproduction.runs import Piloted
from paperlathe.reproduction.tolerance import tolerance_of
from paperlathe.reproduction.trial import Trial
from paperlathe.reproduction.verdicts import judge_claims


def claim(printed, id="C1", **more):
    source = Passage(blocks=[], quote="")
    return Claim(
        id=id, text="", source=source, printed=printed, **{"value": float(printed), **more}
    )


def trial(values, id="C1", seeds=None, scale="full", moved=True, departures=(), **more):
    experiment = Experiment(
        name=id,
        claims=[id],
        seeds=seeds or len(values),
        smaller_scale="Half.",
        departures=departures,
    )
    runs = [
        RunRecord(experiment=id, seed=seed, scale=scale, metrics={id: value})
        for seed, value in enumerate(values)
    ]
    pilot = Piloted(controls={id: Control(passed=moved, detail="It stayed at 1.2.")})
    return Trial(experiment, **{"pilot": pilot, "runs": runs, **more})


def test_an_edited_claim_is_never_plainly_reproduced():
    checked, unchecked = (
        judge_claims([claim("1.2", edited=edited)], [trial([1.2])])[0]
        for edited in ("checked", "unchecked")
    )
    assert (checked.verdict, unchecked.verdict) == ("reproduced", "not_comparable")
    assert "The user edited" in checked.reason


CRASH = RunRecord(experiment="C1", seed=2, ending="failed", error="The loss became NaN.")
OTHER_DATA = FetchedResource(name="d", stands_in="It has 50 rows, and the paper's has 506.")


@pytest.mark.parametrize(
    ("measured", "verdict", "words"),
    [
        (trial([1.18]), "reproduced", "within the tolerance of 0.062"),
        (trial([1.18, 1.19], seeds=5), "reproduced", "2 of 5 seeds"),
        (trial([1.12, 1.2, 1.28]), "reproduced", "within"),
        (trial([1.12, 1.2, 1.28], seeds=5), "not_comparable", "vary too much"),
        (trial([1.3]), "differs", "beyond"),
        (trial([120.0]), "differs", "beyond"),
        (trial([1.2], moved=False), "not_comparable", "control failed"),
        (trial([1.2], pilot=None), "not_comparable", "No control"),
        (trial([1.2], resources=[OTHER_DATA]), "not_comparable", "stand-in"),
        (trial([1.2], doubts=["R3 is failing."]), "not_comparable", "R3"),
        (trial([1.2], scale="small"), "not_comparable", "smaller scale"),
        (trial([1.2], departures=["Another split."]), "not_comparable", "Another split"),
        (trial([1.2], seeds=5), "not_comparable", "too few"),
        (trial([0.2, 2.2, 1.2]), "not_comparable", "vary too much"),
        (trial([1.2], runs=[*trial([1.2, 1.2]).runs, CRASH]), "not_comparable", "choice among"),
        (trial([1.2], runs=[CRASH]), "not_run", "NaN"),
        (trial([], seeds=5, pilot=Piloted(estimates={"full": 3600})), "not_run", "5 hours"),
    ],
)
def test_verdicts(measured, verdict, words):
    [judged] = judge_claims([claim("1.2")], [measured])
    assert judged.verdict == verdict
    assert words in judged.reason


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [
        ([70.0, 70.2], [60.0, 60.2], "trend_holds"),
        ([60.0, 60.2], [70.0, 70.2], "differs"),
        ([69.0, 71.2], [68.0, 70.2], "differs"),
    ],
)
def test_a_trend_needs_the_ordering_beyond_seed_noise(ours, theirs, verdict):
    claims = [claim("90.0", beats=["C2"]), claim("80.0", "C2")]
    judged = judge_claims(claims, [trial(ours), trial(theirs, "C2")])
    assert [each.verdict for each in judged] == [verdict, verdict]


@pytest.mark.parametrize(
    ("leads", "verdict"),
    [([2.0, 2.1], "trend_holds"), ([-2.0, -2.1], "differs"), ([-1.0, 2.0], "not_comparable")],
)
def test_an_ordering_is_never_called_reproduced(leads, verdict):
    assert judge_claims([claim("0", kind="ordering")], [trial(leads)])[0].verdict == verdict


def test_tolerances():
    assert tolerance_of(claim("0.849"), [], 1) == pytest.approx(0.00849 + 0.0005)
    assert tolerance_of(claim("99.2", best_possible=100), [], 1) == pytest.approx(0.08 + 0.05)
    assert tolerance_of(claim("84.9", value=0.849), [], 1) == pytest.approx(0.00849 + 0.0005)
    error = claim("3.00", spread=0.2, spread_kind="standard_error", paper_runs=16)
    assert tolerance_of(error, [], 16) == pytest.approx(2 * 0.2 * 2**0.5)
    assert tolerance_of(error, [], 16, deviation=0.7) == tolerance_of(error, [], 16)
    mislabelled = tolerance_of(error, [], 16, deviation=0.21)
    assert mislabelled == pytest.approx(2 * 0.05 * 2**0.5)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 9999), st.integers(1, 9999), st.integers(1, 20), st.floats(0, 100))
def test_a_tolerance_never_admits_the_baseline_nor_grows_with_our_noise(ours, theirs, seeds, noise):
    ahead, behind = claim(f"{ours / 100}"), claim(f"{(ours + theirs) / 100}", "C2")
    assert tolerance_of(ahead, [behind], seeds) < theirs / 100
    spread = ahead.model_copy(update={"spread": 0.3, "spread_kind": "standard_error"})
    assert tolerance_of(spread, [], seeds, noise) <= tolerance_of(spread, [], seeds)


@pytest.mark.parametrize("spread", [None, 1.0])
def test_a_reversed_ordering_reproduces_neither_side(spread):
    claims = [claim("85.0", beats=["C2"], spread=spread), claim("84.5", "C2", spread=spread)]
    judged = judge_claims(claims, [trial([84.5] * 3), trial([85.0] * 3, "C2")])
    assert [each.verdict for each in judged] == ["differs", "differs"]
