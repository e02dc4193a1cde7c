"""These checks ask whether each slice has enough rows to say anything."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from planner.checks.context import DataContext
from planner.core.findings import Finding, blocking, note, warning
from planner.core.numbers import typed
from planner.core.predictions import Slicing
from planner.core.target import Target
from planner.core.words import counted, listed, quoted_list
from planner.measures.measure import Measure
from planner.stats.slices import metric_for_slice, never_tested
from planner.stats.spread import assumed

FEWEST_ROWS = 30
FEWEST_POSITIVES = 10
TOO_LIKELY = 0.2


@dataclass(frozen=True, eq=False)
class _Part:
    label: str
    truth: NDArray[Any]
    present: tuple[int, ...]
    metric: Measure | None
    exempt: bool


def sizes(context: DataContext) -> Iterator[Finding]:
    classes, label = context.dataset.classes, context.primary.label
    kind = context.dataset.kind
    judged = context.hypothesis.criterion.max_slice_drop is not None
    for slicing in context.observations.slicings:
        field, where = f"slices.{slicing.name}", f'In the slices "{slicing.name}",'
        parts = [part for part in _parts(context, slicing) if not part.exempt]
        fix = "Slice more coarsely, or exempt small slices with success.min_slice_cases."
        if lost := [part for part in parts if part.metric is None]:
            each = [f'"{p.label}" ({_content(p, classes)})' for p in lost]
            message = f"{where} {label} cannot score {listed(each)}."
            if judged:
                message += " That leaves the slice clause unresolved: no result can be supported."
            grade = blocking if judged else warning
            yield grade("slices.unscorable", field, message, fix)
        scored = [part for part in parts if part.metric is not None]
        if pure := [part for part in scored if len(part.present) == 1]:
            each = [f'"{p.label}" holds {_content(p, classes)}' for p in pure]
            message = f"{where} {listed(each)}, so a score there says nothing of other classes."
            fix_pure = "Slice so that each part holds every class, or say why not under accept."
            yield warning("slices.one_class", field, message, fix_pure)
        if small := [f'"{p.label}" ({size})' for p in scored if (size := _shortage(p, kind))]:
            message = f"{where} a score on {listed(small)} is mostly luck."
            yield warning("slices.small", field, message, fix)


def all_exempt(context: DataContext) -> Iterator[Finding]:
    success = context.hypothesis.criterion
    parts = [part for slicing in context.observations.slicings for part in _parts(context, slicing)]
    if success.max_slice_drop is None or not parts or not all(part.exempt for part in parts):
        return
    message = (
        f"success.min_slice_cases is {success.min_slice_cases:,}, which exempts every slice. "
        "Nothing then tests the slice clause, so no result can be supported."
    )
    fix = "Slice so that each part holds every class, or remove success.max_slice_drop."
    if sizes := [len(part.truth) for part in parts if part.metric is not None]:
        fix = f"Lower it to {max(sizes):,} or less, or remove it and success.max_slice_drop."
    yield warning("slices.all_exempt", "success.min_slice_cases", message, fix)


def clause_by_luck(context: DataContext) -> Iterator[Finding]:
    hypothesis, success = context.hypothesis, context.hypothesis.criterion
    if success.max_slice_drop is None or success.slices_judged_by == "harm_shown":
        return
    parts = (part for each in context.observations.slicings for part in _parts(context, each))
    noises = [noise for part in parts if not part.exempt and (noise := _noise(context, part))]
    if not noises:
        return
    gain = success.min_gain or 0.0
    reach = (
        ndtri(1 - hypothesis.test.alpha / 2) if success.slices_judged_by == "lower_bound" else 0.0
    )
    room = gain + success.max_slice_drop
    chance = 1 - math.prod(float(ndtr(room / error - reach)) for error, _ in noises)
    truly = f"{typed(gain)} better" if gain else "as good as the baseline"
    often = "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"about {chance:.0%}"
    message = (
        f"A candidate that is truly {truly} on every slice misses the slice clause by luck "
        f"{often} of the time, if {max(noises)[1]}."
    )
    if chance < TOO_LIKELY:
        yield note("slices.luck", "success.max_slice_drop", message)
    else:
        fix = "Use success.slices_judged_by: harm_shown, fewer slices, or a larger max_slice_drop."
        yield warning("slices.fails_by_luck", "success.max_slice_drop", message, fix)


def _noise(context: DataContext, part: _Part) -> tuple[float, str] | None:
    """Give the standard error of the gain in a slice, and what that assumes."""
    kind, rows = context.dataset.kind, len(part.truth)
    if part.metric is None or kind.is_wide:
        return None
    found = assumed(part.metric, np.array(kind.counts(part.truth)) / rows, float(part.truth.std()))
    return (found.spread / math.sqrt(rows), found.assumption) if found and found.spread else None


def _parts(context: DataContext, slicing: Slicing) -> Iterator[_Part]:
    hypothesis, classes = context.hypothesis, context.dataset.classes
    codes, truths = slicing.codes[context.tested], context.dataset.target[context.tested]
    untested = never_tested(slicing, hypothesis.resampling, context.tested)
    for code, label in enumerate(slicing.labels):
        if label in untested:
            continue
        truth = truths[codes == code]
        present = context.dataset.kind.present(truth)
        metric = None
        if len(truth) and not context.dataset.kind.unscorable(truth):
            metric = metric_for_slice(context.primary, hypothesis.metric, classes, present)
        exempt = (0 if metric is None else len(truth)) < (hypothesis.criterion.min_slice_cases or 0)
        yield _Part(label, truth, present, metric, exempt)


def _content(part: _Part, classes: tuple[str, ...]) -> str:
    held = quoted_list(classes[code] for code in part.present)
    if not len(part.truth):
        return "no test rows"
    return f"only {held}" if held else "too few events"


def _shortage(part: _Part, kind: Target) -> str | None:
    assert part.metric is not None
    if len(part.truth) < FEWEST_ROWS:
        return counted(len(part.truth), "row")
    telling = kind.telling_rows(part.truth, part.metric.options.focus)
    if telling is None or part.metric.definition.divides_by == "negatives":
        return None
    return counted(telling, kind.wording.positive_noun) if telling < FEWEST_POSITIVES else None
