"""A student's own estimator is fitted here. No shortcut applies, since nothing is known of it."""

import inspect
import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import FeatureUnion, Pipeline

from planner.catalogue.recipe import CodeRecipe
from planner.core.findings import suggest
from planner.core.folds import Rows, Split
from planner.core.target import Labels
from planner.execute.column_selectors import as_expected
from planner.execute.forecasting import without_later_rows
from planner.execute.ignored_settings import refuse_ignored
from planner.execute.isolation import noting_warnings, one_thread, seed_globals
from planner.execute.job_data import FrameSource, JobData
from planner.execute.outputs import UnusableModelError, read_output
from planner.execute.student_folder import StudentFolder
from planner.execute.student_imports import StudentImports
from planner.execute.torch_seeding import seeded_torch
from planner.execute.typed_model import TypedModel
from planner.execute.work import FitOutput


class StudentModels:
    """These are the models of one archive, whichever jobs use them."""

    def __init__(self, files: Mapping[str, bytes], scratch: Path) -> None:
        self._files, self._copy = files, StudentFolder(files, scratch)
        self._scratch = scratch
        self._entries: dict[str, StudentImports] = {}

    def fit(
        self, recipe: CodeRecipe, data: JobData, table: FrameSource, split: Split, kinds: set[str]
    ) -> FitOutput:
        """Fit and predict, and add the kinds of warning that the fit gave to `kinds`."""
        problem, (train, test) = data.problem, data.parts(split)

        def features(rows: Rows) -> Any:
            frame = data.for_student(table.frame(recipe.features, rows), self._scratch)
            return frame.iloc[:, 0].fillna("") if takes_texts(recipe, estimator) else frame

        def on_training_rows(part: slice) -> Labels:
            rows = train[part]
            return read_output(estimator, lambda: features(rows), len(rows), problem.kind).predicted

        def ask(model: Any, count: int) -> FitOutput:
            return read_output(model, lambda: features(test[:count]), count, problem.kind, trained)

        with self.built(recipe, problem.seed, kinds, as_it_is=not len(train)) as estimator:
            if data.refuses_ignored_settings:
                refuse_ignored(estimator.estimator if recipe.types else estimator, recipe.setting)
            trained = data.target[train]
            if len(train):
                estimator.fit(features(train), data.y(train))
                if fault := problem.kind.fault_of_model(estimator, trained, on_training_rows):
                    raise UnusableModelError(fault)
            if data.forecasts and data.times is not None:
                has_classes = problem.kind.has_classes
                return without_later_rows(estimator, ask, data.times[test], has_classes=has_classes)
            return ask(estimator, len(test))

    @contextmanager
    def built(
        self, recipe: CodeRecipe, seed: int, kinds: set[str], *, as_it_is: bool = False
    ) -> Iterator[Any]:
        """Give the estimator while the student's files are in force, unfitted unless `as_it_is`."""
        imports, build = self._builder(recipe.reference, seed)
        seed_globals(seed)
        with imports.in_force(), noting_warnings(kinds), one_thread(), seeded_torch(seed):
            estimator = typed_estimator(build, recipe, seed, self._files, as_it_is=as_it_is)
            # Anew, since `build` may have imported a library that has threads of its own.
            with one_thread():
                yield estimator

    @contextmanager
    def function(self, reference: str, seed: int) -> Iterator[Callable[..., Any]]:
        """The function must be called inside the block."""
        imports, function = self._builder(reference, seed)
        with imports.in_force(), one_thread(), seeded_torch(seed):
            yield function

    @contextmanager
    def calling(self, reference: str, seed: int) -> Iterator[Callable[..., Any]]:
        """Give any function of the student's, while their files are in force."""
        imports, function = self._builder(reference, seed)
        seed_globals(seed)
        with imports.in_force(), one_thread():
            yield function

    def in_force(self, reference: str) -> AbstractContextManager[None]:
        """Put the student's files in force for an estimator that was built earlier."""
        entry = posixpath.normpath(reference.rpartition(":")[0])
        return StudentImports(self._files, entry, self._copy).in_force()

    def plain(self, message: str) -> str:
        return self._copy.plain_paths(message)

    def whereabouts(self, fault: BaseException) -> str:
        return self._copy.whereabouts(fault)

    def _builder(self, reference: str, seed: int) -> tuple[StudentImports, Callable[..., Any]]:
        path, _, name = reference.rpartition(":")
        if (path := posixpath.normpath(path)) not in self._files:
            raise UnusableModelError(f"{path} is not among the study's archived files.")
        # Apart for each entry file and seed, so that no import depends on what ran before it.
        if (key := f"{path} {seed}") not in self._entries:
            self._entries[key] = StudentImports(self._files, path, self._copy)
        imports = self._entries[key]
        seed_globals(seed)
        with imports.in_force(), one_thread(), seeded_torch(seed):
            function = getattr(imports.entry(), name, None)
        if not callable(function):
            raise UnusableModelError(f'{path} has no function "{name}".')
        return imports, function


def typed_estimator(
    build: Callable[..., Any],
    recipe: CodeRecipe,
    seed: int,
    files: Mapping[str, bytes],
    *,
    as_it_is: bool,
) -> Any:
    # What one model sets with scikit-learn's `set_config` must not reach the next.
    with config_context() if recipe.types else nullcontext():
        estimator = estimator_of(build, recipe, seed, as_it_is=as_it_is)
        if recipe.types:
            own = {path: files[path] for path in recipe.types.sources if path in files}
            types = as_expected(recipe.types.columns, estimator, own)
            estimator = TypedModel(estimator, types, recipe.types.target)
    return estimator


def estimator_of(
    build: Callable[..., Any], recipe: CodeRecipe, seed: int, *, as_it_is: bool = False
) -> Any:
    """A tuned key is an argument of `build` if that has one so named, and else a parameter."""
    takes = inspect.signature(build).parameters
    setting = {key.replace(".", "__"): value for key, value in recipe.setting.items()}
    arguments = {}
    if recipe.types:
        arguments = {key: setting.pop(key) for key in list(setting) if key in takes}
    built = build(**({"seed": seed} if "seed" in takes else {}) | arguments)
    methods = ("predict",) if as_it_is else ("fit", "predict")
    # A stack of models may offer `predict` only once it is fitted, but its class has it.
    has_methods = all(hasattr(built, name) or hasattr(type(built), name) for name in methods)
    if isinstance(built, type) or not has_methods:
        raise UnusableModelError(
            f"{recipe.reference} returned {type(built).__name__}, "
            f"and not an estimator with {' and '.join(methods)}."
        )
    return built if as_it_is else _configured(built, setting, seed)


def _configured(built: Any, setting: dict[str, Any], seed: int) -> Any:
    # A copy, since `build` may return the same object, already fitted, every time.
    estimator = clone(built, safe=False)
    known = estimator.get_params() if hasattr(estimator, "get_params") else {}
    for key, value in setting.items():
        if isinstance(value, list) and isinstance(known.get(key), tuple):
            setting[key] = tuple(value)
    if setting:
        try:
            estimator.set_params(**clone(setting, safe=False))
        except (ValueError, AttributeError):
            if (unknown := next((key for key in setting if key not in known), None)) is None:
                raise
            raise UnusableModelError(
                f'The estimator has no parameter "{unknown}". {suggest(unknown, known)}'.strip()
            ) from None
    # A step that the setting replaced, as with "passthrough", has no parameters any more.
    now = estimator.get_params() if setting and known else known | setting
    if unset := [k for k in now if k.rpartition("__")[2] == "random_state" and now[k] is None]:
        estimator.set_params(**dict.fromkeys(unset, seed))
    return estimator


def takes_texts(recipe: CodeRecipe, estimator: Any) -> bool:
    return len(recipe.features) == 1 and _starts_with_vectoriser(estimator)


def _starts_with_vectoriser(estimator: Any) -> bool:
    """These take a sequence of texts, and would read a DataFrame as its column names."""
    if isinstance(estimator, Pipeline):
        return _starts_with_vectoriser(estimator.steps[0][1])
    if isinstance(estimator, FeatureUnion):
        return any(_starts_with_vectoriser(part) for _, part in estimator.transformer_list)
    if (inner := getattr(estimator, "estimator", None)) is not None:
        return _starts_with_vectoriser(inner)
    return isinstance(estimator, CountVectorizer | HashingVectorizer)
