"""The table of what changed, for amendments, deviations and present differences."""

from collections.abc import Iterable

from planner.core.deviations import Deviation, spell
from planner.report.document import Mark, Table, text_columns


def changes_table(key: str, changes: Iterable[Deviation], before: str, after: str) -> Table:
    rows = tuple(
        (Mark(change.field, "code"), spell(change.planned), spell(change.actual), change.severity)
        for change in changes
    )
    return Table(key, "", text_columns("Field", before, after, "Severity"), rows)
