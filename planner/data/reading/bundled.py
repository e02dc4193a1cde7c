"""Data that scikit-learn ships or generates. Nothing is downloaded."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from planner.core.descriptions import DataRecord
from planner.core.errors import PlanError
from planner.core.findings import error, suggest
from planner.data.hashing import codes_digest, number_codes
from planner.data.reading import limits
from planner.data.reading.grid import Grid, RawColumn, Request, refusal, stored_grid

BUILTIN = ("breast_cancer", "diabetes", "digits", "iris", "wine")
GENERATORS = (
    "make_blobs",
    "make_circles",
    "make_classification",
    "make_friedman1",
    "make_friedman2",
    "make_friedman3",
    "make_gaussian_quantiles",
    "make_hastie_10_2",
    "make_moons",
    "make_regression",
)
# These change what a generator returns from one table with one target.
_NOT_OFFERED = ("coef", "n_targets", "return_centers", "return_X_y")
_MOST_CLUSTERS = 10_000

_S5 = 8
_OLDER_SPELLINGS = {
    4.804: 4.803999999999999,
    5.247: 5.247000000000001,
    5.366: 5.3660000000000005,
    5.451: 5.4510000000000005,
}
"""scikit-learn 1.6 ships these values of the column s5 with other last digits."""


def builtin_grid(name: str, locked: DataRecord | None = None) -> Grid:
    if name not in BUILTIN:
        message = f'There is no built-in data set "{name}".'
        raise refusal("name.builtin", "data.builtin", message, suggest(name, BUILTIN))
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")()
    target = RawColumn("target", numbers=bunch.target.astype(np.float64))
    if "target_names" in bunch:
        target = RawColumn.of("target", [str(bunch.target_names[n]) for n in bunch.target])
    features = diabetes_features(locked) if name == "diabetes" else bunch.data
    return _grid(list(map(str, bunch.feature_names)), features, target, "builtin")


def generated_grid(name: str, parameters: Mapping[str, Any], seed: int) -> Grid:
    field = f"data.generate.{name}"
    if name not in GENERATORS:
        message = f'There is no generator "{name}".'
        raise refusal("name.generator", field, message, suggest(name, GENERATORS))
    from sklearn import datasets

    generator = getattr(datasets, name)
    signature = inspect.signature(generator).parameters
    defaults = {key: value.default for key, value in signature.items() if key not in _NOT_OFFERED}
    if unknown := [key for key in parameters if key not in defaults]:
        raise PlanError(
            error("name.parameter", f"{field}.{k}", f'{name} takes no "{k}".', suggest(k, defaults))
            for k in unknown
        )
    settings = defaults | dict(parameters)
    if settings["random_state"] is None:
        settings["random_state"] = seed
    if name in ("make_moons", "make_circles") and isinstance(settings["n_samples"], list):
        settings["n_samples"] = tuple(settings["n_samples"])
    _check_size(settings, field)
    try:
        features, answers = generator(**settings)
    except (ValueError, TypeError, IndexError, OverflowError) as problem:
        message = f"{name} refuses its parameters: {problem}"
        raise refusal("data.generator", field, message, "Correct them.") from None
    names = [f"x{n}" for n in range(features.shape[1])]
    target = RawColumn("target", numbers=answers.astype(np.float64))
    return _grid(names, features, target, "generated")


def _check_size(settings: Mapping[str, Any], field: str) -> None:
    def count(key: str, default: int = 1) -> int:
        given = settings.get(key)
        parts = given if isinstance(given, list | tuple) else [given]
        return sum(abs(part) for part in parts if isinstance(part, int)) or default

    clusters = count("n_classes") * count("n_clusters_per_class") * count("centers")
    limits.check_size(clusters, _MOST_CLUSTERS, "clusters", field)
    # Generators also draw square matrices over the informative features.
    rows = max(count("n_samples"), count("n_informative"), clusters)
    limits.check_cells(rows * (count("n_features", 10) + 1), field)


def _grid(names: list[str], features: NDArray[Any], target: RawColumn, source: str) -> Grid:
    pairs = zip(names, features.T, strict=True)
    columns = [RawColumn(name, numbers=np.array(values, np.float64)) for name, values in pairs]
    return stored_grid([*columns, target], len(features), Request(), format=source)


def diabetes_features(locked: DataRecord | None) -> NDArray[np.float64]:
    """These are the features of scikit-learn 1.9, unless `locked` was made from older spellings."""
    from sklearn.datasets import load_diabetes

    raw = np.ascontiguousarray(load_diabetes(scaled=False).data).round(4)
    older = raw.copy()
    older[:, _S5] = [_OLDER_SPELLINGS.get(value, value) for value in raw[:, _S5].tolist()]
    then = _scaled(older)
    digests = {column.digest for column in locked.columns} if locked else set()
    return then if codes_digest(number_codes(then[:, _S5])) in digests else _scaled(raw)


def _scaled(raw: NDArray[np.float64]) -> NDArray[np.float64]:
    scaled: NDArray[np.float64] = (raw - raw.mean(axis=0)) / raw.std(axis=0) / len(raw) ** 0.5
    return scaled
