"""Ties to their lines the scripts that are too large or too far out to be known by their size.

Some publishers' Greek letters and brackets are a fifth larger than the letters beside them.
"""

from bisect import bisect_left, bisect_right

from paperlathe_ingest.pdf.lines import Line, join_lines

LONGEST_SCRIPT = 12
"""In glyphs."""
SCRIPT_SIZE = 0.93
"""The share of its base's size that a script stays under."""
HIGHEST, LOWEST, LEAST_SHIFT = 0.9, 0.55, 0.2
"""In ems from the baseline. A superscript is highest when it has subscripts of its own."""
TOUCHING = 0.15
"""In ems: a script starts this close to the end of its base."""


def tie_scripts(phrases: list[Line]) -> list[Line]:
    ordered = sorted(phrases, key=lambda phrase: phrase.base)
    bases = [phrase.base for phrase in ordered]
    scripts: dict[Line, list[Line]] = {}
    tied: set[Line] = set()
    for script in (phrase for phrase in ordered if len(phrase.glyphs) <= LONGEST_SCRIPT):
        reach = 1.5 * script.size
        start, end = (
            bisect_left(bases, script.base - reach),
            bisect_right(bases, script.base + reach),
        )
        host = next((line for line in ordered[start:end] if _hangs_on(script, line)), None)
        if host and host not in tied and script not in scripts:
            scripts.setdefault(host, []).append(script)
            tied.add(script)
    return [_with(p, scripts[p]) if p in scripts else p for p in phrases if p not in tied]


def _with(host: Line, scripts: list[Line]) -> Line:
    line = join_lines([host, *scripts])
    line.base, line.size = host.base, host.size
    return line


def _hangs_on(script: Line, line: Line) -> bool:
    """It starts where a glyph of the line ends, and the line leaves room for it."""
    if script is line or script.x_gap(line) > TOUCHING * line.size or script.y_gap(line) > 0:
        return False
    size = line.text_size
    drop = (script.base - line.base) / size
    if script.size > SCRIPT_SIZE * size or not -HIGHEST < drop < LOWEST or abs(drop) < LEAST_SHIFT:
        return False
    level = [g for g in line.glyphs if abs(g.base - line.base) < 0.1 * size and not g.floats]
    room = not any(glyph.x_gap(script) < -TOUCHING * size for glyph in level)
    return room and any(abs(script.x0 - glyph.x1) < TOUCHING * size for glyph in level)
