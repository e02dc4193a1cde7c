"""Notes hold what is known of locks and looks outside a study's own ledger."""

from dataclasses import dataclass
from typing import Literal

from planner.core.deviations import Status
from planner.core.verdict import VerdictWord

Occasion = Literal["locked", "scored", "explored", "nothing"]
"""`nothing` is a run that stopped before any prediction."""


@dataclass(frozen=True)
class Note:
    """A note tells of one lock or one look, for one evaluation."""

    event: str
    """This is the event's hash in the ledger where it happened."""
    evaluation: str
    seen: str
    """This is the stored name of the rows that it evaluates or looked at."""
    study: str
    place: str
    """This is a digest of the path of the study's `runs` folder."""
    origin: str
    """This is the id of the study's first lock, which survives copying. A draft has none."""
    lock: str
    version: int
    plan: str
    """This is a digest of all that matters in that lock."""
    step: Occasion
    time: str
    verdict: VerdictWord | None = None
    status: Status | None = None
    """The study had this status when that run ended."""


@dataclass(frozen=True)
class RelatedPlan:
    """This is another plan on the rows of `evaluation`, or the same plan in another ledger."""

    evaluation: str
    study: str
    hypothesis: str
    """This is the key of that study's evaluation."""
    origin: str
    lock: str
    version: int
    plan: str
    time: str
    was_run: bool
    verdict: VerdictWord | None
    status: Status | None
    same_target: bool
    lost: bool
    """It is true for a result of this very study that its ledger does not show."""
    same_plan: bool = False
