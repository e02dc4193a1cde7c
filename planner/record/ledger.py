"""The ledger is a hash chain. Each line is a JSON object that ends in the hash of all before it."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from pydantic import ConfigDict, TypeAdapter

from planner.core.digests import digest, with_lf
from planner.core.errors import RecordError
from planner.record.events import Event, EventBase
from planner.record.formats import FORMAT, from_stored, refuse_newer_format, to_stored

# The hash covers the stored bytes before it, so checking never serialises again.
_LINE = re.compile(rb'(?P<body>\{.*), "hash": "(?P<hash>sha256:[0-9a-f]{64})"\}')
_EVENT: TypeAdapter[Event] = TypeAdapter(Event, config=ConfigDict(defer_build=True))


def _type_name(event: str) -> str:
    return event.title().replace("_", "")


def next_line(earlier: Sequence[EventBase], event: EventBase, files: Mapping[str, str]) -> bytes:
    values = vars(event) | {
        "format": FORMAT,
        "seq": len(earlier) + 1,
        "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "files": dict(files),
        "previous": earlier[-1].hash if earlier else None,
    }
    stored = to_stored(_type_name(event.event), values, mode="json")
    del stored["hash"]
    body = json.dumps(stored, allow_nan=False).encode().removesuffix(b"}")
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
        refuse_newer_format(stated := int(values["format"]), place)
        return _EVENT.validate_python(from_stored(_type_name(str(values["event"])), values, stated))
    except (ValueError, KeyError, TypeError):
        raise RecordError(f"{place}: this line is no event of the ledger.") from None
