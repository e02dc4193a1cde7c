"""The column that says whether each row's event was seen."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from planner.core.words import counted
from planner.data.reading import numbers
from planner.data.reading.grid import Places, as_yaml, quoted, refusal
from planner.data.reading.header import fold
from planner.plan.data_schema import Data

_MOST_SHOWN = 8


def read_events(cells: Sequence[str | None], data: Data, places: Places) -> NDArray[np.float64]:
    """A row gets 1 if its event was seen, 0 if it was censored, and NaN if its cell is empty."""
    counts = Counter(filter(None, cells))
    renamed = {_meaning(old): _meaning(new) for old, new in data.relabel.items()}
    meanings = {cell: renamed.get(_meaning(cell), _meaning(cell)) for cell in counts}
    spelled, sizes = dict[str, str](), Counter[str]()
    for cell, count in counts.most_common():
        sizes[spelled.setdefault(meanings[cell], cell)] += count
    holds = f'The event column "{data.event}" holds {rows_by_value(sizes)}'
    seen = _meaning(data.positive or "")
    if sizes and seen not in spelled:
        lack = f"is no {quoted(data.positive)}" if data.positive else "is no data.positive"
        fix = "Set data.positive to the value of the rows whose event was seen."
        raise refusal("data.positive", "data.positive", f"{holds}, and there {lack}.", fix)
    if len(sizes) > 2:
        censored, *further = (cell for cell, _ in sizes.most_common() if meanings[cell] != seen)
        rows = np.flatnonzero([cell == further[-1] for cell in cells])
        message = (
            f"{holds}, but it may hold only one value for an event and one for a censored row. "
            f"{quoted(further[-1])} is on {places.several(rows)}."
        )
        merged = as_yaml(data.relabel | dict.fromkeys(further, censored))
        fix = (
            "Correct a slip, and list a marker of the unknown under data.missing. To count a "
            f"competing event as censored, which takes it for uninformative, set data.relabel: "
            f"{merged}."
        )
        if len(sizes) > _MOST_SHOWN:
            fix = "Name the column that says whether the event was seen."
        raise refusal("data.event_values", "data.event", message, fix)
    return np.array([meanings[cell] == seen if cell else np.nan for cell in cells], np.float64)


def _meaning(cell: str) -> str:
    """Neither letter case nor the spelling of a number tells two outcomes apart."""
    number = numbers.parse(cell.replace(",", "."), ".")
    return fold(cell) if number is None else repr(number + 0.0)


def rows_by_value(sizes: Mapping[str, int]) -> str:
    shown = [f"{quoted(cell)} ({counted(count, 'row')})" for cell, count in sizes.items()]
    return ", ".join(shown[:_MOST_SHOWN]) + (", ..." if len(shown) > _MOST_SHOWN else "")
