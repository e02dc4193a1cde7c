"""The source says `if` where it means if, and binds a name with a statement."""

import ast
import re
from pathlib import Path

import pytest

import planner

SOURCE = Path(planner.__file__).parent
TESTS_OF_TRUTH = {"bool", "any", "all", "isinstance", "startswith", "endswith"}


def called(node):
    if not isinstance(node, ast.Call):
        return None
    return getattr(node.func, "id", None) or getattr(node.func, "attr", None)


def is_truth_value(node):
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.Not)
    if isinstance(node, ast.BoolOp):
        return any(map(is_truth_value, node.values))
    return isinstance(node, ast.Compare) or called(node) in TESTS_OF_TRUTH


def is_wording(node):
    """Tell words from padding such as `" "` or `[None]`, which may be repeated by a count."""
    if isinstance(node, ast.List | ast.Tuple):
        return any(map(is_wording, node.elts))
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return bool(re.search("[A-Za-z]", node.value))
    return isinstance(node, ast.JoinedStr)


def multiplies_by_truth(node):
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult)):
        return False
    sides = (node.left, node.right)
    if any(map(is_truth_value, sides)):
        return True
    return any(map(is_wording, sides)) and "len" not in map(called, sides)


def loops_over_one_item(node):
    if not isinstance(node, ast.comprehension | ast.For):
        return False
    items = node.iter.elts if isinstance(node.iter, ast.List | ast.Tuple) else []
    return len(items) == 1 and not isinstance(items[0], ast.Starred)


def tricks(source):
    nodes = ast.walk(ast.parse(source))
    return [ast.unparse(n) for n in nodes if multiplies_by_truth(n) or loops_over_one_item(n)]


@pytest.mark.parametrize(
    "line",
    [
        "text * bool(x)",
        "'s' * (n != 1)",
        "'stratified ' * flag",
        "['seed'] * flag",
        "(not x) * text",
        "[y for x in xs for y in [f(x)]]",
    ],
)
def test_each_trick_is_found(line):
    assert tricks(line)


@pytest.mark.parametrize("line", ["' ' * width", "['x'] * len(marks)", "n * (seeds or 1)"])
def test_padding_and_arithmetic_are_allowed(line):
    assert not tricks(line)


@pytest.mark.slow
def test_the_source_has_no_such_trick():
    found = [
        f"{path.relative_to(SOURCE)}: {trick}"
        for path in sorted(SOURCE.rglob("*.py"))
        for trick in tricks(path.read_text(encoding="utf-8"))
    ]
    assert found == []
