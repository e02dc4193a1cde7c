"""This check finds supplied predictions that would be right if they were read another way.

A poor model is a result. These are far worse than chance, in a way that a slip in the export
explains: the other class's probability, columns in another order, or another scale.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats

from planner.checks.context import DataContext
from planner.core.findings import Finding, blocking
from planner.core.folds import Folds
from planner.core.predictions import FoldPrediction, ModelPredictions, Observations
from planner.core.survival import lead_over_chance
from planner.core.target import NO_ANSWER, Labels
from planner.core.words import listed

LEVEL = 0.001
"""This is about how often a model that only guesses is doubted."""
_FAR = 5
"""So many standard errors are no chance, even among a thousand tags."""
_MOST_CLASSES = 2_000


def answer_columns(context: DataContext) -> Iterator[Finding]:
    """A score on which low means ill, read the other way, is a baseline that anything beats."""
    hypothesis, observations = context.hypothesis, context.observations
    if not hypothesis.task.roles.target or context.dataset.seal:
        return
    for learner in (hypothesis.candidate, hypothesis.strong):
        given = context.dataset.answers.get(learner.field)
        if given is None or given.refusal(context.folds, with_inner=False):
            continue
        made = ModelPredictions.unseeded(given.on(context.folds, with_inner=False).test)
        if fault := mix_up(observations, context.folds, made):
            message = f'The answers of {learner.name} are in "{given.stated.column}". {fault}'
            fix = "Correct the column in the data, and keep it in the target's own terms."
            if observations.kind.wording.rises_with or given.scores is not None:
                rises_with = observations.kind.wording.rises_with or "data.positive"
                fix = f"Turn the column round in the data, so that it rises with {rises_with}."
            yield blocking("model.column_mixed_up", f"{learner.field}.column", message, fix)


def mix_up(observations: Observations, folds: Folds, made: ModelPredictions) -> str | None:
    """The result is a sentence on what looks wrong with the test predictions, under any seed."""
    find = _BY_TASK.get(observations.kind.task, _of_classes_or_numbers)
    for own in made.by_seed.values():
        # In the first repeat each row is tested once.
        first = [each for each, fold in zip(own, folds.outer, strict=False) if fold.repeat == 0]
        if said := find(observations, first):
            return said
    return None


def _of_classes_or_numbers(observations: Observations, made: list[FoldPrediction]) -> str | None:
    if observations.classes and made[0].scores is None:
        # An invalid label says nothing of the order of the classes.
        valid = [(each, each.predicted != NO_ANSWER) for each in made]
        made = [FoldPrediction(each.rows[kept], each.predicted[kept]) for each, kept in valid]
    truth = [observations.truth[each.rows] for each in made]
    answers = [[each.predicted for each in made]]
    scores = [each.scores for each in made if each.scores is not None]
    if not all(observations.kind.known(part).all() for part in truth):
        return _against_the_base_rate(observations, made) if observations.kind.is_binary else None
    if not observations.classes:
        return _on_another_scale(np.concatenate(truth), np.concatenate(answers[0]))
    if observations.kind.is_binary:
        found = (
            _reversed(observations.classes, truth, each) for each in (scores, *answers) if each
        )
        return next(filter(None, found), None)
    if scores:
        answers.append([each.argmax(axis=1) for each in scores])
    found = (
        _permuted(observations.classes, np.concatenate(truth), np.concatenate(a)) for a in answers
    )
    return next(filter(None, found), None)


def _of_risks(observations: Observations, made: list[FoldPrediction]) -> str | None:
    parts = [(observations.truth[each.rows], each.predicted) for each in made]
    if stats.norm.cdf(lead_over_chance(parts)) > LEVEL:
        return None
    return "They look reversed: they must be risks, but are higher for rows that last longer."


def _of_tags(observations: Observations, made: list[FoldPrediction]) -> str | None:
    """Each column of answers should follow its own tag better than the tags of other columns."""
    tags = observations.classes
    together, spread = np.zeros((2, len(tags), len(tags)))
    for fold in made:
        truth = observations.truth[fold.rows]
        ranks = stats.rankdata(fold.predicted if fold.scores is None else fold.scores, axis=0)
        together += (truth - truth.mean(axis=0)).T @ ranks
        spread += np.outer(truth.var(axis=0), ranks.var(axis=0)) * len(truth)
    # This is about standard normal for a column that knows nothing of a tag.
    follows = together / np.sqrt(np.where(spread > 0, spread, 1))
    _, best = optimize.linear_sum_assignment(follows, maximize=True)
    for cycle in _cycles(best):
        if (follows[cycle, best[cycle]] - follows[cycle, cycle]).mean() > _FAR:
            swaps = [f'those for "{tags[best[each]]}" fit "{tags[each]}"' for each in cycle]
            return f"They look permuted: {listed(swaps, 3)}."
    if np.diag(follows).min() < -_FAR:
        tag = tags[int(np.diag(follows).argmin())]
        return f'They look reversed: those for "{tag}" are higher on rows without that tag.'
    return None


_BY_TASK = {"multilabel": _of_tags, "survival": _of_risks}


def _reversed(classes: tuple[str, ...], truth: list[Labels], scores: list[Labels]) -> str | None:
    """Mann and Whitney's test runs within folds, since pooling pulls a ROC-AUC below chance."""
    ordered = pairs = variance = 0.0
    for labels, own in zip(truth, scores, strict=True):
        rows, positives = len(labels), int(labels.sum())
        if 0 < positives < rows:
            ranks = stats.rankdata(own)
            ordered += ranks[labels == 1].sum() - positives * (positives + 1) / 2
            pairs += positives * (rows - positives)
            variance += positives * (rows - positives) * ranks.var() / (rows - 1)
    if not variance or stats.norm.cdf((ordered - pairs / 2) / math.sqrt(variance)) > LEVEL:
        return None
    return (
        f'They look reversed: they are for "{classes[1]}", but rank its rows below those of '
        f'"{classes[0]}" far more often than chance would.'
    )


def _against_the_base_rate(observations: Observations, made: list[FoldPrediction]) -> str | None:
    """With sealed labels, only the share of each class in training can tell."""
    usual = float(observations.truth[observations.kind.known(observations.truth)].mean())
    flagged = np.concatenate([each.predicted for each in made])
    # Even a model that weighs both classes alike seldom gives the rare class to over half.
    rare = int(usual < 0.5)
    given = int((flagged == rare).sum())
    if min(usual, 1 - usual) > 0.35 or stats.binom.sf(given - 1, len(flagged), 0.55) > LEVEL:
        return None
    return (
        f'They look reversed: they give "{observations.classes[rare]}" to '
        f"{given / len(flagged):.0%} of the test rows, and it is {min(usual, 1 - usual):.0%} of "
        "the training rows."
    )


def _permuted(classes: tuple[str, ...], truth: Labels, answers: Labels) -> str | None:
    count = len(classes)
    if count > _MOST_CLASSES:
        return None
    table = np.bincount(truth * count + answers, minlength=count**2).reshape(count, count)
    recalls = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    # Of equally good readings, the one that leaves most classes as they are is taken.
    _, read_as = optimize.linear_sum_assignment(recalls + 1e-9 * np.eye(count), maximize=True)
    for cycle in _cycles(read_as):
        if _is_no_chance(table, cycle, read_as[cycle]):
            swaps = [f'"{classes[each]}" as "{classes[read_as[each]]}"' for each in cycle]
            return f"They look permuted: they give most rows of {listed(swaps, 3)}."
    return None


def _cycles(read_as: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """A cycle is a set of classes that have changed places among themselves."""
    seen = set()
    for start in range(len(read_as)):
        cycle, at = [], start
        while at not in seen:
            seen.add(at)
            cycle.append(at)
            at = int(read_as[at])
        if len(cycle) > 1:
            yield np.array(cycle)


def _is_no_chance(table: Labels, cycle: NDArray[np.intp], read_as: NDArray[np.intp]) -> bool:
    """A sign test compares the two readings, corrected for all the cycles of that length."""
    moved, kept = int(table[cycle, read_as].sum()), int(table[cycle, cycle].sum())
    rows, answers = table.sum(axis=1), table.sum(axis=0)
    # A model that favours one answer is right more often under some readings, whatever it knows.
    by_chance = float(rows[cycle] @ answers[read_as]), float(rows[cycle] @ answers[cycle])
    if not moved:
        return False
    share = max(0.5, by_chance[0] / sum(by_chance))
    log_cycles = math.log(math.perm(len(table), len(cycle))) - math.log(len(cycle))
    return bool(stats.binom.logsf(moved - 1, moved + kept, share) + log_cycles < math.log(LEVEL))


def _on_another_scale(truth: Labels, predicted: Labels) -> str | None:
    if len(truth) < 3 or not (np.ptp(truth) and np.ptp(predicted)):
        return None
    correlation, p = stats.pearsonr(truth, predicted)
    if p > LEVEL or abs(correlation) < 0.5:
        return None
    if correlation < 0:
        return "They look reversed: they fall as the target rises."
    if np.mean((truth - predicted) ** 2) > truth.var():
        return (
            "They look to be on another scale, such as logarithms or standard scores: they rise "
            "with the target, and still miss it by more than its mean would."
        )
    return None
