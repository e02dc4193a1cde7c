"""This module finds the source of a function or class that a student defined in a cell."""

import ast
import builtins
import inspect
import linecache
import symtable
import sys
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import FunctionType
from typing import Any

from planner.core.environment import is_exempt, is_installed

_Node = ast.FunctionDef | ast.ClassDef | ast.Lambda


@dataclass(frozen=True)
class CellSource:
    source: str
    needed_at_once: list[str]
    """Defining it looks these names up, as it does a base class or a default."""
    needed_when_called: list[str]
    scope: dict[str, Any]
    """This holds what each name means where it was defined."""


def is_from_library(module_name: str | None) -> bool:
    """An installed library has a version that the lock records. Other code has to be copied."""
    if module_name is None or module_name == "__main__":
        return False
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return is_exempt(module_name) or is_installed(file or "")


def definition_of(value: Any) -> CellSource | None:
    """The result is None where Python has kept no source, as at its plain prompt."""
    if isinstance(value, type):
        functions, source = list(_methods(value)), _class_source(value)
        scope = dict(vars(sys.modules.get(value.__module__, builtins)))
    else:
        functions, source, scope = [value], _function_source(value), {}
    if source is None:
        return None
    for function in functions:
        scope |= function.__globals__
    for function in functions:
        scope |= enclosed_values(function)
    if isinstance(value, type):
        scope = {base.__name__: base for base in value.__bases__} | scope
    at_once, when_called = list[str](), list[str]()
    for name, in_function in _global_names(symtable.symtable(source, "<cell>", "exec")):
        if name in scope or not hasattr(builtins, name):
            (when_called if in_function else at_once).append(name)
    return CellSource(source, sorted(set(at_once)), sorted(set(when_called)), scope)


def enclosed_values(function: FunctionType) -> dict[str, Any]:
    """These are the variables that it takes from the function in which it was defined."""
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # The variable has no value yet.
            values[name] = cell.cell_contents
    return values


def _global_names(table: symtable.SymbolTable, inside: bool = False) -> Iterator[tuple[str, bool]]:
    """This yields each name from outside, and whether only the body of a function needs it."""
    is_comprehension = table.get_name() in ("listcomp", "dictcomp", "setcomp", "genexpr")
    inside = inside or (isinstance(table, symtable.Function) and not is_comprehension)
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global() and symbol.get_name() != "__name__":
            yield symbol.get_name(), inside
    for child in table.get_children():
        yield from _global_names(child, inside)


def _methods(own_class: type) -> Iterator[FunctionType]:
    for member in vars(own_class).values():
        method: Any = member.fget if isinstance(member, property) else member
        function = inspect.unwrap(method)
        if isinstance(function, FunctionType) and linecache.getlines(function.__code__.co_filename):
            is_its_own = function.__qualname__.startswith(f"{own_class.__qualname__}.")
            if is_its_own and function.__globals__.get("__name__") == own_class.__module__:
                yield function


def _class_source(own_class: type) -> str | None:
    """A class does not know its cell, but its methods do."""
    method = next(_methods(own_class), None)
    if method:
        files, line = [method.__code__.co_filename], method.__code__.co_firstlineno
    else:
        module_file = getattr(sys.modules.get(own_class.__module__), "__file__", None)
        files, line = [module_file] if module_file else list(reversed(linecache.cache)), None
    for file in files:
        if is_installed(file) or own_class.__name__ not in (text := _text_of(file)):
            continue
        for node in reversed(_nodes(text)):
            is_named_so = isinstance(node, ast.ClassDef) and node.name == own_class.__name__
            if is_named_so and (line is None or node.lineno <= line <= (node.end_lineno or 0)):
                return _as_written(node, text)
    return None


def _function_source(function: FunctionType) -> str | None:
    code = function.__code__
    text = _text_of(code.co_filename)
    # Inner ones come first, since a lambda's body may hold another.
    for node in reversed(_nodes(text)):
        if _first_line(node) != code.co_firstlineno:
            continue
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            return _as_written(node, text)
        if isinstance(node, ast.Lambda) and code.co_name == "<lambda>" and _is_at(function, node):
            return ast.unparse(node)
    return None


def _is_at(function: FunctionType, node: ast.Lambda) -> bool:
    """A line may hold several lambdas. The instructions of each point into its own body."""
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    for line, last_line, column, last_column in function.__code__.co_positions():
        spans_text = line and last_line and column is not None and last_column
        if spans_text and start <= (line, column) and (last_line, last_column) <= end:
            return True
    return False


def _text_of(file: str) -> str:
    return "".join(linecache.getlines(file))


def _nodes(text: str) -> list[_Node]:
    try:
        return [node for node in ast.walk(ast.parse(text)) if isinstance(node, _Node)]
    except SyntaxError:
        return []


def _first_line(node: _Node) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def _as_written(node: _Node, text: str) -> str:
    """Comments are kept, unless taking the indentation away would change a string."""
    lines = text.split("\n")[_first_line(node) - 1 : node.end_lineno]
    source = textwrap.dedent("\n".join(lines))
    with suppress(SyntaxError):
        if ast.dump(ast.parse(source).body[0]) == ast.dump(node):
            return source
    return ast.unparse(node)
