"""The optimiser's schedule, the teacher, and one step."""

import math
from dataclasses import dataclass

import torch

from twinview import losses


@dataclass(frozen=True)
class Recipe:
    decay: float = 0.95  # implements: R14
    mix: float = 0.7
    strength: float = 0.3
    warmup: int = 2


def rate_at(step, total, peak, warmup):
    if step < warmup:
        return peak * (step + 1) / warmup  # implements: R10
    progress = (step - warmup) / max(1, total - warmup)
    return 0.5 * peak * (1 + math.cos(math.pi * progress))  # implements: R10


@torch.no_grad()
def follow(teacher, student, decay):
    for old, new in zip(teacher.parameters(), student.parameters(), strict=True):
        old.mul_(decay).add_(new, alpha=1 - decay)  # implements: R11


# implements: R12
def train_step(student, teacher, optimiser, views, mask, recipe):
    first, second = student(views[0], mask), student(views[1], mask)
    with torch.no_grad():
        target = teacher(views[1], mask)
    contrast = losses.contrastive(first, second)
    distil = losses.distillation(first, target)
    penalty = losses.spread_penalty(first)
    loss = losses.objective(contrast, distil, penalty, recipe.mix, recipe.strength)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    follow(teacher, student, recipe.decay)
    return loss.item()
