"""The section `data` is settled so that each model gets the `X` and `y` that it was written for."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from planner.core.errors import InputError
from planner.core.words import quoted_list
from planner.data.dataset import Dataset
from planner.data.frame_types import usual_type
from planner.execute.typed_model import as_type
from planner.plan.column_types import STRINGS
from planner.plan.variants import Values
from planner.study.notebook import frame as frames
from planner.study.notebook.columns import columns_read
from planner.study.notebook.given import ROLES, FromPython, read
from planner.study.notebook.merging import merged
from planner.study.notebook.searches import Tuned


def _targets(values: Values) -> list[str]:
    target = values["data"].get("target")
    names = [*(target if isinstance(target, list) else [target]), values["data"].get("event")]
    return [str(name) for name in names if name is not None]


def offered_columns(values: Values, given: FromPython, path: Path) -> pd.DataFrame:
    """This is the `X` that the estimators were written for: every column but the target."""
    if given.frame is not None:
        frames.refuse_unkept_names(given.frame)
        return given.frame.rename(columns=str).drop(columns=_targets(values), errors="ignore")
    _, dataset = read(values, path)
    columns = {}
    for name, cells in dataset.table.drop(columns=_targets(values), errors="ignore").items():
        columns[name] = as_type(cells, usual_type(dataset.kinds[name], cells.to_numpy()))
    return pd.DataFrame(columns)


def with_features(
    values: Values, given: FromPython, tuned: Mapping[str, Tuned], offered: pd.DataFrame
) -> Values:
    """The draft leaves out dates and identifiers. They come back where a model reads them."""
    data: Values = {}
    if given.frame is not None and given.stated("data", "missing") is None:
        data["missing"] = None  # A DataFrame has its own missing values.
    if given.stated("data", "features"):
        return merged(values, {"data": data})
    picks = [columns_read(each.estimator, offered, ROLES[key]) for key, each in tuned.items()]
    wanted = {name for each in picks for name in each.named}
    swaps_steps = any(each.swaps_steps for each in tuned.values())
    takes_all = swaps_steps or any(each.reads_others for each in picks)
    # A file may hold columns that the notebook dropped, but a DataFrame is what it has.
    if any(each.by_position for each in picks) or (takes_all and given.frame is not None):
        wanted = set(offered.columns)
    left_out = values["data"].get("exclude") or []
    left_out = left_out if isinstance(left_out, list) else [left_out]
    if given.stated("data", "exclude") is None:
        left_out = [name for name in left_out if name not in wanted]
    data["exclude"] = list(dict.fromkeys([*left_out, *given.index_names]))
    splits = values["splits"]
    if splits.get("order_by") in wanted - set(left_out):
        # The column that orders the rows is a feature only where the plan lists it as one.
        group = splits.get("group")
        apart = {*left_out, group.get("column") if isinstance(group, dict) else group}
        data |= {"exclude": None, "features": [n for n in offered.columns if n not in apart]}
    return merged(values, {"data": data})


def with_types(values: Values, given: FromPython) -> Values:
    data, frame = values["data"], given.frame.rename(columns=str)
    repeated = frame.columns[frame.columns.duplicated()]
    unused = {*_targets(values), *(data.get("exclude") or ()), *repeated}
    names = [name for name in frame.columns if name not in unused and frames.is_kept(name)]
    if not given.estimators:
        # Without a model that was written for them, strings of digits are still read as numbers.
        names = [name for name in names if not _holds_digits(frame[name])]
    types = frames.stated_types(frame[names], data.get("categorical") or ())
    types |= given.stated("data", "types") or {}
    return merged(values, {"data": {"types": types or None}})


def _holds_digits(cells: pd.Series) -> bool:
    """A leading zero shows a code."""
    if frames.type_of(cells) not in STRINGS or cells.astype(str).str.fullmatch(r"0\d+").any():
        return False
    return bool(pd.to_numeric(cells, errors="coerce").notna().any())


def with_labels(values: Values, given: FromPython, path: Path) -> Values:
    """A model gets the labels as the student has them, and 1 is positive, as in scikit-learn."""
    hypothesis, dataset = read(values, path)
    target = hypothesis.task.data.target
    if dataset.kind.is_wide or not isinstance(target, str):
        return values
    types = {target: _type_of_labels(dataset, target, given)}
    data: Values = {"types": types | (values["data"].get("types") or {})}
    is_swapped = dataset.classes in (("1", "0"), ("1", "-1"), ("true", "false"))
    if is_swapped and given.stated("data", "positive") is None:
        data["positive"] = True if dataset.classes[0] == "true" else 1
    return merged(values, {"data": data})


def _type_of_labels(dataset: Dataset, target: str, given: FromPython) -> Any:
    labels = None if given.frame is None else given.frame.rename(columns=str).get(target)
    if labels is None:
        cells = dataset.table[target]
        labels = as_type(cells, usual_type(dataset.kinds[target], cells.to_numpy()))
    if isinstance(labels.dtype, pd.CategoricalDtype):
        labels = labels.cat.categories.to_series()
    stated = frames.type_of(labels) or frames.type_of(labels.dropna().infer_objects())
    return "str" if stated in (None, "text") else stated


def changes_to_the_data(
    values: Values,
    given: FromPython,
    tuned: Mapping[str, Tuned],
    offered: pd.DataFrame,
    features: pd.DataFrame,
) -> Iterator[str]:
    """`features` are what a run hands over. A difference from `offered` is told, or refused."""
    used: set[str] = set()
    for key, each in tuned.items():
        now = columns_read(each.estimator, features, ROLES[key])
        used |= set(features.columns if now.reads_others or each.swaps_steps else now.named)
        if not now.by_position or given.stated("data", "features"):
            continue
        if now.by_position != columns_read(each.estimator, offered, ROLES[key]).by_position:
            raise InputError(
                f"{ROLES[key].capitalize()} picks columns by position, and not every column is a "
                "feature, so the positions could mean two things.\nName the columns, or list the "
                'features in order, as in plan={"data": {"features": [...]}}.'
            )
    expected = set(given.stated("data", "features") or offered.columns)
    expected -= {*features.columns, *(values["data"].get("exclude") or ())}
    if apart := [name for name in offered.columns if name in expected]:
        yield f"No model sees {quoted_list(apart)}."
    if given.frame is None:
        return
    if not given.frame.index.equals(pd.RangeIndex(len(offered))):
        yield "Models get the rows in the DataFrame's order, numbered from 0 in place of its index."
    if not all(isinstance(name, str) for name in given.frame.columns):
        yield "Models get the names of the columns as strings."
    targets = given.frame.rename(columns=str).reindex(columns=_targets(values))
    kept = offered if len(offered) == len(features) else offered[targets.notna().all(axis=1).array]
    if len(kept) == len(features):
        retyped = given.stated("data", "types") or {}
        names = [name for name in features if name in used and name in kept and name not in retyped]
        yield from frames.changes(kept, {name: features[name] for name in names})
