"""Some findings block only where they decide the verdict, and are advice elsewhere."""

import numpy as np
import pytest

from tests.study.studies import Bench, found, table

ROWS = 300
OTHER_TARGET = {
    "question": "And the site?",
    "data": {"target": "site", "positive": "north"},
}


def finding(tmp_path, code, frame, **sections):
    bench = Bench.create(tmp_path, **sections)
    bench.save(frame)
    return found(bench)[code]


@pytest.mark.parametrize("in_batches", [True, False])
def test_an_id_blocks_where_cases_were_numbered_in_batches_of_one_class(tmp_path, in_batches):
    frame = table(ROWS).assign(id=np.arange(ROWS))
    if in_batches:
        frame["y"] = np.where(frame.id // 30 % 2, "yes", "no")
    shuffled = frame.sample(frac=1, random_state=0)
    assert finding(tmp_path, "leakage.identifier", shuffled).blocks == in_batches


@pytest.mark.parametrize("judged", [True, False])
def test_a_slice_without_a_score_blocks_where_the_verdict_needs_it(tmp_path, judged):
    frame = table(ROWS)
    frame.loc[frame.site == "south", "y"] = "no"
    sections = {
        "slices": {"site": {"column": "site"}},
        "metric": {"primary": "roc_auc", "why": "Ranks matter."},
        "success": {"min_gain": 0.01} | ({"max_slice_drop": 0.1} if judged else {}),
    }
    assert finding(tmp_path, "slices.unscorable", frame, **sections).blocks == judged


@pytest.mark.parametrize("chosen", [True, False])
def test_another_target_blocks_where_it_became_a_feature_by_default(tmp_path, chosen):
    bench = Bench.create(tmp_path, hypotheses={"site": OTHER_TARGET})
    bench.set("data.features", ["a", "b"])
    bench.set("hypotheses.site.data.features", ["a", "y"] if chosen else None)
    assert found(bench)["hypotheses.target_as_feature"].blocks != chosen


@pytest.mark.parametrize("alone", [True, False])
def test_text_as_categories_blocks_where_the_model_has_nothing_else(tmp_path, alone):
    frame = table(ROWS).assign(
        note=[f"the patient came in on day {n} with pain" for n in range(ROWS)]
    )
    frame = frame[["note", "y"]] if alone else frame
    assert finding(tmp_path, "model.text_as_categories", frame).blocks == alone


@pytest.mark.parametrize(("rows", "blocks"), [(90, False), (ROWS, True)])
def test_a_clean_cut_blocks_where_there_are_too_many_rows_for_luck(tmp_path, rows, blocks):
    frame = table(rows)
    frame["y"] = np.where(frame.a + frame.b > 0, "yes", "no")
    assert finding(tmp_path, "leakage.combination", frame).blocks == blocks


def test_a_margin_in_points_blocks(tmp_path):
    sections = {
        "metric": {"primary": "mcc", "why": "It weighs both classes."},
        "success": {"claim": "non_inferiority", "margin": 1},
    }
    assert finding(tmp_path, "success.large_amount", table(ROWS), **sections).blocks
