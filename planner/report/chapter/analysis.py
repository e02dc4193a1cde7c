"""This module words the statistical analysis for a methods section."""

from planner.core.deviations import POST_HOC
from planner.core.message import formal, say
from planner.core.numbers import level, stated
from planner.core.words import listing, named, number
from planner.plan.data_schema import Slice
from planner.report.chapter.diagnostics import reports_risk
from planner.report.chapter.terms import TEST_TERMS, times
from planner.report.chapter.way_on import gap_method
from planner.report.chapter.writer import Writer
from planner.report.links import cite
from planner.report.own_intervals import own_interval
from planner.stats.success_rule import (
    exemption,
    gap_condition,
    slice_condition,
    strong_condition,
    trivial_condition,
)
from planner.trust.results import HypothesisResult, RunResult

CORRECTION_TERMS = {"holm": f"Holm's method{cite('holm1979')}", "bonferroni": "Bonferroni's method"}


def gain(result: HypothesisResult) -> list[str]:
    change = "increase" if result.verdict.higher_is_better else "reduction"
    said = [
        f"A gain was defined as the {change} in {result.verdict.metric_label} from a baseline to "
        "the candidate, so that positive values favour the candidate."
    ]
    if result.datasets:
        said.append(f"Each data set counted once, by its mean gain{cite('demsar2006')}.")
    return said


def planned_test(result: HypothesisResult) -> list[str]:
    hypothesis, verdict = result.hypothesis, result.verdict
    units = f"{result.unit}s" if len(verdict.models["candidate"].folds) > 1 else "test observations"
    term = TEST_TERMS[verdict.comparison.test]
    if verdict.comparison.test == "wilcoxon":
        term += f", with {_interval_beside_ranks(result)}"
    seeds = any(model.seeds for model in verdict.models.values())
    groups = result.first.observations.groups is not None and verdict.comparison.test == "bootstrap"
    said = [
        "Gains were tested with "
        f"{term.format(units=units, resamples=f'{hypothesis.test.resamples:,}')}.",
        *_halves(result),
        _small_samples(result),
    ]
    if groups:
        said.append("Related observations were resampled together.")
    if seeds:
        said.append("The test also allowed for the variation between seeds.")
    if verdict.corrected_comparison:
        said.append(
            "Because the planned test ignores the overlap between training sets, the corrected "
            f"resampled t-test{cite('nadeau2003')} is reported beside it."
        )
    return said


def _interval_beside_ranks(result: HypothesisResult) -> str:
    if not result.hypothesis.rules.judges_the_mean_gain:
        return f"the interval of the Hodges–Lehmann estimate{cite('hodges1963')}"
    over_items = len(result.verdict.models["candidate"].folds) == 1
    return f"a {'t' if over_items else 'permutation'} interval of the mean gain"


def _small_samples(result: HypothesisResult) -> str:
    hypothesis, test = result.hypothesis, result.verdict.comparison.test
    on_rows = not result.datasets and len(result.verdict.models["candidate"].folds) == 1
    has_margin = hypothesis.criterion.claim != "superiority"
    is_widened = test == "bootstrap" or (has_margin and test != "mcnemar")
    if not (hypothesis.rules.guards_small_samples and on_rows and is_widened):
        return ""
    return (
        "If few observations or few disagreements decided the gain, the interval was to be "
        f"widened to a jackknife interval or a score interval{cite('tango1998')}."
    )


def _halves(result: HypothesisResult) -> list[str]:
    if result.verdict.comparison.test != "half_samples":
        return []
    said = ["This combination is not a published test; evalplan checks it by simulation."]
    if pairs := result.hypothesis.pairs:
        said.append(
            f"The data were halved {times(pairs)} for the standard error, and the halves entered "
            "no reported score."
        )
    return said


def significance(result: HypothesisResult) -> list[str]:
    spelled_out = any(
        own_interval(each, key, name)
        for each in result.run.hypotheses.values()
        for name in (None, *each.hypothesis.metric.secondary)
        for key in ("candidate", "strong")
    )
    alpha, coverage = result.hypothesis.test.alpha, result.verdict.comparison.level
    is_equivalence = result.hypothesis.criterion.claim == "equivalence"
    why = f", since equivalence rests on two one-sided tests at {stated(alpha)} each"
    return [
        f"Tests were two-sided at a significance level of {stated(alpha)}.",
        f"The main gain is reported with its {level(coverage)} "
        f"{'CI' if spelled_out else 'confidence interval (CI)'}{why if is_equivalence else ''}.",
    ]


def further(result: HypothesisResult) -> str:
    if not result.verdict.secondary_comparisons:
        return ""
    if len(result.verdict.secondary_comparisons) == 1:
        return "The comparison with the further model was secondary."
    return (
        "Comparisons with the further models were secondary, and their p-values were adjusted by "
        f"{CORRECTION_TERMS[result.hypothesis.test.correction]}."
    )


def across(run: RunResult) -> list[str]:
    experiment, alpha = run.lock.experiment, stated(run.lock.plan.test.alpha)
    planned = number(len(experiment.family), "planned question")
    late = [
        str(n)
        for n, each in enumerate(run.hypotheses.values(), 1)
        if each.key not in experiment.family
    ]
    shared = {
        "bonferroni": f"Bonferroni's correction divided an overall significance level of {alpha} "
        f"among the {planned}.",
        "in_order": f"The {planned} were tested in a fixed order, and testing was to "
        "stop at the first hypothesis that was not supported.",
        "separate": f"The {planned} were tested with no correction for multiple testing.",
    }
    added = f"Questions {listing(late)} were" if len(late) > 1 else f"Question {listing(late)} was"
    said = []
    if len(experiment.family) > 1:
        said.append(shared[experiment.across])
    if late:
        said.append(f"{added} added after results existed, and tested with no correction.")
    return said


def criterion(result: HypothesisResult) -> list[str]:
    rule, alpha = result.hypothesis.criterion, result.hypothesis.test.alpha
    metric, clauses = (
        result.verdict.metric_label,
        {clause.name for clause in result.verdict.clauses},
    )
    strong = strong_condition(rule, alpha, metric)
    needs = [Writer(result).in_own_terms(strong)]
    if Writer(result).needs_typical_gain:
        needs[0] += f" {formal(say('success.also_typically'))}"
    if "trivial" in clauses:
        subject = "it" if rule.claim == "superiority" else "the candidate"
        needs.append(f"{subject} {formal(trivial_condition(alpha, metric))}")
    if "slices" in clauses:
        needs.append(Writer(result).in_own_terms(slice_condition(rule, alpha, metric)))
    if rule.max_gap:
        needs.append(formal(gap_condition(rule.max_gap, alpha)))
    otherwise = say("success.otherwise")
    if len(needs) > 1:
        needs = [f"({letter}) {need}" for letter, need in zip("abcd", needs, strict=False)]
        needs[-1] = f"and {needs[-1]}"
        otherwise = say("success.otherwise_of_several")
    scope = result.hypothesis.resampling.claim_scope
    said = say("success.if_scoped" if scope else "success.if", needs="; ".join(needs), scope=scope)
    return [formal(said), formal(exemption(rule) or ""), otherwise]


def subgroups(result: HypothesisResult) -> list[str]:
    if not result.verdict.slices:
        return []
    folded = len(result.verdict.models["candidate"].folds) > 1
    slicings = []
    for name, cut in result.hypothesis.task.roles.slices.items():
        late = f"slices.{name}" in result.hypothesis.post_hoc
        slicings.append(_slicing(cut) + POST_HOC if late else _slicing(cut))
    defined = listing(slicings)
    scored = "scored on the test predictions of all folds together, and " if folded else ""
    grouped = result.first.observations.groups is not None
    whole = " that kept related observations together" if grouped else ""
    return [
        f"Subgroups were defined by {defined}.",
        f"Within each subgroup, the models were {scored}compared by a paired "
        f"bootstrap{cite('efron1979')}{whole}.",
        gap_method(result),
    ]


def _slicing(cut: Slice) -> str:
    basis = f"the length of {named(cut.length_of)}" if cut.length_of else named(cut.column)
    unit = " characters" if cut.length_of else ""
    return basis + (f" (divided at {listing(map(stated, cut.cuts))}{unit})" if cut.cuts else "")


def exploratory(result: HypothesisResult) -> list[str]:
    found = result.single.insights if result.single else None
    curve = ", and a learning curve was drawn by refitting on subsets of the training data"
    calibration = importance = ranking = ""
    if result.single and reports_risk(result.single):
        calibration = (
            f"Calibration was summarised by its intercept and slope{cite('vancalster2019')}, and "
            f"the usefulness of the predictions by decision curve analysis{cite('vickers2006')}."
        )
    if found:
        importance = (
            f"The importance of each feature was measured by permuting it{cite('breiman2001')} "
            f"{number(found.shuffles, 'time')} in {'each' if found.parts > 1 else 'the'} test set"
            f"{curve if found.learning_curve else ''}."
        )
    if result.datasets and result.verdict.ranking:
        ranking = (
            "The models were ranked on each data set, and their mean ranks were compared by the "
            f"Friedman test and Nemenyi's critical difference{cite('demsar2006')}."
        )
    said = [calibration, importance, ranking, _error_review(result)]
    return ["The remaining analyses were exploratory.", *said] if any(said) else []


def _error_review(result: HypothesisResult) -> str:
    tally = result.single.error_tally if result.single else None
    if tally and any(tally.counts.values()):
        return "A sample of the candidate's errors was read and sorted into categories."
    planned = bool(result.hypothesis.error_review and not result.datasets)
    return "A review of a sample of the candidate's errors was planned." if planned else ""
