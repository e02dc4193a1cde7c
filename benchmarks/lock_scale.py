"""How the time and memory of `planner lock` grow with the rows, beside `pandas.read_csv`.

    python benchmarks/lock_scale.py [--rows 1000000] [--rounds 3]

The CSV has 30 columns: an id, a date, 16 decimals (two with blanks), 5 counts, 6 categories and
the target. Each command runs in a process of its own, start-up included. Memory is that process's
peak resident size, which needs Linux or macOS. Exits with 1 if a target is missed.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from scratch_journal import scratch_journal

PLAN = """\
question: Does logistic regression beat a shallow tree?
data: {file: data.csv, task: classification, target: churn, positive: yes, exclude: [id, day]}
seed: 1
splits: {scheme: kfold, folds: 5}
metric: {primary: roc_auc, why: Cases are ranked.}
candidate:
  steps: [tabular, logistic_regression]
  tune: {logistic_regression.C: [0.1, 1]}
baselines:
  trivial: most_frequent
  strong:
    steps: [tabular, decision_tree]
    tune: {decision_tree.max_depth: [3, 6]}
slices:
  region: {column: category0}
success: {min_gain: 0.01}
"""
READING = """\
from pathlib import Path
from planner.experiment.compile import compile_plan
from planner.plan import schema, yaml_text
plan = schema.Plan.model_validate(yaml_text.load(Path("plan.yaml").read_bytes(), "plan").value)
task = compile_plan(plan).main.task
task.fingerprint(task.read(Path()))
"""
PEER, LOCK = "pandas.read_csv", "planner lock"
COMMANDS = {
    PEER: ["-c", "import pandas; pandas.read_csv('data.csv')"],
    "reading and fingerprint": ["-c", READING],
    LOCK: ["-m", "planner", "lock", "plan.yaml"],
    "planner status": ["-m", "planner", "status", "plan.yaml"],
}


def write_study(folder, rows):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=1500).strftime("%Y-%m-%d")
    table = {"id": [f"C{n:08}" for n in range(rows)], "day": rng.choice(days, rows)}
    table |= {f"decimal{n}": rng.normal(size=rows).round(6) for n in range(16)}
    table |= {f"count{n}": rng.poisson(5 * 4**n, rows) for n in range(5)}
    levels = ["north", "south", "east", "west", "centre", "islands"]
    table |= {f"category{n}": rng.choice(levels, rows) for n in range(6)}
    signal = table["decimal0"] + table["decimal1"] + 2 * rng.normal(size=rows)
    table["churn"] = np.where(signal > 1, "yes", "no")
    for name in ("decimal2", "decimal3"):
        table[name][rng.random(rows) < 0.05] = np.nan
    pd.DataFrame(table).to_csv(folder / "data.csv", index=False)
    (folder / "plan.yaml").write_text(PLAN, encoding="utf-8")


def measure(arguments, folder):
    """Seconds, processor seconds and peak GB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"The command failed with exit code {process.returncode}.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak / 1e9


def measure_all(rows, rounds):
    """The medians of each command, and the highest of its peaks."""
    found = {label: [] for label in COMMANDS}
    with tempfile.TemporaryDirectory() as name:
        first = Path(name)
        # Written by another process, because a child's peak starts at its parent's.
        writer = multiprocessing.Process(target=write_study, args=(first, rows))
        writer.start()
        writer.join()
        for _ in range(rounds):
            # Each round is a new study, which neither a neighbour nor the journal knows.
            with tempfile.TemporaryDirectory() as folder, scratch_journal():
                for file in ("data.csv", "plan.yaml"):
                    os.link(first / file, Path(folder, file))
                for label, arguments in COMMANDS.items():
                    found[label].append(measure(arguments, folder))
    results = {}
    for label, measured in found.items():
        seconds, processor, peaks = zip(*measured, strict=True)
        seconds, processor, peak = results[label] = median(seconds), median(processor), max(peaks)
        figures = f"{seconds:.1f} | {processor:.1f} | {seconds / results[PEER][0]:.1f}"
        print(f"| {rows:,} | {label} | {figures} | {peak:.2f} |", flush=True)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3, help="report the median of this many")
    options = parser.parse_args()
    print("| Rows | Command | Seconds | CPU seconds | Times the peer | Peak GB |")
    print("|---|---|---|---|---|---|")
    small = measure_all(options.rows // 10, options.rounds)
    large = measure_all(options.rows, options.rounds)
    seconds, _, peak = large[LOCK]
    checks = [
        (f"Times the peer to lock {options.rows:,} rows", seconds / large[PEER][0], 8),
        ("Peak GB", peak, 2.6),
        ("Time for ten times the rows", seconds / small[LOCK][0], 12),
    ]
    print()
    for label, found, limit in checks:
        print(f"{label}: {found:.2f} (target {limit}, {'met' if found <= limit else 'MISSED'})")
    return int(any(found > limit for _, found, limit in checks))


if __name__ == "__main__":
    sys.exit(main())
