import json

from paperlathe import events as ev
from paperlathe.runtime.telemetry import JsonLines
from tests.support.gateway import Gateway
from tests.support.servers import NatsServer

TOKEN = "anns-own-token"


def logged(gateway, caplog):
    formatter = JsonLines("gateway", gateway.settings)
    lines = [formatter.format(record) for record in caplog.records]
    assert TOKEN not in "".join(lines)
    return [line for line in map(json.loads, lines) if not line["message"].startswith("NATS:")]


def test_a_500_is_logged_once_with_its_route_and_job(open_gateway, caplog):
    gateway = open_gateway(TOKEN, tokens=f"ann:{TOKEN}")
    job = gateway.client.submit(text="x").id
    assert gateway.http.get(f"/v1/jobs/{job}/plan").status_code == 404
    gateway.publish(
        job, ev.PlanProposed(round=1, plan=gateway.put(job, TOKEN.encode()), needs_review=True)
    )
    assert gateway.http.get(f"/v1/jobs/{job}/plan").json()["status"] == 500
    gateway.stop()
    [line] = logged(gateway, caplog)
    assert (line["status"], line["route"], line["job"]) == (500, "GET /v1/jobs/{id}/plan", job)
    assert "[secret]" in line["exception"]


def test_a_503_is_logged_with_its_route_and_job(cluster_settings, tmp_path, caplog):
    with NatsServer(tmp_path / "nats") as nats:
        settings = cluster_settings.model_copy(update={"nats_url": nats.url})
        with Gateway(settings) as gateway:
            job = gateway.client.submit(text="x").id
            nats.kill()
            assert gateway.http.get(f"/v1/jobs/{job}?note={TOKEN}").status_code == 503
    [line] = [line for line in logged(gateway, caplog) if "route" in line]
    assert (line["status"], line["route"], line["job"]) == (503, "GET /v1/jobs/{id}", job)
    assert "NATS" in line["message"]
