"""A resource's files in words, for a model that writes their loader."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from paperlathe.resources.cache import files_in
from paperlathe.resources.inspection import Inspection, inspect
from paperlathe.resources.table import Table
from paperlathe.text import printable

FILES_SHOWN = 12
LINES_SHOWN = 4
ARFF_LINES_SHOWN = 12
LINE_CHARS = 240
TABLE_CHARS = 900


def describe(folder: Path) -> str:
    """Raises `InputError` if a file that it shows is damaged."""
    names = files_in(folder)
    shown = _varied(names)
    lines = [line for name in shown for line in _file(folder, name)]
    rest = Counter(_pattern(name) for name in sorted(set(names) - set(shown)))
    lines += (f"- {count:,} more like {kind}" for kind, count in rest.most_common(FILES_SHOWN))
    if len(rest) > FILES_SHOWN:
        lines.append(f"- and others: {len(names):,} files in all")
    return printable("\n".join(lines))


def _pattern(name: str) -> str:
    return str(Path(name).with_name(f"*{Path(name).suffix}"))


def _varied(names: list[str]) -> list[str]:
    """One of each folder and suffix before a second of any, and the shallowest first."""
    seen: Counter[str] = Counter()
    ranked = []
    for name in names:
        seen[_pattern(name)] += 1
        ranked.append((seen[_pattern(name)], name.count("/"), name))
    return sorted(name for *_, name in sorted(ranked)[:FILES_SHOWN])


def _file(folder: Path, name: str) -> Iterator[str]:
    found = inspect(folder, name)
    yield f"- {name} ({(folder / name).stat().st_size:,} bytes): {found.format}"
    yield from (f"  - {_table(table)[:TABLE_CHARS]}" for table in found.tables[:FILES_SHOWN])
    yield from _sample(found)


def _table(table: Table) -> str:
    facts = [f"{table.name + ': ' if table.name else ''}shape {table.shape}", table.details]
    if names := table.names:
        facts.append(f"columns {names if len(names) <= 40 else [*names[:20], '...', *names[-5:]]}")
    for name, values in table.labels.items():
        if 0 < len(values) <= min(100, table.rows // 2):
            listed = f" {sorted(values)}" if name and len(values) <= 12 else ""
            facts.append(f"{name or 'it'} has {len(values)} distinct values{listed}")
    return "; ".join(filter(None, facts))


def _sample(found: Inspection) -> Iterator[str]:
    lines = [line for line in found.sample.splitlines() if line.strip()]
    if found.format.startswith("ARFF"):
        lines = [line for line in lines if not line.startswith("%")]
    most = LINES_SHOWN if found.tables and "ARFF" not in found.format else ARFF_LINES_SHOWN
    yield from (
        f"    | {line[:LINE_CHARS]}{'…' * (len(line) > LINE_CHARS)}" for line in lines[:most]
    )
