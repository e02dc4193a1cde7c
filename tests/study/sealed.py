"""A tiny sealed study, with its keeper."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from planner import Study
from tests.study.studies import Bench, table

GIVEN = {"scheme": "given", "column": "split"}
CLASSES = {"task": "classification", "target": "y", "positive": "yes"}


@dataclass
class Keeper:
    top: Path
    key: Path

    @classmethod
    def sealing(cls, top, key, frame=None, **options):
        top.mkdir(parents=True)
        (table(120) if frame is None else frame).to_csv(top / "all.csv", index=False)
        keeper = cls(top, key)
        keeper.sealed = Study.seal(top / "all.csv", target="y", out=top, **options)
        return keeper

    @property
    def labels(self):
        return self.top / "keeper/labels.json"

    @property
    def public(self):
        return f"{self.key}.pub"

    def student(self, top, data=CLASSES, **sections):
        shutil.copytree(self.top / "student", top / "plans")
        data = {"file": "data.csv", "seal": "seal.json"} | data
        return Bench.create(top, **{"data": data, "splits": GIVEN} | sections)

    def release(self, packet, **options):
        return Study(packet).release(labels=self.labels, key=self.key, **options).path


def request(bench, name="request"):
    """Locks and runs the study, and asks for its labels."""
    if not bench.lock_file().exists():
        bench.study.lock()
    assert bench.study.run(jobs=1).verdict is None
    return bench.study.packet(bench.top / f"{name}.packet").path
