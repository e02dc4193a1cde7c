"""Parameters that scikit-learn 1.10 removes. A plan that sets one keeps its meaning."""

import math
from collections.abc import Collection, Mapping
from typing import Any

_RETIRED: dict[str, dict[str, Any]] = {
    "LogisticRegression": {"penalty": "deprecated", "n_jobs": None},
}
"""These go by class, with the default that each had last."""
_L1_RATIOS = {"l1": 1.0, "l2": 0.0}


def retired(estimator: str, present: Collection[str]) -> dict[str, Any]:
    """This returns the parameters that the installed class, which has `present`, no
    longer takes.
    """
    return {key: value for key, value in _RETIRED.get(estimator, {}).items() if key not in present}


def in_present_terms(given: Mapping[str, Any], gone: Collection[str]) -> dict[str, Any]:
    arguments = {key: value for key, value in given.items() if key not in gone}
    if "penalty" not in gone:
        return arguments
    penalty = given.get("penalty", "deprecated")
    if penalty is None:
        arguments |= {"C": math.inf, "l1_ratio": 0.0}
    elif penalty in _L1_RATIOS:
        arguments["l1_ratio"] = _L1_RATIOS[penalty]
    elif penalty not in ("elasticnet", "deprecated"):
        raise ValueError(f"penalty is {penalty}, but it must be l1, l2, elasticnet or null.")
    elif arguments.get("l1_ratio", 0.0) is None:
        arguments["l1_ratio"] = 0.0
    return arguments
