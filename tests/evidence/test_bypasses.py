"""A hyperparameter that is declared rightly, and that the program then goes round."""

import pytest

from paperlathe_coder.evidence.bypasses import bypasses_of
from paperlathe_coder.python.structure import structure_of
from tests.evidence.example import requirement

CODE = """WARMUP = 400  # implements: R1
def schedule(step, warmup=WARMUP, hold=50):
    return min(step / {}, hold)
"""


def found(config="", used="warmup"):
    files = {"src/lab/a.py": CODE.format(used).encode(), "src/lab/config.toml": config.encode()}
    wanted = requirement("R1", "hyperparameter", 400)
    return [each.detail for each in bypasses_of(wanted, structure_of(files))]


def test_a_setting_may_not_override_it_at_full_scale():
    [detail] = found("[table1]\nwidth = 8\nwarmup = 40\n")
    assert detail.startswith("src/lab/config.toml:3 sets `warmup` to 40 at full scale")


@pytest.mark.parametrize(
    "config",
    [
        "[table1]\nwarmup = 400\n",
        "[table1.quick]\nwarmup = 4\n",
        "[table1.small]\nwarmup = 40\n",
        "[ablation]\nwarmup = 0\n",
        "[table2]\nwarmup = 40  # implements: R2\n",
    ],
)
def test_a_smaller_scale_an_ablation_or_another_requirement_may(config):
    assert not found(config)


def test_the_parameter_that_holds_it_must_be_read():
    assert found(used="hold") == [
        "`schedule` never uses its argument `warmup`, which holds the value."
    ]
