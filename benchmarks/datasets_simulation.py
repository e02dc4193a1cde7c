"""How often a claim over data sets is falsely supported, and how often a true one is.

    python benchmarks/datasets_simulation.py [--replications 2000]

Each data set's gain is drawn around a true mean, with a standard deviation of one point. The
verdicts are the product's own.
"""

import argparse
from itertools import product

import numpy as np

from planner.core.verdict import Comparison, ModelScores, Verdict
from planner.measures.measure import resolve
from planner.plan.schema import Metric, Success, Test
from planner.stats.over_datasets import judge_datasets

POINT = 0.01
METRIC = resolve("accuracy", Metric(primary="accuracy", why="Simulated."), ("no", "yes"))
SHAPES = {
    "normal": lambda random, sets: random.normal(size=sets),
    "heavy tails": lambda random, sets: random.standard_t(3, sets) / np.sqrt(3),
    "rare large losses": lambda random, sets: 1 - random.exponential(size=sets),
}
NOT_WORSE = Success(claim="non_inferiority", margin=POINT)


def of_one_set(gain):
    scores = {"candidate": 0.7 + gain, "strong": 0.7}
    models = {key: ModelScores(x, None, (x,), name=key, role=key) for key, x in scores.items()}
    nothing = Comparison("", None, None, None)
    return Verdict("inconclusive", "accuracy", "", True, 1, models, nothing, None, ())


def rates(shape, sets, method, replications):
    """Percent that reject the true mean two-sided, and percent supported at the margin and at 0."""
    random, counts = np.random.default_rng([sets, *shape.encode()]), np.zeros(3)
    for _ in range(replications):
        gains = POINT * SHAPES[shape](random, sets)
        each = {str(number): of_one_set(gain) for number, gain in enumerate(gains)}
        low, high = judge_datasets(each, METRIC, Test(method=method), NOT_WORSE).comparison.interval
        # Both intervals move with the gains, so one draw serves every true mean.
        counts += [low > 0 or high < 0, low > 0, low > -POINT]
    return 100 * counts / replications


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=2000)
    replications, methods = parser.parse_args().replications, ("permutation", "paired_t")
    print(f"| Gains | Sets | {' | '.join(methods)} |\n|---|---|---|---|")
    for shape, sets in product(SHAPES, (6, 12)):
        found = (rates(shape, sets, method, replications) for method in methods)
        cells = (f"{both:.1f} / {false:.1f} / {true:.0f}" for both, false, true in found)
        print(f"| {shape} | {sets} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
