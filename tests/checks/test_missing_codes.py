import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner.checks.missing_codes import coded_values, far_values
from planner.plan import yaml_text
from tests.data.files import load, plan_reading

AGES = list(range(18, 90))


def codes_in(cells):
    return far_values(*np.unique(np.array(cells, dtype=float), return_counts=True))


@pytest.mark.parametrize(
    ("usual", "codes"),
    [
        (AGES, [999]),
        (AGES, [-1, -1]),
        (AGES, [997, 997, 998, 998, 999, 999]),
        (AGES, [-99, -99, 9999, 9999]),
        (AGES, [500, 500, 500]),
        (np.arange(1, 120) / 10, [-200, -200]),
        (np.arange(-20, 400) / 10, [-999.25, -999.25]),
        (np.arange(2, 1480), [-200, -200]),
        (np.arange(0, 10**6, 997), [-9999, -9999]),
        (np.arange(100) / 7, [9.96921e36] * 3),
        ([1, 2, 3, 4, 5], [9, 9]),
        ([1, 2, 3, 4, 5], [-1, -1]),
        ([1, 2], [7, 7, 9, 9]),
        ([0, 1], [-9, -9, -8, -8]),
    ],
)
def test_codes_are_found(usual, codes):
    assert codes_in([*usual, *codes]) == sorted(set(codes))


@pytest.mark.parametrize(
    "cells",
    [
        [*AGES, 99, 99],
        [*AGES, 5000],
        [-1, 0, 1] * 9,
        [-2, -1, 0, 1, 2, 3, 8] * 9,
        [0.001, 0.01, 0.1, 1, 10, 100] * 9,
        [9.99, 19.99, 49.99, 99.99] * 9,
        [0] * 90 + list(range(100, 900, 10)),
        [-0.3] * 90 + list(range(1, 9)),
        [-3, -3, *range(25)],
        [0, 999] * 9,
        [],
    ],
)
def test_real_values_pass(cells):
    assert codes_in(cells) == []


@given(st.integers(0, 10**6), st.sampled_from([-9999, -999, 9999, 99999]), st.integers(2, 300))
def test_a_code_is_found_among_any_measurements_and_they_alone_pass(seed, code, count):
    random = np.random.default_rng(seed)
    cells = random.normal(random.uniform(-50, 200), random.uniform(0.1, 30), 200).round(2)
    assert (codes_in(cells), codes_in([*cells, *[code] * count])) == ([], [code])


def found(folder, content, sections=None, **data):
    dataset = load(folder, content, sections, **data)
    stops = coded_values(dataset, plan_reading(**data).data, dataset.features)
    return {finding.code: finding for finding in stops}


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet", "jsonl", "arff", "dta", "sav"])
def test_every_format_blocks_until_the_plan_names_the_code(tmp_path, ending):
    ages = [*AGES, 999, 999]
    table = pd.DataFrame({"age": ages, "fee": np.arange(74) * 111, "y": ["yes", "no"] * 37})
    path = tmp_path / f"data.{ending}"
    if ending == "arff":
        pytest.importorskip("arff")
        head = "@relation r\n@attribute age real\n@attribute fee real\n@attribute y {yes,no}\n@data"
        path.write_text(f"{head}\n{table.to_csv(index=False, header=False)}", newline="")
    elif ending in ("dta", "sav"):
        getattr(pytest.importorskip("pyreadstat"), f"write_{ending}")(table, path)
    elif ending == "jsonl":
        table.to_json(path, orient="records", lines=True)
    else:
        if ending == "parquet":
            pytest.importorskip("pyarrow")
        getattr(table, f"to_{'excel' if ending == 'xlsx' else ending}")(path, index=False)
    content = path.read_bytes()
    finding = found(tmp_path, content, file=path.name)["data.missing_code"]
    assert finding.blocks and 'data.missing: {"age": ["999"]}' in finding.fix
    mended = {"file": path.name, "missing": {"age": ["999"]}}
    assert not found(tmp_path, content, **mended)
    read = load(tmp_path, content, **mended).table
    assert (read.age.max(), read.age.isna().sum(), read.fee[9]) == (89, 2, 999)


def test_the_advice_keeps_the_plans_markers_and_covers_a_code_that_is_less_far(tmp_path):
    table = pd.DataFrame({"age": [*AGES, 999, 999], "y": ["yes", "no"] * 37})
    table["pulse"] = ["NA", *range(40, 750, 10), 999, 999]
    fix = found(tmp_path, table.to_csv(index=False), missing=["NA"])["data.missing_code"].fix
    markers = yaml_text.load(fix[fix.index("{") : fix.index("}") + 1].encode(), "advice").value
    assert markers == {"pulse": ["NA", "999"], "age": ["999"]}


def test_a_code_among_a_models_scores_blocks(tmp_path):
    table = pd.DataFrame({"x": range(74), "y": ["yes", "no"] * 37})
    content = table.assign(risk=[*np.linspace(0, 1, 72).round(2), -1, -1]).to_csv(index=False)
    stops = found(tmp_path, content, sections={"candidate": {"column": "risk"}})
    assert '"risk" has -1 on 2 of 74 rows' in stops["data.missing_code"].message


@pytest.mark.parametrize(
    ("counts", "blocks"),
    [
        ({"0": 40, "1": 40, "2": 40, "-1": 40}, True),
        ({"0": 40, "1": 40, "-1": 4}, True),
        ({"1": 40, "2": 40, "99": 4}, True),
        ({"cat": 40, "dog": 40, "?": 4}, True),
        ({"cat": 40, "dog": 40, "Unlabeled": 40}, True),
        ({"-1": 30, "0": 40, "1": 40}, False),
        ({"-2": 4, "-1": 4, "0": 40, "1": 40}, False),
        ({"1": 40, "2": 40, "3": 9, "5": 9, "6": 9, "7": 9}, False),
        ({"NA": 20, "EU": 20, "AS": 20}, False),
        ({"+": 20, "-": 20, "0": 20}, False),
        ({"None": 20, "mild": 20, "severe": 20}, False),
    ],
)
def test_labels_that_mark_no_label(tmp_path, counts, blocks):
    labels = [label for label, count in counts.items() for _ in range(count)]
    content = pd.DataFrame({"x": range(len(labels)), "y": labels}).to_csv(index=False)
    assert bool(found(tmp_path, content, positive=None)) == blocks
    last = labels[-1]
    assert not found(tmp_path, content, positive=None, relabel={last: last})
