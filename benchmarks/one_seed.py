"""How often real random learners differ "significantly" from themselves on one holdout.

    python benchmarks/one_seed.py [--replications 400] [--datasets 4] [--seeds 30]

Each learner is fitted with many seeds to 300 rows of each data set, and tested on 1,000 more. A
replication draws both sides from those fits, so no true difference exists. For power, 8% of the
baseline's answers are replaced by guesses. The tests are the product's own.
"""

import argparse
import warnings

import numpy as np
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from planner.catalogue.steps import Problem, make_estimator
from planner.checks.seeds import SEEDS
from planner.core.predictions import FoldPrediction
from planner.measures.measure import resolve
from planner.plan.schema import Metric
from planner.stats.bootstrap import bootstrap
from planner.stats.inference import ROUNDING, PairedRows
from planner.stats.over_rows import mcnemar

TRAIN, TEST, ALPHA, GUESSED = 300, 1000, 0.05, 0.08
RESAMPLES = 400
LEARNERS = {
    "random_forest": {},
    "mlp": {"hidden_layer_sizes": [16], "max_iter": 100},
    "sgd": {},
    "decision_tree": {"max_features": "sqrt"},
}
CLASSES = ("no", "yes")
METRIC = resolve("accuracy", Metric(primary="accuracy", why="The classes are even."), CLASSES)


def answers_by_seed(name, dataset, seeds):
    table, labels = make_classification(TRAIN + TEST, n_informative=6, random_state=dataset)
    answers = []
    for seed in range(seeds):
        model = make_estimator(name, LEARNERS[name], Problem("classification", seed, CLASSES))
        answers.append(model.fit(table[:TRAIN], labels[:TRAIN]).predict(table[TRAIN:]))
    return labels[TRAIN:], np.array(answers)


def gain_and_p(test, truth, sides, seed):
    ours, theirs = (tuple(FoldPrediction(np.arange(TEST), each) for each in side) for side in sides)
    gain = (sides[0] == truth).mean() - (sides[1] == truth).mean()
    p = test(PairedRows(METRIC, truth, ours, theirs, gain, ROUNDING, None, RESAMPLES, seed)).p
    return gain, 1.0 if p is None else p


def rates(name, options):
    """Percent falsely rejected and percent found, with one seed and with several."""
    random, count = np.random.default_rng(0), len(SEEDS)
    pool = max(options.seeds, 2 * count)  # the two sides share no seed
    fitted = [answers_by_seed(name, n, pool) for n in range(options.datasets)]
    found = np.zeros((2, 2))
    for replication in range(options.replications):
        truth, answers = fitted[replication % len(fitted)]
        ours, theirs = np.split(random.permutation(answers)[: 2 * count], 2)
        worse = np.where(random.random(TEST) < GUESSED, random.integers(0, 2, TEST), theirs)
        for column, (test, seeds) in enumerate([(mcnemar, 1), (bootstrap, count)]):
            _, p = gain_and_p(test, truth, (ours[:seeds], theirs[:seeds]), replication)
            found[0, column] += p < ALPHA
            gain, p = gain_and_p(test, truth, (ours[:seeds], worse[:seeds]), replication)
            found[1, column] += p < ALPHA and gain > 0
    return 100 * found.ravel() / options.replications


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=400)
    parser.add_argument("--datasets", type=int, default=4)
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args()
    print("learner | false, one seed | false, five seeds | power, one seed | power, five seeds")
    for name in LEARNERS:
        print(name, *(f"{rate:.1f}" for rate in rates(name, options)), sep=" | ", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
