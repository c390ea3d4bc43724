import pytest
import torch

from twinview.reproduce import load_settings, make_optimiser, retrieval


@pytest.mark.requirement("R16", expected="worked by hand: the last point finds the second")
def test_retrieval():
    first, second = torch.tensor([[0.0], [4.0], [5.0]]), torch.tensor([[1.0], [4.4], [9.0]])
    assert retrieval(first, second) == pytest.approx(2 / 3)


@pytest.mark.requirement("R15", expected="Adam's first step is as long as the rate")
def test_rate():
    model = torch.nn.Linear(1, 1, bias=False)
    before = model.weight.item()
    model.weight.sum().backward()
    make_optimiser(model, load_settings(quick=False)).step()
    assert before - model.weight.item() == pytest.approx(0.003, rel=1e-3)


@pytest.mark.requirement("R17", expected="the text")
def test_the_experiment_has_the_papers_sizes():
    settings = load_settings(quick=False)
    assert (settings["width"], settings["epochs"]) == (32, 20)
