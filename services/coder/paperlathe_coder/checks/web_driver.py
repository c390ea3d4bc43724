"""A script that runs inside the sandbox: starts the server and, for a page, drives Chromium."""

import http.client
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

# The loopback is private, so the usual port is always free.
HOST, PORT = "127.0.0.1", 8000
START_SECONDS = 60
MAX_ERRORS = 20
QUIET_SECONDS = 0.3


class ServerFailed(Exception):
    pass


class Files(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: Any) -> None:
        pass


def start_app(python: str, app: str) -> None:
    command = [python, "-m", "uvicorn", "--host", HOST, "--port", str(PORT), "--no-access-log"]
    server = subprocess.Popen([*command, "--", app], env={**os.environ, "PYTHONPATH": "src"})
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        if server.poll() is not None:
            raise ServerFailed(f"The server {app} exited with code {server.returncode} at start.")
        with suppress(OSError), socket.create_connection((HOST, PORT), timeout=5):
            return
        time.sleep(0.05)
    raise ServerFailed(f"The server {app} did not listen within {START_SECONDS} seconds.")


def check_server(orders: dict[str, Any]) -> None:
    connection = http.client.HTTPConnection(HOST, PORT, timeout=START_SECONDS)
    try:
        start_app(orders["python"], orders["app"])
        connection.request("GET", "/")
        status = connection.getresponse().status
    except (ServerFailed, OSError, http.client.HTTPException) as error:
        sys.exit(f"GET / got no answer. {error}")
    print(f"GET / answered {status}.")
    sys.exit(status >= 500)


def serve(orders: dict[str, Any]) -> str:
    """Start what the page needs, and give its address."""
    if orders["app"]:
        start_app(orders["python"], orders["app"])
        return f"http://{HOST}:{PORT}/"
    page = Path(orders["page"])
    server = ThreadingHTTPServer((HOST, PORT), partial(Files, directory=str(page.parent)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://{HOST}:{PORT}/{quote(page.name)}"


class Watcher:
    """Gathers what goes wrong on a page."""

    def __init__(self, page: Any) -> None:
        self.page = page
        self.errors: list[str] = []
        self.pending: set[Any] = set()
        page.on("console", self.on_console)
        page.on("pageerror", lambda error: self.note(f"Uncaught: {error.stack or error.message}"))
        page.on("crash", lambda _: self.note("The page crashed."))
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("request", lambda request: self.pending.add(request))
        page.on("requestfinished", lambda request: self.pending.discard(request))
        page.on("requestfailed", self.on_failure)
        page.on("response", self.on_response)

    def note(self, error: str) -> None:
        if len(self.errors) < MAX_ERRORS and error[:1500] not in self.errors:
            self.errors.append(error[:1500])

    def on_console(self, message: Any) -> None:
        # Chromium logs failed requests too, and those are judged below.
        if message.type in ("error", "assert") and not message.text.startswith(
            "Failed to load resource: "
        ):
            self.note(f"Console error: {message.text} ({message.location['url']})")

    def on_failure(self, request: Any) -> None:
        self.pending.discard(request)
        # A reload aborts what is in flight, and a 204 reads as aborted too.
        if request.failure != "net::ERR_ABORTED":
            self.note_request(request, request.failure)

    def on_response(self, response: Any) -> None:
        if response.status >= 400:
            self.note_request(response.request, f"HTTP {response.status}")

    def note_request(self, request: Any, fault: str) -> None:
        address = urlsplit(request.url)
        if address.path != "/favicon.ico":
            hint = "" if address.hostname == HOST else " (the page may use no other host)"
            self.note(f"Request failed: {request.method} {request.url}: {fault}{hint}")

    def settle(self) -> None:
        """Let requests finish and late errors arrive. An event stream never finishes."""
        for _ in range(10):
            self.page.wait_for_timeout(QUIET_SECONDS * 1000)
            if not self.pending:
                return


def perform(watcher: Watcher, do: str, selector: str | None, value: str) -> None:
    from playwright.sync_api import expect

    matches = watcher.page.locator(f"css={selector}")
    first = matches.first
    match do:
        case "click":
            first.click()
        case "fill":
            first.fill(value)
        case "select":
            first.select_option(value)
        case "press":
            (first if selector else watcher.page.keyboard).press(value)
        case "expect_text":
            expect(first).to_contain_text(value)
        case "expect_value":
            expect(first).to_have_value(value)
        case "expect_count":
            expect(matches).to_have_count(int(value))
        case "expect_visible":
            expect(first).to_be_visible()
        case "reload":
            watcher.settle()
            watcher.page.reload(timeout=START_SECONDS * 1000)


def drive(page: Any, orders: dict[str, Any], results: Path) -> list[str]:
    from playwright.sync_api import Error, expect

    watcher = Watcher(page)
    page.set_default_timeout(orders["patience"] * 1000)
    expect.set_options(timeout=orders["patience"] * 1000)
    step = "Opening the page"
    try:
        page.goto(serve(orders), timeout=START_SECONDS * 1000)
        watcher.settle()
        for number, action in enumerate(orders["actions"], 1):
            given = {name: value for name, value in action.items() if value is not None}
            step = f"Action {number}, {json.dumps(given, ensure_ascii=False)},"
            perform(watcher, **action)
        watcher.settle()
    except ServerFailed as error:
        return [str(error)]
    except (Error, AssertionError) as error:
        watcher.errors.append(f"{step} failed: {str(error).strip()[:1000]}")
        with suppress(Error):
            watcher.errors[-1] += f"\nThe page showed: {page.inner_text('body')[:1000]!r}"
    with suppress(Error):
        page.screenshot(path=results / "screenshot.png", timeout=30_000)
    return watcher.errors


def check_page(results: Path) -> None:
    from playwright.sync_api import Error, sync_playwright

    orders = json.loads((results / "orders.json").read_text())
    result: dict[str, Any]
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=orders["browser"], args=["--disable-gpu", "--disable-quic"]
            )
            page = browser.new_page(viewport={"width": 1280, "height": 800})
        except Error as error:
            result = {"unchecked": f"Chromium did not start in the sandbox: {str(error)[:2000]}"}
        else:
            result = {"errors": drive(page, orders, results)}
        (results / "result.json").write_text(json.dumps(result))
        # The sandbox ends the browser and the server, sooner than they would end themselves.
        os._exit(0)


if __name__ == "__main__":
    if sys.argv[1] == "server":
        check_server(json.loads(sys.argv[2]))
    else:
        check_page(Path(sys.argv[2]))
