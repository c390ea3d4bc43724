"""The digests that key the planner's model calls.

Release 0.1.0 hashed a `repr` or the JSON of the inputs, so its keys changed with every new field.
They are rebuilt here from the fields of that release, for the jobs that have replies under them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from typing import Any, Self

from pydantic import BaseModel
from pydantic_core import to_json

from paperlathe.formats import digest_of, identity_of
from paperlathe.model import Model
from paperlathe.model.reply import CallKey
from paperlathe.plan import CodePlan
from paperlathe.runtime.job import Job

RELEASED_FIELDS = {
    "Extracted": "requirements set_aside claims assumptions open_questions",
    "Requirement": "id kind text source value",
    "Passage": "blocks page quote",
    "SetAside": "block label reason",
    "Claim": "id text value source not_run",
    "Module": "name path purpose depends requirements contract extra_files",
    "Project": "package summary conventions dependencies entry app page usage",
    "CodePlan": "version kind project requirements modules assumptions open_questions set_aside "
    "claims",
}


@dataclass(frozen=True)
class PlanningKey:
    """The digest of what some planning calls depend on."""

    identity: str
    released: str
    """The digest that release 0.1.0 gave the same inputs."""

    @classmethod
    def of(cls, *inputs: object) -> Self:
        return cls(identity_of(_identities(inputs)), digest_of(_released_repr(inputs).encode()))

    @classmethod
    def of_revision(cls, plan: CodePlan, feedback: str) -> Self:
        text = to_json(_released_json(plan)).decode()
        return cls(identity_of([plan, feedback]), cls.of(text, feedback).released)

    def narrowed(self, *more: object) -> Self:
        """The key of calls that depend on these values as well."""
        released = tuple(each if isinstance(each, str) else _released_repr(each) for each in more)
        return type(self)(identity_of([self.identity, more]), self.of(self, released).released)

    async def model(self, job: Job, step: str) -> Model:
        calls = [*(await job.state()).replies, *(await job.inheritance()).replies]
        answered = {key.inputs for key in map(CallKey.parse, calls) if key.step == step}
        return Model(job, step, self.released if self.released in answered else self.identity)


def _identities(inputs: tuple[object, ...]) -> list[object]:
    return [each.identity if isinstance(each, PlanningKey) else each for each in inputs]


def _released_fields(value: object) -> Iterator[tuple[str, Any]]:
    for name in RELEASED_FIELDS.get(type(value).__name__, "").split():
        yield name, getattr(value, name)


def _released_repr(value: object) -> str:
    if isinstance(value, PlanningKey):
        return repr(value.released)
    if isinstance(value, BaseModel) or is_dataclass(value):
        fields = (f"{name}={_released_repr(each)}" for name, each in _released_fields(value))
        return f"{type(value).__name__}({', '.join(fields)})"
    if isinstance(value, list):
        return f"[{', '.join(map(_released_repr, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_released_repr, value))}{',' if len(value) == 1 else ''})"
    return repr(value)


def _released_json(value: object) -> object:
    if isinstance(value, BaseModel):
        return {name: _released_json(each) for name, each in _released_fields(value)}
    return list(map(_released_json, value)) if isinstance(value, list) else value
