"""Asks how a paper's method is to be added to the user's own codebase."""

import asyncio
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from pydantic import BaseModel

from paperlathe.document import Document
from paperlathe.errors import InputError
from paperlathe.formats import identity_of
from paperlathe.mining import Findings
from paperlathe.model import Model, Part, Prompt
from paperlathe.model.sections import split_sections
from paperlathe.plan import CodePlan, Host, Module, Project, SetAside
from paperlathe.plan_checks import plan_faults
from paperlathe.rendering.wording import plural
from paperlathe.retrieval.excerpts import passage_parts, requirement_lines
from paperlathe.runtime.job import Job
from paperlathe.settings import Settings
from paperlathe.syntax import is_pytest_file
from paperlathe.user_repository import files_of
from paperlathe_planner.call_keys import PlanningKey
from paperlathe_planner.changing.codebase import codebase_parts
from paperlathe_planner.changing.revision import Revision
from paperlathe_planner.grounding import Extracted
from paperlathe_planner.outline import DraftModule, cannot_run, json_in
from paperlathe_planner.requirements import PROMPTS, extract

SCOPE = (
    "The paper's method is to be added to an existing codebase, which has its own models, data "
    "and experiments. So list only the method itself, with its constants and defaults, and no "
    "experiment, data set, baseline or claim."
)


class Addition(BaseModel):
    impossible: str | None = None
    summary: str = ""
    conventions: str = ""
    dependencies: list[str] = []
    modules: list[DraftModule] = []
    command: list[str] = []
    present: dict[str, str] = {}
    left_out: dict[str, str] = {}
    assumptions: list[str] = []


async def plan_addition(job: Job, revision: Revision | None = None) -> CodePlan:
    state = await job.live_state()
    document, options = await job.load(Document, state.document), state.request.options
    codebase = (await job.load(Findings, state.mined)).user_repository
    assert codebase
    await job.progress("requirements", "Reading the document")
    scoped = options.model_copy(update={"instructions": f"{SCOPE} {options.instructions}".strip()})
    reading = replace(state, request=state.request.model_copy(update={"options": scoped}))
    key = PlanningKey.of(state.document, state.segments, scoped.instructions)
    found = await extract(job, reading, document, key)
    found.requirements = [
        each.model_copy(update={"id": f"R{n}"}) for n, each in enumerate(found.requirements, 1)
    ]
    await job.progress(
        "plan", f"Finding a place for {plural(len(found.requirements), 'requirement')}"
    )
    files = await asyncio.to_thread(files_of, await job.get(codebase.archive))
    requirements = requirement_lines(found.requirements)
    subject = f"{document.title} {options.instructions} {requirements}"
    task = PROMPTS.render(
        "addition_task",
        title=document.title,
        requirements=requirements,
        assumptions=found.assumptions,
        instructions=options.instructions,
    )
    prompt = Prompt(
        PROMPTS.render("addition"),
        [
            *await asyncio.to_thread(codebase_parts, files, subject),
            *passage_parts(document, found.requirements),
            Part(task),
            *(revision.parts if revision else []),
        ],
    )
    model = Model(job, "plan", identity_of([key.identity, found, codebase.archive, revision]))
    reader = AdditionReader(found, codebase.name, files, job.settings)
    return await model.ask("planner", "addition", prompt, reader.read)


@dataclass(frozen=True)
class AdditionReader:
    found: Extracted
    name: str
    files: Mapping[str, bytes]
    settings: Settings

    def read(self, reply: str) -> CodePlan:
        sections = split_sections(reply, ["CONTRACT"])
        asked = json_in(sections, Addition)
        if asked.impossible:
            raise InputError(
                f"Nothing was added to {self.name}. The model says: {asked.impossible[:1000]} "
                "`paperlathe check` compares code that is already there with the paper."
            )
        reasons = asked.left_out | {
            id: f"The model found it in {place}. That was not verified; `paperlathe check` does."
            for id, place in asked.present.items()
        }
        contracts = {each.subject: each.code for each in sections[1:]}
        plan = CodePlan(
            project=Project(
                package=re.sub(r"\W+", "_", PurePosixPath(self.name).stem) or "codebase",
                summary=asked.summary,
                conventions=asked.conventions,
                dependencies=asked.dependencies,
                host=Host(command=asked.command),
            ),
            requirements=[each for each in self.found.requirements if each.id not in reasons],
            modules=[self._module(each, contracts.get(each.name)) for each in asked.modules],
            assumptions=list(dict.fromkeys(self.found.assumptions + asked.assumptions)),
            open_questions=self.found.open_questions,
            set_aside=self.found.set_aside
            + [
                SetAside(block=each.source.blocks[0], label=each.text, reason=reasons[each.id])
                for each in self.found.requirements
                if each.id in reasons
            ],
        )
        if faults := [*plan_faults(plan, self.settings), *self._faults(plan, asked)]:
            raise cannot_run(faults)
        return plan

    def _module(self, draft: DraftModule, contract: str | None) -> Module:
        """One that only connects the method needs no contract beyond what is to be done."""
        implied = "" if draft.requirements else json.dumps(draft.edit, ensure_ascii=False) + "\n"
        reads = [path for path in draft.reads if path in self.files]
        return Module(**draft.model_dump() | {"contract": contract or implied, "reads": reads})

    def _faults(self, plan: CodePlan, asked: Addition) -> Iterator[str]:
        folders = {str(parent) for path in self.files for parent in PurePosixPath(path).parents}
        for module in plan.modules:
            if module.tests in self.files:
                yield f"{module.tests} exists, and must stay as it is. Name a new file in `tests`."
            for path in filter(None, (*module.files, module.tests)):
                if path in folders or any(
                    str(p) in self.files for p in PurePosixPath(path).parents
                ):
                    yield f"{path} clashes with a file or a folder of the codebase."
            for path in module.files:
                if is_pytest_file(path) or path.endswith("conftest.py"):
                    yield f"Leave {path} out: the codebase's tests must pass as they are."
        for id, place in asked.present.items():
            path, _, symbol = place.partition("::")
            name = re.escape(symbol.rpartition(".")[2]).encode(errors="replace")
            if not (name and re.search(rb"\b%s\b" % name, self.files.get(path, b""))):
                yield f"`present` has {place} for {id}, which is no `path::name` of the codebase."
