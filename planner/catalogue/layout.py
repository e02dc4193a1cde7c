"""Which columns each step of a model works on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from planner.catalogue.table import FROZEN, STEPS
from planner.core.descriptions import ColumnKind
from planner.core.patterns import expand

if TYPE_CHECKING:
    from planner.plan.model_schema import Step

READS_COLUMNS = ("tabular", "text", "dates", "embed", "pixels")
"""These are kinds of step that take the file's own columns, so that nothing can come before them.
"""

_TAKES: dict[str, tuple[ColumnKind, ...]] = {
    "text": ("text",),
    "embed": ("text", "file"),
    "pixels": ("file",),
    "dates": ("date",),
    "encoder": ("category", "text", "date"),
    "tabular": ("number", "category", "text", "date"),
}
"""This holds what a step without `columns` takes of the columns still free, in order of precedence.
"""


@dataclass(frozen=True)
class Lane:
    columns: tuple[str, ...]
    positions: tuple[int, ...]
    """These are the places of its steps in the model. Columns that pass through have none."""


@dataclass(frozen=True)
class Lanes:
    lanes: tuple[Lane, ...]
    """The lanes work side by side."""
    joint: tuple[int, ...]
    """These are the steps that then see all of the lanes' output. The last one predicts."""


def works_on_columns(step: "Step") -> bool:
    return step.columns is not None or STEPS[step.name].kind in _TAKES


def named_columns(step: "Step", features: Sequence[str]) -> tuple[str, ...]:
    """An ablation may have taken some of them away."""
    present = set(features)
    return tuple(name for name in expand(step.columns or (), features) if name in present)


def lay_out(
    steps: Sequence["Step"], kinds: Mapping[str, ColumnKind], features: Sequence[str]
) -> Lanes:
    """The steps must be in a valid order: those that work on columns come first."""
    leading = [step for step in steps if works_on_columns(step)]
    by_kind, unclaimed = _share_out(leading, kinds, features)
    lanes: list[Lane] = []
    for position, step in enumerate(leading):
        kind = STEPS[step.name].kind
        columns = by_kind[kind] if step.columns is None else named_columns(step, features)
        same = [n for n, lane in enumerate(lanes) if set(lane.columns) == set(columns)]
        if same and kind not in READS_COLUMNS:
            lane = lanes[same[-1]]
            lanes[same[-1]] = Lane(lane.columns, (*lane.positions, position))
        elif columns:
            lanes.append(Lane(tuple(dict.fromkeys(columns)), (position,)))
    if unclaimed:
        lanes.append(Lane(unclaimed, ()))
    return Lanes(tuple(lanes), tuple(range(len(leading), len(steps))))


def _share_out(
    steps: Sequence["Step"], kinds: Mapping[str, ColumnKind], features: Sequence[str]
) -> tuple[dict[str, tuple[str, ...]], tuple[str, ...]]:
    named = {column for step in steps for column in named_columns(step, features)}
    free = unnamed = tuple(name for name in features if name not in named)
    asking = {STEPS[step.name].kind for step in steps if step.columns is None}
    by_kind: dict[str, tuple[str, ...]] = {}
    for kind, takes in _TAKES.items():
        if kind not in asking:
            continue
        # Word counts, embeddings and pixels of one column may stand side by side.
        offered = unnamed if kind in FROZEN else free
        if asking <= {"text", "embed"} and not any(kinds[name] in takes for name in offered):
            # Short or repetitive texts are read as categories.
            takes = ("category",)
        by_kind[kind] = tuple(name for name in offered if kinds[name] in takes)
        free = tuple(name for name in free if kinds[name] not in takes)
    return by_kind, free
