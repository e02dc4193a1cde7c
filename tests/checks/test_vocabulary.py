import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from tests.study.studies import Bench, found


def with_texts(top, step, tune=None):
    """Every text has a word three times, two words twice, and a few rare ones."""
    rng = np.random.default_rng(0)
    rare = (" ".join(f"w{n}" for n in rng.integers(0, 150, 4)) for _ in range(60))
    texts = [f"aa aa aa bb bb cc cc {words}" for words in rare]
    bench = Bench.create(
        top, candidate={"steps": [step, "logistic_regression"], "tune": tune or {}}
    )
    bench.save(pd.DataFrame({"text": texts, "y": ["yes", "no"] * 30}))
    return bench


@pytest.mark.parametrize(
    ("step", "tune", "tied"),
    [
        ({"tfidf": {"max_features": 2}}, None, True),
        ({"tfidf": {"max_features": 1}}, None, False),
        ({"counts": {"max_features": 1, "binary": True}}, None, True),
        ({"tfidf": {"max_features": 3}}, None, False),
        ({"tfidf": {"max_features": 2, "stop_words": ["cc"]}}, None, False),
        ({"tfidf": {"max_features": 5000}}, None, False),
        ("tfidf", {"tfidf.max_features": [None, 3, 2]}, True),
    ],
)
def test_ties_at_the_cut(tmp_path, step, tune, tied):
    assert ("model.tied_terms" in found(with_texts(tmp_path, step, tune))) == tied


def test_the_advised_min_df_keeps_about_as_many_terms(tmp_path):
    bench = with_texts(tmp_path, {"tfidf": {"max_features": 45}})
    assert "min_df: 2," in found(bench)["model.tied_terms"].fix
    texts = pd.read_csv(bench.data).text[:40]
    sizes = [len(CountVectorizer(min_df=n).fit(texts).vocabulary_) for n in (1, 2, 3)]
    assert np.abs(np.array(sizes) - 45).argmin() == 1
