"""This is what `init` takes from Python alone, and how a plan is read before it is written."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sklearn.base import is_classifier, is_regressor

from planner.core.errors import InputError, PlanError
from planner.data.dataset import Dataset
from planner.experiment.compile import compile_plan
from planner.experiment.hypothesis import Hypothesis
from planner.plan import yaml_text
from planner.plan.draft import load_draft
from planner.plan.schema import Plan
from planner.plan.variants import Values
from planner.study.notebook.merging import plain
from planner.study.notebook.sameness import is_estimator

ROLES = {"candidate": "the candidate", "strong": "the strong baseline"}


@dataclass(frozen=True, eq=False)
class FromPython:
    candidate: Any = None
    strong: Any = None
    plan: Any = None
    frame: Any = None

    @property
    def estimators(self) -> dict[str, Any]:
        both = {"candidate": self.candidate, "strong": self.strong}
        return {key: each for key, each in both.items() if each is not None}

    @property
    def sections(self) -> Values:
        if not isinstance(self.plan, dict | None):
            raise InputError('plan takes a dictionary, such as {"seed": 7}.\nGive a path as out.')
        sections: Values = plain(self.plan or {})
        return sections

    def stated(self, section: str, key: str) -> Any:
        own = self.sections.get(section)
        return own.get(key) if isinstance(own, dict) else None

    @property
    def task(self) -> str | None:
        """A regressor shows that a target of a few whole numbers is a quantity."""
        if task := self.stated("data", "task"):
            return str(task)
        for each in filter(is_estimator, self.estimators.values()):
            try:
                if is_classifier(each) or is_regressor(each):
                    return "classification" if is_classifier(each) else "regression"
            except AttributeError:
                continue  # It has none of scikit-learn's tags.
        return None

    @property
    def index_names(self) -> list[str]:
        """These are saved as columns, although a model never had them."""
        if self.frame is None:
            return []
        return [str(n) for n in self.frame.index.names if n is not None and n not in self.frame]


def validated(values: Values) -> Plan | None:
    """The marks that are still to be replaced are no fault."""
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "plan.yaml")).write_text(yaml_text.dump(values), "utf-8")
        draft = load_draft(copy, "plan")
    if faults := [each for each in draft.problems if each.code != "plan.unfinished"]:
        raise PlanError(replace(each, place="") for each in faults)
    return draft.nearest_plan


def read(values: Values, path: Path) -> tuple[Hypothesis, Dataset]:
    """This reads the data as a run of the plan at `path` would."""
    plan = validated(values)
    if plan is None or plan.datasets or not plan.data.paths:
        raise InputError("An estimator needs one data set.\nGive init a DataFrame or a file.")
    hypothesis = compile_plan(plan).main
    path.parent.mkdir(parents=True, exist_ok=True)  # `../data` has to pass through it.
    return hypothesis, hypothesis.task.read(path.parent)
