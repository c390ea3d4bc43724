"""A script that runs pip with no way to build a package or to follow a dependency's URL.

`--only-binary` alone is not enough: a wheel may depend on `name @ URL`, which pip fetches and,
if it is a source archive, builds. The first argument is where to import pip from, and the
variable PAPERLATHE_PIP holds further orders as JSON.

It exits with EX_TEMPFAIL if pip fails after an outage of the index, and with EX_UNAVAILABLE if it
fails while held to PyTorch's CPU builds.
"""

import importlib
import json
import os
import runpy
import sys
import threading
from typing import Any

PYTORCH = ("torch", "torchaudio", "torchvision")
"""Compiled against each other, so either all or none of them are CPU builds."""
LARGEST_FOR_METADATA = 30_000_000
CPU_INDEX_SECONDS = 10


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


def choose_pytorch(cpu: bool, cpu_index: str, outages: list[str]) -> list[str]:
    """Offer pip only the CPU builds, if torch has any, or else only the others.

    Returns a list that fills with the projects that were held to CPU builds.
    """
    finder = importlib.import_module("pip._internal.index.package_finder").PackageFinder
    original = finder.find_all_candidates
    on_cpu_index: dict[str, list[Any]] = {}
    held: list[str] = []

    def cpu_builds(self: Any, name: str) -> list[Any]:
        if name not in on_cpu_index:
            before = len(outages)
            on_cpu_index[name] = candidates_at(self, cpu_index, name)
            # pip can do without that index, unless a pin names one of its builds.
            if not any("+cpu" in argument for argument in sys.argv):
                del outages[before:]
        offered = [each for each in original(self, name) if each.version.local == "cpu"]
        return offered + on_cpu_index[name]

    def usual_builds(self: Any, name: str) -> list[Any]:
        return [each for each in original(self, name) if each.version.local != "cpu"]

    def find(self: Any, name: str) -> Any:
        if name not in PYTORCH:
            return original(self, name)
        if cpu and cpu_builds(self, "torch"):
            held.append(name)
            return cpu_builds(self, name)
        return usual_builds(self, name) if usual_builds(self, "torch") else original(self, name)

    finder.find_all_candidates = find
    return held


def candidates_at(finder: Any, index: str, name: str) -> list[Any]:
    """What one more index has of a project. An index that does not answer soon has nothing."""
    if not index or finder.search_scope.no_index:
        return []
    page = importlib.import_module("pip._internal.models.link").Link(f"{index.rstrip('/')}/{name}/")
    session = finder._link_collector.session
    adapter = session.get_adapter(page.url)
    patience = session.timeout, adapter.max_retries
    session.timeout, adapter.max_retries = CPU_INDEX_SECONDS, adapter.max_retries.new(total=1)
    try:
        return list(finder.process_project_url(page, finder.make_link_evaluator(name)))
    finally:
        session.timeout, adapter.max_retries = patience


def count_as_installed(site: str) -> None:
    """For a dry run only: a real one would uninstall from there."""
    factory: Any = importlib.import_module("pip._internal.resolution.resolvelib.factory")
    environment = importlib.import_module("pip._internal.metadata").get_environment([site])
    factory.get_default_environment = lambda: environment


def refuse_large_downloads() -> None:
    """An index that serves neither metadata nor byte ranges makes a dry run fetch whole wheels."""
    adapter = importlib.import_module("pip._vendor.requests.adapters").HTTPAdapter
    original = adapter.send

    def send(self: Any, request: Any, *arguments: Any, **named: Any) -> Any:
        response = original(self, request, *arguments, **named)
        large = int(response.headers.get("Content-Length", 0)) > LARGEST_FOR_METADATA
        if large and request.method == "GET" and ".whl" in request.url:
            raise SystemExit(os.EX_TEMPFAIL)
        return response

    adapter.send = send


def print_files_on_offer() -> None:
    """Source archives too, which pip would pass over without a word."""
    evaluator = importlib.import_module("pip._internal.index.package_finder").LinkEvaluator
    original = evaluator.evaluate_link

    def evaluate(self: Any, link: Any) -> Any:
        if not link.is_yanked:
            uploaded = getattr(link, "upload_time", None)
            facts = [link.filename, link.requires_python, uploaded and uploaded.isoformat()]
            print("On offer:", json.dumps(facts))
        return original(self, link)

    evaluator.evaluate_link = evaluate


def exit_with_worker() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    sys.path.append(sys.argv.pop(1))
    orders = json.loads(os.environ["PAPERLATHE_PIP"])
    threading.Thread(target=exit_with_worker, daemon=True).start()
    sys.addaudithook(refuse_programs)
    importlib.import_module("pip._internal.commands.install")
    if "raw" in importlib.import_module("pip._internal.cli.cmdoptions").progress_bar().choices:
        os.environ["PIP_PROGRESS_BAR"] = "raw"
    refuse_urls()
    outages = watch_for_outages()
    held = choose_pytorch(orders["cpu"], orders["cpu_index"], outages)
    if orders["installed"] and "--dry-run" in sys.argv:
        count_as_installed(orders["installed"])
    if orders["survey"]:
        refuse_large_downloads()
        print_files_on_offer()
    try:
        runpy.run_module("pip", run_name="__main__")
    except SystemExit as end:
        if not isinstance(end.code, int) or end.code in (0, os.EX_TEMPFAIL):
            raise
        if outages:
            sys.stderr.write(f"The last request that failed ended in {outages[-1]}.\n")
            sys.exit(os.EX_TEMPFAIL)
        sys.exit(os.EX_UNAVAILABLE if held else end.code)


if __name__ == "__main__":
    main()
