"""This module lists every check and runs them.

None of them scores a model on evaluation rows, or imports a student's code.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from planner.checks import (
    censoring,
    combinations,
    cost,
    decisions,
    dependence,
    fairness,
    feasibility,
    forecasts,
    gap,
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
    tag_counts,
    target_leakage,
    words,
)
from planner.checks.context import DataContext, PlanContext
from planner.core.findings import Finding
from planner.core.folds import Folds
from planner.core.predictions import Observations
from planner.core.words import listed
from planner.data.dataset import Dataset
from planner.experiment.hypothesis import Hypothesis

_MOST_SAID = 3


@dataclass(frozen=True)
class Check:
    find: Callable[[Any], Iterable[Finding]]
    needs: Literal["plan", "data", "classes", "training", "clock"] = "data"
    """A check that needs the clock also needs the data, and its findings never enter a lock."""
    reads: Literal["whole", "each", "dependence", "one"] = "whole"
    """It gets a wide target whole, each of its aspects in turn, or the one that stands for all."""
    task: str | None = None
    """A check that belongs to one kind of target runs for this `data.task` alone."""

    def run(self, context: PlanContext) -> Iterable[Finding]:
        kind = context.hypothesis.task.kind
        if self.task not in (None, kind.task) or self.find.__name__ in kind.skipped_checks:
            return []
        if self.reads == "whole" or not (kind.is_wide and isinstance(context, DataContext)):
            return self.find(context)
        kind, labels = context.dataset.kind, context.dataset.target
        if self.reads == "one":
            return self.find(context.under(kind.as_one(labels)))
        aspects = kind.aspects(labels) if self.reads == "each" else kind.for_dependence(labels)
        return _joined({each.name: list(self.find(context.under(each))) for each in aspects})


def _joined(by_aspect: Mapping[str, list[Finding]]) -> Iterator[Finding]:
    """Each code gets one finding, which names the aspects unless it is the same for all."""
    by_code: dict[str, dict[Finding, list[str]]] = {}
    for name, findings in by_aspect.items():
        for finding in findings:
            by_code.setdefault(finding.code, {}).setdefault(finding, []).append(name)
    for distinct in by_code.values():
        gravest = sorted(distinct, key=lambda finding: not finding.blocks)
        said = []
        for finding in gravest[:_MOST_SAID]:
            names = distinct[finding]
            of_all = len(names) == len(by_aspect)
            said.append(finding.message if of_all else f"For {listed(names)}: {finding.message}")
        if rest := [name for finding in gravest[_MOST_SAID:] for name in distinct[finding]]:
            said.append(f"The like holds for {listed(rest)}.")
        yield replace(gravest[0], message=" ".join(said))


CHECKS = (
    Check(missing_codes.missing_codes),
    Check(censoring.ignored_censoring, "training"),
    Check(censoring.reversed_event, "plan", task="survival"),
    Check(new_categories.padded_codes),
    Check(new_categories.coded_otherwise, "training"),
    Check(given_parts.swapped_files, "plan"),
    Check(metric_fit.rare_classes, "classes"),
    Check(tag_counts.doubtful_tags, task="multilabel"),
    Check(tag_counts.forgotten_tags, task="multilabel"),
    Check(tag_counts.untagged_rows, task="multilabel"),
    Check(tag_counts.rare_tags, task="multilabel"),
    Check(decisions.one_sided_rate, "plan"),
    Check(decisions.perfect_constant, "classes"),
    Check(decisions.unfitting_threshold, "classes"),
    Check(metric_fit.mape_near_zero),
    Check(metric_fit.top_k),
    Check(metric_fit.naive_forecast),
    Check(forecasts.recent_targets),
    Check(forecasts.naive_without_past),
    Check(images.images, reads="one"),
    Check(images.dim_images),
    Check(repeats.duplicates, "training", reads="one"),
    Check(repeats.contradictions, "training"),
    Check(repeats.near_duplicates, "training"),
    Check(given_parts.crossing_duplicates, reads="one"),
    Check(given_parts.crossing_groups, reads="one"),
    Check(given_parts.overlooked_split, "training", reads="one"),
    Check(target_leakage.single_features, reads="each"),
    Check(combinations.linear_combination, "training", reads="each"),
    Check(rolling.rolling_target, "training", reads="each"),
    Check(target_leakage.identifiers, "training", reads="each"),
    Check(target_leakage.empty_cells, "training", reads="each"),
    Check(combinations.outcome_flags, "training", reads="each"),
    Check(oversampling.oversampled_rows, "training", reads="one"),
    Check(dependence.related_rows, reads="dependence"),
    Check(dependence.group_column, "training", reads="one"),
    Check(fairness.budgets, "plan"),
    Check(fairness.same_model, "plan"),
    Check(fairness.cheaper_constant),
    Check(fairness.broken_words),
    Check(settings.idle_settings, "plan"),
    Check(settings.rejected_settings),
    Check(seeds.random_steps),
    Check(feasibility.thin_folds),
    Check(censoring.events, task="survival"),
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
    Check(gap.resolvable),
    Check(power.detectable_gain, "plan"),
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
            found += check.run(context)
    return found
