"""New rows with their predictions, as the bytes of a file."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from planner.core.errors import InputError, MissingExtraError
from planner.core.predictions import FoldPrediction
from planner.core.target import Target
from planner.core.words import listing

NamedCells = Mapping[str, Sequence[Any]]

_FORMULA = re.compile(r"\s*([=@]|[+-].*[(|!])", re.DOTALL)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,10})(\.\d+)?")
_SHEET_ROWS = 1_048_575


def answers(made: FoldPrediction, kind: Target) -> dict[str, list[Any]]:
    columns = {"prediction": kind.spelled_predictions(made.predicted).tolist()}
    if kind.prediction_shape:
        parts = zip(kind.classes or kind.label_names, made.predicted.T, strict=True)
        columns |= {f"prediction_{name}": each.tolist() for name, each in parts}
    if (scores := made.scores) is None or not kind.classes:
        return columns
    if scores.ndim == 1 and not made.probabilistic:
        return columns | {"score": scores.tolist()}
    stem = "probability" if made.probabilistic else "score"
    each = (1 - scores, scores) if scores.ndim == 1 else scores.T
    return columns | {f"{stem}_{c}": s.tolist() for c, s in zip(kind.classes, each, strict=True)}


def beside(cells: NamedCells, added: NamedCells) -> NamedCells:
    """A column of the file that has the name of an added one is kept under another."""
    kept: dict[str, Sequence[Any]] = {}
    for name, column in cells.items():
        own = name
        while own in added or (own != name and own in cells):
            own += "_given"
        kept[own] = column
    return {**kept, **added}


def writer_for(out: Path) -> Callable[[NamedCells], bytes]:
    if writer := _WRITERS.get(out.suffix.lower()):
        return writer
    raise InputError(
        f"Predictions cannot be written as {out.name}.\nEnd --out in one of {listing(_WRITERS)}."
    )


def _delimited(separator: str, columns: NamedCells) -> bytes:
    """An apostrophe keeps a spreadsheet from running a text that looks like a formula."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in (list(columns), *zip(*columns.values(), strict=True))
    )
    return text.getvalue().encode()


def _with_numbers(columns: NamedCells) -> dict[str, list[Any]]:
    def typed(cells: Sequence[Any]) -> list[Any]:
        if all(isinstance(c, str) and (not c or _PLAIN_NUMBER.fullmatch(c)) for c in cells):
            number = float if any("." in cell for cell in cells) else int
            return [number(cell) if cell else None for cell in cells]
        return [None if cell == "" else cell for cell in cells]

    return {name: typed(cells) for name, cells in columns.items()}


def _workbook(columns: NamedCells) -> bytes:
    import xlsxwriter

    if len(columns["prediction"]) > _SHEET_ROWS:
        raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows at most.\nEnd --out in .csv.")
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("Predictions")
        for across, (name, cells) in enumerate(_with_numbers(columns).items()):
            for down, cell in enumerate([name, *cells]):
                if cell is not None:
                    write = sheet.write_string if isinstance(cell, str) else sheet.write_number
                    write(down, across, cell)
    return file.getvalue()


def _parquet(columns: NamedCells) -> bytes:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise MissingExtraError("Writing Parquet", "parquet") from None
    parquet.write_table(pyarrow.table(_with_numbers(columns)), file := io.BytesIO())
    return file.getvalue()


_WRITERS: dict[str, Callable[[NamedCells], bytes]] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".xlsx": _workbook,
    ".parquet": _parquet,
}
