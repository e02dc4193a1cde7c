"""The page also states the keys that its other facts leave out, so that none is signed unseen."""

import re
from collections.abc import Iterator
from typing import Any

from planner.core.deviations import spell
from planner.core.message import say
from planner.core.wording import WORDING
from planner.core.words import counted, listing, noun_forms, words
from planner.plan.column_types import type_in_words
from planner.plan.schema import Plan
from planner.plan.variants import Scope

_MODEL = r"(candidate|baselines\.strong|baselines\.others\.\d+)"
# A key is listed as it stands unless it is named here, with all below it.
_WORDED = re.compile(
    r"(question|seed|people\.(student|supervisor)|reproducibility\.(repository|notes)"
    r"|data\.(file|files|folder|builtin|generate|pending|only|task|target|positive|features)"
    r"|data\.(exclude|event|lags|relabel)"
    r"|data\.(missing_target|duplicates|prior_exposure|name|source|seal)"
    r"|splits\.(scheme|folds|repeats|test_size|column|train|validation|test|order_by|gap|group)"
    r"|splits\.(validation_size|development|window|test_length|horizon|series)"
    r"|metric\.(primary|why|secondary|beta|k|max_fpr|costs|season|name|code)"
    rf"|{_MODEL}(\.choose_from\.\d+)?\.(name|steps|code|column|external|tune|search|features)"
    rf"|{_MODEL}\.(call|outputs|samples|description|seeds|threshold|invalid|seeds)"
    r"|baselines\.trivial|ablations\.\d+\.(name|drop_features|drop_step)"
    r"|selection\.(inner_folds|threshold)|test\.(method|alpha|resamples|pairs|correction|across)"
    r"|slices\..*\.(column|length_of|cuts)|error_review\.(sample|categories)"
    r"|success\.(claim|min_gain|margin|gain_judged_by|max_slice_drop|slices_judged_by)"
    r"|success\.(min_slice_cases|max_gap)|accept|hypotheses|datasets"
    r")(\..*)?",
    re.DOTALL,
)
_OF_A_MODEL = re.compile(rf"{_MODEL}(\.choose_from\.\d+)?\.(?P<key>\w+)")
_ROLES = {"candidate": "candidate", "baselines.strong": "strong baseline"}


def unworded_keys(plan: Plan) -> Iterator[tuple[Scope, str, Any]]:
    """Keys that are left at their defaults are not among them."""
    for scope, plain in plan.plain_plans():
        for field, value in _leaves(plain.model_dump(exclude_defaults=True, exclude_none=True)):
            if not _WORDED.fullmatch(field):
                yield scope, field, value


def worded_keys(plan: Plan) -> list[str]:
    """Each key gets a sentence, which stands once for all the places that state the same."""
    places: dict[str, list[str]] = {}
    for scope, field, value in unworded_keys(plan):
        where = scope.name if scope.field(field) != field else ""
        places.setdefault(_sentence(field, value), []).append(where)
    return [
        say("page.key.within", scopes=listing(dict.fromkeys(where)), sentence=sentence)
        if all(where)
        else sentence
        for sentence, where in places.items()
    ]


def _sentence(field: str, value: Any) -> str:
    shown = [str(each) for each in value] if isinstance(value, list | tuple) else spell(value)
    if field == "metric.higher_is_better":
        shown = "higher" if value else "lower"
    if field == "metric.judge":
        shown = "calls" if value else "does not call"
    if field in ("data.row_noun", "data.group_noun", "data.time_noun"):
        shown = noun_forms(value)[0]
    section, _, name = field.rpartition(".")
    if name == "retries":
        shown = f"up to {counted(value, 'further attempt')}" if value else "no further attempt"
    codes = [f"page.key.{field}", f"page.key.{section}.*"]
    if section == "data.read":
        name = words(name)
    if of_model := _OF_A_MODEL.fullmatch(field):
        codes = [f"page.key.{of_model['key']}"]
        name = _ROLES.get(of_model[1], "further baseline")
    for code in codes:
        if code in WORDING:
            return say(code, name=name, value=shown)
    return say("page.key", field=field, value=spell(value))


def _leaves(value: Any, field: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list | tuple) and any(isinstance(item, dict) for item in value):
        value = dict(enumerate(value))
    if field == "data.types":
        yield field, [f"{name} ({type_in_words(stated)})" for name, stated in value.items()]
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{field}.{key}" if field else str(key))
    elif value not in ((), []):
        yield field, value
