"""This module works out what a hypothesis's design can detect, before any model has run.

It knows the design, the labels and the groups, or what the plan expects of them. It never sees a
prediction for a test row.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from planner.core.errors import PlanError
from planner.core.folds import Folds
from planner.core.message import say
from planner.core.numbers import stated, typed
from planner.core.power import Power
from planner.core.predictions import Observations, Predictions
from planner.core.words import sentences
from planner.experiment.hypothesis import Hypothesis
from planner.measures.measure import Measure
from planner.resampling.faults import UnworkableError
from planner.resampling.pool import Pool
from planner.stats import spread
from planner.stats.half_samples import effective_units
from planner.stats.inference import ROUNDING, PairedRows
from planner.stats.power import (
    POWER,
    SIMULATED_TESTS,
    Design,
    FoldSizes,
    mean_sizes,
    rounded_up,
    scale_needed,
)
from planner.stats.scoring import pool

FEWEST_GROUPS = 30
"""With fewer, an assumed correlation within groups gave too little power in the simulation."""
PILOT_ROWS, PILOT_GROUPS, PILOT_CASES = 100, 10, 25
"""A pilot needs so many rows, groups, and rows of each class."""
_SMALL_GROUPS = 1.5
"""Up to this mean size, the correlation within groups moves a figure by a tenth at most."""
_TRIAL_ROWS, _TRIAL_GROUPS = 1000, 100
_IN_THE_TARGETS_UNITS = ("mae", "mse", "rmse")


@dataclass(frozen=True, eq=False)
class Sample:
    """These are the rows that a design uses, or that a plan expects."""

    rows: int
    groups: int | None
    """It is None where the plan has no groups."""
    tested: float
    units: float
    """This counts the tested rows, or the equal groups that would weigh as evenly as theirs."""
    sizes: FoldSizes
    classes: tuple[str, ...]
    shares: NDArray[Any]
    deviation: float | None = None
    """This is the standard deviation of a target that is a number."""
    is_expected: bool = False

    @classmethod
    def of(cls, hypothesis: Hypothesis, observations: Observations, folds: Folds) -> Self:
        groups, truth = observations.groups, observations.truth[folds.tested_rows]
        named = groups is not None and hypothesis.resampling.group is not None
        return cls(
            rows=len(folds.used_rows),
            groups=len(np.unique(np.asarray(groups)[folds.used_rows])) if named else None,
            tested=len(truth),
            units=effective_units(groups, folds.tested_rows),
            sizes=FoldSizes.of(hypothesis.resampling, folds),
            classes=observations.classes,
            shares=np.array(observations.kind.counts(truth)) / len(truth),
            deviation=float(truth.std()) if truth.dtype.kind == "f" else None,
        )

    @classmethod
    def expected(cls, hypothesis: Hypothesis) -> Self | None:
        """The scheme splits a stand-in, which shows how large its parts are."""
        data, scheme = hypothesis.task.data, hypothesis.resampling
        if data.pending is None or scheme.given_parts or (scheme.group and not data.pending.groups):
            return None
        kept = 1 - (scheme.development or 0)
        rows = max(1, round(kept * data.pending.min_rows))
        groups = max(1, round(kept * data.pending.groups)) if data.pending.groups else None
        trial = np.arange(_TRIAL_ROWS)
        members = trial % min(groups, _TRIAL_GROUPS) if groups else None
        stand_in = Pool(trial, len(trial), None, members, None, grouped=groups is not None)
        try:
            splits = list(scheme.outer(stand_in, 0))
        except UnworkableError:
            return None
        count = len(splits)
        sizes = FoldSizes(count, count, count // scheme.repeat_count, *mean_sizes(splits))
        share = sizes.tested / len(trial) if count == 1 else 1.0
        shares = np.empty(0)
        if data.pending.prevalence:
            # Of the two ends, the one with the rarer class is the harder.
            positives = max(data.pending.prevalence, key=lambda end: abs(end - 0.5))
            shares = np.array([1 - positives, positives])
        classes = ("", data.positive) if data.positive is not None else ()
        units = share * (groups or rows)
        return cls(rows, groups, share * rows, units, sizes, classes, shares, is_expected=True)

    def scaled(self, scale: float) -> tuple[int, int | None]:
        """Give the rows and groups of a study that is so many times as large."""
        return rounded_up(scale * self.rows), self.groups and rounded_up(scale * self.groups)

    def words(self, scale: float | None = None) -> str:
        rows, groups = (self.rows, self.groups) if scale is None else self.scaled(scale)
        return say("power.groups" if groups else "power.rows", count=rows, groups=groups)


Curve = Callable[[float], float]
"""A curve gives the detectable gain of a study that is so many times as large."""


@dataclass(frozen=True, eq=False)
class Outlook:
    power: Power
    sample: Sample | None = None
    curves: tuple[Curve, ...] = ()
    """There is one behind a figure, and two where only a range is known."""


def design_of(hypothesis: Hypothesis, sample: Sample) -> Design:
    return Design(hypothesis.test, hypothesis.criterion.claim, sample.sizes)


def obstacle(hypothesis: Hypothesis) -> str:
    """Say why neither assumptions nor measurements give a figure. It is empty where they can."""
    metric = hypothesis.measure(None)
    if not hypothesis.resampling.shuffles:
        return say("power.none.time")
    if metric.base_name not in spread.SETTLING or hypothesis.task.kind.is_wide:
        return say("power.none.metric", metric=metric.label)
    if hypothesis.test.method not in SIMULATED_TESTS or not hypothesis.resampling.tests:
        return say("power.none.test")
    return ""


def planned_power(
    hypothesis: Hypothesis, observations: Observations | None = None, folds: Folds | None = None
) -> Outlook:
    """The observations and the folds are None while the data is pending."""
    if reason := obstacle(hypothesis):
        return Outlook(Power(statement=say("power.none", reason=reason)))
    if observations is not None and folds is not None:
        return outlook(hypothesis, Sample.of(hypothesis, observations, folds))
    if sample := Sample.expected(hypothesis):
        return outlook(hypothesis, sample)
    pending = hypothesis.task.data.pending
    unknown = (
        "groups" if hypothesis.resampling.group and pending and not pending.groups else "parts"
    )
    statement = say("power.none", reason=say(f"power.none.{unknown}"))
    return Outlook(Power(statement=statement, advice=say(f"power.supply.{unknown}")))


def outlook(hypothesis: Hypothesis, sample: Sample) -> Outlook:
    design, label = design_of(hypothesis, sample), hypothesis.measure(None).label
    if (measured := hypothesis.test.spread) is not None:
        unit = "group" if sample.groups else "row"
        assumption = say("power.if.pilot", spread=stated(measured), unit=unit)

        def from_pilot(scale: float) -> float:
            return design.detects(measured, scale * sample.units)

        found = _figure(hypothesis, sample, from_pilot, assumption, math.inf)
        return replace(found, power=replace(found.power, basis="pilot"))
    advice = _pilot_advice(hypothesis, sample)
    if (assumed := _assumed(hypothesis, sample)) is None:
        reason = say("power.none.spread", metric=label)
        if _prevalence_would_do(hypothesis, sample):
            reason, advice = say("power.none.prevalence"), say("power.supply.prevalence")
        return Outlook(Power(statement=say("power.none", reason=reason), advice=advice), sample)

    def curve(correlation: float) -> Curve:
        def detects(scale: float) -> float:
            of_rows = assumed.among(scale * sample.rows, trained=hypothesis.resampling.trains)
            of_units = spread.of_groups(of_rows, sample.tested / sample.units, correlation)
            return design.detects(of_units, scale * sample.units)

        return detects

    ends, assumption = (curve(0), curve(1)), assumed.assumption
    if sample.groups is None:
        chosen = ends[1]  # Rows that are kept together are duplicates.
    elif sample.tested / sample.units <= _SMALL_GROUPS:
        chosen = curve(0.5)
    elif sample.is_expected and sample.groups >= FEWEST_GROUPS:
        chosen, alike = curve(spread.GROUP_CORRELATION), spread.GROUP_CORRELATION
        assumption = say("power.if.groups", assumption=assumption, correlation=alike)
    else:
        return _range(hypothesis, sample, ends, assumption, advice)
    found = _figure(hypothesis, sample, chosen, assumption, assumed.largest_gain)
    statement = found.power.statement
    if found.power.detects and ends[1](1) > 1.2 * chosen(1):
        statement = sentences(statement, say("power.at_worst", gain=two_digits(ends[1](1))))
    return replace(found, power=replace(found.power, statement=statement, advice=advice))


def two_digits(value: float) -> str:
    return typed(float(f"{value:.2g}"))


def _assumed(hypothesis: Hypothesis, sample: Sample) -> spread.Assumed | None:
    try:
        metric = hypothesis.measure(sample.classes)
    except PlanError:  # The metric names a class that a plan without data does not know.
        return None
    return spread.assumed(metric, sample.shares, sample.deviation or 1.0)


def _prevalence_would_do(hypothesis: Hypothesis, sample: Sample) -> bool:
    unknown = sample.is_expected and len(sample.classes) == 2 and not len(sample.shares)
    return unknown and _assumed(hypothesis, replace(sample, shares=np.full(2, 0.5))) is not None


def _lacks_a_unit(hypothesis: Hypothesis, sample: Sample) -> bool:
    """Before the data exists, nothing tells how large the target's values are."""
    in_units = hypothesis.measure(None).base_name in _IN_THE_TARGETS_UNITS
    return in_units and sample.deviation is None and hypothesis.test.spread is None


def _what(hypothesis: Hypothesis, sample: Sample, amount: str) -> str:
    metric = hypothesis.measure(None)
    if _lacks_a_unit(hypothesis, sample):
        measure = "variance" if metric.base_name == "mse" else "standard deviation"
        amount = say("power.relative", amount=amount, measure=measure)
    return say(f"power.shows.{hypothesis.criterion.claim}", amount=amount, metric=metric.label)


def _figure(
    hypothesis: Hypothesis, sample: Sample, curve: Curve, assumption: str, largest: float
) -> Outlook:
    gain, criterion, metric = curve(1), hypothesis.criterion, hypothesis.measure(None)
    largest = min(largest, metric.high - metric.low)
    known = not _lacks_a_unit(hypothesis, sample)
    statement: str = say("power.too_few", size=sample.words(), assumption=assumption)
    if gain < largest:
        what = _what(hypothesis, sample, say("power.about", gain=two_digits(gain)))
        statement = say(
            "power.detects", size=sample.words(), power=POWER, what=what, assumption=assumption
        )
    power = Power(float(two_digits(gain)) if known and gain < largest else None, basis="assumed")
    asked = criterion.min_gain or criterion.margin or 0
    if known and 0 < asked < largest and (scale := scale_needed(curve, asked)):
        rows, groups = sample.scaled(scale)
        power = replace(power, rows_needed=rows, groups_needed=groups)
        if scale > 1:
            needs = say(
                f"power.needs.{criterion.key}", asked=stated(asked), size=sample.words(scale)
            )
            statement = sentences(statement, needs)
    return Outlook(replace(power, statement=statement), sample, (curve,) if known else ())


def _range(
    hypothesis: Hypothesis, sample: Sample, ends: tuple[Curve, Curve], assumption: str, advice: str
) -> Outlook:
    """How alike the gains within a group are is not known, and it can sway a figure tenfold."""
    low, high = (curve(1) for curve in ends)
    metric = hypothesis.measure(None)
    if not low < metric.high - metric.low:
        statement = say("power.too_few", size=sample.words(), assumption=assumption)
        return Outlook(Power(statement=statement), sample)
    high = min(high, metric.high - metric.low)
    amount = say("power.between", low=two_digits(low), high=two_digits(high))
    what = _what(hypothesis, sample, amount)
    statement = say(
        "power.range", size=sample.words(), power=POWER, what=what, assumption=assumption
    )
    curves = () if _lacks_a_unit(hypothesis, sample) else ends
    return Outlook(Power(statement=statement, advice=advice), sample, curves)


def _pilot_advice(hypothesis: Hypothesis, sample: Sample) -> str:
    """The advice is to explore only where the data can spare enough rows for that."""
    scheme = hypothesis.resampling
    needed = max(PILOT_ROWS / sample.rows, PILOT_GROUPS / (sample.groups or math.inf))
    if len(sample.shares):
        needed = max(needed, PILOT_CASES / max(sample.rows * sample.shares.min(), 1))
    # The share that is drawn varies a little, and the present rows lack those set aside.
    share = math.ceil(20 * 1.2 * needed * (1 - (scheme.development or 0))) / 20
    outside = any(learner.model.external for learner in hypothesis.learners)
    if sample.is_expected or outside or share > 0.4:
        return say("power.supply.other_data")
    if (sample.sizes.count == 1 and scheme.given_parts) or (scheme.development or 0) >= share:
        return say("power.supply.explore")
    return say("power.supply.development", share=typed(share))


def pilot_spread(
    hypothesis: Hypothesis, observations: Observations, folds: Folds, predictions: Predictions
) -> float | None:
    """Measure the spread on explored rows. It is None where they are too few, or do not differ."""
    metric: Measure = hypothesis.scoring(observations, folds)
    first = slice(sum(fold.repeat == 0 for fold in folds.outer))
    ours, theirs = (pool(metric, predictions[m].on_folds(first)) for m in ("candidate", "strong"))
    rows = ours[0].rows
    truth = observations.truth[rows]
    groups = None if observations.groups is None else observations.groups[rows]
    if (
        len(rows) < PILOT_ROWS
        or min(observations.kind.counts(truth), default=PILOT_CASES) < PILOT_CASES
        or (groups is not None and len(np.unique(groups)) < PILOT_GROUPS)
        or any(metric.score_over_seeds(truth, model) is None for model in (ours, theirs))
    ):
        return None
    return spread.measured(PairedRows(metric, truth, ours, theirs, 0.0, ROUNDING, groups))
