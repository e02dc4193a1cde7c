"""These checks find outputs that a slip, and not the system, would make score badly.

They tell nothing of which system is ahead. They quote no output, since a lock holds its findings.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from planner.core.findings import Finding, blocking, warning
from planner.core.items import Items, Outputs, as_text
from planner.core.words import counted
from planner.data.reading.grid import quoted
from planner.experiment.hypothesis import Hypothesis
from planner.learners.learner import Learner
from planner.measures.items.answers import accepted_answers, matches
from planner.measures.items.counts import unpacked
from planner.measures.items.texts import bare_words_of
from planner.measures.table import METRICS

_WINDOW = 20
_MOST_WINDOWS = 200
_SHIFTS = (-2, -1, 1, 2)
_NEAR_MISSES = 0.02
"""From this share of the outputs, those that miss only by their form can decide a verdict."""


def output_findings(
    hypothesis: Hypothesis, items: Items, supplied: Mapping[str, Outputs]
) -> Iterator[Finding]:
    if "candidate" in supplied and supplied["candidate"] == supplied.get("strong"):
        message = "The candidate and the strong baseline have the same output for every item."
        yield warning("fairness.same_model", "candidate", message, "Check the two files' names.")
    for key, outputs in supplied.items():
        yield from _empty(hypothesis.learner(key), outputs)
    counting = METRICS[hypothesis.metric.primary].counting
    if not (counting and counting.read_reference):
        return
    for key, outputs in supplied.items():
        learner = hypothesis.learner(key)
        if learner.model.outputs or learner.model.external:
            yield from _out_of_step(learner, items, outputs)
        if hypothesis.metric.primary == "exact_match":
            yield from _near_misses(learner, items, outputs)
        if hypothesis.metric.primary in ("ndcg", "mrr"):
            yield from _other_documents(learner, items, outputs)


def _empty(learner: Learner, outputs: Outputs) -> Iterator[Finding]:
    every = [output for samples in outputs.values() for output in samples]
    if empty := sum(not as_text(output).strip() for output in every):
        message = f"{learner.name} has no answer in {empty:,} of {counted(len(every), 'output')}."
        fix = "Each scores as an empty output. If a failure left them out, run the system again."
        grade = blocking if 2 * empty > len(every) else warning
        yield grade("model.empty_outputs", learner.field, message, fix)


def _out_of_step(learner: Learner, items: Items, outputs: Outputs) -> Iterator[Finding]:
    """A line that was lost, with another added later, moves all outputs between the two."""
    order = sorted(outputs)
    rows = len(order)
    starts = range(max(_SHIFTS), rows - _WINDOW - max(_SHIFTS) + 1, _WINDOW)
    for start in starts[:: len(starts) // _MOST_WINDOWS + 1]:
        window = range(start, start + _WINDOW)
        if not all(isinstance(outputs[order[n]][0], str) for n in window):
            continue
        given = {n: set(bare_words_of(outputs[order[n]][0])) for n in window}
        near = range(start + min(_SHIFTS), window.stop + max(_SHIFTS))
        wanted = {n: set(bare_words_of(as_text(items.references[order[n]]))) for n in near}
        # Among a few short answers, such as A to D, a neighbour's often fits by chance.
        if len(set(map(frozenset, wanted.values()))) < _WINDOW:
            continue
        own = np.array([_overlap(given[n], wanted[n]) for n in window])
        for shift in _SHIFTS:
            other = np.array([_overlap(given[n], wanted[n + shift]) for n in window])
            if (other > own).mean() >= 0.8 and other.mean() > own.mean() + 0.15:
                message = (
                    f'Around item "{items.ids[order[start]]}", the outputs of {learner.name} fit '
                    "the references of neighbouring items better than their own."
                )
                fix = f"Look for a line that is missing or split in {learner.model.outputs}."
                yield blocking(
                    "model.outputs_out_of_step", f"{learner.field}.outputs", message, fix
                )
                return


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / (len(first | second) or 1)


def _near_misses(learner: Learner, items: Items, outputs: Outputs) -> Iterator[Finding]:
    """Only the student knows whether "paris." should count as Paris, or as a failure."""
    near = []
    for row, samples in outputs.items():
        reference, output = unpacked(items.references[row]), samples[0]
        if isinstance(output, str) and not matches(reference, output):
            answers = [as_text(each) for each in accepted_answers(reference, output)]
            if any(_bare(each) == _bare(output) != "" for each in answers):
                near.append(items.ids[row])
    if len(near) >= _NEAR_MISSES * len(outputs):
        message = (
            f"{learner.name} has {counted(len(near), 'output')} that would count as wrong only for "
            f"letter case or punctuation, such as that for item {quoted(near[0])}."
        )
        fix = (
            "Tidy the outputs of every system in the same way, or use the metric own. If the form "
            "of the answer is part of the task, say so under accept."
        )
        yield blocking("model.unread_answers", learner.field, message, fix)


def _bare(text: str) -> str:
    return text.casefold().strip(" \t\r\n\"'`*_()[]“”‘’.,;:!。")


def _other_documents(learner: Learner, items: Items, outputs: Outputs) -> Iterator[Finding]:
    """Ids that are spelled otherwise, as D7 is beside d7, would give the score 0."""
    counting = METRICS["mrr"].counting
    assert counting and counting.read_reference
    judged: set[Any] = set()
    for cell in items.references:
        judged.update(counting.read_reference(cell))
    rankings: Sequence[Any] = [counting.read_output(own[0], None) for own in outputs.values()]
    if any(rankings) and all(judged.isdisjoint(ranking) for ranking in rankings):
        message = f"{learner.name} lists no document that any reference names."
        fix = "Spell the ids of the documents as the references do."
        yield blocking("model.unread_answers", learner.field, message, fix)
