"""These plain values describe a run: its approval, its machine and the other attempts."""

from dataclasses import dataclass, field
from typing import Literal

from planner.core.verdict import Verdict, VerdictWord

ApprovalState = Literal["none", "recorded", "signed", "trusted"]


@dataclass(frozen=True)
class Approval:
    state: ApprovalState
    needed: bool
    description: str
    """Outputs show this as it is, such as "recorded by the student, unsigned: ..."."""
    by: str = ""
    key: str = ""
    """This is the signing key's fingerprint, as `ssh-keygen -l` prints it."""
    changes_requested: bool = False
    objected: bool = False
    """A signed request for changes stands beside an approval that the student recorded."""

    @property
    def missing(self) -> bool:
        return self.needed and self.state == "none"


@dataclass(frozen=True)
class Environment:
    versions: dict[str, str]
    platform: str
    processor: str
    cores: int
    memory_gb: float | None = None
    git_commit: str | None = None
    git_dirty: bool | None = None


@dataclass(frozen=True)
class HistoryEntry:
    time: str
    """The time is ISO 8601 in UTC, by the clock of the machine that wrote it."""
    event: str
    summary: str


@dataclass(frozen=True)
class Attempt:
    run: int
    version: int
    """It ran the lock with this version."""
    outcome: Literal["finished", "failed", "interrupted", "unscored"]
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """A finished run has one for each hypothesis and each data set, by key."""
    message: str = ""
    lost_verdicts: dict[str, VerdictWord] = field(default_factory=dict)
    """The ledger still knows these, by hypothesis, of a run whose files were declared lost."""

    def verdict_of(self, key: str) -> VerdictWord | None:
        if key in self.verdicts:
            return self.verdicts[key].verdict
        return self.lost_verdicts.get(key)


@dataclass(frozen=True)
class ErrorTally:
    """A tally is what was read back from a filled error sheet."""

    errors: int
    """This counts all of the candidate's errors, each row once."""
    sampled: int
    counts: dict[str, int]
    """They go by planned category. Rows not yet sorted are in none."""
    wrong_labels: dict[int, float] = field(default_factory=dict)
    """By row id, this is the class index or value that the reviewer holds to be right."""
