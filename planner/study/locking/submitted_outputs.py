"""The outputs that `submit` imports are checked before the run, as those in a lock are."""

from pathlib import Path

from planner.checks.item_outputs import output_findings
from planner.core.errors import InputError, PlanError
from planner.core.folds import Rows
from planner.core.items import Items
from planner.data.outputs import read_outputs
from planner.experiment.counting import scorers_of
from planner.experiment.hypothesis import Hypothesis
from planner.record.outputs import encode_outputs


def submitted_outputs(
    file: Path,
    shown: str,
    hypothesis: Hypothesis,
    model: str,
    items: Items,
    rows: Rows,
    reason: str,
) -> bytes:
    """This returns them as they are stored. A `reason` answers any doubt about them."""
    learner = hypothesis.learner(model)
    try:
        field = f"{learner.field}.external"
        outputs = read_outputs(file, shown, learner.model, field, items, rows.tolist())
        faults = (each.unfit(model, outputs) for each in scorers_of(hypothesis, items).values())
        if fault := next(filter(None, faults), None):
            raise PlanError([fault])
    except PlanError as problem:
        first = problem.findings[0]
        raise InputError(f"{first.message} Nothing was imported.\n{first.fix}") from None
    doubts = [each for each in output_findings(hypothesis, items, {model: outputs}) if each.blocks]
    if doubts and not reason:
        raise InputError(
            f"The outputs in {shown} were not imported. {doubts[0].message}\n"
            "Mend them, or if they are what the system gave, submit them again with --reason."
        )
    return encode_outputs({model: outputs}, items)
