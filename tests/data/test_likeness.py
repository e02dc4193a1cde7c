"""A cleaned copy of a table is asked about, and a new sample is not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner import InputError
from tests.data.samples import CLEANINGS, SOURCES, asked_about, matcher, patients
from tests.data.test_sketch import published
from tests.study.studies import Bench, found

EVERYDAY = [name for name in CLEANINGS if "rounded" in name]


@pytest.mark.parametrize("cleaning", EVERYDAY)
@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes"])
def test_a_published_table_is_asked_about_after_several_cleanings_at_once(name, cleaning):
    assert asked_about(published(name), CLEANINGS[cleaning](published(name)))


@given(st.sampled_from(list(SOURCES)), st.integers(0, 2**32 - 1), st.integers(60, 600))
def test_a_new_sample_from_the_same_source_is_not(source, seed, rows):
    rng = np.random.default_rng(seed)
    assert not asked_about(SOURCES[source](rng, rows), SOURCES[source](rng, rows))


def test_a_measured_target_gives_its_rows_away_when_all_features_are_new():
    frame = SOURCES["prices"](np.random.default_rng(0), 300)
    shuffled = frame.sample(frac=0.9, random_state=0)
    assert asked_about(frame, CLEANINGS["new embeddings, labels in their order"](shuffled))


def test_the_same_rows_with_an_unrelated_target_are_not_asked_about():
    frame = patients(rng := np.random.default_rng(0), 300)
    assert not asked_about(frame, frame.assign(y=rng.permutation(frame.y)))


def test_the_terms_are_averages_of_cosines_over_ranks():
    frame = SOURCES["measurements"](np.random.default_rng(0), 200).assign(a=np.arange(200) / 7)
    commonest = (frame.y == frame.y.mode()[0]).to_numpy(float)
    score, place = (commonest - commonest.mean()) / commonest.std(), (np.arange(200) + 0.5) / 200
    by_hand = [np.mean(score * np.sqrt(2) * np.cos(np.pi * k * place)) for k in range(1, 9)]
    assert matcher(frame).likeness.profile.terms[0, 0] == pytest.approx(by_hand, abs=2e-4)


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["first", "elsewhere"])
def test_a_new_plan_on_a_cleaned_table_is_stopped_until_it_answers(tmp_path, folder):
    frame = patients(np.random.default_rng(0), 200).rename(columns={"age": "a", "sugar": "b"})
    first = Bench.create(tmp_path / "first")
    first.save(frame)
    first.study.lock()
    first.study.run(jobs=1)

    second = Bench.create(tmp_path / folder, name="again")
    second.save(CLEANINGS["no outliers, imputed, standardised, rounded and shuffled"](frame))
    assert found(second)["history.similar_rows"].blocks
    with pytest.raises(InputError, match='cleaned copy of the table that the study "study" scored'):
        second.study.lock()

    admitted = second.copy_to(tmp_path / "admitted")
    second.set("accept", {"history.similar_rows": "These are next year's patients."})
    second.study.lock()
    second.set("reproducibility.notes", "A new laptop.")
    second.study.amend("A note.")
    assert "These are next year's patients." in " ".join(second.study.run(jobs=1).text.split())
    admitted.set("data.saw_results", True)
    assert admitted.study.lock().status == "exploratory"
