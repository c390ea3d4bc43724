"""What can be learnt from a generated repository that the user hands back."""

import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import get_args

import yaml

from paperlathe.document import Block, Document
from paperlathe.errors import InputError
from paperlathe.plan import CodePlan, Passage
from paperlathe.plan_checks import outline_faults
from paperlathe.reproduction.repository import PLAN, plan_file, plan_of
from paperlathe.request import License
from paperlathe.settings import Settings


def root_in(paths: Iterable[str]) -> str:
    """The folder of an archive that is the repository, as the start of its paths."""
    plans = [path for path in paths if PurePosixPath(path).name == PLAN]
    if not plans:
        raise InputError(f"The archive has no {PLAN}. Send a repository that Paperlathe made.")
    return min(plans, key=len).removesuffix(PLAN)


def runnable_plan(files: Mapping[str, bytes], settings: Settings) -> CodePlan:
    # NaN is read as a number but stored as null, so the plan must also be valid once stored.
    plan = plan_of({PLAN: plan_file(plan_of(files))})
    if plan.project.host:
        raise InputError(f"{PLAN} has a `host`, which no generated repository has. Remove it.")
    if faults := outline_faults(plan, settings):
        raise InputError(f"{PLAN} cannot be run. Correct or restore it: {' '.join(faults[:10])}")
    if gone := [module.path for module in plan.modules if module.path not in files]:
        raise InputError(f"The repository lacks {gone[0]}, which {PLAN} names. Restore it.")
    return plan


def quoted_document(title: str, plan: CodePlan) -> Document:
    """A repository does not hold its paper, so the passages that its plan quotes stand in."""
    passages: list[Passage] = [each.source for each in plan.requirements]
    passages += [each.source for each in plan.claims]
    quotes: dict[tuple[str, int | None], dict[str, None]] = {}
    for passage in (each for each in passages if each.blocks):
        quotes.setdefault((passage.blocks[0], passage.page), {})[passage.quote] = None
    blocks = {
        id: Block(id=id, kind="paragraph", text=" … ".join(texts), page=page)
        for (id, page), texts in quotes.items()
    }
    for passage in passages:
        for id in passage.blocks:
            blocks.setdefault(id, Block(id=id, kind="paragraph", text="", page=passage.page))
    return Document(title=title, blocks=sorted(blocks.values(), key=lambda b: (len(b.id), b.id)))


def cited_paper(files: Mapping[str, bytes]) -> tuple[str, str | None]:
    """The paper's title and link, if the repository still cites it."""
    with suppress(yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError):
        cited = yaml.safe_load(files["CITATION.cff"])["preferred-citation"]
        title, url = cited["title"], cited.get("url")
        if isinstance(title, str) and title.isprintable():
            return title, url if isinstance(url, str) and url.isprintable() else None
    return "", None


def license_of(files: Mapping[str, bytes]) -> License | None:
    with suppress(LookupError, TypeError, ValueError):
        named = tomllib.loads(files["pyproject.toml"].decode("utf-8-sig"))["project"]["license"]
        return next((each for each in get_args(License) if each == named), None)
    return None
