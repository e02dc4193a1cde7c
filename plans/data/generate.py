"""Writes the synthetic tables beside this file. No row describes a real person or event.

With no argument it writes all but `survey`, which pending.yaml waits for.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def answers(random: np.random.RandomState, log_odds: np.ndarray) -> np.ndarray:
    return np.where(random.logistic(size=len(log_odds)) < log_odds, "yes", "no")


def visits(random: np.random.RandomState) -> pd.DataFrame:
    patient, rows = np.repeat(np.arange(100), 4), 400
    pain, marker = random.randint(0, 11, rows), random.normal(5, 1, rows)
    proneness = random.normal(size=100)[patient]
    return pd.DataFrame(
        {
            "visit": [f"P{who:03}-{row % 4 + 1}" for row, who in enumerate(patient)],
            "age": random.randint(20, 80, 100)[patient],
            "sex": random.choice(["female", "male"], 100)[patient],
            "pain": pain,
            "marker": np.where(random.random_sample(rows) < 0.05, np.nan, marker),
            "flare": answers(random, 0.3 * (pain - 6) + 1.2 * (marker - 5) + proneness),
        }
    )


def sales(random: np.random.RandomState) -> pd.DataFrame:
    day = np.repeat(np.arange(300), 2)
    dates, shop = pd.date_range("2023-01-02", periods=300)[day], np.tile(["harbour", "park"], 300)
    heat = (12 - 8 * np.cos(day / 58)) + random.normal(0, 4, 300)[day]
    usual = 80 + 25 * (dates.day_of_week >= 5) + 15 * (shop == "park") + 2 * heat
    return pd.DataFrame(
        {
            "date": dates,
            "shop": shop,
            "weekday": dates.day_name(),
            "temperature": heat,
            "sales": random.poisson(usual),
        }
    )


def tickets(random: np.random.RandomState) -> pd.DataFrame:
    plain = (
        "the my our account invoice printer screen report login page since today please team "
        "update password folder order export when after again with for new meeting settings"
    )
    clues = {
        True: ["outage", "emergency", "immediately", "unreachable", "corrupted"],
        False: ["question", "suggestion", "whenever", "wondering", "cosmetic"],
    }

    def ticket(urgent: bool) -> str:
        words = list(random.choice(plain.split(), random.randint(4, 12)))
        clue = random.choice(clues[urgent != (random.random_sample() < 0.03)])
        if random.random_sample() < 0.7:
            slip = random.randint(len(clue))
            clue = clue[:slip] + chr(97 + random.randint(26)) + clue[slip + 1 :]
        words.insert(random.randint(len(words)), clue)
        return " ".join(words)

    urgent = random.random_sample(480) < 0.25
    table = pd.DataFrame(
        {"text": [ticket(bool(each)) for each in urgent], "urgent": np.where(urgent, "yes", "no")}
    )
    return table.iloc[random.permutation([*range(480), *range(20)])]


def sensors(random: np.random.RandomState) -> pd.DataFrame:
    heat, vibration, load = random.normal(size=(3, 600))
    failed = answers(random, heat + 1.5 * vibration**2 + heat * load - 1.8)
    return pd.DataFrame({"heat": heat, "vibration": vibration, "load": load, "failed": failed})


def survey(random: np.random.RandomState) -> pd.DataFrame:
    grade, belonging = random.normal(62, 10, 500), random.randint(1, 8, 500)
    hours = random.randint(0, 30, 500)
    left = answers(random, 0.08 * (62 - grade) + 0.5 * (4 - belonging) + 0.05 * hours - 2.2)
    return pd.DataFrame(
        {"grade": grade, "belonging": belonging, "hours_employed": hours, "left": left}
    )


TABLES = {table.__name__: table for table in (visits, sales, tickets, sensors, survey)}


def write(name: str) -> None:
    table = TABLES[name](np.random.RandomState(list(TABLES).index(name)))
    path = Path(__file__).with_name(f"{name}.csv")
    table.to_csv(path, index=False, na_rep="NA", float_format="%.2f", lineterminator="\n")


if __name__ == "__main__":
    for wanted in sys.argv[1:] or [name for name in TABLES if name != "survey"]:
        write(wanted)
