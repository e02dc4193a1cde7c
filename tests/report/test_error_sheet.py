from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from planner.core.errors import InputError
from planner.core.predictions import ModelPredictions
from planner.report.error_sample import error_sample
from planner.report.error_sheet import export_errors, read_errors
from planner.report.pooling import pooled
from planner.report.render import render_html
from tests.report import cases
from tests.report.readers import html_text

HARD = "=hard, but fair"


class Sheet:
    """An exported sheet, edited through another library than the one that wrote it."""

    def __init__(self, run, folder, columns=None):
        self.run, self.path = run, folder / "errors.xlsx"
        self.count = export_errors(run.first.single, columns or {}, self.path)
        self.book = openpyxl.load_workbook(self.path)
        self.cells = self.book["Errors"]

    def column(self, title):
        return next(cells[1:] for cells in self.cells.columns if cells[0].value == title)

    def values(self, title):
        return [cell.value for cell in self.column(title)]

    def fill(self, title, *values):
        for cell, value in zip(self.column(title), values, strict=False):
            cell.value = value
            if isinstance(value, str):
                cell.data_type = "s"

    def read(self):
        self.book.save(self.path)
        return read_errors(self.run.first.single, self.path)


@pytest.fixture
def sheet(tmp_path):
    return Sheet(cases.two_classes(), tmp_path)


def answers(run, model):
    found = pooled(run.first.single, model)
    return dict(zip(found.rows.tolist(), found.predicted.tolist(), strict=True))


def test_the_sheet_holds_real_errors_with_each_kind_together(sheet):
    run, ids = sheet.run, sheet.values("Row id")
    ours, theirs = answers(run, "candidate"), answers(run, "strong")
    truth, classes = run.first.single.observations.truth, run.first.single.observations.classes
    assert sheet.count == len(set(ids)) == 8
    assert all(ours[row] != truth[row] for row in ids)
    assert sheet.values("Strong baseline") == [classes[theirs[row]] for row in ids]
    kinds = sheet.values("Kind")
    assert kinds == ["false negative" if truth[row] else "false positive" for row in ids]
    assert kinds == sorted(kinds, reverse=True) and len(set(kinds)) == 2
    assert ids == [mistake.row for mistake in error_sample(run.first.single).mistakes]


def test_the_drop_down_offers_the_planned_categories(sheet):
    rule = sheet.cells.data_validations.dataValidation[0]
    assert sheet.column("Category")[-1].coordinate in rule.sqref
    name, cells = rule.formula1.split("!")
    assert [cell.value for (cell,) in sheet.book[name][cells]] == ["wrong label", HARD, "7"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", "{=A1}", "<r><x</r>", cases.URDU])
def test_text_is_never_a_formula(text, tmp_path):
    sheet = Sheet(cases.two_classes(), tmp_path, {"=name": [text] * 150})
    assert {(c.value.strip(), c.data_type) for c in sheet.column("=name")} == {(text, "s")}


def test_features_keep_their_values_and_stay_apart_from_the_sheets_own_columns(tmp_path):
    columns = {"category": np.arange(150), "gap": [pd.NA] * 150, "far": np.full(150, np.inf)}
    sheet = Sheet(cases.two_classes(), tmp_path, columns)
    assert sheet.values("category (feature)") == sheet.values("Row id")
    assert (set(sheet.values("gap")), set(sheet.values("far"))) == ({None}, {"inf"})
    assert sum(sheet.read().counts.values()) == 0


def test_notes_are_never_overwritten(sheet):
    before = sheet.path.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        export_errors(sheet.run.first.single, {}, sheet.path)
    assert sheet.path.read_bytes() == before


def test_a_partly_filled_and_rearranged_sheet_is_read(sheet):
    first = sheet.values("Row id")[0]
    sheet.fill("Category", " Wrong LABEL ", HARD, None, 7, HARD)
    heading, *rows = sheet.cells.values
    sheet.book.remove(sheet.cells)
    rearranged = sheet.book.create_sheet("Mine")
    for row in [["My review"], [title.upper() for title in heading], *rows[::-1]]:
        rearranged.append(["added", *row[::-1]])
    for row in rearranged.iter_rows():
        for cell in row:
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    tally = sheet.read()
    assert (tally.sampled, tally.counts) == (8, {"wrong label": 1, HARD: 2, "7": 1})
    assert tally.wrong_labels == {first: 1 - sheet.run.first.single.observations.truth[first]}


def test_every_faulty_row_is_named(sheet):
    ids = sheet.values("Row id")
    sheet.fill("Category", "7", "wrong lable", "7", "7", "7")
    sheet.fill("Row id", ids[0], ids[1], 9999, ids[0])
    sheet.fill("Correct label", None, None, None, None, "perhaps")
    with pytest.raises(InputError) as caught:
        sheet.read()
    lines = str(caught.value).splitlines()
    assert 'row 3: "wrong lable" is no planned category' in lines[0] and "wrong label" in lines[0]
    assert 'row 4: "9999"' in lines[1]
    assert "row 5" in lines[2] and "also in row 2" in lines[2]
    assert 'row 6: "perhaps" is no class' in lines[3]


def test_a_sheet_from_another_run_is_refused(sheet):
    for other in (cases.altered(replace(sheet.run, number=2)), cases.three_classes()):
        with pytest.raises(InputError, match="from another run: run 1"):
            read_errors(other.first.single, sheet.path)


def test_a_sheet_without_its_parts_is_refused(sheet):
    sheet.cells["A1"] = "Number"
    with pytest.raises(InputError, match="Put those headings back"):
        sheet.read()
    sheet.book.remove(sheet.book["About"])
    with pytest.raises(InputError, match="which run"):
        sheet.read()
    for content in (b"", b"a,b\n1,2\n", sheet.path.read_bytes()[:500]):
        sheet.path.write_bytes(content)
        with pytest.raises(InputError, match="cannot be read as a workbook"):
            read_errors(sheet.run.first.single, sheet.path)


def test_the_report_gives_the_tally_and_the_corrected_score(sheet):
    run = sheet.run
    assert "The planned review is outstanding" in render_html(run, figures=False)
    sheet.fill("Category", "wrong label", "wrong label", "wrong label", "7")
    truth = run.first.single.observations.truth.copy()
    truth[sheet.values("Row id")[:3]] ^= 1
    score = np.mean(
        [
            f1_score(truth[f.rows], f.predicted)
            for f in run.first.single.predictions["candidate"].first_seed
        ]
    )
    text = html_text(render_html(cases.altered(run, error_tally=sheet.read()), figures=False))
    assert "wrong label 3 75.0%" in text and "outstanding for 4 rows" in text
    assert "Exploratory: F1 with 3 wrong labels corrected" in text
    assert f"Candidate {run.first.verdict.models['candidate'].mean:.3f} {score:.3f}" in text


def test_regression_gives_the_largest_residuals(tmp_path):
    sheet = Sheet(cases.regression(), tmp_path)
    truth, ours = sheet.run.first.single.observations.truth, answers(sheet.run, "candidate")
    worst = sorted(ours, key=lambda row: -abs(truth[row] - ours[row]))[:5]
    assert sheet.values("Row id") == worst
    sheet.fill("Correct label", 2.5, "-1")
    assert sheet.read().wrong_labels == {worst[0]: 2.5, worst[1]: -1.0}
    sheet.fill("Correct label", "nan")
    with pytest.raises(InputError, match=r"row 2: .* no number"):
        sheet.read()


def test_with_more_classes_the_right_label_is_never_guessed(tmp_path):
    sheet = Sheet(cases.three_classes(), tmp_path)
    said = sheet.values("Candidate")[1]
    sheet.fill("Category", "wrong label", "wrong label")
    sheet.fill("Correct label", None, said.upper())
    expected = {sheet.values("Row id")[1]: sheet.run.first.single.observations.classes.index(said)}
    assert sheet.read().wrong_labels == expected


def test_a_candidate_without_errors_gets_an_empty_sheet(tmp_path):
    run = cases.two_classes()
    folds = run.first.single.predictions["candidate"].first_seed
    right = tuple(
        replace(fold, predicted=run.first.single.observations.truth[fold.rows]) for fold in folds
    )
    perfect = cases.altered(
        run,
        predictions={**run.first.single.predictions, "candidate": ModelPredictions.unseeded(right)},
    )
    sheet = Sheet(perfect, tmp_path, {"a": range(150)})
    assert (sheet.count, sheet.read().errors, sheet.read().sampled) == (0, 0, 0)
