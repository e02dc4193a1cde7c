"""These checks look at a split that comes with the data.

They find rows and groups that cross its parts, files whose names contradict their roles, and a
split that the plan overlooks.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from planner.checks.context import DataContext, PlanContext, share
from planner.checks.repeats import are_copies, are_many
from planner.core.findings import Finding, blocking, warning
from planner.core.folds import Codes, Rows
from planner.core.words import counted, quoted_list
from planner.resampling.parts import PARTS

_WORDS = {
    "train": ("train", "training", "trainset", "train_set", "tr"),
    "validation": ("validation", "valid", "val", "dev", "development", "validate"),
    "test": ("test", "testing", "testset", "test_set", "te", "holdout", "eval", "evaluation"),
}
PART_OF = {word: part for part, spellings in _WORDS.items() for word in spellings}
_GLANCE = 100

_JOINED = {
    "train": re.compile(r"^train|train(ing)?(set|data)?$"),
    "validation": re.compile(r"^valid|^dev(set|data)$|valid(ation)?(set|data)?$"),
    "test": re.compile(r"^test|(?<!^la)(?<!^con)(?<!^pro)test(ing)?(set|data)?$"),
}
"""These find a part at either end of a longer word, as in `pumptest`, but not in `latest`."""


def crossing_duplicates(context: DataContext) -> Iterator[Finding]:
    crossings = list(_crossings(context, context.repeats))
    if not crossings or not (context.texts or are_copies(context.dataset, context.rows)):
        return
    for part, rows, total in crossings:
        message = (
            f"Of the {total:,} rows of the {part} part, {len(rows):,} ({share(len(rows) / total)}) "
            f"equal a training row in every feature and the target{_first(context, rows)}. "
            "That rewards a model for memorising."
        )
        fix = (
            "Set data.duplicates to drop, which keeps the training row. To keep a published "
            "split as it is, say so under accept."
        )
        grade = blocking if are_many(len(rows), total) else warning
        yield grade("leakage.duplicates", "data.duplicates", message, fix)


def crossing_groups(context: DataContext) -> Iterator[Finding]:
    group, groups = context.hypothesis.resampling.group, context.dataset.groups
    if group is None or groups is None:
        return
    for part, rows, total in _crossings(context, groups):
        message = (
            f"The given split parts {counted(len(np.unique(groups[rows])), 'group')} of "
            f'"{group.column}": {len(rows):,} of the {total:,} rows of the {part} part share '
            f"theirs with a training row{_first(context, rows)}. A model can score by "
            "recognising them."
        )
        fix = (
            "Put each group into one part, or use scheme holdout, which keeps groups whole. "
            "To keep a published split as it is, say so under accept."
        )
        yield blocking("leakage.groups_cross_parts", "splits.group", message, fix)


def _crossings(context: DataContext, codes: Codes) -> Iterator[tuple[str, Rows, int]]:
    """This yields each later part, its rows whose code occurs in an earlier part, and its size."""
    if context.dataset.parts is None:
        return
    rows, parts = context.rows, context.dataset.parts[context.rows]
    for code, part in enumerate(PARTS):
        own = rows[parts == code]
        if len(shared := own[np.isin(codes[own], codes[rows[parts < code]])]):
            yield part, shared, len(own)


def _first(context: DataContext, rows: Rows) -> str:
    places = context.dataset.places
    return f", first on {places(rows[0])}" if places else ""


def overlooked_split(context: DataContext) -> Iterator[Finding]:
    hypothesis, dataset = context.hypothesis, context.dataset
    if hypothesis.resampling.given_parts:
        return
    if hypothesis.task.data.files and hypothesis.resampling.draws_parts:
        message = (
            "The data comes split into files. This plan pools them and splits anew, so its result "
            "will not compare with published ones."
        )
        fix = "To use that split, write splits: {scheme: given}."
        yield warning("splits.looks_given", "splits", message, fix)
    for name, cells in context.columns.items():
        if name in hypothesis.task.roles.targets or dataset.kinds[name] != "category":
            continue
        if not any(isinstance(c, str) and c.casefold() in PART_OF for c in cells[:_GLANCE]):
            continue
        values = sorted(cell for cell in pd.unique(cells) if isinstance(cell, str))
        parts = [PART_OF.get(value.casefold()) for value in values]
        if None in parts or "train" not in parts or len(set(parts)) < 2:
            continue
        message = (
            f'Column "{name}" holds {quoted_list(values)}, so the data seems to come split. '
            "This plan splits it anew, and its result will not compare with published ones."
        )
        if "test" not in parts:
            parts = ["test" if part == "validation" else part for part in parts]
        keys = ["scheme: given", f'column: "{name}"']
        for part in PARTS:
            own = [value for value, its in zip(values, parts, strict=True) if its == part]
            if any(value.casefold() != part for value in own):
                keys.append(f"{part}: [{', '.join(own)}]")
        fix = f"To use that split, write splits: {{{', '.join(keys)}}}."
        if name in context.features:
            fix += f" Otherwise, {context.leave_out('the column')}."
        yield warning("splits.looks_given", "splits", message, fix)


def parts_named(files: Sequence[PurePath]) -> list[str]:
    """Each file gets the part that its name or its folder's tells, or else the empty string."""
    names = [_words_in(file.name) for file in files]
    folders = [_words_in(file.parent.name) for file in files]
    # A word that all files share, as in `bloodtest_train` and `bloodtest_dev`, tells nothing.
    in_all_names, in_all_folders = set.intersection(*names), set.intersection(*folders)
    return [
        _part_named(name - in_all_names)
        or _part_named(name & {*PART_OF})
        or _part_named(folder - in_all_folders)
        for name, folder in zip(names, folders, strict=True)
    ]


def _words_in(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}


def _part_named(words: set[str]) -> str:
    parts = {PART_OF[word] for word in words if word in PART_OF}
    if not parts:
        parts = {part for part, end in _JOINED.items() if any(map(end.search, words))}
    return parts.pop() if len(parts) == 1 else ""


def swapped_files(context: PlanContext) -> Iterator[Finding]:
    files = context.hypothesis.task.data.files
    if files is None or not context.hypothesis.resampling.given_parts:
        return
    if parts_named([PurePath(files.train), PurePath(files.test)]) == ["test", "train"]:
        message = (
            f"The plan trains on {files.train} and tests on {files.test}, against their names."
        )
        fix = "Swap the two under data.files. If you mean it, say so under accept."
        yield blocking("splits.swapped_files", "data.files", message, fix)
