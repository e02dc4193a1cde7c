import pytest

from planner.core.errors import PlanError
from planner.plan import yaml_text
from planner.plan.draft import load_draft
from planner.plan.schema import Plan
from tests.support import make_plan, plan_values

BROKEN = """\
question: Does it work?
data:
  file: data.csv
  task: classificaton
  target: y
sead: 7
splits: {scheme: kfold, folds: 1}
metric:
  primary: [f1, mcc]
  why: <TODO why it fits>
candidate: {steps: [knn]}
baselines: {trivial: most_frequent}
test: {alpha: 5}
min_gain: 0.02
"""


def draft_of(tmp_path, text):
    (tmp_path / "p.yaml").write_text(text, encoding="utf-8")
    return load_draft(tmp_path / "p.yaml", "p.yaml")


def test_every_error_shows_at_once_with_line_value_and_fix(tmp_path):
    with pytest.raises(PlanError) as caught:
        _ = draft_of(tmp_path, BROKEN).plan
    said = str(caught.value)
    for expected in [
        'p.yaml:4: data.task is "classificaton"',
        'Did you mean "classification"?',
        'p.yaml:6: sead is not a plan key.\nDid you mean "seed"?',
        "p.yaml:7: splits.folds is 1, but it must be at least 2.",
        "p.yaml:9: metric.primary is",
        "list the others under metric.secondary",
        "p.yaml:10: metric.why is still to be written.",
        "p.yaml:12: baselines.strong is missing.",
        "For 5 percent, write 0.05.",
        "p.yaml:14: min_gain is not a plan key.\nIndent it under success.",
    ]:
        assert expected in said
    assert "seed is missing" not in said


def test_a_misspelt_section_is_still_checked_inside(tmp_path):
    values = plan_values()
    values["split"] = values.pop("splits") | {"fold": 3}
    problems = draft_of(tmp_path, yaml_text.dump(values)).problems
    assert [problem.field for problem in problems] == ["split", "splits.fold"]


@pytest.mark.parametrize("text", ["", "just words", "- a\n- b"])
def test_a_file_that_is_no_plan(tmp_path, text):
    with pytest.raises(PlanError, match="not a plan"):
        draft_of(tmp_path, text)


DATA = plan_values()["data"]
KNN = {"steps": ["knn"]}


@pytest.mark.parametrize(
    ("sections", "field"),
    [
        ({"data": DATA | {"builtin": "iris"}}, "data"),
        ({"data": DATA | {"features": ["a"], "exclude": ["b"]}}, "data"),
        ({"data": DATA | {"features": ["a", "y"]}}, "data.features"),
        ({"data": DATA | {"features": ["a", "a"]}}, "data.features"),
        ({"data": DATA | {"file": "/home/data.csv"}}, "data.file"),
        ({"data": DATA | {"file": "C:\\data.csv"}}, "data.file"),
        ({"data": DATA | {"task": "regression"}}, "data.positive"),
        ({"seed": True}, "seed"),
        ({"seed": -1}, "seed"),
        ({"splits": {"scheme": "time"}}, "splits.order_by"),
        ({"splits": {"scheme": "holdout", "folds": 5}}, "splits.folds"),
        ({"splits": {"scheme": "5x2", "folds": 3}}, "splits"),
        ({"splits": {"group": {"column": "a", "pattern": "("}}}, "splits.group.pattern"),
        ({"candidate": {}}, "candidate"),
        ({"candidate": {"code": "models.py"}}, "candidate.code"),
        ({"candidate": KNN | {"pending": True}}, "candidate.code"),
        ({"candidate": {"steps": [{"knn": None, "p": 1}]}}, "candidate.steps.0"),
        ({"candidate": KNN | {"tune": {"knn.p": 1}}}, "candidate.tune.knn.p"),
        ({"candidate": KNN | {"tune": {"knn.p": {"uniform": [1, 2]}}}}, "candidate.search"),
        ({"ablations": [{"drop_step": "tabluar"}]}, "ablations.0.drop_step"),
        ({"selection": {"threshold": "best"}}, "selection.threshold"),
        ({"selection": {"threshold": {"min_precison": 0.9}}}, "selection.threshold.min_precison"),
        ({"slices": {"s": {"column": "a", "cuts": [2, 1]}}}, "slices.s.cuts"),
        ({"slices": {"s": {"column": "a", "cuts": [1], "labels": ["x"]}}}, "slices.s.labels"),
        ({"success": {}}, "success.min_gain"),
        ({"success": {"min_gain": "<TODO the smallest gain>"}}, "success.min_gain"),
        ({"success": {"claim": "equivalence"}}, "success.margin"),
        ({"success": {"min_gain": 0, "max_slice_drop": 0.01}}, "slices"),
    ],
)
def test_one_mistake_gives_one_error_at_its_key(tmp_path, sections, field):
    problems = draft_of(tmp_path, yaml_text.dump(plan_values(**sections))).problems
    assert [problem.field for problem in problems] == [field]


@pytest.mark.parametrize(
    ("splits", "primary", "method"),
    [
        ({"scheme": "kfold"}, "accuracy", "corrected_t"),
        ({"scheme": "5x2"}, "f1", "half_samples"),
        ({"scheme": "holdout"}, "accuracy", "mcnemar"),
        ({"scheme": "holdout"}, "f1", "bootstrap"),
        ({"scheme": "holdout", "group": "patient"}, "accuracy", "bootstrap"),
    ],
)
def test_the_default_test_fits_the_design(splits, primary, method):
    assert make_plan(splits=splits, metric={"primary": primary, "why": "x"}).test.method == method


def test_a_plan_written_out_loads_as_itself_with_its_parameter_types():
    forest = {
        "random_forest": {"max_features": 1.0, "class_weight": {0: 1, 1: 5}, "max_depth": None}
    }
    plan = make_plan(candidate={"steps": [{"tfidf": {"columns": "text", "as": "words"}}, forest]})
    text = yaml_text.dump(plan.written_out())
    again = Plan.model_validate(yaml_text.load(text.encode(), "lock").value)
    assert again == plan
    assert repr(again.candidate.steps[1].parameters) == (
        "{'class_weight': {0: 1, 1: 5}, 'max_depth': None, 'max_features': 1.0}"
    )
