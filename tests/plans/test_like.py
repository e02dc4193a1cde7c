"""`init --like`, without data and with a student's own."""

import re
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from planner import InputError, Study
from planner.core.errors import PlanError
from planner.plan import yaml_text
from planner.study.drafting.examples import EXAMPLES
from tests.plans.examples import follow
from tests.support import ROOT

# What a student would write for each mark, by its key.
ANSWERS = {
    "min_gain": "0.02",
    "margin": "0.1",
    "false_positive": "1",
    "false_negative": "5",
    "train": "[north, south]",
    "test": "[east]",
    "features": "[a]",
    "drop_features": "[a]",
    "group": "site",
    "order_by": "day",
    "gap": "0",
    "code": "mine.py:build",
    "files": "mine.py",
}
COLUMNS = {"external-cohort": ["site"], "official-split": ["part"], "prompts": ["one", "other"]}
FOR_ANY_TABLE = [
    name
    for name, example in EXAMPLES.items()
    if example.need is None and name not in ("pending", "many-datasets", "items", "survival")
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(task="classification", seed=0, rows=180):
    random = np.random.RandomState(seed)
    a, b, *noise = random.normal(size=(5, rows)).round(3)
    y, one, other = (a + each for each in noise)
    if task == "classification":
        y, one, other = (np.where(each > 0, "ill", "well") for each in (y, one, other))
    places = {"site": ["north", "south", "east", "w1", "w2", "w3"], "part": ["train", "test"]}
    drawn = {name: random.choice(values, rows) for name, values in places.items()}
    day = random.permutation(rows) // 2 * 1.5
    return pd.DataFrame({"a": a, "b": b, "day": day, "one": one, "other": other, "y": y} | drawn)


def saved(frame, name="mine.csv"):
    frame.to_csv(name, index=False)
    return name


def values(path):
    return yaml_text.load(path.read_bytes(), "plan").value


def errors_once_answered(path, name):
    columns, names = iter(COLUMNS.get(name, ())), iter("ABCD")

    def answer(mark):
        key = mark[1]
        own = {"column": columns, "name": names}
        return f"{key}: {next(own[key]) if key in own else ANSWERS.get(key, 'Some words.')}"

    text = re.sub(r'  group: "<TODO write site, or delete.*\n', "", path.read_text("utf-8"))
    path.write_text(re.sub(r"(\w+): <TODO[^>]*>", answer, text), "utf-8")
    path.with_name("mine.py").write_text("def build(): ...\n")
    return [f for f in Study(path).check().findings if f.severity == "error"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_without_data_the_plan_is_the_example(name):
    written = Study.init(like=name)
    assert values(written.path) == values(ROOT / "plans" / f"{name}.yaml")
    assert sorted(written.files) == sorted(p for p in Path().rglob("*") if p.is_file())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "task"),
    [
        *((name, task) for task in ("classification", "regression") for name in FOR_ANY_TABLE),
        *((name, "classification") for name in ("many-classes", "cost-threshold", "resampling")),
        ("regression", "regression"),
    ],
)
def test_with_data_only_the_marks_are_left_to_write(name, task):
    if name == "resampling":
        pytest.importorskip("imblearn")
    written = Study.init(saved(table(task)), target="y", like=name)
    plan, example = values(written.path), values(ROOT / "plans" / f"{name}.yaml")
    assert (
        plan["data"] == values(Study.init("mine.csv", target="y", out="plans/b.yaml").path)["data"]
    )
    assert plan["question"].startswith("<TODO") and plan["metric"]["why"].startswith("<TODO")
    if "splits" in EXAMPLES[name].keeps:
        assert plan["splits"]["scheme"] == example["splits"]["scheme"]
    assert plan.get("hypotheses", {}).keys() == example.get("hypotheses", {}).keys()
    assert errors_once_answered(written.path, name) == []


@pytest.mark.slow
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_many_files_become_many_data_sets(task):
    files = [saved(table(task, n, 60).iloc[:, [0, 1, 5]], f"set {n}.csv") for n in range(6)]
    written = Study.init(files, target="y", like="many-datasets")
    sets = values(written.path)["datasets"]
    assert {name: keys["file"] for name, keys in sets.items()} == {
        f"set-{n}": f"../set {n}.csv" for n in range(6)
    }
    assert errors_once_answered(written.path, "many-datasets") == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["official-split", "external-cohort", "five-by-two"])
def test_files_that_are_a_split_keep_it(name):
    files = [saved(table(seed=n), f"{part}.csv") for n, part in enumerate(["train", "test"])]
    written = Study.init(files, target="y", like=name)
    assert values(written.path)["splits"] == {"scheme": "given", "group": "site"}
    assert errors_once_answered(written.path, name) == []


@pytest.mark.parametrize("name", ["holdout", "grouped", "official-split", "many-datasets"])
def test_a_group_that_was_found_stays_under_the_examples_scheme(name):
    frame = table().drop(columns="site").assign(patient_id=[f"P{n // 3:03}" for n in range(180)])
    assert values(Study.init(frame, target="y", like=name).path)["splits"]["group"] == "patient_id"


def test_texts_and_images_get_a_pretrained_model():
    write = runpy.run_path(str(ROOT / "plans" / "data" / "generate.py"))["write"]
    for data, target, model in (("reviews.csv", "complaint", "MiniLM"), ("shapes", None, "dinov2")):
        write(data.removesuffix(".csv"), Path())
        plan = values(Study.init(data, target=target, like="pretrained-encoder").path)
        assert model in plan["candidate"]["steps"][0]["embed"]["model"]


def test_a_sealed_table_gets_its_seal():
    Study.seal(saved(table()), target="y")
    plan = values(Study.init("sealed/student/data.csv", target="y", like="sealed-labels").path)
    assert plan["data"]["seal"] == "../sealed/student/seal.json"


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("imags", "Did you mean images?"),
        ("", "Choose from: several-questions"),
        ("images", "for data with images"),
        ("pretrained-encoder", "text or images"),
        ("regression", "a target of numbers"),
        ("sealed-labels", "is not sealed"),
        ("pending", "does not exist yet"),
    ],
)
def test_what_does_not_fit_is_refused_and_leaves_nothing(name, said):
    with pytest.raises(InputError, match=re.escape(said)):
        Study.init(table(), target="y", like=name)
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_a_students_file_is_never_overwritten_and_the_advice_works():
    Path("plans").mkdir()
    Path("plans/models.py").write_text("mine")
    with pytest.raises(InputError, match="never overwritten") as refusal:
        Study.init(like="own-code")
    assert [path.read_text() for path in Path("plans").iterdir()] == ["mine"]
    assert Study.init(like="Own_Code.yaml", out=str(refusal.value).split()[-1]).path.is_file()


def test_an_examples_commands_follow_it_to_another_place(monkeypatch):
    written = Study.init(like="pending", out="my thesis/first.yaml")
    follow(written._commands[:-1], monkeypatch)
    assert Study(written.path).status().stage == "ready"


def test_among_many_files_the_faulty_one_is_named():
    files = [saved(table(), "one.csv"), saved(table().rename(columns={"y": "kind"}), "two.csv")]
    with pytest.raises(PlanError, match=r'In two\.csv: The data has no column "y"'):
        Study.init(files, target="y", like="many-datasets")


def test_the_guess_at_the_positive_class_is_told():
    frame = table().assign(y=np.resize(["ill", "ill", "well"], 180))
    assert 'the rarer class, "well"' in Study.init(saved(frame), target="y").text
