"""Accepted findings, other plans on the same rows and pretrained encoders qualify a verdict."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from planner.core.descriptions import MAIN
from planner.core.digests import short
from planner.core.findings import Finding
from planner.core.message import say
from planner.core.words import inline, stop, words
from planner.learners.steps import named_encoders
from planner.record.notes import RelatedPlan
from planner.report.pooling import pooled
from planner.trust.results import EvaluationResult, HypothesisResult

if TYPE_CHECKING:
    from planner.report.document import Box

TITLE = "Accepted by the author, although it can make the verdict wrong"
RELATED = "Other plans on these rows"


def accepted_line(finding: Finding) -> str:
    found = inline(stop(finding.message))
    return f"{found} [{finding.code}] The author's reason: {inline(finding.reason)}"


def accepted_boxes(findings: Sequence[Finding]) -> list["Box"]:
    from planner.report.document import Box, Bullets  # `status` and `log` need no document.

    lines = tuple(map(accepted_line, findings))
    return [Box(TITLE, "caution", (Bullets(lines),))] if lines else []


def accepted_text(findings: Sequence[Finding]) -> str:
    return "\n  ".join([f"{TITLE}:", *map(accepted_line, findings)]) if findings else ""


def among_plans(result: HypothesisResult) -> str:
    if result.verdict_among_plans is None:
        return ""
    plans, stricter = result.plans_on_target, result.verdict_among_plans
    outcome = "holds" if stricter == result.verdict.verdict else f"would be {words(stricter)}"
    return (
        f"This is one of {plans} plans for this target on these rows. "
        f"At alpha / {plans}, the verdict {outcome}."
    )


def related_line(other: RelatedPlan) -> str:
    name = f'"{inline(other.study)}"'
    if other.lost:
        name = f"This study as {name}, in a run that its ledger does not show"
    facts = [f"lock {short(other.lock)}", other.time[:16].replace("T", " ")]
    if other.hypothesis != MAIN:
        facts.append(f"hypothesis {inline(other.hypothesis)}")
    if other.evaluation != MAIN:
        facts.append(f"on the rows of {inline(other.evaluation)}")
    facts.append("the same target" if other.same_target else "another target")
    outcome = "run, with no verdict" if other.was_run else "locked, not run"
    return f"{name} ({', '.join(facts)}): {words(other.verdict or outcome)}."


def encoder_caveats(result: HypothesisResult) -> list[str]:
    """These are the caveats that the plan alone does not show."""
    named = {(e.model, e.revision) for m in result.hypothesis.stated for e in named_encoders(m)}
    pins = [pin for pin in result.lock.content.encoders if (pin.model, pin.revision) in named]
    origins = [
        f"{pin.model} is pinned to revision {pin.commit[:12]}, with weights {pin.fingerprint}."
        if pin.commit
        else f"The encoder in {pin.model} has weights {pin.fingerprint}. Its origin is unchecked."
        for pin in pins
    ]
    return [*origins, *input_notes(result)]


def input_notes(result: HypothesisResult) -> list[str]:
    """These notes say what fitting found of the inputs, such as texts that were cut."""
    notes: list[str] = []
    for name, evaluation in (result.datasets or {"": result.first}).items():
        logged = (note for log in evaluation.logs.values() for note in log.notes)
        for note in dict.fromkeys([*logged, *_clipped_log_loss(evaluation)]):
            notes.append(say("caveat.on_dataset", name=name, caveat=note) if name else note)
    return notes


def _clipped_log_loss(result: EvaluationResult) -> Iterator[str]:
    metric = result.hypothesis.metric
    if "log_loss" not in (metric.primary, *metric.secondary):
        return
    for key in ("candidate", "strong"):
        made = pooled(result, key)
        if made.scores is None or not made.probabilistic:
            continue
        truth, chances = result.observations.truth[made.rows].astype(np.intp), made.scores
        if chances.ndim == 1:
            chances = np.column_stack([1 - chances, chances])
        if count := int((chances[np.arange(len(truth)), truth] == 0).sum()):
            name = result.verdict.models[key].name
            yield say("caveat.certain_and_wrong", model=name, count=count)
