"""Named scenarios: what `verify` catches, and what it must let pass."""

import json
import shutil
import sys
import zipfile

import pytest

from planner import InputError, RecordError, Study
from planner.core.digests import digest, file_digest
from planner.record import bundle
from planner.record.events import Approved, Locked
from planner.record.layout import StudyLayout, quoted
from planner.record.ledger import next_line
from planner.record.lock_file import make_lock
from planner.record.store import Record, writing
from planner.study import differences
from tests.study.studies import OWN_CODE, SUPERVISED, Bench, replace_in, table


@pytest.fixture(scope="module")
def signed(tmp_path_factory, key):
    """Explored, locked, signed, amended, signed again and run."""
    top = tmp_path_factory.mktemp("signed")
    bench = Bench.create(top, **OWN_CODE, **SUPERVISED, splits={"folds": 3, "development": 0.3})
    bench.study.explore()
    bench.study.lock()
    (top / "mail.txt").write_bytes(b"Approved.\n")
    bench.study.approve(key=key, evidence=top / "mail.txt")
    bench.set("success.min_gain", 0.02)
    bench.study.amend("A larger gain matters.")
    bench.study.approve(key=key)
    bench.study.run()
    return bench


@pytest.fixture
def bench(signed, tmp_path):
    return signed.copy_to(tmp_path / "copy")


def stored(bench, pattern):
    return sorted(bench.record.glob(pattern))[0]


def edit(pattern, old, new):
    return lambda bench: replace_in(stored(bench, pattern), old, new)


def with_lines(change):
    def scenario(bench):
        bench.ledger.write_bytes(b"".join(change(bench.ledger.read_bytes().splitlines(True))))

    return scenario


def forged(change):
    """A change after which the student rebuilds every digest and hash of the ledger."""

    def scenario(bench):
        layout = StudyLayout.of(bench.plan)
        events = Record(layout).events
        change(bench)
        text, earlier = b"", []
        for event in events:
            line = next_line(earlier, event, {n: file_digest(layout.path(n)) for n in event.files})
            same = json.loads(line)["files"] == event.files
            if same and event.previous == (earlier[-1].hash if earlier else None):
                line = bench.ledger.read_bytes().splitlines(True)[event.seq - 1]
            earlier.append(event.model_copy(update={"hash": json.loads(line)["hash"]}))
            text += line
        bench.ledger.write_bytes(text)

    return scenario


def flip_a_cell(column):
    def scenario(bench):
        path = stored(bench, "run-1/predictions.csv")
        lines = [line.split(",") for line in path.read_text().splitlines()]
        index = lines[0].index(column)
        lines[1][index] = str(abs(1 - int(lines[1][index])))
        path.write_text("".join(",".join(line) + "\n" for line in lines), newline="\n")

    return scenario


def raise_the_stored_gain(bench):
    path = stored(bench, "run-1/result.json")
    result = json.loads(path.read_text(encoding="utf-8"))
    result["comparison"]["gain"] += 0.01
    path.write_text(json.dumps(result))


def move_a_signature(bench):
    first, second = sorted(bench.record.glob("approvals/*.sig"))
    second.write_bytes(first.read_bytes())


def drop_the_run(bench):
    with_lines(lambda lines: lines[:-2])(bench)
    shutil.rmtree(bench.record / "run-1")


CAUGHT = {
    "first lock edited": (lambda b: replace_in(b.lock_file(1), "0.01", "0.001"), "v1.*was edited"),
    "newest lock edited": (lambda b: replace_in(b.lock_file(2), "# A", "#  A"), "v2.*was edited"),
    "lock emptied": (lambda b: b.lock_file(2).write_text(""), "was edited"),
    "lock deleted": (lambda b: b.lock_file(1).unlink(), "is missing"),
    "lock added": (lambda b: shutil.copy(b.lock_file(2), b.lock_file(3)), "v3.*in no event"),
    "folds edited": (edit("folds/*", "\n1,", "\n2,"), "folds.*was edited"),
    "cases edited": (edit("cases/*", "\n0,", "\n1,"), "cases.*was edited"),
    "archived code edited": (edit("code/*helpers.py", "1.0", "2.0"), "code.*was edited"),
    "seen rows edited": (edit("seen/*", "90", "91"), "seen.*was edited"),
    "explored draft edited": (edit("explore-1/plan.yaml", "0.01", "0.5"), "was edited"),
    "signature edited": (edit("approvals/*.sig", "U1NI", "U1NJ"), "sig was edited"),
    "evidence edited": (edit("approvals/*mail.txt", "Approved", "Loved"), "was edited"),
    "predictions edited": (flip_a_cell("prediction"), "predictions.csv was edited"),
    "predictions deleted": (lambda b: stored(b, "run-1/pred*").unlink(), "is missing"),
    "result edited": (raise_the_stored_gain, "result.json was edited"),
    "requirements edited": (edit("run-1/req*", "numpy", "nompy"), "was edited"),
    "report edited": (edit("run-1/report.html", "stump", "forest"), "report.html was edited"),
    "data edited": (lambda b: b.save(table(seed=1)), "data.csv is not what was locked"),
    "ledger line edited": (edit("ledger.jsonl", '"rows": ', '"rows": 1'), "jsonl:1.*edited"),
    "ledger line removed": (with_lines(lambda x: x[:2] + x[3:]), "jsonl:3: the chain breaks"),
    "first ledger line removed": (with_lines(lambda x: x[1:]), "jsonl:1: the chain breaks"),
    "ledger reordered": (with_lines(lambda x: [x[1], x[0], *x[2:]]), "chain breaks"),
    "ledger line repeated": (with_lines(lambda x: [*x, x[-1]]), "chain breaks"),
    "ledger cut in a line": (with_lines(lambda x: [*x[:-1], x[-1][:50]]), "cut short"),
    "ledger cut by a line": (with_lines(lambda x: x[:-1]), "cut short"),
    "ledger emptied": (with_lines(lambda x: []), "cut short"),
    "ledger deleted": (lambda b: b.ledger.unlink(), "missing or was cut short"),
    "forged prediction": (forged(flip_a_cell("prediction")), "not what its predictions give"),
    "forged truth": (forged(flip_a_cell("truth")), "not on the locked folds"),
    "forged result": (forged(raise_the_stored_gain), "not what its predictions give"),
    "signature moved to another lock": (forged(move_a_signature), "no signature of this lock"),
    "history before a lock rewritten": (
        forged(edit("explore-1/plan.yaml", "0.01", "0.5")),
        "after another history",
    ),
}


@pytest.mark.parametrize("name", CAUGHT)
def test_verify_catches(bench, name):
    scenario, said = CAUGHT[name]
    scenario(bench)
    with pytest.raises(RecordError, match=said):
        bench.study.verify()


def check_out_with_crlf(bench):
    for path, content in bench.snapshot().items():
        if "cache" not in path.parts:
            path.write_bytes(content.replace(b"\n", b"\r\n"))


HARMLESS = {
    "moved": lambda bench: None,
    "CRLF checkout": check_out_with_crlf,
    "no data file": lambda bench: bench.data.unlink(),
    "no draft": lambda bench: bench.plan.unlink(),
    "draft points at other data": lambda bench: bench.set("data.file", "models.py"),
    "draft reads otherwise": lambda bench: bench.set("data.read.encoding", "nope"),
    "a copy of a run": lambda b: shutil.copytree(b.record / "run-1", b.record / "run-1 copy"),
    "a stray file": lambda bench: (bench.record / "approvals" / "2026 mail.pdf").touch(),
    "no cache": lambda bench: shutil.rmtree(bench.record / "cache"),
    "no report": lambda bench: stored(bench, "run-1/report.html").unlink(),
    "working code that must not run": lambda bench: bench.code.write_text("raise SystemExit(9)"),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_verify_passes_and_writes_nothing(bench, signed, key, name):
    HARMLESS[name](bench)
    before = bench.snapshot()
    result = bench.study.verify(trust=f"{key}.pub")
    assert (result.approval, result.status) == ("trusted", "confirmatory")
    assert result.lock == digest(signed.lock_file(2).read_bytes())
    assert ("is not here" in " ".join(result.not_checked)) == (name == "no data file")
    assert bench.snapshot() == before


@pytest.mark.slow
def test_a_crlf_checkout_goes_on(bench):
    check_out_with_crlf(bench)
    assert bench.study.run().status == "confirmatory"
    assert bench.study.reproduce(run_code=True).outcome == "identical"


@pytest.mark.slow
def test_only_a_head_shows_a_run_that_was_removed_whole(bench):
    head = bench.study.verify().head
    assert head in stored(bench, "run-1/report.html").read_text(encoding="utf-8")
    bench.study.run()
    bench.study.verify(head=head)
    shutil.rmtree(bench.record / "run-2")
    with_lines(lambda lines: lines[:-2])(bench)
    drop_the_run(bench)
    assert bench.study.verify().verdict is None
    with pytest.raises(RecordError, match="never had the head"):
        bench.study.verify(head=head)


@pytest.mark.slow
def test_a_signature_is_trusted_only_against_the_verifiers_key(bench, key, tmp_path):
    assert bench.study.verify().approval == "signed"
    other = Study.keygen(tmp_path / "other").files[1]
    with pytest.raises(RecordError, match="not with the key that you trust"):
        bench.study.verify(trust=other)
    bench.set("seed", 2)
    bench.study.amend("Another seed.")
    assert "recorded by the student, unsigned" in bench.study.approve(by="The supervisor").text
    with pytest.raises(RecordError, match="v3 has no approval signed"):
        bench.study.verify(trust=f"{key}.pub")


def test_the_signature_of_an_earlier_lock_cannot_be_imported(bench):
    bench.set("seed", 2)
    bench.study.amend("Another seed.")
    with pytest.raises(RecordError, match="lock v1, which has been replaced by v3"):
        bench.study.approve(signature=stored(bench, "approvals/*.sig"))
    assert bench.study.status().approval == "none"


def test_a_forged_binding_inherits_no_signature(tmp_path, key):
    bench = Bench.create(tmp_path, **SUPERVISED)
    bench.set("data.pending", {"min_rows": 10})
    bench.study.lock()
    bench.study.approve(key=key)
    honest = bench.copy_to(tmp_path / "honest")
    assert honest.study.bind().approval == "signed"
    bound = Record(StudyLayout.of(honest.plan))
    easier = bound.lock.plan.model_copy(update={"seed": 99})
    lock = make_lock(bound.lock.content.model_copy(update={"plan": easier}))
    files = {name: bound.read(name) for name in bound.events[-1].files}
    with writing(StudyLayout.of(bench.plan)) as record:
        record.append(Locked(version=2, lock=lock.id), files | {"v2.lock.yaml": lock.text})
    assert bench.study.status().approval == "none"
    with pytest.raises(RecordError, match="changes seed without listing it"):
        bench.study.verify()


def test_a_ledger_cannot_point_outside_the_study(bench):
    record = Record(StudyLayout.of(bench.plan))
    line = next_line(record.events, Approved(version=2, lock=record.lock.id), {"../../x": ""})
    bench.ledger.write_bytes(record.text + line)
    with pytest.raises(RecordError, match="outside the study"):
        bench.study.verify()


def test_a_newer_format_says_to_upgrade(bench):
    replace_in(bench.lock_file(2), "format: 3", "format: 4")
    with pytest.raises(InputError, match="Upgrade"):
        bench.study.verify()


def test_a_supervisor_reads_and_signs_a_lone_lock(tmp_path, key):
    bench = Bench.create(tmp_path / "student", **SUPERVISED)
    locked = bench.study.lock()
    received = tmp_path / "study.v1.lock (1).yaml"
    received.write_bytes(locked.path.read_bytes().replace(b"\n", b"\r\n"))
    page = Study(received).show()
    assert page.lock == locked.lock
    assert "Does logistic regression beat a stump?" in page.text
    signature = Study(received).approve(key=key).signature
    assert bench.study.approve(signature=signature).approval == "signed"
    assert not (tmp_path / "runs").exists()


@pytest.mark.slow
def test_a_bundle_verifies_reproduces_and_unzips_into_a_study(bench, key, tmp_path):
    packed = bench.study.bundle(tmp_path / "out" / "study.zip").path
    head = bench.study.verify().head
    shutil.rmtree(bench.top)
    assert Study(packed).verify(trust=f"{key}.pub").head == head
    with pytest.raises(InputError, match=r"helpers\.py(.|\n)*--run-code"):
        Study(packed).reproduce()
    again = Study(packed).reproduce(run_code=True)
    assert again.outcome == "identical"
    assert "scikit-learn==" in again.requirements.read_text()
    assert again.report.exists()
    with pytest.raises(InputError, match="only read"):
        Study(packed).run()
    shutil.unpack_archive(packed, tmp_path / "unzipped")
    assert Bench(tmp_path / "unzipped").study.status().differences == ()


@pytest.mark.slow
def test_a_bundle_without_data_holds_no_feature_value(bench, tmp_path):
    bench.study.errors()
    bench.study.report(rows=True)
    packed = bench.study.bundle(tmp_path / "study.zip", data=False).path
    with zipfile.ZipFile(packed) as archive:
        assert not [n for n in archive.namelist() if n.endswith(("data.csv", ".xlsx", ".npz"))]
        assert not [n for n in archive.namelist() if b"north" in archive.read(n)]
    assert "is not here" in Study(packed).verify().text
    assert Study(packed).verify().next_step.endswith("--data PATH")
    assert Study(packed).verify(data=bench.data).next_step.endswith(f"--data {quoted(bench.data)}")
    with pytest.raises(InputError, match="--data"):
        Study(packed).reproduce(run_code=True)
    assert Study(packed).reproduce(run_code=True, data=bench.data).outcome == "identical"


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "a\\..\\..\\x", "C:x"])
def test_a_zip_whose_paths_escape_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(name, "x")
    with pytest.raises(InputError, match="leads out of it"):
        Study(tmp_path / "bad.zip")


def test_a_zip_past_the_size_limit_is_refused(bench, tmp_path, monkeypatch):
    packed = bench.study.bundle(tmp_path / "study.zip").path
    monkeypatch.setattr(bundle, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        Study(packed)


@pytest.mark.slow
def test_a_bundle_holds_the_data_of_every_run_whatever_it_is_called(bench, tmp_path):
    table(seed=1).to_csv(bench.data.with_name("export 12.30.csv"), index=False)
    bench.set("data.file", "../../copy/plans/export 12.30.csv")
    bench.study.run(deviate="A new export.")
    received = Study(bench.study.bundle(tmp_path / "study.zip").path)
    assert [received.reproduce(run_code=True, run=n).outcome for n in (1, 2)] == ["identical"] * 2
    assert [s.stage for s in Study.overview(tmp_path).studies] == ["finished"]


@pytest.mark.slow
def test_an_examiner_needs_none_of_the_students_extras(tmp_path, monkeypatch):
    pytest.importorskip("imblearn")
    bench = Bench.create(tmp_path, candidate={"steps": ["tabular", "smote", "knn"]})
    bench.study.lock()
    bench.study.run()
    monkeypatch.setitem(sys.modules, "imblearn.over_sampling", None)
    monkeypatch.setattr(differences, "installed_versions", lambda names: {})
    assert bench.study.verify().status == "confirmatory"
