"""These are the words of the page that a lock carries, and the editions that they have had.

A lock states its edition, and `verify` writes the page again in that edition to compare the two.
To reword a sentence of the page, raise `EDITION` and list the former words under the former number
in `EARLIER`. That works for a message of any table. A sentence that is still plain text has to
become a message first.
"""

from planner.core.wording.forms import Forms, Wording

EDITION = 2
"""A new lock has this edition. Locks of formats 1 and 2 state none, and have the first."""

EARLIER: dict[int, Wording] = {
    1: {"success.if_scoped": "The claim is supported if {needs}."},
}
"""Each edition lists the words that the next one changed."""


def earlier_words(code: str, edition: int) -> str | Forms | None:
    """The result is None where that edition had today's words."""
    for number, words in sorted(EARLIER.items()):
        if number >= edition and code in words:
            return words[code]
    return None


WORDING: Wording = {
    "page.pending.data": "The data is pending. Binding it later fixes its fingerprint and the "
    "folds, and keeps this approval.",
    "page.pending.code": "The code is pending. Binding it later needs a fresh approval.",
    "page.rows_seen": "These rows have been seen before",
    "page.pending": "Still to be filled in",
    "page.check": "Plan check",
    "page.history": "Earlier history",
    "page.as_above": "All else is as above.",
    "page.as_above_but": "All else is as above, but for: {labels}.",
    "page.hypothesis": "Hypothesis {name}: {question}",
    "page.binding": "It fills a declared blank, which is no deviation.",
    "page.unit": "The data set: each counts once, by its mean gain.",
    "page.accepted": "{finding} The author's reason: {reason}",
    "page.no_target": "Rows with no target are dropped.",
    "page.sealed": "{labels} are sealed ({seal}). Their keeper releases them once the predictions "
    "are fixed.",
    "page.relabel": "Labels are read as others: {pairs}.",
    "page.expected": "Expected before the data existed: {expected}.",
    "page.test_sizes": "{each} test part holds {sizes} of {total}.",
    "page.error_review": "Up to {sample:,} of the candidate's errors, sorted into: {categories}.",
    "page.files": "Files fixed by their digests: {files}.",
    "page.versions": "Locked with {versions}.",
    "page.unchecked": "The data could not be checked yet.",
    "page.no_warnings": "The plan check left no open warnings.",
    "page.seen_here": "This study had already {how} {count} of the evaluation rows when this lock "
    "was written.",
    "page.seen_elsewhere": "The study {study:quoted} had already {how} {count} of the evaluation "
    "rows when this lock was written.",
    "page.test": "{test}, two-sided, alpha {alpha}.",
    "page.halves": "Its standard error comes from {pairs} pairs of disjoint halves.",
    "page.correction": "Further baselines and ablations get {correction}'s correction and never "
    "change the verdict.",
    "page.threshold.default": "Each model keeps its default decision threshold.",
    "page.threshold.tuned": "Decision thresholds are tuned for the primary metric on inner "
    "predictions, for candidate and baseline alike.",
    "page.threshold.cost": "Decision thresholds are tuned for the lowest expected cost on inner "
    "predictions, for candidate and baseline alike.",
    "page.threshold.youden": "Decision thresholds are tuned for Youden's index on inner "
    "predictions, for candidate and baseline alike.",
    "page.threshold.floor": "Decision thresholds give the best {raised} at a {held} of at least "
    "{floor} on inner predictions, for candidate and baseline alike.",
    "page.threshold.fixed": "The decision threshold is fixed at {threshold}.",
    "page.duplicates.same_fold": "Duplicate rows stay on the same side of every split.",
    "page.duplicates.drop": "Duplicate rows are dropped.",
    "page.units.whole": "{units} stay on one side of a split.",
    "page.units.untrained": "{units} are one unit in the test.",
    "page.units.given": "{units} are one unit in the test and in any inner folds, while the given "
    "parts stay as given.",
    "page.groups": "There are {count:,} group{count:plural}.",
    "page.across.bonferroni": "By Bonferroni's correction, each of {size} registered hypotheses is "
    "judged at alpha {alpha} / {size}, with intervals to match.",
    "page.across.in_order": "The hypotheses are tested in this order, each at alpha {alpha}. "
    "Testing stops at the first that is not supported.",
    "page.across.separate": "Each hypothesis is judged by itself at alpha {alpha}, with no "
    "correction for their number.",
    "page.late": "Added after results, and judged with no correction: {names}.",
    "page.development": "A development share of {share} is kept out of the planned run.",
    "page.trivial_knows": "The trivial baseline knows the items' own targets as a whole, which "
    "favours it.",
    "page.tuning": "All tuning uses {inner} inside each training part.",
    "page.metric_options": "The metric uses {options}.",
    "page.mase": "MASE divides each error by the mean absolute error, on its own training part, of "
    "repeating the value from {season:,} step{season:plural} earlier.",
    "page.own_metric": "{name} is computed by the author's function {code}.",
    "page.cost_matrix": "The costs are {costs}.",
    "page.costs": "A false positive costs {positive}, and a false negative {negative}.",
}
