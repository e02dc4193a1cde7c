"""These tests take one gain for each fold."""

import math

import numpy as np
import scipy

from planner.core.folds import Floats
from planner.core.message import say
from planner.core.verdict import Interval
from planner.stats.inference import NO_VARIANCE, FoldGains, Inference

MOST_EXACT = 16
"""With more gains than this, as many choices of signs as these have are drawn at random."""


def corrected_t(gains: FoldGains) -> Inference:
    """This is Nadeau and Bengio's correction for training parts that overlap."""
    return _t_test(gains, gains.size_ratio, len(gains.distinct) - 1)


def corrected_t_strict(gains: FoldGains) -> Inference:
    """Repeats reuse the same rows, so they earn no degrees of freedom."""
    return _t_test(gains, gains.size_ratio, gains.folds - 1)


def paired_t(gains: FoldGains) -> Inference:
    return _t_test(gains, 0.0, len(gains.values) - 1)


def _t_test(gains: FoldGains, overlap: float, df: int) -> Inference:
    mean = float(gains.values.mean())
    error = float(gains.distinct.std(ddof=1)) * math.sqrt(1 / len(gains.distinct) + overlap)
    return student(mean, error, df)


def student(mean: float, error: float, df: float) -> Inference:
    """This is Student's test and interval for a mean with a standard error."""
    p = 2 * float(scipy.special.stdtr(df, -abs(mean) / error))
    return Inference(lambda alpha: _t_interval(mean, error, df, alpha), p, mean / error, df)


def t_quantile(df: float, alpha: float) -> float:
    """The quantile is that of a two-sided interval."""
    return -float(scipy.special.stdtrit(df, alpha / 2))


def _t_interval(mean: float, error: float, df: float, alpha: float) -> Interval:
    half = t_quantile(df, alpha) * error
    return mean - half, mean + half


def five_by_two_f(gains: FoldGains) -> Inference:
    """This is Alpaydin's combined F test, with a t interval from the same variance estimate."""
    pairs = gains.distinct.reshape(-1, gains.folds)
    if np.ptp(pairs, axis=1).max() <= gains.tolerance:
        return NO_VARIANCE
    variance = float(pairs.var(axis=1, ddof=1).mean())
    statistic = float((pairs**2).mean()) / variance
    mean, error, df = float(gains.values.mean()), math.sqrt(variance), len(pairs)
    p = float(scipy.special.fdtrc(pairs.size, df, statistic))
    note = say("note.f_test", first=pairs.size, second=df)
    return Inference(lambda alpha: _t_interval(mean, error, df, alpha), p, statistic, df, note=note)


def wilcoxon(gains: FoldGains) -> Inference:
    """The test is exact, ties included. A gain of 0 splits its rank between the signs."""
    signs = np.where(np.abs(gains.values) > gains.tolerance, np.sign(gains.values), 0.0)
    ranks = midranks(np.abs(gains.values), gains.tolerance)
    smaller = min(ranks[signs > 0].sum(), ranks[signs < 0].sum())
    # Midranks are whole or half numbers, so doubled ones index the null distribution.
    p = min(1.0, 2 * float(_signed_rank_cdf(2 * ranks[signs != 0])[round(2 * smaller)]))
    first, second = np.triu_indices(len(ranks))
    walsh = np.sort((gains.values[first] + gains.values[second]) / 2)

    def hodges_lehmann(alpha: float) -> Interval | None:
        cut = int((2 * _signed_rank_cdf(np.arange(1.0, len(ranks) + 1)) < alpha).sum())
        return (float(walsh[cut - 1]), float(walsh[-cut])) if cut else None

    note = say("note.hodges_lehmann", units="folds", estimate=float(np.median(walsh)))
    return Inference(hodges_lehmann, p, float(smaller + ranks[signs == 0].sum() / 2), note=note)


def _signed_rank_cdf(ranks: Floats) -> Floats:
    """Give the chance that the ranks which a fair coin makes positive sum to at most 0, 1, ..."""
    chances = np.zeros(round(ranks.sum()) + 1)
    chances[0] = 1.0
    for rank in ranks.round().astype(int):
        chances[rank:] = chances[rank:] + chances[:-rank]
        chances /= 2
    return np.cumsum(chances)


def midranks(values: Floats, tolerance: float) -> Floats:
    """Ranks start at 1, and values that differ only by rounding share theirs."""
    order = np.argsort(values, kind="stable")
    tie = np.concatenate([[0], np.cumsum(np.diff(values[order]) > tolerance)])
    sizes = np.bincount(tie)
    ranks = np.empty(len(values))
    ranks[order] = (np.cumsum(sizes) - (sizes - 1) / 2)[tie]
    return ranks


def permutation(gains: FoldGains) -> Inference:
    """The interval holds every mean that the test does not reject.

    Flipping the signs of some gains lowers the mean just where their own mean is positive. So the
    test and its interval are both read from the means of all subsets of the gains.
    """
    count = len(gains.values)
    choices = 2 ** min(count, MOST_EXACT)
    # NumPy keeps this generator's stream for ever, so that a verdict can be recomputed later.
    random = np.random.RandomState(0)
    sums, sizes = np.zeros(choices - 1), np.zeros(choices - 1)
    for place, gain in enumerate(gains.values):
        if count <= MOST_EXACT:
            flipped = np.arange(1, choices) >> place & 1
        else:
            flipped = random.randint(2, size=choices - 1, dtype=np.int32)
        sums += gain * flipped
        sizes += flipped
    means = np.sort(sums[sizes > 0] / sizes[sizes > 0])
    tails = 2 * np.arange(1, len(means) + 2) / (len(means) + 1)

    def interval(alpha: float) -> Interval | None:
        cut = int((tails < alpha).sum())
        return (float(means[cut - 1]), float(means[-cut])) if cut else None

    against = min((means <= gains.tolerance).sum(), (means >= -gains.tolerance).sum())
    return Inference(interval, min(1.0, float(tails[against])))
