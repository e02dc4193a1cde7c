import hashlib
import re

import pytest

from planner import InputError, Study
from planner.plan import yaml_text
from tests.study.studies import OWN_CODE, Bench, table


def test_the_id_is_the_hash_of_the_stored_bytes_and_holds_no_time_or_path(bench, tmp_path):
    locked = bench.study.lock()
    assert locked.lock == "sha256:" + hashlib.sha256(locked.path.read_bytes()).hexdigest()
    elsewhere = Bench.create(tmp_path / "elsewhere", name="other")
    reordered = yaml_text.dump(dict(reversed(elsewhere.values().items())))
    elsewhere.plan.write_text("# a comment\n" + reordered, newline="\r\n")
    assert elsewhere.study.lock().lock == locked.lock
    assert str(tmp_path) not in locked.path.read_text(encoding="utf-8")


def test_runs_lie_beside_the_plans_folder_or_else_beside_the_plan(bench, monkeypatch):
    loose = bench.plan.parent.rename(bench.top / "work")
    monkeypatch.chdir(loose)
    Study("study.yaml").lock()
    assert (loose / "runs" / "study" / "ledger.jsonl").exists()
    monkeypatch.chdir(bench.top)
    assert Study("work/study").run().report == loose / "runs" / "study" / "run-1" / "report.html"
    assert Study("work/study.v1.lock.yaml").status().stage == "finished"


def test_unknown_keys_columns_labels_steps_and_parameters_show_together(bench):
    bench.set("sucess", {"min_gain": 0.01})
    bench.set("data.positive", "yess")
    bench.set("slices.by site", {"column": "stie"})
    bench.set("metric.primary", "acuracy")
    bench.set("candidate.steps", ["tabular", {"logistic_regression": {"max_itre": 5}}])
    bench.set("baselines.strong.steps", ["tabular", "random_forrest"])
    before = bench.snapshot()
    with pytest.raises(InputError) as caught:
        bench.study.lock()
    meant = set(re.findall(r'Did you mean "(\w+)"', str(caught.value)))
    assert meant == {"success", "yes", "site", "accuracy", "max_iter", "random_forest"}
    lines = bench.plan.read_text().splitlines()
    for finding in caught.value.findings:
        typed = lines[int(finding.place.rpartition(":")[2]) - 1]
        assert re.search("sucess|yess|stie|acuracy|max_itre|random_forrest", typed)
    assert bench.snapshot() == before
    assert not bench.record.parent.exists()


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (None, "pending: true"),
        ("def build(:", "not Python"),
        ("def biuld(): ...", 'Did you mean "biuld"'),
    ],
)
def test_faults_in_code_are_found_without_running_it(tmp_path, source, said):
    bench = Bench.create(tmp_path, **OWN_CODE)
    bench.code.write_text(source) if source else bench.code.unlink()
    with pytest.raises(InputError, match=said):
        bench.study.lock()


@pytest.mark.slow
def test_local_modules_are_archived_and_the_archive_is_what_runs(tmp_path):
    bench = Bench.create(tmp_path, **OWN_CODE)
    package = bench.code.parent / "lab"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "make.py").write_text("from .choice import Model\n")
    (package / "choice.py").write_text("from sklearn.naive_bayes import GaussianNB as Model\n")
    (package / "unused.py").write_text("")
    bench.code.write_text(
        "import yaml\ndef build():\n    from lab import make\n    return make.Model()"
    )
    lock = yaml_text.load(bench.study.lock().path.read_bytes(), "lock").value
    assert list(lock["code"]) == ["lab/__init__.py", "lab/choice.py", "lab/make.py", "models.py"]
    assert "pyyaml" in lock["environment"]
    bench.study.run()
    (package / "choice.py").write_text("raise RuntimeError")
    assert bench.study.reproduce(run_code=True).outcome == "identical"


def test_a_warning_enters_the_lock_with_the_authors_reason(bench):
    bench.set("test.method", "paired_t")
    bench.set("accept", {"test.uncorrected": "The course requires it."})
    (warning,) = [f for f in bench.study.lock().findings if f.code == "test.uncorrected"]
    assert warning.reason == "The course requires it."
    assert "The course requires it." in " ".join(bench.study.show().text.split())
    assert "The course requires it." in bench.study.run().report.read_text(encoding="utf-8")


@pytest.mark.slow
def test_no_output_overwrites_the_study(bench):
    bench.study.lock()
    bench.study.run()
    for own in (bench.plan, bench.data, bench.ledger, bench.lock_file(), bench.lock_file(7)):
        with pytest.raises(InputError, match="never overwritten"):
            bench.study.report(format="html", out=own)
    bench.study.verify()


@pytest.mark.parametrize("ending", ["html", "md", "tex", "docx", "pdf", "zip"])
def test_an_export_replaces_an_earlier_one_and_no_file_of_the_students(bench, ending):
    pytest.importorskip({"docx": "docx", "pdf": "typst"}.get(ending, "zipfile"))
    bench.study.lock()
    write = bench.study.bundle if ending == "zip" else bench.study.show
    out = bench.top / f"thesis.{ending}"
    write(out=out)
    write(out=out)
    out.write_text("Chapter 1. We used evalplan.")
    with pytest.raises(InputError, match="is kept"):
        write(out=out)


@pytest.mark.slow
def test_a_constant_answer_that_is_cheaper_than_the_trivial_baseline(bench):
    costs = {"matrix": {"no": {"yes": 5}, "yes": {"no": 1}}}
    bench.set("metric", {"primary": "expected_cost", "why": "Alarms are dear.", "costs": costs})
    bench.set("baselines.trivial", "always_positive")
    bench.set("selection.threshold", "cost")
    (found,) = [f for f in bench.study.lock().findings if f.code == "fairness.costly_trivial"]
    assert f'"no" costs {(table().y == "yes").mean():.3g} a row' in found.message
    assert "5 for answering yes when the truth is no" in " ".join(bench.study.show().text.split())
    bench.set("baselines.trivial", "always_negative")
    assert "fairness.costly_trivial" not in [f.code for f in bench.study.check().findings]


def test_a_baseline_that_counts_words_in_chinese_is_flagged_before_and_after(bench):
    frame = table()[["y"]]
    praise = frame.y.map({"yes": "这个商品质量非常好", "no": "这个商品质量非常差"})
    bench.save(frame.assign(text=praise + [chr(0x4E00 + n) * 20 for n in range(90)]))
    by_character = {"tfidf": {"analyzer": "char", "columns": ["text"]}}
    bench.set("candidate.steps", [by_character, "logistic_regression"])
    bench.set("baselines.strong.steps", [{"tfidf": {"columns": ["text"]}}, "logistic_regression"])
    flagged = [f for f in bench.study.check().findings if f.code == "fairness.unspaced_text"]
    assert [(f.field, f.blocks) for f in flagged] == [("baselines.strong.steps.0", True)]
    reason = "The question is what whole phrases of one template give."
    bench.set(
        "accept", dict.fromkeys(["fairness.unspaced_text", "leakage.near_duplicates"], reason)
    )
    bench.study.lock()
    assert "no better than the trivial one" in " ".join(bench.study.run().text.split())


@pytest.mark.slow
def test_data_corrected_in_place_is_named_as_lost_to_the_first_run(bench):
    lock = bench.study.lock().lock
    bench.study.run()
    bench.save(table(seed=1))
    bench.study.run(deviate="Corrected.")
    assert "data of run 1 is gone" in bench.study.bundle(bench.top / "study.zip").text
    assert "the earlier data of run 1" in Study(bench.top / "study.zip").verify().not_checked
    with pytest.raises(InputError, match="not a head"):
        bench.study.verify(head=lock)
    with pytest.raises(InputError, match='Did you mean "docx"'):
        bench.study.report(out=bench.top / "report.doc")
