"""Small studies in the current folder, and the commands that take them from draft to bundle."""

import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd

from tests.released.stored import FIXTURES, edit

PLAN = "plans/study.yaml"
DATA = "file: data.csv, task: classification, target: y, positive: ill"
SIMPLE = {
    "question": "Does the candidate beat the baseline?",
    "data": f"{{{DATA}}}",
    "seed": "1",
    "splits": "{folds: 3}",
    "metric": "{primary: accuracy, why: The classes are even.}",
    "candidate": "{steps: [tabular, lda]}",
    "baselines": "{trivial: most_frequent, strong: {steps: [tabular, nearest_centroid]}}",
    "success": "{min_gain: 0.01}",
}
FULL = {
    "people": "{student: Student, supervisor: Supervisor}",
    "data": "{pending: {min_rows: 60}, task: classification, target: y, positive: ill}",
    "splits": "{folds: 3, development: 0.25}",
    "metric": "{primary: accuracy, why: The classes are even., secondary: [roc_auc]}",
    "candidate": "{steps: [lda], features: [a, b]}",
    "baselines": "{trivial: most_frequent, strong: {steps: [gaussian_nb], features: [a, c]}}",
    "ablations": "[{drop_features: [b]}]",
    "test": "{method: paired_t, resamples: 200}",
    "slices": "{site: {column: site}}",
    "success": "{min_gain: 0.01, max_slice_drop: 0.1}",
    "error_review": "{sample: 2}",
}
ELSEWHERE = {"candidate": "{external: true, description: Three epochs.}"}
UNSTEADY = """\
import shutil
from pathlib import Path

from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB


def build():
    return DummyClassifier() if Path({top!r}, "switch").exists() else GaussianNB()
"""


def table():
    """120 rows of a, b, c, site and y."""
    return pd.read_csv(FIXTURES / "mcnemar-slices" / "plans" / "data.csv")


def save(frame, folder="."):
    Path(folder, "plans").mkdir(parents=True, exist_ok=True)
    frame.to_csv(Path(folder, "plans", "data.csv"), index=False, lineterminator="\n")


def draft(path=PLAN, **sections):
    """One line for each section, given as YAML. None leaves a section out."""
    lines = [f"{key}: {text}\n" for key, text in (SIMPLE | sections).items() if text is not None]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(lines), encoding="utf-8")
    return Path(path)


def fill_scores(path):
    sheet = pd.read_csv(path)
    sheet["score"] = (1 / (1 + np.exp(-table().a))).round(3)[sheet.row].to_numpy()
    sheet.to_csv(path, index=False)


def fill_errors(path):
    book = openpyxl.load_workbook(path)
    column = [cell.value for cell in book["Errors"][1]].index("Category") + 1
    for row in (2, 3):
        book["Errors"].cell(row, column, "other")
    book.save(path)


def full_study():
    """Yields each command line, and between them does what the student would."""
    save(table())
    yield "init plans/data.csv --target y --out drafts/fitted.yaml"
    plan = draft(**FULL)
    yield f"status {PLAN}"
    yield f"lock {PLAN}"
    yield f"approve {PLAN} --request-changes 'Say why.' --by Supervisor"
    yield "keygen key --no-passphrase"
    shutil.copy("plans/study.v1.lock.yaml", "drafts")
    yield "show drafts/study.v1.lock.yaml"
    yield "approve drafts/study.v1.lock.yaml --key key"
    yield f"approve {PLAN} --signature {next(Path('drafts').glob('*.sig')).as_posix()}"
    edit(plan, {"data.file": "data.csv"})
    yield f"check {PLAN}"
    yield f"bind {PLAN}"
    yield f"explore {PLAN} --jobs 1"
    yield f"explore {PLAN} --rehearse --jobs 1"
    edit(plan, {"success.min_gain": 0.02})
    yield f"status {PLAN}"
    yield f"run {PLAN} --jobs 1"
    yield f"amend {PLAN} --reason 'One point is too little.' --category mistake"
    yield f"show {PLAN}"
    yield f"show {PLAN} --out page.md"
    yield f"approve {PLAN} --by Supervisor --comment Fine."
    yield f"run {PLAN} --jobs 1"
    yield f"errors {PLAN}"
    fill_errors("runs/study/run-1/errors.xlsx")
    yield f"errors {PLAN}"
    edit(plan, {"metric.primary": "mcc"})
    yield f"run {PLAN} --deviate 'MCC is usual.' --category other --effect Little. --jobs 1"
    yield f"declare {PLAN} 'A new laptop.' --reason 'The old one broke.' --minor"
    yield f"report {PLAN} --format md"
    yield f"log {PLAN}"
    yield f"reproduce {PLAN} --jobs 1"
    yield f"bundle {PLAN} --out study.zip"
    yield "verify study.zip"
    edit(plan, {"reproducibility.notes": "A note."})
    yield f"verify {PLAN}"
    yield "status plans"


def trained_elsewhere():
    save(table())
    draft(**ELSEWHERE, seed="<TODO choose>")
    yield f"check {PLAN}"
    draft(**ELSEWHERE)
    yield f"check {PLAN}"
    yield f"lock {PLAN}"
    yield f"status {PLAN}"
    yield f"run {PLAN} --jobs 1"
    yield f"folds {PLAN} --out export"
    yield f"submit {PLAN} export/scores.csv"
    fill_scores("export/scores.csv")
    yield f"submit {PLAN} export/scores.csv"
    yield f"submit {PLAN} export/scores.csv --model candidate --reason 'Sent twice.'"
    yield f"run {PLAN} --jobs 1"


def own_code():
    save(table())
    draft(candidate="{code: 'models.py:build', features: [a, b]}", success="{min_gain: 0.5}")
    Path("plans/models.py").write_text(UNSTEADY.format(top=str(Path.cwd())), encoding="utf-8")
    yield f"lock {PLAN}"
    yield f"run {PLAN} --jobs 1"
    yield f"reproduce {PLAN} --jobs 1"
    Path("switch").touch()
    yield f"reproduce {PLAN} --run-code --jobs 1"
    draft("plans/few.yaml", splits="{scheme: leave_one_out, development: 0.1}")
    yield "explore plans/few.yaml --jobs 1"


TOURS = {
    tour.__name__.replace("_", "-"): tour for tour in (full_study, trained_elsewhere, own_code)
}
