"""The message of a failed fit keeps our opening apart from what a library or a student wrote.

The foreign part may quote the data, so it is redacted before it is stored. The opening is not.
"""

from planner.core.message import Message, argument, code_of, say


def failure(opening: str, foreign: str = "") -> Message:
    """`opening` may hold only our words, the numbers of folds and what the plan says."""
    return say("failure", opening=opening, foreign=foreign)


def opening_and_foreign(message: str) -> tuple[str, str]:
    """All of any other message counts as foreign."""
    if code_of(message) != "failure":
        return "", message
    return argument(message, "opening"), argument(message, "foreign")


def with_ending(message: str, ending: str) -> Message:
    opening, foreign = opening_and_foreign(message)
    return failure(opening, foreign + ending)
