"""A lock's file is the YAML that a supervisor signs. Its id is the SHA-256 of its stored bytes.

The file carries its page in plain words, so that a browser can show what gets signed. The page
stands in comments at the end, where it cannot change what runs, and closes with the digest of all
before it, so that an edit of either part shows.
"""

import json
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from planner.core.digests import digest, with_lf
from planner.core.errors import PlanError, RecordError
from planner.core.wording import page
from planner.plan import yaml_text
from planner.plan.schema import Plan
from planner.record.exchanged import PageLines
from planner.record.formats import FORMAT, from_stored, refuse_newer_format, to_stored
from planner.record.lock import Lock, LockContent

_HEADING = (
    "# A locked evaluation plan. Its id is the SHA-256 of this file, so never edit it.\n"
    "# To read it in plain words: planner show THIS_FILE\n"
)


def make_lock(content: LockContent) -> Lock:
    """Serialise once, then read back, so that what runs is what was stored."""
    today = {"format": FORMAT, "wording": page.EDITION}
    values = vars(content) | today | {"plan": content.plan.written_out()}
    text = _HEADING + yaml_text.dump(to_stored("Lock", values))
    return parse_lock(text.encode(), "the new lock")


def is_lock_file(path: Path) -> bool:
    """Recognise a lock by its first line, since mail programs rename attachments."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.readline(200).strip() == _HEADING.partition("\n")[0].encode()


def parse_lock(stored: bytes, source: str) -> Lock:
    text = with_lf(stored)
    try:
        value = yaml_text.load(text, source, yaml_text.LOCK_LIMITS).value
    except PlanError as problem:
        raise RecordError(f"{source} is not a readable lock.\n{problem}") from None
    stated = value.get("format") if isinstance(value, dict) else None
    if not isinstance(stated, int) or stated < 1:
        raise RecordError(f"{source} is not a lock: it states no format.")
    refuse_newer_format(stated, source)
    try:
        values = from_stored("Lock", value, stated)
        del values["format"]
        Plan.model_rebuild()  # Built first, its schema serves both the lock and the draft.
        return Lock(digest(text), LockContent.model_validate(values), text, stated)
    except ValidationError as problem:
        first = problem.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise RecordError(f"{source} is not a valid lock: {where}: {first['msg']}.") from None


_OPENING = b"# The same in plain words, for the supervisor's desk. The keys above are what runs.\n"


def with_page(lock: Lock, lines: PageLines) -> Lock:
    def printable(text: str) -> str:
        return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)

    page = "".join(f"# {printable(json.dumps(line, ensure_ascii=False))}\n" for line in lines)
    covered = lock.text + _OPENING + page.encode()
    text = covered + f"# {digest(covered)}\n".encode()
    return replace(lock, id=digest(text), text=text)


def page_is_whole(lock: Lock) -> bool:
    """Tell whether the page is unedited. A lock without one, as in format 1, passes."""
    covered, _, last = lock.text.rstrip(b"\n").rpartition(b"\n# ")
    return b"\n" + _OPENING not in lock.text or digest(covered + b"\n").encode() == last


def carried_page(lock: Lock) -> PageLines:
    lines = lock.text.partition(b"\n" + _OPENING)[2].rstrip(b"\n").split(b"\n")[:-1]
    try:
        stored = b"[%s]" % b",".join(line.removeprefix(b"# ") for line in lines)
        page: PageLines = TypeAdapter(PageLines).validate_json(stored)
    except ValidationError:
        return (("text", "A page that cannot be read."),)
    return page
