"""The checklist answers a reviewer's questions from the record, where the record knows."""

from planner.core.numbers import level
from planner.core.words import capital, capital_name, counted, listing, stop
from planner.report import plan_words
from planner.report.document import Mark, Section, Table, Text, text_columns
from planner.report.plan_facts import versions
from planner.report.prose import name_of_test
from planner.report.sections.methods import budgets
from planner.report.sections.record import hardware
from planner.trust.results import EvaluationResult

_LEFT_OPEN = (
    "Which population should the result hold for, and do these rows represent it?",
    "How were the rows collected and labelled, and may they be shared?",
    "Is the strong baseline the best that a practitioner would use?",
    "Did anything outside this record, such as a private trial, shape the plan?",
)


def checklist_section(result: EvaluationResult) -> Section:
    rows: list[tuple[Text, ...]] = [*_design(result), *_evidence(result)]
    left_open = list(_LEFT_OPEN)
    left_open.insert(2, result.hypothesis.task.kind.wording.on_leakage)
    rows += [(question, Mark("For the author to answer.", "muted"), "") for question in left_open]
    table = Table(
        "checklist",
        "A reviewer's checklist.",
        text_columns("Question", "Answer", "REFORMS"),
        tuple(rows),
        "The last column gives the item of the REFORMS checklist that the answer covers in full.",
    )
    return Section("Reviewer's checklist", (table,), folded=True)


def _design(result: EvaluationResult) -> list[tuple[str, str, str]]:
    lock, hypothesis, verdict = result.run.written_lock, result.hypothesis, result.verdict
    learners = hypothesis.learners
    models = " ".join(stop(f"{e.name}: {e.describe()}") for e in learners)
    searches = [f"{e.name}: {e.describe_search()}" for e in hypothesis.stated]
    baselines = (
        f"{e.name} ({plan_words.ROLES[e.role]})"
        for e in learners
        if e.role not in ("candidate", "ablation")
    )
    splits = [f"{capital(plan_words.design(hypothesis))}; seed {hypothesis.seed}."]
    choice = [
        "Every model that this lock names is reported.",
        *plan_words.selection(hypothesis, result.locked.folds),
    ]
    if lock.version > 1 or any(entry.event == "explored" for entry in result.run.state.log):
        choice.append("Earlier drafts or locks may have named others; see History.")
    # An item's number claims a full answer, which the record lacks for a model it cannot read.
    readable = all(learner.transparent for learner in hypothesis.learners)
    if not readable:
        models += " For the author: describe what the record cannot see."
    measured = capital_name(verdict.metric_label)
    if hypothesis.task.data.target_name:
        measured += f" {hypothesis.task.kind.wording.measured} {hypothesis.task.data.target_name}"
    rows = [
        ("What was measured, and on what?", f"{measured}, on {hypothesis.task.describe()}.", ""),
        ("How many rows, and of which classes?", _sample(result), "3e"),
        ("What is missing, by class?", _missing(result), "3f"),
    ]
    if not hypothesis.resampling.trains:
        return [*rows, ("Which systems were compared?", models, "")]
    return [
        *rows,
        ("Which models were trained?", models, "5a" if readable else ""),
        ("Against which baselines?", f"{listing(baselines)}.", ""),
        (
            "How were the rows split?",
            " ".join(splits + plan_words.split_rules(hypothesis, result.locked.folds)),
            "5c",
        ),
        ("How was the reported model selected?", " ".join(choice), "5d" if readable else ""),
        ("How were settings tuned?", " ".join(searches), "5e" if readable else ""),
        ("Were both models tuned equally?", budgets(result), ""),
        ("Did test rows stay untouched?", _untouched(result), ""),
    ]


def _evidence(result: EvaluationResult) -> list[tuple[str, str, str]]:
    hypothesis, comparison = result.hypothesis, result.verdict.comparison
    environment = result.run.environment
    gain, interval = hypothesis.scale(result.verdict).effect(comparison.gain, comparison.interval)
    flagged = [f.code for f in result.lock.content.warnings if f.field.startswith("metric")]
    doubt = f" The plan check raised {listing(flagged)}; see Warnings." if flagged else ""
    outside = " Models trained elsewhere are not refitted." if _outside(result) else ""
    rerun = hypothesis.task.kind.wording.rerun.format(outside=outside)
    return [
        (
            "How uncertain is the result?",
            f"The gain is {gain}, and its {level(comparison.level)} interval is {interval} "
            f"({name_of_test(comparison)}).",
            "7b" if comparison.interval else "",
        ),
        ("Does the metric fit?", f"The author's reason: {stop(hypothesis.metric.why)}{doubt}", ""),
        (
            "On what hardware and software?",
            f"{hardware(environment)}; {environment.platform}; {versions(environment.versions)}.",
            "" if outside else "2c",
        ),
        (
            "How is it run?",
            "Install these versions, and use the commands under Environment and rerun.",
            "" if outside else "2d",
        ),
        (
            "Does one command reproduce it?",
            rerun,
            "" if outside else "2e",
        ),
    ]


def _sample(result: EvaluationResult) -> str:
    record = result.locked.data
    used = f"This run used {counted(result.verdict.rows, 'row')}"
    if record is None:
        return f"{used}."
    counts = (
        f'{n:,} of {result.observations.kind.wording.class_noun} "{name}"'
        for name, n in zip(record.classes, record.class_counts, strict=False)
    )
    classes = f" The data holds {listing(counts, 30)}." if record.classes else ""
    return f"{used} of {record.rows:,}.{classes}"


def _missing(result: EvaluationResult) -> str:
    record = result.locked.data
    if record is None:
        return "Not on record."
    gaps = [column.name for column in record.columns if any(column.missing)]
    return (
        f"Values of {listing(gaps, 30)}; see the table of missing values." if gaps else "Nothing."
    )


def _outside(result: EvaluationResult) -> list[str]:
    return [learner.name for learner in result.hypothesis.learners if not learner.fitted_here]


def _untouched(result: EvaluationResult) -> str:
    hypothesis = result.hypothesis
    lines = ["The tool fitted and tuned each model that it ran on training rows only."]
    if outside := _outside(result):
        lines.append(f"It cannot see how {listing(outside)} came to be trained.")
    if result.lock.content.code:
        lines.append("It does not check what the author's code reads by an absolute path.")
    if hypothesis.task.data.prior_exposure:
        lines.append(
            stop(f"The author declares earlier exposure: {hypothesis.task.data.prior_exposure}")
        )
    return " ".join([*lines, *map(stop, result.parent.status_reasons)])
