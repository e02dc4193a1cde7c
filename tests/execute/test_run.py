"""Failures, outside scores, ablations and odd folds."""

from dataclasses import replace

import numpy as np
import pytest

from planner.core.errors import FitError, InputError
from planner.core.folds import Folds, OuterFold, Split
from planner.core.predictions import FoldPrediction, OutsideScores
from planner.execute.jobs import ModelSpec
from planner.execute.selection import InnerSearch
from planner.measures.measure import resolve
from tests.execute.studies import NUMBERS, assert_identical, make_dataset, make_study
from tests.support import compiled

LINEAR = {"features": NUMBERS, "steps": ["logistic_regression"]}


def neighbours(*counts):
    return {"features": NUMBERS, "steps": ["knn"], "tune": {"knn.n_neighbors": list(counts)}}


def on_splits(study, *splits):
    rows = len(study.dataset.target)
    return replace(study, folds=Folds(tuple(OuterFold(0, Split.of(rows, *s)) for s in splits)))


def test_a_failed_setting_never_wins_and_is_listed():
    study = make_study(candidate=neighbours(50, 3))
    with pytest.raises(FitError, match=r"failed on every fold with knn\.n_neighbors = 50"):
        study.run()
    for choice in study.as_stored().run().logs["candidate"].choices:
        assert choice.setting == {"knn.n_neighbors": 3}
        (failure,) = choice.failures
        assert failure.setting == {"knn.n_neighbors": 50}
        assert failure.message.startswith("Inner fold 1: ValueError")


def test_an_undefined_inner_score_never_wins_and_is_listed():
    # With all 40 training rows as neighbours, no row is flagged.
    study = make_study(metric="precision", candidate=neighbours(40, 1)).first_fold()
    (choice,) = study.run().logs["candidate"].choices
    assert choice.setting == {"knn.n_neighbors": 1}
    assert [each.message for each in choice.failures] == [
        "Inner fold 1: The precision is undefined."
    ]


def test_where_every_setting_fails_there_is_no_outcome():
    message = r"(?s)Candidate .* fold 1 with knn.n_neighbors = 50.*All 2 of its settings failed"
    with pytest.raises(FitError, match=message):
        make_study(candidate=neighbours(50, 60)).run()


def test_a_failed_outer_fit_names_its_fold():
    study = on_splits(make_study(candidate=neighbours(20)), (range(40), [50]), (range(10), [51]))
    with pytest.raises(FitError, match=r"failed on fold 2 with knn\.n_neighbors = 20"):
        study.run()


def test_a_floor_that_no_threshold_meets():
    dataset = make_dataset()
    dataset.table["a"] = 0.0
    study = make_study(dataset, selection={"threshold": {"min_precision": 0.9}}, metric="recall")
    outcome = study.first_fold().run()
    (choice,) = outcome.logs["strong"].choices
    assert choice.threshold is None
    assert [each.message for each in choice.failures] == [
        "No threshold meets the floor on the inner predictions. No row is flagged."
    ]
    assert not outcome.predictions["strong"].first_seed[0].predicted.any()


@pytest.mark.parametrize("metric", ["recall", "roc_auc"])
def test_a_setting_that_misses_the_floor_wins_only_where_all_do(metric):
    def choice(floor, *counts):
        sections = {"metric": metric, "selection": {"threshold": {"min_precision": floor}}}
        study = make_study(candidate=neighbours(*counts), **sections).first_fold().as_stored()
        return study.run().logs["candidate"].choices[0]

    # 50 neighbours cannot be fitted, and 40 give every row one score.
    met = choice(0.5, 40, 5)
    assert (met.setting, len(met.failures)) == ({"knn.n_neighbors": 5}, 1)
    missed = choice(0.99, 50, 40, 1)
    assert (missed.setting, missed.threshold) == ({"knn.n_neighbors": 40}, None)
    assert ["was used" in each.message for each in missed.failures] == [False, True, False]


def test_outside_scores_that_miss_the_floor_flag_no_row():
    sections = {"metric": "recall", "selection": {"threshold": {"min_precision": 0.9}}}
    study = make_study(candidate={"external": True}, **sections).first_fold()
    (fold,) = study.folds.outer
    test, *inner = (
        FoldPrediction(split.test, np.ones(len(split.test), int), np.ones(len(split.test)))
        for split in (fold.split, *fold.inner)
    )
    outcome = study.run(outside={"candidate": {None: OutsideScores((test,), (tuple(inner),))}})
    assert not outcome.predictions["candidate"].first_seed[0].predicted.any()
    assert len(outcome.logs["candidate"].choices[0].failures) == 1


def test_where_every_inner_score_is_undefined_the_first_setting_that_fitted_is_used():
    study = make_study(metric="precision", candidate=neighbours(50, 40, 39)).first_fold()
    (choice,) = study.as_stored().run().logs["candidate"].choices
    assert (choice.setting, choice.inner_score) == ({"knn.n_neighbors": 40}, None)
    assert [each.message for each in choice.failures[1:]] == [
        "Inner fold 1: The precision is undefined. No setting did better, so this one was used.",
        "Inner fold 1: The precision is undefined.",
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_a_setting_that_is_undefined_on_one_fold_and_raises_on_another_never_wins(order):
    plan = make_study(metric="precision").plan
    model = ModelSpec("candidate", "Candidate", "candidate", [{"n": 0}, {"n": 1}])
    measure = resolve("precision", plan.metric, ("no", "yes"))
    search = InnerSearch(model, measure, np.array([0, 1]), 2)
    silent = FoldPrediction(np.arange(2), np.zeros(2, int))
    arrivals = [(search.add, 0, 0, silent), (search.fail, 0, 1, "It raised.")]
    arrivals += [(search.add, 1, inner, silent) for inner in (0, 1)]
    for receive, *arrival in arrivals[::order]:
        receive(*arrival)
    index, choice = search.winner()
    assert (search.hopeless, index) == (False, 1)
    assert choice.failures[0].message == "Inner fold 2: It raised."


def test_convergence_warnings_are_counted_and_not_shown(recwarn):
    model = LINEAR | {"tune": {"logistic_regression.max_iter": [1, 100]}}
    log = make_study(metric="log_loss", candidate=model).first_fold().run().logs["candidate"]
    won = log.choices[0].setting["logistic_regression.max_iter"]
    assert log.warnings["ConvergenceWarning"] == 3 + (won == 1)
    assert not recwarn


def test_a_rerun_takes_the_lock_s_sample_and_draws_none():
    study = make_study(candidate=neighbours(1, 3, 5) | {"search": {"budget": 2}}).first_fold()
    models = compiled(study.plan).model_records()
    models["candidate"] = replace(models["candidate"], sampled=({"knn.n_neighbors": 9},))
    assert study.run(models=models).logs["candidate"].choices[0].setting == {"knn.n_neighbors": 9}


@pytest.mark.parametrize("threshold", ["default", "tuned", 0.3])
def test_outside_scores_go_the_way_of_a_model_run_inside(threshold):
    sections = {"metric": "f1", "selection": {"threshold": threshold}}
    external = make_study(candidate={"external": True}, **sections).first_fold()
    (fold,) = external.folds.outer
    parts = [(split.train, split.test) for split in (fold.split, *fold.inner)]
    test, *inner = (
        on_splits(make_study(candidate=LINEAR), *parts).run().predictions["candidate"].first_seed
    )
    outcome = external.run(outside={"candidate": {None: OutsideScores((test,), (tuple(inner),))}})
    assert_identical(outcome, make_study(candidate=LINEAR, **sections).first_fold().run())
    assert outcome.logs["candidate"].fits == 0
    if threshold == "tuned":
        with pytest.raises(FitError, match="no inner scores"):
            external.run(outside={"candidate": {None: OutsideScores((test,))}})


def test_ablations_equal_the_same_models_written_out():
    steps = ["tfidf", "tabular", {"pca": {"n_components": 2}}, "ridge"]
    others = [
        {"features": ["a", "b", "colour"], "steps": steps[1:]},
        {"steps": ["tfidf", "tabular", "ridge"]},
    ]
    study = make_study(
        make_dataset(0, features=("a", "b", "colour", "text")),
        candidate={"steps": steps},
        baselines={"trivial": "median", "strong": others[0], "others": others[1:]},
        ablations=[{"drop_features": ["text"]}, {"drop_step": "pca"}],
    )
    predicted = {
        k: each.first_seed[0].predicted for k, each in study.first_fold().run().predictions.items()
    }
    np.testing.assert_array_equal(predicted["ablation_1"], predicted["strong"])
    np.testing.assert_array_equal(predicted["ablation_2"], predicted["baseline_1"])
    assert not np.allclose(predicted["ablation_1"], predicted["candidate"])


@pytest.mark.parametrize("step", ["logistic_regression", "linear_svm"])
def test_a_class_missing_from_the_training_part_keeps_its_column(step):
    study = make_study(make_dataset(3), candidate={"features": NUMBERS, "steps": [step]})
    train = np.flatnonzero(study.dataset.target[:60] != 1)
    (ours,) = on_splits(study, (train, range(60, 90))).run().predictions["candidate"].first_seed
    assert ours.scores.shape == (30, 3)
    assert (ours.scores.argmin(axis=1) == 1).all()
    np.testing.assert_array_equal(ours.scores.argmax(axis=1), ours.predicted)


def test_leave_one_out_folds():
    splits = [(np.delete(np.arange(12), row), [row]) for row in range(12)]
    outcome = on_splits(make_study(), *splits).run()
    assert [each.rows.tolist() for each in outcome.predictions["candidate"].first_seed] == [
        [row] for row in range(12)
    ]


def test_progress_rises_to_the_number_of_fits():
    calls = []
    outcome = make_study(candidate=neighbours(1, 3)).run(progress=lambda *each: calls.append(each))
    total = 3 * (2 * 3 + 3)
    assert calls == sorted(calls)
    assert (calls[0], calls[-1]) == ((0, total), (total, total))
    assert sum(log.fits for log in outcome.logs.values()) == total


def test_no_jobs_is_refused():
    with pytest.raises(InputError, match="jobs is 0"):
        make_study().run(jobs=0)
