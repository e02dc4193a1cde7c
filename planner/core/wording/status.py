"""These are the words for a study's status, and for each reason why it is not confirmatory."""

from planner.core.wording.forms import Wording

WORDING: Wording = {
    # The status, as each output states it.
    "status.before_reasons": "{status}.",
    "status.no_result": "no result yet",
    "status.confirmatory_means": "The run kept to the locked plan. That says nothing about which "
    "way the result went.",
    "status.in_terminal": "Status: {standing}",
    "status.of_hypothesis_in_terminal": "Status of {name}: {standing}",
    "status.of_planned_analysis": "Its status is {status}, so it is not confirmatory.",
    "status.beside_verdict": "The verdict is {verdict}, and the status is {status}.",
    "status.of_run": "The run followed version {version} of the locked plan (fingerprint {lock}); "
    "its status is {status}, with {deviations}.",
    "status.of_draft": "This analysis is exploratory and was not registered.",
    "status.of_analysis.confirmatory": "{analysis} is confirmatory.",
    "status.of_analysis.unverified": "{analysis} is therefore unverified, and not confirmatory.",
    "status.of_analysis.deviated": "{analysis} therefore deviated from the plan, and is not "
    "confirmatory.",
    "status.of_analysis.exploratory": "{analysis} is therefore exploratory, and not confirmatory.",
    "status.of_result.confirmatory": "",
    "status.of_result.unverified": "This result is unverified, not confirmatory.",
    "status.of_result.deviated": "Because the study deviated from its plan, this result is not "
    "confirmatory.",
    "status.of_result.exploratory": "This result is exploratory, not confirmatory.",
    # The reasons.
    "reason.of_earlier_hypothesis": "The hypothesis {name:quoted} comes first. {reason}",
    "reason.added_late": "This hypothesis was added after results existed.",
    "reason.admitted": "The author states that a result on these {rows} was seen by other means.",
    "reason.rows_seen": "The study {study:quoted} had already {how} {count} of the {rows} that "
    "this plan evaluates on.",
    "reason.changed": "Changed after results existed: {fields}.",
    "reason.unapproved": "A run lacked the approval that it needed.",
    "reason.explored": "Every {row} was explored before the confirmatory run.",
    "reason.trained_elsewhere": "The {role} {how}, so {nothing_shows} how.",
    "reason.same_plan": "The same plan was {status} when it was run as {study:quoted}.",
    "reason.lost_run": "This study had {outcome} under lock version {version}, in a run that its "
    "ledger does not show, and the plan then changed.",
    "reason.called_before": "An unfinished run of the same plan, which the ledger does not show, "
    "had already made calls.",
    "reason.other_verdict": "An earlier run of the same plan had the verdict {verdict}.",
    "reason.released_before": "The sealed labels had been released {times:,} time{times:plural} "
    "before, for another lock or other predictions.",
}
