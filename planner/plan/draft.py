"""This module loads a draft so that all of its errors show at once."""

import copy
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from planner.core.errors import InputError, PlanError
from planner.core.findings import Finding, closest, error
from planner.plan import rules, yaml_text
from planner.plan.default_tests import USUAL, DefaultTests
from planner.plan.messages import dotted, explain, section_at
from planner.plan.schema import Plan
from planner.plan.variants import Location, Scope, gathered, plain_field, plain_location

MARK = "<TODO"

# Stand-ins that let the checks of columns, labels and steps go on past a broken key.
_STAND_INS: dict[Location, Any] = {
    ("question",): "?",
    ("seed",): 0,
    ("metric", "why"): "?",
    ("success",): {"min_gain": 0},
    ("success", "min_gain"): 0,
    ("success", "margin"): 0.01,
}
_WORDS_OR_CRITERION = re.compile(
    r"question|seed|metric\.why|success(\.(min_gain|margin))?|(people|accept)(\..*)?"
    r"|data\.(source|prior_exposure)|.*\.(name|description)"
)


def can_wait(problem: Finding) -> bool:
    """This is a mark without which the data can still be read and split, and models be fitted."""
    field = plain_field(problem.field)
    return problem.code == "plan.unfinished" and _WORDS_OR_CRITERION.fullmatch(field) is not None


@dataclass(frozen=True)
class Draft:
    source: str
    lines: dict[str, int]
    nearest_plan: Plan | None
    """This is the plan itself, or where there are problems as much of it as was understood."""
    problems: tuple[Finding, ...]
    values: dict[str, Any] | None = None
    """The plan was made from these. None means that its tests are settled for good."""
    defaults: DefaultTests = USUAL

    def under(self, defaults: DefaultTests) -> "Draft":
        """This is the same draft, with other defaults for the tests that it does not name."""
        if self.values is None or self.nearest_plan is None or defaults == self.defaults:
            return self
        plan = Plan.model_validate(copy.deepcopy(self.values), context=defaults)
        return replace(self, nearest_plan=plan, defaults=defaults)

    @property
    def plan(self) -> Plan:
        if self.problems or self.nearest_plan is None:
            raise PlanError(self.problems)
        return self.nearest_plan

    def located(self, findings: Iterable[Finding]) -> tuple[Finding, ...]:
        return tuple(f if f.place else replace(f, place=self._place(f.field)) for f in findings)

    def _place(self, field: str) -> str:
        while field and field not in self.lines:
            field = field.rpartition(".")[0]
        return f"{self.source}:{self.lines[field]}" if field else self.source


def load_draft(path: Path, source: str) -> Draft:
    """`source` is the path as the user gave it, for messages."""
    if not path.is_file():
        raise InputError(f"There is no plan at {source}.\nWrite one with: planner init")
    with path.open("rb") as file:
        document = yaml_text.load(file.read(yaml_text.PLAN_LIMITS.size + 1), source)
    if not isinstance(document.value, dict):
        message = "This is not a plan: it holds no keys such as question and data."
        raise PlanError([Finding("plan.syntax", "error", message, place=source)])
    values = copy.deepcopy(document.value)
    plan, problems = _validate(values)
    lines = {".".join(keys): line for keys, line in document.lines.items()}
    draft = Draft(source, lines, plan, (), values)
    return replace(draft, problems=draft.located([*document.problems, *problems]))


def _validate(values: dict[str, Any]) -> tuple[Plan | None, list[Finding]]:
    """Each fault is reported and mended or dropped, and validation repeats for what it hid."""
    problems, mended = [], set()
    for location in list(_marks(values, ())):
        field = dotted(location)
        fix = f"Replace the {MARK} ...> mark with your own answer."
        problems.append(error("plan.unfinished", field, f"{field} is still to be written.", fix))
        mended.add(_mend(values, location))
    # A value that has lost its only part, such as a step's settings, is no fault of its own.
    emptied = {location[:-1] for location in mended}
    while True:
        try:
            plan = Plan.model_validate(values)
        except ValidationError as invalid:
            fresh = [e for e in invalid.errors() if e["loc"] not in mended]
            if not fresh:
                return None, problems
            renamed = {_rename(values, e) for e in fresh}
            for problem in fresh:
                if problem["loc"] in renamed:
                    continue
                if problem["loc"] not in emptied:
                    problems.append(explain(problem))
                mended |= {problem["loc"], _mend(values, problem["loc"])}
        else:
            # A dropped key breaks rules of its own section, which would only repeat the fault.
            damaged = {dotted(location[:-1] or location) for location in mended if location}
            damaged |= {"splits"} if ("data", "files") in emptied else set()
            return plan, problems + [
                broken
                for broken in _broken_rules(plan)
                if not any(f"{broken.field}.".startswith(f"{section}.") for section in damaged)
            ]


def _broken_rules(plan: Plan) -> list[Finding]:
    plans = plan.plain_plans()
    evaluated = [(scope, plain) for scope, plain in plans if not plain.datasets]
    found = [(scope, broken) for scope, plain in evaluated for broken in rules.findings(plain)]
    return gathered(found, len(evaluated)) + list(dict.fromkeys(_pending_elsewhere(plans)))


def _pending_elsewhere(plans: list[tuple[Scope, Plan]]) -> Iterator[Finding]:
    for scope, plain in plans:
        fields = [f"{field}.pending" for field, m in plain.stated_models().items() if m.pending]
        if plain.data.pending:
            fields.insert(0, "data.pending")
        for field in fields:
            if scope.field(field) != field or (scope.dataset and field == "data.pending"):
                message = "Only the top level's one table, and its models, can be pending."
                fix = "Lock when this exists, or add it with planner amend before the first run."
                yield error("plan.conflict", scope.field(field), message, fix)


def _marks(value: Any, location: Location) -> Iterator[Location]:
    if isinstance(value, str) and MARK in value:
        yield location
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _marks(item, (*location, key))


def _holder(values: dict[str, Any], location: Location) -> tuple[dict[Any, Any], Location]:
    """This finds the innermost mapping on the way to `location`, and the location of its key."""
    holder, reached = values, location[:1]
    current: Any = values
    for depth, part in enumerate(location):
        if isinstance(current, dict) and not (isinstance(part, int) and part not in current):
            holder, reached, current = current, location[: depth + 1], current.get(part)
        elif isinstance(current, list) and isinstance(part, int) and part < len(current):
            current = current[part]
    return holder, reached


def _rename(values: dict[str, Any], problem: ErrorDetails) -> Location | None:
    """A misspelt key's value moves to the key that was meant, and that key is returned."""
    if problem["type"] != "extra_forbidden":
        return None
    location = problem["loc"]
    holder, reached = _holder(values, location)
    meant = closest(str(location[-1]), section_at(plain_location(location)[:-1]).model_fields)
    if meant is None or meant in holder or reached != location:
        return None
    holder[meant] = holder[location[-1]]
    return (*location[:-1], meant)


def _mend(values: dict[str, Any], location: Location) -> Location:
    holder, reached = _holder(values, location)
    if (plain := plain_location(reached)) in _STAND_INS:
        holder[reached[-1]] = copy.deepcopy(_STAND_INS[plain])
    elif reached:
        holder.pop(reached[-1], None)
    return reached
