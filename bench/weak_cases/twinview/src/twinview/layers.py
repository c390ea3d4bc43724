"""The encoder."""

import math

import torch
from torch import nn


class RootNorm(nn.Module):
    def __init__(self, width, eps=1e-6):
        super().__init__()
        self.eps = eps
        self.gain = nn.Parameter(torch.ones(width))

    def _spread(self, x):
        return x.pow(2).mean(dim=-1, keepdim=True).add(self.eps).sqrt()

    def forward(self, x):
        return self.gain * x / self._spread(x)  # implements: R1


class Attention(nn.Module):
    def __init__(self, width, heads=2):
        super().__init__()
        if width % heads:
            raise ValueError("The heads must divide the width.")
        self.heads = heads
        self.scale = 1.0 / math.sqrt(width // heads)
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)

    def _split(self, x):
        batch, length, _ = x.shape
        return x.view(batch, length, self.heads, -1).transpose(1, 2)

    def forward(self, x):
        q, k, v = self._split(self.query(x)), self._split(self.key(x)), self._split(self.value(x))
        scores = torch.matmul(q, k.transpose(-2, -1)) * self.scale  # implements: R2
        weights = torch.softmax(scores, dim=-1)  # implements: R2
        mixed = weights @ v  # implements: R2
        return mixed.permute(0, 2, 1, 3).reshape(x.shape)


# implements: R3
def bilinear(left, matrix, right):
    return torch.einsum("bi,ij,bj->b", left, matrix, right)


# implements: R4
def pool(states, mask):
    weights = mask.unsqueeze(-1).to(states.dtype)
    return (states * weights).sum(1) / weights.sum(1).clamp(min=1e-9)


class Encoder(nn.Module):
    def __init__(self, inputs, width):
        super().__init__()
        self.embed = nn.Linear(inputs, width)
        self.norm = RootNorm(width)
        self.attention = Attention(width)
        self.metric = nn.Parameter(torch.randn(width, width) * 0.1)

    # implements: R5
    def forward(self, x, mask):
        h = self.embed(x)
        h = h + self.attention(self.norm(h))
        return pool(h, mask)
