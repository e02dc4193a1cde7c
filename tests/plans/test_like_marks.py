"""`check` on unfinished drafts, and examples fitted to other kinds of data than their own."""

import copy
import re

import pytest

from planner import Study
from planner.plan import yaml_text
from planner.study.drafting.examples import EXAMPLES
from tests.plans.test_like import in_an_empty_folder, saved, table, values  # noqa: F401


def errors(path):
    return [(f.code, f.field) for f in Study(path).check().findings if f.severity == "error"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [n for n, e in EXAMPLES.items() if e.need in (None, "two classes", "numbers") and e.keeps],
)
def test_check_names_each_mark_of_a_fitted_example_and_nothing_else(name):
    if name == "resampling":
        pytest.importorskip("imblearn")
    task = "regression" if name == "regression" else "classification"
    files = [saved(table(task, seed, 90), f"set {seed}.csv") for seed in range(6)]
    path = Study.init(files if name == "many-datasets" else files[0], target="y", like=name).path
    marks = re.findall(r"^[^#\n]*", path.read_text("utf-8"), re.MULTILINE)
    assert [code for code, _ in errors(path)] == ["plan.unfinished"] * "".join(marks).count("<TODO")


def places(value, above=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*above, key)
            yield from places(item, (*above, key))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["time", "grouped", "external-cohort"])
def test_a_mark_may_stand_anywhere_in_the_design(name):
    path = Study.init(like=name).path
    whole = values(path)
    for *above, key in places(whole):
        if (*above, key)[0] not in ("data", "splits", "slices", "test"):
            continue
        holder = plan = copy.deepcopy(whole)
        for step in above:
            holder = holder[step]
        holder[key] = "<TODO something>"
        path.write_text(yaml_text.dump(plan), "utf-8")
        assert errors(path) == [("plan.unfinished", ".".join(map(str, (*above, key))))]


def test_an_examples_models_get_the_texts_and_the_numbers():
    frame = table()[["a", "y"]].assign(note=[f"seen on day {n} again" for n in range(180)])
    plan = values(Study.init(saved(frame), target="y", like="resampling").path)
    assert plan["candidate"]["steps"] == ["tabular", "tfidf", "smote", "logistic_regression"]
    plan = values(Study.init("mine.csv", target="y", like="pretrained-encoder", out="b.yaml").path)
    assert plan["candidate"]["steps"][0] == "tabular"
