"""With groups, the top k rows are those of each group."""

import numpy as np
import pandas as pd
import pytest

from tests.stats.builders import bound, primary, said, verdict_of
from tests.study.studies import Bench


def by_hand(name, truth, scores, queries, k):
    found = []
    for query in np.unique(queries):
        own = truth[queries == query]
        hits = own[np.argsort(-scores[queries == query])][:k].sum()
        if name == "precision_at_k":
            found.append(hits / k)
        elif own.any():
            found.append(hits / own.sum())
    return np.mean(found)


@pytest.mark.parametrize("name", ["precision_at_k", "recall_at_k"])
@pytest.mark.parametrize("seed", range(5))
def test_it_is_the_mean_over_queries_of_any_size_and_order(name, seed):
    random = np.random.default_rng(seed)
    truth, scores = (random.random(120) < 0.25).astype(int), random.random(120)
    queries, k = random.integers(30, size=120), seed + 1
    found = bound(name, k=k).within(queries).score(truth, said(scores=scores))
    assert found == pytest.approx(by_hand(name, truth, scores, queries, k))


def test_rows_that_tie_share_the_places_left():
    truth, scores = np.array([0, 1, 0, 0, 1, 0]), np.array([0.9, 0.5, 0.5, 0.5, 0.5, 0.5])
    metric = bound("recall_at_k", k=2).within(np.array([0, 0, 0, 0, 1, 1]))
    assert metric.score(truth, said(scores=scores)) == pytest.approx((1 / 3 + 1) / 2)


@pytest.mark.parametrize("name", ["precision_at_k", "recall_at_k"])
@pytest.mark.parametrize("folds", [1, 5])
def test_a_perfect_ranking_of_thirty_queries_scores_one(name, folds):
    random, truth = np.random.default_rng(0), np.tile([1, 1, 0, 0, 0], 30)
    queries, theirs = np.arange(150) // 5, random.random(150)
    ours = 0.5 * truth + 0.4 * random.random(150)
    splits = {"scheme": "holdout"} if folds == 1 else {"folds": folds}
    verdict = verdict_of(
        truth,
        {"candidate": said(scores=ours), "strong": said(scores=theirs)},
        folds=folds,
        groups=queries,
        bands=queries % 2,
        metric=primary(name, k=2),
        splits=splits | {"group": "query"},
        test={"method": "bootstrap" if folds == 1 else "corrected_t"},
    )
    candidate, strong = verdict.models["candidate"], verdict.models["strong"]
    assert (candidate.mean, candidate.pooled) == pytest.approx((1, 1))
    assert (strong.mean, strong.pooled) == pytest.approx(
        [by_hand(name, truth, theirs, queries, 2)] * 2
    )
    odd = queries % 2 == 1
    expected = by_hand(name, truth[odd], theirs[odd], queries[odd], 2)
    assert verdict.slices[1].scores["strong"] == pytest.approx(expected)
    assert verdict.verdict == "supported"


@pytest.mark.slow
def test_a_study_tunes_and_explains_by_the_ranking_within_queries(tmp_path):
    """Across queries the top two rows would be positive, but many queries have no positive."""
    random, query = np.random.default_rng(0), np.arange(240) // 8
    level, fit = random.normal(0, 2, 30)[query], random.normal(size=240)
    relevant = level + fit + random.normal(0, 0.5, 240) > 0
    rows = {"query": query, "level": level, "fit": fit, "y": np.where(relevant, "yes", "no")}
    tuned = {"steps": ["logistic_regression"], "tune": {"logistic_regression.C": [0.1, 10]}}
    bench = Bench.create(
        tmp_path,
        splits={"scheme": "holdout", "test_size": 0.5, "group": "query"},
        metric=primary("precision_at_k", k=2, secondary=["recall_at_k"]),
        candidate=tuned,
    )
    bench.save(pd.DataFrame(rows))
    bench.study.lock()
    result = bench.study.run(jobs=1)
    assert "precision at 2 per group" in result.text
    (choice,) = result._result.single.logs["candidate"].choices
    assert choice.inner_score < 0.9 and result.models["candidate"].mean < 0.9
    importances = bench.study.explain(jobs=1).to_dict()["importances"]
    assert next(each["mean"] for each in importances if each["column"] == "fit") > 0.05
