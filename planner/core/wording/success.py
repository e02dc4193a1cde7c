"""These are the words of the success rule, of each clause's ruling, and of what was found."""

from planner.core.wording.forms import Forms, Wording

_BEATS_ON_PAGE = (
    "beats the strong baseline with p < {alpha}, the {coverage} interval above 0 and {judged} of "
    "at least {least} in {metric}"
)

# The report states each condition as a sentence. The page and a thesis join them into one.
_RULE: Wording = {
    "success.gain": "the gain in {metric}",
    "success.reduction": "the gain (the reduction in {metric})",
    "success.estimate": Forms("the gain", page="an estimated gain", thesis="an estimated gain"),
    "success.lower_bound": Forms(
        "its lower bound", page="a lower bound", thesis="a lower CI bound"
    ),
    "success.trivial": Forms(
        "The candidate beats the trivial baseline: the {coverage} interval of {gain} lies above 0.",
        page="beats the trivial baseline",
        thesis="was significantly better than the trivial baseline",
    ),
    "success.superiority": Forms(
        "The candidate beats the strong baseline: p is below {alpha}, and the {coverage} interval "
        "of {gain} lies above 0.",
        page=_BEATS_ON_PAGE,
        thesis="the candidate was significantly better than the strong baseline",
    ),
    "success.superiority_by": Forms(
        "The candidate beats the strong baseline: p is below {alpha}, the {coverage} interval of "
        "{gain} lies above 0, and {judged} is at least {least}.",
        page=_BEATS_ON_PAGE,
        thesis="the candidate was significantly better than the strong baseline, with {judged} of "
        "at least {least}",
    ),
    "success.also_typically": Forms(
        "The mean and the Hodges-Lehmann estimate must both reach that.",
        thesis="(which the mean and the Hodges–Lehmann estimate both had to reach)",
    ),
    "success.non_inferiority": Forms(
        "The candidate is less than {margin} worse than the strong baseline: the {coverage} "
        "interval of {gain} lies above −{margin}.",
        page="is non-inferior to the strong baseline, with the {coverage} interval of the gain in "
        "{metric} above −{margin}",
        thesis="the CI of the gain over the strong baseline lay above −{margin}, the margin of "
        "non-inferiority",
    ),
    "success.equivalence": Forms(
        "The candidate and the strong baseline differ by at most {margin}: the {coverage} "
        "interval of {gain} lies within ±{margin}.",
        page="is equivalent to the strong baseline, with the {coverage} interval of the gain in "
        "{metric} within ±{margin}",
        thesis="the CI of the gain over the strong baseline lay within ±{margin}, the margin of "
        "equivalence",
    ),
    "success.worse": "worse than the strong baseline in {metric}",
    "success.worse_by": "more than {drop} worse than the strong baseline in {metric}",
    "success.slices.estimate": Forms(
        "On no slice is the candidate {harm}: no slice's gain is below {limit}.",
        page="no slice's estimated gain is below {limit}",
        thesis="its estimated loss against the strong baseline was at most {drop} in every "
        "subgroup",
    ),
    "success.slices.lower_bound": Forms(
        "On no slice is the candidate {harm}: no slice's {coverage} interval reaches below "
        "{limit}.",
        page="no slice's lower bound is below {limit}",
        thesis="the CI ruled out a loss of more than {drop} against the strong baseline in every "
        "subgroup",
    ),
    "success.slices.harm_shown": Forms(
        "On no slice is the candidate shown to be {harm}: no slice's {coverage} interval, widened "
        "for the number of slices, lies wholly below {limit}.",
        page="no slice is shown to have a gain below {limit} (no harm shown)",
        thesis="no subgroup showed a significant loss of more than {drop} against the strong "
        "baseline",
    ),
    "success.exempt": Forms(
        "Slices with fewer than {least:,} cases are exempt.",
        page="Slices with fewer than {least:,} case{least:plural} are exempt.",
        thesis="Subgroups with fewer than {least} cases were exempt.",
    ),
    "success.if": Forms(
        "The claim is supported if {needs}.",
        thesis="The hypothesis counted as supported if {needs}.",
    ),
    "success.if_scoped": Forms(
        "The claim is about the period that is tested, and is supported if {needs}.",
        thesis="The hypothesis concerned {scope}, and no later one. It counted as supported "
        "if {needs}.",
    ),
    "success.otherwise": "A hypothesis counted as not supported if the data ruled its condition "
    "out, and the result as inconclusive otherwise.",
    "success.otherwise_of_several": "A hypothesis counted as not supported if the data ruled out "
    "one of its conditions, and the result as inconclusive otherwise.",
}

# These say why a clause is met, failed or unresolved.
_RULINGS: Wording = {
    "ruling.gain": "The gain is {gain}.",
    "ruling.gain_and_interval": "The gain is {gain} ({coverage} interval {interval}).",
    "ruling.positive": "The gain is judged by its sign, and it is positive.",
    "ruling.not_positive": "The gain is judged by its sign, and it is not positive.",
    "ruling.above": "The interval lies above {limit}.",
    "ruling.no_gain": "The interval rules out any gain.",
    "ruling.includes_zero": "The interval includes 0, so a gain is neither shown nor ruled out.",
    "ruling.worse": "The whole interval lies below 0: the strong baseline is better.",
    "ruling.too_small": "The interval lies above 0 but rules out a gain as large as {least}.",
    "ruling.ruled_out": "The interval rules out a gain as large as {least}.",
    "ruling.only_p": "Although {p}, the interval includes 0, so a gain is neither shown nor "
    "ruled out.",
    "ruling.neither": "The interval includes 0 ({p}), so a gain is neither shown nor ruled out.",
    "ruling.only_interval": "The interval lies above 0, but {p} is not below {alpha}.",
    "ruling.short": "The interval lies above 0 ({p}), but {judged} is below {least}. A gain that "
    "large is not ruled out.",
    "ruling.reached": "The interval lies above 0 ({p}), and {judged} reaches {least}.",
    "ruling.significant": "The interval lies above 0 ({p}).",
    "ruling.not_typically": "But the {statistic} is {gain}, which is below {least}.",
    "ruling.inferior": "The whole interval lies below {limit}: the candidate is worse by more "
    "than the margin.",
    "ruling.includes_margin": "The interval includes {limit}, so being worse by more than the "
    "margin is neither shown nor ruled out.",
    "ruling.within": "The interval lies within ±{margin}.",
    "ruling.outside": "The whole interval lies outside ±{margin}: the candidate is {direction} by "
    "more than the margin.",
    "ruling.beyond": "The interval reaches beyond ±{margin}, so equivalence is neither shown nor "
    "ruled out.",
    "ruling.no_slice_judged": "No slice was judged, so nothing is known about harm.",
    "ruling.harm": "Harm is shown on {slices}. Even widened for the number of slices, the interval "
    "lies wholly below {limit}.",
    "ruling.no_harm_shown": "No harm shown, which does not show that there is none.",
    "ruling.no_slice_below": "No slice's {value} is below {limit}.",
    "ruling.lowest_slice": "The lowest {value} is {gain}, on {name}.",
    "ruling.slices_below": "The {value} is below {limit} on {slices}, but harm is not shown "
    "either.",
    "ruling.slices_unscored": "No gain can be computed on {slices}.",
    "ruling.slices_unbounded": "There is no interval on {slices}.",
    "ruling.slices_disputed": "Pooled scores and ranks taken within each fold disagree on "
    "{slices}, so harm there is neither shown nor ruled out.",
    "ruling.slices_exempt": "Exempt for having too few cases: {slices}.",
}

# These say how the candidate stands against the strong baseline, by claim and outcome.
_FINDINGS: Wording = {
    "finding.minimum": Forms(" by the required {least}", thesis=" by at least {least}"),
    "finding.superiority.met": Forms(
        "{ours} did better than {theirs}",
        thesis="{metric:the} of {ours} was significantly {better} than that of {theirs}",
    ),
    "finding.superiority.reached": Forms(
        "{ours} did better than {theirs}",
        thesis="{metric:the} of {ours} was significantly {better} than that of {theirs}, and "
        "the gain reached the required minimum of {least}",
    ),
    "finding.superiority.worse": Forms(
        "{ours} did worse than {theirs}",
        thesis="{metric:the} of {ours} was significantly {worse} than that of {theirs}",
    ),
    "finding.superiority.too_small": Forms(
        "{ours} did better than {theirs}, but not{minimum}",
        thesis="{metric:the} of {ours} was significantly {better} than that of {theirs}, but "
        "by less than the required minimum of {least}",
    ),
    "finding.superiority.short": Forms(
        "{ours} did better than {theirs}, but was not shown to do so{minimum}",
        thesis="{metric:the} of {ours} was significantly {better} than that of {theirs}, but "
        "the gain was not shown to reach the required minimum of {least}",
    ),
    "finding.superiority.failed": Forms(
        "{ours} did not beat {theirs}{minimum}",
        thesis="the data rule out that {metric:the} of {ours} is {better} than that of "
        "{theirs}{minimum}",
    ),
    "finding.superiority.unresolved": Forms(
        "the data do not settle whether {ours} beats {theirs}{minimum}",
        thesis="the data neither show nor rule out that {metric:the} of {ours} is {better} than "
        "that of {theirs}{minimum}",
    ),
    "finding.non_inferiority.met": Forms(
        "{ours} was non-inferior to {theirs} within the margin of {margin}",
        thesis="{ours} was non-inferior to {theirs}: the data rule out that its {metric} is "
        "{worse} by {margin} or more",
    ),
    "finding.non_inferiority.failed": Forms(
        "{ours} did worse than {theirs} by more than the margin of {margin}",
        thesis="{metric:the} of {ours} was {worse} than that of {theirs} by more than the margin "
        "of {margin}",
    ),
    "finding.non_inferiority.unresolved": Forms(
        "the data do not settle whether {ours} is non-inferior to {theirs} within the margin of "
        "{margin}",
        thesis="the data neither show nor rule out that {metric:the} of {ours} is {worse} than "
        "that of {theirs} by more than the margin of {margin}",
    ),
    "finding.equivalence.met": Forms(
        "{ours} was equivalent to {theirs} within ±{margin}",
        thesis="{ours} and {theirs} were equivalent: the data rule out that they differ in "
        "{metric} by more than {margin}",
    ),
    "finding.equivalence.failed": Forms(
        "{ours} did {direction} than {theirs} by more than {margin}",
        thesis="{metric:the} of {ours} was {direction} than that of {theirs} by more than the "
        "margin of {margin}",
    ),
    "finding.equivalence.unresolved": Forms(
        "the data do not settle whether {ours} is equivalent to {theirs} within ±{margin}",
        thesis="the data neither show nor rule out that {ours} and {theirs} differ in {metric} by "
        "more than the margin of {margin}",
    ),
}

WORDING: Wording = _RULE | _RULINGS | _FINDINGS
