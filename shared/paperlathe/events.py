"""The facts that make up a job. Each is written once, under its type and key."""

from datetime import datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Field, TypeAdapter, model_validator

from paperlathe.errors import BudgetSpent
from paperlathe.formats import Digest, Stored, Token, Value, digest_of
from paperlathe.request import JobRequest

Outcome = Literal["complete", "partial", "failed", "cancelled"]
StepStatus = Literal["ok", "failed", "starved"]
"""`failed`: the model's replies did not do the work. `starved`: the budget ran out first."""

MESSAGE_CHARS = 4000
Message = Annotated[str, AfterValidator(lambda text: text[:MESSAGE_CHARS])]
"""Text of any origin, cut so that the event stays far below a NATS message's limit."""


class Fact(Stored):
    @property
    def key(self) -> str:
        """Tells this fact from others of its type in the job."""
        return "0"


def _key_of(*parts: object) -> str:
    return digest_of(repr(parts).encode())[:20]


class Submitted(Fact):
    type: Literal["submitted"] = "submitted"
    owner: str
    request: JobRequest


class Usage(Value):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """In US dollars; null when a model's price is unknown."""
    interrupted: int = Field(0, exclude_if=lambda calls: not calls)
    """Those of the calls that the job's end cut off. Each is counted at the most it could cost."""

    def __add__(self, other: "Usage") -> "Usage":
        counts = {name: n + getattr(other, name) for name, n in self if name != "cost"}
        cost = None if self.cost is None or other.cost is None else round(self.cost + other.cost, 6)
        return Usage(**counts, cost=cost)


class Forked(Fact):
    """The first event of a fork. A stage that it names is not run again."""

    type: Literal["forked"] = "forked"
    owner: str
    request: JobRequest
    parent: Token
    """The job's own id, if it starts from a repository and not from another job."""
    title: Message = ""
    document: Digest | None = None
    segments: Digest | None = None
    mined: Digest | None = None
    plan: Digest | None = None
    inheritance: Digest | None = None
    earlier_usage: Usage = Usage()
    """What the parent and its own parents used."""


class Ingested(Fact):
    type: Literal["ingested"] = "ingested"
    document: Digest
    title: Message = ""


class Segmented(Fact):
    type: Literal["segmented"] = "segmented"
    segments: Digest


class Mined(Fact):
    type: Literal["mined"] = "mined"
    mined: Digest


class Transcribed(Fact):
    """A model transcribed doubtful blocks. This document takes the place of the ingested one."""

    type: Literal["transcribed"] = "transcribed"
    document: Digest
    blocks: int
    """How many were transcribed. All blocks keep their ids."""


class PlanProposed(Fact):
    type: Literal["plan_proposed"] = "plan_proposed"
    round: int
    """Counted from 1."""
    plan: Digest
    needs_review: bool = False
    estimated_calls: int | None = None
    estimated_cost: float | None = None
    experiments: int = 0

    @property
    def key(self) -> str:
        return str(self.round)


class PlanDecided(Fact):
    type: Literal["plan_decided"] = "plan_decided"
    round: int
    decision: Literal["approve", "revise", "replace"]
    feedback: Message = ""
    plan: Digest | None = None
    """With `replace`, the validated plan that runs instead."""

    @property
    def key(self) -> str:
        return str(self.round)


class Step(Value):
    id: Token
    """`kind-subject`, or just the kind for a step on the whole job."""
    kind: str
    subject: str = ""
    """The module or research task."""
    inputs: Digest
    """A blob of all that the step starts from."""


class StepReady(Fact):
    """A step may start. Each queue has a type of its own."""

    step: Step

    @property
    def key(self) -> str:
        return self.step.id


class CodeReady(StepReady):
    type: Literal["code_ready"] = "code_ready"


class ResearchReady(StepReady):
    type: Literal["research_ready"] = "research_ready"


class RunReady(StepReady):
    type: Literal["run_ready"] = "run_ready"


class GpuRunReady(StepReady):
    type: Literal["gpu_run_ready"] = "gpu_run_ready"


class StepDone(Fact):
    type: Literal["step_done"] = "step_done"
    step: Step
    status: StepStatus = "ok"
    summary: Message = ""
    files: dict[str, Digest] = {}
    """The repository's files that it wrote or changed."""
    result: Digest | None = None
    reused: bool = False
    """Taken over from the job that this one was forked from."""

    @property
    def key(self) -> str:
        return self.step.id


class CallReserved(Fact):
    """A claim on the budget, written before a model is called."""

    type: Literal["call_reserved"] = "call_reserved"
    number: int
    """Counted from 1 with no gap, so two workers cannot both take the last of a budget."""
    call: str
    """The key of the reply: step, purpose, turn and the digest of the step's inputs."""
    worst_cost: float | None = None
    worker: str = ""
    until: datetime
    """Past this, unless it is renewed, the worker counts as dead and the claim as spent."""
    cache_prefixes: list[str] = []
    """Names the starts of the prompt that this call is to put in the provider's cache."""
    begun_at: datetime | None = None
    """When the response to such a call began. A renewal sets it."""

    @property
    def key(self) -> str:
        return str(self.number)


class CallRenewed(Fact):
    type: Literal["call_renewed"] = "call_renewed"
    number: int
    until: datetime
    begun_at: datetime | None = None
    """When the response began, if other calls wait for it to fill the provider's cache."""

    @property
    def key(self) -> str:
        return f"{self.number}-{int(self.until.timestamp() * 1000)}"


class ModelCalled(Fact):
    """Settles a reservation."""

    type: Literal["model_called"] = "model_called"
    number: int
    call: str
    step: str
    role: str
    model: str
    reply: Digest | None = None
    """None if the call ended without one."""
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None

    @property
    def key(self) -> str:
        return str(self.number)


class ToolCalled(Fact):
    """A result that is kept like a model's reply: an outside tool's, or a share of a batch's."""

    type: Literal["tool_called"] = "tool_called"
    call: str
    step: str
    tool: Message
    reply: Digest

    @property
    def key(self) -> str:
        return _key_of(self.call)


class Progressed(Fact):
    type: Literal["progressed"] = "progressed"
    step: str
    """A step's id, or a stage: `ingest`, `mine`, `requirements`, `plan`."""
    message: Message
    done: int | None = None
    total: int | None = None

    @property
    def key(self) -> str:
        return _key_of(self.step, self.message, self.done)


class RunProgressed(Fact):
    """What a run last reported. These come ever more rarely: about 400 in a day's run."""

    type: Literal["run_progressed"] = "run_progressed"
    step: str
    done: float
    total: float
    seconds: float
    """For how long it has run, counting the time before a checkpoint that it resumed from."""
    seconds_left: float | None = None
    curves: dict[str, float] = {}
    """The value of each curve at `done`."""

    @property
    def key(self) -> str:
        return _key_of(self.step, self.done, self.seconds)


class RunCancelled(Fact):
    """The user stops one run, whether it has begun or not. The job goes on without it."""

    type: Literal["run_cancelled"] = "run_cancelled"
    step: Token

    @property
    def key(self) -> str:
        return self.step


class ComputeReserved(Fact):
    """A slice of the compute budget, written before it is used. It counts as spent in full,
    unless it is settled."""

    type: Literal["compute_reserved"] = "compute_reserved"
    number: int
    """Counted from 1 with no gap, so two workers cannot both take the last of a budget."""
    step: str
    seconds: float
    holder: str
    """Tells one delivery of the step from another."""
    until: datetime
    """Past this, none of it will be given back."""

    @property
    def key(self) -> str:
        return str(self.number)


class ComputeSettled(Fact):
    """Gives back the part of a slice that was not used."""

    type: Literal["compute_settled"] = "compute_settled"
    number: int
    used: float

    @property
    def key(self) -> str:
        return str(self.number)


class Warned(Fact):
    type: Literal["warned"] = "warned"
    message: Message

    @property
    def key(self) -> str:
        return _key_of(self.message)


class Faulted(Fact):
    """A handler broke. A few of these for one event fail the job."""

    type: Literal["faulted"] = "faulted"
    handling: str
    """The type and key of the event."""
    attempt: int
    message: Message

    @property
    def key(self) -> str:
        return _key_of(self.handling, self.attempt)


class SectionWritten(Fact):
    """A checked section of a research report."""

    type: Literal["section_written"] = "section_written"
    index: int
    title: Message
    markdown: Annotated[str, Field(max_length=100_000)]

    @property
    def key(self) -> str:
        return str(self.index)


class Finished(Fact):
    type: Literal["finished"] = "finished"
    outcome: Outcome
    error: Message | None = None
    bad_input: bool = False
    """The fault lies in what the user gave."""
    outputs: Digest | None = None
    """None for a job that stopped before it was packaged."""
    out_of_budget: bool = False
    """The budget ran out before there was anything to package."""

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, data: Any) -> Any:
        """Release 0.1.0 stored no `out_of_budget`, and began every such error in the same way."""
        if isinstance(data, dict) and "out_of_budget" not in data:
            return {**data, "out_of_budget": str(data.get("error")).startswith(BudgetSpent.OPENING)}
        return data


class Deleted(Fact):
    """The tombstone, which keeps a late worker from reviving the job."""

    type: Literal["deleted"] = "deleted"


Event = Annotated[
    Submitted
    | Forked
    | Ingested
    | Segmented
    | Mined
    | Transcribed
    | PlanProposed
    | PlanDecided
    | CodeReady
    | ResearchReady
    | RunReady
    | GpuRunReady
    | StepDone
    | CallReserved
    | CallRenewed
    | ModelCalled
    | ToolCalled
    | Progressed
    | RunProgressed
    | RunCancelled
    | ComputeReserved
    | ComputeSettled
    | Warned
    | Faulted
    | SectionWritten
    | Finished
    | Deleted,
    Field(discriminator="type"),
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)
EVENT_TYPES = frozenset(each.model_fields["type"].default for each in get_args(get_args(Event)[0]))


class Record(Value):
    """An event in its place in the log."""

    job: Token
    seq: int
    """Rises within a job, with gaps."""
    at: datetime
    event: Event


class Outputs(Stored):
    """What a job hands over. It is also the result of a job's last step."""

    outcome: Outcome
    error: str | None = None
    files: dict[str, Digest]
    """By path in the output folder: `repo/...`, `report.json`, `report.html`, `report.md`."""


class Inheritance(Stored):
    """The paid work that a fork may take over."""

    replies: dict[str, Digest] = {}
    steps: list[StepDone] = []
    """Each stands in for a step with the same id and inputs."""
    results: dict[str, Digest] = {}
    """By step, what it last gave, also where the fork does the step again."""
