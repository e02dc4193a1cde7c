"""This module words the planned comparison of each hypothesis, and what follows from it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from planner.core.message import code_of, formal, say, together
from planner.core.numbers import level, p_statement, p_value
from planner.core.words import capital, capital_name, in_words, listing, number, sentences, words
from planner.report.chapter.evaluation import group_nouns
from planner.report.chapter.terms import out_of, questions
from planner.report.chapter.way_on import failures, gap_result
from planner.report.chapter.writer import Told, Writer, unsigned
from planner.report.document import (
    Block,
    Column,
    Paragraph,
    Table,
    number_columns,
    titled,
)
from planner.report.figures.comparisons import datasets_figure, paired_figure
from planner.report.links import see
from planner.report.prose import finding
from planner.report.sections.datasets import means_table
from planner.report.sections.gap import gap_table
from planner.report.sections.scores import MODELS_ACROSS, fold_tables, in_order
from planner.stats.over_datasets import wins_ties_losses
from planner.trust.results import HypothesisResult, RunResult

_TRIVIAL = {
    "met": "which was significant",
    "failed": "so it did not improve on that baseline",
    "unresolved": "which was not significant",
}
_SLICES = {
    "met": "The condition on subgroups was met",
    "failed": "The condition on subgroups was not met",
    "unresolved": "The condition on subgroups was neither shown to hold nor to fail",
}
_CONCLUSIONS = {
    "supported": "Overall, the hypothesis is supported",
    "not_supported": "Overall, the hypothesis is not supported",
    "inconclusive": "Overall, the result is inconclusive",
    "not_tested": "Testing had stopped earlier, so these figures are only descriptive",
}

_OUTCOMES = {
    "supported": "The hypothesis was supported for {}.",
    "not_supported": "The hypothesis was not supported for {}.",
    "inconclusive": "The result was inconclusive for {}.",
    "not_tested": "Testing stopped before {}.",
}
_WITHOUT_P = "A claim with a margin rests on its interval alone, and has no p-value."


class Results(Writer):
    def blocks(self) -> Iterator[Block]:
        result = self.result
        figures = datasets_figure(result) if result.datasets else paired_figure(result)
        sites = fold_tables(result) if result.locked.folds and result.locked.folds.names else []
        sites = [replace(table, folded=False, columns=self.counting(table)) for table in sites]
        peers = self.peers()
        tables = peers[0].score_tables()
        if self.shown_before(*(self.verdict.models[key] for key in ("candidate", "strong"))):
            figures, sites = (), []
        opening = capital(self.the_metric)
        if self.parts > 1:
            opening = f"Averaged over the {result.unit}s, {self.the_metric}"
        ours, theirs = (
            f"{score}{self.unit} (95% CI {bounds})" if bounds else score + self.unit
            for score, bounds in map(self.own, ("candidate", "strong"))
        )
        scores = (
            f"{opening} was {ours} for {self.ours} and {theirs} for "
            f"{self.theirs} ({listing(map(peers[0].see, tables))})."
        )
        said = [self.or_as_before(scores, "The scores were")]
        said += (f"{self.wins()} ({self.see(figure)})." for figure in figures)
        if sites:
            group = group_nouns(result)[0]
            said.append(f"The scores of each {group} are in {listing(map(self.see, sites))}.")
        yield Paragraph(sentences(*said, *self.once(*self.seeds())))
        yield Paragraph(self.judgement())
        if len(peers) == 1:
            yield from self.shown(*tables)
        yield from self.shown(*figures, *sites)
        if self.verdict.gap and self.verdict.verdict != "not_tested":
            yield from self.shown(gap_table(self.verdict.gap, for_thesis=True))

    def peers(self) -> "list[Results]":
        """Questions with the same data, splits and metric share one table of scores."""

        def basis(result: HypothesisResult) -> tuple[object, ...]:
            folds = result.locked.folds
            if folds is None:
                return (result.key,)
            return result.locked.data, folds.digest, result.verdict.metric_label

        others = self.result.run.hypotheses.values()
        return [Results(each, self.told) for each in others if basis(each) == basis(self.result)]

    def score_tables(self) -> list[Table]:
        if not self.result.datasets:
            return [self.scores_table()]
        keys, tables = in_order(self.verdict), []
        for start in range(0, len(keys), MODELS_ACROSS):
            table = means_table(self.result, keys[start : start + MODELS_ACROSS], f"-{start}")
            tables.append(replace(table, columns=self.counting(table)))
        return tables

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
        winner, won = (self.theirs, losses) if losses and not wins else (self.ours, wins)
        share = out_of(won, wins + ties + losses, self.result.unit)
        return f"Of the two, {winner} scored better {where} {share}{tied}"

    def seeds(self) -> Iterator[str]:
        for key in () if self.result.datasets else ("candidate", "strong"):
            if each := [score for score in self.verdict.models[key].seeds if score is not None]:
                low, high = self.scale.score(min(each)), self.scale.score(max(each))
                yield f"Across seeds, the score of {self.name(key)} ranged from {low} to {high}."

    def judgement(self) -> str:
        verdict = self.verdict
        outcomes = {clause.name: clause.outcome for clause in verdict.clauses}
        mean = "mean " if verdict.comparison.test == "wilcoxon" else ""
        effect = self.effect("strong", verdict.comparison)
        gain = f"The {mean}gain of {self.ours} over {self.theirs} was {effect}."
        said = [self.or_as_before(gain, "The gain was")]
        if verdict.verdict == "not_tested":
            return sentences(*said, f"{_CONCLUSIONS[verdict.verdict]}.")
        if verdict.comparison.interval is None:
            said.append(self.or_as_before(formal(verdict.comparison.note), "It has no interval,"))
        if (corrected := verdict.corrected_comparison) and corrected.interval:
            interval = unsigned(self.scale, corrected.gain, corrected.interval)[1]
            p = "" if self.has_margin else f" ({p_statement(corrected.p, self.scale.alpha)})"
            said.append(f"The corrected test gave a {level(corrected.level)} CI of {interval}{p}.")
        if "trivial" in outcomes and (trivial := verdict.trivial_comparison):
            tested = f", {_TRIVIAL[outcomes['trivial']]}" if trivial.interval else ""
            effect = self.effect("trivial", trivial)
            gain = f"Its {mean}gain over the trivial baseline was {effect}{tested}."
            said.append(self.or_as_before(gain, "Its gain over the trivial baseline was"))
        if verdict.comparison.interval:
            asked = f"question {self.question}" if self.question else "the question"
            answer = self.in_own_terms(finding(self.result.hypothesis, verdict))
            said.append(f"In answer to {asked}, {answer}.")
        if "slices" in outcomes:
            said.append(f"{_SLICES[outcomes['slices']]}.")
        if verdict.gap:
            table = self.see(gap_table(verdict.gap, for_thesis=True))
            said += (f"The scores by subgroup are in {table}.", *gap_result(self.result))
        said += failures(self.result)
        overall = self.result.hypothesis.resampling.scoped(_CONCLUSIONS[verdict.verdict])
        return sentences(*said, f"{overall}.", say(f"status.of_result.{self.result.status}"))

    def scores_table(self) -> Table:
        """The table has one row for each model of this question and its peers."""
        metric, folded, peers = (
            capital_name(self.verdict.metric_label),
            self.parts > 1,
            self.peers(),
        )
        found: dict[tuple[str, ...], list[str]] = {}
        for peer in peers:
            for key in in_order(peer.verdict):
                score, bounds = peer.own(key)
                spread = peer.scale.score(peer.verdict.models[key].std)
                row = peer.label(key), score, spread, bounds
                found.setdefault(row, []).append(str(peer.place))
        labels, scores, spreads, intervals = zip(*found, strict=True)
        cells: dict[Column, Sequence[str]] = {Column("Model"): labels}
        if len(peers) > 1:
            cells[Column("Question")] = [", ".join(places) for places in found.values()]
        cells[Column("Mean" if folded else metric, numeric=True)] = scores
        notes = []
        if folded:
            cells[Column("SD", numeric=True)] = spreads
            notes.append("SD: standard deviation.")
        if any(intervals):
            cells[Column("95% CI", numeric=True)] = [bounds or "–" for bounds in intervals]
        if any(intervals) and not all(intervals):
            notes.append("A dash marks a score for which no interval could be estimated.")
        where = f"over the {number(self.parts, 'fold')}" if folded else "on the test set"
        unit = f", in{self.unit}" if self.unit else ""
        caption = titled(f"{metric} of each model {where}{unit}")
        rows = tuple(zip(*cells.values(), strict=True))
        return Table("scores", caption, tuple(cells), rows, together(*notes))


def overview(run: RunResult, told: Told) -> Iterator[Block]:
    """The overview gives the results of several hypotheses at a glance, and their shared scores."""
    writers = [Results(each, told) for each in run.hypotheses.values()]
    outcomes: dict[str, list[int]] = {}
    scopes: dict[str, list[int]] = {}
    for each in writers:
        outcomes.setdefault(each.verdict.verdict, []).append(each.place)
        if scope := each.result.hypothesis.resampling.claim_scope:
            scopes.setdefault(scope, []).append(each.place)
    said = [f"{see('overview')} summarises the planned comparisons."]
    said += (_OUTCOMES[word].format(questions(of, len(writers))) for word, of in outcomes.items())
    for scope, places in scopes.items():
        said.append(f"For {questions(places, len(writers))}, the claim is about {scope}.")
    shared: list[Block] = []
    for each in writers:
        places = [peer.place for peer in each.peers()]
        if len(places) > 1 and each.place == places[0]:
            table = each.scores_table()
            whose = questions(places, len(writers))
            said.append(f"{each.see(table)} gives the scores of the models for {whose}.")
            shared += each.shown(table, places=places)
    yield Paragraph(sentences(*said))
    yield _overview_table(writers)
    yield from shared


def _overview_table(writers: Sequence[Results]) -> Table:
    """What all questions have in common stands in the caption, and not in a column."""
    first, verdicts = writers[0], [each.verdict for each in writers]
    cells = {Column("Question"): [str(each.place) for each in writers]}
    caption, metrics = "The gain", [capital_name(each.metric_label) for each in verdicts]
    for title, common, values in (
        ("Metric", f"in {first.verdict.metric_label}", metrics),
        ("Candidate", f"of {first.ours}", [v.models["candidate"].name for v in verdicts]),
        ("Baseline", f"over {first.theirs}", [v.models["strong"].name for v in verdicts]),
    ):
        if len(set(values)) > 1:
            cells[Column(title)] = values
        else:
            caption += f" {common}"
    levels = {level(each.comparison.level) for each in verdicts if each.verdict != "not_tested"}
    common_level = levels.pop() if len(levels) == 1 else ""
    figures = zip(*(_cells(each, common_level) for each in writers), strict=True)
    titles = number_columns("Gain", f"{common_level} CI".strip(), "p")
    cells.update(zip(titles, map(list, figures), strict=True))
    cells[Column("Result")] = [words(verdict.verdict) for verdict in verdicts]
    if any(each.result.status != "confirmatory" for each in writers):
        cells[Column("Status")] = [each.result.status for each in writers]
    note = _WITHOUT_P if any(each.has_margin for each in writers) else ""
    rows = tuple(zip(*cells.values(), strict=True))
    return Table("overview", titled(f"{caption}, for each question"), tuple(cells), rows, note)


def _cells(writer: Writer, common_level: str) -> tuple[str, str, str]:
    comparison = writer.verdict.comparison
    gain, interval = unsigned(writer.scale, comparison.gain, comparison.interval)
    if writer.verdict.verdict == "not_tested":
        return gain, "–", "–"
    if comparison.interval and not common_level:
        interval += f" ({level(comparison.level)})"
    return gain, interval, "–" if writer.has_margin else p_value(comparison.p, writer.scale.alpha)
