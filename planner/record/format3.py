"""Format 3 stores these types otherwise than format 2.

A class `NameV3` takes the place of the earlier `Name` wherever that occurs, nested or not. So a new
field is a subclass with that field and its default, and a new event is a class named after it.
"""

from typing import Any

from pydantic import Field

from planner.record import format1 as v1
from planner.record import format2 as v2


class LockV3(v2.LockV2):
    wording: int = Field(default=2, ge=2)


class FoldsV3(v2.FoldsV2):
    all_groups: int | None = None
    group_example: tuple[str, ...] = ()


class MessageV3(v1.Stored):
    text: str
    code: str
    args: dict[str, Any]


class EvaluationResultV3(v1.EvaluationResultV1):
    messages: tuple[MessageV3, ...] = ()


class FindingV3(v1.FindingV1):
    blocks: bool = False


class CommentedV3(v1.EventV1):
    run: int
    by: str
    comment: str
    statement: str | None = None
    key: str = ""


class AnswersStoredV3(v1.EventV1):
    run: int
    answers: int


class LabelsReleasedV3(v2.LabelsReleasedV2):
    comment: str = ""


class ProfileV3(v1.Stored):
    rows: int
    names: tuple[int, ...]
    terms: str
    runs: tuple[int, ...] = ()


class SeenV3(v2.SeenV2):
    profile: ProfileV3 | None = None


class VerdictChangeV3(v1.Stored):
    hypothesis: str
    before: str | None
    after: str | None


class DeviationV3(v2.DeviationV2):
    put_back: bool = False
    run_before: int | None = None
    run_after: int | None = None
    verdicts: tuple[VerdictChangeV3, ...] = ()


class DataV3(v2.DataV2):
    time_step: str | None = None


class ModelV3(v1.ModelV1):
    outputs: str | None = None


class PowerV3(v1.Stored):
    detects: float | None = None
    rows_needed: int | None = None
    groups_needed: int | None = None
    basis: str | None = None
    statement: str = ""
    advice: str = ""


class EvaluationV3(v1.EvaluationV1):
    power: PowerV3 | None = None


class GapLevelV3(v1.Stored):
    label: str
    rows: int
    cases: int
    score: float | None
    interval: tuple[float, float] | None
    exempt: bool = False


class GapV3(v1.Stored):
    slice: str
    metric: str
    metric_label: str
    at_most: float
    difference: float | None
    interval: tuple[float, float] | None
    at_least: float | None
    level: float
    levels: tuple[GapLevelV3, ...]


class VerdictV3(v2.VerdictV2):
    gap: GapV3 | None = None
