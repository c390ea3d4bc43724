"""The containers that the Compose file and the manifests would start, as plain values."""

import json
import re
import shlex
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import yaml

from tests.deploy.tools import ROOT, output
from tests.support.programs import conda_program

TOKEN = "0123456789abcdef"
MODEL_KEY = "scripted-model-key"
PASSWORD = "1e5f00d4c0ffee42"
"""It begins as a number does, which NATS's parser trips on unless it is quoted."""
STORAGE = {
    "NATS_PASSWORD": PASSWORD,
    "PAPERLATHE_S3_ACCESS_KEY": "paperlathe-store",
    "PAPERLATHE_S3_SECRET_KEY": PASSWORD[::-1],
}
TARGETS = ["base", "overlays/keda", "overlays/keda-gpu", "overlays/external"]


@dataclass
class Container:
    service: str
    host: str
    args: list
    env: dict
    files: dict = field(default_factory=dict)
    """Text, by the path that it is mounted at."""
    probes: list = field(default_factory=list)
    """Each is `port/path`."""
    health_command: list | None = None
    grace: float = 10


def model_variables(url):
    return {
        "PAPERLATHE_MODEL": "openai/scripted",
        "PAPERLATHE_API_BASE": url,
        "PAPERLATHE_API_KEY": MODEL_KEY,
    }


def dockerfile():
    """Its instructions, each as a keyword and the rest."""
    lines = (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    return [line.split(maxsplit=1) for line in lines if line and not line.startswith("#")]


def image_variables():
    pairs = [pair for word, rest in dockerfile() if word == "ENV" for pair in shlex.split(rest)]
    return dict(pair.split("=", 1) for pair in pairs)


def compose_config(variables):
    """With `.env.example` as the `.env`, and these variables filled in."""
    with tempfile.TemporaryDirectory() as folder:
        filled = "".join(f"{name}={value}\n" for name, value in variables.items())
        dotenv = Path(folder, ".env")
        dotenv.write_text((ROOT / ".env.example").read_text() + filled)
        files = ["-f", ROOT / "docker-compose.yml", "--env-file", dotenv]
        command = [conda_program("docker-compose"), *files, "config", "--format=json"]
        return json.loads(output(*command, env={"HOME": folder}))


def compose_containers(variables, coders=1):
    config = compose_config({"PAPERLATHE_TOKENS": f"ada:{TOKEN}", **variables})
    for name, service in config["services"].items():
        binds = [each for each in service.get("volumes", []) if each["type"] == "bind"]
        for copy in range(coders if name == "coder" else 1):
            yield Container(
                name,
                f"{name}-{copy}" if copy else name,
                service["command"],
                {key: value for key, value in service["environment"].items() if value is not None},
                {each["target"]: Path(each["source"]).read_text() for each in binds},
                health_command=service.get("healthcheck", {}).get("test", [None])[1:] or None,
                grace=int(service.get("stop_grace_period", "10s").removesuffix("s")),
            )


@cache
def rendered(target):
    return output(conda_program("kubectl"), "kustomize", ROOT / "deploy/k8s" / target)


def objects(target, *kinds):
    found = yaml.load_all(rendered(target), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {each["metadata"]["name"]: each for each in found if each["kind"] in kinds}


def kubernetes_containers(model, target="base"):
    """The Secrets are those that docs/deployment.md has the operator make."""
    sources = {name: each["data"] for name, each in objects(target, "ConfigMap").items()}
    sources |= {"storage": STORAGE, "tokens": {"PAPERLATHE_TOKENS": f"ada:{TOKEN}"}}
    sources["models"] = model
    for name, workload in objects(target, "Deployment", "StatefulSet").items():
        pod, copies = workload["spec"]["template"]["spec"], workload["spec"].get("replicas", 1)
        [container] = pod["containers"]
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}
        gets = [
            container[f"{kind}Probe"]["httpGet"] for kind in ("startup", "liveness", "readiness")
        ]
        for copy in range(copies):
            host = f"{name}-{copy}" if copy else name
            if workload["kind"] == "StatefulSet" and copies > 1:
                host = f"{name}-{copy}.{workload['spec']['serviceName']}"
            yield Container(
                name,
                host,
                container["args"],
                _variables(container, f"{name}-{copy}", sources),
                _mounted_files(pod, sources),
                probes=[f"{ports[get['port']]}{get['path']}" for get in gets],
                grace=pod["terminationGracePeriodSeconds"],
            )


def _variables(container, pod_name, sources):
    env = {}
    for entry in container.get("envFrom", []):
        [source] = entry.values()
        env |= {} if source.get("optional") else sources[source["name"]]
    for entry in container.get("env", []):
        match entry:
            case {"value": value}:
                env[entry["name"]] = re.sub(r"\$\((\w+)\)", lambda found: env[found[1]], value)
            case {"valueFrom": {"secretKeyRef": source}}:
                env[entry["name"]] = sources[source["name"]][source["key"]]
            case _:
                assert entry["valueFrom"] == {"fieldRef": {"fieldPath": "metadata.name"}}
                env[entry["name"]] = pod_name
    return env


def _mounted_files(pod, sources):
    maps = {each["name"]: each["configMap"] for each in pod["volumes"] if "configMap" in each}
    return {
        f"{mount['mountPath']}/{name}": text
        for mount in pod["containers"][0]["volumeMounts"]
        if mount["name"] in maps
        for name, text in sources[maps[mount["name"]]["name"]].items()
    }
