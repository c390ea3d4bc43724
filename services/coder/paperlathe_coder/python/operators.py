"""The ways to break one statement.

A survivor costs a requirement its `verified`, so a change that correct tests could not notice is
left out. So is one that could only crash, which would count for nothing.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from paperlathe_coder.python.equivalents import is_extreme, is_shift, scale_free, shifts
from paperlathe_coder.python.marks import assigned
from paperlathe_coder.python.source import Edit, Source, last_name, number

_SWAPS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Add: ("+", "-"),
    ast.Sub: ("-", "+"),
    ast.Mult: ("*", "/"),
    ast.Div: ("/", "*"),
    ast.FloorDiv: ("//", "*"),
    ast.BitAnd: ("&", "|"),
    ast.BitXor: ("^", "|"),
    # Negations, since floats seldom tell `<` from `<=`.
    ast.Lt: ("<", ">="),
    ast.LtE: ("<=", ">"),
    ast.Gt: (">", "<="),
    ast.GtE: (">=", "<"),
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.In: ("in", "not in"),
    ast.NotIn: ("not in", "in"),
}
_OPPOSITES = {"min": "max", "max": "min", "minimum": "maximum", "maximum": "minimum"}
_MESSAGE = re.compile(r"(^|\.)_?(print|warn|warnings|logging|logger|tqdm)(\.|$)|^_?log\.", re.I)
_STRUCTURE = re.compile(
    r"reshape|view|transpose|swapaxes|moveaxis|permute|expand_dims|(un)?squeeze|broadcast_to"
    r"|(zeros|empty)(_like)?|ones|eye|size|len|isinstance|hasattr|format|default_rng|seed|round"
    r"|finfo|isclose|allclose|_?(check|validate|require|ensure)\w*"
)
_LAYOUT = re.compile(r"ax[ei]s\d?|dims?|keepdims?|dtype|shape|size|ndmin|copy|out|seed|[ar]?tol")
_NOT_SCALED = re.compile(
    r"int|bool|str|list|tuple|dict|set|sorted|reversed|range|zip|enumerate|map|filter|iter|open"
    r"|any|all|is[a-z]+|arg[a-z]+|searchsorted|bisect\w*|index|integers|permutation|nonzero"
    r"|join|split|strip|lower|upper|items|keys|values|tolist|replace|field|deque|defaultdict"
    r"|(deep)?copy|as(any)?array|astype|atleast_\dd|loads?|dumps?|[A-Z]\w*"
)
_SMALL_TERM = re.compile(r"(^|_)(eps|epsilon)(_|$)", re.I)
# Plain Python keeps vectors in lists and tuples, which `* 1.01` would only crash. The expression
# needs no name from outside, so it also works in a process that a test starts.
_SCALED = (
    "(lambda f, v: f(f, v))(lambda f, v: v.__class__(f(f, each) for each in v) "
    "if v.__class__ in ([].__class__, ().__class__) else v * 1.01, %s)"
)


@dataclass(frozen=True)
class Site:
    kind: str
    edit: Edit
    subtle: bool = False
    """It changes a small term, which is where a loose test lets a fault through."""


def is_message(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and bool(_MESSAGE.search(ast.unparse(node.func)))


@lru_cache(maxsize=4096)
def sites_in(source: Source, statement: ast.stmt | ast.expr) -> tuple[Site, ...]:
    root = expression_of(statement)
    if root is None:
        return ()
    scope = _scope_of(source, statement)
    names = {ast.unparse(target) for target in assigned(statement)}
    if names & shifts(scope):
        return ()
    sites = [site for node in _walk(root, scope) for site in _changes(source, node, scope)]
    if isinstance(statement, ast.AugAssign) and _can_swap(statement, scope):
        sites += _swap(source, "operator", statement.op, statement.target, statement.value)
    if isinstance(statement, ast.If) and isinstance(root, ast.Name | ast.Attribute):
        sites.append(_replace(source, "comparison", root, f"not {source.segment(root)}"))
    if _has_scale(statement) and not names & scale_free(scope):
        sites += [_scale(source, part) for part in _results(root, statement)]
    return tuple(sites)


def expression_of(statement: ast.stmt | ast.expr) -> ast.expr | None:
    match statement:
        case ast.expr():
            return statement
        case ast.If() | ast.While():
            return statement.test
        case ast.For():
            return statement.iter
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Return() | ast.Expr():
            return statement.value
    return None


def _scope_of(source: Source, statement: ast.stmt | ast.expr) -> ast.AST:
    around = (f for f in source.functions if f.lineno <= statement.lineno <= (f.end_lineno or 0))
    return next(around, statement)


def _walk(node: ast.AST, scope: ast.AST) -> Iterator[ast.AST]:
    """The parts that compute, without messages, shapes, indices and numerical safeguards."""
    if isinstance(node, ast.JoinedStr) or is_message(node):
        return
    if isinstance(node, ast.keyword) and _LAYOUT.fullmatch(node.arg or ""):
        return
    yield node
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Subscript():
            children = [node.value]
        case ast.Call() if _STRUCTURE.fullmatch(last_name(node)):
            children = [node.func, *(node.args[:1] if len(node.args) > 1 else [])]
            children = [child for child in children if is_arithmetic(child) or child is node.func]
        case ast.Call() if last_name(node) in {"sum", "mean", "max", "min", "stack", "concatenate"}:
            if isinstance(node.func, ast.Attribute):
                children = [child for child in children if number(child) is None]
        case ast.BinOp(op=ast.Sub()) if is_shift(node.right, scope):
            children = [node.left]
        case ast.Compare():
            # A slightly moved threshold is seen only by an input that falls in the gap.
            children = [child for child in children if number(child) is None]
        case ast.UnaryOp() if is_extreme(node):
            children = []
    for child in children:
        yield from _walk(child, scope)


def _changes(source: Source, node: ast.AST, scope: ast.AST) -> list[Site]:
    match node:
        case ast.BinOp() if _can_swap(node, scope):
            return _swap(source, "operator", node.op, node.left, node.right)
        case ast.Compare(ops=[operator, *_], comparators=[right, *_]):
            return _swap(source, "comparison", operator, node.left, right)
        case ast.UnaryOp(op=ast.USub() | ast.Not() | ast.Invert()) if number(node) != 0:
            return [_replace(source, "sign", node, _operand(source, node.operand))]
        case ast.Constant() if (value := number(node)) is not None and not is_extreme(node):
            changed = value / 2 if isinstance(value, float) and value else value + 1
            return [_replace(source, "constant", node, repr(changed))]
        case ast.Call(args=[_, _]) if (name := last_name(node)) in _OPPOSITES:
            _, end = source.span(node.func)
            if source.text.endswith(name, 0, end):
                return [Site("operator", Edit(source, end - len(name), end, _OPPOSITES[name]))]
    return []


def _can_swap(node: ast.BinOp | ast.AugAssign, scope: ast.AST) -> bool:
    left, right = (
        (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
    )
    if is_sequence(left) or is_sequence(right):
        return False
    if isinstance(node.op, ast.Add | ast.Sub):
        return number(right) != 0 and not is_shift(right, scope) and not is_extreme(right)
    return number(right) not in (1, -1) and number(left) != 0


def _swap(
    source: Source, kind: str, operator: ast.AST, left: ast.expr, right: ast.expr
) -> list[Site]:
    if type(operator) not in _SWAPS:
        return []
    old, new = _SWAPS[type(operator)]
    start, end = source.span(left)[1], source.span(right)[0]
    gap = re.sub(r"#.*", lambda comment: " " * len(comment[0]), source.text[start:end])
    if old not in gap:
        return []
    start += gap.index(old)
    subtle = isinstance(operator, ast.Add | ast.Sub) and any(
        _SMALL_TERM.search(last_name(side)) for side in (left, right)
    )
    return [Site(kind, Edit(source, start, start + len(old), new), subtle)]


def _replace(source: Source, kind: str, node: ast.expr, text: str) -> Site:
    return Site(kind, Edit(source, *source.span(node), text))


def _operand(source: Source, node: ast.expr) -> str:
    text = source.segment(node)
    bare = isinstance(node, ast.Name | ast.Attribute | ast.Call | ast.Subscript | ast.Constant)
    return text if bare and "\n" not in text else f"({text})"


def _scale(source: Source, node: ast.expr) -> Site:
    operand = _operand(source, node)
    return Site("scale", Edit(source, *source.span(node), _SCALED % operand, f"{operand} * 1.01"))


def _has_scale(statement: ast.stmt | ast.expr) -> bool:
    unpacks = any(isinstance(target, ast.Tuple | ast.List) for target in assigned(statement))
    if unpacks and not isinstance(expression_of(statement), ast.Tuple):
        return False
    return not isinstance(statement, ast.If | ast.While | ast.For)


def _results(node: ast.expr, statement: ast.stmt | ast.expr) -> Iterator[ast.expr]:
    """The numbers that a statement produces."""
    parts: list[ast.expr] = []
    match node:
        case ast.Tuple() | ast.List():
            parts = node.elts
        case ast.Dict():
            parts = node.values
        case ast.IfExp():
            parts = [node.body, node.orelse]
        case ast.ListComp():
            parts = [node.elt]
        case ast.DictComp():
            parts = [node.value]
        case ast.Yield(value=ast.expr() as value):
            parts = [value]
        case ast.Call() if is_message(node) or _STRUCTURE.fullmatch(last_name(node)):
            return
        case ast.Call() if _NOT_SCALED.fullmatch(last_name(node)) or (
            isinstance(statement, ast.Expr) and node is statement.value
        ):
            if last_name(node) not in {"int", "range", "field"}:
                arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
                parts = [argument for argument in arguments if is_arithmetic(argument)]
        case ast.Call():
            if last_name(node) != "float" or not is_extreme(node):
                yield node
        case ast.Name() | ast.Attribute() if isinstance(statement, ast.Return):
            if last_name(node) != "self":
                yield node
        case _ if is_arithmetic(node) and not _is_count(node):
            yield node
    for part in parts:
        yield from _results(part, statement)


def is_arithmetic(node: ast.AST) -> bool:
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.USub) and number(node) is None and not is_extreme(node)
    return (
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Add | ast.Sub | ast.Mult | ast.Div | ast.Pow | ast.MatMult)
        and not is_sequence(node)
    )


def _is_count(node: ast.AST) -> bool:
    """`i + 1` and `len(xs) - 1` are indices more often than not."""
    match node:
        case ast.BinOp(op=ast.Add() | ast.Sub(), right=ast.Constant(value=int())):
            return isinstance(node.left, ast.Name) or last_name(node.left) == "len"
    return False


def is_sequence(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return is_sequence(node.left) or is_sequence(node.right)
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str | bytes)
    return isinstance(node, ast.List | ast.Tuple | ast.ListComp | ast.JoinedStr)
