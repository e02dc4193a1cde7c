"""This module applies every rule to a hypothesis, with or without its data."""

from planner.checks.gap import of_gap
from planner.checks.rules import forecasts, metrics, models, tags, tests
from planner.checks.seeds import of_seeds
from planner.core.findings import Finding
from planner.data.dataset import Dataset
from planner.experiment.hypothesis import Hypothesis


def rule_findings(
    hypothesis: Hypothesis, dataset: Dataset | None, can_halve: tests.CanHalve | None = None
) -> list[Finding]:
    if dataset is None:
        return judging_findings(hypothesis, None) + models.findings(hypothesis, None, (), ())
    counts = dataset.kind.counts(dataset.target)
    classes = dataset.classes if dataset.kind.has_classes else ()
    return [
        *tags.of_tags(hypothesis.task.roles.target or "", classes),
        *judging_findings(hypothesis, dataset.classes, counts, can_halve),
        *models.findings(hypothesis, dataset.kinds, dataset.features, dataset.classes),
    ]


def judging_findings(
    hypothesis: Hypothesis,
    classes: metrics.Classes,
    class_counts: tuple[int, ...] | None = None,
    can_halve: tests.CanHalve | None = None,
) -> list[Finding]:
    """Without counts, the positive class is taken to be the rarer one."""
    spec = hypothesis.metric
    found = list(metrics.of_name(hypothesis, spec.primary, classes, "metric.primary"))
    primary = None if found else hypothesis.measure(classes)
    for index, name in enumerate(spec.secondary):
        found += metrics.of_name(hypothesis, name, classes, f"metric.secondary.{index}")
    found += metrics.of_stated_keys(hypothesis)
    found += (faulty_costs := list(metrics.of_costs(hypothesis, classes)))
    if primary is not None and not (faulty_costs and primary.base_name == "expected_cost"):
        found += metrics.of_primary(hypothesis, primary, class_counts)
    found += metrics.of_threshold(hypothesis, primary, classes)
    found += of_gap(hypothesis, classes)
    found += of_seeds(hypothesis)
    found += forecasts.findings(hypothesis)
    found += tests.of_test(hypothesis, primary, classes, can_halve)
    # Two metrics may lack the same key.
    return list(dict.fromkeys(found))
