"""The page lists every key that none of its sentences words, so that nothing is signed unseen."""

import re
from collections.abc import Iterator
from typing import Any

from planner.core.deviations import spell
from planner.plan.schema import Plan
from planner.report.document import Facts, fact, facts

_MODEL = r"(candidate|baselines\.strong|baselines\.others\.\d+)"
# A key is listed as it stands unless it is named here, with all below it.
_WORDED = re.compile(
    r"(question|seed|people\.(student|supervisor)|reproducibility\.(repository|notes)"
    r"|data\.(file|files|folder|builtin|generate|pending|only|task|target|positive|features)"
    r"|data\.(exclude|relabel)"
    r"|data\.(missing_target|duplicates|prior_exposure|name|source|seal)"
    r"|splits\.(scheme|folds|repeats|test_size|column|train|validation|test|order_by|gap|group)"
    r"|splits\.(validation_size|development|window|test_length)"
    r"|metric\.(primary|why|secondary|beta|k|max_fpr|costs|season|name|code)"
    rf"|{_MODEL}(\.choose_from\.\d+)?\.(name|steps|code|column|external|tune|search|features)"
    rf"|{_MODEL}\.(description|seeds|threshold|invalid|seeds)"
    r"|baselines\.trivial|ablations\.\d+\.(name|drop_features|drop_step)"
    r"|selection\.(inner_folds|threshold)|test\.(method|alpha|resamples|pairs|correction|across)"
    r"|slices\..*\.(column|length_of|cuts)|error_review\.(sample|categories)"
    r"|success\.(claim|min_gain|margin|gain_judged_by|max_slice_drop|slices_judged_by)"
    r"|success\.min_slice_cases|accept|hypotheses|datasets"
    r")(\..*)?",
    re.DOTALL,
)


def further_keys(plan: Plan) -> Facts:
    """Keys that are left at their defaults are not listed."""
    lines = dict.fromkeys(
        f"{scope.field(field)}: {spell(value)}"
        for scope, plain in plan.plain_plans()
        for field, value in _leaves(plain.model_dump(exclude_defaults=True, exclude_none=True))
        if not _WORDED.fullmatch(field)
    )
    return facts(fact("Further keys", *lines))


def _leaves(value: Any, field: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list | tuple) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{field}.{key}" if field else str(key))
    elif value not in ((), []):
        yield field, value
