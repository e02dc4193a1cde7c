"""A DataFrame's types go into the plan, and what is read back is compared with the frame."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from planner.core.errors import InputError
from planner.core.words import quoted_list
from planner.data.frame_types import usual_type
from planner.data.reading.header import tidy
from planner.execute.typed_model import spelled
from planner.plan.column_types import EVERY_OTHER, is_type_name

_MOST_LISTED_LEVELS = 200
_MOST_LISTED_ALIKE = 20
_USUAL = ("int64", "bool", "datetime64[us]")


def is_kept(name: str) -> bool:
    return bool(name) and tidy(name) == name


def refuse_unkept_names(frame: pd.DataFrame) -> None:
    """A model would look for such a column in vain."""
    names = list(map(str, frame.columns))
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The DataFrame has {quoted_list(twice)} twice.\nRename one of them.")
    if odd := [name for name in names if not is_kept(name)]:
        raise InputError(
            f"A study cannot keep the stray spaces or characters in {quoted_list(odd)}.\n"
            'Rename them first, as with frame.rename(columns=lambda name: " ".join(name.split()))'
        )


def type_of(cells: pd.Series) -> Any:
    """This is how `data.types` states it. The result is None where it cannot."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return _category(cells)
    if cells.dtype == object or isinstance(cells.dtype, pd.StringDtype):
        present = cells.dropna()
        if not all(isinstance(cell, str) for cell in present):
            return None
        if len(present) == len(cells) and (present == "").any():
            return "text"
    return name if is_type_name(name := str(cells.dtype)) else None


def _category(cells: pd.Series) -> Any:
    levels = cells.cat.categories.tolist()
    if not all(isinstance(level, str | int | float) for level in levels):
        levels = list(map(str, levels))
    if cells.cat.ordered:
        return {"ordered": levels}
    held = np.array([spelled(cell) for cell in cells.dropna().unique()], dtype=object)
    usual = usual_type("category", held, is_category=True)["levels"]
    is_plain = not levels or type(levels[0]) in (str, int)
    if is_plain and (repr(levels) == repr(usual) or len(levels) > _MOST_LISTED_LEVELS):
        return "category"
    return levels


def stated_types(frame: pd.DataFrame, categorical: Sequence[str]) -> dict[str, Any]:
    """Only the types that reading the saved file would not give are stated."""
    types = {name: type_of(cells) for name, cells in frame.items()}
    needed = {}
    for name, stated in types.items():
        is_usual = stated in _USUAL or (stated == "category" and name in categorical)
        if stated == "float64":
            is_usual = not (frame[name] % 1 == 0).all()
        if stated is not None and not is_usual:
            needed[name] = stated
    alike = Counter(stated for stated in needed.values() if isinstance(stated, str))
    for commonest, count in alike.most_common(1):
        if count > _MOST_LISTED_ALIKE and None not in types.values():
            return {EVERY_OTHER: commonest} | {n: t for n, t in types.items() if t != commonest}
    return needed


def changes(given: pd.DataFrame, read_back: Mapping[str, pd.Series]) -> Iterator[str]:
    """This yields what differs harmlessly, and refuses a value that a model would not get."""
    for name, now in read_back.items():
        was, stated = given[name].reset_index(drop=True), type_of(given[name])
        if stated is None:
            raise InputError(
                f'Column "{name}" holds values that a study cannot store ({was.dtype}).\n'
                "Give it one plain type first, as with astype(float), astype(str), "
                'astype("boolean"), pandas.to_datetime or dt.total_seconds().'
            )
        before, after = _objects(was), _objects(now)
        if (before != after).any():
            before = np.array(list(map(_as_in_a_file, before)), dtype=object)
            for row in np.flatnonzero(before != after)[:1]:
                raise InputError(
                    f'Column "{name}" has {was[row]!r} in row {row}, which a study would store as '
                    f'{now[row]!r}.\nChange it first, as with fillna(""), dt.floor("us") or '
                    "astype(str)."
                )
            yield f'The values of "{name}" are stored as text, with plain line ends and accents.'
        elif was.dtype != now.dtype and stated != "text":
            yield f'Models get "{name}" as {now.dtype}, with the values that its rows hold.'
        elif was.dtype == object and any(cell is None for cell in was):
            yield f'In "{name}", models get NaN in place of None.'


def _objects(cells: pd.Series) -> Any:
    return cells.astype(object).where(cells.notna(), None).to_numpy()


def _as_in_a_file(cell: Any) -> Any:
    if not isinstance(cell, str | pd.Interval | pd.Period):
        return cell
    return unicodedata.normalize("NFC", str(cell)).replace("\r\n", "\n").replace("\r", "\n")
