"""The error sample is written as a spreadsheet for a person to fill, and then read back."""

import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import xlsxwriter
from python_calamine import CalamineError, CalamineWorkbook

from planner.core.errors import InputError
from planner.core.files import write_atomically
from planner.core.findings import suggest
from planner.core.words import listing
from planner.record.runs import ErrorTally
from planner.report.error_sample import (
    THUMBNAIL_SIDE,
    Mistake,
    RawColumns,
    RawFile,
    blames_the_label,
    error_sample,
    raw_values,
    review_plan,
)
from planner.report.text import clean
from planner.trust.results import EvaluationResult

_ROW, _CATEGORY, _CORRECT = "Row id", "Category", "Correct label"
_ABOUT, _LISTS = "About", "Lists"
_MOST_COLUMNS = 16_384
_MOST_PROBLEMS = 10

Cells = Sequence[Sequence[object]]


def export_errors(result: EvaluationResult, columns: RawColumns, path: Path) -> int:
    """Returns how many errors the sheet holds."""
    if path.exists():
        raise InputError(f"{path} exists and may hold notes, so it is never overwritten.")
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"{path} would be an Excel workbook.\nGive it a name that ends in .xlsx.")
    mistakes, buffer = error_sample(result, columns).mistakes, io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        _errors_sheet(book, result, mistakes, columns)
        _about_sheet(book, result)
        lists = book.add_worksheet(_LISTS)
        for column, choices in enumerate(
            (review_plan(result).categories, result.observations.classes)
        ):
            for row, choice in enumerate(choices):
                _write(lists, row, column, choice)
        lists.hide()
    write_atomically(path, buffer.getvalue())
    return len(mistakes)


def _errors_sheet(
    book: Any, result: EvaluationResult, mistakes: Sequence[Mistake], columns: RawColumns
) -> None:
    classes, ids = result.observations.classes, [mistake.row for mistake in mistakes]
    given: dict[str, Sequence[object]] = {
        _ROW: ids,
        "Kind": [m.kind for m in mistakes],
        result.observations.kind.wording.truth_heading: [m.actual for m in mistakes],
        "Candidate": [m.candidate for m in mistakes],
        "Strong baseline": [m.baseline for m in mistakes],
    }
    if any(m.score is not None for m in mistakes):
        given[result.observations.kind.wording.error_score] = [m.score for m in mistakes]
    to_fill = dict.fromkeys((_CATEGORY, _CORRECT, "Notes"), [None] * len(ids))
    if not result.observations.kind.takes_corrections:
        del to_fill[_CORRECT]
        classes = ()
    table = [*given.items(), *to_fill.items()]
    taken = {_key(title) for title, _ in table}
    for name in list(columns)[: _MOST_COLUMNS - len(table)]:
        title = f"{name} (feature)" if _key(name) in taken else name
        table.append((title, raw := raw_values(columns[name], ids)))
        if any(pictures := [v.thumbnail() if isinstance(v, RawFile) else None for v in raw]):
            table.append((f"{name} (image)", pictures))

    sheet = book.add_worksheet("Errors")
    heading = book.add_format({"bold": True, "bottom": 1, "bg_color": "#E8ECF2"})
    plain = book.add_format({"valign": "top", "text_wrap": True})
    # Formatted as text, so that what a person picks or types never becomes a formula or a date.
    blank = book.add_format(
        {"valign": "top", "text_wrap": True, "bg_color": "#FFF7E0", "num_format": "@"}
    )
    for column, (title, values) in enumerate(table):
        lengths = [len(str(v)) for v in (title, *values) if isinstance(v, str | RawFile)]
        sheet.set_column(column, column, 22 if title in to_fill else min(max(lengths) + 4, 70))
        _write(sheet, 0, column, title, heading)
        for row, value in enumerate(values, 1):
            if isinstance(value, bytes):
                _picture(sheet, row, column, value)
            else:
                _write(sheet, row, column, value, blank if title in to_fill else plain)
    for offset, choices in enumerate((review_plan(result).categories, classes)):
        if choices and ids:
            # From cells, because a list written into the rule cannot hold commas or long text.
            source = f"={_LISTS}!${'AB'[offset]}$1:${'AB'[offset]}${len(choices)}"
            column = len(given) + offset
            sheet.data_validation(
                1, column, len(ids), column, {"validate": "list", "source": source}
            )
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(ids), len(table) - 1)


def _picture(sheet: Any, row: int, column: int, png: bytes) -> None:
    """A picture lies wholly inside its cell, so that it follows its row in a sorted sheet."""
    sheet.set_row_pixels(row, THUMBNAIL_SIDE + 8)
    sheet.set_column_pixels(column, column, THUMBNAIL_SIDE + 16)
    place = {"x_offset": 4, "y_offset": 4, "object_position": 1}
    sheet.insert_image(row, column, "image.png", {"image_data": io.BytesIO(png), **place})


def _about_sheet(book: Any, result: EvaluationResult) -> None:
    correcting = "Where the data's label is wrong, give the correct one. "
    if not result.observations.kind.takes_corrections:
        correcting = ""
    lines = {
        "Study": result.run.study,
        "Run": result.run.number,
        "Lock": result.lock.id,
        "Candidate": result.verdict.models["candidate"].name,
        "Strong baseline": result.verdict.models["strong"].name,
        _ROW: "The row's place among the data rows, counted from 0.",
        "What to do": f"Give each row a category. {correcting}You may sort the rows and add "
        "columns. Keep this sheet, save the workbook, and run planner errors again.",
    }
    sheet = book.add_worksheet(_ABOUT)
    sheet.set_column(0, 0, 18, book.add_format({"bold": True, "valign": "top"}))
    sheet.set_column(1, 1, 80, book.add_format({"text_wrap": True, "align": "left"}))
    for row, line in enumerate(lines.items()):
        for column, value in enumerate(line):
            _write(sheet, row, column, value)


def _write(sheet: Any, row: int, column: int, value: object, style: Any = None) -> None:
    """This avoids XlsxWriter's own `write`, which makes formulas and links out of text."""
    if value is None:
        sheet.write_blank(row, column, None, style)
    elif (type(value) is int and abs(value) < 10**15) or (
        isinstance(value, float) and math.isfinite(value)
    ):
        sheet.write_number(row, column, value, style)
    else:
        text = str(value)
        # XlsxWriter takes such text for XML of its own making.
        if text.startswith("<r>"):
            text += " "
        sheet.write_string(row, column, text, style)


def read_errors(result: EvaluationResult, path: Path) -> ErrorTally:
    sheets = _sheets(path)
    _refuse_other_run(result, path, sheets.get(_ABOUT, []))
    sample = error_sample(result)
    mistakes = {str(mistake.row): mistake for mistake in sample.mistakes}
    counts = dict.fromkeys(review_plan(result).categories, 0)
    labels: dict[int, float] = {}
    seen: dict[str, int] = {}
    problems = []
    for line, row_id, category, correct in _entries(path, sheets):
        try:
            if row_id not in mistakes:
                raise InputError(f'"{row_id}" is no row id of this run\'s sample.')
            if seen.setdefault(row_id, line) != line:
                raise InputError(f"row id {row_id} is also in row {seen[row_id]}. Keep one.")
            if category:
                category = _choice(category, list(counts), "planned category")
                counts[category] += 1
            row = mistakes[row_id].row
            right = _right_label(result, row, category, correct)
            if right is not None and right != result.observations.truth[row]:
                labels[row] = right
        except InputError as problem:
            problems.append(f"{path}, row {line}: {problem}")
    if problems:
        more = len(problems) - _MOST_PROBLEMS
        shown = problems[:_MOST_PROBLEMS]
        if more > 0:
            shown.append(f"And {more} more.")
        raise InputError("\n".join(shown))
    return ErrorTally(sample.errors, len(mistakes), counts, dict(sorted(labels.items())))


def _sheets(path: Path) -> dict[str, Cells]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        return {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except (CalamineError, OSError) as problem:
        raise InputError(
            f"{path} cannot be read as a workbook: {problem}\nSave it as .xlsx and try again."
        ) from None


def _refuse_other_run(result: EvaluationResult, path: Path, about: Cells) -> None:
    stated = {_text(row[0]): _text(row[1]) for row in about if len(row) > 1}
    fresh = "To start a new sheet, move this one away or give another name with --file."
    if not {"Run", "Lock"} <= stated.keys():
        raise InputError(f'{path} has no sheet "{_ABOUT}" that says which run it is from.\n{fresh}')
    if (stated["Run"], stated["Lock"]) != (str(result.run.number), result.lock.id):
        raise InputError(
            f"{path} is from another run: run {stated['Run']} of lock {stated['Lock']}, "
            f"not run {result.run.number} of lock {result.lock.id}.\n{fresh}"
        )


def _entries(path: Path, sheets: dict[str, Cells]) -> Iterator[tuple[int, str, str, str]]:
    """Each filled row gives its number in the sheet, its row id, category and correction."""
    wanted = [_key(title) for title in (_ROW, _CATEGORY, _CORRECT)]
    for cells in sheets.values():
        for top, heading in enumerate(cells, 1):
            titles = [_key(_text(cell)) for cell in heading]
            if not set(wanted[:2]) <= set(titles):
                continue
            if twice := [f'"{title}"' for title in wanted if titles.count(title) > 1]:
                raise InputError(f"{path} has two columns called {listing(twice)}.\nRename one.")
            for line, row in enumerate(cells[top:], top + 1):
                named = dict(zip(titles, row, strict=True))
                row_id, category, correct = (_text(named.get(title, "")) for title in wanted)
                if category or correct:
                    yield line, row_id, category, correct
            return
    raise InputError(
        f'{path} has no sheet with the columns "{_ROW}" and "{_CATEGORY}".\n'
        "Put those headings back."
    )


def _right_label(result: EvaluationResult, row: int, category: str, correct: str) -> float | None:
    classes = result.observations.classes
    if not correct:
        # With two classes, calling a label wrong says which is right.
        flips = result.observations.kind.is_binary and blames_the_label(category)
        return 1.0 - float(result.observations.truth[row]) if flips else None
    if not result.observations.kind.takes_corrections:
        raise InputError(
            f'a label of this task cannot be corrected. Move "{correct}" to the notes.'
        )
    if classes:
        return float(classes.index(_choice(correct, classes, "class")))
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?", correct):
        raise InputError(f'the correct value "{correct}" is no number. Write it like 12.5.')
    return float(correct)


def _choice(typed: str, choices: Sequence[str], kind: str) -> str:
    alike = [choice for choice in choices if _key(choice) == _key(typed)]
    if typed in choices or len(alike) == 1:
        return typed if typed in choices else alike[0]
    raise InputError(f'"{typed}" is no {kind}. {suggest(typed, choices)}')


def _text(cell: object) -> str:
    """A spreadsheet holds whole numbers as floats."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else clean(cell)


def _key(text: str) -> str:
    return unicodedata.normalize("NFC", clean(text)).casefold()
