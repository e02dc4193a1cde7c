"""A first draft is completed with a DataFrame's types, estimators and sections of a plan."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from planner.catalogue.steps import Problem
from planner.core.errors import InputError
from planner.core.frame_types import FrameTypes
from planner.data.frame_types import frame_types
from planner.execute.typed_model import as_type
from planner.plan.variants import Values
from planner.study.drafting.template import FirstDraft
from planner.study.notebook import data_section, models
from planner.study.notebook.given import ROLES, FromPython, read, validated
from planner.study.notebook.merging import merged, rewritten, values_of
from planner.study.notebook.searches import Tuned, key_of_splits, what_became_of_it

_OF_THE_ROWS = ("data", "splits", "seed")
"""These sections decide what a model gets, so they are merged before the models are written."""


class Completed(NamedTuple):
    draft: FirstDraft
    code: dict[Path, str]
    notes: tuple[str, ...]


def completed(draft: FirstDraft, given: FromPython, path: Path) -> Completed:
    """Nothing is written, and no model is fitted."""
    drafted, sections = values_of(draft.text), given.sections
    values = merged(drafted, {key: sections[key] for key in _OF_THE_ROWS if key in sections})
    if given.stated("data", "features") and not given.stated("data", "exclude"):
        values = merged(values, {"data": {"exclude": None}})
    if values != drafted:
        validated(values)
    result = Completed(draft, {}, ())
    if given.estimators:
        values, result = _with_estimators(values, draft, given, path)
    elif given.frame is not None:
        values = data_section.with_types(values, given)
        # Such a column is now read as the strings that it holds.
        findings = tuple(each for each in draft.findings if each.code != "data.leading_zeros")
        result = result._replace(draft=replace(draft, findings=findings))
    values = merged(values, {k: v for k, v in sections.items() if k not in _OF_THE_ROWS})
    values = _without_contradictions(values, given)
    if sections or given.estimators:
        validated(values)
    data, draft = values["data"], result.draft
    left_out = data.get("exclude") or ()
    is_guessed = data.get("positive") == drafted["data"].get("positive")
    final = replace(
        draft,
        text=rewritten(draft.text, values),
        excluded={name: why for name, why in draft.excluded.items() if name in left_out},
        suspects=tuple(name for name in draft.suspects if name not in left_out),
        positive=draft.positive if is_guessed and not given.stated("data", "positive") else None,
    )
    return result._replace(draft=final)


def _without_contradictions(values: Values, given: FromPython) -> Values:
    """Some keys of the draft make no sense beside those that were given."""
    metric = values.get("metric")
    secondary = metric.get("secondary") if isinstance(metric, dict) else None
    if isinstance(secondary, list) and (primary := values["metric"].get("primary")) in secondary:
        values = merged(values, {"metric": {"secondary": [n for n in secondary if n != primary]}})
    if given.stated("success", "margin") and given.stated("success", "min_gain") is None:
        values = merged(values, {"success": {"min_gain": None}})
    return values


def _with_estimators(
    values: Values, draft: FirstDraft, given: FromPython, path: Path
) -> tuple[Values, Completed]:
    seed = int(values["seed"])
    tuned = {k: models.accepted(each, ROLES[k], seed) for k, each in given.estimators.items()}
    _refuse_forgotten_splits(tuned, values, given)
    offered = data_section.offered_columns(values, given, path)
    values = data_section.with_features(values, given, tuned, offered)
    if given.frame is not None:
        values = data_section.with_types(values, given)
    values = _with_selection(data_section.with_labels(values, given, path), given, tuned)

    hypothesis, dataset = read(values, path)
    types = frame_types(dataset, hypothesis.task.data)
    names = dataset.features
    features = pd.DataFrame({n: as_type(dataset.table[n], types.columns.get(n)) for n in names})
    notes = list(data_section.changes_to_the_data(values, given, tuned, offered, features))
    texts = [name for name in names if dataset.kinds[name] == "text"]
    problem = _for_the_catalogue(hypothesis.problem(dataset.classes), types)

    stated = {"candidate": values["candidate"], "strong": values["baselines"]["strong"]}
    stem, code = re.sub(r"\W|^(?=\d)", "_", path.stem), {}
    for key, role in ROLES.items():
        if key not in tuned:
            if len(usable := [name for name in names if name not in draft.excluded]) < len(names):
                stated[key] = stated[key] | {"features": usable}
            notes.append(f"{role.capitalize()} is still the draft's, {stated[key].get('name')}.")
            continue
        file = f"{stem}_{key}.py"
        made = models.written(tuned[key], role, file, features, texts, problem, seed)
        stated[key], form = made.model, f"the code in {file}" if made.code else "catalogue steps"
        if made.code:
            code[path.with_name(file)] = made.code
        said = [f"{role.capitalize()} is written as {form}, checked parameter by parameter."]
        if tuned[key].search is not None:
            metric, folds = values["metric"]["primary"], values["selection"]["inner_folds"]
            said.append(what_became_of_it(tuned[key], metric, folds))
        notes.append("\n  ".join([*said, *made.notes]))
    if (name := stated["strong"].get("name")) == stated["candidate"].get("name"):
        stated["strong"] = stated["strong"] | {"name": f"{name} (baseline)"}
    baselines = values["baselines"] | {"strong": stated["strong"]}
    values = values | {"candidate": stated["candidate"], "baselines": baselines}
    # The draft's findings came from guessing types that a DataFrame states.
    findings = draft.findings if given.frame is None else dataset.findings
    excluded = draft.excluded | dict.fromkeys(given.index_names, "is the DataFrame's index")
    draft = replace(draft, findings=findings, excluded=excluded)
    return values, Completed(draft, code, tuple(notes))


def _for_the_catalogue(problem: Problem, types: FrameTypes) -> Problem | None:
    """Catalogue steps get the classes as 0, 1, ..., which is the same only in sorted order."""
    if types.target is None:
        return None
    labels = types.target[1].get("levels", [])
    return problem if labels == sorted(labels) else None


def _refuse_forgotten_splits(tuned: dict[str, Tuned], values: Values, given: FromPython) -> None:
    for key, each in tuned.items():
        needed = key_of_splits(each)
        if needed and needed not in values["splits"] and not given.stated("splits", "scheme"):
            scheme = '"scheme": "time", ' if needed == "order_by" else ""
            raise InputError(
                f"The search of {ROLES[key]} has a {type(each.search.cv).__name__}, but the "
                "study's folds would mix the rows that it keeps apart.\n"
                f'Name the column, as in plan={{"splits": {{{scheme}"{needed}": "COLUMN"}}}}.'
            )


def _with_selection(values: Values, given: FromPython, tuned: dict[str, Tuned]) -> Values:
    """The candidate's search has the first say. A model's own `predict` gives its labels."""
    metric, folds = given.stated("metric", "primary"), given.stated("selection", "inner_folds")
    for each in tuned.values():
        metric, folds = metric or each.metric, folds or each.inner_folds
    folds = folds or values.get("selection", {}).get("inner_folds", 3)
    primary = {"primary": metric or values["metric"]["primary"]}
    selection = {k: v for k, v in values.get("selection", {}).items() if k != "threshold"}
    return merged(values | {"selection": selection | {"inner_folds": folds}}, {"metric": primary})
