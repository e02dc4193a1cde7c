"""This module reads YAML 1.2 scalars with line numbers, on top of PyYAML's 1.1 parser."""

import math
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Any, ClassVar, NoReturn

import yaml

from planner.core.errors import PlanError
from planner.core.findings import Finding

KeyPath = tuple[str, ...]


@dataclass(frozen=True)
class Limits:
    size: int
    depth: int
    values: int
    """Values are counted after aliases are expanded."""


PLAN_LIMITS = Limits(size=1_000_000, depth=30, values=100_000)
LOCK_LIMITS = Limits(size=50_000_000, depth=40, values=5_000_000)

_TAG = "tag:yaml.org,2002:"
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)",
    "merge": r"<<",
}
_MOST_DIGITS = 400


# PyYAML may have been built without libyaml.
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}


class _Dumper(yaml.SafeDumper):
    """The dumper keeps the 1.1 resolvers too, so text is quoted for readers of either version."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


for _kind, _pattern in _SCALARS.items():
    for _side in (_Loader, _Dumper):
        _side.add_implicit_resolver(_TAG + _kind, re.compile(rf"(?:{_pattern})\Z"), None)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    return dumper.represent_scalar(_TAG + "str", text, style=None if text.isprintable() else '"')


def _represent_list(dumper: yaml.SafeDumper, items: Any) -> yaml.Node:
    short = all(not isinstance(i, dict | list | tuple) and len(str(i)) < 40 for i in items)
    return dumper.represent_sequence(_TAG + "seq", items, flow_style=short)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(list, _represent_list)
_Dumper.add_representer(tuple, _represent_list)


def dump(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


@dataclass
class ParsedYaml:
    source: str
    value: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[Finding] = field(default_factory=list)
    """These faults did not stop the reading."""


def load(text: bytes, source: str, limits: Limits = PLAN_LIMITS) -> ParsedYaml:
    reader = _Reader(ParsedYaml(source), limits)
    if len(text) > limits.size:
        reader.refuse(1, f"The file is larger than the limit of {limits.size:,} bytes.")
    try:
        reader.scan(text)
        root = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as problem:
        raise PlanError([_syntax_finding(problem, text, source)]) from None
    except yaml.reader.ReaderError as problem:
        line = text[: problem.position].count(b"\n") + 1
        message = f"This is not UTF-8 text: {problem.reason}."
        fix = "Save the plan as plain text in UTF-8."
        place = f"{source}:{line}"
        raise PlanError([Finding("plan.syntax", "error", message, fix, place=place)]) from None
    reader.document.value = None if root is None else reader.read(root, ())
    return reader.document


# The first that matches the lines at fault, or the parser's own words, gives the fix.
_SYNTAX_FIXES = {
    r"(?m)^ *\t": "Indent with spaces, not tabs.",
    "\u00a0": "Retype the no-break spaces that came with pasted text.",
    r"(?m)^```": "Remove the lines of backticks around the plan.",
    "mapping values": "Put text that holds a colon in quotation marks, and check the indentation.",
    "escape": "Use single quotation marks around text that holds a backslash.",
    "": "Check the indentation and the brackets.",
}


def _syntax_finding(problem: yaml.MarkedYAMLError, text: bytes, source: str) -> Finding:
    line = problem.problem_mark.line + 1 if problem.problem_mark else 1
    nearby = b"\n".join(text.splitlines()[max(line - 2, 0) : line]).decode(errors="replace")
    clues = f"{nearby}\n{problem.problem}"
    fix = next(fix for clue, fix in _SYNTAX_FIXES.items() if re.search(clue, clues))
    began = problem.context_mark
    context = f" ({problem.context}, from line {began.line + 1})" if began else ""
    message = f"This is not valid YAML: {problem.problem}{context}."
    return Finding("plan.syntax", "error", message, fix, place=f"{source}:{line}")


@dataclass
class _Reader:
    document: ParsedYaml
    limits: Limits
    values: int = 0

    def refuse(self, line: int, message: str) -> NoReturn:
        place = f"{self.document.source}:{line}"
        raise PlanError([Finding("plan.limit", "error", message, place=place)])

    def complain(self, mark: Any, message: str, fix: str) -> None:
        place = f"{self.document.source}:{mark.line + 1}"
        self.document.problems.append(Finding("plan.syntax", "error", message, fix, place=place))

    def check_depth(self, depth: int, mark: Any) -> None:
        if depth > self.limits.depth:
            self.refuse(mark.line + 1, f"Nesting passes the limit of {self.limits.depth} levels.")

    def scan(self, text: bytes) -> None:
        """The event stream is looked at first, since composing recurses and forgets tags."""
        depth = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            self.check_depth(depth, event.start_mark)
            if tag := getattr(event, "tag", None):
                message = f"The tag {tag.replace(_TAG, '!!')} is not allowed."
                self.complain(event.start_mark, message, "Remove it, or quote the text.")
        if self.document.problems:
            raise PlanError(self.document.problems)

    def read(self, node: yaml.Node, path: KeyPath, depth: int = 0) -> Any:
        self.values += 1
        self.check_depth(depth, node.start_mark)
        if self.values > self.limits.values:
            message = (
                f"With aliases expanded, it passes the limit of {self.limits.values:,} values."
            )
            self.refuse(node.start_mark.line + 1, message)
        self.document.lines.setdefault(path, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.read(n, (*path, str(i)), depth + 1) for i, n in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, path, depth + 1)
        return self.scalar(node)

    def mapping(self, node: yaml.MappingNode, path: KeyPath, depth: int) -> dict[Any, Any]:
        own: dict[Any, Any] = {}
        merged: dict[Any, Any] = {}
        for key_node, value_node in node.value:
            mark = key_node.start_mark
            if key_node.tag == _TAG + "merge":
                given = self.read(value_node, path, depth)
                for source in given if isinstance(given, list) else [given]:
                    if isinstance(source, dict):
                        merged = source | merged
                    else:
                        self.complain(mark, "Only a mapping can be merged with <<.", "")
            elif not isinstance(key_node, yaml.ScalarNode):
                self.complain(mark, "A key must be plain text.", "Check the brackets.")
            elif (key := self.scalar(key_node)) in own:
                first = self.document.lines.get((*path, str(key)), mark.line + 1)
                message = f'The key "{key}" appears twice, first on line {first}.'
                self.complain(mark, message, "Keep one of them.")
            else:
                self.document.lines[(*path, str(key))] = mark.line + 1
                own[key] = self.read(value_node, (*path, str(key)), depth)
        return merged | own

    def scalar(self, node: yaml.Node) -> Any:
        kind, text = node.tag.removeprefix(_TAG), node.value
        if kind == "null":
            return None
        if kind == "bool":
            return text.lower() == "true"
        if kind not in ("int", "float"):
            return unicodedata.normalize("NFC", text)
        if len(text) < _MOST_DIGITS and not text.lower().endswith(("inf", "nan")):
            if kind == "int":
                return int(text, 0 if text[:2] in ("0o", "0x") else 10)
            if math.isfinite(number := float(text)):
                return number
        self.complain(node.start_mark, f"{text[:20]} is not a finite number.", "Write a number.")
        return 0
