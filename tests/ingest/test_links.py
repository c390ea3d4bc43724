import pytest

from paperlathe.errors import InputError
from paperlathe.net.locator import arxiv_id, doi_of, is_remote
from paperlathe.settings import Settings
from paperlathe.text import decode
from paperlathe_ingest.locate import download
from tests.support.sources import pdf
from tests.support.web_server import WebServer

PDF = pdf()
SECTIONS = "".join(
    f"<h2>{name}</h2><p>{'The spindle turns. ' * 120}</p>"
    for name in ("Introduction", "Methods", "Results")
)
MATHS = "<math><mi>x</mi></math>"


def page(link="/files/paper.pdf?a=1&amp;b=2", body=""):
    tag = f"<META content='{link}' NAME=citation_pdf_url>" if link else ""
    return f"<html><head>{tag}</head><body><p>An abstract.</p>{body}</body></html>".encode()


async def fetched(routes, locator=None, private=True):
    """The bytes, the warnings and the paths that were asked for."""
    warnings = []
    with WebServer({"/files/paper.pdf?a=1&b=2": PDF, **routes}) as site:
        hosts = dict.fromkeys(["arxiv_url", "doi_url", "openreview_url"], site.url)
        settings = Settings(allow_private_urls=private, **hosts)
        _, data = await download(settings, locator or f"{site.url}/abs/1", warnings.append)
    return data, warnings, [path for path, _ in site.requests]


@pytest.mark.parametrize(
    "text",
    [
        "arXiv:1706.03762 [cs.CL]",
        "arXiv preprint arXiv:1706.03762.",
        "arXiv:1706.03762  [cs.CL]  2 Aug 2023",
        "10.48550/arXiv.1706.03762",
        "DOI: 10.48550/ARXIV.1706.03762",
        "https://huggingface.co/papers/1706.03762",
    ],
)
def test_the_ways_to_name_an_arxiv_paper(text):
    assert arxiv_id(text) == "1706.03762"


@pytest.mark.parametrize("text", ["10.5/a.pdf", "papers/10.1000/a", "huggingface.co/papers.pdf"])
def test_a_path_is_no_link(text):
    assert not is_remote(text) and doi_of(text) is None


@pytest.mark.parametrize(
    "locator", [None, "10.1000/a(1)<2>", "doi:10.1000/a(1)<2>", "doi.org/10.1000%2Fa(1)%3C2%3E?x"]
)
async def test_a_landing_page_leads_to_its_pdf(locator):
    routes = {"/abs/1": page(), "/10.1000/a(1)%3C2%3E": (302, {"location": "/abs/1"}, b"")}
    assert (await fetched(routes, locator))[:2] == (PDF, [])


async def test_openreview_gives_the_pdf_of_a_forum():
    forum = "https://openreview.net/forum?noteId=n&id=Ab-9#top"
    assert await fetched({"/pdf?id=Ab-9": PDF}, forum) == (PDF, [], ["/pdf?id=Ab-9"])
    with pytest.raises(InputError, match="did not send a PDF"):
        await fetched({"/pdf?id=Ab-9": page()}, forum)


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("/gone.pdf", "404"),
        ("/login", "did not send a PDF"),
        ("file:///paper.pdf", "not a web address"),
        ("http://[", "not valid"),
        ("", "names no PDF"),
    ],
)
async def test_without_the_pdf_the_page_is_read_with_a_warning(link, cause):
    routes = {"/10.1000/a": page(link), "/login": page()}
    data, [warning], paths = await fetched(routes, "10.1000/a")
    assert data == page(link) and cause in warning and "abstract" in warning
    assert not any("paper.pdf" in path for path in paths)


async def test_the_pdfs_address_is_guarded_even_after_a_trusted_resolver():
    _, [warning], paths = await fetched({"/10.1000/a": page()}, "10.1000/a", private=False)
    assert "loopback" in warning and paths == ["/10.1000/a"]


@pytest.mark.parametrize(
    ("html", "is_kept"),
    [
        (page(body=SECTIONS + MATHS), True),
        (page(body=SECTIONS + "<img src='equation1.png'>"), False),
        (page(body=f"<h2>Section snippets</h2>{SECTIONS}{MATHS}"), False),
        (page(body=f"{MATHS}<h2>References</h2>{'A book. ' * 2000}"), False),
        (page(link=""), True),
    ],
    ids=["full text", "equations as images", "preview", "long bibliography", "ordinary page"],
)
async def test_a_page_is_kept_only_if_it_is_the_better_source(html, is_kept):
    assert (await fetched({"/abs/1": html}))[:2] == (html if is_kept else PDF, [])


async def test_the_charset_of_the_http_header_is_used():
    reply = (200, {"content-type": 'text/plain; charset="ISO-8859-15"'}, b"It costs 5 \xa4.")
    assert decode((await fetched({"/abs/1": reply}))[0]) == "It costs 5 €."
