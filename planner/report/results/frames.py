"""Results give their tables as DataFrames. An empty one still has its columns."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from planner.core.deviations import Deviation
from planner.core.findings import Finding
from planner.core.verdict import Comparison, Verdict
from planner.trust.state import HypothesisState

if TYPE_CHECKING:
    import pandas as pd


def frame(rows: Any, columns: Iterable[str] | None = None) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows, columns=None if columns is None else list(columns))


def frame_of(kind: Any, items: Iterable[Any]) -> "pd.DataFrame":
    """Make a row for each instance of the dataclass `kind`."""
    return frame([vars(item) for item in items], [field.name for field in fields(kind)])


def keyed(key: str, rows: Mapping[str, dict[str, Any]]) -> "pd.DataFrame":
    return frame(list(rows.values())).set_axis(list(rows)).rename_axis(key)


def compared(comparison: Comparison) -> dict[str, Any]:
    low, high = comparison.interval or (None, None)
    numbers = {"gain": comparison.gain, "low": low, "high": high, "level": comparison.level}
    return _numbers(numbers | {"p": comparison.p}) | {"test": comparison.test}


def outcome(verdict: Verdict) -> dict[str, Any]:
    """Give the two mean scores that decide, and their comparison."""
    means = _numbers({key: verdict.models[key].mean for key in ("candidate", "strong")})
    return {"metric": verdict.metric, "rows": verdict.rows} | means | compared(verdict.comparison)


def models(verdict: Verdict) -> "pd.DataFrame":
    rows = {}
    for key, model in verdict.models.items():
        scores = {verdict.metric: model.mean, "std": model.std} | {
            other.metric: other.models[key].mean
            for other in verdict.secondary_metrics
            if key in other.models
        }
        rows[key] = {"name": model.name} | _numbers(scores)
    return keyed("model", rows)


def comparisons(verdict: Verdict) -> "pd.DataFrame":
    further = {other.model: other for other in verdict.secondary_comparisons}
    against = {"strong": verdict.comparison, "trivial": verdict.trivial_comparison}
    against |= {key: other.comparison for key, other in further.items()}
    rows = {
        key: {"name": verdict.models[key].name}
        | compared(comparison)
        | _numbers({"p_adjusted": further[key].p_adjusted if key in further else None})
        for key, comparison in against.items()
        if comparison and key in verdict.models
    }
    return keyed("against", rows)


def _numbers(values: Mapping[str, float | None]) -> dict[str, Any]:
    """Put NaN for None, so that a column stays numeric where nothing in it is defined."""
    return {name: float("nan") if value is None else value for name, value in values.items()}


class HasFindings:
    findings: tuple[Finding, ...]

    def findings_frame(self) -> "pd.DataFrame":
        return frame_of(Finding, self.findings)


class HasDeviations:
    deviations: tuple[Deviation, ...]

    def deviations_frame(self) -> "pd.DataFrame":
        return frame_of(Deviation, self.deviations)


def standings(main: Any, further: Mapping[str, HypothesisState]) -> "pd.DataFrame":
    """Give the verdict and status of each hypothesis, as `status` and `verify` know them."""
    every = {"main": main, **further}
    rows = {name: {"verdict": each.verdict, "status": each.status} for name, each in every.items()}
    return keyed("hypothesis", rows)
