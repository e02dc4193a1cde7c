"""Results as DataFrames and as HTML."""

import pandas as pd
import pytest

from planner import Study
from tests.study.studies import Bench


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    bench = Bench.create(
        tmp_path_factory.mktemp("frames"),
        metric={"primary": "accuracy", "why": "Even classes.", "secondary": ["roc_auc"]},
        ablations=[{"name": "Without a", "drop_features": ["a"]}],
        hypotheses={
            "bayes": {
                "question": "<b>And this?</b>",
                "candidate": {"steps": ["tabular", "gaussian_nb"]},
            }
        },
    )
    bench.study.lock()
    bench.study.run(jobs=1)
    return bench.study


@pytest.mark.slow
def test_each_hypothesis_has_a_row_with_its_own_numbers(study):
    result = study.result()
    frame, whole = result.hypotheses_frame(), result.to_dict()
    assert list(frame.index) == ["main", "bayes"]
    for name, own in (("main", whole), ("bayes", whole["hypotheses"]["bayes"])):
        row, comparison = frame.loc[name], own["comparison"]
        assert (row.verdict, row.status) == (own["verdict"], own["status"])
        assert row.candidate == own["models"]["candidate"]["mean"]
        assert [row.gain, row.low, row.high] == [comparison["gain"], *comparison["interval"]]
    assert list(result.hypotheses["bayes"].hypotheses_frame().index) == ["bayes"]
    for other in (study.status(), study.verify()):
        pd.testing.assert_frame_equal(other.hypotheses_frame(), frame[["verdict", "status"]])
    assert "&lt;b&gt;And this?" in result.hypotheses["bayes"]._repr_html_()


def test_models_and_comparisons_agree_with_the_folds(study):
    result = study.result()
    means, models = result.scores_frame().mean(), result.models_frame()
    assert models.accuracy.to_dict() == pytest.approx(means.to_dict())
    assert list(models) == ["name", "accuracy", "std", "roc_auc"]
    against = result.comparisons_frame()
    gains = means.candidate - means.drop("candidate")
    assert against.gain.to_dict() == pytest.approx(gains.to_dict())
    assert list(against.p_adjusted.dropna().index) == ["ablation_1"]


@pytest.mark.slow
def test_every_frame_has_its_columns_even_with_no_rows(study):
    results = [study.check(), study.lock(), study.result(), study.status(), study.verify()]
    for result in (*results, study.log(), study.errors()):
        frames = [getattr(result, name)() for name in dir(result) if name.endswith("_frame")]
        assert frames and all(len(frame.columns) > 1 for frame in frames)
        assert result._repr_html_().lstrip().startswith("<")


@pytest.mark.slow
def test_each_data_set_has_a_row(tmp_path):
    (study := Study(Study.init(like="many-datasets", out=tmp_path / "a.yaml").path)).lock()
    result = study.run(jobs=1)
    sets, scores = result.datasets_frame(), result.scores_frame()
    pd.testing.assert_series_equal(sets.gain, scores.candidate - scores.strong, check_names=False)
    assert result.hypotheses_frame().gain.main == pytest.approx(sets.gain.mean())
    assert sets.rows.moons == 240
    for shown in (repr(result.datasets["moons"]), result.datasets["moons"]._repr_html_()):
        assert "Data set: moons" in shown and "Supported" not in shown
    for name in (name for name in dir(result) if name.endswith("_frame")):
        assert len(getattr(result, name)().columns) > 1


@pytest.mark.slow
def test_an_explanation_gives_its_two_tables(study):
    explained = study.explain(jobs=1)
    assert explained.importances_frame().to_dict("records") == explained.to_dict()["importances"]
    assert list(explained.learning_curve_frame()) == ["model", "rows", "mean", "std"]
