"""Answering a finding after results does not by itself change the status."""

from dataclasses import replace

import pytest

from planner.core.errors import BlockedError
from planner.core.findings import warning
from planner.plan.compare import major_values
from planner.trust.post_hoc import with_post_hoc
from tests.study.studies import REMOVED, Bench, table
from tests.trust.histories import NEW

REASON = "The code 999 stands for an unknown age."
ON_AGE = [{"steps": ["tabular", "logistic_regression"], "features": ["age"]}]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    candidate = {"steps": ["tabular", "logistic_regression"], "features": ["a", "b"]}
    bench = Bench.create(tmp_path_factory.mktemp("finished") / "thesis", candidate=candidate)
    bench.set("baselines.strong.features", ["a", "b"])
    bench.save(table().assign(age=[20 + row % 50 for row in range(80)] + [999] * 10))
    bench.study.lock()
    bench.study.run(jobs=1)
    return bench


@pytest.fixture
def answered(finished, tmp_path):
    """The draft has a further baseline, and the answer to the finding that it raises."""
    bench = finished.copy_to(tmp_path / "copy")
    bench.set("baselines.others", ON_AGE)
    with pytest.raises(BlockedError) as blocked:
        bench.study.amend("A further baseline.")
    bench.set("accept", {finding.code: REASON for finding in blocked.value.findings})
    return bench


@pytest.mark.slow
def test_the_answer_belongs_to_the_addition_and_may_be_reworded(answered):
    amended = answered.study.amend("A further baseline.")
    assert [each.post_hoc for each in amended.deviations] == [True, True]
    assert answered.study.run(jobs=1).status == "confirmatory"

    better = "An age of 999 means that the age is unknown."
    answered.set("accept", dict.fromkeys(answered.values()["accept"], better))
    [change] = answered.study.amend("Clearer words.").deviations
    assert (change.severity, change.planned, change.actual) == ("minor", REASON, better)
    assert answered.study.verify().status == "confirmatory"


def test_the_answer_gives_no_cover_for_another_change(answered):
    answered.set("success.min_gain", 0.02)
    assert answered.study.amend("A further baseline.").status == "deviated"


@pytest.mark.slow
def test_an_addition_can_be_put_back_with_its_answer(answered):
    answered.study.amend("A further baseline.")
    answered.set("baselines.others", REMOVED)
    answered.set("accept", REMOVED)
    assert answered.study.amend("Not needed after all.").status == "confirmatory"


@pytest.mark.parametrize(("rules", "severity"), [(2, "major"), (3, "minor")])
def test_older_studies_keep_their_rule_for_a_reworded_reason(rules, severity):
    first, second = ({"accept": {"some.code": reason}} for reason in (REASON, "Other words."))
    history = NEW.locked(rules=rules, **first).ran().amended_to(**second)
    assert [change.severity for change in history.lock.content.revision.changes] == [severity]
    was, now = (major_values(lock.plan.written_out(), rules=lock.rules) for lock in history.locks)
    assert (was == now) == (severity == "minor")


@pytest.mark.parametrize(
    ("rules", "raised_before", "post_hoc"), [(3, False, True), (3, True, False), (2, False, False)]
)
def test_only_a_new_finding_is_answered_post_hoc(rules, raised_before, post_hoc):
    history = NEW.locked(rules=rules).ran()
    later = history.amended_to(accept={"some.code": REASON}).lock.content
    if raised_before:
        content = history.lock.content.model_copy(
            update={"warnings": (warning("some.code", "", ""),)}
        )
        history = replace(history, locks=(replace(history.lock, content=content),))
    [change] = with_post_hoc(history, later).revision.changes
    assert change.post_hoc == post_hoc
