"""These rules tell which hypotheses were registered in time, and which ones a change touches."""

import re
from collections.abc import Iterable, Sequence

from planner.core.descriptions import MAIN
from planner.core.deviations import Deviation
from planner.plan.schema import Plan
from planner.plan.variants import states
from planner.record.lock import Lock, Revision

# What is found in the rows of the top level. A hypothesis with other rows has its own findings.
_OF_THE_ROWS = (
    *("", "rows", "row_order", "values", "column_types", "feature_columns", "bytes"),
    "named_files",
)
_SOURCES = ("file", "files", "folder", "builtin", "generate")
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")


def family_after(earlier: Lock | None, plan: Plan, revision: Revision | None) -> tuple[str, ...]:
    """The family freezes at the first result, so dropping a hypothesis frees no alpha."""
    if earlier and revision and revision.after_results:
        return earlier.experiment.family
    return (MAIN, *(plan.hypotheses or ()))


def adds_hypothesis(change: Deviation) -> bool:
    return change.planned is None and bool(re.fullmatch(r"hypotheses(\.[^.]+)?", change.field))


def touches(deviation: Deviation, name: str, lock: Lock) -> bool:
    """Whatever cannot be shown to spare a hypothesis touches it.

    `lock` is the one before the change or the one after it.
    """
    section, _, rest = deviation.field.partition(".")
    hypotheses, experiment = lock.plan.hypotheses or {}, lock.experiment
    # A declared deviation has its author's words here, and a field that they typed.
    values = deviation.planned, deviation.actual
    if section == "hypotheses" and rest:
        other = rest.partition(".")[0]
        if other == rest and None in values and any(isinstance(each, dict) for each in values):
            return other == name or (deviation.actual is None and other in experiment.family)
        return other == name or other not in hypotheses
    own, compiled = hypotheses.get(name), experiment.hypotheses.get(name, experiment.main)
    is_archived = all(each is None or _DIGEST.fullmatch(str(each)) for each in values)
    if section == "code" and hypotheses and is_archived:
        return compiled.may_read(rest)
    if section == "outputs" and hypotheses and is_archived and name in experiment.hypotheses:
        each = (experiment.evaluations[key] for key in experiment.evaluations_of(name))
        return any(learner.model.outputs == rest for one in each for learner in one.learners)
    if section == "encoder" and hypotheses:
        return compiled.encodes_with(rest)
    if own is None:
        return True
    has_own_rows = own.get("datasets") or any(states(own, f"data.{key}") for key in _SOURCES)
    if section == "data" and rest in _OF_THE_ROWS:
        return not has_own_rows
    return not states(own, deviation.field)


def borne_on(deviation: Deviation, lock: Lock) -> list[str]:
    """These hypotheses' verdicts may depend on it. The one that its field names comes first."""
    experiment = lock.experiment
    touched = [name for name in experiment.hypotheses if touches(deviation, name, lock)]
    section, _, rest = deviation.field.partition(".")
    own = rest.partition(".")[0]
    # A hypothesis that was dropped is no longer in the lock.
    dropped = own == rest and isinstance(deviation.planned, dict)
    named = [own] if section == "hypotheses" and (own in touched or dropped) else []
    # Under `in_order`, a hypothesis is tested only if those before it are supported.
    later = [name for name in experiment.hypotheses if {*experiment.before(name)} & {*touched}]
    return list(dict.fromkeys([*named, *touched, *later]))


def touching(deviations: Iterable[Deviation], name: str, locks: Sequence[Lock]) -> list[Deviation]:
    """Returns the recorded deviations that touch the hypothesis `name`."""
    return [
        deviation
        for deviation in deviations
        if touches(deviation, name, locks[(deviation.version or 0) - 1])
    ]
