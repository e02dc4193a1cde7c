"""The plan's section `accept` answers warnings. This module decides what counts as an answer."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from planner.core.findings import Finding
from planner.core.words import inline

# In capitals or alone, since "todo" is an everyday word in Spanish.
_LEFT_FOR_LATER = re.compile(r"\b(TODO|TBD|FIXME)\b|^\W*(?i:to-?do|tbd|fixme)\s*([:>-]|$)")
_SAYS_NOTHING = {
    *("yes", "true", "false", "none", "null", "okay", "fine", "accept", "accepted", "ignore"),
    *("skip", "reason", "myreason", "yourreason", "because", "why", "todo", "later", "whatever"),
}
_FEWEST_DIFFERENT_LETTERS = 3


def is_reason(text: str) -> bool:
    """A blank, a TODO or a bare "ok" tells a supervisor nothing."""
    letters = "".join(filter(str.isalpha, text)).casefold()
    if _LEFT_FOR_LATER.search(text) or letters in _SAYS_NOTHING:
        return False
    return len(set(letters)) >= _FEWEST_DIFFERENT_LETTERS


def with_reasons(findings: Iterable[Finding], accept: Mapping[str, str]) -> list[Finding]:
    """Each warning and note gets the reason that the plan gives for its code."""
    answered = []
    for finding in findings:
        reason = accept.get(finding.code)
        if reason is None or finding.severity == "error":
            answered.append(finding)
        elif finding.blocks and not is_reason(reason):
            refusal = f'Under accept, "{inline(reason)}" is no reason. Write a sentence.'
            answered.append(replace(finding, fix=f"{finding.fix}\n{refusal}".lstrip()))
        else:
            answered.append(replace(finding, reason=reason))
    return answered


def is_about_accept(field: str) -> bool:
    return field.partition(".")[0] == "accept"
