"""How long `planner lock` takes with many studies in the journal, beside an empty one.

    python benchmarks/journal_scale.py [--studies 1000] [--rounds 7]

Each study in the journal has a table of its own, a lock and a finished run. Each lock is timed in
a process of its own, on a new table. Exits with 1 if the target is missed.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from lock_scale import measure

sys.path.insert(0, str(Path(__file__).parents[1]))

from planner.record.journal import Journal
from planner.record.notes import Note
from tests.data.samples import matcher, measurements
from tests.study.studies import Bench

ROWS, TARGET = 500, 1.2


def fill(journal, studies, rng):
    """A tag is a hash, so fresh random ones stand for another table and spare computing it."""
    real = matcher(measurements(rng, ROWS)).describe(np.arange(ROWS))
    for number in range(studies):
        tags = rng.integers(-(2**63), 2**63, len(real.sketch)).tolist()
        seen = replace(real, sketch=dict(zip(tags, real.sketch.values(), strict=True)))
        name = f"{number:064}"
        locked = Note(f"lock {name}", "main", name, name, name, name, name, 1, name, "locked", "")
        scored = replace(locked, event=f"run {name}", step="scored", verdict="supported")
        journal.add([locked, scored], lambda _, seen=seen: seen)


def timed_lock(folder, journal, rng):
    bench = Bench.create(Path(tempfile.mkdtemp(dir=folder)))
    bench.save(measurements(rng, ROWS))
    home = tempfile.mkdtemp(dir=folder)
    if journal:
        shutil.copy(journal.path, home)
        os.sync()  # or the lock would wait for this copy to reach the disk
    with mock.patch.dict(os.environ, PLANNER_HOME=home):
        seconds, processor, _ = measure(["-m", "planner", "lock", str(bench.plan)], bench.top)
    shutil.rmtree(home)
    return seconds, processor


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=7)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        fill(full := Journal(Path(folder) / "journal.sqlite"), options.studies, rng)
        print(f"{options.studies:,} studies take {full.path.stat().st_size / 1e6:.0f} MB.\n")
        rounds = [[timed_lock(folder, j, rng) for j in (None, full)] for _ in range(options.rounds)]
    print("| Median | Empty journal | Full journal | Ratio |\n|---|---|---|---|")
    ratios = []
    for place, label in enumerate(("Seconds", "CPU seconds")):
        empty, filled = (statistics.median(r[side][place] for r in rounds) for side in (0, 1))
        ratios.append(filled / empty)
        print(f"| {label} | {empty:.2f} | {filled:.2f} | {ratios[-1]:.2f} |")
    print(f"\nTarget {TARGET}: {'met' if ratios[0] <= TARGET else 'MISSED'}")
    return int(ratios[0] > TARGET)


if __name__ == "__main__":
    sys.exit(main())
