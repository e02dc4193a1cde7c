"""Text files as people save them."""

import csv
import datetime
import gzip
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner.core.errors import PlanError
from planner.data.fingerprint import compare_data
from planner.data.load import read_table
from planner.data.reading import limits
from planner.plan.data_schema import Read
from tests.data.files import (
    BY_TIME,
    HEADER,
    ROWS,
    as_text,
    codes,
    load,
    plan_reading,
    record,
    refusal,
    values,
)
from tests.support import compiled

CLEAN = as_text()


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def dated(form):
    return as_text(spell={datetime.date: lambda day: day.strftime(form)})


SAVED = {
    "crlf": as_text(lineterminator="\r\n"),
    "cr": as_text(lineterminator="\r"),
    "bom": "\ufeff" + CLEAN,
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "tabs": as_text(delimiter="\t"),
    "pipes": as_text(delimiter="|"),
    "spaces": as_text(delimiter=" ", quoting=csv.QUOTE_NONNUMERIC),
    "all quoted": as_text(quoting=csv.QUOTE_ALL),
    "space after comma": as_text(delimiter="|").replace("|", ", "),
    "decimal commas": as_text(delimiter=";", spell={float: german, int: german}),
    "thousands": as_text(spell={float: "{:,}".format, int: "{:,}".format}),
    "exponents": as_text(spell={float: "{:.10E}".format, int: float}),
    "minus sign": CLEAN.replace("-0.25", "−0.25"),
    "title": 'Survey of "y", 2023\n\n' + CLEAN,
    "comments": "# a, b, c, d, e, f\n" + CLEAN,
    "separator hint": "sep=;\n" + as_text(delimiter=";"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "header case and spaces": as_text([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "padded cells": as_text(spell=dict.fromkeys((str, float, int), " {} ".format)),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "columns reversed": as_text(row[::-1] for row in (HEADER, *ROWS)),
    "unnamed index": as_text([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "row names of R": as_text(
        [HEADER, *([str(n), *row] for n, row in enumerate(ROWS, 1))], quoting=csv.QUOTE_NONNUMERIC
    ),
    "TRUE": as_text(spell={bool: lambda cell: str(cell).upper()}),
    **{
        form: dated(form)
        for form in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%Y/%m/%d 00:00")
    },
}


def test_a_clean_file_gives_its_values(tmp_path):
    dataset = load(tmp_path, CLEAN, BY_TIME)
    assert values(dataset, "amount") == [row[2] for row in ROWS]
    assert values(dataset, "city") == [row[1] for row in ROWS]
    assert [day.date() for day in values(dataset, "day")] == [row[0] for row in ROWS]
    assert dataset.features == ("city", "amount", "visits", "member")
    assert dataset.target.tolist() == [1, 0, 0, 1, 0, 1]
    assert dataset.times.tolist() == [0, 2, 3, 1, 5, 4]
    assert not dataset.findings


@pytest.mark.parametrize("form", SAVED)
def test_another_way_of_saving_is_only_re_saved(tmp_path, form):
    clean, saved = record(tmp_path, CLEAN, BY_TIME), record(tmp_path, SAVED[form], BY_TIME)
    assert [(d.field, d.severity) for d in compare_data(clean, saved)] == [("data.bytes", "minor")]
    assert saved.rows_digest == clean.rows_digest


@pytest.mark.parametrize("form", SAVED)
def test_what_was_settled_reads_the_same_from_a_lock_or_a_plan(tmp_path, form):
    first = record(tmp_path, SAVED[form], BY_TIME)
    assert record(tmp_path, SAVED[form], BY_TIME, first) == first
    stated = {key: value for key, value in first.reading.items() if key in Read.model_fields}
    assert set(first.reading) - set(stated) <= {"format", "space_after_separator"}
    assert record(tmp_path, SAVED[form], BY_TIME, read=stated) == first


def test_the_reading_names_what_was_settled(tmp_path):
    text = "Title\n" + as_text(
        delimiter=";", spell={float: german, datetime.date: "{:%d.%m.%Y}".format}
    )
    dataset = load(tmp_path, text, BY_TIME)
    assert dataset.reading == {
        "format": "text",
        "encoding": "utf-8",
        "separator": ";",
        "quoting": "standard",
        "header_row": 2,
        "skip_footer": 0,
        "decimal": ",",
        "date_order": "day_first",
    }
    assert codes(dataset) == ["data.title_skipped", "data.decimal_comma"]


def test_the_frozen_reading_holds_only_for_the_locked_bytes(tmp_path):
    text = "x;y\n1,500;yes\n2,250;no\n"
    locked = record(tmp_path, text, read={"decimal": ","})
    assert values(load(tmp_path, text, None, locked)) == [1.5, 2.25]
    assert "data.decimal" in refusal(tmp_path, text + "\n", None, locked)


BODY = "x,y\n" + "".join(f"{n}.5,{('yes', 'no')[n % 2]}\n" for n in range(12))
REFUSED = {
    "empty": ("", "data.empty"),
    "header only": ("x,y\n", "data.empty"),
    "latin-1": (b"x,y\na,no\n\xe9,yes\n", "data.encoding", "line 3", "data.read.encoding"),
    "utf-16": (BODY.encode("utf-16"), "data.encoding", "data.read.encoding"),
    "utf-16, no mark": (BODY.encode("utf-16-le"), "data.encoding"),
    "long row": (BODY.replace("3.5", "3,5"), "data.row_width", "Line 5", "3 cells"),
    "short row": (BODY.replace("1.5,no", "1.5", 1), "data.row_width", "Line 3"),
    "footnote": (BODY + "Source: survey\n", "data.row_width", "skip_footer: 1"),
    "totals": (BODY + "Total,\n", "data.totals_row", "line 14", "data.read.skip_footer"),
    "bare sum": (BODY + "72,\n", "data.totals_row", 'sum of column "x"'),
    "header again": ("x,y\na,yes\nb,no\nx,y\n", "data.header", "line 4"),
    "no header": (BODY[4:], "name.column", "data.columns"),
    "full row above": ("a,b\n" + BODY, "data.header", "data.read.header_row: 2"),
    "repeated name": ("x,x,y\n1,2,yes\n3,4,no\n", "data.repeated_column"),
    "only a target": ("y\nyes\nno\n", "data.no_features"),
    "open quote": ('y,x\nyes,"so\nno,b\nno,c\n', "data.quoting", "line 2", "next 2 lines"),
    "paired quotes": ('y,x\nno,a\nyes,"so\nno,b\nno,c"\nyes,d\n', "data.quoting", "line 3"),
    "cut gzip": (gzip.compress(BODY.encode())[:-12], "data.unreadable"),
    "lfs": ("version https://git-lfs.github.com/spec/v1\n", "data.unreadable", "git lfs pull"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_doubtful_file_is_refused_with_the_place_and_the_setting(tmp_path, case):
    content, *words = REFUSED[case]
    said = refusal(tmp_path, content)
    assert [word for word in words if word not in said] == [], said


@pytest.mark.parametrize(
    ("content", "data", "expected"),
    [
        (b"x,y\na,no\n\xe9,yes\n", {"read": {"encoding": "cp1252"}}, ["a", "é"]),
        ("x\ty\né\tno\nb\tyes\n".encode("utf-16"), {"read": {"encoding": "UTF-16"}}, ["é", "b"]),
        ("x,y\n1,no\n2,yes\nTotal,\n", {"read": {"skip_footer": 1}}, [1, 2]),
        ("x,y\na,no\nTotal,yes\n", {"read": {"skip_footer": 0}}, ["a", "Total"]),
        ("a,b\nx,y\n1,no\n2,yes\n", {"read": {"header_row": 2}}, [1, 2]),
        ("1,no\n2,yes\n", {"columns": ["x", "y"]}, [1, 2]),
        ("x,y\n1,no\n2,yes\n", {"columns": ["x", "y"]}, [1, 2]),
        ('y,x\nyes,"so\nno,b"\n', {"read": {"quoting": "none"}}, ['"so', 'b"']),
        ("x:y\n1:no\n2:yes\n", {"read": {"separator": ":"}}, [1, 2]),
        ("  x    y\n  1   no\n 22  yes\n", {}, [1, 22]),
        ('y,x\r\nyes,"one, two\r\nthree, 4"\r\nno,b\r\n', {}, ["one, two\nthree, 4", "b"]),
        ('y,x\nyes,5" disk\nno,b\n', {}, ['5" disk', "b"]),
        ('x,y\n"High Street, 12\nLeeds",yes\nb,no\n', {}, ["High Street, 12\nLeeds", "b"]),
    ],
)
def test_the_setting_decides(tmp_path, content, data, expected):
    assert values(load(tmp_path, content, **data)) == expected


@pytest.mark.parametrize(
    ("read", "code"),
    [
        ({"encoding": "klingon"}, "data.encoding"),
        ({"encoding": "hex"}, "data.encoding"),
        ({"separator": "::"}, "data.separator"),
        ({"header_row": 10**30}, "data.header"),
        ({"skip_footer": 10**30}, "data.empty"),
    ],
)
def test_an_impossible_setting_is_refused(tmp_path, read, code):
    assert refusal(tmp_path, BODY, read=read).startswith(code)


@pytest.mark.parametrize("middle", ["", "\n", " ,\n", '"1",no\n'])
def test_line_numbers_hold_throughout_a_long_file(tmp_path, middle):
    text = '"x\n",y\n' + "1,yes\n2,no\n" * 6000 + middle + "3,no\n"
    assert values(load(tmp_path, text))[11_999:] == [2, *[1] * ('"' in middle), 3]
    assert f"line {text.count(chr(10)) + 1} has" in refusal(tmp_path, text + "NA,no")


def test_stray_marks_under_standard_quoting_are_a_warning(tmp_path):
    dataset = load(tmp_path, 'y,x\nyes,"so" he said\nno,b\n', read={"quoting": "standard"})
    assert codes(dataset) == ["data.stray_quotes"]


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "Data.csv.gz").touch()
    with pytest.raises(PlanError, match=r"Data\.csv\.gz") as caught:
        compiled(plan_reading()).task.read(tmp_path)
    assert caught.value.findings[0].code == "data.file_missing"


@pytest.mark.parametrize(("limit", "unit"), [("MOST_BYTES", "bytes"), ("MOST_CELLS", "cells")])
def test_the_unpacked_size_has_a_limit(tmp_path, monkeypatch, limit, unit):
    packed = gzip.compress((BODY + BODY[4:] * 500).encode())
    assert len(packed) < 5000
    monkeypatch.setattr(limits, limit, 5000)
    assert f"limit of 5,000 {unit}" in refusal(tmp_path, packed)


def test_a_table_without_a_plan_reports_faults_and_goes_on(tmp_path):
    (tmp_path / "t.csv").write_text("a;b;Y\n1,5;3;p\n2;NA;q\n")
    table = read_table(tmp_path / "t.csv", target="y")
    assert table.kinds == {"a": "number", "b": "category", "y": "category"}
    assert (list(table.faults), table.likely_missing) == (["b"], ("NA",))


@pytest.mark.slow
@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.text('ab ,;"\n\té', max_size=8).map("<{}>".format), min_size=2, max_size=8),
    st.sampled_from(",;\t|"),
)
def test_any_text_that_the_csv_module_writes_comes_back(tmp_path_factory, cells, separator):
    rows = [["y", "x"], *([("yes", "no")[n % 2], cell] for n, cell in enumerate(cells))]
    dataset = load(tmp_path_factory.mktemp("csv"), as_text(rows, delimiter=separator))
    assert values(dataset) == cells


@pytest.mark.slow
@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'xy,,;" \n\n\r\0.1-', "yes", "no", "NA", "1/2/24"]), max_size=30))
def test_no_text_ends_in_a_traceback(tmp_path_factory, parts):
    try:
        dataset = load(tmp_path_factory.mktemp("any"), "x,y\n1,yes\n2,no\n" + "".join(parts))
    except PlanError as problem:
        assert all(finding.message and finding.field for finding in problem.findings)
    else:
        assert dataset.target[:2].tolist() == [1, 0]
