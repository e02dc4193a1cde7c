"""The desk shows all that a signature covers, and one row for each lock."""

import re

import pytest

from planner import Study
from planner.core.deviations import spell
from planner.record.packet import read_packet
from planner.report.lock_changes import value_changes
from tests.desk.browsers import until
from tests.study.studies import SUPERVISED, Bench, replace_in, table
from tests.study.test_signed_unseen import (
    FIXTURES,
    PROMPT,
    cut_the_gain_unseen,
    flat,
    with_files,
)

ROWS = """return [...document.querySelectorAll('#changes tbody tr')]
    .map(row => [...row.cells].map(cell => cell.textContent))"""
FIRST_SCREEN = """const walker = document.createTreeWalker(document.querySelector('main'), 4);
    let seen = '';
    while (walker.nextNode()) {
        const parent = walker.currentNode.parentElement;
        const above = parent.getBoundingClientRect().top < innerHeight;
        if (above && parent.checkVisibility()) seen += ' ' + walker.currentNode.data;
    }
    return seen"""


@pytest.fixture
def bench(tmp_path):
    bench = Bench.create(tmp_path / "thesis", success={"min_gain": 0.1}, **SUPERVISED)
    bench.study.lock()
    return bench


def test_every_change_since_the_last_signature_has_its_values_and_reason(
    desk, bench, key, tmp_path
):
    bench.set("data.features", ["a", "b"])
    bench.set("slices", {"site": {"column": "site"}})
    bench.study.amend("Fewer features.")
    bench.study.approve(key=key)
    cut_the_gain_unseen(bench, by="The supervisor")
    frame = table().head(68)
    for reason, data in {
        "Outliers.": frame,
        "Clipped.": frame.assign(b=frame.b.clip(-1, 1)),
        "Sorted.": frame.assign(b=frame.b.clip(-1, 1)).iloc[::-1],
    }.items():
        bench.save(data)
        bench.study.amend(reason)
    packet = bench.study.packet(tmp_path / "p.packet").path
    desk.open(packet)
    shown = flat(desk.text("#changes"))
    assert "Reason Easier. Key Before After success.min_gain 0.1 0.001" in shown
    assert "Reason Outliers. Key Before After data.rows 90 68" in shown
    assert "data.values as locked other rows may have changed too" in shown
    assert (
        "changed in b; cannot be compared in site" in shown
        and "the same rows in another order" in shown
    )
    locks = read_packet(packet).locks
    in_terminal = [each for pair in zip(locks, locks[1:]) for each in value_changes(*pair)]  # noqa: B905, RUF007
    assert desk.script(ROWS) == [list(map(spell, change)) for change in in_terminal]


def test_a_signature_by_another_key_is_not_taken_for_ones_own(desk, bench, key, tmp_path):
    other = Study.keygen(tmp_path / "other", passphrase="long enough").path
    cut_the_gain_unseen(bench, key=other, passphrase="long enough")
    desk.open(bench.study.packet(tmp_path / "p.packet").path)
    desk.open_key(key)
    assert "signed with another key than yours" in desk.text("#notices")


def test_prompts_are_shown_and_other_files_are_named_as_unseen(desk, tmp_path):
    text = PROMPT.replace("kind", "naïve")
    files = {f"{name}.txt": text.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")}
    bench = with_files(tmp_path / "thesis", files | {"rows.csv": b"id,note\n1,MARKED\n"})
    replace_in(bench.data.with_name("cp1252.txt"), "whether", "if")
    bench.study.amend("Shorter.")
    desk.open(bench.study.packet(tmp_path / "p.packet").path)
    assert desk.text("#prompts").count(text.strip()) == 2
    assert desk.text("ins").strip() == "+ Say if this review is naïve."
    assert desk.text("#unseen ul").split() == ["rows.csv"]
    assert "rows.csv" in desk.script(FIRST_SCREEN)


def test_a_replaced_packet_says_so_and_cannot_be_approved(desk, bench, key, tmp_path):
    first = bench.study.packet(tmp_path / "1.packet")
    cut_the_gain_unseen(bench, key=key)
    bench.study.approve(key=key)
    bench.set("seed", 3)
    bench.study.amend("A third seed.")
    desk.open_key(key)
    desk.open(first.path)
    assert not desk.property("#approve", "disabled")
    desk.drop(bench.study.packet(tmp_path / "4.packet").path)  # Its locks start at version 3.
    until(lambda: desk.is_shown("#inbox button"))
    desk.click(f'[id="{first.lock}"]')
    assert "Version 4 replaces this one" in desk.script(FIRST_SCREEN)
    assert desk.property("#approve", "disabled") and desk.property("#request-changes", "disabled")
    desk.click("#notices button")
    assert "version 4" in desk.text(".kicker") and not desk.property("#approve", "disabled")


@pytest.mark.parametrize("file", sorted(FIXTURES.rglob("*.packet")), ids=lambda file: file.stem)
def test_a_packet_of_an_earlier_release_opens(desk, file):
    desk.open(file)
    packet = read_packet(file)
    assert desk.text("#question") == packet.lock.plan.question
    assert desk.text("#document footer").endswith(packet.lock.id)
    warned = "Earlier changes are not shown" in desk.text("#notices")
    assert warned == (packet.locks[0].version > 1)
    if file.stem == "recorded":
        assert desk.text("del").strip() == "- STRENGTH = 1.0"


def test_one_lock_is_one_row_and_says_what_was_decided(desk, bench, key, tmp_path):
    first = bench.study.packet(tmp_path / "1.packet").path
    desk.open_key(key)
    desk.receive(first, bench.lock_file())
    assert desk.states() == ["Waits for your approval"]
    desk.click("#inbox button")
    bench.study.approve(signature=desk.download("#approve", tmp_path))
    desk.refresh()
    assert desk.text("#state") == "Approved" and desk.property("#approve", "disabled")

    desk.reload()
    desk.open_key(key)
    desk.open(bench.study.packet(tmp_path / "2.packet").path)
    assert re.fullmatch(r"Approved on \d{4}-\d\d-\d\d", desk.text("#state"))
    assert "signed with your key" in desk.text("#notices")
    desk.click("#back")
    bench.study.run(jobs=1)
    desk.receive(bench.study.packet(tmp_path / "3.packet").path, first)
    assert desk.states() == ["Waits for your acknowledgement"]


def test_two_locks_of_one_name_are_told_apart(desk, bench, key, tmp_path):
    other = Bench.create(tmp_path / "other", seed=2)
    other.study.lock()
    desk.open_key(key)
    desk.receive(bench.lock_file(), other.lock_file())
    names = []
    for each in (bench, other):
        row = f'[id="{each.study.status().lock}"]'
        label = desk.text(f"td:has({row})")
        desk.click(row)
        names += [label, desk.download("#approve", tmp_path).name]
        desk.click("#back")
    assert len(set(names)) == 4


def test_a_result_reads_well_on_a_first_screen_and_on_a_phone(desk, bench, key, tmp_path):
    bench.study.approve(key=key)
    run = bench.study.run(jobs=1)
    desk.open(bench.study.packet(tmp_path / "p.packet").path)
    first = desk.script(FIRST_SCREEN)
    assert "Verdict" in first
    assert not any(part in first for part in ("sha256", "SHA256", run.lock[7:11] + "-"))
    assert desk.property("#decision", "offsetTop") < desk.property("#keys", "offsetTop")

    # A desktop browser has no window as narrow as a phone, so the page itself is narrowed too.
    desk.browser.send("SetWindowRect", width=500, height=800)
    desk.script("document.querySelector('main').style.width = '340px'")
    cut_off = """const edge = document.querySelector('main').getBoundingClientRect().right;
        return [...document.querySelectorAll('main *')]
            .filter(e => e.getBoundingClientRect().right > edge).map(e => e.outerHTML)"""
    assert desk.is_shown(".result td") and desk.script(cut_off) == []
