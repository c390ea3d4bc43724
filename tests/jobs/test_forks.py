"""Forks of code jobs, through the gateway and every service."""

from tests.support.gateway import Gateway
from tests.support.pipeline import services
from tests.support.scripted_job import file, line_code


def test_a_changed_contract_is_paid_for_only_by_its_module_and_dependents(
    scripted, script, model_server
):
    script.modules = 3
    script.overrides |= {
        "write-m2/write": file("src/lines/m2.py", "def line(x):\n    pass\n"),
        "check-m2/repair": file("src/lines/m2.py", line_code(2)),
    }
    with Gateway(scripted, services()) as gateway:
        client = gateway.client
        parent = client.submit(("paper.md", script.paper.encode())).id
        assert client.wait(parent).status == "complete"
        paid = len(model_server.requests)
        plan = client.plan(parent).plan
        changed = plan.module("m1").model_copy(update={"contract": 'def line(x):\n    "Exact."\n'})
        plan = plan.model_copy(update={"modules": [changed, *plan.modules[1:]]})
        fork = client.wait(client.fork(parent, plan=plan).id)
        assert {each.checks[0].result for each in client.report(fork.id).requirements} == {"passed"}
    assert (fork.status, fork.usage.calls) == ("complete", 7)
    assert sorted({request.step for request in model_server.requests[paid:]}) == [
        f"{kind}-{name}" for kind in ("audit", "test", "write") for name in ("m1", "reproduce")
    ]
