"""A scripted researcher, and a loopback web with the search providers' formats."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from paperlathe.events import Submitted
from paperlathe.request import JobOptions, JobRequest, Source
from paperlathe.runtime.job import new_job_id
from tests.support import pipeline

SERVICES = [*pipeline.SERVICES, "researcher"]
QUESTION = "How fast are the kestrel and the heron?"
SPEEDS = {"kestrel": 63, "heron": 42}
DOCUMENTS = {
    f"{bird}.md": f"# The {bird}\n\nThe {bird} flies at {speed} km/h in still air. It nests early."
    for bird, speed in SPEEDS.items()
}
REPORT = """### LANGUAGE en
### KEYPOINTS Key points
- The kestrel reaches 63 km/h [F1].
### OVERVIEW Overview
One source says it “flies at 63 km/h in still air” [F1].
### ANALYSIS Speeds
The figures hold for still air [F1].
### QUESTIONS Open questions
- Wind is not covered.
"""


def task(name, kind="research", depends=()):
    return {"name": name, "kind": kind, "goal": f"Find: {name}.", "depends": list(depends)}


class Researcher:
    """Answers by purpose. `replies` overrides one with a value, or a function of the request."""

    def __init__(self, **replies):
        self.replies, self.where = replies, "documents"
        self.tasks = [task(bird) for bird in SPEEDS]

    def __call__(self, request):
        purpose = request.purpose.rstrip("0123456789")
        reply = self.replies.get(purpose) or getattr(self, purpose)
        return reply(request) if callable(reply) else reply

    def research(self, request):
        return {"title": "Bird speeds", "language": "en", "tasks": self.tasks}

    def queries(self, request):
        return {"queries": [{"text": self._bird(request), "where": self.where}]}

    def read(self, request):
        said = rf"\[(\w\d+)[^\n]*\]\n(The {self._bird(request)} flies at \d+ km/h in still air)"
        found = re.findall(said, request.text)[:1]
        return {"findings": [{"statement": q, "source": s, "quotes": [q]} for s, q in found]}

    def replan(self, request):
        return {"tasks": []}

    def report(self, request):
        return REPORT

    def _bird(self, request):
        return request.step.partition("-")[2].replace("answer", "kestrel")


async def ask(backends, question=QUESTION, documents=DOCUMENTS, **options):
    job = backends.job(new_job_id())
    sources = [Source(name=n, blob=await job.put(text.encode())) for n, text in documents.items()]
    options = JobOptions(**{"offline": True, **options})
    request = JobRequest(kind="research", question=question, sources=sources, options=options)
    await job.publish(Submitted(owner="local", request=request))
    return job


async def answered(settings, *arguments, **options):
    async with pipeline.running(settings, SERVICES) as backends:
        return await pipeline.ended(await ask(backends, *arguments, **options))


class Web(ThreadingHTTPServer):
    """`hits(query)` gives every result's URL; `refusals` are sent first, one for each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.refusals, self.pages = [], [], {}
        self.hits = lambda query: [f"{self.url}/gone", f"{self.url}/page/{query}"]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def settings(self, settings, provider, **changes):
        paths = {"wikipedia": "/w/api.php", "brave": "/res/v1/web/search"}
        return settings.model_copy(
            update={
                "web_search": provider,
                "search_url": self.url + paths.get(provider, ""),
                "arxiv_api_url": f"{self.url}/api/query",
                "arxiv_url": self.url,
                "search_private_urls": True,
                **changes,
            }
        )

    def answer(self, method, path, asked):
        def rows(query, start, size, text):
            urls = self.hits(query)[start : start + size]
            return [{"title": "A <strong>hit</strong>", "url": u, text: "Birds"} for u in urls]

        match method, path:
            case "GET", "/res/v1/web/search":
                size = int(asked["count"])
                found = rows(asked["q"], int(asked["offset"]) * size, size, "description")
                return {"type": "search", "web": {"results": found}}
            case "POST", "/search":
                return {"results": rows(asked["query"], 0, asked["max_results"], "content")}
            case "GET", "/search" if asked["format"] == "json":
                return {"results": rows(asked["q"], (int(asked["pageno"]) - 1) * 10, 10, "content")}
            case "GET", "/w/api.php":
                start, urls = int(asked["sroffset"]), self.hits(asked["srsearch"])
                found = [{"title": u.rpartition("/")[2], "snippet": "Birds"} for u in urls]
                more = {"continue": {"sroffset": start + 10}} if len(found) > start + 10 else {}
                return {"query": {"search": found[start : start + 10]}, **more}
            case "GET", "/api/query":
                start, urls = int(asked["start"]), self.hits(asked["search_query"])
                return feed(urls[start : start + int(asked["max_results"])], len(urls))
        if path.startswith("/page/"):
            bird = path.removeprefix("/page/")
            said = f"The {bird} flies at {SPEEDS.get(bird, 50)} km/h in still air."
            return f"<!doctype html><title>{bird}</title><body><p>{said}</p></body>"
        return self.pages.get(path)


def feed(urls, total):
    entries = "".join(
        f"<entry><id>{url}</id><title>A\n hit</title><summary>Birds</summary></entry>"
        for url in urls
    )
    return (
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:o="http://a9.com/-/spec/opensearch/1.1/">'
        f"<o:totalResults>{total}</o:totalResults>{entries}</feed>"
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._serve(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        self._serve(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _serve(self, asked):
        web, path = self.server, urlsplit(self.path).path
        web.requests.append((path, asked, self.headers))
        if web.refusals:
            status, headers, body = web.refusals.pop(0)
        else:
            body = web.answer(self.command, path, asked)
            status, headers = 404 if body is None else 200, {}
        body = body if isinstance(body, str | bytes) else json.dumps(body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else body)

    def log_message(self, format, *args):
        pass
