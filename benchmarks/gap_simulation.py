"""How often the clause `max_gap` is wrongly met or wrongly failed, and how often rightly met.

    python benchmarks/gap_simulation.py [--replications 2000]

The limit is the true gap. With five levels it is tried in three ways, and the worst is shown: the
middle levels lie halfway, with the lowest, or with the highest. For power all levels are equal.
Intervals are the product's own. The fitted learner is cross-validated, 5 x 5 folds.
"""

import argparse
import time
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from planner.stats.gap import levels_of, stretches_of
from planner.stats.gap_metrics import GAP_METRICS, gap_terms

ALPHA, CLASSES = 0.05, ("no", "yes")


@dataclass(frozen=True)
class Study:
    metric: str
    low: float
    """This is the lowest level's true score. The highest is `limit` above it."""
    limit: float
    cases: int = 300
    """Each level has so many cases, but for the highest and lowest where they are given."""
    in_lowest: int = 0
    in_highest: int = 0
    repeats: int = 1
    group_size: int = 1
    groups_span_levels: bool = False
    fitted: bool = False
    horizon: int = 0
    """The cases are then days, whose forecast errors share the shocks of so many days."""

    def layout(self, count):
        sizes = [self.in_lowest or self.cases, *[self.cases] * (count - 2)]
        sizes.append(self.in_highest or self.cases)
        codes = np.repeat(np.arange(count), sizes)
        if self.groups_span_levels:
            return codes, np.concatenate([np.arange(n) for n in sizes]) // self.group_size
        return codes, np.arange(len(codes)) // self.group_size

    def draw(self, scores, codes, units, random):
        """Give the truth, and the predictions of every repeat. Rows of a group correlate at 0.3."""
        shared = 0.3 if self.group_size > 1 else 0.0
        luck = np.sqrt(1 - shared) * random.normal(size=len(codes))
        luck += np.sqrt(shared) * random.normal(size=len(codes))[units]
        if self.horizon:
            shocks = random.normal(size=len(codes) + self.horizon - 1)
            luck = np.convolve(shocks, np.ones(self.horizon), "valid") / np.sqrt(self.horizon)
        if not GAP_METRICS[self.metric].is_share:
            # Errors have the heavy tails of Student's t with five degrees of freedom.
            errors = luck / np.sqrt(random.chisquare(5, len(codes)) / 5)
            unit = {"mae": 0.9490167, "rmse": np.sqrt(5 / 3)}[self.metric]
            return np.zeros(len(codes)), (errors * scores[codes] / unit)[None]
        luck = np.sqrt(0.95) * luck + np.sqrt(0.05) * random.normal(size=(self.repeats, len(codes)))
        happens, ones = luck < ndtri(scores)[codes], np.ones(len(codes), dtype=int)
        if self.metric == "precision":
            return happens[0].astype(int), ones[None]
        return (0 * ones if self.metric == "fpr" else ones), happens.astype(int)

    def fit(self, scores, codes, random):
        """A cut halfway between the class means is learned. Levels differ in their positives."""
        shifts = ndtri(scores)  # Positives lie this far above 0, and the negatives mirror them.
        truth = np.repeat([1, 0], len(codes))
        x = np.concatenate([shifts[codes], -shifts[codes]]) + random.normal(size=len(truth))
        predicted = np.empty((5, len(truth)), dtype=int)
        for repeat in range(5):
            fold = random.permutation(len(truth)) % 5
            sums, rows = (np.bincount(2 * fold + truth, w).reshape(5, 2) for w in (x, None))
            cuts = ((sums.sum(axis=0) - sums) / (rows.sum(axis=0) - rows)).mean(axis=1)
            predicted[repeat] = x > cuts[fold]
        return truth, predicted

    def ends(self, scores, random):
        codes, units = self.layout(len(scores))
        if self.horizon:
            units = stretches_of(units, codes)
        if self.fitted:
            truth, predicted = self.fit(scores, codes, random)
            codes, units = np.tile(codes, 2), np.arange(len(truth))
        else:
            truth, predicted = self.draw(scores, codes, units, random)
        times = len(predicted)
        truth, codes, units = (np.tile(each, times) for each in (truth, codes, units))
        values, is_case = gap_terms(self.metric, CLASSES, truth, predicted.ravel())
        metric = GAP_METRICS[self.metric]
        levels = levels_of(metric, values, is_case / times, codes, len(scores), units)
        return levels.gap_ends(ALPHA, np.ones(len(scores), dtype=bool)) or (0, np.inf)


STUDIES = {
    "Recall 0.7 to 0.85, 300 positives a level": Study("recall", 0.7, 0.15),
    "The same, five repeats": Study("recall", 0.7, 0.15, repeats=5),
    "The same, a fitted learner": Study("recall", 0.7, 0.15, fitted=True),
    "Precision 0.55 to 0.85, 15 cases in the lowest level": Study(
        "precision", 0.55, 0.3, in_lowest=15
    ),
    "Recall 0.84 to 0.99, 20 positives in the highest": Study("recall", 0.84, 0.15, in_highest=20),
    "False-positive rate 0.005 to 0.055, 200 negatives a level": Study("fpr", 0.005, 0.05, 200),
    "Selection rate 0.3 to 0.55, 30 groups of 10 a level": Study(
        "selection_rate", 0.3, 0.25, group_size=10
    ),
    "The same, 30 groups that span the levels": Study(
        "selection_rate", 0.3, 0.25, group_size=10, groups_span_levels=True
    ),
    "False-positive rate 0.01 to 0.16, 8 groups of 25": Study(
        "fpr", 0.01, 0.15, 200, group_size=25
    ),
    "MAE 1 to 1.3, 300 rows a level": Study("mae", 1, 0.3),
    "MAE 1 to 1.4, 30 groups of 10": Study("mae", 1, 0.4, group_size=10),
    "RMSE 1 to 1.5, 300 rows a level": Study("rmse", 1, 0.5),
    "RMSE 1 to 2, 20 rows in the highest": Study("rmse", 1, 1, in_highest=20),
    "MAE 1 to 1.4, 300 days forecast a week ahead": Study("mae", 1, 0.4, horizon=7),
}


def rates(study, count, replications, random):
    """Give the percent wrongly met, wrongly failed and rightly met."""

    def outcomes(places, times):
        scores = study.low + study.limit * np.array(places, dtype=float)
        lower, upper = np.array([study.ends(scores, random) for _ in range(times)]).T
        return 100 * np.mean(upper <= study.limit), 100 * np.mean(lower > study.limit)

    middles = (0.5, 0, 1) if count > 2 else (0,)
    at_limit = [outcomes([0, *[middle] * (count - 2), 1], replications) for middle in middles]
    return *np.max(at_limit, axis=0), outcomes([0.5] * count, max(1, replications // 4))[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--replications", type=int, default=2000)
    replications = parser.parse_args().replications
    print("Study | two levels: wrongly met / wrongly failed | power | five levels | power")
    for name, study in STUDIES.items():
        random = np.random.default_rng(list(name.encode()))
        found = (rates(study, count, replications, random) for count in (2, 5))
        cells = (f"{met:.1f} / {failed:.1f} | {power:.0f}" for met, failed, power in found)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"{time.process_time():.0f} CPU-seconds")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
