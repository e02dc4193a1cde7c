"""This module words the planned results that decide a hypothesis only in part, or not at all."""

from collections import Counter
from collections.abc import Iterator

from planner.core.message import code_of, formal, parts_of
from planner.core.numbers import decimals_for, fixed, level, p_value
from planner.core.verdict import SliceResult
from planner.core.words import capital, inflected, listing, named, sentences, words
from planner.learners.learner import Learner
from planner.report.chapter.models import setting_term
from planner.report.chapter.step_terms import value_term
from planner.report.chapter.terms import out_of
from planner.report.chapter.writer import Writer, unsigned
from planner.report.document import Block, Paragraph, Table, number_columns, text_columns, titled
from planner.report.plan_words import metric_name
from planner.report.sections.tuning import family_wins
from planner.report.sections.weak_spots import slice_metric_tables

_WHO = {"candidate": "the candidate", "strong": "the strong baseline"}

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
            yield Paragraph(
                f"The {label} was {ours_in} for the candidate and {theirs_in} for the "
                "strong baseline."
            )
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
                (capital(label), *(f"{score} ({ci})" if ci else score for score, ci in pair))
                for label, pair in cells.items()
            ),
        )
        second, (b, a) = rest[0]
        yield Paragraph(
            f"{self.see(table)} gives the secondary metrics. The {label} was {ours[0]} for "
            f"the candidate against {theirs[0]} for the strong baseline, and the {second} "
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
                f"The candidate's gain in {self.verdict.metric_label} over "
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
            "The intervals are not adjusted." if len(others) > 1 else "",
        )
        clear = [o for o in others if o.p_adjusted is not None and o.p_adjusted < scale.alpha]
        sides = {
            word: [
                named(models[o.model].name) for o in clear if sign * (o.comparison.gain or 0) > 0
            ]
            for word, sign in (("better", 1), ("worse", -1))
        }
        found = " and ".join(f"{word} than {listing(of)}" for word, of in sides.items() if of)
        several = len(others) > 1
        none = "No difference was significant" if several else "The difference was not significant"
        outcome = f"The candidate was significantly {found}" if found else none
        if several:
            outcome += " after adjustment"
        further = "further models" if several else "further model"
        yield Paragraph(f"{self.see(table)} compares the candidate with the {further}. {outcome}.")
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
                f"The gain ranged from {gains[0]} ({_subgroup(scored[0])}) to {gains[-1]} "
                f"({_subgroup(scored[-1])})."
            )
        elif len(gains) > 1:
            span = f"The gain was {gains[0]} in {out_of(len(gains), len(parts), 'subgroup')}."
        short = [_subgroup(part) for part in parts if part.outcome in ("failed", "unresolved")]
        others = inflected(len(self.verdict.secondary_metrics), "secondary metric")
        opening = f"{self.see(table)} gives the primary metric by subgroup"
        if more:
            opening += f", and {listing(map(self.see, more))} the {others}"
        said = [f"{opening}.", span]
        if short:
            said.append(
                f"The condition on subgroups was not shown to hold for {listing(short, 8)}."
            )
        yield Paragraph(sentences(*said))
        yield from self.shown(table, *more)

    def subgroup_table(self) -> Table:
        verdict, rows, other = self.verdict, [], set()
        scale = self.against(-(self.result.hypothesis.criterion.max_slice_drop or 0))
        for part in verdict.slices:
            if differs := part.metric != verdict.metric:
                other.add(metric_name(self.result.hypothesis, part.metric))
            scores = (scale.score(part.scores.get(key)) for key in _RIVALS)
            name = capital(_subgroup(part))
            if differs:
                name += "*"
            rows.append(
                (name, f"{part.rows:,}", *scores, *unsigned(scale, part.gain, part.interval))
            )
        noted: dict[str, list[str]] = {}
        for part in verdict.slices:
            if part.note and part.metric == verdict.metric:
                noted.setdefault(part.note, []).append(f"{words(part.slicing)} ({part.label})")
        names = (verdict.models[key].name for key in _RIVALS)
        notes = ["The intervals are not adjusted for the number of subgroups."]
        if self.parts > 1:
            notes.append(
                "They take the fitted models as fixed, so they can be narrower than that of the "
                "main comparison."
            )
        # Each subgroup's note can explain pooling, and the table says that once.
        pooling = ""
        for note, subgroups in noted.items():
            own = []
            for sentence in parts_of(note):
                if code_of(sentence) == "note.pooling":
                    pooling = sentence
                else:
                    own.append(formal(sentence))
            notes.append(f"{capital(listing(subgroups, 10))}: {sentences(*own)}")
        notes.append(pooling)
        if other:
            scored_by = listing(sorted(other))
            notes.append(f"* Holds one class only, and is scored by {scored_by}.")
        return Table(
            "subgroups",
            titled(f"{capital(verdict.metric_label)} by subgroup, and the candidate's gain"),
            text_columns("Subgroup")
            + number_columns("n", *names, "Gain", f"{level(1 - scale.alpha)} CI"),
            tuple(rows),
            sentences(*notes),
        )

    def choices(self) -> Iterator[Block]:
        rivals = self.result.hypothesis.candidate, self.result.hypothesis.strong
        if said := [sentence for learner in rivals for sentence in self.chosen(learner)]:
            yield Paragraph(sentences(*said))

    def chosen(self, learner: Learner) -> Iterator[str]:
        evaluation = self.result.single
        if evaluation is None:
            return
        log, who = evaluation.logs.get(learner.key), _WHO[learner.key]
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
                ((value, count),) = values.most_common(1)
                often = _in_folds(count, len(choices))
                said.append(f"{setting_term(learner, key)} to {value}{often}")
            yield f"For {who}, the search set {listing(said)}."
        cuts = sorted(choice.threshold for choice in choices if choice.threshold is not None)
        if (
            cuts
            and self.result.hypothesis.selection.tunes_threshold
            and learner.model.threshold is None
        ):
            low, high = (fixed(cut, max(2, decimals_for(cuts) - 1)) for cut in (cuts[0], cuts[-1]))
            subject = "The threshold" if learner.budget > 1 else f"For {who}, the threshold"
            yield f"{subject} {f'was {low}' if low == high else f'ranged from {low} to {high}'}."


def _subgroup(part: SliceResult) -> str:
    return f"{words(part.slicing)}: {part.label}"


def _in_folds(count: int, folds: int) -> str:
    return f" in {out_of(count, folds, 'fold')}" if folds > 1 else ""
