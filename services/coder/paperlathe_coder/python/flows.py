"""Follows a hyperparameter's literal, by the names that carry it, to where it is computed with.

Names are followed across the whole repository, so the result has too many places rather than too
few. The quick run then shows which values arrive at them.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from paperlathe_coder.python.hyperparameters import Literal, config_literals, numbers_in
from paperlathe_coder.python.marks import TABLE, assigned, defaults_of
from paperlathe_coder.python.operators import is_message
from paperlathe_coder.python.source import Function, Source, last_name
from paperlathe_coder.python.statements import only_complains
from paperlathe_coder.python.structure import Structure, parameters_of

_QUICK = re.compile(r"quick|smoke", re.I)
_PASSES_ON = re.compile(r"float|int|tuple|list|get|pop|getattr|sorted|enumerate|zip|[Ff]ield|cast")
_ONLY_STORES = re.compile(r"dict|replace|partial|update|\w*Namespace|set_defaults")
_NO_USE = re.compile(r"_?(check|validate|require|ensure)\w*|isinstance|isfinite|str|repr|format")


@dataclass
class Flow:
    names: set[str] = field(default_factory=set)
    uses: list[ast.expr] = field(default_factory=list)
    """Expressions that may hold the value, and that are computed with."""
    unpacked: list[ast.expr] = field(default_factory=list)
    """The `options` of each `**options` that a library is called with."""
    defaults: list[ast.arg] = field(default_factory=list)
    """Parameters that have it as their default."""
    overrides: list[float] = field(default_factory=list)
    """The numbers that are declared for it in quick mode."""


def flow_of(literals: Sequence[Literal], structure: Structure) -> Flow:
    return flow_from([literal.node or literal.key for literal in literals], structure)


def flow_from(origins: Sequence[ast.expr | str], structure: Structure) -> Flow:
    """Each origin is an expression, or a key in a config file."""
    flow, nodes = Flow(), [each for each in origins if not isinstance(each, str)]
    queue = [key.rpartition(".")[2] for key in origins if key and isinstance(key, str)]
    for node in nodes:
        queue += _follow(node, structure, flow)
    first = {*queue}
    for name in queue:
        if name not in flow.names:
            flow.names.add(name)
            queue += [
                new for read in reads_of(name, structure) for new in _follow(read, structure, flow)
            ]
    flow.defaults = [
        parameter
        for functions in structure.functions.values()
        for function in functions
        for parameter, default in defaults_of(function)
        if default in nodes or last_name(default) in first
    ]
    flow.unpacked = [
        node.value
        for node in structure.parent
        if isinstance(node, ast.keyword) and node.arg is None and _is_library(node, structure)
    ]
    names = set(map(bare_name, flow.names))
    flow.overrides = [
        n for source in structure.sources for n in _declared(source, names, structure)
    ]
    return flow


def reads_of(name: str, structure: Structure) -> Iterator[ast.expr]:
    for read in structure.reads.get(name, []):
        yield structure.call_of(read) or read
    for text in structure.texts.get(name, []):
        match parent := structure.parent[text]:
            case ast.Subscript(ctx=ast.Load()):
                yield parent
            case ast.Call() if last_name(parent) in ("get", "pop", "getattr"):
                yield parent


def _follow(start: ast.expr, structure: Structure, flow: Flow) -> list[str]:
    """The names that an expression's value is given. Notes it if it is computed with instead."""
    if _is_only_shown_or_checked(start, structure):
        return []
    node: ast.AST = start
    for parent in structure.ancestors(start):
        names = receivers_of(node, parent, structure)
        if names is not None:
            is_library_option = isinstance(parent, ast.keyword) and _is_library(parent, structure)
            if not names or is_library_option:
                flow.uses.append(start)
            return names
        node = parent
    return []


def receivers_of(node: ast.AST, parent: ast.AST, structure: Structure) -> list[str] | None:
    """The names that `parent` gives `node`. None if it only holds it or passes it outwards."""
    match parent:
        case ast.Tuple() | ast.List() | ast.Set() | ast.Starred() | ast.BoolOp():
            return None
        case ast.IfExp() if node is not parent.test:
            return None
        case ast.Subscript() | ast.Attribute() if node is parent.value:
            return None
        case ast.ListComp() | ast.GeneratorExp():
            return None
        case ast.Dict() if node in parent.values:
            key = getattr(parent.keys[parent.values.index(node)], "value", None)
            return [key] if isinstance(key, str) else None
        case ast.keyword(arg="default" | "default_factory"):
            return None
        case ast.keyword(arg=str(name)):
            return [name]
        case ast.Call() if last_name(parent) == "add_argument":
            words = [*parent.args, *(k.value for k in parent.keywords if k.arg == "dest")]
            return [str(getattr(w, "value", "")).lstrip("-").replace("-", "_") for w in words]
        case ast.Call() if _PASSES_ON.fullmatch(last_name(parent)):
            return None
        case ast.Call() if node in parent.args:
            place = [*parent.args].index(node)
            return [names[place] for names in _signatures(parent, structure) if place < len(names)]
        case ast.Lambda():
            return None
        case ast.Assign() | ast.AnnAssign():
            return _names_in(assigned(parent))
        case ast.For() | ast.comprehension() | ast.NamedExpr():
            return _names_in([parent.target])
        case ast.Return() if function := structure.function_of(parent):
            return [function.name]
        case ast.arguments() if isinstance(owner := structure.parent[parent], Function):
            return [each.arg for each, default in defaults_of(owner) if default is node]
    return []


def _names_in(targets: list[ast.expr]) -> list[str]:
    parts = [part for target in targets for part in getattr(target, "elts", [target])]
    return [last_name(part) or last_name(getattr(part, "value", part)) for part in parts]


def _signatures(call: ast.Call, structure: Structure) -> Iterator[list[str]]:
    """The parameters of what may be called, if that is the repository's own."""
    yield from map(parameters_of, structure.referred(call.func))
    for built in structure.classes.get(last_name(call), []):
        fields = list(structure.fields_of(built))
        yield from [*map(parameters_of, structure.methods(built, "__init__"))] or [fields]


def _is_library(keyword: ast.keyword, structure: Structure) -> bool:
    call = structure.parent[keyword]
    if not isinstance(call, ast.Call) or _ONLY_STORES.fullmatch(last_name(call)):
        return False
    return last_name(call) != "cls" and not list(_signatures(call, structure))


def _is_only_shown_or_checked(node: ast.AST, structure: Structure) -> bool:
    for parent in structure.ancestors(node):
        if isinstance(parent, ast.JoinedStr | ast.Assert | ast.Raise) or is_message(parent):
            return True
        if isinstance(parent, ast.Call) and _NO_USE.fullmatch(last_name(parent)):
            return True
        if isinstance(parent, ast.stmt):
            return isinstance(parent, ast.If) and only_complains(parent.body)
    return False


def bare_name(name: str) -> str:
    """`epochs` for `QUICK_EPOCHS` and `full_epochs`."""
    return re.sub(r"quick|smoke|full|default|_|-", "", name.lower().rpartition(".")[2])


def _declared(source: Source, names: set[str], structure: Structure) -> Iterator[float]:
    if source.tree is None:
        yield from _declared_in_config(source, names)
        return
    for context in filter(_is_for_quick_mode, ast.walk(source.tree)):
        nodes = list(ast.walk(context))
        if names & {bare_name(word_of(node)) for node in nodes}:
            named = (node for node in nodes if isinstance(node, ast.Name))
            constants = [each for name in named for each in structure.constant(name)]
            yield from (value for each in (context, *constants) for _, value in numbers_in(each))


def word_of(node: ast.AST) -> str:
    if isinstance(node, ast.keyword | ast.arg):
        return node.arg or ""
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return str(getattr(node, "value", "")) if is_text else last_name(node)


def is_in_quick_mode(node: ast.AST, structure: Structure) -> bool:
    return any(map(_is_for_quick_mode, (node, *structure.ancestors(node))))


def _is_for_quick_mode(node: ast.AST) -> bool:
    match node:
        case ast.If() | ast.IfExp():
            return bool(_QUICK.search(ast.unparse(node.test)))
        case ast.FunctionDef() | ast.ClassDef():
            return bool(_QUICK.search(node.name))
        case ast.Dict():
            return any(key and _QUICK.search(word_of(key)) for key in node.keys)
    return any(_QUICK.search(last_name(target)) for target in assigned(node))


def _declared_in_config(source: Source, names: set[str]) -> Iterator[float]:
    for literal in config_literals(source, 1, len(source.lines)):
        if bare_name(literal.key) in names and any(map(_QUICK.search, words_around(literal))):
            yield literal.value


def words_around(literal: Literal) -> list[str]:
    """What says which scale a number in a config file is for: the file's name, and its headings."""
    above = literal.source.text[: literal.start].split("\n")
    return [literal.source.path.rpartition("/")[2], *_headings(above)]


def _headings(lines: list[str]) -> Iterator[str]:
    """The last of these lines, and the keys and the table that it stands under."""
    indent = len(lines[-1]) + 1
    for text in reversed([line.partition("#")[0] for line in lines]):
        if TABLE.match(text):
            yield text
            return
        if text.strip() and (depth := len(text) - len(text.lstrip())) < indent:
            indent = depth
            yield text
