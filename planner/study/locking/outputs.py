"""A lock holds a digest of each file of outputs, which later commands compare."""

from dataclasses import replace
from pathlib import Path

from planner.checks.item_outputs import output_findings
from planner.core.descriptions import ModelRecord
from planner.core.errors import MissingExtraError, PlanError
from planner.core.findings import Finding, error
from planner.core.items import Items
from planner.data.outputs import outputs_digest, supplied_outputs
from planner.experiment.counting import scorers_of
from planner.experiment.hypothesis import Hypothesis


def pin_outputs(
    hypothesis: Hypothesis, items: Items, folder: Path
) -> tuple[dict[str, str], list[Finding]]:
    """This returns the digests by model, and what is wrong with the outputs or the references."""
    supplied, digests, found = {}, {}, list[Finding]()
    for learner in hypothesis.learners:
        try:
            if outputs := supplied_outputs(learner.model, learner.field, items, folder):
                supplied[learner.key] = outputs
                if learner.model.outputs:
                    digests[learner.key] = outputs_digest(outputs)
        except PlanError as problem:
            found += problem.findings
    try:
        for scorer in scorers_of(hypothesis, items).values():
            found += filter(None, (scorer.unfit(key, own) for key, own in supplied.items()))
    except PlanError as problem:
        found += problem.findings
    except MissingExtraError as problem:
        found.append(error("metric.missing_extra", "metric", problem.problem, problem.fix))
    return digests, found or list(output_findings(hypothesis, items, supplied))


def with_digests(models: dict[str, ModelRecord], digests: dict[str, str]) -> dict[str, ModelRecord]:
    return {key: replace(model, outputs=digests.get(key)) for key, model in models.items()}
