"""These rules ask whether a statistical test is sound for a plan's design."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from planner.checks.rules.metrics import Classes, has_many_classes
from planner.core.findings import Finding, error, suggest, warning
from planner.core.numbers import stated
from planner.core.spelling import TEST_ROUTES
from planner.experiment.hypothesis import Hypothesis
from planner.measures.measure import Measure
from planner.plan.default_tests import ON_SMALL_HALVES
from planner.resampling import SCHEMES
from planner.resampling.scheme import Resampling
from planner.stats.methods import METHODS, Method, method_under

_FIELD = "test.method"

CanHalve = Callable[[], bool]
"""It tells whether the rows allow `half_samples`. That takes time, so only advice asks."""


def of_test(
    hypothesis: Hypothesis, primary: Measure | None, classes: Classes, can_halve: CanHalve | None
) -> Iterator[Finding]:
    name, scheme = hypothesis.test.method or "", hypothesis.resampling

    def instead() -> str:
        return f"Use {_sound_test(scheme, can_halve)}"

    if name in ("friedman", "nemenyi"):
        message = f"{name} needs independent data sets, and folds share their rows."
        fix = f"{instead()}. With three or more models, the report shows mean ranks anyway."
        yield error("test.descriptive", _FIELD, message, fix)
    elif name not in METHODS:
        fix = suggest(name, METHODS, routes=TEST_ROUTES)
        yield error("name.test", _FIELD, f'There is no test "{name}".', fix)
    elif not scheme.tests:
        return  # It runs no test, and making the confirmatory folds refuses it.
    elif name == "permutation":
        message = "permutation tests a claim over several data sets, but the plan has one."
        yield error("test.wrong_scheme", _FIELD, message, f"{instead()}.")
    elif name not in scheme.tests:
        fitting = " or ".join(key for key, each in SCHEMES.items() if name in each.tests)
        message = f"{name} needs splits.scheme {fitting}, but the scheme is {scheme.scheme}."
        yield error("test.wrong_scheme", _FIELD, message, f"{instead()}, or change the scheme.")
    elif (method := method_under(scheme, name)).on_rows:
        yield from _on_rows(hypothesis, name, method, primary, classes)
    elif METHODS[name].independent:
        yield from _on_overlapping_folds(hypothesis, name, METHODS[name], instead())
    else:
        for finding in scheme.test_findings(name):
            yield replace(finding, fix=finding.fix or f"{instead()}.")


def _sound_test(scheme: Resampling, can_halve: CanHalve | None) -> str:
    """This test suits every metric, and keeps its level on these splits."""
    if not scheme.prefers_halves(independent_rows=scheme.group is None):
        return scheme.general_test
    if scheme.lies_in_halves or can_halve is None or can_halve():
        return "half_samples"
    return ON_SMALL_HALVES


def _on_rows(
    hypothesis: Hypothesis, name: str, method: Method, primary: Measure | None, classes: Classes
) -> Iterator[Finding]:
    if method.metric == "mean_score" and primary is not None and hypothesis.task.kind.has_items:
        if not primary.is_mean_of_items:
            message = f"{name} tests a mean over items, but {primary.label} is no such mean."
            yield error("test.wrong_metric", _FIELD, message, "Use bootstrap.")
    elif method.metric and primary is not None and primary.name != method.metric:
        message = f"{name} tests {method.metric} only, but the primary metric is {primary.name}."
        yield error("test.wrong_metric", _FIELD, message, "Use bootstrap.")
    elif method.metric == "roc_auc" and (has_many_classes(classes) or hypothesis.task.kind.is_wide):
        message = f"{name} compares two ROC curves, so it needs two classes."
        yield error("test.wrong_metric", _FIELD, message, "Use bootstrap.")
    if method.independent and (
        hypothesis.resampling.group or hypothesis.task.data.duplicates == "same_fold"
    ):
        cause = "splits.group" if hypothesis.resampling.group else "duplicates: same_fold"
        message = f"{name} assumes independent rows, but {cause} says that they come in groups."
        fix = "Use bootstrap, which resamples whole groups."
        yield error("test.grouped_rows", _FIELD, message, fix)
    if method.smallest_p(size := hypothesis.test.resamples) >= (alpha := hypothesis.test.alpha):
        cause = f"test.resamples at {size}"
        yield never_significant(method, size, alpha, cause, "Raise test.resamples or alpha.")


def _on_overlapping_folds(
    hypothesis: Hypothesis, name: str, method: Method, instead: str
) -> Iterator[Finding]:
    scheme, size = hypothesis.resampling, hypothesis.resampling.fold_count
    if (repeats := scheme.repeat_count) > 1:
        message = (
            f"{name} would count {repeats} repeats on the same rows as new evidence, "
            "and so find differences that do not exist."
        )
        yield error("test.repeated_folds", _FIELD, message, f"{instead}.")
    elif scheme.draws_parts and method.smallest_p(size) >= hypothesis.test.alpha:
        cause, fix = f"splits.folds at {size}", f"{instead}, or more folds."
        yield never_significant(method, size, hypothesis.test.alpha, cause, fix)
    else:
        message = (
            f"The {method.label} treats folds as independent although their training rows "
            "overlap, so it finds a difference more often than alpha says."
        )
        fix = f"{instead}. Otherwise the report shows the corrected test beside it."
        yield warning("test.uncorrected", _FIELD, message, fix)


def never_significant(method: Method, size: int, alpha: float, cause: str, fix: str) -> Finding:
    message = (
        f"With {cause}, the {method.label} cannot give a p-value below "
        f"{method.smallest_p(size):.3g}, and alpha is {stated(alpha)}."
    )
    return error("test.never_significant", _FIELD, message, fix)
