"""This module lists every check and runs them.

None of them scores a model on evaluation rows, or imports a student's code.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from planner.checks import (
    combinations,
    cost,
    decisions,
    dependence,
    fairness,
    feasibility,
    given_parts,
    images,
    metric_fit,
    missing_codes,
    mixed_up_scores,
    new_categories,
    oversampling,
    power,
    repeats,
    rolling,
    row_needs,
    seeds,
    settings,
    slice_sizes,
    supplied,
    target_leakage,
    words,
)
from planner.checks.context import DataContext, PlanContext
from planner.core.findings import Finding
from planner.core.folds import Folds
from planner.core.predictions import Observations
from planner.data.dataset import Dataset
from planner.experiment.hypothesis import Hypothesis


@dataclass(frozen=True)
class Check:
    find: Callable[[Any], Iterable[Finding]]
    needs: Literal["plan", "data", "classes", "training", "clock"] = "data"
    """A check that needs the clock also needs the data, and its findings never enter a lock."""


CHECKS = (
    Check(missing_codes.missing_codes),
    Check(new_categories.padded_codes),
    Check(new_categories.coded_otherwise, "training"),
    Check(given_parts.swapped_files, "plan"),
    Check(metric_fit.rare_classes, "classes"),
    Check(decisions.one_sided_rate, "plan"),
    Check(decisions.perfect_constant, "classes"),
    Check(decisions.unfitting_threshold, "classes"),
    Check(metric_fit.mape_near_zero),
    Check(metric_fit.top_k),
    Check(metric_fit.naive_forecast),
    Check(images.images),
    Check(images.dim_images),
    Check(repeats.duplicates, "training"),
    Check(repeats.contradictions, "training"),
    Check(repeats.near_duplicates, "training"),
    Check(given_parts.crossing_duplicates),
    Check(given_parts.crossing_groups),
    Check(given_parts.overlooked_split, "training"),
    Check(target_leakage.single_features),
    Check(combinations.linear_combination, "training"),
    Check(rolling.rolling_target, "training"),
    Check(target_leakage.identifiers, "training"),
    Check(target_leakage.empty_cells, "training"),
    Check(combinations.outcome_flags, "training"),
    Check(oversampling.oversampled_rows, "training"),
    Check(dependence.related_rows),
    Check(dependence.group_column, "training"),
    Check(fairness.budgets, "plan"),
    Check(fairness.same_model, "plan"),
    Check(fairness.cheaper_constant),
    Check(fairness.broken_words),
    Check(settings.idle_settings, "plan"),
    Check(settings.rejected_settings),
    Check(seeds.random_steps),
    Check(feasibility.thin_folds),
    Check(feasibility.few_groups),
    Check(feasibility.unscored_rows),
    Check(feasibility.missing_values),
    Check(row_needs.too_few_rows),
    Check(row_needs.too_small),
    Check(row_needs.too_small_for_further_baselines),
    Check(words.ties_at_the_cut),
    Check(new_categories.unseen_at_test),
    Check(supplied.answers),
    Check(mixed_up_scores.answer_columns),
    Check(supplied.tied_items),
    Check(feasibility.declarations, "plan"),
    Check(slice_sizes.sizes),
    Check(slice_sizes.all_exempt),
    Check(slice_sizes.clause_by_luck),
    Check(power.detectable_gain),
    Check(cost.fits, "plan"),
    Check(cost.duration, "clock"),
)


def run_checks(
    hypothesis: Hypothesis,
    dataset: Dataset | None,
    folds: Folds | None,
    observations: Observations | None,
    *,
    timed: bool,
) -> list[Finding]:
    """The data, folds and cases are None while the data is pending."""
    context, at_hand = PlanContext(hypothesis), {"plan"}
    if dataset is not None and folds is not None and observations is not None:
        context = DataContext(hypothesis, dataset, folds, observations)
        at_hand |= {"data", "clock"} if timed else {"data"}
        at_hand |= {"classes"} if hypothesis.task.kind.has_classes else set()
        at_hand |= {"training"} if hypothesis.resampling.trains else set()
    found: list[Finding] = []
    for check in CHECKS:
        refused = any(finding.severity == "error" for finding in found)
        if check.needs in at_hand and not (refused and check.needs == "clock"):
            found += check.find(context)
    return found
