import threading

import pytest

from paperlathe.document import Block, Document, Reference, Segment, Segments
from paperlathe.events import Ingested, Segmented, Submitted
from paperlathe.mining import Findings
from paperlathe.request import JobOptions, JobRequest, Source
from paperlathe.retrieval.snippets import SnippetIndex
from paperlathe.runtime.backends import open_backends
from paperlathe.runtime.job import new_job_id
from paperlathe.settings import Settings
from paperlathe_miner.handler import SERVICE
from tests.support.forge import Forge, tarball

TITLE = "Damped Steps for Noisy Gradients"
CITED = "Momentum Methods Revisited"
CODE = {
    "LICENSE": "Permission is hereby granted, free of charge, to any person obtaining a copy",
    "optim.py": 'def step(m, g):\n    """Decay the moving average."""\n    return 0.9 * m + g\n',
}


@pytest.fixture
def forge():
    with Forge() as server:
        yield server


@pytest.fixture
def mine(forge, tmp_path):
    async def run(text="", *, kind="paper", uploads=(), settings=(), **options):
        chosen = {
            "home": tmp_path,
            "forges": {forge.url: "github"},
            "github_api_url": forge.url,
            "allow_private_urls": True,
            **dict(settings),
        }
        async with open_backends(Settings(**chosen)) as backends:
            job = backends.job(new_job_id())
            archives = [Source(name=name, blob=await job.put(data)) for name, data in uploads]
            request = JobRequest(
                kind=kind, reference_archives=archives, options=JobOptions(**options)
            )
            await job.publish(Submitted(owner="", request=request))
            await job.publish(Ingested(document=await job.save(paper(text))))
            method = Segment(id="s1", headings=[], role="method", blocks=["b2"], tokens=1)
            event = Segmented(segments=await job.save(Segments(segments=[method])))
            await job.publish(event)
            await SERVICE.handlers[Segmented](event, job)
            state = await job.state()
            return await job.load(Findings, state.mined), state.warnings

    return run


def paper(text):
    blocks = [
        Block(id="b1", kind="authors", text="Ada Quill, Bo Marsh"),
        Block(id="b2", kind="paragraph", text=text, page=3),
    ]
    references = [
        Reference(block="b3", text="", label="1", title=CITED),
        Reference(block="b4", text="", label="2", title="Another Paper"),
    ]
    return Document(title=TITLE, blocks=blocks, references=references)


def projects(findings):
    return [one.origin.split("/", 3)[-1] for one in findings.repositories]


async def test_a_linked_repository_is_indexed_and_credited(mine, forge):
    commit = forge.host("lab/damped", CODE)
    findings, warnings = await mine(f"Our code is at {forge.url}/lab/damped.")
    [repository] = findings.repositories
    assert repository.model_dump() == {
        "origin": f"{forge.url}/lab/damped",
        "commit": commit,
        "licence": "MIT",
        "restricts_reuse": False,
        "official": True,
    }
    [best] = SnippetIndex(findings).best(["The moving average decays."], 3)
    assert (best.origin, best.path, best.symbol) == (repository.origin, "optim.py", "step")
    assert [link.url for link in findings.code_links] == [repository.origin]
    assert len(findings.references) == 2
    assert warnings == []


async def test_a_commit_is_downloaded_once_and_a_new_one_anew(mine, forge, tmp_path):
    forge.host("lab/a", CODE)
    first, _ = await mine(references=[f"{forge.url}/lab/a"])
    again, _ = await mine(references=[f"{forge.url}/lab/a.git"])
    assert again == first
    assert len(forge.asked("/archive/")) == 1
    [entry] = (tmp_path / "cache/references").iterdir()
    entry.write_text("{")
    assert (await mine(references=[f"{forge.url}/lab/a"]))[0] == first
    commit = forge.host("lab/a", {"new.py": "x = 1"})
    newer, _ = await mine(references=[f"{forge.url}/lab/a"])
    assert (newer.repositories[0].commit, newer.symbols[0].path) == (commit, "new.py")


async def test_without_a_list_of_refs_the_archive_tells_the_commit(mine, forge):
    commit = forge.host("lab/a", CODE)
    del forge.pages["/lab/a.git/info/refs"]
    findings, _ = await mine(references=[f"{forge.url}/lab/a"])
    assert findings.repositories[0].commit == commit


async def test_a_link_to_a_folder_indexes_that_folder(mine, forge):
    forge.host("lab/mono", {**CODE, "damped/a.py": "x = 1"})
    findings, _ = await mine(f"See {forge.url}/lab/mono/tree/main/damped")
    assert [snippet.path for snippet in findings.symbols] == ["damped/a.py"]
    assert findings.repositories[0].licence == "MIT"


async def test_search_finds_the_code_of_a_cited_paper(mine, forge):
    forge.hit(CITED, "x/awesome-optimisers", stargazers_count=900)
    forge.hit(CITED, "x/framework", stargazers_count=800, description="Tensors")
    forge.hit(CITED, "x/huge", stargazers_count=700, size=900_000)
    forge.hit(CITED, "x/minor")
    forge.hit(CITED, "x/momentum", stargazers_count=50)
    forge.host("x/momentum", CODE)
    findings, warnings = await mine("We extend [1].", settings={"github_token": "secret-token"})
    assert (projects(findings), warnings) == (["x/momentum"], [])
    [(path, headers)] = forge.asked("/search/")
    assert "q=%22Momentum+Methods+Revisited%22+in%3Aname%2Cdescription%2Creadme" in path
    assert headers["Authorization"] == "Bearer secret-token"
    assert [headers["Authorization"] for _, headers in forge.asked("/x/")] == [None, None]


@pytest.mark.parametrize("by", ["link", "account", "description", "readme"])
async def test_a_clean_room_job_leaves_the_authors_code_out(mine, forge, by):
    project = "adaquill/opt" if by == "account" else "lab/opt"
    claim = f"Official code of {TITLE}, after {CITED}"
    forge.host(project, {**CODE, "README.md": claim if by == "readme" else ""})
    forge.hit(CITED, project, **({"description": claim} if by == "description" else {}))
    forge.host("other/tool", CODE)
    text = f"We use {forge.url}/other/tool with [1]."
    text += f" Code is available at {forge.url}/{project}" if by == "link" else ""
    findings, _ = await mine(text, official_code=False)
    assert projects(findings) == ["other/tool"]
    assert {snippet.origin for snippet in findings.symbols} == {f"{forge.url}/other/tool"}
    assert bool(forge.asked(project)) == (by == "readme")
    findings, _ = await mine(text)
    official = {one.origin.split("/", 3)[-1]: one.official for one in findings.repositories}
    assert official == {project: True, "other/tool": False}


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ((403, b'{"message": "API rate limit exceeded"}'), "rate limit"),
        ((429, b"{}"), "rate limit"),
        ((401, b'{"message": "Bad credentials"}'), "PAPERLATHE_GITHUB_TOKEN"),
        ((503, b""), "503"),
        ((200, b"<html>"), "PAPERLATHE_GITHUB_API_URL"),
    ],
)
async def test_a_failed_search_is_one_warning_and_is_not_repeated(mine, forge, page, words):
    forge.pages["/search/repositories"] = page
    _, [warning] = await mine("We extend [1, 2].")
    assert words in warning
    assert len(forge.asked("/search/")) == 1


async def test_a_dead_link_gives_its_place_to_the_next(mine, forge):
    for name in "bc":
        forge.host(f"lab/{name}", CODE)
    urls = [f"{forge.url}/lab/{name}" for name in "abc"]
    findings, [dead, surplus] = await mine(references=urls, settings={"max_references": 1})
    assert projects(findings) == ["lab/b"]
    assert "lab/a" in dead and "404" in dead
    assert "lab/c" in surplus and "PAPERLATHE_MAX_REFERENCES" in surplus


async def test_a_site_that_drops_connections_is_tried_once(mine, forge):
    forge.pages["/lab/a.git/info/refs"] = lambda _: (0, b"")
    urls = [f"{forge.url}/lab/{name}" for name in "abc"]
    findings, warnings = await mine(references=urls, settings={"max_references": 1})
    assert (findings.repositories, len(warnings), len(forge.requests)) == ([], 3, 1)


async def test_downloads_overlap(mine, forge):
    both = threading.Barrier(2, timeout=30)

    def page(_):
        both.wait()
        return 200, tarball(CODE)

    forge.pages |= {"/a.tgz": page, "/b.tgz": page}
    findings, _ = await mine(references=[f"{forge.url}/a.tgz", f"{forge.url}/b.tgz"])
    assert projects(findings) == ["a.tgz", "b.tgz"]


async def test_the_deadline_ends_a_stalled_download_and_keeps_uploads(mine, forge):
    forge.pages["/a.tgz"] = lambda _: forge.closing.wait() and (200, b"")
    findings, [warning] = await mine(
        references=[f"{forge.url}/a.tgz"],
        uploads=[("mine", tarball(CODE))],
        settings={"mining_timeout": 0.2},
    )
    assert projects(findings) == ["mine"]
    assert "PAPERLATHE_MINING_TIMEOUT" in warning


async def test_the_address_guard_holds(mine, forge):
    forge.host("lab/a", CODE)
    urls = [f"{forge.url}/lab/a", f"{forge.url}/a.tgz"]
    _, warnings = await mine(references=urls, settings={"allow_private_urls": False})
    assert ["PAPERLATHE_ALLOW_PRIVATE_URLS" in warning for warning in warnings] == [True, True]
    assert forge.requests == []


async def test_a_request_cannot_name_a_path_on_the_server(mine, tmp_path):
    path = tmp_path / "code.tgz"
    path.write_bytes(tarball(CODE))
    findings, warnings = await mine(references=[str(path), path.as_uri()])
    assert (findings.repositories, len(warnings)) == ([], 2)


async def test_a_private_archive_leaves_no_secret_and_no_cache(mine, forge, tmp_path):
    forge.pages["/a.tgz"] = (200, tarball(CODE, "a/", "a" * 40))
    site = forge.url.replace("//", "//me:pw@")
    findings, [warning] = await mine(references=[f"{site}/{n}.tgz?sig=xyz" for n in "ab"])
    assert findings.repositories[0].origin == f"{forge.url}/a.tgz"
    assert "pw" not in warning and "xyz" not in warning
    assert not (tmp_path / "cache/references").exists()


async def test_offline_uses_uploads_and_fetches_nothing(mine, forge, tmp_path):
    uploads = [
        ("src", tarball({**CODE, ".paperlathe-commit": "c" * 40 + "\n"})),
        ("src", tarball({"pkg/a.py": "x = 1"})),
    ]
    findings, [warning] = await mine(
        f"See {forge.url}/lab/a and [1].",
        uploads=uploads,
        references=[f"{forge.url}/lab/b"],
        offline=True,
    )
    credits = [(one.origin, one.commit, one.restricts_reuse) for one in findings.repositories]
    assert credits == [("src", "c" * 40, False), ("src (2)", None, True)]
    assert findings.symbols[-1].path == "pkg/a.py"
    assert "offline" in warning
    assert forge.requests == []
    assert not (tmp_path / "cache/references").exists()


@pytest.mark.parametrize(
    ("body", "settings", "words"),
    [
        (tarball(CODE), {"max_reference_mb": 0.0001}, "PAPERLATHE_MAX_REFERENCE_MB"),
        (tarball({"a.bin": bytes(3 << 20)}), {"max_unpacked_mb": 1}, "PAPERLATHE_MAX_UNPACKED_MB"),
        (tarball(CODE)[:80], {}, "damaged"),
        (tarball({"data.csv": "1,2"}), {}, "no source code"),
    ],
    ids=["large", "bomb", "cut", "no code"],
)
async def test_an_unusable_archive_is_a_warning(mine, forge, body, settings, words):
    forge.pages["/a.tgz"] = (200, body)
    findings, warnings = await mine(
        references=[f"{forge.url}/a.tgz"], uploads=[("mine", body)], settings=settings
    )
    assert findings.repositories == []
    assert [words in warning for warning in warnings] == [True, True]


async def test_of_a_large_repository_the_files_nearest_the_paper_are_kept(mine):
    files = {f"{name}.py": f"def {name}():\n" + "    x = 1\n" * 60 for name in ("bus", "gradient")}
    findings, [warning] = await mine(
        "We damp the gradient.",
        uploads=[("big", tarball(files))],
        settings={"reference_index_mb": 0.001},
    )
    assert [snippet.symbol for snippet in findings.symbols] == ["gradient"]
    assert "PAPERLATHE_REFERENCE_INDEX_MB" in warning


async def test_a_read_job_passes_straight_through(mine, forge):
    assert await mine(f"See {forge.url}/lab/a and [1].", kind="read") == (Findings(), [])
    assert forge.requests == []
