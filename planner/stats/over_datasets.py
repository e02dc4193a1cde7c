"""One claim is judged over many data sets, with the data set as the unit (Demšar 2006)."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from planner.core.descriptions import SECONDARY_ROLES
from planner.core.folds import Floats
from planner.core.message import argument, say
from planner.core.numbers import Scale, decimals_for, fixed, stated
from planner.core.rules import TODAY, Rules
from planner.core.verdict import (
    Clause,
    Comparison,
    ModelScores,
    Ranking,
    Scores,
    SecondaryComparison,
    Verdict,
)
from planner.core.words import sentences
from planner.measures.measure import Measure
from planner.plan.schema import Success, Test
from planner.stats.clauses import strong_clause, trivial_clause, verdict_word
from planner.stats.comparisons import Evidence
from planner.stats.inference import FoldGains, in_range, snapped, tolerance_for, with_interval_of
from planner.stats.many_models import adjust_apart, friedman
from planner.stats.methods import METHODS
from planner.stats.over_folds import permutation
from planner.stats.seeds import rooms, varying, with_seeds

TESTS = ("permutation", "wilcoxon", "paired_t")
_MOST_NOTES = 3


def judge_datasets(
    sets: Mapping[str, Verdict],
    metric: Measure,
    test: Test,
    criterion: Success,
    late: Collection[str] = (),
    rules: Rules = TODAY,
) -> Verdict:
    """The models in `late` were added post hoc."""
    first = next(iter(sets.values()))
    models = {}
    for key, model in first.models.items():
        own = [each.models[key] for each in sets.values()]
        overall = _over([scores.mean for scores in own])
        models[key] = replace(model, **vars(overall), seeds=_by_seed(own))

    def compare(other: str, alpha: float = test.alpha) -> Evidence:
        return _compare(list(sets), metric, models["candidate"], models[other], test, alpha, rules)

    strong = compare("strong", test.alpha * (2 if criterion.claim == "equivalence" else 1))
    trivial = compare("trivial") if "trivial" in models else None
    scale = Scale.of(criterion.limits, test.alpha, models, strong.comparison)
    against_strong = strong_clause(criterion, metric, strong, scale)
    if test.method != "paired_t" and criterion.min_gain and strong.comparison.gain is not None:
        typical = hodges_lehmann(gains_of(metric, models["candidate"], models["strong"]))
        against_strong = _also_typically(against_strong, criterion, typical, strong, scale)
    clauses = (*([trivial_clause(metric, trivial, scale)] if trivial else []), against_strong)
    further = {k: compare(k).comparison for k, m in models.items() if m.role in SECONDARY_ROLES}
    adjusted = adjust_apart([*further], [c.p for c in further.values()], test.correction, late)
    return Verdict(
        verdict=verdict_word(clauses),
        metric=metric.name,
        metric_label=metric.label,
        higher_is_better=metric.higher_is_better,
        rows=sum(each.rows for each in sets.values()),
        models=models,
        comparison=strong.comparison,
        trivial_comparison=trivial.comparison if trivial else None,
        clauses=clauses,
        secondary_metrics=tuple(
            replace(
                secondary,
                models={
                    key: _over([v.secondary_metrics[n].models[key].mean for v in sets.values()])
                    for key in models
                },
            )
            for n, secondary in enumerate(first.secondary_metrics)
        ),
        secondary_comparisons=tuple(
            SecondaryComparison(key, comparison, p, test.correction)
            for (key, comparison), p in zip(further.items(), adjusted, strict=True)
        ),
        ranking=_ranking(metric, models, test.alpha),
        notes=tuple(_caveats(sets, criterion)),
    )


def _caveats(sets: Mapping[str, Verdict], criterion: Success) -> Iterator[str]:
    """Of the caveats of single sets, those about the candidate or the strong baseline are kept."""
    yield say("caveat.over_datasets")
    if criterion.claim != "superiority":
        yield say("caveat.by_the_interval")
    where: dict[str, list[str]] = {}
    for name, each in sets.items():
        rivals = each.models["candidate"].name, each.models["strong"].name
        for note in each.notes:
            if argument(note, "model") in rivals:
                where.setdefault(note, []).append(name)
    for note, names in list(where.items())[:_MOST_NOTES]:
        if len(names) == len(sets):
            yield say("caveat.on_every_dataset", caveat=note)
        else:
            yield say("caveat.on_datasets", names=names, caveat=note)
    if rest := {name for names in list(where.values())[_MOST_NOTES:] for name in names}:
        yield say("caveat.more_datasets", count=len(rest))


def gains_of(metric: Measure | Verdict, ours: Scores, theirs: Scores) -> Floats:
    """Each data set has a gain, which is NaN where either score is undefined."""
    apart = np.array(ours.folds, dtype=np.float64) - np.array(theirs.folds, dtype=np.float64)
    return apart if metric.higher_is_better else -apart


def wins_ties_losses(verdict: Verdict, other: str) -> tuple[int, int, int]:
    """These count for the candidate. Means that differ by rounding alone are a tie."""
    ours = verdict.models["candidate"]
    gains = gains_of(verdict, ours, verdict.models[other])
    ties = np.abs(gains) <= 1e-12 * np.abs(np.array(ours.folds, dtype=np.float64))
    return int((gains[~ties] > 0).sum()), int(ties.sum()), int((gains[~ties] < 0).sum())


def hodges_lehmann(gains: Floats) -> float:
    first, second = np.triu_indices(len(gains))
    return float(np.median((gains[first] + gains[second]) / 2))


def _over(means: list[float | None]) -> Scores:
    """One undefined data set leaves the mean undefined: none is dropped."""
    if None in means:
        return Scores(None, None, tuple(means))
    values = np.array(means, dtype=np.float64)
    return Scores(float(values.mean()), float(values.std(ddof=1)), tuple(means))


def _by_seed(sets: list[ModelScores]) -> tuple[float | None, ...]:
    if not all(each.seeds for each in sets):
        return ()
    return tuple(_over(list(own)).mean for own in zip(*(each.seeds for each in sets), strict=True))


def _compare(
    names: list[str],
    metric: Measure,
    ours: ModelScores,
    theirs: ModelScores,
    test: Test,
    alpha: float,
    rules: Rules,
) -> Evidence:
    method = METHODS[test.method or ""]
    empty = Comparison(test.method or "", None, None, None, 1 - alpha, method.label)
    gains = gains_of(metric, ours, theirs)
    if ours.mean is None or theirs.mean is None:
        lacking = [name for name, gain in zip(names, gains, strict=True) if np.isnan(gain)]
        return Evidence(replace(empty, note=say("note.missing_on_datasets", names=lacking)))
    tolerance = tolerance_for(metric, *ours.folds, *theirs.folds)
    found = replace(empty, gain=snapped(float(gains.mean()), tolerance))
    if np.ptp(gains) <= tolerance:
        note: str = say("note.same_on_datasets")
        return Evidence(replace(found, note=note), tolerance, int(np.sign(found.gain or 0)))
    assert method.on_folds
    over_sets = FoldGains(gains, 1, 0.0, tolerance)
    inference = method.on_folds(over_sets)
    note = ""
    if test.method == "wilcoxon" and rules.judges_the_mean_gain:
        inference = with_interval_of(permutation(over_sets), inference)
        note = inference.note
    elif test.method == "wilcoxon":
        typical = fixed(hodges_lehmann(gains), decimals_for([ours.mean, theirs.mean]), signed=True)
        note = say("note.hodges_lehmann_of_datasets", estimate=typical)
    seeds = varying([ours.seeds, theirs.seeds], tolerance)
    room = rooms(metric, ours.seeds, theirs.seeds, tolerance)
    inference = with_seeds(
        inference, float(gains.mean()), seeds, room if rules.keeps_intervals_in_range else ()
    )
    if ends := inference.interval(alpha):
        ends = in_range(metric, ends) if rules.keeps_intervals_in_range else ends
        found = replace(found, interval=(snapped(ends[0], tolerance), snapped(ends[1], tolerance)))
    found = replace(found, p=inference.p, statistic=inference.statistic, df=inference.df, note=note)
    return Evidence(found, tolerance)


def _also_typically(
    clause: Clause, criterion: Success, typical: float, evidence: Evidence, scale: Scale
) -> Clause:
    """One data set with a huge gain can carry the mean, but not the Hodges-Lehmann estimate."""
    least = criterion.min_gain or 0.0
    rule = sentences(clause.rule, say("success.also_typically"))
    gains = (typical, evidence.comparison.gain or 0.0)
    if clause.outcome != "met" or min(gains) >= least - evidence.tolerance:
        return replace(clause, rule=rule)
    what = "Hodges-Lehmann estimate" if typical == min(gains) else "mean"
    short = say(
        "ruling.not_typically", statistic=what, gain=scale.gain(min(gains)), least=stated(least)
    )
    return replace(clause, outcome="unresolved", rule=rule, detail=sentences(clause.detail, short))


def _ranking(metric: Measure, models: Mapping[str, ModelScores], alpha: float) -> Ranking | None:
    """The trivial baseline is left out: coming last everywhere, it alone would make p small."""
    ranked = {k: m for k, m in models.items() if m.role != "trivial" and m.mean is not None}
    if len(ranked) < 3:
        return None
    scores = np.array([model.folds for model in ranked.values()], dtype=np.float64)
    tolerance = tolerance_for(metric, float(np.abs(scores).max()))
    return friedman(list(ranked), metric.sign * scores, alpha, tolerance)
