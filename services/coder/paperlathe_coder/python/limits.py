"""Fixed numbers that act as thresholds, and so do nothing until an input is large enough."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from paperlathe_coder.python.equivalents import is_extreme
from paperlathe_coder.python.fixed_numbers import Fixed, fixed_number, is_marked, items_of
from paperlathe_coder.python.mistakes.calls import arguments_of, is_method, subject_of
from paperlathe_coder.python.operators import is_message
from paperlathe_coder.python.source import Edit, last_name
from paperlathe_coder.python.structure import Structure, header_of, written_by

GUARD = 1e-5
"""The largest floor that counts as a numerical guard under a log, a root or a division."""
ROUNDING = 1e-7
"""A tolerance up to this only allows for rounding."""
SMALLEST_SIZE = 5
"""Below this, a slice's bound or a chunk size is part of a layout, which tests do reach."""
SMALLEST_BUDGET = 200
_INFINITY = "float('inf')"
_CLAMP = re.compile(r"(clip|clamp)(_min|_max|_by_value)?_?|hardtanh")
_CLIPS_GRADIENT = re.compile(r"clip_(grad\w*|by_(global_)?norm)")
_CHUNKS = re.compile(r"split|batched|chunked|DataLoader")
_NEEDS_GUARD = re.compile(r"log\w*|r?sqrt|reciprocal|pow|div(ide)?|\w*cross_entropy|nll_loss")
_SIZE = re.compile(r"len|shape|size|numel|n|(n|num)_\w+|count")


@dataclass(frozen=True)
class Limit:
    value: float
    origin: ast.expr
    """Where its number is written."""
    lifted: Edit
    """The code without it."""
    tightened: tuple[Edit, ...] = ()
    """For a size, which may be harmless: the code in which small inputs reach it."""
    subject: ast.expr | None = None
    """What it bounds, if it is a floor or a cap."""
    is_cap: bool = False
    is_guard: bool = False
    is_tolerance: bool = False


@lru_cache(maxsize=8192)
def limits_in(statement: ast.stmt, structure: Structure) -> list[Limit]:
    finder = _Finder(structure)
    found = (each for node in computing_nodes(statement, structure) for each in finder.at(node))
    return [each for each in found if not is_marked(each.origin, structure)]


def computing_nodes(statement: ast.stmt, structure: Structure) -> Iterator[ast.expr]:
    """A statement's own expressions, without those in messages."""
    for node in header_of(statement):
        around = (node, *structure.ancestors(node))
        is_shown = any(isinstance(up, ast.JoinedStr) or is_message(up) for up in around)
        if isinstance(node, ast.expr) and not is_shown:
            yield node


def _is_remainder(node: ast.expr) -> bool:
    """What is left for the last chunk, as in `min(CHUNK, total - start)`."""
    name = last_name(node.right if isinstance(node, ast.BinOp) else node)
    return bool(re.fullmatch(r"start|begin|offset|done|(n_)?(remaining|left)", name))


@dataclass(frozen=True)
class _Finder:
    structure: Structure

    def at(self, node: ast.expr) -> Iterator[Limit]:
        match node:
            case ast.Call():
                yield from self._bounds(node)
                yield from self._sizes(node)
            case ast.Compare() if isinstance(node.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                yield from self._thresholds(node)
            case ast.Slice(lower=lower, upper=upper):
                if upper and (fixed := self._size(upper)):
                    yield Limit(fixed.value, fixed.origin, self._edit(upper, ""))
                if lower and (fixed := self._fixed(lower)) and fixed.value <= -SMALLEST_SIZE:
                    yield Limit(-fixed.value, fixed.origin, self._edit(lower, ""))
            case ast.BinOp(op=ast.FloorDiv()):
                # A stride or a chunk size that is worked out, as in `max(1, len(x) // 1000)`.
                for fixed in filter(None, map(self._fixed, (node.left, node.right))):
                    if fixed.value >= SMALLEST_BUDGET:
                        yield self._chunked(fixed)
            case ast.BinOp(op=ast.Mod() | ast.BitAnd()) if fixed := self._size(node.right):
                is_period = isinstance(self.structure.parent[node], ast.Compare | ast.If)
                if not is_period and not is_extreme(fixed.origin):
                    yield Limit(fixed.value, fixed.origin, self._keep(node, node.left))

    def _fixed(self, node: ast.expr) -> Fixed | None:
        return fixed_number(node, self.structure)

    def _size(self, node: ast.expr) -> Fixed | None:
        fixed = self._fixed(node)
        return fixed if fixed and fixed.value >= SMALLEST_SIZE else None

    def _edit(self, node: ast.expr, text: str) -> Edit:
        source = self.structure.source_of(node)
        return Edit(source, *source.span(node), text)

    def _keep(self, whole: ast.expr, part: ast.expr) -> Edit:
        is_atom = isinstance(part, ast.Name | ast.Attribute | ast.Call | ast.Subscript)
        return self._edit(whole, ast.unparse(part) if is_atom else f"({ast.unparse(part)})")

    def _bounds(self, call: ast.Call) -> Iterator[Limit]:
        name, subject = last_name(call), subject_of(call)
        if _CLIPS_GRADIENT.fullmatch(name):
            for bound in [*call.args[-1:], *(each.value for each in call.keywords[:1])]:
                if fixed := self._fixed(bound):
                    yield Limit(fixed.value, fixed.origin, self._edit(bound, "1e30"))
        elif name in ("isclose", "allclose"):
            for each in call.keywords:
                if (fixed := self._fixed(each.value)) and fixed.value > GUARD:
                    lifted = self._edit(each.value, "1e-12")
                    yield Limit(fixed.value, fixed.origin, lifted, is_tolerance=True)
        elif _CLAMP.fullmatch(name) and subject:
            yield from self._clamps(call, subject)
        elif name in ("min", "max", "minimum", "maximum", "fmin", "fmax") and len(call.args) == 2:
            for bound, other in (call.args, call.args[::-1]):
                is_axis = name in ("min", "max") and isinstance(call.func, ast.Attribute)
                if not is_axis and not self._fixed(other):
                    yield from self._bound(call, other, bound, "min" in name, None)

    def _clamps(self, call: ast.Call, subject: ast.expr) -> Iterator[Limit]:
        given = arguments_of(call)
        if given and isinstance(given[0], ast.Starred):
            for at, bound in enumerate(items_of(given[0].value, self.structure)):
                yield from self._bound(call, subject, bound, at > 0, None)
            return
        sides = [(each, at > 0 or "_max" in last_name(call)) for at, each in enumerate(given)]
        sides += [
            (each.value, bool(re.search("max|upper", each.arg or ""))) for each in call.keywords
        ]
        sides = [side for side in sides if ast.unparse(side[0]) != "None"]
        # The two sides of a symmetric range are one limit.
        values = {abs(fixed.value) if (fixed := self._fixed(s)) else s for s, _ in sides}
        for bound, is_cap in sides:
            lifted = self._edit(bound, "None") if len(values) > 1 else None
            yield from self._bound(call, subject, bound, is_cap, lifted)

    def _bound(
        self, call: ast.Call, subject: ast.expr, bound: ast.expr, is_cap: bool, lifted: Edit | None
    ) -> Iterator[Limit]:
        if not (fixed := self._fixed(bound)):
            return
        value = fixed.value
        is_count = not is_cap and value == 2 and isinstance(value, int)
        is_cosine = value == -1 and "cos" in ast.unparse(self.structure.function_of(call) or call)
        if value in (0, 1) or is_count or is_cosine:
            return
        if is_cap and value >= SMALLEST_SIZE and _is_remainder(subject):
            yield self._chunked(fixed)
            return
        gap = min(abs(value), abs(1 - abs(value)) or 1)
        is_least = is_extreme(fixed.origin) or last_name(fixed.origin) == "eps"
        is_guard = is_least or (gap <= GUARD * 1.001 and self._needs_guard(call))
        lifted = lifted or self._keep(call, subject)
        yield Limit(value, fixed.origin, lifted, subject=subject, is_cap=is_cap, is_guard=is_guard)

    def _needs_guard(self, node: ast.expr) -> bool:
        """Whether a log, a root or a division takes the value, here or under its name."""
        structure = self.structure
        names = written_by(structure.statement_of(node))
        scope = structure.class_of(node) or structure.function_of(node) or node
        reads = (n for n in ast.walk(scope) if isinstance(n, ast.Name | ast.Attribute))
        return any(
            isinstance(getattr(up, "op", None), ast.Div | ast.Pow)
            or (isinstance(up, ast.Call) and _NEEDS_GUARD.fullmatch(last_name(up)))
            for each in (node, *(read for read in reads if ast.unparse(read) in names))
            for up in structure.ancestors(each)
        )

    def _sizes(self, call: ast.Call) -> Iterator[Limit]:
        name, keywords = last_name(call), {each.arg: each.value for each in call.keywords}
        chunks = call.args[2:] if name in ("range", "arange") else []
        if _CHUNKS.fullmatch(name):
            chunks = [*arguments_of(call)[:1], *filter(None, [keywords.get("batch_size")])]
        for size in chunks:
            if fixed := self._size(size):
                yield self._chunked(fixed)
        caps = call.args[1:2] if name == "islice" else call.args[:1] if name == "head" else []
        for size in [*caps, *filter(None, map(keywords.get, ("maxlen", "nrows", "max_rows")))]:
            if fixed := self._size(size):
                text = "10**9" if is_method(call) else "None"
                yield Limit(fixed.value, fixed.origin, self._edit(size, text))

    def _chunked(self, fixed: Fixed) -> Limit:
        """A size is changed wherever it stands, since a loop and its slice must agree on it."""
        origin, source = fixed.origin, self.structure.source_of(fixed.origin)
        function, text = self.structure.function_of(origin), ast.unparse(origin)
        nodes = (n for n in ast.walk(function or origin) if isinstance(n, type(origin)))
        spans = sorted(source.span(each) for each in nodes if ast.unparse(each) == text)
        gaps = [source.text[a[1] : b[0]] for a, b in pairwise(spans)]
        lifted, *tightened = (
            Edit(source, spans[0][0], spans[-1][1], size.join(["", *gaps, ""]))
            for size in ("1_000_000_000", "2", "3")
        )
        return Limit(fixed.value, origin, lifted, tuple(tightened))

    def _thresholds(self, comparison: ast.Compare) -> Iterator[Limit]:
        sides = [comparison.left, *comparison.comparators]
        for side in () if all(map(self._fixed, sides)) else sides:
            if not (fixed := self._fixed(side)):
                yield from self._tolerances(side)
                continue
            size, origin = abs(fixed.value), fixed.origin
            names = (last_name(node) for each in sides for node in ast.walk(each))
            if size in (0.5, 1, 2) or size <= ROUNDING or is_extreme(origin):
                continue
            if size < 0.1:
                yield Limit(fixed.value, origin, self._edit(side, "1e-30"), is_tolerance=True)
            elif size >= SMALLEST_SIZE and any(map(_SIZE.fullmatch, names)):
                yield self._chunked(fixed)
            else:
                for text in (_INFINITY, f"-{_INFINITY}"):
                    yield Limit(fixed.value, origin, self._edit(side, text))

    def _tolerances(self, side: ast.expr) -> Iterator[Limit]:
        """A margin that is added to one side of a comparison, or a factor near 1."""
        for node in (each for each in ast.walk(side) if isinstance(each, ast.BinOp)):
            for margin, rest in ((node.right, node.left), (node.left, node.right)):
                if not (fixed := self._fixed(margin)) or self._fixed(rest):
                    continue
                gap = abs(fixed.value - isinstance(node.op, ast.Mult | ast.Div))
                if ROUNDING < gap <= 0.1 and not isinstance(node.op, ast.Pow):
                    lifted = self._keep(node, rest)
                    yield Limit(fixed.value, fixed.origin, lifted, is_tolerance=True)
