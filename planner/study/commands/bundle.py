"""`bundle` writes one zip for an examiner."""

import posixpath
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from planner.core.digests import digest, file_digest
from planner.core.errors import InputError
from planner.core.files import on_disk, replacing
from planner.data.named_files import outline_of_listing
from planner.record import contents
from planner.record.bundle import beside_plan, write_bundle
from planner.record.events import RunStarted
from planner.record.git_rules import keep_out_of_git
from planner.record.layout import LEDGER, OUTLINE, escapes, outline_name
from planner.record.lock import Lock
from planner.record.seen import stored_rows
from planner.record.store import LEFT_OUT, OUTPUTS, Record, left_out_text
from planner.report import render
from planner.report.formats.html import with_checksum
from planner.report.results.bundled import BundleResult
from planner.report.text import MARK
from planner.study.exports import exports_of
from planner.study.locking.pinning import refuse_other_weights
from planner.study.looks.row_history import recall, related_now, row_history_of
from planner.study.record_checks import checked_record, runs_without_data, spare_tables
from planner.study.sharing import stored_leaks
from planner.study.sharing.bundled_data import (
    BundledData,
    FoundData,
    find_data,
    withdrawn_versions,
)
from planner.study.sharing.privacy import copies_of_data, listed_files
from planner.study.state import state_of
from planner.study.stored_reports import refresh_report
from planner.study.stored_runs import present_run
from planner.study.workspace import Workspace
from planner.trust.related import recalled

_BUNDLE_NOTE = f"""\
A pre-registered study. {MARK}

    planner verify THIS_FILE.zip       checks the record and recomputes the verdict
    planner reproduce THIS_FILE.zip    refits from the lock and compares
    planner report THIS_FILE.zip       renders the report afresh from the record

Add --trust KEY.pub to verify, with a public key that the supervisor gave you.
"""


def bundle(
    space: Workspace, out: Path, *, with_data: bool, whole: bool, as_stored: bool, overwrite: bool
) -> BundleResult:
    space.refuse_bundle()
    if whole and not with_data:
        raise InputError("--whole-data and --no-data contradict each other.\nGive one of them.")
    layout, record = space.layout, checked_record(space)
    if out.is_dir():
        raise InputError(f"{out} is a folder.\nGive --out a file name, such as study.zip.")
    out = out if out.suffix.lower() == ".zip" else out.with_name(f"{out.name}.zip")
    exports = exports_of(record, overwrite=overwrite)
    exports.check(out)
    found = find_data(space, record, required=with_data)
    withdrawn = withdrawn_versions(found, record.lock.version) if with_data and not whole else set()
    held = [each for each in found if with_data and each.version not in withdrawn]
    if not as_stored:
        stored_leaks.refuse_leaks(list(_stored_leaks(record, found, held, whole=whole)), "bundle")
    record = _with_all_that_is_known(space, record, found)
    with tempfile.TemporaryDirectory(prefix="planner-") as scratch:
        data = BundledData(layout.folder, Path(scratch), whole)
        data.add(held)
        left_out = _files_left_out(record, data, found)
        files = _files(space, record, left_out) | data.files
        if with_data:
            files |= _weights(record)
        packed = Path(scratch, "study.zip")
        write_bundle(packed, f"plans/{layout.plan.name}", data.manifest, files)
        if data.extracts:
            data.check_against(Workspace(packed, noted=False))
        if with_data:
            keep_out_of_git(out)
        with packed.open("rb") as source, replacing(out) as target:
            shutil.copyfileobj(source, target)
    exports.remember(out)
    listed = listed_files(record)
    return BundleResult(
        path=out,
        files=(out,),
        _head=record.head,
        _with_data=with_data,
        _lost=tuple(runs_without_data(space, record)) if with_data else (),
        _withdrawn=tuple(
            run.number for run in state_of(record).stored_runs if run.lock.version in withdrawn
        ),
        _outputs_left_out=any(name.endswith(OUTPUTS) for name in left_out),
        _used_cells=bool(data.extracts),
        _for_earlier_runs=_columns_for_earlier_runs(held, record.lock.version),
        _copies=tuple(sorted({path for name, path in listed.items() if name in left_out})),
        _listed=tuple(
            sorted({p for name, p in listed.items() if not whole and name not in left_out})
        ),
        _guessable=() if with_data else tuple(stored_leaks.guessable_columns(found)),
    )


def _with_all_that_is_known(space: Workspace, record: Record, found: list[FoundData]) -> Record:
    """An examiner has neither the journal nor the studies beside this one."""
    datasets = {each.key: each.dataset for each in found if each.version == record.lock.version}
    row_history = row_history_of(record, space.journal, datasets)
    if related_now(record, row_history) == recalled(record.history):
        return record
    with space.writing() as writable:
        recall(writable, row_history)
        refresh_report(space, writable)
        return writable


def _stored_leaks(
    record: Record, found: list[FoundData], held: list[FoundData], *, whole: bool
) -> Iterator[str]:
    yield from stored_leaks.home_in_locks(record.locks)
    yield from stored_leaks.home_in_failures(record)
    if whole:
        return
    yield from stored_leaks.rows_taken_out(record, found)
    yield from stored_leaks.labels_taken_out(record.locks, found)
    with_data = {each.version for each in held}
    if not held:
        yield from stored_leaks.group_ids(record.locks)
        yield from stored_leaks.changed_cells(record.locks)
    else:
        ids = {name for version in with_data for name in _fold_names(record.locks[version - 1])}
        others = [lock for lock in record.locks if not ids.issuperset(_fold_names(lock))]
        yield from stored_leaks.group_ids(others)
    behind = [each.unused_part() if each in held else each.dataset for each in found]
    yield from stored_leaks.cells(record, behind)


def _fold_names(lock: Lock) -> list[str]:
    return [name for each in lock.evaluations.values() if each.folds for name in each.folds.names]


def _files_left_out(record: Record, data: BundledData, found: list[FoundData]) -> set[str]:
    """A stored file stays behind where it tells of cells that the bundle does not hold."""
    originals = _originals(record)
    left_out = {name for name in record.files if not record.holds(name)} - originals.keys()
    if data.whole:
        return left_out
    left_out |= spare_tables(record)
    left_out |= _outputs_without_their_items(record, data)
    if not data.held:
        left_out |= originals.keys()
    copies = copies_of_data(record, [each.dataset for each in found if each not in data.held])
    of_any_data = copies_of_data(record, [each.dataset for each in found]) if data.held else copies
    for_refits = {
        contents.code_name(path, stated)
        for each in data.held
        for path, stated in record.locks[each.version - 1].content.code.items()
    }
    entire = {file_digest(path) for each in data.held for path in data.whole_files(each)}
    for name in listed_files(record).keys() - left_out:
        content = originals.get(name) or record.read_exactly(name)
        # A copy that no refit needs may be of an earlier export, with columns that are gone since.
        is_copy = name in (copies if name in for_refits else {*of_any_data, *originals})
        if digest(content) not in entire and (is_copy or data.would_add_cells(name, content)):
            left_out.add(name)
    for name in record.files.keys() - left_out:
        if name.startswith("files/") and not data.covers_listing(record.read(name)):
            left_out.add(name)
        if name.startswith("seen/") and not name.endswith(OUTLINE):
            seen = stored_rows(record, name)
            if not (seen and data.covers_columns(set(seen.columns.values()))):
                left_out.add(name)
    return left_out | {outline_name(name) for name in left_out} & record.files.keys()


def _outputs_without_their_items(record: Record, data: BundledData) -> set[str]:
    held = {each.version for each in data.held}
    versions = {started.run: started.version for started in record.all(RunStarted)}
    names = set()
    for event in record.events:
        version = getattr(event, "version", None) or versions.get(getattr(event, "run", 0))
        if version not in held:
            names |= {name for name in event.files if name.endswith(OUTPUTS)}
    return names


def _files(space: Workspace, record: Record, left_out: set[str]) -> dict[str, bytes | Path]:
    """Gathers the plan, the code and the record."""
    layout, lock = record.layout, record.lock
    home = f"runs/{layout.name}"
    files: dict[str, bytes | Path] = {"README.txt": _BUNDLE_NOTE.encode()}
    for name, source in contents.read_code(record, lock, whole=False).items():
        if contents.code_name(name, lock.content.code[name]) not in left_out:
            files[beside_plan(name, "code")] = source
    if layout.plan.exists():
        files[f"plans/{layout.plan.name}"] = layout.plan
    files[f"{home}/{LEDGER}"] = record.text
    originals = _originals(record)
    for name in record.files:
        if name not in left_out:
            path = layout.path(name)
            inside = f"plans/{path.name}" if path.parent == layout.folder else f"{home}/{name}"
            files[inside] = originals.get(name) or record.read_exactly(name)
        elif name.startswith("files/") and record.holds(name):
            outline = outline_of_listing(record.read(name))
            if outline:
                files[f"{home}/{outline_name(name)}"] = outline
    if left_out:
        files[f"{home}/{LEFT_OUT}"] = left_out_text(left_out)
    if state_of(record).stored_runs:
        stored = present_run(space, record)
        page = with_checksum(render.render_html(stored).encode())
        files[f"{home}/{contents.run_file(stored.number, 'report.html')}"] = page
    return files


def _originals(record: Record) -> dict[str, bytes]:
    """A git clone lacks the archived copies of the data, and may have them beside the plan."""
    originals = {}
    for lock in record.locks:
        for path, content in contents.read_code(record, lock, whole=False).items():
            if not record.holds(name := contents.code_name(path, lock.content.code[path])):
                originals[name] = content
    return originals


def _weights(record: Record) -> dict[str, Path]:
    """A pretrained model that lies in a folder of the study goes with the data."""
    pins, beside = record.lock.content.encoders, record.layout.folder
    refuse_other_weights(pins, beside)
    files: dict[str, Path] = {}
    for pin in (pin for pin in pins if not pin.commit):
        folder = on_disk(beside, pin.place)
        inside = posixpath.normpath(f"plans/{pin.place}")
        if folder.is_dir() and not escapes(inside):
            files |= {f"{inside}/{name}": folder / name for name in pin.files}
    return files


def _columns_for_earlier_runs(held: list[FoundData], newest: int) -> tuple[str, ...]:
    current = {name for each in held if each.version == newest for name in each.used}
    return tuple(dict.fromkeys(name for each in held for name in each.used if name not in current))
