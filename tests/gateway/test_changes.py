"""What the gateway takes and refuses for a change. No service runs."""

import io
import json

import pytest

from paperlathe import events as ev
from paperlathe.changes import ChangeOrder
from paperlathe.errors import Conflict, InputError, Unavailable
from paperlathe.request import JobOptions
from tests.gateway import staging
from tests.support.results import PLAN, report


def order_of(gateway, job):
    return gateway.call(
        gateway.backends.job(job).load, ChangeOrder, gateway.state(job).request.change
    )


def test_a_folder_finds_the_job_that_made_it(gateway, tmp_path):
    job = staging.with_repository(gateway, model="replay:demo")
    assert gateway.client.change(job, "x").options.model is None
    gateway.client.download(job, tmp_path / "out")
    (tmp_path / "out/repo/src/nets/reproduce.py").write_text("x = 1\ny = 2\n")
    started = gateway.client.change(tmp_path / "out", "Add a schedule.")
    order = order_of(gateway, started.id)
    assert (started.parent, started.options.compute) == (job, 0)
    assert order.own_lines == {"src/nets/reproduce.py": ["y = 2"]}
    assert [each.claim for each in order.results] == ["C1", "C2"]
    assert gateway.client.document(started.id).blocks[-1].text == "Add a schedule."
    gateway.client.delete(job)
    assert gateway.client.change(tmp_path / "out", "Add a schedule.").parent is None


def test_a_claim_that_was_edited_in_the_folder_is_labelled(gateway, tmp_path):
    gateway.client.download(staging.with_repository(gateway), out := tmp_path / "out")

    def labels():
        order = order_of(gateway, gateway.client.change(out, "x").id)
        return [each.edited for each in order.plan.claims]

    assert labels() == [None, None, None]
    plan = out / "repo/paperlathe-plan.json"
    plan.write_text(plan.read_text().replace('"spread": 0.2', '"spread": 2'))
    assert labels() == ["unchecked", "unchecked", None]


def test_an_audit_does_not_outlive_an_edit_to_a_file_that_the_plan_lacks(gateway, tmp_path):
    job = staging.with_experiments(gateway)
    audit, step = gateway.put(job, b"{}"), staging.step("audit-reproduce")
    gateway.publish(job, ev.CodeReady(step=step), ev.StepDone(step=step, result=audit))
    files = {"paperlathe-plan.json": PLAN, "src/nets/reproduce.py": b"x = 1\n"}
    files["src/nets/own.py"] = b"if x:\n    y = 1\nz = 2\n"
    outputs = {f"repo/{path}": content for path, content in files.items()}
    staging.finish(gateway, job, outputs | {"report.json": report()})
    gateway.client.download(job, out := tmp_path / "out")
    assert order_of(gateway, gateway.client.change(out, "x").id).audits == [audit]
    (out / "repo/src/nets/own.py").write_text("if x:\n    y = 1\n    z = 2\n")
    assert order_of(gateway, gateway.client.change(out, "x").id).audits == []


def test_a_job_whose_files_are_lost_does_not_stop_the_change_of_another(gateway, tmp_path):
    lost, job = staging.with_repository(gateway), staging.with_repository(gateway)
    gateway.client.download(job, tmp_path / "out")
    gateway.call(gateway.backends.store.purge, lost)
    assert gateway.client.change(tmp_path / "out", "x").parent == job


def test_a_job_has_its_history_and_total_although_an_ancestor_s_files_are_lost(gateway):
    client, line = gateway.client, [staging.with_repository(gateway)]
    for instruction in ("Add one.", "Add two."):
        line.append(client.change(line[-1], instruction).id)
        files = {"paperlathe-plan.json": PLAN, "src/nets/reproduce.py": instruction.encode()}
        outputs = {f"repo/{path}": content for path, content in files.items()}
        staging.finish(gateway, line[-1], outputs | {"report.json": report()})
    first, second, last = line
    whole, store = client.history(last), gateway.backends.store
    gateway.call(store.purge, first)
    assert client.history(last) == whole
    assert client.job(last).total_usage.calls == 1

    # The last job's copy of what the first one handed over is lost too.
    outputs = gateway.state(first).finished.outputs
    (gateway.settings.home / "jobs" / last / outputs).unlink()
    assert [job.encode() in client.history(last) for job in line] == [False, True, True]
    gateway.call(store.purge, second)
    with pytest.raises(Unavailable, match="lost a file"):
        client.history(second)


def test_what_cannot_be_changed_is_refused(gateway, tmp_path):
    client, job = gateway.client, staging.with_repository(gateway)
    with pytest.raises(InputError, match="instruction is empty"):
        client.change(job, " \n")
    with pytest.raises(InputError, match="at most 4000"):
        client.change(job, "x" * 4001)
    stopped = staging.planned(gateway)
    gateway.publish(stopped, ev.Finished(outcome="failed"))
    with pytest.raises(Conflict, match="handed over no repository"):
        client.change(stopped, "x")
    assert client.history(stopped) == b""
    with pytest.raises(InputError, match="did not generate a repository"):
        client.change(client.submit(text="x", kind="read").id, "x")
    (tmp_path / "mine.py").write_text("x = 1")
    with pytest.raises(InputError, match=r"has no paperlathe-plan\.json"):
        client.change(tmp_path, "x")
    with pytest.raises(InputError, match="Leave `license` out"):
        client.submit(text="x", repository=tmp_path, options=JobOptions(license="MIT"))
    (tmp_path / "paperlathe-plan.json").write_text(PLAN.model_dump_json())
    with pytest.raises(InputError, match=r"lacks src/nets/reproduce\.py"):
        client.change(tmp_path, "x")


@pytest.mark.parametrize("route", ["fork", "reproduce", "change"])
def test_a_form_takes_as_long_a_request_as_json_does(gateway, route):
    request = json.dumps({"unknown": "x" * 2**21})
    url = f"/v1/jobs/{staging.with_repository(gateway)}/{route}"
    files = {"data": ("mnist/a.csv", io.BytesIO(b"1"))}
    refused = gateway.http.post(url, data={"request": request}, files=files)
    assert "unknown: no such field" in refused.json()["detail"]


def test_a_change_counts_what_the_job_before_it_cost(gateway):
    job = gateway.client.job(staging.with_repository(gateway))
    change = gateway.client.change(job.id, "Add a schedule.")
    assert (change.usage.calls, change.total_usage) == (0, job.usage)
    assert job.usage.calls
