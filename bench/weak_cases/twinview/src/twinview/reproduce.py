"""Trains on noisy sequences, and reports how often a view finds its twin."""

import argparse
import copy
import json
import tomllib
from pathlib import Path

import torch

from twinview.layers import Encoder, bilinear
from twinview.training import Recipe, rate_at, train_step


def load_settings(quick):
    tables = tomllib.loads(Path(__file__).with_name("config.toml").read_text())
    return tables["full"] | (tables["quick"] if quick else {})


# implements: R16
def retrieval(first, second):
    nearest = torch.cdist(first, second).argmin(dim=1)
    return (nearest == torch.arange(len(first))).float().mean().item()


def make_optimiser(model, settings):
    return torch.optim.Adam(model.parameters(), lr=settings["rate"])


def run(settings, seed=0):
    torch.manual_seed(seed)
    x = torch.randn(settings["samples"], 5, 3)
    mask = torch.arange(5) < torch.randint(2, 6, (len(x), 1))
    student = Encoder(3, settings["width"])
    teacher = copy.deepcopy(student)
    optimiser, recipe = make_optimiser(student, settings), Recipe()
    batches = list(torch.arange(len(x)).split(16)) * settings["epochs"]
    for step, rows in enumerate(batches):
        for group in optimiser.param_groups:
            group["lr"] = rate_at(step, len(batches), settings["rate"], recipe.warmup)
        views = [x[rows] + 0.3 * torch.randn_like(x[rows]) for _ in range(2)]
        train_step(student, teacher, optimiser, views, mask[rows], recipe)
    with torch.no_grad():
        first, second = (teacher(x + 0.3 * torch.randn_like(x), mask) for _ in range(2))
        agreement = bilinear(first, teacher.metric, second)
    return {"C1": retrieval(first, second), "C2": agreement.mean().item()}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--out", type=Path, default=Path("results"))
    args = parser.parse_args(argv)
    metrics = run(load_settings(args.quick))
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "metrics.json").write_text(json.dumps(metrics))


if __name__ == "__main__":
    main()
