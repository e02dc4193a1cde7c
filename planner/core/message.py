"""A message is a code with arguments. Its words stand in `wording`, and nowhere else.

Code that has to know what a sentence says asks for its code or its arguments, and never reads it.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from string import Formatter
from typing import Any, Self

from planner.core.wording import WORDING, page
from planner.core.wording.forms import REPORT_TERMS, THESIS_TERMS, Form, Forms
from planner.core.words import listed, sentences, with_article

_edition: ContextVar[int | None] = ContextVar("edition", default=None)


class Message(str):
    """A message is also its own text, so every output and the JSON take it as it is."""

    code: str
    args: Mapping[str, Any]

    def __new__(cls, text: str, code: str = "", args: Mapping[str, Any] | None = None) -> Self:
        message = super().__new__(cls, text)
        message.code, message.args = code, args or {}
        return message

    def worded(self, form: Form) -> str:
        return _word(self.code, self.args, form)


class OlderText(Message):
    """An earlier release stored this sentence as bare text, so its code cannot word it again."""

    def worded(self, form: Form) -> str:
        return str(self.args.get(form, self))


def say(code: str, /, **args: Any) -> Message:
    return Message(_word(code, args, "report"), code, args)


def together(*parts: str) -> str:
    """Join sentences so that each keeps its code. Empty ones are left out."""
    given = tuple(part for part in parts if part)
    if len(given) < 2:
        return given[0] if given else ""
    return say("together", parts=tuple(each for part in given for each in parts_of(part)))


def parts_of(text: str) -> tuple[str, ...]:
    """Give the sentences that `together` joined."""
    if isinstance(text, Message) and text.code == "together":
        return tuple(text.args["parts"])
    return (text,)


def formal(text: str) -> str:
    """Give a message in the words of a thesis. Plain text stays as it is."""
    return text.worded("thesis") if isinstance(text, Message) else text


def code_of(text: str) -> str:
    """Plain text has the empty code."""
    return text.code if isinstance(text, Message) else ""


def argument(text: str, name: str) -> Any:
    """The argument is None where the text has none of that name."""
    return text.args.get(name) if isinstance(text, Message) else None


@contextmanager
def in_edition(edition: int) -> Iterator[None]:
    """Within this block, messages have the words that a lock of that edition was written in."""
    token = _edition.set(edition)
    try:
        yield
    finally:
        _edition.reset(token)


def _word(code: str, args: Mapping[str, Any], form: Form) -> str:
    earlier = page.earlier_words(code, _edition.get() or page.EDITION)
    entry = WORDING[code] if earlier is None else earlier
    template = entry.template(form) if isinstance(entry, Forms) else entry
    terms = THESIS_TERMS if form == "thesis" else REPORT_TERMS
    return _Filler(form).format(template, **terms, **args)


class _Filler(Formatter):
    """This adds to Python's format specifications those that `wording` describes."""

    def __init__(self, form: Form) -> None:
        self._form = form

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "plural":
            return "" if value == 1 else "s"
        if format_spec == "the":
            return with_article(value)
        if format_spec == "sentences":
            return sentences(*(self.format_field(each, "") for each in value))
        if format_spec == "series":
            return ", and ".join(self.format_field(each, "") for each in value)
        if isinstance(value, list | tuple):
            return listed([self.format_field(each, format_spec) for each in value])
        if format_spec == "quoted":
            return f"“{value}”" if self._form == "thesis" else f'"{value}"'
        if isinstance(value, Message):
            return value.worded(self._form)
        return format(value, format_spec)
