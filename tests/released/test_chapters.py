"""Whole chapters, word for word. UPDATE_SNAPSHOTS=1 rewrites the snapshots."""

import re
import runpy
import shutil
from collections import Counter
from pathlib import Path

import pytest
import yaml

from planner import Study
from tests.released.terminal import assert_snapshot, steady
from tests.support import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("released_versions", "in_empty_folder")]

QUICK = {"test.method": "corrected_t"}
UNDESCRIBED = {f"data.{key}": None for key in ("description", "row_noun", "group_noun")}
OTHER_DESIGN = {
    "question": "Does the kernel also rank the classes better on a single held-out part?",
    "splits": {"scheme": "holdout", "test_size": 0.4},
    "metric": {"primary": "roc_auc", "why": "Cases are ranked."},
}
OTHER_CLAIM = {
    "question": "Are the kernel and logistic regression equivalent?",
    "success": {"claim": "equivalence", "margin": 0.05},
}
BANDS = {"x0": {"column": "x0", "cuts": [0]}}
RANKED = {"metric.primary": "roc_auc", "metric.why": "Cases are ranked."}

GENERATED = {"items": "translations", "multi-label": "articles", "survival": "follow_up"}

# Each kind has an example plan, the keys that are set in it, and any that change after a first run.
KINDS = {
    "plain": ("regression", {"splits.repeats": 1, **QUICK}, {}),
    "several-questions": ("several-questions", {"splits.repeats": 1}, {}),
    "several-designs": (
        "several-questions",
        {"splits.repeats": 1, **RANKED, "hypotheses.held_out": OTHER_DESIGN},
        {},
    ),
    "several-claims": (
        "several-questions",
        {"splits.repeats": 1, "slices": BANDS, "hypotheses": {"same": OTHER_CLAIM}},
        {},
    ),
    "many-classes": ("many-classes", {"metric.secondary": ["roc_auc"], **QUICK}, {}),
    "many-datasets": ("many-datasets", {"splits.folds": 3}, {}),
    "grouped": ("grouped", {"splits.repeats": 1, "splits.folds": 3}, {}),
    "time": ("time", {}, {}),
    "forecast": ("forecast", {}, {}),
    "multi-label": ("multi-label", {"splits.folds": 3, "splits.repeats": 1}, {}),
    "survival": ("survival", {"splits.folds": 3, "splits.repeats": 1}, {}),
    "items": ("items", {}, {}),
    "deviated": (
        "grouped",
        {"splits.repeats": 1, **QUICK, **UNDESCRIBED},
        {"metric.primary": "accuracy"},
    ),
}


def change(plan, keys):
    values = yaml.safe_load(plan.read_text("utf-8").replace("positive: yes", "positive: 'yes'"))
    for field, value in keys.items():
        *sections, key = field.split(".")
        holder = values
        for section in sections:
            holder = holder.setdefault(section, {})
        holder[key] = value
    plan.write_text(yaml.safe_dump(values, sort_keys=False), "utf-8")


def finished(example, keys):
    shutil.copytree(ROOT / "plans", "plans")
    if example in GENERATED:
        runpy.run_path("plans/data/generate.py")["write"](GENERATED[example])
    change(plan := Path(f"plans/{example}.yaml"), keys)
    study = Study(plan)
    study.lock()
    study.run(jobs=1)
    return study, plan


def chapter_of(study):
    return study.report(part="chapter", out="chapter.md").path.read_text("utf-8")


def repeated_sentences(chapter):
    """Find the sentences of more than twelve words that occur twice, in prose or in captions."""
    body = chapter.partition("## References")[0]
    lines = (line for line in body.splitlines() if not line.startswith(("|", "![")))
    prose = (re.sub(r"^[#-]+ |\*\*|Question \d+: ", "", line) for line in lines)
    found = Counter(s for line in prose for s in re.split(r"(?<=[.?])”? (?=[A-Z“])", line))
    return [sentence for sentence, n in found.items() if n > 1 and len(sentence.split()) > 12]


def test_a_repeated_sentence_is_found():
    long = "A line joins the scores of the two models on the same test observations."
    text = f"Short. {long}\n\n**Figure 2. Scores.** {long} Short."
    assert repeated_sentences(text) == [long]


@pytest.mark.parametrize("kind", KINDS)
def test_a_chapter_is_as_it_was_and_repeats_itself_nowhere(kind):
    example, keys, later = KINDS[kind]
    if kind == "survival":
        pytest.importorskip("sksurv")
    study, plan = finished(example, keys)
    if later:
        change(plan, later)
        reason, effect = "The clinic chose a threshold.", "The gain will be smaller."
        study.run(jobs=1, deviate=reason, category="new_knowledge", effect=effect)
    chapter = chapter_of(study)
    assert repeated_sentences(chapter) == []
    images = re.findall(r"^!\[(.*\d.*)\]", chapter, re.MULTILINE)
    tables = re.findall(r"(?:^\|.*\n)+", chapter, re.MULTILINE)
    assert len({*images, *tables}) == len(images) + len(tables)
    assert_snapshot(f"chapters/{kind}.md", steady(chapter))


def test_the_authors_words_can_be_added_after_the_run():
    study, plan = finished("time", {})
    change(plan, {"data.unit": "loaves", "data.row_noun": "day/days"})
    study.amend("The chapter needs these words.")
    chapter = chapter_of(study)
    assert "each of which was one day" in chapter and "by at least 2 loaves" in chapter
    assert "The analysis is confirmatory." in chapter

    change(plan, {"data.target": "temperature", "data.unit": "°C"})
    study.amend("Another outcome.")
    assert "°C" not in chapter_of(study)
