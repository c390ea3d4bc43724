"""Shows code without its probes to whatever compiles it from source, as TorchScript does."""

import ast
import inspect
from typing import Any

PROBES = "_paperlathe"
_source_lines = inspect.getsourcelines


def hide_probes() -> None:
    vars(inspect)["getsourcelines"] = _source_lines_as_written


def _source_lines_as_written(code: Any) -> tuple[list[str], int]:
    lines, first = _source_lines(code)
    text = "".join(lines)
    if f"{PROBES}." not in text:
        return lines, first
    # A method is indented, and a string in it may not be, so it cannot be dedented.
    is_indented = text[0].isspace()
    try:
        tree = ast.parse(f"if True:\n{text}" if is_indented else text)
    except SyntaxError:  # A lambda's line may be the head of a block.
        return lines, first
    written = f"{ast.unparse(_WithoutProbes().visit(tree))}\n"
    return written.splitlines(keepends=True)[is_indented:], first


class _WithoutProbes(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        is_counter = ast.unparse(node).startswith(f"{PROBES}.ran[")
        return None if is_counter else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST | None:
        """A probe gives back its second argument, and the one that has none is a decorator."""
        self.generic_visit(node)
        is_probe = ast.unparse(node.func).startswith(f"{PROBES}.")
        return next(iter(node.args[1:]), None) if is_probe else node
