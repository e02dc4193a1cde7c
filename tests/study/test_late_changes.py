"""Whom a change after results touches, where a plan has several questions or files."""

from types import SimpleNamespace

import pytest

from planner.core.descriptions import MAIN, EncoderPin
from planner.core.deviations import Deviation
from planner.core.digests import digest
from planner.experiment.compile import compile_plan
from planner.trust.hypotheses import touches
from planner.trust.notes import plan_digest
from tests.study.studies import MODELS, OWN_CODE, Bench, table
from tests.support import make_plan

pytestmark = pytest.mark.slow


NEIGHBOURS = {"steps": ["tabular", "knn"]}
NEAR = {"question": "Do neighbours beat the stump?", "candidate": NEIGHBOURS}
GIVEN = {
    "data": {"files": {"train": "train.csv", "test": "test.csv"}}
    | {"task": "classification", "target": "y", "positive": "yes"},
    "splits": {"scheme": "given"},
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    top = tmp_path_factory.mktemp("finished")
    bench = Bench.create(top, hypotheses={"near": NEAR}, **GIVEN | OWN_CODE)
    for seed, part in enumerate(("train", "validation", "test")):
        table(50, seed).to_csv(bench.data.with_name(f"{part}.csv"), index=False)
    bench.study.lock()
    bench.study.run(jobs=1)
    return bench


@pytest.fixture
def ran(finished, tmp_path):
    return finished.copy_to(tmp_path / "copy")


def amended(bench):
    bench.study.amend(reason="A reader asked for it.")
    found = bench.study.verify().to_dict()
    return {MAIN: found["status"]} | {n: h["status"] for n, h in found["hypotheses"].items()}


UNCHANGED = {MAIN: "confirmatory", "near": "confirmatory"}


@pytest.mark.parametrize(
    ("section", "value"),
    [
        ("baselines", {"others": [{"steps": ["tabular", "decision_tree"]}]}),
        ("slices", {"site": {"column": "site"}}),
        ("metric", {"primary": "accuracy", "why": "The classes are even.", "secondary": ["f1"]}),
    ],
)
def test_an_addition_to_one_question_is_post_hoc(ran, section, value):
    ran.set(f"hypotheses.near.{section}", value)
    assert amended(ran) == UNCHANGED
    assert "post_hoc:\n  near:" in ran.lock_file(2).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("section", "value"),
    [
        ("baselines", {"strong": {"steps": ["tabular", "decision_tree"]}}),
        ("metric", {"primary": "f1", "why": "The classes are even.", "secondary": ["accuracy"]}),
    ],
)
def test_a_section_of_its_own_that_replaces_something_is_no_addition(ran, section, value):
    ran.set(f"hypotheses.near.{section}", value)
    assert amended(ran) == UNCHANGED | {"near": "deviated"}


def test_an_own_metric_may_be_added_as_a_secondary_one(ran):
    ran.code.with_name("metrics.py").write_text("def hits(truth, prediction):\n    return 0\n")
    own = {"secondary": ["own"], "code": "metrics.py:hits", "name": "Hits"}
    ran.set("metric", ran.values()["metric"] | own | {"higher_is_better": True})
    assert amended(ran) == UNCHANGED


def test_a_late_question_may_bring_its_own_file(ran):
    ran.code.with_name("later.py").write_text(MODELS)
    ran.set("hypotheses.late", NEAR | {"candidate": {"code": "later.py:build"}})
    assert amended(ran).items() >= UNCHANGED.items()


def test_a_late_question_is_no_cover_for_a_change_of_code(ran):
    ran.code.with_name("helpers.py").write_text("STRENGTH = 2.0\n")
    ran.set("hypotheses.late", NEAR | {"seed": 2})
    assert amended(ran).items() >= (UNCHANGED | {MAIN: "deviated"}).items()


def test_an_addition_is_no_cover_for_further_rows(ran):
    ran.set("data.files.validation", "validation.csv")
    ran.set("metric.secondary", ["f1"])
    assert set(amended(ran).values()) == {"deviated"}


@pytest.mark.parametrize("field", ["code.train.py", "hypotheses.naer"])
def test_a_declared_change_that_names_nothing_of_the_plan_touches_all(ran, field):
    found = ran.study.declare("It was edited.", reason="It failed.", field=field)
    assert (found.status, found.hypotheses["near"].status) == ("deviated", "deviated")


def embedding(model):
    return {"steps": [{"embed": {"model": model}}, "logistic_regression"]}


@pytest.mark.parametrize(
    ("field", "touched"),
    [
        ("code.metrics.py", {"coded", "tuned", "measured"}),
        ("code.prompts/a.txt", {"coded", "tuned", "prompted"}),
        ("code.prompts-b.txt", {"coded", "tuned"}),
        ("encoder.org/small-1.5", {"small"}),
    ],
)
def test_a_file_touches_those_that_can_read_it(field, touched):
    own = {"primary": "own", "code": "metrics.py:f", "why": "It is ours."}
    sections = {
        "coded": OWN_CODE,
        "tuned": {"candidate": {"steps": ["embed", "knn"], "tune": {"embed.code": ["e.py:f"]}}},
        "measured": {"metric": own},
        "prompted": {"baselines": {"strong": {"column": "a", "files": ["prompts"]}}},
        "small": {"candidate": {"choose_from": [NEIGHBOURS, embedding("org/small-1.5")]}},
        "large": {"candidate": embedding("org/large")},
    }
    plan = make_plan(hypotheses={n: {"question": n} | s for n, s in sections.items()}, **GIVEN)
    lock = SimpleNamespace(plan=plan, experiment=compile_plan(plan))
    change = Deviation(field, digest(b"old"), digest(b"new"), "major")
    assert {name for name in (MAIN, *sections) if touches(change, name, lock)} == touched


def test_other_weights_make_another_plan(finished):
    content = finished.study.result()._run.lock.content
    pins = (EncoderPin("./mine", None, None, {"model.safetensors": each}) for each in "ab")
    first, second = (content.model_copy(update={"encoders": (pin,)}) for pin in pins)
    assert plan_digest(first) != plan_digest(second)
