"""A metric of the student's own."""

import json
import subprocess
import sys

import numpy as np
import pytest

from planner import Study
from planner.core.errors import FitError
from planner.measures.own import OwnScores, UnknownScoreError
from tests.study.studies import Bench, faults

OWN = {"primary": "own", "code": "metrics.py:loss", "name": "Loss", "why": "It is ours."}
OWN |= {"higher_is_better": False}
BRIER = "def loss(truth, prediction, score):\n    return ((score - truth) ** 2).mean()\n"
DESIGN = {
    "splits": {"scheme": "holdout", "test_size": 0.5},
    "candidate": {"steps": ["tabular", "knn"], "tune": {"knn.n_neighbors": [25, 9, 1]}},
    "slices": {"site": {"column": "site"}},
    "test": {"resamples": 200},
}


def judged_by(tmp_path, source, metric=OWN, **sections):
    bench = Bench.create(tmp_path, metric=metric, **DESIGN | sections)
    bench.plan.with_name("metrics.py").write_text(source)
    return bench


@pytest.mark.slow
def test_it_equals_the_built_in_metric_and_verifies_without_running(tmp_path):
    mark = tmp_path / "imported"
    own = judged_by(tmp_path / "own", f"open({str(mark)!r}, 'w').close()\n{BRIER}")
    built_in = judged_by(tmp_path / "usual", "", {"primary": "brier", "why": "Usual."})
    own.study.lock(), built_in.study.lock()
    assert not mark.exists()
    ours, theirs = own.study.run(), built_in.study.run()
    for key, model in theirs.models.items():
        assert ours.models[key].folds == pytest.approx(model.folds)
    chosen, usual = (each._result.single.logs["candidate"].choices[0] for each in (ours, theirs))
    assert chosen.setting == usual.setting != {"knn.n_neighbors": 25}
    assert chosen.inner_score == pytest.approx(usual.inner_score)
    assert [s.gain for s in ours.slices] == pytest.approx([s.gain for s in theirs.slices])
    # The built-in one draws rows of equal loss together, so its resamples are others.
    assert ours.comparison.interval == pytest.approx(theirs.comparison.interval, abs=0.02)
    assert ours.comparison.error_reduction is None
    bundle = own.study.bundle(tmp_path / "s.zip").path
    mark.unlink()
    command = [sys.executable, "-m", "planner", "verify", str(bundle), "--json"]
    verified = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert any("metrics.py:loss" in line for line in verified["not_checked"])
    assert not mark.exists()
    assert Study(bundle).reproduce(run_code=True).outcome == "identical"


def test_a_stored_value_serves_only_its_own_predictions_and_draw():
    truth, once = np.array([0, 1, 1]), np.ones(3)
    asked = OwnScores(function=lambda columns, draws: (draws @ columns[1] / 3, ""))
    assert asked((truth, truth, None), once) == 2 / 3
    stored = OwnScores(json.loads(json.dumps(asked.known)))
    assert stored((truth, truth.astype(np.uint8), None), once) == 2 / 3
    for predicted, draw in ((1 - truth, once), (truth, np.array([2.0, 1, 0]))):
        with pytest.raises(UnknownScoreError):
            stored((truth, predicted, None), draw)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return {}['a']", r"KeyError: 'a' \(metrics\.py, line 2\)"),
        ("return truth == prediction", "not one number"),
        ("return float('nan')", "no finite number"),
    ],
)
def test_a_broken_metric_stops_the_run_before_any_result(tmp_path, body, said):
    bench = judged_by(tmp_path, f"def loss(truth, prediction):\n    {body}\n")
    bench.study.lock()
    with pytest.raises(FitError, match=rf"(?s)metrics\.py:loss.*{said}"):
        bench.study.run()
    assert json.loads(bench.ledger.read_text().splitlines()[-1])["stored_predictions"] is False


@pytest.mark.parametrize(
    ("source", "metric", "sections", "field"),
    [
        (BRIER, OWN | {"code": None}, {}, "metric.code"),
        (BRIER, OWN | {"code": "metrics.py:los"}, {}, "metric.code"),
        (BRIER, OWN | {"code": "metrics.py"}, {}, "metric.code"),
        (BRIER, OWN, {"selection": {"threshold": "tuned"}}, "selection.threshold"),
    ],
)
def test_refusals(tmp_path, source, metric, sections, field):
    assert faults(judged_by(tmp_path, source, metric, **sections))[0].field == field
