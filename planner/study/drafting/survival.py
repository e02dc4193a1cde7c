"""This module decides whether a table is drafted as a time to an event, and what to ask of it."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.checks.censoring import FollowUp, follow_ups, outcomes, seen_value
from planner.core.errors import InputError, PlanError
from planner.core.findings import note
from planner.core.words import listing
from planner.data.reading.distinct import Distinct
from planner.data.reading.header import fold
from planner.data.reading.naming import unknown_column
from planner.plan.data_schema import Data
from planner.study.drafting.examples import NO_EVENT
from planner.study.drafting.table import FoundTarget, Opened

_MOST_OUTCOMES = 8


def with_event(opened: Opened, event: str | None, *, required: bool = False) -> Opened:
    """Where the table holds times to an event, the result has the time as its target."""
    columns = {str(name): cells.to_numpy() for name, cells in opened.table.frame.items()}
    if event == NO_EVENT and event not in columns:
        return opened
    if event is None:
        pairs = follow_ups(columns, opened.target)
    elif named := [name for name in columns if fold(name) == fold(event)]:
        pairs = [FollowUp(opened.target, event if event in named else named[0])]
    else:
        raise PlanError([unknown_column("data.event", event, list(columns))])
    if len(pairs) > 1:
        each = "".join(f'\n  --target "{pair.time}" --event "{pair.event}"' for pair in pairs)
        raise InputError(
            f"The data seems to hold times to an event, and several columns may belong to "
            f'"{opened.target}".\nSay which, or give --event {NO_EVENT} if none does:{each}'
        )
    if not pairs and required:
        raise InputError(
            "init cannot tell which column says whether the event was seen.\n"
            "Name it with --event COLUMN, and the time with --target."
        )
    if not pairs:
        return opened
    (pair,) = pairs
    if opened.table.kinds[pair.time] != "number" or pair.time == pair.event:
        if fault := opened.table.faults.get(pair.time):
            raise PlanError([fault])
        raise InputError(f'"{pair.time}" holds no times.\nName the time with --target.')
    if not 0 < len(outcomes(columns[pair.event])) <= _MOST_OUTCOMES:
        raise InputError(
            f'"{pair.event}" does not hold one value for an event and one for a censored row.\n'
            "Name another column with --event."
        )
    found = _found(pair, columns[pair.time], columns[pair.event])
    return replace(opened, target=pair.time, found=found)


def _found(pair: FollowUp, times: NDArray[Any], events: NDArray[Any]) -> FoundTarget:
    """Where only the student knows which value means the event, the rarer one stands in."""
    counts, positive = outcomes(events), seen_value(pair.event, events)
    seen = positive or min(counts, key=counts.__getitem__)
    cells = Distinct.of_values(events).stripped()
    flags = [fold(cell) == fold(seen) if cell else np.nan for cell in cells.cells]
    labels = np.column_stack([cells.by_row(flags, np.float64), times])
    keys = {"task": "survival", "target": pair.time, "event": pair.event}
    if np.isnan(labels).any():
        keys["missing_target"] = "drop"
    message = (
        f'It takes "{pair.time}" for the time to an event, and "{pair.event}" for whether that '
        "was seen."
    )
    if positive:
        keys["positive"] = positive
        fix = f'It takes "{seen}" to mean that it was. If not, change data.positive.'
    else:
        values = listing(f'"{value}"' for value in counts)
        fix = f"Which of {values} means that it was? Say so under data.positive."
    fix += f"\nIf this is no study of survival, run init again with --event {NO_EVENT} --overwrite."
    question = note("data.events", "data.event", message, fix)
    return FoundTarget(Data.model_validate(keys), labels, counts, question)
