"""How often the 95% interval of a model's own score holds the true score.

    python benchmarks/interval_simulation.py [--replications 500]

A linear discriminant or a ridge regression on ten normal features. The true score is that of the
fitted models on 10,000 fresh rows, as a mean over the folds.
"""

import argparse
import sys

import numpy as np
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from threadpoolctl import threadpool_limits

from planner.core.predictions import FoldPrediction, Observations
from planner.measures.measure import resolve
from planner.plan.schema import Metric
from planner.stats import own_scores
from planner.targets import target_of

FRESH, SIZES = 10_000, (200, 1000)
WEIGHTS = np.array([1.2, 0.8, 0.5, 0.3, 0, 0, 0, 0, 0, 0])
METRICS = {("no", "yes"): ("accuracy", "recall", "f1", "roc_auc"), (): ("mae", "r2")}
DESIGNS = {"Holdout of 25%": (4, 0), "5 folds": (5, 1), "5 folds, 5 repeats": (5, 5)}


def rows(random, count, classes):
    table = random.normal(size=(count, len(WEIGHTS)))
    if not classes:
        return table, table @ WEIGHTS + random.normal(size=count)
    truth = (random.random(count) < 0.3).astype(np.intp)
    return table + np.outer(truth, WEIGHTS), truth


def fit(table, truth, classes):
    centre = table.mean(axis=0)
    if classes:
        means = np.array([table[truth == code].mean(axis=0) for code in (0, 1)])
        slopes = np.linalg.solve(np.cov((table - means[truth]).T), means[1] - means[0])
        shift = np.log(truth.mean() / (1 - truth.mean())) - means.mean(axis=0) @ slopes
    else:
        spread = (table - centre).T @ (table - centre) + np.eye(len(centre))
        slopes = np.linalg.solve(spread, (table - centre).T @ truth)
        shift = truth.mean() - centre @ slopes

    def predict(other, which):
        said = other[which] @ slopes + shift
        if not classes:
            return FoldPrediction(which, said)
        return FoldPrediction(which, (said > 0).astype(np.intp), said, probabilistic=False)

    return predict


def covered(seed, size, folds, repeats, classes):
    random = np.random.default_rng(seed)
    (table, truth), (fresh, answers) = rows(random, size, classes), rows(random, FRESH, classes)
    kind = RepeatedStratifiedKFold if classes else RepeatedKFold
    splits = list(
        kind(n_splits=folds, n_repeats=repeats or 1, random_state=seed).split(table, truth)
    )
    made, ideal = [], []
    for train, test in splits if repeats else splits[:1]:
        predict = fit(table[train], truth[train], classes)
        made.append(predict(table, test))
        ideal.append(predict(fresh, np.arange(FRESH)))
    for name in METRICS[classes]:
        metric = resolve(name, Metric(primary=name, why="Simulated."), classes)
        scores = [metric.score(truth[each.rows], each) for each in made]
        true = np.mean([metric.score(answers, each) for each in ideal[:folds]])
        if repeats:
            found = own_scores.over_folds(metric, scores, 1 / (folds - 1))
        else:
            observations = Observations(
                truth, target_of("classification" if classes else "regression", classes)
            )
            found = own_scores.over_rows(metric, observations, made[0], scores[0], seed)
        yield found is not None and found.bounds[0] <= true <= found.bounds[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=500)
    replications = parser.parse_args().replications
    names = [name for each in METRICS.values() for name in each]
    print(f"| Design | Rows | {' | '.join(names)} |\n|---|---|{'---|' * len(names)}")
    with threadpool_limits(1):
        for design, keys in DESIGNS.items():
            for size in SIZES:
                trials = [
                    [hit for classes in METRICS for hit in covered(seed, size, *keys, classes)]
                    for seed in range(replications)
                ]
                shares = " | ".join(f"{100 * share:.1f}" for share in np.mean(trials, axis=0))
                print(f"| {design} | {size:,} | {shares} |")
                sys.stdout.flush()
