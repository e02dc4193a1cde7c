"""Rolling windows, and errors scaled by a naive forecast."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import TimeSeriesSplit

from planner import Study
from tests.study.studies import Bench, faults

ALPHAS = [0.01, 30, 3000]
SPLITS = {"scheme": "time", "order_by": "day", "folds": 4, "window": 60, "test_length": 8, "gap": 1}
METRIC = {"primary": "mase", "season": 7, "why": "It is free of scale."}


def series(days=120):
    rng, day = np.random.default_rng(0), np.arange(days)
    price = rng.normal(size=days)
    sales = 5 * (day % 7 == 0) + 2 * price + rng.normal(size=days) * (1 + day / 30)
    frame = pd.DataFrame({"day": day, "price": price, "sales": sales}).round(4)
    return frame.assign(last_week=frame.sales.shift(7))


def forecast(tmp_path, frame, **sections):
    sections = {
        "data": {"file": "data.csv", "task": "regression", "target": "sales"},
        "splits": SPLITS,
        "metric": METRIC,
        "candidate": {"steps": ["ridge"], "tune": {"ridge.alpha": ALPHAS}},
        "baselines": {"trivial": "mean", "strong": {"column": "last_week"}},
        "slices": {"price": {"column": "price", "cuts": [0]}},
    } | sections
    bench = Bench.create(tmp_path, **sections)
    bench.save(frame)
    return bench


def parts(frame, folds):
    splitter = TimeSeriesSplit(folds, max_train_size=60, test_size=8, gap=1)
    return [(frame.iloc[train], frame.iloc[test]) for train, test in splitter.split(frame)]


def mase(train, test, predicted):
    return mean_absolute_error(test.sales, predicted) / train.sales.diff(7).abs().mean()


def ridge(alpha, train, test):
    model = Ridge(alpha).fit(train[["price"]], train.sales)
    return mase(train, test, model.predict(test[["price"]]))


@pytest.mark.slow
def test_windows_and_mase_agree_with_a_plain_loop_whatever_the_order_of_the_file(tmp_path):
    frame = series()
    bench = forecast(tmp_path, frame.sample(frac=1, random_state=0))
    bench.study.lock()
    result = bench.study.run()
    for fold, (train, test) in enumerate(parts(frame, 4)):
        inner = [np.mean([ridge(alpha, *pair) for pair in parts(train, 3)]) for alpha in ALPHAS]
        assert result._result.single.logs["candidate"].choices[fold].inner_score == pytest.approx(
            min(inner)
        )
        best = ridge(ALPHAS[np.argmin(inner)], train, test)
        assert result.models["candidate"].folds[fold] == pytest.approx(best)
        naive = mase(train, test, test.last_week)
        assert result.models["strong"].folds[fold] == pytest.approx(naive)
    assert result.models["strong"].pooled == pytest.approx(result.models["strong"].mean)
    assert all(part.interval for part in result.slices)
    assert Study(bench.study.bundle(tmp_path / "s.zip").path).reproduce().outcome == "identical"


@pytest.mark.parametrize(
    ("frame", "sections", "code", "said"),
    [
        (series(), {"splits": {"folds": 3}}, "metric.needs_series", "time order"),
        (pd.concat([series()] * 2), {}, "metric.needs_series", "splits.series"),
        (series().assign(sales=np.arange(120) % 7), {}, "metric.undefined_on_data", "7 steps"),
        (series(), {"splits": SPLITS | {"test_length": 30}}, "splits.unworkable", "test_length"),
        (series(), {"splits": SPLITS | {"window": 20}}, "splits.unworkable", "splits.window"),
    ],
)
def test_a_series_that_cannot_be_scored_is_refused(tmp_path, frame, sections, code, said):
    fault = faults(forecast(tmp_path, frame, **sections))[0]
    assert (fault.code, said in str(fault)) == (code, True)
