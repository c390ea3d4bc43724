from paperlathe_coder.prompting.abridge import abridged, most_relevant

CONTRACT = '''LIMIT = 3  # in metres


def near(x: float) -> bool:
    """Whether x is within the limit."""
    ...


class Far:
    """Something that nobody asks about,
    at some length."""

    def step(self, by: int = 1) -> None:
        """Goes on."""
'''


def test_contracts_that_fit_are_untouched():
    assert abridged([CONTRACT], "anything", 1000) == [CONTRACT]


def test_signatures_and_comments_stay_and_the_named_docstring_comes_first():
    assert abridged([CONTRACT], "Calls near for each point.", 32) == [
        "LIMIT = 3  # in metres\n"
        'def near(x: float) -> bool:\n    """Whether x is within the limit."""\n    ...\n'
        "class Far:\n    def step(self, by: int = 1) -> None: ...\n"
    ]


def test_the_assumptions_that_bear_on_a_module_are_kept():
    assumptions = ["Dropout is inverted.", "Trees are bracketed.", "BLEU has no smoothing."]
    assert most_relevant(assumptions, "Parses a tree.", 25) == ["Trees are bracketed."]
    assert most_relevant(assumptions, "Parses a tree.", 100) == assumptions
