"""Brings a job to a stage by publishing what the services would."""

from datetime import UTC, datetime

from paperlathe import events as ev
from paperlathe.document import Block, Document, Segment, Segments
from paperlathe.formats import digest_of
from paperlathe.mining import Findings
from paperlathe.model.reply import Reply
from paperlathe.plan import CodePlan, Module, Passage, Project, Requirement
from paperlathe.reproduction.repository import plan_file
from paperlathe.request import JobOptions
from tests.support import results

PNG = b"\x89PNG\r\n\x1a\n picture"
PLAN = CodePlan(
    project=Project(package="lines", summary="Lines."),
    requirements=[
        Requirement(
            id="R1", kind="equation", text="y = 2x", source=Passage(blocks=["b1"], quote="y")
        )
    ],
    modules=[
        Module(name="a", path="src/lines/a.py", requirements=["R1"], contract="def f(x): ...\n"),
        Module(name="b", path="src/lines/b.py", depends=["a"], contract="def g(x): ...\n"),
    ],
    assumptions=["x is real."],
)


def mined(gateway, **options):
    job = gateway.client.submit(text="y = 2x", options=JobOptions(**options)).id
    block = Block(id="b1", kind="equation", text="y = 2x", crop=gateway.put(job, PNG))
    segment = Segment(id="s1", headings=[], role="method", blocks=["b1"], tokens=3)
    gateway.publish(
        job,
        ev.Ingested(document=gateway.put(job, Document(title="L", blocks=[block])), title="L"),
        ev.Segmented(segments=gateway.put(job, Segments(segments=[segment]))),
        ev.Mined(mined=gateway.put(job, Findings())),
    )
    return job


def planned(gateway, review=False, **options):
    job = mined(gateway, review=review, **options)
    call(gateway, job, "requirements")
    call(gateway, job, "plan")
    propose(gateway, job, 1, review)
    return job


def with_experiments(gateway, **options):
    job = mined(gateway, **options)
    plan = gateway.put(job, results.PLAN)
    gateway.publish(job, ev.PlanProposed(round=1, plan=plan, experiments=1))
    return job


def propose(gateway, job, number, review=True):
    plan = gateway.put(job, PLAN)
    event = ev.PlanProposed(round=number, plan=plan, needs_review=review, estimated_calls=6)
    gateway.publish(job, event)


def call(gateway, job, step, answered=True):
    number = len(gateway.state(job).reservations) + 1
    key = {"number": number, "call": f"{step}/ask/0/digest"}
    reply = gateway.put(job, Reply(text=f"For {step}.")) if answered else None
    used = {"input_tokens": 100, "output_tokens": 10, "cost": 0.25}
    gateway.publish(
        job,
        ev.CallReserved(**key, until=datetime.now(UTC)),
        ev.ModelCalled(**key, **used, step=step, role="coder", model="m", reply=reply),
    )


def step(name):
    return ev.Step(
        id=name,
        kind=name.partition("-")[0],
        subject=name.partition("-")[2],
        inputs=digest_of(name.encode()),
    )


def run(gateway, job, *names, status="ok", files=None):
    """The steps all begin, and then all end."""
    gateway.publish(job, *(ev.CodeReady(step=step(name)) for name in names))
    blobs = {path: gateway.put(job, content) for path, content in (files or {}).items()}
    for name in names:
        call(gateway, job, name)
        gateway.publish(job, ev.StepDone(step=step(name), status=status, files=blobs))


def finish(gateway, job, files):
    blobs = {path: gateway.put(job, content) for path, content in files.items()}
    outputs = gateway.put(job, ev.Outputs(outcome="complete", files=blobs))
    gateway.publish(job, ev.Finished(outcome="complete", outputs=outputs))


def with_repository(gateway, **options):
    """A job that has handed over the least that `change` can start from."""
    job = with_experiments(gateway, **options)
    files = {
        "repo/paperlathe-plan.json": plan_file(results.PLAN),
        "repo/src/nets/reproduce.py": b"x = 1\n",
        f"repo/{results.PLOT_PATH}": results.PLOT,
        "report.json": results.report(),
    }
    call(gateway, job, "plan")
    finish(gateway, job, files)
    return job
