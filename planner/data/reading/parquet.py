"""Parquet, through the optional extra."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from planner.core.errors import MissingExtraError
from planner.data.reading import limits
from planner.data.reading.grid import Grid, RawColumn, Request, pack_any, stored_grid, unreadable


def read_parquet(path: Path, request: Request) -> Grid:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise MissingExtraError("Reading Parquet", "parquet") from None
    try:
        with pq.ParquetFile(path) as file:
            facts, schema = file.metadata, file.schema_arrow
        # Not the facts of single columns: where those are damaged, pyarrow aborts the process.
        groups = [facts.row_group(n) for n in range(facts.num_row_groups)]
        limits.check_cells(sum(group.num_rows for group in groups) * facts.num_columns)
        limits.check_bytes(sum(group.total_byte_size for group in groups))
        # As dictionaries, repeated texts can be measured before they are spelled out.
        with pq.ParquetFile(path, read_dictionary=range(facts.num_columns)) as file:
            table = file.read()
        table.validate(full=True)
        limits.check_bytes(sum(map(_spelled_out_size, table.columns)))
        columns = [
            _nested(field, cells)
            if request.keeps_values and cells.type.num_fields
            else _column(field, cells, request)
            for field, cells in zip(schema, table.columns, strict=True)
        ]
    except MemoryError:
        raise
    except (pa.ArrowException, ValueError) as problem:
        raise unreadable(f"The data file cannot be read as Parquet: {problem}") from None
    return stored_grid(columns, table.num_rows, request, format="parquet")


def _spelled_out_size(cells: Any) -> int:
    import pyarrow as pa
    import pyarrow.compute as pc

    if not pa.types.is_dictionary(cells.type) or pa.types.is_primitive(cells.type.value_type):
        return int(cells.nbytes)
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in cells.chunks)
    return sum(pc.sum(length).as_py() or 0 for length in lengths)


def _nested(field: Any, cells: Any) -> RawColumn:
    """This keeps lists and records, as far as JSON could hold them."""
    try:
        values = json.loads(json.dumps(cells.to_pylist()), parse_constant=lambda _: None)
    except TypeError:
        return RawColumn(field.name, "", unusable=f"values of the type {field.type}")
    return RawColumn.keeping(field.name, values)


def _column(field: Any, cells: Any, request: Request) -> RawColumn:
    import pyarrow as pa
    import pyarrow.compute as pc

    # pandas stores an index that has no name under this one.
    name = "" if field.name.startswith("__index_level_") else field.name
    order: tuple[str, ...] = ()
    if pa.types.is_dictionary(cells.type):
        if getattr(field.type, "ordered", False):
            levels = (level for part in cells.chunks for level in part.dictionary.to_pylist())
            order = tuple(dict.fromkeys(map(str, levels)))
        cells = cells.cast(cells.type.value_type)
    kind = cells.type
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind)
    # Only a column that the plan names may be tags. Others may be long vectors.
    if is_list and request.asks_for(name) and not pa.types.is_nested(kind.value_type):
        limits.check_bytes(_spelled_out_size(pc.list_flatten(cells)))
        return RawColumn.of_lists(name, cells.to_pylist())
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or "binary" in str(kind):
        return RawColumn(name, "", unusable=f"values of the type {field.type}")
    if pa.types.is_float32(kind) or (pa.types.is_decimal(kind) and kind.scale):
        # Through its shortest spelling, a 32-bit 0.1 is the 0.1 that a CSV of it holds.
        cells = cells.cast(pa.string()).cast(pa.float64())
    if pa.types.is_floating(cells.type) or pa.types.is_integer(kind):
        values = cells.cast(pa.float64(), safe=False).to_numpy()
        if not (pa.types.is_integer(kind) and (np.abs(values) >= 1e15).any()):
            return RawColumn(name, numbers=values, nominal=pa.types.is_dictionary(field.type))
    if pa.types.is_timestamp(kind):
        cells = cells.cast(pa.timestamp("us"), safe=False)
    texts = pc.fill_null(cells.cast(pa.large_string()), "").to_pylist()
    if pa.types.is_time(kind):
        texts = [text.rstrip("0").rstrip(".") if "." in text else text for text in texts]
    return RawColumn(name, pack_any(texts), nominal=pa.types.is_dictionary(field.type), order=order)
