"""Compares a module's code with its contract, name by name."""

import ast
import re
from collections.abc import Iterator, Sequence

Function = ast.FunctionDef | ast.AsyncFunctionDef
_LEFT_TO_SUBCLASSES = re.compile(r"NotImplementedError|abstract|does nothing|subclass", re.I)
"""How a contract says that a method is filled in by another module's class."""


def breaches(contract: ast.Module, code: ast.Module) -> list[str]:
    return list(_compare(contract.body, code.body, _definitions(code.body), ""))


def _definitions(body: Sequence[ast.stmt]) -> dict[str, ast.AST]:
    found: dict[str, ast.AST] = {}
    for node in body:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                found[node.name] = node
            case ast.Assign() | ast.AnnAssign():
                targets = node.targets if isinstance(node, ast.Assign) else [node.target]
                names = [n for target in targets for n in ast.walk(target)]
                found |= {name.id: node for name in names if isinstance(name, ast.Name)}
            case ast.Import() | ast.ImportFrom():
                found |= {alias.asname or alias.name: node for alias in node.names}
            case ast.If() | ast.Try():
                found |= _definitions([*node.body, *node.orelse])
    return found


def _compare(
    promised: Sequence[ast.stmt],
    written: Sequence[ast.stmt],
    module: dict[str, ast.AST],
    prefix: str,
) -> Iterator[str]:
    have = _definitions(written)
    if prefix:
        stores = (n for node in written for n in ast.walk(node) if isinstance(n, ast.Attribute))
        have = {n.attr: n for n in stores if isinstance(n.ctx, ast.Store)} | have
    for name, wanted in _definitions(promised).items():
        private = name.startswith("_") and not name.endswith("__")
        if private or isinstance(wanted, ast.Import | ast.ImportFrom):
            continue
        found = have.get(name)
        if found is None:
            yield f"`{prefix}{name}` is in the contract but not in the code."
        elif isinstance(wanted, Function) and isinstance(found, Function):
            may_be_empty = _is_abstract(found, prefix.rstrip("."), module) or (
                prefix and _LEFT_TO_SUBCLASSES.search(ast.unparse(wanted))
            )
            if _is_stub(found) and not may_be_empty:
                yield f"`{prefix}{name}` is a stub."
            elif _parameters(wanted) != _parameters(found):
                yield (
                    f"`{prefix}{name}` takes ({_parameters(found)}), "
                    f"but the contract says ({_parameters(wanted)})."
                )
        elif isinstance(wanted, ast.ClassDef) and isinstance(found, ast.ClassDef):
            is_protocol = any("Protocol" in ast.unparse(base) for base in found.bases)
            members = [] if is_protocol else wanted.body
            yield from _compare(members, _members(found, module), module, f"{name}.")


def _members(cls: ast.ClassDef, module: dict[str, ast.AST]) -> list[ast.stmt]:
    """Its body, after those of its bases in the same file."""
    bases = [module.get(ast.unparse(base)) for base in cls.bases]
    earlier = [b for b in bases if isinstance(b, ast.ClassDef) and b.lineno < cls.lineno]
    return [*(member for base in earlier for member in _members(base, module)), *cls.body]


def _parameters(function: Function) -> str:
    """Names, order and which are optional. Values of defaults are for the tests to judge."""
    args = function.args
    positional = [each.arg for each in args.posonlyargs + args.args]
    required = len(positional) - len(args.defaults)
    parts = [name if at < required else f"{name}=…" for at, name in enumerate(positional)]
    if args.vararg or args.kwonlyargs:
        parts.append(f"*{args.vararg.arg if args.vararg else ''}")
    for each, default in zip(args.kwonlyargs, args.kw_defaults, strict=True):
        parts.append(f"{each.arg}=…" if default else each.arg)
    return ", ".join([*parts, f"**{args.kwarg.arg}"] if args.kwarg else parts)


def _is_stub(function: Function) -> bool:
    return all(
        isinstance(node, ast.Pass)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.Raise) and "NotImplementedError" in ast.unparse(node))
        for node in function.body
    )


def _is_abstract(function: Function, owner: str, module: dict[str, ast.AST]) -> bool:
    """Declared so, or filled in by a subclass in the same file."""
    decorators = " ".join(map(ast.unparse, function.decorator_list))
    overridden = any(
        owner in map(ast.unparse, cls.bases) and function.name in _definitions(cls.body)
        for cls in module.values()
        if isinstance(cls, ast.ClassDef)
    )
    return overridden or "abstractmethod" in decorators or function.name == "__init__"
