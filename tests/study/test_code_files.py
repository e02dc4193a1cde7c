"""Files that a student's code reads are part of the lock, like the code itself."""

import tempfile

import numpy as np
import pytest

from planner import InputError, RecordError, Study
from planner.record import listed_files
from tests.study.studies import OWN_CODE, Bench

READS = """\
import json
from pathlib import Path

from sklearn.linear_model import LogisticRegression


def build():
    assert (Path(__file__).parent / "weights" / "first.bin").read_bytes() == b"\\x00\\r\\n\\xff"
    with open("settings.json") as file:
        return LogisticRegression(**json.load(file))
"""
LISTED = ["settings.json", "weights"]


@pytest.fixture
def reading(tmp_path):
    bench = Bench.create(tmp_path / "thesis", **OWN_CODE)
    bench.code.write_text(READS)
    bench.plan.with_name("settings.json").write_bytes(b'{\n"C": 0.001\n}\n')
    bench.plan.with_name("weights").mkdir()
    (bench.plan.with_name("weights") / "first.bin").write_bytes(b"\x00\r\n\xff")
    bench.set("candidate.files", LISTED)
    return bench


def findings(bench):
    return [f for f in bench.study.check().findings if f.code.startswith("code.")]


@pytest.mark.slow
def test_listed_files_reach_the_code_in_a_pool_and_in_a_bundle(reading, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert not findings(reading)
    reading.study.lock()
    result = reading.study.run(jobs=2)
    assert not list(scratch.iterdir())
    model = {"steps": [{"logistic_regression": {"C": 0.001}}], "features": ["a", "b"]}
    inside = Bench.create(tmp_path / "inside", candidate=model).study
    inside.lock()
    np.testing.assert_allclose(
        result.models["candidate"].folds, inside.run().models["candidate"].folds
    )
    bundle = reading.study.bundle(tmp_path / "study.zip").path
    assert Study(bundle).verify().differences == ()
    assert Study(bundle).reproduce(run_code=True).outcome == "identical"


@pytest.mark.parametrize("name", ["settings.json", "weights/first.bin", "weights/second.bin"])
def test_a_changed_or_added_file_stops_the_run(reading, name):
    reading.study.lock()
    (reading.plan.parent / name).write_text('{"C": 5}')
    with pytest.raises(RecordError) as stop:
        reading.study.run()
    assert [(d.field, d.severity) for d in stop.value.deviations] == [(f"code.{name}", "major")]


def test_line_ends_spelling_and_hidden_files_are_no_difference(reading):
    reading.study.lock()
    reading.plan.with_name("settings.json").write_bytes(b'{\r\n"C": 0.001\r\n}\r\n')
    (reading.plan.with_name("weights") / ".DS_Store").write_text("icons")
    reading.set("candidate.files", ["weights\\", "./settings.json"])
    assert reading.study.status().differences == ()


@pytest.mark.slow
@pytest.mark.parametrize("unlisted", ["settings.json", "weights"])
def test_an_unlisted_file_is_not_found_even_from_the_plans_folder(reading, monkeypatch, unlisted):
    reading.set("candidate.files", [name for name in LISTED if name != unlisted])
    monkeypatch.chdir(reading.plan.parent)
    reading.study.lock()
    with pytest.raises(InputError, match=rf"directory: '{unlisted}.*lists under the model's"):
        reading.study.run()


@pytest.mark.slow
def test_check_warns_of_files_that_the_code_names_and_the_lock_lacks(reading, tmp_path):
    (vectors := tmp_path / "vectors.txt").write_text("1 2")
    reading.code.write_text(f"{READS}\nVECTORS = {str(vectors)!r}\nSEPARATOR = '/'\n")
    reading.set("candidate.files", ["weights"])
    assert sorted(f.message for f in findings(reading)) == [
        "Line 12 of models.py names vectors.txt by an absolute path.",
        "Line 9 of models.py names settings.json, which the lock does not archive.",
    ]
    reading.study.lock()
    assert str(tmp_path) not in reading.lock_file().read_text()


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("data.csv", "includes the data file"),
        ("../plans/data.csv", "includes the data file"),
        (".", "holds the plan"),
        ("..", "holds the plan"),
        ("absent.txt", "does not exist"),
        ("empty", "holds no file"),
        ("/weights/first.bin", "an absolute path"),
        ("settings.json", "more than the limit"),
    ],
)
def test_what_cannot_be_archived_is_refused(reading, monkeypatch, entry, said):
    monkeypatch.setattr(listed_files, "MOST_BYTES", 10)
    reading.plan.with_name("empty").mkdir()
    reading.set("candidate.files", [entry])
    with pytest.raises(InputError, match=said):
        reading.study.lock()


@pytest.mark.slow
def test_pending_code_may_list_its_files_when_it_is_bound(reading):
    reading.set("candidate.files", [])
    reading.set("candidate.pending", True)
    reading.study.lock()
    reading.set("candidate.files", LISTED)
    reading.study.bind()
    result = reading.study.run()
    assert (result.status, result.deviations) == ("confirmatory", ())
    assert reading.study.verify().differences == ()
    reading.set("candidate.files", ["weights"])
    fields = [difference.field for difference in reading.study.status().differences]
    assert fields == ["candidate.files", "code.settings.json"]


CRLF, LF = b"\x00\xff\r\n\x01", b"\x00\xff\n\x01"


@pytest.mark.slow
def test_a_line_end_in_a_binary_file_is_a_major_difference(reading):
    (weights := reading.plan.with_name("w.bin")).write_bytes(CRLF)
    reading.set("candidate.files", [*LISTED, "w.bin"])
    reading.study.lock()
    weights.write_bytes(LF)
    with pytest.raises(RecordError, match=r"code\.w\.bin: .*\(major\)"):
        reading.study.run()
    reading.study.amend("Other weights.")
    assert {path.read_bytes() for path in reading.record.glob("code/*-w.bin")} == {CRLF, LF}
    reading.study.verify()


def test_binary_files_that_differ_in_a_line_end_are_archived_apart(reading):
    reading.plan.with_name("w.bin").write_bytes(CRLF)
    (reading.plan.with_name("weights") / "w.bin").write_bytes(LF)
    reading.set("candidate.files", [*LISTED, "w.bin"])
    reading.study.lock()
    assert {path.read_bytes() for path in reading.record.glob("code/*-w.bin")} == {CRLF, LF}


@pytest.mark.parametrize("pattern", ["code/*first.bin", "approvals/*scan.png"])
def test_a_line_end_changed_in_a_stored_binary_file_is_caught(reading, pattern):
    (scan := reading.top / "scan.png").write_bytes(CRLF)
    reading.study.lock()
    reading.study.approve(by="The supervisor", evidence=scan)
    (stored,) = reading.record.glob(pattern)
    stored.write_bytes(stored.read_bytes().replace(b"\r\n", b"\n"))
    with pytest.raises(RecordError, match="was edited"):
        reading.study.verify()
