"""What a student might do between a result and the next plan, with git and without."""

import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing

import numpy as np
import pytest

from planner import Study
from planner.record.journal import JournalWarning
from planner.study.commands import run as run_command
from tests.data.samples import CLEANINGS, measurements
from tests.study.studies import REMOVED, SUPERVISED, Bench, table

pytestmark = pytest.mark.slow


HARD = {"success": {"min_gain": 0.9}}
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


@pytest.fixture
def ask(planner):
    def answer(*arguments):
        given = planner(*arguments, "--json")
        assert given.code == 0, given.err
        return given.json

    return answer


@pytest.fixture
def hard(tmp_path):
    """A study whose criterion cannot be met."""
    return Bench.create(tmp_path / "thesis", **HARD)


def git(bench, *arguments):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *who, *arguments], cwd=bench.top, check=True, capture_output=True)


def commit(bench):
    git(bench, "init")
    git(bench, "add", "--all")
    git(bench, "commit", "--message", "Work")


def finished(ask, bench):
    ask("lock", bench.plan)
    return ask("run", bench.plan)


def first_screen(bench):
    return bench.study.report(format="md").path.read_text(encoding="utf-8").partition("\n## ")[0]


def stash(bench):
    git(bench, "stash", "--all")


def checkout(bench):
    commit(bench)
    git(bench, "checkout", "HEAD~1")


def clean(bench):
    git(bench, "checkout", ".")
    git(bench, "clean", "-fdx")


def restore_a_backup(bench):
    shutil.rmtree(bench.top)
    shutil.copytree(bench.top.with_name("backup"), bench.top)


@needs_git
@pytest.mark.parametrize("forget", [stash, checkout, clean, restore_a_backup])
def test_a_change_after_a_forgotten_result_is_a_deviation(ask, hard, forget):
    ask("lock", hard.plan)
    commit(hard)
    hard.copy_to(hard.top.with_name("backup"))
    first = ask("run", hard.plan)
    forget(hard)
    assert ask("status", hard.plan)["verdict"] is None
    hard.set("success.min_gain", 0.0)
    assert ask("amend", hard.plan, "--reason", "Too strict.")["status"] == "deviated"
    second = ask("run", hard.plan)
    assert (second["status"], second["first_verdict"]) == ("deviated", first["verdict"])
    assert "This study had the verdict not supported" in first_screen(hard)
    (lost,) = ask("verify", hard.plan)["related"]
    assert (lost["lost"], lost["verdict"], lost["lock"]) == (True, "not_supported", first["lock"])


@needs_git
def test_going_back_to_an_earlier_lock_is_a_change_too(ask, bench):
    ask("lock", bench.plan)
    commit(bench)
    bench.set("success.min_gain", 0.9)
    assert ask("run", bench.plan, "--deviate", "Stricter.")["status"] == "confirmatory"
    stash(bench)
    assert ask("run", bench.plan)["status"] == "deviated"


@needs_git
def test_a_forgotten_run_of_the_same_plan_costs_nothing(ask, hard):
    ask("lock", hard.plan)
    commit(hard)
    ask("run", hard.plan)
    stash(hard)
    again = ask("run", hard.plan)
    assert (again["status"], again["related"]) == ("confirmatory", [])


@needs_git
def test_a_forgotten_exploration_of_every_row_still_counts(ask, bench):
    ask("lock", bench.plan)
    commit(bench)
    ask("explore", bench.plan, "--all-rows")
    stash(bench)
    assert ask("run", bench.plan)["status"] == "exploratory"


@needs_git
def test_cleaning_away_the_whole_record_is_no_dead_end(planner, ask, hard):
    (hard.top / ".gitignore").write_text("runs/\n")
    finished(ask, hard)
    commit(hard)
    git(hard, "clean", "-fdx")
    assert "move plans/study.v1.lock.yaml out of the way" in planner("run", hard.plan).err
    hard.lock_file().unlink()
    assert ask("lock", hard.plan)["status"] == "confirmatory"
    hard.set("success.min_gain", 0.0)
    assert ask("run", hard.plan, "--deviate", "Too strict.")["status"] == "deviated"


@pytest.mark.parametrize("folder", ["thesis/second", "copy"])
def test_an_easier_plan_in_another_folder_is_exploratory(ask, hard, tmp_path, folder):
    finished(ask, hard)
    easier = Bench.create(tmp_path / folder, "easier")
    assert "history.rows_seen" in [f["code"] for f in ask("check", easier.plan)["findings"]]
    second = finished(ask, easier)
    assert second["status"] == "exploratory"
    assert 'The study "study" had already scored 90 of the rows' in second["status_reasons"][0]
    assert [other["verdict"] for other in second["related"]] == ["not_supported"]


@pytest.mark.parametrize("cleaning", [*list(CLEANINGS)[:4], "a new sample"])
def test_cleaned_cases_are_the_same_cases(ask, tmp_path, cleaning):
    rng = np.random.default_rng(0)
    first, second = Bench.create(tmp_path / "raw", **HARD), Bench.create(tmp_path / "clean")
    first.save(frame := measurements(rng, 200))
    second.save(CLEANINGS.get(cleaning, lambda _: measurements(rng, 200))(frame))
    finished(ask, first)
    status = "exploratory" if cleaning in CLEANINGS else "confirmatory"
    assert finished(ask, second)["status"] == status


def test_the_same_plan_elsewhere_is_no_worse_for_what_came_since(ask, hard, tmp_path):
    finished(ask, hard)
    assert finished(ask, Bench.create(tmp_path / "easier"))["status"] == "exploratory"
    again = Bench.create(tmp_path / "laptop", "renamed", **HARD)
    again.set("reproducibility.notes", "On the laptop.")
    assert finished(ask, again)["status"] == "confirmatory"


def test_the_same_plan_elsewhere_is_no_better(ask, tmp_path):
    first, again = (Bench.create(tmp_path / name, **SUPERVISED) for name in ("one", "two"))
    ask("lock", first.plan)
    assert ask("run", first.plan, "--deviate", "No time to ask.")["status"] == "deviated"
    ask("lock", again.plan)
    ask("approve", again.plan, "--by", "The supervisor")
    assert "The same plan was deviated" in ask("run", again.plan)["status_reasons"][0]


def test_reproducing_is_a_look_but_spoils_no_rerun(ask, hard, tmp_path, monkeypatch):
    finished(ask, hard)
    ask("bundle", hard.plan, "--out", out := tmp_path / "study.zip")
    monkeypatch.setenv("PLANNER_HOME", str(tmp_path / "another machine"))
    ask("reproduce", out)
    assert ask("lock", Bench.create(tmp_path / "easier").plan)["status"] == "exploratory"
    assert finished(ask, Bench.create(tmp_path / "again", **HARD))["status"] == "confirmatory"


@pytest.mark.parametrize("apart", [False, True])
def test_the_best_of_three_seeds_lists_the_other_two(ask, tmp_path, monkeypatch, apart):
    benches = [Bench.create(tmp_path / f"t{n * apart}", f"seed{n}", seed=n) for n in (1, 2, 3)]
    for each in benches:
        ask("lock", each.plan)
    runs = [ask("run", each.plan) for each in benches]
    assert {run["status"] for run in runs} == {"confirmatory"}
    others = [("seed2", runs[1]["verdict"]), ("seed3", runs[2]["verdict"])]

    def listed(path):
        return [(other["study"], other["verdict"]) for other in ask("verify", path)["related"]]

    screen = first_screen(benches[0])
    assert all(f'"{name}"' in screen for name, _ in others)
    assert "not run" not in screen
    assert "one of 3 plans" in screen
    assert apart or listed(benches[0].plan) == others
    ask("bundle", benches[0].plan, "--out", out := tmp_path / "best.zip")
    monkeypatch.setenv("PLANNER_HOME", str(tmp_path / "examiner"))
    assert listed(out) == listed(benches[0].plan) == others
    page = zipfile.ZipFile(out).read("runs/seed1/run-1/report.html").decode()
    assert "seed3" in page and "one of 3 plans" in page


@pytest.mark.parametrize(("share", "said"), [(1.5, "would be inconclusive"), (2.5, "holds")])
def test_the_verdict_is_judged_again_at_a_share_of_alpha(ask, tmp_path, monkeypatch, share, said):
    weak = {"steps": ["tabular", "logistic_regression"], "features": ["a"]}
    sections = {"baselines": {"trivial": "most_frequent", "strong": weak}, "rows": 300}
    sections["splits"] = {"folds": 5}
    trial = finished(ask, Bench.create(tmp_path / "trial", **sections))
    p = max(trial[key]["p"] for key in ("comparison", "trivial_comparison"))
    monkeypatch.setenv("PLANNER_HOME", str(tmp_path / "fresh"))
    ours = Bench.create(tmp_path / "ours", test={"alpha": share * p}, **sections)
    ask("lock", Bench.create(tmp_path / "ours", "other", seed=9, **sections).plan)
    assert finished(ask, ours)["verdict"] == "supported"
    assert f"the verdict {said}" in first_screen(ours)


def test_an_addition_gets_no_warning_of_a_look_that_came_after_the_lock(ask, bench, tmp_path):
    ask("lock", bench.plan)
    finished(ask, Bench.create(tmp_path / "other", seed=2))
    bench.set("metric.secondary", ["mcc"])
    amended = ask("amend", bench.plan, "--reason", "An examiner asked.")
    assert (amended["status"], amended["deviations"][0]["post_hoc"]) == ("confirmatory", True)
    assert "history.rows_seen" not in [finding["code"] for finding in amended["findings"]]


def test_an_admission_makes_a_study_exploratory_for_good(ask, bench, tmp_path):
    bench.set("data.prior_exposure", "I ran a forest on it in a notebook.")
    (note,) = [f for f in ask("check", bench.plan)["findings"] if "prior" in f["code"]]
    assert "data.saw_results" in note["fix"]
    bench.set("data.saw_results", True)
    assert ask("lock", bench.plan)["status"] == "exploratory"
    assert ask("lock", Bench.create(tmp_path / "anew").plan)["status"] == "exploratory"
    bench.set("data.saw_results", REMOVED)
    assert ask("run", bench.plan, "--deviate", "Never mind.")["status"] == "exploratory"
    assert "I ran a forest on it in a notebook." in first_screen(bench)


def test_the_first_screen_shows_a_stated_exposure(ask, bench):
    bench.set("data.prior_exposure", "I plotted every column.")
    assert finished(ask, bench)["status"] == "confirmatory"
    assert "I plotted every column." in first_screen(bench)


@pytest.mark.parametrize(
    ("labels", "status"),
    [
        (lambda frame: frame.c > 0, "confirmatory"),
        (lambda frame: frame.y == "no", "exploratory"),
    ],
    ids=["another target", "the same under another name"],
)
@pytest.mark.parametrize("folder", ["thesis", "elsewhere"])
def test_a_second_target_on_the_same_rows(ask, bench, tmp_path, folder, labels, status):
    first, second = finished(ask, bench), Bench.create(tmp_path / folder, "second")
    frame = table().assign(z=labels(table()).map({True: "yes", False: "no"}))
    frame.to_csv(second.data.with_name("both.csv"), index=False)
    for key, value in {"file": "both.csv", "target": "z", "features": ["a", "b"]}.items():
        second.set(f"data.{key}", value)
    result = finished(ask, second)
    assert result["status"] == status
    (other,) = result["related"]
    assert (other["verdict"], other["same_target"]) == (first["verdict"], status == "exploratory")
    assert ("one of 2 plans" in first_screen(second)) == (status == "exploratory")


def test_a_revision_before_any_result_is_no_deviation(planner, ask, bench):
    ask("lock", bench.plan)
    bench.set("seed", 2)
    ask("amend", bench.plan, "--reason", "The supervisor's seed.")
    said = planner("run", bench.plan).out
    assert "no deviations recorded" in said
    assert "Revision before any result" in first_screen(bench)
    page = (bench.record / "run-1" / "report.html").read_text(encoding="utf-8")
    assert not any(f'class="box {tone}' in page for tone in ("caution", "alert"))
    assert 'class="box neutral' in page


def test_the_reason_for_accepting_seen_rows_is_in_the_report(ask, hard):
    finished(ask, hard)
    second = Bench.create(hard.top, "second", accept={"history.rows_seen": "It was a pilot."})
    assert "plan.unused_accept" not in [f["code"] for f in ask("check", second.plan)["findings"]]
    assert finished(ask, second)["status"] == "exploratory"
    assert "It was a pilot." in first_screen(second)


@pytest.mark.parametrize(
    ("where", "status"), [("evaluate", "confirmatory"), ("finish", "deviated")]
)
def test_ctrl_c_counts_only_once_a_prediction_is_stored(
    planner, ask, bench, tmp_path, monkeypatch, where, status
):
    def interrupt(*_):
        raise KeyboardInterrupt

    ask("lock", bench.plan)
    with monkeypatch.context() as patch:
        patch.setattr(run_command, where, interrupt)
        assert planner("run", bench.plan).code == 130
    elsewhere = ask("lock", Bench.create(tmp_path / "other", seed=3).plan)["status"]
    assert (elsewhere == "confirmatory") == (status == "confirmatory")
    bench.set("seed", 2)
    assert ask("run", bench.plan, "--deviate", "A slip.")["status"] == status


def test_each_hypothesis_answers_for_its_own_rows(ask, hard, tmp_path):
    finished(ask, hard)
    old = {"question": "And on the old rows?", "data": {"file": "old.csv"}}
    both = Bench.create(tmp_path / "both", hypotheses={"old": old})
    shutil.copy(both.data, both.data.with_name("old.csv"))
    both.save(table(seed=5))
    result = finished(ask, both)
    statuses = result["status"], result["hypotheses"]["old"]["status"]
    assert statuses == ("confirmatory", "exploratory")


def damage(path):
    path.write_bytes(b"no database " * 500)


def spoil_a_note(path):
    with closing(sqlite3.connect(path)) as base, base:
        base.execute("UPDATE notes SET body = '{'")


def block_the_folder(path):
    shutil.rmtree(path.parent)
    path.parent.write_text("")


@pytest.mark.parametrize("fault", [damage, spoil_a_note, block_the_folder])
def test_a_fault_of_the_journal_stops_no_study(planner, hard, planner_home, tmp_path, fault):
    hard.study.lock()
    fault(planner_home / "journal.sqlite")
    other = Bench.create(tmp_path / "other")
    with pytest.warns(JournalWarning):
        other.study.lock()
    answer = planner("run", other.plan, "--json")
    assert (answer.code, answer.json["status"]) == (0, "confirmatory")
    assert "Warning: The journal" in answer.err


def test_a_read_only_journal_is_still_read(ask, hard, tmp_path, monkeypatch):
    finished(ask, hard)
    connect = sqlite3.connect
    # Permissions do not bind an administrator, as whom tests often run.
    monkeypatch.setattr(sqlite3, "connect", lambda p, _: connect(f"{p.as_uri()}?mode=ro", uri=True))
    with pytest.warns(JournalWarning, match="cannot be written"):
        assert Bench.create(tmp_path / "other").study.lock().status == "exploratory"


def test_the_journal_holds_no_value_name_or_path(ask, bench, planner_home):
    finished(ask, bench)
    held = (planner_home / "journal.sqlite").read_bytes()
    words = ["north", '"site"', '"yes"', str(bench.top.name), *map(str, table().a)]
    assert [word for word in words if word.encode() in held] == []


def test_the_demo_leaves_the_journal_alone(tmp_path, planner_home):
    assert Study.demo(tmp_path / "demo").status == "confirmatory"
    assert not any(planner_home.iterdir())
