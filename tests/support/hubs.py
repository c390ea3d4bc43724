"""Hugging Face and OpenML on loopback, in their own formats."""

import hashlib
import json
import re
from urllib.parse import unquote

from tests.support.web_server import WebServer


class Hubs(WebServer):
    def __init__(self):
        super().__init__()
        self.routes = _Routes(self)
        self.repositories, self.gated, self.renamed = {}, set(), {}
        handler = self._server.RequestHandlerClass

        def do_head(request):
            status, headers, _ = self.routes.get(request.path, (404, {}, b""))
            request.send_response(status)
            for name, value in headers.items():
                request.send_header(name, value)
            request.end_headers()

        handler.do_HEAD = do_head

    def commit(self, name, files):
        """`name` is such as `models/lab/tiny`. Returns the revision."""
        revision = hashlib.sha1(repr(files).encode()).hexdigest()
        self.repositories.setdefault(name, {})[revision] = files
        return revision

    def openml(self, number, arff, checksum=None):
        path = f"/data/v1/download/{number}/set.arff"
        found = {"url": self.url + path, "md5_checksum": checksum or hashlib.md5(arff).hexdigest()}
        reply = json.dumps({"data_set_description": found}).encode()
        self.routes.update({path: arff, f"/api/v1/json/data/{number}": reply})


class _Routes(dict):
    def __init__(self, hubs):
        self.hubs = hubs

    def get(self, path, default):
        if path in self:
            return self[path]
        hubs, path = self.hubs, unquote(path.partition("?")[0])
        if path.startswith("/api/v1/json/data/"):
            return 412, {}, b'{"error": {"code": "111", "message": "Unknown dataset"}}'
        if asked := re.fullmatch(r"/api/(.+?)(?:/(revision|tree)/(\w+))?", path):
            return self._listing(path, *asked.groups())
        if asked := re.fullmatch(r"/(datasets/)?(.+)/resolve/(\w+)/(.+)", path):
            name = (asked[1] or "models/") + asked[2]
            if name in hubs.gated:
                return 401, {"X-Error-Code": "GatedRepo", "Content-Length": "0"}, b""
            body = hubs.repositories[name][asked[3]][asked[4]]
            headers = {"X-Repo-Commit": asked[3], "ETag": f'"{hashlib.sha1(body).hexdigest()}"'}
            return 200, headers | {"Content-Length": str(len(body))}, body
        return default

    def _listing(self, path, name, what, revision):
        if new := self.hubs.renamed.get(name):
            return 307, {"Location": path.replace(name, new)}, b""
        if not (commits := self.hubs.repositories.get(name)):
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        revision = list(commits)[-1] if revision in (None, "main") else revision
        files = commits[revision].items()
        if what == "tree":
            oid = lambda body: hashlib.sha1(body).hexdigest()  # noqa: E731
            listing = [{"type": "file", "path": n, "size": len(b), "oid": oid(b)} for n, b in files]
        else:
            siblings = [{"rfilename": each, "size": len(body)} for each, body in files]
            listing = {"id": name.partition("/")[2], "sha": revision, "siblings": siblings}
        return 200, {}, json.dumps(listing).encode()
