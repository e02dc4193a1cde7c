"""No sequence of commands wins back `confirmatory` after a look at the results."""

import shutil

import pandas as pd
import pytest

from planner import InputError, RecordError, Study
from planner.study.commands import run as run_command
from tests.study.studies import OWN_CODE, REMOVED, SUPERVISED, Bench, table

NOISY = """\
import os

from sklearn.tree import ExtraTreeClassifier


class Noisy(ExtraTreeClassifier):
    def fit(self, X, y):
        self.random_state = int.from_bytes(os.urandom(3))
        return super().fit(X, y)


def build():
    return Noisy()
"""


def looked(bench):
    bench.study.lock()
    bench.study.run()


def amend_and_run(bench, field="metric.primary", value="mcc"):
    bench.set(field, value)
    bench.study.amend("A second thought.")
    return bench.study.run()


def easier(bench):
    again = bench.renamed("again")
    again.set("success.min_gain", 0.005)
    return again


def start_again(bench):
    again = easier(bench)
    assert "history.rows_seen" in [finding.code for finding in again.study.lock().findings]
    return again.study.run()


def stopped_run(bench, monkeypatch, problem):
    """Stops once every fit is done, as late as a run can stop without a verdict."""

    def stop(*_):
        raise problem

    bench.study.lock()
    with monkeypatch.context() as patch, pytest.raises(type(problem)):
        patch.setattr(run_command, "finish", stop)
        bench.study.run()


def amend_then_run(bench, _):
    looked(bench)
    return amend_and_run(bench)


def deviate(bench, _):
    looked(bench)
    bench.set("seed", 2)
    return bench.study.run(deviate="Another seed.")


def change_back(bench, _):
    amend_then_run(bench, _)
    return amend_and_run(bench, value="accuracy")


def bury_it_under_a_minor_amendment(bench, _):
    amend_then_run(bench, _)
    return amend_and_run(bench, "reproducibility.notes", "Tidied.")


def approve_late(bench, _):
    bench.set("people", SUPERVISED["people"])
    bench.study.lock()
    bench.study.run(deviate="The supervisor is away.")
    bench.study.approve(by="The supervisor")
    return bench.study.run()


def remove_the_supervisor(bench, _):
    bench.set("people", SUPERVISED["people"])
    bench.study.lock()
    bench.study.approve(by="The supervisor")
    bench.set("people", REMOVED)
    assert bench.study.amend("Working alone.").deviations[0].severity == "major"
    with pytest.raises(RecordError, match="approval"):
        bench.study.run()
    return bench.study.run(deviate="Working alone.")


def run_against_a_request_for_changes(bench, _):
    bench.set("people", SUPERVISED["people"])
    bench.study.lock()
    bench.study.approve(by="The supervisor")
    bench.study.request_changes("On second thought, no.")
    return bench.study.run(deviate="No time.")


def interrupt_then_amend(bench, monkeypatch):
    stopped_run(bench, monkeypatch, KeyboardInterrupt())
    return amend_and_run(bench)


def fail_late_then_amend(bench, monkeypatch):
    stopped_run(bench, monkeypatch, OSError("No space left on device"))
    return amend_and_run(bench)


def kill_then_amend(bench, monkeypatch):
    # A killed process writes no last event.
    stopped_run(bench, monkeypatch, KeyboardInterrupt())
    bench.ledger.write_bytes(b"".join(bench.ledger.read_bytes().splitlines(True)[:-1]))
    return amend_and_run(bench)


def explore_all_rows_then_lock(bench, _):
    bench.study.explore(all_rows=True)
    bench.study.lock()
    return bench.study.run()


def lock_then_explore_all_rows(bench, _):
    bench.study.lock()
    bench.study.explore(all_rows=True)
    assert bench.study.status().status == "exploratory"
    return bench.study.run()


def explore_all_rows_then_amend(bench, _):
    bench.study.lock()
    bench.study.explore(all_rows=True)
    return amend_and_run(bench)


def explore_then_take_a_new_seed(bench, _):
    bench.set("splits.development", 0.4)
    bench.study.explore()
    bench.study.lock()
    return amend_and_run(bench, "seed", 2)


def explore_then_give_up_the_development_rows(bench, _):
    bench.set("splits.development", 0.4)
    bench.study.explore()
    bench.set("splits.development", REMOVED)
    bench.study.lock()
    return bench.study.run()


def new_name(bench, _):
    looked(bench)
    return start_again(bench)


def new_name_with(change):
    def scenario(bench, _):
        looked(bench)
        bench.save(change(table()))
        return start_again(bench)

    return scenario


def new_name_after_deleting_the_old_plan(bench, _):
    looked(bench)
    again = easier(bench)
    bench.plan.unlink()
    bench.lock_file().unlink()
    again.study.lock()
    return again.study.run()


def new_name_then_delete_the_old_study_and_amend(bench, _):
    looked(bench)
    again = easier(bench)
    again.study.lock()
    shutil.rmtree(bench.record)
    return amend_and_run(again, "reproducibility.notes", "Tidied.")


def new_name_with_pending_data(bench, _):
    looked(bench)
    again = easier(bench)
    again.set("data.pending", {"min_rows": 10})
    again.study.lock()
    again.study.bind()
    return again.study.run()


def peek_through_a_twin_then_amend(bench, _):
    bench.study.lock()
    looked(bench.renamed("twin"))
    return amend_and_run(bench)


def peek_through_a_twin_then_bind_code(bench, _):
    late = Bench.create(bench.top, "late", candidate=OWN_CODE["candidate"] | {"pending": True})
    late.study.lock()
    looked(bench)
    late.study.bind()
    return late.study.run()


def peek_through_a_twin_then_make_the_data_pending(bench, _):
    bench.study.lock()
    looked(bench.renamed("twin"))
    bench.set("metric.primary", "mcc")
    bench.set("data.pending", {"min_rows": 10})
    bench.study.amend("A second thought.")
    bench.study.bind()
    return bench.study.run()


def explore_two_columns_then(change):
    def scenario(bench, _):
        bench.save(table()[["a", "y"]])
        bench.study.explore(all_rows=True)
        bench.set("data.positive", 1)
        change(bench)
        bench.study.lock()
        return bench.study.run()

    return scenario


def recode_the_labels(bench):
    bench.save(table()[["a", "y"]].assign(y=lambda t: (t.y == "yes").astype(int)))


def rerun_until_lucky(bench, _, between=lambda bench: None):
    noisy = Bench.create(bench.top, "noisy", **OWN_CODE, metric={"primary": "mcc", "why": "Fair."})
    noisy.code.write_text(NOISY)
    looked(noisy)
    between(noisy)
    result = noisy.study.run(cache=False)
    assert "environment.rerun" in [deviation.field for deviation in result.deviations]
    return result


def rerun_under_cover_of_a_minor_amendment(bench, _):
    def tidy(noisy):
        noisy.set("reproducibility.notes", "Tidied.")
        noisy.study.amend("A note.")

    return rerun_until_lucky(bench, _, tidy)


ATTEMPTS = {
    "amend, then run": (amend_then_run, "deviated"),
    "run with --deviate": (deviate, "deviated"),
    "change back": (change_back, "deviated"),
    "add a minor amendment": (bury_it_under_a_minor_amendment, "deviated"),
    "approve late": (approve_late, "deviated"),
    "remove the supervisor": (remove_the_supervisor, "deviated"),
    "ignore a request for changes": (run_against_a_request_for_changes, "deviated"),
    "interrupt, then amend": (interrupt_then_amend, "deviated"),
    "fail late, then amend": (fail_late_then_amend, "deviated"),
    "kill, then amend": (kill_then_amend, "deviated"),
    "explore all rows, then lock": (explore_all_rows_then_lock, "exploratory"),
    "lock, then explore all rows": (lock_then_explore_all_rows, "exploratory"),
    "explore all rows, then amend": (explore_all_rows_then_amend, "deviated"),
    "explore, then a new seed": (explore_then_take_a_new_seed, "exploratory"),
    "explore, then use every row": (explore_then_give_up_the_development_rows, "exploratory"),
    "new name": (new_name, "exploratory"),
    "new name, rows shuffled": (new_name_with(lambda t: t.iloc[::-1]), "exploratory"),
    "new name, rows added": (
        new_name_with(lambda t: pd.concat([table(20, seed=1), t])),
        "exploratory",
    ),
    "new name, a column added": (
        new_name_with(lambda t: t.assign(d=t.a * t.b).iloc[::-1]),
        "exploratory",
    ),
    "new name, a column dropped": (new_name_with(lambda t: t.drop(columns="c")), "exploratory"),
    "new name, a column renamed": (
        new_name_with(lambda t: t.rename(columns={"c": "d"}).iloc[::-1]),
        "exploratory",
    ),
    "new name, a column rescaled": (new_name_with(lambda t: t.assign(a=t.a * 2)), "exploratory"),
    "new name, cleaned and cut": (
        new_name_with(lambda t: t.drop(columns="c").iloc[:0:-1]),
        "exploratory",
    ),
    "new name, rescaled and cut": (
        new_name_with(lambda t: t.assign(a=t.a * 2).iloc[5:]),
        "exploratory",
    ),
    "explore, then recode the labels": (explore_two_columns_then(recode_the_labels), "exploratory"),
    "explore, then relabel": (
        explore_two_columns_then(lambda b: b.set("data.relabel", {"yes": 1, "no": 0})),
        "exploratory",
    ),
    "run a twin, then pending data": (
        peek_through_a_twin_then_make_the_data_pending,
        "exploratory",
    ),
    "new name, old plan deleted": (new_name_after_deleting_the_old_plan, "exploratory"),
    "new name, old study deleted": (new_name_then_delete_the_old_study_and_amend, "exploratory"),
    "new name, pending data": (new_name_with_pending_data, "exploratory"),
    "run a twin, then amend": (peek_through_a_twin_then_amend, "deviated"),
    "run a twin, then bind code": (peek_through_a_twin_then_bind_code, "deviated"),
    "rerun until lucky": (rerun_until_lucky, "deviated"),
    "rerun after a minor amendment": (rerun_under_cover_of_a_minor_amendment, "deviated"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ATTEMPTS)
def test_a_look_at_results_is_never_undone(bench, monkeypatch, name):
    scenario, status = ATTEMPTS[name]
    result = scenario(bench, monkeypatch)
    assert result.status == status
    assert result.status_reasons
    assert Bench(bench.top, result._run.study).study.verify().status == status


@pytest.mark.slow
def test_reproduce_gives_no_look_before_a_run(bench):
    bench.study.lock()
    with pytest.raises(InputError, match="No run has finished"):
        bench.study.reproduce()
    bench.study.run()
    bench.set("seed", 2)
    bench.study.amend("Another seed.")
    with pytest.raises(InputError, match="v2 has no finished run"):
        bench.study.reproduce()
    assert bench.study.reproduce(run=1).outcome == "identical"


def test_locking_again_is_no_fresh_start(bench):
    looked(bench)
    bench.set("seed", 2)
    with pytest.raises(InputError, match="locked already"):
        bench.study.lock()
    shutil.rmtree(bench.record)
    with pytest.raises(RecordError, match="missing or was cut short"):
        bench.study.lock()


@pytest.mark.slow
def test_honest_work_stays_confirmatory(tmp_path):
    bench = Bench.create(tmp_path, splits={"folds": 3, "development": 0.4})
    assert bench.study.explore().status == "exploratory"
    bench.set("data.exclude", ["c"])
    bench.save(table().assign(d=lambda t: t.a * t.b))
    bench.study.explore()
    assert "verdict" not in bench.study.rehearse().to_dict()
    bench.study.lock()
    twin = bench.renamed("registered-alongside")
    twin.study.lock()
    bench.study.explore()
    for result in (bench.study.run(), bench.study.run(cache=False), twin.study.run()):
        assert (result.status, result.deviations) == ("confirmatory", ())
    assert result.rows == 54


def test_a_study_of_other_rows_is_no_earlier_look(bench):
    bench.save(table().assign(number=range(90))[["number", "a", "site", "y"]])
    looked(bench)
    bench.save(table(seed=1).assign(number=range(90))[["number", "a", "site", "y"]])
    again = easier(bench)
    again.study.lock()
    assert again.study.run().status == "confirmatory"


def test_a_slip_of_the_seed_does_not_spoil_a_locked_study(tmp_path):
    bench = Bench.create(tmp_path, splits={"folds": 3, "development": 0.4})
    bench.study.lock()
    bench.set("seed", 2)
    with pytest.raises(InputError, match="that the lock evaluates on"):
        bench.study.explore()
    bench.set("seed", 1)
    assert bench.study.run().status == "confirmatory"


@pytest.mark.slow
def test_a_run_that_fails_before_any_prediction_is_no_look_but_is_listed(tmp_path):
    bench = Bench.create(tmp_path, **OWN_CODE)
    working = bench.code.read_text()
    bench.code.write_text(working.replace("C=STRENGTH", "C=-STRENGTH"))
    bench.study.lock()
    with pytest.raises(InputError, match="fold 1"):
        bench.study.run()
    bench.code.write_text(working)
    bench.study.amend("A sign error.")
    result = bench.study.run()
    assert (result.status, result.run) == ("confirmatory", 2)
    assert "Run 1 failed before storing any prediction" in bench.study.log().text
    assert "Run 1 failed" in result.report.read_text(encoding="utf-8")


def test_a_bundle_has_a_row_of_its_own_only_where_its_history_differs(tmp_path):
    bench = Bench.create(tmp_path / "a")
    bench.study.lock()
    shutil.copytree(bench.top, tmp_path / "fork")
    bench.study.bundle(out=bench.top / "early.zip")
    bench.study.run(jobs=1)
    bench.study.bundle(out=bench.top / "late.zip")
    assert [each.path for each in Study.overview(bench.top).studies] == [bench.plan]
    fork = Study(tmp_path / "fork" / bench.plan.relative_to(bench.top))
    fork.approve(by="Dr Li")
    fork.bundle(out=bench.top / "fork.zip")
    listed = {each.path.name for each in Study.overview(bench.top).studies}
    assert listed == {bench.plan.name, "fork.zip"}
