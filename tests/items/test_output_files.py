"""Items and outputs are read as people save them, and joined or refused."""

import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from planner.core.errors import PlanError
from planner.data.outputs import read_outputs
from planner.experiment.compile import compile_plan
from planner.plan.model_schema import Model
from planner.plan.schema import Plan

ROWS = [{"id": n, "set": "b" if n == 2 else "a", "answer": f"a{n}"} for n in (1, 2, 3)]


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records).encode()


def items_of(folder, content=None, file="items.jsonl", **data):
    if not (folder / file).exists() or content:
        (folder / file).write_bytes(content or lines(*ROWS))
    system = {"external": True}
    plan = {
        "question": "?",
        "data": {"file": file, "task": "items", "id": "id", "target": "answer", **data},
        "seed": 0,
        "metric": {"primary": "exact_match", "why": "?"},
        "candidate": system,
        "baselines": {"strong": system},
        "success": {"min_gain": 0},
    }
    return compile_plan(Plan.model_validate(plan)).main.task.read(folder).items


def read(folder, name, content=None, model=None, **data):
    if content is not None:
        (folder / name).write_bytes(content)
    model = Model.model_validate(model or {})
    return list(
        read_outputs(folder / name, name, model, "m.outputs", items_of(folder, **data)).values()
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"x\ny\nz\n", ["x", "y", "z"]),
        (b"x\ny\nz", ["x", "y", "z"]),
        (b"\xef\xbb\xbfx\r\ny\r\nz\r\n\r\n", ["x", "y", "z"]),
        (b"x\ry\rz\r", ["x", "y", "z"]),
        ("x\r\né\r\nz\r\n".encode("utf-16"), ["x", "é", "z"]),
        (b"\ny\n\n", ["", "y", ""]),
        ("x\u2028x\ny\x85\x0c\ry\nz\n".encode(), ["x\u2028x", "y\x85\x0c\ry", "z"]),
    ],
)
def test_a_text_file_has_a_line_for_each_item(tmp_path, content, expected):
    assert read(tmp_path, "out.txt", content) == [[each] for each in expected]


@pytest.mark.parametrize("content", [b"x\ny\nz\n", b"x\nz\n"])
def test_lines_follow_all_items_or_the_chosen_ones(tmp_path, content):
    assert read(tmp_path, "out.hyp", content, only={"set": ["a"]}) == [["x"], ["z"]]


def test_tables_are_joined_by_id_however_they_spell_it(tmp_path):
    expected = [["007"], [None], ["a, b\nc"]]
    records = {"id": 3.0, "output": "a, b\nc"}, {"id": "1", "output": "007"}, {"id": 2}
    assert read(tmp_path, "out.jsonl", lines(*records)) == expected
    assert read(tmp_path, "out.json", json.dumps(records, indent=1).encode()) == expected
    text = '\ufeffID;Said\r\n3;"a, b\r\nc"\r\n1.0;007\r\n2;\r\n'.encode()
    assert read(tmp_path, "out.csv", text, {"column": "said"}) == expected
    book = openpyxl.Workbook()
    for row in [("id", "output"), (3, "a, b\nc"), (1, "007"), (2, None)]:
        book.active.append(row)
    book.save(tmp_path / "out.xlsx")
    assert read(tmp_path, "out.xlsx") == expected


def test_words_that_look_like_a_gap_or_a_total_are_outputs(tmp_path):
    text = b"id,output\n1,NA\n2,None\n3,Total\n"
    assert read(tmp_path, "out.csv", text) == [["NA"], ["None"], ["Total"]]


def test_several_lines_for_every_id_are_samples(tmp_path):
    records = [{"id": n, "output": [sample, n]} for sample in "ab" for n in (3, 2, 1)]
    assert read(tmp_path, "out.jsonl", lines(*records))[0] == [["a", 1], ["b", 1]]
    with pytest.raises(PlanError, match="another number of outputs than 3"):
        read(tmp_path, "out.jsonl", model={"samples": 3})


@pytest.mark.parametrize(
    ("ids", "fault"),
    [
        ([1], 'out.jsonl has no output for 2 items: "2" and "3"'),
        ([1, 2, 3, 2], 'out.jsonl repeats 1 id: "2"'),
        (range(1, 12), 'out.jsonl has 8 ids that no item has: "4", "5", "6", "7", "8" and 3 more'),
        ([1, 2, 3, None], "out.jsonl has no id on line 4"),
    ],
)
def test_other_ids_are_named(tmp_path, ids, fault):
    with pytest.raises(PlanError, match=fault):
        read(tmp_path, "out.jsonl", lines(*({"id": each, "output": "x"} for each in ids)))


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        ("out.txt", b"x\ny\n", "out.txt has 2 lines, but there are 3 items"),
        ("out.txt", b"x\n\ny\nz\n", "out.txt has 4 lines"),
        ("out.txt", b"x\n\xe9\nz\n", "out.txt is not UTF-8 text: see line 2"),
        ("out.jsonl", lines({"id": 1, "prediction": "x"}), 'out.jsonl has no column "output"'),
        ("out.jsonl", b'{"id": 1, "output": "x"}\n{"id": 2, "out', "out.jsonl cannot be read"),
        ("out.jsonl", None, "There is no file of outputs at out.jsonl"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, name, content, fault):
    with pytest.raises(PlanError, match=fault):
        read(tmp_path, name, content)


def test_cells_reach_a_system_as_they_are_and_without_the_reference(tmp_path):
    cells = {"big": 10**30, "text": " e\u0301\r\n", "deep": {"a": [1, {"b": None}]}, "flag": True}
    rows = [{"id": "x", "answer": [], "secret": 1, **cells}, {"id": "y", "answer": ""}]
    items = items_of(tmp_path, lines(*rows), exclude=["secret"])
    assert items.shown(0) == {"id": "x", **cells}
    assert items.whole(0) == {"id": "x", "answer": [], **cells}


def test_parquet_keeps_its_lists(tmp_path):
    rows = [{"id": 1, "words": ["a", "b"], "answer": {"d": 2}}]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "items.parquet")
    assert items_of(tmp_path, file="items.parquet").whole(0) == rows[0]


@pytest.mark.parametrize(
    ("last", "fault"),
    [
        ({"id": "1", "answer": "x"}, 'repeats "1", first on line 4'),
        ({"answer": "x"}, "is empty on line 4"),
        ({"id": 4}, 'The reference "answer" is empty on line 4'),
    ],
)
def test_faulty_items_are_named(tmp_path, last, fault):
    with pytest.raises(PlanError, match=fault):
        items_of(tmp_path, lines(*ROWS, last))
