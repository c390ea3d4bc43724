"""Makes randomness repeatable, also where the code asks for a seed of the system's."""

import os
import random
import sys
from typing import Any

SEEDS = ("first", "second")
"""Mutants run with the first. A test counts if it passes with each on the unchanged code."""

_seed = random.Random.seed
_entropy = random.Random(0)


def fix_seeds(name: str) -> None:
    _seed(_entropy, name)
    # NumPy's `default_rng()`, `secrets` and `uuid` all draw from these two.
    os.urandom = vars(random)["_urandom"] = _entropy.randbytes
    random.Random.seed = _seed_repeatably  # type: ignore[method-assign]
    number = _entropy.getrandbits(32)
    random.seed(number)
    if numpy := sys.modules.get("numpy.random"):
        numpy.seed(number)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(number)


def _seed_repeatably(self: random.Random, a: Any = None, version: int = 2) -> None:
    _seed(self, _entropy.getrandbits(64) if a is None else a, version)
