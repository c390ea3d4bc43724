"""A diagnosis, told to a model."""

import re

from paperlathe.document import fenced
from paperlathe.plan import Module
from paperlathe.text import shorten
from paperlathe_coder.context import StepContext
from paperlathe_coder.results import Diagnosis

SHOWN, CHARS = 8, 2500


def describe(diagnosis: Diagnosis) -> str:
    diagnosis = diagnosis.to_repair
    parts = [f"- {fault.message}" for fault in diagnosis.faults]
    outputs: list[tuple[str, str]] = []
    if run := diagnosis.run:
        outputs += [("The test run broke", run.broken)] if run.broken else []
        outputs += [
            (f"{path} cannot be collected", why) for path, why in run.collection_errors.items()
        ]
        outputs += [
            (f"{r.id} {r.outcome}", r.message) for r in run.results if r.outcome != "passed"
        ]
    if diagnosis.quick and not diagnosis.quick.passed:
        outputs.insert(0, (f"`{diagnosis.quick.command}` failed", diagnosis.quick.output))
    parts += [f"{title}:\n{fenced(shorten(text, CHARS))}" for title, text in outputs[:SHOWN]]
    parts += [f"{title}." for title, _ in outputs[SHOWN : SHOWN * 5]]
    text = "\n\n".join(parts) or "Every check passes."
    return re.sub(r" at 0x[0-9a-f]+", "", text)


def implicated(context: StepContext, diagnosis: Diagnosis) -> list[Module]:
    """The modules whose files a repair should start from."""
    if context.step.subject:
        return context.scope
    text, entry = describe(diagnosis), context.plan.project.entry
    failed_to_start = diagnosis.quick and not diagnosis.quick.passed
    return [
        module
        for module in context.scope
        if any(path in text for path in module.all_paths)
        or module.edit
        or (failed_to_start and module.import_name == entry)
    ]
