"""Folds, cases and predictions are stored as CSV of numbers. The lock names the codes.

Formats 1 and 2 store them alike. A reader here must go on reading what either has written.
"""

import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.folds import Folds, OuterFold, Split
from planner.core.predictions import (
    FoldPrediction,
    ModelPredictions,
    Observations,
    Predictions,
    Seed,
    Slicing,
)
from planner.core.target import Target
from planner.record.lock import LockedEvaluation

_ROLE_MARKS = np.frombuffer(b"012", dtype=np.uint8)
_ROWS_AT_ONCE = 100_000


def _lines(prefix: str, columns: Sequence[NDArray[Any]]) -> Iterable[bytes]:
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        cells = [map(repr, column[start : start + _ROWS_AT_ONCE].tolist()) for column in columns]
        rows = f"\n{prefix}".join(map(",".join, zip(*cells, strict=True)))
        yield f"{prefix}{rows}\n".encode()


def _titles(stem: str, shape: tuple[int, ...]) -> list[str]:
    """A wide label or prediction has a numbered column for each of its numbers."""
    return [f"{stem}{place}" for place in range(shape[0])] if shape else [stem]


def _side_by_side(values: NDArray[Any]) -> list[NDArray[Any]]:
    return [values] if values.ndim == 1 else list(values.T)


def _prediction_titles(kind: Target) -> dict[str, list[str]]:
    """Give the titles of the columns that hold each field, in the table's order."""
    return {
        **{name: [name] for name in ("model", "repeat", "fold", "row")},
        "truth": _titles("truth", kind.label_shape),
        "prediction": _titles("prediction", kind.prediction_shape),
        "is_probability": ["is_probability"],
        "scores": kind.score_columns(),
    }


def _header(names: Iterable[str]) -> bytes:
    return ",".join(names).encode() + b"\n"


def encode_folds(folds: Folds) -> bytes:
    """Each row has a line and each split a column: 0 is unused, 1 training and 2 test."""
    splits = {}
    for number, fold in enumerate(folds.fitted, 1):
        name = f"repeat{fold.repeat + 1}_fold{number}"
        if fold.half is not None:
            name = f"pair{fold.repeat + 1}_half{fold.half + 1}_fold{number}"
        splits[name] = fold.split
        splits |= {f"{name}_inner{n}": inner for n, inner in enumerate(fold.inner, 1)}
    text = np.full((len(folds.outer[0].split.roles), 2 * len(splits)), ord(","), dtype=np.uint8)
    for column, split in enumerate(splits.values()):
        text[:, 2 * column] = _ROLE_MARKS[split.roles]
    text[:, -1] = ord("\n")
    return _header(splits) + text.tobytes()


def decode_folds(stored: bytes) -> Folds:
    start = stored.index(b"\n") + 1
    names = stored[:start].decode().strip().split(",")
    text = np.frombuffer(stored, dtype=np.uint8, offset=start).reshape(-1, 2 * len(names))
    fitted: list[OuterFold] = []
    for column, name in enumerate(names):
        split = Split(text[:, 2 * column] - _ROLE_MARKS[0])
        if "_inner" in name:
            fitted[-1] = replace(fitted[-1], inner=(*fitted[-1].inner, split))
        elif in_half := re.match(r"pair(\d+)_half([12])_", name):
            fitted.append(OuterFold(int(in_half[1]) - 1, split, half=int(in_half[2]) - 1))
        else:
            fitted.append(OuterFold(int(name.partition("_")[0].removeprefix("repeat")) - 1, split))
    outer = tuple(fold for fold in fitted if fold.half is None)
    return Folds(outer, tuple(fold for fold in fitted if fold.half is not None))


def encode_observations(observations: Observations) -> bytes:
    columns = {"row": np.arange(len(observations.truth))}
    titles = _titles("truth", observations.kind.label_shape)
    columns |= zip(titles, _side_by_side(observations.truth), strict=True)
    if observations.groups is not None:
        columns["group"] = observations.groups
    if observations.queries is not None:
        columns["query"] = observations.queries
    if observations.times is not None:
        columns["time"] = observations.times
    if observations.series is not None:
        columns["series"] = observations.series
    columns |= {f"slice{n}": slicing.codes for n, slicing in enumerate(observations.slicings, 1)}
    return b"".join([_header(columns), *_lines("", list(columns.values()))])


def decode_observations(stored: bytes, locked: LockedEvaluation, kind: Target) -> Observations:
    assert locked.folds
    names = stored[: stored.index(b"\n")].decode().split(",")
    values = np.loadtxt(io.BytesIO(stored), delimiter=",", skiprows=1, ndmin=2)
    columns = dict(zip(names, values.T, strict=True))
    labels: dict[str, list[str]] = {}
    for count in locked.folds.slices:
        labels.setdefault(count.slicing, []).append(count.label)
    truth = np.column_stack([columns[title] for title in _titles("truth", kind.label_shape)])
    return Observations(
        truth=truth.reshape(-1, *kind.label_shape).astype(kind.dtype),
        kind=kind,
        groups=columns["group"].astype(np.intp) if "group" in columns else None,
        queries=columns["query"].astype(np.intp) if "query" in columns else None,
        times=columns["time"].astype(np.intp) if "time" in columns else None,
        series=columns["series"].astype(np.intp) if "series" in columns else None,
        slicings=tuple(
            Slicing(name, tuple(labels[name]), columns[f"slice{n}"].astype(np.intp))
            for n, name in enumerate(labels, 1)
        ),
    )


def encode_predictions(predictions: Predictions, observations: Observations, folds: Folds) -> bytes:
    return _encode_on(folds.outer, 1, predictions, observations)


def encode_half_predictions(
    predictions: Predictions, observations: Observations, folds: Folds
) -> bytes:
    """In this table, `repeat` holds the pair."""
    return _encode_on(folds.halves, len(folds.outer) + 1, predictions, observations)


def _encode_on(
    folds: Sequence[OuterFold],
    first_number: int,
    predictions: Predictions,
    observations: Observations,
) -> bytes:
    score_columns = observations.kind.score_columns()
    seeded = any(None not in own.by_seed for own in predictions.values())
    titles = [title for own in _prediction_titles(observations.kind).values() for title in own]
    # Items have one fold and no seeds. Every system's counts have the same shape.
    for own in list(predictions.values())[:1]:
        for metric, counts in (own.first_seed[0].counts or {}).items():
            titles += [f"{metric}:{number}" for number in range(counts.shape[1])]
    if seeded:
        titles.append("seed")
    parts = [_header(titles)]
    for model, own in predictions.items():
        if len(own.by_fold) != len(folds):
            raise ValueError(f"{model} has no prediction for each fold.")
        for place, seed in product(range(len(folds)), own.by_seed):
            fold, number, made = folds[place], first_number + place, own.by_seed[seed][place]
            shape = (len(made.rows), len(score_columns))
            scores = np.full(shape, np.nan) if made.scores is None else made.scores.reshape(shape)
            columns = [
                made.rows,
                *_side_by_side(observations.truth[made.rows]),
                *_side_by_side(made.predicted.astype(observations.truth.dtype)),
                np.full(len(made.rows), int(made.scores is not None and made.probabilistic)),
                *scores.T,
                *(column for counts in (made.counts or {}).values() for column in counts.T),
            ]
            if seeded:
                columns.append(np.full(len(made.rows), np.nan if seed is None else seed))
            parts += _lines(f"{model},{fold.repeat + 1},{number},", columns)
    return b"".join(parts)


def _by_model(
    stored: bytes, kind: Target, fields: Mapping[str, Any]
) -> Iterator[tuple[str, NDArray[np.void]]]:
    """A model's lines lie together, so that its key is read once, however long it is."""
    # Whole numbers are read as such, which halves the time. Scores and seed come last.
    layout = np.dtype(list(fields.items()))
    held = [name for name, titles in _prediction_titles(kind).items() for _ in titles]
    columns = [place for place, name in enumerate(held) if name in fields]
    if "counts" in fields:
        columns += range(len(held), len(held) + layout["counts"].shape[0])
    if "seed" in fields:
        columns.append(-1)
    start = stored.index(b"\n")
    while start < len(stored) - 1:
        opening = stored[start : stored.index(b",", start) + 1]
        end = stored.index(b"\n", stored.rindex(opening) + 1)
        lines = io.BytesIO(stored)
        lines.seek(start + 1)
        if (count := stored.count(opening, start, end)) != stored.count(b"\n", start, end):
            raise ValueError("The lines of two models are mixed.")
        table = np.loadtxt(
            lines, layout, delimiter=",", comments=None, usecols=columns, max_rows=count, ndmin=1
        )
        yield opening[1:-1].decode(), table
        start = end


def decode_predictions(stored: bytes, observations: Observations) -> Predictions:
    titles = stored[: stored.index(b"\n")].decode().split(",")
    seeded = titles[-1] == "seed"
    counted = [title.partition(":")[0] for title in titles if ":" in title]

    def counts_in(block: NDArray[np.void]) -> dict[str, NDArray[np.float64]]:
        return {
            metric: block["counts"][:, np.array(counted) == metric]
            for metric in dict.fromkeys(counted)
        }

    def of_model(table: NDArray[np.void]) -> ModelPredictions:
        by_seed: dict[Seed, list[FoldPrediction]] = {}
        for fold in _runs_of("fold", table):
            if not seeded or np.isnan(fold["seed"]).all():
                by_seed.setdefault(None, []).append(fit(fold))
                continue
            for block in _runs_of("seed", fold):
                by_seed.setdefault(int(block["seed"][0]), []).append(fit(block))
        return ModelPredictions({seed: tuple(folds) for seed, folds in by_seed.items()})

    def fit(block: NDArray[np.void]) -> FoldPrediction:
        scores = observations.kind.scores_from(block["scores"])
        scored = not np.isnan(scores).all()
        return FoldPrediction(
            block["row"].copy(),
            block["prediction"].copy(),
            scores.copy() if scored else None,
            probabilistic=bool(block["is_probability"][0]) or not scored,
            counts=counts_in(block) if counted else None,
        )

    fields = {
        "fold": np.intp,
        "row": np.intp,
        "prediction": (observations.truth.dtype, observations.kind.prediction_shape),
        "is_probability": np.intp,
        "scores": (np.float64, (len(observations.kind.score_columns()),)),
    } | ({"seed": np.float64} if seeded else {})
    if counted:
        fields["counts"] = (np.float64, (len(counted),))
    return {model: of_model(table) for model, table in _by_model(stored, observations.kind, fields)}


def _runs_of(column: str, table: NDArray[np.void]) -> list[NDArray[np.void]]:
    """Cut the table wherever the column's value changes."""
    return np.split(table, np.flatnonzero(np.diff(table[column])) + 1)


def with_truth(stored: bytes, observations: Observations) -> bytes:
    """Give the same predictions, beside the targets of `observations`. No wide one is sealed."""
    place = list(_prediction_titles(observations.kind)).index("truth")
    spelled = observations.truth.tolist()
    header, *lines = stored.splitlines(keepends=True)
    rows = (line.split(b",", place + 1) for line in lines)
    return header + b"".join(
        b",".join([*before, b"%r" % spelled[int(before[-1])], after]) for *before, _, after in rows
    )


def truth_matches(stored: bytes, observations: Observations) -> bool:
    """The verdict takes the truth from the cases; a reader of the table takes this column."""
    kind = observations.kind
    tables = _by_model(stored, kind, {"row": np.intp, "truth": (np.float64, kind.label_shape)})
    return all(
        np.array_equal(observations.truth[table["row"]], table["truth"]) for _, table in tables
    )
