"""The null simulation's data: kinds of target, and populations of rows, groups and periods."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import simulated_learners as learners

from planner.core.predictions import FoldPrediction
from planner.targets import target_of

FEATURES, MANY_FEATURES, PERIODS = 5, 60, 60
# A block of features has a width, and a distance between the class means in standard deviations.
PLAIN, BETTER, WORSE, STRONG = (FEATURES, 1.0), (FEATURES, 1.25), (FEATURES, 0.6), (1, 1.25)


@dataclass(frozen=True)
class TwoClasses:
    metric: str = "accuracy"
    positives: float = 0.5
    tunes: bool = False

    classes = ("no", "yes")
    trivial = staticmethod(learners.most_frequent)

    def plan_data(self):
        return {"task": "classification", "positive": "yes"}

    def kind(self):
        return target_of(self.plan_data()["task"], self.classes)

    def draw(self, rows, random):
        return (random.permutation(rows) < self.positives * rows).astype(np.intp)

    def signal(self, y, width):
        """This is how far the target moves each feature, at a separation of 1."""
        return (y - 0.5)[:, None]

    def merit(self, splits, answers, y):
        """Each split gets a score, for which higher is better."""
        return getattr(splits, self.metric)(answers, y)

    def prediction(self, rows, answers):
        return FoldPrediction(rows, (answers > 0).astype(np.intp), answers, False)


@dataclass(frozen=True)
class FourClasses(TwoClasses):
    metric: str = "f1_macro"

    classes = ("a", "b", "c", "d")
    trivial = staticmethod(learners.first_class)

    def plan_data(self):
        return {"task": "classification"}

    def draw(self, rows, random):
        return random.permutation(rows) % 4

    def signal(self, y, width):
        return 1.5 * np.eye(4, width)[y]

    def prediction(self, rows, answers):
        return FoldPrediction(rows, answers)


@dataclass(frozen=True)
class Numbers(FourClasses):
    metric: str = "mae"

    classes = ()
    trivial = staticmethod(learners.training_mean)

    def plan_data(self):
        return {"task": "regression"}

    def draw(self, rows, random):
        return random.standard_t(5, size=rows)  # These have heavy tails.

    def signal(self, y, width):
        return 0.5 * y[:, None]

    def merit(self, splits, answers, y):
        return -splits.mae(answers, y)


@dataclass(frozen=True)
class TimesToEvents(Numbers):
    metric: str = "c_index"
    follow_up: float = 1.6
    """Rows are censored evenly up to this many mean lifetimes, which leaves half as events."""

    trivial = staticmethod(learners.first_class)

    def plan_data(self):
        return {"task": "survival", "event": "seen", "positive": "yes"}

    def draw(self, rows, random):
        event, end = random.exponential(size=rows), random.uniform(0, self.follow_up, rows)
        return np.column_stack([event <= end, np.minimum(event, end)])

    def signal(self, y, width):
        return 0.4 * learners.martingale(y)[:, None]

    def merit(self, splits, answers, y):
        return splits.c_index(answers, y)


@dataclass(frozen=True)
class Tags(FourClasses):
    metric: str = "f1_micro"
    shares: tuple[float, ...] = (0.4, 0.3, 0.2, 0.1)

    trivial = staticmethod(learners.every_tag)

    def plan_data(self):
        return {"task": "multilabel"}

    def draw(self, rows, random):
        """The tags go together, as they do where a row is rich or poor in all of them."""
        leaning = random.normal(size=(rows, 1)) + 1.5 * random.normal(size=(rows, 4))
        places = leaning.argsort(axis=0).argsort(axis=0)
        return (places < np.array(self.shares) * rows).astype(np.intp)

    def signal(self, y, width):
        return 1.5 * y @ np.eye(4, width)

    def merit(self, splits, answers, y):
        return getattr(splits, f"tags_{self.metric}")(answers, y)


@cache
def hungry(rows):
    """A block of many weak features, as good as one strong feature after training on `rows`."""
    equal = learners.linear_accuracy(*STRONG, rows)
    return MANY_FEATURES, learners.matching_separation(equal, MANY_FEATURES, rows)


def null_and_power(named: dict[str, Callable]):
    """A condition is a learner and the blocks of candidate and baseline. The first gives power."""
    nulls = {f"null, {name}": (learner, PLAIN, PLAIN) for name, learner in named.items()}
    return nulls | {"power": (next(iter(named.values())), BETTER, PLAIN)}


LEARNERS = {"linear": learners.linear, "1-NN": learners.nearest_neighbour, "stump": learners.stump}
USUAL = null_and_power(LEARNERS)
MARGINS = {name: USUAL[name] for name in USUAL if name != "power"} | {
    f"margin, {name}": (learner, WORSE, PLAIN) for name, learner in LEARNERS.items()
}
TUNED = null_and_power({"tuned": learners.tuned})
MANY_CLASSES = null_and_power({"linear": learners.nearest_mean, "1-NN": learners.nearest_target})
REGRESSION = null_and_power({"linear": learners.least_squares, "1-NN": learners.nearest_target})
SURVIVAL = null_and_power({"linear": learners.linear_risk, "1-NN": learners.nearest_risk})
TAGS = null_and_power({"linear": learners.linear_tags, "1-NN": learners.nearest_tags})
CROSSING = {
    # In each, the candidate is the one that is better at the other size.
    "equal at 80%": (learners.linear, STRONG, hungry(240)),
    "equal at 40%": (learners.linear, hungry(120), STRONG),
}

FOLDS = ("5 x 5 folds", "5 folds")
MAIN = (*FOLDS, "halves")


@dataclass(frozen=True)
class Population:
    name: str
    designs: tuple[str, ...] = FOLDS
    rows: int = 300
    groups: int = 0
    uneven: bool = False
    declared: bool = True
    """Whether the plan knows of the groups."""
    drift: bool = False
    reuse: int = 50
    """So many replications share labels and folds, which cost more to draw than the features."""
    target: TwoClasses = field(default_factory=TwoClasses)
    conditions: dict[str, tuple] = field(default_factory=USUAL.copy)

    def members(self, random):
        if not self.uneven:
            return np.arange(self.rows) % max(self.groups, 1)
        weights = random.lognormal(sigma=0.8, size=self.groups)
        sizes = 2 + random.multinomial(self.rows - 2 * self.groups, weights / weights.sum())
        return np.repeat(np.arange(self.groups), sizes)

    def features(self, random, layout, block):
        """Each group, or stretch of time, separates the classes by its own amount."""
        width, separation = block
        x, local = random.normal(size=(self.rows, width)), np.zeros(self.rows)
        if self.groups:
            x += random.normal(scale=0.3, size=(self.groups, width))[layout.member]
            local = random.normal(scale=0.4, size=self.groups)[layout.member]
        if self.drift:
            level, memory = [random.normal()], 0.97
            for step in random.normal(size=PERIODS - 1):
                level.append(memory * level[-1] + math.sqrt(1 - memory**2) * step)
            local = 0.4 * np.repeat(level, self.rows // PERIODS)
        return x + self.target.signal(layout.y, width) * (separation + local)[:, None]


_POPULATIONS = (
    Population("rows", (*MAIN, "3 folds", "10 folds", "10 x 10 folds", "5x2", "holdout"), reuse=10),
    Population(
        "30 uneven groups",
        (*MAIN, "each group", "5x2", "holdout"),
        groups=30,
        uneven=True,
        reuse=10,
    ),
    Population("10 groups", (*MAIN, "each group"), groups=10, reuse=10),
    Population("6 groups", (*FOLDS, "each group"), groups=6, reuse=10),
    Population("tuning", target=TwoClasses(tunes=True), conditions=TUNED, reuse=10),
    Population("ROC-AUC", target=TwoClasses("roc_auc")),
    Population("four classes", target=FourClasses(), conditions=MANY_CLASSES),
    Population("regression", target=Numbers(), conditions=REGRESSION),
    Population("tags", (*FOLDS, "holdout"), target=Tags(), conditions=TAGS),
    Population("rare tags", target=Tags("f1_macro", (0.4, 0.2, 0.08, 0.03)), conditions=TAGS),
    Population("survival", (*FOLDS, "holdout"), target=TimesToEvents(), conditions=SURVIVAL),
    Population("survival, few events", target=TimesToEvents(follow_up=0.35), conditions=SURVIVAL),
    Population("margins", conditions=MARGINS),
    Population("rare class", target=TwoClasses("f1", positives=0.15)),
    Population("100 rows", rows=100),
    Population("30 groups", (*FOLDS, "each group", "holdout"), groups=30),
    Population("5 groups", (*FOLDS, "each group"), groups=5),
    Population("steady time", ("time",)),
    Population("drifting time", ("time",), drift=True),
    Population("crossing curves", ("5 x 5 folds", "halves"), conditions=CROSSING),
    Population("margins, 10 groups", FOLDS[:1], groups=10, conditions=MARGINS),
    Population(
        "tuning, 10 groups", FOLDS[:1], groups=10, target=TwoClasses(tunes=True), conditions=TUNED
    ),
    Population(
        "regression, 30 uneven groups",
        FOLDS[:1],
        groups=30,
        uneven=True,
        reuse=10,
        target=Numbers(),
        conditions=REGRESSION,
    ),
    Population(
        "10 groups ignored",
        FOLDS[:1],
        groups=10,
        declared=False,
        conditions=null_and_power({"linear": learners.linear}),
    ),
)
POPULATIONS = {population.name: population for population in _POPULATIONS}
