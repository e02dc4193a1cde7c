"""A history is a study's record as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from planner.record.events import Event, EventT, Locked
from planner.record.lock import Lock


@dataclass(frozen=True)
class History:
    events: tuple[Event, ...]
    locks: tuple[Lock, ...] = ()
    signers: Mapping[int, str] = field(default_factory=dict)
    """These are the keys whose signatures were checked, by the `seq` of each approval."""

    @property
    def lock(self) -> Lock:
        return self.locks[-1]

    def until(self, seq: int) -> "History":
        """Give the history as it stood just after that event."""
        events = self.events[:seq]
        locks = self.locks[: sum(isinstance(event, Locked) for event in events)]
        return replace(self, events=events, locks=locks)

    def all(self, kind: type[EventT]) -> list[EventT]:
        return [event for event in self.events if isinstance(event, kind)]
