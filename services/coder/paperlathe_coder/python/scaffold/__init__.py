"""The files around the modules, which need no model: packaging, scripts and the README."""

import json
from pathlib import PurePosixPath

from jinja2 import Environment, PackageLoader, StrictUndefined

from paperlathe.plan import Project
from paperlathe.rendering.markup import escape_markdown
from paperlathe.steps import CodeInputs
from paperlathe_coder.evidence import Files

BUILD_BACKEND = "flit_core"
"""It has no dependencies, and it packs every file of the package, config and pages included."""

_TEMPLATES = Environment(
    loader=PackageLoader("paperlathe_coder.python.scaffold"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["toml"] = lambda value: json.dumps(value, ensure_ascii=False).replace("\x7f", "")
_TEMPLATES.filters["text"] = escape_markdown


def dependencies_of(project: Project) -> list[str]:
    """What the program needs in order to run."""
    has_server = any(each.lower().startswith("uvicorn") for each in project.dependencies)
    return [*project.dependencies, *(["uvicorn"] if project.app and not has_server else [])]


def tools_for(project: Project) -> list[str]:
    """What building and testing it need besides pytest."""
    return [BUILD_BACKEND, *(["httpx"] if project.app else [])]


def runnable(inputs: CodeInputs, files: Files) -> dict[str, bytes]:
    """The modules and their tests, with what it takes to install, start and test them."""
    plan, project = inputs.plan, inputs.plan.project
    contracts = {module.contract_path for module in plan.modules}
    repository = {path: data for path, data in files.items() if path not in contracts}
    for module in plan.modules:
        if module.is_python:
            for folder in PurePosixPath(module.path).parents[:-2]:
                repository[f"{folder}/__init__.py"] = b""
            repository["pyproject.toml"] = _render("pyproject.toml", inputs)
    if inputs.kind == "paper" and project.entry:
        repository["reproduce.sh"] = _render("reproduce.sh", inputs)
    if project.app:
        repository["tests/conftest.py"] = _render("conftest.py", inputs)
    return repository


def complete(inputs: CodeInputs, files: Files, title: str, pins: list[str]) -> dict[str, bytes]:
    repository = runnable(inputs, files)
    python = "pyproject.toml" in repository
    if python:
        needed = pins or [*dependencies_of(inputs.plan.project), "pytest"]
        repository["requirements.txt"] = "".join(f"{pin}\n" for pin in needed).encode()
        repository[".gitignore"] = b".venv/\n__pycache__/\n.pytest_cache/\n"
    repository["README.md"] = _render("README.md", inputs, title=title, python=python)
    return repository


def _render(name: str, inputs: CodeInputs, **more: object) -> bytes:
    project = inputs.plan.project
    template = _TEMPLATES.get_template(f"{name}.jinja")
    return template.render(
        kind=inputs.kind,
        plan=inputs.plan,
        project=project,
        dependencies=dependencies_of(project),
        page_folder=PurePosixPath(project.page or ".").parent,
        page_name=PurePosixPath(project.page or ".").name,
        **more,
    ).encode()
