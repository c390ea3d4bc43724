"""Writes the pages of docs/ that are made from the code: .venv/bin/python scripts/reference.py"""

import asyncio
import inspect
import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import Literal, get_args, get_origin

import click

from paperlathe.runtime.asyncapi import asyncapi_document
from paperlathe.runtime.backends import open_backends
from paperlathe.settings import Settings
from paperlathe.settings.section import Section
from paperlathe_cli.main import COMMANDS, cli
from paperlathe_cli.services import all_services
from paperlathe_gateway.app import create_app
from paperlathe_gateway.openapi import document_of

DOCS = Path(__file__).resolve().parents[1] / "docs"
NOTICE = "<!-- Made from the code by scripts/reference.py. Edit the code, and run that. -->"
SHARED_BY = 4
"""An option of this many commands is described once."""
SETTINGS_PREFACE = """\
A flag comes first, then a variable, then `paperlathe.toml` in the current folder. The variable for
`max_cost` is `PAPERLATHE_MAX_COST`. In a variable, a list or a table is JSON, and an empty value
counts as unset. `paperlathe doctor` checks the result.

```toml
max_cost = 10
models = ["ollama_chat/qwen3"]
```"""


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def page(title, *blocks):
    return "\n\n".join([f"# {title}", NOTICE, *blocks]) + "\n"


def options_of(command):
    context = click.Context(command)
    options = [each for each in command.params if isinstance(each, click.Option)]
    return list(filter(None, (option.get_help_record(context) for option in options)))


def option_table(options):
    return table(["Option", "Meaning"], [[f"`{flags}`", text] for flags, text in options])


def command_blocks(name, command, shared):
    usage = " ".join(["paperlathe", name, *command.collect_usage_pieces(click.Context(command))])
    yield from (f"## {name}", f"    {usage}", inspect.cleandoc(command.help))
    options = options_of(command)
    if own := [option for option in options if option not in shared]:
        yield option_table(own)
    if names := [f"`{option[0].split()[0]}`" for option in options if option in shared]:
        yield f"[Shared options](#shared-options): {', '.join(names)}."


def cli_page():
    commands = {name: cli.get_command(click.Context(cli), name) for name in COMMANDS}
    uses = Counter(option for command in commands.values() for option in options_of(command))
    shared = [option for option, count in uses.items() if count >= SHARED_BY]
    summaries = [[f"[`{name}`](#{name})", summary] for name, (_, summary) in COMMANDS.items()]
    return page(
        "Commands",
        inspect.cleandoc(cli.help),
        table(["Command", "Does"], summaries),
        "## Shared options",
        option_table(shared),
        *(block for entry in commands.items() for block in command_blocks(*entry, shared)),
    )


def setting_row(name, field):
    # A factory's value depends on the machine, so the setting's own text describes it.
    unset = field.default_factory or field.default in (None, "", [], {})
    default = "" if unset else f"`{json.dumps(field.default).removesuffix('.0')}`"
    text = field.description
    if get_origin(field.annotation) is Literal:
        text += f" One of {', '.join(f'`{each}`' for each in get_args(field.annotation))}."
    return [f"`{name}`", default, text]


def settings_page():
    blocks = []
    for section in (base for base in Settings.__bases__ if issubclass(base, Section)):
        rows = [setting_row(*entry) for entry in section.model_fields.items()]
        blocks += [f"## {section.__doc__}", table(["Setting", "Default", "Meaning"], rows)]
    return page("Settings", SETTINGS_PREFACE, *blocks)


async def openapi_document():
    with tempfile.TemporaryDirectory() as home:
        # Constructed, so that no variable or file of this machine is read.
        async with open_backends(Settings.model_construct(home=Path(home))) as backends:
            return document_of(create_app(backends))


def pages():
    documents = {
        "openapi.json": asyncio.run(openapi_document()),
        "asyncapi.json": asyncapi_document(all_services()),
    }
    return {"cli.md": cli_page(), "settings.md": settings_page()} | {
        name: json.dumps(document, indent=1) + "\n" for name, document in documents.items()
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8")
