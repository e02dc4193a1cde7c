"""What must hold for every entry of the catalogue."""

import json

import pytest
from sklearn.linear_model import Ridge
from sklearn.utils import get_tags

from planner.catalogue.adapters import Dense
from planner.catalogue.build import parts
from planner.catalogue.recipe import Operation
from planner.catalogue.steps import Problem, defaults
from planner.catalogue.table import STEPS
from planner.checks.rules.parameters import value_findings
from planner.targets import TRIVIAL
from tests.support import ROOT

SPARSE_IS_TAGGED = get_tags(Ridge()).input_tags.sparse  # not yet in scikit-learn 1.6.0
ODD_VALUES = [None, True, -1, 1.5, "None", "", [], [[1], "a"], {}, {"a": {"b": 1}}, {None: None}]


@pytest.mark.parametrize(
    ("name", "task"),
    [
        pytest.param(name, task, marks=[pytest.mark.slow] if entry.booster else [])
        for name, entry in STEPS.items()
        for task in ("classification", "regression")
        if entry.path(task)
    ],
)
def test_entry(name, task):
    entry, problem = STEPS[name], Problem(task, 7, ("no", "yes") if task != "regression" else ())
    if entry.kind == "sampler":
        pytest.importorskip("imblearn")
    if entry.booster:
        pytest.importorskip(name)
    *adapters, estimator = parts(Operation(name, {}), problem)
    seeds = {v for k, v in estimator.get_params().items() if k.endswith("random_state")}
    assert seeds <= {7}
    if SPARSE_IS_TAGGED and entry.kind in ("imputer", "transformer", "predictor"):
        expanded = any(isinstance(adapter, Dense) for adapter in adapters)
        assert expanded or get_tags(estimator).input_tags.sparse
    if entry.kind == "predictor" and task == "classification":
        assert hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
    usual = defaults(entry, problem)
    json.dumps(usual, allow_nan=False)
    for key in usual:
        for value in ODD_VALUES:
            for finding in value_findings(name, key, value, "field", problem):
                assert finding.severity == "error" and " 0x" not in finding.message


def test_the_manual_lists_every_step():
    manual = (ROOT / "docs" / "reference" / "models.md").read_text(encoding="utf-8")
    names = [*STEPS, *TRIVIAL]
    assert [name for name in names if f"`{name}`" not in manual] == []
