"""Real studies, from lock to verdict, against what plain scikit-learn gives."""

import json
import shutil
from functools import partial

import pytest
import sklearn

from planner import Study
from planner.report import render
from tests.shared_plans import with_accept
from tests.support import SHARED, needs_shared

# Where a solver stops on a tolerance, scores hold to 1e-3 across machines.
TOLERANCES = {
    "bank-marketing": 1e-3,
    "bike-weather": 1e-6,
    "breast-cancer": 1e-6,
    "fraud-holdout": 1e-6,
    "parkinsons": 1e-6,
    "penguins": 1e-6,
    "sms-spam": 1e-6,
    "speed-linear": 1e-3,
    "speed-text": 1e-3,
    "speed-trees": 1e-6,
}
ENSEMBLES = ("bank-marketing", "speed-trees")


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("name", TOLERANCES)
def test_a_study_matches_scikit_learn(tmp_path, monkeypatch, name):
    if name in ENSEMBLES and not sklearn.__version__.startswith("1.9."):
        pytest.skip("the expected scores are scikit-learn 1.9's, whose ensembles differ")
    monkeypatch.setattr(render, "render_html", partial(render.render_html, figures=False))
    expected = json.loads((SHARED / "studies" / "expected.json").read_text())[name]
    for folder in ("plans", "data"):
        (tmp_path / folder).mkdir()
        for file in (SHARED / "studies" / folder).iterdir():
            shutil.copyfile(file, tmp_path / folder / file.name)
    study = Study(with_accept(tmp_path / "plans" / f"{name}.yaml"))
    study.lock()
    study.approve(by="The supervisor")
    result = study.run(jobs=1).to_dict()
    close = partial(pytest.approx, abs=TOLERANCES[name])
    for model, scores in expected["models"].items():
        assert result["models"][model]["folds"] == close(scores["folds"])
    for key, value in expected["comparison"].items():
        assert result["comparison"][key] == (value if key == "test" else close(value))
    assert (result["verdict"], result["rows"]) == (expected["verdict"], expected["rows"])
    assert (study.verify().status, result["deviations"]) == ("confirmatory", [])
