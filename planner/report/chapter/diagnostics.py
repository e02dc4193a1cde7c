"""This module words the exploratory results of one hypothesis."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from planner.core.message import argument, formal
from planner.core.numbers import decimals_for, fixed, p_statement, percent
from planner.core.survival import KaplanMeier
from planner.core.target import NO_ANSWER
from planner.core.words import counted, listing, named, number, sentences
from planner.report.chapter.terms import out_of
from planner.report.chapter.writer import Writer, own_words
from planner.report.document import Block, Figure, Paragraph, Table, titled
from planner.report.error_sample import erred_on
from planner.report.figures.diagnostics import diagnostic_figures, operating_point, reliability
from planner.report.figures.ranks import rank_figure
from planner.report.figures.survival import risk_groups
from planner.report.pooling import gives_labels, pooled, pooled_name
from planner.report.sections import insights, risk
from planner.report.tag_scores import tag_scores, tag_table
from planner.stats.risk import Calibration
from planner.trust.results import EvaluationResult

Said = tuple[str, list[Table | Figure]]
"""A paragraph comes with the tables and figures that it refers to."""

_RIVALS = ("candidate", "strong")
_MOST_RANGES = 4


def uses_scores(result: EvaluationResult) -> bool:
    """Curves and calibration bear on a question only if a metric or a threshold uses scores."""
    hypothesis, classes = result.hypothesis, result.observations.classes
    needs = {hypothesis.measure(classes, n).needs for n in (None, *hypothesis.metric.secondary)}
    return bool(needs & {"score", "probability"}) or hypothesis.selection.threshold != "default"


def reports_risk(result: EvaluationResult) -> bool:
    return risk.is_risk_model(result) and uses_scores(result)


class Diagnostics(Writer):
    def blocks(self) -> Iterator[Block]:
        topics = (self.ranks,) if self.result.datasets else (self.predictions, self.risk)
        said = [each for topic in (*topics, self.insights, self.errors) for each in topic()]
        for place, (text, shown) in enumerate(said):
            lead = "Exploratory results." if self.question and not place else ""
            yield Paragraph(text, lead)
            yield from self.shown(*shown)

    def predictions(self) -> Iterator[Said]:
        # A figure is in the chapter if it has a reading here, which says what it shows.
        readings: dict[str, Callable[[Figure], Iterator[Said]]] = {
            "forecasts": self.forecasts,
            "residuals": self.residuals,
            "kaplan-meier": self.risk_groups,
            "confusion": self.confusion,
            "curves": self.curves,
            "tags": self.tags,
        }
        for figure in diagnostic_figures(self.result.first):
            if figure.key in readings:
                yield from readings[figure.key](figure)

    def forecasts(self, figure: Figure) -> Iterator[Said]:
        truth = self.result.first.observations.truth
        ours, theirs = (pooled(self.result.first, key) for key in _RIVALS)
        errors = [np.abs(truth[made.rows] - made.predicted) for made in (ours, theirs)]
        closer = float((errors[0] < errors[1]).mean())
        text = (
            f"The forecast of {self.ours} lay closer to the actual value than that of "
            f"{self.theirs} for {percent(closer)} of the test observations"
        )
        if self.once(text):
            yield f"{text} ({self.see(figure)}).", [figure]

    def residuals(self, figure: Figure) -> Iterator[Said]:
        made, unit = pooled(self.result.first, "candidate"), own_words(self.result).unit
        residuals = self.result.first.observations.truth[made.rows] - made.predicted
        bias, typical = float(residuals.mean()), float(np.median(np.abs(residuals)))
        size, within = (
            sentences(fixed(value, max(0, decimals_for([typical]) - 1)), unit or "")
            for value in (abs(bias), typical)
        )
        text = (
            f"Half of the predictions of {self.ours} lay within {within} of the actual value, and "
            f"on average they were {size} too {'low' if bias > 0 else 'high'}"
        )
        if self.once(text):
            yield f"{text} ({self.see(figure)}).", [figure]

    def tags(self, figure: Figure) -> Iterator[Said]:
        evaluation = self.result.first
        ours, theirs = (tag_scores(evaluation, key).f1 for key in _RIVALS)
        if np.isnan(ours).all():
            return
        least, most = (
            f"{fixed(float(ours[place]), 3)} for {named(evaluation.observations.classes[place])}"
            for place in (np.nanargmin(ours), np.nanargmax(ours))
        )
        table = tag_table(evaluation)
        text = (
            f"The F1 score of {self.ours} ranged from {least} to {most} ({self.see(table)}). It "
            f"exceeded that of {self.theirs} for "
            f"{out_of(int((ours > theirs).sum()), len(ours), 'tag')} ({self.see(figure)})."
        )
        yield text, [table, figure]

    def risk_groups(self, figure: Figure) -> Iterator[Said]:
        groups = risk_groups(self.result.first, "candidate")
        text = f"{self.see(figure)} shows the Kaplan–Meier curves by predicted risk."
        if {"Low", "High"} <= set(groups):
            # Neither curve is read beyond the follow-up of its own group.
            ends = (groups[name][:, 1].max() for name in ("Low", "High"))
            time = min(float(np.median(np.concatenate(list(groups.values()))[:, 1])), *ends)
            low, high = (
                percent(float(KaplanMeier.of(groups[name]).at(np.array(time))))
                for name in ("Low", "High")
            )
            when = sentences(f"{time:,g}", own_words(self.result).unit or "")
            text = (
                f"At a time of {when}, an estimated {low} of the third to which {self.ours} gave "
                f"the lowest risk were free of the event, against {high} of the third with the "
                f"highest ({self.see(figure)})."
            )
        if self.once(text):
            yield text, [figure]

    def confusion(self, figure: Figure) -> Iterator[Said]:
        evaluation = self.result.first
        if evaluation.hypothesis.measure(evaluation.observations.classes).needs != "label":
            return
        # Another question may have shown the matrix of a model that the two share.
        panels = tuple(panel for panel in figure.panels if self.once(panel.alt))
        shown = [key for key in _RIVALS if any(p.key == f"confusion-{key}" for p in panels)]
        if shown:
            figure = replace(figure, panels=panels)
            if len(panels) == 1:
                title = f"Confusion matrix of the {formal(pooled_name(evaluation))}"
                details = argument(figure.caption, "details")
                figure = replace(figure, caption=titled(title, *details))
            each = ", while ".join(map(self.mistakes, shown))
            yield f"As {self.see(figure)} shows, {each}.", [figure]

    def mistakes(self, key: str) -> str:
        made, observations = pooled(self.result.first, key), self.result.first.observations
        truth = observations.truth[made.rows]
        wrong = made.predicted != truth
        if not wrong.any():
            return f"{self.name(key)} made no error"
        if observations.kind.is_binary and len(set(truth)) == 2:
            negative, positive = (percent(wrong[truth == n].mean()) for n in (0, 1))
            return (
                f"{self.name(key)} was wrong on {positive} of the positive and {negative} of the "
                "negative observations"
            )
        pairs = Counter(zip(truth[wrong], made.predicted[wrong], strict=True))
        (actual, answer), count = pairs.most_common(1)[0]
        said = "no answer" if answer == NO_ANSWER else named(observations.classes[int(answer)])
        is_tied = list(pairs.values()).count(count) > 1
        error = "one of the commonest errors" if is_tied else "the commonest error"
        return (
            f"{error} of {self.name(key)} was to give {said} for "
            f"{named(observations.classes[int(actual)])} ({counted(count, 'prediction')})"
        )

    def curves(self, figure: Figure) -> Iterator[Said]:
        evaluation = self.result.first
        if not uses_scores(evaluation):
            return
        points = []
        for key in _RIVALS if evaluation.observations.kind.is_binary else ():
            made = pooled(evaluation, key)
            if made.scores is not None and gives_labels(made):
                positive = evaluation.observations.truth[made.rows] == 1
                alarms, recall, _ = operating_point(positive, made.predicted == 1)
                points.append(
                    f"{self.name(key)} found {percent(recall)} of the positive observations at a "
                    f"false-positive rate of {percent(alarms)}"
                )
        made = pooled(evaluation, "candidate")
        if not evaluation.observations.kind.is_binary and gives_labels(made):
            truth, classes = (
                evaluation.observations.truth[made.rows],
                evaluation.observations.classes,
            )
            recalls = sorted(((made.predicted[truth == n] == n).mean(), int(n)) for n in set(truth))
            low, high = (
                f"{percent(recall)} for {named(classes[n])}"
                for recall, n in (recalls[0], recalls[-1])
            )
            points.append(f"the recall of {self.ours} ranged from {low} to {high}")
        where = f"the ROC and precision–recall curves ({self.see(figure)})"
        if not points:
            yield f"The trade-off between the two kinds of error is traced by {where}.", [figure]
        elif new := self.once(*points):
            yield f"With the decisions that are marked on {where}, {', and '.join(new)}.", [figure]

    def risk(self) -> Iterator[Said]:
        evaluation = self.result.first
        if not reports_risk(evaluation):
            return
        (diagram,) = (each for each in diagnostic_figures(evaluation) if each.key == "reliability")
        decisions = risk.decision_figure(evaluation)
        found = risk.calibrations(evaluation)
        said = self.once(
            "A calibrated model has a calibration intercept of 0 and a slope of 1.",
            *(self.calibration(key, each) for key, each in found.items()),
        )
        said += [self.reliability(diagram), self.net_benefit(decisions)]
        yield sentences(*said), [diagram, decisions]

    def reliability(self, figure: Figure) -> str:
        made = pooled(self.result.first, "candidate")
        assert made.scores is not None
        positive = self.result.first.observations.truth[made.rows] == 1
        predicted, observed, _ = reliability(positive, made.scores)
        above = out_of(int((predicted > observed).sum()), len(observed), "bin")
        return (
            f"In the reliability diagram ({self.see(figure)}), the mean prediction of {self.ours} "
            f"exceeded the observed share of positives in {above} that held predictions."
        )

    def calibration(self, key: str, found: Calibration) -> str:
        intercept, slope = (
            "undefined" if each is None else "{} (95% CI {})".format(*risk.coefficient_cells(each))
            for each in (found.intercept, found.slope)
        )
        why = f", because {risk.certain_and_wrong(found)}" if found.certain_and_wrong else ""
        return (
            f"For {self.name(key)}, the intercept was {intercept} and the slope was {slope}{why}."
        )

    def net_benefit(self, figure: Figure) -> str:
        curves = risk.benefits(self.result.first)
        ours = curves.pop("candidate")
        leads = ours > np.maximum(0, np.max(list(curves.values()), axis=0)) + 1e-12
        ranges = []
        for is_best, places in groupby(range(len(leads)), key=lambda place: leads[place]):
            limits = [f"{risk.THRESHOLDS[place]:.2f}" for place in places]
            if is_best:
                ranges.append(f"{limits[0]} to {limits[-1]}" if len(limits) > 1 else limits[0])
        where = f"at the thresholds {listing(ranges)}, and at no other"
        if len(ranges) > _MOST_RANGES:
            where = (
                f"at {leads.sum()} of {len(leads)} thresholds, in {number(len(ranges), 'range')}"
            )
        return (
            f"Among the strategies in the decision curve ({self.see(figure)}), {self.ours} had the "
            f"highest net benefit {where if ranges else 'at no threshold'}."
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
        said = f"Permuting a feature worsened {self.the_metric} most for {costs}"
        said = said if top else "No feature worsened the score when it was permuted"
        curve = insights.curve_figure(evaluation, found)
        ours = [point for point in found.learning_curve if point.model == "candidate"]
        learning = (
            f"In the learning curve ({self.see(figure)}), the score of {self.ours} went from "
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
