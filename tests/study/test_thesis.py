"""Registering before data and code exist, and a whole thesis from there."""

import pytest

from planner import InputError, RecordError, Study
from tests.study.studies import OWN_CODE, REMOVED, SUPERVISED, Bench, table

PENDING = {
    "task": "classification",
    "target": "y",
    "positive": "yes",
    "pending": {"min_rows": 80, "columns": ["a", "b"], "prevalence": [0.3, 0.7]},
}


def registered(top, key, **sections):
    bench = Bench.create(top, **SUPERVISED, data=PENDING, **sections)
    bench.data.unlink()
    bench.code.unlink(missing_ok=True)
    bench.study.lock()
    bench.study.approve(key=key)
    return bench


@pytest.mark.slow
def test_a_whole_thesis(tmp_path, key):
    bench = registered(
        tmp_path / "thesis",
        key,
        candidate=OWN_CODE["candidate"] | {"pending": True},
        splits={"folds": 3, "repeats": 2, "development": 0.25},
        error_review={"sample": 5},
    )
    study = bench.study
    assert study.status().stage == "pending"
    with pytest.raises(InputError, match="waits for its code and data"):
        study.run()
    with pytest.raises(InputError, match="nothing to bind yet"):
        study.bind()

    bench.save(table(200), sep=";")
    bench.set("data.file", "data.csv")
    with_data = study.bind()
    assert (with_data.approval, with_data.deviations) == ("signed", ())
    assert study.verify(trust=f"{key}.pub").approval == "trusted"

    for strength in (0.001, 1.0):
        source = "from sklearn.svm import SVC\ndef build():\n    return SVC(C={})\n"
        bench.code.write_text(source.format(strength))
        explored = study.explore()
        assert (explored.status, explored.rows) == ("exploratory", 50)

    assert study.bind().approval == "none"
    with pytest.raises(InputError, match="filled once"):
        study.bind()
    with pytest.raises(RecordError, match="approval"):
        study.run()
    study.approve(key=key)
    bench.set("data.pending", REMOVED)
    first = study.run()
    assert (first.status, first.approval, first.deviations) == ("confirmatory", "signed", ())
    assert first.rows == 150
    assert study.errors().sampled == 5

    bench.set("metric.primary", "mcc")
    study.amend("The examiners prefer MCC.", category="supervisor_request")
    study.approve(key=key)
    second = study.run()
    assert (second.status, second.first_verdict) == ("deviated", first.verdict)
    assert [d.field for d in second.deviations] == ["metric.primary"]

    received = Study(study.bundle(tmp_path / "thesis.zip").path)
    verified = received.verify(trust=f"{key}.pub", head=second.head)
    assert (verified.approval, verified.status) == ("trusted", "deviated")
    again = received.reproduce(run_code=True)
    assert (again.outcome, again.verdict, again.models) == (
        "identical",
        second.verdict,
        second.models,
    )


def test_data_that_misses_an_expectation_is_a_deviation_and_needs_approval(tmp_path, key):
    bench = registered(tmp_path, key)
    small = table(60).drop(columns="b").assign(y=["yes"] * 12 + ["no"] * 48)
    bench.save(small)
    bench.set("data.file", "data.csv")
    bound = bench.study.bind(reason="Recruitment was slow.")
    assert [(d.field, d.actual) for d in bound.deviations] == [
        ("data.pending.min_rows", 60),
        ("data.pending.columns", ["a"]),
        ("data.pending.prevalence", 0.2),
    ]
    assert bound.approval == "none"
    bench.study.approve(key=key)
    result = bench.study.run()
    assert (result.status, len(result.deviations)) == ("confirmatory", 3)
    bench.study.verify()


def test_binding_smuggles_in_no_other_change(tmp_path, key):
    bench = registered(tmp_path, key)
    bench.save(table())
    bench.set("data.file", "data.csv")
    bench.set("data.exclude", ["c"])
    with pytest.raises(RecordError, match=r"data\.exclude"):
        bench.study.bind()
    assert bench.study.amend("A leak.").approval == "none"
    assert bench.study.bind().approval == "none"
    bench.study.verify()


def test_binding_comes_before_any_score(tmp_path, key):
    bench = registered(tmp_path, key)
    bench.save(table())
    bench.set("data.file", "data.csv")
    bench.study.explore(all_rows=True)
    with pytest.raises(InputError, match="Scores exist already"):
        bench.study.bind()
    bench.set("data.pending", REMOVED)
    assert bench.study.amend("The data came.").status in ("deviated", "exploratory")


def test_a_signature_may_arrive_after_the_data_was_bound(tmp_path, key):
    bench = Bench.create(tmp_path / "thesis", **SUPERVISED, data=PENDING)
    sent = tmp_path / "sent.yaml"
    sent.write_bytes(bench.study.lock().path.read_bytes())
    bench.set("data.file", "data.csv")
    bench.study.bind()
    bench.study.approve(signature=Study(sent).approve(key=key).signature)
    assert bench.study.run().status == "confirmatory"
    assert bench.study.verify(trust=f"{key}.pub").approval == "trusted"
