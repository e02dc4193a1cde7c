"""How often the default test on one test set errs, and how often it finds what is there.

    python benchmarks/holdout_simulation.py [--replications 2000] [--only TABLE] [--unguarded]

The two models are fixed, as a holdout takes them to be, and each replication draws new test rows.
True gains come from 400,000 rows. --unguarded leaves out the bounds for small samples.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from planner.core.predictions import FoldPrediction
from planner.measures.measure import resolve
from planner.plan.schema import Metric
from planner.resampling.schemes.all_test import AllTest
from planner.stats.inference import ROUNDING, PairedRows
from planner.stats.methods import method_under

ALPHA, MANY = 0.05, 400_000
OF_VALUES = ("mae", "rmse", "mean_score")


@dataclass(frozen=True)
class Sample:
    name: str
    rows: int
    groups: int = 0
    uneven: bool = False
    positives: float = 0.3
    fail_whole: bool = False
    """Whether a blunder strikes a whole group, and not one row."""

    def members(self, random):
        if not self.uneven:
            return np.arange(self.rows) % (self.groups or self.rows)
        weights = random.lognormal(sigma=0.8, size=self.groups)
        sizes = 2 + random.multinomial(self.rows - 2 * self.groups, weights / weights.sum())
        return np.repeat(np.arange(self.groups), sizes)

    def enlarged(self):
        return replace(self, rows=MANY, groups=self.groups * MANY // self.rows)


@dataclass(frozen=True)
class Rivals:
    """Each model sees the truth through noise, and in each group has a skill of its own."""

    better: float = 0.0
    """How much more skill the candidate has."""
    alike: float = 0.5
    """The correlation of their noise."""
    blunders: float = 0.0
    """The share of rows that the candidate alone gets badly wrong."""

    def draw(self, random, sample, metric):
        member = sample.members(random)
        rows, units = sample.rows, member.max() + 1
        noise = np.sqrt(self.alike) * random.normal(size=rows)
        noise = noise + np.sqrt(1 - self.alike) * random.normal(size=(2, rows))
        skill = np.array([[1.0 + self.better], [1.0]])
        if sample.groups:
            skill = skill + random.normal(0, 0.6 * np.sqrt(1 - self.alike), (2, units))[:, member]
        blunder = random.random(rows) < self.blunders
        if sample.fail_whole:
            blunder = blunder[member]
        if metric in OF_VALUES:
            truth = np.zeros(rows)
            said = noise * np.exp(1 - skill) * np.exp(random.normal(0, 0.4, rows))
            said[0, blunder] = 3.0
            if metric == "mean_score":  # An item is solved or not.
                said = (np.abs(said) < 1.2).astype(float)
            return truth, [FoldPrediction(np.arange(rows), each) for each in said], member
        truth = (random.random(rows) < sample.positives).astype(np.intp)
        logits = (2 * truth - 1) * skill + noise
        logits[0, blunder] = 2.0 * (1 - 2 * truth[blunder])
        made = [FoldPrediction(np.arange(rows), (x > 0).astype(np.intp), expit(x)) for x in logits]
        return truth, made, member


def gain_of(measure, truth, made):
    ours, theirs = (measure.score(truth, each) for each in made)
    return None if ours is None or theirs is None else measure.sign * (ours - theirs)


def measure_of(metric):
    classes = () if metric in OF_VALUES else ("no", "yes")
    return resolve(metric, Metric.model_construct(primary=metric), classes)


def true_gain(sample, rivals, metric):
    truth, made, _ = rivals.draw(np.random.default_rng(0), sample.enlarged(), metric)
    return gain_of(measure_of(metric), truth, made)


def intervals(sample, rivals, metric, arguments, *, has_margin=False, for_power=False):
    """Give each replication's two bounds, which are NaN where there is no interval."""
    scheme, measure = AllTest(), measure_of(metric)
    test = scheme.default_test(metric, independent_rows=not sample.groups)
    infer = method_under(scheme, test).on_rows
    random = np.random.default_rng(list(f"{sample}{rivals}{metric}".encode()))
    # Power needs less precision than an error rate does.
    replications = max(1, arguments.replications // 5) if for_power else arguments.replications
    found = np.full((replications, 2), np.nan)
    for seed in range(replications):
        truth, made, member = rivals.draw(random, sample, metric)
        if (gain := gain_of(measure, truth, made)) is None:
            continue
        groups = member if sample.groups else None
        ours, theirs = made
        pair = PairedRows(measure, truth, (ours,), (theirs,), gain, ROUNDING, groups, seed=seed)
        pair = replace(pair, guards_small_samples=not arguments.unguarded, has_margin=has_margin)
        found[seed] = infer(pair).interval(ALPHA) or np.nan
    return found.T


def superiority(sample, metric, arguments):
    """Percent of equal models told apart, and percent of better candidates found."""
    low, high = intervals(sample, Rivals(), metric, arguments)
    shown, _ = intervals(sample, Rivals(better=0.5), metric, arguments, for_power=True)
    return np.mean((low > ROUNDING) | (high < -ROUNDING)), np.mean(shown > ROUNDING)


def non_inferiority(sample, metric, arguments):
    """Percent supported at the margin, and for an equal candidate at three times that margin.

    The models are nearly the same, but for blunders on about three rows or groups of a test set.
    """
    worse = Rivals(alike=0.99, blunders=3 / (sample.groups if sample.fail_whole else sample.rows))
    margin = -true_gain(sample, worse, metric)
    at_margin, _ = intervals(sample, worse, metric, arguments, has_margin=True)
    sound = replace(worse, blunders=0)
    equal, _ = intervals(sample, sound, metric, arguments, has_margin=True, for_power=True)
    return np.mean(at_margin > -margin), np.mean(equal > -3 * margin)


SMALL = (
    Sample("30 rows", 30),
    Sample("100 rows", 100),
    Sample("100 rows, 10% positive", 100, positives=0.1),
    Sample("5 groups", 100, 5),
    Sample("9 uneven groups", 100, 9, uneven=True),
    Sample("30 uneven groups", 300, 30, uneven=True),
)
ALIKE = (
    Sample("100 rows", 100),
    Sample("400 rows, 10% positive", 400, positives=0.1),
    Sample("30 groups", 300, 30),
    Sample("30 groups that fail whole", 300, 30, fail_whole=True),
)
TABLES = {
    "superiority": (superiority, SMALL, ("accuracy", "f1", "roc_auc", "mae")),
    "non_inferiority": (
        non_inferiority,
        ALIKE,
        ("accuracy", "recall", "f1", "roc_auc", "log_loss", "mae", "mean_score"),
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=2000)
    parser.add_argument("--only", choices=TABLES)
    parser.add_argument("--unguarded", action="store_true")
    arguments = parser.parse_args()
    for name, (rates, samples, metrics) in TABLES.items():
        if arguments.only not in (None, name):
            continue
        print(f"\n| {name} | {' | '.join(metrics)} |\n|---|{'---|' * len(metrics)}")
        for sample in samples:
            found = [rates(sample, metric, arguments) for metric in metrics]
            cells = [f"{100 * level:.1f} / {100 * power:.0f}" for level, power in found]
            print(f"| {sample.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
