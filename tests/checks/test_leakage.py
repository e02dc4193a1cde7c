import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.metrics import roc_auc_score

from planner.checks.target_leakage import separation
from tests.checks.looking import EVEN, NOISE, ROWS, alarms, findings
from tests.data.datasets import dataset_of

A, B, C, D = NOISE[:4]
RANDOM = np.random.default_rng(3)
THREE = RANDOM.integers(0, 3, ROWS)
PERSON = RANDOM.permutation(ROWS) // 8
BY_PERSON = PERSON % 2
TAKES = [f"S{person:02}_{row}" for row, person in enumerate(PERSON)]
DAYS = pd.date_range("2024-01-01", periods=ROWS)
RISING = (RANDOM.random(ROWS) < np.linspace(0.05, 0.95, ROWS)).astype(int)
PROSE = [" ".join(f"w{n}" for n in RANDOM.integers(0, 500, 12)) for _ in range(ROWS)]
TEXT_MODELS = {
    "candidate": {"steps": ["tfidf", "ridge"]},
    "baselines": {"trivial": "most_frequent", "strong": {"steps": ["counts", "ridge"]}},
}

TRAPS = {
    "a number that splits the classes": (
        dataset_of(EVEN, a=A, b=EVEN * 9 + B),
        "leakage.feature",
        '"b" (ROC-AUC 1.000)',
    ),
    "a number that sorts three classes": (
        dataset_of(THREE, a=A, b=np.array([20, 0, 40])[THREE] + B),
        "leakage.feature",
        "sorts the classes",
    ),
    "a recoded target": (
        dataset_of(THREE, a=A, b=np.array(["x", "y", "z"], dtype=object)[THREE]),
        "leakage.feature",
        "fixes the class",
    ),
    "the logarithm of the target": (
        dataset_of(np.exp(3 * A), a=A, b=B),
        "leakage.feature",
        "rank correlation 1.00",
    ),
    "parts of a sum, some missing": (
        dataset_of(A + 2 * B - C, a=np.where(D > 1.5, np.nan, A), b=B, c=C, d=D),
        "leakage.combination",
        '"a", "b" and "c" gives',
    ),
    "a class defined by a sum": (
        dataset_of((A + B > 0).astype(int), a=A, b=B, c=C, d=D),
        "leakage.combination",
        '"a" and "b" gives',
    ),
    "a row number": (dataset_of(EVEN, n=np.arange(ROWS), a=A), "leakage.identifier", '"n"'),
    "a code for each row": (
        dataset_of(EVEN, a=A, ref=[f"R{n}" for n in range(ROWS)]),
        "leakage.identifier",
        '"ref"',
    ),
    "filled after the outcome": (
        dataset_of(EVEN, a=A, b=np.where((EVEN == 1) & (C > 0), B, np.nan)),
        "leakage.filled_for_one_class",
        '"b" is filled only for class "yes"',
    ),
    "an unused id that repeats": (
        dataset_of(EVEN, a=A, patientID=PERSON, features=["a"]),
        "leakage.repeated_ids",
        'splits.group: "patientID"',
    ),
    "an id whose name says nothing": (
        dataset_of(BY_PERSON, a=A, who=[f"p{n}" for n in PERSON], features=["a"]),
        "leakage.repeated_ids",
        "50 values",
    ),
    "an id inside a name": (
        dataset_of(BY_PERSON, a=A, take=TAKES, features=["a"]),
        "leakage.repeated_ids",
        "pattern: '^[^_]*'",
    ),
    "an id with a visit number, unrelated to the target": (
        dataset_of(EVEN, a=A, visit=[f"P{n // 4}-{n % 4}" for n in range(ROWS)], features=["a"]),
        "leakage.repeated_ids",
        "100 values",
    ),
    "a group for each row": (
        dataset_of(EVEN, groups=np.arange(ROWS)),
        "leakage.group_per_row",
        "400 groups in 400 rows",
    ),
    "dates that repeat": (
        dataset_of(EVEN, a=A, day=DAYS[PERSON], features=["a"]),
        "leakage.shuffled_dates",
        'order_by: "day"',
    ),
    "a trend over dates in a shuffled file": (
        dataset_of(A + np.argsort(B) / 100, c=C, day=DAYS[np.argsort(B)], features=["c"]),
        "leakage.shuffled_dates",
        'In the order of "day"',
    ),
    "a class that grows down the file": (dataset_of(RISING), "leakage.row_order", "moves from"),
    "copied rows": (
        dataset_of(
            EVEN[np.arange(ROWS) % 350], a=A[np.arange(ROWS) % 350], b=B[np.arange(ROWS) % 350]
        ),
        "leakage.duplicates",
        "50 rows equal",
    ),
}

INNOCENT = {
    "a strong feature": dataset_of(EVEN, a=EVEN * 2.5 + A, b=B),
    "a good linear fit": dataset_of(A + B + 0.2 * C, a=A, b=B),
    "more columns than rows": dataset_of(
        A[:60], **{f"c{n}": cells for n, cells in enumerate(RANDOM.normal(size=(200, 60)))}
    ),
    "one shared outlier": dataset_of(np.append(A[1:], 1e4), b=np.append(B[1:], 1e4)),
    "a file sorted by class": dataset_of(np.sort(THREE), a=A, few=EVEN),
    "a file sorted by value": dataset_of(np.sort(A), b=B),
    "coarse features": dataset_of(EVEN, a=(A > 0) * 1, b=(B > 0) * 1, c=THREE),
    "distinct whole amounts": dataset_of(EVEN, pay=RANDOM.choice(90_000, ROWS, replace=False)),
    "names that only resemble ids": dataset_of(
        EVEN, a=A, user_age=PERSON + 18, num_patients=PERSON, type_id=THREE, paid=PERSON
    ),
    "a serial number after a prefix": dataset_of(EVEN, a=A, ref=TAKES, features=["a"]),
    "a town": dataset_of(EVEN, a=A, town=[f"t{n}" for n in PERSON]),
    "gaps in both classes": dataset_of(EVEN, a=A, b=np.where(C > 0, B, np.nan)),
    "dates of birth": dataset_of(EVEN, a=A, birth_date=DAYS[PERSON], features=["a"]),
    "constant, empty and huge columns": dataset_of(
        EVEN, a=A, b=np.ones(ROWS), c=np.full(ROWS, np.nan), d=D * 1e300
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_raises_its_warning_and_no_other(name):
    dataset, code, said = TRAPS[name]
    found = alarms(dataset)
    assert list(found) == [code]
    assert said in found[code]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", INNOCENT)
def test_innocent_data_raises_nothing(name):
    assert alarms(INNOCENT[name]) == {}


@pytest.mark.parametrize("name", ["breast_cancer", "diabetes", "digits", "iris", "wine"])
def test_well_known_data_gives_nothing_away(name):
    bunch = getattr(datasets, f"load_{name}")()
    dataset = dataset_of(bunch.target, **dict(zip(bunch.feature_names, bunch.data.T, strict=True)))
    assert set(alarms(dataset)) <= {"leakage.row_order"}


@pytest.mark.slow
@settings(max_examples=40)
@given(st.integers(0, 999), st.integers(20, 300), st.integers(1, 40), st.sampled_from([0, 2, 3]))
def test_noise_raises_no_leak(seed, rows, width, classes):
    random = np.random.default_rng(seed)
    target = random.permutation(rows) % classes if classes else random.normal(size=rows)
    columns = {f"c{n}": random.normal(size=rows) for n in range(width)}
    columns["level"] = random.choice([f"l{n}" for n in range(rows // 4)], rows).astype(object)
    columns["gappy"] = np.where(random.random(rows) < 0.5, random.normal(size=rows), np.nan)
    assert [c for c in alarms(dataset_of(target, **columns)) if c.startswith("leakage")] == []


def test_each_remedy_ends_its_warning():
    copied = TRAPS["copied rows"][0]
    assert alarms(copied, data={"duplicates": "same_fold"}) == {}
    assert alarms(copied, data={"duplicates": "drop"}) == {}
    assert alarms(dataset_of(EVEN, a=A, patient=PERSON, features=["a"], groups=PERSON)) == {}
    assert alarms(dataset_of(A + np.arange(ROWS) / 100, times=np.arange(ROWS))) == {}


def test_ids_besides_the_group_are_only_noted():
    dataset = dataset_of(EVEN, a=A, site=PERSON % 7, features=["a"], groups=PERSON)
    assert findings(dataset)["leakage.other_ids"].severity == "note"


def test_texts_with_a_changed_word_are_near_duplicates():
    def alarms_on(texts):
        return alarms(dataset_of(EVEN, text=texts, kinds={"text": "text"}), **TEXT_MODELS)

    assert alarms_on(PROSE) == {}
    edited = [*PROSE[:300], *(f"{text.upper()} again" for text in PROSE[:100])]
    assert list(alarms_on(edited)) == ["leakage.near_duplicates"]


def test_a_sample_of_a_large_table_still_finds_a_leak_of_a_rare_class():
    random = np.random.default_rng(0)
    target = (random.permutation(100_000) < 30).astype(int)
    dataset = dataset_of(target, a=random.normal(size=100_000) + 12 * target)
    assert "leakage.feature" in alarms(dataset)


def test_separation_equals_scikit_learn_with_ties():
    values = np.round(A + EVEN)
    assert separation(-values, EVEN == 1) == pytest.approx(roc_auc_score(EVEN, values))
