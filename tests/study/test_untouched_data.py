"""`status` skips data that is untouched, and finds every difference that reading would find."""

import os
import subprocess
import sys

import pytest

from planner.data.task import Task
from planner.study import differences
from planner.study.workspace import Workspace
from tests.study.studies import Bench, replace_in, table


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    bench = Bench.create(tmp_path_factory.mktemp("untouched") / "thesis")
    bench.study.lock()
    return bench


def edit_a_cell_unseen(bench):
    """Neither the file's size nor its time gives the edit away."""
    before = bench.data.stat()
    replace_in(bench.data, "north", "south")
    os.utime(bench.data, ns=(before.st_atime_ns, before.st_mtime_ns))


def name_another_file(bench):
    table(seed=1).to_csv(bench.data.with_name("other.csv"), index=False)
    bench.set("data.file", "other.csv")


CHANGES = {
    "a cell": edit_a_cell_unseen,
    "line ends": lambda bench: bench.save(table(), lineterminator="\r\n"),
    "the reading": lambda bench: bench.set("data.read.skip_footer", 2),
    "another file": name_another_file,
    "no file": lambda bench: bench.data.unlink(),
    "a key": lambda bench: bench.set("seed", 99),
    "a broken draft": lambda bench: bench.plan.write_text("question: ["),
}


@pytest.mark.parametrize("change", CHANGES)
def test_it_finds_what_reading_finds(change, locked, tmp_path):
    bench = locked.copy_to(tmp_path / "copy")
    CHANGES[change](bench)
    space = Workspace(bench.plan)
    read, status = space.diff(space.record().lock), bench.study.status()
    assert read.differences or read.absent
    assert (status.differences, status._problem) == (read.differences, str(read.absent or ""))


def test_the_data_is_read_again_under_another_release(locked, monkeypatch):
    reads, read = [], Task.read
    monkeypatch.setattr(Task, "read", lambda *given: reads.append(1) or read(*given))
    assert locked.study.status().differences == ()
    assert not reads
    upgraded = {"evalplan": "99"}
    monkeypatch.setattr(differences, "installed_versions", lambda locked: locked | upgraded)
    locked.study.status()
    assert reads


@pytest.mark.slow
def test_commands_that_only_read_load_no_heavy_library(locked):
    program = (
        "import sys; from planner import Study; study = Study(sys.argv[1])\n"
        "study.status(), study.log(), study.show()\n"
        "heavy = {'pandas', 'sklearn', 'scipy.special', 'matplotlib', 'jinja2', 'cryptography'}\n"
        "print(sorted(heavy & sys.modules.keys()))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, locked.plan], text=True)
    assert loaded.strip() == "[]"
