"""The data's values are kept out of a record, which may be handed on without its data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from planner.core.deviations import FAILED_MODEL, Deviation
from planner.core.digests import digest
from planner.core.files import write_atomically
from planner.core.machine_paths import without_home
from planner.core.predictions import FoldChoice, ModelLog
from planner.data.copies import Original
from planner.data.dataset import Dataset
from planner.data.prompts import is_prompt, quotes_rows
from planner.data.redaction import Redactor
from planner.plan.variants import plain_field
from planner.record import contents
from planner.record.git_rules import ignore
from planner.record.packet import decoded
from planner.record.store import LEFT_OUT, Record, left_out_text
from planner.study.sharing.readable_files import MOST_PROMPT_BYTES

if TYPE_CHECKING:
    from planner.study.running.judging import Fitted


def redacted_logs(
    logs: Mapping[str, ModelLog], redact: Callable[[str], str]
) -> dict[str, ModelLog]:
    def redacted(choices: Sequence[FoldChoice]) -> tuple[FoldChoice, ...]:
        return tuple(map(without_values, choices))

    def without_values(choice: FoldChoice) -> FoldChoice:
        failures = (replace(each, message=redact(each.message)) for each in choice.failures)
        return replace(choice, failures=tuple(failures))

    return {
        model: replace(
            log,
            choices=redacted(log.choices),
            rerun_choices=tuple(map(redacted, log.rerun_choices)),
        )
        for model, log in logs.items()
    }


def redacted_fits(fitted: "Fitted", redactor: Redactor) -> "Fitted":
    logs = redacted_logs(fitted.logs, redactor.anywhere)
    differences = (
        replace(d, actual=redactor.anywhere(d.actual)) if d.planned in FAILED_MODEL else d
        for d in fitted.differences
    )
    return replace(fitted, logs=logs, differences=tuple(differences))


def recordable(change: Deviation) -> Deviation:
    """The terminal names the cell or the file that differs. A lock and a report do not."""
    if not isinstance(change.actual, str):
        return change
    field = plain_field(change.field)
    if field == "data.named_files":
        return replace(change, actual="other files")
    if field == "data":
        return replace(change, actual="no longer reads as locked")
    return replace(change, actual=without_home(change.actual)) if field == "plan" else change


def keep_copies_out_of_git(record: Record, datasets: Sequence[Dataset]) -> None:
    """A file that the student's code reads is archived, and may be a copy of the data."""
    copies = [name for name in copies_of_data(record, datasets) if record.is_present(name)]
    for name in copies:
        ignore(record.layout.path(name))
    if copies:
        write_atomically(
            record.layout.record / LEFT_OUT, left_out_text({*record.left_out, *copies})
        )


def listed_files(record: Record) -> dict[str, str]:
    """Gives the path of each file that any lock archives for the code to read, by stored name."""
    return {
        contents.code_name(path, stated): path
        for lock in record.locks
        for path, stated in lock.content.code.items()
        if not path.endswith(".py")
    }


def copies_of_data(record: Record, datasets: Sequence[Dataset]) -> dict[str, str]:
    """Gives those of the listed files that hold the rows of any of the data sets."""
    files = {
        each.data.bytes_digest for k in record.locks for each in k.evaluations.values() if each.data
    }
    originals = [Original(dataset) for dataset in datasets]

    def copied(name: str) -> bool:
        content = record.read_exactly(name)
        if digest(content) in files or any(each.is_copied_in(name, content) for each in originals):
            return True
        return any(prompt_quotes(name, content, data.table, data.classes) for data in datasets)

    return {
        name: path
        for name, path in listed_files(record).items()
        if record.holds(name) and copied(name)
    }


def prompt_quotes(name: str, content: bytes, table: pd.DataFrame, classes: Sequence[str]) -> bool:
    """The examples in a prompt may have been taken from the data."""
    if len(content) > MOST_PROMPT_BYTES:
        return False
    text = decoded(content)
    return is_prompt(name, text, read_by_code=False) and quotes_rows(text, table, classes)
