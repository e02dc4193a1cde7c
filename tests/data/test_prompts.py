"""Prompts are told from files that may hold rows."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner.data.prompts import is_prompt, quotes_rows

REVIEWS = st.lists(
    st.lists(st.text("abcdéü漢", min_size=3, max_size=9), min_size=5, max_size=30).map(" ".join),
    min_size=1,
    max_size=20,
    unique_by=lambda review: review[:40],
)


@pytest.mark.parametrize(
    "text",
    [
        "Translate:",
        "Answer with one word.\nSay yes, no or maybe.",
        "{text}\nLabel:",
        "请判断这条评论是正面还是负面。\n只回答一个词。",
        "You are a judge, so be fair.\nRead it, and think.\nThen answer, in one word.",
    ],
)
def test_ordinary_prompts_are_prompts(text):
    assert is_prompt("ask.txt", text, read_by_code=False)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("prompts/examples.csv", "It is a kettle. -> neutral"),
        ("prompts/examples.txt", "It is a kettle.\tneutral\nIt broke at once.\tnegative"),
        ("prompts/examples.txt", '{"text": "It is a kettle."}\n{"text": "It broke at once."}'),
        ("prompts/ids.txt", "P-001\nP-002"),
        ("notes.json", '[{"note": "She was seen at home."}]'),
    ],
)
def test_tables_and_lists_are_not(path, text):
    assert not is_prompt(path, text, read_by_code=False)


@given(REVIEWS, st.integers(0, 19), st.sampled_from([" ", "\n", "\r\n  "]))
def test_a_quoted_row_is_found_however_it_is_wrapped(reviews, row, gap):
    table = pd.DataFrame({"review": reviews})
    example = reviews[row % len(reviews)].replace(" ", gap)
    assert quotes_rows(f"For example: {example}\n{{review}}", table, ())
    assert not quotes_rows("Say whether it is kind.\n{review}", table, ())


def test_classes_and_common_answers_may_stand_in_a_prompt():
    table = pd.DataFrame(
        {"truth": ["strongly disagree"] + ["agree"] * 59, "said": ["I cannot tell you that"] * 60}
    )
    text = "Say agree or strongly disagree, or else: I cannot tell you that"
    assert not quotes_rows(text, table, ("agree", "strongly disagree"))
