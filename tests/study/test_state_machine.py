"""Random days of a student's work, against a memory that nothing can set back.

The memory knows which plans were registered and which results were seen, in their order. A plan
may be confirmatory only if it was registered before any result of another plan.
"""

import random
import shutil
from collections import Counter
from contextlib import suppress

import pytest

from planner import InputError, RecordError
from planner.study.commands import run as run_command
from tests.study.studies import Bench

GAINS = (0.0, 0.01, 0.9)
MOVES = {"lock": 3, "run": 5, "kill": 1, "amend": 4, "explore": 1}
MOVES |= {"copy": 2, "start_anew": 1, "rename": 1, "back_up": 2, "restore": 3}


class Student:
    def __init__(self, folder, seed, monkeypatch):
        self.folder, self.rng, self.patch = folder, random.Random(seed), monkeypatch
        self.benches, self.backups, self.made = [], {}, 0
        self.seen, self.in_time, self.story, self.tally = set(), set(), [], Counter()
        self.start_anew()
        self.lock()
        self.back_up()

    def move(self):
        (name,) = self.rng.choices(list(MOVES), list(MOVES.values()))
        self.bench = self.rng.choice(self.benches)
        self.story.append((name, self.bench.top.name, self.plan))
        with suppress(InputError, RecordError):  # a refusal changes nothing
            getattr(self, name)()

    @property
    def plan(self):
        return self.bench.values()["success"]["min_gain"]

    def fresh(self):
        self.made += 1
        return self.folder / f"folder{self.made}"

    def registered(self):
        if self.seen <= {self.plan}:
            self.in_time.add(self.plan)

    def lock(self):
        self.bench.study.lock()
        self.registered()

    def amend(self):
        self.bench.set("success.min_gain", self.rng.choice([g for g in GAINS if g != self.plan]))
        had_seen = bool(self.seen)
        amended = self.bench.study.amend("Second thoughts.")
        put_back = self.plan in self.in_time and any(each.put_back for each in amended.deviations)
        assert not (had_seen and amended.status == "confirmatory") or put_back, self.story
        self.tally["amended after a result"] += had_seen
        self.registered()

    def run(self):
        status = self.bench.study.run(jobs=1).status
        assert status != "confirmatory" or self.plan in self.in_time, self.story
        assert status == "confirmatory" or self.seen, self.story
        self.tally[status] += 1
        self.seen.add(self.plan)

    def kill(self):
        """With every prediction made, and no chance to write how the run ended."""

        def die(record, *_):
            record.append = lambda *_: None
            raise SystemExit

        with self.patch.context() as patch, suppress(SystemExit):
            patch.setattr(run_command, "finish", die)
            self.bench.study.run(jobs=1)
        self.seen.add(self.plan)

    def explore(self):
        self.bench.study.explore(all_rows=True, jobs=1)
        self.seen.add("every row")

    def copy(self):
        self.benches.append(self.bench.copy_to(self.fresh()))

    def start_anew(self):
        self.bench = Bench.create(self.fresh(), success={"min_gain": self.rng.choice(GAINS)})
        self.benches.append(self.bench)

    def rename(self):
        """The draft, its locks and its record."""
        old, name = self.bench.name, self.fresh().name
        for path in self.bench.top.glob(f"*/{old}*"):
            path.rename(path.with_name(path.name.replace(old, name, 1)))
        self.bench.name = name

    def back_up(self):
        self.backups.setdefault(self.bench.top, []).append(self.bench.copy_to(self.fresh()))

    def restore(self):
        if backups := self.backups.get(self.bench.top):
            backup = self.rng.choice(backups)
            shutil.rmtree(self.bench.top)
            self.bench.name = backup.copy_to(self.bench.top).name


def lived(tmp_path, monkeypatch, seed, moves=14):
    monkeypatch.setenv("PLANNER_HOME", str(tmp_path / f"home{seed}"))
    student = Student(tmp_path / str(seed), seed, monkeypatch)
    for _ in range(moves):
        student.move()
    return student.tally


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [range(4), range(4, 60)])
def test_no_way_from_a_seen_result_and_a_change_to_confirmatory(tmp_path, monkeypatch, seeds):
    tally = sum((lived(tmp_path, monkeypatch, seed) for seed in seeds), Counter())
    assert tally["amended after a result"] and tally["confirmatory"] and tally["deviated"]


@pytest.mark.slow
def test_the_machine_finds_a_way_where_there_is_no_journal(tmp_path, monkeypatch):
    monkeypatch.setattr("planner.record.journal.Journal.add", lambda *_: None)
    with pytest.raises(AssertionError):
        for seed in range(10):
            lived(tmp_path, monkeypatch, seed)
