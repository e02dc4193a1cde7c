"""`verify` checks the record, and recomputes each verdict."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from planner.core.descriptions import MAIN
from planner.core.digests import PREFIX
from planner.core.errors import InputError, RecordError
from planner.record import contents
from planner.record.events import Acknowledged, LabelsReleased
from planner.record.lock import Lock
from planner.record.signatures import public_fingerprint
from planner.record.store import OUTPUTS, Record
from planner.report.formats.html import checksum_matches
from planner.report.page import page_differences
from planner.report.results.types import VerifyResult
from planner.study.looks.row_history import related_now, row_history_of
from planner.study.older.rules import todays_rules
from planner.study.record_checks import checked_record, runs_without_data
from planner.study.state import further_hypotheses, state_of
from planner.study.workspace import Workspace, unchanged
from planner.trust.approval import signed_decisions
from planner.trust.related import listed_for
from planner.trust.sealing import release_sentence, why_not_sealed
from planner.trust.state import StudyState


def verify(
    space: Workspace, trust: Sequence[Path], head: str | None, data: Path | None
) -> VerifyResult:
    trusted = [public_fingerprint(key) for key in trust]
    record = checked_record(space, trusted)
    state = state_of(record)
    lock, runs, main = state.lock, state.stored_runs, state.hypotheses[MAIN]
    _check_reports(state)
    present = space.locked_data(record, lock, data)
    datasets = {key: unchanged(each).dataset for key, each in present.items()}
    for key, dataset in datasets.items():
        # Every score rests on the stored truths. A file that was saved again keeps 15 digits.
        if dataset and not np.allclose(
            contents.read_observations(record, lock, key, released=False).truth,
            dataset.known_target,
            rtol=1e-14,
            atol=0,
            equal_nan=True,
        ):
            raise RecordError(f"The targets stored with lock v{lock.version} are not the data's.")
    differences = space.diff(lock).differences
    signed = len(signed_decisions(record.history))
    checked = [
        f"the ledger's chain (events: {len(record.events)})",
        f"locks, with their folds and archived code: {len(record.locks)}",
        f"signatures: {signed}",
        f"verdicts recomputed from stored predictions: {len(runs)}",
    ]
    not_checked = _left_to_reproduce(record, lock)
    ran = (run.lock.experiment for run in runs)
    not_checked += [
        f"that {code} gives the stored scores, from which the verdict was recomputed; "
        "planner reproduce runs it"
        for code in dict.fromkeys(h.metric.code for e in ran for h in e.hypotheses.values())
        if code
    ]
    checked += [
        f"the acknowledgement of run {seen.run}, at a head that the ledger holds, signed with "
        + ("the key that you trust" if seen.key in trusted else f"the unchecked key {seen.key}")
        for seen in record.all(Acknowledged)
    ]
    if all(datasets.values()):
        checked.append("the data, against its fingerprint")
        if any(each.is_used_cells for each in present.values()):
            not_checked.append("the unused columns and rows of the data, which are not here")
        not_checked += [f"the earlier data of run {n}" for n in runs_without_data(space, record)]
    else:
        not_checked.append("the data, which is not here or needs an extra to be read")
    checked += [
        f"the hidden file {record.layout.relative(path)}, read because the file of that name "
        "without the dot and .staged is missing"
        for path in sorted(record.read_staged)
    ]
    not_checked += [
        f"{path}, which was left out because it holds data"
        for path in contents.code_left_out(record, lock)
    ]
    not_checked += [
        f"the folds and targets of lock v{each.version}, which no stored run needs"
        for each in record.locks
        if not all(map(record.holds, contents.table_names(each)))
    ]
    if head is None:
        not_checked.append("that no event was cut from the ledger's end; give --head from a report")
    else:
        checked.append(f"the given head (events since: {_check_head(record, head)})")
    approval = state.approval_for(lock, trusted)
    if signed and approval.state != "trusted":
        not_checked.append("whose key signed; give the supervisor's with --trust")
    unsealed = why_not_sealed(record.history, trusted)
    if record.all(LabelsReleased):
        checked.append("the released labels, against the lock's commitment and the predictions")
    not_checked += [f"run {n}, whose files were declared lost" for n in sorted(state.lost_runs)]
    # Without the journal, so that it says the same on any machine.
    related = related_now(record, row_history_of(record, None, datasets))
    return VerifyResult(
        lock=lock.id,
        approval=approval.state,
        head=record.events[-1].hash,
        status=main.status,
        verdict=main.verdict,
        scope=main.scope,
        accepted=state.accepted,
        deviations=state.deviations,
        hypotheses=further_hypotheses(state),
        related=listed_for(related),
        sealed=not unsealed,
        _why_not_sealed=unsealed if any(each.seal for each in record.locks) else "",
        _release=release_sentence(record.history, runs[-1].number) if runs else "",
        checked=tuple(checked),
        not_checked=tuple(not_checked),
        todays_rules=todays_rules(record, datasets),
        differences=differences,
        page_differences=tuple(
            f"Lock v{each.version}: {line}"
            for each in record.locks
            for line in page_differences(each)
        ),
        _state=state,
        _approval=approval,
        _given_data=data,
        _lacks_data=any(each.absent and not each.files for each in present.values()),
        _lacks_outputs=bool(runs and _absent_outputs(record, runs[-1].finished.files)),
    )


def _left_to_reproduce(record: Record, lock: Lock) -> list[str]:
    kinds = (each.task.kind for each in lock.experiment.evaluations.values())
    lines = list(dict.fromkeys(line for kind in kinds for line in kind.wording.unverified))
    absent = _absent_outputs(record, record.files)
    return lines + [f"{name}, which was left out because it may quote the data" for name in absent]


def _absent_outputs(record: Record, names: Iterable[str]) -> list[str]:
    return [name for name in names if name.endswith(OUTPUTS) and not record.holds(name)]


def _check_head(record: Record, head: str) -> int:
    """Returns how many events followed it."""
    digits = head.strip().lower().removeprefix(PREFIX).replace("-", "")
    if not re.fullmatch(r"[0-9a-f]{8,64}", digits):
        raise InputError(f'"{head}" is no ledger head.\nGive at least 8 of its hex digits.')
    for event in record.events:
        if event.hash.startswith(PREFIX + digits):
            return len(record.events) - event.seq
    if any(lock.id.startswith(PREFIX + digits) for lock in record.locks):
        raise InputError(
            f"{head} is a lock of this study, and not a head of its ledger.\n"
            'Give the hash after "ledger head" in the footer of the report.'
        )
    raise RecordError(
        f"The ledger never had the head {head}: it was cut short or written anew since then."
    )


def _check_reports(state: StudyState) -> None:
    for run in state.stored_runs:
        page = state.layout.path(contents.run_file(run.number, "report.html"))
        if page.exists() and not checksum_matches(page.read_bytes()):
            again = state.layout.command("report", f"--run {run.number} --overwrite")
            raise RecordError(
                f"{state.layout.relative(page)} was edited after it was rendered.\n"
                f"Copy out any edits that you want to keep, and render it again: {again}"
            )
