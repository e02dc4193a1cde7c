"""Nothing in a plan is signed without being on its page."""

import copy

import pytest

from planner.catalogue.table import STEPS
from planner.core.wording import WORDING
from planner.core.wording.page import EDITION
from planner.data.group_example import group_example
from planner.plan.schema import Plan
from planner.record.lock import Lock, LockContent, LockedEvaluation
from planner.report.packet_page import page_text
from tests.study.studies import Bench
from tests.study.test_deviations import BASE, CHANGES
from tests.support import plan_values

TUNED = {"candidate.tune": {"logistic_regression.C": [1, 2]}}
# What a key needs beside it before it means anything.
IN_USE = {
    "selection.inner_folds": TUNED,
    "splits.validation_size": TUNED,
    "metric.name": {"metric.primary": "own", "metric.code": "own.py:score"},
    "metric.season": {"metric.primary": "mase"},
    "test.resamples": {"test.method": "bootstrap"},
    "test.across": {"hypotheses": {"second": {"question": "And now?", "seed": 2}}},
    "success.slices_judged_by": {"success.max_slice_drop": 0.1},
    "success.min_slice_cases": {"success.max_slice_drop": 0.1},
}
# Required where they apply, or with one value only, so that there is nothing to compare with.
BY_VALUE = (".files.train", ".files.test", ".column", ".code", ".order_by", ".search.method")


class InMemory(Bench):
    def values(self):
        return copy.deepcopy(self.held)

    def write(self, values):
        self.held = values


def page(changes):
    draft = InMemory(None)
    draft.write(plan_values(**BASE))
    for field, value in changes.items():
        draft.set(field, value)
    plan = Plan.model_validate(draft.held)
    content = LockContent(rules=2, wording=EDITION, version=1, plan=plan, evaluations={})
    keys = Lock("sha256:" + "0" * 64, content, b"", 2).experiment.evaluations
    content = content.model_copy(update={"evaluations": dict.fromkeys(keys, LockedEvaluation())})
    return page_text(Lock("sha256:" + "0" * 64, content, b"", 2), None)


# A reason under `accept` stands beside its warning, and these plans have not been checked.
@pytest.mark.parametrize("field", [field for field in CHANGES if field != "accept"])
def test_a_change_to_any_key_shows_on_the_page(field):
    value, others = CHANGES[field] if isinstance(CHANGES[field], tuple) else (CHANGES[field], {})
    others = others | IN_USE.get(field, {})
    changed = page(others | {field: value})
    if field.endswith(BY_VALUE):
        assert str(value) in changed.lower()
    else:
        assert changed != page(others if _is_a_plan(others) else {})


def _is_a_plan(changes):
    try:
        return bool(page(changes))
    except (ValueError, KeyError, AssertionError):
        return False


def test_a_further_key_is_a_sentence_that_says_where_it_holds():
    assert "Also" not in page({})
    further = {"second": {"question": "And now?", "data": {"missing": ["NA", "?"]}}}
    shown = page({"data.categorical": ["b"], "hypotheses": further}).partition("Also")[2]
    assert " ".join(shown.partition("\n\n")[0].split()) == (
        "The values of b are categories. "
        'In hypothesis "second": Cells that read "?" and "NA" count as missing.'
    )


def test_the_page_says_what_every_step_does():
    assert [name for name in STEPS if f"step.{name}" not in WORDING] == []
    steps = ["tabular", {"pca": {"n_components": 2}}, "svm"]
    shown = " ".join(page({"candidate.steps": steps, "candidate.tune": {"svm.C": [1, 9]}}).split())
    assert (
        "support vector machine, after the standard preparation, then reducing the features to "
        "principal components (components = 2). Grid search of 2 settings: inverse penalty C = 1 "
        "or 9."
    ) in shown


def test_a_corrected_alpha_is_explained_before_it_is_used():
    shown = page({"hypotheses": {"second": {"question": "And now?", "seed": 2}}})
    assert 0 < shown.index("0.05 / 2") < shown.index("0.025")


@pytest.mark.parametrize(
    ("cells", "pattern", "example"),
    [
        (["P017-2", "P480-1"], r"P\d+", ("P123-1", "P123")),
        (["phon_R01_S07_1", "phon_R01_S50_6"], r"_(S\d+)", ("phon_R12_S12_1", "S12")),
        (["Ånna visit 2", "Bo visit 1"], r"^\w+", ("Xxxx visit 1", "Xxxx")),
    ],
)
def test_the_example_of_a_group_gives_no_real_id_away(cells, pattern, example):
    assert group_example(cells, pattern) == example
