"""The public surface as lists of facts, of which a later release may add any and drop none.

At a release, `python -m tests.released.surface` adds the new facts to `surface.json`. Nothing takes
one out.
"""

import inspect
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path

from typer.main import get_command

import planner
from planner import Study
from planner.cli import app
from tests.released import terminal, tour
from tests.released.stored import edit

PINNED = Path(__file__).with_name("surface.json")
JSON_TYPES = {dict: "object", list: "array", str: "string", int: "integer", float: "number"}
JSON_TYPES |= {bool: "boolean", type(None): "null"}


def names():
    for name in planner.__all__:
        yield name
        for base in getattr(getattr(planner, name), "__mro__", ())[1:]:
            if base.__name__ in planner.__all__:
                yield f"{name} is a kind of {base.__name__}"


def methods():
    for name in ["__init__", *(name for name in dir(Study) if not name.startswith("_"))]:
        given = list(inspect.signature(getattr(Study, name)).parameters.values())
        if not (given and given[0].name == "self"):
            yield f"{name} needs no instance"
        given = [parameter for parameter in given if parameter.name != "self"]
        yield f"{name} requires [{', '.join(p.name for p in given if p.default is p.empty)}]"
        for position, parameter in enumerate(given):
            default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                yield f"{name}({parameter.name}{default})"
            if parameter.kind is not parameter.KEYWORD_ONLY:
                yield f"{name} takes {parameter.name} at position {position}"


def commands():
    group = get_command(app)
    for name, command in {"planner": group, **group.commands}.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        options = [p for p in command.params if p not in arguments]
        required = [option.opts[0] for option in options if option.required]
        # An argument may become optional, since every earlier call then still works.
        for count in range(sum(a.required for a in arguments), len(arguments) + 1):
            yield f"{name} requires {count} arguments and {required}"
        for position, argument in enumerate(arguments):
            yield f"{name} argument {position}, default {argument.default}"
        for option in options:
            takes = "" if option.is_flag else " VALUE..." if option.multiple else " VALUE"
            for flag in option.opts:
                yield f"{name} {flag}{takes}, default {option.default!r}"


def plan_keys():
    schema = Study.schema()

    def walk(node, path):
        if "$ref" in node:
            yield from walk(schema["$defs"][node["$ref"].rpartition("/")[2]], path)
        for choice in (*node.get("anyOf", ()), *node.get("oneOf", ()), *node.get("allOf", ())):
            yield from walk(choice, path)
        for word in node.get("enum", [node["const"]] if "const" in node else ()):
            yield f"{path[1:]} = {word}"
        for key, inner in node.get("properties", {}).items():
            yield f"{path}.{key}"[1:]
            yield from walk(inner, f"{path}.{key}")
        for kind, mark in (("items", "[]"), ("additionalProperties", ".*")):
            if isinstance(node.get(kind), dict):
                yield from walk(node[kind], path + mark)

    return walk(schema, "")


def shape(value, path):
    yield f"{path}: {JSON_TYPES[type(value)]}"
    if isinstance(value, list):
        for item in value:
            yield from shape(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from shape(item, f"{path}.{key}")


def json_keys():
    def demo():
        yield "demo"
        yield "schema"
        yield "lock"
        yield "lock absent.yaml"
        yield f"lock {tour.draft(seed='-1')}"
        tour.save(tour.table())
        # The error rates of this design were never measured.
        by_time = "{scheme: time, order_by: c, folds: 6}"
        yield f"check {tour.draft(splits=by_time, test='{method: wilcoxon}')}"

    for lines in (*tour.TOURS.values(), demo):
        with tempfile.TemporaryDirectory() as top, chdir(top):
            for line in lines():
                value, name = json.loads(terminal.planner(f"{line} --json").out), line.split()[0]
                if name == "schema":
                    value = {key: type(value[key])() for key in ("$schema", "properties", "type")}
                # These depend on the libraries that are installed.
                value.get("differing_versions", {}).clear()
                yield from shape(value, "(failure)" if "error" in value else name)


def attributes(result, value, path):
    """The JSON keys that can also be reached in Python, and how."""
    if isinstance(value, list):
        for item, plain in zip(result, value, strict=True):
            yield from attributes(item, plain, f"{path}[]")
    elif isinstance(value, dict) and isinstance(result, Mapping):
        for key in value:
            yield from attributes(result[key], value[key], f"{path}[]")
    elif isinstance(value, dict):
        for key in filter(lambda key: hasattr(result, key), value):
            yield f"{path}.{key}" + (" is a Path" * isinstance(getattr(result, key), Path))
            yield from attributes(getattr(result, key), value[key], f"{path}.{key}")


def calls():
    """Yields the name of each method, with what it returned."""
    tour.save(tour.table())
    study = Study(plan := tour.draft(**tour.FULL))
    yield "init", Study.init()
    yield "keygen", Study.keygen("key")
    yield "lock", study.lock()
    edit(plan, {"data.file": "data.csv"})
    yield "check", study.check()
    yield "bind", study.bind()
    yield "explore", study.explore(jobs=1)
    yield "rehearse", study.rehearse(jobs=1)
    edit(plan, {"baselines.others": [{"external": True}]})
    yield "status", study.status()
    yield "amend", study.amend("One more baseline.")
    yield "show", study.show(out="page.md")
    yield "request_changes", study.request_changes("Say why.")
    yield "approve", study.approve(key="key")
    yield "folds", study.folds(out="export")
    tour.fill_scores("export/scores.csv")
    yield "submit", study.submit("export/scores.csv")
    yield "run", study.run(jobs=1)
    yield "declare", study.declare("A new laptop.", reason="The old one broke.")
    yield "result", study.result()
    yield "reproduce", study.reproduce(jobs=1)
    yield "errors", study.errors()
    yield "report", study.report()
    yield "bundle", study.bundle("study.zip")
    yield "verify", study.verify()
    yield "log", study.log()
    yield "overview", Study.overview("plans")


def results():
    with tempfile.TemporaryDirectory() as top, chdir(top):
        for name, result in calls():
            yield from attributes(result, result.to_dict(), f"{name}()")
            if isinstance(result.text, str):
                yield f"{name}().text"
            if hasattr(result, "_repr_html_") and result._repr_html_():
                yield f"{name}() shows itself in a notebook"
            for frame in (each for each in dir(result) if each.endswith("_frame")):
                for column in getattr(result, frame)().columns:
                    yield f"{name}().{frame}() has {column}"


PARTS = {part.__name__: part for part in (names, methods, commands, plan_keys, json_keys, results)}

if __name__ == "__main__":
    pinned = json.loads(PINNED.read_bytes()) if PINNED.exists() else {}
    for name, part in PARTS.items():
        with tempfile.TemporaryDirectory() as os.environ["PLANNER_HOME"]:  # as each test has
            pinned[name] = sorted({*pinned.get(name, ()), *part()})
    PINNED.write_text(json.dumps(pinned, indent=1) + "\n", encoding="utf-8")
