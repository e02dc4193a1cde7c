"""Each row in turn is the test part. For `explore` only."""

from collections.abc import Iterator

from planner.core.findings import Finding, error
from planner.core.folds import Split
from planner.core.message import say
from planner.resampling.faults import require_parts
from planner.resampling.pool import Pool
from planner.resampling.scheme import Resampling


class LeaveOneOut(Resampling):
    scheme = "leave_one_out"
    tests = ()
    scores_each_fold = False

    def refusal(self) -> Finding | None:
        message = (
            "splits.scheme is leave_one_out, which cannot confirm a claim: its folds share "
            "nearly all training rows, and most metrics are undefined on one test row."
        )
        fix = "Use `scheme: kfold` with 5 folds and 5 repeats. Leave-one-out works in `explore`."
        return error("splits.leave_one_out", "splits.scheme", message, fix)

    def folds_in(self, pool: Pool) -> int:
        return pool.unit_count

    def outer(self, pool: Pool, seed: int) -> Iterator[Split]:
        require_parts(pool, 2)
        return (pool.split(pool.unit_of == unit) for unit in range(pool.unit_count))

    def describe(self, *, stratified: bool) -> str:
        return "leave-one-out cross-validation"

    def caveats(self) -> Iterator[str]:
        yield say("caveat.leave_one_out")


SCHEME = LeaveOneOut
