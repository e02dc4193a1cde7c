"""These checks recognise a time to an event, with the column that says whether it was seen.

No values tell a follow-up time from any other quantity, so the names of the columns decide.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.checks.context import DataContext, PlanContext
from planner.core.findings import Finding, blocking, note, warning
from planner.core.words import counted
from planner.data.reading.distinct import Distinct

FEWEST_EVENTS = 10


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HAPPENED = _vocabulary(
    "event events observed dead death died deceased mortality recurred recurrence relapse relapsed "
    "progressed progression failed failure churn churned attrition dropout arrest arrested "
    "defaulted readmitted metastasis"
)
_DID_NOT_HAPPEN = _vocabulary("censored alive living survived")
_EITHER = _vocabulary("cens censor censoring cnsr fstat fustat delta os pfs dfs rfs dss efs pfi")
"""Files use these names with either coding. In some, `cens` is 1 where the event was seen."""
_BESIDE_EVENTS = _vocabulary("status vital patient is was has had flag indicator ind overall")
_SPANS = _vocabulary("time times t duration days week weeks months years hours")
_FOLLOW_UP = _vocabulary(
    "survival surv futime stime survtime rfstime lenfol followup follow fu tte lifetime"
)
_BESIDE_TIMES = _vocabulary("in to of until up free last overall obs total")
_LOOSE_SPANS = _vocabulary("tenure day month year length cycles")
_YES, _NO = _vocabulary("1 yes y true t"), _vocabulary("0 no n false f")
_MOST_OUTCOMES = 3
"""A third value, such as a competing event, is for the plan to settle."""
_FEWEST_TIMES = 4


@dataclass(frozen=True)
class FollowUp:
    time: str
    event: str


def follow_ups(columns: Mapping[str, NDArray[Any]], target: str) -> list[FollowUp]:
    """The target may be either column of a pair. Of several pairs, those named alike win."""
    others = {name: cells for name, cells in columns.items() if name != target}
    if _may_be_time(target, columns[target]):
        pairs = [FollowUp(target, n) for n, cells in others.items() if _is_event(n, cells)]
    elif _is_event(target, columns[target]):
        pairs = [FollowUp(n, target) for n, cells in others.items() if _is_follow_up(n, cells)]
    else:
        return []
    return [pair for pair in pairs if _words(pair.time) & _words(pair.event)] or pairs


def _words(name: str) -> set[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall(r"[a-z]+", parted.lower()))


def outcomes(cells: NDArray[Any]) -> dict[str, int]:
    """This counts the rows of each value."""
    distinct = Distinct.of_values(cells).stripped()
    counts = zip(distinct.cells, distinct.counts().tolist(), strict=True)
    return {cell: count for cell, count in sorted(counts) if cell}


def _are_times(cells: NDArray[Any]) -> bool:
    """A stray negative value is a fault in a column of times, and the reader then names it."""
    if cells.dtype.kind != "f":
        return False
    filled = cells[~np.isnan(cells)]
    return len(np.unique(filled)) >= _FEWEST_TIMES and (filled < 0).mean() < 0.05


def _may_be_time(name: str, cells: NDArray[Any]) -> bool:
    return bool(_words(name) & (_SPANS | _FOLLOW_UP | _LOOSE_SPANS | _EITHER)) and _are_times(cells)


def _is_follow_up(name: str, cells: NDArray[Any]) -> bool:
    """Beside a class, `tenure` and `months_employed` are ordinary features, and `time` is not."""
    words = _words(name)
    alone = words <= _SPANS | _BESIDE_TIMES | _HAPPENED | _EITHER and bool(words & _SPANS)
    return (alone or bool(words & (_FOLLOW_UP - {"lifetime"}))) and _are_times(cells)


def _is_event(name: str, cells: NDArray[Any]) -> bool:
    if pd.Series(cells).nunique() > 2 * _MOST_OUTCOMES:
        return False
    values = {value.casefold() for value in outcomes(cells)}
    if not 2 <= len(values) <= _MOST_OUTCOMES:
        return False
    if any(_words(value) & _DID_NOT_HAPPEN for value in values):
        return True
    words = _words(name) - _BESIDE_EVENTS - _FOLLOW_UP
    if not words:
        return "status" in _words(name) and all(v.isdecimal() or v in _YES | _NO for v in values)
    return words == {"e"} or words <= _HAPPENED | _DID_NOT_HAPPEN | _EITHER


def means_seen(name: str, value: str) -> bool | None:
    """This says whether a value of the event column means the event, where the words leave no
    doubt.
    """
    value, words = value.casefold(), _words(name)
    said = _words(value)
    if said & {"no", "not", "non", "without", "free"} and value not in _NO:
        return False if said & _HAPPENED else None
    if said & (_HAPPENED | _DID_NOT_HAPPEN):
        return not said & _DID_NOT_HAPPEN
    if value not in _YES | _NO or words & {"no", "not", "free", "cens", "censor", "censoring"}:
        return None
    if words & _DID_NOT_HAPPEN:
        return value in _NO
    return value in _YES if words & _HAPPENED else None


def seen_value(name: str, cells: NDArray[Any]) -> str | None:
    """This is the value that means the event. With 1 and 2 there is none, since 2 says nothing."""
    meanings = {value: means_seen(name, value) for value in outcomes(cells)}
    seen = {value.casefold(): value for value, meaning in meanings.items() if meaning}
    if len(seen) != 1 or None in meanings.values() or "censored" in _words(name):
        return None
    return next(iter(seen.values()))


def ignored_censoring(context: DataContext) -> Iterator[Finding]:
    data = context.hypothesis.task.data
    if data.target not in context.columns:
        return
    for pair in follow_ups(context.columns, data.target_name):
        keys = f"task: survival, target: {pair.time}, event: {pair.event}"
        fix = (
            f"Draft a survival plan ({keys}) with: planner init DATA --target {pair.time} "
            f"--event {pair.event}"
        )
        if pair.time == data.target:
            message = (
                f'"{pair.time}" looks like a time to an event, and "{pair.event}" seems to say '
                "whether that was seen. This plan takes every time for an event, although a "
                "censored row only shows that none had come by then."
            )
            if pair.event in context.features:
                message += f' It also gives "{pair.event}" to the models, which is not known yet.'
        elif pair.time in context.features:
            message = (
                f'The feature "{pair.time}" looks like the time until the event "{pair.event}", '
                "or until follow-up ended. It is then part of the outcome, and gives it away."
            )
            fix = f"If all rows were followed equally long, {context.leave_out()}. {fix}"
        else:
            continue
        yield blocking("target.censored", "data.task", message, fix)
        return


def reversed_event(context: PlanContext) -> Iterator[Finding]:
    data = context.hypothesis.task.data
    if not (data.event and data.positive) or means_seen(data.event, data.positive) is not False:
        return
    if isinstance(context, DataContext) and "2" in outcomes(context.columns[data.event]):
        return
    message = (
        f'data.positive says that the event was seen where "{data.event}" is "{data.positive}", '
        "but that reads as if it was not. Events and censored rows would then change places."
    )
    fix = "Set data.positive to the value of the rows whose event was seen."
    yield blocking("target.event_reversed", "data.positive", message, fix)


def events(context: DataContext) -> Iterator[Finding]:
    """What a study of survival can show depends on its events, and hardly on its censored rows."""
    hypothesis, kind, labels = context.hypothesis, context.dataset.kind, context.dataset.target
    total = kind.positives(labels[context.rows]) or 0
    fewest = min(kind.positives(labels[fold.split.test]) or 0 for fold in context.folds.outer)
    message = f"The {len(context.rows):,} rows hold {counted(total, 'event')}"
    if not hypothesis.resampling.scores_each_fold:
        yield note("data.events", "data.event", f"{message}.")
        return
    message += f", and the test part with the fewest has {fewest:,}."
    if fewest >= FEWEST_EVENTS:
        yield note("data.events", "data.event", message)
    else:
        message += " A score rests on the events and not on the rows, so one event can swing it."
        yield warning(
            "splits.few_events", "splits", message, "Use larger test parts, or more data."
        )
