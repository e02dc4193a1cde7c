"""The chapter's words for names, amounts and lists."""

from collections import Counter
from types import SimpleNamespace

import pytest

from planner.core.message import formal, say
from planner.core.words import capital_name
from planner.report.chapter.secondary import _settings
from planner.report.chapter.writer import Writer


@pytest.mark.parametrize(
    ("metric", "opening"), [("Cohen's kappa", "Cohen's kappa of A"), ("MAE", "the MAE of A")]
)
def test_a_possessive_takes_no_article(metric, opening):
    said = say("finding.superiority.met", metric=metric, ours="A", theirs="B", better="higher")
    assert formal(said).startswith(opening)


def test_a_name_keeps_its_own_spelling():
    names = ("chrF", "nDCG@10", "x0: over 0", "macro F1", "top-3 accuracy")
    assert list(map(capital_name, names)) == [*names[:3], "Macro F1", "Top-3 accuracy"]


@pytest.mark.parametrize(
    ("printed", "points"),
    [("0.210", "21.0"), ("0.5", "50"), ("−0.05", "−5"), ("0.0004", "0.04"), ("0", "0")],
)
def test_a_share_keeps_its_precision_in_percentage_points(printed, points):
    writer = SimpleNamespace(is_proportion=True)
    assert Writer.in_units(writer, printed) == f"{points} percentage points"


def test_no_value_is_singled_out_from_a_tie():
    assert _settings(Counter("11123")) == "to 1 in three of the five folds"
    assert _settings(Counter("11223")) == "to each of 1 and 2 in two of the five folds"
    assert _settings(Counter("12345")) == "to five different values over the five folds"
