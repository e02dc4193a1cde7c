"""The true power at the gain that `check` says a design detects.

    python benchmarks/power_simulation.py [--replications 600] [--only TABLE ...]

Candidate and baseline are one learner on two noisy readings of the same features. The readings are
tuned until the models are as alike as a row of the table says, and the true gain is about the one
that is promised. Folds, tests and figures are the product's own. Each study's interval is then
moved by what the true gain still differs from the promise, and counts if it lies above 0.
"""

import argparse
import math
import time
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import simulated_learners as learners
from null_simulation import ALPHA, DESIGNS, Layout, hypothesis_of, infer
from scipy.special import ndtri
from simulated_data import FourClasses, Numbers, Population, TwoClasses
from threadpoolctl import threadpool_limits

from planner.core.errors import PlanError
from planner.experiment import power
from planner.stats import spread
from planner.stats.inference import ROUNDING, PairedRows
from planner.stats.methods import METHODS
from planner.stats.power import SIMULATED_TESTS
from planner.stats.scoring import pool

DEFAULT, FEATURES, REUSE = "5 x 5 folds", 5, 100
PLANNED = DEFAULT, "half_samples"


class NormalNumbers(Numbers):
    def draw(self, rows, random):
        values = random.normal(size=rows)
        return values / values.std()

    def merit(self, splits, answers, y):
        if self.metric == "mae":
            return -splits.mae(answers, y)
        truth = y[splits.row]
        squared = splits.total((answers - truth) ** 2) / splits.sizes
        variance = splits.total(truth**2) / splits.sizes - (splits.total(truth) / splits.sizes) ** 2
        losses = {"mse": squared, "rmse": squared**0.5, "r2": squared / variance - 1}
        return -losses.get(self.metric, (squared / variance) ** 0.5)


class Rates(TwoClasses):
    def merit(self, splits, answers, y):
        truth = y[splits.row]
        right = (answers > 0) == truth
        specificity, recall = (
            splits.total(right & (truth == c)) / splits.total(truth == c) for c in (0, 1)
        )
        return {"recall": recall, "specificity": specificity}.get(
            self.metric, (recall + specificity) / 2
        )


class Precisions(TwoClasses):
    def merit(self, splits, answers, y):
        truth = y[splits.row][np.lexsort((-answers, splits.split))]
        rows, positives = splits.sizes, splits.total(truth)
        ranks = np.arange(1, len(truth) + 1) - (np.cumsum(rows) - rows)[splits.split]
        hits = np.cumsum(truth) - (np.cumsum(positives) - positives)[splits.split]
        return splits.total(truth * hits / ranks) / positives


def flags_few(splits, x, y):
    """This flags about as many rows as there are positives."""
    return learners.linear(splits, x, y) + 0.6 * math.log(y.mean() / (1 - y.mean()))


KINDS = {
    # The target, the learner, and how far the target moves the features.
    "accuracy": (TwoClasses(), learners.linear, 0.8),
    "roc_auc": (TwoClasses("roc_auc", 0.3), learners.linear, 0.66),
    "f1": (TwoClasses("f1", 0.25), flags_few, 0.95),
    "mae": (NormalNumbers(), learners.least_squares, 1.55),
    "balanced_accuracy": (Rates("balanced_accuracy", 0.25), learners.linear, 0.8),
    "recall": (Rates("recall", 0.3), learners.linear, 0.8),
    "specificity": (Rates("specificity", 0.3), learners.linear, 0.8),
    "average_precision": (Precisions("average_precision", 0.3), learners.linear, 0.66),
    "the same, 10% positives": (Precisions("average_precision", 0.1), learners.linear, 0.66),
    "f1_macro": (FourClasses(), learners.nearest_mean, 1.6),
    **{
        name: (NormalNumbers(name), learners.least_squares, 1.55)
        for name in ("mse", "rmse", "nrmse", "r2")
    },
}
MAIN = tuple(KINDS)[:4]


@dataclass(frozen=True)
class World:
    metric: str
    rows: int = 600
    groups: int = 0
    apart: float = 1.0
    """The models disagree this many times as much as is assumed."""
    correlation: float = spread.GROUP_CORRELATION
    """The gains of the rows in one group correlate at this."""
    idle: int = 0
    """Each model also has so many features of pure noise, which make its fit unsteady."""

    def layout(self, designs, random):
        target = KINDS[self.metric][0]
        people = Population("", designs, self.rows, self.groups, target=target)
        while True:
            try:
                return Layout(people, designs, random)
            except PlanError:
                continue


@dataclass(frozen=True)
class Readings:
    better: float = 0.05
    """The candidate's signal is stronger by this share."""
    own: float = 0.15
    """This share of the noise is each model's own."""
    local: float = 0.0
    """Each model reads each group with an error of this size in the signal."""

    def answers(self, world, layout, random):
        target, learner, separation = KINDS[world.metric]
        shared = random.normal(size=(len(layout.y), FEATURES)) * math.sqrt(1 - self.own)
        for sign in (1, -1):
            strength = 1 + sign * self.better / 2
            strength += self.local * random.normal(size=len(layout.y))[layout.member]
            signal = target.signal(layout.y, FEATURES) * separation * strength[:, None]
            own = random.normal(size=shared.shape) * math.sqrt(self.own)
            idle = random.normal(size=(len(layout.y), world.idle))
            yield learner(layout.splits, np.hstack([signal + shared + own, idle]), layout.y)


@cache
def measure_of(target):
    return hypothesis_of(DEFAULT, "half_samples", target, False).measure(target.classes)


def paired(layout, design, ours, theirs, *, grouped=True):
    metric = measure_of(layout.target)
    made = layout.predictions({"ours": ours, "theirs": theirs}, design.outer)
    ours, theirs = (pool(metric, each) for each in made.values())
    truth, groups = layout.y[ours[0].rows], layout.observations.groups
    gain = metric.sign * (metric.score(truth, ours[0]) - metric.score(truth, theirs[0]))
    groups = groups[ours[0].rows] if grouped and groups is not None else None
    return PairedRows(metric, truth, ours, theirs, gain, ROUNDING, groups, 400)


def disagreement(world, layout, ours, theirs):
    """This is 1 where the models are as alike as is assumed."""
    truth = layout.y[layout.splits.row]
    if not layout.target.classes:
        return (1 - np.corrcoef(ours - truth, theirs - truth)[0, 1]) / (
            1 - spread.ERROR_CORRELATION
        )
    if measure_of(layout.target).needs == "score":
        within = [np.corrcoef(ours[truth == c], theirs[truth == c])[0, 1] for c in (0, 1)]
        return (1 - np.mean(within)) / (1 - spread.SCORE_CORRELATION)
    if world.metric == "f1_macro":
        return np.mean(ours != theirs) / spread.DISAGREEMENT
    differ = np.mean((ours > 0) != (theirs > 0))
    if world.metric == "f1":
        return differ / (2 * spread.F1_DISAGREEMENT * truth.mean())
    return differ / spread.DISAGREEMENT


def planned(layout, name=DEFAULT, test="half_samples"):
    """Give the hypothesis and its rows. Groups get a figure only while the data is pending."""
    design = layout.designs[name]
    hypothesis = next(each for each in design.tests if each.test.method == test)
    sample = power.Sample.of(hypothesis, layout.observations, design.folds)
    return hypothesis, replace(sample, is_expected=True)


def promised(layout, *test):
    """This is the figure that `check` gives, or NaN where it gives none."""
    return power.outlook(*planned(layout, *test)).power.detects or math.nan


@cache
def tuned(world):
    random = np.random.default_rng(0)
    layout = world.layout(("5 folds",), random)
    design, readings = layout.designs["5 folds"], Readings(local=0.1 if world.groups else 0.0)
    merit, size = layout.target.merit, world.rows / design.units
    # A gain that the rows show is found from readings that differ in nothing else.
    step = [
        np.subtract(*(merit(layout.splits, each, layout.y).mean() for each in answers))
        for answers in (Readings(0.2, 0).answers(world, layout, random) for _ in range(30))
    ]
    gain = promised(layout, "5 folds", "half_samples") * min(world.apart, 1)
    readings = replace(readings, better=0.2 * gain / np.mean(step))
    for draws in (5, 5, 5, 10, 10, 20, 40):
        pairs = [tuple(readings.answers(world, layout, random)) for _ in range(draws)]
        found = np.mean([disagreement(world, layout, *pair) for pair in pairs])
        readings = replace(readings, own=min(1, readings.own * (world.apart / found) ** 1.3))
        if world.groups:
            by_group, by_row = (
                np.mean(
                    [
                        spread.measured(paired(layout, design, *pair, grouped=way)) ** 2
                        for pair in pairs
                    ]
                )
                for way in (True, False)
            )
            alike = max((by_group / by_row * size - 1) / (size - 1), 0.01)
            readings = replace(readings, local=readings.local * (world.correlation / alike) ** 0.35)
    return readings


def lower_end(layout, design, test, gains, answers):
    """Give the gain, and the lower end of its interval. The end is -inf without an interval."""
    if METHODS[test].on_rows:
        pair = paired(layout, design, *answers)
        gain, found = pair.gain, METHODS[test].on_rows(pair)
    else:
        gains = design.gains(gains)
        gain, found = gains.values.mean(), infer(test, gains)
    if found is None or found.p is None:
        return gain, -math.inf
    if test in ("sharp", "mcnemar"):
        # Their p-values decide, so this is the end of the interval that goes with those.
        z = -ndtri(found.p / 2)
        return gain, gain + ndtri(ALPHA / 2) * abs(gain) / z if z > 0 else -math.inf
    return gain, (found.interval(ALPHA) or (-math.inf,))[0]


def studies(world, readings, tests, replications):
    """Yield each study's layout and answers, and its gain and lower end by design and test."""
    random = np.random.default_rng([world.rows, world.groups, *world.metric.encode()])
    for number in range(replications):
        if number % REUSE == 0:
            layout = world.layout(tuple(dict.fromkeys(name for name, _ in tests)), random)
        answers = tuple(readings.answers(world, layout, random))
        gains = np.subtract(*(layout.target.merit(layout.splits, a, layout.y) for a in answers))
        ends = {(n, t): lower_end(layout, layout.designs[n], t, gains, answers) for n, t in tests}
        yield layout, answers, ends


@cache
def simulate(world, replications, tests):
    """Give by design and test the power at the promise, and by how much each study falls short."""
    ends, promises = {test: [] for test in tests}, {test: [] for test in tests}
    for layout, _, found in studies(world, tuned(world), tests, replications):
        for test in tests:
            ends[test].append(found[test])
            same = promises[test] and promises[test][-1][0] is layout
            promises[test].append(promises[test][-1] if same else (layout, promised(layout, *test)))
    results = {}
    for test in tests:
        gains, lower = np.array(ends[test]).T
        short = gains.mean() - lower
        promise = np.array([gain for _, gain in promises[test]])
        given = np.isfinite(promise)
        results[test] = np.mean((short < promise)[given]) if given.any() else None, short, layout
    return results


def from_assumptions(world, replications, test=PLANNED, among=(PLANNED,)):
    found = simulate(world, replications, among)[test][0]
    return "none" if found is None else f"{100 * found:.0f}"


def from_earlier(world, replications, way):
    """The spread comes from the smallest pilot that is allowed, or from an inconclusive study."""
    _, short, layout = simulate(world, replications, (PLANNED,))[PLANNED]
    hypothesis, sample = planned(layout)
    design, times = power.design_of(hypothesis, sample), {"pilot": 6, "run": 3}[way]
    small = replace(world, rows=world.rows // times, groups=world.groups // times)
    powers = []
    for layout, answers, ends in studies(
        small, tuned(world), (PLANNED,), max(replications // 3, 6)
    ):
        own, (gain, lower) = layout.designs[DEFAULT], ends[PLANNED]
        if way == "pilot":
            made = layout.predictions(
                dict(zip(("candidate", "strong"), answers, strict=True)), own.outer
            )
            found = power.pilot_spread(hypothesis, layout.observations, own.folds, made)
        else:
            found = -math.inf < lower <= 0 and design.spread_behind(gain - lower, own.units)
        if found:
            powers.append(np.mean(short < design.detects(found, sample.units)))
    return "{:.0f} ({:.0f}-{:.0f})".format(
        100 * np.mean(powers), *100 * np.quantile(powers, [0.25, 0.75])
    )


def show(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


OWN_TESTS = {"accuracy": "mcnemar", "roc_auc": "delong"}
HOLDOUT, OWN_TEST = ("holdout", "bootstrap"), ("holdout", "mcnemar or delong")
ON_ROWS = [
    (name, test)
    for name in (DEFAULT, "5 folds", "10 folds", "5x2", "halves")
    for test in DESIGNS[name][1]
    if test in SIMULATED_TESTS
]
SAMPLES = {
    "600 rows": ({}, [*ON_ROWS, HOLDOUT, OWN_TEST]),
    "200 rows": ({"rows": 200}, [PLANNED, ("5 folds", "corrected_t")]),
    "2,400 rows": ({"rows": 2400}, [PLANNED, ("5 folds", "corrected_t"), HOLDOUT]),
    "60 groups of 10": ({"groups": 60}, [PLANNED, (DEFAULT, "corrected_t_strict"), HOLDOUT]),
    "30 groups of 20": ({"groups": 30}, [PLANNED, ("each group", "half_samples")]),
}


def designs(replications, chosen):
    """The assumptions hold. The columns are accuracy, ROC-AUC, F1 and MAE."""
    for label, (keys, tests) in SAMPLES.items():
        rows = {test: [] for test in tests}
        for metric in chosen:
            own = {test: test for test in tests if test != OWN_TEST}
            if OWN_TEST in tests and metric in OWN_TESTS:
                own[OWN_TEST] = "holdout", OWN_TESTS[metric]
            world, among = World(metric, **keys), tuple(own.values())
            for test, cells in rows.items():
                cells.append(
                    from_assumptions(world, replications, own[test], among) if test in own else ""
                )
        for test, cells in rows.items():
            show(label, *test, *cells)


def metrics(replications, _):
    """The assumptions hold for the other metrics, on 600 rows under the default design."""
    for metric in tuple(KINDS)[4:]:
        show(metric, from_assumptions(World(metric), replications))


WORLDS = {
    "600 rows, half the disagreement": {"apart": 0.5},
    "600 rows, twice the disagreement": {"apart": 2},
    "The same, and unsteady fits": {"apart": 2, "idle": 10},
    "60 groups, correlation 0.02": {"groups": 60, "correlation": 0.02},
    "60 groups, correlation 0.3, twice the disagreement": {
        "groups": 60,
        "correlation": 0.3,
        "apart": 2,
    },
}


def sources(replications, chosen):
    """The assumptions are wrong. A smaller study gives the mean power, and its middle half."""
    for label, keys in WORLDS.items():
        worlds = [World(metric, **keys) for metric in chosen]
        show(label, "assumed", *(from_assumptions(world, replications) for world in worlds))
        for way in ("pilot", "run"):
            show(label, way, *(from_earlier(world, replications, way) for world in worlds))


TABLES = {table.__name__: table for table in (designs, metrics, sources)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=600)
    parser.add_argument("--only", nargs="+", choices=list(TABLES), default=list(TABLES))
    parser.add_argument("--metrics", nargs="+", choices=MAIN, default=MAIN)
    arguments = parser.parse_args()
    for name in arguments.only:
        print(TABLES[name].__doc__)
        TABLES[name](arguments.replications, arguments.metrics)
        print(f"{time.process_time():.0f} CPU-seconds so far\n", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
