import copy

import pytest
import torch
from torch.testing import assert_close

from twinview import losses
from twinview.layers import Encoder
from twinview.training import Recipe, follow, rate_at, train_step


def layer(value):
    model = torch.nn.Linear(1, 1)
    for parameter in model.parameters():
        torch.nn.init.constant_(parameter, value)
    return model


@pytest.mark.requirement("R10", expected="worked by hand")
@pytest.mark.parametrize(("step", "rate"), [(0, 0.2), (2, 0.6), (4, 0.8), (6, 0.6), (8, 0.2)])
def test_schedule(step, rate):
    assert rate_at(step, 10, 0.8, 4) == pytest.approx(rate)


@pytest.mark.requirement("R11", expected="worked by hand")
def test_follow():
    teacher = layer(2.0)
    follow(teacher, layer(12.0), 0.8)
    assert [each.item() for each in teacher.parameters()] == pytest.approx([4.0, 4.0])


@pytest.mark.requirement("R14", expected="a twentieth of the way")
def test_default_decay():
    teacher = layer(0.0)
    follow(teacher, layer(20.0), Recipe().decay)
    assert teacher.weight.item() == pytest.approx(1.0)


@pytest.mark.requirement("R12", expected="two steps, put together from their parts")
def test_train_step():
    torch.manual_seed(0)
    student, teacher = Encoder(3, 4), Encoder(3, 4)
    ours, slow = copy.deepcopy(student), copy.deepcopy(teacher)
    optimiser = torch.optim.SGD(student.parameters(), lr=0.1)
    views, mask = torch.randn(2, 6, 5, 3), torch.ones(6, 5, dtype=torch.bool)
    for _ in range(2):
        first, second = ours(views[0], mask), ours(views[1], mask)
        loss = 0.6 * losses.contrastive(first, second) + 0.2 * losses.spread_penalty(first)
        loss = loss + 0.4 * losses.distillation(first, slow(views[1], mask))
        ours.zero_grad()
        loss.backward()
        for parameter in (p for p in ours.parameters() if p.grad is not None):
            parameter.data -= 0.1 * parameter.grad
        follow(slow, ours, 0.9)
        found = train_step(student, teacher, optimiser, views, mask, Recipe(0.9, 0.6, 0.2))
        assert found == pytest.approx(loss.item(), rel=1e-4)
    assert_close(teacher.state_dict(), slow.state_dict())
