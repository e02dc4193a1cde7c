"""Invented tables with and without a leak, and what a student who takes every default gets."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from PIL import Image, ImageEnhance, ImageOps
from sklearn.datasets import load_digits

from planner.plan.draft import load_draft
from planner.study.drafting.template import first_draft
from planner.study.locking.preparing import prepare


@dataclass
class Table:
    frame: pd.DataFrame
    """Its target is `y`."""
    together: np.ndarray | None = None
    """Rows with one code must stay on one side of every split."""
    times: np.ndarray | None = None
    """No training row may be later than a test row."""

    def shuffled(self, rng):
        order = rng.permutation(len(self.frame))
        hidden = [None if each is None else each[order] for each in (self.together, self.times)]
        return Table(self.frame.iloc[order], *hidden)


@dataclass
class Outcome:
    plan: object
    blocks: dict[str, str]
    leaks: bool
    """Whether the drafted folds part what belongs together, or learn from the future."""

    @property
    def changed(self):
        splits, data = self.plan.splits, self.plan.data
        return bool(splits.group or splits.scheme == "time" or data.duplicates != "keep")


def filled_draft(data, target, plan):
    text = first_draft([data], target, plan).text
    text = re.sub("<TODO.*>", "It matters.", re.sub("<TODO the smallest.*>", "0.01", text))
    text = re.sub(r"\{embed: \{.*?\}\}", "{pixels: {size: 8}}", text)
    plan.write_text(text.replace("repeats: 5", "repeats: 1"), "utf-8")


def examined(plan):
    prepared = prepare(load_draft(plan, plan.name), plan.parent, ())
    return prepared, {f.code: str(f) for f in prepared.findings if f.blocks}


def drafted(table, folder):
    table.frame.to_csv(folder / "data.csv", index=False)
    filled_draft(folder / "data.csv", "y", folder / "plan.yaml")
    prepared, blocks = examined(folder / "plan.yaml")
    leaks = False
    for fold in prepared.rows["main"].folds.outer:
        train, test = fold.split.train, fold.split.test
        if table.together is not None:
            leaks |= np.isin(table.together[test], table.together[train]).any()
        if table.times is not None:
            leaks |= table.times[train].max() >= table.times[test].min()
    return Outcome(prepared.plan, blocks, bool(leaks))


def _frame(rng, features, signal, *, classes=None, **columns):
    """The target is the signal itself, or as often whether that lies above its median."""
    frame = pd.DataFrame(np.round(features, 2)).add_prefix("x").assign(**columns)
    if rng.random() < 0.5 if classes is None else classes:
        return frame.assign(y=np.where(signal > np.median(signal), "yes", "no"))
    return frame.assign(y=np.round(50 + 10 * signal, 2))


def _noise(rng, rows):
    return rng.normal(size=(rows, rng.integers(4, 10)))


def _days(rows):
    return pd.date_range("2021-03-01", periods=rows)


# Tables with a leak. No feature says anything about the target of a new case.


def _with_twins(rng, frame):
    rows = len(frame)
    source = np.append(np.arange(rows), rng.integers(0, rows, rows // rng.integers(3, 15)))
    return Table(frame.iloc[source], source).shuffled(rng)


def twins(rng, rows):
    return _with_twins(rng, _frame(rng, _noise(rng, rows), rng.normal(size=rows)))


def twins_among_ratings(rng, rows):
    ratings = rng.integers(1, 6, (rows, rng.integers(7, 12)))
    return _with_twins(rng, _frame(rng, ratings, rng.normal(size=rows)))


def twins_measured_again(rng, rows):
    case = np.arange(rows) // 3
    signal = rng.normal(size=rows)[case] + 0.5 * rng.normal(size=rows)
    return Table(_frame(rng, _noise(rng, rows)[case], signal), case).shuffled(rng)


def _people(rng, rows, marked, likeness):
    count = rows // rng.integers(3, 9)
    person = (
        np.sort(rng.integers(0, count, rows)) if rng.random() < 0.5 else np.arange(rows) % count
    )
    features = _noise(rng, rows)
    if marked:
        features = features[person] + rng.uniform(0.2, 0.8) * rng.normal(size=features.shape)
    signal = likeness**0.5 * rng.normal(size=count)[person]
    signal += (1 - likeness) ** 0.5 * rng.normal(size=rows)
    letters = np.array(["".join(rng.choice(list("abcdefghik"), 7)) for _ in range(count)])
    spellings = [person + 1, rng.permutation(90_000)[person], [f"K{n}" for n in person]]
    ids = [*spellings, letters[person]][rng.integers(4)]
    frame = _frame(rng, features, signal, **{rng.choice(["pid", "nr", "who", "v1"]): ids})
    table = Table(frame, person)
    return table.shuffled(rng) if rng.random() < 0.5 else table


def people(rng, rows):
    return _people(rng, rows, True, rng.uniform(0.6, 1))


def people_less_alike(rng, rows):
    return _people(rng, rows, True, 0.3)


def people_known_by_number_alone(rng, rows):
    return _people(rng, rows, False, rng.uniform(0.8, 1))


def _series(rng, rows, memory):
    steps = rng.normal(size=(rows, 4))
    for row in range(1, rows):
        steps[row] += memory * steps[row - 1]
    return steps


def _dated(rng, steps, **clock):
    table = Table(_frame(rng, steps[:, 1:], steps[:, 0], **clock), times=np.arange(len(steps)))
    return table.shuffled(rng) if clock and rng.random() < 0.3 else table


def random_walks(rng, rows):
    name = rng.choice(["date", "when", "Datum"])
    return _dated(rng, _series(rng, rows, 1), **{name: _days(rows)})


def short_memory(rng, rows):
    return _dated(rng, _series(rng, rows, 0.8), date=_days(rows))


def numbered_days(rng, rows):
    return _dated(rng, _series(rng, rows, 1), day=np.arange(rows))


def walks_without_dates(rng, rows):
    return _dated(rng, _series(rng, rows, 1))


def smote(rng, rows):
    """Rounded and shuffled afterwards. Every row belongs with the others that it was mixed from."""
    real = 50 + 10 * _noise(rng, rows)
    rare = real[: rows // rng.integers(4, 8)]
    nearest = np.linalg.norm(rare[:, None] - rare, axis=2).argsort(axis=1)[:, 1:6]
    parent = rng.integers(0, len(rare), rows - 2 * len(rare))
    other = nearest[parent, rng.integers(0, 5, len(parent))]
    made = rare[parent] + rng.random((len(parent), 1)) * (rare[other] - rare[parent])
    return _balanced(rng, np.vstack([real, made]).round(rng.integers(0, 3)), len(rare), parent)


def copies_with_noise(rng, rows):
    real = _noise(rng, rows)
    parent = rng.integers(0, rows // 5, rows - 2 * (rows // 5))
    made = real[parent] + 0.05 * rng.normal(size=real[parent].shape)
    return _balanced(rng, np.vstack([real, made]).round(3), rows // 5, parent)


def _balanced(rng, features, rare, parent):
    source = np.append(np.arange(len(features) - len(parent)), parent)
    frame = pd.DataFrame(features).add_prefix("x").assign(y=np.where(source < rare, "yes", "no"))
    return Table(frame, source).shuffled(rng)


# Ordinary tables, whose rows are independent.


def measurements(rng, rows):
    features = _noise(rng, rows)
    features[:, 1:] += features[:, :1] * rng.uniform(0, 3)
    features[:, 2] = np.exp(features[:, 2] / 2)
    return Table(_frame(rng, features, features[:, 0] + rng.normal(size=rows)))


def ages_and_counts(rng, rows):
    age, visits = rng.integers(18, 80, rows), rng.negative_binomial(2, 0.15, rows)
    features = _noise(rng, rows) + (age[:, None] - 50) / 10
    signal = ((age - 45) / 15) ** 2 + visits / 8 + rng.normal(size=rows)
    columns = {"age": age, "years_at_work": age - 18 - rng.integers(0, 2, rows), "visits": visits}
    frame = _frame(rng, features, signal, **columns)
    return Table(frame.sort_values("age") if rng.random() < 0.3 else frame)


def categories(rng, rows):
    """Up to 30 of uneven sizes, spelled or coded, which move the target and one feature."""
    count = rng.integers(4, 31)
    weights = 1 / np.arange(1, count + 1)
    job = rng.choice(count, rows, p=weights / weights.sum())
    features = _noise(rng, rows)
    features[:, 0] += rng.normal(size=count)[job]
    names = np.array(["".join(rng.choice(list("abcdefghik"), 7)) for _ in range(count)])
    signal = rng.normal(size=count)[job] + rng.normal(size=rows)
    return Table(_frame(rng, features, signal, job=names[job] if rng.random() < 0.5 else job))


def hours_and_months(rng, rows):
    hour, month = rng.integers(0, 24, rows), rng.integers(1, 13, rows)
    cycle = np.sin(hour * np.pi / 12) + np.cos(month * np.pi / 6)
    features, signal = _noise(rng, rows) + cycle[:, None], 2 * cycle + rng.normal(size=rows)
    return Table(_frame(rng, features, signal, hour=hour, month=month))


def few_discrete_columns(rng, rows):
    features = rng.integers(0, rng.integers(2, 6), (rows, rng.integers(2, 8)))
    return Table(_frame(rng, features, features.sum(axis=1) + 2 * rng.normal(size=rows)))


def questionnaire(rng, rows):
    """The answers go together, so that equal rows are common and mostly agree in the target."""
    trait = rng.normal(size=(rows, 1))
    answers = np.clip(np.rint(3 + trait + 0.6 * _noise(rng, rows)), 1, 5)
    return Table(_frame(rng, answers, trait[:, 0] + 0.6 * rng.normal(size=rows), classes=True))


def steady_dates(rng, rows):
    features = _noise(rng, rows)
    days = _days(rows)[np.arange(rows) // rng.integers(1, 6)]
    return Table(_frame(rng, features, features[:, 0] + rng.normal(size=rows), date=days))


def birth_dates(rng, rows):
    age = rng.uniform(20, 65, rows)
    born = pd.Timestamp("2020-01-01") - pd.to_timedelta(np.rint(age * 365), unit="D")
    name = rng.choice(["bdate", "DOB", "fnac", "d1"])
    return Table(_frame(rng, _noise(rng, rows), age / 10 + rng.normal(size=rows), **{name: born}))


def tight_rare_class(rng, rows):
    """One class is small and compact, and whole numbers put the rows on a grid."""
    rare = rng.random(rows) < 0.25
    features = rng.normal(size=(rows, rng.integers(2, 7))) * np.where(rare, 4, 12)[:, None]
    return Table(_frame(rng, np.rint(features + 5 * rare[:, None]), 1.0 * rare, classes=True))


def rare_symptoms(rng, rows):
    flags = (rng.random((rows, 20)) < 0.06).astype(int)
    features = np.column_stack([flags, _noise(rng, rows)])
    return Table(_frame(rng, features, flags[:, :6].sum(axis=1) + 0.6 * rng.normal(size=rows)))


TWINS = (twins, twins_among_ratings, twins_measured_again)
UNITS = (people, people_less_alike, people_known_by_number_alone)
DRIFT = (random_walks, short_memory, numbered_days, walks_without_dates)
LEAKING = (*TWINS, *UNITS, *DRIFT, smote, copies_with_noise)
ORDINARY = (
    *(measurements, ages_and_counts, categories, hours_and_months, few_discrete_columns),
    *(questionnaire, steady_dates, birth_dates, tight_rare_class, rare_symptoms),
)


# Folders of images.

ALTERATIONS = {
    "flipped": ImageOps.mirror,
    "turned": lambda image: image.rotate(90),
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "smaller": lambda image: image.resize((24, 24)),
}


def blotches(rng, count):
    coarse = rng.integers(20, 220, (count, 6, 6), dtype=np.uint8)
    return [Image.fromarray(each).resize((32, 32), Image.Resampling.BICUBIC) for each in coarse]


def digits(rng, count):
    """Real images, of which many look much alike."""
    pixels = rng.permutation(load_digits().images)[:count]
    return [Image.fromarray((15 * each).astype(np.uint8)).resize((32, 32)) for each in pixels]


def image_folder(folder, images, alterations=(), name="{serial}"):
    """By default the names do not tell which images are copies."""
    serial = 0
    for number, image in enumerate(images):
        (own := folder / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        for how in ("", *alterations):
            serial += 1
            altered = ALTERATIONS[how](image) if how in ALTERATIONS else image
            altered.save(own / f"{name.format(serial=serial, number=number, how=how)}.png")
    return folder


def image_blocks(folder):
    filled_draft(folder, None, folder.with_suffix(".yaml"))
    return examined(folder.with_suffix(".yaml"))
