"""A run under format 1's rules verifies as it was, with a note on what today's would say."""

from functools import partial

import numpy as np
import pytest

from planner import Study
from planner.core.rules import Rules
from planner.record.store import Record
from planner.study.locking.preparing import prepare
from tests.released.stored import EXPECTED, copy_of
from tests.study.studies import Bench, table
from tests.study.test_false_support import LIGHTGBM, REGRESSION, with_code


def notes_on(name, top):
    result = Study(copy_of(name, top)).verify()
    assert result.verdict == EXPECTED[name]["verify"]["verdict"]
    assert all(note in result.text for note in result.todays_rules)
    return " ".join(result.todays_rules)


def test_copied_repeats_get_the_p_value_of_one(tmp_path):
    from scipy import stats

    models = EXPECTED["four-groups/study"]["result"]["models"]
    gains = np.subtract(models["candidate"]["folds"], models["strong"]["folds"])[:4]
    p = 2 * stats.t.sf(abs(gains.mean()) / np.sqrt(gains.var(ddof=1) * (1 / 4 + 1 / 3)), 3)
    assert f"count each split once, which gives p = {p:.3f}" in notes_on(
        "four-groups/study", tmp_path
    )


def test_a_threshold_on_margins_is_named(tmp_path):
    assert "would stop this run" in notes_on("threshold-on-margin/study", tmp_path)


def test_a_sound_study_gets_no_note(tmp_path):
    assert not notes_on("many-classes/study", tmp_path)


@pytest.fixture
def older(monkeypatch):
    monkeypatch.setattr(Record, "rules", Rules(1))
    monkeypatch.setattr("planner.study.commands.lock.prepare", partial(prepare, rules=Rules(1)))

    def notes(bench):
        bench.study.lock()
        bench.study.run(jobs=1)
        return " ".join(bench.study.verify().todays_rules)

    return notes


@pytest.mark.parametrize("shuffled", [False, True])
def test_time_rows_out_of_order_are_named(tmp_path, older, shuffled):
    baselines = {"trivial": "mean", "strong": {"steps": ["tabular", "ridge"]}}
    splits, knn = {"scheme": "time", "order_by": "day", "folds": 2}, {"steps": ["tabular", "knn"]}
    bench = Bench.create(tmp_path, splits=splits, candidate=knn, baselines=baselines, **REGRESSION)
    rows = table().assign(day=range(90), y=lambda each: each.a + each.b * each.c)
    bench.save(rows[::-1] if shuffled else rows)
    assert ("is not that of day" in older(bench)) == shuffled


@pytest.mark.slow
def test_unchecked_keys_are_named(tmp_path, older):
    pytest.importorskip("lightgbm")
    bench = with_code(tmp_path, LIGHTGBM, {"tune": {"num_leafs": [2, 8]}})
    assert "nothing checked the tuned keys: num_leafs" in older(bench)
