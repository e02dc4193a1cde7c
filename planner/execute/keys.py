"""Two fits are the same when their split keys and recipe keys are, in a run and in the cache."""

import ast
import functools
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

from planner.catalogue.recipe import AnyRecipe, CodeRecipe, Recipe, frozen_steps
from planner.catalogue.table import STEPS
from planner.core.digests import digest
from planner.core.environment import all_versions
from planner.core.folds import Split
from planner.execute.job_data import JobData, columns_of

_ALWAYS_RECORDED = {"numpy", "pandas", "scipy", "sklearn", "planner"}


def split_key(data: JobData, split: Split) -> str:
    """The order of the rows counts, since it shapes a fit."""
    train, test = data.parts(split)
    parts = [digest(part.tobytes()) for part in (train, data.target[train], test)]
    return _digest(data.problem, parts)


def recipe_keys(data: JobData) -> Callable[[AnyRecipe], str]:
    columns = {
        name: _digest(each.values.dtype.str, digest(each.values.tobytes()), each.labels)
        for name, each in data.columns.items()
    }

    def key(recipe: AnyRecipe) -> str:
        code = (data.code_digest, data.forecasts) if isinstance(recipe, CodeRecipe) else ""
        inputs = [columns[name] for name in columns_of(recipe)]
        inputs += [data.vectors[repr(step), name].digest for step, name in frozen_steps(recipe)]
        return _digest(recipe, inputs, code, versions(libraries(data, recipe)))

    return key


def libraries(data: JobData, *recipes: AnyRecipe) -> tuple[str, ...]:
    """Give the import names that the recipes need, beyond those that every study uses."""
    names: set[str] = set()
    for recipe in recipes:
        if isinstance(recipe, Recipe):
            steps = [step for branch in recipe.branches for step in branch.operations]
            steps += [*recipe.joint, recipe.predictor]
            names.update(STEPS[step.name].path(data.problem.task) or "planner" for step in steps)
        elif isinstance(recipe, CodeRecipe):
            names.update(imported(data.code))
    tops = {name.partition(".")[0] for name in names}
    return tuple(sorted(tops - sys.stdlib_module_names - _ALWAYS_RECORDED))


def imported(code: Mapping[str, bytes]) -> list[str]:
    each = (_imports(text) for path, text in code.items() if path.endswith(".py"))
    return sorted({name.partition(".")[0] for names in each for name in names})


def versions(libraries: tuple[str, ...]) -> dict[str, str]:
    return all_versions(*libraries)


@functools.lru_cache(maxsize=1024)
def _imports(source: bytes) -> list[str]:
    names: list[str] = []
    # Importing it reports the fault.
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return names


def _digest(*values: object) -> str:
    return digest(ascii(values).encode())
