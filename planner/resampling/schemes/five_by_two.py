"""Five repeats of two folds, for Alpaydin's F-test."""

from collections.abc import Iterator

from planner.core.findings import Finding, error
from planner.core.values import Count
from planner.resampling.scheme import FoldCount
from planner.resampling.schemes.kfold import KFold


class FiveByTwo(KFold):
    scheme = "5x2"
    tests = (*KFold.tests, "5x2cv_f")
    size_key = "scheme"

    folds: FoldCount = 2
    repeats: Count = 5

    def key_findings(self) -> Iterator[Finding]:
        if (self.folds, self.repeats) != (2, 5):
            message = "Scheme 5x2 is always 5 repeats of 2 folds."
            fix = "Remove folds and repeats, or use scheme kfold."
            yield error("plan.conflict", "splits", message, fix)

    def default_test(self, metric: str, *, independent_rows: bool) -> str:
        return "5x2cv_f"


SCHEME = FiveByTwo
