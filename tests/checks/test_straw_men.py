"""Comparisons that a threshold, a tokeniser or a seed would decide, and not the models."""

import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from planner.checks.words import is_unspaced, whole_word_pattern
from tests.checks.looking import EVEN, NOISE, ROWS, findings, metric
from tests.data.datasets import dataset_of
from tests.support import compiled, make_plan

RARE = (np.arange(ROWS) % 15 == 0).astype(int)
HOLDOUT = {"scheme": "holdout"}


def models(trivial="stratified", strong=("tabular", "logistic_regression")):
    return {"trivial": trivial, "strong": {"steps": list(strong)}}


def stops(target, splits=None, **sections):
    sections.setdefault("baselines", models())
    found = findings(dataset_of(target, a=NOISE[0]), splits, **sections)
    ours = ("metric.one", "metric.unb", "fairness.untuned_t", "design.one_s")
    return {
        c for c, f in found.items() if c.startswith(ours) and (f.blocks or f.severity == "error")
    }


@pytest.mark.parametrize(
    ("name", "trivial", "target"),
    [
        ("recall", "always_positive", EVEN),
        ("sensitivity", "most_frequent", 1 - RARE),
        ("fnr", "prior", 1 - RARE),
        ("specificity", "most_frequent", RARE),
        ("fpr", "always_negative", EVEN),
        ("recall:no", "most_frequent", RARE),
        ("recall:a", "most_frequent", np.arange(ROWS) % 4 % 3),
        ("specificity:c", "most_frequent", np.arange(ROWS) % 4 % 3),
    ],
)
def test_a_trivial_baseline_with_a_perfect_score_stops_the_lock(name, trivial, target):
    found = findings(dataset_of(target), metric=metric(name), baselines=models(trivial))
    assert found["metric.unbeatable_trivial"].severity == "error"
    assert "balanced_accuracy" in found["metric.unbeatable_trivial"].fix


def test_a_cost_of_nothing_and_a_top_k_of_all_rows_are_perfect_too():
    free = metric("expected_cost", costs={"false_positive": 0, "false_negative": 1})
    assert stops(EVEN, metric=free) == {"metric.one_sided"}
    always = models("always_positive")
    assert stops(EVEN, metric=free, baselines=always) == {"metric.unbeatable_trivial"}
    tested = HOLDOUT | {"test_size": 0.25}
    assert stops(EVEN, tested, metric=metric("recall_at_k", k=100)) == {"metric.unbeatable_trivial"}
    assert not stops(EVEN, tested, metric=metric("recall_at_k", k=99))


@pytest.mark.parametrize(
    ("name", "floor"),
    [
        ("recall", "min_specificity"),
        ("specificity", "min_sensitivity"),
        ("precision", "min_sensitivity"),
    ],
)
def test_a_one_sided_rate_needs_a_floor_on_the_other_side(name, floor):
    assert floor in findings(dataset_of(EVEN), metric=metric(name))["metric.one_sided"].fix
    assert not stops(EVEN, metric=metric(name), selection={"threshold": {floor: 0.9}})
    wrong = "min_sensitivity" if name == "recall" else "min_specificity"
    assert stops(EVEN, metric=metric(name), selection={"threshold": {wrong: 0.9}})


@pytest.mark.parametrize("name", ["f1", "f1_macro", "mcc", "kappa", "balanced_accuracy"])
def test_a_metric_of_decisions_on_a_rare_class_needs_fitting_thresholds(name):
    assert stops(RARE, metric=metric(name)) == {"fairness.untuned_threshold"}
    assert not stops(EVEN, metric=metric(name))
    assert not stops(RARE, metric=metric(name), selection={"threshold": "tuned"})
    weighted = ["tabular", {"logistic_regression": {"class_weight": "balanced"}}]
    candidate = {"steps": weighted}
    assert stops(RARE, metric=metric(name), candidate=candidate)
    assert not stops(
        RARE, metric=metric(name), candidate=candidate, baselines=models(strong=weighted)
    )


def test_uneven_costs_need_fitting_thresholds_on_even_classes():
    costly = metric("expected_cost", costs={"false_positive": 1, "false_negative": 10})
    assert stops(EVEN, metric=costly) == {"fairness.untuned_threshold"}
    assert not stops(EVEN, metric=costly, selection={"threshold": "cost"})


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        *((name, "tuned") for name in ("f1", "balanced_accuracy", "mcc", "recall_macro")),
        *((name, "default") for name in ("accuracy", "f1_micro", "roc_auc", "recall", "nonsense")),
    ],
)
def test_the_threshold_auto_follows_the_metric(name, policy):
    plan = make_plan(metric=metric(name), selection={"threshold": "auto"})
    assert compiled(plan).selection.threshold == policy
    assert compiled(make_plan(metric=metric(name))).selection.threshold == "default"


@pytest.mark.parametrize(
    ("step", "random"),
    [
        ("random_forest", True),
        ("mlp", True),
        ({"calibrated": {"estimator": "sgd"}}, True),
        ({"decision_tree": {"max_features": 1}}, True),
        ({"gradient_boosting": {"subsample": 0.5}}, True),
        ({"hist_gradient_boosting": {"early_stopping": True}}, True),
        ("hist_gradient_boosting", False),
        ({"decision_tree": {"max_features": 1.0}}, False),
        ("svm", False),
    ],
)
def test_a_random_learner_on_one_split_needs_seeds(step, random):
    steps = ["tabular", step]
    assert bool(stops(EVEN, HOLDOUT, candidate={"steps": steps})) == random
    assert bool(stops(EVEN, HOLDOUT, baselines=models(strong=steps))) == random
    assert not stops(EVEN, HOLDOUT, candidate={"steps": steps, "seeds": [1, 2, 3, 4, 5]})
    assert not stops(EVEN, candidate={"steps": steps})


SENTENCES = {
    "Hindi": "खाना बहुत अच्छा था। सेवा न मिली",
    "Bengali": "খাবার খুব ভালো ছিল",
    "Tamil": "உணவு மிகவும் நன்றாக இருந்தது",
    "Sinhala, with a joiner": "ශ්\u200dරී ලංකාව ලස්සනයි",
    "Persian, with a non-joiner": "من می\u200cخواهم کتاب\u200cها",
    "Arabic with vowels": "كَتَبَ الوَلَدُ الدَّرْسَ",
    "Hebrew with points": "שָׁלוֹם עוֹלָם",
    "Yoruba": "ẹ̀kọ́ dára púpọ̀",
    "decomposed Vietnamese": unicodedata.normalize("NFD", "món ăn rất ngon"),
    "segmented Chinese": "我 很 喜欢 这 家 餐厅",
}


@pytest.mark.parametrize("sentence", SENTENCES.values(), ids=SENTENCES)
def test_the_suggested_pattern_keeps_words_whole(sentence):
    words = sentence.replace("।", "").split()
    assert CountVectorizer().build_analyzer()(sentence) != words
    assert not is_unspaced(sentence)
    pattern = whole_word_pattern(sentence)
    assert CountVectorizer(token_pattern=pattern).build_analyzer()(sentence) == words


@pytest.mark.parametrize(
    "text", ["a good meal, i think ❤\ufe0f", "très bon café", "это хорошо и вкусно"]
)
def test_other_texts_keep_the_default_pattern(text):
    assert whole_word_pattern(text) is None


MARKS = [chr(code) for code in range(0x300, 0x12000) if unicodedata.category(chr(code))[0] == "M"]


@pytest.mark.slow
@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text(MARKS, min_size=1, max_size=1), min_size=1, max_size=5))
def test_no_mark_of_any_script_cuts_a_word(marks):
    words = [f"क{mark}ख" for mark in marks]
    text = ", ".join(words)
    assert re.findall(whole_word_pattern(text), text) == words


def test_a_hand_written_word_baseline_on_hindi_is_stopped_until_it_has_the_pattern():
    dataset = dataset_of(EVEN, text=[SENTENCES["Hindi"]] * ROWS, kinds={"text": "text"})
    letters = {"steps": [{"tfidf": {"analyzer": "char"}}, "ridge"]}
    cut = findings(dataset, candidate=letters, baselines=models(strong=["tfidf", "ridge"]))
    assert cut["fairness.cut_words"].blocks
    whole = [{"tfidf": {"token_pattern": cut["fairness.cut_words"].fix.split("'")[1]}}, "ridge"]
    assert "fairness.cut_words" not in findings(
        dataset, candidate=letters, baselines=models(strong=whole)
    )
