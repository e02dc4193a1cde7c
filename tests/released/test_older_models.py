"""A study under format 2's rules keeps its faulty models, and `verify` names each fault."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from planner.core.rules import Rules
from planner.record.store import Record
from planner.study.locking.preparing import prepare
from tests.study.studies import Bench, table
from tests.study.test_deep_images import wells
from tests.study.test_settings import with_strong

pytestmark = pytest.mark.slow


@pytest.fixture
def notes(monkeypatch):
    monkeypatch.setattr(Record, "rules", Rules(2))
    monkeypatch.setattr("planner.study.commands.lock.prepare", partial(prepare, rules=Rules(2)))

    def after_a_run(bench, before=lambda: None):
        bench.study.lock()
        before()
        bench.study.run(jobs=1)
        return " ".join(bench.study.verify().todays_rules)

    return after_a_run


@pytest.mark.parametrize(
    ("step", "tune", "said"),
    [
        (
            "logistic_regression",
            {"logistic_regression.l1_ratio": [0, 1]},
            "l1_ratio = 1 on no fold",
        ),
        ({"gaussian_nb": {"priors": [0.9, 0.1]}}, {}, 'in the order "yes" and "no"'),
        ({"svm": {"degree": 2}}, {}, "svm.degree has no effect"),
        ("random_forest", {}, "trained with one seed"),
    ],
)
def test_faulty_settings_are_named(tmp_path, notes, step, tune, said):
    bench = with_strong(tmp_path, step, tune, splits={"scheme": "holdout"})
    bench.set("data.positive", "no")
    assert said in notes(bench)


def test_an_unbeatable_trivial_baseline_is_named(tmp_path, notes):
    bench = Bench.create(tmp_path, metric={"primary": "recall", "why": "Misses cost most."})
    bench.set("baselines.trivial", "always_positive")
    assert "no model can beat it" in notes(bench)


def test_rounded_images_keep_their_scores_and_are_named(tmp_path, notes):
    bench = wells(tmp_path)
    bench.set("baselines.strong.steps.1", "ridge")
    assert "rounded to at most 3 grey levels" in notes(bench)
    assert bench.study.run(jobs=1).models["candidate"].mean == 0.5


def test_reversed_scores_are_named(tmp_path, notes):
    bench = Bench.create(tmp_path, candidate={"external": True}, splits={"scheme": "holdout"})

    def submit():
        sheet = pd.read_csv(bench.study.folds(out=tmp_path / "export").files[1])
        bench.study.submit(sheet.assign(score=np.where(table().y[sheet.row] == "no", 0.9, 0.1)))

    assert "look reversed" in notes(bench, submit)
