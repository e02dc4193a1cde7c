"""Each decision, made in a real browser and carried back into the study."""

import base64
import subprocess

import pytest

from planner import InputError, Study
from tests.desk.browsers import ENTER, TAB, until
from tests.study.studies import OWN_CODE, SUPERVISED, Bench, replace_in
from tests.support import tool

PASSPHRASE = "correct hörse battery"


@pytest.fixture
def bench(tmp_path):
    bench = Bench.create(tmp_path / "thesis", **SUPERVISED, **OWN_CODE)
    bench.study.lock()
    return bench


def openssh_accepts(signature, public, signed=None):
    allowed = public.with_name("allowed")
    allowed.write_text(f"supervisor {public.read_text()}")
    namespace = "planner-approval" if signed else "planner-decision"
    signed = signed or signature.read_bytes().partition(b"END SSH SIGNATURE-----\n")[2]
    command = ["-Y", "verify", "-f", allowed, "-I", "supervisor", "-n", namespace, "-s", signature]
    return subprocess.run([tool("ssh-keygen"), *command], input=signed).returncode == 0


def test_a_key_from_keygen_opens_with_its_passphrase(desk, bench, tmp_path):
    secret, public = Study.keygen(tmp_path / "supervisor", passphrase=PASSPHRASE).files
    assert "not the passphrase" in desk.open_key(secret, "another")
    desk.reload()
    assert "is open" in desk.open_key(secret, PASSPHRASE)
    desk.open(bench.study.packet(tmp_path / "1.packet").path)
    bench.study.approve(signature=desk.download("#approve", tmp_path))
    assert bench.study.verify(trust=public).approval == "trusted"


def test_from_a_new_key_to_an_acknowledged_result(desk, bench, tmp_path):
    secret, public = desk.make_key(PASSPHRASE, tmp_path)
    desk.open(bench.study.packet(tmp_path / "1.packet").path)
    desk.click("#request-changes")
    assert "what should change" in desk.message("decision")
    desk.type("#comment", "Bitte schwächer.")
    asked = desk.download("#request-changes", tmp_path)
    assert openssh_accepts(asked, public)
    assert "Bitte schwächer." in bench.study.approve(signature=asked).text

    bench.set("success.min_gain", 0.02)
    replace_in(bench.code.with_name("helpers.py"), "1.0", "0.5")
    bench.study.amend("As asked.")
    desk.reload()
    assert "not the passphrase" in desk.open_key(secret, "another")
    assert "is open" in desk.open_key(secret, PASSPHRASE)
    desk.open(bench.study.packet(tmp_path / "2.packet").path)
    assert desk.text("#changes tbody").split() == ["success.min_gain", "0.01", "0.02"]
    assert [desk.text(tag).strip() for tag in ("del", "ins")] == [
        "- STRENGTH = 1.0",
        "+ STRENGTH = 0.5",
    ]
    approval = desk.download("#approve", tmp_path)
    assert openssh_accepts(approval, public, bench.lock_file(2).read_bytes())
    assert not openssh_accepts(approval, public, bench.lock_file(1).read_bytes())
    bench.study.approve(signature=approval)

    run = bench.study.run()
    desk.click("#back")
    desk.open(bench.study.packet(tmp_path / "3.packet").path)
    assert run.verdict.replace("_", " ") in desk.text(".result").lower()
    assert run.head in desk.text("#document")
    acknowledgement = desk.download("#acknowledge", tmp_path)
    assert openssh_accepts(acknowledgement, public)
    bench.study.approve(signature=acknowledgement)
    verified = bench.study.verify(trust=public)
    assert verified.approval == "trusted"
    assert any("acknowledgement" in line and "you trust" in line for line in verified.checked)

    in_terminal = Study(tmp_path / "2.packet")
    with pytest.raises(InputError, match="not the passphrase"):
        in_terminal.approve(key=secret, passphrase="another")
    signed = in_terminal.approve(key=secret, passphrase=PASSPHRASE).signature
    assert signed.read_text().split()[3:-3] and in_terminal.status().approval == "signed"
    assert "".join(signed.read_text().split()) == "".join(approval.read_text().split())


def test_the_keyboard_is_enough(desk, bench, key, tmp_path):
    def tab_to(label):
        for _ in range(25):
            if desk.script("return document.activeElement.innerText") == label:
                return
            desk.press(TAB)
        pytest.fail(f"Tab never reaches {label}")

    desk.open_key(key)
    desk.receive(bench.lock_file())
    tab_to("study, version 1")
    desk.press(ENTER)
    tab_to("Approve the plan")
    bench.study.approve(signature=desk.saved(lambda: desk.press(ENTER), tmp_path))
    assert bench.study.verify(trust=f"{key}.pub").approval == "trusted"
    tab_to("All packets")
    desk.press(ENTER)
    assert "Approved" in desk.text("#inbox")


def test_dropped_packets_show_which_wait(desk, bench, key, tmp_path):
    files = [bench.study.packet(tmp_path / "1.packet").path]
    bench.set("seed", 2)
    bench.study.amend("Another seed.")
    files.append(bench.study.packet(tmp_path / "2.packet").path)
    other = Bench.create(tmp_path / "other", "other", **SUPERVISED)
    other.study.lock()
    other.study.approve(key=key)
    files += [other.study.packet(tmp_path / "3.packet").path] * 2
    desk.drop(*files)
    assert until(lambda: desk.text("#tally")) == "Waiting for a decision: 1 of 3."
    assert desk.states() == [
        "Waits for your approval",
        "Replaced by a later version",
        "Needs no decision",
    ]


def test_it_fits_a_tablet_and_prints_without_its_controls(desk, bench, tmp_path):
    desk.browser.send("SetWindowRect", width=600, height=960)
    # The change of a file shows two whole digests side by side.
    replace_in(bench.code.with_name("helpers.py"), "1.0", "0.5")
    bench.study.amend("Weaker.")
    made = bench.study.packet(tmp_path / "p.packet")
    desk.open(made.path)
    assert desk.script("return document.documentElement.scrollWidth <= innerWidth")
    (tmp_path / "page.pdf").write_bytes(base64.b64decode(desk.browser.send("Print")))
    printed = subprocess.check_output([tool("pdftotext"), tmp_path / "page.pdf", "-"], text=True)
    assert desk.text("#fingerprint") in printed and "success.min_gain" in printed
    assert "Approve the plan" not in printed and "Passphrase" not in printed
