"""A tiny study on disk that runs in a fraction of a second."""

import copy
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from planner import Study
from planner.core.errors import PlanError
from planner.plan import yaml_text
from tests.support import plan_values

REMOVED = object()
SUPERVISED = {"people": {"supervisor": "The supervisor"}}
OWN_CODE = {"candidate": {"code": "models.py:build", "features": ["a", "b"]}}

MODELS = """\
from sklearn.linear_model import LogisticRegression

from helpers import STRENGTH


def build():
    return LogisticRegression(C=STRENGTH)
"""


def table(rows=90, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(4), columns=["a", "b", "c"])
    frame["site"] = rng.choice(["north", "south"], rows)
    frame["y"] = np.where(frame.a + frame.b + rng.normal(0, 0.5, rows) > 0, "yes", "no")
    return frame


@dataclass
class Bench:
    """The files of one study, and the means to change them as a student would."""

    top: Path
    name: str = "study"

    @classmethod
    def create(cls, top, name="study", rows=90, **sections):
        bench = cls(top, name)
        bench.plan.parent.mkdir(parents=True, exist_ok=True)
        bench.write(plan_values(**copy.deepcopy(sections)))
        if not bench.data.exists():
            bench.save(table(rows))
        if "models.py" in bench.plan.read_text("utf-8"):
            bench.code.write_text(MODELS)
            bench.code.with_name("helpers.py").write_text("STRENGTH = 1.0\n")
        return bench

    @property
    def plan(self):
        return self.top / "plans" / f"{self.name}.yaml"

    @property
    def data(self):
        return self.top / "plans" / "data.csv"

    @property
    def code(self):
        return self.top / "plans" / "models.py"

    @property
    def record(self):
        return self.top / "runs" / self.name

    @property
    def ledger(self):
        return self.record / "ledger.jsonl"

    @property
    def study(self):
        return Study(self.plan)

    def lock_file(self, version=1):
        return self.plan.with_name(f"{self.name}.v{version}.lock.yaml")

    def values(self):
        return yaml_text.load(self.plan.read_bytes(), "plan").value

    def write(self, values):
        self.plan.write_text(yaml_text.dump(values), encoding="utf-8")

    def save(self, frame, **options):
        frame.to_csv(self.data, index=False, **{"lineterminator": "\n"} | options)

    def set(self, field, value):
        values = holder = self.values()
        *sections, key = field.split(".")
        for section in sections:
            is_list = isinstance(holder, list)
            holder = holder[int(section)] if is_list else holder.setdefault(section, {})
        if value is REMOVED:
            del holder[key]
        else:
            holder[int(key) if isinstance(holder, list) else key] = value
        self.write(values)

    def copy_to(self, top):
        return Bench(Path(shutil.copytree(self.top, top)), self.name)

    def renamed(self, name):
        other = Bench(self.top, name)
        other.write(self.values())
        return other

    def snapshot(self):
        return {p: p.read_bytes() for p in sorted(self.top.rglob("*")) if p.is_file()}


def replace_in(path, old, new):
    content = path.read_bytes()
    assert old.encode() in content
    path.write_bytes(content.replace(old.encode(), new.encode(), 1))


def faults(bench):
    with pytest.raises(PlanError) as refused:
        bench.study.lock()
    assert not bench.lock_file().exists()
    return [finding for finding in refused.value.findings if finding.severity == "error"]


def found(bench):
    return {finding.code: finding for finding in bench.study.check().findings}
