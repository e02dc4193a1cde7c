"""Studies stored in format 2. Every release must open, verify, report on and continue them."""

import json
import shutil

import pytest

from planner import Study
from planner.record import format1, format2
from tests.record.test_formats import EVENTS
from tests.released.stored import assert_holds, edit
from tests.support import ROOT

FIXTURES = ROOT / "tests" / "fixtures" / "format-2"
STUDIES = ("thesis", "sealed")


@pytest.fixture(params=STUDIES)
def top(request, tmp_path):
    return shutil.copytree(FIXTURES / request.param, tmp_path / "copy")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plans/study.yaml", "study.zip"])
def test_it_verifies_and_gives_its_results(top, name):
    study, expected = Study(top / name), json.loads((top / "expected.json").read_bytes())
    for deviation in expected["verify"]["deviations"]:
        if deviation["field"] == "hypotheses.late":
            # That release gave main's verdict here, though this hypothesis had none yet.
            deviation["verdict_before"] = None
    assert_holds(study.verify(trust=FIXTURES / "supervisor.pub").to_dict(), expected["verify"])
    assert_holds(study.result().to_dict(), expected["result"])


def test_they_hold_every_kind_of_event():
    ledgers = (FIXTURES / name / "runs/study/ledger.jsonl" for name in STUDIES)
    held = {
        json.loads(line)["event"] for path in ledgers for line in path.read_bytes().splitlines()
    }
    older = {name[:-2] for module in (format1, format2) for name in vars(module)}
    assert held == {kind.model_fields["event"].default for kind in EVENTS if kind.__name__ in older}


@pytest.mark.slow
def test_it_reports_reproduces_and_goes_on(top):
    study = Study(top / "plans/study.yaml")
    head = study.verify().head
    (packet,) = top.glob("*.packet")
    assert Study(packet).show().lock == study.status().lock
    for part in ("full", "chapter"):
        page = study.report(part=part, out=top / f"{part}.html").path
        assert "Does logistic regression beat a stump?" in page.read_text(encoding="utf-8")
    assert study.reproduce(run_code=True, jobs=1).outcome != "different"
    edit(top / "plans/study.yaml", {"success.min_gain": 0.001})
    assert study.amend("A later release.").status == "deviated"
    study.verify(head=head)
