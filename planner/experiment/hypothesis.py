"""A hypothesis is one question on one task, with all that decides its verdict."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from planner.catalogue.steps import Problem
from planner.core.descriptions import ModelRecord
from planner.core.deviations import EVERY_HALF, POST_HOC, Deviation
from planner.core.errors import PlanError
from planner.core.findings import error
from planner.core.folds import Codes, Folds, Rows
from planner.core.numbers import Scale
from planner.core.predictions import Observations, Predictions
from planner.core.rules import TODAY, Rules
from planner.core.verdict import Clause, ModelScores, Scores, SecondaryMetric, SliceResult, Verdict
from planner.data.task import Task
from planner.learners.learner import Inputs, Learner
from planner.learners.steps import named_encoders
from planner.learners.trivial import TrivialLearner
from planner.measures.measure import Measure, resolve
from planner.measures.own import OwnScores
from planner.measures.table import METRICS
from planner.plan.compare import major_values
from planner.plan.schema import ErrorReview, Floor, Metric, Selection, Success, Test
from planner.resampling.faults import UnworkableError
from planner.resampling.folds import Nesting
from planner.resampling.scheme import Resampling
from planner.stats.caveats import caveats
from planner.stats.clauses import strong_clause, trivial_clause, verdict_word
from planner.stats.comparisons import ResampleResult
from planner.stats.gap_clause import judge_gap
from planner.stats.many_models import ranking, secondary_comparisons
from planner.stats.methods import METHODS
from planner.stats.scoring import score_folds, score_model, score_seeds
from planner.stats.slice_clause import judge_slices
from planner.stats.slices import score_slices
from planner.targets import target_of

if TYPE_CHECKING:
    from planner.data.dataset import Dataset


@dataclass(frozen=True)
class Hypothesis:
    question: str
    seed: int
    task: Task
    resampling: Resampling
    learners: tuple[Learner, ...]
    """The order is candidate, strong baseline, trivial baseline, further baselines, ablations."""
    metric: Metric
    selection: Selection
    test: Test
    criterion: Success
    error_review: ErrorReview | None
    rules: Rules = TODAY
    """A study keeps the rules that it was first locked under."""
    post_hoc: frozenset[str] = frozenset()
    """These fields name the metrics, models and slices that were added after results."""

    def addable_parts(self) -> Iterator[tuple[str, object]]:
        """Give by field the parts that may be added post hoc. Each is known by its value."""
        yield from ((f"metric.secondary.{name}", name) for name in self.metric.secondary)
        yield from ((f"slices.{name}", ("slice", name)) for name in self.task.roles.slices)
        for learner in (learner for learner in self.learners if learner.is_secondary):
            model = major_values({"candidate": learner.model.model_dump()})
            yield learner.field, (learner.role, learner.dropped_features, model)

    def with_post_hoc(self, fields: Iterable[str]) -> "Hypothesis":
        added = frozenset(fields)
        named = (
            replace(m, name=m.name + POST_HOC) if m.field in added else m for m in self.learners
        )
        return replace(self, post_hoc=added, learners=tuple(named))

    @property
    def candidate(self) -> Learner:
        return self.learners[0]

    @property
    def strong(self) -> Learner:
        return self.learners[1]

    @property
    def trivial_strategy(self) -> str:
        """It is empty where the task has no target, and so no trivial baseline."""
        return next((m.strategy for m in self.learners if isinstance(m, TrivialLearner)), "")

    @property
    def stated(self) -> list[Learner]:
        """The plan writes these learners out, with a choice's families in its place."""
        return [part for learner in self.learners if learner.is_stated for part in learner.parts]

    def may_read(self, path: str) -> bool:
        """A model's code finds every archived file beside it, and an own metric every module."""
        listed = [entry for learner in self.stated for entry in learner.model.files or ()]
        listed += self.metric.files or ()
        return (
            any(True for learner in self.stated for _ in learner.entries())
            or bool(self.metric.code and path.endswith(".py"))
            or any(f"{path}/".startswith(f"{entry}/") for entry in listed)
        )

    @property
    def calls_per_item(self) -> int:
        """A judge rates every output, also those of a system that is not called."""
        samples = [(each.model.samples or 1, each.model.call) for each in self.learners]
        called = sum(count for count, call in samples if call)
        return called + (sum(count for count, _ in samples) if self.metric.judge else 0)

    @property
    def calls_untrained_code(self) -> bool:
        has_code = any(learner.model.code for learner in self.stated)
        return has_code and not self.resampling.trains and self.rules.calls_untrained_code

    @property
    def makes_calls(self) -> bool:
        """Then a run stores answers as they arrive."""
        return bool(self.calls_per_item) or self.calls_untrained_code

    def calls_with(self, path: str) -> bool:
        """Tell whether a function whose answers are stored lists this file, or its folder."""
        called = [each.model for each in self.stated if any(each.entries())]
        listed = [entry for model in called for entry in model.files or ()]
        listed += self.metric.files or ()
        return self.makes_calls and any(f"{path}/".startswith(f"{entry}/") for entry in listed)

    def encodes_with(self, model: str) -> bool:
        return any(each.model == model for m in self.stated for each in named_encoders(m))

    def learner(self, key: str) -> Learner:
        return next(learner for learner in self.learners if learner.key == key)

    def without_secondary_models(self) -> "Hypothesis":
        return replace(self, learners=tuple(m for m in self.learners if not m.is_secondary))

    def scored_keys(
        self, met_while_fitting: Iterable[Deviation], *, in_halves: bool = False
    ) -> set[str]:
        """Give every model's key, but for secondary models that these deviations list as failed.

        A model that failed only within a half still has its scores on the ordinary folds.
        """
        failed = {d.field for d in met_while_fitting if in_halves or d.planned != EVERY_HALF}
        return {m.key for m in self.learners if not (m.is_secondary and m.field in failed)}

    def plain_measure(self, classes: Sequence[str] | None, name: str | None = None) -> Measure:
        """Give the measure as its name defines it, whatever groups and amendments add to that."""
        tags = self.task.kind.has_tags
        return resolve(name or self.metric.primary, self.metric, classes, tags=tags)

    def measure(
        self, classes: Sequence[str] | None, name: str | None = None, groups: Codes | None = None
    ) -> Measure:
        """Give the primary measure, or the named one. To score rows, it needs their `groups`."""
        measure = self.plain_measure(classes, name)
        if self.ranks_within_groups:
            measure = measure.within(groups)
        is_late = f"metric.secondary.{name}" in self.post_hoc
        return replace(measure, label=measure.label + POST_HOC) if is_late else measure

    def scoring(self, observations: Observations, folds: Folds, name: str | None = None) -> Measure:
        """Give a measure that is ready for the outer test parts."""
        splits = (fold.split for fold in folds.outer)
        queries = observations.groups if observations.queries is None else observations.queries
        return self.measure(observations.classes, name, queries).on(
            splits, observations.truth, observations.times, observations.series
        )

    @property
    def ranks_within_groups(self) -> bool:
        """A top-k metric then takes the top rows of each group."""
        return self.rules.ranks_within_groups and self.resampling.group is not None

    def problem(self, classes: Sequence[str] = ()) -> Problem:
        kind = target_of(self.task.data.task, classes)
        return Problem(kind.estimators, self.seed, kind.predictor_classes, kind)

    def inputs(self, dataset: "Dataset") -> Inputs:
        types = None
        if self.rules.hands_over_types and any(each.model.code for each in self.stated):
            from planner.data.frame_types import frame_types

            types = frame_types(dataset, self.task.data)
        return Inputs(self.problem(dataset.classes), dataset.kinds, dataset.features, types=types)

    def model_records(self) -> dict[str, ModelRecord]:
        """Its learners must have passed the check."""
        return {learner.key: learner.record(self.problem()) for learner in self.learners}

    def libraries(self) -> set[str]:
        names = {name for learner in self.learners for name in learner.libraries(self.problem())}
        for metric in (self.metric.primary, *self.metric.secondary):
            counting = METRICS[metric].counting if metric in METRICS else None
            if counting and counting.library:
                names.add(counting.library)
        return names

    @property
    def inner_folds(self) -> int:
        """There are none where nothing is chosen."""
        chooses = self.selection.tunes_threshold or any(m.needs_inner_folds for m in self.learners)
        if not (chooses and self.resampling.trains):
            return 0
        return 1 if self.resampling.validation_key else self.selection.inner_folds

    def folds(self, dataset: "Dataset") -> Folds:
        if refusal := self.resampling.refusal():
            raise PlanError([refusal])
        nesting = self._nesting(dataset, self.task.divide(dataset).confirmatory)
        scope = "Without the development rows, " if self.task.development else ""
        return self._with_halves(nesting, nesting.folds(scope, "lower splits.development"))

    def _with_halves(self, nesting: Nesting, folds: Folds) -> Folds:
        if not self.pairs:
            return folds
        try:
            return replace(folds, halves=nesting.halves(self.pairs))
        except UnworkableError as problem:
            message = f"half_samples needs folds within halves of the rows, but {problem.fault}."
            fix = "Use test.method: corrected_t_strict, or get more data."
            if self.inner_folds and not self.without_secondary_models().inner_folds:
                fix = f"Only a further baseline needs inner folds, so try it untuned. {fix}"
            raise PlanError([error("test.no_halves", "test.method", message, fix)]) from None

    @property
    def pairs(self) -> int:
        """The test needs further folds within so many pairs of halves. Most tests need none."""
        needed = self.test.method == "half_samples" and not self.resampling.lies_in_halves
        return (self.test.pairs or 0) if needed and "half_samples" in self.resampling.tests else 0

    def exploration_folds(
        self, dataset: "Dataset", *, all_rows: bool, spared: Sequence[int] | Rows = ()
    ) -> Folds:
        """`spared` are rows that other hypotheses evaluate."""
        parts = self.task.divide(dataset)
        if all_rows and dataset.seal:
            message = "The test rows cannot be explored, since their labels are sealed."
            raise PlanError([error("data.seal", "data.seal", message, "Leave --all-rows out.")])
        if all_rows:
            nesting = self._nesting(dataset, parts.kept)
            return self._with_halves(nesting, nesting.folds())

        def free(rows: Rows) -> Rows:
            if len(left := rows[~np.isin(rows, spared)]):
                return left
            message = "Another hypothesis evaluates every row that this one could explore."
            fix = (
                "Set rows aside under splits.development, with one seed, in every hypothesis "
                "whose split is not given. "
                "With --all-rows every row is explored, and no later run on them is confirmatory."
            )
            raise PlanError([error("splits.no_development", "splits", message, fix)])

        nesting = self._nesting(dataset, parts.kept)
        if own := self.resampling.exploration(nesting.pool, self.selection.inner_folds):
            nesting = replace(nesting, resampling=own[0], pool=own[1].within(free(own[1].rows)))
            return nesting.folds("Without the test rows, ")
        if self.task.development is None:
            message = "The plan sets no rows aside to explore."
            fix = (
                "Add `development: 0.15` under splits. With --all-rows every row is explored, "
                "and no later run on them is confirmatory."
            )
            raise PlanError([error("splits.no_development", "splits", message, fix)])
        rows = free(parts.development)
        scope = f"On the {len(rows):,} development rows, "
        return self._nesting(dataset, rows).folds(scope, "raise splits.development")

    def _nesting(self, dataset: "Dataset", rows: Rows) -> Nesting:
        pool, known = self.task.pool(dataset, rows), METRICS.get(self.metric.primary)
        by_class = known is None or known.scope != "rows"
        return Nesting(self.resampling, pool, self.seed, self.inner_folds, by_class)

    def scale(self, verdict: Verdict) -> Scale:
        return Scale.of(self.criterion.limits, self.test.alpha, verdict.models, verdict.comparison)

    @property
    def late_models(self) -> set[str]:
        return {learner.key for learner in self.learners if learner.field in self.post_hoc}

    def _judge_slices(
        self, resampled: ResampleResult, scale: Scale
    ) -> tuple[tuple[SliceResult, ...], Clause | None]:
        """Those added post hoc are described, and widen no interval of the others."""

        def judged(criterion: Success, late: bool) -> tuple[tuple[SliceResult, ...], Clause | None]:
            every = resampled.observations.slicings
            some = tuple(s for s in every if (f"slices.{s.name}" in self.post_hoc) == late)
            part = replace(
                resampled,
                criterion=criterion,
                observations=replace(resampled.observations, slicings=some),
            )
            return judge_slices(criterion, resampled.metric, score_slices(part), scale, self.rules)

        registered, clause = judged(self.criterion, late=False)
        added, _ = judged(self.criterion.model_copy(update={"max_slice_drop": None}), late=True)
        labelled = (replace(s, label=s.label + POST_HOC, adjusted_interval=None) for s in added)
        return (*registered, *labelled), clause

    def _test_on(self, folds: Folds) -> str:
        """This is the plan's test, unless `explore` has made folds that do not suit it."""
        test = self.test.method or ""
        if METHODS[test].on_rows and len(folds.outer) > 1:
            return "corrected_t"  # A given split has no validation part.
        if self.pairs and not folds.halves:
            return "corrected_t"  # The few development rows are not halved.
        return test

    def judge(
        self,
        observations: Observations,
        folds: Folds,
        predictions: Predictions,
        features: Sequence[str] | None = None,
        own: OwnScores | None = None,
        halves: Predictions | None = None,
    ) -> Verdict:
        """This is a pure function. Without the data's `features`, adjusted R² is undefined.

        `halves` are the predictions on `folds.halves`.
        """
        each_fold = self.resampling.scores_each_fold

        def suited(metric: Measure, learner: Learner) -> Measure:
            if features is None:
                return metric
            return metric.with_options(features=len(learner.features(features)))

        def scores(metric: Measure, learner: Learner) -> Scores:
            if learner.key not in predictions:
                return Scores(None, None, (None,) * len(folds.outer))
            made = predictions[learner.key]
            return score_model(
                suited(metric, learner), observations.truth, made, each_fold=each_fold
            )

        primary = self.scoring(observations, folds).with_options(own=own)
        others = [
            self.scoring(observations, folds, name).with_options(own=own)
            for name in self.metric.secondary
        ]
        models: dict[str, ModelScores] = {}
        notes: list[str] = []
        for m in self.learners:
            made = predictions.get(m.key)
            seeds = (
                score_seeds(primary, observations.truth, made, each_fold=each_fold) if made else ()
            )
            models[m.key] = ModelScores(
                **vars(scores(primary, m)), name=m.name, role=m.role, seeds=seeds
            )
            notes += m.caveats(made.first_seed if made else ())
        test, alpha = self._test_on(folds), self.test.alpha
        half_scores = {}
        if test == "half_samples":
            in_halves = predictions if self.resampling.lies_in_halves else halves
            assert in_halves is not None
            for key, parts in in_halves.items():
                metric = suited(primary, self.learner(key))
                half_scores[key] = score_folds(metric, observations.truth, parts)
        design = self.resampling, self.test, self.criterion, self.seed, self.metric
        resampled = ResampleResult(
            *design,
            observations,
            folds,
            predictions,
            primary,
            models,
            rules=self.rules,
            half_scores=half_scores,
        )
        # Equivalence is two one-sided tests at alpha each.
        claim_alpha = 2 * alpha if self.criterion.claim == "equivalence" else alpha
        strong = resampled.compare("strong", test, claim_alpha)
        trivial = resampled.compare("trivial", test, alpha) if "trivial" in models else None
        corrected = None
        if METHODS[test].independent and len(folds.outer) > 1 and each_fold:
            corrected = resampled.compare("strong", "corrected_t", claim_alpha).comparison
        scale = Scale.of(self.criterion.limits, alpha, models, strong.comparison)
        slices, slice_clause = self._judge_slices(resampled, scale)
        gap, gap_clause = judge_gap(resampled)
        clauses = (
            *([trivial_clause(primary, trivial, scale)] if trivial else []),
            strong_clause(self.criterion, primary, strong, scale),
            *filter(None, (slice_clause, gap_clause)),
        )
        if scope := self.resampling.claim_scope:
            clauses = tuple(replace(c, rule=f"In {scope}: {c.rule}") for c in clauses)
        has_floor = isinstance(self.selection.threshold, Floor)
        return Verdict(
            verdict=verdict_word(clauses),
            metric=primary.name,
            metric_label=primary.label,
            higher_is_better=primary.higher_is_better,
            rows=len(folds.used_rows),
            models=models,
            comparison=strong.comparison,
            trivial_comparison=trivial.comparison if trivial else None,
            clauses=clauses,
            corrected_comparison=corrected,
            slices=slices,
            gap=gap,
            secondary_metrics=tuple(
                SecondaryMetric(
                    metric.name,
                    metric.label,
                    metric.higher_is_better,
                    uses_threshold=metric.needs == "label",
                    models={learner.key: scores(metric, learner) for learner in self.learners},
                )
                for metric in others
            ),
            secondary_comparisons=secondary_comparisons(resampled, test, self.late_models),
            ranking=ranking(resampled),
            notes=(
                *notes,
                *caveats(resampled, test, [primary, *others], has_floor=has_floor),
            ),
        )
