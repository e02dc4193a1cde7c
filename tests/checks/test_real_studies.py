import re
import shutil

import pytest

from planner.plan.draft import load_draft
from planner.study.locking.preparing import prepare
from tests.support import SHARED, needs_shared

pytestmark = needs_shared

TEXT = {"leakage.duplicates", "leakage.near_duplicates"}
EXPECTED = {
    "bank-marketing": set(),
    "bike-weather": set(),
    "breast-cancer": set(),
    "fraud-holdout": {"metric.accuracy_on_rare"},
    "parkinsons": {"splits.thin_folds", "fairness.unequal_thresholds"},
    "penguins": {"slices.one_class"},
    "sms-spam": TEXT | {"test.uncorrected"},
    "speed-linear": set(),
    "speed-text": TEXT,
    "speed-trees": set(),
}
GROUP = r"group: {column: name, pattern: 'S\d+'}"


@pytest.fixture(scope="module")
def plans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real") / "studies"
    shutil.copytree(SHARED / "studies" / "data", folder / "data", copy_function=shutil.copyfile)
    (folder / "data").chmod(0o755)
    (folder / "plans").mkdir()
    return folder / "plans"


def warnings_on(plans, name, old="", new=""):
    text = (SHARED / "studies" / "plans" / f"{name}.yaml").read_text("utf-8")
    assert old in text
    (plans / "plan.yaml").write_text(text.replace(old, new), "utf-8")
    found = prepare(load_draft(plans / "plan.yaml", "plan.yaml"), plans, ()).findings
    return {finding.code: str(finding) for finding in found if finding.severity == "warning"}


@pytest.mark.parametrize("name", EXPECTED)
def test_a_real_plan_gets_just_the_warnings_that_it_deserves(plans, name):
    assert set(warnings_on(plans, name)) == EXPECTED[name]


@pytest.mark.parametrize(
    ("name", "old", "new", "code", "said"),
    [
        ("sms-spam", "", "", "leakage.duplicates", "403 rows .* 569 of 5,574 test rows"),
        ("fraud-holdout", "", "", "metric.accuracy_on_rare", "scores 0.97"),
        ("parkinsons", GROUP, "", "leakage.repeated_ids", 'start of "name" .* 32 values'),
        ("parkinsons", GROUP, "group: name", "leakage.group_per_row", "gives 32 groups"),
        ("bike-weather", "windspeed]", "instant]", "leakage.identifier", '"instant"'),
    ],
)
def test_a_known_trap_is_named_with_its_figures(plans, name, old, new, code, said):
    assert re.search(said, warnings_on(plans, name, old, new)[code])
