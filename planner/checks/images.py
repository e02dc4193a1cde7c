"""These checks find images that cannot be read, are too dim, or occur twice.

A copy may be exact or altered. A dim image has over 8 bits, and its contrast would not survive
being read.
"""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from planner.catalogue.images import ENDINGS, ImageError, gain_for, is_deep, open_image
from planner.checks.context import DataContext, sample_of, share
from planner.checks.image_copies import SIDE, Thumbnails, altered_copies, thumbnail
from planner.checks.repeats import are_many
from planner.core.data_files import RowFile
from planner.core.findings import Finding, blocking, error, warning
from planner.core.folds import TEST, TRAIN, Codes
from planner.core.words import counted, listed
from planner.learners.steps import named_encoders

_MOST_NAMED = 10
_SIDE = 128
_PROBES = 300

FEWEST_LEVELS = 12
"""An image that spans fewer of the 256 grey levels is nearly one shade to a model."""
_DIM_SAMPLE = 30


def images(context: DataContext) -> Iterator[Finding]:
    field = "data.folder" if context.hypothesis.task.data.folder else "data.file_columns"
    for column, files in context.dataset.files.items():
        if column in context.features:
            looks, thumbnails, broken = _looks(files, every_file=not _may_be_other_files(context))
            if broken:
                more = (
                    f" And {len(broken) - _MOST_NAMED:,} more." if len(broken) > _MOST_NAMED else ""
                )
                fix = "Replace each with a readable copy, or take it out of the data."
                yield error("data.broken_image", field, " ".join(broken[:_MOST_NAMED]) + more, fix)
            else:
                yield from _across_folds(context, files, looks)
                yield from _altered(context, files, looks, thumbnails)
                yield from _across_classes(context, files, looks, field)


def _may_be_other_files(context: DataContext) -> bool:
    """A student's code may read sounds, scans or anything else."""
    return any(
        learner.model.code or learner.model.external or any(e.code for e in named_encoders(learner))
        for learner in context.hypothesis.stated
    )


def _looks(files: Sequence[RowFile], *, every_file: bool) -> tuple[Codes, Thumbnails, list[str]]:
    """The codes are equal for files that show the same pixels, whatever their tags and formats."""
    looks, broken = dict[str, object](), []
    thumbnails, first = np.zeros((len(files), SIDE, SIDE), np.float32), dict[str, int]()
    gain = gain_for(file.read() for file in files if every_file or file.ending in ENDINGS)
    for row, file in enumerate(files):
        if file.digest in looks:
            thumbnails[row] = thumbnails[first[file.digest]]
            continue
        first[file.digest] = row
        looks[file.digest] = file.digest
        if every_file or file.ending in ENDINGS:
            try:
                image = open_image(file.read(), file.name, at_least=_SIDE, gain=gain)
                looks[file.digest] = f"{image.size}{hashlib.sha256(image.tobytes()).hexdigest()}"
                thumbnails[row] = thumbnail(image)
            except ImageError as fault:
                broken.append(str(fault))
    codes = pd.factorize(np.array([looks[file.digest] for file in files], object))[0]
    return codes, thumbnails, broken


def _across_folds(
    context: DataContext, files: Sequence[RowFile], looks: Codes
) -> Iterator[Finding]:
    twin = np.full(len(looks), -1)
    for fold in context.folds.outer:
        train, test = (np.flatnonzero(fold.split.roles == role) for role in (TRAIN, TEST))
        trained = np.full(len(looks), -1)
        trained[looks[train]] = train
        twin[test] = np.maximum(twin[test], trained[looks[test]])
    if len(rows := np.flatnonzero(twin >= 0)):
        message = (
            f"A copy in training exists for {counted(len(rows), 'test image')}, which rewards a "
            f"model for memorising: {_pairs(files, rows, twin)}."
        )
        joinable = context.drawn_at_random and len(context.dataset.features) == 1
        joinable &= all(files[row].digest == files[twin[row]].digest for row in rows.tolist())
        fix = "Remove the copies."
        if joinable:
            fix = "Remove the copies, or set data.duplicates to same_fold."
        grade = blocking if are_many(len(rows), len(context.tested)) else warning
        yield grade("leakage.identical_images", "data.duplicates", message, fix)


def _altered(
    context: DataContext, files: Sequence[RowFile], looks: Codes, thumbnails: Thumbnails
) -> Iterator[Finding]:
    folds = [fold.split for fold in context.folds.outer if fold.repeat == 0]
    copy, probed = np.full(len(looks), -1), 0
    for split in folds:
        probes = split.test[sample_of(len(split.test), max(10, _PROBES // len(folds)))]
        probed += len(probes)
        probes = probes[~np.isin(looks[probes], looks[split.train])]
        copy[probes] = altered_copies(thumbnails, probes, split.train)
    rows = np.flatnonzero(copy >= 0)
    if len(rows) >= max(5, 0.05 * probed):
        message = (
            f"About {share(len(rows) / probed)} of the test images have a flipped, turned, "
            "brightened or resized copy in training, which rewards a model for memorising: "
            f"{_pairs(files, rows, copy)}."
        )
        fix = (
            "Keep only the originals, and augment inside the model. Or name the copies after "
            "their original, and make that part of the name splits.group."
        )
        yield blocking("leakage.altered_images", "splits", message, fix)


def _across_classes(
    context: DataContext, files: Sequence[RowFile], looks: Codes, field: str
) -> Iterator[Finding]:
    target, first = context.dataset.target, np.full(len(looks), -1)
    first[looks[context.rows[::-1]]] = context.rows[::-1]
    twin = first[looks]
    rows = context.rows[target[context.rows] != target[twin[context.rows]]]
    if len(rows):
        what = "class" if context.dataset.classes else "target"
        message = f"The same image occurs with another {what}: {_pairs(files, rows, twin)}."
        yield warning("data.conflicting_images", field, message, "Remove the one that is wrong.")


def _pairs(files: Sequence[RowFile], rows: Codes, twin: Codes) -> str:
    pairs = {" = ".join(sorted((files[row].name, files[twin[row]].name))) for row in rows}
    return listed(sorted(pairs))


def dim_images(context: DataContext) -> Iterator[Finding]:
    hypothesis = context.hypothesis
    pixels = any(step.name == "pixels" for each in hypothesis.stated for step in each.steps)
    if not (pixels or any(e.model for each in hypothesis.stated for e in named_encoders(each))):
        return  # A student's own code gets the files as they are.
    for column, files in context.dataset.files.items():
        sample = [files[row] for row in sample_of(len(files), _DIM_SAMPLE)]
        deep = [file for file in sample if is_deep(file.read())]
        if column not in context.features or not deep:
            continue
        gain = None
        if hypothesis.rules.brightens_deep_images:
            gain = gain_for(file.read() for file in files)
        try:
            opened = (open_image(file.read(), file.name, gain=gain) for file in deep)
            levels = int(np.median([np.ptp(np.asarray(image)) for image in opened])) + 1
        except ImageError:
            continue  # Another check names the broken images.
        if levels < FEWEST_LEVELS:
            message = (
                f"Images such as {deep[0].name} have over 8 bits, and use so little of that range "
                f"that a typical one spans only {levels} of the 256 grey levels that models see."
            )
            fix = (
                "Stretch the range of values that matters to the full range, by one rule for all "
                "images, and save them again."
            )
            field = "data.folder" if hypothesis.task.data.folder else "data.file_columns"
            yield blocking("data.dim_images", field, message, fix)
