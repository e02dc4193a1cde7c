"""A call's answer travels between the caller and the place where it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class CallAnswer:
    """This is what one call of a student's function gave."""

    output: Any = None
    seconds: float = 0.0
    failure: str = ""
    """It names the class of the error, where the call failed and the plan scores failures."""


class AnswerStore:
    """A store holds answers by a digest of the function, its files and its arguments."""

    def __init__(self, answers: Mapping[str, CallAnswer]) -> None:
        self.answers = dict(answers)

    def add(self, answers: Mapping[str, CallAnswer]) -> None:
        self.answers.update(answers)
