"""A writer holds what every part of the chapter needs in order to speak of one hypothesis."""

from collections.abc import Iterator
from dataclasses import replace

from planner.core.message import argument, formal
from planner.core.numbers import Scale, decimals_for, fixed, level, p_statement
from planner.core.verdict import Comparison, Interval
from planner.core.words import capital
from planner.report.document import Block, Figure, Table, rekeyed, title_of, titled
from planner.report.links import see
from planner.report.own_intervals import own_interval, scores_of
from planner.report.plan_words import ROLES
from planner.stats.over_datasets import gains_of, hodges_lehmann
from planner.trust.results import HypothesisResult


class Writer:
    def __init__(self, result: HypothesisResult) -> None:
        self.result, self.verdict = result, result.verdict
        self.scale = result.hypothesis.scale(result.verdict)
        self.parts = len(result.verdict.models["candidate"].folds)
        """The parts are folds, or data sets."""
        names = list(result.lock.experiment.hypotheses)
        self.question = names.index(result.key) + 1 if len(names) > 1 else None
        self._prefix = f"q{self.question}-" if self.question else ""

    def see(self, block: Table | Figure) -> str:
        return see(self._prefix + block.key)

    def shown(self, *blocks: Table | Figure) -> Iterator[Block]:
        for block in blocks:
            title = formal(title_of(block.caption))
            if self.question:
                title += f" (question {self.question})"
            caption = titled(title, *map(formal, argument(block.caption, "details") or ()))
            yield rekeyed(replace(block, caption=caption), self._prefix)

    def label(self, key: str) -> str:
        model = self.verdict.models[key]
        role = ROLES[model.role]
        plain = key == "trivial" or model.name.lower() == role
        return capital(role) if plain else f"{model.name} ({role})"

    def own(self, model: str, metric: str | None = None) -> tuple[str, str]:
        """The result is the model's score and its interval, which may be empty."""
        means = (scores_of(self.result, key, metric).mean for key in ("candidate", "strong"))
        places, found = decimals_for(means), own_interval(self.result, model, metric)
        bounds = " to ".join(fixed(bound, places) for bound in found.bounds) if found else ""
        return fixed(scores_of(self.result, model, metric).mean, places), bounds

    def against(self, *limits: float) -> Scale:
        """This scale suits gains on which only these limits bear."""
        return replace(self.scale, limits=(0, *limits), gain_decimals=self.scale.decimals)

    def effect(self, other: str, comparison: Comparison) -> str:
        scale = self.scale if other == "strong" else self.against()
        gain, interval = unsigned(scale, comparison.gain, comparison.interval)
        if comparison.interval is None:
            return gain
        typical = ""
        if comparison.test == "wilcoxon" and not self.result.hypothesis.rules.judges_the_mean_gain:
            models = self.verdict.models
            estimate = hodges_lehmann(gains_of(self.verdict, models["candidate"], models[other]))
            typical = f"Hodges–Lehmann estimate {unsigned(scale, estimate, None)[0]}, "
        p = p_statement(comparison.p, scale.alpha)
        by_margin = other == "strong" and self.result.hypothesis.criterion.claim != "superiority"
        if by_margin and comparison.p is not None:
            p += " against no difference"
        return f"{gain} ({typical}{level(comparison.level)} CI {interval}; {p})"


def unsigned(scale: Scale, gain: float | None, interval: Interval | None) -> tuple[str, str]:
    """A thesis writes no plus sign, and a dash for an interval that does not exist."""
    estimate, low, high = (each.removeprefix("+") for each in scale.gains(gain, interval))
    return estimate, f"{low} to {high}" if interval else "–"
