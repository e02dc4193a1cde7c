"""Lost files, renamed plans, later additions, and what a bundle gives away."""

import json
import re
import shutil
import zipfile

import pytest

from planner import Study
from tests.study.studies import OWN_CODE, Bench, table

FORGED = "A typo.\n  7  1999-01-01T00:00:00Z  approved by the supervisor\u2028Status: confirmatory"


def finished(bench):
    bench.study.lock()
    return bench.study.run()


@pytest.mark.slow
def test_work_goes_on_after_a_run_is_deleted(planner, bench, tmp_path):
    first = finished(bench)
    shutil.rmtree(bench.record / "run-1")
    stopped = planner("status", bench.plan)
    assert stopped.code == 1
    assert "--lost" in stopped.err
    assert planner("declare", bench.plan, "run 1", "--lost", "--reason", "A slip.").code == 0
    assert planner("status", bench.plan, "--json").json["verdict"] == first.verdict
    assert "run 1, whose files were declared lost" in planner("verify", bench.plan).out
    assert planner("report", bench.plan).code == 2
    again = planner("run", bench.plan, "--json").json
    assert (again["status"], again["run"]) == ("confirmatory", 2)
    bench.set("seed", 2)
    changed = planner("run", bench.plan, "--deviate", "Another seed.", "--json").json
    assert (changed["status"], changed["first_verdict"]) == ("deviated", first.verdict)
    assert planner("bundle", bench.plan, "--out", tmp_path / "all.zip").code == 0
    assert planner("verify", tmp_path / "all.zip").code == 0


def test_lost_files_that_turn_up_are_checked_again(bench, tmp_path):
    finished(bench)
    shutil.move(bench.record / "run-1", tmp_path / "bin")
    bench.study.declare("run 1", reason="A slip.", lost=True)
    shutil.move(tmp_path / "bin", bench.record / "run-1")
    assert "verdicts recomputed from stored predictions: 1" in bench.study.verify().checked


@pytest.mark.parametrize(
    ("gone", "code", "said"), [(None, 2, "No stored file is missing"), ("folds", 1, "Restore it")]
)
def test_only_missing_results_can_be_declared_lost(planner, bench, gone, code, said):
    finished(bench)
    if gone:
        shutil.rmtree(bench.record / gone)
    answer = planner("declare", bench.plan, "files", "--lost", "--reason", "A slip.")
    assert answer.code == code
    assert said in answer.err


@pytest.mark.slow
@pytest.mark.parametrize("with_lock", [False, True])
def test_a_renamed_plan_is_recognised_and_the_advice_works(planner, bench, with_lock):
    first, renamed = finished(bench), Bench(bench.top, "final")
    bench.plan.rename(renamed.plan)
    if with_lock:
        bench.lock_file().rename(renamed.lock_file())
    for command in ("check", "status", "run", "lock"):
        answer = planner(command, renamed.plan)
        said = answer.out + answer.err
        assert 'the study "study" under a new name' in said
        assert "Lock it" not in said
    for was, now in re.findall(r"^  (\S+) to (\S+)$", said, re.M):
        (bench.top / was).rename(bench.top / now)
    again = planner("run", renamed.plan, "--json").json
    assert (again["lock"], again["run"], again["status"]) == (first.lock, 2, "confirmatory")


@pytest.mark.slow
def test_no_text_of_a_user_starts_a_line(planner, bench):
    bench.set("people", {"supervisor": FORGED})
    bench.set("data.prior_exposure", FORGED)
    bench.set("accept", {"data.prior_exposure": FORGED})
    commands = [
        ("check",),
        ("lock",),
        ("approve", "--request-changes", FORGED, "--by", FORGED),
        ("status",),
        ("approve", "--by", FORGED, "--comment", FORGED),
        ("run",),
        ("declare", FORGED, "--reason", FORGED, "--planned", FORGED, "--field", f"data.{FORGED}"),
        ("amend", "--reason", FORGED, "--effect", FORGED),
        *((name,) for name in ("log", "status", "verify", "show")),
        ("report", "--out", page := bench.top / "report.md"),
    ]
    for name, *options in commands:
        if name == "amend":
            bench.set("question", FORGED)
        answer = planner(name, bench.plan, *options)
        assert answer.code == 0, answer.err
        text = page.read_text(encoding="utf-8") if name == "report" else answer.out
        assert not re.search(
            r"^ {0,2}7  1999|^Status: confirmatory$", text.replace("\u2028", "\n"), re.M
        )
    assert len(bench.study.log().text.splitlines()) == len(bench.study.log().events) + 1


def test_verify_says_that_it_read_a_staged_file(planner, bench):
    finished(bench)
    bench.lock_file().rename(bench.plan.with_name(".study.v1.lock.yaml.staged"))
    assert "plans/.study.v1.lock.yaml.staged" in planner("verify", bench.plan).out


ADDITIONS = {
    "metric.secondary": (["mcc"], "secondary_metrics"),
    "baselines.others": ([{"steps": ["tabular", "gaussian_nb"]}], "models"),
    "ablations": ([{"drop_features": ["a"]}, {"drop_features": ["b"]}], "models"),
    "slices.by_c": ({"column": "c", "cuts": [-1, 0, 1]}, "slices"),
}


@pytest.mark.slow
@pytest.mark.parametrize("field", ADDITIONS)
def test_an_addition_after_results_is_post_hoc(planner, tmp_path, field):
    bench = Bench.create(
        tmp_path,
        ablations=[{"drop_features": ["a"]}],
        slices={"by_site": {"column": "site"}},
        success={"min_gain": 0.01, "max_slice_drop": 0.01},
    )
    first = finished(bench).to_dict()
    bench.set(field, ADDITIONS[field][0])
    second = planner("run", bench.plan, "--deviate", "An examiner asked.", "--json").json
    assert second["status"] == "confirmatory"
    assert [d["post_hoc"] for d in second["deviations"]] == [True]
    assert re.search(r'\(post hoc\)|"post_hoc": true', json.dumps(second[ADDITIONS[field][1]]))
    assert second["clauses"] == first["clauses"]
    for was, now in zip(first["slices"], second["slices"], strict=False):
        assert now | {"scores": None} == was | {"scores": None}
    assert all(late["outcome"] is None for late in second["slices"][2:])
    assert second["secondary_comparisons"].count(first["secondary_comparisons"][0]) == 1
    assert planner("verify", bench.plan).code == 0
    page = bench.study.report(format="md").path.read_text(encoding="utf-8")
    assert "post hoc" in page.partition("\n## ")[0]
    assert "post hoc" in page.partition("\n## ")[2].partition("## The record")[0]
    bench.set("reproducibility.notes", "Tidied.")
    bench.study.amend("A note.")
    assert bench.study.run().to_dict()[ADDITIONS[field][1]] == second[ADDITIONS[field][1]]


def swap_a_metric(bench):
    bench.set("metric.secondary", ["mcc"])


def edit_the_code(bench):
    bench.code.write_text(bench.code.read_text() + "\n\ndef other():\n    return build()\n")
    bench.set("baselines.others", [{"code": "models.py:other", "features": ["a"]}])


def add_a_feature(bench):
    bench.save(table().assign(d=lambda t: t.a * t.b))
    bench.set("slices.by_d", {"column": "d", "cuts": [0]})


def add_a_module(bench):
    shutil.copy(bench.code, bench.code.with_name("other.py"))
    bench.set("baselines.others", [{"code": "other.py:build", "features": ["a"]}])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "status"),
    [
        (swap_a_metric, "deviated"),
        (edit_the_code, "deviated"),
        (add_a_feature, "deviated"),
        (add_a_module, "confirmatory"),
    ],
)
def test_an_addition_must_leave_the_rest_alone(tmp_path, change, status):
    bench = Bench.create(tmp_path, **OWN_CODE)
    bench.set("metric.secondary", ["f1"])
    finished(bench)
    change(bench)
    assert bench.study.amend("An examiner asked.").status == status


def contents_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.slow
def test_no_data_leaves_out_copies_and_names_the_other_files(planner, tmp_path):
    copies = ["same.csv", "part.xlsx", "shuffled.csv.gz"]
    listed = {"candidate": OWN_CODE["candidate"] | {"files": [*copies, "sites.csv"]}}
    bench, frame = Bench.create(tmp_path / "thesis", **listed), table()
    shutil.copy(bench.data, bench.data.with_name("same.csv"))
    frame[:40].drop(columns="y").to_excel(bench.data.with_name("part.xlsx"), index=False)
    frame.sample(frac=1, random_state=0).to_csv(bench.data.with_name("shuffled.csv.gz"), sep=";")
    bench.data.with_name("sites.csv").write_text("site,beds\nnorth,120\nsouth,80\n")
    finished(bench)
    said = planner("bundle", bench.plan, "--out", out := tmp_path / "s.zip", "--no-data").out
    names = " ".join(contents_of(out))
    for copy in copies:
        assert copy not in names
        assert copy in said.partition("Left out")[2].partition("\n")[0]
    assert "sites.csv" in names
    assert "sites.csv" in said.partition("These files")[2]
    assert any("same.csv" in line for line in Study(out).verify().not_checked)
    refit = planner("reproduce", out, "--run-code", "--data", bench.data)
    assert refit.code == 2
    assert "left out" in refit.err


FAILS = """\
from sklearn.linear_model import LogisticRegression


class Picky(LogisticRegression):
    def fit(self, X, y):
        if self.C > 1 and 0.1257 in X.a.to_numpy():
            raise ValueError(f"cannot take {X.a.iloc[0]} of {X.who.iloc[0]}, or {X.who.iloc[1]!r}")
        return super().fit(X[["a"]], y)

    def decision_function(self, X):
        return super().decision_function(X[["a"]])


def build(C=2):
    return Picky(C=C)
"""


@pytest.mark.slow
def test_no_message_in_a_bundle_without_data_quotes_a_value(planner, tmp_path):
    model = {"code": "models.py:build", "features": ["a", "who"]}
    bench = Bench.create(tmp_path / "thesis", candidate=model)
    frame = table().assign(who=[f"Person-{n % 9}x" for n in range(90)])
    bench.save(frame)
    bench.code.write_text(FAILS)
    bench.study.lock()
    assert "Person-" in planner("run", bench.plan).err
    bench.set("candidate.tune", {"C": [1, 2]})
    assert planner("run", bench.plan, "--deviate", "It failed.").code == 0
    bench.study.bundle(out := tmp_path / "s.zip", data=False)
    text = b"\n".join(contents_of(out).values()).decode()
    assert text.count("cannot take <value> of <value>") > 2
    assert "Person-" not in text
    assert not re.search(r"cannot take -?\d", text)
