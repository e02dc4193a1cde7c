"""The ledger holds these events. A mapping goes by evaluation, except for `files`."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from planner.core.descriptions import MAIN
from planner.core.deviations import Category, Deviation, Severity
from planner.core.insights import Insights
from planner.core.verdict import VerdictWord
from planner.record.lock import Exposure
from planner.record.notes import RelatedPlan
from planner.record.runs import Environment, ErrorTally


class EventBase(BaseModel):
    """The ledger fills these in when it appends the event."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    seq: int = 0
    time: str = ""
    event: str
    format: int = 0
    files: dict[str, str] = {}
    """These are the digests of the files that this event stored, by name."""
    previous: str | None = None
    hash: str = ""


EventT = TypeVar("EventT", bound=EventBase)


class AboutLock(EventBase):
    version: int
    lock: str


class Locked(AboutLock):
    event: Literal["locked"] = "locked"
    seen: dict[str, str] = {}
    """Other studies find the lock by these stored lists of the rows that it evaluates."""


class Approved(AboutLock):
    event: Literal["approved"] = "approved"
    by: str = ""
    signature: str | None = None
    """This names the stored signature. An approval that the student recorded has none."""
    key: str = ""
    evidence: str | None = None
    comment: str = ""


class ChangesRequested(AboutLock):
    event: Literal["changes_requested"] = "changes_requested"
    by: str
    comment: str
    statement: str | None = None
    """This names the stored, signed request. One that the student recorded has none."""
    key: str = ""


class Acknowledged(EventBase):
    """The supervisor signed that they were told of a run's result."""

    event: Literal["acknowledged"] = "acknowledged"
    run: int
    head: str
    by: str
    comment: str
    statement: str
    key: str


class Commented(EventBase):
    """The supervisor commented on a run's result, which leaves the plan's approval alone."""

    event: Literal["commented"] = "commented"
    run: int
    by: str
    comment: str
    statement: str | None = None
    """This names the stored, signed comment. One that the student recorded has none."""
    key: str = ""


class Declared(AboutLock):
    event: Literal["declared"] = "declared"
    field: str
    planned: str | None
    actual: str
    reason: str
    severity: Severity
    category: Category | None = None
    effect: str = ""
    lost: tuple[str, ...] = ()
    """These stored files are gone."""


class Recalled(AboutLock):
    """This is all that the journal and the studies beside this one then knew of its rows."""

    event: Literal["recalled"] = "recalled"
    related: tuple[RelatedPlan, ...]


class Explored(EventBase):
    event: Literal["explored"] = "explored"
    number: int
    on: Literal["development_rows", "all_rows", "shuffled_targets"]
    draft: str
    """This is the digest of the draft, written out."""
    rows: int
    seen: dict[str, str] = {}
    """These stored lists hold the rows that it looked at. Shuffled targets have none."""


class Submitted(AboutLock):
    event: Literal["submitted"] = "submitted"
    evaluation: str = MAIN
    model: str
    scores: str
    seen: str
    reason: str = ""
    sealed: bool = False


class RunStarted(AboutLock):
    event: Literal["run_started"] = "run_started"
    run: int
    environment: Environment
    seen: dict[str, str]
    differences: tuple[Deviation, ...] = ()
    """These are minor, since a major one stops the run or becomes an amendment."""
    exposure: tuple[Exposure, ...] = ()
    reason: str = ""
    """The student gave it with `--deviate`."""
    sealed: bool = False
    """It is true if a keeper held the test labels, so that the run itself showed nothing."""


class AnswersStored(EventBase):
    """These are the answers of a run's calls. Those of a killed run are stored by the next."""

    event: Literal["answers_stored"] = "answers_stored"
    run: int
    answers: int


class PredictionsFixed(AboutLock):
    """A run under a seal has fitted its models. It finishes when the labels are released."""

    event: Literal["predictions_fixed"] = "predictions_fixed"
    run: int
    predictions: str
    """The keeper signs this digest."""
    differences: dict[str, tuple[Deviation, ...]]
    seconds: float


class LabelsRequested(EventBase):
    event: Literal["labels_requested"] = "labels_requested"
    run: int


class LabelsReleased(EventBase):
    event: Literal["labels_released"] = "labels_released"
    run: int
    by: str
    key: str
    earlier: int
    statement: str
    comment: str = ""


class RunFinished(EventBase):
    event: Literal["run_finished"] = "run_finished"
    run: int
    verdict: VerdictWord
    hypotheses: dict[str, VerdictWord] = {}
    """These are the verdicts of the hypotheses other than `main`."""
    scores: dict[str, dict[str, tuple[float | None, ...]]]
    """They give the primary metric by evaluation, model and fold."""
    differences: dict[str, tuple[Deviation, ...]] = {}
    """The run found these on its way, such as a worker's library versions."""

    def verdict_of(self, hypothesis: str) -> VerdictWord | None:
        return self.verdict if hypothesis == MAIN else self.hypotheses.get(hypothesis)


class RunStopped(EventBase):
    event: Literal["run_stopped"] = "run_stopped"
    run: int
    outcome: Literal["failed", "interrupted"]
    stored_predictions: bool
    message: str = ""


class ErrorsReviewed(EventBase):
    event: Literal["errors_reviewed"] = "errors_reviewed"
    run: int
    evaluation: str = MAIN
    tally: ErrorTally


class Explained(EventBase):
    event: Literal["explained"] = "explained"
    run: int
    evaluation: str
    insights: Insights


class ModelFitted(EventBase):
    event: Literal["model_fitted"] = "model_fitted"
    run: int
    evaluation: str
    rows: int
    model: str
    """This is the digest of a file outside the record, and so is `card`."""
    card: str


Event = Annotated[
    Locked
    | Approved
    | ChangesRequested
    | Acknowledged
    | Commented
    | Declared
    | Recalled
    | Explored
    | Submitted
    | RunStarted
    | AnswersStored
    | PredictionsFixed
    | LabelsRequested
    | LabelsReleased
    | RunFinished
    | RunStopped
    | ErrorsReviewed
    | Explained
    | ModelFitted,
    Field(discriminator="event"),
]
