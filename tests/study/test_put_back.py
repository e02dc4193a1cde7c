"""An amendment that is put back before anything runs is recorded, and keeps the status."""

import shutil

import pytest

from planner import Study
from tests.study.sealed import Keeper, request
from tests.study.studies import OWN_CODE, REMOVED, Bench, replace_in, table
from tests.study.test_hypotheses import HOPELESS

SITES = {"site": {"column": "site"}}
FOREST = {"steps": ["tabular", {"random_forest": {"n_estimators": 5}}]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    bench = Bench.create(
        tmp_path_factory.mktemp("finished") / "thesis",
        candidate=FOREST,
        slices=SITES,
        success={"min_gain": 0.01, "max_slice_drop": 0.5},
        hypotheses={"huge": HOPELESS},
    )
    bench.study.lock()
    bench.study.run(jobs=1)
    return bench


@pytest.fixture
def ran(finished, tmp_path):
    return finished.copy_to(tmp_path / "copy")


def amend(bench, field, value):
    bench.set(field, value)
    return bench.study.amend("A slip.")


def put_back(bench, values):
    bench.write(values)
    return bench.study.amend("As it was.")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("success.min_gain", 0.02),
        ("seed", 2),
        ("data.exclude", ["a"]),
        ("slices", {"band": {"column": "c", "cuts": [0]}}),
        ("hypotheses", REMOVED),
    ],
)
@pytest.mark.slow
def test_the_status_and_every_number_stay(ran, field, value):
    registered, values = ran.study.result(), ran.values()
    assert amend(ran, field, value).status == "deviated"
    assert put_back(ran, values).status == "confirmatory"
    again = ran.study.run(jobs=1)
    assert (again.status, again.hypotheses["huge"].status) == ("confirmatory", "confirmatory")
    assert again._result.verdict == registered._result.verdict
    verified = ran.study.verify()
    assert verified.status == "confirmatory"
    assert {(each.version, each.put_back) for each in verified.deviations} == {(2, True), (3, True)}


@pytest.mark.slow
def test_both_amendments_are_told_in_every_output(ran):
    values = ran.values()
    amend(ran, "success.min_gain", 0.02)
    put_back(ran, values)
    chapter = ran.study.report(format="md", part="chapter").path.read_text("utf-8")
    for text in (ran.study.result().text, chapter):
        assert all(words in text for words in ("A slip.", "As it was.", "put back"))
    assert ran.study.status().text.count("(put back)") == 2


@pytest.mark.slow
def test_putting_back_one_of_two_changes_is_not_enough(ran):
    ran.set("seed", 2)
    amend(ran, "success.min_gain", 0.02)
    assert amend(ran, "seed", 1).status == "deviated"


@pytest.mark.slow
def test_a_deviation_that_was_run_stays_when_a_later_slip_is_put_back(ran):
    amend(ran, "seed", 2)
    ran.study.run(jobs=1)
    assert amend(ran, "seed", 1).status == "deviated"
    assert amend(ran, "seed", 2).status == "deviated"
    assert [each.put_back for each in ran.study.verify().deviations] == [False, True, True]


@pytest.mark.slow
@pytest.mark.parametrize("first_plan_was_run", [False, True])
def test_a_run_that_was_deleted_in_between_still_counts(bench, tmp_path, first_plan_was_run):
    def run_and_forget():
        backup = bench.copy_to(tmp_path / f"backup{bench.values()['seed']}")
        bench.study.run(jobs=1)
        shutil.rmtree(bench.top)
        backup.copy_to(bench.top)

    bench.study.lock()
    if first_plan_was_run:
        run_and_forget()
    amend(bench, "seed", 2)
    run_and_forget()
    assert amend(bench, "seed", 1).status == "deviated"


@pytest.mark.slow
def test_the_plan_cannot_be_put_back_on_other_data(ran):
    values = ran.values()
    ran.save(table().iloc[:-1])
    amend(ran, "seed", 2)
    assert put_back(ran, values).status == "deviated"
    ran.save(table())
    assert ran.study.amend("The rows as they were.").status == "confirmatory"


@pytest.mark.slow
def test_putting_back_gives_no_cover_for_a_second_try(tmp_path, monkeypatch):
    bench = Bench.create(tmp_path, **OWN_CODE)
    replace_in(bench.code, "C=STRENGTH", "C=STRENGTH, class_weight={1: weight()}")
    with bench.code.open("a") as code:
        code.write("\n\ndef weight():\n    import os\n\n    return int(os.environ['WEIGHT'])\n")
    monkeypatch.setenv("WEIGHT", "1")
    bench.study.lock()
    bench.study.run(jobs=1)
    amend(bench, "seed", 2)
    amend(bench, "seed", 1)
    monkeypatch.setenv("WEIGHT", "50")
    again = bench.study.run(jobs=1, cache=False)
    assert again.status_reasons == ("Changed after results existed: environment.rerun.",)


@pytest.mark.slow
def test_sealed_labels_need_no_second_release(tmp_path, key):
    keeper = Keeper.sealing(tmp_path / "keeper", key)
    bench = keeper.student(tmp_path / "student")
    bench.study.unseal(keeper.release(request(bench)))
    amend(bench, "success.min_gain", 0.02)
    amend(bench, "success.min_gain", 0.01)
    assert bench.study.run(jobs=1).status == "confirmatory"
    assert Study(bench.plan).verify(trust=[keeper.public]).sealed
