"""An estimator is written as a Python file, which is then run to check what it builds."""

import keyword
import math
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import sklearn
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from planner.catalogue.recipe import CodeRecipe
from planner.catalogue.settings import examples
from planner.core.errors import InputError
from planner.core.frame_types import FrameTypes
from planner.core.words import listed
from planner.execute.student_models import estimator_of
from planner.study.notebook.layout import Brackets, after, laid_out, on_one_line
from planner.study.notebook.sameness import difference, with_seed
from planner.study.notebook.script import BY_HAND, PythonFile
from planner.study.notebook.searches import SearchSpace, Tuned

_LONGEST_NAME = 70
_MOST_CHECKED_VALUES = 30
_USUAL_SETTINGS = {"transform_output": "default", "enable_metadata_routing": False}


@dataclass(frozen=True)
class ModelCode:
    text: str
    tunes: list[dict[str, Any]]
    """Each grid has its `tune`."""
    description: str
    copied: list[str]


@dataclass(frozen=True)
class _Options:
    """A plan cannot hold these values of one parameter, so it names them and the code has them."""

    argument: str
    by_name: dict[str, Any]

    def name_of(self, value: Any) -> str:
        return next(n for n, known in self.by_name.items() if difference(value, known) is None)


def changed_settings() -> dict[str, Any]:
    """These were given to scikit-learn's `set_config`, and change what steps pass on."""
    now = sklearn.get_config()
    return {key: now[key] for key, usual in _USUAL_SETTINGS.items() if now[key] != usual}


def as_code(tuned: Tuned, role: str, seed: int) -> ModelCode:
    try:
        script, text, options = _written(tuned, role)
    except RecursionError:
        raise InputError(f"In {role}: a parameter contains itself.\n{BY_HAND}") from None
    build = _loaded(text, role)
    for grid in tuned.grids:
        for setting in _settings_to_check(grid):
            _compare(tuned.estimator, setting, build, options, role, seed)
    tunes = []
    for grid in tuned.grids:
        tune = {}
        for key, values in sorted(grid.items()):
            listed_values = isinstance(values, list)
            own = [_planned(key, value, options) for value in values] if listed_values else values
            tune[_plan_key(key, options)] = own
        tunes.append(tune)
    description = _in_words(tuned.estimator, PythonFile(role))
    return ModelCode(text, tunes, description[0].upper() + description[1:] + ".", script.copied)


def _written(tuned: Tuned, role: str) -> tuple[PythonFile, str, dict[str, _Options]]:
    script, lines = PythonFile(role), []
    if changed := changed_settings():
        stated = ", ".join(f"{key}={script.expression(value)}" for key, value in changed.items())
        lines.append(f"    {script.reference(sklearn.set_config)}({stated})")
    model = script.expression(tuned.estimator)
    written = {}
    for key in sorted({key for grid in tuned.grids for key in grid}):
        values = [v for grid in tuned.grids if isinstance(grid.get(key), list) for v in grid[key]]
        if not all(_fits_a_plan(value, key, tuned) for value in values):
            written[key] = [(value, script.expression(value)) for value in values]
    script.resolve()
    options: dict[str, _Options] = {}
    variable, table = _free("estimator", script, *written), _free("options", script, *written)
    lines.append(laid_out(after(f"{variable} = " if written else "return ", model), 1))
    for key, pairs in written.items():
        by_name, entries = dict[str, Any](), []
        for value, expression in pairs:
            if all(difference(value, known) is not None for known in by_name.values()):
                name = value if isinstance(value, str) else on_one_line(expression)
                name = unicodedata.normalize("NFC", name[:_LONGEST_NAME].replace('"', "'"))
                name = f"{name} ({len(by_name) + 1})" if name in by_name else name
                by_name[name] = value
                entries.append(after(f"{script.expression(name)}: ", expression))
        argument = re.sub(r"\W|^(?=\d)", "_", key)
        argument = _free(argument, script, variable, table, "seed")
        options[key] = _Options(argument, by_name)
        given = f"{key}={table}[{argument}]"
        if not key.isidentifier() or keyword.iskeyword(key):
            given = f"**{{{script.expression(key)}: {table}[{argument}]}}"
        lines.append(f"    if {argument} is not None:")
        lines.append(laid_out(Brackets(f"{table} = {{", tuple(entries), "}"), 2))
        lines.append(f"        {variable}.set_params({given})")
    if written:
        lines.append(f"    return {variable}")
    arguments = ", ".join(f"{each.argument}=None" for each in options.values())
    build = "\n".join([f"def build({arguments}):", *lines])
    return script, script.text(f"This builds {role}, unfitted.", build), options


def _free(name: str, script: PythonFile, *others: str) -> str:
    while script.is_taken(name) or name in others or keyword.iskeyword(name):
        name += "_"
    return name


def _fits_a_plan(value: Any, key: str, tuned: Tuned) -> bool:
    """A plan's list becomes a tuple where it takes the place of one."""
    if type(value) in (list, tuple):
        is_replaced = any(key.startswith(f"{other}__") for grid in tuned.grids for other in grid)
        is_tuple = isinstance(tuned.estimator.get_params().get(key), tuple)
        is_alike = not is_replaced and is_tuple == isinstance(value, tuple)
        return is_alike and all(map(_is_scalar, value))
    return _is_scalar(value)


def _is_scalar(value: Any) -> bool:
    if type(value) is str:
        return unicodedata.is_normalized("NFC", value)
    return math.isfinite(value) if type(value) is float else type(value) in (bool, int, type(None))


def _plan_key(key: str, options: dict[str, _Options]) -> str:
    return (options[key].argument if key in options else key).replace("__", ".")


def _planned(key: str, value: Any, options: dict[str, _Options]) -> Any:
    if key in options:
        return options[key].name_of(value)
    return list(value) if isinstance(value, tuple) else value


def _loaded(text: str, role: str) -> Callable[..., Any]:
    module = ModuleType("written_from_a_notebook")
    sys.modules[module.__name__] = module  # A dataclass looks for its module there.
    try:
        exec(compile(text, "<written code>", "exec"), vars(module))
    except Exception as fault:
        said = f"{type(fault).__name__}: {fault}"
        raise InputError(f"The code for {role} does not run alone. {said}\n{BY_HAND}") from None
    finally:
        del sys.modules[module.__name__]
    build: Callable[..., Any] = module.build
    return build


def _settings_to_check(grid: SearchSpace) -> Iterator[dict[str, Any]]:
    """Each value is checked beside the first of every other key."""
    first = {key: examples(values)[0] for key, values in grid.items()}
    yield first
    for key, values in grid.items():
        for place, value in enumerate(examples(values)):
            if place and (place < _MOST_CHECKED_VALUES or not _is_scalar(value)):
                yield first | {key: value}


def _compare(
    estimator: Any,
    setting: dict[str, Any],
    build: Callable[..., Any],
    options: dict[str, _Options],
    role: str,
    seed: int,
) -> None:
    try:
        given = clone(estimator)
        given = given.set_params(**clone(setting, safe=False)) if setting else given
    except (ValueError, TypeError, AttributeError, RuntimeError) as fault:
        fix = "Mend that, as cross_val_score would need it too."
        raise InputError(f"scikit-learn cannot set up {role}. {fault}\n{fix}") from None
    planned = {_plan_key(key, options): _planned(key, setting[key], options) for key in setting}
    try:
        with sklearn.config_context():
            built = estimator_of(build, CodeRecipe("build", (), planned, FrameTypes({})), seed)
    except Exception as fault:
        said = f"{type(fault).__name__}: {fault}"
        raise InputError(f"The code for {role} does not run alone. {said}\n{BY_HAND}") from None
    if (place := difference(with_seed(given, seed), built)) is not None:
        raise InputError(
            f"In {role}: code cannot give {place or 'the estimator'} the value that it has now.\n"
            "It may have been changed after it was made. Run the cells again from the top, and "
            f"give it its value in one step. {BY_HAND}"
        )


def _in_words(estimator: Any, script: PythonFile) -> str:
    """The supervisor's page shows this, since it does not show code."""
    if isinstance(estimator, Pipeline):
        return ", then ".join(_in_words(step, script) for _, step in estimator.steps)
    if isinstance(estimator, ColumnTransformer):
        lanes = []
        for _, part, columns in estimator.transformers:
            are_named = isinstance(columns, list) and all(isinstance(c, str) for c in columns)
            where = listed(columns) if are_named else _shortened(columns, script)
            lanes.append(f"{_in_words(part, script)} on {where}")
        if estimator.remainder != "drop":
            lanes.append(f"{_in_words(estimator.remainder, script)} on the rest")
        return f"side by side ({'; '.join(lanes)})"
    return _shortened(estimator, script)


def _shortened(value: Any, script: PythonFile) -> str:
    text = value if isinstance(value, str) else on_one_line(script.expression(value))
    text = text.removesuffix("()").replace('"', "'")
    return text if len(text) <= 2 * _LONGEST_NAME else f"{text[: 2 * _LONGEST_NAME]} ..."
