"""How often each design finds a gain that is not there, and one that is.

    python benchmarks/null_simulation.py [--replications 2000] [--only NAME ...] [--save]

Candidate and strong baseline are one learner on two blocks of features. Under the null the blocks
are exchangeable, so the true gain is exactly 0. Folds and tests are the product's own, and all
designs meet the same data sets. `min_gain` is 0, which is the worst case for a false `supported`.
With --save, the rates replace those that `planner check` quotes. Studies of items, which have no
folds, are in item_simulation.py.
"""

import argparse
import math
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from simulated_data import PERIODS, POPULATIONS
from simulated_learners import Splits
from threadpoolctl import threadpool_limits

from planner.core.errors import PlanError
from planner.core.predictions import ModelPredictions, Observations
from planner.data.dataset import Dataset
from planner.experiment.compile import compile_plan
from planner.plan.schema import Plan
from planner.stats.half_samples import effective_units, means_by_half
from planner.stats.inference import ROUNDING, FoldGains, PairedRows
from planner.stats.methods import METHODS

SAVED = Path(__file__).parents[1] / "planner" / "checks" / "error_rates.csv"
ALPHA = 0.05

DESIGNS = {
    "5 x 5 folds": (
        {"folds": 5, "repeats": 5},
        ("half_samples", "corrected_t", "corrected_t_strict"),
    ),
    "5 folds": ({"folds": 5}, ("half_samples", "corrected_t", "paired_t")),
    "3 folds": ({"folds": 3}, ("corrected_t",)),
    "10 folds": ({"folds": 10}, ("half_samples", "corrected_t", "paired_t", "wilcoxon")),
    "10 x 10 folds": ({"folds": 10, "repeats": 10}, ("half_samples", "corrected_t")),
    "5x2": ({"scheme": "5x2"}, ("half_samples", "corrected_t", "5x2cv_f")),
    "halves": ({"scheme": "split_half"}, ("sharp", "half_samples")),
    "each group": ({"scheme": "leave_one_group_out"}, ("half_samples", "corrected_t")),
    "holdout": ({"scheme": "holdout", "test_size": 0.3}, ("mcnemar", "bootstrap", "delong")),
    "time": ({"scheme": "time", "order_by": "period", "folds": 5}, ("corrected_t", "paired_t")),
}


@dataclass(frozen=True)
class Outcome:
    """This is what one test made of one data set."""

    gain: float
    p: float = 1.0
    interval: tuple[float, float] = (-math.inf, math.inf)
    narrow_interval: tuple[float, float] = (-math.inf, math.inf)
    """Equivalence is judged by the interval at twice alpha."""
    beats_trivial: bool = False

    @property
    def superior(self):
        return self.p < ALPHA and self.interval[0] > ROUNDING and self.beats_trivial

    def non_inferior(self, margin):
        return self.interval[0] > -margin and self.beats_trivial

    def equivalent(self, margin):
        return max(map(abs, self.narrow_interval)) <= margin and self.beats_trivial


@cache
def hypothesis_of(design, test, target, grouped):
    model = {"steps": ["logistic_regression"]}  # Never built: the simulated learners stand in.
    if target.tunes:
        model["tune"] = {"logistic_regression.C": [1, 2]}
    plan = {
        "question": "Is one block of features better than the other?",
        "data": {"file": "x", "target": "y", **target.plan_data()},
        "seed": 0,
        "splits": DESIGNS[design][0] | ({"group": "id"} if grouped else {}),
        "metric": {"primary": METHODS[test].metric or target.metric, "why": "It is simulated."},
        "candidate": model,
        "baselines": {"trivial": target.kind().usual_trivial, "strong": model},
        "test": {"method": test, "alpha": ALPHA},
        "success": {"min_gain": 0},
    }
    return compile_plan(Plan.model_validate(plan)).main


class Design:
    """A design has its tests and folds, and knows where these stand among the layout's splits."""

    def __init__(self, tests, folds, places, observations):
        self.tests, self.folds, self.observations = tests, folds, observations
        self.outer, self.halves = np.split(np.array(places), [len(folds.outer)])
        scheme = tests[0].resampling
        self.in_halves = scheme.folds_in_halves(folds)
        self.half_places = self.outer if scheme.lies_in_halves else self.halves
        tested = sum(len(fold.split.test) for fold in folds.outer)
        ratio = tested / sum(len(fold.split.train) for fold in folds.outer)
        self.shape = folds.outer[-1].repeat + 1, ratio, ROUNDING, scheme.counted(folds)
        self.units = effective_units(observations.groups, folds.used_rows)

    def gains(self, by_split):
        halves = None
        if self.in_halves:
            halves = means_by_half(self.in_halves, by_split[self.half_places])
        return FoldGains(by_split[self.outer], *self.shape, halves, self.units)


class Layout:
    """Labels, groups and every design's folds. A split that designs share is fitted once."""

    def __init__(self, population, designs, random):
        self.target = target = population.target
        rows, grouped = population.rows, bool(population.groups) and population.declared
        self.y, self.member = target.draw(rows, random), population.members(random)
        groups = self.member if grouped else None
        kind = target.kind()
        self.observations = Observations(self.y, kind, groups)
        times = np.arange(rows) // (rows // PERIODS) if "time" in designs else None
        table = pd.DataFrame({"x": np.arange(rows, dtype=float)})
        data = Dataset(table, {"x": "number"}, ("x",), self.y, kind, groups, times)
        if grouped:
            data = replace(data, table=table.assign(id=groups.astype(str)))
        seed, self.designs, distinct = int(random.integers(2**31)), {}, {}
        for name in designs:
            tests = [
                replace(hypothesis_of(name, test, target, grouped), seed=seed)
                for test in DESIGNS[name][1]
                if not (grouped and METHODS[test].independent and METHODS[test].on_rows)
                and not (kind.is_wide and METHODS[test].metric)
                and not (test == "half_samples" and 0 < population.groups < 6)
            ]
            folds, places = tests[0].folds(data), []
            for fold in folds.fitted:
                place, _ = distinct.setdefault(fold.split.roles.tobytes(), (len(distinct), fold))
                places.append(place)
            self.designs[name] = Design(tests, folds, places, self.observations)
        fitted = [fold for _, fold in distinct.values()]
        self.splits = Splits([fold.split for fold in fitted], [fold.inner for fold in fitted])
        self.trivial = target.trivial(self.splits, self.y)
        self.trivial_scores = target.merit(self.splits, self.trivial, self.y)

    def outcomes(self, ours, theirs, *, confirm):
        """Takes the answers of candidate and strong baseline. Yields design, test and outcome."""
        answers = {"candidate": ours, "strong": theirs, "trivial": self.trivial}
        ours, theirs = (self.target.merit(self.splits, each, self.y) for each in (ours, theirs))
        for name, design in self.designs.items():
            gains = design.gains(ours - theirs), design.gains(ours - self.trivial_scores)
            for hypothesis in design.tests:
                test = hypothesis.test.method
                if METHODS[test].on_rows:
                    outcome = self.from_rows(hypothesis, self.predictions(answers, design.outer))
                else:
                    outcome = from_fold_scores(test, *gains)
                if confirm:
                    whole = self.judged(hypothesis, design, answers)
                    assert outcome.superior == whole.superior, (name, test, outcome, whole)
                    np.testing.assert_allclose(
                        (outcome.gain, outcome.p), (whole.gain, whole.p), atol=1e-7
                    )
                yield name, test, outcome

    def from_rows(self, hypothesis, predictions):
        (ours,), metric = (
            predictions["candidate"].first_seed,
            hypothesis.measure(self.target.classes),
        )
        truth, groups = self.y[ours.rows], self.observations.groups
        drawing = None if groups is None else groups[ours.rows], hypothesis.test.resamples

        def compare(key):
            (other,) = predictions[key].first_seed
            gain = metric.score(truth, ours) - metric.score(truth, other)
            pair = PairedRows(
                metric, truth, (ours,), (other,), gain, ROUNDING, *drawing, hypothesis.seed
            )
            inference = METHODS[hypothesis.test.method].on_rows(pair)
            if inference.p is None:
                return Outcome(gain)
            if inference.p >= ALPHA:  # The interval takes time, and can change nothing now.
                return Outcome(gain, inference.p)
            return Outcome(gain, inference.p, inference.interval(ALPHA))

        strong = compare("strong")
        if strong.interval[0] <= ROUNDING:
            return strong
        return replace(strong, beats_trivial=compare("trivial").interval[0] > ROUNDING)

    def judged(self, hypothesis, design, answers):
        """This takes the whole verdict, which is too slow to take every time."""
        outer, halves = (self.predictions(answers, own) for own in (design.outer, design.halves))
        verdict = hypothesis.judge(self.observations, design.folds, outer, halves=halves)
        found, beats_trivial = verdict.comparison, verdict.clauses[0].outcome == "met"
        if found.interval is None:
            return Outcome(found.gain)
        return Outcome(found.gain, found.p, found.interval, beats_trivial=beats_trivial)

    def predictions(self, answers, places):
        ends = np.cumsum(self.splits.sizes)
        parts = [slice(ends[place] - self.splits.sizes[place], ends[place]) for place in places]
        return {
            key: ModelPredictions.unseeded(
                self.target.prediction(self.splits.row[part], own[part]) for part in parts
            )
            for key, own in answers.items()
        }


def from_fold_scores(test, over_strong, over_trivial):
    gain, strong = over_strong.values.mean(), infer(test, over_strong)
    if strong is None:
        return Outcome(gain)
    if test == "sharp":  # Its interval is the test inverted, and costs fifty tests.
        if strong.p >= ALPHA or strong.statistic <= 0:
            return Outcome(gain, strong.p)
        intervals = [(gain, math.inf)] * 2
    else:
        intervals = [strong.interval(ALPHA), strong.interval(2 * ALPHA)]
    if None in intervals:
        return Outcome(gain)
    trivial = infer(test, over_trivial)
    if trivial is None:
        beats_trivial = (over_trivial.values > ROUNDING).all()
    elif test == "sharp":
        beats_trivial = trivial.p < ALPHA and trivial.statistic > 0
    else:
        beats_trivial = (trivial.interval(ALPHA) or (0,))[0] > ROUNDING
    return Outcome(gain, strong.p, *intervals, beats_trivial)


def infer(test, gains):
    """The result is None where the gains have no variance."""
    if test != "half_samples" and np.ptp(gains.distinct) <= ROUNDING:
        return None
    inference = METHODS[test].on_folds(gains)
    if test == "wilcoxon":  # Its p-value comes from ranks, and its interval from the mean.
        inference = replace(inference, interval=METHODS["paired_t"].on_folds(gains).interval)
    return None if inference.p is None else inference


def simulate(population, designs, replications):
    """Gives the outcomes by design, test and condition, and the share of layouts refused."""
    random = np.random.default_rng(list(population.name.encode()))
    outcomes, done, refused = defaultdict(list), 0, 0
    while done < replications:
        try:
            layout = Layout(population, designs, random)
        except PlanError:
            refused += 1
            if refused > 100 + replications:
                raise
            continue
        for _ in range(min(population.reuse, replications - done)):
            for condition, (learner, *blocks) in population.conditions.items():
                ours, theirs = (
                    learner(layout.splits, population.features(random, layout, block), layout.y)
                    for block in blocks
                )
                for design, test, outcome in layout.outcomes(ours, theirs, confirm=done == 0):
                    outcomes[design, test, condition].append(outcome)
            done += 1
    return outcomes, refused / (refused + math.ceil(done / population.reuse))


def rates(outcomes):
    """Yields design, test, condition, replications, and three percentages for each cell."""
    for (design, test, condition), own in outcomes.items():
        gain = np.mean([each.gain for each in own])
        kind, _, learner = condition.partition(", ")
        if kind != "margin":
            cells = {condition: [(each.p < ALPHA, each.superior) for each in own]}
        else:
            # The candidate is worse by exactly the margin: its mean gain over all replications.
            # "Rejected" is then an interval that misses the true gain.
            margin, equal = -gain, outcomes[design, test, f"null, {learner}"]
            missed = [not each.interval[0] <= gain <= each.interval[1] for each in own]
            cells = {}
            for claim, holds in (
                ("non-inferiority", Outcome.non_inferior),
                ("equivalence", Outcome.equivalent),
            ):
                at_margin = [holds(each, margin) for each in own]
                cells[f"{claim} at the margin, {learner}"] = np.column_stack([missed, at_margin])
                cells[f"{claim} power, {learner}"] = [(math.nan, holds(e, margin)) for e in equal]
        for name, cell in cells.items():
            yield design, test, name, len(own), *100 * np.mean(cell, axis=0), 100 * gain


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=2000)
    parser.add_argument("--only", nargs="+", choices=list(POPULATIONS), default=list(POPULATIONS))
    parser.add_argument("--designs", nargs="+", choices=list(DESIGNS), default=list(DESIGNS))
    parser.add_argument("--save", nargs="?", const=SAVED, type=Path, metavar="CSV")
    arguments = parser.parse_args()
    columns = ["design", "test", "condition", "replications", "rejected", "supported", "gain"]
    for name in arguments.only:
        designs = [each for each in POPULATIONS[name].designs if each in arguments.designs]
        if not designs:
            continue
        outcomes, refused = simulate(POPULATIONS[name], designs, arguments.replications)
        table = pd.DataFrame(rates(outcomes), columns=columns)
        table.insert(0, "data", name)
        table = table.sort_values(["design", "test"], kind="stable")
        print(table.to_string(index=False, float_format="%.1f"))
        print(f"{refused:.1%} refused; {time.process_time():.0f} CPU-seconds so far\n", flush=True)
        if arguments.save:
            save(table, arguments.save)


def save(table, path):
    """After each population, so that a run that is stopped keeps what it measured."""
    if path.exists():
        kept = pd.read_csv(path)
        renewed = kept["data"].isin(table["data"]) & kept["design"].isin(table["design"])
        table = pd.concat([kept[~renewed], table])
    table.to_csv(path, index=False, float_format="%.3f", lineterminator="\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
