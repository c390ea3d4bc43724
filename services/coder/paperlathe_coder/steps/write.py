"""Writes a module's code, and apart from that its tests."""

import json
from collections.abc import Callable, Sequence

from paperlathe.errors import BadReply
from paperlathe.events import StepDone, StepStatus
from paperlathe.model import Part
from paperlathe.runtime.step_handlers import handles
from paperlathe.steps import TEST, WRITE
from paperlathe.syntax import parse_python
from paperlathe_coder.changing.edit import edit_code, edit_tests, example_parts
from paperlathe_coder.checks.inspection import (
    code_faults,
    faults_in_tests,
    requirements_named,
    tests_in,
    unreadable,
)
from paperlathe_coder.checks.quick_run import SECONDS
from paperlathe_coder.checks.scenarios import SCENARIOS
from paperlathe_coder.context import StepContext, text_of
from paperlathe_coder.evidence import Files
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.authoring import (
    Assign,
    Assignment,
    authoring_prompt,
    draft_in_batch,
)
from paperlathe_coder.prompting.briefing import PROMPTS
from paperlathe_coder.prompting.drafts import ask_for_files
from paperlathe_coder.prompting.edits import whole_files


@handles(WRITE)
async def write_code(context: StepContext) -> StepDone:
    if context.start:
        return await edit_code(context)
    module = context.module

    def faults(files: Files) -> list[str]:
        return [fault.message for fault in code_faults(context.plan, module, files)]

    files, status = await _ask(context, "coder", _code_assignment, module.files, faults)
    lines = sum(data.count(b"\n") for data in files.values())
    return await context.done(f"{module.path}, {lines} lines", files, None, status)


async def _code_assignment(context: StepContext) -> Assignment:
    module = context.module
    snippets = await briefing.snippet_parts(context, context.plan.requirements_of(module))
    task = PROMPTS.render("write_task", module=module, importable=_importable(context))
    return Assignment("write", [*snippets, *_quick_run_parts(context)], task)


def _importable(context: StepContext) -> list[str]:
    return [*context.module.depends, *(["runkit"] if context.plan.experiments else [])]


def _quick_run_parts(context: StepContext) -> list[Part]:
    """What the quick run expects of the module that it starts, in a plan with no experiments."""
    entry = context.plan.project.entry
    is_entry = context.inputs.kind == "paper" and context.module.import_name == entry
    if context.plan.experiments or not is_entry:
        return []
    claims = [claim for claim in context.plan.claims if claim.not_run is None]
    return [Part(PROMPTS.render("quick_run", entry=entry, seconds=SECONDS, claims=claims))]


@handles(TEST)
async def write_tests(context: StepContext) -> StepDone:
    module, path = context.module, context.module.test_path
    if path in context.files:
        return await edit_tests(context)

    def faults(files: Files) -> list[str]:
        if why := unreadable(files, path):
            raise BadReply(why)
        found = faults_in_tests(context.plan, module, text_of(files, path))
        if not module.is_python:
            return found
        if not tests_in(text_of(files, path)):
            raise BadReply(f"{path} has no test function.")
        named = requirements_named(parse_python(text_of(files, path)))
        return found + [
            f"No test is marked with {r}." for r in module.requirements if r not in named
        ]

    files, status = await _ask(context, "tester", _test_assignment, [path], faults)
    return await context.done(path, files, None, status)


async def _test_assignment(context: StepContext) -> Assignment:
    module, schema = context.module, json.dumps(SCENARIOS.json_schema())
    task = PROMPTS.render(
        "test_task", module=module, schema=schema, importable=_importable(context)
    )
    return Assignment("test" if module.is_python else "scenarios", example_parts(context), task)


async def _ask(
    context: StepContext,
    role: str,
    assign: Assign,
    paths: Sequence[str],
    faults: Callable[[Files], list[str]],
) -> tuple[Files, StepStatus]:
    def read(reply: str, earlier: Files) -> Files:
        return {**earlier, **whole_files(reply, paths)}

    await draft_in_batch(context, role, assign, paths)
    prompt = await authoring_prompt(context, role, assign)
    again = "Send each file that has a fault again, whole."
    return await ask_for_files(context, role, prompt, read, faults, again)
