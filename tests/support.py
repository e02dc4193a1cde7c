"""Small builders that tests of every package share."""

import ctypes
import os
import shutil
from pathlib import Path

import pytest

from planner.experiment.compile import compile_plan
from planner.plan.messages import section_in
from planner.plan.model_schema import Step
from planner.plan.schema import Plan
from planner.targets import target_of

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="needs other people's data in ../shared, which is absent"
)


def tool(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip(f"needs {names[0]}, which is not installed")
    return path


def need_dask():
    if os.name == "nt" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
        pytest.skip("Dask waits without end for the coarse clock of Windows, which Wine lacks")
    return pytest.importorskip("distributed")


def plan_values(**sections):
    """A small valid plan as YAML values. Each keyword replaces one whole section."""
    values = {
        "question": "Does logistic regression beat a stump?",
        "data": {"file": "data.csv", "task": "classification", "target": "y", "positive": "yes"},
        "seed": 1,
        "splits": {"scheme": "kfold", "folds": 3},
        "metric": {"primary": "accuracy", "why": "The classes are even."},
        "candidate": {"steps": ["tabular", "logistic_regression"]},
        "baselines": {
            "trivial": "most_frequent",
            "strong": {"steps": ["tabular", {"decision_tree": {"max_depth": 1}}]},
        },
        "success": {"min_gain": 0.01},
    } | sections
    return _with_quick_test(values)


def _with_quick_test(values):
    """The default `half_samples` takes many more fits. A test that wants it passes `test={}`."""
    splits = values["splits"]
    if values.keys() & {"test", "hypotheses", "datasets"} or not isinstance(splits, dict):
        return values
    over_folds = splits.get("scheme", "kfold") in ("kfold", "leave_one_group_out")
    if over_folds and (splits.get("group") or splits.get("repeats", 1) != 1):
        return values | {"test": {"method": "corrected_t"}}
    return values


def make_plan(**sections):
    return Plan.model_validate(plan_values(**sections))


def kind_with(classes):
    """The kind of target that has these classes, or regression for none."""
    return target_of("classification" if len(classes) else "regression", classes)


def compiled(plan):
    return compile_plan(plan).main


def schema_fields(section=Plan, prefix=""):
    """Every key of the schema as a dotted path, read from the schema itself."""
    for name, field in section.model_fields.items():
        inner = section_in(field.annotation)
        if inner in (None, Step) or name == "threshold":
            yield prefix + name
        else:
            index = {"others": ".0", "ablations": ".0", "slices": ".band"}.get(name, "")
            index = ".0" if name == "choose_from" else index
            yield from schema_fields(inner, f"{prefix}{name}{index}.")
