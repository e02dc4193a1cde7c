"""Each metric of items gives what the field's own library gives."""

import jiwer
import numpy as np
import pytest
import pytrec_eval
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from seqeval.metrics import f1_score
from seqeval.metrics.sequence_labeling import get_entities

from planner.core.errors import PlanError
from planner.measures.items.counts import UnfitError
from planner.measures.items.spans import spans_of
from planner.measures.measure import resolve
from planner.measures.table import METRICS
from planner.plan.schema import Metric
from planner.targets import target_of

WORDS = st.sampled_from(["the", "The", "cat", "sat", "on", "mat.", "a", "3,5", "it's", "(dog)"])
TEXT = st.lists(WORDS, max_size=9).map(" ".join)
FILLED = st.lists(WORDS, min_size=1, max_size=9).map(" ".join)
PAIRS = st.lists(st.tuples(FILLED, TEXT), min_size=1, max_size=6)


def counter_for(name, references, **keys):
    counting, spec = METRICS[name].counting, Metric(primary=name, why="x", **keys)
    read = [counting.read_reference(each) for each in references]
    return counting, spec, read, counting.counter(read, spec)


def score(name, references, outputs, **keys):
    counting, spec, read, counter = counter_for(name, references, **keys)
    pairs = zip(read, outputs, strict=True)
    counts = [counter.count(ref, counting.read_output(output, ref)) for ref, output in pairs]
    return resolve(name, spec, None).tally_of_counts(np.array(counts, float)).score()


@given(PAIRS)
def test_bleu_and_chrf_are_sacrebleus(pairs):
    references, outputs = map(list, zip(*pairs, strict=True))
    for name, theirs in (("bleu", sacrebleu.corpus_bleu), ("chrf", sacrebleu.corpus_chrf)):
        expected = theirs(outputs, [references]).score
        assert score(name, references, outputs) == pytest.approx(expected, abs=1e-9)


@given(st.lists(st.tuples(FILLED, st.none() | FILLED, TEXT), min_size=1, max_size=5))
def test_items_may_have_several_references(triples):
    first, second, outputs = map(list, zip(*triples, strict=True))
    references = [[each for each in triple[:2] if each] for triple in triples]
    for name, theirs in (("bleu", sacrebleu.BLEU()), ("chrf", sacrebleu.CHRF())):
        expected = theirs.corpus_score(outputs, [first, second]).score
        assert score(name, references, outputs) == pytest.approx(expected, abs=1e-9)
        signature = counter_for(name, references)[3].signature
        assert signature == f"sacreBLEU {theirs.get_signature()}"


def test_chinese_gets_its_tokeniser_by_itself():
    references, outputs = ["今天天气很好，我们去公园散步。"], ["今天天气不错，我们去公园散步。"]
    expected = sacrebleu.BLEU(trg_lang="zh").corpus_score(outputs, [references]).score
    assert score("bleu", references, outputs) == pytest.approx(expected)
    assert expected > 50


def test_a_quoted_chinese_name_leaves_english_as_it_is():
    references = ["The river 长江 is the longest in all of Asia, and flows into the sea."]
    assert "tok:13a" in counter_for("bleu", references)[3].signature


@pytest.mark.parametrize(
    "text", ["今日はとても良い天気ですね。", "오늘은 날씨가 아주 좋습니다.", "วันนี้อากาศดีมาก"]
)
def test_other_scripts_have_to_state_a_tokeniser(text):
    with pytest.raises(PlanError, match=r"metric\.tokenize"):
        score("bleu", [text], [text])
    assert score("bleu", [text], [text], tokenize="char") == pytest.approx(100)


@given(PAIRS)
def test_rouge_l_is_that_of_rouge_score(pairs):
    expected = np.mean([RougeScorer(["rougeL"]).score(*p)["rougeL"].fmeasure for p in pairs])
    assert score("rouge_l", *zip(*pairs, strict=True)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("reference", "output", "expected"),
    [
        ("Кошка сидит на ковре.", "кошка спит на ковре", 3 / 4),
        ("猫坐在垫子上。", "猫睡在垫子上", 5 / 6),
        ("बिल्ली चटाई पर है।", "बिल्ली घर पर है", 3 / 4),
        ("Grüße aus Köln", "Gru\u0308ße aus Bonn", 2 / 3),
        (["a b c d", "x y"], "x y", 1),
    ],
)
def test_rouge_l_keeps_the_words_of_every_script(reference, output, expected):
    assert score("rouge_l", [reference], [output]) == pytest.approx(expected)


@given(PAIRS)
def test_the_word_error_rate_is_jiwers(pairs):
    references, outputs = map(list, zip(*pairs, strict=True))
    assert score("wer", references, outputs) == pytest.approx(jiwer.wer(references, outputs))


def test_without_spaces_the_error_rate_counts_characters():
    reference, output = "今天天气很好", "今天天汽好"
    assert score("wer", [reference], [output]) == pytest.approx(jiwer.cer(reference, output))


TAG = st.sampled_from(["O", "O", "B-a", "I-a", "B-b-c", "I-b-c", "E-a", "S-a"])


@given(st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=12), min_size=1, max_size=8))
def test_span_f1_is_seqevals(sentences):
    wanted, said = ([[pair[n] for pair in each] for each in sentences] for n in (0, 1))
    for tags in wanted + said:
        assert spans_of(tags) == {(kind, a, b + 1) for kind, a, b in get_entities(tags)}
    found = score("span_f1", wanted, said)
    assert (found or 0) == pytest.approx(f1_score(wanted, said, zero_division=0))


DOCUMENT = st.sampled_from([f"d{n}" for n in range(12)])


@given(
    st.dictionaries(DOCUMENT, st.integers(-1, 3), min_size=1),
    st.dictionaries(DOCUMENT, st.integers(0, 4).map(float), min_size=1),
)
def test_rankings_are_scored_as_by_trec_eval(grades, scores):
    evaluator = pytrec_eval.RelevanceEvaluator({"q": grades}, {"ndcg_cut.5", "recip_rank"})
    expected = evaluator.evaluate({"q": scores})["q"]
    assert score("ndcg", [grades], [scores], k=5) == pytest.approx(expected["ndcg_cut_5"])
    assert score("mrr", [grades], [scores]) == pytest.approx(expected["recip_rank"])


def test_lists_may_be_written_as_a_table_holds_them():
    assert score("mrr", ['{"7": 1}'], ["[3, 7]"]) == 0.5
    assert score("mrr", [["d7"]], [str(np.array(["d3", "d7"]))]) == 0.5
    assert score("mrr", [[3]], [str(np.array([3, 70]))]) == 1
    assert score("mrr", [[7]], ["3, 5 7"]) == pytest.approx(1 / 3)
    assert score("span_f1", ["['B-a', 'I-a', 'O']"], ["B-a I-a O"]) == 1


@pytest.mark.parametrize(
    ("reference", "output", "right"),
    [
        ("Paris", " Paris\n", True),
        ("Paris", "paris", False),
        ("é", "e\u0301", True),
        ("1881", 1881, True),
        (0.5, "0.50", True),
        ("007", "7", False),
        (10**20, 10**20 + 1, False),
        (True, "True", True),
        (1, True, False),
        (["Paris", "paris"], "paris", True),
        ([1, 2], [2, 1], False),
        ("[1, 2]", "1", False),
        ([1, 2], "[1, 2]", True),
        ({"a": [1], "b": "x"}, {"b": "x", "a": [1.0]}, True),
        ("null", None, False),
    ],
)
def test_exact_match(reference, output, right):
    assert score("exact_match", [reference], [output]) == right


@pytest.mark.parametrize(
    ("name", "reference", "worst"),
    [("bleu", "a b c d", 0), ("wer", "a b", 1), ("span_f1", ["B-a"], 0), ("mrr", ["d"], 0)],
)
def test_no_answer_scores_as_an_empty_one(name, reference, worst):
    assert score(name, [reference], [None]) == score(name, [reference], [""]) == worst


@pytest.mark.parametrize(
    ("name", "reference", "output", "fault"),
    [
        ("span_f1", ["O", "B-a"], ["O"], "has 1 tags, where the reference has 2"),
        ("span_f1", ["NOUN"], ["O"], "no tag such as"),
        ("mrr", ["d1"], ["d2", "d2", "d1"], "lists a document twice"),
        ("mrr", {}, ["d1"], "judges no document"),
        ("bleu", "a b", {"text": "a b"}, "is a mapping, and no text"),
    ],
)
def test_what_a_metric_cannot_read_is_refused(name, reference, output, fault):
    with pytest.raises(UnfitError, match=fault):
        score(name, [reference], [output])


def test_the_target_and_the_metrics_agree_on_which_is_a_mean():
    for name in (name for name, each in METRICS.items() if each.counting):
        measure = resolve(name, Metric(primary=name, why="x"), None)
        assert target_of("items").is_mean(name, has_total=False) == measure.is_mean_of_items
