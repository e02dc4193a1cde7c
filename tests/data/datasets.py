"""Datasets built in memory, for tests of what comes after reading."""

import numpy as np
import pandas as pd

from planner.data.dataset import Dataset
from tests.support import kind_with, make_plan

TUNED = {"steps": ["tabular", "knn"], "tune": {"knn.n_neighbors": [1, 3]}}


def dataset_of(target, *, groups=None, times=None, kinds=None, features=None, **columns):
    """Floats make a regression target. Without columns, one feature differs in every row."""
    target = np.asarray(target)
    columns = columns or {"x": np.random.default_rng(0).normal(size=len(target))}
    table, found = {}, {}
    for name, cells in columns.items():
        cells = pd.Series(cells)
        kind = {"M": "date", "O": "category"}.get(cells.dtype.kind, "number")
        table[name] = cells.astype({"number": float, "category": object}.get(kind, cells.dtype))
        found[name] = kind
    classes = ()
    if target.dtype.kind != "f":
        classes = ("no", "yes") if target.max() < 2 else tuple("abcdefghijkl"[: target.max() + 1])
    labels = pd.Series(np.array(classes)[target], dtype=object) if classes else target
    table["y"], found["y"] = labels, "category" if classes else "number"
    codes = {}
    for name, cells in (("g", groups), ("t", times)):
        if cells is not None:
            table[name], found[name] = np.asarray(cells, dtype=float), "number"
            codes[name] = np.unique(cells, return_inverse=True)[1]
    features = tuple(columns if features is None else features)
    frame, found = pd.DataFrame(table), found | (kinds or {})
    return Dataset(
        frame, found, features, target, kind_with(classes), codes.get("g"), codes.get("t")
    )


def plan_for(dataset, splits=None, *, tuned=False, data=None, **sections):
    """A plan that describes `dataset`."""
    described = {"file": "data.csv", "target": "y", "task": "classification"}
    splits = dict(splits or {})
    if len(dataset.classes) == 2:
        described["positive"] = "yes"
    if not dataset.classes:
        described["task"] = "regression"
        sections.setdefault("metric", {"primary": "mae", "why": "Errors cost alike."})
        sections.setdefault(
            "baselines", {"trivial": "mean", "strong": {"steps": ["tabular", "ridge"]}}
        )
        sections.setdefault("candidate", TUNED if tuned else {"steps": ["tabular", "knn"]})
    if dataset.groups is not None:
        splits["group"] = "g"
    if dataset.times is not None:
        splits |= {"scheme": "time", "order_by": "t"}
    if tuned:
        sections.setdefault("candidate", TUNED)
    return make_plan(data=described | (data or {}), splits=splits, **sections)
