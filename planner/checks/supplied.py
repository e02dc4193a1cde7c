"""These checks ask whether a model that is a column has the answers that the plan will score."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from planner.checks.context import DataContext
from planner.core.findings import Finding, blocking, error, note, warning
from planner.core.words import counted, listed
from planner.data.answers import ColumnAnswers
from planner.data.reading.grid import as_yaml, quoted
from planner.experiment.thresholds import fixed_threshold
from planner.learners.learner import Learner

_COARSE = 10
_MOST_ADVISED = 12


def answers(context: DataContext) -> Iterator[Finding]:
    hypothesis = context.hypothesis
    for learner in hypothesis.learners:
        if (given := context.dataset.answers.get(learner.field)) is None:
            continue
        tunes = given.scores is not None and hypothesis.selection.tunes_threshold
        tunes = tunes and learner.model.threshold is None
        if refusal := given.refusal(context.folds, with_inner=tunes):
            yield refusal
        elif given.classes:
            yield from _punctuated(context, learner, given)
            yield from _unread(context, learner, given)
            yield from _invalid(context, learner, given)
            yield from _metrics(context, learner, given)
            yield from _threshold(context, learner, given)


def tied_items(context: DataContext) -> Iterator[Finding]:
    """This check looks at each system's scale, and never at which of them is ahead."""
    hypothesis = context.hypothesis
    if hypothesis.resampling.trains or hypothesis.test.method != "wilcoxon":
        return
    given = context.dataset.answers.get(hypothesis.candidate.field)
    if given and (count := len(np.unique(given.predicted[context.tested]))) <= _COARSE:
        message = (
            f"The scores take only {counted(count, 'value')}, so many items will tie. Wilcoxon's "
            "test goes by their ranks, while the claim is about the mean gain."
        )
        yield warning("test.tied_items", "test.method", message, "Use paired_t or bootstrap.")


def _punctuated(context: DataContext, learner: Learner, given: ColumnAnswers) -> Iterator[Finding]:
    if given.punctuated is None or not len(rows := np.flatnonzero(given.punctuated)):
        return
    cell, label = given.cells.cell_at(rows[0]), given.classes[given.predicted[rows[0]]]
    message = (
        f"{learner.name} has {counted(len(rows), 'answer')} with punctuation around a class. "
        f"Each is read as that class, so {quoted(cell)} is {quoted(label)}."
    )
    yield note("model.punctuated_answers", f"{learner.field}.column", message)


def _unread(context: DataContext, learner: Learner, given: ColumnAnswers) -> Iterator[Finding]:
    """Only the student knows whether "The answer is C" should count as C, or as a failure."""
    rows = given.unanswered(context.folds, with_inner=False)
    counts = Counter(map(given.cells.cell_at, rows))
    # The class A is not the article in "a guess", but the class "positive" may open a sentence.
    patterns = {
        label: re.compile(rf"(?<![\w+#-]){re.escape(label)}(?![\w+#-])", re.I if label[1:] else 0)
        for label in given.classes
    }
    meant = {}
    for cell, _ in counts.most_common():
        named = [label for label, pattern in patterns.items() if pattern.search(cell)]
        if len(named) == 1:
            meant[cell] = named[0]
    if not meant:
        return
    total, first = sum(counts[cell] for cell in meant), next(iter(meant))
    message = (
        f"{learner.name} has {counted(total, 'answer')} that name a class among other words, such "
        f"as {quoted(first)}. Each would count as wrong, even where that class is right."
    )
    if len(meant) <= _MOST_ADVISED and max(map(len, meant)) <= 40:
        relabel = context.hypothesis.task.data.relabel | meant
        fix = f"If they mean that class, set data.relabel: {as_yaml(relabel)}."
    else:
        fix = "If they mean that class, put the class alone into a column, and name that column."
    fix += " If the form of the answer is part of the task, say so under accept."
    yield blocking("model.unread_answers", f"{learner.field}.column", message, fix)


def _invalid(context: DataContext, learner: Learner, given: ColumnAnswers) -> Iterator[Finding]:
    if not len(rows := given.unanswered(context.folds, with_inner=False)):
        return
    counts = Counter(map(given.cells.cell_at, rows))
    commonest = [
        f"{quoted(cell) if cell else 'an empty cell'} ({count:,})"
        for cell, count in counts.most_common()
    ]
    message = (
        f"{learner.name} has {counted(len(rows), 'invalid answer')} in {len(context.tested):,} "
        f"test rows, which count as wrong: {listed(commonest)}."
    )
    fix = "If one is another spelling of a class, name it under data.relabel."
    yield warning("model.invalid_answers", f"{learner.field}.invalid", message, fix)


def _metrics(context: DataContext, learner: Learner, given: ColumnAnswers) -> Iterator[Finding]:
    hypothesis, column = context.hypothesis, f'Column "{given.stated.column}"'
    field, named = f"{learner.field}.column", (hypothesis.metric.primary,)
    made = given.on(context.folds, with_inner=False).test[0]
    has_cut = fixed_threshold(hypothesis, learner) or hypothesis.selection.tunes_threshold
    for name in (*named, *hypothesis.metric.secondary):
        metric = hypothesis.measure(given.classes, name)
        uncut = given.scores is not None and not (given.probabilistic or has_cut)
        if metric.needs == "label" and uncut:
            message = (
                f"{column} holds scores that are no probabilities, and {name} needs to know "
                "from which score a row is flagged."
            )
            fix = f"Set {learner.field}.threshold, in the column's own units."
            yield error("model.column_threshold", field, message, fix)
            return
        if lack := metric.lack(made):
            message = f"{column} holds no {lack}, which {name} needs."
            fix = "Use a metric of predicted classes, or name another column."
            if given.scores is not None:
                fix = "Give probabilities from 0 to 1, or use a ranking metric such as roc_auc."
            if name in named:
                yield error("model.no_probabilities", field, message, fix)
            else:
                yield warning("model.secondary_undefined", field, message, fix)


def _threshold(context: DataContext, learner: Learner, given: ColumnAnswers) -> Iterator[Finding]:
    hypothesis, column = context.hypothesis, f'Column "{given.stated.column}"'
    fixed = fixed_threshold(hypothesis, learner)
    if given.scores is None and hypothesis.selection.threshold != "default":
        message = f"{column} holds labels, so selection.threshold leaves {learner.name} as it is."
        yield note("model.column_labels", f"{learner.field}.column", message)
    elif given.scores is not None and fixed and (misfit := fixed.misfit(given.probabilistic)):
        yield error("threshold.out_of_range", fixed.field, *misfit)
