"""A draft is resolved into all that a lock holds, and every finding is gathered on the way."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from planner.checks import row_needs
from planner.checks.across import across_findings, on_its_own
from planner.checks.calls import call_findings
from planner.checks.own_code import labels_only
from planner.checks.rules.run import rule_findings
from planner.checks.run import run_checks
from planner.checks.seeds import random_code
from planner.core.descriptions import MAIN, DataRecord, EncoderPin, ModelRecord
from planner.core.digests import digest
from planner.core.environment import all_versions, only_supporting
from planner.core.errors import PlanError
from planner.core.findings import Finding, error, note, unanswered
from planner.core.folds import Folds
from planner.core.predictions import Observations
from planner.core.rules import TODAY, Rules
from planner.core.wording import page
from planner.data.dataset import Dataset
from planner.data.named_files import listing_of
from planner.data.observations import slice_counts
from planner.data.redaction import Redactor
from planner.data.task import Task
from planner.experiment.compile import compile_plan
from planner.experiment.experiment import Experiment
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.power import Outlook, planned_power
from planner.plan.accepting import with_reasons
from planner.plan.default_tests import ON_SMALL_HALVES, DefaultTests
from planner.plan.draft import Draft, can_wait
from planner.plan.schema import Plan
from planner.plan.variants import gathered, plain_field
from planner.record import contents, tables
from planner.record.lock import (
    FoldsRecord,
    LockedEvaluation,
    PendingPart,
    ResolvedContent,
)
from planner.record.machine import installed_versions
from planner.record.student_code import Code, collect_code, unarchived
from planner.study.locking.outputs import pin_outputs, with_digests
from planner.study.locking.pinning import lacking_prefixes, mismatches, pin_encoders

Splitter = Callable[[str, Hypothesis, Dataset], Folds]
"""A splitter takes the evaluation's key first."""

_READ_WITH = tuple(f"splits.{key}" for key in ("group", "column", "train", "validation", "test"))
ROWS_SEEN = "history.rows_seen"
SIMILAR_ROWS = "history.similar_rows"
"""These two are raised from the record and the journal, after all that is found here."""


@dataclass(frozen=True, eq=False)
class PreparedRows:
    """This is the data with all that follows from it."""

    dataset: Dataset
    described: DataRecord
    folds: Folds
    observations: Observations

    @property
    def all_groups(self) -> int | None:
        """This counts the plan's groups in all the data, with those that are set aside."""
        return None if self.dataset.groups is None else len(np.unique(self.dataset.groups))


@dataclass(frozen=True, eq=False)
class Prepared:
    plan: Plan
    experiment: Experiment
    pending: tuple[PendingPart, ...]
    code: Code
    models: dict[str, dict[str, ModelRecord]]
    rows: dict[str, PreparedRows]
    """The rows go by evaluation, as `models` do. There are none while the data is pending."""
    findings: tuple[Finding, ...] = ()
    encoders: tuple[EncoderPin, ...] = ()

    def outlooks(self) -> dict[str, Outlook]:
        """Say what each hypothesis can detect. One over several data sets is left out."""
        found = {}
        for key, hypothesis in self.experiment.evaluations.items():
            if key in self.experiment.hypotheses:
                rows = self.rows.get(key)
                known = (rows.observations, rows.folds) if rows else (None, None)
                found[key] = planned_power(hypothesis, *known)
        return found

    def resolved(self, rules: Rules) -> tuple[ResolvedContent, dict[str, bytes]]:
        """Give what a lock would fix, and the files that it refers to by digest."""
        digests = self.code.digests(rules)
        files = {contents.code_name(p, digests[p]): self.code.files[p] for p in digests}
        evaluations = {key: LockedEvaluation(models=models) for key, models in self.models.items()}
        for key, rows in self.rows.items():
            folds = _store_rows(self.experiment.evaluations[key].task, rows, files)
            evaluations[key] = LockedEvaluation(rows.described, folds, self.models[key])
        for key, outlook in self.outlooks().items():
            evaluations[key] = replace(evaluations[key], power=outlook.power)
        # The lock lists the slices by name, so a finding may name them too.
        sliced = [each.folds.slices for each in evaluations.values() if each.folds]
        public = [part.label for parts in sliced for part in parts]
        redactor = Redactor((rows.dataset for rows in self.rows.values()), public)
        libraries = sorted({*self.code.libraries, *self.experiment.libraries()})
        content = ResolvedContent(
            rules=rules.number,
            wording=page.EDITION,
            plan=self.plan,
            family=self.experiment.family,
            # Line numbers move with every comment, and must not move the lock's id.
            warnings=tuple(redactor.finding(replace(f, place="")) for f in self.findings),
            evaluations=evaluations,
            code=digests,
            encoders=self.encoders,
            pending=self.pending,
            # As they are now, since a library may have been upgraded under a running notebook.
            environment=installed_versions(all_versions(*libraries)),
            supporting=only_supporting(*libraries),
        )
        return content, files


def prepare(
    draft: Draft,
    folder: Path,
    pending: Collection[PendingPart],
    *,
    split: Splitter = lambda _, hypothesis, dataset: hypothesis.folds(dataset),
    earlier: Mapping[str, DataRecord | None] | None = None,
    advise: Literal["never", "always", "with_time"] = "always",
    rules: Rules = TODAY,
    family: Sequence[str] = (),
    pins: Collection[EncoderPin] = (),
) -> Prepared:
    """Raise PlanError with every finding, if any of them is an error.

    Features keep the order that they had in `earlier`, since a forest depends on it.
    """
    draft = draft.under(draft.defaults.under(rules))
    plan = draft.nearest_plan
    if plan is None:
        raise PlanError(draft.problems)
    # A plan that lost a key is not the author's: only its unknown names are worth a word.
    whole = all(map(can_wait, draft.problems))
    faults = [problem for problem in draft.problems if problem.code != "plan.unfinished"]
    lacks_target = any(plain_field(problem.field) == "data.target" for problem in draft.problems)
    readable = not (lacks_target or any(map(_touches_data, faults)))
    own: list[tuple[str, Iterable[Finding]]] = []
    experiment = compile_plan(plan, family).under(rules)
    evaluations, rows, asked = experiment.evaluations, {}, {}
    datasets: dict[str, Dataset] = {}
    models: dict[str, dict[str, ModelRecord]] = {}
    for key, each in evaluations.items() if readable and "data" not in pending else ():
        listed = each.task.roles.features and "*" not in "".join(each.task.roles.features)
        known = earlier.get(key) if earlier and not listed else None
        # Hypotheses with the same task share one table.
        asked[key] = each.task, known
        same = next((datasets[other] for other in datasets if asked[other] == asked[key]), None)
        try:
            datasets[key] = same or each.task.read(folder, known)
            own.append((key, datasets[key].findings))
        except PlanError as problem:
            own.append((key, problem.findings))
    if len({each.seal and each.seal.commitment for each in datasets.values()}) > 1:
        message = "One release must serve the whole plan, and its parts differ in data.seal."
        fix = "Test every hypothesis on the same sealed rows, or move some to a plan of their own."
        own.append((MAIN, [error("data.seal", "data.seal", message, fix)]))
    code = collect_code(experiment, folder, with_pending="code" not in pending)
    own.append((MAIN, [*code.problems, *unarchived(code, folder)]))
    for key, each in evaluations.items():
        dataset = datasets.get(key)
        can_halve = partial(row_needs.can_halve, each, dataset) if whole and dataset else None
        own.append((key, rule_findings(each, dataset, can_halve)))
        try:
            if whole and dataset:
                folds, observations = split(key, each, dataset), each.task.observations(dataset)
                rows[key] = PreparedRows(
                    dataset, each.task.fingerprint(dataset), folds, observations
                )
        except PlanError as problem:
            own.append((key, problem.findings))
    digests: dict[str, dict[str, str]] = {}
    for key, dataset in datasets.items():
        if whole and dataset.items and not faults and not _errors(dict(own).get(key, ())):
            digests[key], about_outputs = pin_outputs(evaluations[key], dataset.items, folder)
            own.append((key, about_outputs))
    if whole and rules.tests_by_halves and draft.values is not None:
        # Only the rows show whether they can be halved. Where not, all is done again without.
        instead = _defaults_instead(experiment, datasets, rows)
        draft = replace(draft.under(DefaultTests(instead=instead)), values=None)
        if draft.nearest_plan != plan:
            return prepare(
                draft,
                folder,
                pending,
                split=split,
                earlier=earlier,
                advise=advise,
                rules=rules,
                family=family,
                pins=pins,
            )
    for key, test in draft.defaults.instead.items():
        if test == ON_SMALL_HALVES == evaluations[key].test.method:
            grouped = evaluations[key].resampling.group is not None
            own.append((key, [row_needs.fallback_finding(grouped=grouped)]))
    found = _said_once(experiment, own) + list(across_findings(experiment, datasets))
    encoders: tuple[EncoderPin, ...] = ()
    try:
        encoders = pin_encoders(experiment, folder, pins) if whole and not _errors(found) else ()
    except PlanError as problem:
        found += problem.findings
    for key, dataset in datasets.items() if encoders else ():
        found += mismatches(evaluations[key], dataset, encoders)
    if not whole:
        found = [f for f in found if f.code.startswith("name.") or f.code.endswith("missing")]
    elif not _errors(found):
        for key, each in evaluations.items():
            models[key] = with_digests(each.model_records(), digests.get(key, {}))
        if advise != "never":
            advice, timed = [], advise == "with_time"
            for key, each in evaluations.items():
                split_rows, scored = (
                    (rows[key].folds, rows[key].observations) if rows else (None, None)
                )
                said = run_checks(each, datasets.get(key), split_rows, scored, timed=timed)
                said += lacking_prefixes(each, encoders, folder)
                said += random_code(each, split_rows, code.files) if split_rows else ()
                said += labels_only(each, code.files)
                said += call_findings(each, split_rows, code.files)
                advice.append((key, on_its_own(experiment, key, said)))
            found += _said_once(experiment, advice)
            found += _unused_accepts(plan, found)
    # A file that is still a TODO mark is not missing as well.
    marks = [problem.field for problem in draft.problems if problem.code == "plan.unfinished"]
    found = [finding for finding in found if not _is_marked_file(finding, marks)]
    findings = gravest_first((*draft.problems, *draft.located(answered(found, plan, rules))))
    if _errors(findings):
        raise PlanError(findings)
    return Prepared(
        plan, experiment, tuple(sorted(pending)), code, models, rows, tuple(findings), encoders
    )


def _defaults_instead(
    experiment: Experiment, datasets: Mapping[str, Dataset], rows: Mapping[str, PreparedRows]
) -> dict[str, str]:
    instead = {}
    for name, hypothesis in experiment.hypotheses.items():
        if name in datasets:
            folds = rows[name].folds if name in rows else None
            if test := row_needs.default_instead(hypothesis, datasets[name], folds):
                instead[name] = test
    return instead


def _said_once(
    experiment: Experiment, found: Iterable[tuple[str, Iterable[Finding]]]
) -> list[Finding]:
    """The findings come by the key of their evaluation."""
    scoped = ((experiment.scopes[key], finding) for key, each in found for finding in each)
    return gathered(scoped, len(experiment.evaluations))


def _errors(findings: Iterable[Finding]) -> bool:
    return any(finding.severity == "error" for finding in findings)


def _is_marked_file(finding: Finding, marks: Sequence[str]) -> bool:
    return finding.code == "data.file_missing" and any(
        f"{mark}.".startswith(f"{finding.field}.") for mark in marks
    )


def _touches_data(problem: Finding) -> bool:
    field = plain_field(problem.field)
    return field.split(".")[0] in ("data", "datasets") or field.startswith(_READ_WITH)


def answered(findings: Iterable[Finding], plan: Plan, rules: Rules) -> list[Finding]:
    """Findings get the plan's reasons. None blocks a study that was locked before any could."""
    if not rules.findings_block:
        findings = [replace(finding, blocks=False) for finding in findings]
    return with_reasons(findings, plan.accept)


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    def rank(finding: Finding) -> tuple[int, bool]:
        return ("error", "warning", "note").index(finding.severity), not unanswered([finding])

    return sorted(findings, key=rank)


def _unused_accepts(plan: Plan, findings: list[Finding]) -> list[Finding]:
    raised = {finding.code for finding in findings} | {ROWS_SEEN, SIMILAR_ROWS}
    return [
        note("plan.unused_accept", f"accept.{code}", f"accept names {code}, which is not raised.")
        for code in plan.accept
        if code not in raised
    ]


def _store_rows(task: Task, rows: PreparedRows, files: dict[str, bytes]) -> FoldsRecord:
    folds, observations, used = rows.folds, rows.observations, rows.folds.used_rows
    stored_folds, stored_observations = (
        tables.encode_folds(folds),
        tables.encode_observations(observations),
    )
    described = FoldsRecord(
        digest=digest(stored_folds),
        cases_digest=digest(stored_observations),
        rows=len(used),
        development_rows=len(task.divide(rows.dataset).development),
        groups=None if observations.groups is None else len(np.unique(observations.groups[used])),
        all_groups=rows.all_groups,
        test_sizes=tuple(len(fold.split.test) for fold in folds.outer),
        names=task.roles.public_fold_names([fold.name for fold in folds.outer if fold.name]),
        group_example=task.group_example(rows.dataset),
        inner_folds=len(folds.outer[0].inner),
        class_counts=observations.kind.counts(observations.truth[used]),
        slices=slice_counts(observations, folds.tested_rows),
    )
    files[contents.folds_name(described.digest)] = stored_folds
    files[contents.cases_name(described.cases_digest)] = stored_observations
    if listing := rows.described.files_digest:
        files[contents.listing_name(listing)] = listing_of(rows.dataset.files)
    return described
