"""A time to an event, from the first draft to the examiner's bundle."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from planner import Study
from planner.core.errors import FitError, InputError
from planner.report.figures.survival import risk_groups
from tests.support import SHARED

needs_the_extra = pytest.mark.usefixtures("sksurv")
COLUMNS = {"candidate": {"column": "score"}, "baselines.strong": {"column": "old_score"}}

MODELS = """
import numpy as np
from sklearn.base import BaseEstimator


class Linear(BaseEstimator):
    def __init__(self, sign=1):
        self.sign = sign

    def fit(self, table, y):
        assert y.dtype.names == ("event", "time") and y["event"].dtype == bool
        excess = y["event"] - y["time"] * y["event"].sum() / y["time"].sum()
        self.slope_ = np.cov(table["marker"], excess)[0, 1]
        return self

    def predict(self, table):
        return self.sign * self.slope_ * table["marker"].to_numpy()


def risk():
    return Linear()


def time():
    return Linear(-1)
"""


@pytest.fixture
def sksurv():
    return pytest.importorskip("sksurv.metrics")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cohort(rows=200, seed=0, follow_up=30):
    random = np.random.RandomState(seed)
    age, marker = random.normal(size=(2, rows)).round(3)
    event = 10 * random.exponential(np.exp(-marker - 0.3 * age))
    end = random.uniform(1, follow_up, rows)
    return pd.DataFrame(
        {
            "age": age,
            "marker": marker,
            "site": random.choice(["north", "south"], rows),
            "time": np.minimum(event, end).round(1),
            "died": np.where(event <= end, "yes", "no"),
        }
    )


def with_scores(table):
    """A plan whose models are these columns needs no extra."""
    noise = np.random.RandomState(1).normal(0, 0.5, len(table))
    return table.assign(score=table["marker"] + noise, old_score=table["age"] + noise)


def study_of(table, keys=(), **saving):
    plan = {
        "question": "Does the marker improve the ranking?",
        "data": {"file": "rows.csv", "task": "survival", "target": "time", "event": "died"},
        "seed": 1,
        "splits": {"scheme": "kfold", "folds": 3},
        "metric": {"primary": "c_index", "why": "Patients are ranked."},
        "candidate": {"steps": ["tabular", "cox"]},
        "baselines": {
            "trivial": "constant",
            "strong": {"steps": ["tabular", "cox"], "features": ["age"]},
        },
        "success": {"min_gain": 0.02},
    }
    for field, value in {"data.positive": "yes", **dict(keys)}.items():
        *sections, key = field.split(".")
        holder = plan
        for section in sections:
            holder = holder.setdefault(section, {})
        holder[key] = value
        if value is None:
            del holder[key]
    table.to_csv("rows.csv", index=False, **saving)
    Path("plan.yaml").write_text(yaml.safe_dump(plan), "utf-8")
    return Study("plan.yaml")


def found(table, keys=(), **saving):
    """Give the findings by code, for a plan that fits nothing."""
    study = study_of(with_scores(table), COLUMNS | dict(keys), **saving)
    return {finding.code: finding for finding in study.check().findings}


def stopping(findings):
    return {code for code, each in findings.items() if each.blocks or each.severity == "error"}


def changed(table, column, row, value):
    return table.assign(**{column: table[column].astype(object).mask(table.index == row, value)})


def drafted(table, target, **options):
    table.to_csv("rows.csv", index=False)
    result = Study.init("rows.csv", target=target, overwrite=True, **options)
    return yaml.load(result.path.read_text("utf-8"), yaml.BaseLoader)


def hide_the_extra(monkeypatch):
    for name in ["sksurv", *(name for name in sys.modules if name.startswith("sksurv."))]:
        monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.parametrize(
    ("column", "value", "code", "said"),
    [
        ("time", -3, "data.target_type", 'times of 0 or more, but column "time" has "-3'),
        ("time", None, "data.target_missing", "is empty on line 9"),
        ("died", None, "data.target_missing", "is empty on line 9"),
        ("died", "moved", "data.event_values", '"moved" is on line 9'),
    ],
)
def test_a_bad_cell_is_named(column, value, code, said):
    finding = found(changed(cohort(), column, 7, value))[code]
    assert finding.severity == "error" and said in finding.message


def test_the_advice_on_a_competing_event_works():
    table = changed(cohort(), "died", 7, "moved")
    fix = found(table)["data.event_values"].fix
    relabel = yaml.load(fix.partition("data.relabel: ")[2].rstrip("."), yaml.BaseLoader)
    events = (table["died"] == "yes").sum()
    assert f"hold {events} events" in found(table, {"data.relabel": relabel})["data.events"].message


def test_spellings_of_the_event_count_alike():
    table = cohort()
    usual, seen = found(table)["data.events"].message, table["died"] == "yes"
    assert f"The 200 rows hold {seen.sum()} events" in usual
    shouted = table.assign(died=np.where(table.index % 2, table["died"].str.upper(), table["died"]))
    assert found(shouted)["data.events"].message == usual
    coded = found(table.assign(died=1.0 + seen), {"data.positive": 2}, sep=";", decimal=",")
    assert coded["data.events"].message == usual and not stopping(coded)


@pytest.mark.parametrize(
    ("keys", "field"),
    [
        ({"data.positive": None}, "data.positive"),
        ({"data.positive": "dead"}, "data.positive"),
        ({"data.positive": "no"}, "data.positive"),
        ({"data.event": None}, "data.event"),
        ({"data.event": "time"}, "data.event"),
        ({"data.task": "regression", "data.positive": None}, "data.event"),
        ({"metric.primary": "mae"}, "metric.primary"),
        ({"candidate": {"steps": ["tabular", "ridge"]}}, "candidate.steps.1"),
        ({"candidate": {"steps": ["select_k_best", "cox"]}}, "candidate.steps.0"),
        ({"data.features": ["age", "died"]}, "data.features"),
    ],
)
def test_a_plan_that_does_not_fit_is_stopped(keys, field):
    findings = found(cohort(), keys)
    assert any(findings[code].field.startswith(field) for code in stopping(findings))


def test_yes_in_a_column_called_censored_blocks():
    table = cohort().rename(columns={"died": "censored"})
    assert stopping(found(table, {"data.event": "censored"})) == {"target.event_reversed"}


def test_events_are_counted_and_not_rows():
    table = cohort(600)
    few = table.assign(died=np.where(table.index < 12, "yes", "no"))
    findings = found(few, {"slices": {"site": {"column": "site"}}})
    assert "fewest has 4" in findings["splits.few_events"].message
    assert "events)" in findings["slices.small"].message
    fewer = table.assign(died=np.where(table.index < 2, "yes", "no"))
    assert '"event" has only 2 rows' in found(fewer)["splits.unworkable"].message


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("censored", [0, 1, 2])
def test_hardly_any_row_need_be_censored(censored):
    table = cohort().assign(died=["no"] * censored + ["yes"] * (200 - censored))
    assert not stopping(found(table, {"splits.repeats": 2}))


def test_a_column_of_times_is_no_risk():
    findings = found(cohort().assign(marker=lambda table: -table["marker"]))
    assert stopping(findings) == {"model.column_mixed_up"}


@pytest.mark.slow
def test_a_reversed_score_that_is_accepted_is_still_said_beside_the_verdict():
    table = with_scores(cohort()).assign(
        old_score=lambda table: -table["old_score"] - table["marker"]
    )
    keys = {"splits": {"scheme": "all_test"}, "test.resamples": 1000}
    keys |= {"accept": {"model.column_mixed_up": "The score is used as it was published."}}
    study = study_of(table, COLUMNS | keys)
    study.lock()
    result = study.run(jobs=1)
    assert result.models["trivial"].mean == 0.5
    assert "ranks far worse than chance" in " ".join(str(result).split())


def leaks():
    table, random = cohort(300), np.random.RandomState(2)
    seen, person = table["died"] == "yes", np.arange(300) // 4
    visits = table.iloc[person].assign(patient_id=person, marker=random.normal(size=300))
    return {
        "time": (table.assign(years=table["time"] / 12), "leakage.feature"),
        "event": (table.assign(closed=seen * 1), "leakage.feature"),
        "cause": (table.assign(cause=table["site"].where(seen)), "leakage.filled_for_one_class"),
        "twins": (pd.concat([table, table[:100]]), "leakage.duplicates"),
        "visits": (visits, "leakage.repeated_ids"),
    }


@pytest.mark.slow
@needs_the_extra
@pytest.mark.parametrize("name", list(leaks()))
def test_a_leak_blocks(name):
    table, code = leaks()[name]
    assert code in {finding.code for finding in study_of(table).check().findings if finding.blocks}


def test_late_joiners_are_no_drift():
    table, random = cohort(600, follow_up=10**6), np.random.RandomState(3)
    joined = np.sort(random.uniform(0, 12, 600))
    table = table.assign(
        enrolled=(pd.Timestamp("2020-01-01") + pd.to_timedelta(30 * joined, "D")).date,
        died=np.where(table["time"] <= 12.5 - joined, "yes", "no"),
        time=np.minimum(table["time"], 12.5 - joined).round(2),
    )
    assert drafted(table, "time")["splits"]["scheme"] == "kfold"


@pytest.mark.parametrize(
    ("time", "event", "values", "positive"),
    [
        ("time", "died", ("no", "yes"), "yes"),
        ("futime", "event", (0, 1), "1"),
        ("OS_MONTHS", "OS_STATUS", ("0:LIVING", "1:DECEASED"), "1:DECEASED"),
        ("survival_days", "outcome", ("Alive", "Dead"), "Dead"),
        ("time", "status", (1, 2), None),
        ("time", "death", (1, 2), None),
        ("time", "cens", (0, 1), None),
        ("duration", "censored", (1, 0), None),
    ],
)
def test_init_drafts_survival_from_either_column(time, event, values, positive):
    table = cohort(60)
    table["died"] = table["died"].map(dict(zip(("no", "yes"), values, strict=True)))
    for target in (time, event):
        data = drafted(table.rename(columns={"time": time, "died": event}), target)["data"]
        assert (data["task"], data["target"], data["event"]) == ("survival", time, event)
        assert data["positive"] == positive if positive else data["positive"].startswith("<TODO")


@pytest.mark.parametrize(
    ("time", "event", "target", "task"),
    [
        ("tenure", "churn", "churn", "classification"),
        ("months_employed", "defaulted", "defaulted", "classification"),
        ("delivery_time", "marital_status", "delivery_time", "regression"),
        ("price", "died", "price", "regression"),
    ],
)
def test_init_leaves_other_tables_alone(time, event, target, task):
    table = cohort(60).rename(columns={"time": time, "died": event})
    assert drafted(table, target)["data"]["task"] == task


def test_init_asks_where_it_cannot_tell():
    table = cohort(60).assign(relapsed=["yes", "no"] * 30)
    with pytest.raises(InputError, match='--target "time" --event "relapsed"'):
        drafted(table, "time")
    assert drafted(table, "time", event="relapsed")["data"]["event"] == "relapsed"
    assert drafted(table, "time", event="none")["data"]["task"] == "regression"
    with pytest.raises(InputError, match="--event COLUMN"):
        drafted(table, "age", like="survival")


@pytest.mark.parametrize(
    ("keys", "blocks"),
    [
        ({}, True),
        ({"data.exclude": ["died"]}, True),
        ({"data.task": "classification"}, True),
        ({"data.task": "classification", "data.exclude": ["time"]}, False),
    ],
)
def test_a_plan_that_ignores_censoring_blocks(keys, blocks):
    model = {"steps": ["tabular", "ridge"]}
    plain = {"data.task": "regression", "data.event": None, "data.positive": None}
    plain |= {"metric.primary": "mae", "candidate": model}
    plain |= {"baselines": {"trivial": "mean", "strong": model | {"features": ["age"]}}}
    if keys.get("data.task"):
        plain |= {"data.target": "died", "data.positive": "yes", "metric.primary": "accuracy"}
        plain |= {"baselines.trivial": "most_frequent"}
    findings = study_of(cohort(), plain | keys).check().findings
    assert {each.code for each in findings if each.blocks} == (
        {"target.censored"} if blocks else set()
    )


def test_without_the_extra_a_plan_says_what_to_install(monkeypatch):
    hide_the_extra(monkeypatch)
    errors = [each for each in study_of(cohort()).check().findings if each.severity == "error"]
    assert {each.fix for each in errors} == {'Install it with: pip install "evalplan[survival]"'}


@pytest.mark.slow
def test_own_code_gives_a_risk():
    Path("models.py").write_text(MODELS, "utf-8")
    own = {"candidate": {"code": "models.py:risk"}, "baselines.strong": {"column": "old_score"}}
    study = study_of(with_scores(cohort()), own)
    study.lock()
    result = study.run(jobs=1)
    assert result.models["candidate"].mean > 0.65
    assert "there are none for" in " ".join(str(result).split())
    study_of(with_scores(cohort()), own | {"candidate": {"code": "models.py:time"}})
    study.amend(reason="The other direction is tried.")
    with pytest.raises(FitError, match="must give a risk"):
        study.run(jobs=1)


@pytest.mark.slow
def test_risks_from_elsewhere():
    table = with_scores(cohort())
    study = study_of(table, COLUMNS | {"candidate": {"external": True}})
    study.lock()
    folds, sheet = study.folds().files
    assert pd.read_csv(folds)["time"].equals(table["time"])
    scores = pd.read_csv(sheet)
    risks = table["marker"].to_numpy()[scores["row"]]
    scores.assign(prediction=-risks).to_csv("times.csv", index=False)
    with pytest.raises(InputError, match="look reversed"):
        study.submit("times.csv")
    scores.assign(prediction=risks).to_csv("risks.csv", index=False)
    study.submit("risks.csv")
    assert study.run(jobs=1).models["candidate"].mean > 0.65


@pytest.mark.slow
def test_a_whole_study(sksurv, monkeypatch):
    from sksurv.ensemble import RandomSurvivalForest
    from sksurv.util import Surv

    table = cohort()
    forest = {
        "steps": [{"survival_forest": {"n_estimators": 5}}],
        "features": ["age", "marker"],
        "tune": {"survival_forest.min_samples_leaf": [5, 20]},
    }
    by_brier = {
        "question": "Are its curves better too?",
        "metric": {"primary": "integrated_brier", "why": "Patients are told their chances."},
        "splits": {"scheme": "holdout"},
        "candidate": {"steps": ["tabular", "cox"]},
    }
    keys = {"candidate": forest, "hypotheses.curves": by_brier, "selection.inner_folds": 2}
    keys |= {"slices.site": {"column": "site"}, "error_review.sample": 10}
    study = study_of(table, keys)
    study.rehearse(jobs=1)
    study.lock()
    result = study.run(jobs=1)

    made = result.predictions_frame().query("model == 'candidate' and fold == 1")
    y = Surv.from_arrays(table["died"] == "yes", table["time"])
    test, train = y[made["row"]], np.setdiff1d(table.index, made["row"])
    x = table[["age", "marker"]].to_numpy()
    fits = [RandomSurvivalForest(5, min_samples_leaf=n, random_state=1) for n in (5, 20)]
    (fit,) = (
        each
        for each in fits
        if np.allclose(each.fit(x[train], y[train]).predict(x[made["row"]]), made["prediction"])
    )
    early = y[train][y[train]["event"] & (y[train]["time"] < y[train]["time"].max())]
    times = np.linspace(*np.percentile(early["time"], [10, 90]), 10)
    curves = [curve(times) for curve in fit.predict_survival_function(x[made["row"]])]
    secondary = {each.metric: each.models for each in result._result.verdict.secondary_metrics}
    assert result.models["candidate"].folds[0] == pytest.approx(fit.score(x[made["row"]], test))
    assert secondary["integrated_brier"]["candidate"].folds[0] == pytest.approx(
        sksurv.integrated_brier_score(test, test, curves, times), abs=1e-6
    )
    assert (
        secondary["integrated_brier"]["trivial"].mean
        > secondary["integrated_brier"]["candidate"].mean
    )
    assert all(part.interval and part.positives for part in result.slices)
    assert result.hypotheses["curves"].comparison.interval

    groups = risk_groups(result._result.first, "candidate")
    assert sum(map(len, groups.values())) == 200
    assert groups["Low"][:, 0].mean() < groups["High"][:, 0].mean()
    sheet = pd.read_excel(study.errors().path, engine="calamine")
    assert len(sheet) == 10 and set(sheet["Kind"]) == {"risk too low", "risk too high"}
    study.explain(jobs=1)
    model = study.fit(jobs=1).path
    table[["age", "marker"]].to_csv("new.csv", index=False)
    predicted = Study.predict(model, "new.csv", out="risks.csv")
    assert "Each prediction is a risk, which is higher where" in predicted.text
    risks = pd.read_csv(predicted.path)["prediction"]
    assert sksurv.concordance_index_censored(y["event"], y["time"], risks)[0] > 0.7
    assert "Kaplan–Meier" in study.report(part="chapter", out="chapter.md").path.read_text("utf-8")

    bundle = study.bundle(out="study.zip").path
    hide_the_extra(monkeypatch)
    verified = Study(bundle).verify()
    assert (verified.verdict, verified.status) == (result.verdict, "confirmatory")


@pytest.mark.slow
@needs_the_extra
@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared holds other people's data")
def test_the_breast_cancer_study_gives_scikit_survivals_numbers():
    shutil.copytree(SHARED / "next" / "survival", "study", copy_function=shutil.copyfile)
    Path("study").chmod(0o755)
    expected = json.loads(Path("study/expected.json").read_text("utf-8"))
    study = Study("study/plan.yaml")
    study.lock()
    result = study.run(jobs=1)
    for key, model in expected["models"].items():
        assert result.models[key].folds == pytest.approx(model["folds"], abs=1e-6)
    for key, value in expected["comparison"].items():
        assert getattr(result.comparison, key) == pytest.approx(value, abs=1e-6)
    assert study.reproduce(jobs=1).outcome == "identical"
