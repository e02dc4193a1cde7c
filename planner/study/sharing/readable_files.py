"""A supervisor may be sent the Python files and the prompts of a lock, and no other file."""

from collections.abc import Sequence

from planner.core.digests import digest, with_lf
from planner.core.errors import PlanError
from planner.record import contents
from planner.record.lock import Lock
from planner.record.packet import decoded
from planner.record.store import Record
from planner.study.workspace import Workspace

MOST_PROMPT_BYTES = 200_000


def readable_files(space: Workspace, record: Record, locks: Sequence[Lock]) -> dict[str, bytes]:
    """Returns them by digest. Any other file stays out, because it may hold rows."""
    modules, prompts = {}, {}
    for lock in locks:
        for path, stored in contents.read_code(record, lock, whole=False).items():
            stated = lock.content.code[path]
            # The digest of a text overlooks its line ends.
            content = stored if digest(stored) == stated else with_lf(stored)
            if path.endswith(".py"):
                modules[stated] = content
            elif len(content) <= MOST_PROMPT_BYTES and _is_prompt(lock, path, content):
                prompts[stated] = content
    return modules | _without_rows(space, record, prompts)


def _is_prompt(lock: Lock, path: str, content: bytes) -> bool:
    from planner.data.prompts import is_prompt

    # A lock covers other files too, such as a system's outputs, which have a line for each row.
    listing = [
        learner.model
        for learner in lock.experiment.stated()
        for entry in learner.model.files or ()
        if path == entry or path.startswith(f"{entry}/")
    ]
    read_by_code = any(model.code for model in listing)
    return bool(listing) and is_prompt(path, decoded(content), read_by_code=read_by_code)


def _without_rows(space: Workspace, record: Record, prompts: dict[str, bytes]) -> dict[str, bytes]:
    """The examples in a prompt may have been taken from the data."""
    if not prompts or "data" in record.lock.content.pending:
        return prompts
    from planner.data.load import read_table
    from planner.data.prompts import quotes_rows

    for key, present in space.locked_data(record, record.lock).items():
        if (dataset := present.dataset) is None:
            return {}  # Without the data, nothing shows that they quote none of it.
        tables = [dataset.table]
        if any(dataset.left_out.values()):
            # The rows that the study leaves out are no less private.
            read = record.lock.experiment.evaluations[key].task.data.read
            files = [file for file in present.files.values() if file.is_file()]
            try:
                tables += [read_table(file, target=None, read=read).frame for file in files]
            except PlanError:
                return {}
        prompts = {
            stated: content
            for stated, content in prompts.items()
            if not any(quotes_rows(decoded(content), table, dataset.classes) for table in tables)
        }
    return prompts
