"""A package index on loopback."""

import io
import tarfile
import threading
import zipfile
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from pydantic import SecretStr


class Index:
    def __init__(self, root):
        self.root, self.requests, self.bytes_sent = root, [], 0
        self.open = threading.Event()
        self.open.set()
        self.trouble = lambda path: None
        """What to answer instead: a status, `hang up`, or `cut` for half a body."""
        index = self

        class Handler(SimpleHTTPRequestHandler):
            def copyfile(self, source, target):
                with suppress(ConnectionError):
                    while data := source.read(1 << 16):
                        target.write(data)
                        index.bytes_sent += len(data)

            def do_GET(self):
                index.requests.append(self.path)
                index.open.wait(60)
                match index.trouble(self.path):
                    case None:
                        super().do_GET()
                    case "cut":
                        self.send_response(200)
                        self.send_header("Content-Length", "1000")
                        self.end_headers()
                        self.wfile.write(b"x" * 500)
                    case int(status):
                        self.send_error(status)

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.wheel("pytest", "1.0")

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self.server.shutdown()
        self.server.server_close()

    def serving(self, settings):
        return settings.model_copy(update={"package_index": SecretStr(self.url)})

    def wheel(self, name, version, needs=(), files=None):
        info = f"{name}-{version}.dist-info"
        metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
        files = {
            f"{name}.py": f"version = {version!r}",
            f"{info}/METADATA": "\n".join(metadata + [f"Requires-Dist: {n}" for n in needs]),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any",
            f"{info}/RECORD": "",
            **(files or {}),
        }
        folder = self.root / name.replace("_", "-")
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)

    def source(self, name, setup):
        (self.root / name).mkdir()
        with tarfile.open(self.root / name / f"{name}-1.0.tar.gz", "w:gz") as archive:
            member = tarfile.TarInfo(f"{name}-1.0/setup.py")
            member.size = len(setup)
            archive.addfile(member, io.BytesIO(setup.encode()))
        return f"{self.url}/{name}/{name}-1.0.tar.gz"
