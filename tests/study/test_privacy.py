"""What travels without the data gives no row away, and no stranger's model loads unasked."""

import itertools
import pickle
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from planner import InputError, Study
from planner.core.machine_paths import without_folders
from planner.data.fingerprint import compare_data
from planner.data.hashing import codes_digest, combine, number_codes
from planner.record.events import RunStopped
from planner.record.git_rules import keep_out_of_git
from planner.record.layout import StudyLayout
from planner.record.seen import decode_seen
from planner.record.signatures import load_private_key
from planner.record.store import writing
from planner.study.sharing import stored_leaks
from tests.cli.terminal import planner
from tests.cli.test_nothing_leaks import marks_in
from tests.study.studies import OWN_CODE, Bench, table
from tests.support import ROOT, compiled, make_plan, tool

__all__ = ["planner"]


def git(top, *arguments):
    who = ["-c", "user.name=A", "-c", "user.email=a@b.example"]
    command = [tool("git"), *who, *arguments]
    return subprocess.run(command, cwd=top, check=True, capture_output=True).stdout.decode()


def committed(top):
    git(top, "init", "-q")
    git(top, "add", ".")
    git(top, "commit", "-qm", "Work")
    return git(top, "ls-files", "-z").strip("\0").split("\0")


def cloned(bench):
    committed(bench.top)
    git(bench.top, "clone", "-q", ".", clone := bench.top.with_name("clone"))
    return Bench(clone)


def rebuilt_rows(files):
    """Counts the answers to a questionnaire that are confirmed by the hashes among these files."""
    answers = np.array(list(itertools.product(*[range(1, 6)] * 5, range(2))), float)
    guesses = combine(map(number_codes, answers.T), len(answers))
    stored = [decode_seen(text, 3) for name, text in files.items() if "/seen/" in name]
    assert all(
        len(told) > 2 for seen in stored if not len(seen.hashes) for told in seen.sketch.values()
    )
    return int(np.isin(guesses, [h for seen in stored for h in seen.hashes]).sum())


def test_a_questionnaire_cannot_be_rebuilt_from_what_travels(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(1, 6, (200, 5)), columns=[*"abcde"]).drop_duplicates()
    bench = Bench.create(tmp_path / "thesis")
    bench.set("data.positive", 1)
    bench.save(frame.assign(y=(frame.a + rng.normal(size=len(frame)) > 3).astype(int)))
    bench.study.lock()
    at_home = {path.as_posix(): content for path, content in bench.snapshot().items()}
    assert rebuilt_rows(at_home) == len(frame)
    assert (
        rebuilt_rows({name: (bench.top / name).read_bytes() for name in committed(bench.top)}) == 0
    )
    with zipfile.ZipFile(bench.study.bundle(tmp_path / "bare.zip", data=False).path) as archive:
        assert not [name for name in archive.namelist() if "/seen/" in name]


@pytest.mark.slow
def test_a_clone_on_another_machine_still_knows_of_a_look(bench, monkeypatch, tmp_path):
    bench.study.explore(all_rows=True, jobs=1)
    clone = cloned(bench)
    monkeypatch.setenv("PLANNER_HOME", str(tmp_path / "another machine"))
    clone.save(table().drop(columns="c").sample(frac=1, random_state=0))
    assert "history.rows_seen" in [finding.code for finding in clone.study.check().findings]


@pytest.mark.slow
def test_git_takes_no_archived_copy_of_the_data_and_a_clone_still_runs(tmp_path):
    bench = Bench.create(
        tmp_path / "thesis", candidate=OWN_CODE["candidate"] | {"files": ["x.csv"]}
    )
    table().drop(columns="y").to_csv(bench.data.with_name("x.csv"), index=False)
    bench.set("accept", {f.code: "On purpose." for f in bench.study.check().findings if f.blocks})
    bench.study.lock()
    clone = cloned(bench)
    assert list(bench.record.glob("code/*x.csv"))
    assert not list(clone.record.glob("code/*x.csv"))
    assert clone.study.run(jobs=1).verdict
    assert Study(clone.study.bundle(tmp_path / "s.zip").path).verify().verdict


def test_a_prompt_that_quotes_a_row_travels_only_with_the_data(tmp_path):
    candidate = OWN_CODE["candidate"] | {"files": ["plain.txt", "examples.txt"]}
    bench, row = Bench.create(tmp_path / "thesis", candidate=candidate), table().iloc[5]
    bench.data.with_name("plain.txt").write_text("Answer yes or no for {row}.")
    bench.data.with_name("examples.txt").write_text(f"If a is {row.a} and b is {row.b}, say yes.")
    bench.study.lock()
    for data in (False, True):
        with zipfile.ZipFile(bench.study.bundle(tmp_path / "s.zip", data=data).path) as archive:
            assert "plans/plain.txt" in archive.namelist()
            assert any("examples" in name for name in archive.namelist()) == data


@pytest.mark.slow
def test_an_earlier_study_gets_outlines_and_its_hashes_stay_out_of_git(tmp_path):
    bench = Bench(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "old"))
    bench.study.declare("Another laptop.", reason="It broke.", minor=True)
    clone = cloned(bench)
    assert {path.name[16:] for path in clone.record.glob("seen/*")} == {".outline.json"}
    assert not list(clone.record.glob("run-*/errors.xlsx"))
    assert clone.study.verify().head == bench.study.verify().head


def test_a_file_with_rows_is_ignored_under_any_name_and_refused_once_tracked(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    names = ["rows [1].csv", "#rows.csv", "!rows.csv", "résumé.csv", "deep/er/rows.csv"]
    keep_out_of_git(*(tmp_path / name for name in names))
    for name in [*names, "mine", "rows 1.csv", "deep/rows.csv"]:
        (tmp_path / name).write_text("1")
    kept = {name for name in committed(tmp_path) if not name.endswith(".gitignore")}
    assert kept == {"rows 1.csv", "deep/rows.csv"}
    with pytest.raises(InputError, match="git rm -r --cached"):
        keep_out_of_git(tmp_path / "rows 1.csv")


def test_a_rare_column_cannot_be_guessed_from_the_lock_and_its_change_is_seen(tmp_path):
    task = compiled(make_plan()).task

    def fingerprint(frame):
        frame.to_csv(tmp_path / "data.csv", index=False)
        return task.fingerprint(task.read(tmp_path))

    frame = table(200).assign(rare=(np.arange(200) == 17).astype(int))
    locked = fingerprint(frame)
    digests = {column.name: column.digest for column in locked.columns}
    assert digests["a"] == codes_digest(number_codes(frame.a.to_numpy()))
    assert not [row for row in np.eye(200) if codes_digest(number_codes(row)) in digests["rare"]]
    for column in ("a", "rare"):
        edited = frame.assign(**{column: frame[column].mask(frame.index == 3, 1)})
        (change,) = compare_data(locked, fingerprint(edited))
        assert change.actual.startswith(f"changed in {column} (")


@pytest.mark.parametrize(
    ("said", "stored"),
    [
        (r"No file: 'C:\\Users\\Jane Doe\\My thesis\\w.pt'", "No file: '.../w.pt'"),
        (r"C:\Users\Jane Doe\OneDrive - Doe\w.pt is bad", ".../w.pt is bad"),
        ("open /home/jane/Thesis of Doe/x.csv failed for a/b", "open .../x.csv failed for a/b"),
        ("cannot write to /Users/jane", "cannot write to ~"),
        ("in (/scratch/jdoe/lib/a.py, line 3), 1/2", "in (.../a.py, line 3), 1/2"),
        ("see https://example.org/home/docs/a and 3 / 4 / 5", None),
    ],
)
def test_a_stored_message_loses_its_folders(said, stored):
    assert without_folders(said) == (stored or said)


@pytest.mark.parametrize("data", [True, False])
def test_a_home_path_that_a_ledger_holds_stops_a_bundle_and_no_more(bench, tmp_path, data):
    bench.study.lock()
    stop = RunStopped(
        run=1, outcome="failed", stored_predictions=False, message="/home/Zqjane/w.pt"
    )
    with writing(StudyLayout.of(bench.plan)) as record:
        record.append(stop)
    with pytest.raises(InputError, match=r"run 1 holds the path of a home(.|\n)*--as-stored"):
        bench.study.bundle(out := tmp_path / "s.zip", data=data)
    assert not out.exists()
    assert not marks_in("", bench.study.packet(tmp_path / "p.packet").path.read_bytes(), ["Zqjane"])
    assert Study(bench.study.bundle(out, data=data, as_stored=True).path).verify().head


@pytest.mark.slow
def test_group_ids_in_an_earlier_lock_stop_what_travels_without_the_data(tmp_path, monkeypatch):
    study = Bench(shutil.copytree(ROOT / "tests/fixtures/format-2/thesis", tmp_path / "old")).study
    monkeypatch.setattr(stored_leaks, "_PLACES", set())  # its sites now count as people
    with pytest.raises(InputError, match='Lock v1 lists the values of "site", such as "east"'):
        study.bundle(tmp_path / "s.zip", data=False)
    with pytest.raises(InputError, match='lists the values of "site"'):
        study.packet(tmp_path / "p.packet")
    assert study.packet(tmp_path / "p.packet", as_stored=True).path.exists()


def test_keygen_without_a_terminal_needs_a_passphrase_or_the_flag(planner, tmp_path, monkeypatch):
    for given in (None, ""):
        monkeypatch.delenv("PLANNER_PASSPHRASE", raising=False)
        if given is not None:
            monkeypatch.setenv("PLANNER_PASSPHRASE", given)
        refused = planner("keygen", tmp_path / "key")
        assert (refused.code, "--no-passphrase" in refused.err) == (2, True)
        assert not list(tmp_path.iterdir())
    assert "has no passphrase" in planner("keygen", tmp_path / "key", "--no-passphrase").out
    monkeypatch.setenv("PLANNER_PASSPHRASE", "open sesame")
    assert planner("keygen", tmp_path / "guarded").code == 0
    assert load_private_key(tmp_path / "guarded", "open sesame")
    with pytest.raises(InputError, match="protected by a passphrase"):
        load_private_key(tmp_path / "guarded", None)


class Touches:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.slow
def test_predict_loads_only_ones_own_model_unasked(planner, bench, tmp_path, monkeypatch):
    bench.study.lock()
    bench.study.run(jobs=1)
    moved = shutil.copy(bench.study.fit(jobs=1).path, tmp_path / "moved.joblib")
    assert Study.predict(moved, bench.data, out=tmp_path / "own.csv").rows == 90
    swapped, trace = tmp_path / "swapped.joblib", tmp_path / "loaded"
    swapped.write_bytes(pickle.dumps(Touches(trace)) + moved.read_bytes())
    refused = planner("predict", swapped, bench.data, "--out", out := tmp_path / "out.csv")
    assert (refused.code, "--run-code" in refused.err, trace.exists()) == (2, True, False)
    monkeypatch.setenv("PLANNER_HOME", str(tmp_path / "somebody else"))
    assert planner("predict", moved, bench.data, "--out", out).code == 2
    assert planner("predict", moved, bench.data, "--out", out, "--run-code").code == 0
