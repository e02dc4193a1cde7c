"""Histories built in memory, one event at a time."""

from dataclasses import dataclass, replace

from planner.core.descriptions import DataRecord
from planner.core.deviations import Deviation
from planner.plan.compare import compare_plans
from planner.plan.schema import Plan
from planner.record import events
from planner.record.history import History
from planner.record.lock import FoldsRecord, Lock, LockContent, LockedEvaluation, Revision
from planner.record.runs import Environment
from planner.trust.looks import results_exist
from tests.support import plan_values

DATA = DataRecord(90, None, "", {}, ("a",), (), ("no", "yes"), (45, 45), ())
FOLDS = FoldsRecord("folds", "cases", 90, 0, None, (45, 45), 0)
FURTHER = {"external": {"question": "And elsewhere?", "data": {"file": "other.csv"}}}
SUPERVISED = {"people": {"supervisor": "The supervisor"}}


def plan_with(**sections):
    return Plan.model_validate(plan_values(**{"hypotheses": FURTHER} | sections))


@dataclass(frozen=True)
class Story(History):
    def then(self, event):
        last = self.events[-1].hash if self.events else None
        seq = len(self.events) + 1
        filled = event.model_copy(update={"seq": seq, "previous": last, "hash": f"hash {seq}"})
        return replace(self, events=(*self.events, filled))

    def about(self, kind, **values):
        return self.then(kind(version=self.lock.version, lock=self.lock.id, **values))

    def locked(self, revision=None, exposure=(), keys=("main",), pending=(), rules=2, **sections):
        version = len(self.locks) + 1
        content = LockContent(
            rules=self.lock.content.rules if self.locks else rules,
            version=version,
            revision=revision,
            plan=plan_with(**sections),
            exposure=exposure,
            ledger_head=self.events[-1].hash if self.events else None,
            evaluations=dict.fromkeys(keys, LockedEvaluation(*() if pending else (DATA, FOLDS))),
            pending=pending,
        )
        lock = Lock(f"lock {version}", content, b"", 2)
        return replace(self, locks=(*self.locks, lock)).about(events.Locked)

    def amended(self, field="seed", severity="major", **sections):
        changes = (Deviation(field, 1, 2, severity),)
        revision = Revision("amendment", self.lock.id, "Why.", results_exist(self), changes)
        return self.locked(revision, **sections)

    def amended_to(self, **sections):
        """The new lock lists its true differences from the one before it."""
        was, now = self.lock.plan.written_out(), plan_with(**sections).written_out()
        changes = tuple(compare_plans(was, now, self.lock.rules))
        revision = Revision("amendment", self.lock.id, "Why.", results_exist(self), changes)
        return self.locked(revision, **sections)

    def approved(self, key=None):
        story = self.about(events.Approved, by="The supervisor", signature=key and "a.sig")
        return replace(
            story, signers={**self.signers, len(story.events): key} if key else self.signers
        )

    def sent_back(self):
        return self.about(events.ChangesRequested, by="The supervisor", comment="No.")

    def explored(self, on="all_rows"):
        return self.then(events.Explored(number=1, on=on, draft="", rows=9, seen={"main": "rows"}))

    def submitted(self, evaluation="main", digest="one"):
        values = {"model": "candidate", "scores": "s.csv", "seen": "rows"}
        return self.about(
            events.Submitted, evaluation=evaluation, files={"s.csv": digest}, **values
        )

    @property
    def runs(self):
        return len(self.all(events.RunStarted))

    def started(self):
        values = {"environment": Environment({}, "", "", 1), "seen": {"main": "rows"}}
        return self.about(events.RunStarted, run=self.runs + 1, **values)

    def failed(self, stored=False):
        stop = events.RunStopped(run=self.runs + 1, outcome="failed", stored_predictions=stored)
        return self.started().then(stop)

    def ran(self, verdicts=None, **scores):
        by_evaluation = {key: {"candidate": (s,)} for key, s in ({"main": 0.5} | scores).items()}
        further = {"main": "supported"} | (verdicts or {})
        verdict = further.pop("main")
        end = events.RunFinished(
            run=self.runs + 1, verdict=verdict, hypotheses=further, scores=by_evaluation
        )
        return self.started().then(end)


NEW = Story(())
