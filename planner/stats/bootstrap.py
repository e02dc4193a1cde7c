"""The paired bootstrap tests a gain by resampling rows or groups.

It draws whole units. A model with several seeds scores their mean, and its seeds are resampled too.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Floats
from planner.core.message import say
from planner.core.verdict import Interval
from planner.stats.inference import NO_VARIANCE, Inference, PairedRows
from planner.stats.scoring import predict_alike
from planner.stats.seeds import resampled_shifts, varying
from planner.stats.small_samples import LeastReach, is_guarded
from planner.stats.unit_sums import CHUNK, MOST_UNITS, UnitSums

MOST_UNDEFINED = 0.1
"""The metric may be undefined on this share of the resamples."""


def bootstrap(pair: PairedRows, most_units: int = MOST_UNITS) -> Inference:
    """Give a percentile interval, and the p-value at which that interval would reach 0."""
    sums = UnitSums(pair, most_units)
    if sums.count < 2:
        return Inference(
            note=say("note.single_row" if pair.groups is None else "note.single_group")
        )
    # NumPy keeps this generator's stream for ever, so that a verdict can be recomputed later.
    random = np.random.RandomState(pair.seed)
    gains = _resampled_gains(pair, sums, most_units, random)
    undefined = int(np.isnan(gains).sum())
    counts = {"undefined": undefined, "total": len(gains)}
    if undefined > MOST_UNDEFINED * len(gains):
        return Inference(note=say("note.mostly_undefined", **counts))
    gains = gains[~np.isnan(gains)]
    seeds = _seed_scores(pair)
    if np.ptp(gains) <= pair.tolerance and not seeds:
        return NO_VARIANCE
    gains, span = _widened(gains, pair, sums.count, random), pair.metric.high - pair.metric.low
    if is_guarded(pair):
        gains = np.clip(_reaching(gains, pair.gain, LeastReach(pair, sums)), -span, span)
    for scores in seeds:
        gains = np.clip(gains + resampled_shifts(scores, len(gains), random), -span, span)
    gains = np.sort(gains)
    tails = 2 * np.arange(1, len(gains) + 2) / (len(gains) + 1)

    def interval(alpha: float) -> Interval | None:
        cut = int((tails < alpha).sum())
        return (float(gains[cut - 1]), float(gains[-cut])) if cut else None

    p = min(1.0, float(tails[min((gains <= 0).sum(), (gains >= 0).sum())]))
    return Inference(interval, p, note=say("note.partly_undefined", **counts) if undefined else "")


def _seed_scores(pair: PairedRows) -> list[Floats]:
    """Give the scores of each model whose seeds disagree, signed as they enter the gain."""
    sides = (pair.metric.sign, pair.candidate), (-pair.metric.sign, pair.other)
    scores = [
        [sign * (pair.metric.score(pair.truth, one) or 0.0) for one in model]
        for sign, model in sides
        if len(model) > 1
    ]
    alike = scores and predict_alike(pair.metric, pair.candidate, pair.other)
    return [] if alike else varying(scores, pair.tolerance)


def _widened(
    gains: Floats, pair: PairedRows, units: int, random: "np.random.RandomState"
) -> Floats:
    """Few units understate their own spread. This turns a normal shape into Student's t."""
    stretch = np.sqrt(units / random.chisquare(units - 1, len(gains)))
    span = pair.metric.high - pair.metric.low
    wider = np.clip(pair.gain + (gains - pair.gain) * stretch, -span, span)
    # A resample on which the models tie stays a tie: it speaks for neither.
    return np.where(np.abs(gains) <= pair.tolerance, 0.0, wider)


def _reaching(gains: Floats, gain: float, least: LeastReach) -> Floats:
    """Move each resample outwards to where the interval that ends on it must at least reach."""
    gains, half = np.sort(gains), len(gains) // 2
    below, above = least.at(2 * np.arange(1, half + 1) / (len(gains) + 1))
    gains[:half] = np.minimum(gains[:half], gain - below)
    gains[-half:] = np.maximum(gains[-half:], gain + above[::-1])
    return gains


def _resampled_gains(
    pair: PairedRows, sums: UnitSums, most_units: int, random: "np.random.RandomState"
) -> Floats:
    def difference(totals: Sequence[Floats]) -> Floats:
        ours, theirs = sums.scores(totals)
        return ours - theirs

    # Merged score levels shift the gain slightly; the resamples are centred on the exact one.
    shift = pair.gain - pair.metric.sign * float(difference(sums.totals))
    if len(sums.kind_sizes) <= min(most_units, sums.count // 4):
        tables, sizes = sums.by_kind(), sums.kind_sizes
    else:
        tables = sums.in_bundles(most_units, random) if sums.count > most_units else sums.tables
        sizes = np.ones(tables[0].shape[0], dtype=np.intp)
    tables = [t.toarray() if 8 * t.nnz > math.prod(t.shape) else t for t in tables]
    batch = max(1, CHUNK // max(len(sizes), sums.width))
    differences = [
        difference([weights @ table for table in tables])
        for weights in _draws(sizes, pair.resamples, batch, random)
    ]
    return pair.metric.sign * np.concatenate(differences) + shift


def _draws(
    sizes: NDArray[np.intp], resamples: int, batch: int, random: "np.random.RandomState"
) -> Iterator[Floats]:
    """Count how often each kind of unit is drawn, with one row for each resample."""
    kinds, total = len(sizes), int(sizes.sum())
    for done in range(0, resamples, batch):
        rows = min(batch, resamples - done)
        if kinds < total:
            yield random.multinomial(total, sizes / total, rows).astype(np.float64)
        else:
            drawn = random.randint(kinds, size=(rows, kinds), dtype=np.int32)
            cells = (drawn + kinds * np.arange(rows)[:, None]).ravel()
            yield np.bincount(cells, minlength=rows * kinds).reshape(rows, -1).astype(np.float64)
