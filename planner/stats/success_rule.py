"""The clauses, the page and a thesis all take the conditions of the success rule from here."""

from planner.core.message import Message, say
from planner.core.numbers import level, stated
from planner.plan.schema import MaxGap, Success
from planner.stats.gap_metrics import gap_label


def trivial_condition(alpha: float, metric: str, *, is_loss: bool = False) -> Message:
    return say("success.trivial", coverage=level(1 - alpha), gain=_gain(metric, is_loss))


def strong_condition(
    criterion: Success, alpha: float, metric: str, *, is_loss: bool = False
) -> Message:
    code = f"success.{criterion.claim}"
    if criterion.claim == "superiority" and criterion.min_gain:
        code = "success.superiority_by"
    # Equivalence is two one-sided tests at alpha each.
    tails = 2 * alpha if criterion.claim == "equivalence" else alpha
    return say(
        code,
        alpha=stated(alpha),
        coverage=level(1 - tails),
        metric=metric,
        gain=_gain(metric, is_loss),
        judged=judged_value(criterion),
        least=stated(criterion.min_gain or 0),
        margin=stated(criterion.margin or 0),
    )


def slice_condition(criterion: Success, alpha: float, metric: str) -> Message:
    drop = criterion.max_slice_drop or 0
    harm = say("success.worse_by" if drop else "success.worse", drop=stated(drop), metric=metric)
    return say(
        f"success.slices.{criterion.slices_judged_by}",
        harm=harm,
        drop=stated(drop),
        limit=stated(-drop or 0),
        coverage=level(1 - alpha),
    )


def gap_condition(limit: MaxGap, alpha: float) -> Message:
    return say(
        "success.gap",
        metric=gap_label(limit.metric),
        limit=stated(limit.at_most),
        slicing=limit.slice,
        coverage=level(1 - alpha),
    )


def exemption(criterion: Success) -> Message | None:
    if not criterion.judges_slices or not criterion.min_slice_cases:
        return None
    return say("success.exempt", least=criterion.min_slice_cases)


def judged_value(criterion: Success) -> Message:
    """This names the number that has to reach the required gain."""
    return say(f"success.{criterion.gain_judged_by}")


def _gain(metric: str, is_loss: bool) -> Message:
    return say("success.reduction" if is_loss else "success.gain", metric=metric)
