"""`predict` applies a model that `fit` wrote to a file. It opens no study."""

import platform
from collections.abc import Iterator
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from planner.core.digests import file_digest
from planner.core.errors import InputError, PlanError
from planner.data.new_rows import Training, read_new_rows
from planner.data.new_series import TrainingSeries, read_rows_to_forecast
from planner.data.prediction_table import answers, beside, writer_for
from planner.execute.model_file import ModelFacts, apply, facts_of
from planner.execute.whole_fits import carry_out
from planner.plan.data_schema import Data
from planner.record.exports import Exports
from planner.record.git_rules import keep_out_of_git
from planner.report.model_card import MODEL_FILE
from planner.report.results.final_model import PredictResult
from planner.study.arguments import OWN_MODELS, Consent, agrees, read_options
from planner.targets import target_of


def predict(
    model: Path, data: Path, out: Path, read: dict[str, Any], *, overwrite: bool, run_code: Consent
) -> PredictResult:
    model, write = model / MODEL_FILE if model.is_dir() else model, writer_for(out)
    facts = facts_of(model) if model.is_file() else None
    if facts is None:
        found = "is no model that planner fit wrote" if model.exists() else "does not exist"
        raise InputError(f"{model} {found}.\nMake one with: planner fit PLAN")
    notes = list(_other_versions(facts))
    training = Training(
        Data.model_validate(facts.data), facts.reading, facts.kinds, facts.categories
    )
    try:
        if facts.series:
            series = TypeAdapter(TrainingSeries).validate_python(facts.series)
            rows = read_rows_to_forecast(data, training, series, read_options(read))
        else:
            rows = read_new_rows(data, training, read_options(read))
    except PlanError as problem:
        keys = [finding.read_key for finding in problem.findings if finding.read_key]
        option = f"\nHere, pass --read {keys[0]}=VALUE." if keys else ""
        raise InputError(f"{problem}{option}") from None
    if not (OWN_MODELS.wrote(model) or agrees(run_code, [f"{model} ({file_digest(model)})"])):
        raise InputError(
            f"{model} was not loaded. Loading a model runs its code, and this one is not as your "
            "own planner fit wrote it on this machine.\n"
            "If you trust whoever made it, allow that with --run-code."
        )
    call = partial(apply, model.resolve(), facts, rows.features)
    (made,) = carry_out(
        [call], f"Predicting with {facts.name}", runs_code=bool(facts.entry) or facts.encodes
    )
    kind = target_of(facts.data["task"], facts.classes)
    added = answers(made, kind)
    if kind.wording.rises_with:
        notes.append(f"Each prediction is {kind.wording.answer}.")
    content = write(beside(rows.cells, added))
    # Predictions belong to no study, and those for other rows are no earlier version of these.
    exports = Exports(overwrite=overwrite, protected=frozenset([model, data]))
    exports.check(out, content)
    keep_out_of_git(out)
    exports.write({out: content})
    return PredictResult(
        path=out,
        files=(out,),
        rows=len(rows.features),
        columns=tuple(added),
        counts=dict(
            zip(
                facts.classes,
                kind.counts(made.predicted.astype(kind.dtype)) if facts.classes else (),
                strict=True,
            )
        ),
        notes=(*notes, *rows.notes),
    )


def _other_versions(facts: ModelFacts) -> Iterator[str]:
    then, now = facts.versions["python"].rpartition(".")[0], platform.python_version()
    if not now.startswith(f"{then}."):
        raise InputError(
            f"The model holds code for Python {then}, and this is Python {now}.\n"
            f"Use Python {then}, or make the model again with: planner fit PLAN"
        )
    for name, version in facts.versions.items():
        try:
            if name != "python" and (present := metadata.version(name)) != version:
                yield f"The model was made with {name} {version}, and this is {present}."
        except metadata.PackageNotFoundError:
            raise InputError(
                f'The model needs {name}.\nInstall it with: pip install "{name}=={version}"'
            ) from None
