"""This document lists the items of TRIPOD+AI in our own words, and says who answers each."""

from planner.core.digests import short
from planner.core.errors import InputError
from planner.report.document import Document, Part, Section, Table, rekeyed, text_columns
from planner.report.references import REFERENCES
from planner.report.sections.risk import is_risk_model
from planner.trust.results import EvaluationResult, RunResult

_ITEMS = {
    "1": "A title that names the kind of study, the population and the outcome",
    "2": "An abstract, by the statement's own list",
    "3a": "Why a model is needed, and which exist",
    "3b": "For whom it is meant, and who would use it",
    "3c": "Known inequalities in health between groups",
    "4": "The aims",
    "5a": "Where the data come from, and whom they represent",
    "5b": "When they were collected",
    "6a": "The setting and the centres",
    "6b": "Who was eligible",
    "6c": "Treatments that participants had",
    "7": "Cleaning and quality checks",
    "8a": "What the outcome is, and how and when it was found",
    "8b": "Who judged the outcome",
    "8c": "Whether they were blinded",
    "9a": "How the predictors were picked",
    "9b": "What each predictor is, and how and when it was measured",
    "9c": "Who judged the predictors",
    "10": "Why the sample is large enough",
    "11": "What was done about missing values",
    "12a": "How the data were divided",
    "12b": "How predictors were scaled or transformed",
    "12c": "The kind of model, its tuning and its internal validation",
    "12d": "How differences between centres were examined",
    "12e": "The measures and plots of performance",
    "12f": "Any updating of the model",
    "12g": "How predictions were computed",
    "13": "Any correction for class imbalance",
    "14": "What was done for fairness",
    "15": "What the model outputs, and how thresholds were set",
    "16": "How training and test data differ",
    "17": "Ethical approval and consent",
    "18a": "Funding",
    "18b": "Conflicts of interest",
    "18c": "Where the protocol is",
    "18d": "Where the study is registered",
    "18e": "Whether the data can be had",
    "18f": "Whether the code can be had",
    "19": "How patients and the public took part",
    "20a": "The flow of participants, with outcome counts",
    "20b": "Their characteristics and missing values",
    "20c": "Predictors and outcome in training and test data",
    "21": "Participants and events in each analysis",
    "22": "The final model, in a form that others can apply",
    "23a": "Performance with intervals, also in subgroups",
    "23b": "Performance across centres",
    "24": "The results of any updating",
    "25": "What the results mean",
    "26": "Limitations",
    "27a": "What to do with poor or missing inputs in use",
    "27b": "What users must do and know",
    "27c": "Next steps",
}


def tripod_document(run: RunResult) -> Document:
    """Questions whose answers are the same share one checklist."""
    asked: dict[Table, list[str]] = {}
    for result in run.hypotheses.values():
        if result.single:
            asked.setdefault(tripod_table(result.single), []).append(result.hypothesis.question)
    if not asked:
        raise InputError(
            "TRIPOD+AI asks about one data set, and this study compares over many.\n"
            "Leave out --part tripod."
        )
    sections = tuple(
        Section(" ".join(questions), (rekeyed(table, f"{place}-" if place > 1 else ""),))
        for place, (table, questions) in enumerate(asked.items(), 1)
    )
    parts = (Part("tripod", "The items", "", sections),)
    kicker, footer = f"{run.study} · run {run.number}", f"Lock {short(run.lock.id)}"
    return Document(kicker, "TRIPOD+AI checklist", "", (), footer, parts)


def tripod_table(result: EvaluationResult) -> Table:
    known, rows = _answers(result), []
    for item, topic in _ITEMS.items():
        given, left = known.get(item, ("", ""))
        who = "Both" if given and left else "Record" if given else "Author"
        answer = f"{given} To add: {left}" if left else given
        rows.append((item, topic, who, answer))
    return Table(
        "tripod",
        "Which items of TRIPOD+AI the record answers, and which the author must.",
        text_columns("Item", "Topic", "Answered by", "What the record gives"),
        tuple(rows),
        f"For clinical prediction models. The wording is ours; see {REFERENCES['collins2024']}",
    )


def _answers(result: EvaluationResult) -> dict[str, tuple[str, str]]:
    """Each item gets what the record gives, and what the author must add to that."""
    hypothesis, data = result.hypothesis, result.hypothesis.task.data
    unread = "" if hypothesis.candidate.transparent else "what the record cannot see of the model."
    slices, scheme = bool(result.verdict.slices), hypothesis.resampling
    found = {
        "4": ("The question.", "whether it develops a model or evaluates one."),
        "7": ("The plan check, and each model's steps.", "all that was done to the file before."),
        "8a": ("The target and its classes.", "its definition, timing and assessment."),
        "9a": ("The features, fixed in the lock.", "why these."),
        "11": ("Missing values, and each model's steps.", "why values are missing."),
        "12a": ("The design and its locked folds.", ""),
        "12b": ("Each model's steps.", unread),
        "12c": ("The models, their searches and the design.", unread or "why these models."),
        "12e": ("The metrics, the test and the figures.", ""),
        "12g": ("The lock, and the stored predictions.", unread),
        "13": ("Any resampling or class weights, among the steps.", "why, if they were used."),
        "15": ("The threshold policy, and the chosen thresholds.", "why that policy."),
        "18c": (f"The lock {short(result.lock.id)}.", "where readers can get it."),
        "20a": (
            "The counts from the data to the analysis.",
            "who was excluded before the file was made.",
        ),
        "20b": ("Class counts and missing values.", "demographics and key predictors."),
        "21": ("The same counts, and the locked folds.", ""),
        "23a": ("Scores with intervals.", "calibration, and key subgroups."),
    }
    if is_risk_model(result):
        found["23a"] = "Scores with intervals, calibration and net benefit.", "key subgroups."
    if slices:
        found["14"] = "Results for each slice.", "why these groups, and any mitigation."
        found["23a"] = "Scores with intervals, and results for each slice.", ""
    if data.source:
        found["5a"] = "The source of the data.", "why it suits, and whom it represents."
    if scheme.group or scheme.given_parts:
        found["12d"] = found["23b"] = (
            "The design, and each test part's score.",
            "any further spread.",
        )
    if any(entry.event == "model_fitted" for entry in result.run.state.log):
        found["22"] = "The digests of the final model and its card.", "where readers can get them."
    return found
