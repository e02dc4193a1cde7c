"""Models whose answers are a column of the data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold

from planner import Study
from planner.core.predictions import FoldPrediction
from planner.core.target import NO_ANSWER
from planner.report.figures.diagnostics import diagnostic_figures
from tests.study.studies import Bench, faults, found, table
from tests.support import compiled, make_plan, plan_values

DATA = plan_values()["data"]
RANKED = {"primary": "roc_auc", "why": "Rows are ranked."}


def scored(rows=90):
    frame = table(rows)
    frame["points"] = (frame.a + 3).round().astype(int)
    frame["risk"] = 1 / (1 + np.exp(-frame.b))
    frame["said"] = np.where(frame.a > 0, "Yes", "no")
    return frame


def against(tmp_path, strong, frame=None, **sections):
    baselines = {"trivial": "most_frequent", "strong": {"name": "Old", **strong}}
    bench = Bench.create(tmp_path, **{"baselines": baselines} | sections)
    bench.save(scored() if frame is None else frame)
    return bench


def ran(bench):
    bench.study.lock()
    return bench.study.run()


def by_fold(frame, score):
    folds = StratifiedKFold(3, shuffle=True, random_state=1).split(frame, frame.y)
    return pytest.approx([score(frame.iloc[test]) for _, test in folds])


@pytest.mark.parametrize(
    ("strong", "score", "flag"),
    [
        ({"column": "points", "threshold": 3}, lambda f: f.points, lambda f: f.points >= 3),
        ({"column": "risk"}, lambda f: f.risk, lambda f: f.risk > 0.5),
        ({"column": "said"}, lambda f: f.said == "Yes", lambda f: f.said == "Yes"),
    ],
)
def test_a_column_scores_as_scikit_learn_scores_it(tmp_path, strong, score, flag):
    result = ran(against(tmp_path, strong, metric=RANKED | {"secondary": ["f1"]}))
    frame, (f1,) = scored(), result._result.verdict.secondary_metrics
    areas = by_fold(frame, lambda f: metrics.roc_auc_score(f.y == "yes", score(f)))
    assert result.models["strong"].folds == areas
    assert f1.models["strong"].folds == by_fold(
        frame, lambda f: metrics.f1_score(f.y == "yes", flag(f))
    )
    assert strong["column"] not in result._result.locked.data.features
    assert result.status == "confirmatory"
    assert "were supplied in the column" in result._result.verdict.notes[0]


def test_such_a_candidate_is_unverified_and_reproduces(tmp_path):
    bench = against(tmp_path, {"column": "risk"}, candidate={"column": "said"})
    assert ran(bench).status == "unverified"
    assert Study(bench.study.bundle(tmp_path / "s.zip").path).reproduce().outcome == "identical"


def test_editing_an_answer_after_the_lock_is_a_deviation(tmp_path):
    bench = against(tmp_path, {"column": "risk"})
    bench.study.lock()
    bench.save(scored().assign(risk=0.5))
    assert [d.field for d in bench.study.status().differences] == ["data.values"]


def test_a_tuned_threshold_is_chosen_on_the_training_rows(tmp_path):
    frame = scored()
    frame["points"] = np.where(frame.y == "yes", 40, 10) + np.arange(90) % 3
    bench = against(tmp_path, {"column": "points"}, frame, selection={"threshold": "tuned"})
    result = ran(bench)
    assert [choice.threshold for choice in result._result.single.logs["strong"].choices] == [40] * 3


def test_scores_with_no_threshold_only_rank(tmp_path):
    bench = against(tmp_path, {"column": "points"}, metric=RANKED)
    confusion, *_ = diagnostic_figures(ran(bench)._result.single)
    assert len(confusion.panels) == 1
    assert "Old has no threshold" in confusion.caption


def test_a_forecast_needs_no_answer_on_rows_that_only_train(tmp_path):
    frame = table().assign(day=range(90))
    frame["last_week"] = frame.a.shift(7)
    sections = {
        "data": {"file": "data.csv", "task": "regression", "target": "a"},
        "splits": {"scheme": "time", "order_by": "day", "folds": 2},
        "metric": {"primary": "mae", "why": "Errors cost alike."},
        "candidate": {"steps": ["tabular", "ridge"]},
        "baselines": {"trivial": "mean", "strong": {"column": "last_week"}},
    }
    errors = (frame.a - frame.last_week).abs()
    result = ran(against(tmp_path, {}, frame, **sections))
    assert result.models["strong"].folds == pytest.approx(
        [errors[30:60].mean(), errors[60:].mean()]
    )


@pytest.mark.slow
def test_invalid_answers_count_as_wrong_and_are_listed(tmp_path):
    frame = scored()
    frame.loc[:4, "said"] = ["Maybe", "Maybe", "Maybe", None, "unsure"]
    bench = against(tmp_path, {"column": "said", "invalid": "wrong"}, frame)
    assert '"Maybe" (3), an empty cell (1)' in found(bench)["model.invalid_answers"].message
    result = ran(bench)
    right = by_fold(frame, lambda f: (f.said.str.lower() == f.y).mean())
    assert result.models["strong"].folds == right
    assert any("no valid answer on 5 of 90" in note for note in result._result.verdict.notes)
    answers = result.predictions_frame().query("model == 'strong'").prediction
    assert answers.isna().sum() == 5


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(NO_ANSWER, 2)), max_size=30))
def test_no_answer_is_a_miss_and_no_class(pairs):
    truth, said = np.array([(0, 0), (1, 1), (2, 2), *pairs]).T
    made, hypothesis = FoldPrediction(np.arange(len(truth)), said), compiled(make_plan())
    within = {"labels": [0, 1, 2]}
    expected = {
        "accuracy": metrics.accuracy_score(truth, said),
        "mcc": metrics.matthews_corrcoef(truth, said),
        "balanced_accuracy": metrics.recall_score(truth, said, average="macro", **within),
        "f1_macro": metrics.f1_score(truth, said, average="macro", **within),
        "precision_micro": metrics.precision_score(truth, said, average="micro", **within),
        "specificity:a": np.mean(said[truth != 0] > 0),
        "fpr:a": np.mean(said[truth != 0] <= 0),
    }
    for name, value in expected.items():
        assert hypothesis.measure("abc", name).score(truth, made) == pytest.approx(value), name


@pytest.mark.parametrize(
    ("strong", "cell", "sections", "code", "said"),
    [
        ({"column": "risk"}, None, {}, "model.column_gaps", "is empty on line 5"),
        ({"column": "said"}, "maybe", {}, "model.column_gaps", "invalid: wrong"),
        ({"column": "risk"}, "NA", {}, "data.not_a_number", "line 5"),
        ({"column": "points"}, 3, {}, "model.column_threshold", "baselines.strong.threshold"),
        ({"column": "site"}, "north", {}, "model.column_values", "one of the classes"),
        ({"column": "said", "threshold": 1}, "no", {}, "model.column_values", "a score"),
        ({"column": "risk", "invalid": "wrong"}, 0.5, {}, "model.column_values", "remove"),
        ({"column": "risk", "threshold": 30}, 0.5, {}, "threshold.out_of_range", "0.3"),
        ({"column": "y"}, "no", {}, "plan.conflict", "is the target"),
        (
            {"column": "points"},
            3,
            {"selection": {"threshold": 0.3}},
            "threshold.out_of_range",
            "own units",
        ),
        (
            {"column": "points", "threshold": 3},
            3,
            {"metric": {"primary": "brier", "why": "Risks."}},
            "model.no_probabilities",
            "from 0 to 1",
        ),
        (
            {"column": "said"},
            "no",
            {"data": DATA | {"only": {"said": "no"}}},
            "plan.conflict",
            "biases",
        ),
    ],
)
def test_an_unusable_column_is_refused(tmp_path, strong, cell, sections, code, said):
    frame = scored().astype({strong["column"]: object})
    frame.loc[3, strong["column"]] = cell
    fault = faults(against(tmp_path, strong, frame, **sections))[0]
    assert (fault.code, said in str(fault), "study.yaml:" in fault.place) == (code, True, True)
