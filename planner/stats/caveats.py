"""A caveat is what a reader must know beside the result."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from planner.core.message import code_of, say
from planner.core.predictions import ModelPredictions
from planner.measures.measure import Measure
from planner.stats.comparisons import ResampleResult
from planner.stats.methods import method_under
from planner.stats.seeds import varying

FEW_GROUPS = 20
NEAR_ZERO = 0.05
"""A target below this share of the median size is near zero for MAPE."""


def subject_of(caveat: str) -> Literal["test", "slices", "result"]:
    """A caveat that always comes with its method is said there, and not beside the verdict."""
    if code_of(caveat) == "caveat.approximate":
        return "test"
    return "slices" if code_of(caveat) == "caveat.slices" else "result"


def caveats(
    resampled: ResampleResult, test: str, metrics: list[Measure], *, has_floor: bool
) -> tuple[str, ...]:
    seen = resampled.observations
    models = [(resampled.models[key].name, made) for key, made in resampled.predictions.items()]
    return (
        *_of_the_design(resampled, test),
        *_of_the_seeds(resampled),
        *_of_the_metrics(resampled, metrics),
        *seen.kind.caveats(seen.truth, resampled.folds, models),
        *(_of_a_floor(resampled) if has_floor else ()),
    )


def _of_the_design(resampled: ResampleResult, test: str) -> Iterator[str]:
    method = method_under(resampled.resampling, test)
    if not resampled.resampling.tests:
        yield from resampled.resampling.caveats()
        return
    if method.on_folds and method.independent:
        yield say("caveat.independent_folds", test=method.label)
    elif method.on_folds and not method.estimates_overlap:
        yield say("caveat.approximate", test=method.label)
    yield from resampled.resampling.caveats()
    if copies := int((~resampled.counted).sum()):
        yield say("caveat.repeated_folds", folds=len(resampled.counted), copies=copies)
    if resampled.observations.groups is not None:
        groups = len(np.unique(resampled.observations.groups[resampled.folds.tested_rows]))
        if groups <= FEW_GROUPS:
            yield say("caveat.few_groups", groups=groups)
    if resampled.observations.slicings and method.on_folds:
        yield say("caveat.slices")
    if resampled.criterion.claim != "superiority":
        yield say("caveat.by_the_interval")


def _of_the_seeds(resampled: ResampleResult) -> Iterator[str]:
    for key, made in resampled.predictions.items():
        model = resampled.models[key]
        if model.seeds and model.role != "ablation" and _seeds_agree(made):
            yield say("caveat.seeds_agree", model=model.name, seeds=len(model.seeds))
    ranges = []
    for key in ("candidate", "strong"):
        model = resampled.models[key]
        for scores in varying([model.seeds], 0.0):
            low, high = float(scores.min()), float(scores.max())
            ranges.append(
                say("caveat.seed_range", low=low, high=high, seeds=len(scores), name=model.name)
            )
    if ranges:
        yield say("caveat.seeds_vary", ranges=ranges)


def _seeds_agree(made: ModelPredictions) -> bool:
    return all(fold[0].equals(other) for fold in made.by_fold for other in fold[1:])


def _of_the_metrics(resampled: ResampleResult, metrics: list[Measure]) -> Iterator[str]:
    if any(metric.base_name == "mape" for metric in metrics):
        sizes = np.abs(resampled.observations.truth[resampled.folds.tested_rows])
        if zeros := int((sizes == 0).sum()):
            yield say("caveat.mape_undefined", count=zeros)
        elif small := int((sizes < NEAR_ZERO * np.median(sizes)).sum()):
            yield say("caveat.mape_near_zero", count=small, share=NEAR_ZERO)
    for metric in metrics:
        if metric.base_name == "recall_at_k" and metric.options.queries is not None:
            tested = resampled.folds.tested_rows
            queries, found = (
                metric.options.queries[tested],
                resampled.observations.truth[tested] == 1,
            )
            if empty := len(np.setdiff1d(queries, queries[found])):
                yield say("caveat.no_positive", metric=metric.label, count=empty)
    wanted = list(dict.fromkeys(m.label for m in metrics if m.needs == "probability"))
    unfit = [
        resampled.models[key].name
        for key, made in resampled.predictions.items()
        if any(fold.scores is None or not fold.probabilistic for fold in made.first_seed)
    ]
    if wanted and unfit:
        yield say("caveat.no_probabilities", names=unfit, metrics=wanted)


def _of_a_floor(resampled: ResampleResult) -> Iterator[str]:
    """A gain over a model that flags nothing must not pass for an ordinary one."""
    for key in ("candidate", "strong"):
        folds = resampled.predictions[key].by_fold
        if silent := sum(not all(f.predicted.any() for f in fold) for fold in folds):
            name = resampled.models[key].name
            yield say("caveat.flags_nothing", model=name, silent=silent, folds=len(folds))
