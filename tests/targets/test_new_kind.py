"""A further kind of target is one file and one line. A copy of the package gets both."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def planner(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    for folder in ("planner", "templates"):
        shutil.copytree(ROOT / folder, site / folder)
    targets = site / "planner" / "targets"
    shutil.copy(Path(__file__).with_name("count.py"), targets)
    registry = (targets / "__init__.py").read_text(encoding="utf-8")
    assert registry.count('    "scores",\n') == 1
    registry = registry.replace('    "scores",\n', '    "scores",\n    "count",\n')
    (targets / "__init__.py").write_text(registry, encoding="utf-8")
    work.mkdir()

    def call(*arguments, code=0):
        done = subprocess.run(
            [sys.executable, "-m", "planner", *arguments],
            cwd=work,
            env=os.environ | {"PYTHONPATH": str(site), "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr if code else done.stdout

    return call


def visits():
    random = np.random.RandomState(0)
    table = pd.DataFrame(random.normal(size=(200, 3)).round(3), columns=["age", "dose", "noise"])
    return table.assign(visits=random.poisson(np.exp(0.8 + 0.6 * table.age - 0.5 * table.dose)))


def filled_in(draft):
    """The student answers the draft's questions, and keeps the study small."""
    draft = re.sub(r"min_gain: <TODO.*>", "min_gain: 0.01", draft)
    draft = re.sub(r"<TODO.*>", "It is a toy.", draft)
    draft = re.sub(r"repeats: \d+", "repeats: 1", draft)
    return draft.replace("random_forest", "decision_tree")


def test_a_count_goes_from_init_to_verify(planner, tmp_path):
    work, table, plan = tmp_path / "work", visits(), "plans/visits.yaml"
    table.to_csv(work / "visits.csv", index=False)
    planner("init", "visits.csv", "--target", "visits")
    draft = (work / plan).read_text(encoding="utf-8")
    for line in ("task: count", "primary: rmse", "trivial: never", "poisson_regression.alpha"):
        assert line in draft
    schema = (work / "plans" / "plan.schema.json").read_text(encoding="utf-8")
    assert "`count` for how often something happened" in schema
    (work / plan).write_text(filled_in(draft), encoding="utf-8")

    table.assign(visits=table.visits.mask(table.index == 4, -3)).to_csv(
        work / "visits.csv", index=False
    )
    refused = " ".join(planner("check", plan, code=2).split())
    assert 'A count target must hold counts, but column "visits" has "-3" on line 6.' in refused
    table.to_csv(work / "visits.csv", index=False)
    planner("check", plan)
    planner("lock", plan)

    result = json.loads(planner("run", plan, "--json"))
    assert result["status"] == "confirmatory"
    stored = pd.read_csv(next(work.glob("runs/**/predictions.csv")))
    trivial = stored[stored.model == "trivial"]
    assert (trivial.prediction == 0).all()
    by_fold = table.visits[trivial.row].groupby(trivial.fold.to_numpy())
    assert np.ptp(by_fold.agg(lambda counts: (counts == 0).sum())) <= 1
    errors = by_fold.agg(lambda counts: np.sqrt((counts**2).mean()))
    assert result["models"]["trivial"]["mean"] == pytest.approx(errors.mean())

    planner("report", plan, "--format", "md", "--out", "report.md")
    report = (work / "report.md").read_text(encoding="utf-8")
    assert "Count of visits." in report and "residuals" in report
    planner("report", plan, "--part", "chapter", "--format", "md", "--out", "chapter.md")
    chapter = (work / "chapter.md").read_text(encoding="utf-8")
    assert f"the count “visits”, which was zero {(table.visits == 0).sum()} times" in chapter
    assert "always predicted that nothing happened" in chapter
    assert "stratified 5-fold" in chapter
    planner("verify", plan)
