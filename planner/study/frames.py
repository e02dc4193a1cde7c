"""A study keeps a DataFrame from a notebook as a CSV file."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from planner.core.errors import InputError


def with_target(frame: Any, target: Any, event: str | None) -> tuple[Any, Any, str | None]:
    """`target` may be the labels themselves, as scikit-learn's `y`. They then become columns.

    The result names the target and the event as `--target` and `--event` do.
    """
    if not isinstance(frame, pd.DataFrame):
        return frame, target, event
    if isinstance(target, np.ndarray) and len(target.dtype.names or ()) == 2:
        # scikit-survival's array has the event first, and then the time.
        both = pd.DataFrame(target, frame.index if len(target) == len(frame) else None)
        (event, _), target = map(str, both.columns), both
    if isinstance(target, pd.DataFrame):
        for name, cells in target.items():
            frame, _ = _with_column(frame, cells.rename(str(name)))
        return frame, ",".join(str(name) for name in target if name != event), event
    if isinstance(target, list | tuple):
        target = pd.Series(target).to_numpy()
    if isinstance(target, pd.Series | np.ndarray):
        frame, target = _with_column(frame, target)
    target = str(target) if isinstance(target, int) else target
    if isinstance(target, str) and list(frame).count(target) == 1 and frame[target].dtype == object:
        frame = frame.assign(**{target: frame[target].map(_tags_as_text).astype(object)})
    return frame, target, event


def _tags_as_text(cell: Any) -> Any:
    if not isinstance(cell, list | tuple | set | np.ndarray):
        return cell
    return json.dumps(sorted(map(str, cell)), ensure_ascii=False)


def _with_column(frame: pd.DataFrame, target: Any) -> tuple[pd.DataFrame, str]:
    name = str(getattr(target, "name", None) or "target")
    if target.shape != (len(frame),):
        raise InputError(
            f"The target has the shape {target.shape}, and the DataFrame {len(frame):,} rows.\n"
            "Give one label for each row, or the name of a column."
        )
    if name in frame:
        raise InputError(f'The DataFrame has a column "{name}" already.\nGive target="{name}".')
    if isinstance(target, pd.Series):
        if not target.index.equals(frame.index) and set(target.index) == set(frame.index):
            fix = "Put them in one order, as with y.loc[X.index]."
            raise InputError(f"The target has the DataFrame's rows in another order.\n{fix}")
        target = target.array
    return frame.assign(**{name: target}), name


def csv_of(frame: Any) -> bytes:
    """An index counts as a column where it has a name."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"A path or a pandas DataFrame is needed, and this is a {type(frame).__name__}.\n"
            "Convert it first, as with pandas.DataFrame(...) or its to_pandas()."
        )
    if frame.columns.nlevels > 1:
        raise InputError("The DataFrame has several levels of columns.\nGive each one name.")
    named = [n for n in frame.index.names if n is not None and n not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    for name, cells in frame.items():
        if cells.dtype == object and any(isinstance(c, list | tuple | np.ndarray) for c in cells):
            raise InputError(
                f'The column "{name}" holds a list in each cell.\nGive each value a column: '
                f'pandas.DataFrame(frame[{name!r}].tolist(), frame.index).add_prefix("{name}_")'
            )
    # Written as it prints, a float32 would be read back as another number.
    wide = frame.apply(lambda cells: cells.astype(float) if cells.dtype.kind == "f" else cells)
    text: str = wide.to_csv(index=False, lineterminator="\n")
    return text.encode(errors="replace")


@contextmanager
def as_file(frame: Any, *, keeps_lists: bool = False) -> Iterator[tuple[Path, str]]:
    """Give a file, and what messages call it. A frame gets a temporary file, which none names."""
    if isinstance(frame, str | os.PathLike):
        yield Path(frame), str(Path(frame))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "DataFrame.csv")
        if keeps_lists and isinstance(frame, pd.DataFrame):
            table = frame.reset_index(drop=not any(frame.index.names))
            path = path.with_suffix(".jsonl")
            table.to_json(path, orient="records", lines=True, double_precision=15)
        else:
            path.write_bytes(csv_of(frame))
        yield path, "The DataFrame"


def declared_categories(frame: pd.DataFrame) -> list[str]:
    """Returns the categorical columns of numbers, which a CSV file cannot tell from quantities."""
    return [
        str(name)
        for name, kind in frame.dtypes.items()
        if isinstance(kind, pd.CategoricalDtype) and kind.categories.dtype.kind in "iuf"
    ]
