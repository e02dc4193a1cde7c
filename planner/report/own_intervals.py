"""Each model's own score gets an interval from the stored run."""

from planner.core.verdict import Scores
from planner.stats import own_scores
from planner.stats.own_scores import OwnInterval
from planner.trust.results import Result

METHOD_WORDS = {
    "corrected_t": "the fold scores' corrected variance (Nadeau and Bengio)",
    "wilson": "Wilson's score method",
    "bootstrap": "a bootstrap standard error over the test rows",
}


def scores_of(result: Result, model: str, metric: str | None = None) -> Scores:
    """The scores are those of the primary metric, unless a secondary one is named."""
    others = (each.models for each in result.verdict.secondary_metrics if each.metric == metric)
    return next(others, result.verdict.models)[model]


def own_interval(result: Result, model: str, metric: str | None = None) -> OwnInterval | None:
    hypothesis, scores = result.hypothesis, scores_of(result, model, metric)
    if scores.mean is None or not (result.single and hypothesis.resampling.scores_each_fold):
        return None
    observations, folds = result.single.observations, result.single.folds
    measure, made = (
        hypothesis.scoring(observations, folds, metric),
        result.single.predictions[model],
    )
    if len(made.by_fold) > 1:
        splits = [fold.split for fold in folds.outer]
        ratio = sum(len(s.test) for s in splits) / sum(len(s.train) for s in splits)
        found = own_scores.over_folds(measure, [s for s in scores.folds if s is not None], ratio)
    else:
        found = own_scores.over_rows(
            measure, observations, made.first_seed[0], scores.mean, hypothesis.seed
        )
    return found and own_scores.with_seeds(found, measure, observations, made, scores.mean)
