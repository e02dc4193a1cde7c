"""Every release must open, verify, report on and continue each study that format 1 stored."""

import hashlib

import pytest

from planner import RecordError, Study
from tests.released.stored import (
    EXPECTED,
    SAME_SCIKIT_LEARN,
    assert_holds,
    beyond_the_machine,
    copy_of,
    edit,
)

FINISHED = [name for name, answers in EXPECTED.items() if "result" in answers]
REFIT = 1e-6 if SAME_SCIKIT_LEARN else 1e-3
TREE = ["tabular", {"decision_tree": {"max_depth": 3}}]


def assert_answers(result, expected):
    assert not beyond_the_machine(result.differences)
    assert_holds(result.to_dict(), {k: v for k, v in expected.items() if k != "differences"})


def assert_same_folds(result, expected, but=None):
    for key, model in expected["models"].items():
        if key != but:
            assert_holds(result.models[key].folds, model["folds"], key, REFIT)


def lock_ids(plan):
    locks = sorted(plan.parent.glob(f"{plan.stem}.v*.lock.yaml"))
    return [f"sha256:{hashlib.sha256(lock.read_bytes()).hexdigest()}" for lock in locks]


def amend(plan, changes):
    edit(plan, changes)
    study = Study(plan)
    amended = study.amend("A later release.")
    if "Supervisor" in plan.read_text():
        study.approve(by="Supervisor")
    return amended


@pytest.mark.parametrize("name", EXPECTED)
def test_it_verifies_and_bundles(name, tmp_path):
    plan, expected = copy_of(name, tmp_path), EXPECTED[name]
    study = Study(plan)
    assert_answers(study.verify(head=expected["verify"]["head"]), expected["verify"])
    assert_answers(study.status(), expected["status"])
    assert [event.event for event in study.log().events] == expected["events"]
    for version, lock in enumerate(expected["locks"], 1):
        assert Study(plan.with_suffix(f".v{version}.lock.yaml")).show().lock == lock
    bundle = study.bundle(tmp_path / "study.zip").path
    # A bundle first writes the plans beside the study into its ledger.
    added = [event.event for event in study.log().events][len(expected["events"]) :]
    assert added == ["recalled"] * name.startswith("side-by-side")
    verified = Study(bundle).verify(head=expected["verify"]["head"])
    assert_answers(verified, expected["verify"] | {"head": study.log().head})


@pytest.mark.slow
@pytest.mark.parametrize("name", FINISHED)
def test_it_reports_and_reproduces(name, tmp_path):
    study, expected = Study(copy_of(name, tmp_path)), EXPECTED[name]["result"]
    assert_holds(study.result().to_dict(), expected)
    page = study.report().path.read_text(encoding="utf-8")
    assert expected["lock"] in page
    assert expected["head"] in page
    again = study.reproduce(run_code=True, jobs=1)
    assert again.outcome != "different"
    assert again.verdict == expected["verdict"]
    assert_same_folds(again, expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", FINISHED)
def test_it_is_amended_and_runs_again(name, tmp_path):
    plan, expected = copy_of(name, tmp_path), EXPECTED[name]["result"]
    study = Study(plan)
    deviations = [(d["field"], d["severity"]) for d in expected["deviations"]]

    harmless = [("reproducibility.notes", "minor")]
    amended = amend(plan, {"reproducibility.notes": "Moved to a new laptop."})
    assert beyond_the_machine(amended.deviations) == harmless
    result = study.run(jobs=1)
    assert_same_folds(result, expected)
    assert (result.verdict, result.status) == (expected["verdict"], expected["status"])
    assert beyond_the_machine(result.deviations) == deviations + harmless

    steps = ["counts", "logistic_regression"] if name.startswith("error-review") else TREE
    amended = amend(plan, {"baselines.strong.steps": steps})
    changed = beyond_the_machine(amended.deviations)
    assert changed
    assert all(field.startswith("baselines.strong.") for field, _ in changed)
    result = study.run(jobs=1, cache=False)
    assert_same_folds(result, expected, but="strong")
    assert list(result.models["strong"].folds) != expected["models"]["strong"]["folds"]
    assert result.status == ("exploratory" if expected["status"] == "exploratory" else "deviated")
    assert beyond_the_machine(result.deviations) == deviations + harmless + changed

    assert study.verify(head=expected["head"]).lock == amended.lock
    assert lock_ids(plan)[:-2] == EXPECTED[name]["locks"]
    assert_holds(study.result(expected["run"]).to_dict()["models"], expected["models"])


@pytest.mark.parametrize("name", ["pending-open/study", "interrupted/study"])
@pytest.mark.parametrize("amended", [False, True], ids=["as locked", "amended"])
def test_an_unfinished_study_goes_on(name, amended, tmp_path):
    plan, expected = copy_of(name, tmp_path), EXPECTED[name]["continued"]
    study, pending = Study(plan), name.startswith("pending")
    if amended:
        amend(plan, {"baselines.strong.steps": TREE})
    if pending:
        edit(plan, {"data.file": "data.csv"})
        assert study.bind().approval == expected["approval"]
    result = study.run(jobs=1)
    assert result.run == expected["run"]
    assert_same_folds(result, expected, but="strong" if amended else None)
    fields = [field for field, _ in beyond_the_machine(result.deviations)]
    assert [field.startswith("baselines.strong.") for field in fields] == [True] * amended
    # An interrupted run counts as a look at the results.
    assert result.status == ("deviated" if amended and not pending else "confirmatory")
    assert study.verify(head=EXPECTED[name]["verify"]["head"]).verdict == result.verdict
    assert lock_ids(plan)[0] == EXPECTED[name]["locks"][0]


def test_a_signature_is_still_trusted(tmp_path):
    plan = copy_of("groups/study", tmp_path)
    assert Study(plan).verify(trust=plan.parent.parent / "supervisor.pub").approval == "trusted"


def test_a_filled_error_sheet_is_still_read(tmp_path):
    study = Study(copy_of("error-review/study", tmp_path))
    assert study.errors().counts == {"wrong label": 1, "too short": 2, "other": 1}
    assert study.log().head == EXPECTED["error-review/study"]["verify"]["head"]


def test_the_same_outside_scores_are_still_recognised(tmp_path):
    plan = copy_of("external/study", tmp_path)
    again = Study(plan).submit(plan.parent.parent / "scores.csv", reason="Sent twice.")
    assert beyond_the_machine(again.deviations) == [("data.submissions.candidate", "minor")]


def test_the_rows_that_were_scored_are_still_recognised(tmp_path):
    first = copy_of("time-regression/study", tmp_path)
    later = first.with_name("later.yaml")
    later.write_bytes(first.read_bytes().replace(b"question: ", b"question: Again. "))
    assert Study(later).lock().status == "exploratory"


def test_a_checkout_with_crlf_verifies(tmp_path):
    plan = copy_of("own-code/study", tmp_path)
    for path in plan.parent.parent.rglob("*"):
        if path.is_file() and path.name != "data.csv" and path.suffix != ".bin":
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_answers(Study(plan).verify(), EXPECTED["own-code/study"]["verify"])


@pytest.mark.parametrize(
    "pattern",
    ["plans/*.lock.yaml", "runs/*/ledger.jsonl", "runs/*/code/*w.bin", "runs/*/folds/*.csv"],
)
def test_damage_is_still_noticed(pattern, tmp_path):
    plan = copy_of("own-code/study", tmp_path)
    (path,) = plan.parent.parent.glob(pattern)
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)
    with pytest.raises(RecordError):
        Study(plan).verify()
