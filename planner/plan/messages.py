"""This module words Pydantic's errors for a plan: the problem, the value found and the fix."""

from typing import Any, get_args

from pydantic_core import ErrorDetails

from planner.core.deviations import spell
from planner.core.findings import Finding, error, suggest
from planner.core.spelling import KEY_ROUTES, VALUE_ROUTES, route
from planner.core.values import PlanSection
from planner.plan.schema import Plan
from planner.plan.variants import MISPLACED, Location, plain_location

_EXPECTED = {
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "int_from_float": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "string_type": "one piece of text",
    "string_too_short": "some text",
    "tuple_type": "a list",
    "dict_type": "keys with values, indented below it",
    "model_type": "keys with values, indented below it",
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "less than {lt:.10g}",
    "less_than_equal": "at most {le:g}",
    "literal_error": "one of {expected}",
    "too_long": "at most {max_length} long",
    "too_short": "at least {min_length} long",
}


def dotted(location: Location) -> str:
    return ".".join(map(str, location))


def section_in(annotation: Any) -> type[PlanSection] | None:
    """This finds the section that a key holds, through any list, mapping or optional around it."""
    if isinstance(annotation, type) and issubclass(annotation, PlanSection):
        return annotation
    return next(filter(None, map(section_in, get_args(annotation))), None)


def section_at(location: Location) -> type[PlanSection]:
    section: type[PlanSection] = Plan
    for part in location:
        if key := section.model_fields.get(str(part)):
            section = section_in(key.annotation) or section
    return section


def explain(problem: ErrorDetails) -> Finding:
    location, kind = problem["loc"], problem["type"]
    field = dotted(location)
    if kind == MISPLACED:
        fault, fix = problem["msg"], problem["ctx"]["fix"]
        return error("plan.conflict", field, f"{field} cannot stand here: {fault}", f"{fix}.")
    location = plain_location(location)
    section = section_at(location[:-1])
    if kind in ("extra_forbidden", "invalid_key"):
        return error("name.key", field, f"{field} is not a plan key.", _right_key(location))
    if kind == "missing":
        fix = _how_to_add(section, str(location[-1]))
        return error("plan.missing_key", field, f"{field} is missing.", fix)
    found = spell(problem["input"])
    found = found if len(found) <= 60 else found[:57] + "..."
    if isinstance(problem["input"], str):
        found = f'"{found}"'
    if kind in _EXPECTED:
        rule = "it must be " + _EXPECTED[kind].format(**problem.get("ctx", {}))
    else:
        rule = str(problem["ctx"]["error"]) if kind == "value_error" else problem["msg"]
    return error("plan.invalid_value", field, f"{field} is {found}, but {rule}.", _hint(problem))


def _right_key(location: Location) -> str:
    key, here = str(location[-1]), section_at(location[:-1])
    if known := route(key, KEY_ROUTES):
        return known
    for name, field in Plan.model_fields.items():
        home = section_in(field.annotation)
        if home and home is not here and key in home.model_fields and len(location) == 1:
            return f"Indent it under {name}."
    if key in Plan.model_fields:
        return "It belongs at the top level; remove its indentation."
    return suggest(key, here.model_fields)


def _how_to_add(home: type[PlanSection], key: str) -> str:
    if key not in home.model_fields:
        return ""
    if section := section_in(home.model_fields[key].annotation):
        needed = [name for name, field in section.model_fields.items() if field.is_required()]
        return f"Add it, with {' and '.join(needed)} under it." if needed else "Add it."
    return f"Add it: {about}" if (about := home.about(key)) else "Add it."


def _hint(problem: ErrorDetails) -> str:
    given, kind = problem["input"], problem["type"]
    if kind == "literal_error" and isinstance(given, str):
        routes = VALUE_ROUTES.get(dotted(problem["loc"][-2:]))
        return suggest(given, problem["ctx"]["expected"].split("'")[1::2], routes=routes)
    if kind == "float_parsing":
        return "Write it with a decimal point and no unit, such as 0.05."
    if kind == "less_than" and problem["ctx"]["lt"] <= 1 < float(given) < 100:
        return f"For {given} percent, write {float(given) / 100:g}."
    if kind == "string_type" and isinstance(given, dict):
        return "Put text that holds a colon in quotation marks."
    if kind == "string_type" and problem["loc"][-2:] == ("metric", "primary"):
        return "Keep one, and list the others under metric.secondary."
    return ""
