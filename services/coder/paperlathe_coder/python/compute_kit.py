"""What a compute step's program reports through. It is copied into the sandbox as `kit.py`."""

import json
import logging
import math
import numbers
import os
import runpy
import warnings
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

FONT = "fallback.ttf"
_result: dict[str, Any] = {"values": {}, "assumed": {}, "tables": [], "charts": []}


def value(name: str, number: Any) -> Any:
    _result["values"][str(name)] = _shown(number)
    return number


def assume(name: str, number: Any) -> Any:
    _result["assumed"][str(name)] = _shown(number)
    return number


def table(title: str, columns: Iterable[Any], rows: Iterable[Iterable[Any]]) -> None:
    head, body = list(map(_shown, columns)), [list(map(_shown, row)) for row in rows]
    if not head or any(len(row) != len(head) for row in body):
        raise ValueError(f"Each row of {title!r} must have one cell for each column.")
    _result["tables"].append({"title": str(title), "columns": head, "rows": body})


def chart(title: str, figure: Any) -> None:
    _result["charts"].append(str(title))
    figure.savefig(f"chart-{len(_result['charts'])}.png", dpi=130, bbox_inches="tight")


def _shown(cell: Any) -> str:
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, list | tuple | range):
        return ", ".join(map(_shown, cell))
    if isinstance(cell, numbers.Real) and not isinstance(cell, numbers.Integral):
        if not math.isfinite(cell):
            raise ValueError(f"A result is {cell}. Use None for a missing figure.")
        return f"{float(cell):.0f}" if 1e6 <= abs(float(cell)) < 1e12 else f"{float(cell):.6g}"
    return "–" if cell is None else str(cell)


class _RefuseBoxes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if "does not have a glyph" in record.getMessage():
            raise ValueError(
                "A label that has $maths$ cannot have this script too. Drop the maths."
            )


def run(program: str) -> None:
    fonts = import_module("matplotlib.font_manager")
    # Having spared the import a scan of all fonts, this would now hide the added one.
    os.environ.pop("MPL_IGNORE_SYSTEM_FONTS", None)
    fonts.fontManager.addfont(FONT)
    family = ["DejaVu Sans", fonts.FontProperties(fname=FONT).get_name()]
    import_module("matplotlib").rcParams["font.family"] = family
    warnings.filterwarnings("error", "Glyph .* missing from")
    logging.getLogger("matplotlib").addHandler(_RefuseBoxes())
    runpy.run_path(program, run_name="__main__")
    Path("result.json").write_text(json.dumps(_result))
