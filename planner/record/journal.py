"""The user's journal of locks and looks lies outside every project.

It holds hashes of rows and never their values. It is an aid, so no fault of it stops a study.
"""

import json
import os
import sqlite3
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from planner.core.digests import digest
from planner.core.files import user_folder
from planner.core.profiles import Profile
from planner.record.formats import FORMAT, from_stored, to_stored
from planner.record.layout import StudyLayout
from planner.record.notes import Note
from planner.record.seen import Samples, SeenRows, decode_seen, encode_seen

_WAIT_SECONDS = 10
# The tags of a table are listed once, however many studies and looks it has had.
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS tables (id INTEGER PRIMARY KEY, digest TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS tags (tag INTEGER, of INTEGER, PRIMARY KEY (tag, of)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS seen (name TEXT PRIMARY KEY, of INTEGER, format INTEGER, body BLOB);
CREATE TABLE IF NOT EXISTS notes (
    event TEXT, evaluation TEXT, origin TEXT, seen TEXT, progress INTEGER, format INTEGER,
    body TEXT, UNIQUE (event, evaluation)
);
CREATE TABLE IF NOT EXISTS profiles (name TEXT PRIMARY KEY, rows INTEGER, body TEXT);
CREATE INDEX IF NOT EXISTS seen_by_table ON seen (of);
CREATE INDEX IF NOT EXISTS notes_by_origin ON notes (origin);
CREATE INDEX IF NOT EXISTS notes_by_rows ON notes (seen);
COMMIT;
"""
# A ledger that was set back must not take back how a run ended.
_ADD_NOTE = """
INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (event, evaluation) DO UPDATE
SET progress = excluded.progress, format = excluded.format, body = excluded.body
WHERE excluded.progress > progress
"""
_AMONG = "IN (SELECT value FROM json_each(?))"
_NOTE = TypeAdapter(Note)


class JournalWarning(UserWarning):
    pass


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of_user(cls) -> Self:
        return cls(user_folder() / "journal.sqlite")

    def add(self, notes: Sequence[Note], rows: Callable[[str], SeenRows | None]) -> None:
        """`rows` reads a note's stored rows, and is asked only for those that are new here."""
        with self._tolerating("written, so this step is noted in the study's own record alone"):
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(self.path, _WAIT_SECONDS)) as base, base:
                base.executescript(_SCHEMA)
                for name in {note.seen for note in notes if note.seen}:
                    known = base.execute("SELECT 1 FROM seen WHERE name = ?", [name]).fetchone()
                    if not known and (seen := rows(name)) and seen.sketch:
                        _add_rows(base, name, seen)
                for note in notes:
                    progress = 2 if note.verdict else int(note.step == "nothing")
                    keys = note.event, note.evaluation, note.origin, note.seen, progress, FORMAT
                    base.execute(_ADD_NOTE, [*keys, json.dumps(to_stored("Note", note))])

    def knows_more_than(self, events: Collection[str]) -> bool:
        query = f"SELECT 1 FROM notes WHERE event NOT {_AMONG} LIMIT 1"
        with self._reading():
            return bool(self._select(query, json.dumps(list(events))))
        return False

    def rows_like(self, tags: Sequence[int]) -> dict[str, SeenRows]:
        """Give, by name, the stored rows of every table that shares a tag."""
        tables = f"SELECT of FROM tags WHERE tag {_AMONG}"
        query = f"SELECT name, body, format FROM seen WHERE of IN ({tables})"
        with self._reading():
            found = self._select(query, json.dumps(sorted(tags)))
            return {name: decode_seen(body, format) for name, body, format in found}
        return {}

    def profiles_near(self, rows: int) -> dict[str, Profile]:
        """Gives, by name, the profile of every table with half to twice as many rows."""
        query = "SELECT name, body FROM profiles WHERE rows BETWEEN ? AND ?"
        with self._reading():
            # A journal that only an earlier release has written to lacks this table.
            if self._select("SELECT 1 FROM sqlite_master WHERE name = 'profiles'"):
                found = self._select(query, rows // 2, 2 * rows)
                return {name: Profile.from_values(json.loads(body)) for name, body in found}
        return {}

    def notes(self, rows: Collection[str], origin: str | None) -> list[Note]:
        """Give the notes on those rows or of that study, oldest first."""
        query = f"SELECT body, format FROM notes WHERE seen {_AMONG} OR origin = ? ORDER BY rowid"
        with self._reading():
            found = self._select(query, json.dumps(list(rows)), origin)
            return [_NOTE.validate_python(from_stored("Note", json.loads(b), f)) for b, f in found]
        return []

    def _select(self, query: str, *values: object) -> list[sqlite3.Row]:
        if not self.path.exists():
            return []
        # Opened for writing where that is allowed, since only so is a killed write rolled back.
        with closing(sqlite3.connect(self.path, _WAIT_SECONDS)) as base:
            is_new = not base.execute("SELECT 1 FROM sqlite_master").fetchone()
            return [] if is_new else base.execute(query, values).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._tolerating("read, so looks at these rows in other folders go unnoticed"):
            yield

    @contextmanager
    def _tolerating(self, loss: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError, KeyError, TypeError) as problem:
            cause = str(getattr(problem, "strerror", "") or problem).partition("\n")[0]
            fix = "Put back a copy of it, or move it away to start a new one."
            if isinstance(problem, OSError | sqlite3.OperationalError):
                fix = "Make it writable, or set PLANNER_HOME to a folder that is."
            message = f"The journal {self.path} cannot be {loss} ({cause}).\n{fix}"
            warnings.warn(message, JournalWarning, stacklevel=1)


def _add_rows(base: sqlite3.Connection, name: str, seen: SeenRows) -> None:
    tags = sorted(seen.sketch or ())
    key = [digest(repr(tags).encode())]
    is_new = base.execute("INSERT OR IGNORE INTO tables (digest) VALUES (?)", key).rowcount
    (table,) = base.execute("SELECT id FROM tables WHERE digest = ?", key).fetchone()
    if is_new:
        base.executemany("INSERT INTO tags VALUES (?, ?)", ((tag, table) for tag in tags))
    # Column names stay out, and so do hashes of single rows, which a short row lets one guess.
    bare = replace(seen, columns={}, hashes=seen.hashes[:0], samples=Samples((), {}), profile=None)
    values = name, table, FORMAT, encode_seen(bare)
    base.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?)", values)
    if seen.profile:
        profile = name, seen.profile.rows, json.dumps(seen.profile.to_values())
        base.execute("INSERT OR IGNORE INTO profiles VALUES (?, ?, ?)", profile)


def place_of(layout: StudyLayout) -> str:
    """The journal knows a study's folder only by this digest."""
    return digest(os.fsencode(layout.runs))
