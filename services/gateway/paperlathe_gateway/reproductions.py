"""Running the experiments of code that is already written: a job's, or a repository's."""

import asyncio
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import get_args

import yaml

from paperlathe.api import Fork, JobView, Reproduction
from paperlathe.archives import unpack
from paperlathe.document import Block, Document, Segments
from paperlathe.errors import Conflict, InputError, LimitExceeded
from paperlathe.events import Forked
from paperlathe.mining import Findings
from paperlathe.net.transfer import too_large, upload_bytes
from paperlathe.plan import CodePlan, Passage
from paperlathe.plan_checks import outline_faults
from paperlathe.reproduction.repository import MAX_BYTES, NO_EXPERIMENTS, PLAN, is_needed, plan_of
from paperlathe.reproduction.runs import GivenRepository
from paperlathe.request import JobOptions, JobRequest, License, Source
from paperlathe.runtime.erasure import creating
from paperlathe.runtime.job import new_job_id
from paperlathe.settings import Settings
from paperlathe.steps import AUDIT, INTEGRATE, KINDS
from paperlathe_gateway.allowance import check_choice, check_claims, room_for
from paperlathe_gateway.forks import fork_job
from paperlathe_gateway.jobs import Caller, read_job
from paperlathe_gateway.supplied_data import Upload, receive_data

MAX_ENTRIES = 50_000


async def reproduce_job(
    caller: Caller, job_id: str, asked: Reproduction, data_files: Sequence[Upload] = ()
) -> JobView:
    job, state = await caller.find(job_id)
    if state.status == "running":
        raise Conflict(f"Job {job_id} is still running. Wait for it or cancel it first.")
    unfinished = Conflict(
        f"Job {job_id} has not finished its code. `paperlathe resume {job_id}` carries on with it."
    )
    if not state.approved_plan:
        raise unfinished
    plan = await job.load_plan(state.approved_plan)
    if not isinstance(plan, CodePlan) or not plan.experiments:
        raise InputError(NO_EXPERIMENTS)
    done = {each.step.id: each for each in (await job.inheritance()).steps} | state.done
    last = [INTEGRATE.name, *(AUDIT.step_id(m.name) for m in plan.modules if m.requirements)]
    code = [each for each in done.values() if KINDS[each.step.kind].graph == "code"]
    starved = any(each.status == "starved" for each in code)
    if not state.request.repository and (starved or not done.keys() >= set(last)):
        raise unfinished
    _check_data_names(asked, data_files, plan)
    fork = Fork(**asked.model_dump(), review=False)
    return await fork_job(caller, job_id, fork, data_files, keep_code=True)


async def reproduce_repository(
    caller: Caller, asked: Reproduction, archive: Upload, data_files: Sequence[Upload] = ()
) -> JobView:
    """`archive` is a zip or tar file of the repository, or of a folder that holds it."""
    settings = caller.backends.settings
    check_choice(Fork(**asked.model_dump()), settings)
    files = await asyncio.to_thread(_unpacked, archive, settings)
    plan = _checked_plan(files, settings)
    check_claims(asked.claims, plan)
    _check_data_names(asked, data_files, plan)
    data = await receive_data(settings, asked.data, data_files)
    title, url = _cited_paper(files)
    document = _quoted_document(title or plan.project.package, plan)
    options = JobOptions(
        **asked.model_dump(exclude={"data"}, exclude_none=True), license=_license(files)
    )
    job = caller.backends.job(new_job_id())
    async with room_for(caller, job.id), creating(caller.backends, job.id):
        await data.store(job)
        given = GivenRepository(files={path: await job.put(each) for path, each in files.items()})
        request = JobRequest(
            kind="paper",
            sources=[Source(name=plan.project.package, url=url)],
            data=data.supplied,
            options=options,
            keep_code=True,
            repository=await job.save(given),
        )
        event = Forked(
            owner=caller.owner,
            request=request,
            parent=job.id,
            title=document.title,
            document=await job.save(document),
            segments=await job.save(Segments(segments=[])),
            mined=await job.save(Findings()),
            plan=await job.save(plan),
        )
        await job.publish(event)
    return await read_job(caller, job.id)


def _check_data_names(asked: Reproduction, uploads: Sequence[Upload], plan: CodePlan) -> None:
    names = {each.partition("=")[0] for each in asked.data}
    names |= {each.name.partition("/")[0] for each in uploads}
    known = [each.name for each in plan.resources]
    if unknown := sorted(names - set(known)):
        raise InputError(
            f"The plan has no resource named {unknown[0][:60]}. "
            f"The names that --data takes are: {', '.join(known) or 'none'}."
        )


def _unpacked(archive: Upload, settings: Settings) -> dict[str, bytes]:
    content = archive.content.read(upload_bytes(settings) + 1)
    if len(content) > upload_bytes(settings):
        raise LimitExceeded(too_large(settings))
    paths = unpack(content, MAX_BYTES, MAX_ENTRIES, wanted=lambda path, size: False).paths
    plans = [path for path in paths if PurePosixPath(path).name == PLAN]
    if not plans:
        raise InputError(f"The archive has no {PLAN}. Send a repository that Paperlathe made.")
    root = min(plans, key=len).removesuffix(PLAN)

    def wanted(path: str, size: int) -> bool:
        return path.startswith(root) and is_needed(path.removeprefix(root))

    found = unpack(content, MAX_BYTES, MAX_ENTRIES, wanted=wanted).files
    files = {path.removeprefix(root): data for path, data in found.items()}
    folders = {str(parent) for path in files for parent in PurePosixPath(path).parents}
    if clash := folders & files.keys():
        raise InputError(f"{min(clash)} is both a file and a folder. Pack the repository again.")
    return files


def _checked_plan(files: Mapping[str, bytes], settings: Settings) -> CodePlan:
    # NaN is read as a number but stored as null, so the plan must also be valid once stored.
    plan = plan_of({PLAN: plan_of(files).model_dump_json().encode()})
    if not plan.experiments:
        raise InputError(NO_EXPERIMENTS)
    if faults := outline_faults(plan, settings):
        raise InputError(f"{PLAN} cannot be run. Correct or restore it: {' '.join(faults[:10])}")
    if gone := [module.path for module in plan.modules if module.path not in files]:
        raise InputError(f"The repository lacks {gone[0]}, which {PLAN} names. Restore it.")
    return plan


def _quoted_document(title: str, plan: CodePlan) -> Document:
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


def _cited_paper(files: Mapping[str, bytes]) -> tuple[str, str | None]:
    """The paper's title and link, if the repository still cites it."""
    with suppress(yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError):
        cited = yaml.safe_load(files["CITATION.cff"])["preferred-citation"]
        title, url = cited["title"], cited.get("url")
        if isinstance(title, str) and title.isprintable():
            return title, url if isinstance(url, str) and url.isprintable() else None
    return "", None


def _license(files: Mapping[str, bytes]) -> License | None:
    with suppress(LookupError, TypeError, ValueError):
        named = tomllib.loads(files["pyproject.toml"].decode("utf-8-sig"))["project"]["license"]
        return next((each for each in get_args(License) if each == named), None)
    return None
