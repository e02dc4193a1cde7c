"""A writer holds what every part of the chapter needs in order to speak of one hypothesis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from planner.core.deviations import major
from planner.core.message import Message, argument, formal, parts_of, say
from planner.core.numbers import Scale, decimals_for, fixed, level, p_statement, stated
from planner.core.verdict import Comparison, Interval
from planner.core.words import capital, named, sentences, with_article
from planner.plan.data_schema import Data
from planner.report.chapter.terms import IN_TARGET_UNITS, PROPORTIONS, questions
from planner.report.document import Block, Figure, Table, rekeyed, title_of, titled
from planner.report.links import see
from planner.report.own_intervals import own_interval, scores_of
from planner.report.plan_words import ROLES, mention
from planner.stats.over_datasets import gains_of, hodges_lehmann
from planner.trust.results import HypothesisResult, Result

Told = dict[str, int]
"""Each remark that the chapter has made is kept with the question that first needed it."""


class Writer:
    def __init__(self, result: HypothesisResult, told: Told | None = None) -> None:
        self.result, self.verdict = result, result.verdict
        self.told = {} if told is None else told
        self.scale = result.hypothesis.scale(result.verdict)
        self.parts = len(result.verdict.models["candidate"].folds)
        """The parts are folds, or data sets."""
        self.place = list(result.run.hypotheses).index(result.key) + 1
        self.question = self.place if result.run.has_several else None
        self._prefix = f"q{self.question}-" if self.question else ""
        self.ours, self.theirs = self.name("candidate"), self.name("strong")
        self._metric = result.hypothesis.measure(result.first.observations.classes).base_name

    def once(self, *remarks: str) -> list[str]:
        """Give those remarks that the chapter has not yet made."""
        new = [remark for remark in dict.fromkeys(remarks) if remark and remark not in self.told]
        self.told.update(dict.fromkeys(new, self.place))
        return new

    def or_as_before(self, sentence: str, subject: str) -> str:
        """A result that an earlier question has given is referred to, and not given again."""
        if self.once(sentence):
            return sentence
        return f"{subject} as for question {self.told[sentence]}."

    def shown_before(self, *content: object) -> int | None:
        """Give the earlier question that has shown a table or figure with this content, if any."""
        return None if self.once(repr(content)) else self.told[repr(content)]

    def see(self, block: Table | Figure) -> str:
        return see(self._prefix + block.key)

    def shown(self, *blocks: Table | Figure, places: Sequence[int] = ()) -> Iterator[Block]:
        """`places` are the questions that share the blocks. A key to reading is given once."""
        places, total = places or [self.place], len(self.result.run.hypotheses)
        for block in blocks:
            title = formal(title_of(block.caption))
            if len(places) < total:
                title += f" ({questions(places, total)})"
            details = self.once(*map(formal, argument(block.caption, "details") or ()))
            block = replace(block, caption=titled(title, *details))
            if isinstance(block, Table):
                notes = self.once(*map(formal, parts_of(block.note)))
                block = replace(block, note=sentences(*notes))
            yield rekeyed(block, self._prefix)

    def is_named(self, key: str) -> bool:
        name = self.verdict.models[key].name
        return key != "trivial" and mention(name) == name

    def name(self, key: str) -> str:
        """A model goes by its name in a sentence, or by its role if the plan gives it none."""
        model = self.verdict.models[key]
        return named(model.name) if self.is_named(key) else f"the {ROLES[model.role]}"

    def label(self, key: str) -> str:
        model = self.verdict.models[key]
        role = ROLES[model.role]
        return f"{model.name} ({role})" if self.is_named(key) else capital(role)

    @property
    def unit(self) -> str:
        """This follows a score or a gain in the primary metric, and is mostly empty."""
        unit = own_words(self.result).unit
        return f" {unit}" if unit and self._metric in IN_TARGET_UNITS else ""

    def amount(self, value: float) -> str:
        """Word an amount of the primary metric that the plan states, such as a margin."""
        return _points(stated(100 * value)) if self.is_proportion else stated(value) + self.unit

    def in_units(self, printed: str) -> str:
        """Word a printed amount of the primary metric, and keep its precision."""
        if not self.is_proportion:
            return printed + self.unit
        points = Decimal(printed.replace("−", "-").replace(",", "")).scaleb(2)
        return _points(f"{points:f}".replace("-", "−"))

    @property
    def the_metric(self) -> str:
        return with_article(self.verdict.metric_label)

    @property
    def is_proportion(self) -> bool:
        return self._metric in PROPORTIONS

    def in_own_terms(self, message: Message) -> str:
        """Word a message on the success rule with the models' names and the metric's units."""
        rule = self.result.hypothesis.criterion
        least = self.amount(rule.min_gain or 0)
        better, worse = (
            ("higher", "lower") if self.verdict.higher_is_better else ("lower", "higher")
        )
        terms = {
            "better": better,
            "worse": worse,
            "ours": self.ours,
            "theirs": self.theirs,
            "metric": self.verdict.metric_label,
            "least": least,
            "minimum": say("finding.minimum", least=least) if rule.min_gain else "",
            "drop": self.amount(rule.max_slice_drop or 0),
            "margin": self.amount(rule.margin or 0),
        }
        return formal(say(message.code, **{**message.args, **terms}))

    def own(self, model: str, metric: str | None = None) -> tuple[str, str]:
        """The result is the model's score and its interval, which may be empty."""
        means = (scores_of(self.result, key, metric).mean for key in ("candidate", "strong"))
        places, found = decimals_for(means), own_interval(self.result, model, metric)
        bounds = " to ".join(fixed(bound, places) for bound in found.bounds) if found else ""
        return fixed(scores_of(self.result, model, metric).mean, places), bounds

    def against(self, *limits: float) -> Scale:
        """This scale suits gains on which only these limits bear."""
        return replace(self.scale, limits=(0, *limits), gain_decimals=self.scale.decimals)

    @property
    def has_margin(self) -> bool:
        """A claim with a margin rests on the interval alone, so the chapter gives it no p-value."""
        return self.result.hypothesis.criterion.claim != "superiority"

    @property
    def needs_typical_gain(self) -> bool:
        """Over data sets, the Hodges–Lehmann estimate has to reach the required gain as well."""
        over_ranks = self.result.datasets and self.verdict.comparison.test != "paired_t"
        return bool(
            over_ranks and not self.has_margin and self.result.hypothesis.criterion.min_gain
        )

    def typical_gain(self, other: str) -> str:
        models = self.verdict.models
        estimate = hodges_lehmann(gains_of(self.verdict, models["candidate"], models[other]))
        return f"Hodges–Lehmann estimate {unsigned(self.scale, estimate, None)[0]}"

    def effect(self, other: str, comparison: Comparison) -> str:
        scale = self.scale if other == "strong" else self.against()
        gain, interval = unsigned(scale, comparison.gain, comparison.interval)
        if comparison.gain is None:
            return gain
        details = []
        if comparison.interval and self.verdict.verdict != "not_tested":
            details.append(f"{level(comparison.level)} CI {interval}")
            if not (other == "strong" and self.has_margin):
                details.append(p_statement(comparison.p, scale.alpha))
            is_of_mean = self.result.hypothesis.rules.judges_the_mean_gain
            if comparison.test == "wilcoxon" and not is_of_mean:
                # Under the rules of earlier releases, the interval is that of this estimate.
                details.insert(0, self.typical_gain(other))
            elif other == "strong" and self.needs_typical_gain:
                details.append(self.typical_gain(other))
        said = gain + self.unit
        if details:
            said += f" ({'; '.join(details)})"
        if self.is_proportion and other == "strong":
            places = max(0, scale.decimals_of(comparison.gain, comparison.interval) - 2)
            said += f", or {_points(fixed(100 * comparison.gain, places))}"
        return said


def _points(amount: str) -> str:
    return f"{amount} percentage {'point' if amount in ('1', '−1') else 'points'}"


def unsigned(scale: Scale, gain: float | None, interval: Interval | None) -> tuple[str, str]:
    """A thesis writes no plus sign, and a dash for an interval that does not exist."""
    places = scale.decimals_of(gain, interval)
    bounds = " to ".join(fixed(bound, places) for bound in interval) if interval else "–"
    return fixed(gain, places), bounds


def own_words(result: Result) -> Data:
    """Give the section `data` from which the author's words for the data are taken.

    An author finds them missing only on reading the chapter, so a later lock may supply them,
    unless something major has changed since the run.
    """
    run = result.run
    later = [each for each in run.deviations if (each.version or 0) > run.written_lock.version]
    lock = run.lock if major(later) else run.state.lock
    return lock.experiment[result.key].task.data
