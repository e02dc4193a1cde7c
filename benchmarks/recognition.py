"""How often a table is taken for another: independent samples, and cleaned copies.

python benchmarks/recognition.py [--pairs N]
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.data.samples import CLEANINGS, SOURCES, asked_about, recognised

CLEANED = ("measurements", "patients, with empty cells", "prices")


def noticed(table, cleaned):
    return asked_about(table, cleaned) or recognised(table, cleaned) == "same target"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=1000)
    parser.add_argument("--copies", type=int, default=20, help="of each cleaning and source")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    sizes = (60, 150, 500, 2000)
    tried, taken, asked = Counter(), Counter(), Counter()
    for number in range(options.pairs):
        name, rows = list(SOURCES)[number % len(SOURCES)], int(rng.choice(sizes))
        tried[name] += 1
        pair = SOURCES[name](rng, rows), SOURCES[name](rng, rows)
        taken[name] += recognised(*pair) is not None
        asked[name] += asked_about(*pair)
    print("| Independent samples | Pairs | Taken for the same cases | Asked |\n|---|---|---|---|")
    for name, count in tried.items():
        print(f"| {name} | {count} | {taken[name]} | {asked[name]} |")
    copies = options.copies * len(CLEANED)
    print(f"\n| Recognised or asked, of {copies} | {' | '.join(f'{n} rows' for n in sizes)} |")
    print("|---" * (len(sizes) + 1) + "|")
    for name, clean in CLEANINGS.items():
        found = []
        for rows in sizes:
            tables = [SOURCES[source](rng, rows) for source in CLEANED * options.copies]
            found.append(sum(noticed(table, clean(table)) for table in tables))
        print(f"| {name} | {' | '.join(map(str, found))} |")


if __name__ == "__main__":
    main()
