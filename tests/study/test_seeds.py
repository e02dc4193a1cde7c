"""A model that is trained under several seeds."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score

from planner import Study
from planner.core.errors import InputError
from planner.core.failures import failure
from planner.core.predictions import FailedSetting, FoldChoice, ModelLog
from planner.data.redaction import Redactor
from planner.study.running.judging import Fitted
from planner.study.sharing.privacy import redacted_fits
from tests.study.studies import Bench, faults, found, table
from tests.support import compiled, make_plan

SEEDS = [7, 1, 4_000_000_000]
HOLDOUT = {"scheme": "holdout", "test_size": 0.4}
TREES = {"steps": [{"extra_trees": {"n_estimators": 2}}], "features": ["a", "b"], "seeds": SEEDS}
OUTSIDE = {"external": True, "seeds": SEEDS}
OWN = """\
from sklearn.ensemble import ExtraTreesClassifier


def build({}):
    return ExtraTreesClassifier(2, {})
"""


def run(bench):
    bench.study.lock()
    return bench.study.run(jobs=1)


def report_of(bench):
    return bench.study.report(format="md").path.read_text("utf-8")


def by_scikit_learn(grid=None):
    """By seed and fold."""
    rows, folds = table(), StratifiedKFold(3, shuffle=True, random_state=1)
    models = [ExtraTreesClassifier(2, random_state=seed) for seed in SEEDS]
    models = [GridSearchCV(model, grid, cv=folds) for model in models] if grid else models
    return np.array([cross_val_score(m, rows[["a", "b"]], rows.y, cv=folds) for m in models])


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    bench = Bench.create(
        tmp_path_factory.mktemp("seeds"),
        candidate=TREES | {"tune": {"extra_trees.max_depth": [2, 6]}},
        selection={"inner_folds": 3},
        slices={"site": {"column": "site"}},
    )
    return bench, run(bench)


@pytest.mark.slow
def test_each_seed_is_tuned_and_fitted_as_scikit_learn_does(tuned):
    expected, model = by_scikit_learn({"max_depth": [2, 6]}), tuned[1].to_dict()["models"]
    assert model["candidate"]["folds"] == pytest.approx(expected.mean(axis=0))
    assert model["candidate"]["seeds"] == pytest.approx(expected.mean(axis=1))
    assert np.ptp(expected.mean(axis=1)) > 0.01 and model["strong"]["seeds"] == []


def test_the_interval_over_folds_includes_the_seeds(tuned):
    ours, theirs = (tuned[1].models[key] for key in ("candidate", "strong"))
    gains = np.subtract(ours.folds, theirs.folds)
    error = np.hypot(gains.std(ddof=1) * np.sqrt(1 / 3 + 1 / 2), stats.sem(ours.seeds))
    # With three folds and three seeds, both parts have two degrees of freedom.
    assert tuned[1].comparison.interval == pytest.approx(
        stats.t.interval(0.95, 2, gains.mean(), error)
    )
    assert tuned[1].comparison.p == pytest.approx(2 * stats.t.sf(abs(gains.mean()) / error, 2))


def test_a_slice_scores_the_mean_over_seeds(tuned):
    made = tuned[1].predictions_frame().query("model == 'candidate'")
    assert sorted(made.seed.unique()) == sorted(SEEDS)
    north = made[(table().site[made.row] == "north").to_numpy()]
    assert tuned[1].slices[0].scores["candidate"] == pytest.approx(
        (north.truth == north.prediction).mean()
    )


@pytest.mark.slow
def test_the_report_shows_every_seed_and_the_record_reproduces(tuned, tmp_path):
    bench, result = tuned
    text, scores = report_of(bench), result.models["candidate"].seeds
    assert f"{scores[1]:.3f} (seed 1)" in text and f"{np.std(scores, ddof=1):.3f}" in text
    assert "3 (seed 4000000000)" in text
    bundle = Study(bench.study.bundle(tmp_path / "study.zip").path)
    assert bundle.verify().verdict == result.verdict
    assert bundle.reproduce(jobs=1).outcome == "identical"
    assert "69 fits" in found(bench)["cost.fits"].message


@pytest.mark.slow
def test_the_final_model_has_the_first_seed(tmp_path):
    run(bench := Bench.create(tmp_path, candidate=TREES))
    model, rows = bench.study.fit(jobs=1).path, table()
    expected = ExtraTreesClassifier(2, random_state=7).fit(rows[["a", "b"]], rows.y)
    shares = expected.predict_proba(rows[["a", "b"]] + 0.3)
    rows.assign(a=rows.a + 0.3, b=rows.b + 0.3).to_csv(tmp_path / "new.csv", index=False)
    Study.predict(model, tmp_path / "new.csv", out=tmp_path / "new-out.csv")
    assert pd.read_csv(tmp_path / "new-out.csv").probability_yes.tolist() == shares[:, 1].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("given", [("", ""), ("seed", "random_state=seed")], ids=["unset", "asked"])
def test_own_code_gets_each_seed(tmp_path, given):
    own = {"code": "own.py:build", "features": ["a", "b"], "seeds": SEEDS}
    bench = Bench.create(tmp_path, candidate=own)
    bench.plan.with_name("own.py").write_text(OWN.format(*given))
    assert run(bench).models["candidate"].seeds == pytest.approx(by_scikit_learn().mean(axis=1))


@pytest.mark.slow
def test_seeds_that_change_nothing_are_named_and_widen_nothing(tmp_path):
    steady = {"steps": ["tabular", "logistic_regression"]}
    same = {"splits": HOLDOUT, "test": {"method": "bootstrap"}}
    once = run(Bench.create(tmp_path / "once", candidate=steady, **same))
    thrice = run(Bench.create(tmp_path / "thrice", candidate=steady | {"seeds": SEEDS}, **same))
    assert thrice.comparison.interval == pytest.approx(once.comparison.interval)
    assert "predicts the same under each of its 3 seeds" in " ".join(thrice.to_dict()["notes"])


def filled_sheet(bench):
    """The seeds err on 0, 10 and 20 percent of the rows."""
    bench.study.lock()
    sheet, rows = pd.read_csv(bench.study.folds().files[1]), table()
    errs = sheet.groupby("seed").cumcount() % 10 < sheet.seed.map(SEEDS.index)
    return sheet.assign(score=((rows.y[sheet.row] == "yes").to_numpy() ^ errs) * 0.8 + 0.1)


def test_outside_scores_take_a_column_seed(tmp_path):
    bench = Bench.create(tmp_path, candidate=OUTSIDE, splits=HOLDOUT)
    filled_sheet(bench).sample(frac=1, random_state=0).to_csv(tmp_path / "s.csv", index=False)
    bench.study.submit(tmp_path / "s.csv")
    result = bench.study.run(jobs=1)
    assert result.models["candidate"].seeds == pytest.approx([1, 32 / 36, 28 / 36])
    assert result.comparison.test == "bootstrap"
    assert bench.study.reproduce(jobs=1).outcome == "identical"


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda sheet: sheet.query("seed != 1"), "In fold 1, seed 1, these rows are missing"),
        (lambda sheet: sheet.drop(columns="seed"), "no column seed.*7, 1 and 4000000000"),
        (lambda sheet: sheet.replace({"seed": {1: 2}}), 'seed is "2".*seeds for this model'),
    ],
)
def test_no_seed_may_be_left_out_or_swapped(tmp_path, spoil, words):
    bench = Bench.create(tmp_path, candidate=OUTSIDE, splits=HOLDOUT)
    spoil(filled_sheet(bench)).to_csv(tmp_path / "s.csv", index=False)
    with pytest.raises(InputError, match=words):
        bench.study.submit(tmp_path / "s.csv")


def test_outside_seeds_each_get_their_own_threshold(tmp_path):
    bench = Bench.create(tmp_path, candidate=OUTSIDE, selection={"threshold": "tuned"})
    bench.study.lock()
    sheet = pd.read_csv(bench.study.folds().files[1])
    truth = (table().y[sheet.row] == "yes").to_numpy()
    sheet["score"] = 0.1 + 0.3 * sheet.seed.map(SEEDS.index) + 0.1 * truth
    sheet.to_csv(tmp_path / "s.csv", index=False)
    bench.study.submit(tmp_path / "s.csv")
    assert bench.study.run(jobs=1).models["candidate"].seeds == (1, 1, 1)


def test_outside_models_with_other_seeds_get_a_sheet_each(tmp_path):
    baselines = {"trivial": "most_frequent", "strong": {"external": True}}
    (bench := Bench.create(tmp_path, candidate=OUTSIDE, baselines=baselines)).study.lock()
    sheets = {path.name: len(pd.read_csv(path)) for path in bench.study.folds().files[1:]}
    assert sheets == {"scores.csv": 270, "scores-strong.csv": 90}


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"candidate": TREES | {"seeds": 3}}, "lists 1 seed"),
        ({"candidate": TREES | {"seeds": []}}, "lists 0 seeds"),
        ({"candidate": TREES | {"seeds": [1, 2, 1]}}, "1 twice"),
        ({"candidate": TREES | {"seeds": [1, -2]}}, "seeds"),
        ({"candidate": TREES | {"steps": [{"extra_trees": {"random_state": 1}}]}}, "random_state"),
        ({"candidate": TREES | {"tune": {"extra_trees.random_state": [1, 2]}}}, "random_state"),
        ({"candidate": {"column": "c", "seeds": SEEDS}}, "takes no seeds"),
        ({"candidate": TREES, "splits": HOLDOUT, "test": {"method": "mcnemar"}}, "several seeds"),
    ],
)
def test_these_cannot_be_locked(tmp_path, sections, words):
    assert words in faults(Bench.create(tmp_path, **sections))[0].message


def test_only_our_own_opening_is_spared_in_a_failure(tmp_path):
    bench = Bench.create(tmp_path)
    redactor = Redactor([compiled(make_plan()).task.read(bench.plan.parent)])
    foreign = "fold 3: cannot take 'north'\nnor north"
    withheld = "fold 3: cannot take '<value>'\nnor <value>"
    assert redactor.anywhere(foreign) == withheld
    ours = failure("north failed on fold 12.\n", foreign)
    assert redactor.anywhere(ours) == f"north failed on fold 12.\n{withheld}"


def test_a_failure_under_a_further_seed_quotes_no_value(tmp_path):
    bench = Bench.create(tmp_path)
    failed = FoldChoice({}, failures=(FailedSetting({}, "cannot take 'north'"),))
    fitted = Fitted(b"", {"candidate": ModelLog((failed,), rerun_choices=((failed,),))}, ())
    redactor = Redactor([compiled(make_plan()).task.read(bench.plan.parent)])
    choices = redacted_fits(fitted, redactor).logs["candidate"].every_choice
    assert [choice.failures[0].message for choice in choices] == ["cannot take '<value>'"] * 2
