"""What the desk shows is what gets signed, and what `show` says."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from itertools import takewhile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from planner import Study
from planner.core.digests import short
from planner.plan import yaml_text
from planner.record.lock_file import carried_page, parse_lock, with_page
from planner.record.packet import MOST_BYTES
from tests.desk.browsers import Desk
from tests.plans.examples import follow
from tests.shared_plans import copy_shared, with_accept
from tests.study.studies import Bench
from tests.support import ROOT, SHARED, needs_shared

PLANS = [
    *sorted((ROOT / "plans").glob("*.yaml")),
    *(pytest.param(p, marks=needs_shared) for p in sorted(SHARED.glob("*/plans/*.yaml"))),
]
AS_JSON = """const plain = (v) => typeof v === "string" ? v
    : Array.isArray(v) ? [...v].map(plain) : [...v].map(([k, x]) => [k, plain(x)]);
    try { return JSON.stringify(plain(readYaml(arguments[0]))) } catch (e) { return e.message }"""


def in_page(desk, source, *arguments):
    """Firefox keeps a driver's scripts apart from the page's own names, but for functions."""
    return desk.script(source.replace("readYaml", "window.readYaml"), *arguments)


def leaves(value, path=()):
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        value = dict(enumerate(value))
    if isinstance(value, dict) and value:
        return [key for k, inner in value.items() for key in leaves(inner, (*path, str(k)))]
    return [".".join(path)]


def keys_shown(desk):
    rows = "document.querySelectorAll('#keys tbody tr')"
    return dict(
        desk.script(f"return [...{rows}].map(r => [0, 1].map(n => r.cells[n].textContent))")
    )


def shared_study(plan, top):
    copy_shared(top)
    if plan.stem == "digit-images":
        subprocess.check_call([sys.executable, top / "theses/data/write_digits.py", "100"])
    return Study(with_accept(top / plan.relative_to(SHARED)))


def ours(plan, top):
    """An example, after the commands that make its data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(top)
        written = Study.init(like=plan.stem)
        follow(takewhile(lambda line: " plans/data" in line, written._commands), patch)
        return Study(written.path.absolute())


@pytest.fixture(scope="session")
def packet_of(tmp_path_factory):
    made = {}

    def packet(plan):
        if plan not in made:
            top = tmp_path_factory.mktemp("plans")
            study = shared_study(plan, top) if plan.is_relative_to(SHARED) else ours(plan, top)
            if faults := [f.message for f in study.check().findings if f.severity == "error"]:
                assert all('extra "pretrained"' in fault for fault in faults), faults
                pytest.skip(faults[0])
            study.lock()
            made[plan] = study.packet(top / "sent.packet").path, study.show()
        return made[plan]

    return packet


@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: plan.stem)
def test_the_desk_and_show_say_the_same(desk, packet_of, plan, monkeypatch):
    # In a narrow terminal, a wide table repeats its titles for each row.
    monkeypatch.setattr("planner.report.formats.terminal._line_length", lambda: 1000)

    def words(text):
        return [word for word in re.findall(r"[^\s:]+", text) if word not in ("-", "!")]

    packet, shown = packet_of(plan)
    desk.open(packet)
    heading, _, rest = shown.text.partition("\nFingerprint")
    assert words(rest)[0] == desk.text("#fingerprint") == short(shown.lock)
    assert words(heading)[5:] == words(f"{desk.text('#question')} {desk.text('.byline')}")
    page = rest.partition("\n\n")[2].rpartition("\nLock sha256")[0]
    assert words(desk.text(".plain")) == words(page)
    assert list(keys_shown(desk)) == leaves(shown.plan)


def test_every_lock_of_the_first_format_is_readable(desk):
    for file in sorted((ROOT / "tests/fixtures").glob("format-1*/**/*.lock.yaml")):
        shown = parse_lock(file.read_bytes(), "lock")
        desk.reload()
        desk.open(file)
        assert desk.text("#fingerprint") == short(shown.id)
        assert desk.text("#question") == shown.plan.question
        assert list(keys_shown(desk)) == leaves(yaml_text.load(shown.text, "lock").value["plan"])
        assert all(f.message in desk.text(".older") for f in shown.content.warnings)
    assert "The column to predict." in desk.text("#keys")


AWKWARD = [
    *"-?:,[]{}#&*!|>'\"\\ \n\t",
    "a",
    "word " * 9,
    ": ",
    " #",
    "- ",
    "é",
    "😀",
    "\u2028",
    "\xa0",
    "\u3000",
    "null",
]
TEXTS = st.lists(st.sampled_from(AWKWARD), max_size=14).map("".join) | st.text(max_size=20)
VALUES = st.recursive(
    TEXTS, lambda v: st.lists(v, max_size=9) | st.dictionaries(TEXTS, v, max_size=3)
)


def test_the_page_reads_whatever_a_lock_can_hold(browser, desk_file):
    desk = Desk(browser, desk_file)

    def plain(value):
        if isinstance(value, dict):
            return [[key, plain(inner)] for key, inner in value.items()]
        return list(map(plain, value)) if isinstance(value, list) else value

    @settings(max_examples=300)
    @given(VALUES)
    @example({"k" * 200: {"a": ["x y z " * 6] * 9}, "b": [["it's: so " * 30]]})
    @example({"\xa0k": ["\xa0", "\u3000a"], "q": "Pasted\xa0#1:\xa0from Word\xa0"})
    def same(value):
        text = yaml_text.dump({"plan": value})
        assert in_page(desk, AS_JSON, text).startswith("["), text
        assert json.loads(in_page(desk, AS_JSON, text)) == plain({"plan": value})

    same()


def test_yaml_that_could_be_read_in_two_ways_is_refused(desk):
    for text in [
        "a: 1\na: 2\n",
        "a: &x 1\nb: *x\n",
        "a: 1 # 2\n",
        "# a: 1\nb: 2\n",
        "<<:\n  a: 1\n",
        "a: {b: 1}\n",
        "a: !!str 1\n",
        "a: |\n  b\n",
        "a: 1\u2028b: 2\n",
        "a: 'x\nb: 2'\n",
        "a: 1\n---\nb: 2\n",
        "a: [b: 1]\n",
    ]:
        assert "edited by hand" in in_page(desk, AS_JSON, text), text


def test_bad_files_get_a_plain_message_and_cost_no_good_one(desk, tmp_path):
    bench = Bench.create(tmp_path / "thesis")
    bench.study.lock()
    good = bench.study.packet(tmp_path / "good.packet").path
    text, lock = good.read_bytes(), bench.lock_file().read_bytes()
    bad = {
        "cut.packet": (text[:-300], "cut short or edited"),
        "edited.packet": (text.replace(b"0.05", b"0.50"), "cut short or edited"),
        "edited.yaml": (lock.replace(b"alpha: 0.05", b"alpha: 0.2"), "cut short or edited"),
        "cut.yaml": (lock.partition(b"evaluations:")[0], "cut short or edited"),
        "thesis.pdf": (b"%PDF\xff\x00", "neither a packet nor a lock"),
        "huge.packet": (text + b" " * MOST_BYTES, "limit of 20 MB"),
    }
    for name, (content, _) in bad.items():
        (tmp_path / name).write_bytes(content)
    good.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    desk.receive(good, *(tmp_path / name for name in bad))
    said = filter(None, desk.text("#inbox-message").splitlines())
    for line, (name, (_, message)) in zip(said, bad.items(), strict=True):
        assert line.startswith(name) and message in line
    assert desk.text("#tally").endswith("1 of 1.")
    assert "not a private key" in desk.open_key(good)


def test_a_students_text_stays_text_and_cannot_hide_a_key(desk, tmp_path):
    markup = "<img src=x onerror=\"document.title='run'\"></script><b>"
    bench = Bench.create(tmp_path / "thesis", question=markup, people={"student": markup})
    bench.study.lock()
    lock = parse_lock(bench.lock_file().read_bytes(), "lock")
    lying = [("fact", "Test", "alpha 0.001"), (markup, markup), ("box", markup, markup)]
    assert carried_page(lock)
    bare = replace(lock, text=lock.text.partition(b"# The same in plain words")[0])
    (tmp_path / "forged.yaml").write_bytes(with_page(bare, lying).text)
    desk.open(tmp_path / "forged.yaml")
    assert desk.text("#question") == markup
    assert desk.script("return document.querySelectorAll('img, b').length") == 0
    assert keys_shown(desk)["test.alpha"] == "0.05"
    assert desk.script("return performance.getEntriesByType('resource').length") == 0
    assert "default-src 'none'" in desk.page.read_text(encoding="utf-8")
