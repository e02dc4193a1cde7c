"""This module decides whether a table is drafted as a time to an event, and what to ask of it."""

from dataclasses import replace

import numpy as np

from planner.checks.censoring import FollowUp, follow_ups, outcomes, seen_value
from planner.core.errors import InputError, PlanError
from planner.core.findings import Finding, note
from planner.core.target import Labels
from planner.core.words import listing
from planner.data.reading.distinct import Distinct
from planner.data.reading.header import fold
from planner.data.reading.naming import unknown_column
from planner.study.drafting.examples import NO_EVENT
from planner.study.drafting.table import Opened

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
    return replace(opened, target=pair.time, event=pair.event)


def event_counts(opened: Opened) -> dict[str, int]:
    return outcomes(opened.table.frame[opened.event].to_numpy())


def stated_positive(opened: Opened) -> str | None:
    """There is none where only the student knows which value means the event."""
    return seen_value(opened.event, opened.table.frame[opened.event].to_numpy())


def provisional_labels(opened: Opened) -> Labels:
    """These only shape the draft. Where the event's value is open, the rarer one stands in."""
    counts, frame = event_counts(opened), opened.table.frame
    seen = stated_positive(opened) or min(counts, key=counts.__getitem__)
    cells = Distinct.of_values(frame[opened.event].to_numpy()).stripped()
    flags = [fold(cell) == fold(seen) if cell else np.nan for cell in cells.cells]
    return np.column_stack([cells.by_row(flags, np.float64), frame[opened.target]])


def what_was_found(opened: Opened) -> Finding:
    message = (
        f'It takes "{opened.target}" for the time to an event, and "{opened.event}" for whether '
        "that was seen."
    )
    if seen := stated_positive(opened):
        fix = f'It takes "{seen}" to mean that it was. If not, change data.positive.'
    else:
        values = listing(f'"{value}"' for value in event_counts(opened))
        fix = f"Which of {values} means that it was? Say so under data.positive."
    fix += f"\nIf this is no study of survival, run init again with --event {NO_EVENT} --overwrite."
    return note("data.events", "data.event", message, fix)
