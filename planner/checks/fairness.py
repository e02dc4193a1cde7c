"""These checks find baselines that lack the chances of the candidate, or are weak by a slip."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from planner.catalogue.restating import bare_model
from planner.catalogue.table import STEPS
from planner.checks.context import DataContext, PlanContext, sample_of
from planner.checks.cost import MOST_FITS
from planner.checks.words import is_unspaced, sample_text, whole_word_pattern
from planner.core.findings import Finding, blocking, note, warning
from planner.core.patterns import expand
from planner.core.words import counted
from planner.learners.learner import Learner
from planner.plan.model_schema import Model, Step

UNEQUAL = 1.25
"""Grids of 8 and 9 settings are as equal as grids can be made."""

_STRONG = "baselines.strong"

_SAMPLE_TEXTS = 500


def budgets(context: PlanContext) -> Iterator[Finding]:
    hypothesis = context.hypothesis
    if not (hypothesis.candidate.learns_from_features and hypothesis.strong.learns_from_features):
        return  # It is fixed, so there is no search to match.
    if not (hypothesis.candidate.fitted_here and hypothesis.strong.fitted_here):
        message = "A model trained elsewhere has a search budget that cannot be compared here."
        fix = "State its search in its description, and give both models the same."
        field = _STRONG if hypothesis.candidate.fitted_here else "candidate"
        yield note("fairness.budget_unknown", field, message, fix)
        return
    ours, theirs = hypothesis.candidate.budget, hypothesis.strong.budget
    if max(ours, theirs) > MOST_FITS:
        return  # The limit on fits refuses it.
    if ours > 1 and theirs == 1:
        message = (
            f"The candidate tries {ours:,} settings and the strong baseline is not tuned, "
            "so a gain may come from tuning alone."
        )
        fix = f"Give {_STRONG} a tune with {ours:,} settings."
        yield warning("fairness.untuned_baseline", _STRONG, message, fix)
    elif max(ours, theirs) > UNEQUAL * min(ours, theirs):
        message = (
            f"The candidate tries {counted(ours, 'setting')} and the strong baseline "
            f"{theirs:,}, which favours the {'candidate' if ours > theirs else 'baseline'}."
        )
        fix = "Give both the same number, by their grids or with search: {budget: N}."
        yield warning("fairness.unequal_budgets", f"{_STRONG}.tune", message, fix)


def same_model(context: PlanContext) -> Iterator[Finding]:
    hypothesis = context.hypothesis
    candidate, strong = (bare_model(m.model, hypothesis.problem()) for m in hypothesis.learners[:2])
    if not candidate.external and _substance(candidate) == _substance(strong):
        message = "The candidate and the strong baseline are the same model, so no gain can exist."
        fix = "Make them differ in what the question asks about."
        yield warning("fairness.same_model", "candidate", message, fix)


def _substance(model: Model) -> str:
    # As text, because `max_features: 1` and `1.0` are different forests.
    keys = {"steps", "code", "tune", "search", "column", "threshold", "call", "outputs"}
    stated = model.model_dump(include=keys)
    return repr((stated, sorted(model.features or ()), list(map(_substance, model.families()))))


def cheaper_constant(context: DataContext) -> Iterator[Finding]:
    costs, classes = context.primary.options.costs, context.dataset.classes
    if not costs:
        return
    shares = context.class_counts / context.class_counts.sum()
    always = shares @ np.array(costs)
    planned = {
        "always_positive": always[-1],
        "always_negative": always[0],
        "stratified": always @ shares,
        "uniform": always.mean(),
    }.get(context.hypothesis.trivial_strategy, always[shares.argmax()])
    best = int(always.argmin())
    if always[best] < 0.99 * planned:
        message = (
            f'Always answering "{classes[best]}" costs {always[best]:.3g} a row, and the trivial '
            f"baseline {planned:.3g}. A model can beat it and still be worse than no model."
        )
        fix = "Compare the candidate's cost with that figure."
        if context.dataset.kind.is_binary:
            fix = f"Set baselines.trivial to {('always_negative', 'always_positive')[best]}."
        yield warning("fairness.costly_trivial", "baselines.trivial", message, fix)


def broken_words(context: DataContext) -> Iterator[Finding]:
    """A model that counts words learns little where the default pattern does not find them."""
    for learner in context.hypothesis.stated:
        own = learner.features(context.features)
        for index, step in enumerate(learner.steps):
            if not _splits_by_default(learner, step):
                continue
            columns = [name for name in expand(step.columns or own, own) if name in context.texts]
            field = f"{learner.field}.steps.{index}"
            for found in filter(
                None, (_of_column(context, name, learner, step) for name in columns)
            ):
                yield replace(found, field=field, blocks=not learner.is_secondary)
                break


def _splits_by_default(learner: Learner, step: Step) -> bool:
    if STEPS[step.name].kind != "text" or step.parameters.get("analyzer", "word") != "word":
        return False
    tuned = {f"{step.label}.analyzer", f"{step.label}.token_pattern"} & learner.model.tune.keys()
    return not tuned and "token_pattern" not in step.parameters


def _of_column(context: DataContext, name: str, learner: Learner, step: Step) -> Finding | None:
    spread = context.sample[sample_of(len(context.sample), _SAMPLE_TEXTS)]
    text = sample_text(context.columns[name][spread])
    if is_unspaced(text):
        message = (
            f'"{name}" has no spaces between its words, so {learner.name} takes whole phrases '
            "for words and can learn little."
        )
        fix = f"Give {step.label} the parameters analyzer: char and ngram_range: [1, 2]."
        return blocking("fairness.unspaced_text", "", message, fix)
    if pattern := whole_word_pattern(text):
        message = (
            f'{learner.name} would lose many words of "{name}". The default token_pattern cuts a '
            "word at each vowel sign or separate accent, and drops words of one character."
        )
        fix = f"Give {step.label} the parameter token_pattern: '{pattern}'"
        return blocking("fairness.cut_words", "", message, fix)
    return None
