from paperlathe_coder.python.hyperparameters import config_literals
from paperlathe_coder.python.source import read_source


def test_a_number_in_an_inline_table_belongs_to_its_own_key():
    text = b"rows = [120, 20]\nsmall = {width = 8, rates = [1e-5, 0.1]}\n"
    literals = config_literals(read_source("config.toml", text), 1, 2)
    assert [(each.key, each.value) for each in literals] == [
        ("rows", 120),
        ("rows", 20),
        ("width", 8),
        ("rates", 1e-5),
        ("rates", 0.1),
    ]
