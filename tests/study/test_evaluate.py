"""What every command that fits relies on."""

from dataclasses import replace

import numpy as np
import pytest

from planner.core.digests import file_digest
from planner.core.predictions import ModelPredictions, Observations
from planner.execute.predict import predict
from planner.record import tables
from tests.execute.studies import make_study
from tests.study.studies import Bench

TUNED = {"steps": ["tabular", "decision_tree"], "tune": {"decision_tree.max_depth": [1, 2, 4]}}


def test_a_search_alone_chooses_as_a_run_does_and_fits_no_outer_split():
    study = make_study(candidate=TUNED)
    job = study.job()
    job = replace(job, models=job.models[:1])
    (whole,), (search,) = (predict([replace(job, search_only=s)], workers=1) for s in (False, True))
    ran, searched = whole.logs["candidate"], search.logs["candidate"]
    assert searched.choices == ran.choices
    assert searched.fits == ran.fits - len(study.folds.outer)
    assert search.predictions["candidate"].by_fold == ()


def test_seeds_keep_their_order_and_their_own_predictions_when_stored():
    study = make_study(candidate={"steps": ["tabular", "decision_tree"], "seeds": [7, 0, 3]})
    observations = Observations(study.dataset.target, study.dataset.kind)
    made = study.run().predictions["candidate"].on_folds(slice(len(study.folds.outer)))
    # The scores are made to differ by seed, whether or not the trees do.
    by_seed = {
        seed: tuple(replace(fold, scores=np.full(len(fold.rows), seed / 10)) for fold in folds)
        for seed, folds in made.by_seed.items()
    }
    stored = tables.encode_predictions(
        {"candidate": ModelPredictions(by_seed)}, observations, study.folds
    )
    again = tables.decode_predictions(stored, observations)["candidate"]
    assert list(again.by_seed) == [7, 0, 3]
    for seed, folds in by_seed.items():
        assert all(was.equals(now) for was, now in zip(folds, again.by_seed[seed], strict=True))


@pytest.mark.slow
def test_an_exploration_is_known_by_its_stored_draft(tmp_path):
    result = Bench.create(tmp_path).study.explore(all_rows=True, jobs=1)
    assert result.lock == file_digest(result.report.with_name("plan.yaml"))
