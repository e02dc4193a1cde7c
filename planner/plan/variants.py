"""A plan with `hypotheses` or `datasets` stands for a plain plan for each evaluation."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import PydanticCustomError

from planner.core.descriptions import MAIN
from planner.core.findings import Finding

Values = dict[str, Any]
Location = tuple[str | int, ...]

SHARED = ("people", "accept", "reproducibility", "hypotheses")
"""These sections hold for the whole plan, and no hypothesis has its own."""
SHARED_IN_TEST = ("alpha", "across")
MISPLACED = "misplaced"
MERGED = ("data", "baselines")
"""These sections merge one level deep. Any other is replaced whole."""
_OF_THE_DESIGN = ("splits", "metric", "selection", "test", "success")
"""These sections may suit the top level, and not a hypothesis that inherits them."""


def evaluation_key(hypothesis: str, dataset: str | None) -> str:
    return hypothesis if dataset is None else f"{hypothesis}/{dataset}"


def hypothesis_of(key: str) -> str:
    return key.partition("/")[0]


def completed(given: Any) -> Any:
    """`data` may leave its required keys to the data sets, and then takes the first one's."""
    sets = given.get("datasets") if isinstance(given, dict) else None
    first = next(iter(sets.values()), None) if isinstance(sets, dict) else None
    if not isinstance(first, dict):
        return given
    required = {key: first[key] for key in ("task", "target") if key in first}
    return given | {"data": _merged(required, given.get("data") or {})}


def misplaced(datasets: Values | None, hypotheses: Values | None) -> list[Any]:
    """These faults would be lost in merging. They are given as the errors of a validation."""
    faults: dict[Location, tuple[str, str]] = {}
    for section, named in (("datasets", datasets), ("hypotheses", hypotheses)):
        for name in (name for name in named or () if "." in name or "/" in name):
            faults[section, name] = (
                "its name holds a dot or a slash.",
                "Write _ or - in its place",
            )
    for name, own in (hypotheses or {}).items():
        if name == MAIN:
            faults["hypotheses", name] = "that is the top level's name.", "Give it another"
        test = own["test"] if isinstance(own.get("test"), dict) else {}
        shared = [(key,) for key in SHARED if key in own]
        for key in [*shared, *(("test", key) for key in SHARED_IN_TEST if key in test)]:
            faults["hypotheses", name, *key] = "it holds for all.", "Move it to the top level"
    return [
        {
            "type": PydanticCustomError(MISPLACED, fault, {"fix": fix}),
            "loc": location,
            "input": None,
        }
        for location, (fault, fix) in faults.items()
    ]


def _merged(base: Any, own: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(own, dict)):
        return own
    return {key: value for key, value in (base | own).items() if value is not None}


def for_hypothesis(top: Values, own: Values) -> Values:
    values = {key: value for key, value in top.items() if key not in ("hypotheses", "question")}
    for key, section in own.items():
        if key in SHARED:
            continue  # `misplaced` refuses it
        if key in MERGED:
            section = _merged(top.get(key), section or {})
        elif key == "test" and isinstance(test := top.get("test") or {}, dict):
            shared = {name: test.get(name) for name in SHARED_IN_TEST}
            section = _merged(section or {}, shared)
        values[key] = section
    if "test" not in own and own.keys() - {"question"} and isinstance(values.get("test"), dict):
        # The spread was measured for the top level's metric, models and rows.
        values["test"] = {key: each for key, each in values["test"].items() if key != "spread"}
    return values


def for_dataset(hypothesis: Values, own: Values) -> Values:
    """A data set is only described by its own comparison, so it gets its scheme's default test."""
    values = {k: v for k, v in hypothesis.items() if k not in ("hypotheses", "datasets")}
    test = _merged(hypothesis.get("test") or {}, {"method": None})
    return values | {"data": _merged(hypothesis.get("data"), own or {}), "test": test}


def restated(own: Values, resolved: Values, top: Values) -> Values:
    """The lock holds a hypothesis as its own sections, with their defaults written out."""

    def test_of(values: Values) -> Values:
        return {key: value for key, value in values["test"].items() if key not in SHARED_IN_TEST}

    stated = {key: resolved.get(key) for key in (*resolved, *own) if key in own}
    for key in (key for key in MERGED if key in own):
        stated[key] = only(own[key] or {}, resolved[key])
    # Another scheme has another default test, which must not be taken for the top level's.
    if "test" in own or test_of(resolved) != test_of(top):
        stated["test"] = test_of(resolved)
    return stated


def only(keys: Iterable[str], section: Values) -> Values:
    return {key: section.get(key) for key in sorted(keys)}


def plain_location(location: Location) -> Location:
    """This is where a key of a hypothesis or a data set would stand in a plan with neither."""
    if location[:1] == ("hypotheses",) and len(location) > 2:
        location = location[2:]
    if location[:1] == ("datasets",) and len(location) > 2:
        # What was found in a data set's rows is named `datasets.NAME.data.values`.
        location = location[2:] if location[2] == "data" else ("data", *location[2:])
    return location


def plain_field(field: str) -> str:
    return ".".join(map(str, plain_location(tuple(field.split(".")))))


def within(key: str, field: str) -> str:
    """This names the field of a difference that only one evaluation has, such as `data.values`."""
    hypothesis, _, dataset = key.partition("/")
    field = f"datasets.{dataset}.{field}" if dataset else field
    return field if hypothesis == MAIN else f"hypotheses.{hypothesis}.{field}"


def states(own: Mapping[str, Any], field: str) -> bool:
    """A hypothesis states a field if it does not take that field from the top level."""
    section, _, rest = field.partition(".")
    key = rest.partition(".")[0]
    if section in MERGED and key:
        return key in (own.get(section) or {})
    shared = section == "test" and key in SHARED_IN_TEST
    return section == "question" or (section in own and not shared)


@dataclass(frozen=True)
class Scope:
    """A scope says where one evaluation stands in the plan as it is written."""

    hypothesis: str = MAIN
    own: Mapping[str, Any] | None = None
    """A further hypothesis states these sections itself."""
    dataset: str | None = None
    own_data: Mapping[str, Any] | None = None

    @property
    def key(self) -> str:
        return evaluation_key(self.hypothesis, self.dataset)

    @property
    def name(self) -> str:
        """The name is empty for the top level."""
        parts = [] if self.hypothesis == MAIN else [f'hypothesis "{self.hypothesis}"']
        return ", ".join(parts + ([] if self.dataset is None else [f'data set "{self.dataset}"']))

    def field(self, plain: str) -> str:
        """This is where the written plan states a field of the plain plan."""
        section, _, rest = plain.partition(".")
        key = rest.partition(".")[0]
        if self.dataset is not None and section == "data":
            if key in (self.own_data or {}):
                plain = f"datasets.{self.dataset}.{rest}"
            elif not key:
                plain = f"datasets.{self.dataset}"
        if self.own is not None and states(self.own, plain):
            return f"hypotheses.{self.hypothesis}.{plain}"
        return plain

    def finding(self, plain: Finding) -> Finding:
        if not self.name:
            return plain
        message = f"In {self.name}: {plain.message}"
        field, fix = self.field(plain.field), plain.fix
        section = plain.field.partition(".")[0]
        inherited = self.own is not None and field == plain.field and section in _OF_THE_DESIGN
        if inherited and plain.severity == "error":
            fix += f" To change it there alone, state {section} under hypotheses.{self.hypothesis}."
        return replace(plain, field=field, message=message, fix=fix.lstrip())


def gathered(found: Iterable[tuple[Scope, Finding]], evaluations: int) -> list[Finding]:
    """What holds for the top level, or for every evaluation alike, is said once."""
    scopes: dict[Finding, list[Scope]] = {}
    for scope, finding in found:
        scopes.setdefault(finding, []).append(scope)
    said: list[Finding] = []
    for finding, where in scopes.items():
        inherited = [scope for scope in where if scope.field(finding.field) == finding.field]
        keys = {scope.key for scope in inherited}
        if inherited and (MAIN in keys or len(keys) == evaluations):
            said.append(finding)
            where = [scope for scope in where if scope not in inherited]
        said += dict.fromkeys(scope.finding(finding) for scope in where)
    return said
