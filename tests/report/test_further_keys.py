"""Nothing in a plan is signed without being on its page."""

import copy

import pytest

from planner.plan.schema import Plan
from planner.record.lock import Lock, LockContent, LockedEvaluation
from planner.report.render import page_text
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
    content = LockContent(rules=2, version=1, plan=Plan.model_validate(draft.held), evaluations={})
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


def test_a_key_with_no_sentence_stands_as_it_was_written():
    assert "Further keys" not in page({})
    further = {"second": {"question": "And now?", "data": {"missing": ["NA"]}}}
    shown = page({"data.categorical": ["b"], "hypotheses": further}).partition("Further keys")[2]
    assert [line.strip() for line in shown.partition("\n\n")[0].splitlines()] == [
        'data.categorical: ["b"]',
        'hypotheses.second.data.missing: ["NA"]',
    ]
