"""Systems that are not trained here: answers and scores on the same items."""

import json
import re
import shutil

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

from planner import Study
from planner.core.errors import InputError, RecordError
from planner.report.sections.methods import methods_paragraph
from planner.stats import over_items
from planner.stats.inference import PairedRows
from tests.stats.builders import bound, said
from tests.study.studies import Bench, faults, found, table
from tests.support import SHARED, needs_shared

ALL = {"splits": {"scheme": "all_test"}}
SCORES = ALL | {
    "data": {"file": "data.csv", "task": "scores"},
    "metric": {"primary": "mean_score", "name": "WER", "higher_is_better": False, "why": "Usual."},
    "candidate": {"column": "new"},
    "baselines": {"strong": {"column": "old"}},
}


def scored(tmp_path, items=60, **sections):
    random = np.random.default_rng(0)
    old = random.uniform(0.2, 0.6, items)
    frame = pd.DataFrame({"new": old + random.normal(-0.02, 0.05, items), "old": old}).round(8)
    bench = Bench.create(tmp_path, **SCORES | sections)
    bench.save(frame)
    return bench, frame


def run(bench):
    bench.study.lock()
    return bench.study.run()


@pytest.mark.slow
def test_scores_agree_with_a_paired_t_test_and_reach_every_report(tmp_path):
    bench, frame = scored(tmp_path, slices={"hard": {"column": "old", "cuts": [0.4]}})
    result, plain = run(bench), stats.ttest_rel(frame.old, frame.new)
    assert result.comparison.p == pytest.approx(plain.pvalue)
    assert result.comparison.interval == pytest.approx(tuple(plain.confidence_interval()))
    assert (list(result.models), result.status) == (["candidate", "strong"], "unverified")
    assert not re.search(r"train|fold|trivial|predict", methods_paragraph(result._result))
    for format in ("md", "tex"):
        text = bench.study.report(format=format).path.read_text(encoding="utf-8")
        assert "WER" in text
        assert "trivial" not in text.lower()
    assert Study(bench.study.bundle(tmp_path / "s.zip").path).reproduce().outcome == "identical"
    with pytest.raises(InputError, match="no target"):
        bench.study.errors()


@pytest.mark.parametrize(("items", "how"), [(40, "exact"), (900, "approx")])
def test_wilcoxon_over_items_agrees_with_scipy_and_with_all_pairs(tmp_path, items, how):
    bench, frame = scored(tmp_path, items, test={"method": "wilcoxon"})
    comparison, gains = run(bench).comparison, (frame.old - frame.new).to_numpy()
    assert comparison.p == pytest.approx(stats.wilcoxon(gains, method=how).pvalue, rel=1e-6, abs=0)
    of_the_mean = stats.ttest_1samp(gains, 0).confidence_interval()
    assert comparison.interval == pytest.approx(tuple(of_the_mean))
    # Older studies keep the interval from ranks, each end of which is where the test turns.
    models = (said(frame.new.to_numpy()),), (said(frame.old.to_numpy()),)
    metric = bound("mean_score", (), higher_is_better=False)
    of_ranks = over_items.wilcoxon(PairedRows(metric, 0 * gains, *models, gains.mean(), 1e-12))
    pairs = np.add.outer(gains, gains)[np.triu_indices(items)] / 2
    assert f"{np.median(pairs):+.4g}" in of_ranks.note
    for end, outward in zip(of_ranks.interval(0.05), (-1e-9, 1e-9), strict=True):
        shifted = (gains - end - step for step in (outward, -outward))
        outside, inside = (stats.wilcoxon(each, method=how).pvalue for each in shifted)
        assert outside < 0.05 <= inside


def answered(tmp_path, **sections):
    frame = table()
    frame["few"], frame["zero"] = (
        np.where(x > 0, "yes", "no") for x in (frame.a + frame.b, frame.a)
    )
    models = {
        "candidate": {"column": "few", "files": ["prompt.txt"]},
        "baselines": {"trivial": "most_frequent", "strong": {"column": "zero"}},
    }
    bench = Bench.create(tmp_path, **ALL | models | sections)
    bench.plan.with_name("prompt.txt").write_text("Answer yes or no.")
    bench.save(frame)
    return bench, frame


@pytest.mark.slow
def test_prompts_are_archived_and_the_trivial_baseline_knows_the_shares(tmp_path):
    bench, frame = answered(tmp_path)
    bench.save(frame[["y", "few", "zero"]])
    assert [f for f in found(bench).values() if f.severity != "note"] == []
    result = run(bench)
    assert result.models["trivial"].mean == frame.y.value_counts(normalize=True).max()
    assert result.models["candidate"].mean == pytest.approx((frame.few == frame.y).mean())
    chapter = bench.study.report(format="md", part="chapter").path.read_text(encoding="utf-8")
    assert not re.search(r"train|fold", methods_paragraph(result._result) + chapter)
    assert bench.study.reproduce().outcome == "identical"  # a prompt is no code to consent to
    bench.plan.with_name("prompt.txt").write_text("Think first.")
    with pytest.raises(RecordError, match=r"prompt\.txt"):
        bench.study.run()


@pytest.mark.slow
def test_own_code_is_asked_as_it_is_and_never_fitted(tmp_path):
    candidate = {"code": "ready.py:load", "files": ["model.joblib"], "features": ["a", "b"]}
    bench, frame = answered(tmp_path, candidate=candidate)
    earlier = table(seed=1)
    model = LogisticRegression().fit(earlier[["a", "b"]], (earlier.y == "yes").astype(int))
    joblib.dump(model, bench.plan.with_name("model.joblib"))
    source = "import joblib\n\ndef load():\n    return joblib.load('model.joblib')\n"
    bench.plan.with_name("ready.py").write_text(source)
    assert run(bench).models["candidate"].mean == model.score(frame[["a", "b"]], frame.y == "yes")
    with pytest.raises(InputError, match="Nothing is trained"):
        bench.study.fit()


@pytest.mark.parametrize(
    ("make", "sections", "field"),
    [
        (answered, {"candidate": {"steps": ["ridge"]}}, "candidate.steps"),
        (answered, {"selection": {"threshold": "youden"}}, "selection.threshold"),
        (answered, {"test": {"method": "paired_t"}}, "test.method"),
        (answered, {"baselines": {"strong": {"column": "zero"}}}, "baselines.trivial"),
        (scored, {"splits": {"scheme": "kfold"}}, "splits.scheme"),
        (scored, {"splits": {"folds": 3}}, "splits.folds"),
        (scored, {"metric": {"primary": "mae", "why": "?"}}, "metric.primary"),
        (
            scored,
            {"metric": {"primary": "mean_score", "name": "A", "why": "?"}},
            "metric.higher_is_better",
        ),
        (scored, {"data": SCORES["data"] | {"duplicates": "drop"}}, "data.duplicates"),
    ],
)
def test_refusals(tmp_path, make, sections, field):
    assert faults(make(tmp_path, **sections)[0])[0].field == field


def test_a_gap_in_the_scores_is_named_and_a_coarse_scale_warned_of(tmp_path):
    bench, frame = scored(tmp_path, test={"method": "wilcoxon"})
    bench.save(frame.round())
    assert "paired_t" in found(bench)["test.tied_items"].fix
    bench.save(frame.assign(new=frame.new.mask(frame.index == 3)))
    assert "is empty on line 5" in faults(bench)[0].message


@needs_shared
@pytest.mark.parametrize(("name", "data"), [("prompts", "answers"), ("summaries", "summaries")])
def test_shared_theses_match_and_reproduce(tmp_path, name, data):
    for file in (f"plans/{name}.yaml", f"data/{data}.csv"):
        (tmp_path / file).parent.mkdir()
        shutil.copyfile(SHARED / "theses" / file, tmp_path / file)
    expected = json.loads((SHARED / "theses/expected.json").read_bytes())[name]
    study = Study(tmp_path / f"plans/{name}.yaml")
    study.lock()
    result = study.run()
    for key, model in expected["models"].items():
        assert result.models[key].folds == pytest.approx(model["folds"], abs=1e-6)
    for key, value in expected["comparison"].items():
        assert getattr(result.comparison, key) == pytest.approx(value)
    assert Study(study.bundle(tmp_path / "s.zip").path).reproduce().outcome == "identical"
