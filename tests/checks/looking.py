"""Runs the checks on data built in memory."""

import numpy as np

from planner.checks.run import run_checks
from tests.data.datasets import plan_for
from tests.support import compiled

ROWS = 400
EVEN = np.random.default_rng(1).integers(0, 2, ROWS)
NOISE = np.random.default_rng(2).normal(size=(6, ROWS))


def findings(dataset, splits=None, *, timed=False, **sections):
    plan = plan_for(dataset, splits, **sections)
    known = (dataset, compiled(plan).folds(dataset), compiled(plan).task.observations(dataset))
    return {f.code: f for f in run_checks(compiled(plan), *known, timed=timed)}


def alarms(dataset, splits=None, **sections):
    """The text of each warning and error, by code."""
    found = findings(dataset, splits, **sections)
    return {code: str(finding) for code, finding in found.items() if finding.severity != "note"}


def metric(primary, **rest):
    return {"primary": primary, "why": "It fits.", **rest}
