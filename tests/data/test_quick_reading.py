"""The quick ways through a text file give the very cells and numbers of the plain ways."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from planner.data.reading import numbers
from planner.data.reading.dialect import Dialect
from planner.data.reading.grid import END, pack

quickly = settings(max_examples=300, derandomize=True, deadline=None)
CELL = st.text("a1 \t\0é\u0301\u00a0語\ud800\x85", max_size=3)
ROWS = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELL, min_size=width, max_size=width), min_size=1, max_size=6)
)
NUMBER = st.one_of(
    st.floats().map(repr),
    st.integers(-(10**25), 10**25).map(str),
    st.from_regex(r"-?[0-9]{1,20}\.[0-9]{1,25}([eE][-+]?[0-9]{1,3})?", fullmatch=True),
    st.sampled_from(["", "", "NA", "-999", "-0", "-0.0", "-0e0", "null", "true", "1,2", "[1]"]),
    st.text("01-+.e nul", max_size=4),
)


@pytest.mark.slow
@quickly
@given(ROWS, st.sampled_from([",", "tab", " ", "é"]), st.text(',\n"', max_size=2), st.integers(0))
def test_columns_are_those_of_the_csv_module(rows, separator, stray, place):
    dialect, width = Dialect(separator, "standard"), len(rows[0])
    text = "\n".join(map(dialect.character.join, rows))
    place %= len(text) + 1
    *whole, last = (text[:place] + stray + text[place:]).split("\n")
    lines = [f"{line}\n" for line in whole] + ([last] if last else [])
    if lines and (quick := dialect.plain_columns(lines, width)) is not None:
        read = [cells for _, cells in dialect.rows(lines, strict=True)]
        assert len(read) == len(lines)
        assert quick == [pack(column) for column in zip(*read, strict=True)]


def test_plain_lines_take_the_quick_way_and_uneven_ones_do_not():
    dialect = Dialect(",", "standard")
    assert dialect.plain_columns(["1,é\n", ",b"], 2) == ["1\r\r", "é\rb\r"]
    assert dialect.plain_columns(["1,2,3\n", "4\n"], 2) is None
    assert dialect.plain_columns(["1,2\n", " ,\n"], 2) is None


@pytest.mark.slow
@quickly
@given(st.lists(NUMBER, min_size=1, max_size=4), st.sets(st.sampled_from(["NA", "-999", "null"])))
@example(["9007199254740993", "2.2250738585072011e-308", "1e23", "4.9e-324", "-1e-999"], set())
@example(["1" + "0" * 400], set())
def test_numbers_have_the_bits_that_float_gives(cells, markers):
    blanks = {"", *markers}
    quick = numbers._parse_as_json(END.join(cells) + END, blanks)
    if quick is not None:
        expected = np.array([np.nan if cell in blanks else float(cell) for cell in cells])
        assert quick.tobytes() == expected.tobytes()
        assert np.isfinite(quick).tolist() == [cell not in blanks for cell in cells]


def test_numbers_of_every_size_take_the_quick_way():
    values = np.random.default_rng(0).integers(0, 2**64, 20_000, np.uint64).view(np.float64)
    for spelling in ("{!r}", "{:.15g}", "{:.25e}"):
        cells = [spelling.format(value) for value in values[np.abs(values) < 1e308].tolist()]
        quick = numbers._parse_as_json(END.join(["", "", "", *cells, ""]), {""})
        assert np.isnan(quick[:3]).all()
        assert quick[3:].tolist() == list(map(float, cells))
