"""Totals rows, group ids and times that would be misread in silence."""

import numpy as np
import pytest

from tests.data.files import as_text, as_workbook, codes, load, refusal

AMOUNTS = {"task": "regression", "positive": None}
GROUPED = {"splits": {"group": "k"}}
TIMED = {"splits": {"scheme": "time", "order_by": "k"}}
MONTHS = [f"{year}.{month}" for year in (2018, 2019) for month in range(1, 13)]


def summed(rows, centre=1500):
    body = np.random.RandomState(0).normal(centre, 100, (rows, 3))
    return [["a", "b", "y"], *np.vstack([body, body.sum(axis=0)]).round(2).tolist()]


def keyed(cells):
    return [["k", "x", "y"], *([cell, n, ("yes", "no")[n % 2]] for n, cell in enumerate(cells))]


@pytest.mark.parametrize(
    "content",
    [
        as_text(summed(200)),
        as_text(summed(21_000, centre=1)),
        as_text(summed(200), {float: "{:,.2f}".format}),
        as_text(summed(200), {float: lambda n: str(n).replace(".", ",")}, delimiter=";"),
        as_workbook(summed(20)),
    ],
    ids=["plain", "long", "thousands", "comma", "workbook"],
)
def test_a_full_row_of_sums_is_refused_until_the_plan_decides(tmp_path, content):
    assert "data.totals_row" in refusal(tmp_path, content, **AMOUNTS)
    kept, cut = (load(tmp_path, content, read={"skip_footer": n}, **AMOUNTS) for n in (0, 1))
    assert len(kept.table) == len(cut.table) + 1


def test_sums_by_chance_in_a_full_row_are_data(tmp_path):
    one = summed(20)
    one[-1][:2] = 1400.5, 1600.5
    signs = [["a", "b", "y"], *([(-1) ** n, (-1) ** n, n] for n in range(7)), [1, 1, 7]]
    for rows in (one, signs):
        assert len(load(tmp_path, as_text(rows), **AMOUNTS).table) == len(rows) - 1


def test_group_ids_that_look_alike_are_refused_unless_declared(tmp_path):
    text = as_text(keyed([*(f"P{n:04}" for n in range(3000)), "p0001"]))
    said = refusal(tmp_path, text, GROUPED)
    assert said.startswith("data.similar_groups")
    assert '"P0001" on line 3 beside "p0001" on line 3002' in said
    assert load(tmp_path, text, GROUPED, categorical=["k"]).groups.max() == 3000


def test_ids_are_compared_once_they_are_cut_out(tmp_path):
    cut = {"splits": {"group": {"column": "k", "pattern": "^[^_]+"}}}
    assert "similar_groups" in refusal(tmp_path, as_text(keyed(["S1_a", "s1_b"])), cut)
    assert load(tmp_path, as_text(keyed(["S1_a", "S1_A"])), cut).groups.tolist() == [0, 0]


@pytest.mark.parametrize("exclude", [[], ["k"]])
def test_slice_values_that_look_alike_warn_once(tmp_path, exclude):
    text, sliced = as_text(keyed(["North", "north", "South"])), {"slices": {"s": {"column": "k"}}}
    assert codes(load(tmp_path, text, sliced, exclude=exclude)) == ["data.similar_values"]


@pytest.mark.parametrize(
    "content",
    [
        as_text(keyed(MONTHS)),
        as_text(keyed(MONTHS[8:14])),
        as_text(keyed(month.replace(".", ",") for month in MONTHS), delimiter=";"),
        as_text(keyed(f"1.{day}" for day in range(1, 200))),
        as_workbook(keyed(map(float, MONTHS))),
    ],
    ids=["months", "autumn", "comma", "days", "workbook"],
)
def test_periods_after_a_decimal_mark_are_refused(tmp_path, content):
    assert refusal(tmp_path, content, TIMED).startswith("data.order_periods")


@pytest.mark.parametrize(
    "times",
    [
        [f"2018.{month:02}" for month in range(1, 13)],
        [f"2018.{quarter}" for quarter in range(1, 5)],
        [2018 + n / 4 for n in range(1, 4)],
        [round(2018 + n / 12, 2) for n in range(24)],
        [n / 100 for n in range(10, 99)],
    ],
)
def test_times_that_decimals_order_rightly_are_read(tmp_path, times):
    assert load(tmp_path, as_text(keyed(times)), TIMED).times.tolist() == [*range(len(times))]
