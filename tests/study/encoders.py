"""Tiny studies of texts and of images, with encoders that need no torch."""

import textwrap

import numpy as np
import pandas as pd
from PIL import Image

from tests.study.studies import Bench

LINEAR = {"logistic_regression": {"max_iter": 1000}}
OWN = {"embed": {"code": "encoder.py:encode"}}
PIXELS = {"pixels": {"size": 4, "grey": True}}
FOLDER = {"folder": "../photos", "task": "classification", "target": "label", "positive": "light"}
LETTERS = "[[text.count(letter) for letter in 'abcdef'] for text in inputs]"
SHADES = "[np.asarray(Image.open(path).convert('L')).mean(axis=0) / 255 for path in inputs]"


def write_encoder(bench, body):
    """Each call adds its inputs to `seen.txt`, outside the study."""
    bench.plan.with_name("encoder.py").write_text(
        "import os\nimport numpy as np\nfrom PIL import Image\n\n\ndef encode(inputs):\n"
        "    with open(os.path.join(os.environ['SEEN'], 'seen.txt'), 'a', encoding='utf-8') as f:\n"
        "        f.writelines(ascii(each) + '\\n' for each in inputs)\n"
        + textwrap.indent(body if "return" in body else f"return {body}", "    ")
    )


def texts(rows=90):
    rng = np.random.default_rng(0)
    labels = rng.choice(["yes", "no"], rows)
    letters = {"yes": list("aabcdef"), "no": list("abcdeff")}
    words = [[("".join(rng.choice(letters[y], 5))) for _ in range(6)] for y in labels]
    return pd.DataFrame({"text": list(map(" ".join, words)), "y": labels})


def text_study(top, body=LETTERS, **sections):
    models = {
        "candidate": {"steps": [OWN, LINEAR], "tune": {"logistic_regression.C": [0.01, 1]}},
        "baselines": {"trivial": "most_frequent", "strong": {"steps": ["tfidf", LINEAR]}},
    }
    bench = Bench.create(top, **models | sections)
    bench.save(texts())
    write_encoder(bench, body)
    return bench


def photo(path, seed, shade=128):
    path.parent.mkdir(parents=True, exist_ok=True)
    values = np.random.default_rng(seed).normal(shade, 60, (8, 8, 3)).clip(0, 255)
    Image.fromarray(values.astype(np.uint8)).save(path)


def image_study(top, **sections):
    """`photos/dark/00.png` to `photos/light/17.png`."""
    for n in range(18):
        photo(top / "photos" / "dark" / f"{n:02}.png", n, 125)
        photo(top / "photos" / "light" / f"{n:02}.png", 100 + n, 131)
    strong = {"steps": [{"pixels": {"size": 2}}, "gaussian_nb"]}
    models = {
        "data": FOLDER,
        "candidate": {"steps": [PIXELS, LINEAR]},
        "baselines": {"trivial": "most_frequent", "strong": strong},
    }
    return Bench.create(top, **models | sections)


def listed_study(top, **sections):
    """The same photos, named in `plans/data.csv` beside a column `age`."""
    data = {key: FOLDER[key] for key in ("task", "target", "positive")}
    data |= {"file": "data.csv", "file_columns": ["photo"]}
    bench = image_study(top, **{"data": data} | sections)
    paths = sorted((top / "photos").rglob("*.png"))
    names = [f"../photos/{path.parent.name}/{path.name}" for path in paths]
    labels, ages = [path.parent.name for path in paths], np.arange(len(paths)) % 7
    bench.save(pd.DataFrame({"photo": names, "age": ages, "label": labels}))
    return bench
