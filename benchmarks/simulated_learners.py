"""The null simulation's learners. Each is fitted on all splits of a data set at once.

A learner gives one answer for each test row of each split. For two classes that is a score, above 0
for class 1. Otherwise it is a class or a number.
"""

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr
from scipy.stats import rankdata


class Splits:
    """These are many splits of the same rows. `inner` has the inner splits of each in turn."""

    def __init__(self, splits, inner=()):
        roles = np.array([split.roles for split in splits])
        self.train = roles == 1
        self.weights = self.train.astype(float)
        self.split, self.row = np.nonzero(roles == 2)
        self.sizes = np.bincount(self.split)
        self._pairs = None
        if any(inner):
            self.inner = Splits([split for own in inner for split in own])
            self.outer_of = np.repeat(np.arange(len(inner)), [len(own) for own in inner])

    def total(self, values):
        return np.bincount(self.split, values, minlength=len(self.sizes))

    def accuracy(self, scores, y):
        return self.total((scores > 0) == y[self.row]) / self.sizes

    def f1(self, scores, y):
        return self._f1(scores > 0, y[self.row] == 1)

    def f1_macro(self, labels, y):
        return np.mean([self._f1(labels == code, y[self.row] == code) for code in set(y)], axis=0)

    def tags_f1_micro(self, marks, y):
        truth = y[self.row]
        both = self.total((marks + truth).sum(axis=1))
        return 2 * self.total((marks * truth).sum(axis=1)) / both

    def tags_f1_macro(self, marks, y):
        with np.errstate(invalid="ignore"):
            each = [self._f1(*pair) for pair in zip(marks.T, y[self.row].T, strict=True)]
        return np.nan_to_num(each).mean(axis=0)

    def _f1(self, flagged, positive):
        return 2 * self.total(flagged & positive) / (self.total(flagged) + self.total(positive))

    def roc_auc(self, scores, y):
        # One ranking serves all splits, since each has a range of its own.
        before = np.cumsum(self.sizes) - self.sizes
        ranks = rankdata(4 * self.split + np.arctan(scores)) - before[self.split]
        positives = self.total(y[self.row])
        wins = self.total(ranks * y[self.row]) - positives * (positives + 1) / 2
        return wins / (positives * (self.sizes - positives))

    def mae(self, values, y):
        return self.total(np.abs(values - y[self.row])) / self.sizes

    def c_index(self, risks, y):
        if self._pairs is None:
            self._pairs = self._comparable(y)
        earlier, later = self._pairs
        right = (np.sign(risks[earlier] - risks[later]) + 1) / 2
        return np.bincount(self.split[earlier], right) / np.bincount(self.split[earlier])

    def _comparable(self, y):
        """The pairs are found once, since these splits always meet the same labels."""
        found = []
        for places in np.split(np.arange(len(self.row)), np.cumsum(self.sizes)[:-1]):
            event, time = y[self.row[places]].T
            found.append(places[np.argwhere((event[:, None] == 1) & (time[:, None] < time))])
        return np.concatenate(found).T.copy()


def training_mean(splits, y):
    return (splits.weights @ y / splits.weights.sum(axis=1))[splits.split]


def most_frequent(splits, y):
    return training_mean(splits, y) - 0.5


def first_class(splits, y):
    return np.zeros(len(splits.row), dtype=np.intp)


def _class_mean(splits, x, members):
    return splits.weights @ (x * members[:, None]) / (splits.weights @ members)[:, None]


def linear(splits, x, y):
    """Nearest class mean: stable."""
    low, high = _class_mean(splits, x, y == 0), _class_mean(splits, x, y == 1)
    middle = ((high + low) / 2 * (high - low)).sum(axis=1)
    return ((high - low) @ x.T)[splits.split, splits.row] - middle[splits.split]


def nearest_mean(splits, x, y):
    """This is `linear` for many classes."""
    closeness = []
    for code in range(y.max() + 1):
        mean = _class_mean(splits, x, y == code)
        closeness.append(
            (mean @ x.T - (mean**2).sum(axis=1)[:, None] / 2)[splits.split, splits.row]
        )
    return np.argmax(closeness, axis=0)


def least_squares(splits, x, y):
    x = np.column_stack([np.ones(len(x)), x])
    width = x.shape[1]
    products = splits.weights @ (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)
    moments = splits.weights @ (x * y[:, None])
    slopes = np.linalg.solve(products.reshape(-1, width, width), moments[:, :, None])[:, :, 0]
    return (slopes @ x.T)[splits.split, splits.row]


def martingale(y):
    """This is the event less the hazard so far, which at the simulated rate of 1 is the time."""
    return y[:, 0] - y[:, 1]


def linear_risk(splits, x, y):
    """This is close to the first Newton step of a Cox model."""
    return least_squares(splits, x, martingale(y))


def nearest_risk(splits, x, y):
    return nearest_target(splits, x, martingale(y))


def tuned(splits, x, y):
    """Inner folds choose two features for `linear`. All pairs are equally good, so it is noisy."""
    width = x.shape[1]
    settings = [x[:, [first, (first + 1) % width]] for first in range(width)]
    inner = [splits.inner.accuracy(linear(splits.inner, each, y), y) for each in settings]
    chosen = np.argmax([np.bincount(splits.outer_of, scores) for scores in inner], axis=0)
    return np.choose(chosen[splits.split], [linear(splits, each, y) for each in settings])


def nearest_target(splits, x, y):
    """One nearest neighbour: unstable row by row."""
    distances = (x**2).sum(axis=1) - 2 * x @ x.T
    np.fill_diagonal(distances, np.inf)
    answers, waiting = np.empty(len(splits.row), dtype=y.dtype), np.arange(len(splits.row))
    for neighbours in np.argsort(distances, axis=1).T:
        other = neighbours[splits.row[waiting]]
        answers[waiting] = y[other]
        waiting = waiting[~splits.train[splits.split[waiting], other]]
        if not len(waiting):
            break
    return answers


def every_tag(splits, y):
    return np.ones((len(splits.row), y.shape[1]), dtype=np.intp)


def linear_tags(splits, x, y):
    """Each tag has a least-squares fit, which is cut halfway between its share and a half."""
    each = [least_squares(splits, x, t) > (training_mean(splits, t) + 0.5) / 2 for t in y.T]
    return np.column_stack(each).astype(np.intp)


def nearest_tags(splits, x, y):
    return y[nearest_target(splits, x, np.arange(len(y)))]


def nearest_neighbour(splits, x, y):
    return nearest_target(splits, x, y) - 0.5


def stump(splits, x, y):
    """One cut on one feature: unstable as a whole, since the features are equally good."""
    order = np.argsort(x, axis=0).T
    votes = (splits.train * (1 - 2 * y)).astype(np.int16)
    # Test rows have no vote, so the first best cut always lies on a training row.
    merits = np.cumsum(votes[:, order], axis=2, dtype=np.int16)
    feature, place = divmod(merits.reshape(len(votes), -1).argmax(axis=1), len(y))
    cut = x[order[feature, place], feature]
    return (x[splits.row, feature[splits.split]] > cut[splits.split]) - 0.5


def linear_accuracy(features, separation, rows):
    """What `linear` is expected to score after training on `rows` rows in even classes."""
    mean_error, gap_error = np.random.default_rng(0).normal(size=(2, 20_000, features))
    direction = separation + gap_error * 2 / np.sqrt(rows)
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    margin = direction.sum(axis=1) * separation / 2
    shift = (direction * mean_error).sum(axis=1) / np.sqrt(rows)
    return float((ndtr(margin - shift) + ndtr(margin + shift)).mean() / 2)


def matching_separation(accuracy, features, rows):
    return brentq(lambda each: linear_accuracy(features, each, rows) - accuracy, 0.01, 3, xtol=1e-5)
