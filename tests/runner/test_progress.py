import json

from hypothesis import given, settings
from hypothesis import strategies as st

from paperlathe_runner.progress import FILE, KEPT_LINES, EarlierProgress, Progress, curves_of


def line(done):
    text = json.dumps({"done": done, "total": 5000, "seconds": done / 2, "curves": {"loss": -done}})
    return f"{text}\n".encode()


def test_a_long_run_is_thinned_and_timed(tmp_path):
    (tmp_path / FILE).write_bytes(b"".join(map(line, range(1, 4001))))
    progress = Progress(tmp_path, EarlierProgress(seconds=7))
    assert progress.read()
    assert not progress.read()
    assert len(progress.lines) <= KEPT_LINES + 1
    curve = curves_of(progress.lines)["loss"]
    assert (len(curve), curve[0], curve[-1]) == (50, (1, -1), (4000, -4000))
    event = progress.event("run-a", 2000)
    assert (event.done, event.seconds, event.seconds_left) == (4000, 2007, 500)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.binary(max_size=40), st.integers(0, 250))
def test_rubbish_and_half_written_lines_lose_nothing(tmp_path_factory, rubbish, cut):
    folder = tmp_path_factory.mktemp("run")
    nan = b'{"done": NaN, "total": 1, "seconds": 1}\n'
    data, progress = line(1) + rubbish + b"\n" + nan + line(2), Progress(folder, EarlierProgress())
    for written in (data[:cut], data):
        (folder / FILE).write_bytes(written)
        progress.read()
    assert [each.done for each in progress.lines] == [1, 2]
