"""Python expressions are laid out on lines as a person would write them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

_WIDTH = 100
_INDENT = "    "


@dataclass(frozen=True)
class Brackets:
    """A call or a collection goes on one line if it fits, and otherwise takes several."""

    opening: str
    items: tuple["Expression", ...]
    closing: str
    is_tuple: bool = False


Expression = str | Brackets


def call(function: str, arguments: Iterable[Expression]) -> Brackets:
    return Brackets(f"{function}(", tuple(arguments), ")")


def after(prefix: str, expression: Expression) -> Expression:
    if isinstance(expression, str):
        return prefix + expression
    return replace(expression, opening=prefix + expression.opening)


def on_one_line(expression: Expression) -> str:
    if isinstance(expression, str):
        return expression
    items = ", ".join(map(on_one_line, expression.items))
    if expression.is_tuple and len(expression.items) == 1:
        items += ","
    return f"{expression.opening}{items}{expression.closing}"


def laid_out(expression: Expression, depth: int = 0) -> str:
    margin, line = _INDENT * depth, on_one_line(expression)
    if isinstance(expression, str) or len(margin + line) < _WIDTH:
        return margin + line
    lines: list[str] = []
    are_simple = all(isinstance(item, str) and "=" not in item for item in expression.items)
    for item in expression.items:
        if are_simple and lines and len(f"{lines[-1]} {item},") <= _WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(laid_out(item, depth + 1) + ",")
    return "\n".join([margin + expression.opening, *lines, margin + expression.closing])
