"""The test `half_samples`, held against scikit-learn and followed through a study's life."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneGroupOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from planner import Study
from planner.core.errors import PlanError, RecordError
from planner.core.rules import Rules
from planner.record import contents
from planner.record.store import Record
from planner.study.locking.preparing import prepare
from planner.study.workspace import Workspace
from tests.study.studies import REMOVED, Bench, faults, found, table
from tests.support import SHARED, make_plan, needs_shared

FEATURES = ["a", "b", "c"]
DATA = {
    "file": "data.csv",
    "task": "classification",
    "target": "y",
    "positive": "yes",
    "features": FEATURES,
}
PLAIN = {
    "data": DATA,
    "splits": {"folds": 2, "repeats": 2},
    "candidate": {"steps": ["logistic_regression"]},
    "baselines": {
        "trivial": "most_frequent",
        "strong": {"steps": [{"decision_tree": {"max_depth": 1}}]},
    },
    "test": {},
}
STUMP = DecisionTreeClassifier(max_depth=1, random_state=1)
FEW_ACCEPTED = {"splits.few_groups": "There are no more sites."}


def create(top, groups=0, **sections):
    bench = Bench.create(top, **PLAIN | sections)
    if groups:
        bench.save(table().assign(site=[f"site {n % groups}" for n in range(90)]))
    return bench


def run(bench):
    bench.study.lock()
    return bench.study.run(jobs=1)


def locked_test(bench, name="main"):
    return Record(Workspace(bench.plan).layout).lock.experiment[name].test.method


def by_hand(candidate, folds=2, repeats=2, pairs=10):
    """This gives the gain, its interval and p, from scikit-learn and SciPy alone."""
    frame = table()
    x, y = frame[FEATURES].to_numpy(), (frame.y == "yes").to_numpy()

    def gain(rows, splitter):
        ours, theirs = (
            cross_val_score(model, x[rows], y[rows], cv=splitter) for model in (candidate, STUMP)
        )
        return (ours - theirs).mean()

    outer = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=1)
    mean, differences = gain(np.arange(90), outer), []
    for seed in range(1, pairs + 1):
        halves = StratifiedKFold(2, shuffle=True, random_state=seed).split(x, y)
        inside = StratifiedKFold(folds, shuffle=True, random_state=seed)
        first, second = (gain(rows, inside) for _, rows in halves)
        differences.append(first - second)
    error = np.sqrt(np.mean(np.square(differences))) / 2
    student = stats.t(1 / (1 / pairs + 1 / 89), mean, error)
    return mean, *student.interval(0.95), 2 * min(student.cdf(0), student.sf(0))


def numbers(comparison):
    return comparison.gain, *comparison.interval, comparison.p


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    bench = create(tmp_path_factory.mktemp("halves"), slices={"site": {"column": "site"}})
    return bench, run(bench)


@pytest.mark.slow
def test_the_numbers_are_those_of_scikit_learn(finished):
    _, result = finished
    assert result.comparison.test == "half_samples"
    assert numbers(result.comparison) == pytest.approx(by_hand(LogisticRegression()))


@pytest.mark.slow
@needs_shared
def test_the_heart_study_gives_the_reference_numbers(tmp_path):
    for name in ("next/half-samples/plan.yaml", "theses/data/heart.csv"):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copyfile(SHARED / name, tmp_path / name)
    expected = json.loads((SHARED / "next/half-samples/expected.json").read_bytes())
    study = Study(tmp_path / "next/half-samples/plan.yaml")
    study.lock()
    result = study.run(jobs=1).to_dict()
    for key, model in expected["models"].items():
        assert result["models"][key]["folds"] == pytest.approx(model["folds"], abs=1e-6)
    for key, value in expected["comparison"].items():
        assert result["comparison"][key] == pytest.approx(value, abs=1e-9)


def test_all_else_holds_the_ordinary_folds_alone(finished, tmp_path):
    bench, result = finished
    plain = run(
        create(tmp_path, slices={"site": {"column": "site"}}, test={"method": "corrected_t"})
    )
    assert (result.models, result.slices) == (plain.models, plain.slices)
    assert result.predictions_frame().equals(plain.predictions_frame())
    stored = pd.read_csv(next(bench.record.rglob("predictions.csv")))
    assert sorted(set(stored.fold)) == [1, 2, 3, 4]
    assert len(result._result.single.logs["candidate"].choices) == 4
    assert "found a difference in up to" in plain.text
    assert "found a difference in up to" not in result.text


@pytest.mark.slow
def test_an_amendment_to_the_test_brings_its_halves(finished, tmp_path):
    bench = create(tmp_path, test={"method": "corrected_t"})
    bench.study.lock()
    for test, count in (({"pairs": 11}, 44), ({"method": "corrected_t"}, 0), ({}, 40)):
        bench.set("test", test)
        bench.study.amend(reason="Another test.")
        record = Record(Workspace(bench.plan).layout)
        assert len(contents.read_folds(record, record.lock, "main").halves) == count
    assert bench.study.run(jobs=1).comparison == finished[1].comparison


@pytest.mark.slow
def test_a_bundle_verifies_and_reproduces(finished, tmp_path):
    bench = finished[0].copy_to(tmp_path / "copy")
    bundle = Study(bench.study.bundle(tmp_path / "study.zip").path)
    assert bundle.verify().verdict == finished[1].verdict
    assert bundle.reproduce(jobs=1).outcome == "identical"


def test_edited_predictions_in_halves_are_noticed(finished, tmp_path):
    bench = finished[0].copy_to(tmp_path / "copy")
    halves = next(bench.record.rglob("halves.csv"))
    halves.write_bytes(b"".join(halves.read_bytes().splitlines(keepends=True)[:-1]))
    with pytest.raises(RecordError):
        bench.study.verify()


@pytest.mark.slow
def test_a_refit_that_differs_only_within_halves_is_not_identical(finished, tmp_path, monkeypatch):
    bench, fit = finished[0].copy_to(tmp_path / "copy"), LogisticRegression.fit

    def otherwise_on_few_rows(self, x, y, **options):
        return fit(self, x, y[::-1] if len(y) < 30 else y, **options)

    monkeypatch.setattr(LogisticRegression, "fit", otherwise_on_few_rows)
    monkeypatch.setattr("planner.execute.shortcuts.logistic.applies", lambda *_: False)
    result = bench.study.reproduce(jobs=1)
    assert result.outcome == "different"
    assert min(fold["fold"] for fold in result.differing_folds) == 5


@pytest.mark.slow
def test_each_fold_of_a_half_is_tuned(tmp_path):
    grid = {"n_neighbors": [1, 7]}
    candidate = {"steps": ["knn"], "tune": {"knn.n_neighbors": grid["n_neighbors"]}}
    result = run(
        create(tmp_path, candidate=candidate, selection={"inner_folds": 2}, test={"pairs": 11})
    )
    inner = StratifiedKFold(2, shuffle=True, random_state=1)
    search = GridSearchCV(KNeighborsClassifier(), grid, cv=inner)
    assert numbers(result.comparison) == pytest.approx(by_hand(search, pairs=11))


@pytest.mark.slow
def test_each_group_of_a_half_is_a_fold(tmp_path):
    bench = create(tmp_path, 6, splits={"scheme": "leave_one_group_out", "group": "site"})
    result, frame = run(bench), pd.read_csv(bench.data)
    record = Record(Workspace(bench.plan).layout)
    folds = contents.read_folds(record, record.lock, "main").halves
    assert len(folds) == 10 * 6
    gains = []
    for fold in folds[::3]:
        half = frame[fold.split.roles > 0]
        ours, theirs = (
            cross_val_score(m, half[FEATURES], half.y, groups=half.site, cv=LeaveOneGroupOut())
            for m in (LogisticRegression(), STUMP)
        )
        gains.append((ours - theirs).mean())
    error = np.sqrt(np.mean(np.diff(np.reshape(gains, (10, 2))) ** 2)) / 2
    assert result.comparison.df == pytest.approx(1 / (1 / 10 + 1 / 5))
    assert result.comparison.statistic == pytest.approx(result.comparison.gain / error)


@pytest.mark.slow
def test_a_model_trained_elsewhere_gives_the_same_interval(finished, tmp_path):
    bench = create(tmp_path, candidate={"external": True})
    assert "trained 44 times" in found(bench)["cost.trained_elsewhere"].message
    bench.study.lock()
    folds, sheet = map(pd.read_csv, bench.study.folds().files)
    x = table()[FEATURES]
    for fold, lines in sheet.groupby("fold"):
        train = folds[f"fold{fold}"] == "train"
        model = LogisticRegression().fit(x[train], folds.truth[train])
        sheet.loc[lines.index, "score"] = model.predict_proba(x.iloc[lines.row])[:, 1]
    sheet.to_csv(tmp_path / "scores.csv", index=False)
    bench.study.submit(tmp_path / "scores.csv")
    result = bench.study.run(jobs=1)
    assert numbers(result.comparison) == pytest.approx(numbers(finished[1].comparison))


@pytest.mark.slow
def test_it_serves_seeds_thresholds_columns_margins_and_further_models(tmp_path):
    bench = create(
        tmp_path,
        candidate={"steps": [{"random_forest": {"n_estimators": 3}}], "seeds": [1, 2]},
        baselines=PLAIN["baselines"] | {"others": [{"column": "risk"}]},
        selection={"threshold": "tuned", "inner_folds": 2},
        success={"claim": "equivalence", "margin": 0.2},
    )
    bench.save(table().assign(risk=lambda frame: stats.norm.cdf(frame.a).round(3)))
    result = run(bench)
    (further,) = result.to_dict()["secondary_comparisons"]
    assert further["comparison"]["test"] == "half_samples" and further["comparison"]["interval"]
    assert result.comparison.level == 0.9 and result.comparison.interval
    assert [len(own) for own in result._result.single.logs["candidate"].rerun_choices] == [4]
    assert bench.study.reproduce(jobs=1).outcome == "identical"


@pytest.mark.parametrize(
    ("splits", "duplicates", "test"),
    [
        ({"folds": 5}, "keep", "corrected_t"),
        ({"folds": 6}, "keep", "half_samples"),
        ({"folds": 2, "repeats": 2}, "keep", "half_samples"),
        ({"folds": 5}, "same_fold", "half_samples"),
        ({"folds": 5, "group": "site"}, "keep", "half_samples"),
        ({"scheme": "leave_one_group_out", "group": "site"}, "keep", "half_samples"),
        ({"scheme": "5x2"}, "keep", "half_samples"),
        ({"scheme": "split_half"}, "keep", "sharp"),
        ({"scheme": "split_half", "group": "site"}, "keep", "half_samples"),
        ({"scheme": "time", "order_by": "a"}, "keep", "corrected_t"),
    ],
)
def test_the_default_suits_the_splits(splits, duplicates, test):
    plan = make_plan(data=DATA | {"duplicates": duplicates}, splits=splits, test={})
    assert plan.test.method == test


def test_one_of_several_data_sets_is_described_without_halves():
    sets = {name: {"file": f"{name}.csv"} for name in "ab"}
    plan = make_plan(splits=PLAIN["splits"], datasets=sets)
    tests = [each.test.method for _, each in plan.plain_plans()]
    assert tests == ["permutation", "corrected_t", "corrected_t"]


def test_pairs_without_their_test_are_refused(tmp_path):
    (fault,) = faults(create(tmp_path, splits={"folds": 3}, test={"pairs": 20}))
    assert fault.field == "test.pairs"


@pytest.mark.slow
def test_fewer_than_six_groups_block_and_keep_corrected_t(tmp_path):
    bench = create(tmp_path, 5, splits={"folds": 2, "group": "site"})
    assert found(bench)["splits.few_groups"].blocks
    with pytest.raises(PlanError):
        bench.study.lock()
    bench.set("accept", FEW_ACCEPTED)
    bench.study.lock()
    assert locked_test(bench) == "corrected_t"
    assert not bench.study.status().differences

    bench.save(table().assign(site=[f"site {n % 6}" for n in range(90)]))
    bench.set("accept", REMOVED)
    bench.study.amend(reason="A sixth site joined.")
    assert locked_test(bench) == "half_samples"
    assert not found(bench)["splits.few_groups"].blocks
    assert not bench.study.verify().differences


def test_each_hypothesis_has_the_default_of_its_own_rows(tmp_path):
    sites = {"question": "And at new sites?", "splits": {"folds": 2, "group": "site"}}
    bench = create(tmp_path, 4, hypotheses={"sites": sites}, accept=FEW_ACCEPTED)
    bench.study.lock()
    assert (locked_test(bench), locked_test(bench, "sites")) == ("half_samples", "corrected_t")
    assert not bench.study.status().differences


@pytest.mark.slow
@pytest.mark.parametrize(
    "step", [{"knn": {"n_neighbors": 30}}, {"calibrated": {"cv": 15, "estimator": "svm"}}]
)
def test_a_model_that_is_too_large_for_a_half_gets_another_default(tmp_path, step):
    bench = create(tmp_path, candidate={"steps": [step]})
    assert found(bench)["test.no_halves"].severity == "note"
    assert run(bench).comparison.test == "corrected_t_strict"
    assert not bench.study.status().differences
    bench.set("test.method", "half_samples")
    assert found(bench)["test.no_halves"].severity == "error"


def test_that_other_default_stops_the_lock_on_groups(tmp_path):
    large = {"steps": [{"knn": {"n_neighbors": 30}}]}
    bench = create(tmp_path, 10, candidate=large, splits={"folds": 3, "group": "site"})
    assert found(bench)["test.no_halves"].blocks
    bench.set("accept", {"test.no_halves": "There are no more sites."})
    bench.study.lock()
    assert locked_test(bench) == "corrected_t_strict"
    assert not bench.study.status().differences


LARGE_KNN = {"steps": [{"knn": {"n_neighbors": 35}}]}
"""An ordinary fold trains on 45 rows, and a fold within a half on about 22."""


def with_further(*others):
    return {"baselines": PLAIN["baselines"] | {"others": list(others)}}


@pytest.mark.slow
def test_a_post_hoc_baseline_leaves_the_registered_test_alone(finished, tmp_path):
    bench = finished[0].copy_to(tmp_path / "copy")
    bench.set("baselines.others", [LARGE_KNN])
    warning = found(bench)["model.too_few_rows"]
    assert warning.severity == "warning" and "no interval" in warning.message
    amended = bench.study.amend(reason="The examiner asked for it.")
    assert all(each.post_hoc for each in amended.deviations)
    assert locked_test(bench) == "half_samples"
    result = bench.study.run(jobs=1)
    assert (result.comparison, result.status) == (finished[1].comparison, finished[1].status)


@pytest.mark.parametrize(
    ("sections", "test"),
    [
        (with_further(LARGE_KNN) | {"test": {"method": "half_samples"}}, "half_samples"),
        (with_further({"steps": ["knn"], "tune": {"knn.n_neighbors": [1, 20]}}), "half_samples"),
        (
            with_further({"steps": [{"knn": {"n_neighbors": 60}}]}) | {"candidate": LARGE_KNN},
            "corrected_t_strict",
        ),
    ],
)
def test_a_further_baseline_never_chooses_the_test(tmp_path, sections, test):
    bench = create(tmp_path, **sections)
    bench.study.lock()
    assert locked_test(bench) == test


def test_tuning_a_further_baseline_beyond_the_halves_is_refused(tmp_path):
    bench = create(tmp_path, selection={"inner_folds": 2})
    bench.save(table().assign(y=["yes"] * 4 + ["no"] * 86).sample(frac=1, random_state=0))
    assert "test.no_halves" not in found(bench)
    bench.set("baselines.others", [{"steps": ["knn"], "tune": {"knn.n_neighbors": [1, 3]}}])
    refusal = found(bench)["test.no_halves"]
    assert refusal.severity == "error" and "further baseline" in refusal.fix


@pytest.mark.slow
def test_a_baseline_that_fails_within_a_half_keeps_its_scores(tmp_path, monkeypatch):
    bench = create(tmp_path, **with_further(LARGE_KNN))
    result, frame = run(bench).to_dict(), table()
    outer = RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=1)
    scores = cross_val_score(KNeighborsClassifier(35), frame[FEATURES], frame.y == "yes", cv=outer)
    (further,) = result["secondary_comparisons"]
    models, comparison = result["models"], further["comparison"]
    assert models["baseline_1"]["folds"] == pytest.approx(scores)
    assert comparison["gain"] == pytest.approx(models["candidate"]["mean"] - scores.mean())
    assert comparison["interval"] is None and comparison["p"] is None
    assert "failed within a half" in comparison["note"]
    (deviation,) = result["deviations"]
    assert deviation["actual"].startswith("failed within a half of the rows.")
    bundle = Study(bench.study.bundle(tmp_path / "study.zip").path)
    assert bundle.verify().verdict == result["verdict"]
    assert bundle.reproduce(jobs=1).outcome == "identical"

    fit = KNeighborsClassifier.fit

    def with_fewer_neighbours_on_few_rows(self, x, y):
        return fit(self.set_params(n_neighbors=3) if len(y) < 30 else self, x, y)

    monkeypatch.setattr(KNeighborsClassifier, "fit", with_fewer_neighbours_on_few_rows)
    assert bench.study.reproduce(jobs=1).outcome == "different"


@pytest.mark.slow
@pytest.mark.parametrize(("failing_seeds", "scored"), [((), True), ((2,), False)])
def test_one_seed_that_fails_within_a_half_counts_for_all(
    tmp_path, monkeypatch, failing_seeds, scored
):
    fit, fitted = DecisionTreeClassifier.fit, set()

    def fragile(self, x, y, *more, **options):
        seed = self.random_state
        if seed == 3 and len(y) < 30:
            raise ValueError("Too few rows.")
        if seed in failing_seeds and seed in fitted:
            raise ValueError("Only the first fit works.")
        fitted.add(seed)
        return fit(self, x, y, *more, **options)

    bench = create(tmp_path, **with_further({"steps": ["decision_tree"], "seeds": [2, 3]}))
    bench.study.lock()
    monkeypatch.setattr(DecisionTreeClassifier, "fit", fragile)
    result = bench.study.run(jobs=1).to_dict()
    assert (result["models"]["baseline_1"]["mean"] is not None) == scored
    assert result["secondary_comparisons"][0]["comparison"]["interval"] is None
    assert bench.study.verify().verdict == result["verdict"]


def test_a_rare_class_gets_fewer_folds_within_a_half(tmp_path):
    bench = create(tmp_path, splits={"folds": 5, "repeats": 2})
    bench.save(table().assign(y=["yes"] * 6 + ["no"] * 84).sample(frac=1, random_state=0))
    assert "over 60 more within halves" in found(bench)["cost.fits"].message


def test_a_study_under_older_rules_keeps_its_default(tmp_path, monkeypatch):
    pending = DATA | {"pending": {"min_rows": 50}}
    further = {"f1": {"question": "And F1?", "splits": {"folds": 3, "repeats": 2}}}
    bench = create(tmp_path, data=pending, hypotheses=further)
    monkeypatch.setattr(Record, "rules", Rules(2))
    with monkeypatch.context() as patch:
        patch.setitem(prepare.__kwdefaults__, "rules", Rules(2))
        bench.study.lock()
    assert not bench.study.status().differences
    bench.set("success.min_gain", 0.02)
    assert [d.field for d in bench.study.amend(reason="More.").deviations] == ["success.min_gain"]
    bench.study.bind()
    assert locked_test(bench) == locked_test(bench, "f1") == "corrected_t"


@pytest.mark.slow
def test_a_fresh_draft_uses_it_with_no_advice_against_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(200).to_csv("data.csv", index=False)
    bench = Bench(tmp_path, "data")
    Study.init("data.csv", target="y")
    bench.set("question", "Is it better?")
    bench.set("metric.why", "The classes are even.")
    bench.set("success.min_gain", 0.02)
    result = bench.study.check()
    planned = result.designs[0].options[0]
    assert (planned.test, planned.advised) == ("half_samples", True)
    assert not [finding for finding in result.findings if finding.code.startswith("test.")]
