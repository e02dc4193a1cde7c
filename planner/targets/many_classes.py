"""Three or more classes, in sorted order or that of `data.order`. Each has a score of its own."""

from collections.abc import Sequence

from planner.targets.classification import FROM_SHARES, Classification


class ManyClasses(Classification):
    trivial_baselines = FROM_SHARES

    @classmethod
    def fits(cls, classes: Sequence[str]) -> bool:
        return len(classes) > 2


TARGET = ManyClasses
