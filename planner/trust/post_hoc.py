"""An addition after results is post hoc if it leaves the registered analysis as it was."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from planner.core.descriptions import DataRecord
from planner.core.deviations import Deviation, major
from planner.plan.accepting import is_about_accept
from planner.plan.compare import compare_plans
from planner.plan.schema import Plan
from planner.plan.variants import hypothesis_of, plain_field
from planner.record.history import History
from planner.record.lock import Lock, LockContent
from planner.trust.hypotheses import adds_hypothesis
from planner.trust.put_back import restored_by

_LISTS = ("metric.secondary", "baselines.others", "ablations")
_OPTIONS = {
    "metric.beta": "beta",
    "metric.k": "_k",
    "metric.tokenize": "bleu",
    "metric.max_fpr": "partial",
    "metric.costs": "cost",
    **dict.fromkeys(
        ("metric.code", "metric.total", "metric.name", "metric.higher_is_better"), "own"
    ),
    **dict.fromkeys(("metric.judge", "metric.files", "metric.retries", "metric.on_failure"), "own"),
}
"""A further metric may need these keys. Each value is part of the names of the metrics that do."""
_NEW = re.compile(r"slices\..+|code\..+")
# Such a section stands for one that was inherited, so only what it comes to can be judged.
_OWN_SECTION = re.compile(r"hypotheses\.[^.]+\.(metric|baselines|ablations|slices)(\..+)?")


def with_post_hoc(history: History, later: LockContent) -> LockContent:
    """Mark the changes that only add, and list every part that was not registered.

    The history ends just before `later`.
    """
    revision = later.revision
    if not history.locks or revision is None:
        return later.model_copy(update={"post_hoc": {}})
    changes = [_unmarked(change) for change in revision.changes]
    if restored := restored_by(history, later):
        # A part that was registered, dropped and put back is no addition.
        revision = replace(revision, changes=tuple(changes))
        post_hoc = restored.content.post_hoc
        return later.model_copy(update={"revision": revision, "post_hoc": post_hoc})

    earlier = history.lock
    revised = replace(earlier, content=later)
    is_late = revision.kind == "amendment" and revision.after_results
    for index, change in enumerate(changes):
        # An answer moves no number, so the change that raised the finding decides the status.
        if is_late and _answers_new_finding(change, earlier, later):
            changes[index] = replace(change, severity="minor", post_hoc=True)
    major_changes = [change for change in major(changes) if not adds_hypothesis(change)]
    only_adds = is_late and _all_add(major_changes) and _keeps_all(earlier, later)

    post_hoc = {}
    for name in revised.experiment.hypotheses:
        if name not in earlier.experiment.hypotheses:
            continue
        if only_adds:
            fields = _unregistered_parts(earlier, revised, name)
        else:
            fields = _parts_still_post_hoc(earlier, revised, name)
        if fields:
            post_hoc[name] = fields

    if only_adds and _files_are_explained(major_changes, earlier, revised):
        for index, change in enumerate(changes):
            if change in major_changes:
                changes[index] = replace(change, severity="minor", post_hoc=True)
    revision = replace(revision, changes=tuple(changes))
    return later.model_copy(update={"revision": revision, "post_hoc": post_hoc})


def _unmarked(change: Deviation) -> Deviation:
    """A change that was marked as post hoc is judged afresh, as the major change that it was."""
    return replace(change, severity="major", post_hoc=False) if change.post_hoc else change


def _all_add(changes: Sequence[Deviation]) -> bool:
    return all(_adds(change) for change in changes if not _OWN_SECTION.fullmatch(change.field))


def _unregistered_parts(earlier: Lock, revised: Lock, name: str) -> tuple[str, ...]:
    """Return the fields of the parts that the hypothesis lacked, or had only post hoc."""
    old, new = earlier.experiment.hypotheses[name], revised.experiment.hypotheses[name]
    registered = [part for field, part in old.addable_parts() if field not in old.post_hoc]
    parts = dict(new.addable_parts())
    return tuple(field for field, part in parts.items() if part not in registered)


def _parts_still_post_hoc(earlier: Lock, revised: Lock, name: str) -> tuple[str, ...]:
    """Return the fields that stay post hoc through a revision that is no mere addition."""
    old, new = earlier.experiment.hypotheses[name], revised.experiment.hypotheses[name]
    fields = [field for field in dict(new.addable_parts()) if field in old.post_hoc]
    if old.criterion != new.criterion:
        # A criterion that was itself changed is about the slices that it then had.
        fields = [field for field in fields if not field.startswith("slices.")]
    return tuple(fields)


def _files_are_explained(changes: Sequence[Deviation], earlier: Lock, revised: Lock) -> bool:
    """A new file changes what the code does, unless a new model, metric or question brings it."""
    paths = [each.field.removeprefix("code.") for each in changes if each.field.startswith("code.")]
    if any(
        each.calls_with(path) for each in earlier.experiment.hypotheses.values() for path in paths
    ):
        return False  # A registered system would be called anew, and so get a second chance.
    for _, change in _by_evaluation(earlier, revised.content):
        if change.field in ("baselines.others", "metric.code"):
            return True
    known = earlier.experiment.hypotheses
    added = [each for name, each in revised.experiment.hypotheses.items() if name not in known]
    return all(any(hypothesis.may_read(path) for hypothesis in added) for path in paths)


def _answers_new_finding(change: Deviation, earlier: Lock, later: LockContent) -> bool:
    """Tell whether the change is a new entry of `accept`, for a finding that is new as well."""
    if not (earlier.rules.forgives_answers_to_findings and is_about_accept(change.field)):
        return False
    raised = {finding.code for finding in earlier.content.warnings}
    # A finding that only warned before, and blocks now, could not be left unanswered.
    raised -= {finding.code for finding in later.warnings if finding.blocks}
    return change.planned is None and change.field.removeprefix("accept.") not in raised


def _adds(change: Deviation) -> bool:
    field = plain_field(change.field)
    if field in _LISTS:
        return all(entry in (change.actual or ()) for entry in change.planned or ())
    if change.planned is not None:
        return False
    if field.startswith("slices.") and not isinstance(change.actual, dict):
        return False  # This is a new key of a slice that was there already.
    return field in _OPTIONS or bool(_NEW.fullmatch(field))


def _by_evaluation(earlier: Lock, later: LockContent) -> Iterator[tuple[Plan, Deviation]]:
    """Yield each major change in an evaluation's resolved plan, with its earlier plan."""
    plans = {scope.key: plan for scope, plan in later.plan.plain_plans()}
    for scope, old_plan in earlier.plan.plain_plans():
        new_plan = plans[scope.key].written_out() if scope.key in plans else {}
        for change in major(compare_plans(old_plan.written_out(), new_plan)):
            if not is_about_accept(change.field):  # It holds for the whole plan.
                yield old_plan, change


def _keeps_all(earlier: Lock, later: LockContent) -> bool:
    """Tell whether every evaluation keeps its registered parts and its rows.

    Resolved plans are compared, since a hypothesis inherits keys and a model claims columns.
    """
    for old_plan, change in _by_evaluation(earlier, later):
        if not _adds(change):
            return False
        if change.field in _OPTIONS and _OPTIONS[change.field] in old_plan.metric.primary:
            return False  # The primary metric reads this key too.
    for key, new in later.evaluations.items():
        if hypothesis_of(key) in earlier.experiment.hypotheses:
            old = earlier.evaluations.get(key, new)
            if not _keeps_rows(old.data, new.data):
                return False
    return True


def _keeps_rows(old: DataRecord | None, new: DataRecord | None) -> bool:
    """An addition may bring a column into use, and leaves the others as they were."""
    if old is None or new is None:
        return old is new
    kept = {column.digest for column in old.columns} <= {column.digest for column in new.columns}
    return kept and (old.features, old.seal) == (new.features, new.seal)
