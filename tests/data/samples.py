"""Sources of independent samples, and what cleaning does to one. The target is `y`."""

from functools import reduce

import numpy as np
import pandas as pd

from planner.core.profiles import Profile
from planner.data.dataset import Dataset
from planner.study.looks.row_matching import RowMatcher
from tests.support import kind_with


def measurements(rng, rows):
    frame = pd.DataFrame(rng.normal(50, 10, (rows, 6)).round(2), columns=list("abcdef"))
    return frame.assign(y=np.where(frame.a + rng.normal(0, 8, rows) > 50, "yes", "no"))


def sorted_by_class(rng, rows):
    labels = np.repeat(["a", "b", "c"], rows // 3)
    size = (rng.normal(5, 0.5, len(labels)) + (labels == "b")).round(1)
    return pd.DataFrame({"id": np.arange(len(labels)), "size": size, "y": labels})


def few_distinct_rows(rng, rows):
    frame = pd.DataFrame({"sex": rng.choice(["f", "m"], rows), "deck": rng.integers(1, 4, rows)})
    return frame.assign(y=np.where(rng.random(rows) < 0.2 + 0.5 * (frame.sex == "f"), "yes", "no"))


def questionnaire(rng, rows):
    mood = rng.normal(size=(rows, 1))
    answers = np.clip(np.rint(3 + mood + rng.normal(0, 0.5, (rows, 8))), 1, 5)
    frame = pd.DataFrame(answers).add_prefix("q")
    return frame.assign(y=np.where(mood[:, 0] + rng.normal(size=rows) > 0, "yes", "no"))


def rare_class(rng, rows):
    flags = pd.DataFrame((rng.random((rows, 10)) < 0.05).astype(int)).add_prefix("flag")
    return flags.assign(y=np.where(rng.random(rows) < 0.05, "yes", "no"))


def planned_design(rng, rows):
    place = np.arange(rows)
    design = {"id": [f"P{n}" for n in place], "dose": place % 5, "block": place // 10 % 3}
    return pd.DataFrame(design | {"score": rng.integers(0, 4, rows), "y": place // 2 % 2}).astype(
        {"y": str}
    )


def daily_series(rng, rows):
    day = np.arange(rows)
    walk = np.cumsum(rng.integers(-1, 2, rows))
    season = np.sin(day * 2 * np.pi / 365).round(3)
    return pd.DataFrame({"day": day, "weekday": day % 7, "season": season, "y": walk + 0.0})


def many_sorted_classes(rng, rows):
    labels = [f"person {n // 5}" for n in range(rows)]
    return pd.DataFrame(
        {"shot": np.arange(rows) % 5, "light": rng.integers(0, 9, rows), "y": labels}
    )


def patients(rng, rows):
    age, mass = rng.integers(20, 90, rows), rng.normal(27, 4, rows).round(2)
    frame = pd.DataFrame({"age": age, "mass": mass, "sugar": rng.lognormal(1.6, 0.3, rows)})
    frame["pressure"] = (90 + 0.5 * age + rng.normal(0, 12, rows)).round()
    frame["sex"], frame["ward"] = rng.choice(["f", "m"], rows), rng.choice(list("abcd"), rows)
    frame.loc[rng.random(rows) < 0.08, "mass"] = np.nan
    risk = (age - 55) / 20 + (mass - 27) / 5 + rng.logistic(size=rows)
    return frame.assign(y=np.where(risk > 1, "yes", "no"))


def prices(rng, rows):
    area = rng.lognormal(4.5, 0.4, rows).round(1)
    rooms = np.clip(np.rint(area / 30 + rng.normal(0, 0.7, rows)), 1, 9)
    frame = pd.DataFrame({"area": area, "rooms": rooms, "years": rng.integers(0, 80, rows)})
    frame["distance"] = rng.exponential(6, rows).round(2)
    return frame.assign(y=area * (3 - frame.distance / 30) * rng.lognormal(0, 0.15, rows))


def shuffled_design(rng, rows):
    place = rng.permutation(rows)
    frame = pd.DataFrame({"dose": place % 5, "heat": place // 5 % 4, "time": place // 20 % 3})
    return frame.assign(y=frame.sum(axis=1) + rng.normal(0, 1, rows))


SOURCES = {
    "patients, with empty cells": patients,
    "prices": prices,
    "one planned design, shuffled": shuffled_design,
    "measurements": measurements,
    "sorted by class, with row numbers": sorted_by_class,
    "many classes of one size, sorted": many_sorted_classes,
    "12 distinct rows": few_distinct_rows,
    "12 distinct rows, sorted by class": lambda rng, rows: _by(few_distinct_rows(rng, rows), "y"),
    "a questionnaire": questionnaire,
    "a questionnaire, sorted by every column": lambda rng, rows: _by(questionnaire(rng, rows)),
    "rare flags and a rare class": rare_class,
    "one planned design": planned_design,
    "the same days of two series": daily_series,
}


def _by(frame, *columns):
    return frame.sort_values(list(columns or frame.columns[::-1]), kind="stable")


def standardised(frame):
    numbers = frame.select_dtypes("number")
    return frame.assign(**(numbers - numbers.mean()) / numbers.std())


def trimmed(frame):
    numbers = standardised(frame).select_dtypes("number")
    return frame[(numbers.abs() < 2.3).all(axis=1)].drop(columns=frame.columns[[1, 2]])


def rearranged(frame):
    renamed = frame.rename(columns=lambda name: name if name == "y" else f"new_{name}")
    return _by(renamed.assign(extra=np.arange(len(frame)) % 7 * 1.5), renamed.columns[0])


def embedded(frame):
    vectors = np.random.default_rng(1).normal(size=(len(frame), 8)).round(5)
    return pd.DataFrame(vectors).add_prefix("e").assign(y=frame.y.to_numpy())


CLEANINGS = {
    "every number standardised": standardised,
    "two columns and the outliers dropped": trimmed,
    "columns renamed, one added, rows sorted": rearranged,
    "new embeddings, labels in their order": embedded,
    "a random third of the rows": lambda frame: frame.sample(frac=1 / 3, random_state=0),
    "trimmed, renamed and sorted": lambda frame: rearranged(trimmed(frame)),
    "standardised, renamed and sorted": lambda frame: rearranged(standardised(frame)),
    "trimmed and standardised": lambda frame: standardised(trimmed(frame)),
}


def rounded(frame):
    """Each measurement keeps about a fifth of its standard deviation."""
    numbers = frame.select_dtypes("number")
    steps = numbers.std() / 5
    return frame.assign(**(numbers / steps).round() * steps)


def imputed(frame):
    return frame.fillna(frame.select_dtypes("number").mean())


def recoded(frame):
    words = frame.columns.difference(frame.select_dtypes("number").columns)
    codes = {name: pd.factorize(frame[name])[0] for name in words}
    return frame.assign(**{n: c.astype(str) if n == "y" else c for n, c in codes.items()})


def logged(frame):
    numbers = frame.select_dtypes("number")
    return frame.assign(**np.log1p(numbers - numbers.min()))


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


def without_outliers(frame):
    numbers = standardised(frame).select_dtypes("number")
    return frame[~(numbers.abs() > 2.6).any(axis=1)]


def in_turn(*steps):
    return lambda frame: reduce(lambda table, step: step(table), steps, frame)


CLEANINGS |= {
    "rounded and shuffled": in_turn(rounded, shuffled),
    "imputed, rounded, recoded and shuffled": in_turn(imputed, rounded, recoded, shuffled),
    "logarithms, rounded, renamed and sorted": in_turn(logged, rounded, rearranged),
    "no outliers, imputed, standardised, rounded and shuffled": in_turn(
        without_outliers, imputed, standardised, rounded, shuffled
    ),
    "incomplete rows dropped, recoded, rounded and shuffled": in_turn(
        pd.DataFrame.dropna, recoded, rounded, shuffled
    ),
}


def matcher(frame, target="y"):
    numbers = frame.select_dtypes("number").columns
    table = frame.astype({n: float if n in numbers else object for n in frame}).reset_index(
        drop=True
    )
    kinds = {name: "number" if name in numbers else "category" for name in table}
    classes, truth = (), table[target].to_numpy()
    if target not in numbers:
        classes, truth = np.unique(truth, return_inverse=True)
    features = tuple(name for name in table if name != target)
    return RowMatcher(Dataset(table, kinds, features, truth, kind_with(classes)))


def recognised(first, second, target="y"):
    """What a study of `second` makes of one that scored all of `first`, in the same folder."""
    seen = matcher(first).describe(np.arange(len(first)))
    overlap = matcher(second, target).overlap(seen)
    return overlap and ("same target" if overlap.same_target else "another target")


def asked_about(first, second):
    """Whether a study of `second` is asked if its table is a cleaned copy of `first`."""
    stored = matcher(first).likeness.profile
    stored = stored and Profile.from_values(stored.to_values())
    return bool(stored) and matcher(second).likeness.resembles(stored)
