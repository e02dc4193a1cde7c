"""With `seal`, a keeper splits a table and keeps the labels of its test rows."""

import csv
import io
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.checks.sealed_labels import copies, label_leaks, repeated_rows
from planner.core.digests import digest, with_lf
from planner.core.errors import BlockedError, InputError
from planner.core.files import write_atomically
from planner.core.findings import Finding, suggest
from planner.core.folds import Codes
from planner.core.seal import SEAL_FILE, SPLIT_COLUMN, SealFileV2, commitment_to
from planner.data.load import TypedTable, read_table
from planner.data.reading.cell_faults import describe_pair, lookalikes
from planner.data.reading.distinct import Distinct
from planner.data.reading.files import read_grid
from planner.data.reading.grid import Request
from planner.data.reading.header import fold
from planner.data.reading.naming import name_columns
from planner.data.reading.target import in_order
from planner.plan.data_schema import markers_of
from planner.record.exchanged import KeptLabels
from planner.record.formats import FORMAT
from planner.record.git_rules import keep_out_of_git
from planner.record.labels import write_kept
from planner.record.layout import quoted
from planner.report.results.findings import findings_text
from planner.report.results.lines import paragraphs
from planner.report.results.sealing import SealResult
from planner.study.arguments import read_options

_MOST_CLASSES = 20
_DRAWS = 200


def seal(
    data: Path,
    out: Path,
    *,
    target: str,
    test_size: float,
    task: str | None,
    group: str | None,
    drop: Sequence[str],
    keep: Sequence[str] = (),
    read: dict[str, Any],
) -> SealResult:
    files = out / "student/data.csv", out / "student" / SEAL_FILE, out / "keeper/labels.json"
    if taken := next((file for file in files if file.exists()), None):
        raise InputError(f"{taken} exists, and a seal is never overwritten.\nChoose another --out.")
    if not 0 < test_size < 1:
        raise InputError(f"--test-size is {test_size:g}.\nGive a share of the rows, such as 0.25.")
    table = read_table(data, target=target, read=(settings := read_options(read)))
    # Cells go on as they were written, so that the student's plan decides how they are read.
    raw = name_columns(read_grid(data, Request(settings, (target,))).columns, (target,)).columns
    group = group and _column("--group", group, list(raw))
    dropped = {_column("--drop", name, list(raw)) for name in drop}
    names = _kept_columns(list(raw), target, group, dropped)
    written = Distinct.of(raw[target].cells()).stripped()
    task = _task(table, target, written, task)
    coded = written.codes if task == "classification" else table.frame[target].to_numpy()
    groups = _groups(table, group) if group else None
    others = {name: table.frame[name].to_numpy() for name in names if name != target}
    kept = {_column("--keep", name, list(others)) for name in keep}
    _refuse_giveaways(list(label_leaks(others, coded, group, kept)))
    # Nobody gets the seed: with it, the order of the keeper's file could be worked out.
    random = np.random.default_rng(secrets.randbits(128))
    if groups is None:
        # A copy among the training rows would show a sealed label, so copies go together.
        _, firsts, same = np.unique(
            copies(others | {target: coded}), return_index=True, return_inverse=True
        )
        test = _draw(coded[firsts], None, test_size, random)[same]
    else:
        test = _draw(coded, groups, test_size, random)
    order = random.permutation(len(coded))

    cells = {name: np.array(list(raw[name].cells()), dtype=object) for name in names}
    cells[target] = np.where(test, "", written.as_objects())
    cells[SPLIT_COLUMN] = np.where(test, "test", "train")
    text = _csv({name: column[order] for name, column in cells.items()}, table)
    hidden = (written.as_objects() if task == "classification" else coded)[order[test[order]]]
    salt, labels = secrets.token_hex(32), tuple(map(str, hidden.tolist()))
    shared: dict[str, Any] = {
        "commitment": commitment_to(salt, labels),
        "data": digest(with_lf(text)),
        "target": target,
    }
    counts: dict[str, Any] = {"rows": len(coded), "test_rows": len(labels)}
    public = SealFileV2(evalplan="seal", format=2, task=task, group=group, **counts, **shared)
    findings = tuple(repeated_rows(others, test))
    keep_out_of_git(files[0], files[2])
    write_kept(files[2], KeptLabels(format=FORMAT, releases=(), salt=salt, labels=labels, **shared))
    write_atomically(files[0], text)
    write_atomically(files[1], public.model_dump_json(indent=1).encode() + b"\n")
    return SealResult(
        path=files[0],
        files=files,
        task=task,
        rows=len(coded),
        test_rows=len(labels),
        findings=findings,
        classes=tuple(in_order(written.cells)) if task == "classification" else (),
        _target=target,
        _group=group,
    )


def _refuse_giveaways(findings: Sequence[Finding]) -> None:
    if not findings:
        return
    keep = " ".join(f"--keep {quoted(finding.field)}" for finding in findings)
    message = paragraphs(
        "Nothing was written, since the student could work out the sealed labels.",
        findings_text(findings),
        f"If it is a fair feature that is known before the label is, add: {keep}",
    )
    raise BlockedError(findings, message)


def _column(option: str, name: str, known: list[str]) -> str:
    found = name if name in known else next((k for k in known if fold(k) == fold(name)), None)
    if found is None:
        raise InputError(f'{option} names "{name}", which is no column.\n{suggest(name, known)}')
    return found


def _kept_columns(known: list[str], target: str, group: str | None, dropped: set[str]) -> list[str]:
    if target in dropped or group in dropped or target == group:
        raise InputError("--target, --group and --drop must name different columns.")
    names = [name for name in known if name not in dropped]
    if clash := next((name for name in names if fold(name) == SPLIT_COLUMN), None):
        raise InputError(
            f'The file has a column "{clash}", and the seal adds one of that name.\n'
            f"Rename it, or leave it out with --drop {clash}."
        )
    if len(names) < 2:
        raise InputError("No column but the target would be left for the student.")
    return names


def _task(table: TypedTable, target: str, written: Distinct, stated: str | None) -> str:
    if stated not in (None, "classification", "regression"):
        raise InputError(f'--task is "{stated}".\nGive classification or regression.')
    if len(empty := np.flatnonzero(~written.present())):
        raise InputError(
            f'The target "{target}" is empty on {table.places.several(empty)}.\n'
            "Fill it in or remove such rows, since an empty cell will mark a sealed label."
        )
    many = len(written.cells) > min(_MOST_CLASSES, max(2, len(written.codes) // 4))
    # Few labels may mix numbers and words, as the stages 1, 2 and 3a do.
    doubtful = many or {*written.cells} & {*markers_of(table.likely_missing, target)}
    if (fault := table.faults.get(target)) and doubtful and stated != "classification":
        raise InputError(
            f"{fault.message}\nCorrect or remove such rows before sealing. "
            "If they are classes, add --task classification."
        )
    numeric = table.kinds[target] == "number"
    if stated == "regression" and not numeric:
        raise InputError(f'The target "{target}" does not hold numbers.\nLeave --task out.')
    if len(written.cells) < 2:
        raise InputError(f'The target "{target}" has one value only.\nName another column.')
    task = stated or ("regression" if numeric and many else "classification")
    if task == "classification" and (pair := lookalikes(list(written.cells))):
        raise InputError(
            f'The target "{target}" has {describe_pair(written, pair, table.places)}.\n'
            "Spell one class in one way, and two classes further apart."
        )
    return task


def _groups(table: TypedTable, group: str) -> Codes:
    cells = Distinct.of_values(table.frame[group].to_numpy()).stripped()
    if len(empty := np.flatnonzero(~cells.present())):
        raise InputError(
            f'The group "{group}" is empty on {table.places.several(empty)}.\nFill it in.'
        )
    return cells.codes


def _draw(
    coded: NDArray[Any], groups: Codes | None, share: float, random: np.random.Generator
) -> NDArray[np.bool_]:
    """Each class keeps a training row, or the student's plan could not know of it."""
    strata = np.zeros(len(coded), np.intp) if coded.dtype.kind == "f" else coded
    totals = np.bincount(strata)
    if groups is None:
        wanted = np.minimum(np.round(share * totals), totals - 1)
        order = np.lexsort((random.random(len(strata)), strata))
        place = np.argsort(order) - (np.cumsum(totals) - totals)[strata]
        draws = [place < wanted[strata]]
    else:
        draws = []
        for _ in range(_DRAWS):
            mixed = random.permutation(groups.max() + 1)
            held = np.cumsum(np.bincount(groups)[mixed])[:-1] - share * len(groups)
            test = np.isin(groups, mixed[: np.argmin(np.abs(held)) + 1] if len(held) else [])
            counts = np.bincount(strata[test], minlength=len(totals))
            draws = [test] if (counts < totals).all() else draws
            if draws and draws[0] is test and counts.all():
                break
    if not draws or min(draws[0].sum(), (~draws[0]).sum()) < 2:
        raise InputError(
            "No split leaves two rows on each side, and every class among the training rows.\n"
            "Change --test-size, or check --target, --task and --group."
        )
    return np.asarray(draws[0])


def _csv(columns: dict[str, NDArray[Any]], table: TypedTable) -> bytes:
    text = io.StringIO()
    separator = ";" if table.reading.get("decimal") == "," else ","
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue().encode()
