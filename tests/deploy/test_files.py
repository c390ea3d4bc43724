import sys

import pytest

from paperlathe.model.choice import DEFAULTS
from paperlathe.runtime.log.stream import WORK_TYPES
from paperlathe.settings import Settings
from paperlathe_cli.services import NAMES
from tests.deploy.containers import (
    MODEL_KEY,
    PASSWORD,
    TARGETS,
    TOKEN,
    compose_config,
    compose_containers,
    kubernetes_containers,
    objects,
)
from tests.deploy.stack import SERVERS, Stack
from tests.support.scripted_job import ScriptedJob

CALLERS = {"planner", "coder", "researcher"}
SEARCHERS = {"miner", "researcher"}


@pytest.fixture(scope="module", params=["compose", *TARGETS])
def containers(request):
    keys = dict.fromkeys(DEFAULTS, MODEL_KEY)
    if request.param == "compose":
        return list(compose_containers(keys))
    return list(kubernetes_containers(keys, request.param))


def test_every_service_runs_with_real_settings_and_time_to_drain(containers):
    services = [each for each in containers if each.service not in SERVERS]
    assert {each.args[1] for each in services} == {"gateway", *NAMES}
    known = {f"PAPERLATHE_{name.upper()}" for name in Settings.model_fields}
    for each in services:
        assert each.args[:2] == ["worker", each.service.removeprefix("gpu-")]
        assert {name for name in each.env if name.startswith("PAPERLATHE_")} <= known
        assert each.grace >= float(each.env.get("PAPERLATHE_DRAIN", Settings().drain)) + 10


def test_keys_and_tokens_reach_only_the_services_that_use_them(containers):
    for variable in DEFAULTS:
        assert {each.service for each in containers if variable in each.env} == CALLERS
    assert {each.service for each in containers if TOKEN in str(each.env)} == {"gateway"}


def test_compose_gives_the_search_settings_to_the_services_that_search():
    names = ["BRAVE_API_KEY", "TAVILY_API_KEY", "SEARXNG_API_BASE", "PAPERLATHE_WEB_SEARCH"]
    names += [f"PAPERLATHE_SEARCH_{name}" for name in ("URL", "API_KEY", "CONTACT")]
    containers = list(compose_containers(dict.fromkeys(names, "given")))
    for name in names:
        assert {each.service for each in containers if name in each.env} == SEARCHERS


@pytest.mark.parametrize("target", TARGETS)
def test_the_search_secret_reaches_the_services_that_search(target):
    pods = {name: each["spec"]["template"] for name, each in objects(target, "Deployment").items()}
    secret = {"secretRef": {"name": "search", "optional": True}}
    given = {
        name for name, pod in pods.items() if secret in pod["spec"]["containers"][0]["envFrom"]
    }
    assert given == SEARCHERS
    assert all(pods[name]["metadata"]["labels"]["paperlathe/internet"] == "true" for name in given)


def test_compose_publishes_only_the_gateway_and_on_loopback():
    config = compose_config({"PAPERLATHE_TOKENS": "a:b", "MINIO_IMAGE": "own/minio:1"})
    services = config["services"]
    ports = [(name, port["host_ip"]) for name, s in services.items() for port in s.get("ports", [])]
    assert ports == [("gateway", "127.0.0.1")]
    assert services["minio"]["image"] == "own/minio:1"
    assert "container_name" not in services["coder"], "It could not be scaled."


def test_compose_refuses_to_start_without_a_token():
    with pytest.raises(AssertionError, match="set it to owner:token"):
        compose_config({})


@pytest.mark.parametrize("target", TARGETS)
def test_the_manifests_hold_no_secret_and_select_real_pods(target):
    assert not objects(target, "Secret")
    workloads = objects(target, "Deployment", "StatefulSet")
    pods = [each["spec"]["template"]["metadata"]["labels"] for each in workloads.values()]
    selecting = [objects(target, kind) for kind in ("NetworkPolicy", "PodDisruptionBudget")]
    for labels in _pod_selectors([list(each.values()) for each in selecting]):
        assert any(labels.items() <= pod.items() for pod in pods), labels
    assert set(selecting[1]) == set(workloads) - {"minio"}


def _pod_selectors(value):
    if isinstance(value, dict):
        for key in ("podSelector", "selector"):
            if value.get(key):
                yield value[key]["matchLabels"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _pod_selectors(item)


@pytest.mark.parametrize(
    ("target", "service", "queue"),
    [
        ("overlays/keda", "coder", "code_ready"),
        ("overlays/keda", "runner", "run_ready"),
        ("overlays/keda-gpu", "gpu-runner", "gpu_run_ready"),
    ],
)
def test_keda_watches_a_queue_and_alone_sets_the_number_of_its_workers(target, service, queue):
    [trigger] = objects(target, "ScaledObject")[service]["spec"]["triggers"]
    assert trigger["metadata"]["stream"] == Settings().nats_stream
    assert trigger["metadata"]["consumer"] == queue in WORK_TYPES
    assert "replicas" not in objects(target, "Deployment")[service]["spec"]


@pytest.mark.parametrize(
    ("target", "queues"),
    [("base", {"runner": None}), ("overlays/keda-gpu", {"runner": "cpu", "gpu-runner": "gpu"})],
)
def test_runs_for_a_gpu_are_refused_unless_there_are_gpu_runners(target, queues):
    runners = [each for each in kubernetes_containers({}, target) if "runner" in each.service]
    assert {each.service: each.env.get("PAPERLATHE_RUNNER_QUEUE") for each in runners} == queues
    for name in queues:
        volumes = objects(target, "Deployment")[name]["spec"]["template"]["spec"]["volumes"]
        assert {"name": "home", "emptyDir": {"sizeLimit": "100Gi"}} in volumes


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's many loopback addresses")
def test_the_commands_of_the_compose_file_carry_a_job(tmp_path):
    """A job that only reads, since a code job costs twice as much; check_processes.py has those."""
    containers = compose_containers({"NATS_PASSWORD": PASSWORD})
    with Stack(containers, tmp_path) as stack, stack.client() as client:
        job = client.submit(("paper.md", ScriptedJob().paper.encode()), kind="read").id
        assert client.wait(job).status == "complete"
        assert b"Straight Lines" in client.file(job, "document.md")
        stack.stop()
