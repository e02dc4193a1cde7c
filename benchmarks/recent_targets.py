"""How often `check` names a ready-made column of a forecast, rightly and wrongly.

    python benchmarks/recent_targets.py [--studies N]

Each study draws a kind of series, a panel, a horizon, a window and some missing days.
"""

import argparse

import numpy as np
import pandas as pd

from planner.core.forecast import Forecast
from planner.data.reading.columns import Typed
from planner.data.reading.grid import Places
from planner.data.reading.series import read_history
from planner.data.ready_made import ReadyMade


def series(random: np.random.RandomState, kind: int, days: int) -> np.ndarray:
    noise, week = random.normal(size=days), np.sin(np.arange(days) * 2 * np.pi / 7)
    return [
        100 + 10 * noise,
        100 + noise.cumsum(),
        100 + 20 * week + 3 * noise,
        random.poisson(0.3, days).astype(float),
        100 + (noise * (random.rand(days) < 0.1)).cumsum(),
    ][kind].round(2)


def study(seed: int) -> list[tuple[str, bool, bool]]:
    """This gives each column's kind, whether it leaks, and whether it was named."""
    random = np.random.RandomState(seed)
    count, days = [(1, 200), (1, 700), (5, 300), (40, 100)][seed // 5 % 4]
    horizon, window = random.randint(2, 8), random.choice([3, 7, 14])
    frame = pd.DataFrame({"id": np.arange(count).repeat(days), "t": np.tile(range(days), count)})
    sizes = random.randint(1, 20, count)
    frame["y"] = np.concatenate([size * series(random, seed % 5, days) for size in sizes])
    frame = frame[random.rand(len(frame)) >= random.choice([0, 0.02])].astype(float)
    typed = {name: Typed("number", frame[name].to_numpy()) for name in frame}
    forecast, rows = Forecast("y", "t", ("id",), horizon), len(frame)
    history = read_history(forecast, typed, Places(np.arange(rows)), np.ones(rows, bool))
    made = {
        "copy": lambda y: y,
        "rolling mean": lambda y: y.rolling(window).mean().round(2),
        "exponential mean": lambda y: y.ewm(span=window).mean().round(2),
        "difference": lambda y: y.diff(),
        "rolling maximum": lambda y: y.rolling(window).max(),
        "rolling deviation": lambda y: y.rolling(window).std().round(2),
        "logarithm": np.log1p,
    }
    columns = [
        ("unrelated", False, random.normal(size=rows)),
        ("unrelated", False, (frame.t % 7 > 4).to_numpy(float)),
        ("unrelated", False, (random.rand(rows) < 0.03).astype(float)),
    ]
    for shift in (random.randint(1, horizon), horizon):
        shifted = frame.groupby("id").y.shift(shift).groupby(frame.id)
        for kind, make in made.items():
            columns.append((kind, shift < horizon, shifted.transform(make).to_numpy()))
    ready_made, found = ReadyMade(history), []
    for kind, leaks, cells in columns:
        derivation = ready_made.derivation(cells)
        found.append((kind, leaks, derivation is not None and not derivation.is_known))
    return found


def main(studies: int) -> None:
    lines = [line for seed in range(studies) for line in study(seed)]
    table = pd.DataFrame(lines, columns=["column", "leaks", "named"])
    print(table.groupby(["leaks", "column"]).named.agg(["sum", "count"]).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    main(parser.parse_args().studies)
