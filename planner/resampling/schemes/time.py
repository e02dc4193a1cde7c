"""Forward chaining: each test part comes after all of its training rows."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from planner.core.findings import Finding, missing_key, note
from planner.core.folds import TEST, TRAIN, UNUSED, Split
from planner.core.message import say
from planner.core.values import Count, LabelSet, PlanText, Whole
from planner.core.words import counted, listing
from planner.resampling.faults import UnworkableError, require_parts
from planner.resampling.pool import Pool, dense
from planner.resampling.scheme import FoldCount, Resampling


class TimeSplits(Resampling):
    scheme = "time"
    size_key = "folds"
    shuffles = False
    claim_scope = "the period that was tested"

    folds: FoldCount = 5
    order_by: PlanText | None = None
    """The column of dates or numbers that orders the rows."""
    gap: Annotated[Whole, Field(ge=0)] = 0
    """Distinct times left out before each test part. Default 0."""
    window: Count | None = None
    """The most distinct times in a training part. Default: all earlier ones."""
    test_length: Count | None = None
    """The distinct times in each test part. Default: an even share."""
    horizon: Count | None = None
    """Each row is forecast so many times ahead, so `gap` is at least one less."""
    series: LabelSet | None = None
    """The column, or columns, that tell the series of a panel apart."""

    def model_post_init(self, context: Any, /) -> None:
        # No target later than the origin of a test part's first forecast may train its model.
        object.__setattr__(self, "gap", max(self.gap, self.forecast_horizon - 1))

    @property
    def time_column(self) -> str | None:
        return self.order_by

    def key_findings(self) -> Iterator[Finding]:
        if not self.order_by:
            fix = "Name the column that orders the rows."
            yield missing_key("splits.order_by", "scheme time", fix)

    def test_findings(self, test: str) -> Iterator[Finding]:
        message = (
            "The claim is about the period that is tested. If the data drifts, no test can show "
            "that a gain will last beyond it."
        )
        fix = "Word the question for that period too."
        yield note("test.time_drift", "test.method", message, fix)

    def outer(self, pool: Pool, seed: int) -> Iterator[Split]:
        return self._forward(pool, self.folds)

    def inner(self, whole: Pool, outer: Split, folds: int, seed: int) -> Iterator[Split]:
        return self._forward(whole.within(outer.train), folds)

    def _forward(self, pool: Pool, folds: int) -> Iterator[Split]:
        from sklearn.model_selection import TimeSeriesSplit

        require_parts(pool, folds)
        assert pool.times is not None
        moment = dense(pool.times[pool.rows])
        times = int(moment.max()) + 1
        length = self.test_length or times // (folds + 1)
        if (before := times - folds * length) <= 0:
            raise UnworkableError(
                f"{folds} test parts with a test_length of {length:,} leave nothing to train on "
                f"in {counted(times, 'distinct time')}",
                "times",
            )
        if before <= self.gap:
            raise UnworkableError(
                f"the gap of {self.gap:,} takes all that precedes the first test part "
                f"({counted(before, 'distinct time')})",
                "gap",
            )
        splitter = TimeSeriesSplit(
            folds, max_train_size=self.window, test_size=length, gap=self.gap
        )
        for train, test in splitter.split(np.empty(times)):
            role_of = np.full(times, UNUSED, dtype=np.uint8)
            role_of[train], role_of[test] = TRAIN, TEST
            own = role_of[moment]
            if pool.units is not None:
                # The past cannot be unlearnt, so only groups that are new to the model are scored.
                known = np.isin(pool.unit_of, pool.unit_of[own == TRAIN])
                own[known & (own == TEST)] = UNUSED
            roles = np.zeros(pool.total, dtype=np.uint8)
            roles[pool.rows] = own
            yield Split(roles)

    def remedies(self, problem: UnworkableError) -> list[str]:
        cause, remedies = problem.cause, []
        if self.gap and cause == "gap" and self.gap < self.forecast_horizon:
            remedies.append("shorten splits.horizon")
        elif self.gap and cause == "gap":
            remedies.append("shorten splits.gap")
        if self.test_length and cause in ("times", "gap"):
            remedies.append("shorten splits.test_length")
        if self.test_length and cause in ("test_part", "rows_left_out"):
            remedies.append("lengthen splits.test_length")
        if self.window and (problem.inner or cause in ("training_part", "rows_left_out")):
            remedies.append("widen splits.window")
        if cause == "rows_left_out":
            remedies.append("split either by time or by group")
        return remedies

    def describe(self, *, stratified: bool) -> str:
        lengths = {
            "a rolling training window of at most": self.window,
            "test parts of": self.test_length,
            "a gap of": self.gap,
        }
        given = listing(f"{what} {counted(n, 'distinct time')}" for what, n in lengths.items() if n)
        splits = f"{self.folds} forward-chaining time splits ordered by {self.order_by}"
        if self.horizon:
            splits += f", for forecasts {counted(self.horizon, 'time step')} ahead"
        if self.series:
            splits += f", in a series for each {listing(self.series)}"
        return f"{splits}, with {given}" if given else splits

    def caveats(self) -> Iterator[str]:
        yield say("caveat.time")


SCHEME = TimeSplits
