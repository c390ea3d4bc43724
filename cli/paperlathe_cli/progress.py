"""A job's progress on stderr: a line for each thing done and, on a terminal, what is under way."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from paperlathe import events as ev
from paperlathe.api import stage_of
from paperlathe.rendering.wording import run_progress
from paperlathe.state import JobState, fold
from paperlathe_cli.terminal import one_line
from paperlathe_cli.wording import describe, usage_line

STEPS_SHOWN = 8
RUN_LINE_SECONDS = 30
"""Where the display is not animated, a run gets a line at most this often."""
LABEL_WIDTH = 22
ACTIVITIES = {
    "ingest": "Reading",
    "segment": "Segmenting",
    "mine": "Looking for references",
    "plan": "Planning",
}


class Progress:
    def __init__(self, job: str, console: Console | None = None) -> None:
        self.state = JobState(job)
        self._console = console or Console(stderr=True, markup=False, emoji=False, highlight=False)
        self._animated = self._console.is_interactive
        self._notes: dict[str, str] = {}
        self._next_told: dict[str, float] = {}
        self._latest = ""
        self._spinner = Spinner("dots")

    @contextmanager
    def showing(self) -> Iterator[None]:
        if not self._animated:
            yield
            return
        with Live(
            console=self._console,
            get_renderable=self._under_way,
            transient=True,
            redirect_stdout=False,
        ):
            yield

    def take(self, record: ev.Record, *, quietly: bool = False) -> None:
        self.state, event = fold(self.state, [record]), record.event
        if isinstance(event, ev.Progressed):
            self._notes[event.step] = self._latest = event.message
            quietly = quietly or self._animated
        elif isinstance(event, ev.RunProgressed):
            self._notes[event.step] = run_progress(event)
            due = event.seconds >= self._next_told.get(event.step, 0)
            if due:
                self._next_told[event.step] = event.seconds + RUN_LINE_SECONDS
            quietly = quietly or self._animated or not due
        elif isinstance(event, ev.Ingested | ev.Mined | ev.PlanProposed):
            self._latest = ""
        if not quietly and (told := describe(event)):
            label, text = told
            if not self._animated and isinstance(event, ev.StepDone | ev.PlanProposed):
                text = f"{one_line(text)} [so far {usage_line(self.state.usage)}]"
            self._console.print(_line(label, text, _style(event), 1000), soft_wrap=True)

    def _under_way(self) -> Group:
        state = self.state
        running = [step for step in state.ready if step not in state.done]
        if (stage := stage_of(state)) in ACTIVITIES:
            doing = f"{ACTIVITIES[stage]}{': ' if self._latest else ''}{self._latest}"
        else:
            doing = f"Steps: {len(state.done)} done, {len(running)} under way"
        self._spinner.text = Text(one_line(doing), style="bold")
        running.sort(key=lambda step: step not in self._notes)
        steps = [_line(f"  {s}", self._notes.get(s, ""), "cyan") for s in running[:STEPS_SHOWN]]
        for line in steps:
            line.truncate(self._console.width, overflow="ellipsis")
        return Group(self._spinner, *steps, Text(f"  {usage_line(state.usage)}", style="dim"))


def _line(label: str, text: str, style: str, width: int = 300) -> Text:
    indent = " " * (len(label) - len(label.lstrip()))
    return Text.assemble(
        (f"{indent + one_line(label):{LABEL_WIDTH}}", style), " ", one_line(text, width)
    )


def _style(event: ev.Event) -> str:
    if isinstance(event, ev.Faulted) or (isinstance(event, ev.StepDone) and event.status != "ok"):
        return "red"
    return "yellow" if isinstance(event, ev.Warned) else "green"
