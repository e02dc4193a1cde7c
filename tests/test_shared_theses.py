"""Whole theses, from lock to a reproduced bundle, against plain scikit-learn and SciPy."""

import json
from functools import partial

import pytest

from planner import Study
from planner.report import render
from tests.shared_plans import copy_shared, with_accept
from tests.study.studies import Bench
from tests.support import SHARED, needs_shared

# Those with a pretrained encoder are in tests/encoders.
THESES = ("benchmark", "heart", "heart-halves", "heart-sites", "prompts", "summaries", "wine-seeds")
SUPPLIED = ("prompts", "summaries")


def assert_agrees(found, expected):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_agrees(found[key], value)
    else:
        assert found == (
            expected if isinstance(expected, str) else pytest.approx(expected, abs=1e-6)
        )


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("name", THESES)
def test_a_thesis_matches_and_reproduces(tmp_path, monkeypatch, name):
    monkeypatch.setattr(render, "render_html", partial(render.render_html, figures=False))
    copy_shared(tmp_path)
    study = Study(with_accept(tmp_path / "theses" / "plans" / f"{name}.yaml"))
    if name == "heart-sites":
        Bench(tmp_path / "theses", name).set("accept", {"splits.few_groups": "There are four."})
    study.lock()
    result = study.run(jobs=1)
    assert_agrees(result.to_dict(), json.loads((SHARED / "theses/expected.json").read_text())[name])
    statuses = {each.status for each in (result, *result.hypotheses.values())}
    assert statuses == {"unverified" if name in SUPPLIED else "confirmatory"}
    received = Study(study.bundle(tmp_path / "thesis.zip").path)
    assert received.reproduce(jobs=1, run_code=True).outcome == "identical"
