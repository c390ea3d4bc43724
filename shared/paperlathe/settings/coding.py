from pydantic import Field

from paperlathe.settings.section import Section


class CodingSettings(Section):
    """Planning and coding"""

    max_plan_files: int = Field(200, ge=1)
    """Source files in a plan."""
    step_window: int = Field(32, ge=1)
    """Steps of one job that may be queued or running, so that it cannot starve others."""
    docstring_chars: int = Field(5000, ge=0)
    """Characters of its dependencies' docstrings that a module's writer sees, the most relevant
    first. Signatures are always shown. More costs more input, and leaves less to be guessed."""
    shared_prefix: bool | None = None
    """Whether a job's prompts all begin with the same passages and requirements, for the provider
    to cache, and its writers and testers see every contract unabridged. By default on Claude."""
    batch_modules: bool = True
    """With a shared prefix, one call writes, tests, reviews or reads again several modules. That
    costs less, and takes longer."""
    repair_rounds: int = Field(6, ge=0)
    """Attempts at one repair. It stops sooner after two in a row that gain nothing."""
    review_code: bool = True
    """Have a model review each requirement against its code."""
    second_reading: bool = True
    """Have a model write each equation again from the paper alone, and compare the two."""
    mutants: int = Field(6, ge=1)
    """Mutants of each requirement's marked statements, all of which its own tests must catch."""
    wider_mutants: int = Field(80, ge=0)
    """Further mutants for each requirement: mistakes with arrays, and faults in the unmarked code
    that its value is computed from. One that changes no result is excused."""
