"""This check finds rows that were made from others before the split, by SMOTE or by jitter."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from planner.checks.context import DataContext, sample_of, share
from planner.checks.drift import without_appended
from planner.core.findings import Finding, blocking
from planner.core.folds import TEST, TRAIN, Rows
from planner.core.words import quoted_list

Points = NDArray[np.float32]
Scales = dict[str, tuple[float, float]]
"""Each column has a middle and a spread."""

_FEWEST_ROWS = 30
_FEWEST_LEVELS = 12
_MOST_COLUMNS = 24
_MOST_CLASSES = 12
_NEIGHBOURS = 30
_PROBES = 300
_DISTANCES = 8_000_000
"""At most so many distances are computed for a class, so a large one gets fewer probes."""
_BENDS = {0.001: 0.1, 0.01: 0.15, 0.04: 0.2, 0.07: 0.25, 0.12: 0.3, 0.2: 0.4}
"""Each angle, in radians, has the share of a class that must lie so near a line.

A row that was rounded lies only nearly on the line between its parents.
"""
_NEAR = 0.2
_UNDO = (
    "Use the file as it was before it was balanced, and put the step smote into the models, "
    "where it sees training rows only."
)


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """The probes are some test rows of one class, and each has its nearest different rows there."""

    probes: Rows
    neighbours: NDArray[np.intp]
    offsets: NDArray[np.float64]
    """These vectors lead from each probe to each of its neighbours, nearest first."""

    def bends(self) -> NDArray[np.float64]:
        """A bend is the angle by which a probe misses the line between two of its neighbours."""
        lengths = np.linalg.norm(self.offsets, axis=2, keepdims=True)
        # Rows on a grid line up by themselves, along the few columns in which they differ.
        differing = np.count_nonzero(self.offsets, axis=2, keepdims=True)
        slanted = differing >= min(3, self.offsets.shape[2])
        directions = slanted * self.offsets / np.maximum(lengths, 1e-30)
        cosines = directions @ directions.transpose(0, 2, 1)
        return np.asarray(np.arccos(np.clip(-cosines.min(axis=(1, 2)), -1, 1)))

    def scrambled(self) -> "Neighbourhoods":
        """Each column's offsets are dealt out anew, so that rows line up by luck alone."""
        order = np.random.RandomState(0).random_sample(self.offsets.shape).argsort(axis=1)
        return replace(self, offsets=np.take_along_axis(self.offsets, order, axis=1))

    def near_copies(self) -> tuple[NDArray[np.bool_], float]:
        """This marks the probes that have one neighbour far nearer than the rest.

        It also says how many such probes luck would give.
        """
        lengths = np.linalg.norm(self.offsets, axis=2)
        inner, outer = lengths.shape[1] // 2, lengths.shape[1]
        # Rows that spread in few directions have near neighbours by themselves.
        growth = np.log(lengths[:, outer - 1] / lengths[:, inner - 1]).mean()
        dimensions = np.log(outer / inner) / max(growth, 1e-3)
        by_luck = min(1.0, inner * _NEAR**dimensions)
        return lengths[:, 0] < _NEAR * lengths[:, inner - 1], by_luck * len(lengths)


def oversampled_rows(context: DataContext) -> Iterator[Finding]:
    if context.dataset.labelled is None and (
        finding := _lying_close(context) or _appended(context)
    ):
        yield finding


def _lying_close(context: DataContext) -> Finding | None:
    scales = _measurements(context)
    if len(scales) < 2:
        return None
    found = _by_class(context, scales, np.ones(len(scales)))
    finding = _interpolated(context, found)
    spreads = np.array([spread for _, spread in scales.values()])
    if not finding and len(found) > 1 and spreads.max() > 2 * spreads.min():
        # SMOTE is mostly given the columns unscaled, and then mixes other neighbours.
        finding = _interpolated(context, _by_class(context, scales, spreads / spreads.max()))
    if not finding and len(scales) >= 4:
        finding = _jittered(context, found)
    return finding


def _by_class(
    context: DataContext, scales: Scales, weights: NDArray[np.float64]
) -> dict[str, Neighbourhoods]:
    """`weights` say how much each column counts in the search for neighbours."""
    dataset, rows = context.dataset, context.rows[context.repeats[context.rows] == context.rows]
    tested = np.zeros(len(dataset.target), dtype=bool)
    tested[context.tested] = True
    members = {"": rows}
    if dataset.classes:
        largest = np.argsort(-context.class_counts, kind="stable")[:_MOST_CLASSES].tolist()
        members = {dataset.classes[code]: rows[dataset.target[rows] == code] for code in largest}
    found, weights = {}, weights.clip(1e-6)
    for label, own in members.items():
        if around := _neighbourhoods(_points(context, scales, weights, own), own, tested[own]):
            found[label] = replace(around, offsets=around.offsets / weights)
    return found


def _appended(context: DataContext) -> Finding | None:
    """However they were made, samplers put their rows at the end. Exact copies are duplicates."""
    dataset, data = context.dataset, context.hypothesis.task.data
    if not dataset.classes or not context.drawn_at_random or data.folder or data.builtin:
        return None
    target = dataset.target[context.rows]
    head = without_appended(target)
    added = context.rows[len(head) :]
    is_sorted = np.count_nonzero(np.diff(head)) <= 3 * len(dataset.classes)
    if is_sorted or len(added) < 0.1 * len(target) or dataset.groups is not None:
        return None
    if (context.repeats[added] != added).mean() > 0.9:
        return None
    for name in context.features:
        # A file that is sorted by age ends in the class of the old.
        if dataset.kinds[name] == "number":
            steps = np.diff(context.columns[name][context.rows])
            if steps.any() and ((steps >= 0).all() or (steps <= 0).all()):
                return None
    labels = quoted_list(dataset.classes[code] for code in np.unique(dataset.target[added]))
    message = (
        f"The data looks oversampled: its last {len(added):,} of {len(target):,} rows are all of "
        f"{labels}, which is scarce before them. If they were made from the earlier rows, a model "
        "is tested on what it has learnt by heart."
    )
    return blocking("leakage.oversampled", "data", message, _UNDO)


def _interpolated(context: DataContext, found: dict[str, Neighbourhoods]) -> Finding | None:
    """SMOTE leaves the largest class alone, so that class shows how often rows line up by luck."""
    if len(found) < 2:
        return None
    bends = {label: around.bends() for label, around in found.items()}
    sizes = dict(zip(context.dataset.classes, context.class_counts, strict=True))
    for limit, least in _BENDS.items():
        rates = {label: float((each < limit).mean()) for label, each in bends.items()}
        made = max(rates, key=rates.__getitem__)
        # The rows of a larger class lie closer together, so a small class is no measure for it.
        peers = [label for label in rates if sizes[made] <= 1.5 * sizes[label]]
        real = min(peers, key=rates.__getitem__)
        # Balancing leaves the classes even, which they seldom are otherwise.
        doubt = 0.6 if abs(sizes[made] - sizes[real]) <= 0.02 * sizes[real] else 1.5
        if rates[made] < doubt * max(least, 5 * rates[real]):
            continue
        if rates[made] < 2 * (found[made].scrambled().bends() < limit).mean():
            continue
        counts = [[(bends[c] < limit).sum(), (bends[c] >= limit).sum()] for c in (made, real)]
        if stats.fisher_exact(counts, alternative="greater").pvalue < 1e-5 / len(found):
            message = (
                f"The data looks oversampled: at least {share(rates[made])} of the rows of class "
                f'"{made}" lie on a line between two others of that class, as those of SMOTE do. '
                "A model is then tested on mixtures of its own training rows."
            )
            return blocking("leakage.oversampled", "data", message, _UNDO)
    return None


def _jittered(context: DataContext, found: dict[str, Neighbourhoods]) -> Finding | None:
    for label, around in found.items():
        near, by_luck = around.near_copies()
        crossing = np.zeros(len(near), dtype=bool)
        for fold in context.folds.outer:
            roles = fold.split.roles
            crossing |= (roles[around.probes] == TEST) & (roles[around.neighbours[:, 0]] == TRAIN)
        count = int((near & crossing).sum())
        if count >= max(10, 0.15 * len(near), 5 * by_luck):
            of = f' of class "{label}"' if label else ""
            message = (
                f"About {share(count / len(near))} of the test rows{of} have a near copy in "
                "training, which is far closer to them than any other rows are. That rewards a "
                "model for memorising."
            )
            fix = (
                "If rows were copied with a little noise, use the file as it was before. If they "
                "are repeated measurements, give each case an id and make that splits.group."
            )
            return blocking("leakage.near_copies", "splits", message, fix)
    return None


def _measurements(context: DataContext) -> Scales:
    """Measurements are the numeric features that have many values and few gaps."""
    scales: Scales = {}
    for name in context.features:
        if context.dataset.kinds[name] == "number" and len(scales) < _MOST_COLUMNS:
            cells = context.columns[name][context.sample]
            known = cells[np.isfinite(cells)]
            if len(pd.unique(known)) >= _FEWEST_LEVELS and len(known) >= 0.9 * len(cells):
                low, middle, high = np.quantile(known, [0.02, 0.5, 0.98])
                scales[name] = (float(middle), float(high - low) or 1.0)
    return scales


def _points(
    context: DataContext, scales: Scales, weights: NDArray[np.float64], rows: Rows
) -> Points:
    """The result has a row for each column, all scaled alike. Straight lines stay straight."""
    points = np.empty((len(scales), len(rows)), dtype=np.float32)
    for position, (name, (middle, spread)) in enumerate(scales.items()):
        scaled = (context.columns[name][rows] - middle) / spread
        points[position] = weights[position] * scaled.clip(-1e3, 1e3)
    return points


def _neighbourhoods(points: Points, rows: Rows, tested: NDArray[np.bool_]) -> Neighbourhoods | None:
    squares = np.einsum("ij,ij->j", points, points)
    complete = ~np.isnan(squares)
    if not complete.all():
        points, rows, tested = points[:, complete], rows[complete], tested[complete]
        squares = squares[complete]
    probes = np.flatnonzero(tested)
    if len(rows) < _FEWEST_ROWS or len(probes) < 10:
        return None
    probes = probes[sample_of(len(probes), max(50, min(_PROBES, _DISTANCES // len(rows))))]
    wanted = min(_NEIGHBOURS, len(rows) // 2)
    kept, neighbours, offsets = [], [], []
    for batch in np.array_split(probes, len(probes) // 10 + 1):
        distances = points[:, batch].T @ points
        distances *= -2
        distances += squares
        for probe, own in zip(batch, distances, strict=True):
            # A bound from every hundredth row spares sorting them all.
            some = own[:: 100 if len(own) > 20_000 else 1]
            most = min(2 * wanted, len(some) - 1)
            near = np.flatnonzero(own <= np.partition(some, most)[most])
            near = near[np.argsort(own[near], kind="stable")[: 2 * wanted + 1]]
            offset = (points[:, near].T - points[:, probe]).astype(float)
            lengths = np.linalg.norm(offset, axis=1)
            order = np.argsort(lengths, kind="stable")
            order = order[lengths[order] > 0][:wanted]
            if len(order) == wanted:
                kept.append(rows[probe])
                neighbours.append(rows[near[order]])
                offsets.append(offset[order])
    if len(kept) < 10:
        return None
    return Neighbourhoods(np.array(kept), np.array(neighbours), np.array(offsets))
