"""One of the student's estimators becomes a model of the plan."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from planner.catalogue.recipe import CodeRecipe
from planner.catalogue.steps import Problem
from planner.core.errors import InputError
from planner.core.words import listing, quoted_list
from planner.execute.student_models import takes_texts
from planner.study.notebook.columns import columns_read
from planner.study.notebook.model_code import as_code, changed_settings
from planner.study.notebook.sameness import is_estimator
from planner.study.notebook.script import PythonFile, is_fitted
from planner.study.notebook.searches import Tuned, is_search, taken_apart
from planner.study.notebook.steps import as_steps


@dataclass(frozen=True)
class Written:
    model: dict[str, Any]
    """These are its keys in the plan."""
    code: str | None
    notes: list[str]


def accepted(given: Any, role: str, seed: int) -> Tuned:
    if not (is_estimator(given) and hasattr(given, "fit")):
        what = "a class" if isinstance(given, type) else f"a {type(given).__name__}"
        raise InputError(
            f"{role.capitalize()} is {what}, and not an estimator with get_params and fit.\n"
            "Give an instance, such as LogisticRegression(). Catalogue steps go under plan."
        )
    tuned, notes = taken_apart(given, role, seed), []
    last, _ = _last_step(tuned.estimator)
    if not (hasattr(type(last), "predict") or tuned.swaps_steps):
        raise InputError(f"{role.capitalize()} cannot predict.\nEnd it with a step that does.")
    parts = [given, *_parts(tuned.estimator)]
    if any(map(is_fitted, parts)):
        notes.append(
            "It was fitted. Only its parameters are kept, as in cross_val_score. If you have seen "
            "scores on these rows, say so under data.saw_results."
        )
    if any(isinstance(part, Pipeline) and part.memory is not None for part in parts):
        notes.append("Its memory is left out, since a study keeps a cache of its own.")
        estimator = clone(tuned.estimator)
        for part in _parts(estimator):
            if isinstance(part, Pipeline):
                part.memory = None
        tuned = tuned.with_estimator(estimator)
    if inner := [type(part).__name__ for part in _parts(tuned.estimator) if is_search(part)]:
        notes.append(
            f"The {inner[0]} inside it stays part of the model, with its own cv and scoring. The "
            "fairness check does not count its settings, and its folds ignore groups and time."
        )
    if any(getattr(part, "random_state", 0) is None for part in _parts(tuned.estimator)):
        notes.append(f"Each random_state that was None is now the study's seed, {seed}.")
    return tuned.with_notes(notes)


def _parts(estimator: Any) -> Iterator[Any]:
    yield estimator
    yield from filter(is_estimator, estimator.get_params().values())


def written(
    tuned: Tuned,
    role: str,
    file: str,
    features: pd.DataFrame,
    texts: list[str],
    problem: Problem | None,
    seed: int,
) -> Written:
    """`problem` is None where catalogue steps would get other labels than the estimator does."""
    notes, own = list(tuned.notes), dict[str, Any]()
    read = columns_read(tuned.estimator, features, role)
    if absent := [name for name in read.named if name not in features]:
        raise InputError(
            f"{role.capitalize()} reads {quoted_list(absent)}, which no model may see here.\n"
            "Take that out of the model. Or make it a feature: it has to be in the data, and not "
            "the target, under data.exclude or the column of splits.group."
        )
    if read.by_position:
        notes.append(f"The columns that it picks by position are {quoted_list(read.by_position)}.")
    if features.shape[1] > 1 and takes_texts(CodeRecipe("", ("",), {}), tuned.estimator):
        if len(texts) != 1:
            raise InputError(
                f"{role.capitalize()} starts with a text vectoriser, which reads one column.\n"
                "Give a DataFrame with only the texts and the target, or put it in a "
                "ColumnTransformer."
            )
        own["features"] = texts
        notes.append(f"Its vectoriser reads {quoted_list(texts)}.")
    PythonFile(role).expression(
        tuned.estimator
    )  # What code could not keep is refused for steps too.
    families, code = None, None
    if problem and not changed_settings():
        families = as_steps(tuned, features, problem)
    if families is None:
        made = as_code(tuned, role, seed)
        code, own["description"] = made.text, made.description
        families = [{"code": f"{file}:build", "tune": tune} for tune in made.tunes]
        if made.copied:
            notes.append(f"{file} holds {listing(made.copied)}, as they are now.")
    families = [{key: value for key, value in each.items() if value} for each in families]
    model: dict[str, Any] = {"name": _name(tuned)}
    if len(families) > 1:
        word = "Grid" if type(tuned.search).__name__ == "GridSearchCV" else "Draw"
        model["choose_from"] = [{"name": f"{word} {n}"} | f for n, f in enumerate(families, 1)]
    else:
        model |= families[0] | ({"search": tuned.sampling} if tuned.sampling else {})
    return Written(model | own, code, notes)


def _last_step(estimator: Any) -> tuple[Any, str]:
    """This gives the step that predicts, and the key by which a search would replace it."""
    names = []
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        names.append(name)
    return estimator, "__".join(names)


def _name(tuned: Tuned) -> str:
    last, key = _last_step(tuned.estimator)
    tried = [each for grid in tuned.grids for each in grid.get(key, [last])]
    return " or ".join(dict.fromkeys(type(each).__name__ for each in tried))
