"""A format-1 study under a later release."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from planner import RecordError
from planner.core.rules import Rules
from planner.record import store
from planner.record.layout import StudyLayout
from planner.record.store import Record
from tests.study.studies import OWN_CODE, Bench
from tests.support import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
NEW_FIELD = "    new: float = field(default_factory=__import__('random').random, kw_only=True)\n"
VERIFY = """
import sys
from planner import Study
from planner.core.verdict import Comparison, Verdict

assert all("new" in live.__dataclass_fields__ for live in (Comparison, Verdict))
for plan in sys.argv[1:]:
    print(Study(plan).verify().verdict)
"""


def record_of(bench):
    return Record(StudyLayout.of(bench.plan))


@pytest.fixture
def old(tmp_path):
    return Bench(FIXTURES / "format-1").copy_to(tmp_path / "old")


@pytest.mark.slow
def test_a_new_field_on_every_live_result_type_leaves_format_1_verifying(tmp_path):
    """Its value is random, so that no stored result could agree with it."""
    source = shutil.copytree(ROOT / "planner", tmp_path / "planner") / "core" / "verdict.py"
    text = re.sub(r"(?m)^class .*:\n", lambda line: line[0] + NEW_FIELD, source.read_text("utf-8"))
    source.write_text(f"from dataclasses import field\n{text}", "utf-8")
    studies = {path.parent.parent for path in FIXTURES.glob("format-1*/**/run-*/result.json")}
    plans = [study.parent.parent / "plans" / f"{study.name}.yaml" for study in studies]
    done = subprocess.run(
        [sys.executable, "-c", VERIFY, *plans],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "inconclusive" in done.stdout


@pytest.mark.slow
def test_an_amendment_is_stored_in_the_newest_format_and_keeps_rules_1(old):
    before = record_of(old)
    for gain in (0.02, 0.03):
        old.set("success.min_gain", gain)
        old.study.amend("A later release.")
    after = record_of(old)
    assert after.text.startswith(before.text)
    assert [lock.id for lock in after.locks[:5]] == [lock.id for lock in before.locks]
    assert [(lock.format, lock.rules.number) for lock in after.locks] == [(1, 1)] * 5 + [(3, 1)] * 2
    assert [json.loads(line)["format"] for line in after.text.splitlines()[-3:]] == [1, 3, 3]
    old.study.verify()


@pytest.mark.slow
def test_a_new_study_has_rules_3_and_cannot_claim_others(tmp_path, monkeypatch):
    honest, other = (Bench.create(tmp_path / name, **OWN_CODE) for name in "ab")
    honest.study.lock()
    assert (record_of(honest).lock.format, record_of(honest).lock.rules) == (3, Rules(3))
    with monkeypatch.context() as patch:
        patch.setattr(store.Ledger, "rules", Rules(2))
        other.study.lock()
    with pytest.raises(RecordError, match="not the lock that the ledger lists"):
        other.study.verify()


@pytest.mark.slow
def test_rules_1_keep_their_way_of_hashing(old):
    weights = old.plan.with_name("w.bin")
    weights.write_bytes(b"\x00\xff\r\n\x01")
    old.set("candidate.files", ["w.bin"])
    old.study.amend("Weights.")
    weights.write_bytes(b"\x00\xff\n\x01")
    assert all(d.severity == "minor" for d in old.study.verify().differences)
