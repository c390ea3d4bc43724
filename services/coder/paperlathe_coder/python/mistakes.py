"""Breaks a statement in the ways that people get array code wrong.

A fault that the tests let through has an opposite among these, which they let through as well.
Some change nothing at all. Those are found by running them, and are excused.
"""

import ast
import copy
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from paperlathe_coder.python.equivalents import is_extreme, is_shift, shifts
from paperlathe_coder.python.marks import assigned, defaults_of
from paperlathe_coder.python.operators import Site, expression_of, is_message, is_sequence
from paperlathe_coder.python.source import Edit, Function, Source, last_name, number
from paperlathe_coder.python.structure import Structure, namesakes, parameters_of, read_by

Change = tuple[str, ast.expr]
"""A kind of mistake, and the expression with it."""

_ARRAYS = "__import__('_paperlathe_runner.arrays').arrays"
_HELPER = "_paperlathe_"
_MODULES = re.compile(
    r"np|numpy|jnp|jax|lax|torch|F|functional|nn|math|statistics|scipy|special|linalg|xp"
)
_TRANSPOSE = re.compile(r"_?(\w*transpose\w*|t|swapaxes|swapdims|permute|moveaxis|movedim|adjoint)")
_PRODUCT = re.compile(r"_?(mat_?(mul|vec)\w*|dot|b?mm|mv|linear|solve\w*|lstsq|outer|kron)")
_ALONG_AXIS = re.compile(
    r"(nan)?(sum|mean|median|prod|var|std)|a?(max|min)|arg(max|min|sort)|cum(sum|prod)|average"
    r"|(log_?)?soft(max|min)|logsumexp|cat|concat(enate)?|stack|sort|flip",
    re.I,
)
_REDUCTION = re.compile(r"sum|mean|var|std|(vector_)?norm|a?(max|min)|logsumexp")
_LOSS = re.compile(r"\w+_loss|\w*cross_entropy\w*|kl_div|[A-Z]\w*Loss")
_ELEMENTWISE = re.compile(
    r"r?sqrt|exp|expm1|log(1p|2|10)?|f?abs|absolute|square|sign|tanh|sigmoid|sin|cos|relu|gelu"
    r"|silu|elu|softplus|leaky_relu|(log_)?softmax|normalize|layer_norm|reciprocal|inv|tril|triu"
    r"|cum(sum|prod)|flip|floor|ceil|conj|sorted|reversed"
)
_PIECEWISE = re.compile(r"f?abs|absolute|relu|leaky_relu|sign")
_CLIP = re.compile(r"clip|clamp(_min|_max)?_?")
_SYMMETRIC = re.compile(
    r"_?(max(imum)?|min(imum)?|\w*add|mul(tiply)?|mse_loss|l1_loss|cosine_similarity|hypot|zip"
    r"|logaddexp|logical_\w+|vdot|inner|range|[gs]etattr|isinstance|get|enumerate|sum|fsum)"
)
_LAYOUT = re.compile(
    r"reshape|view|expand\w*|(un)?squeeze|broadcast_to|(zeros|empty|ones|full)(_like)?|eye|size"
    r"|len|isinstance|hasattr|format|default_rng|\w*seed|finfo|isclose|allclose|to|astype|Path"
    r"|_?(check|validate|require|ensure)\w*"
)
_CONFUSED = {
    "sum": "mean",
    "nansum": "nanmean",
    "var": "std",
    "argmax": "argmin",
    "amax": "amin",
    "cumsum": "cumprod",
    "tril": "triu",
    "sin": "cos",
    "floor": "ceil",
    "any": "all",
    "softmax": "log_softmax",
    "mse_loss": "l1_loss",
    "variance": "pvariance",
    "stdev": "pstdev",
}
_CONFUSED |= {second: first for first, second in _CONFUSED.items()}
_CONFUSED |= {"median": "mean", "prod": "sum", "log2": "log", "log10": "log", "log1p": "log"}
_CONFUSED |= {"log": "log2", "gelu": "relu", "silu": "relu", "leaky_relu": "relu"}
_OPTIONS = {"unbiased", "descending", "largest", "reverse", "log_target", "is_causal", "upper"}
_WEIGHT = re.compile(
    r"_?(alpha|beta|gamma|lam(bda|b|bd)?|tau|rho|mu|momentum|decay|w|p|t|prob|mix|keep|rate"
    r"|(label_)?smoothing|\w*weight|\w*_(decay|rate|prob))_?\d?"
)
_SAFEGUARD = re.compile(r"(^|_)(eps|epsilon|tiny|floor)(_|$)", re.I)
_STOPS_GRADIENT = re.compile(
    r"stop.?grad|detach|\bsg\b|straight.through|no gradients?|without gradients?"
    r"|gradients? (do|does|is|are|must) not|not (back.?)?propagate|as a constant",
    re.I,
)
_NORMALISES = re.compile(r"cosine sim|by cosine|unit (length|norm|vector)|2.normali[sz]", re.I)
_EFFECT = re.compile(r"\w+[^_]_|step|backward|zero_grad|_\w+|update\w*")


def mistakes_in(structure: Structure, statement: ast.stmt | ast.expr, words: str) -> list[Site]:
    """`words` is what the paper says, which tells where a median or a stopped gradient belongs."""
    source, function = structure.source_of(statement), structure.function_of(statement)
    scope: ast.AST = function or statement
    if set(map(ast.unparse, assigned(statement))) & shifts(scope):
        return []
    words += (function and ast.get_docstring(function)) or ""
    maker = _Maker(structure, scope, words, set(parameters_of(function) if function else ()))
    sites = list(_of_statement(source, statement))
    root = expression_of(statement)
    for node in _walk(root, scope) if root else ():
        sites += [_site(source, structure, kind, node, new) for kind, new in maker.changes(node)]
    return [site for site in sites if site.edit.text != source.text]


def swapped_parameters(source: Source, function: Function) -> Iterator[Site]:
    """Two neighbours trade places throughout, which equal inputs in a test would not show."""
    first = function.body[ast.get_docstring(function) is not None]
    at, optional = source.span(first)[0], {each for each, _ in defaults_of(function)}
    indent = source.text[source.offset(first.lineno) : at]
    if getattr(first, "decorator_list", None) or indent.strip():
        return
    given = [p for p in function.args.args if p not in optional and p.arg not in ("self", "cls")]
    for pair in itertools.pairwise(given):
        if len({each.annotation and ast.unparse(each.annotation) for each in pair}) == 1:
            swap = "{0}, {1} = {1}, {0}".format(*(each.arg for each in pair))
            yield Site("parameters", Edit(source, at, at, f"{swap}\n{indent}"))


def _walk(node: ast.AST, scope: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.JoinedStr) or is_message(node) or is_shift(node, scope):
        return
    if isinstance(node, ast.Attribute) and node.attr in ("shape", "dtype", "device", "ndim"):
        return
    if isinstance(node, ast.Subscript) and last_name(node.value) == "shape":
        yield node
        return
    if isinstance(node, ast.expr) and isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        yield node
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call) and _LAYOUT.fullmatch(last_name(node)):
        children = [node.func] if _is_method(node) else [*node.args[: len(node.args) > 1]]
    for child in children:
        yield from _walk(child, scope)


def _site(source: Source, structure: Structure, kind: str, old: ast.expr, new: ast.expr) -> Site:
    text = ast.unparse(new)
    is_atom = isinstance(new, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant)
    if not is_atom and not isinstance(structure.parent[old], ast.stmt | ast.keyword):
        text = f"({text})"
    runnable = re.sub(rf"\b{_HELPER}(?=\w+\()", f"{_ARRAYS}.", text)
    return Site(kind, Edit(source, *source.span(old), runnable, text.replace(_HELPER, "")))


def _of_statement(source: Source, statement: ast.stmt | ast.expr) -> Iterator[Site]:
    """A step that is left out, a loop that runs once, and gradients that are not switched off."""
    match statement:
        case ast.For(iter=items):
            text = f"once({ast.unparse(items)})"
            yield Site("step", Edit(source, *source.span(items), f"{_ARRAYS}.{text}", text))
        case ast.With():
            for call in (item.context_expr for item in statement.items):
                if last_name(call) in ("no_grad", "inference_mode"):
                    text = re.sub(r"no_grad|inference_mode", "enable_grad", ast.unparse(call))
                    yield Site("no_grad", Edit(source, *source.span(call), text))
        case ast.Assign(targets=[ast.Name(id=name)]) if name in read_by(statement):
            yield Site("step", Edit(source, *source.span(statement), "pass"))
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]) if any(
            ast.unparse(node) == ast.unparse(statement.targets[0])
            for node in ast.walk(statement.value)
        ):
            yield Site("step", Edit(source, *source.span(statement), "pass"))
        case ast.Expr(value=ast.Call() as call) if _EFFECT.fullmatch(last_name(call)):
            if not _LAYOUT.fullmatch(last_name(call)) and last_name(call) != "__init__":
                yield Site("step", Edit(source, *source.span(statement), "pass"))


@dataclass(frozen=True)
class _Maker:
    structure: Structure
    scope: ast.AST
    words: str
    parameters: set[str]

    def changes(self, node: ast.expr) -> Iterator[Change]:
        match node:
            case ast.BinOp() if not is_sequence(node):
                yield from self._arithmetic(node)
            case ast.Call():
                for rule in (_layouts, _axes, _options, _branches, self._functions, self._swaps):
                    yield from rule(node)
            case ast.Attribute(attr="T" | "mT" | "H" | "mH") if last_name(node.value) != "self":
                yield "transpose", node.value
            case ast.Attribute(attr="data") if last_name(node.value) != "self":
                yield "gradient", node.value
            case ast.Compare(ops=[ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE() as old]):
                near = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
                yield "boundary", _with(node, ops=[near[type(old)]()])
            case ast.Subscript():
                yield from _indices(node)
            case ast.Name() if self._is_unmarked_constant(node) and not _is_safeguard(node):
                yield "constant", ast.BinOp(node, ast.Mult(), ast.Constant(2))
        if isinstance(node, ast.Name | ast.Attribute):
            yield from self._variables(node)
        if _STOPS_GRADIENT.search(self.words) and self._could_be_stopped(node):
            yield "gradient", _helper("detach", node)

    def _variables(self, node: ast.Name | ast.Attribute) -> Iterator[Change]:
        """Its namesake in its place, and its square, which only a 0 or a 1 would not show."""
        parent, name = self.structure.parent[node], ast.unparse(node)
        if self.structure.call_of(node) or isinstance(parent, ast.Attribute):
            return
        if namesake := namesakes(self.scope).get(name):
            yield "variable", ast.Name(namesake)
        is_normalised = "norm" in last_name(parent).lower()
        if name in self.parameters and _NORMALISES.search(self.words) and not is_normalised:
            yield "function", _helper("unit", node)
        is_term = isinstance(getattr(parent, "op", None), ast.Add | ast.Sub)
        if name in self.parameters and is_term and isinstance(parent, ast.BinOp):
            yield "term", ast.BinOp(node, ast.Pow(), ast.Constant(2))

    def _is_unmarked_constant(self, name: ast.Name) -> bool:
        marked = {mark.node for marks in self.structure.marks.values() for mark in marks}
        is_operand = isinstance(self.structure.parent[name], ast.BinOp | ast.Call)
        return is_operand and any(
            each not in marked and any(number(node) is not None for node in ast.walk(each))
            for each in self.structure.constant(name)
        )

    def _could_be_stopped(self, node: ast.expr) -> bool:
        parent = self.structure.parent[node]
        if isinstance(parent, ast.Attribute) and parent.attr in ("detach", "data"):
            return False
        if isinstance(node, ast.Name):
            return node.id in self.parameters
        return isinstance(parent, ast.Assign | ast.BinOp) and isinstance(node, ast.Call | ast.BinOp)

    def _arithmetic(self, node: ast.BinOp) -> Iterator[Change]:
        left, right, parent = node.left, node.right, self.structure.parent[node]
        swapped = _with(node, left=right, right=left)
        if isinstance(node.op, ast.MatMult):
            yield "arguments", swapped
            for side in ("left", "right"):
                if _untransposed(operand := getattr(node, side)) is None:
                    yield "transpose", _with(node, **{side: _helper("transpose", operand)})
        elif isinstance(node.op, ast.Sub) and number(left) == 1:
            yield "weight", right
        elif isinstance(node.op, ast.Pow):
            yield "term", left
            yield "term", _with(node, op=ast.Mult())
        elif isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.Div):
            if is_shift(right, self.scope) or number(left) is not None:
                return
            if isinstance(node.op, ast.Add | ast.Mult) and not _is_safeguard(right):
                yield "term", right if number(right) is None else left
            elif isinstance(node.op, ast.Div) and number(right) is None:
                yield "arguments", swapped
            elif number(right) is None and not _loses_sign(parent):
                yield "arguments", swapped
                yield "function", ast.Call(ast.Name("abs"), [node], [])
            if isinstance(node.op, ast.Mult):
                yield from self._weights(node)

    def _weights(self, node: ast.BinOp) -> Iterator[Change]:
        parent = self.structure.parent[node]
        terms = [n for n in ast.iter_child_nodes(parent) if isinstance(n, ast.BinOp)]
        factors = [ast.unparse(side) for term in terms for side in (term.left, term.right)]
        for side in ("left", "right"):
            factor = getattr(node, side)
            if isinstance(factor, ast.Name | ast.Attribute | ast.Subscript) and (
                (_WEIGHT.fullmatch(last_name(factor).lower()) and self._is_mixture(node))
                or (factors.count(ast.unparse(factor)) > 1 and isinstance(parent, ast.BinOp))
            ):
                yield "weight", _with(node, **{side: _complement(factor)})

    def _is_mixture(self, term: ast.BinOp) -> bool:
        """A term of a sum. If `1 - w` is there already, changing that one tells as much."""
        nodes = list(ast.walk(self.structure.statement_of(term)))
        is_sum = any(isinstance(getattr(n, "op", None), ast.Add) for n in nodes)
        return is_sum and not any(isinstance(n, ast.BinOp) and number(n.left) == 1 for n in nodes)

    def _functions(self, call: ast.Call) -> Iterator[Change]:
        name, subject = last_name(call), _subject(call)
        if subject is None:
            return
        if name == "len" and isinstance(self.structure.parent[call], ast.BinOp | ast.Assign):
            yield "axis", _helper("width", subject)
        elif name in ("detach", "stop_gradient"):
            yield "gradient", subject
        elif _ELEMENTWISE.fullmatch(name):
            yield "branch" if _PIECEWISE.fullmatch(name) else "function", subject
        if name in ("sum", "fsum") and not _is_method(call) and not _is_array_function(call):
            yield "reduction", _helper("mean", subject)
        elif name in ("mean", "fmean") and not _is_method(call) and not _is_array_function(call):
            yield "reduction", ast.Call(ast.Name("sum"), [subject], [])
        elif name in _CONFUSED and isinstance(call.func, ast.Attribute):
            kind = "reduction" if _ALONG_AXIS.fullmatch(name) else "function"
            yield kind, _with(call, func=_with(call.func, attr=_CONFUSED[name]))
        if name in ("mean", "fmean", "average") and "median" in self.words.lower():
            yield "reduction", _helper("median", subject)
        if name in ("norm", "vector_norm"):
            yield "reduction", ast.BinOp(call, ast.Pow(), ast.Constant(2))
            if len(_arguments(call)) == 0 and not _keyword(call, "ord", "p"):
                is_linalg = "linalg" in ast.unparse(call.func)
                yield "reduction", _with_keyword(call, "ord" if is_linalg else "p", 1)
        is_array = _is_method(call) or _is_array_function(call)
        if _REDUCTION.fullmatch(name) and is_array and not (_arguments(call) or call.keywords):
            reduction = ast.Constant(name) if _is_method(call) else call.func
            yield "axis", _helper("by_row", subject, reduction)
        if name.rstrip("_") == "lerp" and len(call.args) > 1:
            yield "weight", _with(call, args=[*call.args[:-1], _complement(call.args[-1])])
        elif name == "mul_" and len(call.args) == 1 and _WEIGHT.fullmatch(last_name(call.args[0])):
            yield "weight", _with(call, args=[_complement(call.args[0])])

    def _swaps(self, call: ast.Call) -> Iterator[Change]:
        name, arguments = last_name(call), call.args
        if any(rule.fullmatch(name) for rule in (_SYMMETRIC, _LAYOUT, _TRANSPOSE, _CLIP)):
            return
        is_ours = bool(self.structure.referred(call.func))
        if not is_ours and (_ALONG_AXIS.fullmatch(name) or name[:1].isupper()):
            return
        for index, pair in enumerate(itertools.pairwise(arguments)):
            is_plain = not any(isinstance(each, ast.Constant | ast.Starred) for each in pair)
            if is_plain and ast.unparse(pair[0]) != ast.unparse(pair[1]):
                swapped = [*arguments[:index], *reversed(pair), *arguments[index + 2 :]]
                yield "arguments", _with(call, args=swapped)


def _layouts(call: ast.Call) -> Iterator[Change]:
    name = last_name(call)
    if (plain := _untransposed(call)) is not None:
        yield "transpose", plain
        if name == "permute" and len(call.args) > 2:
            yield "transpose", _with(call, args=[*call.args[:-2], call.args[-1], call.args[-2]])
    elif _PRODUCT.fullmatch(name):
        for index, operand in enumerate(call.args[:2]):
            if _untransposed(operand) is None and not isinstance(operand, ast.Starred):
                yield "transpose", _with_argument(call, index, _helper("transpose", operand))
    elif name == "einsum" and call.args and isinstance(call.args[0], ast.Constant):
        terms = re.split(r"(,|->)", str(call.args[0].value).replace(" ", ""))
        for index, term in enumerate(terms):
            if term[-2:].isalpha() and len(set(term[-2:])) == 2:
                spec = [*terms[:index], term[:-2] + term[:-3:-1], *terms[index + 1 :]]
                yield "transpose", _with_argument(call, 0, ast.Constant("".join(spec)))
    elif name in ("reshape", "view") and len(call.args) > 2:
        yield "transpose", _helper("interleave", call)


def _untransposed(node: ast.expr) -> ast.expr | None:
    if isinstance(node, ast.Attribute) and node.attr in ("T", "mT", "H", "mH"):
        return node.value
    is_transpose = isinstance(node, ast.Call) and _TRANSPOSE.fullmatch(last_name(node))
    return _subject(node) if is_transpose and isinstance(node, ast.Call) else None


def _axes(call: ast.Call) -> Iterator[Change]:
    keyword = _keyword(call, "axis", "dim", "dims", "axes")
    rest = _arguments(call) if _is_method(call) or _is_array_function(call) else []
    if keyword and not _LAYOUT.fullmatch(last_name(call)):
        for other in _other_axes(keyword.value):
            yield "axis", _with_keyword(call, str(keyword.arg), other)
    elif rest and (_ALONG_AXIS.fullmatch(last_name(call)) or last_name(call) == "size"):
        for other in _other_axes(rest[0]):
            yield "axis", _with_argument(call, call.args.index(rest[0]), ast.Constant(other))


def _other_axes(node: ast.expr) -> list[int]:
    if isinstance(node, ast.Tuple | ast.List):
        return [int(axis) for axis in map(number, node.elts) if axis is not None]
    if not isinstance(axis := number(node), int):
        return []
    return {0: [1, -1], 1: [0, 2], -1: [0, -2], -2: [-1, 0]}.get(axis, [axis - 1, axis + 1])


def _options(call: ast.Call) -> Iterator[Change]:
    name = last_name(call)
    for keyword in call.keywords:
        if keyword.arg in _OPTIONS and isinstance(keyword.value, ast.Constant):
            yield "reduction", _with_keyword(call, keyword.arg, not keyword.value.value)
    reduction = _keyword(call, "reduction")
    is_library_loss = _LOSS.fullmatch(name) and _is_array_function(call)
    if reduction or is_library_loss:
        now = getattr(reduction.value, "value", None) if reduction else "mean"
        others = {"mean": ["sum"], "sum": ["mean"], "batchmean": ["sum", "mean"]}
        for other in others.get(str(now), []):
            yield "reduction", _with_keyword(call, "reduction", other)
    if name in ("var", "std") and not _keyword(call, "ddof", "unbiased", "correction"):
        # Only one of the two is known to the array's library.
        yield "reduction", _with_keyword(call, "ddof", 1)
        yield "reduction", _with_keyword(call, "unbiased", False)
    if name in ("tril", "triu") and not _arguments(call) and not call.keywords:
        yield "index", _with(call, args=[*call.args, ast.Constant(1 if name == "triu" else -1)])


def _branches(call: ast.Call) -> Iterator[Change]:
    """Each side of a choice alone. A side that no test reaches could hold anything."""
    name, subject = last_name(call), _subject(call)
    if name in ("min", "max", "minimum", "maximum", "where") and len(call.args) == (
        3 if name == "where" else 2
    ):
        sides = call.args[-2:]
        if any(map(_is_safeguard, sides)) or isinstance(sides[0], ast.Starred):
            return
        constants = [side for side in sides if number(side) is not None]
        if not (constants and name in ("min", "max") and isinstance(call.func, ast.Attribute)):
            kind = "limit" if constants or name == "where" else "branch"
            yield from ((kind, side) for side in sides if side not in constants)
    elif _CLIP.fullmatch(name) and subject:
        limits = [*_arguments(call), *(keyword.value for keyword in call.keywords)]
        limits = [each for each in limits if ast.unparse(each) != "None"]
        for limit in (each for each in limits if not _is_safeguard(each)):
            none = ast.Constant(None)
            loose = _with(
                call,
                args=[none if each is limit else each for each in call.args],
                keywords=[_with(k, value=none) if k.value is limit else k for k in call.keywords],
            )
            # A fixed limit is mostly there for safety, and one that is passed in is the method's.
            is_fixed = number(limit) is not None or last_name(limit).isupper()
            yield "limit" if is_fixed else "branch", loose if len(limits) > 1 else subject


def _indices(node: ast.Subscript) -> Iterator[Change]:
    indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if len(indices) == 2 and not any(
        isinstance(each, ast.Slice | ast.Constant) for each in indices
    ):
        yield "transpose", _with(node, slice=ast.Tuple(indices[::-1]))
    match node.value:
        case ast.Subscript(value=matrix, slice=row) if len(indices) == 1:
            if ast.unparse(row) != ast.unparse(node.slice) and not last_name(node.value):
                yield "transpose", ast.Subscript(ast.Subscript(matrix, node.slice), row)
    for place, index in enumerate(indices):
        others: list[ast.expr] = []
        if isinstance(whole := number(index), int):
            others = [ast.Constant(whole - 1 if whole > 0 else whole + 1)]
        elif isinstance(index, ast.BinOp) and number(index.right) == 1:
            others = [index.left]
        elif isinstance(index, ast.Slice) and number(index.lower or index) == 1 and not index.upper:
            others = [ast.Slice(upper=ast.Constant(-1))]
        elif (
            isinstance(index, ast.Slice) and number(index.upper or index) == -1 and not index.lower
        ):
            others = [ast.Slice(lower=ast.Constant(1))]
        for other in others:
            changed = [*indices[:place], other, *indices[place + 1 :]]
            yield "index", _with(node, slice=ast.Tuple(changed) if len(changed) > 1 else other)


def _is_array_function(call: ast.Call) -> bool:
    """`np.sum(x)`, as opposed to `x.sum()` and to plain Python's `sum(x)` or `math.fsum(x)`."""
    if not isinstance(call.func, ast.Attribute):
        return False
    module = last_name(call.func.value)
    return bool(_MODULES.fullmatch(module)) and module not in ("math", "statistics")


def _is_method(call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute):
        return False
    owner = last_name(call.func.value)
    return owner != "self" and not _MODULES.fullmatch(owner)


def _subject(call: ast.Call) -> ast.expr | None:
    """The `x` of `x.sum(0)` and of `np.sum(x, 0)`."""
    if _is_method(call) and isinstance(call.func, ast.Attribute):
        return call.func.value
    return next((each for each in call.args[:1] if not isinstance(each, ast.Starred)), None)


def _arguments(call: ast.Call) -> list[ast.expr]:
    """The positional ones besides the subject."""
    return call.args if _is_method(call) else call.args[1:]


def _keyword(call: ast.Call, *names: str) -> ast.keyword | None:
    return next((keyword for keyword in call.keywords if keyword.arg in names), None)


def _is_safeguard(node: ast.expr) -> bool:
    value = number(node)
    is_small = value is not None and 0 < abs(value) <= 1e-5
    return is_small or is_extreme(node) or bool(_SAFEGUARD.search(last_name(node)))


def _loses_sign(parent: ast.AST) -> bool:
    """Whether a difference is at once squared, or its size is taken."""
    if isinstance(parent, ast.BinOp):
        return isinstance(parent.op, ast.Pow) and number(parent.right) == 2
    return last_name(parent) in ("abs", "fabs", "square", "pow", "norm", "vector_norm", "hypot")


def _with(node: ast.AST, **fields: object) -> ast.expr:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed  # type: ignore[return-value]


def _with_argument(call: ast.Call, index: int, argument: ast.expr) -> ast.expr:
    return _with(call, args=[*call.args[:index], argument, *call.args[index + 1 :]])


def _with_keyword(call: ast.Call, name: str, value: int | str) -> ast.Call:
    new = ast.keyword(name, ast.Constant(value))
    keywords = [new if keyword.arg == name else keyword for keyword in call.keywords]
    return ast.Call(call.func, call.args, keywords if new in keywords else [*keywords, new])


def _complement(weight: ast.expr) -> ast.expr:
    return ast.BinOp(ast.Constant(1), ast.Sub(), weight)


def _helper(name: str, *arguments: ast.expr) -> ast.expr:
    """A call of the runner's `arrays` module, which knows each library's spelling."""
    return ast.Call(ast.Name(_HELPER + name), [*arguments], [])
