"""Edits a module's existing code, and apart from that its existing tests."""

import json
from collections.abc import Iterator, Sequence
from os.path import commonpath

from paperlathe.changing.patches import file_changes
from paperlathe.document import fenced
from paperlathe.errors import BadReply
from paperlathe.events import StepDone
from paperlathe.model import Part, Prompt
from paperlathe.model.sections import split_sections
from paperlathe.plan import Requirement
from paperlathe.syntax import is_pytest_file, parse_python
from paperlathe.text import shorten
from paperlathe_coder.checks.diagnose import tests_of
from paperlathe_coder.checks.inspection import (
    code_faults,
    faults_in_tests,
    requirements_named,
    tests_in,
    undone_edits,
    unreadable,
)
from paperlathe_coder.checks.scenarios import SCENARIOS
from paperlathe_coder.context import StepContext, text_of
from paperlathe_coder.evidence import Files, locate
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.briefing import PROMPTS
from paperlathe_coder.prompting.drafts import ask_for_files
from paperlathe_coder.prompting.edits import edited, encoded, path_in
from paperlathe_coder.prompting.experiments import experiment_parts
from paperlathe_coder.python.appending import appended

AGAIN = "Nothing was applied. Send all your changes again, against the files as you first saw them."
EXAMPLE_CHARS, READ_CHARS = 4000, 30_000


async def edit_code(context: StepContext) -> StepDone:
    module, files = context.module, context.files
    tolerated, objected = (await context.baseline()).tolerated, set[str]()
    read = {p: fenced(shorten(text_of(files, p), READ_CHARS)) for p in module.reads if p in files}
    prompt = Prompt(
        briefing.system(context, "edit"),
        [
            *briefing.project_parts(context),
            *briefing.dependency_parts(context, {}),
            *(Part(f"# To build on: {p}\n\n{t}", drop=briefing.FILE) for p, t in read.items()),
            *await briefing.source_parts(context, context.plan.requirements),
            briefing.contract_part(module, {}),
            *experiment_parts(context.plan, [module]),
            *briefing.file_parts(files, module.files),
            *briefing.own_edit_parts(context, [module]),
            _task(context, "edit_task", paths=module.files),
        ],
    )

    def faults(draft: Files) -> list[str]:
        found = code_faults(context.plan, module, {**files, **draft})
        # The instruction may be about the user's own lines, so a second reply has its way.
        undone = {each.message for each in undone_edits(context, {**files, **draft})} - objected
        objected.update(undone)
        located = locate({**{p: files[p] for p in module.files if p in files}, **draft})
        dropped = {each.id for each in _compared(context)[1]} - set(module.requirements)
        return [
            *(
                f"{id} is dropped, so remove its code and marks."
                for id in sorted(dropped & {*located})
            ),
            *(fault.message for fault in found if fault.message not in tolerated),
            *(f"{each} Only if the change requires it, alter it again." for each in sorted(undone)),
        ]

    def apply(reply: str, _: Files) -> Files:
        return _applied(reply, files, module.files)

    draft, status = await ask_for_files(context, "coder", prompt, apply, faults, AGAIN)
    return await context.done(_summary(files, draft), draft, None, status)


async def edit_tests(context: StepContext) -> StepDone:
    module, files, paths = context.module, context.files, tests_of([context.module], context.files)
    prompt = Prompt(
        briefing.system(context, "edit_tests"),
        [
            *briefing.project_parts(context),
            *briefing.dependency_parts(context, {}, briefing.TESTER_SHARE),
            *await briefing.source_parts(context, context.plan.requirements),
            briefing.contract_part(module, {}),
            *experiment_parts(context.plan, [module]),
            *briefing.file_parts(files, paths),
            *briefing.own_edit_parts(context, [module], tests=True),
            _task(context, "edit_tests_task", schema=json.dumps(SCENARIOS.json_schema())),
        ],
    )

    def apply(reply: str, _: Files) -> Files:
        draft = _applied(reply, files, paths)
        if why := next(filter(None, (unreadable(draft, path) for path in draft)), None):
            raise BadReply(why)
        if module.is_python and (lost := list(_lost_tests(context, draft))):
            raise BadReply(f"Keep these tests, with their markers: {', '.join(lost)}. {AGAIN}")
        return draft

    def faults(draft: Files) -> list[str]:
        return list(_test_faults(context, paths, {**files, **draft}))

    draft, status = await ask_for_files(context, "tester", prompt, apply, faults, AGAIN)
    return await context.done(_summary(files, draft), draft, None, status)


def example_parts(context: StepContext) -> list[Part]:
    """In a user's own codebase, the test file that lies nearest to the new one."""
    paths = filter(is_pytest_file, context.files) if context.plan.project.host else iter(())
    own = context.module.test_path
    if not (path := max(paths, key=lambda p: len(commonpath([p, own])), default=None)):
        return []
    text = fenced(shorten(text_of(context.files, path), EXAMPLE_CHARS), "python")
    return [Part(f"# For its style only: {path}\n\n{text}", drop=briefing.SNIPPET)]


def _compared(context: StepContext) -> tuple[list[Requirement], list[Requirement]]:
    """The module's requirements that are new, and those that no longer hold as they were."""
    order, now = context.start and context.start.order, context.plan.requirements
    earlier = [m for m in order.plan.modules if m.name == context.module.name] if order else []
    before = order.plan.requirements_of(*earlier) if order else []
    return [r for r in now if r not in before], [r for r in before if r not in now]


def _task(context: StepContext, name: str, **more: object) -> Part:
    new, gone = _compared(context)
    order = context.start and context.start.order
    return Part(
        PROMPTS.render(
            name,
            module=context.module,
            instruction=fenced(order.instruction) if order else "",
            new=[each.id for each in new],
            gone=gone,
            existing=context.files,
            **more,
        )
    )


def _applied(reply: str, files: Files, paths: Sequence[str]) -> Files:
    """A file that exists is never written anew, so that all else in it stays as it is."""
    first, *sections = split_sections(reply, ["FILE", "EDIT", "APPEND"])
    if not sections and (first.fences or "NONE" not in first.prose):
        raise BadReply("Put each change under a heading such as `### EDIT path`, or send NONE.")
    draft: dict[str, bytes] = {}
    for section in sections:
        if (path := path_in(section, paths)) is None:
            raise BadReply(f"You may not change {section.subject}, only {', '.join(paths)}.")
        text = (draft.get(path) or files.get(path, b"")).decode(errors="replace")
        if section.keyword == "FILE" and text.strip():
            raise BadReply(f"{path} exists, so change it under `### EDIT {path}`. {AGAIN}")
        if section.keyword == "APPEND" and is_pytest_file(path):
            draft[path] = encoded(appended(text, section.code))
        else:
            draft[path] = encoded(edited(text, section))
    return draft


def _lost_tests(context: StepContext, draft: Files) -> Iterator[str]:
    """A test may go only with a requirement that it held."""
    gone = {each.id for each in _compared(context)[1]}
    for path in (path for path in draft if not unreadable(context.files, path)):
        now = tests_in(text_of(draft, path))
        for name, test in tests_in(text_of(context.files, path)).items():
            held = requirements_named(test)
            if (held - gone - requirements_named(now[name])) if name in now else not held & gone:
                yield f"{path}::{name}"


def _test_faults(context: StepContext, paths: Sequence[str], files: Files) -> Iterator[str]:
    plan, module = context.plan, context.module
    named: set[str] = set()
    for path in (path for path in paths if not unreadable(files, path)):
        was_sound = not unreadable(context.files, path)
        known = faults_in_tests(plan, module, text_of(context.files, path)) if was_sound else []
        yield from (
            f for f in faults_in_tests(plan, module, text_of(files, path)) if f not in known
        )
        if module.is_python and files[path] != context.files[path]:
            named |= requirements_named(parse_python(text_of(files, path)))
    new = _compared(context)[0] if module.is_python else []
    yield from (
        f"Add or correct a test marked with {each.id}." for each in new if each.id not in named
    )


def _summary(files: Files, draft: Files) -> str:
    changes = file_changes({path: files[path] for path in draft if path in files}, draft)
    return ", ".join(f"{c.path} +{c.added} -{c.removed}" for c in changes) or "Nothing to change"
