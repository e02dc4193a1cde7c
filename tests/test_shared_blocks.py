"""Ordinary studies are not stopped: a shared plan blocks only where the cause is real."""

import pytest

from planner import Study
from tests.shared_plans import ACCEPTED, copy_shared, with_accept
from tests.support import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.slow]

# Those with a pretrained encoder are locked in tests/encoders.
WITH_ENCODER = ("digit-images", "sms-embedding")
PLANS = [
    plan.relative_to(SHARED)
    for folder in ("studies", "theses")
    for plan in sorted(SHARED.glob(f"{folder}/plans/*.yaml"))
    if plan.stem not in WITH_ENCODER
]


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    copy_shared(top := tmp_path_factory.mktemp("shared"))
    return top


@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: plan.stem)
def test_a_shared_plan_blocks_for_its_real_faults_alone(top, plan):
    checked = Study(with_accept(top / plan)).check()
    blocking = [finding.code for finding in checked.findings if finding.blocks]
    assert blocking == list(ACCEPTED.get(plan.stem, ()))
    assert checked.exit_code == 0
