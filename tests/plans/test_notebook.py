"""The example notebook, in a real kernel."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from planner import Study
from tests.support import ROOT

pytestmark = pytest.mark.slow


def test_a_study_from_a_kernel_reproduces_in_a_terminal_without_the_notebook(tmp_path, monkeypatch):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "plans" / "notebook.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    # As with "Run all" pressed twice, the second pass meets the lock and the classes of the first.
    notebook.cells += [
        nbformat.v4.new_code_cell(c.source) for c in notebook.cells if c.cell_type == "code"
    ]
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=600)
    nbformat.write(notebook, tmp_path / "ran.ipynb")
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    outputs = [output for cell in cells for output in cell.outputs]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    values = [output.data for output in outputs if output.output_type == "execute_result"]
    assert all("text/html" in value for value in values)

    def shown(call):
        return [
            each.data["text/html"] for each in next(c for c in cells if call in c.source).outputs
        ]

    bar, verdict = shown("study.run(jobs=2)")
    assert bar.startswith("<progress") and "105 of 105 fits done" in bar and "Supported" in verdict
    assert shown("result.figures()")[0].count("<figure>") > 1
    folder = tmp_path / "notebook-study"
    assert "class ClipTails" in (folder / "plans" / "churn_candidate.py").read_text("utf-8")
    assert Study(folder / "plans" / "churn.yaml").result().status == "confirmatory"

    (examiner := tmp_path / "examiner").mkdir()
    shutil.move(folder / "churn.zip", examiner)
    shutil.move(folder, tmp_path / "gone")
    command = [sys.executable, "-m", "planner", "reproduce", "churn.zip", "--run-code", "--json"]
    done = subprocess.run([*command, "--jobs", "1"], cwd=examiner, capture_output=True, text=True)
    assert json.loads(done.stdout).get("outcome") == "identical", done.stderr
