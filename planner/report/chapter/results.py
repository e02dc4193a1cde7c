"""This module words the planned comparison of each hypothesis, and what follows from it."""

from collections.abc import Iterator
from dataclasses import replace

from planner.core.message import code_of, formal, say
from planner.core.numbers import level, p_statement, p_value
from planner.core.words import capital, in_words, listing, number, sentences, words
from planner.report.beside_verdict import input_notes
from planner.report.chapter.terms import out_of, questions
from planner.report.chapter.writer import Writer, unsigned
from planner.report.document import (
    Block,
    Column,
    Paragraph,
    Table,
    number_columns,
    text_columns,
    titled,
)
from planner.report.figures.comparisons import datasets_figure, paired_figure
from planner.report.links import see
from planner.report.prose import caveats_on, finding
from planner.report.sections.datasets import means_table
from planner.report.sections.scores import MODELS_ACROSS, fold_tables, in_order
from planner.stats.over_datasets import wins_ties_losses
from planner.trust.results import HypothesisResult, RunResult

_TRIVIAL = {
    "met": "which was significant",
    "failed": "so the candidate did not improve on it",
    "unresolved": "which was not significant",
}
_SLICES = {
    "met": "The condition on subgroups was met",
    "failed": "The condition on subgroups was not met",
    "unresolved": "The condition on subgroups was neither shown to hold nor to fail",
}
_TOLD = ("caveat.independent_folds", "caveat.supplied")
_LEADING = ("caveat.holdout", "caveat.given", "caveat.time")
_CONCLUSIONS = {
    "supported": "Overall, the hypothesis is supported",
    "not_supported": "Overall, the hypothesis is not supported",
    "inconclusive": "Overall, the result is inconclusive",
    "not_tested": "Since an earlier hypothesis in the fixed order was not supported, this one "
    "counts as not tested, and these figures are descriptive",
}

_OUTCOMES = {
    "supported": "The hypothesis was supported for {}.",
    "not_supported": "The hypothesis was not supported for {}.",
    "inconclusive": "The result was inconclusive for {}.",
    "not_tested": "Testing stopped before {}.",
}
_WITHOUT_P = " A claim with a margin rests on the interval alone, and has no p-value here."


class Results(Writer):
    def blocks(self) -> Iterator[Block]:
        result, keys = self.result, in_order(self.verdict)
        tables, figures = [self.scores_table()], paired_figure(result)
        if result.datasets:
            starts = range(0, len(keys), MODELS_ACROSS)
            tables = [means_table(result, keys[n : n + MODELS_ACROSS], f"-{n}") for n in starts]
            tables = [replace(t, columns=self.counting(t)) for t in tables]
            figures = datasets_figure(result)
        sites = fold_tables(result) if result.locked.folds and result.locked.folds.names else []
        sites = [replace(table, folded=False, columns=self.counting(table)) for table in sites]
        opening = f"Averaged over the {result.unit}s, the" if self.parts > 1 else "The"
        ours, theirs = (
            f"{score} (95% CI {bounds})" if bounds else score
            for score, bounds in map(self.own, ("candidate", "strong"))
        )
        said = [
            f"{opening} {self.verdict.metric_label} was {ours} for the candidate and {theirs} for "
            f"the strong baseline ({listing(map(self.see, tables))}).",
            *(f"{self.wins()} ({self.see(figure)})." for figure in figures),
        ]
        if sites:
            said.append(f"The scores of each group are in {listing(map(self.see, sites))}.")
        yield Paragraph(sentences(*said, self.seeds()))
        yield Paragraph(self.judgement())
        if limits := self.limits():
            yield Paragraph(limits, lead="Limitations.")
        yield from self.shown(*tables, *figures, *sites)

    def counting(self, table: Table) -> tuple[Column, ...]:
        """A thesis heads a count of rows with "n"."""
        return tuple(
            replace(column, title="n") if code_of(column.title) == "column.rows" else column
            for column in table.columns
        )

    def wins(self) -> str:
        wins, ties, losses = wins_ties_losses(self.verdict, "strong")
        where = "on" if self.result.datasets else "in"
        tied = f", and tied {where} {in_words(ties)}" if ties else ""
        share = out_of(wins, wins + ties + losses, self.result.unit)
        return f"The candidate had the better score {where} {share}{tied}"

    def seeds(self) -> str:
        return sentences(
            *(
                f"Across seeds, the {whose} score ranged from {self.scale.score(min(each))} to "
                f"{self.scale.score(max(each))}."
                for key, whose in (("candidate", "candidate's"), ("strong", "strong baseline's"))
                if (each := [s for s in self.verdict.models[key].seeds if s is not None])
                and not self.result.datasets
            )
        )

    def judgement(self) -> str:
        verdict = self.verdict
        outcomes = {clause.name: clause.outcome for clause in verdict.clauses}
        mean = "mean " if verdict.comparison.test == "wilcoxon" else ""
        effect = self.effect("strong", verdict.comparison)
        said = [f"The {mean}gain over the strong baseline was {effect}."]
        if verdict.verdict == "not_tested":
            return sentences(*said, f"{_CONCLUSIONS[verdict.verdict]}.")
        if verdict.comparison.interval is None:
            said.append(formal(verdict.comparison.note))
        else:
            said.append(formal(finding(self.result.hypothesis, verdict)))
        if (corrected := verdict.corrected_comparison) and corrected.interval:
            interval = unsigned(self.scale, corrected.gain, corrected.interval)[1]
            said.append(
                f"The corrected test gave a {level(corrected.level)} CI of {interval} "
                f"({p_statement(corrected.p, self.scale.alpha)})."
            )
        if "trivial" in outcomes and (trivial := verdict.trivial_comparison):
            tested = f", {_TRIVIAL[outcomes['trivial']]}" if trivial.interval else ""
            effect = self.effect("trivial", trivial)
            said.append(f"The {mean}gain over the trivial baseline was {effect}{tested}.")
        if "slices" in outcomes:
            said.append(f"{_SLICES[outcomes['slices']]}.")
        overall = self.result.hypothesis.resampling.scoped(_CONCLUSIONS[verdict.verdict])
        return sentences(*said, f"{overall}.", say(f"status.of_result.{self.result.status}"))

    def limits(self) -> str:
        """These are the caveats beside the verdict, but for those that the methods have given."""
        notes = []
        if not self.result.datasets:
            of_the_scheme = self.result.hypothesis.resampling.caveats()
            notes += [note for note in of_the_scheme if code_of(note) in _LEADING]
        for note in caveats_on("result", self.verdict):
            if code_of(note) not in (*_TOLD, *_LEADING):
                notes.append(note)
        return sentences(*map(formal, [*notes, *input_notes(self.result)]))

    def scores_table(self) -> Table:
        verdict, folded = self.verdict, self.parts > 1
        own = {key: self.own(key) for key in in_order(verdict)}
        bounded = [bool(bounds) for _, bounds in own.values()]
        rows = []
        for key, (score, bounds) in own.items():
            row = [self.label(key), score]
            if folded:
                row.append(self.scale.score(verdict.models[key].std))
            if any(bounded):
                row.append(bounds or "–")
            rows.append(tuple(row))
        titles = ("Mean", "SD") if folded else (capital(verdict.metric_label),)
        where = f"over the {number(self.parts, 'fold')}" if folded else "on the test set"
        dash = "A dash marks a score for which no interval could be estimated."
        columns = text_columns("Model") + number_columns(*titles)
        if any(bounded):
            columns += number_columns("95% CI")
        notes = []
        if folded:
            notes.append("SD: standard deviation.")
        if len(set(bounded)) > 1:
            notes.append(dash)
        caption = titled(f"{capital(verdict.metric_label)} of each model {where}")
        return Table("scores", caption, columns, tuple(rows), sentences(*notes))


def overview(run: RunResult) -> Iterator[Block]:
    """The overview gives the results of several hypotheses at a glance."""
    places: dict[str, list[int]] = {}
    for place, each in enumerate(run.hypotheses.values(), 1):
        places.setdefault(each.verdict.verdict, []).append(place)
    found = (
        _OUTCOMES[word].format(questions(of, len(run.hypotheses))) for word, of in places.items()
    )
    scopes = [
        f"The claim of question {place} is about {each.hypothesis.resampling.claim_scope}."
        for place, each in enumerate(run.hypotheses.values(), 1)
        if each.hypothesis.resampling.claim_scope
    ]
    opening = f"{see('overview')} summarises the planned comparisons."
    yield Paragraph(sentences(opening, *found, *scopes))
    levels = {level(each.verdict.comparison.level) for each in run.hypotheses.values()}
    common = levels.pop() if len(levels) == 1 else ""
    metrics = {each.verdict.metric_label for each in run.hypotheses.values()}
    metric = metrics.pop() if len(metrics) == 1 else ""
    gain = f"gain in {metric}" if metric else "gain"
    caption = f"The candidate's {gain} over the strong baseline, for each question."
    if any(map(_by_interval, run.hypotheses.values())):
        caption += _WITHOUT_P
    columns = text_columns("Question") if metric else text_columns("Question", "Metric")
    columns += number_columns("Gain", f"{common} CI".strip(), "p")
    columns += text_columns("Result", "Status")
    rows = []
    for place, each in enumerate(run.hypotheses.values(), 1):
        row = [str(place)]
        if not metric:
            row.append(capital(each.verdict.metric_label))
        rows.append((*row, *_cells(each, common)))
    yield Table("overview", caption, columns, tuple(rows))


def _by_interval(result: HypothesisResult) -> bool:
    return result.hypothesis.criterion.claim != "superiority"


def _cells(result: HypothesisResult, common_level: str) -> tuple[str, ...]:
    verdict, comparison = result.verdict, result.verdict.comparison
    scale = result.hypothesis.scale(verdict)
    gain, interval = unsigned(scale, comparison.gain, comparison.interval)
    if comparison.interval and not common_level:
        interval += f" ({level(comparison.level)})"
    tested = (interval, "–" if _by_interval(result) else p_value(comparison.p, scale.alpha))
    shown = ("–", "–") if verdict.verdict == "not_tested" else tested
    return gain, *shown, words(verdict.verdict), result.status
