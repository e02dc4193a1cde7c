"""Several jobs in one call, labels that are withheld, and training rows in any order."""

import gc
from concurrent.futures import Future
from dataclasses import dataclass, replace

import numpy as np
import pytest

from planner.core.errors import FitError
from planner.core.folds import Folds, OuterFold, Split
from planner.execute import backends
from planner.execute.cache import FitCache
from planner.execute.fitter import Fitter, Fitters
from planner.execute.predict import predict
from tests.execute.studies import NUMBERS, assert_identical, fresh_fits, make_dataset, make_study
from tests.execute.test_shortcuts import assert_same_as_plain


def neighbours(*counts):
    return {"features": NUMBERS, "steps": ["knn"], "tune": {"knn.n_neighbors": list(counts)}}


def data_sets(count):
    return [
        make_study(make_dataset(classes=(2, 3, 0)[n % 3], seed=n), candidate=neighbours(1, 5))
        for n in range(count)
    ]


@pytest.fixture
def fitted(monkeypatch):
    """Each recipe that this process fits."""
    recipes, run = [], Fitter.run

    def spy(self, batch):
        recipes.extend(recipe for shared_fit in batch.shared_fits for recipe in shared_fit)
        return run(self, batch)

    monkeypatch.setattr(Fitter, "run", spy)
    return recipes


@pytest.mark.slow
def test_jobs_share_one_set_of_workers_and_one_count(monkeypatch):
    pools, calls, pool = [], [], backends.ProcessPool
    monkeypatch.setattr(backends, "ProcessPool", lambda *a, **k: pools.append(a) or pool(*a, **k))
    studies = data_sets(4)
    together = predict([s.job() for s in studies], workers=2, progress=lambda *c: calls.append(c))
    total = 4 * 3 * (2 * 3 + 3)
    assert len(pools) == 1
    assert (calls[0], calls[-1], calls) == ((0, total), (total, total), sorted(calls))
    for study, outcome in zip(studies, together, strict=True):
        assert_identical(outcome, study.run())


def test_workers_are_kept_busy_across_jobs(monkeypatch):
    out = []

    class LatestFirst(backends.InProcess):
        capacity = 8

        def close(self):
            pass

        def submit(self, data, batch):
            (future := Future()).set_result(super().submit(data, batch))
            return future

        def finished(self, tickets):
            out.append(len(tickets))
            return [(tickets[-1], tickets[-1].result())]

    monkeypatch.setattr("planner.execute.predict.LocalWorkers", lambda *_: LatestFirst())
    studies = [study.first_fold() for study in data_sets(6)]
    together = predict([study.job() for study in studies], workers=4)
    # Only the very end of the run, and not that of each job, leaves places empty.
    assert set(out[: out.index(7)]) == {8}
    assert out.index(7) > 0.6 * len(out)
    for study, outcome in zip(studies, together, strict=True):
        assert_identical(outcome, study.run())


def test_a_fit_that_two_jobs_need_is_done_once(fitted):
    first = make_study(candidate=neighbours(1, 5))
    other_table = make_dataset()
    other_table.table["colour"] = "unused"
    second = make_study(other_table, candidate=neighbours(5, 1), metric="roc_auc")
    alone = [first.run(), second.run()]
    winners = [[c.setting for c in each.logs["candidate"].choices] for each in alone]
    fitted.clear()
    together = predict([first.job(), second.job()], workers=1)
    assert len(fitted) == fresh_fits(alone[0]) + sum(a != b for a, b in zip(*winners, strict=True))
    for ours, expected in zip(together, alone, strict=True):
        assert_identical(ours, expected)
        assert fresh_fits(ours) == fresh_fits(expected)


def test_one_job_s_outer_split_may_be_another_s_inner_one(fitted):
    searching = make_study(candidate=neighbours(1, 5)).first_fold()
    inner = Folds((OuterFold(0, searching.folds.outer[0].inner[1]),))
    plain = replace(make_study(candidate=neighbours(5)), folds=inner)
    for studies in ([searching, plain], [plain, searching]):
        fitted.clear()
        together = predict([study.job() for study in studies], workers=1)
        assert len(fitted) == (2 * 3 + 3) + 2
        for study, outcome in zip(studies, together, strict=True):
            assert_identical(outcome, study.run())


def test_other_values_or_labels_are_never_shared(fitted):
    job = make_study(candidate=neighbours(1)).first_fold().job()
    other_values = replace(job, table=job.table.assign(b=job.table.b + 1))
    predict([job, other_values, replace(job, labels=1 - job.labels)], workers=1)
    # The baselines do not read that column.
    assert len(fitted) == 3 + 1 + 3


@pytest.mark.slow
def test_a_worker_lets_go_of_earlier_jobs(monkeypatch):
    alive, run = [], Fitters.run

    def count():
        return sum(type(each) is Fitter for each in gc.get_objects())

    gc.collect()
    before = count()
    monkeypatch.setattr(Fitters, "run", lambda *given: (run(*given), alive.append(count()))[0])
    predict([make_study(make_dataset(seed=n)).first_fold().job() for n in range(4)], workers=1)
    assert max(alive) - before == 2


def test_nothing_is_stored_until_every_model_of_every_job_has_worked(tmp_path):
    cache = FitCache(tmp_path / "cache")
    studies = [*data_sets(2), make_study(candidate=neighbours(90, 91))]
    with pytest.raises(FitError, match="All 2 of its settings failed"):
        predict([study.job() for study in studies], workers=1, cache=cache)
    assert not cache.holds_predictions
    assert not cache.folder.exists()


@pytest.mark.parametrize("withheld", [np.nan, -7, None])
def test_a_holdout_needs_no_test_labels(tmp_path, withheld):
    study = make_study(
        metric="f1", candidate=neighbours(1, 5), selection={"threshold": "tuned"}
    ).first_fold()
    split, target = study.folds.outer[0].split, study.dataset.target.astype(object)
    target[split.test] = withheld
    blind = replace(study, dataset=replace(study.dataset, target=target))
    assert len(blind.job().labels) == len(split.train)
    known = study.run(cache=FitCache(tmp_path))
    assert_identical(blind.run(), known)
    assert fresh_fits(blind.run(cache=FitCache(tmp_path))) == 0


@dataclass(frozen=True, eq=False)
class Backwards(Split):
    @property
    def train(self):
        return super().train[::-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("steps", "tune"),
    [
        (["tfidf", "tabular", "sgd"], {"sgd.alpha": [0.01, 0.1]}),
        (["counts", "tabular", "random_forest"], {"random_forest.n_estimators": [2, 3]}),
    ],
)
def test_training_rows_keep_the_split_s_order(tmp_path, steps, tune):
    dataset = make_dataset(features=(*NUMBERS, "text"))
    study = make_study(dataset, candidate={"steps": steps, "tune": tune}).first_fold()
    (fold,) = study.folds.outer
    turned = OuterFold(
        0, Backwards(fold.split.roles), tuple(Backwards(s.roles) for s in fold.inner)
    )
    backwards = replace(study, folds=Folds((turned,)))
    assert_same_as_plain(backwards)
    fits = fresh_fits(study.run(cache=FitCache(tmp_path)))
    assert fresh_fits(backwards.run(cache=FitCache(tmp_path))) == fits
    both = replace(study, folds=Folds((fold, turned))).run().predictions["candidate"].first_seed
    np.testing.assert_array_equal(
        both[1].scores, backwards.run().predictions["candidate"].first_seed[0].scores
    )
    assert (both[0].scores != both[1].scores).any()
