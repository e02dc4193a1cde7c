import dataclasses
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
from pydantic import BaseModel

from planner.core.digests import digest, with_lf
from planner.plan.schema import Plan
from planner.record import format1, format2
from planner.record.contents import StoredResult
from planner.record.events import Event
from planner.record.formats import FORMAT, from_stored, stored_type, to_stored
from planner.record.lock import LockContent

EVENTS = get_args(get_args(Event)[0])
LIVE = {"Lock": LockContent, "EvaluationResult": StoredResult} | {e.__name__: e for e in EVENTS}


def paths(hint, above=""):
    """Every field inside a type, however deep."""
    if isinstance(hint, type) and issubclass(hint, BaseModel) and hint is not Plan:
        fields = {name: field.annotation for name, field in hint.model_fields.items()}
    elif dataclasses.is_dataclass(hint):
        fields = get_type_hints(hint)
    else:
        return {above}.union(*(paths(part, above) for part in get_args(hint)))
    return {above}.union(*(paths(part, f"{above}.{name}") for name, part in fields.items()))


def test_format_1_is_never_edited():
    assert (
        digest(with_lf(Path(format1.__file__).read_bytes()))
        == "sha256:d829d0305d3b02bc7fa2d0a06ed65db0a88491664d39956842d01ae7ce28e007"
    )


def test_format_2_is_never_edited():
    assert (
        digest(with_lf(Path(format2.__file__).read_bytes()))
        == "sha256:8265447c980b7f64c1890926a394aa870d428780c96dbe76b5d91fe7acdfb3ce"
    )


@pytest.mark.parametrize("name", LIVE)
def test_the_newest_format_has_a_place_for_every_live_field(name):
    assert paths(LIVE[name]) - paths(stored_type(name, FORMAT)) == set()


def test_a_field_of_format_2_reaches_every_place_of_its_type_and_none_of_format_1(monkeypatch):
    class ComparisonV2(format1.ComparisonV1):
        wins: int = 0

    monkeypatch.setattr(format2, "ComparisonV2", ComparisonV2, raising=False)
    stored_type.cache_clear()
    try:
        new, old = (paths(stored_type("Verdict", format)) for format in (2, 1))
    finally:
        stored_type.cache_clear()
    assert {".corrected_comparison.wins", ".secondary_comparisons.comparison.wins"} <= new - old


def test_a_field_of_a_later_format_is_refused_in_an_earlier_one():
    seen = {"study": "pilot", "how": "scored", "rows": 9, "evaluation": "external"}
    assert from_stored("Exposure", to_stored("Exposure", seen), 2)["evaluation"] == "external"
    with pytest.raises(ValueError, match="evaluation"):
        from_stored("Exposure", seen, 1)
