"""On the one page, each of a study's data sets takes one row of a table."""

import posixpath
from collections.abc import Iterable

from planner.core.descriptions import DataRecord
from planner.core.words import capital, counted, listing, sentences
from planner.data.task import Task
from planner.record.lock import Lock
from planner.report.document import Block, Table, number_columns, text_columns
from planner.report.plan_facts import data_remarks

_MOST_NAMED = 4


def datasets_blocks(lock: Lock, name: str, key: str) -> list[Block]:
    """The list is empty where this hypothesis has only one table."""
    sets = lock.experiment.datasets(name)
    if not sets:
        return []
    tasks = {title: lock.experiment[own].task for title, own in sets.items()}
    records = {title: lock.evaluations[own].data for title, own in sets.items()}
    remarks = {title: _remarks(tasks[title], records[title]) for title in sets}
    first, *others = remarks.values()
    shared = [line for line in first if all(line in other for other in others)]
    folder = _shared_folder(tasks.values())
    rows = []
    for title, task in tasks.items():
        record = records[title]
        own = [line for line in remarks[title] if line not in shared]
        sizes = (f"{record.rows:,}", f"{len(record.features):,}") if record else ("–", "–")
        aim = sentences(_aim(task, record), *own)
        rows.append((title, _source(task, folder), aim, *sizes))
    columns = text_columns("Data set", "Source", "Target") + number_columns("Rows", "Features")
    where = f"The files lie in {folder}." if folder else ""
    return [Table(key, "", columns, tuple(rows), sentences(where, *shared))]


def _shared_folder(tasks: Iterable[Task]) -> str:
    folders = {posixpath.dirname(task.data.file) for task in tasks if task.data.file}
    return folders.pop() if len(folders) == 1 else ""


def _source(task: Task, folder: str) -> str:
    data = task.data
    if data.file and not (data.name or data.only):
        return posixpath.basename(data.file) if folder else data.file
    return capital(task.describe())


def _aim(task: Task, record: DataRecord | None) -> str:
    data = task.data
    if data.positive is not None:
        return f"{data.target_name} (positive: {data.positive})."
    if record and record.classes:
        return f"{data.target_name} ({counted(len(record.classes), 'class', 'classes')})."
    return task.kind.describe_aim(data.target_name, None)


def _remarks(task: Task, record: DataRecord | None) -> list[str]:
    lines = data_remarks(task, record)
    if task.roles.features:
        lines.append(f"Uses {listing(task.roles.features, _MOST_NAMED)}.")
    if task.roles.exclude:
        lines.append(f"Leaves out {listing(task.roles.exclude, _MOST_NAMED)}.")
    return lines
