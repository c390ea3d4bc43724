"""Telling a language from its script, where the script is enough."""

import re

_SCRIPTS = {"ja": "[\u3040-\u30ff]", "ko": "[\uac00-\ud7af]", "zh": "[\u3400-\u9fff]"}
SCRIPT_LANGUAGES = frozenset(_SCRIPTS)


def script_language(text: str) -> str | None:
    """None for a text that is mostly in other scripts, though it may name 北京."""
    own = len(re.findall("|".join(_SCRIPTS.values()), text))
    if own <= len(re.findall("[A-Za-z]+", text)):
        return None
    counts = {tag: len(re.findall(script, text)) for tag, script in _SCRIPTS.items()}
    return next(tag for tag, count in counts.items() if count * 10 >= own)
