"""A deviation is a difference between what was registered and what happened."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from planner.core.words import inline

Severity = Literal["major", "minor"]
Moment = Literal["before_approval", "before_any_run", "during_run", "after_results"]
Status = Literal["confirmatory", "unverified", "deviated", "exploratory"]
Category = Literal[
    "mistake", "unforeseen", "data_problem", "new_knowledge", "supervisor_request", "other"
]
Decision = Literal["approved", "changes_requested", "pending", "not_needed"]
POST_HOC = " (post hoc)"
EVERY_FOLD = "a score on every fold"
"""This planned value marks a model that failed. Ledgers hold it, so it cannot change."""
EVERY_HALF = "a score within every half"
"""This one marks a model that failed only within the halves of the test `half_samples`."""
FAILED_MODEL = (EVERY_FOLD, EVERY_HALF)


@dataclass(frozen=True)
class VerdictChange:
    """This is one hypothesis's verdict in the runs before and after a deviation."""

    hypothesis: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Deviation:
    field: str
    """This is a dotted path into the plan, or under `data`, `code`, `environment` or `approval`."""
    planned: Any
    actual: Any
    severity: Severity
    after_results: bool = False
    reason: str = ""
    when: Moment | None = None
    category: Category | None = None
    effect: str = ""
    """This is the author's view of what it does to the result."""
    decision: Decision | None = None
    """This is the supervisor's decision."""
    version: int | None = None
    """This version of the lock introduced it, or was in force."""
    verdict_before: str | None = None
    verdict_after: str | None = None
    """Both are of the hypothesis that it is about, which is the first in `verdicts`."""
    post_hoc: bool = False
    """It is an addition after results, which leaves the registered analysis as it was."""
    revision: bool = False
    """It is an amendment before any result."""
    put_back: bool = False
    """The plan was amended and then restored, with nothing run in between."""
    run_before: int | None = None
    run_after: int | None = None
    verdicts: tuple[VerdictChange, ...] = ()
    """There is one for each hypothesis that it bears on."""

    @property
    def weight(self) -> str:
        if self.put_back:
            return "put back"
        return "post hoc" if self.post_hoc else self.severity

    def __str__(self) -> str:
        field, planned, actual = (inline(spell(v)) for v in (self.field, self.planned, self.actual))
        return f"{field}: planned {planned}, actual {actual} ({self.weight})"


def major(deviations: Iterable[Deviation]) -> list[Deviation]:
    return [deviation for deviation in deviations if deviation.severity == "major"]


def those_that_count(deviations: Iterable[Deviation]) -> tuple[Deviation, ...]:
    """Revisions before any result, additions post hoc and what was put back do not count."""
    return tuple(d for d in deviations if not (d.revision or d.post_hoc or d.put_back))


def by_occasion(deviations: Iterable[Deviation]) -> list[list[Deviation]]:
    """Changes that share their circumstances, as those of one amendment do, form a group."""
    together: dict[Deviation, list[Deviation]] = {}
    for each in deviations:
        shared = replace(each, field="", planned=None, actual=None, severity="minor")
        shared = replace(shared, verdict_before=None, verdict_after=None, verdicts=())
        together.setdefault(shared, []).append(each)
    return list(together.values())


def spell(value: Any) -> str:
    """A value of the plan is written on one line, much as its author would type it."""
    if value is None:
        return "not set"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def assignments(values: dict[str, Any]) -> str:
    return ", ".join(
        f"{key} = {'null' if value is None else spell(value)}" for key, value in values.items()
    )
