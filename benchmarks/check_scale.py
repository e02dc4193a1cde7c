"""Times the splits and the checks before a lock, beside scikit-learn making the same folds.

python benchmarks/check_scale.py [ROWS ...]
"""

import sys
import time
import tracemalloc

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedKFold

from planner.checks.run import run_checks
from planner.data.dataset import Dataset
from planner.experiment.compile import compile_plan
from planner.plan.schema import Plan
from planner.targets import target_of

MODEL = {"steps": ["tabular", "ridge"], "tune": {"ridge.alpha": [1, 10]}}
PLAN = Plan.model_validate(
    {
        "question": "How long does it take?",
        "data": {"file": "rows.csv", "task": "classification", "target": "y", "positive": "yes"},
        "seed": 1,
        "splits": {"folds": 5, "repeats": 5},
        "metric": {"primary": "accuracy", "why": "The classes are even."},
        "candidate": MODEL,
        "baselines": {"trivial": "most_frequent", "strong": MODEL | {"features": ["x0"]}},
        "slices": {"kind": {"column": "c0"}},
        "success": {"min_gain": 0.01, "max_slice_drop": 0.01},
    }
)


def dataset_of(rows: int) -> Dataset:
    """24 numeric and 5 categorical features, and the target."""
    random = np.random.default_rng(0)
    levels, target = np.array(["a", "b", "c"], dtype=object), random.integers(0, 2, rows)
    numbers = {f"x{n}": random.normal(size=rows) for n in range(24)}
    labels = {f"c{n}": pd.Series(random.choice(levels, rows), dtype=object) for n in range(5)}
    kinds = dict.fromkeys(numbers, "number") | dict.fromkeys(labels, "category")
    table = pd.DataFrame(numbers | labels | {"y": target.astype(float)})
    return Dataset(
        table,
        kinds | {"y": "number"},
        tuple(kinds),
        target,
        target_of("classification", ("no", "yes")),
    )


def ours(dataset: Dataset) -> tuple[float, float]:
    hypothesis, start = compile_plan(PLAN).main, time.process_time()
    folds, observations = hypothesis.folds(dataset), hypothesis.task.observations(dataset)
    split = time.process_time()
    run_checks(hypothesis, dataset, folds, observations, timed=False)
    return split - start, time.process_time() - split


def peer(target: np.ndarray) -> float:
    """The plan's 5 x 5 folds, and the folds within the ten pairs of halves of its default test."""
    start = time.process_time()
    nested_folds(target, repeats=5)
    halvings = RepeatedStratifiedKFold(n_splits=2, n_repeats=10, random_state=1)
    for _, half in halvings.split(target, target):
        nested_folds(target[half], repeats=1)
    return time.process_time() - start


def nested_folds(target: np.ndarray, repeats: int) -> None:
    outer = RepeatedStratifiedKFold(n_repeats=repeats, random_state=1)
    for train, _ in outer.split(target, target):
        list(StratifiedKFold(3, shuffle=True, random_state=1).split(train, target[train]))


if __name__ == "__main__":
    ours(dataset_of(90))  # Imports are not timed.
    print("| Rows | Splits | Checks | Both, over scikit-learn's folds alone | Peak memory |")
    for size in map(int, sys.argv[1:] or (90, 100_000, 1_000_000)):
        data = dataset_of(size)
        splits, checks = ours(data)
        ratio = (splits + checks) / peer(data.target)
        tracemalloc.start()
        ours(data)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"| {size:,} | {splits:.3f} s | {checks:.3f} s | {ratio:.1f}× | {peak:.0f} MB |")
