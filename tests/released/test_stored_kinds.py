"""One study of each kind that formats 2 and 3 stored. Every release must open and continue them."""

import json
import shutil
from importlib.util import find_spec

import pytest

from planner import Study
from tests.released.stored import FIXTURES, assert_holds, beyond_the_machine, edit

KINDS = sorted(path.parent for path in FIXTURES.parent.glob("format-?-kinds/*/expected.json"))


@pytest.fixture(params=KINDS, ids=lambda path: path.name)
def top(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "copy")


@pytest.mark.parametrize("name", ["plans/study.yaml", "study.zip"])
def test_it_verifies_and_nothing_differs_from_its_lock(top, name):
    study, expected = Study(top / name), json.loads((top / "expected.json").read_bytes())
    verified = study.verify()
    assert_holds(verified.to_dict(), expected["verify"])
    # A survival study verifies without its library, whose absence is then the one difference.
    missing = study.show().plan["data"]["task"] == "survival" and not find_spec("sksurv")
    differences = [("environment.scikit-survival", "major")] if missing else []
    assert beyond_the_machine(verified.differences) == differences
    assert not verified.page_differences
    assert_holds(study.result().to_dict(), expected["result"])
    assert Study(top / "result.packet").show().lock == verified.lock


@pytest.mark.slow
def test_it_reproduces_and_keeps_its_numbers_through_an_amendment(top):
    study, expected = (
        Study(top / "plans/study.yaml"),
        json.loads((top / "expected.json").read_bytes()),
    )
    if study.show().plan["data"]["task"] == "survival":
        pytest.importorskip("sksurv")
    # Another processor may move the last bits of a fit.
    for bundle in (top / "study.zip", study.bundle(top / "new.zip").path):
        assert Study(bundle).reproduce(jobs=1, run_code=True).outcome != "different"

    edit(top / "plans/study.yaml", {"reproducibility.notes": "Moved to a new laptop."})
    amended = study.amend("A later release.")
    assert beyond_the_machine(amended.deviations) == [("reproducibility.notes", "minor")]
    assert amended.status == expected["result"]["status"]
    if not (top / "keeper").exists():
        study.approve(by="The supervisor")
        assert_holds(study.run(jobs=1).to_dict(), expected["result"], tolerance=1e-6)
