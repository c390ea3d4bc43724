import json

from paperlathe import Client
from tests.support.web_server import WebServer


def test_every_public_method_of_the_client_has_a_docstring():
    public = {name: each for name, each in vars(Client).items() if not name.startswith("_")}
    assert "submit" in public
    assert [name for name, each in public.items() if not each.__doc__] == []


def test_an_event_of_a_later_release_is_passed_over():
    events = [{"type": "of_a_later_release"}, {"type": "finished", "outcome": "complete"}]
    body = "".join(
        f"event: {event['type']}\nid: {seq}\ndata: "
        f"{json.dumps({'job': 'j', 'seq': seq, 'at': '2026-01-01T00:00:00Z', 'event': event})}\n\n"
        for seq, event in enumerate(events, 1)
    )
    reply = (200, {"Content-Type": "text/event-stream"}, body.encode())
    with (
        WebServer({"/v1/jobs/j/events?follow=true&all_types=true": reply}) as server,
        Client(server.url) as own,
    ):
        assert [record.event.type for record in own.events("j")] == ["finished"]
