import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner.core.descriptions import SliceCount
from planner.core.folds import Folds, OuterFold, Split
from planner.core.predictions import FoldPrediction, ModelPredictions, Observations, Slicing
from planner.record import tables
from tests.support import kind_with

SEEDS = st.integers(0, 10_000)


def random_folds(rng, rows, inner):
    def split():
        return Split(rng.permutation(np.arange(rows) % 3).astype(np.uint8))

    return Folds(
        tuple(OuterFold(n // 2, split(), tuple(split() for _ in range(inner))) for n in range(4))
    )


def random_cases(rng, rows, classes):
    truth = rng.integers(classes, size=rows) if classes else rng.normal(size=rows) * 1e-7
    slicing = Slicing("size", ("small", "large", "empty"), rng.integers(2, size=rows))
    return Observations(truth, kind_with("abc"[:classes]), rng.integers(4, size=rows), (slicing,))


@given(SEEDS, st.integers(0, 2))
def test_folds_come_back_exactly(seed, inner):
    folds = random_folds(np.random.default_rng(seed), 11, inner)
    again = tables.decode_folds(tables.encode_folds(folds))
    for was, now in zip(folds.outer, again.outer, strict=True):
        assert was.repeat == now.repeat
        for first, second in zip((was.split, *was.inner), (now.split, *now.inner), strict=True):
            assert np.array_equal(first.roles, second.roles)


@given(SEEDS, st.sampled_from([0, 2, 3]))
def test_cases_come_back_exactly(seed, classes):
    observations = random_cases(np.random.default_rng(seed), 9, classes)
    counts = [SliceCount("size", label, 0) for label in observations.slicings[0].labels]
    lock = SimpleNamespace(folds=SimpleNamespace(slices=counts))
    again = tables.decode_observations(
        tables.encode_observations(observations), lock, observations.kind
    )
    assert np.array_equal(again.truth, observations.truth)
    assert np.array_equal(again.groups, observations.groups)
    assert again.slicings[0].labels == observations.slicings[0].labels
    assert np.array_equal(again.slicings[0].codes, observations.slicings[0].codes)


@given(SEEDS, st.sampled_from([0, 2, 3]))
def test_predictions_come_back_bit_for_bit_and_pandas_reads_them(seed, classes):
    rng = np.random.default_rng(seed)
    folds, observations = random_folds(rng, 12, 0), random_cases(rng, 12, classes)

    def made(fold, scored, probabilistic=True):
        rows = fold.split.test
        shape = (len(rows), classes) if classes > 2 else len(rows)
        scores = rng.random(shape) if scored and classes else None
        return FoldPrediction(
            rows, rng.permutation(observations.truth[rows]), scores, probabilistic
        )

    predictions = {
        "candidate": ModelPredictions.unseeded(made(fold, True) for fold in folds.outer),
        "strong": ModelPredictions.unseeded(made(fold, True, not classes) for fold in folds.outer),
        "a_key_of_16_byte": ModelPredictions.unseeded(made(fold, True) for fold in folds.outer),
        "a_key_of_16_bytes_and_more_ü#": ModelPredictions.unseeded(
            made(fold, True) for fold in folds.outer
        ),
        "baseline_12": ModelPredictions.unseeded(made(fold, False) for fold in folds.outer),
    }
    stored = tables.encode_predictions(predictions, observations, folds)
    again = tables.decode_predictions(stored, observations)
    assert list(again) == list(predictions)
    for model, per_fold in predictions.items():
        for was, now in zip(per_fold.first_seed, again[model].first_seed, strict=True):
            np.testing.assert_equal(vars(now), vars(was))
    assert tables.truth_matches(stored, observations)
    assert pd.read_csv(io.BytesIO(stored)).groupby("model").size().tolist() == [16] * 5


def test_the_lines_of_two_models_may_not_be_mixed():
    observations = Observations(np.zeros(3), kind_with(()))
    lines = [f"{model},1,1,{row},0.0,0.0,0\n" for row, model in enumerate("aba")]
    with pytest.raises(ValueError, match="mixed"):
        tables.decode_predictions("".join(["header\n", *lines]).encode(), observations)
