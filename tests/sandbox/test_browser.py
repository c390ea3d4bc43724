import shutil
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from paperlathe.sandbox import choose_sandbox
from paperlathe.sandbox.environment import Environment
from paperlathe.settings import Settings
from paperlathe_coder.checks import browser
from paperlathe_coder.checks.browser import Action, check_page, check_server

# This installation has Playwright and uvicorn, so no test needs an index.
OWN = Environment(Path(sys.executable), [Path(sys.prefix)], [])

PAGE = """<!doctype html><input id=text><select><option>a<option value=2>b</select>
<button>Add</button><ul></ul><script type=module src=app.js></script>"""
SCRIPT = """
const text = document.querySelector('#text'), items = JSON.parse(localStorage.items ?? '[]');
const show = () => document.querySelector('ul').replaceChildren(
  ...items.map(item => Object.assign(document.createElement('li'), {textContent: item})));
const add = () => {
  items.push(text.value); localStorage.items = JSON.stringify(items); setTimeout(show, 100); };
document.querySelector('button').onclick = add;
text.onkeydown = event => event.key == 'Enter' && add();
show();
"""
APP = """
async def app(scope, receive, send):
    assert scope['type'] == 'http'
    headers = [(b'content-type', b'text/html')]
    await send({'type': 'http.response.start', 'status': 200, 'headers': headers})
    await send({'type': 'http.response.body', 'body': b'<h1>Served</h1>'})

async def broken(scope, receive, send):
    raise KeyError('planted')
"""


@pytest.fixture
async def sandbox(monkeypatch, folder):
    async def own(*_, wait):
        return OWN

    monkeypatch.setattr(browser, "prepare", own)
    sandbox = await choose_sandbox(Settings(sandbox="bubblewrap"))
    if sandbox is None or not shutil.which("chromium"):
        pytest.skip("needs bubblewrap and Chromium")
    for path, text in {"web/index.html": PAGE, "web/app.js": SCRIPT, "src/api.py": APP}.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    return sandbox


async def test_a_working_page_passes(sandbox, folder):
    actions = [
        Action(do="fill", selector="#text", value="milk"),
        Action(do="click", selector="button"),
        Action(do="press", selector="#text", value="Enter"),
        Action(do="select", selector="select", value="b"),
        Action(do="expect_value", selector="select", value="2"),
        Action(do="reload"),
        Action(do="expect_count", selector="li", value=2),
        Action(do="expect_text", selector="li", value="milk"),
        Action(do="expect_visible", selector="ul"),
    ]
    check = await check_page(
        sandbox, OWN, folder, page="web/index.html", actions=actions, patience=60
    )
    assert (check.checked, check.reason, check.errors, check.passed) == (True, "", [], True)
    assert check.screenshot.startswith(b"\x89PNG")
    assert sorted(path.name for path in folder.iterdir()) == ["src", "web"]


async def test_each_kind_of_fault_is_named(sandbox, folder):
    (folder / "web/app.js").write_text("console.error('logged'); fetch('gone.json'); thrown();")
    actions = [Action(do="expect_text", selector="button", value="Remove")]
    check = await check_page(
        sandbox, OWN, folder, page="web/index.html", actions=actions, patience=1
    )
    assert check.checked and not check.passed and check.screenshot
    for fault in ("error: logged", "gone.json: HTTP 404", "thrown is not defined", "Action 1"):
        assert fault in "\n".join(check.errors)


async def test_a_page_served_by_its_app(sandbox, folder):
    actions = [Action(do="expect_text", selector="h1", value="Served")]
    check = await check_page(sandbox, OWN, folder, app="api:app", actions=actions, patience=60)
    assert check.passed, check


async def test_a_server_must_start_and_answer(sandbox, folder):
    assert (await check_server(sandbox, OWN, folder, "api:app")).ok
    for app, cause in (("api:broken", "planted"), ("api:absent", "exited")):
        ran = await check_server(sandbox, OWN, folder, app)
        assert not ran.ok and cause in ran.output


async def test_a_missing_page_fails_and_a_missing_tool_leaves_it_unchecked(sandbox, folder):
    missing = await check_page(sandbox, OWN, folder, page="../index.html")
    assert missing.checked and not missing.passed
    for config, cause in (({"sandbox": "landlock"}, "bubblewrap"), ({"chromium": "nil"}, "nil")):
        other = await choose_sandbox(Settings(**config))
        check = await check_page(other, OWN, folder, page="web/index.html")
        assert not check.checked and not check.passed and cause in check.reason


@pytest.mark.parametrize(
    "action",
    [
        {"do": "click"},
        {"do": "fill", "selector": "a"},
        {"do": "expect_count", "selector": "a", "value": "many"},
        {"do": "expect_text", "selector": "a", "value": " "},
    ],
)
def test_an_incomplete_action_is_refused(action):
    with pytest.raises(ValidationError, match="needs"):
        Action(**action)
