"""This module words the planned results that decide a hypothesis only in part, or not at all."""

from collections import Counter
from collections.abc import Iterator

from planner.core.message import code_of, formal, parts_of, together
from planner.core.numbers import decimals_for, fixed, level, p_value
from planner.core.verdict import SliceResult
from planner.core.words import (
    capital,
    capital_name,
    inflected,
    listing,
    named,
    number,
    sentences,
    with_article,
    words,
)
from planner.learners.learner import Learner
from planner.report.chapter.models import setting_term
from planner.report.chapter.step_terms import value_term
from planner.report.chapter.terms import clauses, out_of
from planner.report.chapter.writer import Writer, unsigned
from planner.report.document import Block, Paragraph, Table, number_columns, text_columns, titled
from planner.report.plan_words import metric_name
from planner.report.sections.tuning import family_wins
from planner.report.sections.weak_spots import slice_metric_tables

_ON_RANKS = ("note.gain_on_ranks", "note.pooling")
"""These remarks matter only where ranks change a subgroup's outcome, which has its own note."""
_UNTESTED = "A dash marks a gain that could not be tested, as when it is the same in every fold."
_MOST_VALUES = 3
_RIVALS = ("strong", "candidate")


class Secondary(Writer):
    def blocks(self) -> Iterator[Block]:
        for topic in (self.metrics, self.further, self.subgroups, self.choices):
            yield from topic()

    def metrics(self) -> Iterator[Block]:
        if not (metrics := self.verdict.secondary_metrics):
            return
        cells = {m.label: [self.own(key, m.metric) for key in _RIVALS] for m in metrics}
        (label, (theirs, ours)), *rest = cells.items()
        if not rest:
            ours_in, theirs_in = (f"{s} (95% CI {ci})" if ci else s for s, ci in (ours, theirs))
            subject = f"{capital(with_article(label))} was"
            said = f"{subject} {ours_in} for {self.ours} and {theirs_in} for {self.theirs}."
            yield Paragraph(self.or_as_before(said, subject))
            return
        bounded = any(ci for pair in cells.values() for _, ci in pair)
        names = (self.verdict.models[key].name for key in _RIVALS)
        caption = "Secondary metrics"
        if self.parts > 1:
            caption += f", as means over the {self.result.unit}s"
        if bounded:
            caption += ", with 95% CIs"
        table = Table(
            "secondary",
            titled(caption),
            text_columns("Metric") + number_columns(*names),
            tuple(
                (capital_name(label), *(f"{score} ({ci})" if ci else score for score, ci in pair))
                for label, pair in cells.items()
            ),
        )
        if earlier := self.shown_before(table):
            yield Paragraph(f"The secondary metrics were as for question {earlier}.")
            return
        second, (b, a) = rest[0]
        yield Paragraph(
            f"Among the secondary metrics ({self.see(table)}), {with_article(label)} was {ours[0]} "
            f"for {self.ours} against {theirs[0]} for {self.theirs}, and {with_article(second)} "
            f"was {a[0]} against {b[0]}."
        )
        yield from self.shown(table)

    def further(self) -> Iterator[Block]:
        if not (others := self.verdict.secondary_comparisons):
            return
        scale, models = self.against(), self.verdict.models
        titles = (
            "Gain",
            f"{level(others[0].comparison.level)} CI",
            "Adjusted p" if len(others) > 1 else "p",
        )
        table = Table(
            "further",
            titled(
                f"The gain in {self.verdict.metric_label} of {self.ours} over "
                f"{'each' if len(others) > 1 else 'the'} further model"
            ),
            text_columns("Model") + number_columns(*titles),
            tuple(
                (
                    self.label(other.model),
                    *unsigned(scale, other.comparison.gain, other.comparison.interval),
                    p_value(other.p_adjusted, scale.alpha),
                )
                for other in others
            ),
            together(
                "The intervals are not adjusted." if len(others) > 1 else "",
                "" if all(other.comparison.interval for other in others) else _UNTESTED,
            ),
        )
        if earlier := self.shown_before(table):
            yield Paragraph(f"The further comparisons were as for question {earlier}.")
            return
        clear = [o for o in others if o.p_adjusted is not None and o.p_adjusted < scale.alpha]
        sides = {
            word: [
                named(models[o.model].name) for o in clear if sign * (o.comparison.gain or 0) > 0
            ]
            for word, sign in (("better", 1), ("worse", -1))
        }
        found = " and ".join(f"{word} than {listing(of)}" for word, of in sides.items() if of)
        several = len(others) > 1
        if found:
            outcome = f"was significantly {found}"
        else:
            other = "any further model" if several else self.name(others[0].model)
            outcome = f"did not differ significantly from {other}"
        opening = "After adjustment" if several else "In the secondary comparison"
        yield Paragraph(f"{opening}, {self.ours} {outcome} ({self.see(table)}).")
        yield from self.shown(table)

    def subgroups(self) -> Iterator[Block]:
        if not (parts := self.verdict.slices):
            return
        table, more = self.subgroup_table(), slice_metric_tables(self.result.first, "Subgroup")
        scored = [p for p in parts if p.gain is not None and p.metric == self.verdict.metric]
        scored.sort(key=lambda part: part.gain or 0)
        gains = [unsigned(self.against(), part.gain, None)[0] for part in scored]
        span = ""
        if len(set(gains)) > 1:
            span = (
                f"The gain of {self.ours} ranged from {gains[0]}{self.unit} "
                f"({_subgroup(scored[0])}) to {gains[-1]}{self.unit} ({_subgroup(scored[-1])})."
            )
        elif len(gains) > 1:
            span = f"The gain was {gains[0]} in {out_of(len(gains), len(parts), 'subgroup')}."
        short = [_subgroup(part) for part in parts if part.outcome in ("failed", "unresolved")]
        others = inflected(len(self.verdict.secondary_metrics), "secondary metric")
        opening = f"{self.see(table)} gives {self.the_metric} by subgroup"
        if more:
            opening += f", and {listing(map(self.see, more))} the {others}"
        said = [f"{opening}.", span and self.or_as_before(span, "The gains were")]
        tables = [table, *more]
        if earlier := self.shown_before(*tables):
            said, tables = [f"The results by subgroup were as for question {earlier}."], []
        if short:
            unmet = f"The condition on subgroups was not shown to hold for {listing(short, 8)}."
            said.append(self.or_as_before(unmet, "The subgroups that fell short were"))
        yield Paragraph(sentences(*said))
        yield from self.shown(*tables)

    def subgroup_table(self) -> Table:
        verdict, rows, other = self.verdict, [], set()
        scale = self.against(-(self.result.hypothesis.criterion.max_slice_drop or 0))
        for part in verdict.slices:
            if differs := part.metric != verdict.metric:
                other.add(metric_name(self.result.hypothesis, part.metric))
            scores = (scale.score(part.scores.get(key)) for key in _RIVALS)
            name = capital_name(_subgroup(part))
            if differs:
                name += "*"
            rows.append(
                (name, f"{part.rows:,}", *scores, *unsigned(scale, part.gain, part.interval))
            )
        noted: dict[str, list[str]] = {}
        for part in verdict.slices:
            own = [formal(each) for each in parts_of(part.note) if code_of(each) not in _ON_RANKS]
            if (note := sentences(*own)) and part.metric == verdict.metric:
                noted.setdefault(note, []).append(f"{words(part.slicing)} ({part.label})")
        names = (verdict.models[key].name for key in _RIVALS)
        notes = ["The intervals are not adjusted for the number of subgroups."]
        if self.parts > 1:
            notes.append(
                "They take the fitted models as fixed, so they can be narrower than that of the "
                "main comparison."
            )
        in_order = self.result.hypothesis.task.roles.order_by
        if in_order and self.result.first.observations.groups is None:
            notes.append("They treat successive observations as independent.")
        notes += (f"{capital_name(listing(parts, 10))}: {note}" for note, parts in noted.items())
        if other:
            scored_by = listing(sorted(other))
            notes.append(f"* Holds one class only, and is scored by {scored_by}.")
        return Table(
            "subgroups",
            titled(f"{capital_name(verdict.metric_label)} by subgroup, and the candidate's gain"),
            text_columns("Subgroup")
            + number_columns("n", *names, "Gain", f"{level(1 - scale.alpha)} CI"),
            tuple(rows),
            together(*notes),
        )

    def choices(self) -> Iterator[Block]:
        rivals = self.result.hypothesis.candidate, self.result.hypothesis.strong
        if said := self.once(*(sentence for each in rivals for sentence in self.chosen(each))):
            yield Paragraph(sentences(*said))

    def chosen(self, learner: Learner) -> Iterator[str]:
        evaluation = self.result.single
        if evaluation is None:
            return
        log, who = evaluation.logs.get(learner.key), self.name(learner.key)
        if not (log and log.choices):
            return
        choices = log.choices
        if log.rerun_choices:
            who += " under its first seed"
        if wins := family_wins(evaluation).get(learner.key):
            each = [
                named(name) + _in_folds(count, len(choices))
                for name, count in wins.items()
                if count
            ]
            yield f"For {who}, the search chose {listing(each)}."
        elif learner.budget > 1:
            said = []
            for key in choices[0].setting:
                values = Counter(value_term(choice.setting[key]) for choice in choices)
                said.append(f"{setting_term(learner, key)} {_settings(values)}")
            yield f"For {who}, the search set {clauses(said)}."
        cuts = sorted(choice.threshold for choice in choices if choice.threshold is not None)
        if (
            cuts
            and self.result.hypothesis.selection.tunes_threshold
            and learner.model.threshold is None
        ):
            low, high = (fixed(cut, max(2, decimals_for(cuts) - 1)) for cut in (cuts[0], cuts[-1]))
            span = f"was {low}" if low == high else f"ranged from {low} to {high}"
            yield f"The decision threshold of {who} {span}."


def _subgroup(part: SliceResult) -> str:
    return f"{words(part.slicing)}: {part.label}"


def _settings(values: Counter[str]) -> str:
    """Values that were chosen equally often are all named, or none of them is."""
    folds, most = values.total(), max(values.values())
    commonest = [value for value, count in values.items() if count == most]
    if len(commonest) == 1:
        return f"to {commonest[0]}{_in_folds(most, folds)}"
    if len(commonest) > _MOST_VALUES:
        return f"to {number(len(values), 'different value')} over the {number(folds, 'fold')}"
    return f"to each of {listing(commonest)}{_in_folds(most, folds)}"


def _in_folds(count: int, folds: int) -> str:
    return f" in {out_of(count, folds, 'fold')}" if folds > 1 else ""
