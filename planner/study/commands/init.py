"""`init` writes a commented draft, with the schema beside it."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from planner.core.digests import with_lf
from planner.core.errors import InputError
from planner.core.files import write_atomically
from planner.plan.draft import MARK
from planner.plan.schema import plan_schema
from planner.record.exports import Exports
from planner.record.git_rules import ignore
from planner.record.layout import StudyLayout
from planner.report.results.drafted import DraftResult
from planner.study.arguments import read_options
from planner.study.drafting.from_example import adapted, copy_example, known_example
from planner.study.drafting.parts import shared_stem
from planner.study.drafting.template import FirstDraft, first_draft

if TYPE_CHECKING:
    from planner.study.notebook.given import FromPython

SCHEMA_FILE = "plan.schema.json"


def init_any(
    data: Any,
    target: Any,
    out: Path | None,
    read: dict[str, Any],
    like: str | None,
    estimators_and_plan: tuple[Any, Any, Any],
    overwrite: bool,
    event: str | None,
) -> DraftResult:
    """`data` is a DataFrame, a file, several files or None."""
    if isinstance(target, list | tuple) and all(isinstance(name, str) for name in target):
        target = ",".join(target)  # These are the columns of tags, as --target lists them.
    is_frame, given = not isinstance(data, str | os.PathLike | list | tuple | None), None
    if is_frame or any(each is not None for each in estimators_and_plan):
        from planner.study.notebook.given import FromPython

        given = FromPython(*estimators_and_plan, frame=data if is_frame else None)
    if given and is_frame:
        return init_from_frame(given, target, out, read, like, overwrite=overwrite, event=event)
    files = data if isinstance(data, list | tuple) else [] if data is None else [data]
    paths = list(map(Path, files))
    return init(paths, target, out, read, like, overwrite=overwrite, event=event, given=given)


def init(
    data: Sequence[Path],
    target: str | None,
    out: Path | None,
    read: dict[str, Any],
    like: str | None = None,
    categorical: Sequence[str] = (),
    *,
    overwrite: bool = False,
    event: str | None = None,
    given: "FromPython | None" = None,
) -> DraftResult:
    """`given` holds what only Python can give: estimators, sections and a DataFrame's types."""
    if not data and given and given.estimators:
        raise InputError("An estimator needs its data.\nGive init a DataFrame or a file.")
    if not data and target is not None:
        raise InputError("--target names a column, but no data file is given.")
    if not data and event is not None:
        raise InputError("--event names a column, but no data file is given.")
    name = None if like is None else known_example(like)
    is_open = bool(data) and not (given and given.estimators)
    of_items = is_open and name in (None, "items") and _holds_items(data, target, name, read)
    path = (
        out
        or Path("plans") / f"{shared_stem(data[:1] if of_items else data) or name or 'plan'}.yaml"
    )
    # A notebook is run from the top many times, and a cell that would change nothing is no error.
    if not (data and given and (given.estimators or given.plan)):
        _refuse_replacing(path, data, overwrite=overwrite)
    copy = None
    if of_items:
        from planner.study.drafting.items import items_draft

        draft = items_draft(data, target, path, read_options(read))
    elif name is None:
        # An estimator was not written for the lags that a forecast would add.
        forecast = False if given and given.estimators else None
        options, task = read_options(read), given.task if given else None
        keys: dict[str, Any] = {"forecast": forecast, "event": event, "task": task}
        trained = partial(first_draft, data, target, path, options, categorical, **keys)
        if is_open and len(data) == 1 and data[0].is_file() and target and not (event or task):
            from planner.study.drafting.items import draft_of_one_table

            draft = draft_of_one_table(data[0], target, path, options, trained)
        else:
            draft = trained()
    elif data:
        draft = adapted(name, data, target, path, read_options(read), categorical, event)
    elif read:
        raise InputError("--read says how to read a file, but no data file is given.")
    else:
        copy = copy_example(name, path)
        draft = FirstDraft(copy.text)
    code: dict[Path, str] = {}
    notes: tuple[str, ...] = ()
    if given:
        from planner.study.notebook.drafting import completed

        draft, code, notes = completed(draft, given, path)
    changed = {
        file: text for file, text in ({path: draft.text} | code).items() if not _holds(file, text)
    }
    if changed:
        _refuse_replacing(path, data, overwrite=overwrite)
    for file in changed:
        if file.exists() and not overwrite:
            fix = "Choose another out, or replace it with overwrite=True."
            raise InputError(f"{file} exists, so it is kept.\n{fix}")
    for file, text in changed.items():
        write_atomically(file, text.encode())
    schema = (json.dumps(plan_schema(), indent=1) + "\n").encode()
    advice = "To give your editor the new one, rename it."
    beside = Exports("schema", overwrite).write_beside(path.with_name(SCHEMA_FILE), schema, advice)
    return DraftResult(
        path=path,
        files=(path, beside, *(copy.files if copy else ()), *code),
        notes=notes,
        excluded=draft.excluded,
        suspects=draft.suspects,
        findings=draft.findings,
        _is_finished=MARK not in draft.text,
        _positive=draft.positive,
        _example=name if copy else None,
        _commands=copy.commands if copy else (),
    )


def _holds_items(
    data: Sequence[Path], target: str | None, like: str | None, read: dict[str, Any]
) -> bool:
    from planner.study.drafting.items import are_items_and_outputs

    return like == "items" or are_items_and_outputs(data, read_options(read), target)


def _holds(file: Path, text: str) -> bool:
    return file.is_file() and with_lf(file.read_bytes()) == text.encode()


def _refuse_replacing(plan: Path, data: Sequence[Path], *, overwrite: bool) -> None:
    """A draft is the student's own writing from the start, and a locked one is part of a study."""
    if plan.exists() and StudyLayout.of(plan).locks_on_disk():
        raise InputError(f"{plan} is locked, and is never overwritten.\nChoose another --out.")
    if plan.exists() and not overwrite:
        raise InputError(
            f"{plan} exists, so it is kept.\nChoose another --out, or replace it with --overwrite."
        )
    Exports(overwrite=overwrite, protected=frozenset(data)).check(plan)


def init_from_frame(
    given: "FromPython",
    target: Any,
    out: Path | None,
    read: dict[str, Any],
    like: str | None,
    *,
    overwrite: bool,
    event: str | None = None,
) -> DraftResult:
    """A lock needs a file, so the frame is saved first."""
    from planner.study.frames import csv_of, declared_categories, with_target

    frame, target, event = with_target(given.frame, target, event)
    given = replace(given, frame=frame)
    content, path = csv_of(frame), out or Path("plans") / "plan.yaml"
    beside = path.parent.with_name("data") if path.parent.name == "plans" else path.parent
    is_new = not (saved := beside / f"{path.stem}.csv").exists()
    if is_new:
        write_atomically(saved, content)
    elif not saved.is_file() or saved.read_bytes() != content:
        raise InputError(f"{saved} holds other data, and is never overwritten.\nGive another out.")
    try:
        categorical = [name for name in declared_categories(frame) if name != target]
        result = init(
            [saved],
            target,
            path,
            read,
            like,
            categorical,
            overwrite=overwrite,
            event=event,
            given=given,
        )
    except BaseException:
        if is_new:
            saved.unlink()
        raise
    if is_new:
        ignore(saved)
    return replace(result, files=(*result.files, saved))
