"""The one page and the report both state a locked plan through these labelled facts."""

from collections import defaultdict

from planner.core.descriptions import DataRecord
from planner.core.digests import short
from planner.core.message import in_edition, say
from planner.core.numbers import level, percent, stated
from planner.core.words import capital, counted, listing, sentences, stop
from planner.data.task import Task
from planner.experiment.hypothesis import Hypothesis
from planner.learners.learner import Learner
from planner.plan.data_schema import Pending
from planner.plan.schema import ErrorReview
from planner.record.lock import FoldsRecord, Lock, LockedEvaluation, ResolvedPlan
from planner.report import forecast_words, plan_words
from planner.report.document import Block, Bullets, Fact, Facts, Mark, Paragraph, Text, fact, facts
from planner.report.plan_words import metric_name, planned_test

NONE_PLANNED = "None planned."
MOST_NAMED = 16


def plan_facts(lock: ResolvedPlan, key: str, *, brief: bool = False) -> Facts:
    """State one hypothesis, or one of its data sets, in the words that were signed.

    The one page is `brief`: it cuts long lists of features short, and has a table of the data sets.
    """
    with in_edition(lock.content.wording):
        return _plan_facts(lock, key, brief)


def _plan_facts(lock: ResolvedPlan, key: str, brief: bool) -> Facts:
    hypothesis, locked = lock.experiment[key], lock.evaluations.get(key, LockedEvaluation())
    sets = lock.experiment.datasets(key)
    success = plan_words.success_rule(hypothesis, metric_name(hypothesis), over_datasets=bool(sets))
    if not sets:
        features = _brief_features if brief else _features
        rows = [_data(hypothesis.task, locked.data), features(hypothesis.task, locked.data)]
    else:
        rows = [] if brief else [_dataset(lock, name, own) for name, own in sets.items()]
    shared_alpha = plan_words.across(lock.experiment, lock.plan.test.alpha) if brief else ""
    return facts(
        *rows,
        _splits(hypothesis, locked.folds, brief),
        _metric(hypothesis),
        *(_model(each, lock) for each in hypothesis.learners),
        fact("Preparation", _preparation(hypothesis) if lock.content.wording > 1 else ""),
        fact("Selection", " ".join(plan_words.selection(hypothesis, locked.folds))),
        fact("Alpha", shared_alpha),
        _test(hypothesis),
        fact("Unit", say("page.unit") if sets else ""),
        _slices(hypothesis.task, locked.folds),
        _error_review(hypothesis.error_review),
        fact("Success", Mark(success, "strong")),
        fact("Enough data?", locked.power.statement if brief and locked.power else ""),
        _reproducibility(lock, brief),
    )


def people(lock: ResolvedPlan) -> str:
    named = lock.plan.people
    roles = (("Student", named.student), ("Supervisor", named.supervisor))
    return " · ".join(f"{role}: {name}" for role, name in roles if name)


def check_findings(lock: ResolvedPlan) -> list[Block]:
    """Open warnings come first, then those that the author accepts, and then notes."""
    groups: dict[str, list[str]] = {"Open warnings": [], "Accepted warnings": [], "Notes": []}
    for finding in lock.content.warnings:
        if finding in lock.accepted:
            continue  # it stands at the top
        line = f"{stop(finding.message)} [{finding.code}]"
        if finding.reason:
            groups["Accepted warnings"].append(
                say("page.accepted", finding=line, reason=finding.reason)
            )
        else:
            groups["Notes" if finding.severity == "note" else "Open warnings"].append(line)
    blocks: list[Block] = []
    if not groups["Open warnings"]:
        unchecked = say("page.unchecked") if "data" in lock.content.pending else ""
        blocks.append(Paragraph(sentences(say("page.no_warnings"), unchecked)))
    for title, lines in groups.items():
        if lines:
            blocks += [Paragraph(Mark(title, "strong")), Bullets(tuple(lines))]
    return blocks


def exposure(lock: Lock) -> tuple[str, ...]:
    lines = []
    for seen in lock.content.exposure:
        code = "page.seen_here" if seen.own else "page.seen_elsewhere"
        lines.append(say(code, study=seen.study, how=seen.how, count=seen.count))
    return tuple(lines)


def versions(libraries: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in libraries.items())


def _dataset(lock: ResolvedPlan, name: str, key: str) -> Fact:
    task, record = lock.experiment[key].task, lock.evaluations[key].data
    said = _data(task, record), _features(task, record)
    return fact(f"Data set {name}", " ".join(str(line) for each in said for line in each.lines))


def _data(task: Task, record: DataRecord | None) -> Fact:
    data = task.data
    size = f", {counted(record.rows, 'row')}" if record else ""
    aim = task.kind.describe_aim(data.target_name, data.positive)
    lines: list[Text] = [f"{capital(task.describe())}{size}. {aim}"]
    if record and record.classes:
        total = sum(record.class_counts) if task.kind.has_classes else record.rows
        classes = zip(record.classes, record.class_counts, strict=True)
        shares = (f"{name} ({count:,}; {percent(count / total)})" for name, count in classes)
        among = " of the training rows" if record.seal else ""
        heading = capital(task.kind.wording.class_plural)
        lines.append(f"{heading}{among}: {listing(shares, 30)}.")
    return fact("Data", *lines, *data_remarks(task, record))


def data_remarks(task: Task, record: DataRecord | None) -> list[str]:
    """These sentences say what is special about the data, beyond its source and its target."""
    data = task.data
    counts = record.class_counts if record else None
    lines: list[str | None] = [*task.kind.remarks(dict(data), counts)]
    if data.seal:
        held = (
            f"The labels of {counted(record.seal.test_rows, 'test row')}"
            if record and record.seal
            else "The test labels"
        )
        promise = f", commitment {short(record.seal.commitment)}" if record and record.seal else ""
        lines.append(say("page.sealed", labels=held, seal=f"{data.seal}{promise}"))
    if data.relabel:
        pairs = (f"{old} as {new}" for old, new in data.relabel.items())
        lines.append(say("page.relabel", pairs=listing(pairs)))
    lines += [
        *forecast_words.on_the_page(task, record),
        say("page.no_target") if data.missing_target == "drop" else None,
        _expectations(data.pending),
        data.source and stop(f"Source: {data.source}"),
        data.prior_exposure and stop(f"Declared earlier exposure: {data.prior_exposure}"),
    ]
    return [line for line in lines if line]


def _expectations(pending: Pending | None) -> str | None:
    if pending is None:
        return None
    expected = [f"at least {counted(pending.min_rows, 'row')}"]
    if pending.max_rows:
        expected.append(f"at most {counted(pending.max_rows, 'row')}")
    if pending.groups:
        expected.append(f"at least {counted(pending.groups, 'group')}")
    if pending.columns:
        expected.append(f"the columns {listing(pending.columns)}")
    if pending.prevalence:
        expected.append(f"a prevalence of {' to '.join(map(level, pending.prevalence))}")
    return say("page.expected", expected="; ".join(expected))


def _features(task: Task, record: DataRecord | None) -> Fact:
    used = record.features if record else task.roles.features
    unused = record.unused if record else task.roles.exclude
    return fact(
        task.kind.wording.inputs_heading,
        f"Used ({len(used):,}): {listing(used)}."
        if used
        else f"Used: {'none' if record else 'every other column'}.",
        f"Excluded ({len(unused):,}): {listing(unused)}." if unused else "Excluded: none.",
    )


def _brief_features(task: Task, record: DataRecord | None) -> Fact:
    used = record.features if record else task.roles.features
    unused = record.unused if record else task.roles.exclude
    said = "None." if record else "Every other column."
    if used:
        said = f"{counted(len(used), 'column')}: {listing(used, MOST_NAMED)}."
    return fact(
        task.kind.wording.inputs_heading,
        said,
        f"Left out: {listing(unused, MOST_NAMED)}." if unused else "",
    )


def _preparation(hypothesis: Hypothesis) -> str:
    steps = (step for each in hypothesis.learners for part in each.parts for step in part.steps)
    is_used = any(step.name == "tabular" for step in steps)
    return say("model.standard_preparation") if is_used else ""


def _splits(hypothesis: Hypothesis, folds: FoldsRecord | None, brief: bool) -> Fact:
    said = [f"{capital(plan_words.design(hypothesis))}; seed {hypothesis.seed}."]
    if folds and folds.test_sizes and (hypothesis.resampling.trains or not brief):
        sizes = " to ".join(
            f"{n:,}" for n in sorted({min(folds.test_sizes), max(folds.test_sizes)})
        )
        each = "Each" if len(folds.test_sizes) > 1 else "The"
        said.append(
            say("page.test_sizes", each=each, sizes=sizes, total=counted(folds.rows, "row"))
        )
    return fact("Splits", sentences(*said, *plan_words.split_rules(hypothesis, folds)))


def _metric(hypothesis: Hypothesis) -> Fact:
    metric = hypothesis.metric
    secondary = listing(metric_name(hypothesis, name) for name in metric.secondary)
    return fact(
        "Metric",
        f"{capital(metric_name(hypothesis))}. {stop(metric.why)}",
        secondary and f"Secondary: {secondary}.",
        *plan_words.metric_options(hypothesis),
    )


def _model(learner: Learner, lock: ResolvedPlan) -> Fact:
    label, what = capital(plan_words.ROLES[learner.role]), learner.describe()
    if learner.role == "trivial":
        return fact(label, stop(capital(what)))
    if "code" in lock.content.pending and any(m.model.pending for m in learner.parts):
        what += ", not written yet"
    if learner.model.name:
        what = f"{learner.model.name}: {what}"
    elif lock.content.wording > 1:
        what = capital(what)
    description = learner.model.description if learner.is_stated else None
    return fact(label, stop(what), description, learner.describe_search())


def _test(hypothesis: Hypothesis) -> Fact:
    test = hypothesis.test
    if not hypothesis.resampling.tests:
        return fact("Test", "None.")
    resamples = f", {test.resamples:,} resamples" if test.method == "bootstrap" else ""
    name = capital(planned_test(hypothesis)) + resamples
    said = [say("page.test", test=name, alpha=stated(test.alpha))]
    if hypothesis.pairs:
        said.append(say("page.halves", pairs=hypothesis.pairs))
    if any(learner.is_secondary for learner in hypothesis.learners):
        said.append(say("page.correction", correction=capital(test.correction)))
    return fact("Test", sentences(*said))


def _slices(task: Task, folds: FoldsRecord | None) -> Fact:
    counts, wording = defaultdict(list), task.kind.wording
    for part in folds.slices if folds else ():
        size = counted(part.rows, "row")
        if part.positives is not None:
            size += f", {counted(part.positives, wording.positive_noun, wording.positive_plural)}"
        counts[part.slicing].append(f"{part.label} ({size})")
    lines = [
        f"{name}, {plan_words.slicing(cut)}"
        + (f": {listing(counts[name], 30)}." if counts[name] else ".")
        for name, cut in task.roles.slices.items()
    ]
    return fact("Slices", *lines or [NONE_PLANNED])


def _error_review(review: ErrorReview | None) -> Fact:
    if review is None:
        return fact("Error review", NONE_PLANNED)
    return fact(
        "Error review",
        say("page.error_review", sample=review.sample, categories="; ".join(review.categories)),
    )


def _reproducibility(lock: ResolvedPlan, brief: bool) -> Fact:
    content, section = lock.content, lock.plan.reproducibility
    hidden = content.supporting if brief else ()
    libraries = {
        name: version for name, version in content.environment.items() if name not in hidden
    }
    return fact(
        "Reproducibility",
        section.repository and f"Repository: {section.repository}",
        section.notes,
        say("page.files", files=listing(content.code)) if content.code else None,
        say("page.versions", versions=versions(libraries)) if libraries else None,
    )
