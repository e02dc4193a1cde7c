"""Small studies in memory, and ways to compare their outcomes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from planner.checks.rules.models import findings
from planner.core.folds import Folds
from planner.core.rules import TODAY, Rules
from planner.data.dataset import Dataset
from planner.execute.predict import predict
from planner.plan.schema import Plan
from planner.study.running.evaluation import job_of
from tests.support import compiled, kind_with, make_plan

NUMBERS = ("a", "b", "c")
TABULAR = (*NUMBERS, "colour")
KINDS = dict.fromkeys(NUMBERS, "number") | {"colour": "category", "text": "text", "day": "date"}
WORDS = [f"{stem}{end}" for stem in ("win", "Cash", "tea", "café", "go") for end in "aeiouxyz"]


def make_dataset(classes=2, rows=90, features=TABULAR, seed=0, gaps=False):
    """`classes` 0 gives a numeric target."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, 3)), columns=list(NUMBERS))
    signal = (table.a + table.b * table.c + random.normal(size=rows)).to_numpy()
    table["colour"] = pd.Series(random.choice(["red", "green", "blue"], rows), dtype=object)
    table.loc[3, "colour"] = "seen once"
    texts = [
        " ".join([*random.choice(WORDS[:25] if high else WORDS[12:], 6), f"only{row}"])
        for row, high in enumerate(signal > 0.5)
    ]
    table["text"] = pd.Series(texts, dtype=object)
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 400, rows), "D")
    if gaps:
        for name in ("a", "colour", "text"):
            table.loc[random.choice(rows, rows // 10), name] = np.nan
    edges = np.quantile(signal, [0.65] if classes == 2 else [0.3, 0.7])
    labels = {0: (), 2: ("no", "yes"), 3: ("high", "low", "middle")}[classes]
    target = np.digitize(signal, edges) if classes else signal
    return Dataset(table, KINDS, tuple(features), target, kind_with(labels))


@dataclass(frozen=True)
class Study:
    plan: Plan
    dataset: Dataset
    folds: Folds
    rules: Rules = TODAY

    def run(self, jobs=1, code=None, outside=None, models=None, carry_on=False, **options):
        return predict([self.job(code, outside, models, carry_on)], workers=jobs, **options)[0]

    def job(self, code=None, outside=None, models=None, carry_on=False):
        hypothesis = replace(compiled(self.plan), rules=self.rules)
        known = self.dataset, self.folds, models or hypothesis.model_records()
        return job_of(hypothesis, *known, code or {}, outside or {}, carry_on=carry_on)

    def as_stored(self):
        """A study of format 2 goes on where a setting fails on every fold."""
        return replace(self, rules=Rules(2))

    def first_fold(self):
        return replace(self, folds=Folds(self.folds.outer[:1]))

    @property
    def features(self):
        return self.dataset.table[list(self.dataset.features)]


def make_study(dataset=None, *, metric=None, strong=None, **sections):
    dataset = dataset or make_dataset()
    count = len(dataset.classes)
    data = {"file": "data.csv", "target": "y", "task": "classification" if count else "regression"}
    quick = {"features": ["a"], "steps": [{"decision_tree": {"max_depth": 1}}]}
    plan = make_plan(
        **{
            "data": data | ({"positive": "yes"} if count == 2 else {}),
            "metric": {"primary": metric or ("accuracy" if count else "mae"), "why": "A test."},
            "baselines": {
                "trivial": "most_frequent" if count else "mean",
                "strong": strong or quick,
            },
        }
        | sections
    )
    found = findings(compiled(plan), dataset.kinds, dataset.features, dataset.classes)
    assert not [finding for finding in found if finding.severity == "error"]
    return Study(plan, dataset, compiled(plan).folds(dataset))


def assert_identical(first, second, keys=None):
    assert first.predictions.keys() == second.predictions.keys()
    for key in keys or first.predictions:
        assert first.logs[key].choices == second.logs[key].choices
        assert first.logs[key].warnings == second.logs[key].warnings
        folds = (sum(each.predictions[key].by_fold, ()) for each in (first, second))
        for ours, theirs in zip(*folds, strict=True):
            assert ours.probabilistic == theirs.probabilistic
            for part in ("rows", "predicted", "scores"):
                np.testing.assert_array_equal(
                    getattr(ours, part), getattr(theirs, part), strict=True
                )


def fresh_fits(outcome):
    return sum(log.fits - log.cached_fits for log in outcome.logs.values())


def source(text, path="models.py"):
    return {path: text.encode()}
