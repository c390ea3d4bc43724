"""Finds values that are computed or passed in, and then dropped."""

import ast
from collections.abc import Callable, Collection, Iterator

from paperlathe_coder.python.marks import statements_in
from paperlathe_coder.python.operators import is_message
from paperlathe_coder.python.source import Function, last_name
from paperlathe_coder.python.statements import statements_under
from paperlathe_coder.python.structure import Structure, parameters_of, read_by, written_by

WasExecuted = Callable[[ast.stmt], bool]
_WORKED_OUT = (ast.BinOp, ast.Call, ast.Compare, ast.BoolOp, ast.IfExp, ast.ListComp, ast.DictComp)


def unread_parameters(function: Function, structure: Structure) -> list[str]:
    if _reads_its_scope(function) or _has_imposed_signature(function, structure):
        return []
    read = {name for statement in statements_under(function) for name in read_by(statement)}
    names = (node for node in ast.walk(function) if isinstance(node, ast.Name))
    read |= {name.id for name in names if isinstance(name.ctx, ast.Del)}
    return [n for n in parameters_of(function) if n not in read and not _is_incidental(n)]


def _reads_its_scope(function: Function) -> bool:
    calls = (node for node in ast.walk(function) if isinstance(node, ast.Call))
    return any(last_name(call) in ("locals", "vars") for call in calls)


def dropped_terms(
    function: Function, structure: Structure, spare: Collection[str] = ()
) -> Iterator[str]:
    """Arguments and results that nothing reads. No mutant can show a term that is not there."""
    if _reads_its_scope(function):
        return
    for name in unread_parameters(function, structure):
        if name not in spare:
            yield f"`{function.name}` never uses its argument `{name}`"
    body, nodes = list(statements_under(function)), list(ast.walk(function))
    mentioned = {
        n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Store)
    }
    shared = {name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names}
    for statement in body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                is_idle = name not in mentioned | shared and not _is_incidental(name)
                if is_idle and isinstance(value, _WORKED_OUT):
                    yield f"`{function.name}` computes `{name}` and never uses it"
            case ast.For(target=ast.Name(id=name), iter=items):
                is_count = "range" in ast.unparse(items) and name != "seed"
                if name not in mentioned and not (is_count or _is_incidental(name)):
                    yield f"`{function.name}` loops over `{name}` and never uses it"
    if owner := structure.class_of(function):
        for name in _idle_attributes(owner, structure):
            yield f"`{owner.name}` sets `{name}` and never uses it"


def _idle_attributes(owner: ast.ClassDef, structure: Structure) -> Iterator[str]:
    """Layers, learned weights and options that an object keeps, and that nothing reads."""
    for builder in structure.methods(owner, "__init__"):
        body = list(statements_under(builder))
        for statement in body:
            match statement:
                case ast.Assign(targets=[ast.Attribute(value=ast.Name(id="self"), attr=name)]):
                    value = statement.value
                    is_layer = isinstance(value, ast.Call) and last_name(value)[:1].isupper()
                    is_option = isinstance(value, ast.Name) and not any(
                        value.id in read_by(other) for other in body if other is not statement
                    )
                    if (is_layer or is_option) and not _is_ever_read(name, structure):
                        yield f"self.{name}"


def _is_ever_read(attribute: str, structure: Structure) -> bool:
    reads = (read for read in structure.reads.get(attribute, []) if isinstance(read, ast.Attribute))
    readers = {getattr(structure.function_of(read), "name", "") for read in reads}
    is_named = attribute in structure.texts or _is_incidental(attribute.lstrip("_"))
    return is_named or bool(readers - {"reset_parameters", "extra_repr", "__repr__"})


def _is_incidental(name: str) -> bool:
    return name.startswith("_") or name in ("ctx", "device", "dtype", "rng", "generator", "verbose")


def _has_imposed_signature(function: Function, structure: Structure) -> bool:
    """One of several that are called alike, such as a callback or a method that others share."""
    is_passed = not all(map(structure.call_of, structure.references(function)))
    names = parameters_of(function)
    has_twin = any(
        other is not function and parameters_of(other) == names
        for other in structure.functions[function.name]
    )
    is_special = function.name.startswith("__") and function.name not in ("__init__", "__call__")
    return is_passed or has_twin or is_special


def dropped_result(function: Function, structure: Structure, ran: WasExecuted) -> ast.stmt | None:
    """A call of the function, if every call that the program makes throws the result away."""
    body = list(statements_under(function))
    has_result = any(isinstance(each, ast.Return) and each.value for each in body)
    if not has_result or _has_effects(function, body):
        return None
    calls = [name for name in structure.references(function) if _is_live(name, structure, ran)]
    statements = [structure.statement_of(name) for name in calls]
    is_dropped = all(
        (call := structure.call_of(name)) and _is_dropped(call, structure, ran) for name in calls
    )
    return statements[0] if statements and is_dropped else None


def is_dead(statement: ast.stmt, structure: Structure, ran: WasExecuted) -> bool:
    """Whether a statement only sets variables that nothing reads before they are set again."""
    function = structure.function_of(statement)
    if function is None or not isinstance(statement, ast.Assign | ast.AnnAssign):
        return False
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    parts = [part for target in targets for part in getattr(target, "elts", [target])]
    if any(isinstance(node, ast.Global | ast.Nonlocal) for node in ast.walk(function)):
        return False
    return all(
        isinstance(part, ast.Name) and not _is_read(part.id, statement, function, structure, ran)
        for part in parts
    )


def _is_live(name: ast.AST, structure: Structure, ran: WasExecuted) -> bool:
    return ran(structure.statement_of(name))


def _has_effects(function: Function, body: list[ast.stmt]) -> bool:
    """Whether it may change what it is given, so that calling it is enough."""
    given = set(parameters_of(function))
    for statement in body:
        match statement:
            case ast.Expr(value=ast.Call() as call) if not is_message(call):
                if last_name(call) != "append" or given & written_by(statement):
                    return True
        stores = (n for n in ast.walk(statement) if isinstance(getattr(n, "ctx", 0), ast.Store))
        in_place = isinstance(statement, ast.AugAssign) and given & written_by(statement)
        if in_place or any(isinstance(n, ast.Attribute | ast.Subscript) for n in stores):
            return True
    return False


def _is_dropped(call: ast.Call, structure: Structure, ran: WasExecuted) -> bool:
    for parent in structure.ancestors(call):
        if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Mult):
            if any(getattr(side, "value", None) == 0 for side in (parent.left, parent.right)):
                return True
        elif isinstance(parent, ast.stmt):
            return isinstance(parent, ast.Expr) or is_dead(parent, structure, ran)
        elif not isinstance(parent, ast.BinOp | ast.UnaryOp | ast.Subscript | ast.Tuple):
            return False
    return False


def _is_read(
    name: str, statement: ast.stmt, function: Function, structure: Structure, ran: WasExecuted
) -> bool:
    parent = structure.parent[statement]
    blocks = (getattr(parent, field, []) for field in ("body", "orelse", "finalbody"))
    block = next((each for each in blocks if statement in each), [statement])
    for later in block[block.index(statement) + 1 :]:
        if any(_reads(name, each, ran) for each in _all_in(later)):
            return True
        if any(isinstance(each, ast.Break | ast.Continue) for each in _all_in(later)):
            break
        if isinstance(later, ast.Assign) and name in map(ast.unparse, later.targets):
            return False
    around = [up for up in structure.ancestors(statement) if isinstance(up, ast.For | ast.While)]
    first = min([statement.lineno + 1, *(loop.lineno for loop in around)])
    return any(
        _reads(name, each, ran)
        and (each.lineno >= first or structure.function_of(each) is not function)
        for each in _all_in(function)
    )


def _reads(name: str, statement: ast.stmt, ran: WasExecuted) -> bool:
    changes = name in written_by(statement) and name not in map(
        ast.unparse, getattr(statement, "targets", [])
    )
    return ran(statement) and (name in read_by(statement) or changes)


def _all_in(statement: ast.stmt) -> Iterator[ast.stmt]:
    yield statement
    for inner in statements_in(statement):
        yield from _all_in(inner)
