"""The desk keeps what was typed, and signs once."""

from datetime import date

import pytest

from planner import Study
from tests.desk.browsers import until
from tests.desk.test_decisions import PASSPHRASE, openssh_accepts
from tests.study.studies import SUPERVISED, Bench

COMMENT = "Two things:\nuse five folds,\nand say why."


@pytest.fixture
def bench(tmp_path):
    bench = Bench.create(tmp_path / "thesis", **SUPERVISED)
    bench.study.lock()
    return bench


@pytest.fixture
def packet(bench, tmp_path):
    return bench.study.packet(tmp_path / "1.packet").path


def asks_before_leaving(desk):
    return not desk.script(
        "return window.dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    )


def nothing_more_was_saved(desk, folder):
    """A further file would have arrived before this one."""
    return desk.download("#save-public", folder).name == "supervisor.pub"


def test_a_comment_outlasts_the_list_other_files_back_and_a_reload(
    desk, bench, packet, key, tmp_path
):
    other = Bench.create(tmp_path / "other", "other", seed=2, **SUPERVISED)
    other.study.lock()
    own_row, other_row = (f'[id="{each.study.status().lock}"]' for each in (bench, other))
    assert not asks_before_leaving(desk)
    desk.open(packet)
    desk.type("#name", "Second reader")
    desk.type("#comment", COMMENT)

    desk.drop(bench.data)
    assert "was not opened" in desk.message("inbox") and desk.is_shown("#comment")
    desk.drop(other.lock_file())
    until(lambda: desk.is_shown(other_row))
    assert "Your comment is not sent yet." in desk.text("#inbox")
    desk.click(other_row)
    assert desk.property("#comment", "value") == ""
    desk.browser.send("Back")
    until(lambda: desk.is_shown(own_row))
    desk.click(own_row)
    assert desk.property("#comment", "value") == COMMENT
    assert asks_before_leaving(desk)

    desk.refresh()
    assert desk.is_shown("#comment") and desk.property("#comment", "value") == COMMENT
    desk.browser.send("Navigate", url="about:blank")
    desk.browser.send("Back")
    until(lambda: desk.is_shown("#comment"))
    desk.open_key(key)
    bench.study.approve(signature=desk.download("#request-changes", tmp_path))
    desk.click("#back")
    assert desk.states() == ["Waits for your approval", "Changes requested"]
    assert "not sent" not in desk.text("#inbox")

    desk.reload()
    desk.open(bench.study.packet(tmp_path / "2.packet").path)
    assert "Second reader asked" in desk.text("#history") and COMMENT in desk.text("#history")
    assert COMMENT in desk.text("#notices") and "\\n" not in desk.text("#document")


def test_a_comment_outlasts_a_packet_that_is_too_large_to_keep(desk, packet):
    packet.write_bytes(packet.read_bytes() + b" " * 6_000_000)
    desk.open(packet)
    desk.type("#comment", "Kept.")
    desk.refresh()
    assert "Your comments on them are kept" in desk.message("inbox")
    desk.open(packet)
    assert desk.property("#comment", "value") == "Kept."


def test_an_approval_holds_the_name_and_the_comment(desk, bench, packet, key, tmp_path):
    desk.open_key(key)
    desk.open(packet)
    desk.type("#name", "Second reader")
    desk.type("#comment", "Gut so, aber prüfe die Folds.")
    approval = desk.download("#approve", tmp_path)
    assert not asks_before_leaving(desk)
    assert openssh_accepts(approval, key.with_suffix(".pub"), bench.lock_file().read_bytes())
    assert "prüfe die Folds" in bench.study.approve(signature=approval).text
    assert "given by Second reader" in bench.study.log().text
    assert bench.study.verify(trust=f"{key}.pub").approval == "trusted"


def test_a_double_click_makes_one_key_and_one_signature(desk, bench, packet, tmp_path):
    desk.type("#new-passphrase", PASSPHRASE)
    desk.type("#repeated-passphrase", PASSPHRASE)
    secret = desk.saved(lambda: desk.double_click("#make-key button"), tmp_path)
    public = desk.saved(lambda: desk.double_click("#save-public"), tmp_path)
    Study(packet).approve(key=secret, passphrase=PASSPHRASE)
    assert openssh_accepts(packet.with_name("1.packet.sig"), public, bench.lock_file().read_bytes())

    desk.open(packet)
    desk.type("#comment", "Fine.")
    for button in ("#request-changes", "#approve"):
        first = desk.saved(lambda: desk.double_click(button), tmp_path).read_bytes()  # noqa: B023
        assert desk.property(button, "disabled")
    assert desk.download("#save-again", tmp_path).read_bytes() == first
    assert nothing_more_was_saved(desk, tmp_path)


def test_two_presses_in_quick_succession_make_one_key(desk, tmp_path):
    desk.type("#new-passphrase", PASSPHRASE)
    desk.type("#repeated-passphrase", PASSPHRASE)
    twice = "for (const _ of [1, 2]) document.getElementById('make-key').requestSubmit()"
    secret = desk.saved(lambda: desk.script(twice), tmp_path)
    in_use = desk.property("#key-fingerprint", "textContent")
    assert nothing_more_was_saved(desk, tmp_path)
    desk.reload()
    desk.drop(secret)
    assert "is a key" in desk.message("key")
    desk.type("#passphrase", PASSPHRASE)
    desk.click("#open-key button")
    assert until(lambda: desk.property("#key-fingerprint", "textContent")) == in_use


def test_a_comment_on_a_result_leaves_the_approval_alone(desk, bench, key, tmp_path):
    bench.study.approve(key=key)
    bench.study.run(jobs=1)
    desk.open_key(key)
    desk.open(bench.study.packet(tmp_path / "result.packet").path)
    assert "leaves the approval of the plan alone" in desk.text("#for-result")
    assert not desk.is_shown("#approve")
    desk.type("#comment", "Shorten the write-up.")
    entered = bench.study.approve(signature=desk.download("#request-changes", tmp_path))
    assert entered.approval == "signed" and "amend" not in entered.next_step
    assert "Shorten the write-up." in entered.text
    assert bench.study.verify(trust=f"{key}.pub").approval == "trusted"


def test_a_decided_packet_says_so_on_another_day(desk, packet, key, tmp_path):
    desk.open(packet)
    desk.open_key(key)
    desk.type("#comment", COMMENT)
    desk.download("#approve", tmp_path)
    desk.reload()
    desk.receive(packet)
    assert desk.states() == [f"Approved on {date.today()}"]
    kept = desk.script("return JSON.stringify({...localStorage})")
    assert "approval" in kept and COMMENT.split()[0] not in kept

    desk.make_key(PASSPHRASE, tmp_path)
    assert desk.states() == ["Waits for your approval"]
