"""How often init's draft of a leaking table is right or blocked, and an ordinary one is stopped.

python benchmarks/leak_simulation.py [--tables N] [--rows N ...] [--only NAME ...] [--seed N]
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.checks.tables import (
    ALTERATIONS,
    LEAKING,
    ORDINARY,
    blotches,
    digits,
    drafted,
    image_blocks,
    image_folder,
)


def outcomes(kind, options, folder):
    for number in range(options.tables):
        rng = np.random.default_rng([options.seed, number])
        yield drafted(kind(rng, options.rows[number % len(options.rows)]), folder)


def print_images(options, folder):
    count = max(1, options.tables // 6)
    print(f"\n| Blocked, of {count} folders | no copies | {' | '.join(ALTERATIONS)} |")
    print("|---" * (len(ALTERATIONS) + 2) + "|")
    for source in (blotches, digits):
        blocked = Counter()
        for number in range(count):
            rng = np.random.default_rng([options.seed, number])
            images = source(rng, options.rows[number % len(options.rows)] // 2)
            for how in ("", *ALTERATIONS):
                own = folder / f"{source.__name__}-{number}-{how}"
                image_folder(own, images, [how] if how else [])
                blocked[how] += bool(image_blocks(own)[1])
        print(f"| {source.__name__} | {' | '.join(map(str, blocked.values()))} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=60, help="of each kind")
    parser.add_argument("--rows", type=int, nargs="+", default=[150, 400, 1500])
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(f"| Of {options.tables} with a leak | Drafted right | Blocked | Missed |")
        print("|---|---|---|---|")
        for kind in LEAKING:
            if not options.only or kind.__name__ in options.only:
                found = list(outcomes(kind, options, Path(folder)))
                right = sum(not each.leaks for each in found)
                blocked = sum(each.leaks and bool(each.blocks) for each in found)
                missed = len(found) - right - blocked
                print(f"| {kind.__name__} | {right} | {blocked} | {missed} |", flush=True)
        print(f"\n| Of {options.tables} ordinary | Draft changed | Blocked | By |")
        print("|---|---|---|---|")
        for kind in ORDINARY:
            if not options.only or kind.__name__ in options.only:
                found = list(outcomes(kind, options, Path(folder)))
                changed = sum(each.changed for each in found)
                blocked = sum(bool(each.blocks) for each in found)
                codes = Counter(code for each in found for code in each.blocks)
                causes = ", ".join(f"{code} {count}" for code, count in codes.items())
                print(f"| {kind.__name__} | {changed} | {blocked} | {causes} |", flush=True)
        if not options.only or "images" in options.only:
            print_images(options, Path(folder))


if __name__ == "__main__":
    main()
