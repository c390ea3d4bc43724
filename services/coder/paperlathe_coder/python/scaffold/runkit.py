"""Runs this repository's experiments, one experiment and seed at a time.

`experiments.json` lists the experiments and the resources that they need, and `config.toml` has
their settings. Paperlathe writes this file afresh in every job, so keep changes elsewhere.
"""

import argparse
import hashlib
import importlib
import json
import math
import os
import pickle
import platform
import random
import shlex
import shutil
import statistics
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
SCALES = ("full", "small", "quick")
PROGRESS_SECONDS = 0.5
PRINT_SECONDS = 10.0
CHECKPOINT_SECONDS = float(os.environ.get("CHECKPOINT_SECONDS", "30"))
SANDBOXED = "RUNKIT_SANDBOXED" in os.environ
"""In a job there is no network, and the resources come prepared."""
CHECKPOINT_SHARE = 0.05
"""Checkpoints take at most this share of a run's time."""


class CannotRun(Exception):
    """The message says what is lacking, and how to supply it."""


@dataclass
class Run:
    """What an experiment is given."""

    experiment: str
    seed: int
    settings: dict[str, Any]
    readings: dict[str, str]
    resources: dict[str, Path]
    folder: Path
    device: str = "cpu"
    started: float = field(default_factory=time.monotonic)
    earlier_seconds: float = 0.0
    _due: dict[str, float] = field(default_factory=dict)

    def resource(self, name: str) -> Path:
        """The folder that holds a data set or a pretrained model. It is read-only."""
        return self.resources[name]

    def progress(self, done: float, total: float, **curves: float) -> None:
        """Say how much of the whole run's work is done, and the present value of each curve."""
        if not self._is_due("progress", PROGRESS_SECONDS) and done < total:
            return
        values = {name: float(value) for name, value in curves.items()}
        finite = {name: value for name, value in values.items() if math.isfinite(value)}
        seconds = round(time.monotonic() - self.started, 3)
        line = {"done": float(done), "total": float(total), "seconds": seconds, "curves": finite}
        with (self.folder / "progress.jsonl").open("a") as file:
            file.write(json.dumps(line) + "\n")
        if self._is_due("print", PRINT_SECONDS) and seconds > 1:
            shown = "".join(f", {name} {value:.5g}" for name, value in values.items())
            print(f"{self.experiment}, seed {self.seed}: {done:g} of {total:g}{shown}")

    def checkpoint(self, state: object) -> None:
        """Keep `state` and the global random generators, unless that was done a moment ago."""
        began = time.monotonic()
        if began < self._due.get("checkpoint", self.started + CHECKPOINT_SECONDS):
            return
        partial = self.folder / "checkpoint.partial"
        with partial.open("wb") as file:
            pickle.dump((state, _random_states(), self.seconds), file, pickle.HIGHEST_PROTOCOL)
        partial.replace(self.folder / "checkpoint.pickle")
        took = time.monotonic() - began
        self._due["checkpoint"] = began + max(CHECKPOINT_SECONDS, took / CHECKPOINT_SHARE)

    def restore(self) -> Any:
        """The state of an interrupted run's last checkpoint, or None in a fresh run."""
        path = self.folder / "checkpoint.pickle"
        if not path.exists():
            return None
        with path.open("rb") as file:
            state, generators, self.earlier_seconds = pickle.load(file)
        _set_random_states(generators)
        print(f"{self.experiment}, seed {self.seed}: resumed from its checkpoint")
        return state

    @property
    def seconds(self) -> float:
        return self.earlier_seconds + time.monotonic() - self.started

    def _is_due(self, what: str, interval: float) -> bool:
        now = time.monotonic()
        due = now >= self._due.get(what, 0.0)
        if due:
            self._due[what] = now + interval
        return due


Experiment = Callable[[Run], Mapping[str, float]]
WriteStandIn = Callable[[str, Path], None]


def load_settings(experiment: str, scale: str = "full") -> dict[str, Any]:
    """The tables `common` and `experiment` of config.toml, each overlaid by its `scale` table."""
    config = tomllib.loads((PACKAGE / "config.toml").read_text(encoding="utf-8"))
    tables = [config.get("common", {}), config.get(experiment, {})]
    settings: dict[str, Any] = {}
    for table in [*tables, *(table.get(scale, {}) for table in tables)]:
        settings |= {key: value for key, value in table.items() if key not in SCALES}
    return settings


def new_run(
    experiment: str,
    folder: Path,
    *,
    seed: int = 0,
    scale: str = "quick",
    resources: Mapping[str, Path] | None = None,
    readings: Mapping[str, str] | None = None,
    device: str = "cpu",
    settings: Mapping[str, Any] | None = None,
) -> Run:
    """A run that writes to `folder`. The global random generators are seeded for it.

    A test may make up the experiment's name, and its run then has just the readings given.
    """
    chosen = dict(readings or {})
    if listed := _listed("experiments").get(experiment):
        chosen = {r["name"]: chosen.get(r["name"], r["default"]) for r in listed["readings"]}
    folder.mkdir(parents=True, exist_ok=True)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    own = load_settings(experiment, scale) if settings is None else dict(settings)
    return Run(experiment, seed, own, chosen, dict(resources or {}), folder, device)


def main(
    experiments: Mapping[str, Experiment],
    write_stand_in: WriteStandIn | None = None,
    argv: Sequence[str] | None = None,
) -> int:
    arguments = _parser().parse_args(argv)
    if arguments.quick and (torch := sys.modules.get("torch")):
        # On tiny tensors further threads only wait for each other.
        torch.set_num_threads(1)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return _Session(experiments, write_stand_in, arguments, Path(scratch)).run_all()
    except CannotRun as error:
        print(error, file=sys.stderr)
        return 2


def code_digest() -> str:
    """Names the sources that run, so that a result can be matched with its code."""
    paths = sorted(_manifest()["sources"])
    lines = [f"{path} {_digest(PACKAGE / path)}\n" for path in paths if (PACKAGE / path).exists()]
    return hashlib.sha256("".join(lines).encode()).hexdigest()


@dataclass
class _Session:
    experiments: Mapping[str, Experiment]
    write_stand_in: WriteStandIn | None
    arguments: argparse.Namespace
    scratch: Path
    compared: set[str] = field(default_factory=set)

    def run_all(self) -> int:
        arguments, listed = self.arguments, _listed("experiments")
        metrics: dict[str, float] = {}
        skipped: dict[str, list[str]] = {}
        offered = _options(arguments.experiment or listed)
        for key, option in arguments.reading:
            if option not in offered.get(key, ()):
                raise CannotRun(f"These experiments have no {key}={option}. Choose from {offered}.")
        for name in arguments.experiment or listed:
            seeds = arguments.seed or range(1 if arguments.quick else listed[name]["seeds"])
            try:
                resources = {each: self._resource(each) for each in listed[name]["resources"]}
            except CannotRun as error:
                skipped.setdefault(str(error), []).append(name)
                continue
            for change, readings in self._variants(name).items():
                try:
                    results = [self._run(name, seed, resources, readings) for seed in seeds]
                except Exception as error:
                    if not change:
                        raise
                    skipped.setdefault(f"It failed with {error!r}.", []).append(name + change)
                    continue
                for key in results[0]:
                    mean = statistics.fmean(each[key] for each in results)
                    metrics[f"{name}{change}/{key}" if change or key in metrics else key] = mean
                    print(f"{name}{change}: {key} = {mean:.6g}")
        if metrics:
            arguments.out.mkdir(parents=True, exist_ok=True)
            (arguments.out / "metrics.json").write_text(json.dumps(metrics, indent=1) + "\n")
        if skipped:
            lines = (f"Not run: {', '.join(names)}. {why}" for why, names in skipped.items())
            raise CannotRun("\n".join(lines))
        return 0

    def _variants(self, name: str) -> dict[str, dict[str, str]]:
        """The readings to run with, by how they differ from the chosen ones, which come last."""
        offered = _options([name])
        chosen = {key: each for key, each in self.arguments.reading if each in offered.get(key, ())}
        varied = _listed("experiments")[name]["readings"] if self.arguments.every_reading else []
        others = {
            f" with {each['name']}={option}": chosen | {each["name"]: option}
            for each in varied
            for option in each["options"]
            if option != chosen.get(each["name"], each["default"])
        }
        return others | {"": chosen}

    def _is_stand_in(self, name: str) -> bool:
        arguments = self.arguments
        return name in arguments.stand_in or (arguments.quick and name not in dict(arguments.data))

    def _resource(self, name: str) -> Path:
        folder = self.scratch / "resources" / name
        if folder.exists():
            return folder
        if self._is_stand_in(name) and self.write_stand_in:
            folder.mkdir(parents=True)
            self.write_stand_in(name, folder)
            return folder
        given = dict(self.arguments.data).get(name)
        path = Path(given or Path("data", name))
        resource, pin = _listed("resources")[name], _manifest().get("pins", {}).get(name, {})
        if SANDBOXED and path.is_dir():
            return path
        files = importlib.import_module(f"{__package__}.runkit_resources")
        may_download = resource.get("source") and not (given or SANDBOXED or self.arguments.quick)
        try:
            if may_download and not path.exists():
                files.download(resource, pin, path)
            if not path.exists():
                raise files.Unavailable(f"{path} does not exist.")
            found = files.prepared(path, folder)
        except files.Unavailable as error:
            raise CannotRun(
                f"{name} is needed. {error} Give its file or folder with --data {name}=PATH. "
                f"{resource['description']} {resource['layout']}"
            ) from None
        if pin and name not in self.compared and _digests({name: found})[name] != pin["digest"]:
            print(
                f"The files in {path} are not those that REPORT.md was measured on "
                f"({pin['origin']}), so the numbers may differ.",
                file=sys.stderr,
            )
        self.compared.add(name)
        return Path(found)

    def _run(
        self, name: str, seed: int, resources: dict[str, Path], readings: dict[str, str]
    ) -> dict[str, float]:
        arguments = self.arguments
        scale = "quick" if arguments.quick else arguments.scale
        defaults = {(r["name"], r["default"]) for r in _listed("experiments")[name]["readings"]}
        identity = {
            "experiment": name,
            "seed": seed,
            "scale": scale,
            "readings": dict(sorted(readings.items() - defaults)),
            "stand_ins": [each for each in resources if self._is_stand_in(each)],
            "code": code_digest(),
            "resources": {} if arguments.run_folder else _digests(resources),
        }
        label = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:8]
        runs = self.scratch if arguments.quick else arguments.out / "runs"
        folder = arguments.run_folder or runs / f"{name}-{scale}-seed{seed}-{label}"
        if (folder / "result.json").exists():
            return dict(json.loads((folder / "result.json").read_text())["metrics"])
        device = _device(arguments.device)
        run = new_run(
            name,
            folder,
            seed=seed,
            scale=scale,
            resources=resources,
            readings=readings,
            device=device,
        )
        metrics = _checked(name, self.experiments[name](run))
        record = identity | {
            "metrics": metrics,
            "command": shlex.join(["./reproduce.sh", *sys.argv[1:]]),
            "hardware": _hardware(device),
            "seconds": round(run.seconds, 3),
        }
        (folder / "result.partial").write_text(json.dumps(record, indent=1) + "\n")
        (folder / "result.partial").replace(folder / "result.json")
        (folder / "checkpoint.pickle").unlink(missing_ok=True)
        if arguments.quick:
            arguments.out.mkdir(parents=True, exist_ok=True)
            for plot in [*folder.glob("*.png"), *folder.glob("*.svg")]:
                shutil.copy(plot, arguments.out / f"{name}-{plot.name}")
        return metrics


def _checked(experiment: str, metrics: Mapping[str, float]) -> dict[str, float]:
    numbers = {str(name): float(value) for name, value in metrics.items()}
    claims = _listed("experiments")[experiment]["claims"]
    if missing := [each for each in claims if each not in numbers]:
        raise ValueError(f"The experiment {experiment} returned nothing for {', '.join(missing)}.")
    if not all(map(math.isfinite, numbers.values())):
        raise ArithmeticError(f"The experiment {experiment} returned NaN or infinity: {numbers}")
    return numbers


def _options(experiments: Iterable[str]) -> dict[str, list[str]]:
    """By reading. Experiments may use one name for readings with different options."""
    listed = _listed("experiments")
    options: dict[str, dict[str, str]] = {}
    for reading in (each for name in experiments for each in listed[name]["readings"]):
        options.setdefault(reading["name"], {}).update(reading["options"])
    return {name: list(each) for name, each in options.items()}


def _parser() -> argparse.ArgumentParser:
    experiments, resources = _listed("experiments"), _listed("resources")
    options = _options(experiments)

    def data(text: str) -> tuple[str, str]:
        name, _, path = text.partition("=")
        if name not in resources or not path:
            raise argparse.ArgumentTypeError(f"give NAME=PATH, with a name from {list(resources)}")
        return name, path

    def reading(text: str) -> tuple[str, str]:
        name, _, option = text.partition("=")
        if option not in options.get(name, ()):
            raise argparse.ArgumentTypeError(f"give NAME=OPTION, from {options}")
        return name, option

    parser = argparse.ArgumentParser(
        prog="./reproduce.sh",
        description="Runs the paper's experiments. A finished run is not repeated, and an "
        "interrupted one resumes.",
    )
    add = parser.add_argument
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--quick", action="store_true", help="run everything at a tiny size, on stand-in data")
    add("--experiment", choices=experiments, metavar="NAME", help=", ".join(experiments), **many)
    add("--seed", type=int, help="by default, as many seeds as the paper's protocol has", **many)
    add("--scale", choices=SCALES, default="full", help="which settings of config.toml to use")
    add("--data", type=data, metavar="NAME=PATH", help="by default data/NAME", **many)
    add("--reading", type=reading, metavar="NAME=OPTION", help=f"one of {options}", **many)
    add("--stand-in", choices=resources, metavar="NAME", help="make this resource up", **many)
    add("--device", default="auto", help="cpu, cuda or mps; by default the best that there is")
    add("--out", type=Path, default=Path("results"), help="by default results")
    either = parser.add_mutually_exclusive_group().add_argument
    either(
        "--every-reading", action="store_true", help="also run each other option of each reading"
    )
    either("--run-folder", type=Path, help="for one run, its folder; by default one in OUT/runs")
    return parser


def _manifest() -> dict[str, Any]:
    return dict(json.loads((PACKAGE / "experiments.json").read_text(encoding="utf-8")))


def _listed(what: str) -> dict[str, dict[str, Any]]:
    return {each["name"]: each for each in _manifest()[what]}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digests(resources: Mapping[str, Path]) -> dict[str, str]:
    """Of each folder's files with their paths. Hidden ones, such as a hub's cache, do not count."""
    digests = {}
    for name, folder in resources.items():
        paths = sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
        lines = [f"{path} {_digest(folder / path)}\n" for path in paths if "/." not in f"/{path}"]
        digests[name] = hashlib.sha256("".join(lines).encode()).hexdigest()
    return digests


def _device(asked: str) -> str:
    torch = sys.modules.get("torch")
    if asked != "auto":
        return asked
    if torch and torch.cuda.is_available():
        return "cuda"
    return "mps" if torch and torch.backends.mps.is_available() else "cpu"


def _hardware(device: str) -> str:
    if device.startswith("cuda") and (torch := sys.modules.get("torch")):
        return str(torch.cuda.get_device_name(device))
    threads = os.environ.get("OMP_NUM_THREADS") or os.cpu_count()
    return f"{platform.machine()} {device.upper()}, threads: {threads}"


def _random_states() -> dict[str, Any]:
    states: dict[str, Any] = {"random": random.getstate()}
    if numpy := sys.modules.get("numpy"):
        states["numpy"] = numpy.random.get_state()
    if torch := sys.modules.get("torch"):
        states["torch"] = torch.get_rng_state()
        if torch.cuda.is_initialized():
            states["cuda"] = torch.cuda.get_rng_state_all()
    return states


def _set_random_states(states: Mapping[str, Any]) -> None:
    random.setstate(states["random"])
    if "numpy" in states:
        sys.modules["numpy"].random.set_state(states["numpy"])
    if "torch" in states:
        sys.modules["torch"].set_rng_state(states["torch"])
    if "cuda" in states:
        sys.modules["torch"].cuda.set_rng_state_all(states["cuda"])
