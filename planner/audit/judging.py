"""The verdict of a lock on a set of predictions, the same for a run and for its verification."""

from planner.analysis.verdict import judge
from planner.core.folds import Folds
from planner.core.predictions import Cases, Predictions
from planner.core.verdict import Verdict
from planner.plan.roster import roster
from planner.record.lock import Lock


def judge_lock(lock: Lock, cases: Cases, folds: Folds, predictions: Predictions) -> Verdict:
    assert lock.content.data
    features = lock.content.data.features
    counts = {e.key: len(e.features(features)) if e.model else 0 for e in roster(lock.plan)}
    return judge(lock.plan, cases, folds, predictions, feature_counts=counts)
