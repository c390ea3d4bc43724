"""The readings that a repository keeps, so that `paperlathe audit` can compare them again."""

from collections.abc import Mapping, Sequence

from paperlathe.plan import Requirement
from paperlathe.report import Check
from paperlathe.sandbox import Sandbox
from paperlathe.sandbox.environment import Environment
from paperlathe_coder.python.source import Files, read_source
from paperlathe_coder.second_reading.comparison import compare, path_of
from paperlathe_coder.second_reading.results import Reading

HEADER = """\
# A second reading of {id}, written from the paper with no sight of the code or its tests.
# `paperlathe audit` compares `expected` with `actual` on values drawn by `inputs`.

"""


def files_to_keep(readings: Mapping[str, Reading]) -> dict[str, bytes]:
    return {
        path_of(id): (HEADER.format(id=id) + each.source).encode()
        for id, each in readings.items()
        if each.is_worth_keeping
    }


async def check_kept(
    runtime: tuple[Sandbox, Environment], files: Files, requirements: Sequence[Requirement]
) -> dict[str, Check]:
    sources = {
        each.id: read_source(path, files[path]).text
        for each in requirements
        if (path := path_of(each.id)) in files
    }
    compared = await compare(runtime, files, requirements, sources)
    return {id: Reading(comparison=each).check(id) for id, each in compared.items()}
