"""Folds on their way to another machine, and a model's scores on their way back."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from planner.core.errors import InputError
from planner.core.folds import Folds, Split
from planner.core.predictions import FoldPrediction, Observations, OutsideScores, Seed
from planner.data.score_sheet import Sheet

_ROLES = ("", "train", "test")


def _parts(folds: Folds, *, inner: bool) -> Iterator[tuple[int, int, Split]]:
    """This yields each split with its fold and inner fold, from 1.

    Inner fold 0 is the outer split.
    """
    for number, fold in enumerate(folds.fitted, 1):
        for depth, split in enumerate((fold.split, *(fold.inner if inner else ()))):
            yield number, depth, split


def _csv(frame: pd.DataFrame) -> bytes:
    text: str = frame.to_csv(index=False, lineterminator="\n")
    return text.encode()


def export_folds(
    observations: Observations,
    folds: Folds,
    seeds: Mapping[str, tuple[int, ...]],
    *,
    with_inner: bool,
) -> dict[str, bytes]:
    """`seeds` are by external model. One with others than the first has a sheet of its own."""
    truth = observations.truth
    membership: dict[str, Any] = {"row": np.arange(len(truth))}
    if observations.kind.is_wide:
        names = observations.kind.label_names or [f"truth{n}" for n in range(truth.shape[1])]
        membership |= zip(names, truth.T, strict=True)
    else:
        membership["truth"] = pd.Series(truth, dtype=object).where(observations.kind.known(truth))
    if observations.series is not None:
        # Rows that lack a lag have no number, so these say which row of the file is meant.
        membership |= {"series": observations.series, "time": observations.times}
    for fold, inner, split in _parts(folds, inner=True):
        name = f"fold{fold}_inner{inner}" if inner else f"fold{fold}"
        membership[name] = pd.Categorical.from_codes(split.roles, _ROLES)
    wanted = [
        pd.DataFrame({"fold": fold, "inner": inner, "row": split.test})
        for fold, inner, split in _parts(folds, inner=with_inner)
    ]
    asked = observations.kind.score_columns() if observations.classes else ["prediction"]
    empty = dict.fromkeys(asked, "")

    def sheet(own: tuple[int, ...]) -> bytes:
        lines = [part.assign(seed=seed) for seed in own for part in wanted] or wanted
        return _csv(pd.concat(lines).assign(**empty))

    first = next(iter(seeds.values()), ())
    others = {f"scores-{model}.csv": sheet(own) for model, own in seeds.items() if own != first}
    return {"folds.csv": _csv(pd.DataFrame(membership)), "scores.csv": sheet(first)} | others


def read_scores(
    path: Path,
    observations: Observations,
    folds: Folds,
    seeds: Sequence[int] = (),
    *,
    with_inner: bool,
    shown: str = "",
) -> dict[Seed, OutsideScores]:
    """Messages call the file `shown`, or else name its path."""
    shown = shown or str(path)
    sheet = Sheet(path, shown)
    fold, inner, row = sheet.ids("fold"), sheet.ids("inner", blank=0), sheet.ids("row")
    answers = sheet.answers(observations.kind)
    with_inner = with_inner or bool(inner.any())
    seed = sheet.seeds(seeds) if seeds else np.zeros_like(fold)
    keys = pd.DataFrame({"seed": seed, "fold": fold, "inner": inner})
    lines = keys.groupby(list(keys)).indices
    faults: list[str] = []
    made: dict[tuple[int, int, int], FoldPrediction] = {}
    for each, (number, depth, split) in product(seeds or (0,), _parts(folds, inner=with_inner)):
        own = lines.pop((each, number, depth), np.array([], dtype=np.intp))
        own = own[np.argsort(row[own], kind="stable")]
        part = f"fold {number}, inner fold {depth}" if depth else f"fold {number}"
        faults += _id_faults(f"{part}, seed {each}" if seeds else part, row[own], split.test)
        scores = None if answers.scores is None else answers.scores[own]
        made[each, number, depth] = FoldPrediction(
            split.test, answers.predicted[own], scores, answers.probabilistic
        )
    faults += [
        f"The lock has no fold {number} with inner fold {depth} ({sheet.places.several(own)})."
        for (_, number, depth), own in lines.items()
    ]
    if faults:
        more = [f"And {len(faults) - 10} more."] if len(faults) > 10 else []
        heading = f"{shown} does not fit the locked folds, so nothing was imported."
        fix = "Give one line for each line of the exported scores.csv."
        if not seeds and sheet.filled("seed"):
            fix += " For several seeds, list them under the model's seeds, and amend the plan."
        raise InputError("\n".join([heading, *faults[:10], *more, fix]))

    def of_seed(each: int) -> OutsideScores:
        tests, inners = [], []
        for number, outer in enumerate(folds.fitted, 1):
            tests.append(made[each, number, 0])
            if with_inner:
                inners.append(tuple(made[each, number, n + 1] for n in range(len(outer.inner))))
        return OutsideScores(tuple(tests), tuple(inners))

    return {each: of_seed(each) for each in seeds} if seeds else {None: of_seed(0)}


def _id_faults(part: str, given: NDArray[np.intp], expected: NDArray[np.intp]) -> Iterator[str]:
    distinct, counts = np.unique(given, return_counts=True)
    kinds = {
        "are missing": np.setdiff1d(expected, distinct),
        "are repeated": distinct[counts > 1],
        "are not in its test part": np.setdiff1d(distinct, expected),
    }
    for fault, rows in kinds.items():
        if len(rows):
            more = f" and {len(rows) - 8:,} more" if len(rows) > 8 else ""
            yield f"In {part}, these rows {fault}: {', '.join(map(str, rows[:8]))}{more}."


def encode_scores(scores: Mapping[Seed, OutsideScores], observations: Observations) -> bytes:
    """This writes the scores in one spelling, which `read_scores` reads back exactly."""
    frames = []
    for index in range(len(next(iter(scores.values())).test)):
        parts = {
            seed: (own.test[index], *(own.inner[index] if own.inner else ()))
            for seed, own in scores.items()
        }
        for inner, seed in product(range(len(next(iter(parts.values())))), parts):
            made = parts[seed][inner]
            columns = {"fold": index + 1, "inner": inner, "row": made.rows}
            if seed is not None:
                columns["seed"] = seed
            names = observations.kind.prediction_columns()
            columns |= zip(names, made.predicted.reshape(-1, len(names)).T, strict=True)
            if made.scores is not None:
                names = observations.kind.score_columns("score" if made.probabilistic else "margin")
                columns |= zip(names, made.scores.reshape(len(made.rows), -1).T, strict=True)
            frames.append(pd.DataFrame(columns))
    return _csv(pd.concat(frames))
