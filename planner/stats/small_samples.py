"""On one test set, an interval must reach this far, however narrow its test finds it.

Resampling understates the doubt where a few units decide the gain: a few groups, a few rows of a
rare class, or the few rows on which two models disagree. The bounds here start from the
jackknife, which measures how the gain moves when one unit is left out.
"""

import math
from dataclasses import replace

import numpy as np
import scipy
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.predictions import FoldPrediction
from planner.core.verdict import Interval
from planner.stats.half_samples import effective_units
from planner.stats.inference import Inference, PairedRows
from planner.stats.scoring import for_pooled, ready_to_pool
from planner.stats.unit_sums import CHUNK, UnitSums

MOST_LEFT_OUT = 1000
"""Past this many distinct units, the jackknife leaves out random bundles of them."""
_LEAST_PROBABILITY = 0.01
"""A made-up answer is no surer than this, since log loss has no worst value."""
_TILTS = 1 / (1 + np.geomspace(1e6, 1e-6, 400))
"""The tilts run from no reweighting of the units, at 0, to all weight on the worst one, at 1."""


class LeastReach:
    def __init__(self, pair: PairedRows, sums: UnitSums) -> None:
        if _moves_by_jumps(pair):
            # The top rows are held fixed, which overstates the spread.
            ours_marked, theirs_marked = (
                tuple(ready_to_pool(pair.metric, fit) for fit in model)
                for model in (pair.candidate, pair.other)
            )
            metric = for_pooled(pair.metric)
            pair = replace(pair, metric=metric, candidate=ours_marked, other=theirs_marked)
            sums = UnitSums(pair)
        ours, theirs, self._sizes = _influences(pair, sums)
        self._influences = ours - theirs
        self._count = int(self._sizes.sum())
        self._df = None
        if pair.groups is not None:
            self._df = max(effective_units(pair.groups, np.arange(len(pair.groups))) - 1, 1)
        elif pair.metric.definition.scope == "rows":
            self._df = sums.count - 1
        # How far below and above the gain a kind of unit could lie that was never drawn.
        self._unseen = np.zeros(2)
        if wrong := _one_wrong_row(pair):
            self._unseen = self._count * wrong + np.array([pair.gain, -pair.gain])
        if pair.has_margin:
            # A bundle of n units strays about √n times as far as one of them.
            worst = -min(ours.min(), theirs.min()) * math.sqrt(self._count / sums.count)
            self._unseen = np.maximum(self._unseen, worst)

    def at(self, alphas: Floats) -> tuple[Floats, Floats]:
        """Give the distances below and above the gain, for each two-sided alpha."""
        count, z = self._count, -scipy.special.ndtri(alphas / 2)
        # This is Wilson's bound on the share of such units.
        reaches = np.outer(self._unseen, z**2 / (count + z**2))
        if self._df is not None:
            # Student's interval. A large group pulls the gain towards itself, which hides from
            # the bootstrap how far that group strays, but not from the jackknife.
            error = math.sqrt(self._sizes @ self._influences**2 / (count * (count - 1)))
            students = -scipy.special.stdtrit(self._df, alphas / 2) * error
            reaches = np.maximum(reaches, students)
        below = _score_bound(self._influences, self._sizes, z)
        above = _score_bound(-self._influences, self._sizes, z)
        return np.maximum(reaches[0], below), np.maximum(reaches[1], above)


def is_guarded(pair: PairedRows) -> bool:
    return pair.guards_small_samples and (pair.has_margin or not _moves_by_jumps(pair))


def _moves_by_jumps(pair: PairedRows) -> bool:
    """Leaving a row out of one ranking shifts its k-th place, which misleads the jackknife."""
    metric = pair.metric
    return bool(metric.definition.marked) and not metric.marked and metric.options.queries is None


def for_a_margin(inference: Inference, pair: PairedRows) -> Inference:
    """Widen the interval of a test that takes the gain to be normal, where a margin rests on it."""
    if not (pair.guards_small_samples and pair.has_margin) or inference.p is None:
        return inference
    least = LeastReach(pair, UnitSums(pair))

    def interval(alpha: float) -> Interval | None:
        if (ends := inference.interval(alpha)) is None:
            return None
        (below,), (above,) = least.at(np.array([alpha]))
        return min(ends[0], pair.gain - float(below)), max(ends[1], pair.gain + float(above))

    return replace(inference, interval=interval)


def _influences(pair: PairedRows, sums: UnitSums) -> tuple[Floats, Floats, NDArray[np.intp]]:
    """Give what each kind of unit does for each model's score, and how many units are of it.

    For a metric that is a mean, a unit's influence is its distance from that mean.
    """
    if len(sums.kind_sizes) <= MOST_LEFT_OUT:
        tables, sizes = sums.by_kind(), sums.kind_sizes
    else:
        tables = sums.in_bundles(MOST_LEFT_OUT, np.random.RandomState(pair.seed))
        sizes = np.ones(MOST_LEFT_OUT, dtype=np.intp)
    batch, parts = max(1, CHUNK // sums.width), []
    for start in range(0, len(sizes), batch):
        left_out = [table[start : start + batch].toarray() for table in tables]
        parts.append(sums.scores([a - b for a, b in zip(sums.totals, left_out, strict=True)]))
    whole = np.array(sums.scores(sums.totals))[:, None]
    moves = np.nan_to_num(whole - np.concatenate(parts, axis=1))
    moves -= np.average(moves, axis=1, weights=sizes, keepdims=True)
    ours, theirs = pair.metric.sign * (sizes.sum() - 1) * moves
    return ours, theirs, sizes


def _score_bound(influences: Floats, sizes: NDArray[np.intp], z: Floats) -> Floats:
    """Give how far below the gain the score test still accepts a value.

    The test takes its variance from the likeliest weights of the units under that value, and not
    from the sample as it is. For accuracy this is Tango's interval.
    """
    worst = -float(influences.min())
    if worst <= 0:
        return np.zeros(len(z))
    tilts = _TILTS / worst
    weights = sizes / (1 + np.outer(tilts, influences))
    distances = np.maximum(-(weights @ influences) / weights.sum(axis=1), 0.0)
    statistics = np.sqrt(sizes.sum() * distances * tilts / (1 - tilts * distances))
    bounds: Floats = np.interp(z, statistics, distances)
    return bounds


def _one_wrong_row(pair: PairedRows) -> float:
    """Give the most that the score changes when one row gets another class for its answer.

    Scores count as well as labels only where the claim has a margin.
    """
    metric, made = pair.metric, pair.candidate[0]
    if not metric.options.classes or not (pair.has_margin or metric.needs == "label"):
        return 0.0
    if metric.options.tags:
        return _one_row_of_wrong_tags(pair)
    counts = np.bincount(pair.truth.astype(np.intp), minlength=metric.options.classes)
    by_size = [int(label) for label in np.argsort(counts, kind="stable") if counts[label]]
    # Of many classes, the rarest weighs most in a mean, and the two ends in an order.
    labels = {by_size[0], by_size[-1], 0, len(counts) - 1, metric.options.focus or 0}
    if metric.options.costs:
        costs = np.array(metric.options.costs)
        labels |= {int(label) for label in np.unravel_index(costs.argmax(), costs.shape)}
    largest = 0.0
    for actual in labels & set(by_size):
        row = made.rows[np.argmax(pair.truth == actual)]
        tried = [metric.score(pair.truth, _answering(pair, made, row, said)) for said in labels]
        if scores := [score for score in tried if score is not None]:
            largest = max(largest, max(scores) - min(scores))
    return largest


def _one_row_of_wrong_tags(pair: PairedRows) -> float:
    """The rows with the rarest tag and with the most get their own tags, none, or each other's."""
    truth, made = pair.truth, pair.candidate[0]
    counts = truth.sum(axis=0)
    rarest = pair.metric.options.focus
    if rarest is None:
        rarest = int(np.where(counts > 0, counts, len(truth) + 1).argmin())
    places = [int(truth[:, rarest].argmax()), int(truth.sum(axis=1).argmax())]
    largest = 0.0
    for place in places:
        own, tried = (made.rows == made.rows[place])[:, None], []
        for said in (*truth[places], np.zeros_like(truth[0])):
            changed = replace(made, predicted=np.where(own, said, made.predicted))
            if made.scores is not None:
                surest = np.where(said == 1, made.scores.max(axis=0), made.scores.min(axis=0))
                changed = replace(changed, scores=np.where(own, surest, made.scores))
            tried.append(pair.metric.score(truth, changed))
        if scores := [score for score in tried if score is not None]:
            largest = max(largest, max(scores) - min(scores))
    return largest


def _answering(pair: PairedRows, made: FoldPrediction, row: int, label: int) -> FoldPrediction:
    """Give the predictions with this row put into this class, as surely as any row was."""
    places = made.rows == row
    changed = replace(made, predicted=np.where(places, label, made.predicted))
    if made.scores is None or not pair.has_margin:
        return changed
    scores = made.scores.copy()
    if scores.ndim == 2:
        scores[places] = scores[scores[:, label].argmax()]
    else:
        scores[places] = scores.max() if label else scores.min()
    if pair.metric.needs == "probability":
        scores[places] = np.clip(scores[places], _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return replace(changed, scores=scores)
