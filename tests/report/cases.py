"""Small studies that have really run, each made once for all the report tests."""

import os
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

from planner.record.exports import Exports
from tests.study.studies import SUPERVISED, Bench, table

URDU, CHINESE, ACCENTED = "کیا یہ بہتر ہے", "垃圾短信", "Zoë Łukasz Nguyễn"
EXPORTS = Exports("a study")
MARKUP = r"""<b>b</b> &amp; *a* __c__ `d` [e](f) $x^2$ \input{g} #h() 50% ~ | "q" @r -- a<i"""

_SCRATCH = tempfile.TemporaryDirectory()


def bench(**sections):
    """With a journal of its own, since any test may be the one that makes several of these."""
    os.environ["PLANNER_HOME"] = tempfile.mkdtemp(dir=_SCRATCH.name)
    return Bench.create(Path(tempfile.mkdtemp(dir=_SCRATCH.name)), **sections)


def run(study, **options):
    """Without the stored page, whose figures would take most of the time."""
    with patch("planner.report.render.render_html", return_value=""):
        return study.run(jobs=1, **options)._run


def altered(run, *, verdict=None, observations=None, predictions=None, **fields):
    """A copy of a run with one evaluation, which other tests share, with these parts changed."""
    key, evaluation = run.first.key, run.first.single
    verdict, predictions = verdict or evaluation.verdict, predictions or evaluation.predictions
    copy = run.refitted({key: verdict}, {key: predictions})
    tables = replace(copy.first.single.load(), observations=observations or evaluation.observations)
    copy.first.evaluations[key] = replace(copy.first.single, tables=tables, **fields)
    return copy


def first_run(made):
    made.study.lock()
    made.study.approve(by="The supervisor")
    return run(made.study)


@cache
def two_classes():
    made = bench(
        rows=150,
        metric={"primary": "f1", "why": "Both errors count.", "secondary": ["roc_auc"]},
        slices={"site": {"column": "site"}},
        error_review={"sample": 8, "categories": ["wrong label", "=hard, but fair", "7"]},
        success={"min_gain": 0.01, "max_slice_drop": 0.05},
        **SUPERVISED,
    )
    return first_run(made)


@cache
def regression():
    return first_run(
        bench(
            data={"file": "data.csv", "task": "regression", "target": "a"},
            metric={"primary": "mae", "why": "Errors cost by their size."},
            candidate={"steps": ["tabular", "ridge"]},
            baselines={"trivial": "mean", "strong": {"steps": ["tabular", "decision_tree"]}},
            error_review={"sample": 5},
        )
    )


@cache
def three_classes():
    data = {"file": "data.csv", "task": "classification", "target": "y"}
    made, frame = bench(data=data), table()
    made.save(frame.assign(y=frame.y.where(frame.c < 0.5, "maybe")))
    return first_run(made)


@cache
def deviated():
    """Ran once as approved, then with another metric and a bar that it cannot reach."""
    made = bench(rows=150, **SUPERVISED)
    first_run(made)
    made.set("metric.primary", "mcc")
    made.set("success.min_gain", 0.9)
    reason = "Accuracy hid the rare class."
    return run(made.study, deviate=reason, category="new_knowledge", effect="It raises the bar.")


@cache
def worded(text):
    """With `text` wherever a user's words go."""
    made = bench(
        question=f"{text}?",
        people={"student": text},
        data={"file": "data.csv", "task": "classification", "target": "y", "positive": text},
        metric={"primary": "accuracy", "why": text},
        candidate={"name": text, "steps": ["tabular", "logistic_regression"]},
        slices={"site": {"column": "site"}},
        error_review={"categories": [text, "other"]},
    )
    frame = table().replace({"y": {"yes": text}, "site": {"north": text}})
    made.save(frame.rename(columns={"c": text}))
    return first_run(made)
