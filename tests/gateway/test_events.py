from itertools import islice
from urllib.parse import quote

import pytest

from paperlathe import Client
from paperlathe import events as ev
from paperlathe.errors import Conflict, InputError, NotFound, Unavailable
from paperlathe_gateway.stream import ON_REQUEST
from tests.gateway import staging


def types(records):
    return [record.event.type for record in records]


def test_the_stream_resumes_and_ends_at_finished(gateway):
    job = staging.mined(gateway)
    gateway.publish(job, ev.Warned(message="a\n\ndata: b\u2028c"))
    gateway.client.cancel(job)
    gateway.publish(job, ev.Warned(message="From a late worker."))
    records = list(gateway.client.events(job))
    assert types(records) == ["submitted", "ingested", "segmented", "mined", "warned", "finished"]
    assert records[4].event.message == "a\n\ndata: b\u2028c"
    assert list(gateway.client.events(job, records[2].seq)) == records[3:]
    assert list(gateway.client.events(job, records[-1].seq)) == []
    seen_all = {"Last-Event-ID": str(records[-1].seq)}
    assert gateway.http.get(f"/v1/jobs/{job}/events", headers=seen_all).status_code == 204


def streamed(gateway, job, seen, then):
    """The types of the events that a reader gets, who connects before `then` is called."""
    headers = {"Last-Event-ID": str(seen)}
    with gateway.http.stream("GET", f"/v1/jobs/{job}/events", headers=headers) as response:
        then()
        lines = list(islice(response.iter_lines(), 200))
    assert len(lines) < 200, "The stream goes on."
    return [line.removeprefix("event: ") for line in lines if line.startswith("event: ")]


@pytest.mark.parametrize(("ending", "status"), [("cancel", 204), ("delete", 404)])
def test_a_stream_from_an_id_past_the_log_ends_with_the_job(open_gateway, ending, status):
    gateway = open_gateway(keep_alive=0.2)
    job = gateway.client.submit(text="x").id
    assert streamed(gateway, job, 10**9, lambda: getattr(gateway.client, ending)(job)) == []
    again = gateway.http.get(f"/v1/jobs/{job}/events", headers={"Last-Event-ID": str(10**9)})
    assert again.status_code == status


def test_a_reader_who_is_ahead_of_the_log_gets_nothing_twice(gateway):
    job = gateway.client.submit(text="x")
    seen, new = ev.Warned(message="Seen at another replica."), ev.Finished(outcome="cancelled")
    got = streamed(gateway, job.id, job.seq + 1, lambda: gateway.publish(job.id, seen, new))
    assert got == ["finished"]


def test_without_follow_it_ends_at_the_present(gateway):
    job = gateway.client.submit(text="x").id
    assert types(gateway.client.events(job, follow=False)) == ["submitted"]


def test_a_silent_stream_carries_keep_alives(open_gateway):
    gateway = open_gateway(keep_alive=0.02)
    job = gateway.client.submit(text="x").id
    with gateway.http.stream("GET", f"/v1/jobs/{job}/events") as response:
        assert ": ping" in response.iter_lines()
    records = gateway.client.events(job)
    assert next(records).event.type == "submitted"
    gateway.client.delete(job)
    assert types(records) == ["deleted"]


def test_the_client_misses_and_repeats_nothing_across_a_restart(gateway):
    job = gateway.client.submit(text="x").id
    records = gateway.client.events(job)
    assert next(records).event.type == "submitted"
    gateway.stop()
    gateway.publish(job, ev.Warned(message="While it was down."))
    gateway.start()
    assert next(records).event.message == "While it was down."
    gateway.client.cancel(job)
    assert types(records) == ["finished"]


def test_the_client_gives_up_on_a_gateway_that_stays_down(gateway):
    job = gateway.client.submit(text="x").id
    with Client(gateway.url, patience=0.3) as client:
        records = client.events(job)
        next(records)
        gateway.stop()
        with pytest.raises(Unavailable, match="does not answer"):
            next(records)


def test_a_job_shows_its_stage_and_usage(gateway):
    job = staging.planned(gateway)
    staging.run(gateway, job, "write-a", "write-b")
    view = gateway.client.job(job)
    assert (view.title, view.stage, view.usage.cost) == ("L", "code", 1.0)
    calls = {stage: usage.calls for stage, usage in view.usage_by_stage.items()}
    assert calls == {"requirements": 1, "plan": 1, "write": 2}


def test_cancelling_may_be_repeated_but_changes_no_other_outcome(gateway):
    job = gateway.client.submit(text="x").id
    assert gateway.client.cancel(job).status == gateway.client.cancel(job).status == "cancelled"
    job = gateway.client.submit(text="x").id
    staging.finish(gateway, job, {})
    with pytest.raises(Conflict, match="complete"):
        gateway.client.cancel(job)


@pytest.mark.parametrize("job", ["nobody", "a.b", "a b", "*", "..", "", "x" * 500, "a?b#c"])
def test_an_odd_id_is_not_found(gateway, job):
    with pytest.raises(NotFound):
        gateway.client.job(job)
    assert gateway.http.get(f"/v1/jobs/{quote(job)}/report").status_code == 404


@pytest.mark.parametrize(
    "url", ["localhost:8000", "", "http://", "http://a:b@127.0.0.1", "http://localhost:x"]
)
def test_an_odd_server_address_is_explained(url):
    with pytest.raises(InputError, match="looks like"):
        Client(url)


def test_a_reader_of_the_first_release_is_sent_only_the_types_that_it_knows(gateway):
    job = gateway.client.submit(text="x").id
    gateway.publish(job, ev.RunProgressed(step="run-a", done=1, total=2, seconds=3))
    gateway.client.cancel(job)
    assert types(gateway.client.events(job)) == ["submitted", "run_progressed", "finished"]
    lines = gateway.http.get(f"/v1/jobs/{job}/events").text.splitlines()
    sent = [line for line in lines if line.startswith("event:")]
    assert sent == ["event: submitted", "event: finished"]


def test_every_type_of_event_since_the_first_release_is_sent_on_request_only():
    first = """
        submitted forked ingested segmented mined plan_proposed plan_decided code_ready
        research_ready step_done call_reserved call_renewed model_called tool_called progressed
        warned faulted section_written finished deleted
    """
    assert set(first.split()) == ev.EVENT_TYPES - ON_REQUEST
