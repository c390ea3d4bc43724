import math

import pytest
import torch
from torch.testing import assert_close

from twinview.layers import Attention, Encoder, RootNorm, bilinear, pool


@pytest.mark.requirement("R1", expected="a loop over the rows")
def test_root_norm():
    torch.manual_seed(0)
    norm, x = RootNorm(4, eps=0.3), torch.randn(3, 4)
    norm.gain.data = torch.tensor([0.7, -1.3, 2.0, 0.4])
    rows = [norm.gain * row / math.sqrt(sum(v * v for v in row.tolist()) / 4 + 0.3) for row in x]
    assert_close(norm(x), torch.stack(rows))


@pytest.mark.requirement("R2", expected="a loop over heads and positions")
def test_attention():
    torch.manual_seed(1)
    width, heads, length = 6, 2, 4
    layer, x, size = Attention(width, heads), torch.randn(2, length, width), width // heads
    layer.key.weight.data = torch.randn(width, width)
    q, k, v = layer.query(x), layer.key(x), layer.value(x)
    expected = torch.zeros_like(x)
    for b in range(2):
        for h in (slice(n * size, (n + 1) * size) for n in range(heads)):
            for i in range(length):
                odds = torch.stack([(q[b, i, h] @ key[h] / size**0.5).exp() for key in k[b]])
                expected[b, i, h] = (odds / odds.sum()) @ v[b, :, h]
    assert_close(layer(x), expected)


@pytest.mark.requirement("R3", expected="worked by hand")
def test_bilinear():
    matrix = torch.tensor([[2.0, 3.0], [-1.0, 5.0]])
    left, right = torch.tensor([[1.0, 2.0], [3.0, 0.0]]), torch.tensor([[4.0, -1.0], [2.0, 0.0]])
    assert_close(bilinear(left, matrix, right), torch.tensor([-13.0, 12.0]))


@pytest.mark.requirement("R4", expected="the mean of the positions that are kept")
def test_pool():
    torch.manual_seed(2)
    states = torch.randn(2, 4, 3)
    mask = torch.tensor([[True, True, True, False], [True, True, False, False]])
    expected = torch.stack([row[kept].mean(0) for row, kept in zip(states, mask)])
    assert_close(pool(states, mask), expected)


@pytest.mark.requirement("R5", expected="the layers, put together")
def test_encoder():
    torch.manual_seed(3)
    model, x = Encoder(3, 4), torch.randn(2, 5, 3)
    h = model.embed(x)
    expected = (h + model.attention(model.norm(h))).mean(1)
    assert_close(model(x, torch.ones(2, 5, dtype=torch.bool)), expected)
