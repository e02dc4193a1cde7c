"""A student who takes every default gets folds that do not leak, or cannot lock."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner import Study
from planner.core.errors import PlannerError
from planner.plan import yaml_text
from tests.checks import tables
from tests.checks.looking import EVEN, NOISE, ROWS, findings
from tests.checks.tables import drafted, examined, filled_draft, image_blocks, image_folder
from tests.data.datasets import dataset_of

CASES = Path(__file__).parents[1] / "cases"
SEEDS, SIZES = st.integers(0, 10_000), st.integers(200, 500)
A, B, C, D = NOISE[:4]


def rng(seed=0):
    return np.random.default_rng(seed)


def changed(plan, **sections):
    """Merges these keys into the plan's sections."""
    values = yaml_text.load(plan.read_bytes(), "plan").value
    for name, keys in sections.items():
        values[name] = values.get(name, {}) | keys
    plan.write_text(yaml_text.dump(values), "utf-8")
    return plan


def blocks(dataset, splits=None, **sections):
    found = findings(dataset, splits, **sections)
    return {code: str(finding) for code, finding in found.items() if finding.blocks}


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*tables.TWINS, *tables.UNITS, *tables.DRIFT])
@settings(max_examples=4, deadline=None, derandomize=True)
@given(seed=SEEDS, rows=SIZES)
def test_a_draft_for_twins_units_or_drift_is_right_or_blocked(tmp_path_factory, kind, seed, rows):
    outcome = drafted(kind(rng(seed), rows), tmp_path_factory.mktemp("leak"))
    causes = {"leakage.repeated_ids", "leakage.shuffled_dates", "leakage.row_order"}
    assert not outcome.leaks or causes & set(outcome.blocks)


@pytest.mark.parametrize("kind", tables.ORDINARY)
def test_an_ordinary_table_is_neither_blocked_nor_split_otherwise(tmp_path, kind):
    outcome = drafted(kind(rng(), 400), tmp_path)
    assert outcome.blocks == {} and not outcome.changed


@pytest.mark.parametrize("kind", tables.TWINS)
def test_twins_are_drafted_into_one_fold_and_block_when_kept(tmp_path, kind):
    outcome = drafted(kind(rng(), 300), tmp_path)
    assert (outcome.plan.data.duplicates, outcome.blocks) == ("same_fold", {})
    plan = changed(tmp_path / "plan.yaml", data={"duplicates": "keep"})
    assert "leakage.duplicates" in examined(plan)[1]


def test_patient_numbers_stop_the_lock_until_they_are_the_group(tmp_path):
    person = np.arange(ROWS) // 8
    features = {f"x{n}": NOISE[n][person] + 0.3 * np.roll(NOISE[n], 99) for n in range(3)}
    frame = pd.DataFrame(
        {"nr": person, "age": 20 + person % 37, **features, "y": D[person] + C / 3}
    )
    said = drafted(tables.Table(frame, person), tmp_path).blocks["leakage.repeated_ids"]
    assert 'splits.group: "nr"' in said
    with pytest.raises(PlannerError, match='"nr"'):
        Study(tmp_path / "plan.yaml").lock()
    assert examined(changed(tmp_path / "plan.yaml", splits={"group": "nr"}))[1] == {}


def test_people_who_cross_the_plans_own_group_block():
    person, visit = np.arange(ROWS) // 8, np.arange(ROWS) // 2
    dataset = dataset_of(D[person] + C / 5, a=A, who=person, groups=visit)
    assert '"who"' in blocks(dataset)["leakage.repeated_ids"]


def test_random_walks_are_split_by_time_and_block_when_shuffled(tmp_path):
    frame = pd.DataFrame(NOISE[:4].cumsum(axis=1).T, columns=[*"abcy"])
    table = tables.Table(
        frame.assign(on=pd.date_range("2020", periods=ROWS)), times=np.arange(ROWS)
    )
    outcome = drafted(table.shuffled(rng()), tmp_path)
    assert (outcome.plan.splits.order_by, outcome.leaks, outcome.blocks) == ("on", False, {})
    plan = changed(tmp_path / "plan.yaml", splits={"scheme": "kfold", "order_by": None})
    assert list(examined(plan)[1]) == ["leakage.shuffled_dates"]


@pytest.mark.slow
def test_shops_that_drift_together_block_although_they_are_the_group(tmp_path):
    shop, day = np.arange(2000) % 25, np.arange(2000) // 25
    frame = pd.DataFrame({"shop_id": shop, "date": pd.date_range("2020", periods=80)[day]})
    frame["x"], noise = rng().normal(size=(2, 2000))
    steady = frame.assign(y=3 * A[shop] + noise)
    assert drafted(tables.Table(steady), tmp_path).blocks == {}
    drifting = frame.assign(y=steady.y + np.sin(day / 6) * 2)
    assert list(drafted(tables.Table(drifting), tmp_path).blocks) == ["leakage.shuffled_dates"]


def test_a_file_that_is_sorted_by_a_feature_is_no_series():
    age = np.sort(rng().integers(18, 80, ROWS))
    assert blocks(dataset_of(age / 10 + A, age=age, b=B)) == {}
    assert list(blocks(dataset_of(age / 10 + A, jahr=age + 1940, b=B))) == ["leakage.row_order"]


def test_one_long_spell_of_each_class_blocks_only_in_a_series():
    spells = np.sort(EVEN)
    assert blocks(dataset_of(spells, a=A, b=B)) == {}
    assert "leakage.row_order" in blocks(dataset_of(spells, a=A.cumsum(), b=B.cumsum()))


def case(name, file, target, tmp_path):
    filled_draft(Path(shutil.copy(CASES / name / file, tmp_path)), target, tmp_path / "plan.yaml")
    return examined(tmp_path / "plan.yaml")


def test_a_birth_date_is_no_time(tmp_path):
    prepared, _ = case("birth-date-as-time", "staff.csv", "pay", tmp_path)
    assert prepared.plan.splits.scheme == "kfold"
    assert not [finding for finding in prepared.findings if finding.code.startswith("leakage")]


def test_flags_that_spell_the_outcome_block_until_they_are_excluded(tmp_path):
    said = case("outcome-split-into-flags", "looms.csv", "stopped", tmp_path)[1]
    assert '"jam", "snap", "slip" and "burn"' in said["leakage.combination"]
    assert "88 of the 91" in said["leakage.combination"]
    plan = changed(tmp_path / "plan.yaml", data={"exclude": ["jam", "snap", "slip", "burn"]})
    assert examined(plan)[1] == {}


def test_a_target_that_is_also_there_as_dummies_blocks():
    three = np.arange(ROWS) % 3
    dataset = dataset_of(three, a=A, is_b=1 * (three == 1), is_c=1 * (three == 2))
    assert '"is_b" and "is_c"' in blocks(dataset)["leakage.combination"]


def test_an_oversampled_file_blocks_for_that_cause_alone(tmp_path):
    said = case("oversampled-before-split", "valves.csv", "leak", tmp_path)[1]
    assert list(said) == ["leakage.oversampled"]


@pytest.mark.parametrize("sampler", ["SMOTE", "ADASYN", "BorderlineSMOTE", "RandomOverSampler"])
@pytest.mark.parametrize("dummies", [0, 12])
def test_a_file_from_imbalanced_learn_is_seen_through_when_shuffled(tmp_path, sampler, dummies):
    samplers = pytest.importorskip("imblearn.over_sampling")
    real = np.column_stack([NOISE[:4].T, rng().integers(0, 2, (ROWS, dummies))])
    made, y = getattr(samplers, sampler)(random_state=0).fit_resample(real, NOISE[5] > 1)
    table = tables.Table(pd.DataFrame(made).add_prefix("x").assign(y=y)).shuffled(rng())
    outcome = drafted(table, tmp_path)
    if sampler == "RandomOverSampler":
        assert (outcome.plan.data.duplicates, outcome.blocks) == ("same_fold", {})
    else:
        assert list(outcome.blocks) == ["leakage.oversampled"]


def test_rows_of_the_scarce_class_at_the_end_block_however_they_were_made():
    target = np.concatenate([C[:249] > 0.9, [0], np.ones(150)]).astype(int)
    assert "last 150 of 400" in blocks(dataset_of(target, a=A))["leakage.oversampled"]


def test_a_file_that_is_sorted_by_age_may_end_in_one_class():
    age = np.sort(rng().integers(18, 80, ROWS))
    target = ((age > 62) | (C > 0.9)).astype(int)
    assert "leakage.oversampled" not in blocks(dataset_of(target, age=age, a=A))


def test_copies_with_a_little_noise_block(tmp_path):
    assert "leakage.near_copies" in drafted(tables.copies_with_noise(rng(), 300), tmp_path).blocks


@pytest.fixture
def items(tmp_path):
    shutil.copytree(CASES / "scored-items-repeated", tmp_path, dirs_exist_ok=True)
    return tmp_path / "plan.yaml"


@pytest.mark.slow
def test_items_that_are_scored_twice_block_and_count_once_as_a_group(items):
    assert 'splits.group: "doc_id"' in examined(items)[1]["leakage.repeated_items"]
    study = Study(changed(items, splits={"group": "doc_id"}))
    study.lock()
    assert study.run(jobs=1).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("item", "blocked"),
    [
        (np.arange(240) % 80, True),
        ([f"Text number {n % 80} of the set" for n in range(240)], True),
        (np.arange(240), False),
        (np.arange(240) % 12, False),
        (rng().integers(5, 90, 240), False),
    ],
)
def test_items_are_told_from_topics_and_lengths_under_any_name(items, item, blocked):
    frame = pd.DataFrame({"k": item, "hit_new": A[:240], "hit_old": B[:240]})
    frame.to_json(items.with_name("items.jsonl"), orient="records", lines=True)
    said = examined(changed(items, data={"exclude": ["k"]}))[1]
    assert ("leakage.repeated_items" in said) == blocked


def test_scores_that_repeat_with_no_id_block(items):
    lines = [json.dumps({"hit_new": A[n % 80], "hit_old": B[n % 80]}) for n in range(240)]
    items.with_name("items.jsonl").write_text("\n".join(lines), "utf-8")
    said = examined(changed(items, data={"exclude": []}))[1]
    assert "Only 80 test rows differ" in said["leakage.repeated_items"]


@pytest.mark.parametrize("name", ["leaf{number:03}_{how}", "{how}_leaf{number}"])
def test_copies_that_are_named_after_their_original_are_drafted_as_groups(tmp_path, name):
    images = tables.blotches(rng(), 30)
    folder = image_folder(tmp_path / "leaves", images, ["flipped", "brighter"], name)
    prepared, said = image_blocks(folder)
    assert said == {}
    assert len(np.unique(prepared.rows["main"].observations.groups)) == 30


@pytest.mark.parametrize("how", tables.ALTERATIONS)
def test_altered_images_block_whatever_their_names(tmp_path, how):
    folder = image_folder(tmp_path / "leaves", tables.blotches(rng(), 30), [how])
    assert list(image_blocks(folder)[1]) == ["leakage.altered_images"]


def test_identical_files_are_drafted_into_one_fold(tmp_path):
    prepared, said = image_blocks(
        image_folder(tmp_path / "x", tables.blotches(rng(), 30), ["same"])
    )
    assert (prepared.plan.data.duplicates, said) == ("same_fold", {})


def test_images_that_merely_look_alike_pass(tmp_path):
    assert image_blocks(image_folder(tmp_path / "digits", tables.digits(rng(), 200)))[1] == {}


@pytest.mark.slow
def test_one_shape_on_other_noise_is_no_copy(tmp_path):
    Study.init(like="images", out=tmp_path / "plans" / "shapes.yaml")
    assert examined(tmp_path / "plans" / "shapes.yaml")[1] == {}


def test_patients_in_file_names_block_until_they_are_grouped_as_the_guide_says(tmp_path):
    for number, image in enumerate(tables.blotches(rng(), 90)):
        (own := tmp_path / "scans" / "ab"[number // 45]).mkdir(parents=True, exist_ok=True)
        image.save(own / f"patient{number // 3:02}_{number % 3}.png")
    assert "30 values" in image_blocks(tmp_path / "scans")[1]["leakage.repeated_ids"]
    group = {"column": "file", "pattern": r"patient\d+"}
    prepared, said = examined(changed(tmp_path / "scans.yaml", splits={"group": group}))
    assert said == {}
    assert len(np.unique(prepared.rows["main"].observations.groups)) == 30
