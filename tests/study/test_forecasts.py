"""A forecast uses only what is known at its origin, and agrees with pandas and scikit-learn."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from planner import InputError, Study
from planner.core.errors import DeviationError, PlanError
from planner.execute.predict import predict
from planner.study.running.evaluation import job_of
from tests.study.studies import REMOVED, Bench, faults, found
from tests.support import SHARED, compiled, make_plan, needs_shared

HORIZON, LAGS = 3, [3, 7]
NAMES = [f"y_lag{lag}" for lag in LAGS]
DATA = {"file": "data.csv", "task": "regression", "target": "y", "lags": LAGS}
SPLITS = {"scheme": "time", "order_by": "day", "series": "shop", "horizon": HORIZON, "folds": 3}
RIDGE = {"steps": ["ridge"], "features": ["x", "y_lag*"]}
PLAN = {
    "data": DATA,
    "splits": SPLITS | {"test_length": 20},
    "metric": {"primary": "mase", "season": 7, "why": "The shops differ in size."},
    "candidate": RIDGE,
    "baselines": {"trivial": "last_value", "strong": {"steps": ["seasonal_naive"]}},
}


def panel(days=150, seed=0, freq="D"):
    """Two shops of unlike size, of which one opens later."""
    random, shops = np.random.RandomState(seed), []
    for shop, size, start in (("north", 100, 0), ("south", 1000, 12)):
        t = np.arange(start, days)
        x = random.normal(size=len(t)).round(3)
        level = 1 + 0.1 * np.sin(t * 2 * np.pi / 7) + 0.02 * random.normal(size=len(t)).cumsum()
        y = (size * (level + 0.03 * x + 0.05 * random.normal(size=len(t)))).round(2)
        day = pd.date_range("2023-01-02", periods=days, freq=freq)[t]
        shops.append(pd.DataFrame({"day": day, "shop": shop, "x": x, "y": y}))
    return pd.concat(shops, ignore_index=True)


def untidy(seed=0):
    """It is shuffled, a day is missing in both shops, and so are single rows and targets."""
    frame = panel(seed=seed).drop([40, 131, 200])
    frame = frame[frame.day != "2023-04-20"].copy()
    frame.loc[[60, 260], "y"] = np.nan
    return frame.sample(frac=1, random_state=seed).reset_index(drop=True)


def earlier(frame, days, of=None):
    past = (frame if of is None else of).assign(day=lambda f: f.day + pd.Timedelta(days=days))
    return frame[["day", "shop"]].merge(past, how="left").y.to_numpy()


def with_lags(frame):
    lags = {name: earlier(frame, lag) for name, lag in zip(NAMES, LAGS, strict=True)}
    return frame.assign(**lags).dropna(subset=["y", *NAMES])


def create(top, frame, **changes):
    bench = Bench.create(top, **PLAN)
    bench.save(frame)
    for field, value in changes.items():
        bench.set(field.replace("__", "."), value)
    return bench


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    frame = untidy().assign(clerk=lambda f: [f"private-{row}" for row in f.index])
    top = tmp_path_factory.mktemp("forecast")
    bench = create(top, frame, data__missing_target="drop", data__features=["x"])
    bench.study.lock()
    return bench, frame, bench.study.run(jobs=1)


@pytest.mark.slow
def test_an_untidy_panel_scores_as_in_pandas(finished):
    _, frame, run = finished
    rows = with_lags(frame)
    days, expected = np.sort(rows.day.unique()), {"candidate": [], "strong": [], "trivial": []}
    for start in (len(days) - 60, len(days) - 40, len(days) - 20):
        train = rows[rows.day <= days[start - HORIZON]]
        test = rows[rows.day.isin(days[start : start + 20])]
        scale = (train.y - earlier(train, 7)).abs().groupby(train.shop).mean()
        latest = pd.DataFrame([earlier(test, n, frame) for n in range(HORIZON, 9)]).bfill().iloc[0]
        columns = ["x", *NAMES]
        made = {
            "candidate": Ridge().fit(train[columns], train.y).predict(test[columns]),
            "strong": test.y_lag7,
            "trivial": latest.to_numpy(),
        }
        for key, values in made.items():
            expected[key].append(((test.y - values).abs() / test.shop.map(scale)).mean())
    for key, scores in expected.items():
        assert run.models[key].folds == pytest.approx(scores, rel=1e-8)


def test_rows_without_lags_are_counted(finished):
    bench, frame, _ = finished
    lacking = frame.y.count() - len(with_lags(frame))
    report = next(bench.top.rglob("report.html")).read_text("utf-8")
    assert f"are left out ({lacking} further rows)" in report
    assert found(bench)["forecast.rows_without_lags"].severity == "warning"


def test_a_bundle_holds_only_the_targets_of_history_rows_and_reproduces(finished, tmp_path):
    bench, frame, _ = finished
    bundle = bench.copy_to(tmp_path / "copy").study.bundle(out=tmp_path / "study.zip").path
    with zipfile.ZipFile(bundle) as held:
        assert not any(b"private-" in held.read(name) for name in held.namelist())
        (name,) = (name for name in held.namelist() if name.endswith(".used-cells.csv"))
        cells = pd.read_csv(held.open(name))
    assert cells.y.equals(frame.y)
    assert cells.x.dropna().equals(with_lags(frame).x)
    assert Study(bundle).reproduce(jobs=1).outcome == "identical"


def test_a_changed_target_in_a_row_that_is_left_out_is_a_deviation(tmp_path):
    # With the lag 3 alone, the second day's target feeds no lag once the fifth day is gone.
    frame = panel().drop([4])
    bench = create(tmp_path, frame, data__lags=[3])
    bench.study.lock()
    frame.loc[1, "y"] += 1
    bench.save(frame)
    with pytest.raises(DeviationError, match="earlier targets"):
        bench.study.run(jobs=1)


@pytest.mark.slow
def test_the_final_model_forecasts_from_the_history_in_the_file(finished, tmp_path):
    bench, frame, _ = finished
    study = bench.copy_to(tmp_path / "copy").study
    model, file, out = study.fit(jobs=1).path, tmp_path / "new.csv", tmp_path / "out.csv"
    new = panel(days=170, seed=5).query("day >= '2023-06-05'").iloc[::-1].copy()
    ahead = new.day > new.day.max() - pd.Timedelta(days=HORIZON)
    wanted = with_lags(new)[lambda f: ahead[f.index]]
    new.loc[ahead, "y"], new.loc[~ahead, "x"] = np.nan, np.nan
    new.to_csv(file, index=False)
    Study.predict(model, file, out=out)
    rows, columns = with_lags(frame), ["x", *NAMES]
    expected = Ridge().fit(rows[columns], rows.y).predict(wanted[columns])
    assert pd.read_csv(out).prediction.to_numpy() == pytest.approx(expected)
    assert len(expected) == 2 * HORIZON

    new.loc[new.day == new.day.max() - pd.Timedelta(days=HORIZON), "y"] = np.nan
    new.to_csv(file, index=False)
    with pytest.raises(InputError, match="no row more than 3 times after the last known"):
        Study.predict(model, file, out=tmp_path / "other.csv")


def forecasts_of(plan, frame, folder):
    """This gives every model's forecasts and every fold's chosen setting, by the real executor."""
    frame.to_csv(folder / "data.csv", index=False)
    hypothesis = compiled(plan)
    dataset = hypothesis.task.read(folder)
    folds = hypothesis.folds(dataset)
    job = job_of(hypothesis, dataset, folds, hypothesis.model_records(), {}, {})
    (done,) = predict([job], cache=None, workers=1)
    table = pd.DataFrame({"day": dataset.table.day})
    for key, made in done.predictions.items():
        for fold in made.first_seed:
            table.loc[fold.rows, key] = fold.predicted
    return table.dropna(), folds, dataset


@pytest.mark.parametrize("seed", range(6))
def test_no_target_after_its_origin_changes_a_forecast(tmp_path, seed):
    random = np.random.RandomState(seed)
    horizon = int(random.randint(1, 9))
    plan = make_plan(
        **PLAN
        | {
            "data": DATA | {"lags": [horizon, horizon + 2], "missing_target": "drop"},
            "splits": SPLITS | {"horizon": horizon, "folds": 2, "test_length": 15},
            "candidate": {
                # Every training target moves a ridge, and so does every choice of its penalty.
                "steps": ["tabular", "ridge"],
                "tune": {"ridge.alpha": [0.01, 1, 100]},
            },
            "selection": {"inner_folds": 2},
        }
    )
    frame = untidy(seed)
    before, folds, dataset = forecasts_of(plan, frame, tmp_path)
    days, ahead = dataset.table.day, pd.Timedelta(days=horizon)
    for split in (split for fold in folds.outer for split in (fold.split, *fold.inner)):
        assert days[split.train].max() <= days[split.test].min() - ahead
    # A test part's first forecast lies nearest to the rows that train and tune its model.
    firsts = [days[fold.split.test].min() for fold in folds.outer]
    for day in (*firsts, before.day.iloc[random.randint(len(before))]):
        later = frame.day > day - ahead
        changed = frame.assign(y=frame.y + later * random.normal(0, 5000, len(frame)))
        after, _, _ = forecasts_of(plan, changed, tmp_path)
        assert after[after.day <= day].equals(before[before.day <= day])
        if (later_rows := before.day >= day + pd.Timedelta(days=7)).any():
            assert not after[later_rows].equals(before[later_rows])


def by_shop(frame, derive):
    return frame.groupby("shop").y.transform(derive)


@pytest.mark.slow
@pytest.mark.parametrize("gaps", [[], [30, 31, 77, 190, 250]])
def test_ready_made_columns_block_only_with_recent_targets(tmp_path, gaps):
    frame = panel(days=300).drop(gaps)
    leaking = {
        "yesterday": lambda y: y.shift(1),
        "just_too_recent": lambda y: y.shift(HORIZON - 1),
        "tomorrow": lambda y: y.shift(-1),
        "in_thousands": lambda y: (y.shift(2) / 1000).round(4),
        "week_mean": lambda y: y.shift(1).rolling(7).mean().round(1),
        "month_sum": lambda y: y.shift(2).rolling(28, min_periods=1).sum(),
        "smoothed": lambda y: y.shift(1).ewm(span=7).mean(),
        "peak": lambda y: y.shift(1).rolling(7).max(),
        "spread": lambda y: y.shift(2).rolling(14).std().round(2),
        "change": lambda y: y.shift(1).diff(),
    }
    honest = {
        "at_horizon": lambda y: y.shift(HORIZON),
        "last_month": lambda y: y.shift(28),
        "older_mean": lambda y: y.shift(HORIZON).rolling(7).mean().round(1),
        "older_smoothed": lambda y: y.shift(HORIZON).ewm(span=7).mean(),
        "older_peak": lambda y: y.shift(HORIZON).rolling(40).max(),
        "older_spread": lambda y: y.shift(HORIZON).rolling(14).std().round(2),
        "older_change": lambda y: y.shift(HORIZON).diff(),
    }
    frame = frame.assign(**{n: by_shop(frame, how) for n, how in (leaking | honest).items()})
    bench = create(tmp_path, frame, candidate={"steps": ["tabular", "ridge"]})
    finding = found(bench)["leakage.recent_target"]
    assert finding.blocks
    assert {name for name in frame if f'"{name}"' in finding.message} == set(leaking)
    assert '"yesterday" (the target 1 time earlier)' in finding.message
    with pytest.raises(InputError):
        bench.study.lock()
    bench.set("data.exclude", list(leaking))
    bench.study.lock()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["mostly zero", "seldom changes", "smooth"])
def test_honest_columns_of_awkward_targets_do_not_block(tmp_path, kind):
    frame, random = panel(days=300), np.random.RandomState(0)
    noise = random.normal(size=len(frame))
    frame["y"] = {
        "mostly zero": random.poisson(0.1, len(frame)),
        "seldom changes": (noise * (random.rand(len(frame)) < 0.04)).cumsum().round(2),
        "smooth": noise.cumsum().cumsum().round(2),
    }[kind]
    frame["holiday"] = (random.rand(len(frame)) < 0.02).astype(int)
    frame["older"] = by_shop(frame, lambda y: y.shift(HORIZON))
    frame["older_mean"] = by_shop(frame, lambda y: y.shift(HORIZON).rolling(7).mean())
    bench = create(tmp_path, frame, candidate={"steps": ["tabular", "ridge"]})
    assert not [finding for finding in found(bench).values() if finding.blocks]
    bench.save(frame.assign(recent=by_shop(frame, lambda y: y.shift(HORIZON - 1))))
    assert '"recent" (the target 2 times earlier)' in found(bench)["leakage.recent_target"].message


def test_a_column_of_answers_must_keep_the_horizon_too(tmp_path):
    frame = panel().assign(vendor=lambda f: by_shop(f, lambda y: y.shift(1)))
    bench = create(tmp_path, frame, baselines__strong={"column": "vendor"})
    assert '"vendor"' in found(bench)["leakage.recent_target"].message


GIVEN = {"scheme": "given", "column": "shop", "train": ["north"], "test": ["south"]}


@pytest.mark.parametrize(
    ("changes", "code", "words"),
    [
        ({"data__lags": [1, 7]}, "forecast.short_lag", "lags: [3, 7]"),
        ({"data__lags": [3, 900]}, "forecast.rows_without_lags", "No row"),
        ({"splits__horizon": REMOVED}, "plan.missing_key", "data.lags needs it"),
        ({"splits": GIVEN}, "plan.missing_key", "Use splits.scheme time"),
        ({"splits__series": REMOVED}, "forecast.repeated_times", 'splits.series: ["shop"]'),
        ({"metric__season": REMOVED}, "metric.missing_parameter", "seasonal_naive"),
        ({"baselines__strong__steps": ["pca", "last_value"]}, "model.step_order", "[last_value]"),
        ({"metric__season": 110, "metric__primary": "mae"}, "forecast.no_past", "Add 110"),
    ],
)
def test_refusals(tmp_path, changes, code, words):
    said = [f for f in faults(create(tmp_path, panel(), **changes)) if f.code == code]
    assert any(words in f"{finding.message} {finding.fix}" for finding in said)


def test_a_stray_time_is_refused(tmp_path):
    frame = panel()
    frame.loc[50, "day"] += pd.Timedelta(hours=12)
    frame.loc[51, "day"] += pd.Timedelta(hours=6)
    assert faults(create(tmp_path, frame))[0].code == "forecast.irregular_times"


def test_a_week_of_business_days_has_five_times(tmp_path):
    bench = create(tmp_path, panel(freq="B"))
    finding = found(bench)["forecast.time_step"]
    assert finding.blocks and "a week has 5 times" in finding.message
    bench.set("data.lags", [3, 5])
    bench.set("metric.season", 5)
    assert found(bench)["forecast.time_step"].severity == "note"


@pytest.mark.slow
def test_chosen_rows_may_not_change_the_step_unasked(tmp_path):
    frame = panel(days=700).assign(weekday=lambda f: f.day.dt.day_name())
    bench = create(tmp_path, frame, data__only={"shop": ["north"]}, splits__test_length=5)
    assert not found(bench)["forecast.time_step"].blocks
    bench.set("data.only", {"weekday": ["Monday"]})
    finding = found(bench)["forecast.time_step"]
    assert finding.blocks and "one week" in finding.message


def test_days_with_an_empty_target_still_count(tmp_path):
    frame = panel().assign(y=lambda f: f.y.mask(f.day.dt.day_of_week == 6))
    frame.to_csv(tmp_path / "data.csv", index=False)
    plan = make_plan(**PLAN | {"data": DATA | {"missing_target": "drop"}})
    table = compiled(plan).task.read(tmp_path).table
    assert table[NAMES].to_numpy().tolist() == with_lags(frame)[NAMES].to_numpy().tolist()


def test_lags_of_classes_are_categories(tmp_path):
    frame = panel().assign(y=lambda f: np.where(f.x > 0, "up", "down"))
    frame.to_csv(tmp_path / "data.csv", index=False)
    plan = make_plan(**PLAN | {"data": DATA | {"task": "classification", "positive": "up"}})
    dataset = compiled(plan).task.read(tmp_path)
    assert dataset.kinds["y_lag3"] == "category"
    assert dataset.table.y_lag3.tolist() == with_lags(frame).y_lag3.tolist()


def test_init_drafts_a_panel_and_asks_for_the_horizon(tmp_path):
    panel().drop(columns="x").to_csv(file := tmp_path / "sales.csv", index=False)
    plan = Study.init(file, target="y", out=tmp_path / "plans" / "sales.yaml").path
    with pytest.raises(PlanError) as refused:
        Study(plan).lock()
    assert "splits.horizon" in {finding.field for finding in refused.value.findings}
    lines = [line.partition("<TODO") for line in plan.read_text("utf-8").splitlines()]
    plan.write_text("".join(f"{start}{mark and 7}\n" for start, mark, _ in lines), "utf-8")
    Study(plan).lock()
    assert "series: [shop]" in plan.read_text("utf-8")


@pytest.mark.slow
@needs_shared
def test_the_shared_forecast(tmp_path):
    for name in ("next/forecast/plan.yaml", "studies/data/day.csv"):
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copyfile(SHARED / name, tmp_path / name)
    study = Study(tmp_path / "next/forecast/plan.yaml")
    study.lock()
    run = study.run(jobs=1)
    expected = json.loads((SHARED / "next/forecast/expected.json").read_text("utf-8"))
    for key, scores in expected["models"].items():
        assert run.models[key].folds == pytest.approx(scores["folds"], abs=1e-6)
    bundle = study.bundle(out=tmp_path / "study.zip").path
    assert Study(bundle).reproduce(jobs=1).outcome == "identical"


@pytest.mark.parametrize("rows", [[30, 50, 70], [0, 1, 2]], ids=["scored", "only a past"])
def test_the_advice_on_a_code_for_missing_names_no_lag_and_works(tmp_path, rows):
    frame = panel().query("shop == 'north'").copy()
    frame.loc[rows, "y"] = -999
    bench = create(tmp_path, frame)
    findings = found(bench)
    assert "data.missing_code" not in findings
    assert 'data.missing: {"y": ["-999"]} and' in findings["data.target_code"].fix
    bench.set("data.missing", {"y": ["-999"]})
    bench.set("data.missing_target", "drop")
    assert not [each for each in found(bench).values() if each.blocks or each.severity == "error"]
