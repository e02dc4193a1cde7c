"""The parts of a locked plan as labelled facts. The one page and the report share them."""

from collections import defaultdict

from planner.core.words import counted
from planner.plan.roster import Entrant, roster
from planner.record.lock import Lock
from planner.report import plan_words
from planner.report.document import Block, Bullets, Fact, Facts, Mark, Paragraph, Text, fact, facts
from planner.report.names import metric_name, planned_test
from planner.report.numbers import level, percent, stated
from planner.report.text import capital, listing, stop


def plan_facts(lock: Lock) -> Facts:
    plan = lock.plan
    return facts(
        _data(lock),
        _features(lock),
        _splits(lock),
        _metric(lock),
        *(_model(lock, entrant) for entrant in roster(plan)),
        fact("Selection", " ".join(plan_words.selection(plan))),
        _test(lock),
        _slices(lock),
        _error_review(lock),
        fact("Success", Mark(plan_words.success_rule(plan, metric_name(plan)), "strong")),
        _reproducibility(lock),
    )


def people(lock: Lock) -> str:
    named = lock.plan.people
    roles = (("Student", named.student), ("Supervisor", named.supervisor))
    return " · ".join(f"{role}: {name}" for role, name in roles if name)


def check_findings(lock: Lock) -> list[Block]:
    """Open warnings first, then those that the author accepts, then notes."""
    groups: dict[str, list[str]] = {"Open warnings": [], "Accepted warnings": [], "Notes": []}
    for finding in lock.content.warnings:
        line = f"{stop(finding.message)} [{finding.code}]"
        if finding.reason:
            groups["Accepted warnings"].append(f"{line} The author's reason: {finding.reason}")
        else:
            groups["Notes" if finding.severity == "note" else "Open warnings"].append(line)
    blocks: list[Block] = []
    if not groups["Open warnings"]:
        unchecked = " The data could not be checked yet." if lock.content.data is None else ""
        blocks.append(Paragraph(f"The plan check left no open warnings.{unchecked}"))
    for title, lines in groups.items():
        if lines:
            blocks += [Paragraph(Mark(title, "strong")), Bullets(tuple(lines))]
    return blocks


def exposure(lock: Lock) -> tuple[str, ...]:
    return tuple(
        ("This study" if seen.own else f'The study "{seen.study}"')
        + f" had already {seen.how} {seen.rows:,} of the evaluation rows when this lock "
        "was written."
        for seen in lock.content.exposure
    )


def versions(libraries: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in libraries.items())


def _data(lock: Lock) -> Fact:
    data, record = lock.plan.data, lock.content.data
    size = f", {counted(record.rows, 'row')}" if record else ""
    positive = f"; the positive class is {data.positive}" if data.positive is not None else ""
    task = f"{capital(data.task)} of {data.target}{positive}."
    lines: list[Text] = [f"{capital(plan_words.data_name(lock.plan))}{size}. {task}"]
    if record and record.classes:
        total = sum(record.class_counts)
        classes = zip(record.classes, record.class_counts, strict=True)
        shares = (f"{name} ({count:,}; {percent(count / total)})" for name, count in classes)
        lines.append(f"Classes: {listing(shares, 30)}.")
    if data.relabel:
        pairs = (f"{old} as {new}" for old, new in data.relabel.items())
        lines.append(f"Labels are read as others: {listing(pairs)}.")
    return fact(
        "Data",
        *lines,
        "Rows with no target are dropped." if data.missing_target == "drop" else None,
        _expectations(lock),
        data.source and stop(f"Source: {data.source}"),
        data.prior_exposure and stop(f"Declared earlier exposure: {data.prior_exposure}"),
    )


def _expectations(lock: Lock) -> str | None:
    pending = lock.plan.data.pending
    if pending is None:
        return None
    expected = [f"at least {counted(pending.min_rows, 'row')}"]
    if pending.max_rows:
        expected.append(f"at most {counted(pending.max_rows, 'row')}")
    if pending.columns:
        expected.append(f"the columns {listing(pending.columns)}")
    if pending.prevalence:
        expected.append(f"a prevalence of {' to '.join(map(level, pending.prevalence))}")
    return f"Expected before the data existed: {'; '.join(expected)}."


def _features(lock: Lock) -> Fact:
    data, record = lock.plan.data, lock.content.data
    used = record.features if record else data.features
    unused = record.unused if record else data.exclude
    return fact(
        "Features",
        f"Used ({len(used):,}): {listing(used)}." if used else "Used: every other column.",
        f"Excluded ({len(unused):,}): {listing(unused)}." if unused else "Excluded: none.",
    )


def _splits(lock: Lock) -> Fact:
    plan, folds = lock.plan, lock.content.folds
    sentences = [f"{capital(plan_words.design(plan))}; seed {plan.seed}."]
    if folds and folds.test_sizes:
        sizes = " to ".join(
            f"{n:,}" for n in sorted({min(folds.test_sizes), max(folds.test_sizes)})
        )
        each = "Each" if len(folds.test_sizes) > 1 else "The"
        sentences.append(f"{each} test part holds {sizes} of {counted(folds.rows, 'row')}.")
    return fact("Splits", " ".join([*sentences, *plan_words.split_rules(lock)]))


def _metric(lock: Lock) -> Fact:
    plan, metric = lock.plan, lock.plan.metric
    secondary = listing(metric_name(plan, name) for name in metric.secondary)
    return fact(
        "Metric",
        f"{capital(metric_name(plan))}. {stop(metric.why)}",
        secondary and f"Secondary: {secondary}.",
        *plan_words.metric_options(plan),
    )


def _model(lock: Lock, entrant: Entrant) -> Fact:
    label, recipe = capital(plan_words.ROLES[entrant.role]), plan_words.recipe(lock.plan, entrant)
    if entrant.model is None:
        return fact(label, stop(capital(recipe)))
    what = f"{entrant.model.name}: {recipe}" if entrant.model.name else recipe
    description = None if entrant.role == "ablation" else entrant.model.description
    return fact(label, stop(what), description, plan_words.search(lock, entrant))


def _test(lock: Lock) -> Fact:
    plan, test = lock.plan, lock.plan.test
    resamples = f", {test.resamples:,} resamples" if test.method == "bootstrap" else ""
    line = f"{capital(planned_test(plan))}{resamples}, two-sided, alpha {stated(test.alpha)}."
    if plan.ablations or plan.baselines.others:
        line += (
            f" Further baselines and ablations get {capital(test.correction)}'s correction "
            "and never change the verdict."
        )
    return fact("Test", line)


def _slices(lock: Lock) -> Fact:
    counts = defaultdict(list)
    for part in lock.content.folds.slices if lock.content.folds else ():
        positives = "" if part.positives is None else f", {part.positives:,} positive"
        counts[part.slicing].append(f"{part.label} ({counted(part.rows, 'row')}{positives})")
    lines = [
        f"{name}, {plan_words.slicing(cut)}"
        + (f": {listing(counts[name], 30)}." if counts[name] else ".")
        for name, cut in lock.plan.slices.items()
    ]
    return fact("Slices", *lines or ["None planned."])


def _error_review(lock: Lock) -> Fact:
    review = lock.plan.error_review
    if review is None:
        return fact("Error review", "None planned.")
    return fact(
        "Error review",
        f"Up to {review.sample:,} of the candidate's errors, sorted into: "
        f"{'; '.join(review.categories)}.",
    )


def _reproducibility(lock: Lock) -> Fact:
    content, section = lock.content, lock.plan.reproducibility
    return fact(
        "Reproducibility",
        section.repository and f"Repository: {section.repository}",
        section.notes,
        f"Files fixed by their digests: {listing(content.code)}." if content.code else None,
        f"Locked with {versions(content.environment)}." if content.environment else None,
    )
