"""The parts that coder prompts are made of. What many calls share comes first, to be cached."""

import asyncio
import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

from paperlathe.document import fenced
from paperlathe.mining import Findings, Snippet
from paperlathe.model import Part, Templates
from paperlathe.plan import Module, Requirement
from paperlathe.retrieval.excerpts import (
    FORMULAS,
    cited_blocks,
    crops_of,
    passage_parts,
    requirement_part,
)
from paperlathe.retrieval.figures import FOR_WRITER, figure_parts, figures_for
from paperlathe.retrieval.masking import text_without_results
from paperlathe.retrieval.snippets import SnippetIndex
from paperlathe_coder.context import StepContext, contract_of, text_of
from paperlathe_coder.evidence import Files
from paperlathe_coder.prompting.abridge import (
    abridged,
    further_docstrings,
    most_relevant,
    without_filler,
)

PROMPTS = Templates("paperlathe_coder.prompting")
SNIPPETS = 3
ASSUMPTION_CHARS = 1400
TESTER_SHARE = 0.3
"""Tests mostly call their own module, so they need fewer of its dependencies' docstrings."""
# How soon each part is dropped from a prompt that is too long; passages go at 20 and 40.
NEIGHBOUR, FILE, CROP, SNIPPET = 10, 15, 30, 50
_INDEXING = threading.Lock()
LANGUAGES = {".py": "python", ".js": "javascript"}


def system(context: StepContext, name: str) -> str:
    project = context.plan.project
    return PROMPTS.render(
        name,
        source=context.inputs.kind,
        app=project.app,
        page=project.page,
        libraries=project.dependencies,
    )


def project_parts(context: StepContext, modules: Sequence[Module] = ()) -> list[Part]:
    """What holds for all, and the assumptions that bear on these or the step's modules."""
    plan, modules = context.plan, modules or context.scope
    subject = [each.text for each in plan.requirements_of(*modules)] + [m.contract for m in modules]
    assumptions = most_relevant(
        plan.assumptions, " ".join(subject), ASSUMPTION_CHARS * len(modules)
    )
    return [replace(project_part(context), cache=True), *_assumption_parts(context, assumptions)]


def project_part(context: StepContext) -> Part:
    project, instructions = context.plan.project, context.inputs.instructions
    return Part(PROMPTS.render("project", project=project, instructions=instructions))


def _assumption_parts(context: StepContext, assumptions: Sequence[str]) -> list[Part]:
    listing = "".join(f"\n- {each}" for each in assumptions)
    shown = text_without_results(listing, context.hidden_claims)
    return [Part(f"Assumptions:{shown}")] if listing else []


def contract_part(module: Module, files: Files, drop: int | None = None) -> Part:
    return _contract_part(module, contract_of(module, files), drop)


def _contract_part(module: Module, text: str, drop: int | None) -> Part:
    name = module.import_name if module.is_python else module.path
    contract = fenced(without_filler(text), "python") if module.is_python else fenced(text)
    return Part(f"# Contract of module {module.name} (`{name}`)\n\n{contract}", drop=drop)


def dependency_parts(context: StepContext, files: Files, share: float = 1.0) -> list[Part]:
    """The contracts that the step's module builds on. Only a repair gets them unabridged."""
    modules = [context.plan.module(name) for name in context.module.depends]
    python = {each.name: contract_of(each, files) for each in modules if each.is_python}
    chars = round(context.job.settings.docstring_chars * share)
    short = abridged(list(python.values()), contract_of(context.module, files), chars)
    texts = dict(zip(python, short, strict=True))
    return [
        _contract_part(m, texts.get(m.name) or contract_of(m, files), NEIGHBOUR) for m in modules
    ]


def further_docstring_parts(context: StepContext) -> list[Part]:
    """The docstrings of those contracts that a writer gets beyond the tester's share."""
    modules = [m for m in map(context.plan.module, context.module.depends) if m.is_python]
    chars = context.job.settings.docstring_chars
    further = further_docstrings(
        [contract_of(each, {}) for each in modules],
        contract_of(context.module, {}),
        round(chars * TESTER_SHARE),
        chars,
    )
    listing = "".join(
        f"\n\n## {module.name}\n{text}"
        for module, text in zip(modules, further, strict=True)
        if text
    )
    return [Part(f"# More docstrings, by module{listing}", drop=NEIGHBOUR)] if listing else []


async def source_parts(
    context: StepContext, requirements: Sequence[Requirement], *, all_crops: bool = False
) -> list[Part]:
    """The requirements, with the document's own words for them."""
    if not requirements:
        return []
    return [
        *passage_parts(await context.document(), requirements),
        *await crop_parts(context, requirements, all_crops=all_crops),
        requirement_part(requirements, context.hidden_claims),
    ]


async def crop_parts(
    context: StepContext, requirements: Sequence[Requirement], *, all_crops: bool = True
) -> list[Part]:
    """Pictures of the cited blocks that are doubtful, and with `all_crops` of each formula."""
    pictured = [
        block
        for block in cited_blocks(await context.document(), requirements)
        if block.doubtful or (all_crops and block.kind in FORMULAS)
    ]
    return await crops_of(context.job, pictured, CROP)


async def diagram_parts(context: StepContext, requirements: Sequence[Requirement]) -> list[Part]:
    """Pictures of the figures that define what the requirements ask for."""
    figures = figures_for(await context.document(), requirements)[:FOR_WRITER]
    return await figure_parts(context.job, figures, CROP)


async def snippet_parts(context: StepContext, requirements: Sequence[Requirement]) -> list[Part]:
    if not requirements:
        return []
    mined = await context.job.get(context.inputs.mined)
    best = await asyncio.to_thread(_best_snippets, mined, [each.text for each in requirements])
    return [
        Part(PROMPTS.render("snippet", snippet=each, code=fenced(each.text)), drop=SNIPPET + rank)
        for rank, each in enumerate(best)
    ]


def _best_snippets(mined: bytes, queries: list[str]) -> list[Snippet]:
    with _INDEXING:
        return _index(mined).best(queries, SNIPPETS)


@lru_cache(maxsize=2)
def _index(mined: bytes) -> SnippetIndex:
    """Building one takes seconds, and all the modules of a job ask at once."""
    return SnippetIndex(Findings.model_validate_json(mined))


def own_edit_parts(
    context: StepContext, modules: Sequence[Module], *, tests: bool = False
) -> list[Part]:
    """The lines that the user wrote in these modules' code, or in their tests."""
    own = context.start.order.own_lines if context.start and context.start.order else {}
    paths = (p for m in modules for p in ({m.test_path, m.sharper_path} if tests else m.files))
    listed = {path: fenced("\n".join(own[path])) for path in sorted(paths) if own.get(path)}
    return [
        Part(f"# The user wrote these lines of {path}. Keep them as they are.\n\n{lines}")
        for path, lines in listed.items()
    ]


def file_parts(files: Files, paths: Iterable[str], drop: int | None = None) -> list[Part]:
    return [Part(file_text(files, path), drop=drop) for path in paths if path in files]


def file_text(files: Files, path: str) -> str:
    suffix = PurePosixPath(path).suffix
    return f"# File {path}\n\n{fenced(text_of(files, path), LANGUAGES.get(suffix, suffix[1:]))}"
