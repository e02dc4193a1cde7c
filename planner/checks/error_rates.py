"""This module finds a design's error rates among those of benchmarks/null_simulation.py."""

import csv
import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from planner.core.folds import Codes, Rows
from planner.core.message import say
from planner.core.numbers import percent
from planner.plan.default_tests import FEWEST_GROUPS
from planner.resampling.scheme import Resampling
from planner.stats.half_samples import effective_units
from planner.stats.methods import METHODS

ALPHA = 0.05
ENOUGH_GROUPS = 30

_DESIGNS = {
    "5x2": ["5x2", "5 x 5 folds"],
    "split_half": ["halves"],
    "leave_one_group_out": ["each group", "10 folds"],
    "holdout": ["holdout"],
    "time": ["time"],
}
"""These simulated designs are the nearest to each scheme. Those for `kfold` depend on its keys."""
_NEXT_NEAREST = {"100 rows": "rows", "30 groups": "30 uneven groups"}


@dataclass(frozen=True)
class ErrorRates:
    """These are shares of true null hypotheses, each under the learner that did worst."""

    rejected: float
    supported: float
    replications: int

    @property
    def keeps_its_level(self) -> bool:
        """The rate may exceed alpha by two standard errors of the simulation."""
        return self.rejected <= ALPHA + 2 * math.sqrt(ALPHA * (1 - ALPHA) / self.replications)


def measured(data: str, scheme: Resampling, test: str) -> ErrorRates | None:
    """These are the test's rates in the nearest case that was simulated."""
    if test == "corrected_t_strict" and scheme.repeat_count == 1:
        test = "corrected_t"  # Without repeats, the two are one test.
    designs, cells = _nearest_designs(scheme), _worst()
    for design in designs:
        for simulated in (data, _NEXT_NEAREST.get(data, data)):
            if (simulated, design, test) in cells:
                return cells[simulated, design, test]
    # A test that errs too often on independent rows is no better on groups.
    on_rows = (cells.get(("rows", design, test)) for design in designs)
    return next((rates for rates in on_rows if rates and not rates.keeps_its_level), None)


def _nearest_designs(scheme: Resampling) -> list[str]:
    """The nearest simulated design comes first."""
    if scheme.scheme != "kfold":
        return _DESIGNS.get(scheme.scheme, [])
    folds, repeats = scheme.fold_count, scheme.repeat_count
    if repeats > 1:
        return ["10 x 10 folds", "5 x 5 folds"] if max(folds, repeats) > 5 else ["5 x 5 folds"]
    if folds <= 3:
        return ["3 folds", "5 folds"]
    return ["10 folds", "5 folds"] if folds > 5 else ["5 folds"]


def lowest_rate(data: str) -> float:
    """This is the share of true nulls rejected by the design that did best on this data."""
    return min(rates.rejected for cell, rates in _worst().items() if cell[0] == data)


def nearest_data(scheme: Resampling, groups: Codes | None, rows: Rows) -> str:
    """This names the simulated data that is nearest to the study's.

    With groups, it is the simulation that had no more of them than the study has, or else the one
    with the fewest.
    """
    if not scheme.shuffles:
        return "steady time"
    if groups is None or scheme.group is None:
        return "rows" if len(rows) >= 200 else "100 rows"
    count = len(np.unique(groups[rows]))
    if count < FEWEST_GROUPS:
        return "5 groups"
    even = effective_units(groups, rows)  # The simulation's uneven groups have about 18.
    if count < ENOUGH_GROUPS or even < 15:
        return f"{10 if even >= 9 else 6} groups"
    return "30 groups" if even >= 25 else "30 uneven groups"


def rate_beside_verdict(scheme: Resampling, test: str, groups: Codes | None, rows: Rows) -> str:
    """This sentence is empty for a test that kept its level, or that was not simulated."""
    rates = measured(nearest_data(scheme, groups, rows), scheme, test)
    if rates is None or rates.keeps_its_level:
        return ""
    return say("caveat.error_rate", test=METHODS[test].label, rate=percent(rates.rejected))


@cache
def _worst() -> dict[tuple[str, str, str], ErrorRates]:
    """The worst rates are keyed by data, design and test."""
    text = files(__package__).joinpath("error_rates.csv").read_text("utf-8")
    worst: dict[tuple[str, str, str], ErrorRates] = {}
    for line in csv.DictReader(text.splitlines()):
        if line["condition"].startswith("null"):
            cell = line["data"], line["design"], line["test"]
            known = worst.get(cell, ErrorRates(0, 0, 0))
            worst[cell] = ErrorRates(
                max(known.rejected, float(line["rejected"]) / 100),
                max(known.supported, float(line["supported"]) / 100),
                int(line["replications"]),
            )
    return worst
