"""These small tools handle text, much of which a user wrote."""

import re
from collections.abc import Iterator

# Control characters, overrides of the writing direction, and what XML cannot hold.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_RTL = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RTL_RUN = re.compile(f"([{_RTL}](?:[{_RTL}\u200c\u200d 0-9]*[{_RTL}])?)")

MARK = "Written by evalplan."


def clean(text: object) -> str:
    """Make one line that cannot steer a terminal or break a file."""
    return _UNSAFE.sub("", " ".join(str(text).split()))


def verbatim(line: str) -> str:
    """A line of code or of a prompt is made as safe, and keeps its spaces."""
    return _UNSAFE.sub("", line.expandtabs(4)).rstrip()


def by_direction(text: str) -> Iterator[tuple[str, bool]]:
    """Split text into runs, and tell whether each reads from right to left.

    Formats set such a run apart, or it would pull the numbers beside it out of order.
    """
    for position, run in enumerate(_RTL_RUN.split(text)):
        if run:
            yield run, position % 2 == 1


def reads_right_to_left(text: str) -> bool:
    """The first letter decides."""
    letter = next((character for character in text if character.isalpha()), "")
    return _RTL_RUN.match(letter) is not None


def keeping_order(text: object) -> str:
    """A left-to-right mark ends each right-to-left run, for formats that cannot set one apart."""
    return "".join(run + "\u200e" if rtl else run for run, rtl in by_direction(clean(text)))


def shorten(text: str, most: int) -> str:
    """Cut out the middle, since similar names tend to differ at the end."""
    line = clean(text)
    tail = most // 3
    return line if len(line) <= most else f"{line[: most - tail - 1]}…{line[-tail:]}"
