"""A drafted baseline is no straw man, also after the student has changed the metric."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_regression

from planner import Study
from tests.study.studies import Bench, found, table

pytestmark = pytest.mark.slow


def drafted(top, frame, like=None):
    """`init`'s draft with its marks filled in, on few folds."""
    bench = Bench(top)
    bench.plan.parent.mkdir()
    bench.save(frame)
    Study.init(bench.data, target="y", out=bench.plan, like=like)
    text = re.sub(r"min_gain: <TODO.*>", "min_gain: 0.02", bench.plan.read_text("utf-8"))
    bench.plan.write_text(re.sub(r"<TODO.*>", "It fits the study.", text), encoding="utf-8")
    if not like:
        bench.set("splits", {"scheme": "kfold", "folds": 3})
        bench.set("test", {"method": "corrected_t"})
    return bench


def scores(bench):
    bench.study.lock()
    return bench.study.run(jobs=1)


def test_under_f1_the_baseline_gets_a_fitting_threshold_too(tmp_path):
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(400, 4)).round(4), columns=list("abcd"))
    risk = frame.a + random.normal(0, 1.8, 400)
    bench = drafted(tmp_path, frame.assign(y=np.where(risk.rank() > 374, "yes", "no")))
    bench.set("metric", {"primary": "f1", "why": "Both errors count."})
    bench.set("candidate", {"steps": ["tabular", {"svm": {"class_weight": "balanced"}}]})
    result = scores(bench)
    assert result.models["strong"].pooled > 2 * 26 / (400 + 26)  # the F1 of always saying yes
    assert result.verdict != "supported"
    bench.set("selection.threshold", "default")
    assert found(bench.renamed("other"))["fairness.untuned_threshold"].blocks


def test_the_word_baseline_reads_hindi_words_whole(tmp_path):
    """The two classes differ only in their vowel signs."""
    random = np.random.default_rng(0)
    telling = {"yes": ["मीठा", "ताज़ा"], "no": ["मठा", "तेज़"]}
    common = ["खाना", "बहुत", "था", "और", "सेवा", "आज", "कल", "रोटी", "दाल", "चावल", "पानी"]
    labels = np.resize(["yes", "no"], 90)
    words = ([*random.choice(common, 8), random.choice(telling[y])] for y in labels)
    texts = [" ".join(random.permutation(each)) for each in words]
    result = scores(drafted(tmp_path, pd.DataFrame({"text": texts, "y": labels})))
    assert result.models["strong"].mean == 1


def test_the_linear_baseline_is_penalised_enough_for_a_wide_table(tmp_path):
    features, target = make_regression(150, 80, n_informative=20, noise=250, random_state=0)
    bench = drafted(tmp_path, pd.DataFrame(features).add_prefix("x").assign(y=target))
    assert "fairness.unequal_budgets" not in found(bench)
    bench.set("candidate", {"steps": ["tabular", "ridge"], "tune": {"ridge.alpha": [0.1, 1, 10]}})
    bench.set("metric", {"primary": "r2", "why": "It is usual."})
    models = scores(bench).models
    assert models["candidate"].mean < 0 < models["strong"].mean


def test_a_drafted_forest_on_a_holdout_has_seeds(tmp_path):
    bench = drafted(tmp_path, table(), like="holdout")
    assert bench.values()["candidate"]["seeds"] == [1, 2, 3, 4, 5]
    assert "design.one_seed" not in found(bench)


@pytest.mark.parametrize(("learner", "random"), [("MLPClassifier", True), ("SVC", False)])
def test_a_random_learner_in_own_code_needs_seeds(tmp_path, learner, random):
    own = {"code": "models.py:build", "features": ["a"]}
    bench = Bench.create(tmp_path, candidate=own, splits={"scheme": "holdout"})
    module = "neural_network" if random else "svm"
    bench.code.write_text(
        f"from sklearn.{module} import {learner}\n\ndef build():\n    return {learner}()\n"
    )
    assert ("design.one_seed" in found(bench)) == random
