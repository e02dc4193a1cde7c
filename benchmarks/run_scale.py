"""How the time and memory of a whole `planner run` grow with the size of a study.

    python benchmarks/run_scale.py [--rows 1000000] [--jobs 2] [--plan PLAN ...]

Memory is the peak over time of all the run's processes together, with pages that they share
counted once where the system can tell (PSS on Linux, else RSS). Needs psutil, which comes with
the extra `dask`. `--plan` also measures a plan of your own against 1 GB.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from scratch_journal import scratch_journal
from speed import PLANNER, fresh, output_of

from planner.plan import yaml_text

GB = 1e9
NUMERIC, CATEGORICAL, LEVELS = 16, 4, 6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--set-rows", type=int, default=2_000, help="of each of many data sets")
    parser.add_argument("--most-pairs", type=int, default=100, help="against 10 pairs of halves")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--plan", type=Path, action="append", default=[])
    options = parser.parse_args()
    rows, jobs, pairs = options.rows, options.jobs, options.most_pairs
    print("| Study | Seconds | Peak GB |\n|---|---|---|")
    small, large = generated(rows // 10, 3, jobs), generated(rows, 3, jobs)
    wide = generated(rows // 10, 30, jobs)
    one = generated(rows // 100, 3, jobs)
    repeated = generated(rows // 100, 3, jobs, splits={"folds": 5, "repeats": 10})
    further = {f"h{n}": {"question": "And so?", "seed": n} for n in range(2, 11)}
    asked = generated(rows // 100, 3, jobs, hypotheses=further)
    halved, more_halved = (
        generated(rows // 100, 3, jobs, test={"method": "half_samples", "pairs": count})
        for count in (10, pairs)
    )
    few, many = (generated(options.set_rows, 3, jobs, sets=count) for count in (3, 30))
    checks = [
        ("Time for ten times the rows", large[0] / small[0], 12, "x"),
        ("Memory for ten times the rows", large[1] / small[1], 12, "x"),
        # Peaks are sampled, and two runs of one study differ by a few percent.
        ("Memory for ten times the grid", wide[1] / small[1], 1.1, "x"),
        ("Time for ten times the grid", wide[0] / small[0], 10, "x"),
        ("Time for ten times the repeats", repeated[0] / one[0], 10, "x"),
        ("Memory for ten times the repeats", repeated[1] / one[1], 10, "x"),
        ("Time for ten times the hypotheses", asked[0] / one[0], 10, "x"),
        ("Memory for ten times the hypotheses", asked[1] / one[1], 10, "x"),
        (f"Time for {pairs} pairs against 10", more_halved[0] / halved[0], pairs / 10, "x"),
        (f"Memory for {pairs} pairs against 10", more_halved[1] / halved[1], pairs / 10, "x"),
        ("Time for 30 data sets against 3", many[0] / few[0], 11, "x"),
        ("Memory for 30 data sets against 3", many[1] / few[1], 1.1, "x"),
        (f"Memory for {rows:,} rows", large[1], 2.6, " GB"),
        *((f"Memory for {plan.stem}", own(plan, jobs)[1], 1, " GB") for plan in options.plan),
    ]
    print("\n| Check | Measured | Limit | Met |\n|---|---|---|---|")
    for name, value, limit, unit in checks:
        print(
            f"| {name} | {value:.2f}{unit} | {limit}{unit} | {'yes' if value <= limit else 'NO'} |"
        )
    return int(any(value > limit for _, value, limit, _ in checks))


def sample(rows, seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, NUMERIC)).round(4)).add_prefix("x")
    for number in range(CATEGORICAL):
        table[f"c{number}"] = random.choice([f"level {n}" for n in range(LEVELS)], rows)
    signal = table.x0 + table.x1 / 2 + (table.c0 == "level 0") + random.normal(size=rows)
    table["y"] = np.where(signal > 1, "yes", "no")
    return table


def generated(rows, settings, jobs, sets=0, **sections):
    """A 5-fold study of a tuned logistic regression on CSV files of numbers and categories."""
    values = {
        "question": "Does logistic regression beat ridge regression?",
        "data": {"file": "data.csv", "task": "classification", "target": "y", "positive": "yes"},
        "seed": 1,
        "splits": {"scheme": "kfold", "folds": 5},
        "metric": {"primary": "roc_auc", "why": "Rows are ranked."},
        "candidate": {
            "steps": ["tabular", "logistic_regression"],
            "tune": {"logistic_regression.C": np.logspace(-3, 2, settings).tolist()},
        },
        "baselines": {"trivial": "most_frequent", "strong": {"steps": ["tabular", "ridge"]}},
        "success": {"min_gain": 0.01},
    }
    values |= sections
    if sets:
        values["datasets"] = {f"set {n}": {"file": f"{n}.csv"} for n in range(sets)}
        values["test"] = {"method": "paired_t"}
    name = ", ".join([f"{rows:,} rows", f"{settings} settings", *[f"{sets} sets"] * bool(sets)])
    more = "".join(f", more {key}" for key in sections)
    if "test" in sections:
        more = f", {sections['test']['pairs']} pairs"
    with tempfile.TemporaryDirectory() as folder, scratch_journal():
        for seed in range(sets or 1):
            sample(rows, seed).to_csv(Path(folder) / f"{seed if sets else 'data'}.csv", index=False)
        plan = Path(folder) / "scale.yaml"
        plan.write_text(yaml_text.dump(values), encoding="utf-8")
        output_of([*PLANNER, "lock", plan, "--json"])
        return measure(plan, name + more, jobs)


def own(source, jobs):
    with fresh(source) as plan:
        return measure(plan, source.stem, jobs)


def measure(plan, name, jobs):
    with tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        command = [*PLANNER, "run", str(plan), "--jobs", str(jobs)]
        with subprocess.Popen(command, stdout=log, stderr=log) as run:
            while run.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, memory(psutil.Process(run.pid)))
                time.sleep(0.1)
        seconds = time.perf_counter() - started
        if run.returncode:
            log.seek(0)
            sys.exit(log.read())
    print(f"| {name} | {seconds:.1f} | {peak / GB:.2f} |", flush=True)
    return seconds, peak / GB


def memory(parent):
    usage = [each.memory_full_info() for each in (parent, *parent.children(recursive=True))]
    return sum(getattr(each, "pss", each.rss) for each in usage)


if __name__ == "__main__":
    sys.exit(main())
