"""A plan and a report of a paper's results, made by hand."""

from paperlathe.plan import (
    Claim,
    CodePlan,
    Experiment,
    Module,
    Passage,
    Project,
    Reading,
    Requirement,
    Resource,
    TableCell,
)
from paperlathe.report import Attempt, Control, FetchedResource, MeasuredClaim, Report, RunRecord

SOURCE = Passage(blocks=["b1"], quote="y")
PLOT = b'<svg xmlns="http://www.w3.org/2000/svg" width="300" height="150"/>'
PLOT_PATH = "results/train/full-seed0-loss.svg"
CLAIMS = [
    Claim(
        id=id,
        text=f"Error of {row}",
        value=float(printed),
        printed=printed,
        spread=0.2,
        source=SOURCE,
        cell=TableCell(table="Table 2", heads=["MNIST", "Error"], labels=[row]),
    )
    for id, row, printed in [("C1", "Adam", "1.50"), ("C2", "SGD", "2.10")]
] + [Claim(id="C3", text="Top-1 accuracy on ImageNet", value=76.1, source=SOURCE)]
DECAY = Reading(
    name="decay",
    question="When does the rate decay?",
    options={"step": "Every step.", "epoch": "Every epoch."},
    default="step",
)
TRAIN = Experiment(
    name="train",
    claims=["C1", "C2"],
    resources=["mnist"],
    requirements=["R1"],
    seeds=2,
    readings=[DECAY],
    estimated_seconds=90,
)
PLAN = CodePlan(
    project=Project(package="nets", summary="Nets.", entry="nets.reproduce"),
    requirements=[Requirement(id="R1", kind="equation", text="y", source=SOURCE)],
    modules=[
        Module(
            name="reproduce",
            requirements=["R1"],
            path="src/nets/reproduce.py",
            contract="def main(): ...\n",
            extra_files=["src/nets/config.toml"],
        )
    ],
    claims=CLAIMS,
    resources=[Resource(name="mnist", source="hf:ylecun/mnist")],
    experiments=[TRAIN],
)


def report(seconds=61, hardware="x86_64 CPU", text="Every epoch."):
    runs = [
        RunRecord(
            experiment="train",
            seed=seed,
            metrics={"C1": 1.5 + seed / 10, "C2": 3.0},
            curves={"loss": [(step, (2 + seed) / (1 + step)) for step in range(9)]},
            command=f"./reproduce.sh --experiment train --seed {seed}",
            code="c0de" * 16,
            seconds=seconds,
            hardware=hardware,
            images=[] if seed else [PLOT_PATH],
            imported=bool(seed),
        )
        for seed in range(2)
    ]
    ran = {"runs": runs, "experiment": "train", "tolerance": 0.28, "readings": {"decay": "epoch"}}
    ran["control"] = Control(passed=True, detail="With a stand-in, 9.1 became 88.")
    needs = f"It needs about {seconds} hours of compute, as the pilot timed it."
    first, second, third = map(dict, CLAIMS)
    claims = [
        MeasuredClaim(
            **first,
            **ran,
            measured=1.55,
            measured_deviation=0.07,
            verdict="reproduced",
            reason="It is within the tolerance.",
        ),
        MeasuredClaim(
            **second, **ran, measured=3, verdict="differs", reason=f"It is beyond. {text}"
        ),
        MeasuredClaim(**third, reason=needs),
    ]
    missed = claims[0].model_copy(update={"measured": 4.25, "verdict": "differs"})
    decay = DECAY.model_copy(update={"options": {"step": "Every step.", "epoch": text}})
    return Report(
        title="Faster descent",
        outcome="complete",
        claims=claims,
        experiments=[TRAIN.model_copy(update={"readings": [decay]})],
        attempts=[
            Attempt(number=1, claims=[missed]),
            Attempt(number=2, change=text, claims=claims[:2]),
        ],
        resources=[
            FetchedResource(
                name="mnist", origin="hf:ylecun/mnist", revision="77f3" * 10, digest="ab12" * 16
            )
        ],
        compute_seconds=2 * seconds,
    )
