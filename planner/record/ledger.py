"""The hash chain: one JSON object on each line, ending in the hash of all before it."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from pydantic import TypeAdapter, ValidationError

from planner.core.digests import digest, with_lf
from planner.core.errors import RecordError
from planner.record.events import Entry, Event
from planner.record.lock import refuse_newer_format

# The hash covers the stored bytes before it, so checking never serialises again.
_LINE = re.compile(rb'(?P<body>\{.*), "hash": "(?P<hash>sha256:[0-9a-f]{64})"\}')
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)


def next_line(earlier: Sequence[Entry], event: Entry, files: Mapping[str, str]) -> bytes:
    values = event.model_dump(mode="json", exclude={"hash"}) | {
        "seq": len(earlier) + 1,
        "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "files": dict(files),
        "previous": earlier[-1].hash if earlier else None,
    }
    body = json.dumps(values, allow_nan=False).encode().removesuffix(b"}")
    return b'%s, "hash": "%s"}\n' % (body, digest(body).encode())


def parse_ledger(stored: bytes, source: str) -> tuple[Event, ...]:
    events: list[Event] = []
    for number, line in enumerate(with_lf(stored).rstrip(b"\n").split(b"\n"), 1):
        place = f"{source}:{number}"
        event = _parse_line(line, place)
        if event.seq != number or event.previous != (events[-1].hash if events else None):
            raise RecordError(f"{place}: the chain breaks here. A line was removed or moved.")
        events.append(event)
    return tuple(events)


def _parse_line(line: bytes, place: str) -> Event:
    parts = _LINE.fullmatch(line)
    if parts is None:
        raise RecordError(f"{place}: this line of the ledger is cut short or damaged.")
    if digest(parts["body"]) != parts["hash"].decode():
        raise RecordError(f"{place}: this line of the ledger was edited; its hash does not match.")
    try:
        values = json.loads(line)
        refuse_newer_format(int(values["format"]), place)
        return _EVENT.validate_python(values)
    except (ValidationError, ValueError, KeyError, TypeError):
        raise RecordError(f"{place}: this line is no event of the ledger.") from None
