"""Writes the examples' synthetic data beside this file. No row describes a real person or event.

With no argument it writes all but `survey`, which pending.yaml waits for.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

FIRST_WORDS = "the a old new small river town road house garden teacher child letter train market"
MORE_WORDS = "sees finds opens leaves follows builds near under after with today slowly again"


def yes_or_no(random: np.random.RandomState, log_odds: np.ndarray) -> np.ndarray:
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
            "flare": yes_or_no(random, 0.3 * (pain - 6) + 1.2 * (marker - 5) + proneness),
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


def bakeries(random: np.random.RandomState) -> pd.DataFrame:
    day = np.repeat(np.arange(280), 2)
    dates, bakery = pd.date_range("2024-03-04", periods=280)[day], np.tile(["mill", "square"], 280)
    rain = random.exponential(3, 280)[day]
    usual = 150 + 50 * (dates.day_of_week == 5) + 60 * (bakery == "square") + day / 8 - 2 * rain
    return pd.DataFrame(
        {"day": dates, "bakery": bakery, "rain": rain, "loaves": random.poisson(usual)}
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
    failed = yes_or_no(random, heat + 1.5 * vibration**2 + heat * load - 1.8)
    return pd.DataFrame({"heat": heat, "vibration": vibration, "load": load, "failed": failed})


def survey(random: np.random.RandomState) -> pd.DataFrame:
    grade, belonging = random.normal(62, 10, 500), random.randint(1, 8, 500)
    hours = random.randint(0, 30, 500)
    left = yes_or_no(random, 0.08 * (62 - grade) + 0.5 * (4 - belonging) + 0.05 * hours - 2.2)
    return pd.DataFrame(
        {"grade": grade, "belonging": belonging, "hours_employed": hours, "left": left}
    )


def hospitals(random: np.random.RandomState) -> pd.DataFrame:
    site, age = random.randint(4, size=1600), random.randint(30, 90, 1600)
    pulse, lactate = random.normal(85, 14, 1600).round(), random.gamma(4, 0.5, 1600) + 0.1 * site
    risk = 0.03 * (age - 60) + 0.04 * (pulse - 85) + 1.1 * (lactate - 2.8)
    return pd.DataFrame(
        {
            "hospital": np.array(["north", "south", "east", "west"])[site],
            "age": age,
            "pulse": pulse.astype(int),
            "lactate": lactate,
            "transferred": yes_or_no(random, risk),
        }
    )


def benchmark(random: np.random.RandomState) -> dict[str, pd.DataFrame]:
    points = random.normal(size=(2400, 3))
    radius = np.hypot(points[:, 0], points[:, 1]) + random.normal(0, 0.2, 2400)
    table = pd.DataFrame(points, columns=["x", "y", "z"])
    table["label"] = np.array(["core", "mantle", "crust"])[np.digitize(radius, [0.9, 1.5])]
    return {"train": table[:900], "validation": table[900:1200], "test": table[1200:]}


def reviews(random: np.random.RandomState) -> pd.DataFrame:
    """Most words of praise or blame occur once or twice, so knowing the language helps."""
    words = {
        "no": "wonderful superb excellent delightful lovely splendid fantastic marvellous great "
        "outstanding brilliant perfect charming impressive terrific fabulous amazing flawless "
        "exceptional pleasant magnificent enjoyable admirable glorious stellar beautiful good "
        "awesome exquisite satisfying",
        "yes": "awful dreadful terrible horrible appalling lousy miserable atrocious poor bad "
        "disappointing abysmal dismal pathetic shoddy unacceptable disgusting horrid nasty "
        "unpleasant woeful inferior deplorable useless wretched ghastly disastrous rotten "
        "mediocre shameful",
    }
    things = "room breakfast service view garden pool dinner lobby bed sauna coffee staff balcony"
    days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    rows = [
        (f"{word.title()} {thing}, {random.choice(days)}.", complaint)
        for complaint, listed in words.items()
        for word in listed.split()
        for thing in random.choice(things.split(), 2, replace=False)
    ]
    return pd.DataFrame(rows, columns=["text", "complaint"]).sample(frac=1, random_state=random)


def answers(random: np.random.RandomState) -> pd.DataFrame:
    """No language model was asked. Both prompts tend to fail on the same hard items."""
    classes, rows = np.array(["negative", "neutral", "positive"]), 900
    truth, hardness = random.randint(3, size=rows), random.normal(size=rows)
    table = pd.DataFrame({"item": [f"item-{n:03}" for n in range(rows)]})
    table["sentiment"] = classes[truth]
    for prompt, skill in (("zero_shot", 0.6), ("few_shot", 1.1)):
        wrong = hardness + random.normal(0, 0.5, rows) > skill
        said = classes[(truth + wrong * random.randint(1, 3, rows)) % 3]
        table[prompt] = np.where(random.random_sample(rows) < 0.01, "I cannot tell", said)
    return table


def members(random: np.random.RandomState) -> pd.DataFrame:
    months, fee = random.randint(1, 60, 2400), random.normal(35, 8, 2400)
    came = random.poisson(random.gamma(3, 2, 2400))
    left = yes_or_no(random, 0.02 * (30 - months) + 0.04 * (fee - 35) + 0.4 * (4 - came))
    table = pd.DataFrame({"months": months, "fee": fee.round(2), "visits": came, "left": left})
    # Members who look alike would be warned of whenever `seal` happened to part them.
    return table.drop_duplicates(["months", "fee", "visits"])


def shapes(random: np.random.RandomState) -> dict[str, Image.Image]:
    images = {}
    for number in range(300):
        label = ("ring", "square", "triangle")[number % 3]
        image = Image.fromarray(random.randint(0, 60, (32, 32)).astype(np.uint8))
        x, y, radius = map(int, (*random.randint(13, 20, 2), random.randint(9, 13)))
        draw, shade = ImageDraw.Draw(image), int(random.randint(150, 256))
        sides = {"ring": 24, "square": 4, "triangle": 3}[label]
        draw.regular_polygon((x, y, radius), sides, outline=shade, width=3)
        images[f"{label}/{number:03}"] = image
    return images


def articles(random: np.random.RandomState) -> pd.DataFrame:
    plain = "the a of on week report city people new said year after local today more plans"
    topics = {
        "sport": (0.4, "match coach league goal season"),
        "money": (0.3, "bank prices tax wages market"),
        "health": (0.2, "clinic nurse vaccine diet patients"),
        "science": (0.08, "telescope fossil laboratory theory genome"),
    }
    every_clue = " ".join(clues for _, clues in topics.values()).split()
    rows = []
    for _ in range(500):
        own = [topic for topic, (share, _) in topics.items() if random.random_sample() < share]
        words = [*random.choice(plain.split(), random.randint(8, 16)), random.choice(every_clue)]
        for topic in own:
            words += list(random.choice(topics[topic][1].split(), random.randint(1, 4)))
        rows.append({"text": " ".join(random.permutation(words)), "topics": "|".join(own)})
    return pd.DataFrame(rows)


def follow_up(random: np.random.RandomState) -> pd.DataFrame:
    age, nodes = random.randint(30, 80, 500), random.negative_binomial(1, 0.25, 500)
    size, treated = random.gamma(6, 4.5, 500), random.random_sample(500) < 0.4
    risk = 0.02 * (age - 55) + 0.6 * np.log1p(nodes) + 0.03 * (size - 27) - 0.5 * treated
    relapse = 110 * (random.exponential(size=500) / np.exp(risk)) ** 0.8
    last_seen = random.uniform(12, 96, 500)
    return pd.DataFrame(
        {
            "age": age,
            "therapy": np.where(treated, "hormonal", "standard"),
            "nodes": nodes,
            "size_mm": size,
            "months": np.minimum(relapse, last_seen),
            "relapsed": np.where(relapse <= last_seen, "yes", "no"),
        }
    )


def translations(random: np.random.RandomState) -> dict[str, pd.DataFrame | list[str]]:
    """The source language spells each word backwards. Both systems find the same documents hard."""
    words = np.array(f"{FIRST_WORDS} {MORE_WORDS}".split())
    document = np.repeat(np.arange(60), 8)
    hardness = random.uniform(0.05, 0.3, 60)[document]
    sentences = [random.choice(words, random.randint(6, 16)) for _ in document]
    table = pd.DataFrame({"id": range(len(document)), "document": [f"d{n}" for n in document]})
    table["source"] = [" ".join(word[::-1] for word in each) for each in sentences]
    table["reference"] = [" ".join(each) for each in sentences]
    made: dict[str, pd.DataFrame | list[str]] = {"sentences": table}
    for system, slips in (("document-level", 0.85), ("sentence-level", 1.1)):
        lines = []
        for sentence, hard in zip(sentences, hardness, strict=True):
            slipped = random.random_sample(len(sentence)) < slips * hard
            lines.append(" ".join(np.where(slipped, random.choice(words, len(sentence)), sentence)))
        made[system] = lines
    return made


# The place in this list is the seed.
MAKERS = [visits, sales, tickets, sensors, survey]
MAKERS += [hospitals, benchmark, reviews, answers, members, shapes]
MAKERS += [articles, follow_up, translations, bakeries]
NAMES = [maker.__name__ for maker in MAKERS]


def write(name: str, folder: Path = Path(__file__).parent) -> None:
    save(MAKERS[NAMES.index(name)](np.random.RandomState(NAMES.index(name))), folder / name)


def save(made: pd.DataFrame | Image.Image | dict | list, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(made, dict):
        for name, part in made.items():
            save(part, path / name)
    elif isinstance(made, list):
        path.with_suffix(".txt").write_bytes("".join(f"{line}\n" for line in made).encode())
    elif isinstance(made, Image.Image):
        made.save(path.with_suffix(".png"))
    else:
        file = path.with_suffix(".csv")
        made.to_csv(file, index=False, na_rep="NA", float_format="%.2f", lineterminator="\n")


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"There is no {', '.join(sorted(unknown))}. Choose from: {', '.join(NAMES)}")
    for wanted in sys.argv[1:] or [name for name in NAMES if name != "survey"]:
        write(wanted)
