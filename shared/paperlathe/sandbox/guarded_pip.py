"""A script that runs pip with no way to build a package or to follow a dependency's URL.

`--only-binary` alone is not enough: a wheel may depend on `name @ URL`, which pip fetches and,
if it is a source archive, builds. The first argument is where to import pip from.

It exits with EX_TEMPFAIL if pip fails after an outage of the index.
"""

import importlib
import os
import runpy
import sys
import threading
from typing import Any


def refuse_programs(event: str, _: object) -> None:
    if event in ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.system"):
        raise PermissionError("only wheels are installed, so no program may run")


def refuse_urls() -> None:
    requirement = importlib.import_module("pip._internal.req.req_install").InstallRequirement
    original = requirement.__init__

    def checked(self: Any, *arguments: Any, **named: Any) -> None:
        original(self, *arguments, **named)
        if self.req is not None and self.req.url:
            sys.exit(f"ERROR: {self.req.name} is required by URL, not by name from the index.")

    requirement.__init__ = checked


def watch_for_outages() -> list[str]:
    """pip reports an index that is down in the same words as a package that does not exist."""
    adapter = importlib.import_module("pip._vendor.requests.adapters").HTTPAdapter
    response = importlib.import_module("pip._vendor.urllib3.response").HTTPResponse
    outages: list[str] = []

    def watched(original: Any) -> Any:
        def call(*arguments: Any, **named: Any) -> Any:
            try:
                result = original(*arguments, **named)
            except Exception as error:
                # No wait mends a certificate or a malformed address.
                if not isinstance(error, ValueError) and "CERTIFICATE_VERIFY" not in str(error):
                    outages.append(type(error).__name__)
                raise
            if (status := getattr(result, "status_code", 0)) >= 500 or status == 429:
                outages.append(f"HTTP {status}")
            return result

        return call

    adapter.send, response.read = watched(adapter.send), watched(response.read)
    return outages


def exit_with_worker() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    sys.path.append(sys.argv.pop(1))
    threading.Thread(target=exit_with_worker, daemon=True).start()
    sys.addaudithook(refuse_programs)
    importlib.import_module("pip._internal.commands.install")
    refuse_urls()
    outages = watch_for_outages()
    try:
        runpy.run_module("pip", run_name="__main__")
    except SystemExit as end:
        if not (outages and isinstance(end.code, int) and end.code):
            raise
        sys.stderr.write(f"The last request that failed ended in {outages[-1]}.\n")
        sys.exit(os.EX_TEMPFAIL)
