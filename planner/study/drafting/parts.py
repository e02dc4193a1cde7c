"""This module works out which of the files given to `init` is which part of a given split."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from planner.checks.given_parts import parts_named
from planner.core.errors import InputError, PlanError
from planner.core.findings import Finding, note
from planner.core.words import counted, listing
from planner.data.load import TypedTable, type_table
from planner.data.placeholders import placeholder_targets
from planner.data.reading.distinct import Distinct
from planner.data.reading.grid import Request
from planner.data.reading.target import merged_spellings
from planner.data.sources import Files
from planner.plan.data_schema import Data, Markers
from planner.plan.draft import MARK
from planner.resampling.parts import PARTS
from planner.study.drafting.table import Opened, for_init

_MOST_CLASSES = 100
_USE = {"train": "train on", "validation": "choose settings on", "test": "test on"}


@dataclass(frozen=True)
class SplitParts:
    files: dict[str, Path]
    guessed: tuple[str, ...]
    """No name tells these parts, so the draft asks which file each of them is."""

    def written(self, relative: Callable[[Path], str]) -> dict[str, str]:
        """This is `data.files`. `relative` gives a path as the plan holds it."""
        paths = {part: relative(file) for part, file in self.files.items()}
        options = " or ".join(paths[part] for part in self.guessed)
        return {
            part: f"{MARK} the file to {_USE[part]}: {options}>" if part in self.guessed else path
            for part, path in paths.items()
        }


def by_part(files: Sequence[Path]) -> SplitParts:
    """The names decide. Among files whose names do not tell, the largest shapes the draft."""
    if len(files) > len(PARTS) or len({file.resolve() for file in files}) < len(files):
        raise InputError(
            "init takes one file for each of training, validation and test.\n"
            "For several data sets, start from one, and list the others under datasets."
        )
    said = parts_named(files)
    wanted = PARTS if len(files) == len(PARTS) else ("train", "test")
    if "validation" not in wanted:
        said = ["test" if part == "validation" and "test" not in said else part for part in said]
    found = {part: file for part, file in zip(said, files, strict=True) if part}
    untold = [file for part, file in zip(said, files, strict=True) if not part]
    untold.sort(key=lambda file: -file.stat().st_size if file.is_file() else 0)
    left = tuple(part for part in wanted if part not in found)
    if len(left) != len(untold):
        raise InputError(
            f"The names of these files do not make them the parts {', '.join(wanted)}.\n"
            "Give one file for each, or rename them."
        )
    found |= zip(left, untold, strict=True)
    return SplitParts({part: found[part] for part in wanted}, left if len(left) > 1 else ())


def shared_stem(files: Sequence[Path]) -> str:
    """The stem of sms-train.csv and sms-test.csv is `sms`."""
    stems = [file.name.partition(".")[0] for file in files]
    if len(stems) < 2:
        return "".join(stems)
    words = zip(*(re.split(r"[\W_]+", stem) for stem in stems), strict=False)
    return "-".join(alike[0] for alike in words if len({*alike}) == 1)


@dataclass(frozen=True, eq=False)
class AllParts:
    """The files of a split form one table. It tells how they are written, and shapes no model."""

    table: TypedTable
    target: str
    absent: tuple[str, ...]
    """Some file lacks these named columns."""
    missing: Markers
    findings: tuple[Finding, ...]

    def relabelled(self, data: Data, classes: Sequence[str]) -> Data:
        """Where a later file spells a class otherwise, the training file's spelling is kept."""
        if not classes:
            return data
        labels = Distinct.of_values(self.table.frame[self.target].to_numpy()).stripped()
        if len(labels.cells) > _MOST_CLASSES:
            return data
        counts = dict(zip(labels.cells, labels.counts().tolist(), strict=True))
        return data.model_copy(update={"relabel": data.relabel | merged_spellings(counts, classes)})


def read_parts(parts: SplitParts, opened: Opened) -> AllParts:
    """This refuses a file that has no targets to score."""
    names = {part: str(file) for part, file in parts.files.items()}
    request = Request(opened.read, (opened.target,), opened.columns)
    try:
        grid, _, _ = Files(names).open(request, Path(), None)
    except PlanError as problem:
        raise PlanError(map(for_init, problem.findings)) from None
    absent = {c.name: Path(c.absent_from).name for c in grid.columns if c.name and c.absent_from}
    for name in (name for name in absent if name.casefold() == opened.target.casefold()):
        raise InputError(
            f'{absent[name]} has no column "{name}", and rows without a target cannot be scored.'
            "\nLeave that file out."
        )
    table = type_table(grid, opened.target, opened.read)
    if missing := table.likely_missing:
        table = type_table(grid, opened.target, opened.read, missing)
    assert grid.parts is not None
    target = table.frame[opened.target]
    for part, name in names.items():
        if target[grid.parts == PARTS.index(part)].isna().all():
            raise InputError(
                f"No row of {name} has a target, so it cannot be scored.\nLeave that file out."
            )
    has_classes = table.kinds[opened.target] != "number"
    doubts = list(
        placeholder_targets(target.to_numpy(), grid.parts, names, has_classes=has_classes)
    )
    if errors := [finding for finding in doubts if finding.severity == "error"]:
        raise PlanError(errors)
    told = _which_is_which(parts, np.bincount(grid.parts).tolist())
    findings = (told, *doubts, *dict.fromkeys(table.notes))
    return AllParts(table, opened.target, tuple(absent), missing or opened.missing, findings)


def _which_is_which(parts: SplitParts, rows: Sequence[int]) -> Finding:
    sized = {
        part: f"{file} ({counted(rows[PARTS.index(part)], 'row')})"
        for part, file in parts.files.items()
    }
    if parts.guessed:
        unknown = listing(sized[part] for part in parts.guessed)
        message = f"The names of {unknown} do not tell which part each is."
        return note("data.parts_named", "data.files", message, "Say so under data.files.")
    uses = listing(f"{_USE[part]} {file}" for part, file in sized.items())
    return note("data.parts_named", "data.files", f"Models will {uses}.")
