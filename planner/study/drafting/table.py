"""This module opens the data that is given to `init`, with no plan to say how.

A table may have no header, or a header of two rows, such as `mass` and `width` under each of
`Before` and `After`. Images come as a folder, or as a table that names them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import pandas as pd

from planner.catalogue.images import ENDINGS
from planner.core.digests import file_digest
from planner.core.errors import InputError, PlanError
from planner.core.files import on_disk
from planner.core.findings import Finding, error
from planner.core.patterns import expand
from planner.core.target import Labels
from planner.data.load import TypedTable, read_table
from planner.data.reading.cell_faults import looks_missing
from planner.data.reading.files import read_grid
from planner.data.reading.folders import LABEL, folder_grid
from planner.data.reading.grid import Request, quoted, spell
from planner.data.reading.header import fold
from planner.data.reading.naming import name_columns, unknown_column
from planner.data.reading.numbers import looks_numeric
from planner.data.reading.presence import check_file
from planner.plan.data_schema import Data, Markers, Read

MOST_CLASSES = 20


@dataclass(frozen=True, eq=False)
class FoundTarget:
    """A drafter has put this target together from several columns."""

    data: Data
    labels: Labels
    """These only shape the draft, so they may rest on a guess that the student has to settle."""
    counts: dict[str, int]
    """The draft shows these rows of each value."""
    question: Finding


@dataclass(frozen=True, eq=False)
class Opened:
    table: TypedTable
    target: str
    read: Read
    columns: tuple[str, ...] | None = None
    """A file that has no header is given these names."""
    missing: Markers = ()
    task: str | None = None
    """Where it is known, the target's values do not decide it."""
    found: FoundTarget | None = None
    further: tuple[str, ...] = ()
    """These are the other columns of a target that has a 0/1 column for each tag."""

    @property
    def targets(self) -> tuple[str, ...]:
        return self.target, *self.further


def open_table(path: Path, target: str, read: Read) -> Opened:
    try:
        first, *further = _named_columns(path, target, read)
        opened = replace(_with_or_without_quotes(path, first, read), further=tuple(further))
        if missing := opened.table.likely_missing:
            table = read_table(
                path,
                target=opened.target,
                read=opened.read,
                columns=opened.columns,
                missing=missing,
            )
            opened = replace(opened, table=table, missing=missing)
    except PlanError as problem:
        raise PlanError(map(for_init, problem.findings)) from None
    return _without_repeated_names(opened)


def _named_columns(path: Path, target: str, read: Read) -> tuple[str, ...]:
    """Several columns are given as `a,b,c` or as `tag_*`, unless one column is called so."""
    if "," not in target and "*" not in target:
        return (target,)
    parts = [part.strip() for part in target.split(",") if part.strip()]
    check_file(path, str(path))
    grid = read_grid(path, Request(read, (target, *parts)))
    known = {fold(name): name for name in name_columns(grid.columns, ()).columns}
    if fold(target) in known or not parts:
        return (target,)
    names = expand(parts, list(known.values()))
    if unknown := [name for name in names if fold(name) not in known]:
        raise PlanError(unknown_column("data.target", n, list(known.values())) for n in unknown)
    return tuple(dict.fromkeys(known[fold(name)] for name in names))


def _without_repeated_names(opened: Opened) -> Opened:
    """No plan can tell two columns of one name apart, so the draft leaves them out."""
    table, faults = opened.table, {}
    for later, name in table.repeats.items():
        message = f'The data has more than one column called "{name}".'
        fix = "Give each a name of its own in the file."
        faults[name] = faults[later] = error("data.repeated_column", "data.file", message, fix)
    if opened.target in faults:
        raise PlanError([faults[opened.target]])
    return replace(opened, table=replace(table, faults={**table.faults, **faults}))


def for_init(finding: Finding) -> Finding:
    """There is no plan yet in which to set a key."""
    if key := finding.read_key:
        return replace(finding, fix=f"{finding.fix} With init, pass --read {key}=VALUE.")
    return finding


def _with_or_without_quotes(path: Path, target: str, read: Read) -> Opened:
    try:
        return _with_or_without_header(path, target, read)
    except PlanError as problem:
        if read.quoting or problem.findings[0].field != "data.read.quoting":
            raise
        # The draft states this choice, and it loses no line.
        try:
            return _with_or_without_header(
                path, target, read.model_copy(update={"quoting": "none"})
            )
        except PlanError as second:
            raise (second if second.findings[0].code == "name.column" else problem) from None


def _with_or_without_header(path: Path, target: str, read: Read) -> Opened:
    # A position may also be a number in some row, which does not make that row the header.
    bare = _headerless(path, read) if target.isdecimal() else None
    if bare and 1 <= int(target) <= len(bare.kinds) and not _numbers_its_columns(bare):
        return _with_names(path, target, read, bare)
    try:
        table = read_table(path, target=target, read=read)
    except PlanError as problem:
        code = problem.findings[0].code
        if code == "name.column" and (bare := _headerless(path, read)):
            return _with_names(path, target, read, bare)
        if code in ("name.column", "data.header") and (headed := with_headings(path, target, read)):
            return Opened(read_table(path, target=target, read=headed), target, headed)
        raise
    # Named by its first cell, a column of labels holds its own name again.
    if (table.frame[target] == target).sum() >= 2 and (bare := _headerless(path, read)):
        return _with_names(path, target, read, bare)
    if target.isdecimal():
        _refuse_data_as_header(table, target)
    if table.repeats and (headed := with_headings(path, target, read)):
        return Opened(read_table(path, target=target, read=headed), target, headed)
    return Opened(table, target, read)


def _numbers_its_columns(bare: TypedTable) -> bool:
    """pandas writes the header 0, 1, 2 for a table that has no names."""
    first = [spell(cell) for cell in bare.frame.head(1).to_numpy(dtype=object)[0].tolist()]
    counted = [cell for cell in first if cell.isdecimal()]
    in_turn = any(counted == [str(n + start) for n in range(len(counted))] for start in (0, 1))
    return in_turn and len(counted) >= max(len(first) - 1, 2)


def _with_names(path: Path, target: str, read: Read, bare: TypedTable) -> Opened:
    names = list(bare.frame.columns)
    position = _target_position(bare, target)
    if target not in names and target.isidentifier() and target != bare.frame.iloc[0, position]:
        names[position] = target
    prose = [n for n, kind in enumerate(bare.kinds.values()) if kind == "text" and n != position]
    if len(prose) == 1 and "text" not in names:
        names[prose[0]] = "text"
    table = read_table(path, target=names[position], read=read, columns=names)
    return Opened(table, names[position], read, tuple(names))


def _headerless(path: Path, read: Read) -> TypedTable | None:
    """The table is read under made-up names, if its first row is like the others."""
    if read.header_row:
        return None
    try:
        headed = read_table(path, target=None, read=read)
        names = [f"column_{n}" for n in range(1, len(headed.kinds) + 1)]
        bare = read_table(path, target=None, read=read, columns=names)
    except PlanError:
        return None
    if len(bare.frame) != len(headed.frame) + 1:
        return None
    numbers, repeated, unlike = 0, 0, 0
    for name, kind in zip(names, headed.kinds.values(), strict=True):
        cells = bare.frame[name]
        if kind in ("number", "date"):
            if bare.kinds[name] == kind:
                numbers += 1
            elif not looks_missing(str(cells.iloc[0])):
                unlike += 1
        elif kind == "category" and cells.nunique() <= min(MOST_CLASSES, len(cells) // 4):
            if (cells == cells.iloc[0]).sum() == 1:
                unlike += 1
            else:
                repeated += 1
    # A name is unlike the cells below it. So is a rare category, which common ones outweigh.
    return bare if repeated >= unlike and repeated + numbers > unlike else None


def _refuse_data_as_header(table: TypedTable, target: str) -> None:
    """The row in which a position was found as a name holds a label of its column too."""
    for name, cells in table.frame.items():
        if table.kinds[str(name)] == "category" and (cells == name).sum() >= 2:
            raise InputError(
                f"The row that holds {target} seems to be data, since {quoted(str(name))} recurs "
                "below it, but the file cannot be read without a header either.\n"
                "Remove its titles and empty columns, or add a row of column names."
            )


def _target_position(bare: TypedTable, target: str) -> int:
    names = list(bare.frame.columns)
    for name in (target, f"column_{target}"):
        if name in names:
            return names.index(name)
    few = [n for n, name in enumerate(names) if 2 <= bare.frame[name].nunique() <= MOST_CLASSES]
    headed = [n for n in few if fold(str(bare.frame.iloc[0, n])) == fold(target)]
    if len(choices := headed or few) == 1 and choices[0] in (0, len(names) - 1):
        return choices[0]
    raise InputError(
        f'The file seems to have no header, so no column is called "{target}".\n'
        f"Give the target's position, from --target 1 to --target {len(names)}."
    )


def with_headings(path: Path, target: str, read: Read) -> Read | None:
    """These settings give each column a name of its own, the target among them."""
    if read.heading_row:
        return None
    try:
        first = read_grid(path, Request(read.model_copy(update={"extra_header_rows": 0})))
    except PlanError:
        return None
    line, names = first.reading.get("header_row", 0), [column.name for column in first.columns]
    # The fullest row holds the names, unless the headings fill as many cells as it does.
    rows = [line - 1] if line > 1 else []
    if line and not read.header_row and (len(set(names)) < len(names) or "" in names[1:]):
        rows.append(line)
    for row in rows:
        tried = read.model_copy(update={"heading_row": row})
        try:
            grid = read_grid(path, Request(tried, (target,)))
        except PlanError:
            continue
        found = [fold(column.name) for column in grid.columns if column.name]
        distinct = len(set(found)) == len(found)
        if distinct and fold(target) in found and not any(map(looks_numeric, found)):
            return tried
    return None


def open_folder(folder: Path, target: str | None) -> Opened:
    if target and target.strip().lower() != LABEL:
        raise InputError("The classes of a folder are its sub-folders.\nLeave --target out.")
    grid = folder_grid(folder, str(folder))
    frame = pd.DataFrame({c.name: list(c.cells()) for c in grid.columns}, dtype=object)
    table = TypedTable(frame, dict.fromkeys(frame, "category"), grid.reading, grid.places)
    return Opened(replace(table, notes=tuple(grid.findings)), LABEL, Read())


def has_identical_files(folder: Path, names: Iterable[str]) -> bool:
    """Only files of equal size are read."""
    by_size: dict[int, list[Path]] = {}
    try:
        for name in names:
            path = on_disk(folder, name)
            by_size.setdefault(path.stat().st_size, []).append(path)
        digests = [file_digest(p) for paths in by_size.values() if len(paths) > 1 for p in paths]
    except OSError:
        return False  # `check` names the file that cannot be read.
    return len(set(digests)) < len(digests)


def image_columns(opened: Opened) -> list[str]:
    return [
        str(name)
        for name, cells in opened.table.frame.items()
        if name != opened.target and cells.dtype == object and len(filled := cells.dropna())
        if all(PurePosixPath(cell.strip()).suffix.lower() in ENDINGS for cell in filled)
    ]


def without(opened: Opened, names: list[str]) -> Opened:
    """The rest of the draft is chosen as for any table."""
    frame = opened.table.frame.drop(columns=names)
    return replace(opened, table=replace(opened.table, frame=frame))
