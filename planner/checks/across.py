"""These checks compare the hypotheses of a plan, and its data sets, with one another."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from planner.catalogue.restating import bare_model
from planner.core.findings import Finding, blocking, error, warning
from planner.core.numbers import stated
from planner.core.words import counted
from planner.data.dataset import Dataset
from planner.data.hashing import Hashes, cell_codes, combine
from planner.experiment.experiment import Experiment
from planner.experiment.hypothesis import Hypothesis
from planner.measures.table import METRICS
from planner.plan.data_schema import DESCRIPTIVE_KEYS
from planner.stats.methods import METHODS
from planner.stats.over_datasets import TESTS

_IN_THE_TARGETS_UNITS = ("mae", "mse", "rmse")
_SHARED_BY_CHANCE = 0.05
_IDENTIFYING = 0.9


def across_findings(experiment: Experiment, datasets: Mapping[str, Dataset]) -> Iterator[Finding]:
    if len(experiment.hypotheses) > 1:
        yield from _twins(experiment)
        yield from _shared_targets(experiment, datasets)
    if experiment.across == "separate" and len(experiment.family) > 1:
        message = (
            f"With {len(experiment.family)} hypotheses at full alpha each, the chance that one is "
            "supported by luck is higher than alpha."
        )
        fix = "Use bonferroni or in_order, unless each question is a study of its own."
        yield warning("test.separate", "test.across", message, fix)
    for name, hypothesis in experiment.hypotheses.items():
        if keys := experiment.datasets(name):
            read = {each: datasets[key] for each, key in keys.items() if key in datasets}
            found = [*_of_the_claim(hypothesis, len(keys)), *_shared_rows(read)]
            yield from map(experiment.scopes[name].finding, found)


def on_its_own(experiment: Experiment, key: str, advice: Iterable[Finding]) -> list[Finding]:
    """The advice is fitted to one evaluation of several.

    A cost says what it covers, and advice on a data set's own test is left out, since that test
    decides nothing.
    """
    is_dataset = experiment.scopes[key].dataset is not None
    if is_dataset:
        advice = (each for each in advice if not each.code.startswith(("power.", "design.")))
    if len(experiment.evaluations) == 1:
        return list(advice)
    covers = f" That is for one {'data set' if is_dataset else 'hypothesis'}."
    return [
        replace(each, message=each.message + covers) if each.code.startswith("cost.") else each
        for each in advice
    ]


def _shared_targets(experiment: Experiment, datasets: Mapping[str, Dataset]) -> Iterator[Finding]:
    for key, dataset in datasets.items():
        task = experiment[key].task
        others = (each.task for each in experiment.evaluations.values())
        alike = (other for other in others if other.source == task.source)
        targets = {name.casefold() for other in alike for name in other.roles.targets}
        for name in (name for name in dataset.features if name.casefold() in targets):
            message = f'The feature "{name}" is the target of another hypothesis.'
            fix = "If it is not known when the prediction is made, list it under data.exclude."
            # A column that data.features names was chosen, and did not slip in by default.
            grade = warning if name in (task.roles.features or ()) else blocking
            found = grade("hypotheses.target_as_feature", "data.exclude", message, fix)
            yield experiment.scopes[key].finding(found)


def _twins(experiment: Experiment) -> Iterator[Finding]:
    seen: dict[str, str] = {}
    for name in experiment.hypotheses:
        members = [experiment[key] for key in experiment.evaluations_of(name)]
        substance = repr([_substance(each) for each in members])
        if (earlier := seen.setdefault(substance, name)) != name:
            message = f'The hypothesis "{name}" asks the same as "{earlier}" in other words.'
            fix = "Give it the sections in which it differs, or remove it."
            yield error("hypotheses.same", f"hypotheses.{name}", message, fix)


def _substance(each: Hypothesis) -> object:
    """The result holds all that decides the verdict, so no names, reasons or secondary analyses."""
    unnamed = {"name": None, "description": None}
    models = [bare_model(m.model, each.problem()).model_copy(update=unnamed) for m in each.learners]
    return (
        each.task.data.model_dump(exclude={*DESCRIPTIVE_KEYS, "prior_exposure"}),
        each.metric.model_dump(exclude={"why", "secondary"}),
        (each.seed, each.resampling, each.selection, each.test.method, each.criterion),
        (
            models[:2],
            each.trivial_strategy,
            each.criterion.judges_slices and each.task.roles.slices,
        ),
    )


def _of_the_claim(hypothesis: Hypothesis, count: int) -> Iterator[Finding]:
    test, primary = hypothesis.test, hypothesis.metric.primary
    if test.method not in TESTS:
        message = f"test.method is {test.method}, which does not take data sets as its units."
        yield error("datasets.test", "test.method", message, f"Use {' or '.join(TESTS)}.")
    else:
        smallest = METHODS[test.method].smallest_p
        needed = next(n for n in range(2, 2000) if smallest(n) < test.alpha)
        if count < needed:
            message = (
                f"With {counted(count, 'data set')}, the {METHODS[test.method].label} cannot give "
                f"a p-value below alpha, which is {stated(test.alpha)}."
            )
            yield error(
                "datasets.too_few", "datasets", message, f"Use at least {needed} data sets."
            )
    if primary in _IN_THE_TARGETS_UNITS:
        message = (
            f"{METRICS[primary].label} is in each target's own units, so its gains on different "
            "data sets do not compare."
        )
        yield error("datasets.units", "metric.primary", message, "Use r2 or nrmse.")
    if hypothesis.criterion.judges_slices:
        field = "success.max_gap" if hypothesis.criterion.max_gap else "success.max_slice_drop"
        message = "A slice belongs to one data set, so it cannot decide a claim over many."
        yield error("datasets.slices", field, message, "Remove that clause.")


def _shared_rows(datasets: Mapping[str, Dataset]) -> Iterator[Finding]:
    @cache
    def row_hashes(name: str, columns: tuple[str, ...]) -> Hashes:
        return _row_hashes(datasets[name], columns)

    for earlier, later in combinations(datasets, 2):
        first, second = datasets[earlier], datasets[later]
        narrow, wide = sorted((tuple(each.table.columns) for each in (first, second)), key=len)
        # A column more or less makes no other rows.
        nested = set(narrow) < set(wide)
        hashes = {
            name: row_hashes(name, narrow if nested else tuple(datasets[name].table.columns))
            for name in (earlier, later)
        }
        shared = len(np.intersect1d(hashes[earlier], hashes[later], assume_unique=True))
        fewest = min(len(hashes[earlier]), len(hashes[later]))
        same_file = first.bytes_digest is not None and first.bytes_digest == second.bytes_digest
        # Where a table has few distinct rows, two samples share some by chance.
        telling = all(
            len(hashes[n]) >= _IDENTIFYING * len(datasets[n].table) for n in (earlier, later)
        )
        alike = len(first.table) == len(second.table) and shared == fewest
        if shared and (same_file or alike or (telling and shared > _SHARED_BY_CHANCE * fewest)):
            message = (
                f'The data sets "{earlier}" and "{later}" share {counted(shared, "row")}, so they '
                "are not two pieces of evidence."
            )
            yield error("datasets.shared_rows", f"datasets.{later}", message, "Keep one of them.")


def _row_hashes(dataset: Dataset, columns: Sequence[str]) -> Hashes:
    """The hashes do not depend on the names or the order of the columns."""
    rows = len(dataset.table)
    codes = np.sort([cell_codes(dataset, name) for name in columns], axis=0)
    by_cells = combine(codes, rows)
    if len(distinct := np.unique(by_cells)) >= _IDENTIFYING * rows:
        return distinct
    # Sorting a row's cells blurs tables of few values, whose columns then count in their order.
    return np.unique(combine((cell_codes(dataset, name) for name in columns), rows))
