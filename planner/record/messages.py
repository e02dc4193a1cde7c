"""A run stores its notes as text, and beside them the code and the arguments of each."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from planner.core.message import Message, say
from planner.core.predictions import ModelLog
from planner.core.verdict import Verdict
from planner.record.older_sentences import recognised

Logs = dict[str, ModelLog]


def stored_messages(verdict: Verdict, logs: Logs) -> list[Any]:
    notes = [*verdict.notes, verdict.comparison.note, *(part.note for part in verdict.slices)]
    notes += [note for log in logs.values() for note in log.notes]
    return [_plain(note) for note in dict.fromkeys(notes) if isinstance(note, Message)]


def with_messages(
    verdict: Verdict, logs: Logs, stored: Iterable[Mapping[str, Any]]
) -> tuple[Verdict, Logs]:
    """Give each note its code again. Its text stays as it was stored."""
    restore = _restorer(stored)
    verdict = replace(
        verdict,
        notes=tuple(map(restore, verdict.notes)),
        comparison=replace(verdict.comparison, note=restore(verdict.comparison.note)),
        slices=tuple(replace(part, note=restore(part.note)) for part in verdict.slices),
    )
    logs = {key: replace(log, notes=tuple(map(restore, log.notes))) for key, log in logs.items()}
    return verdict, logs


def _restorer(stored: Iterable[Mapping[str, Any]]) -> Callable[[str], str]:
    known = {}
    for each in stored:
        try:
            known[each["text"]] = _live(each)
        except (AttributeError, KeyError, TypeError, ValueError):
            continue  # A later release may know codes that this one lacks. The text still serves.
    return lambda text: known.get(text) or recognised(text)


def _plain(value: Any) -> Any:
    if isinstance(value, Message):
        args = {name: _plain(each) for name, each in value.args.items()}
        return {"text": str(value), "code": value.code, "args": args}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _live(value: Any) -> Any:
    if isinstance(value, Mapping):
        args = {name: _live(each) for name, each in value["args"].items()}
        today = say(value["code"], **args)
        return Message(value["text"], today.code, today.args)
    return list(map(_live, value)) if isinstance(value, list | tuple) else value
