"""A merged cell shows one value over several rows, and stores it in the first alone."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from planner.core.findings import Finding, note, warning
from planner.core.words import counted
from planner.data.reading.grid import Places

Merge = tuple[tuple[int, int], tuple[int, int]]
"""These are the first and the last cell, each by row and column from 0."""


def fill_merged(
    body: Sequence[tuple[int, list[Any]]], merges: Iterable[Merge], names: Sequence[str]
) -> list[Finding]:
    """This writes each value into the rows that it covers. `body` has row numbers from 1."""
    rows = {number - 1: row for number, row in body}
    filled, sideways = 0, []
    for (top, left), (bottom, right) in sorted(merges):
        if top not in rows or left >= len(rows[top]) or rows[top][left] == "":
            continue
        for below in range(top + 1, min(bottom + 1, body[-1][0])):
            if below in rows:
                rows[below][left] = rows[top][left]
                filled += 1
        if any(names[left + 1 : right + 1]):
            sideways.append(top + 1)
    findings = []
    if filled:
        message = f"Merged cells give their value to {counted(filled, 'further cell')} below them."
        findings.append(note("data.merged_down", "data.file", message))
    if sideways:
        where = Places(np.array(sideways)).several(np.arange(len(sideways)))
        message = (
            f"Cells are merged across columns on {where}. The value counts for the "
            "first of those columns, and the others are read as empty."
        )
        fix = "If it holds for each of them, unmerge the cells and fill them in."
        findings.append(warning("data.merged_across", "data.file", message, fix))
    return findings
