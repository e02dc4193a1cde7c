"""This module words the exploratory results of one hypothesis."""

from collections.abc import Iterator
from dataclasses import replace

from planner.core.numbers import UNDEFINED, p_statement, percent
from planner.core.target import NO_ANSWER
from planner.core.words import counted, listing, named, sentences
from planner.report.chapter.writer import Writer
from planner.report.document import Block, Figure, Paragraph, Table, number_columns
from planner.report.figures.diagnostics import diagnostic_figures
from planner.report.figures.ranks import rank_figure
from planner.report.pooling import erred_on, pooled, tested_rows
from planner.report.sections import insights, risk

Said = tuple[str, list[Table | Figure]]
"""A paragraph comes with the tables and figures that it refers to."""

_SHOWS = {
    "residuals": "the candidate's predictions and residuals",
    "confusion": "the confusion matrices",
    "curves": "the ROC and precision–recall curves",
}


class Diagnostics(Writer):
    def blocks(self) -> Iterator[Block]:
        topics = (self.ranks,) if self.result.datasets else (self.predictions, self.risk)
        said = [each for topic in (*topics, self.insights, self.errors) for each in topic()]
        for place, (text, shown) in enumerate(said):
            marked = "The remaining results are exploratory." if self.question and not place else ""
            yield Paragraph(sentences(marked, text))
            yield from self.shown(*shown)

    def predictions(self) -> Iterator[Said]:
        evaluation = self.result.first
        labels = evaluation.hypothesis.measure(evaluation.observations.classes).needs == "label"
        drawn = {figure.key: figure for figure in diagnostic_figures(evaluation)}
        wanted = [key for key in _SHOWS if key in drawn and (labels or key != "confusion")]
        if said := [f"{self.see(drawn[key])} shows {_SHOWS[key]}" for key in wanted]:
            text = f"{', and '.join(said)}."
            if "confusion" in wanted:
                text = sentences(text, self.mistakes())
            yield text, [drawn[key] for key in wanted]

    def mistakes(self) -> str:
        """Mistakes are given only where they count observations, each tested once by one fit."""
        evaluation, counts = self.result.first, []
        for key in ("candidate", "strong"):
            made, seeds = pooled(evaluation, key), evaluation.predictions[key].by_seed
            once = len(made.rows) == len(tested_rows(evaluation)) and len(seeds) == 1
            if (
                not evaluation.observations.kind.is_binary
                or not once
                or (made.predicted == NO_ANSWER).any()
            ):
                return ""
            truth = evaluation.observations.truth[made.rows]
            counts.append([int((made.predicted[truth == n] != n).sum()) for n in (0, 1)])
        ours, theirs = counts
        return (
            f"The candidate gave {counted(ours[0], 'false positive')} and "
            f"{counted(ours[1], 'false negative')}, against {theirs[0]:,} and {theirs[1]:,} for "
            "the strong baseline."
        )

    def risk(self) -> Iterator[Said]:
        if not risk.is_risk_model(self.result.first):
            return
        found, table = (
            risk.calibrations(self.result.first),
            risk.calibration_table(self.result.first),
        )
        titles = number_columns("Intercept", "95% CI", "Slope", "95% CI")
        shown: list[Table | Figure] = [replace(table, columns=(table.columns[0], *titles))]
        if len(found) < 2:
            shown = []
        shown += [
            figure
            for figure in diagnostic_figures(self.result.first)
            if figure.key == "reliability"
        ]
        intercept, slope = (
            UNDEFINED if each is None else "{} (95% CI {})".format(*risk.coefficient_cells(each))
            for each in (found["candidate"].intercept, found["candidate"].slope)
        )
        decisions = risk.decision_figure(self.result.first)
        calibration = (
            f"The candidate's calibration intercept was {intercept} and its calibration slope was "
            f"{slope}, where the ideal values are 0 and 1 ({listing(map(self.see, shown))})."
        )
        yield sentences(calibration, self.net_benefit(decisions)), [*shown, decisions]

    def net_benefit(self, figure: Figure) -> str:
        curves = risk.benefits(self.result.first)
        ours = curves.pop("candidate")
        longest: list[float] = []
        stretch: list[float] = []
        for place, limit in enumerate(risk.THRESHOLDS):
            best = ours[place] > max(0, *(curve[place] for curve in curves.values())) + 1e-12
            stretch = [*stretch, limit] if best else []
            longest = max(longest, stretch, key=len)
        where = f"Among the strategies in the decision curve ({self.see(figure)}), the candidate"
        if len(longest) < 2:
            return f"{where} did not have the highest net benefit in any range of thresholds."
        return (
            f"{where} had the highest net benefit at every threshold from {longest[0]:.2f} to "
            f"{longest[-1]:.2f}."
        )

    def ranks(self) -> Iterator[Said]:
        figures: list[Table | Figure] = [
            b for b in rank_figure(self.result) if isinstance(b, Figure)
        ]
        if not (ranking := self.verdict.ranking):
            return
        ordered = sorted(ranking.mean_ranks.items(), key=lambda item: item[1])
        each = (f"{rank:.2f} for {named(self.verdict.models[key].name)}" for key, rank in ordered)
        p = p_statement(ranking.p, self.scale.alpha)
        text = f"The mean rank was {listing(each)} (Friedman test, {p}; {self.see(figures[0])})."
        yield text, figures

    def insights(self) -> Iterator[Said]:
        evaluation = self.result.single
        if not (evaluation and (found := evaluation.insights)):
            return
        importance = insights.importance_figure(evaluation, found)
        top = [each for each in found.importances if each.mean > 0][:3]
        costs = listing(f"{named(each.column)} (by {self.scale.score(each.mean)})" for each in top)
        said = f"Permuting a feature worsened the {self.verdict.metric_label} most for {costs}"
        said = said if top else "No feature worsened the score when it was permuted"
        curve = insights.curve_figure(evaluation, found)
        ours = [point for point in found.learning_curve if point.model == "candidate"]
        learning = (
            f"In the learning curve ({self.see(figure)}), the candidate's score went from "
            f"{self.scale.score(ours[0].mean)} with {ours[0].rows:,} training observations to "
            f"{self.scale.score(ours[-1].mean)} with {ours[-1].rows:,}."
            if len(ours) > 1
            else f"{self.see(figure)} shows the learning curve."
            for figure in curve
        )
        shows = f"{said}, as {self.see(importance)} shows."
        yield sentences(shows, *learning), [importance, *curve]

    def errors(self) -> Iterator[Said]:
        evaluation = self.result.single
        if evaluation is None:
            return
        tally = evaluation.error_tally
        if not (tally and (done := sum(tally.counts.values()))):
            if self.result.hypothesis.error_review:
                yield "The planned review of the candidate's errors has not been carried out.", []
            return
        ordered = sorted(tally.counts.items(), key=lambda item: -item[1])
        each = (f"{named(name)} ({n:,}, or {percent(n / done)})" for name, n in ordered if n)
        text = (
            f"{erred_on(evaluation, tally.errors, 'observation')}, and {done:,} of these "
            f"errors were reviewed. They were categorised as {listing(each)}."
        )
        yield text, []
