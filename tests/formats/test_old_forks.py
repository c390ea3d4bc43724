"""A fork of a job that an earlier release stored pays for nothing twice."""

import sqlite3
from contextlib import closing

import pytest

from paperlathe.events import Finished
from paperlathe.model.reply import CallKey
from tests.formats.freeze import HOMES, thaw
from tests.support.gateway import Gateway
from tests.support.pipeline import services, with_model
from tests.support.scripted_job import ScriptedJob

FIRST_PROPOSAL = "SELECT min(seq) FROM events WHERE type = 'plan_proposed'"
LAST_REPLY = "SELECT max(seq) + 1 FROM events WHERE type = 'model_called'"


def cut_short(home, first_lost):
    with closing(sqlite3.connect(home / "log.sqlite3")) as db, db:
        db.execute(f"DELETE FROM events WHERE seq >= ({first_lost})")


@pytest.mark.parametrize("frozen", sorted(HOMES.iterdir()), ids=lambda folder: folder.name)
@pytest.mark.parametrize(
    ("first_lost", "start"),
    [(None, None), (None, "install"), (FIRST_PROPOSAL, None), (LAST_REPLY, None)],
    ids=["finished", "installed again", "stopped while planning", "stopped in a step"],
)
def test_no_answered_call_is_made_again(frozen, first_lost, start, settings, model_server):
    model_server.script = ScriptedJob()
    thaw(frozen, settings.home)
    if first_lost:
        cut_short(settings.home, first_lost)
    with Gateway(with_model(settings, model_server, mutants=3), services()) as gateway:
        client = gateway.client
        [parent] = client.jobs()
        gateway.publish(parent.id, Finished(outcome="cancelled"))
        answered = {CallKey.parse(call)[:3] for call in gateway.state(parent.id).replies}
        fork = client.wait(client.fork(parent.id, start=start).id)
    assert fork.status == "complete"
    made = {(each.step, each.purpose, each.turn) for each in model_server.requests}
    assert ("plan", "outline", 0) in answered
    assert not made & answered
    assert first_lost or start or not made


def test_an_old_failure_says_whether_the_budget_caused_it():
    stored = '{"version":1,"type":"finished","outcome":"failed","error":"%s","bad_input":false}'
    assert Finished.model_validate_json(stored % "The budget of 2 model calls is").out_of_budget
    assert not Finished.model_validate_json(stored % "The reply is not JSON.").out_of_budget
    assert not Finished(outcome="failed", error="The budget of", out_of_budget=False).out_of_budget
