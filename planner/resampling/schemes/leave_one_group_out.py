"""Each group in turn is the test part, as in scikit-learn's `LeaveOneGroupOut`."""

from collections.abc import Iterator

import numpy as np

from planner.core.findings import Finding, missing_key
from planner.core.folds import Split
from planner.core.message import say
from planner.resampling.faults import UnworkableError
from planner.resampling.pool import Pool
from planner.resampling.scheme import FOLD_TESTS, Resampling


class LeaveOneGroupOut(Resampling):
    scheme = "leave_one_group_out"
    tests = ("half_samples", *FOLD_TESTS)
    draws_parts = False

    def key_findings(self) -> Iterator[Finding]:
        if self.group is None:
            fix = "Name the column that holds each row's site or person."
            yield missing_key("splits.group", "scheme leave_one_group_out", fix)

    def prefers_halves(self, *, independent_rows: bool) -> bool:
        return True

    def folds_in(self, pool: Pool) -> int:
        return pool.unit_count

    def outer(self, pool: Pool, seed: int) -> Iterator[Split]:
        if pool.unit_count < 2:
            raise UnworkableError("all rows belong to one group")
        return (pool.split(pool.unit_of == unit) for unit in range(pool.unit_count))

    def remedies(self, problem: UnworkableError) -> list[str]:
        return ["use scheme kfold, which keeps the groups whole too"]

    def describe(self, *, stratified: bool) -> str:
        by = f" by {self.group.column}" if self.group else ""
        return f"leave-one-group-out cross-validation{by}"

    def fold_name(self, pool: Pool, split: Split) -> str:
        """Groups that share a duplicate are one fold."""
        assert pool.groups is not None
        return " + ".join(pool.group_names[code] for code in np.unique(pool.groups[split.test]))

    def describe_inner(self, folds: int) -> str:
        return f"{folds} inner folds of whole groups"

    def caveats(self) -> Iterator[str]:
        yield say("caveat.leave_one_group_out")


SCHEME = LeaveOneGroupOut
