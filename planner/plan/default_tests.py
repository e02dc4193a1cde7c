"""A plan's default test also depends on its study's rules and on its data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from planner.core.descriptions import MAIN
from planner.core.rules import Rules

FEWEST_GROUPS = 6
"""No test over folds is known to keep its level with fewer."""
ON_FEW_GROUPS = "corrected_t"
ON_SMALL_HALVES = "corrected_t_strict"
"""This is the default where a half would have too few rows for its folds or its models."""


@dataclass(frozen=True)
class DefaultTests:
    """A plan is validated with this as its context. A test that the plan names always stands."""

    halves: bool = True
    """It is true if `half_samples` can be a default."""
    instead: Mapping[str, str] = field(default_factory=dict)
    """By hypothesis, this test is the default where its rows do not allow `half_samples`."""
    over_datasets: str = "permutation"

    def under(self, rules: Rules) -> "DefaultTests":
        over_datasets = "permutation" if rules.judges_the_mean_gain else "wilcoxon"
        return replace(self, halves=rules.tests_by_halves, over_datasets=over_datasets)

    def of_hypothesis(self, name: str) -> "DefaultTests":
        """A further hypothesis is validated as the top level of a plan of its own."""
        return replace(self, instead={MAIN: self.instead[name]} if name in self.instead else {})


USUAL = DefaultTests()
WITHOUT_HALVES = DefaultTests(halves=False)
"""One of several data sets is only described by its own test, which is worth no further fits."""
