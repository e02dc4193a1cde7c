"""Wall time of everyday commands, beside Python importing pandas or scikit-learn's models.

    python benchmarks/commands.py [PLAN] [--rounds N] [--reading]

PLAN is locked, approved and run in a temporary copy of its study, by default the example `grouped`.
Exits with 1 if `status`, `log` or `show` is slower than importing pandas.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from scratch_journal import scratch_journal

EXAMPLE = Path(__file__).resolve().parent.parent / "plans" / "grouped.yaml"
FLOOR = "import numpy, typer, yaml; from pydantic import BaseModel, TypeAdapter; TypeAdapter(int)"
"""No command that opens a record can do without these libraries."""


def seconds(*arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - started


def planner(*arguments):
    return seconds("-m", "planner", *arguments)


def finished_copy(plan, folder):
    home = plan.resolve().parent
    for part in (home, home.with_name("data")):
        if part.is_dir():
            shutil.copytree(
                part, folder / part.name, copy_function=shutil.copyfile, dirs_exist_ok=True
            ).chmod(0o755)
    copy = folder / home.name / plan.name
    planner("lock", copy)
    planner("approve", copy, "--by", "The supervisor")
    planner("run", copy)
    return copy


def medians(commands, rounds):
    """The commands take turns, so that a slow minute of the machine's falls on all alike."""
    found = [{name: run(number) for name, run in commands.items()} for number in range(rounds)]
    times = {name: statistics.median(each[name] for each in found) for name in commands}
    peer = next(iter(times.values()))
    print("| Command | Seconds | Against the import |\n|---|---|---|")
    for name, taken in times.items():
        print(f"| `{name}` | {taken:.2f} | {taken / peer:.2f}x |", flush=True)
    print()
    return {name: taken / peer for name, taken in times.items()}


def reading_commands(plan):
    return {
        "import pandas": lambda _: seconds("-c", "import pandas"),
        FLOOR: lambda _: seconds("-c", FLOOR),
        "planner status": lambda _: planner("status", plan),
        "planner log": lambda _: planner("log", plan),
        "planner show": lambda _: planner("show", plan),
    }


def fitting_commands(plan, scratch):
    return {
        "import sklearn.linear_model": lambda _: seconds("-c", "import sklearn.linear_model"),
        "planner --help": lambda _: planner("--help"),
        "planner demo": lambda n: planner("demo", scratch / f"demo-{n}"),
        "planner explore": lambda n: planner("explore", scratch / f"demo-{n}/plans/demo.yaml"),
        "planner verify": lambda _: planner("verify", plan),
    }


@scratch_journal()
def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("plan", nargs="?", type=Path, default=EXAMPLE)
    parser.add_argument("--rounds", type=int, default=7, help="report the median of this many")
    parser.add_argument("--reading", action="store_true", help="only status, log and show")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        plan = finished_copy(options.plan, scratch / "study")
        ratios = medians(reading_commands(plan), options.rounds)
        if not options.reading:
            medians(fitting_commands(plan, scratch), options.rounds)
    met = all(ratios[f"planner {command}"] <= 1 for command in ("status", "log", "show"))
    print(f"status, log and show are no slower than importing pandas: {'yes' if met else 'NO'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
