"""A script collects the Python that builds an estimator again, with all that this needs."""

import ast
import datetime
import inspect
import math
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from planner.core.errors import InputError
from planner.study.notebook.definitions import CellSource, definition_of, is_from_library
from planner.study.notebook.layout import Brackets, Expression, after, call, laid_out, on_one_line
from planner.study.notebook.sameness import (
    difference,
    is_distribution,
    is_estimator,
    output_of,
    seed_of,
)

BY_HAND = (
    "Or write a function that builds the model in a file, and name it in the plan, as in "
    "code: models.py:build."
)
_MOST_VALUES = 10_000
_LEARNT_ELSEWHERE = (
    "What it has learnt may come from the test rows, and would need a pickle. Make it an unfitted "
    "step of the pipeline. If it was trained on other data, load it from a file in a model of "
    "your own, and list that file under the model's files."
)
_GIVEN_BY_POSITION = ("steps", "transformers", "transformer_list", "estimators")


class PythonFile:
    def __init__(self, role: str) -> None:
        self.copied: list[str] = []
        """These are the names of the notebook's functions, classes and variables that it holds."""
        self._places = [role]
        self._names: dict[str, Any] = {"build": self}
        self._modules: set[str] = set()
        self._imported: dict[str, set[str]] = {}
        self._definitions: list[str] = []
        self._unresolved: list[tuple[str, CellSource]] = []
        self._is_cloned = True

    def resolve(self) -> None:
        """What the bodies of functions need comes last, since they may use one another."""
        while self._unresolved:
            label, definition = self._unresolved.pop()
            for name in definition.needed_when_called:
                self._bring(name, definition, label)

    def text(self, heading: str, build: str) -> str:
        imports = sorted(self._modules)
        for module, names in sorted(self._imported.items()):
            imports.append(f"from {module} import {', '.join(sorted(names))}")
        opening = f'"""{heading}"""\n\n' + "\n".join(imports)
        return "\n\n\n".join([opening.strip(), *self._definitions, build]) + "\n"

    def is_taken(self, name: str) -> bool:
        return name in self._names

    def refuse(self, fault: str, fix: str) -> NoReturn:
        raise InputError(f"In {' > '.join(self._places)}: {fault}\n{fix}")

    @contextmanager
    def _within(self, place: str, *, is_cloned: bool = True) -> Iterator[None]:
        """scikit-learn clones the parameters of an estimator, and nothing that code refers to."""
        before, self._is_cloned = self._is_cloned, self._is_cloned and is_cloned
        self._places.append(place)
        yield
        self._places.pop()
        self._is_cloned = before

    # Values

    def expression(self, value: Any) -> Expression:
        if isinstance(value, np.float16 | np.float32):
            return f"{self._module(np, 'np')}.{type(value).__name__}({self._plain(value.item())})"
        if isinstance(value, np.number | np.bool_ | np.str_):
            value = value.item()
        if value is None or type(value) in (bool, int, float, str, bytes, range):
            return self._plain(value)
        if type(value) in (list, tuple, set, frozenset, dict):
            return self._collection(value)
        if is_estimator(value):
            return self._estimator(value)
        if isinstance(value, type | np.ufunc) or hasattr(value, "__qualname__"):
            return self.reference(value)
        with self._within(type(value).__name__, is_cloned=False):
            return self._known_object(value) or self._constructed(value, vars_of(value))

    def _plain(self, value: Any) -> str:
        if isinstance(value, float) and not math.isfinite(value):
            name = "nan" if math.isnan(value) else "inf"
            return f"{'-' if value < 0 else ''}{self._module(np, 'np')}.{name}"
        if isinstance(value, str) and '"' not in value and "'" not in value:
            return f'"{repr(value)[1:-1]}"'
        return repr(value)

    def _collection(self, value: Any) -> Expression:
        self._refuse_if_large(len(value))
        if isinstance(value, dict):
            pairs = (
                after(f"{on_one_line(self.expression(key))}: ", self.expression(item))
                for key, item in value.items()
            )
            return Brackets("{", tuple(pairs), "}")
        if isinstance(value, set | frozenset):
            members = Brackets("{", tuple(map(self.expression, sorted(value, key=repr))), "}")
            if isinstance(value, set) and value:
                return members
            return call(type(value).__name__, [members] if value else [])
        items = tuple(map(self.expression, value))
        if isinstance(value, list):
            return Brackets("[", items, "]")
        return Brackets("(", items, ")", is_tuple=True)

    def _refuse_if_large(self, size: int) -> None:
        if size > _MOST_VALUES:
            fault = f"it holds {size:,} values, and code takes at most {_MOST_VALUES:,}."
            self.refuse(fault, f"Let a step of the pipeline work them out in fit. {BY_HAND}")

    def _known_object(self, value: Any) -> Expression | None:
        if isinstance(value, np.ndarray):
            self._refuse_if_large(value.size)
            return self._call(np, "np", "array", value.tolist(), dtype=str(value.dtype))
        if isinstance(value, np.dtype):
            return self._call(np, "np", "dtype", str(value))
        if isinstance(value, pd.Index):
            return self._call(pd, "pd", "Index", value.tolist())
        if isinstance(value, pd.Series) and value.dtype == bool and value.index.dtype.kind == "O":
            return self._call(pd, "pd", "Series", value.tolist(), index=value.index.tolist())
        if isinstance(value, pd.Series | pd.DataFrame):
            fix = "Take what you need from X inside fit, or add it to the data as columns."
            self.refuse("it is a table from outside the folds, which may hold the test rows.", fix)
        if value is pd.NA:
            return f"{self._module(pd, 'pd')}.NA"
        if isinstance(value, pd.Timestamp | pd.Timedelta):
            return self._call(pd, "pd", type(value).__name__, str(value))
        if type(value) in (datetime.date, datetime.datetime, datetime.timedelta):
            return f"{self._module(datetime, 'datetime')}.{repr(value).partition('.')[2]}"
        if isinstance(value, slice):
            return call("slice", map(self.expression, (value.start, value.stop, value.step)))
        if isinstance(value, re.Pattern):
            return self._call(re, "re", "compile", value.pattern, flags=value.flags)
        if isinstance(value, partial):
            arguments = map(self.expression, (value.func, *value.args))
            return call(self.reference(partial), [*arguments, *self._keywords(value.keywords)])
        if isinstance(value, np.random.RandomState | np.random.Generator):
            return self._generator(value)
        if is_distribution(value):
            from scipy import stats

            return self._call(stats, "stats", value.dist.name, *value.args, **value.kwds)
        if hasattr(value, "_score_func"):
            return self._scorer(value)
        return None

    def _generator(self, value: Any) -> Expression:
        if (seed := seed_of(value)) is None:
            fault = "no seed gives the present state of this random generator."
            self.refuse(fault, "Give a whole number in its place, as in random_state=0.")
        return self._call(np, "np", "random.RandomState", seed)

    def _scorer(self, scorer: Any) -> Expression:
        from sklearn.metrics import make_scorer

        stated = {"response_method": scorer._response_method, "greater_is_better": scorer._sign > 0}
        arguments = [self.expression(scorer._score_func), *self._keywords(stated | scorer._kwargs)]
        return call(self.reference(make_scorer), arguments)

    def _call(
        self, module: ModuleType, short: str, name: str, /, *args: Any, **named: Any
    ) -> Brackets:
        arguments = [*map(self.expression, args), *self._keywords(named)]
        return call(f"{self._module(module, short)}.{name}", arguments)

    def _keywords(self, named: Mapping[str, Any]) -> list[Expression]:
        written = []
        for name, value in named.items():
            with self._within(name):
                written.append(after(f"{name}=", self.expression(value)))
        return written

    # Estimators and other objects

    def _estimator(self, estimator: Any) -> Expression:
        parameters = estimator.get_params(deep=False)
        with self._within(type(estimator).__name__):
            is_frozen = type(estimator).__name__ == "FrozenEstimator"
            is_prefit = parameters.get("prefit") is True or str(parameters.get("cv")) == "prefit"
            if is_frozen or is_prefit or (not self._is_cloned and is_fitted(estimator)):
                self.refuse("it is used as it was fitted beforehand.", _LEARNT_ELSEWHERE)
            if asked := _requested_metadata(estimator):
                fix = "Take the request away. To weigh classes, use class_weight."
                self.refuse(f"it asks for {asked[0]}, but a study passes only X and y.", fix)
            if getattr(estimator, "_skl_callbacks", None):
                self.refuse("it has callbacks, which may change a fit.", f"Remove them. {BY_HAND}")
            written = self._constructed(estimator, parameters)
        if output := output_of(estimator):
            return replace(written, closing=f').set_output(transform="{output}")')
        return written

    def _constructed(self, value: Any, known: Mapping[str, Any]) -> Brackets:
        """Only the parameters that differ from their defaults are written."""
        try:
            signature = inspect.signature(type(value)).parameters
        except (TypeError, ValueError):
            signature = inspect.signature(lambda: None).parameters
        defaults = {name: each.default for name, each in signature.items()}
        if is_estimator(value):
            # XGBoost and LightGBM take more parameters than their signatures show.
            with suppress(Exception):
                defaults = type(value)().get_params(deep=False) | defaults
        elif hasattr(value, "__dict__"):
            known = {name: known[name] for name in signature if name in known}
        else:
            self.refuse("no code can be written for such an object.", f"Do without it. {BY_HAND}")
        place = {name: number for number, name in enumerate(signature)}
        stated = {
            name: known[name]
            for name in sorted(known, key=lambda name: place.get(name, len(place)))
            if name not in defaults or difference(known[name], defaults[name]) is not None
        }
        first = next(iter(signature), None)
        leading = [self.expression(stated.pop(first))] if first in _GIVEN_BY_POSITION else []
        return call(self.reference(type(value)), [*leading, *self._keywords(stated)])

    # Names

    def reference(self, value: Any) -> str:
        """This imports a library's function or class, and copies one of the student's."""
        if isinstance(value, MethodType) and not isinstance(value.__self__, type):
            with self._within(value.__name__, is_cloned=False):
                return f"{on_one_line(self.expression(value.__self__))}.{value.__name__}"
        if module := _public_module(value):
            return value.__qualname__ if module == "builtins" else self._import(module, value)
        if owner := getattr(value, "__objclass__", None):
            return f"{self.reference(owner)}.{value.__name__}"
        name, inner = value.__name__, inspect.unwrap(value)
        if self._names.get(name) is value:
            return str(name)
        is_own = isinstance(inner, type | FunctionType) and not is_from_library(inner.__module__)
        if not (is_own and (definition := definition_of(inner))):
            fix = f"Define it in a notebook's cell or in a file, and try again. {BY_HAND}"
            self.refuse(f"the source of {name} cannot be found.", fix)
        if name != "<lambda>":
            self._claim(name, value)
        for needed in definition.needed_at_once:
            if needed in definition.scope:
                self._bring(needed, definition, name)
        self._unresolved.append((name, definition))
        if name == "<lambda>":
            return definition.source
        self._definitions.append(definition.source)
        self.copied.append(name)
        return str(name)

    def _claim(self, name: str, value: Any) -> None:
        if name in self._names:
            fix = "If you have changed it, run the later cells again. Otherwise rename one of them."
            self.refuse(f'the name "{name}" stands for two different things.', fix)
        self._names[name] = value

    def _free_name(self, name: str, value: Any) -> str:
        while self._names.setdefault(name, value) is not value:
            name += "_"
        return name

    def _import(self, module: str, value: Any, wanted: str | None = None) -> str:
        own = value.__name__
        name = self._free_name(wanted or own, value)
        self._imported.setdefault(module, set()).add(own if name == own else f"{own} as {name}")
        if isinstance(value, type):
            self._modules.update(f"import {each}" for each in _switches(value))
        return name

    def _module(self, module: ModuleType, short: str) -> str:
        name = self._free_name(short, module)
        alias = "" if name == module.__name__ else f" as {name}"
        self._modules.add(f"import {module.__name__}{alias}")
        return name

    def _bring(self, name: str, definition: CellSource, user: str) -> None:
        """This gives a name the meaning that it has for one of the student's definitions."""
        with self._within(f"{user} > {name}", is_cloned=False):
            if name not in definition.scope:
                self.refuse("that name is not defined.", "Run the cell that defines it.")
            value = definition.scope[name]
            if isinstance(value, ModuleType):
                if not is_from_library(value.__name__):
                    fix = f"Import what you use by name, as in: from {value.__name__} import ..."
                    self.refuse("it is a module that is not installed.", fix)
                self._modules.update(_submodule_imports(name, value, definition.source))
            if name in self._names and difference(self._names[name], value) is None:
                return
            if name in self._names:
                self._claim(name, value)
            if isinstance(value, ModuleType):
                self._module(value, name)
            elif (module := _public_module(value)) and module != "builtins":
                self._import(module, value, name)
            elif (written := self.expression(value)) != name:
                self._claim(name, value)
                self._definitions.append(laid_out(after(f"{name} = ", written)))
                self.copied.append(name)


def vars_of(value: Any) -> dict[str, Any]:
    return dict(getattr(value, "__dict__", {}))


def is_fitted(estimator: Any) -> bool:
    """A step that has nothing to learn passes scikit-learn's own test, and does not count here."""
    learnt = [name for name in vars_of(estimator) if name.endswith("_") and name[:2] != "__"]
    if learnt or type(estimator).__module__.partition(".")[0] in ("sklearn", "imblearn"):
        steps = (step for _, step in getattr(estimator, "steps", ()))
        return bool(learnt) or any(map(is_fitted, steps))
    if not hasattr(estimator, "__sklearn_is_fitted__"):
        return False
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _requested_metadata(estimator: Any) -> list[str]:
    """These were asked for with a method such as `set_fit_request`."""
    methods = vars_of(getattr(estimator, "_metadata_request", None)).values()
    requests = (getattr(method, "requests", {}) for method in methods)
    return [name for own in requests for name, wanted in own.items() if _is_wanted(wanted)]


def _is_wanted(request: Any) -> bool:
    return request is True or (isinstance(request, str) and request.isidentifier())


def _public_module(value: Any) -> str | None:
    """This is the shortest path under which a library offers the function or class."""
    name, home = getattr(value, "__name__", None), getattr(value, "__module__", None)
    if not (callable(value) and isinstance(name, str)):
        return None
    places = ["numpy", "scipy.special"]
    if isinstance(home, str) and is_from_library(home):
        parts = home.split(".")
        places = [".".join(parts[:depth]) for depth in range(1, len(parts) + 1)] + places
    return next((p for p in places if vars_of(sys.modules.get(p)).get(name) is value), None)


def _switches(own_class: type) -> list[str]:
    """scikit-learn offers its experimental classes only after such an import."""
    switch = {
        "sklearn.impute._iterative": "enable_iterative_imputer",
        "sklearn.model_selection._search_successive_halving": "enable_halving_search_cv",
    }.get(own_class.__module__)
    return [f"sklearn.experimental.{switch}"] if switch else []


def _submodule_imports(name: str, module: ModuleType, source: str) -> Iterator[str]:
    """After `import scipy.stats`, the code knows only the name `scipy`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and name == module.__name__:
            path = ast.unparse(node)
            if path.startswith(f"{name}.") and path in sys.modules:
                yield f"import {path}"
