"""From `seal` to `verify`, and every way to a second look at the labels."""

import json
import shutil
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error

from planner import InputError, RecordError, Study
from planner.record import signatures
from planner.record.statements import parse_statement, sign_statement
from planner.study.running.judging import Evaluated
from tests.study.sealed import CLASSES, GIVEN, Keeper, request
from tests.study.studies import OWN_CODE, SUPERVISED, Bench, faults, found, replace_in, table
from tests.study.test_external import EXTERNAL, submit, train_elsewhere
from tests.study.test_verify import forged

pytestmark = pytest.mark.slow


NUMBERS = {
    "data": {"task": "regression", "target": "y"},
    "metric": {"primary": "mae", "why": "In the target's units."},
    "candidate": {"steps": ["linear_regression"], "features": ["a", "b"]},
    "baselines": {"trivial": "mean", "strong": {"steps": ["tabular", "decision_tree"]}},
}
TUNED = {
    "candidate": {
        "steps": ["tabular", "logistic_regression"],
        "tune": {"logistic_regression.C": [0.01, 1]},
    },
    "slices": {"site": {"column": "site"}},
}


def measured(rows=120):
    frame = table(rows)
    return frame.assign(y=(frame.a + frame.b + frame.c * frame.b).round(3))


def three_classes():
    frame = table(120)
    return frame.assign(
        y=pd.cut(frame.a + frame.c + frame.b * frame.c, 3, labels=["10", "9", "nö"])
    )


@pytest.fixture
def keeper(tmp_path, key):
    return Keeper.sealing(tmp_path / "keeper", key)


@pytest.fixture
def bench(keeper, tmp_path):
    return keeper.student(tmp_path / "thesis")


def with_labels(keeper):
    frame = pd.read_csv(keeper.top / "student/data.csv", dtype=str)
    frame.loc[frame.split == "test", "y"] = json.loads(keeper.labels.read_text())["labels"]
    return frame


@pytest.mark.parametrize(
    ("frame", "options", "sections"),
    [
        (table(120), {}, TUNED),
        (measured(), {}, NUMBERS),
        (three_classes(), {}, {"data": {"task": "classification", "target": "y"}}),
        (three_classes(), {}, {"data": CLASSES | {"relabel": {"9": "yes", "10": "yes"}}}),
        (
            table(120).assign(person=np.arange(120) % 30),
            {"group": "person"},
            {"splits": GIVEN | {"group": "person"}},
        ),
    ],
    ids=["tuned", "regression", "three classes", "relabelled", "groups"],
)
def test_the_numbers_are_those_of_the_same_split_unsealed(
    tmp_path, monkeypatch, key, frame, options, sections
):
    keeper = Keeper.sealing(tmp_path / "keeper", key, frame, **options)
    bench = keeper.student(tmp_path / "thesis", **sections)
    assert bench.study.check().exit_code == 0
    sealed = bench.study.unseal(keeper.release(request(bench)))
    plain = Bench.create(tmp_path / "plain")
    plain.save(with_labels(keeper))
    values = bench.values()
    del values["data"]["seal"]
    plain.write(values)
    # Putting the released labels back into the table does not make them unseen.
    assert plain.copy_to(tmp_path / "informed").study.lock().status == "exploratory"
    monkeypatch.setenv("PLANNER_HOME", str(tmp_path / "another home"))
    plain.study.lock()
    unsealed = plain.study.run(jobs=1)
    same, other = sealed.to_dict(), unsealed.to_dict()
    assert same.keys() == other.keys()
    assert {k for k in same if same[k] != other[k]} == {"lock", "report", "head", "next_step"}
    assert sealed.predictions_frame().equals(unsealed.predictions_frame())
    assert bench.study.verify(trust=keeper.public).sealed
    assert bench.study.reproduce(jobs=1).outcome == "identical"


def test_the_chapter_counts_the_released_labels_too(tmp_path, key):
    frame = table(120).assign(c=lambda f: f.c.mask(f.index % 4 == 0))
    keeper = Keeper.sealing(tmp_path / "keeper", key, frame)
    bench = keeper.student(tmp_path / "thesis")
    bench.study.unseal(keeper.release(request(bench)))
    chapter = bench.study.report(part="chapter", format="md").path.read_text(encoding="utf-8")
    said = " ".join(chapter.split())
    assert f"(n = {(frame.y == 'yes').sum()})" in said and "withheld by their keeper" in said
    assert "(25.0%)" in said.partition("Values were missing in")[2][:20]
    assert "30 (25.0%)" in bench.study.report(format="md").path.read_text(encoding="utf-8")


def test_a_sealed_score_and_the_final_model_are_scikit_learns(tmp_path, key):
    keeper = Keeper.sealing(tmp_path / "keeper", key, measured())
    bench = keeper.student(tmp_path / "thesis", **NUMBERS)
    result = bench.study.unseal(keeper.release(request(bench)))
    whole = measured().merge(pd.read_csv(bench.data).drop(columns="y"))
    train, test = (whole[whole.split == part] for part in ("train", "test"))
    model = LinearRegression().fit(train[["a", "b"]], train.y)
    expected = mean_absolute_error(test.y, model.predict(test[["a", "b"]]))
    assert result.models["candidate"].mean == pytest.approx(expected)

    Study.predict(bench.study.fit(jobs=1).path, keeper.top / "all.csv", out=tmp_path / "out.csv")
    final = LinearRegression().fit(whole[["a", "b"]], whole.y).predict(whole[["a", "b"]])
    assert np.allclose(pd.read_csv(tmp_path / "out.csv").prediction, final)


def test_each_stage_from_seal_to_verify(keeper, tmp_path):
    bench = keeper.student(tmp_path / "thesis", **SUPERVISED)
    assert "30 test rows are sealed" in found(bench)["data.sealed_labels"].message
    assert bench.study.explore(jobs=1).rows == 90
    bench.study.rehearse(jobs=1)
    bench.study.lock()
    assert "sealed" in bench.study.show().text
    bench.study.approve(key=keeper.key)
    ran = bench.study.run(jobs=1).to_dict()
    assert (ran["verdict"], ran["stage"]) == (None, "awaiting_labels")
    assert bench.study.status().stage == "awaiting_labels"
    assert not bench.study.verify(trust=keeper.public).sealed
    with pytest.raises(InputError, match="Ask the keeper"):
        bench.study.report()
    folds = pd.read_csv(bench.study.folds().path)
    assert folds.truth.isna().equals(folds.fold1 == "test")

    packet = bench.study.packet(tmp_path / "request.packet")
    assert packet.awaits == ("labels",)
    assert Study(packet.path).status().stage == "awaiting_labels"
    released = keeper.release(packet.path, by="The keeper")
    assert Study(packet.path).status().stage == "labels_released"
    result = bench.study.unseal(released)
    assert (result.status, result.deviations) == ("confirmatory", ())
    for screen in (result.text, result.report.read_text(encoding="utf-8")):
        assert "released by The keeper" in " ".join(screen.split())
        assert "their first release" in " ".join(screen.split())

    bundle = Study(bench.study.bundle(tmp_path / "study.zip").path)
    for study in (bench.study, bundle):
        assert study.verify(trust=keeper.public).sealed
        assert not study.verify().sealed
    assert bundle.reproduce(jobs=1).outcome == "identical"


def test_the_keeper_need_not_be_the_supervisor(keeper, tmp_path):
    bench = keeper.student(tmp_path / "thesis", **SUPERVISED)
    secret, public = Study.keygen(tmp_path / "other").files
    bench.study.lock()
    bench.study.approve(key=secret)
    bench.study.unseal(keeper.release(request(bench)))
    for trust, expected in [
        ([public], ("trusted", False)),
        ([keeper.public], ("signed", True)),
        ([public, keeper.public], ("trusted", True)),
    ]:
        verified = bench.study.verify(trust=trust)
        assert (verified.approval, verified.sealed) == expected


def amended(bench, field="success.min_gain", value=0.0):
    bench.set(field, value)
    bench.study.amend("Second thoughts.")
    return bench


UNSTEADY = """\
import os

from sklearn.linear_model import LogisticRegression


def build():
    return LogisticRegression(C=float(os.environ["STRENGTH"]))
"""


@pytest.mark.parametrize("unsealed", [True, False], ids=["unsealed", "only read"])
@pytest.mark.parametrize("way", ["a new folder", "an amendment", "other predictions"])
def test_a_second_look(keeper, tmp_path, monkeypatch, way, unsealed):
    monkeypatch.setenv("STRENGTH", "1")
    own = OWN_CODE if way == "other predictions" else {}
    bench = keeper.student(tmp_path / "thesis", **own)
    if own:
        bench.code.write_text(UNSTEADY)
    first = keeper.release(request(bench))
    if unsealed:
        bench.study.unseal(first)
    # The student's machine has forgotten, and only the keeper knows.
    monkeypatch.setenv("PLANNER_HOME", str(tmp_path / "another home"))
    if way == "a new folder":
        bench = keeper.student(tmp_path / "again", seed=2)
    elif way == "an amendment":
        amended(bench)
    else:
        monkeypatch.setenv("STRENGTH", "0.001")
        shutil.rmtree(bench.record / "cache")
    second, kept = request(bench, "second"), keeper.labels.read_bytes()

    if unsealed or way == "a new folder":
        before = bench.snapshot()
        with pytest.raises((RecordError, InputError), match=r"another study|its verdict already"):
            bench.study.unseal(first)
        assert bench.snapshot() == before
    with pytest.raises(InputError, match="--again"):
        keeper.release(second)
    assert keeper.labels.read_bytes() == kept and not second.with_suffix(".release").exists()

    result = bench.study.unseal(keeper.release(second, again=True))
    assert result.status != "confirmatory"
    assert "released 1 time before" in " ".join(result.text.split())
    assert not bench.study.verify(trust=keeper.public).sealed


def test_a_replayed_release_gives_no_other_verdict(keeper, bench, tmp_path):
    packet = request(bench)
    twin = bench.copy_to(tmp_path / "twin")
    released = keeper.release(packet)
    first = bench.study.unseal(released)
    with pytest.raises(InputError, match="its verdict already"):
        bench.study.unseal(released)
    # A lost release may be asked for again, and is no further look.
    assert keeper.release(packet, out=tmp_path / "lost").read_bytes() == released.read_bytes()

    request(amended(twin, "metric.primary", "roc_auc"), "second")
    replayed = twin.study.unseal(released)
    assert (replayed.run, replayed.models, replayed.status) == (1, first.models, "deviated")
    assert twin.study.status().stage == "awaiting_labels"
    assert not twin.study.verify(trust=keeper.public).sealed


def test_an_older_copy_of_the_keepers_file_does_not_fool_the_ledger(keeper, bench):
    unused = keeper.labels.read_bytes()
    bench.study.unseal(keeper.release(request(bench)))
    keeper.labels.write_bytes(unused)
    result = bench.study.unseal(keeper.release(request(amended(bench), "second")))
    assert "released 1 time before" in " ".join(result.status_reasons)


def test_before_the_request_the_plan_is_free_to_change(keeper, bench):
    bench.study.lock()
    bench.study.run(jobs=1)
    neighbour = bench.renamed("neighbour")
    neighbour.set("seed", 2)
    assert neighbour.study.lock().status == "confirmatory"
    result = bench.study.unseal(keeper.release(request(amended(bench))))
    assert (result.run, result.status) == (2, "confirmatory")
    assert [d.after_results for d in result.deviations] == [False]
    assert bench.study.verify(trust=keeper.public).sealed


def test_from_the_request_on_the_run_is_a_look(keeper, bench, tmp_path):
    request(bench)
    for later in (bench.renamed("beside"), keeper.student(tmp_path / "elsewhere")):
        later.set("seed", 2)
        assert later.study.lock().status == "exploratory"


def test_an_amendment_after_the_request_ends_the_seal_though_nothing_was_released(keeper, bench):
    request(bench)
    result = bench.study.unseal(keeper.release(request(amended(bench), "second")))
    assert result.status == "deviated"
    assert not bench.study.verify(trust=keeper.public).sealed


def test_the_same_predictions_need_no_second_release(keeper, bench):
    first = bench.study.unseal(keeper.release(request(bench)))
    assert bench.study.run(jobs=1).models == first.models
    again = amended(bench, "data.name", "The sites").study.run(jobs=1)
    assert (again.run, again.models, again.status) == (3, first.models, "confirmatory")
    sliced = amended(bench, "slices", {"site": {"column": "site"}}).study.run(jobs=1)
    assert (len(sliced.slices), sliced.status) == (2, "confirmatory")
    assert bench.study.verify(trust=keeper.public).sealed


def test_bad_files_get_a_plain_message_and_cost_nothing(keeper, bench, tmp_path):
    bench.study.lock()
    with pytest.raises(InputError, match="does not ask for labels"):
        keeper.release(bench.study.packet(tmp_path / "early.packet").path)
    packet = request(bench)
    other = Keeper.sealing(tmp_path / "other", keeper.key)
    with pytest.raises(RecordError, match="another seal"):
        other.release(packet)
    replace_in(other.labels, '"yes"', '"no"')
    with pytest.raises(RecordError, match="miss their commitment"):
        other.release(packet)
    with pytest.raises(InputError, match="not a keeper's labels file"):
        Study(packet).release(labels=bench.plan.with_name("seal.json"), key=keeper.key)
    with pytest.raises(InputError, match="never overwritten"):
        keeper.release(packet, out=keeper.labels)
    guarded = Study.keygen(tmp_path / "guarded", passphrase="right").path
    with pytest.raises(InputError, match="passphrase"):
        Study(packet).release(labels=keeper.labels, key=guarded, passphrase="wrong")
    assert not json.loads(keeper.labels.read_text())["releases"]

    good = keeper.release(packet).read_bytes()
    said, secret = (
        parse_statement(good, "").statement,
        signatures.load_private_key(keeper.key, None),
    )

    def signed(**changes):
        return sign_statement(said.model_copy(update=changes), secret)

    before, file = bench.snapshot(), tmp_path / "sent"
    for content, message in [
        (good[:-40], "cut short or edited"),
        (good[:40], "cut short"),
        (good.replace(b'"yes"', b'"no"', 1), "cut short or edited"),
        (packet.read_bytes(), "not a release"),
        (keeper.labels.read_bytes(), "not a release"),
        (signed(labels=("yes",) * 30), "miss the commitment"),
        (signed(predictions=said.lock), "which no run"),
    ]:
        file.write_bytes(content)
        with pytest.raises((InputError, RecordError), match=message):
            bench.study.unseal(file)
        assert bench.snapshot() == before
    file.write_bytes(b"\xef\xbb\xbf" + good.replace(b"\n", b"\r\n"))
    with pytest.raises(InputError, match="planner unseal"):
        bench.study.approve(signature=file)
    assert bench.study.unseal(file).status == "confirmatory"


@pytest.mark.parametrize(
    ("field", "value", "said"),
    [
        ("splits", {"scheme": "kfold"}, "must be the sealed rows"),
        ("splits", GIVEN | {"train": ["test"], "test": ["train"]}, "must be the sealed rows"),
        ("data.only", {"site": ["north"]}, "must be the sealed rows"),
        ("data.duplicates", "drop", "Without their labels"),
        ("data.seal", "absent.json", "There is no seal"),
        ("data.seal", "data.csv", "is no seal"),
        ("data.target", "site", 'The seal is on "y"'),
        ("slices", {"class": {"column": "y"}}, "names the target"),
    ],
)
def test_a_plan_that_does_not_fit_the_seal_is_refused(bench, field, value, said):
    bench.set(field, value)
    assert any(said in finding.message for finding in faults(bench))


def test_the_students_file_must_be_the_sealed_one(bench):
    text = bench.data.read_bytes()
    bench.data.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert bench.study.check().exit_code == 0
    with pytest.raises(InputError, match="labels are sealed"):
        bench.study.explore(all_rows=True)
    bench.data.write_bytes(text.replace(b"north", b"south", 1))
    assert "not the file that was sealed" in faults(bench)[0].message


def test_leaks_are_still_found_among_the_open_labels(tmp_path, key):
    keeper = Keeper.sealing(
        tmp_path / "keeper", key, table(120).eval("after = (y == 'yes') * 1"), keep="after"
    )
    assert "leakage.feature" in found(keeper.student(tmp_path / "thesis"))


def test_a_model_trained_elsewhere_and_a_further_hypothesis(keeper, tmp_path):
    further = {"tree": {"question": "And a tree?", "candidate": {"steps": ["tabular", "knn"]}}}
    bench = keeper.student(tmp_path / "thesis", **EXTERNAL, hypotheses=further)
    bench.study.lock()
    submit(bench, train_elsewhere(bench, pd.read_csv(bench.data)))
    result = bench.study.unseal(keeper.release(request(amended(bench))))
    assert (result.status, result.hypotheses["tree"].status) == ("unverified", "confirmatory")
    assert "first release" in " ".join(result.text.split())
    assert bench.study.verify(trust=keeper.public).sealed

    mixed = keeper.student(tmp_path / "mixed", hypotheses=further)
    mixed.set("hypotheses.tree.data", {"file": "open.csv", "seal": None})
    with_labels(keeper).to_csv(mixed.data.with_name("open.csv"), index=False)
    assert "differ in data.seal" in faults(mixed)[0].message


def improved(name):
    """The candidate's first answer, turned round."""

    def change(bench):
        lines = (path := bench.record / "run-1" / name).read_text().splitlines(keepends=True)
        cells = lines[1].split(",")
        cells[5] = str(1 - int(cells[5]))
        path.write_text("".join([lines[0], ",".join(cells), *lines[2:]]), newline="\n")

    return change


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (improved("predictions.csv"), "other predictions than the labels were released for"),
        (improved("sealed.csv"), "not those in the ledger"),
        (lambda b: replace_in(next(b.record.glob("approvals/*")), '"yes"', '"no"'), "edited"),
    ],
)
def test_verify_holds_the_record_to_the_release(keeper, bench, change, said):
    bench.study.unseal(keeper.release(request(bench)))
    forged(change)(bench)
    with pytest.raises(RecordError, match=said):
        bench.study.verify()


def test_an_interrupted_unseal_goes_on(keeper, bench, monkeypatch):
    released = keeper.release(request(bench))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Evaluated, "judge", Mock(side_effect=KeyboardInterrupt))
        bench.study.unseal(released)
    assert bench.study.unseal(released).status == "confirmatory"
    assert bench.study.verify(trust=keeper.public).sealed
