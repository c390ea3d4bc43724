"""A mutant as the runner gets it: a change to a file's text, mostly inside one function."""

from types import CodeType

from .child import Record


def patched_text(mutant: Record, texts: dict[str, str]) -> str:
    text = texts[mutant["path"]]
    return f"{text[: mutant['start']]}{mutant['replacement']}{text[mutant['end'] :]}"


def patched_code(mutant: Record, texts: dict[str, str], original: CodeType) -> CodeType:
    """The mutant's version of a function that is already loaded."""
    line = int(mutant["function"].rpartition(":")[2])
    found = [compile(patched_text(mutant, texts), original.co_filename, "exec", dont_inherit=True)]
    for code in found:
        found += [each for each in code.co_consts if isinstance(each, CodeType)]
    return next(c for c in found if (c.co_firstlineno, c.co_name) == (line, original.co_name))
