"""A study's stored files are read against their digests, and written all or not at all.

A write stages its files under hidden names, appends the event that lists them, and then gives
them their real names. The append is the commit: whatever stops the process, the record is whole
as it was before or after. So a file under its real name that no event lists shows a cut ledger.
"""

import copy
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from planner.core.digests import PREFIX, portable_digest, with_lf
from planner.core.errors import InputError, RecordError
from planner.core.files import rename, write_atomically
from planner.core.rules import TODAY, Rules
from planner.record.events import Approved, Declared, Event, EventBase, EventT, Locked
from planner.record.git_rules import write_git_rules
from planner.record.history import History
from planner.record.layout import StudyLayout, lock_name, outline_name
from planner.record.ledger import next_line, parse_ledger
from planner.record.lock import Lock
from planner.record.lock_file import parse_lock
from planner.record.renaming import renaming_advice

WAIT_SECONDS = 30
LEFT_OUT = "left-out.json"
"""It lists the stored files that a bundle or a git clone lacks, because they give rows away."""
OUTPUTS = ".jsonl"
"""A stored file with this ending holds what a system or a judge said, which may quote the data."""
_RESTORE = "Restore it from a backup or from version control."
_SET_BACK = (
    "\nIf that is not possible, move {} out of the way. A result that was seen still counts."
)
_MAY_BE_LEFT_OUT = ("code/", "seen/", "cases/", "folds/")
_MAY_BE_LOST = ("run-", "explore-", "seen/")
_ALWAYS_LISTED = re.compile(
    r"run-\d+/(requirements\.txt|(predictions|sealed)(-[\w-]*-[0-9a-f]{12})?\.csv|result\.json)"
    r"|explore-\d+/plan\.yaml|approvals/\d{1,3}\.sig|submissions/\d{1,3}-\w+\.(csv|jsonl)"
)


def by_content(folder: str, content_digest: str, ending: str) -> str:
    """Name a file that several events may share."""
    return f"{folder}/{content_digest.removeprefix(PREFIX)[:16]}{ending}"


def left_out_text(names: Iterable[str]) -> bytes:
    return json.dumps(sorted(names), indent=1).encode() + b"\n"


def _staged(path: Path) -> Path:
    return path.with_name(f".{path.name}.staged")


class Ledger:
    """It holds the events as they stood when they were read, and the files that they list."""

    def __init__(self, layout: StudyLayout) -> None:
        self.layout = layout
        self.text = b""
        self.events: tuple[Event, ...] = ()
        self.read_staged: set[Path] = set()
        """These hidden files stood in for missing ones."""
        self._load()

    def _load(self) -> None:
        if self.layout.ledger.exists():
            self._accept(with_lf(self.layout.ledger.read_bytes()))

    def _accept(self, text: bytes) -> None:
        self.events = parse_ledger(text, self.layout.relative(self.layout.ledger))
        self.text = text.rstrip(b"\n") + b"\n"

    @property
    def head(self) -> str | None:
        return self.events[-1].hash if self.events else None

    @property
    def files(self) -> dict[str, str]:
        return {name: stated for event in self.events for name, stated in event.files.items()}

    @property
    def rules(self) -> Rules:
        """Every lock has the rules of the first, and the stored files are hashed by them too."""
        locked = self.all(Locked)
        return Rules(locked[0].format) if locked else TODAY

    @property
    def left_out(self) -> set[str]:
        """A module never counts, since an examiner must be able to read it."""
        with suppress(OSError, ValueError, TypeError, AttributeError):
            names = json.loads((self.layout.record / LEFT_OUT).read_bytes())
            return {n for n in names if n.startswith(_MAY_BE_LEFT_OUT) and not n.endswith(".py")}
        return set()

    def holds(self, name: str) -> bool:
        """It is false for a file that is absent with a reason. If it turns up, it counts again."""
        if self.is_present(name):
            return True
        # git carries neither the names of the rows' files, the hashes of rows, nor any outputs.
        outlined = name.startswith("seen/") and self.is_present(outline_name(name))
        if outlined or name.startswith("files/") or name.endswith(OUTPUTS):
            return False
        lost = any(name in event.lost for event in self.all(Declared))
        return not (lost or name in self.left_out)

    def missing_results(self) -> tuple[str, ...]:
        """Work can go on without these files, once their loss is declared."""
        expected = (n for n in self.files if n.startswith(_MAY_BE_LOST) and self.holds(n))
        return tuple(name for name in expected if not self.is_present(name))

    def is_present(self, name: str) -> bool:
        return (path := self.layout.path(name)).exists() or _staged(path).exists()

    def format_of(self, name: str) -> int:
        """A stored file has the format of the event that lists it."""
        return next(event.format for event in reversed(self.events) if name in event.files)

    def _digests(self, files: Mapping[str, bytes]) -> dict[str, str]:
        return {name: portable_digest(content, self.rules) for name, content in files.items()}

    def all(self, kind: type[EventT]) -> list[EventT]:
        return [event for event in self.events if isinstance(event, kind)]

    def _stored(self, name: str) -> bytes:
        path = self.layout.path(name)
        for place in (path, _staged(path)):
            with suppress(FileNotFoundError):
                content = place.read_bytes()
                self.read_staged |= {place} - {path}
                return content
        return path.read_bytes()  # another command may have just renamed it

    def read_exactly(self, name: str) -> bytes:
        shown = self.layout.relative(self.layout.path(name))
        if name not in self.files:
            raise RecordError(f"{shown} is in no event of the ledger.")
        try:
            content = self._stored(name)
        except FileNotFoundError:
            declare = self.layout.command("declare", "WHAT --lost --reason TEXT")
            otherwise = (
                f"\nIf it is gone for good: {declare}" if name.startswith(_MAY_BE_LOST) else ""
            )
            raise RecordError(f"{shown} is missing.\n{_RESTORE}{otherwise}") from None
        if portable_digest(content, self.rules) != self.files[name]:
            raise RecordError(
                f"{shown} was edited: it does not match its digest in the ledger.\n{_RESTORE}"
            )
        return content

    def read(self, name: str) -> bytes:
        """Read stored text, with LF line ends."""
        return with_lf(self.read_exactly(name))


class Record(Ledger):
    """A record is a ledger that accounts for every stored file on disk, with its locks."""

    def __init__(self, layout: StudyLayout) -> None:
        # Listed first: a file that another command adds meanwhile must not look unlisted.
        folders = [f for f in layout.record.glob("*/") if f.name != "cache"]
        names = (f"{folder.name}/{file.name}" for folder in folders for file in folder.glob("*"))
        present = layout.locks_on_disk() + sorted(filter(_ALWAYS_LISTED.fullmatch, names))
        super().__init__(layout)
        self._locks: list[Lock] = []
        self._signers: dict[int, str] = {}
        if unlisted := [name for name in present if name not in self.files]:
            stray, _, _ = unlisted[0].partition("/")
            advice = _RESTORE
            if stray.startswith(("run-", "explore-", "v")):
                advice += _SET_BACK.format(layout.relative(layout.path(stray)))
            raise RecordError(
                (not self.all(Locked) and renaming_advice(layout))
                or f"{layout.relative(layout.path(unlisted[0]))} is in no event of "
                f"{layout.relative(layout.ledger)}, so that ledger is missing or was cut short.\n"
                + advice
            )

    @property
    def locks(self) -> tuple[Lock, ...]:
        for event in self.all(Locked)[len(self._locks) :]:
            self._locks.append(self._read_lock(event, len(self._locks) + 1))
        return tuple(self._locks)

    def _read_lock(self, event: Locked, version: int) -> Lock:
        name = lock_name(version)
        source = self.layout.relative(self.layout.path(name))
        with suppress(FileNotFoundError, RecordError):
            # Parsed before its digest is compared, so that a newer format says to upgrade.
            lock = parse_lock(self._stored(name), source)
            as_listed = lock.id == event.lock == event.files.get(name)
            if as_listed and (lock.version, lock.rules) == (version, self.rules):
                return lock
        parse_lock(self.read(name), source)
        raise RecordError(f"{source} is not the lock that the ledger lists.")

    @property
    def lock(self) -> Lock:
        """This is the newest lock."""
        if not self.locks:
            if not self.layout.plan.is_file():
                raise InputError(
                    f"There is no plan at {self.layout.shown}.\nWrite one with: planner init"
                )
            if advice := renaming_advice(self.layout):
                raise InputError(advice)
            command = self.layout.command("lock")
            raise InputError(f"{self.layout.shown} is not locked yet.\nLock it with: {command}")
        return self.locks[-1]

    @property
    def history(self) -> History:
        for event in self.all(Approved):
            if event.signature and event.seq not in self._signers:
                self._signers[event.seq] = self._signer(event.version, event.signature)
        return History(self.events, self.locks, dict(self._signers))

    def _signer(self, version: int, signature: str) -> str:
        from planner.record.signatures import signer

        shown = self.layout.relative(self.layout.path(signature))
        if not 0 < version <= len(self.locks):
            raise RecordError(f"{shown} is about a lock that the ledger does not list.")
        try:
            return signer(self.locks[version - 1].text, self.read(signature), shown)
        except InputError as problem:
            raise RecordError(str(problem)) from None

    def check_files(self) -> None:
        _ = self.locks
        for name in filter(self.holds, self.files):
            self.read_exactly(name)

    def after(self, event: EventBase, files: Mapping[str, bytes]) -> "Record":
        """Give this record as it would be with one more event. Nothing is written."""
        foreseen = copy.copy(self)
        foreseen._accept(self.text + next_line(self.events, event, self._digests(files)))
        return foreseen


class WritableRecord(Record):
    """Only `writing` gives one, and it keeps other commands out."""

    def __init__(self, layout: StudyLayout, appended: Callable[[Record], None]) -> None:
        super().__init__(layout)
        self._appended = appended

    def append(self, event: EventBase, files: Mapping[str, bytes] | None = None) -> None:
        files, known = files or {}, self.files
        digests = self._digests(files)
        for name, content in files.items():
            path = self.layout.path(name)
            if known.get(name) != digests[name] or not path.exists():
                write_atomically(_staged(path), content)
        text = self.text + next_line(self.events, event, digests)
        try:
            write_atomically(self.layout.ledger, text)
        finally:
            # An interruption may come just after the commit, and the next event must follow it.
            self._load()
        self.publish()
        self._appended(self)

    def publish(self) -> None:
        for name, stated in self.files.items():
            path = self.layout.path(name)
            staged = _staged(path)
            if staged.exists() and portable_digest(staged.read_bytes(), self.rules) == stated:
                rename(staged, path)


@contextmanager
def writing(
    layout: StudyLayout, appended: Callable[[Record], None] = lambda _: None
) -> Iterator[WritableRecord]:
    from filelock import FileLock, Timeout  # here, since a command that only reads needs no guard

    layout.record.mkdir(parents=True, exist_ok=True)
    guard = FileLock(layout.record / ".busy", timeout=WAIT_SECONDS)
    try:
        guard.acquire()
    except Timeout:
        raise InputError(
            f"Another command has been working on {layout.shown} for {WAIT_SECONDS} seconds.\n"
            "Try again when it has finished."
        ) from None
    try:
        write_git_rules(layout)
        record = WritableRecord(layout, appended)
        record.publish()
        yield record
    finally:
        guard.release()
