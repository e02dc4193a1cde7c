"""This module makes `model.joblib`, and applies it.

The file is a pickle followed by one line of JSON, which `joblib.load` never reaches. That line
says what the model needs, and is read without running anything.
"""

import base64
import io
import json
import pickle
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from pydantic import BaseModel

from planner.catalogue import adapters, frozen, images, pretrained, tabular
from planner.catalogue.build import frozen_parts
from planner.catalogue.recipe import AnyRecipe, CodeRecipe
from planner.core import digests
from planner.core.data_files import RowFile
from planner.core.descriptions import ColumnKind
from planner.core.folds import Rows
from planner.core.predictions import FoldPrediction
from planner.execute import final_model, pool_worker, typed_model
from planner.execute.isolation import isolated, one_thread
from planner.execute.job_data import JobData
from planner.execute.keys import imported
from planner.execute.outputs import read_output
from planner.execute.selection import flagged
from planner.execute.student_models import StudentModels
from planner.execute.whole_fits import fitted
from planner.targets import target_of

_CARRIED = (adapters, tabular, frozen, images, pretrained, digests, final_model, typed_model)
"""These are stored as code, so that the model loads without this package or under any release."""
_PLACE_OF_A_MODULE = ("__file__", "__path__", "__cached__", "__spec__", "__loader__")
_MARKER = b"\n#evalplan-model "


class ModelFacts(BaseModel):
    """These facts stand in the model's file as one line of JSON."""

    format: int = 1
    name: str
    classes: tuple[str, ...]
    kinds: dict[str, ColumnKind]
    categories: dict[str, tuple[str, ...]]
    """These were seen in training. Only columns with few categories are listed."""
    data: dict[str, Any]
    """These keys of the plan say how a file is read."""
    reading: dict[str, Any]
    versions: dict[str, str]
    entry: str | None = None
    """This is the `file.py:function` of a student's own model."""
    encodes: bool = False
    """A model that has an `embed` step gets a process of its own."""
    code: dict[str, str] = {}
    """These are the archived files, in base64."""
    series: dict[str, Any] | None = None
    """A model that reads earlier targets says here how to find them among new rows."""


@dataclass(frozen=True)
class PackedModel:
    content: bytes
    modules: frozenset[str]
    """Loading the model imports these top-level modules."""
    columns: tuple[str, ...]


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=4)
        self.modules = {"cloudpickle", "joblib"}

    def reducer_override(self, value: Any) -> Any:
        # Code that is stored by value knows its file, whose path may hold the student's name.
        if isinstance(value, CodeType):
            bare = value.replace(co_filename=Path(value.co_filename).name)
            return self.dispatch_table[CodeType](bare)
        if isinstance(value, FunctionType):
            known = {key: value.__globals__.get(key) for key in ("__package__", "__name__")}
            self.globals_ref.setdefault(id(value.__globals__), known)
        reduced = super().reducer_override(value)
        if isinstance(value, ModuleType):
            reduced = _without_place(*self.dispatch_table[ModuleType](value))
        if isinstance(value, ModuleType) and sys.modules.get(value.__name__) not in _CARRIED:
            self.modules.add(value.__name__.partition(".")[0])
        elif reduced is NotImplemented and isinstance(value, type | FunctionType):
            self.modules.add(value.__module__.partition(".")[0])
        return reduced


def _without_place(remake: Any, arguments: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
    """A module that is stored by value comes with its variables, and any other by name alone."""
    name, *variables = arguments
    kept = ({k: v for k, v in own.items() if k not in _PLACE_OF_A_MODULE} for own in variables)
    return remake, (name, *kept)


def pack(
    data: JobData,
    recipe: AnyRecipe,
    rows: Rows,
    kinds: Mapping[str, ColumnKind],
    threshold: float | None,
    pinned: Mapping[tuple[str, str | None], Any],
) -> PackedModel:
    """`pinned` has `Embed.pinned` for each model and revision."""
    libraries: set[str] = set()
    with fitted(data, recipe, rows) as fit:
        own = {name: kinds[name] for name in fit.columns}
        for branch, step in frozen_parts(recipe, fit.estimator):
            step.known = None
            step.file_columns = tuple(name for name in branch.columns if kinds[name] == "file")
            made = repr(branch.operations[0])
            step.gains = {name: data.vectors[made, name].gain for name in step.file_columns}
            if getattr(step, "code", None):
                step.archive = dict(data.code)
                libraries.update(imported(data.code))
            elif getattr(step, "model", None):
                step.pinned = pinned[step.model, step.revision]
                libraries.update(("sentence_transformers", "transformers", "torch"))
        model = final_model.FinalModel(
            fit.estimator, own, data.problem.kind.classes, threshold, takes_texts=fit.takes_texts
        )
        target = recipe.types.target if isinstance(recipe, CodeRecipe) and recipe.types else None
        if target and "levels" in target[1]:
            model.classes_ = pd.Series(target[1]["levels"]).to_numpy()
    # Outside, a student's modules can no longer be imported, and so are stored as code too.
    with ExitStack() as stack:
        for module in _CARRIED:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        packer = _Packer(file := io.BytesIO())
        packer.dump(model)
    return PackedModel(file.getvalue(), frozenset(packer.modules | libraries), fit.columns)


def with_facts(packed: PackedModel, facts: ModelFacts) -> bytes:
    return packed.content + _MARKER + json.dumps(facts.model_dump(mode="json")).encode() + b"\n"


def facts_of(path: Path) -> ModelFacts | None:
    """Return None for a file that `fit` did not write."""
    _, marker, line = path.read_bytes().rpartition(_MARKER)
    try:
        return ModelFacts.model_validate(json.loads(line)) if marker else None
    except ValueError:
        return None


def apply(path: Path, facts: ModelFacts, table: pd.DataFrame) -> FoldPrediction:
    with ExitStack() as stack:
        stack.enter_context(isolated())
        if facts.entry:
            files = {name: base64.b64decode(text) for name, text in facts.code.items()}
            stack.enter_context(StudentModels(files, pool_worker.scratch()).in_force(facts.entry))
        with path.open("rb") as file:
            model = pickle.load(file)
        stack.enter_context(one_thread())
        if facts.entry:
            table = table.assign(**_neutral_paths(facts, table))
        kind, rows = target_of(facts.data["task"], facts.classes), len(table)
        output = read_output(model.estimator, lambda: model.prepared(table), rows, kind)
    made = FoldPrediction(np.arange(rows), output.predicted, output.scores, output.probabilistic)
    return flagged(made, model.threshold)


def _neutral_paths(facts: ModelFacts, table: pd.DataFrame) -> dict[str, list[str]]:
    """Name the files as the student's model got them in training."""
    return {
        name: [
            RowFile(path, path, digests.file_digest(Path(path))).neutral_copy(pool_worker.scratch())
            for path in table[name]
        ]
        for name, kind in facts.kinds.items()
        if kind == "file"
    }
