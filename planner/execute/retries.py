"""These rules tell which errors of a call will pass, and how long to wait for that.

Clients share no class of error, so an error is known by its HTTP status or its class's name.
"""

import http.client
import random
import re
import socket
from collections.abc import Iterator
from contextlib import suppress

_PASSING_STATUSES = frozenset({408, 409, 425, 429, *range(500, 600)}) - {501, 505}
_PASSING_CLASSES = (TimeoutError, ConnectionError, socket.gaierror, http.client.IncompleteRead)
_PASSING_NAMES = re.compile(r"Timeout|Connect|Network|RemoteProtocol|RateLimit|Overloaded|Unavail")
_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_ASKED = 0.5, 60.0, 600.0
_JITTER = random.Random()
"""The student's code has the global generator to itself."""


def will_pass(fault: BaseException) -> bool:
    for each in _causes(fault):
        if status := status_of(each):
            return status in _PASSING_STATUSES
        names = (kind.__name__ for kind in type(each).__mro__)
        if isinstance(each, _PASSING_CLASSES) or any(map(_PASSING_NAMES.search, names)):
            return True
    return False


def status_of(fault: BaseException) -> int | None:
    """Give the HTTP status of an error that has one."""
    for holder in (fault, getattr(fault, "response", None)):
        for name in ("status_code", "status", "code"):
            status = getattr(holder, name, None)
            if isinstance(status, int) and 400 <= status < 600:
                return status
    return None


def seconds_to_wait(fault: BaseException, retries_made: int) -> float:
    """The wait doubles with each retry, and is no shorter than the server asks."""
    wait = min(_FIRST_WAIT * 2.0 ** min(retries_made, 10), _LONGEST_WAIT)
    # Calls that failed together must not come back together.
    return max(wait, _asked_for(fault)) + wait * _JITTER.uniform(0, 0.25)


def _asked_for(fault: BaseException) -> float:
    for each in _causes(fault):
        for holder in (each, getattr(each, "response", None)):
            if headers := getattr(holder, "headers", None):
                with suppress(AttributeError, TypeError, ValueError):
                    return min(_LONGEST_ASKED, float(headers.get("Retry-After")))
    return 0.0


def _causes(fault: BaseException) -> Iterator[BaseException]:
    """A client wraps the error of its connection in one of its own."""
    seen: list[BaseException] = []
    cause: BaseException | None = fault
    while cause is not None and cause not in seen:
        yield cause
        seen.append(cause)
        cause = cause.__cause__ or cause.__context__
