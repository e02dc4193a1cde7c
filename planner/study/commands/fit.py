"""`fit` selects the candidate's settings, fits it on all rows, and writes its model card."""

import base64
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from planner.catalogue.recipe import AnyRecipe, CodeRecipe, frozen_steps
from planner.core.digests import digest
from planner.core.environment import library_versions
from planner.core.errors import InputError
from planner.core.files import on_disk
from planner.data.new_series import stored_series
from planner.execute.model_file import ModelFacts, PackedModel, pack, with_facts
from planner.execute.whole_fits import carry_out
from planner.record import contents
from planner.record.events import ModelFitted
from planner.record.exports import Exports
from planner.record.git_rules import keep_out_of_git
from planner.record.store import Record
from planner.report.model_card import CARD_FILE, MODEL_FILE, CardFacts, card_text
from planner.report.results.final_model import FinalFitResult
from planner.study.arguments import OWN_MODELS, Chosen
from planner.study.exports import exports_of
from planner.study.running.after_run import after_run
from planner.study.running.evaluate import FitSettings, select
from planner.study.running.evaluation import Evaluation
from planner.study.stored_reports import refresh_report
from planner.study.workspace import Workspace

_MOST_CATEGORIES = 1000


def fit(
    space: Workspace, out: Path | None, chosen: Chosen, settings: FitSettings, *, overwrite: bool
) -> FinalFitResult:
    with space.writing() as record:
        result, evaluation = after_run(space, record, chosen, "fit")
        key, dataset, rows = evaluation.key, evaluation.dataset, evaluation.all_rows.rows
        folder = out or space.layout.top / "models" / contents.for_evaluation(result.run.study, key)
        model_path, card_path = folder / MODEL_FILE, folder / CARD_FILE
        exports = _exports(record, key, folder, overwrite=overwrite)
        exports.check(model_path)
        exports.check(card_path)
        keep_out_of_git(model_path)  # some models, such as nearest neighbours, hold their rows
        selected = select(evaluation, settings, settings.cache_in(record.layout))
        choice, data, recipe = selected.choice, selected.data, selected.recipe
        pinned, offered = _pinned(evaluation), dataset.kinds_for_models
        (packed,) = carry_out(
            [partial(pack, data, recipe, rows, offered, selected.threshold, pinned)],
            f"Fitting {evaluation.hypothesis.candidate.name} on all rows",
            runs_code=data.runs_code,
        )
        facts = _facts(evaluation, recipe, packed)
        model = with_facts(packed, facts)
        counts = dataset.kind.counts(dataset.target[rows])
        known = CardFacts(len(rows), counts, choice, facts.kinds, facts.versions, digest(model))
        card = card_text(result, known).encode()
        # Listed first: a file that no event lists could not be replaced by the next try.
        event = ModelFitted(
            run=result.run.number,
            evaluation=key,
            rows=len(rows),
            model=known.digest,
            card=digest(card),
        )
        record.append(event)
        exports.write({model_path: model, card_path: card})
        OWN_MODELS.remember(model_path)
        refresh_report(space, record)
        return FinalFitResult(
            path=model_path,
            files=(model_path, card_path),
            card=card_path,
            rows=len(rows),
            setting=choice.setting,
            threshold=choice.threshold,
            estimate=result.verdict.models["candidate"].mean,
            metric=result.verdict.metric,
            status=result.parent.status,
            digest=known.digest,
            _evaluation=result,
        )


def _pinned(evaluation: Evaluation) -> dict[tuple[str, str | None], Any]:
    pinned = {}
    for pin in evaluation.plan.content.encoders:
        source = pin.commit or str(on_disk(evaluation.folder, pin.place).resolve())
        pinned[pin.model, pin.revision] = source, pin.files, bool(pin.commit)
    return pinned


def _exports(record: Record, key: str, folder: Path, *, overwrite: bool) -> Exports:
    """The ledger lists what each hypothesis's fits wrote, so no fit replaces another's model."""
    if folder.resolve().is_relative_to(record.layout.runs):
        raise InputError(f"{folder} is in the record, which holds no model.\nChoose another --out.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file.\nGive --out a folder.")
    earlier = [event for event in record.all(ModelFitted) if event.evaluation == key]
    listed = frozenset(stated for event in earlier for stated in (event.model, event.card))
    return replace(exports_of(record, overwrite=overwrite), owner="", listed=listed)


def _facts(evaluation: Evaluation, recipe: AnyRecipe, packed: PackedModel) -> ModelFacts:
    hypothesis, dataset = evaluation.hypothesis, evaluation.dataset
    kinds = {n: kind for n, kind in dataset.kinds_for_models.items() if n in packed.columns}
    levels = {n: dataset.table[n].dropna().unique() for n in kinds if kinds[n] == "category"}
    versions = library_versions(packed.modules - {"planner"})
    if "planner" not in packed.modules:
        del versions["evalplan"]
    entry = recipe.reference if isinstance(recipe, CodeRecipe) else None
    code = evaluation.code if entry else {}
    return ModelFacts(
        name=hypothesis.candidate.name,
        classes=dataset.classes,
        kinds=kinds,
        categories={n: (*sorted(v),) for n, v in levels.items() if len(v) <= _MOST_CATEGORIES},
        data=hypothesis.task.data.model_dump(
            mode="json", include={"task", "target", "missing", "columns", "read"}, exclude_none=True
        ),
        reading=dataset.reading,
        versions=versions,
        entry=entry,
        encodes=any(step.name == "embed" for step, _ in frozen_steps(recipe)),
        code={path: base64.b64encode(content).decode() for path, content in code.items()},
        series=stored_series(evaluation.dataset, evaluation.hypothesis.task.data.relabel, kinds),
    )
