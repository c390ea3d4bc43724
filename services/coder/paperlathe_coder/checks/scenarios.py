"""A web page's tests: short scenarios, played in a browser."""

from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from paperlathe.errors import BadReply
from paperlathe.plan import Project
from paperlathe.report import TestResult
from paperlathe.sandbox import Sandbox
from paperlathe.sandbox.environment import Environment
from paperlathe_coder.checks.browser import Action, PageCheck, check_page

MAX_SCENARIOS = 8


class Scenario(BaseModel):
    name: str = Field(min_length=1)
    requirements: list[str] = []
    expected: str = ""
    actions: list[Action]

    @property
    def expectations(self) -> int:
        return sum(each.do.startswith("expect") for each in self.actions)


SCENARIOS = TypeAdapter(list[Scenario])


def parse_scenarios(source: str) -> list[Scenario]:
    try:
        scenarios = SCENARIOS.validate_json(source)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:10]]
        raise BadReply(f"The scenarios are not valid: {'; '.join(faults)}.") from None
    if not 0 < len({each.name for each in scenarios}) == len(scenarios) <= MAX_SCENARIOS:
        raise BadReply(f"Give from 1 to {MAX_SCENARIOS} scenarios, each with a name of its own.")
    if idle := [each.name for each in scenarios if not each.expectations]:
        raise BadReply(f"These scenarios expect nothing, so they cannot fail: {idle}.")
    return scenarios


async def play(
    sandbox: Sandbox, environment: Environment, folder: Path, project: Project, scenario: Scenario
) -> PageCheck:
    page = None if project.app else project.page
    return await check_page(
        sandbox, environment, folder, page=page, app=project.app, actions=scenario.actions
    )


def as_result(path: str, scenario: Scenario, played: PageCheck) -> TestResult:
    return TestResult(
        id=f"{path}::{scenario.name}",
        outcome="passed" if played.passed else "failed",
        path=path,
        requirements=scenario.requirements,
        expected_from=scenario.expected,
        message="\n".join(played.errors),
    )
