"""SPSS, Stata, JSON Lines, zips and survey exports, as people really save them."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from planner import Study
from tests.data.files import as_text, as_workbook, codes, load, record, refusal, values, with_column

RECORDS = [
    {"x": 1.5, "city": "Zürich", "y": "yes"},
    {"x": None, "city": "Oslo", "y": "no"},
    {"x": -3.0, "city": None, "y": "no"},
    {"x": 0.1, "city": "Oslo", "y": "yes"},
]
TABLE = [list(RECORDS[0]), *(list(each.values()) for each in RECORDS)]
CSV = as_text(TABLE)
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in RECORDS)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def written(folder, writer, frame, **options):
    getattr(pyreadstat, writer)(pd.DataFrame(frame), folder / "written", **options)
    return (folder / "written").read_bytes()


def assert_as_the_csv(folder, name, content, **data):
    assert record(folder, content, file=name, **data).columns == record(folder, CSV).columns


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("d.jsonl", LINES),
        ("D.NDJSON", "\ufeff" + LINES.replace("\n", "\r\n\r\n")),
        ("d.json", LINES.rstrip()),
        ("d.json", json.dumps(RECORDS, indent=2)),
        ("d.jsonl.gz", gzip.compress(LINES.encode())),
        ("d.jsonl", LINES.replace('"x": null, ', "").replace('"city": null, ', "")),
        ("d.jsonl", LINES.replace('"x": null', '"x": NaN').replace("1.5", '"1.5"')),
        ("d.zip", zipped({"d.csv": CSV})),
        ("d.ZIP", zipped({"a/d.csv": CSV, "__MACOSX/a/._d.csv": "-", "a/README.txt": "Hello"})),
        ("d.zip", zipped({"d.txt": CSV, "desktop.ini": "-"}, zipfile.ZIP_STORED)),
        ("d.zip", zipped({"../../d.jsonl": LINES})),
        ("d.zip", zipped({"d.xlsx": as_workbook(TABLE)})),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_everyday_variants_read_as_the_csv(tmp_path, name, content):
    assert_as_the_csv(tmp_path, name, content)


@pytest.mark.parametrize(
    ("name", "writer", "options"),
    [
        ("d.sav", "write_sav", {}),
        ("d.SAV", "write_sav", {"row_compress": True}),
        ("d.zsav", "write_sav", {"compress": True}),
        ("d.dta", "write_dta", {"version": 14}),
        ("d.dta", "write_dta", {"version": 15}),
    ],
)
def test_spss_and_stata_read_as_the_csv(tmp_path, name, writer, options):
    content = written(tmp_path, writer, RECORDS, **options)
    assert_as_the_csv(tmp_path, name, content)
    assert_as_the_csv(tmp_path, "d.zip", zipped({name: content}))
    assert "cannot be read as S" in refusal(tmp_path, content[: len(content) // 3], file=name)


@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_stata_files_that_pandas_wrote(tmp_path, version):
    frame = pd.DataFrame(RECORDS).astype({"x": "float32", "y": "category", "city": "category"})
    frame.to_stata(saved := io.BytesIO(), version=version, write_index=False)
    assert_as_the_csv(tmp_path, "d.dta", saved.getvalue())


def test_value_labels_and_declared_missing_values_of_spss(tmp_path):
    frame = {"x": [20, 99, -8, 41], "scale": [1, 5, 3, 1], "sex": [1, 2, 9, 1], "y": [1, 0, 0, 1]}
    labels = {
        "x": {99: "Refused"},
        "scale": {1: "Never", 5: "Always"},
        "sex": {1: "f", 2: "m", 9: "No answer"},
        "y": {0: "no", 1: "yes"},
    }
    missing = {"x": [{"lo": -9, "hi": -1}, 99], "sex": [9]}
    content = written(
        tmp_path, "write_sav", frame, variable_value_labels=labels, missing_ranges=missing
    )
    dataset = load(tmp_path, content, file="d.sav")
    assert values(dataset) == [20, None, None, 41]
    assert values(dataset, "scale") == [1, 5, 3, 1]
    assert values(dataset, "sex") == ["f", "m", None, "f"]
    assert dataset.target.tolist() == [1, 0, 0, 1]
    assert codes(dataset) == ["data.value_labels", "data.partly_labelled"]
    bare = load(tmp_path, content, file="d.sav", read={"value_labels": False}, positive="1")
    assert values(bare, "sex") == [1, 2, None, 1]


def test_the_lettered_missing_values_of_stata(tmp_path):
    frame = {"x": [2.5, "a", "b", 4.0], "y": ["yes", "no", "no", "yes"]}
    content = written(tmp_path, "write_dta", frame, missing_user_values={"x": ["a", "b"]})
    assert values(load(tmp_path, content, file="d.dta")) == [2.5, None, None, 4.0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("d.jsonl", LINES[:-9], "Line 4 of the data is not valid JSON"),
        ("d.jsonl", LINES + "7\n", "line 5 is no record"),
        ("d.jsonl", LINES.replace('"city"', '"x"', 1), 'line 1 has "x" twice'),
        ("d.jsonl", LINES.replace("1.5", "[1, 2]"), '"x" holds lists'),
        ("d.jsonl", LINES.encode("cp1252"), "data.encoding"),
        ("d.jsonl", "", "data.empty"),
        ("d.zip", zipped({"train.csv": CSV, "test.csv": CSV}), "train.csv and test.csv"),
        ("d.zip", zipped({}), "holds no table"),
        ("d.zip", zipped({"d.csv": CSV})[:-30], "damaged"),
        ("d.zip", zipped({"d.zip": zipped({"d.csv": CSV})}), "another archive"),
        ("d.zip", zipped({"d.csv": CSV}, zipfile.ZIP_BZIP2), "another method"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_refusal_names_the_cause(tmp_path, name, content, cause):
    assert cause in refusal(tmp_path, content, file=name)


def test_a_plan_chooses_among_the_tables_of_a_zip(tmp_path):
    content = zipped({"a/train.csv": CSV, "a/test.csv": "x\n1\n"})
    assert_as_the_csv(tmp_path, "d.zip", content, read={"member": "train.csv"})


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_a_zip_past_the_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "d.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("d.csv", "w", force_zip64=True) as member,
    ):
        for _ in range(201):
            member.write(b"1,yes\n0,no" * 1_000_000)
    capped = 'ulimit -v 1500000 -t 20 -f 1000; exec "$0" -m planner init d.zip --target y'
    done = subprocess.run(
        ["bash", "-c", capped, sys.executable], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "passes the limit of 2,000,000,000 bytes" in done.stderr


QUESTIONS = ["How many?", "Where, mostly?", "Did it?"]
IMPORT_IDS = [json.dumps({"ImportId": f"QID{n}"}) for n in (1, 2, 3)]
SURVEY = [TABLE[0], QUESTIONS, IMPORT_IDS, *TABLE[1:]]


@pytest.mark.parametrize(
    ("name", "content", "read"),
    [
        ("d.csv", as_text(SURVEY), {}),
        ("d.csv", "\ufeff" + as_text(SURVEY, delimiter=";", lineterminator="\r\n"), {}),
        ("d.tsv", as_text(SURVEY, delimiter="\t").encode("utf-16"), {"encoding": "utf-16"}),
        ("d.xlsx", as_workbook(SURVEY), {}),
        ("d.zip", zipped({"Survey_May 2.csv": as_text(SURVEY)}), {}),
        ("d.csv", as_text([TABLE[0], QUESTIONS, *TABLE[1:]]), {"extra_header_rows": 1}),
    ],
    ids=range(6),
)
def test_survey_exports(tmp_path, name, content, read):
    assert_as_the_csv(tmp_path, name, content, read=read)


def test_a_row_of_questions_alone_is_asked_about(tmp_path):
    rows = [["a", "b", "y"], QUESTIONS, *([n, n / 2, ("yes", "no")[n % 2]] for n in range(9))]
    assert "data.read.extra_header_rows: 1" in refusal(tmp_path, as_text(rows))


def test_negatives_in_brackets(tmp_path):
    dataset = load(tmp_path, with_column("(1.25)", "3.5", "(1,200.50)", "0"))
    assert values(dataset) == [-1.25, 3.5, -1200.5, 0]
    assert codes(dataset) == ["data.bracket_negatives"]
    beside_a_sign = with_column("(1.25)", "-3.5", "2", "NA")
    said = refusal(tmp_path, beside_a_sign, missing=["NA"])
    assert "negative" in said and "data.missing" not in said
    told = load(tmp_path, beside_a_sign, missing=["NA"], read={"bracket_negatives": True})
    assert values(told) == [-1.25, -3.5, 2, None]


@pytest.mark.parametrize(
    "cells", [["0", "1", "2", "3+"], ["1", "2a", "2b", "3"], ["1", "2", "A", "B"], ["<5", "5", "6"]]
)
def test_codes_that_mix_digits_and_letters_are_categories(tmp_path, cells):
    assert values(load(tmp_path, with_column(*cells * 4))) == cells * 4


def test_init_says_what_it_leaves_out_and_what_looks_like_a_code(tmp_path):
    rng = np.random.default_rng(0)
    frame = {
        "id": range(40),
        "weight": [f"{n % 17} kg" for n in range(40)],
        "blank": [None] * 40,
        "zip": rng.choice([10115, 80331, 50667], 40),
        "Phone": rng.integers(4915100000000, 4915199999999, 40),
        "cells": rng.integers(1, 500, 40),
        "y": ["yes", "no"] * 20,
    }
    pd.DataFrame(frame).to_csv(tmp_path / "d.csv", index=False)
    result = Study.init(tmp_path / "d.csv", target="y", out=tmp_path / "plan.yaml")
    assert list(result.to_dict()["excluded"]) == ["id", "blank"]
    for said in (
        '"id" looks like an id',
        "with a unit",
        '"blank" is empty',
        "postcodes",
        "phone n",
    ):
        assert said in result.text
    assert '"cells"' not in result.text
