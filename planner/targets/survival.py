"""A time to an event, which for a censored row is only known to lie beyond its follow-up.

A label is the pair (event, time). A prediction is one risk, and its scores are a survival curve.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from planner.core.findings import Finding, error, missing_key
from planner.core.folds import Codes, Floats, Folds, Rows
from planner.core.message import say
from planner.core.numbers import percent
from planner.core.predictions import ModelPredictions
from planner.core.survival import (
    CURVE_POINTS,
    KaplanMeier,
    Pairs,
    curve_times,
    events_and_times,
    lead_over_chance,
    packed_curves,
    step_values,
    structured,
    window,
)
from planner.core.target import (
    Aspect,
    Labels,
    Target,
    TargetColumn,
    TrivialBaseline,
    in_seeded_order,
)
from planner.core.target_wording import TargetWording
from planner.core.words import named
from planner.targets.regression import Regression
from planner.targets.two_classes import TwoClasses

_OUTCOMES = ("censored", "event")
_CURVES_AT_ONCE = 500
_ROWS_FOR_DIRECTION = 2000
_BACKWARDS_IN_A_FIT = -4.0
"""A model that only guesses falls so many standard errors below chance once in 30,000 fits."""
_BACKWARDS_IN_A_STUDY = -3.09
"""It falls so many below once in 1,000 studies."""


class Survival(Target):
    task = "survival"
    when_to_use = "for the time to an event"
    estimators = "survival"
    takes_positive = True
    own_keys = ("event",)
    is_wide = True
    label_names = ("event", "time")
    is_stratified = True
    # A part may do without censored rows, and in some studies there are only a few.
    spare_strata = (0,)
    skipped_checks = ("thin_folds", "ignored_censoring")

    trivial_baselines: ClassVar[Mapping[str, TrivialBaseline]] = {
        "constant": TrivialBaseline(
            {},
            "gave every observation the same risk, and the Kaplan–Meier curve of {rows}",
            "planner.catalogue.survival.ConstantRisk",
        )
    }
    usual_trivial = "constant"
    usual_metrics = "c_index, uno_c or integrated_brier"
    always_reported = ("c_index", "uno_c", "integrated_brier")
    draft = replace(
        Regression.draft,
        trivial="constant",
        linear_name="Cox regression",
        linear_step="cox",
        gain_hint="such as 0.02 for two points",
        forest_name="Random survival forest",
        forest_step="survival_forest",
        # A leaf needs several events for its curve.
        leaf_sizes=(5, 15, 40),
        leaf_sizes_for_few_rows=(3, 5, 10, 20, 40),
        # Every node would hold a whole curve, which takes gigabytes.
        forest_for_many_rows={"low_memory": True},
    )

    figures = ("kaplan_meier",)
    tables = ("follow_up",)
    wording = TargetWording(
        positive_noun="event",
        positive_plural="events",
        data_heading="Data and follow-up",
        error_score="Risk",
        predicts='The risk of "{event}" over "{target}"',
        answer="a risk, which is higher where the event comes sooner and is no probability",
        rises_with="the risk",
    )

    def key_findings(self, keys: Mapping[str, Any]) -> Iterator[Finding]:
        if not (event := keys["event"]):
            fix = "Name the column that says if the event was seen."
            yield missing_key("data.event", self.task, fix)
        elif event == keys["target"]:
            message = f'data.event and data.target both name "{event}".'
            fix = "Name the column of times under data.target."
            yield error("plan.conflict", "data.event", message, fix)
        elif keys["positive"] is None:
            fix = f'Give the value of "{event}" for the rows whose event was seen.'
            yield missing_key("data.positive", self.task, fix)

    @property
    def label_shape(self) -> tuple[int, ...]:
        return (2,)

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        return ()

    def read(self, column: TargetColumn) -> tuple[Labels, tuple[str, ...]]:
        time = column.numbers()
        if (negative := time < 0).any():
            fix = "Correct it. If it stands for an unknown time, list it under data.missing."
            raise column.refusal(int(negative.argmax()), "times of 0 or more", fix)
        (event,) = column.others
        return np.column_stack([event.events(), time]), ()

    def spelled(self, labels: Labels) -> Labels:
        each = (f"{_OUTCOMES[int(seen)]} at {time:.10g}" for seen, time in labels.tolist())
        return np.array(list(each), dtype=object)

    def spelled_predictions(self, predicted: Labels) -> Labels:
        return predicted

    def aspects(self, labels: Labels) -> list[Aspect]:
        event = Aspect("the event", TwoClasses(_OUTCOMES), self.blocks(labels)[0])
        return [event, self.as_one(labels)]

    def for_dependence(self, labels: Labels) -> list[Aspect]:
        """Who joins a study late has a short time and seldom an event, although nothing drifts.

        The martingale residual, which is the event less the hazard so far, is 0 on average however
        long a row was followed.
        """
        seen, time = events_and_times(labels)
        at_risk = len(time) - np.searchsorted(np.sort(time), time)
        place = np.unique(time, return_inverse=True)[1]
        hazard = np.cumsum(np.bincount(place, seen / at_risk))[place]
        return [Aspect("the outcome", Regression(), seen - hazard)]

    def as_one(self, labels: Labels) -> Aspect:
        return Aspect("the time", Regression(), events_and_times(labels)[1])

    def strata(self, labels: Labels) -> Codes | None:
        return self.blocks(labels)[0]

    @property
    def strata_names(self) -> tuple[str, ...]:
        return _OUTCOMES

    def blocks(self, labels: Labels) -> tuple[Codes, int]:
        return events_and_times(labels)[0].astype(np.intp), 2

    def counts(self, labels: Labels) -> tuple[int, ...]:
        events = int(events_and_times(labels)[0].sum())
        return len(labels) - events, events

    def present(self, labels: Labels) -> tuple[int, ...]:
        return ()

    def positives(self, labels: Labels) -> int | None:
        return self.counts(labels)[1]

    def telling_rows(self, labels: Labels, focus: int | None = None) -> int | None:
        return self.positives(labels)

    def unscorable(self, labels: Labels) -> str:
        seen, time = events_and_times(labels)
        if not seen.any():
            return "has no event"
        first = time[seen].min()
        is_outlasted = (time > first).any() or (time[~seen] == first).any()
        return "" if is_outlasted else "has no event that another row outlasts"

    def for_fitting(self, labels: Labels) -> Any:
        return structured(labels)

    def ask(
        self, estimator: Any, table: Callable[[], Any], trained: Labels | None
    ) -> tuple[Any, Any | None, bool]:
        risk = estimator.predict(table())
        has_curves = hasattr(estimator, "predict_survival_function")
        if trained is None or not len(trained) or not has_curves:
            return risk, None, True
        ends = window(trained)
        chances = _chances(estimator, table(), curve_times(*ends))
        return risk, None if chances is None else packed_curves(ends, chances), True

    def fault_of_model(
        self, estimator: Any, trained: Labels, predict: Callable[[slice], Labels]
    ) -> str:
        """Some of scikit-survival's models say themselves that they predict a time."""
        tried = slice(None, None, 1 + len(trained) // _ROWS_FOR_DIRECTION)
        lead = lead_over_chance([(trained[tried], predict(tried))])
        if getattr(estimator, "_predict_risk_score", True) and lead >= _BACKWARDS_IN_A_FIT:
            return ""
        return (
            "predict seems to give a time, or a chance of survival: it is higher for the rows that "
            "last longer. It must give a risk, so return the negative of what it gives now."
        )

    def score_columns(self, stem: str = "score") -> list[str]:
        return ["first_time", "last_time", *(f"survival{n}" for n in range(CURVE_POINTS))]

    def takes_metric(self, base_name: str, needs: str) -> bool:
        return needs in ("risk", "curve")

    def default_metrics(self, labels: Labels) -> tuple[str, ...]:
        return self.always_reported

    def wrong(self, truth: Labels, predicted: Labels) -> NDArray[np.bool_]:
        """An event is missed if most rows that outlasted it have a higher risk. A censored row is a
        false alarm if most events that it outlasted have a lower one.
        """
        pairs = Pairs.of(truth, predicted)
        missed = 2 * pairs.concordant_as_earlier < pairs.as_earlier
        false_alarm = 2 * pairs.concordant_as_later < pairs.as_later
        return np.where(events_and_times(truth)[0], missed, false_alarm)

    def sample_errors(
        self, rows: Rows, truth: Labels, predicted: Labels, size: int, seed: int
    ) -> Rows:
        """The events come first, and each kind of error is in the order of time."""
        chosen = in_seeded_order(rows, seed)[:size]
        seen, time = events_and_times(truth[chosen])
        return chosen[np.lexsort((time, ~seen))]

    def describe_error(
        self, truth: Any, predicted: Any, scores: Any | None
    ) -> tuple[str, float | None]:
        return "risk too low" if truth[0] else "risk too high", None

    def describe_aim(self, column: str, positive: str | None) -> str:
        return f"The time to an event, in {column}."

    def remarks(self, keys: Mapping[str, Any], counts: Sequence[int] | None) -> list[str]:
        said: list[str] = [say("page.event", column=keys["event"], value=keys["positive"])]
        if counts:
            censored, events = counts
            said.append(say("page.events", events=events, censored=censored))
        return said

    def caveats(
        self, truth: Labels, folds: Folds, models: Sequence[tuple[str, ModelPredictions]]
    ) -> Iterator[str]:
        no_curves = []
        for name, made in models:
            # In the first repeat each row is tested once.
            parts = zip(made.first_seed, folds.outer, strict=True)
            first = [(truth[each.rows], each.predicted) for each, fold in parts if fold.repeat == 0]
            if lead_over_chance(first) < _BACKWARDS_IN_A_STUDY:
                yield say("caveat.backwards", model=name)
            if any(each.scores is None for each in made.first_seed):
                no_curves.append(name)
        if no_curves:
            yield say("caveat.no_curves", names=no_curves)

    def describe_outcome(self, column: str, labels: Labels, counts: Sequence[int]) -> str:
        censored, events = self.counts(labels)
        said = (
            f"The task was to predict the time to an event, which {named(column)} recorded. The "
            f"event was seen in {percent(events / len(labels))} of the observations "
            f"(n = {events:,}), and {censored:,} were censored."
        )
        if (follow_up := KaplanMeier.of(labels, of_censoring=True).median) is None:
            return said
        return (
            f"{said} By the reverse Kaplan–Meier method, the median follow-up was {follow_up:,g}."
        )


def _chances(estimator: Any, table: Any, times: Floats) -> Floats | None:
    """Some of scikit-survival's models have the method, and refuse it under some settings."""
    parts = []
    try:
        # A whole curve has a step for every training row, so few are held at once.
        for start in range(0, np.shape(table)[0], _CURVES_AT_ONCE):
            curves = estimator.predict_survival_function(table[start : start + _CURVES_AT_ONCE])
            parts += [_read_at(curve, times) for curve in curves]
    except (ValueError, NotImplementedError):
        return None
    chances = np.array(parts, dtype=np.float64)
    return chances if ((chances >= 0) & (chances <= 1 + 1e-9)).all() else None


def _read_at(curve: Any, times: Floats) -> Any:
    """A curve is any function of an array of times. scikit-survival's are read faster by hand."""
    if type(curve).__module__ == "sksurv.functions":
        return curve.a * step_values(curve.x, curve.y, times) + curve.b
    if not callable(curve):
        raise ValueError("A survival curve must be a function of time.")
    return curve(times)


TARGET = Survival
