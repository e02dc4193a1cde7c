"""What differs between machines: disks, consoles, git's settings, and what runs out."""
# ruff: noqa: F811

import errno
import io
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from planner import Study
from planner.cli.output import spell_out_what_is_lacking
from planner.core import files
from tests.study.conftest import bench, reports_without_figures  # noqa: F401
from tests.study.studies import Bench, faults
from tests.support import tool

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")

READING = """\
from pathlib import Path
from sklearn.linear_model import LogisticRegression

def build():
    return LogisticRegression(C=float(Path("{}").read_text()))
"""


def with_files(top, *listed):
    model = {"code": "models.py:build", "features": ["a", "b"], "files": list(listed)}
    return Bench.create(top, candidate=model)


def archived(bench):
    return set(bench.study._space.record().lock.content.code)


def test_a_rename_that_is_refused_for_a_moment(bench, monkeypatch):
    real, tried = Path.replace, set()

    def held_at_first(source, target):
        if source not in tried:
            tried.add(source)
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(source, target)

    monkeypatch.setattr(Path, "replace", held_at_first)
    monkeypatch.setattr(files, "_PAUSES", (0,))
    bench.study.lock()
    bench.study.run()
    assert any(path.name.endswith(".staged") for path in tried)
    assert bench.study.verify().status == "confirmatory"


def test_a_rename_that_stays_refused_loses_nothing(bench, monkeypatch, planner):
    bench.study.lock()

    def held(source, target):
        raise PermissionError(errno.EACCES, "Access is denied")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", held)
        patch.setattr(files, "_PAUSES", (0,))
        refused = planner("run", bench.plan)
    assert refused.code == 2 and "pause the syncing" in refused.err
    assert bench.study.run().status == "confirmatory"


@pytest.mark.slow
@pytest.mark.parametrize(("listed", "in_code"), [("données", "NFC"), ("données/é.txt", "NFD")])
def test_names_with_decomposed_accents(tmp_path, listed, in_code):
    bench, apart = with_files(tmp_path, listed), unicodedata.normalize("NFD", "données/é.txt")
    (file := bench.plan.parent / apart).parent.mkdir()
    file.write_text("0.5")
    bench.code.write_text(READING.format(unicodedata.normalize(in_code, apart)), "utf-8")
    bench.data.rename(bench.data.with_name(unicodedata.normalize("NFD", "été.csv")))
    bench.set("data.file", "été.csv")
    bench.study.lock()
    assert archived(bench) == {"models.py", "données/é.txt"}
    assert bench.study.run(jobs=1).deviations == ()
    assert Study(bench.study.bundle(tmp_path / "s.zip").path).verify().differences == ()


def test_what_windows_leaves_in_a_folder_is_not_archived(tmp_path):
    bench = with_files(tmp_path, "words")
    (folder := bench.plan.parent / "words").mkdir()
    for name in ("stop.txt", "desktop.ini"):
        (folder / name).write_text("a")
    bench.study.lock()
    assert archived(bench) == {"models.py", "helpers.py", "words/stop.txt"}
    (folder / "desktop.ini").unlink()
    (folder / "thumbs.db").write_text("b")
    assert bench.study.status().differences == ()


@pytest.fixture
def disk_ignores_case(monkeypatch):
    real = Path.stat

    def stat(path, **options):
        beside = os.listdir(path.parent) if os.path.isdir(path.parent) else ()  # noqa: PTH112, PTH208
        alike = (path.with_name(name) for name in beside if name.lower() == path.name.lower())
        return real(next(alike, path), **options)

    monkeypatch.setattr(Path, "stat", stat)


def test_imports_heed_letter_case_where_the_disk_does_not(tmp_path, disk_ignores_case):
    bench = Bench.create(tmp_path, candidate={"code": "Models.py:build", "features": ["a"]})
    bench.code.write_text("import numpy\nfrom nets import Net\nbuild = Net\n")
    bench.code.with_name("NumPy.py").write_text("")
    (package := bench.code.with_name("nets")).mkdir()
    (package / "__init__.py").write_text("from .net import Net\n")
    (package / "net.py").write_text("class Net: ...\n")
    assert [fault.code for fault in faults(bench)] == ["code.missing"]
    bench.set("candidate.code", "models.py:build")
    bench.study.lock()
    assert archived(bench) == {"models.py", "nets/__init__.py", "nets/net.py"}


@pytest.mark.parametrize(
    ("encoding", "shown"),
    [("cp1252", "-0.25 >= ± é \\u4e2d"), ("ascii", "-0.25 >= +/- \\xe9 \\u4e2d")],
)
def test_a_legacy_console_keeps_the_minus_sign(monkeypatch, encoding, shown):
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), encoding))
    spell_out_what_is_lacking()
    print("−0.25 ≥ ± é 中", end="", flush=True)
    assert console.buffer.getvalue().decode(encoding) == shown


def test_git_alters_no_byte_of_a_record(bench, tmp_path):
    def git(*arguments):
        settings = ["-c", "core.autocrlf=true", "-c", "user.name=A", "-c", "user.email=a@b.example"]
        subprocess.run([tool("git"), *settings, *arguments], cwd=bench.top, check=True)

    (bench.top / ".gitattributes").write_text("* text eol=crlf\n")
    (own := bench.plan.with_name(".gitattributes")).write_text("*.png binary")
    bench.study.lock()
    bench.study.run()
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Run")
    git("clone", "-q", ".", tmp_path / "clone")
    clone = Bench(tmp_path / "clone")
    assert b"\r\n" in clone.data.read_bytes()
    for file in (clone.lock_file(), *(f for f in clone.record.rglob("*") if f.is_file())):
        assert file.read_bytes() == (bench.top / file.relative_to(clone.top)).read_bytes()
    assert own.read_text().splitlines()[0] == "*.png binary"
    assert [d.field for d in clone.study.verify().differences] == ["data.bytes"]


def limited(limit, *arguments):
    command = ["bash", "-c", f'ulimit {limit}; exec "$@"', "-", sys.executable, "-m", "planner"]
    return subprocess.run([*command, *arguments], capture_output=True, text=True)


@pytest.mark.slow
@on_linux
def test_a_limit_on_the_size_of_files(bench):
    bench.study.lock()
    done = limited("-f 4", "run", bench.plan)
    assert done.returncode == 2
    assert str(bench.top) in done.stderr
    assert "file-size limit of 4,096 bytes" in done.stderr and "ulimit -f" in done.stderr
    assert bench.study.run().status == "confirmatory"


@pytest.mark.slow
@on_linux
def test_a_limit_on_memory(tmp_path):
    model = {"steps": ["tabular", {"polynomial": {"degree": 35}}, "logistic_regression"]}
    bench = Bench.create(tmp_path, rows=900, candidate=model)
    bench.study.lock()
    done = limited("-v 2000000", "run", bench.plan, "--jobs", "1")
    assert done.returncode == 2
    assert "The memory ran out" in done.stderr and "1,953 MiB (ulimit -v)" in done.stderr


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        (MemoryError(), "The memory ran out"),
        (ImportError("libscipy.so: failed to map segment from shared object"), "memory ran out"),
        (OSError(errno.ENOSPC, "No space left on device"), "the disk is full"),
        (OSError(errno.EFBIG, "File too large"), "file-size limit"),
    ],
)
def test_a_shortage_is_no_fault_of_the_data(bench, monkeypatch, planner, problem, cause):
    def short(*_):
        raise problem

    monkeypatch.setattr("planner.data.reading.files.read_delimited", short)
    answer = planner("lock", bench.plan, "--json")
    assert answer.code == 2 and cause in answer.json["error"]


@pytest.mark.slow
def test_plans_and_locks_are_the_same_without_libyaml(bench, tmp_path):
    script = (
        "import yaml; del yaml.CSafeLoader, yaml.CSafeDumper; import planner.cli as c; c.main()"
    )
    twin = bench.copy_to(tmp_path / "elsewhere" / "thesis")
    done = subprocess.run([sys.executable, "-c", script, "lock", twin.plan], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert twin.study.verify().differences == ()
