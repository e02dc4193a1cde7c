"""Shuffled k-fold splits, which several schemes use at one level or at both."""

import warnings
from collections.abc import Iterator

import numpy as np

from planner.core.folds import Codes, Split
from planner.resampling.faults import require_parts
from planner.resampling.pool import Pool, dense


def k_fold(pool: Pool, folds: int, repeats: int, seed: int) -> Iterator[Split]:
    from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

    require_parts(pool, folds)
    if pool.grouped or _lacks_a_stratum(pool, folds):
        for repeat in range(repeats):
            yield from _group_k_fold(pool, folds, (seed + repeat) % 2**32)
        return
    kind = RepeatedKFold if pool.strata is None else RepeatedStratifiedKFold
    splitter = kind(n_splits=folds, n_repeats=repeats, random_state=seed)
    with warnings.catch_warnings():
        # Only a class that a part may lack can have fewer rows than there are folds.
        warnings.filterwarnings("ignore", "The least populated class")
        tests = [test for _, test in splitter.split(np.empty(pool.unit_count), pool.strata)]
    yield from map(pool.testing, tests)


def _lacks_a_stratum(pool: Pool, folds: int) -> bool:
    """Where twins hold several classes, too few units may stand for one of them."""
    if pool.units is None or pool.classes is None or pool.strata is None:
        return False
    present = np.bincount(pool.classes[pool.rows]) > 0
    return bool(np.bincount(pool.strata, minlength=len(present))[present].min() < folds)


def _group_k_fold(pool: Pool, folds: int, seed: int) -> Iterator[Split]:
    from sklearn.model_selection import GroupKFold

    if pool.classes is None:
        groups = np.arange(pool.unit_count)
        for _, test in GroupKFold(folds, shuffle=True, random_state=seed).split(
            groups, None, groups
        ):
            yield pool.testing(test)
    else:
        fold_of = stratified_group_folds(dense(pool.classes[pool.rows]), pool.unit_of, folds, seed)
        yield from (pool.split(fold_of == fold) for fold in range(folds))


def stratified_group_folds(classes: Codes, groups: Codes, folds: int, seed: int) -> Codes:
    """This returns each row's fold, as scikit-learn's shuffled `StratifiedGroupKFold` would.

    Its own loop visits every row and every fold in Python, which takes minutes for repeated nested
    folds over thousands of groups. Older releases also lose the stratification when they shuffle.
    `classes` and `groups` are numbered from 0 without holes.
    """
    width = int(classes.max()) + 1
    cells = (int(groups.max()) + 1) * width
    counts = np.bincount(groups * width + classes, minlength=cells).reshape(-1, width).astype(float)
    order = np.random.RandomState(seed).permutation(len(counts))
    order = order[np.argsort(-counts[order].std(axis=1), kind="stable")]

    totals, group_sizes = counts.sum(axis=0), counts.sum(axis=1).tolist()
    filled, sizes = np.zeros((folds, 1, width)), [0.0] * folds
    into = np.eye(folds)[:, :, None]
    fold_of = np.empty(len(counts), dtype=np.intp)
    add = np.add.reduce
    for group in order.tolist():
        # By fold, then by the fold that takes the group, then by class. Rounding settles ties,
        # so these are the steps of `np.std` and `np.mean`, in their order.
        shares = (filled + into * counts[group]) / totals
        shares -= add(shares) / folds
        unevenness = add(np.sqrt(add(shares * shares) / folds), axis=1) / width
        fold_of[group] = best = _most_even(unevenness.tolist(), sizes)
        filled[best] += counts[group]
        sizes[best] += group_sizes[group]
    return fold_of[groups]


def _most_even(unevenness: list[float], sizes: list[float]) -> int:
    best = 0
    for fold, value in enumerate(unevenness):
        least = unevenness[best]
        if value < least or (sizes[fold] < sizes[best] and value - least <= 1e-8 + 1e-5 * least):
            best = fold
    return best
