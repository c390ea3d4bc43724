import io
from datetime import UTC, datetime
from pathlib import Path

import click
import pytest
from rich.console import Console

from paperlathe import events as ev
from paperlathe.rendering.wording import short_time
from paperlathe_cli.experiment_flags import seconds_of
from paperlathe_cli.progress import Progress
from tests.support.results import PLAN


@pytest.mark.parametrize(
    ("text", "seconds"), [("0", 0), ("90s", 90), ("20M", 1200), ("1.5h", 5400), ("1h 30m", 5400)]
)
def test_a_time_is_read_with_its_unit(text, seconds):
    assert seconds_of(text) == seconds


def test_a_time_that_is_shown_can_be_given_back():
    for seconds in [*range(0, 3600, 7), *range(3600, 200_000, 660)]:
        assert seconds_of(short_time(seconds)) == seconds


@pytest.mark.parametrize("text", ["", "20", "-5m", "5ms", "nan", "h", "1e9s"])
def test_any_other_time_is_refused(text):
    with pytest.raises(click.BadParameter, match="90s, 20m"):
        seconds_of(text)


def test_compute_past_the_ceiling_names_the_setting(paperlathe):
    refused = paperlathe("demo", "--compute", "48h", "--gpu", "--claim", "C1")
    assert (refused.returncode, "PAPERLATHE_MAX_COMPUTE" in refused.stderr) == (2, True)


def test_reproduce_says_what_is_wrong_with_a_folder(paperlathe):
    Path("repo").mkdir()
    assert "has no paperlathe-plan.json" in paperlathe("reproduce", "./repo").stderr
    plain = PLAN.model_copy(update={"experiments": []})
    Path("repo/paperlathe-plan.json").write_text(plain.model_dump_json())
    assert "never altered" in paperlathe("reproduce", "repo", "--out", "repo/new").stderr
    refused = paperlathe("reproduce", "repo", "--compute", "5m")
    assert (refused.returncode, "has no experiments" in refused.stderr) == (2, True)
    assert [each.name for each in Path("repo").iterdir()] == ["paperlathe-plan.json"]


def test_a_log_gets_a_run_s_progress_twice_a_minute():
    log = io.StringIO()
    progress = Progress("job", Console(file=log))
    for seq, seconds in enumerate([2, 4, 40], 1):
        event = ev.RunProgressed(
            step="run-a",
            done=seconds,
            total=100,
            seconds=seconds,
            seconds_left=100 - seconds,
            curves={"loss": 0.5},
        )
        progress.take(ev.Record(job="job", seq=seq, at=datetime.now(UTC), event=event))
    assert [line.split(maxsplit=1)[1] for line in log.getvalue().splitlines()] == [
        "2%, 1m38s left, loss 0.5",
        "40%, 1m left, loss 0.5",
    ]
