"""How often a comparison with 3 or 5 training seeds finds a gain that is not there.

    python benchmarks/seed_simulation.py [--replications 2000]

A fitted model is right on a row where a sum of Gaussian terms is positive: the row's difficulty,
the model's own view of it, the seed's view of it, and the seed's luck on all rows. So each model's
accuracy over all rows and seeds is known exactly. The tests are the product's own.
"""

import argparse
import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from planner.core.predictions import FoldPrediction
from planner.measures.measure import resolve
from planner.plan.schema import Metric
from planner.stats.bootstrap import bootstrap
from planner.stats.inference import ROUNDING, FoldGains, PairedRows
from planner.stats.over_folds import corrected_t
from planner.stats.over_rows import mcnemar
from planner.stats.seeds import varying, widened

ROWS, FOLDS, ALPHA, ACCURACY, BETTER = 300, 5, 0.05, 0.8, 0.08
SHARED, OWN, OF_SEED = 0.8, 0.1, 0.1
"""The variances of the three terms that differ between rows."""
METRIC = resolve("accuracy", Metric(primary="accuracy", why="The classes are even."), ("no", "yes"))
TRUTH, EVERY_ROW = np.ones(ROWS, dtype=np.intp), np.arange(ROWS)


@dataclass(frozen=True)
class Luck:
    """What a seed does to all rows at once."""

    name: str
    spread: float = 0.0
    failures: float = 0.0
    """The share of seeds under which training fails, and the model guesses."""

    def hits(self, random, difficulty, accuracy, seeds):
        """One line for each seed."""
        of_the_rest = (accuracy - self.failures / 2) / (1 - self.failures)
        centre = ndtri(of_the_rest) * math.sqrt(1 + self.spread**2)
        luck = random.normal(centre, self.spread, (seeds, 1))
        luck[random.random(seeds) < self.failures] = 0
        own = random.normal(0, math.sqrt(OWN), ROWS)
        return luck + difficulty + own + random.normal(0, math.sqrt(OF_SEED), (seeds, ROWS)) > 0


STEADY = Luck("none")
LUCKS = (
    STEADY,
    Luck("SD 2 points", 0.07),
    Luck("SD 5 points", 0.18),
    Luck("1 in 10 fails", 0, 0.1),
)


def on_a_holdout(test, sides, seed):
    ours, theirs = (
        tuple(FoldPrediction(EVERY_ROW, h.astype(np.intp)) for h in hits) for hits in sides
    )
    gain = sides[0].mean() - sides[1].mean()
    p = test(PairedRows(METRIC, TRUTH, ours, theirs, gain, ROUNDING, seed=seed)).p
    return p is not None and p < ALPHA


def over_folds(sides):
    """Whether the interval leaves out 0, without the seeds' spread and with it."""
    ours, theirs = (hits.mean(axis=0).reshape(FOLDS, -1).mean(axis=1) for hits in sides)
    plain = corrected_t(FoldGains(ours - theirs, 1, 1 / (FOLDS - 1), ROUNDING)).interval(ALPHA)
    seeds = varying([hits.mean(axis=1) for hits in sides], ROUNDING)
    wider = widened(plain, (ours - theirs).mean(), seeds, ALPHA)
    return [low > 0 or high < 0 for low, high in (plain, wider)]


def rates(luck, both, seeds, gain, replications):
    """Percent rejected, and percent rejected in the candidate's favour, for each test."""
    random, counts = np.random.default_rng([seeds, both, *luck.name.encode()]), np.zeros((4, 2))
    for replication in range(replications):
        difficulty = random.normal(0, math.sqrt(SHARED), ROWS)
        sides = [
            luck.hits(random, difficulty, ACCURACY + gain, seeds),
            (luck if both else STEADY).hits(random, difficulty, ACCURACY, seeds if both else 1),
        ]
        first = [hits[:1] for hits in sides]
        tests = (mcnemar, first), (bootstrap, sides)
        held_out = [on_a_holdout(*each, replication) for each in tests]
        ahead = [ours.mean() > theirs.mean() for ours, theirs in (first, sides, sides, sides)]
        rejected = np.array([*held_out, *over_folds(sides)])
        counts += np.column_stack([rejected, rejected & ahead])
    return 100 * counts / replications


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=2000)
    replications = parser.parse_args().replications
    print("gain | luck | of | seeds | mcnemar, one seed | bootstrap | folds, means alone | folds")
    cells = [(0, luck, False, seeds) for luck, seeds in product(LUCKS, (3, 5))]
    cells += [(0, luck, True, seeds) for luck, seeds in product(LUCKS[2:], (3, 5))]
    cells += [(BETTER, luck, False, seeds) for luck, seeds in product(LUCKS[1:3], (3, 5))]
    for gain, luck, both, seeds in cells:
        found = (f"{a:.1f} / {b:.1f}" for a, b in rates(luck, both, seeds, gain, replications))
        who = "both" if both else "candidate"
        print(gain, luck.name, who, seeds, *found, sep=" | ", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
