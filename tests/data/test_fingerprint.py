"""Telling identical, re-saved, reordered and changed data apart, with hashes that never change."""

import hashlib

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from planner.data.fingerprint import compare_data
from planner.data.hashing import cell_codes, codes_kept, combine, number_codes
from tests.data.files import BY_TIME, HEADER, ROWS, as_text, load, record, with_column

CLEAN = as_text()
WIDER = as_text([[*HEADER, "extra"], *([*row, n] for n, row in enumerate(ROWS))])


def differences(folder, text, **data):
    locked = record(folder, CLEAN, BY_TIME, **data)
    return compare_data(locked, record(folder, text, BY_TIME, locked, **data))


def test_identical_data_has_no_difference(tmp_path):
    assert differences(tmp_path, CLEAN) == []


@pytest.mark.parametrize(
    ("text", "field", "words"),
    [
        (as_text([HEADER, *ROWS[::-1]]), "data.row_order", "another order"),
        (as_text([HEADER, *ROWS[1:]]), "data.rows", "5 rows"),
        (CLEAN.replace("1234.5", "1234.50000000001"), "data.values", "changed in amount ("),
        (CLEAN.replace("Oslo", "OSLO").replace(",41,", ",,"), "data.values", "in city, visits ("),
        (CLEAN.replace("2023-01-05", "2023-01-06"), "data.values", "changed in day ("),
        (CLEAN.replace("3,True,yes", "3,True,no"), "data.values", "changed in y ("),
        # The same values in each column, but in other rows.
        (CLEAN.replace(",3,", ",5,").replace("125,5", "125,3"), "data.values", "in visits ("),
        (WIDER, "data.feature_columns", "added: extra"),
        (as_text(row[:3] + row[4:] for row in (HEADER, *ROWS)), "data.feature_columns", "visits"),
    ],
)
def test_a_change_is_major_and_named(tmp_path, text, field, words):
    (found,) = differences(tmp_path, text)
    assert (found.field, found.severity) == (field, "major")
    assert words in found.actual


@pytest.mark.parametrize(
    ("text", "data"),
    [
        (CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("0.1,", "0.10000000000000002,"), {}),
        (CLEAN.replace("Oslo", "Bergen"), {"exclude": ["city"]}),
        (WIDER, {"features": ["amount"]}),
    ],
)
def test_equal_used_values_are_re_saved(tmp_path, text, data):
    (found,) = differences(tmp_path, text, **data)
    assert found.severity == "minor"
    assert "re-saved" in found.actual


def test_features_keep_the_order_of_the_lock(tmp_path):
    locked = record(tmp_path, CLEAN, BY_TIME)
    mirrored = as_text(row[::-1] for row in (HEADER, *ROWS))
    assert load(tmp_path, mirrored, BY_TIME, locked).features == locked.features


def test_a_number_turned_category_hashes_alike_but_is_major(tmp_path):
    text = with_column(3, 0.5, "", -1e-7)
    before, after = record(tmp_path, text), record(tmp_path, text, categorical=["x"])
    assert before.rows_digest == after.rows_digest
    assert [(d.field, d.severity) for d in compare_data(before, after)] == [
        ("data.column_types", "major")
    ]


def test_missing_cells_are_counted_by_class(tmp_path):
    found = record(tmp_path, with_column("", 1, "", "", 2))
    assert (found.class_counts, found.columns[0].missing) == ((2, 3), (1, 2))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False).filter(bool), min_size=1))
@example([999999999999999.5, 0.9999999999999999, 1e22, 1e23, 1000000000000005.0, 5e-324])
def test_a_number_is_coded_by_the_digits_that_python_prints(numbers):
    expected = []
    for number in numbers:
        digits, power = f"{abs(number):.14e}".replace(".", "").split("e")
        expected.append((number < 0) << 60 | (int(power) + 400) << 50 | int(digits))
    assert number_codes(np.array(numbers)).tolist() == expected


def test_kept_codes_are_those_of_the_table_that_is_asked_about(tmp_path):
    first = load(tmp_path, CLEAN, BY_TIME)
    second = load(tmp_path, CLEAN.replace("Oslo", "OSLO"), BY_TIME)
    expected = {each: cell_codes(each, "city").tolist() for each in (first, second)}
    assert expected[first] != expected[second]
    with codes_kept():
        for each in (first, second, first):
            assert cell_codes(each, "city").tolist() == expected[each]
        kept = cell_codes(first, "city")
        assert cell_codes(first, "city") is kept
    assert cell_codes(first, "city") is not kept


def test_stored_hashes_never_change(tmp_path):
    """Locks hold these. If this fails, mend the code and not the values."""
    dataset = load(tmp_path, CLEAN, BY_TIME)
    locked = record(tmp_path, CLEAN, BY_TIME)
    assert combine((cell_codes(dataset, name) for name in HEADER), len(ROWS))[:3].tolist() == [
        12293630422924558551,
        578735191422051183,
        17831278920253278742,
    ]
    assert {column.name: column.digest for column in locked.columns}["amount"] == (
        "sha256:2ca56dab03c4290beebdd95dcf1fa728a9eeedd9addffd5a18f971a36a819a82"
    )
    assert locked.rows_digest == (
        "sha256:0566c0bfaf14777ecee4b471d32ad11dd634b53285064ef630c50bd53610096c"
    )


def test_a_text_column_hashes_as_documented(tmp_path):
    code = int.from_bytes(hashlib.sha256("é".encode()).digest()[:8], "big") | 1 << 63
    expected = hashlib.sha256(code.to_bytes(8, "little") + (1).to_bytes(8, "little"))
    found = record(tmp_path, with_column("e\u0301", "")).columns[0].digest
    assert found == f"sha256:{expected.hexdigest()}"
