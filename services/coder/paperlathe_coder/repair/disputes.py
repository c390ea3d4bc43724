"""Rules on a disputed test, in a call that sees the document and the test but never the code."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from paperlathe.errors import BadReply
from paperlathe.model import Part, Prompt
from paperlathe.model.sections import Section, split_sections
from paperlathe.plan import Module
from paperlathe.report import Change
from paperlathe.syntax import parse_python
from paperlathe_coder.checks.inspection import requirements_named, tests_in, unreadable
from paperlathe_coder.checks.scenarios import parse_scenarios
from paperlathe_coder.context import StepContext, text_of
from paperlathe_coder.evidence import Files, weak_tests
from paperlathe_coder.prompting import briefing
from paperlathe_coder.prompting.edits import edited, encoded


@dataclass(frozen=True)
class Ruling:
    reason: str
    files: Files
    """The corrected test file; empty if the tests stand."""
    changes: list[Change]


async def rule(
    context: StepContext,
    purpose: str,
    module: Module,
    path: str,
    files: Files,
    disputes: Sequence[Section],
    failures: str,
) -> Ruling:
    before = text_of(files, path)
    neighbours = [context.plan.module(name) for name in module.depends]
    task = briefing.PROMPTS.render("ruling_task", disputes=disputes, failures=failures, path=path)
    prompt = Prompt(
        briefing.system(context, "ruling"),
        [
            *briefing.project_parts(context, [module]),
            *(briefing.contract_part(each, files, briefing.NEIGHBOUR) for each in neighbours),
            *await briefing.source_parts(
                context, context.plan.requirements_of(module), all_crops=True
            ),
            briefing.contract_part(module, files),
            *briefing.file_parts(files, [path]),
            Part(task),
        ],
    )

    def parse(reply: str) -> Ruling:
        sections = split_sections(reply, ["RULING", "EDIT", "FILE"])
        reasons = [f"{each.subject} {each.prose}" for each in sections if each.keyword == "RULING"]
        reason, after = " ".join(" ".join(reasons).split()), before
        if not reason:
            raise BadReply("Begin with `### RULING`, and give your reason under it.")
        for section in sections:
            if section.keyword in ("EDIT", "FILE"):
                after = edited(after, section)
        corrected = {path: encoded(after)}
        if why := unreadable(corrected, path):
            raise BadReply(why)
        changes = [
            Change(subject=name, reason=reason) for name in changed_tests(path, before, after)
        ]
        return Ruling(reason, corrected if changes else {}, changes)

    return await context.model.ask("reviewer", purpose, prompt, parse, tries=2)


def changed_tests(path: str, before: str, after: str) -> list[str]:
    """The ids of the tests that differ. Deleting, skipping or emptying one is refused."""
    if path.endswith(".json"):
        return [f"{path}::{name}" for name in _changed_scenarios(before, after)]
    old, new = tests_in(before), tests_in(after)
    if gone := [name for name in old if name not in new]:
        raise BadReply(f"Correct a test; never delete or rename it: {', '.join(gone)}.")
    weakened = weak_tests(after).items() - weak_tests(before).items()
    if weakened or _skips(after) > _skips(before):
        raise BadReply(f"A test must run and be able to fail. {dict(weakened) or 'Do not skip.'}")
    if lost := [n for n in old if requirements_named(old[n]) - requirements_named(new[n])]:
        raise BadReply(f"Keep the requirement markers of {', '.join(lost)}.")
    names = [name for name in old if ast.dump(old[name]) != ast.dump(new[name])]
    shared = [path] if _besides_tests(before) != _besides_tests(after) else []
    return [f"{path}::{name}" for name in names] + shared


def _changed_scenarios(before: str, after: str) -> list[str]:
    new = {each.name: each for each in parse_scenarios(after)}
    old = parse_scenarios(before)
    if gone := [each.name for each in old if each.name not in new]:
        raise BadReply(f"Correct a scenario; never delete or rename it: {', '.join(gone)}.")
    return [each.name for each in old if each != new[each.name]]


def _skips(source: str) -> int:
    names = (
        node.attr for node in ast.walk(parse_python(source)) if isinstance(node, ast.Attribute)
    )
    return sum(name in ("skip", "skipif", "xfail", "importorskip") for name in names)


def _besides_tests(source: str) -> list[str]:
    """Imports, helpers, fixtures and a class's set-up, on which any test may rest."""
    tree, tests = parse_python(source), tests_in(source)
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            node.body = [n for n in node.body if f"{node.name}::{_name(n)}" not in tests]
    return [ast.dump(node) for node in tree.body if _name(node) not in tests]


def _name(node: ast.stmt) -> str:
    return getattr(node, "name", "")
