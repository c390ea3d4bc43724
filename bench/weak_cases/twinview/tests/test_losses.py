import math
import statistics

import pytest
import torch

from twinview.losses import contrastive, distillation, objective, spread_penalty


def plain_contrastive(first, second, temperature):
    total = 0.0
    for i, a in enumerate(first):
        odds = [math.exp(a @ b / (a.norm() * b.norm() * temperature)) for b in second]
        total -= math.log(odds[i] / sum(odds))
    return total / len(first)


@pytest.mark.requirement("R6", expected="a plain loop")
def test_contrastive():
    torch.manual_seed(0)
    first, second = torch.randn(4, 3), torch.randn(4, 3)
    expected = plain_contrastive(first, second, 0.7)
    assert contrastive(first, second, 0.7).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.requirement("R13", expected="a plain loop with T = 0.2")
def test_default_temperature():
    views = torch.tensor([[1.0, 0.3], [0.6, 0.8]])
    expected = plain_contrastive(views, views, 0.2)
    assert contrastive(views, views).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.requirement("R7", expected="the divergence, term by term")
def test_distillation():
    p, q = [[0.2, 0.3, 0.5], [0.6, 0.1, 0.3]], [[0.7, 0.2, 0.1], [0.25, 0.4, 0.35]]
    rows = [sum(a * math.log(a / b) for a, b in zip(*pair)) for pair in zip(p, q)]
    loss = distillation(torch.tensor(q).log() + 2, torch.tensor(p).log() - 1)
    assert loss.item() == pytest.approx(statistics.mean(rows), rel=1e-4)


@pytest.mark.requirement("R7", expected="the text: only the student learns")
def test_no_gradient_reaches_the_teacher():
    student, teacher = (torch.tensor([[x, 0.0]], requires_grad=True) for x in (0.4, 1.5))
    loss = distillation(student, teacher)
    assert loss.requires_grad
    loss.backward()
    assert student.grad is not None
    assert teacher.grad is None


@pytest.mark.requirement("R8", expected="the statistics module")
def test_spread_penalty():
    columns = [[0.1, 0.4, -0.2], [3.0, -2.0, 0.5], [0.9, 0.2, 0.6], [0.3, 0.1, 0.2]]
    expected = statistics.mean(max(0, 1.2 - statistics.stdev(each)) for each in columns)
    assert spread_penalty(torch.tensor(columns).T, 1.2).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.requirement("R9", expected="worked by hand")
def test_objective():
    assert objective(2.0, 7.0, 3.0, 0.8, 0.4) == pytest.approx(4.2)
