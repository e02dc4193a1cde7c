"""Packets, and a supervisor's decisions on them with no project folder."""

import json
import re
import shutil
from dataclasses import replace

import pytest

from planner import InputError, RecordError, Study
from planner.core.errors import DeviationError
from planner.record import packet as packets
from planner.record.lock_file import carried_page, parse_lock, with_page
from planner.report.page import page_differences
from tests.study.studies import OWN_CODE, SUPERVISED, Bench, replace_in, table
from tests.support import ROOT


@pytest.fixture
def bench(tmp_path):
    bench = Bench.create(tmp_path / "thesis", **SUPERVISED, **OWN_CODE)
    bench.study.lock()
    return bench


@pytest.fixture
def mail(tmp_path):
    (tmp_path / "mail").mkdir()
    return tmp_path / "mail"


def stages(folder):
    return {study.path.name: study.stage for study in Study.overview(folder).studies}


@pytest.mark.slow
def test_each_decision_travels_there_and_back(bench, mail, key):
    first = bench.study.packet(mail / "1.packet")
    assert (first.awaits, stages(mail)) == (("approval",), {"1.packet": "awaiting_approval"})
    asked = Study(first.path).request_changes("Weaken it.", key=key)
    assert stages(mail) == {"1.packet": "changes_requested"}
    assert "amend" in bench.study.approve(signature=asked.signature).next_step
    assert "Weaken it." in bench.study.status().text
    with pytest.raises(InputError, match="in the record already"):
        bench.study.approve(signature=asked.signature)

    bench.set("success.min_gain", 0.02)
    replace_in(bench.code.with_name("helpers.py"), "1.0", "0.5")
    bench.study.amend("As asked.")
    second = Study(bench.study.packet(mail / "2.packet").path)
    shown = second.show().text
    assert "-STRENGTH = 1.0\n+STRENGTH = 0.5" in shown
    assert "success.min_gain" in shown.partition("compared with version 1")[2]
    assert bench.study.approve(signature=second.approve(key=key).signature).approval == "signed"
    assert stages(mail) == {"1.packet": "replaced", "2.packet": "ready"}

    run = bench.study.run()
    third = bench.study.packet(mail / "3.packet")
    assert (third.awaits, third.head) == (("acknowledgement",), run.head)
    assert Study(third.path).status().verdict == run.verdict
    shutil.copy(bench.lock_file(2), mail / "lock.yaml")
    assert stages(mail) == {"1.packet": "replaced", "3.packet": "awaiting_acknowledgement"}
    bench.study.approve(signature=Study(third.path).approve(key=key, acknowledge=True).signature)
    assert stages(mail)["3.packet"] == "finished"
    verified = bench.study.verify(trust=f"{key}.pub")
    assert (verified.approval, verified.page_differences) == ("trusted", ())
    assert any(
        "acknowledgement of run 1" in line and "you trust" in line for line in verified.checked
    )
    assert bench.study.packet(mail / "3.packet").awaits == ()


@pytest.mark.slow
def test_a_packet_holds_no_rows(tmp_path, mail):
    candidate = OWN_CODE["candidate"] | {"files": ["lookup.csv"]}
    bench = Bench.create(tmp_path / "thesis", candidate=candidate)
    bench.data.with_name("lookup.csv").write_text("patient,secret\n1,hidden-value\n")
    bench.study.lock()
    bench.study.run()
    text = bench.study.packet(mail / "p.packet").path.read_text()
    assert "hidden-value" not in text
    assert not any(f"{a},{b}" in text or f"{a}, {b}" in text for a, b in table()[["a", "b"]].values)


@pytest.mark.slow
def test_locks_received_by_mail_are_listed_with_their_stage(bench, mail, key):
    shutil.copy(bench.lock_file(), mail / "study.v1.lock (1).yaml")
    for name in ("study.v1.lock.yaml", "study.v2.lock.yaml"):
        shutil.copy(ROOT / "tests/fixtures/format-1/plans" / name, mail)
    assert stages(mail) == {
        "study.v1.lock (1).yaml": "awaiting_approval",
        "study.v1.lock.yaml": "replaced",
        "study.v2.lock.yaml": "awaiting_approval",
    }
    Study(mail / "study.v1.lock (1).yaml").approve(key=key)
    assert Study(mail / "study.v1.lock (1).yaml").status().approval == "signed"


def test_a_packet_survives_windows_line_ends_and_a_new_name(bench, mail):
    made = bench.study.packet(mail / "p.packet")
    (mail / "p.txt").write_bytes(b"\xef\xbb\xbf" + made.path.read_bytes().replace(b"\n", b"\r\n"))
    assert Study(mail / "p.txt").show().lock == made.lock


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:-200], "cut short or edited"),
        (lambda text: text.replace(b"0.05", b"0.50"), "cut short or edited"),
        (lambda text: b"%PDF-1.7\xff", "is not a packet"),
        (lambda text: b"", "is not a packet"),
        (lambda text: text + b" " * packets.MOST_BYTES, "limit of 20 MB"),
    ],
)
def test_a_spoiled_packet_is_refused_and_not_signed(bench, mail, key, spoil, message):
    path = bench.study.packet(mail / "p.packet").path
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        Study(path).approve(key=key)
    assert list(mail.iterdir()) == [path]
    assert stages(mail) == {"p.packet": "damaged"}


@pytest.mark.slow
def test_an_answer_fits_only_its_own_study_and_words(bench, tmp_path, mail, key):
    asked = Study(bench.study.packet(mail / "p.packet").path).request_changes("More.", key=key)
    other = Bench.create(tmp_path / "other", seed=2)
    other.study.lock()
    with pytest.raises(RecordError, match="about another study"):
        other.study.approve(signature=asked.signature)
    replace_in(asked.signature, "More.", "Fine.")
    before = bench.ledger.read_bytes()
    with pytest.raises(RecordError, match="cut short or edited"):
        bench.study.approve(signature=asked.signature)
    assert bench.ledger.read_bytes() == before


@pytest.mark.slow
def test_a_result_that_the_packet_misreports_cannot_be_imported(bench, mail, key):
    bench.study.approve(key=key)
    bench.study.run()
    path = bench.study.packet(mail / "p.packet").path
    body = packets.read_packet(path).body
    result = body.result.model_copy(update={"verdict": "a triumph"})
    path.write_bytes(packets.encode_packet(body.model_copy(update={"result": result})))
    with pytest.raises(RecordError, match="a result that the ledger does not hold"):
        bench.study.approve(signature=Study(path).approve(key=key).signature)


def test_no_other_file_is_overwritten(bench):
    for write in (bench.study.packet, Study.desk):
        (mine := bench.top / "notes.html").write_text("my notes")
        with pytest.raises(InputError, match="is kept"):
            write(mine)
        assert mine.read_text() == "my notes"


def test_plain_words_that_differ_from_the_plan_are_named(bench, mail, key):
    lock = parse_lock(bench.lock_file().read_bytes(), "lock")
    lying = json.loads(json.dumps(carried_page(lock)).replace("alpha 0.05", "alpha 0.001"))
    bare = replace(lock, text=lock.text.partition(b"# The same in plain words")[0])
    (mail / "forged.yaml").write_bytes((forged := with_page(bare, lying)).text)
    said, meant = page_differences(forged)
    assert "alpha 0.001" in said and "alpha 0.05" in meant
    assert said in Study(mail / "forged.yaml").show().text

    (mail / "edited.yaml").write_bytes(lock.text.replace(b"alpha: 0.05", b"alpha: 0.2"))
    with pytest.raises(InputError, match="cut short or edited"):
        Study(mail / "edited.yaml").approve(key=key)


@pytest.fixture
def sent_back(tmp_path, mail, key):
    """A study whose supervisor has signed a request for changes."""
    bench = Bench.create(tmp_path / "other", **SUPERVISED)
    bench.study.lock()
    asked = Study(bench.study.packet(mail / "1.packet").path).request_changes("Less.", key=key)
    bench.study.approve(signature=asked.signature)
    return bench


def test_after_a_request_for_changes_every_step_leads_to_an_amendment(sent_back, mail):
    assert "planner amend" in sent_back.study.status().next_step
    assert "planner amend" in sent_back.study.packet(mail / "2.packet").next_step
    with pytest.raises(DeviationError, match=r"Less\.\nEdit the draft"):
        sent_back.study.run()
    sent_back.set("success.min_gain", 0.02)
    forgotten = sent_back.study.packet(mail / "2.packet")
    assert "success.min_gain" in forgotten.text and "planner amend" in forgotten.next_step
    sent_back.study.amend("As asked.")
    assert sent_back.study.packet(mail / "2.packet").next_step.startswith("Send it")


def test_an_unsigned_approval_does_not_hide_a_signed_request_for_changes(sent_back):
    sent_back.study.approve(by="The supervisor")
    told = sent_back.study.verify().text
    assert "the last signed decision asks for changes: Less." in told
    assert "signatures: 1" in told


@pytest.mark.slow
def test_an_overview_counts_no_revision_as_a_deviation(sent_back, tmp_path, mail, key):
    def rows(folder=tmp_path):
        lines = Study.overview(folder).text.splitlines()
        return {cells[0]: cells[2:] for cells in (re.split(r"  +", line) for line in lines)}

    study = sent_back.study
    assert "confirmatory" not in study.status().text + study.verify().text
    assert rows()["other/plans/study.yaml"][1:3] == ["-", "no result yet"]
    sent_back.set("success.min_gain", 0.02)
    study.amend("As asked.")
    study.approve(signature=Study(study.packet(mail / "2.packet").path).approve(key=key).signature)
    verdict = study.run(jobs=1).verdict.replace("_", " ")
    study.packet(mail / "3.packet")
    assert rows()["other/plans/study.yaml"] == ["signed", verdict, "confirmatory", "0"]
    assert "mail/3.packet" not in rows()
    assert rows(mail)["3.packet"] == ["signed", verdict, "confirmatory", "-"]
    sent_back.set("success.min_gain", 0.03)
    study.amend("Second thoughts.")
    study.packet(mail / "4.packet")
    assert rows()["other/plans/study.yaml"][-1] == "1 (1 major)"
    assert rows(mail)["4.packet"][-1] == "at least 1 (1 major)"
