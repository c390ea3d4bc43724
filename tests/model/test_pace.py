from types import SimpleNamespace

import pytest

from paperlathe.runtime import pace


@pytest.mark.parametrize(("moments", "refused_for"), [(range(9, 4000, 300), 3900), ([9, 4000], 0)])
def test_only_an_unbroken_run_of_refusals_adds_up(monkeypatch, moments, refused_for):
    shared = pace.Pace()
    for now in moments:
        monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda now=now: now))
        seconds = shared.slow_down(now, 300)
    assert seconds == refused_for
