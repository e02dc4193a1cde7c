"""This card goes with a final model."""

from collections.abc import Mapping
from dataclasses import dataclass

from planner.core.deviations import assignments
from planner.core.digests import short
from planner.core.message import say
from planner.core.predictions import FoldChoice
from planner.core.words import counted, listing, stop, words
from planner.report import forecast_words, plan_words
from planner.report.beside_verdict import accepted_boxes
from planner.report.document import (
    Block,
    Commands,
    Document,
    Mark,
    Paragraph,
    Part,
    Section,
    Table,
    fact,
    facts,
    text_columns,
)
from planner.report.formats.assets import Assets
from planner.report.formats.markdown import to_markdown
from planner.report.prose import result_sentence
from planner.trust.results import EvaluationResult

MODEL_FILE, CARD_FILE = "model.joblib", "model-card.md"


@dataclass(frozen=True)
class CardFacts:
    rows: int
    class_counts: tuple[int, ...]
    choice: FoldChoice
    kinds: Mapping[str, str]
    versions: Mapping[str, str]
    digest: str


def estimate_sentence(result: EvaluationResult) -> str:
    score = result.hypothesis.scale(result.verdict).score(result.verdict.models["candidate"].mean)
    nested = "nested estimate" if result.hypothesis.inner_folds else "estimate"
    return (
        f"Quote the {nested} of run {result.run.number}: {result.verdict.metric_label} {score}. "
        "A score on the model's own training rows would be too good."
    )


def card_text(result: EvaluationResult, known: CardFacts) -> str:
    sections = (
        _training(result, known),
        _performance(result),
        _inputs(result, known),
        _loading(result, known),
    )
    lock = result.run.written_lock
    document = Document(
        kicker=f"Study {result.run.study}: {result.hypothesis.question}",
        title=f"Model card: {result.hypothesis.candidate.name}",
        byline="",
        opening=(),
        footer=f"Lock version {lock.version}, {short(lock.id)} · model {known.digest}",
        parts=(Part("card", "The final model", "", sections),),
    )
    return to_markdown(document, Assets(""))


def _training(result: EvaluationResult, known: CardFacts) -> Section:
    hypothesis, classes, choice = result.hypothesis, result.observations.classes, known.choice
    candidate, data = hypothesis.candidate, result.locked.data
    among = f"of {result.observations.kind.wording.class_noun}"
    counts = zip(classes, known.class_counts, strict=False)
    inner = hypothesis.resampling.describe_inner(hypothesis.inner_folds)
    chosen = f"{assignments(choice.setting)}, chosen on {inner} of these rows."
    keys = dict(hypothesis.task.data) | {"target": hypothesis.task.data.target_name}
    items = facts(
        fact("Predicts", result.observations.kind.wording.predicts.format_map(keys)),
        fact(
            "Trained on",
            f"All {counted(known.rows, 'row')} of {hypothesis.task.describe()}.",
            stop(listing((f'{n:,} {among} "{name}"' for name, n in counts), 30)),
        ),
        fact("Data fingerprint", Mark(data.rows_digest, "code") if data else None),
        fact("Model", stop(candidate.describe())),
        fact("Search", candidate.describe_search()),
        fact("Chosen settings", chosen if choice.setting else None),
        fact(
            "Threshold", _threshold(result, choice) if result.observations.kind.is_binary else None
        ),
        fact("Seed", str((*hypothesis.candidate.seeds, hypothesis.seed)[0])),
    )
    return Section("Training", (items,))


def _threshold(result: EvaluationResult, choice: FoldChoice) -> str:
    if choice.threshold is not None:
        positive = result.observations.classes[1]
        return f'A row is "{positive}" at a score of {choice.threshold!r} or more.'
    if choice.failures and result.hypothesis.selection.tunes_threshold:
        return f"None was found. {choice.failures[0].message}"
    return "The model's default."


def _performance(result: EvaluationResult) -> Section:
    scope = (
        f"That estimate comes from {plan_words.design(result.hypothesis)}. It measures the "
        "procedure that made this model, with any tuning inside each training part. This model "
        "itself has no test rows left. It holds for rows like those of the study."
    )
    verdict = result.hypothesis.resampling.scoped(words(result.verdict.verdict))
    standing = say("status.beside_verdict", verdict=verdict, status=result.parent.status)
    blocks: tuple[Block, ...] = (
        Paragraph(estimate_sentence(result)),
        Paragraph(scope),
        Paragraph(result_sentence(result.hypothesis, result.verdict)),
        Paragraph(" ".join([standing, *result.parent.status_reasons])),
        *accepted_boxes(result.lock.accepted),
    )
    return Section("Performance", blocks)


def _inputs(result: EvaluationResult, known: CardFacts) -> Section:
    table = Table("inputs", "", text_columns("Column", "Type"), tuple(known.kinds.items()))
    said = forecast_words.on_the_card(result.hypothesis.task, result.locked.data, known.kinds)
    return Section("Inputs", (table, *map(Paragraph, said)))


def _loading(result: EvaluationResult, known: CardFacts) -> Section:
    versions = dict(known.versions)
    python = versions.pop("python").rpartition(".")[0]
    own = "" if "evalplan" in versions else " It does not need evalplan."
    if result.hypothesis.candidate.model.code:
        own += (
            " It holds the author's classes, but only planner predict also supplies files and "
            "modules that this code opens while predicting."
        )
    answer = result.observations.kind.wording.answer
    blocks = (
        Paragraph(Mark("Loading it runs code. Load it only if you trust its maker.", "strong")),
        Commands((f"planner predict {MODEL_FILE} DATA --out predictions.csv",)),
        Paragraph(f"In Python, it needs Python {python} and these libraries.{own}"),
        Commands(("pip install " + " ".join(f"{n}=={v}" for n, v in versions.items()),)),
        Paragraph(f"It takes a DataFrame with the columns above, and gives {answer}."),
        Commands((f'model = joblib.load("{MODEL_FILE}")', "model.predict(table)")),
    )
    return Section("Use", blocks)
