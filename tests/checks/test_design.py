import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from planner.checks.run import run_checks
from tests.checks.looking import EVEN, NOISE, ROWS, alarms, findings, metric
from tests.data.datasets import TUNED, dataset_of
from tests.support import compiled, make_plan

A, B = NOISE[:2]
ORDER = np.random.default_rng(4).permutation(ROWS)
PLAIN, RARE = dataset_of(EVEN), dataset_of((ORDER < 40).astype(int))


def strong(**model):
    return {"baselines": {"trivial": "most_frequent", "strong": model}}


def tree(*depths):
    return strong(steps=["decision_tree"], tune={"decision_tree.max_depth": list(depths)})


def sliced(labels, target=EVEN):
    return dataset_of(target, a=A, s=np.asarray(labels, dtype=object), features=["a"])


BY_S = {"slices": {"s": {"column": "s"}}}
F1 = {"metric": metric("f1")}
NEGATIVES = sliced(np.where((EVEN == 0) & (A > 0), "low", "rest"))
HALVES = sliced(np.where(ORDER < 200, "one", "two"))
CLAUSE = {"min_gain": 0.02, "max_slice_drop": 0.01}

SCENARIOS = {
    "accuracy on a rare class": (RARE, {}, "metric.accuracy_on_rare", '"no" scores 0.90'),
    "ROC-AUC alone": (RARE, {"metric": metric("roc_auc")}, "metric.roc_auc_on_rare", "0.10 in"),
    "ROC-AUC with precision": (RARE, {"metric": metric("roc_auc", secondary=["f1"])}, None, ""),
    "F1 of the common class": (dataset_of(1 - RARE.target), F1, "metric.common_positive", "0.95"),
    "MAPE near zero": (dataset_of(B), {"metric": metric("mape")}, "metric.mape_near_zero", "tenth"),
    "MAPE far from zero": (dataset_of(B + 9), {"metric": metric("mape")}, None, ""),
    "MAPE at zero": (
        dataset_of(np.where(ORDER < 3, 0, B + 9)),
        {"metric": metric("mape")},
        "metric.undefined_on_data",
        "0 on 3 test rows",
    ),
    "secondary MAPE at zero": (
        dataset_of(np.where(ORDER < 3, 0, B + 9)),
        {"metric": metric("mae", secondary=["mape"])},
        "metric.secondary_undefined",
        "0 on 3 test rows",
    ),
    "k past a test part": (
        PLAIN,
        {"metric": metric("precision_at_k", k=81)},
        "metric.undefined_on_data",
        "at most 80",
    ),
    "k past an inner part": (
        PLAIN,
        {"metric": metric("recall_at_k", k=70), "selection": {"inner_folds": 5}, "tuned": True}
        | tree(1, 2),
        "metric.undefined_on_data",
        "inner test part has 64",
    ),
    "an untuned baseline": (PLAIN, {"tuned": True}, "fairness.untuned_baseline", "2 settings"),
    "a larger budget": (
        PLAIN,
        {"tuned": True} | tree(1, 2, 3, 4),
        "fairness.unequal_budgets",
        "favours the baseline",
    ),
    "equal budgets": (PLAIN, {"tuned": True} | tree(1, 2), None, ""),
    "one model twice": (
        PLAIN,
        strong(name="Other", steps=["tabular", {"logistic_regression": {"C": 1.0}}]),
        "fairness.same_model",
        "same model",
    ),
    "few positives": (
        dataset_of((ORDER < 12) * 1),
        F1 | {"selection": {"threshold": 0.1}},
        "splits.thin_folds",
        '2 rows of class "yes"',
    ),
    "twenty groups": (dataset_of(EVEN, groups=ORDER % 20), {}, "splits.few_groups", "half_s"),
    "twenty groups, by halves": (
        dataset_of(EVEN, groups=ORDER % 20),
        {"test": {"method": "half_samples"}},
        None,
        "",
    ),
    "twenty-one groups": (dataset_of(EVEN, groups=ORDER % 21), {}, None, ""),
    "gaps that a model cannot take": (
        dataset_of(EVEN, a=A, b=np.where(ORDER < 9, np.nan, B)),
        {"candidate": {"steps": ["svm"]}},
        "model.missing_values",
        '"b"',
    ),
    "a small slice": (sliced(np.where(ORDER < 9, "few", "rest")), BY_S, "slices.small", "9 rows"),
    "a slice of one class": (NEGATIVES, BY_S, "slices.one_class", '"low" holds only "no"'),
    "a slice without positives": (NEGATIVES, BY_S | F1, "slices.unscorable", '"low" (only "no")'),
    "an exempt slice": (
        NEGATIVES,
        BY_S | F1 | {"success": {"min_gain": 0.01, "min_slice_cases": 5}},
        None,
        "",
    ),
    "a clause on small slices": (
        sliced([f"s{n % 4}" for n in ORDER]),
        BY_S | {"success": CLAUSE},
        "slices.fails_by_luck",
        "about 53%",  # 1 - Phi(0.03 / sqrt(0.1 / 100)) ** 4
    ),
    "a clause that asks for shown harm": (
        HALVES,
        BY_S | {"success": CLAUSE | {"slices_judged_by": "harm_shown"}},
        None,
        "",
    ),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_raises_its_finding_and_no_other(name):
    dataset, sections, code, said = SCENARIOS[name]
    found = alarms(dataset, **sections)
    assert list(found) == ([code] if code else [])
    assert said in found.get(code, "")


def without_data(**sections):
    plan = make_plan(**sections)
    return {f.code: f for f in run_checks(compiled(plan), None, None, None, timed=True)}


def test_fits_are_counted_without_the_data():
    found = without_data(candidate=TUNED)
    assert "27 fits" in found["cost.fits"].message  # 3 folds x (2 settings x 3 inner + 3 refits)
    assert found["data.pending"].severity == "note"


def test_a_vast_grid_is_refused_without_being_built():
    keys = ("n_estimators", "max_depth", "min_samples_leaf", "max_leaf_nodes", "max_features")
    tune = {f"random_forest.{key}": list(range(2, 200)) for key in keys}
    refusal = without_data(candidate={"steps": ["random_forest"], "tune": tune})[
        "cost.too_many_fits"
    ]
    assert (refusal.severity, refusal.field) == ("error", "candidate.tune")
    assert "1,000,000" in refusal.message


def test_prior_exposure_is_passed_on():
    found = findings(PLAIN, data={"prior_exposure": "Plotted it once."})
    assert "Plotted it once." in found["data.prior_exposure"].message


def test_only_the_time_estimate_fits_a_model_and_never_on_true_targets(monkeypatch):
    agreements, fit = [], LogisticRegression.fit

    def watched(self, features, target):
        agreements.append(np.mean((features[:, 0] > 0) == target))
        return fit(self, features, target)

    monkeypatch.setattr(LogisticRegression, "fit", watched)
    dataset = dataset_of(EVEN, a=EVEN + 0.01 * A)
    assert "cost.time" not in findings(dataset)
    assert not agreements
    assert "roughly" in findings(dataset, timed=True)["cost.time"].message
    assert 0.3 < min(agreements) <= max(agreements) < 0.7


@pytest.mark.parametrize(
    "candidate",
    [{"code": "absent.py:build"}, {"steps": [{"polynomial": {"degree": 10**6}}, "ridge"]}],
)
def test_own_code_and_vast_steps_are_not_timed(candidate):
    found = findings(dataset_of(EVEN, a=A, b=B, c=A * B, d=B**2), timed=True, candidate=candidate)
    assert 'no time estimate for "Candidate"' in found["cost.time"].message


def test_a_vast_forest_is_timed_on_a_few_trees():
    candidate = {"steps": [{"random_forest": {"n_estimators": 10**9}}]}
    assert "days" in findings(PLAIN, timed=True, candidate=candidate)["cost.time"].message
