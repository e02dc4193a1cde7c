"""This module lists how two plans differ. It walks their values, so no new key can escape it."""

import re
from collections.abc import Iterator
from typing import Any

from planner.core.deviations import Deviation, Severity
from planner.core.rules import TODAY, Rules
from planner.plan.accepting import is_about_accept
from planner.plan.data_schema import DESCRIPTIVE_KEYS
from planner.plan.variants import plain_field

# A difference is major unless it is listed here.
_MINOR = re.compile(
    r"reproducibility(\..*)?"
    r"|people\.student"
    r"|test\.spread"
    rf"|data\.({'|'.join(DESCRIPTIVE_KEYS)})"
    r"|(candidate|baselines\.strong|baselines\.others\.\d+|ablations\.\d+)\.name"
    r"|.*\.choose_from\.\d+\.name"
    r"|(candidate|baselines\.strong|baselines\.others\.\d+|metric)\.concurrency"
    r"|slices\..*\.labels"
)
# Where the data lies and how it is spelled matter only if its values differ too.
_DATA_LOCATION = re.compile(r"data\.(folder|file|seal|files\.\w+|read\..*)")
# These may move too, but the rows are others where one comes or goes.
_OPTIONAL_FILE = re.compile(r"data\.(seal|files\.validation)")


def _severity(field: str, *values: Any) -> Severity:
    if any(isinstance(value, dict) for value in values):
        return "major"  # a whole slice, whatever its name ends in
    if None in values and _OPTIONAL_FILE.fullmatch(plain_field(field)):
        return "major"
    return "minor" if _MINOR.fullmatch(plain_field(field)) or locates_data(field) else "major"


def locates_data(field: str) -> bool:
    return bool(_DATA_LOCATION.fullmatch(plain_field(field)))


def compare_plans(
    planned: dict[str, Any], actual: dict[str, Any], rules: Rules = TODAY
) -> list[Deviation]:
    """The plans are given as `Plan.written_out` gives them."""
    differences = []
    for field, before, after in _of_plans(planned, actual):
        reworded = _is_wording(field, before, rules) and _is_wording(field, after, rules)
        severity = "minor" if reworded else _severity(field, before, after)
        differences.append(Deviation(field, before, after, severity))
    return differences


def _is_wording(field: str, value: Any, rules: Rules) -> bool:
    """It matters that a finding is accepted, but not in which words."""
    return rules.forgives_answers_to_findings and is_about_accept(field) and isinstance(value, str)


def major_values(value: Any, field: str = "", rules: Rules = TODAY) -> list[tuple[str, Any]]:
    """The result is equal for two plans between which `compare_plans` finds nothing major."""
    if isinstance(value, dict) or (value and _sections(value)):
        entries = value.items() if isinstance(value, dict) else enumerate(value)
        prefix = f"{field}." if field else ""
        pairs: list[tuple[str, Any]] = [(field, None)]
        for key, item in entries:
            pairs += major_values(item, f"{prefix}{key}", rules)
        return pairs
    if _is_wording(field, value, rules):
        return [(field, None)]
    return [(field, value)] if _severity(field) == "major" else []


def _of_plans(planned: dict[str, Any], actual: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """Each hypothesis is compared by itself, and their order counts."""
    top = ({k: v for k, v in plan.items() if k != "hypotheses"} for plan in (planned, actual))
    before, after = planned.get("hypotheses", {}), actual.get("hypotheses", {})
    for field, was, now in _differences("", *top):
        # `across` comes and goes with the further hypotheses, which are listed themselves.
        if field != "test.across" or not (
            bool(before) != bool(after) or {was, now} == {None, "bonferroni"}
        ):
            yield field, was, now
    for name in before | after:
        yield from _differences(f"hypotheses.{name}", before.get(name), after.get(name))
    if [name for name in before if name in after] != [name for name in after if name in before]:
        yield "hypotheses", list(before), list(after)


def _differences(field: str, before: Any, after: Any) -> Iterator[tuple[str, Any, Any]]:
    prefix = f"{field}." if field else ""
    if isinstance(before, dict) and isinstance(after, dict) and not _other_step(before, after):
        for key in before | after:
            if key in before and key in after:
                yield from _differences(f"{prefix}{key}", before[key], after[key])
            else:
                yield f"{prefix}{key}", before.get(key), after.get(key)
    elif _sections(before) and _sections(after) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _differences(f"{prefix}{index}", *pair)
    elif not _same(before, after):
        yield field, before, after


def _sections(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _other_step(before: dict[Any, Any], after: dict[Any, Any]) -> bool:
    """One name with its parameters swapped for another reads best as one difference."""
    named = all(len(side) == 1 and _sections(list(side.values())) for side in (before, after))
    return named and before.keys() != after.keys()


def _same(before: Any, after: Any) -> bool:
    """The types must be equal too, since Python holds 1, 1.0 and True to be equal."""
    if type(before) is not type(after):
        return False
    if isinstance(before, list):
        return len(before) == len(after) and all(map(_same, before, after))
    if isinstance(before, dict):
        return before.keys() == after.keys() and all(_same(before[k], after[k]) for k in before)
    return bool(before == after)
