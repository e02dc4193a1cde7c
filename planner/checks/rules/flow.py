"""This rule follows the columns through a model's steps, to find input that a step cannot take."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from planner.catalogue.layout import Lane, lay_out, works_on_columns
from planner.catalogue.recipe import Operation, operations
from planner.catalogue.settings import examples
from planner.catalogue.steps import Problem, make_estimator
from planner.catalogue.table import STEPS
from planner.core.descriptions import ColumnKind
from planner.core.findings import Finding, blocking, error, warning
from planner.core.words import quoted_list
from planner.learners.learner import Learner
from planner.plan.model_schema import Model

_CENTRING_SWITCHES = ("with_mean", "with_centering", "alternate_sign", "standardize")
_KEEP_SIGNS = ("max_abs_scaler", "normalizer", "polynomial", "variance_threshold", "rfe")
_COLUMN_KINDS = {
    "text": ("text", "category"),
    "dates": ("date",),
    "embed": ("text", "category", "file"),
    "pixels": ("file",),
}


@dataclass(frozen=True)
class _Stream:
    """A stream describes the columns that arrive at a step."""

    unencoded: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    centred_by: str = ""
    has_numbers: bool = True


def step_field(learner: Learner, position: int) -> str:
    return learner.field if learner.role == "ablation" else f"{learner.field}.steps.{position}"


def variants(model: Model, position: int, problem: Problem) -> list[Operation]:
    """The step takes each tuned value in turn, with its other tuned parameters at their first."""
    step = (model.steps or ())[position]
    own = {k: examples(v) for k, v in model.tune.items() if k.partition(".")[0] == step.label}
    first = {key: values[0] for key, values in own.items()}
    tried = [first, *(first | {key: value} for key, values in own.items() for value in values[1:])]
    return [operations([step], setting, problem)[0] for setting in tried]


@dataclass(frozen=True)
class Flow:
    learner: Learner
    model: Model
    problem: Problem
    kinds: Mapping[str, ColumnKind]
    features: Sequence[str]
    with_missing: Collection[str] = ()

    def findings(self) -> list[Finding]:
        steps = self.model.steps or ()
        layout = lay_out(steps, self.kinds, self.features)
        found = list(self._idle_steps(layout.lanes))
        ends = []
        for lane in layout.lanes:
            found += self._opening(lane, layout.lanes)
            stream = _Stream(
                tuple(name for name in lane.columns if self.kinds[name] != "number"),
                tuple(name for name in lane.columns if name in self.with_missing),
                has_numbers=any(self.kinds[name] == "number" for name in lane.columns),
            )
            ends.append(self._follow(lane.positions, stream, found))
        joined = _Stream(
            tuple(name for end in ends for name in end.unencoded),
            tuple(name for end in ends for name in end.gaps),
            max((end.centred_by for end in ends), default=""),
        )
        self._follow(layout.joint, joined, found)
        return found

    def _idle_steps(self, lanes: Sequence[Lane]) -> Iterator[Finding]:
        working = {position for lane in lanes for position in lane.positions}
        for position, step in enumerate(self.model.steps or ()):
            idle = works_on_columns(step) and position not in working
            if idle and self.learner.role != "ablation" and step.name != "tabular":
                yield error(
                    "model.no_columns",
                    step_field(self.learner, position),
                    f'"{step.label}" finds no feature of its kind to work on.',
                    "List the column of paths under data.file_columns, or use data.folder."
                    if step.name == "pixels"
                    else f"Name its columns, as in {step.name}: {{columns: [NAME]}}, or remove it.",
                )

    def _opening(self, lane: Lane, lanes: Sequence[Lane]) -> Iterator[Finding]:
        if not lane.positions:
            return
        step = (self.model.steps or ())[lane.positions[0]]
        kind, field = STEPS[step.name].kind, step_field(self.learner, lane.positions[0])
        takes = _COLUMN_KINDS.get(kind)
        if takes and (wrong := [c for c in lane.columns if self.kinds[c] not in takes]):
            message = f'"{step.label}" takes {takes[0]} columns, but is given {quoted_list(wrong)}.'
            yield error("model.column_kind", field, message, "Correct its columns.")
        unique = [name for name in lane.columns if self.kinds[name] == "text"]
        if unique and kind in ("tabular", "encoder") and self.learner.role != "ablation":
            # With nothing else to learn from, the model is no better than a trivial one.
            blind = not self.learner.is_secondary and len(unique) == len(self.features)
            grade = blocking if blind and len(lanes) == 1 else warning
            yield grade(
                "model.text_as_categories",
                field,
                f'"{step.label}" treats each distinct text in {quoted_list(unique)} as a '
                "category, which says nothing about a new one.",
                "Add tfidf, or leave the column out.",
            )
        earlier = {name for other in lanes[: lanes.index(lane)] for name in other.columns}
        twice = [name for name in lane.columns if name in earlier]
        if twice and kind in ("imputer", "transformer") and self.learner.role != "ablation":
            yield warning(
                "model.column_twice",
                field,
                f'"{step.label}" works beside an earlier step on {quoted_list(twice)}, not after '
                "it, so the model gets both versions.",
                "Give both steps the same columns to chain them.",
            )

    def _follow(self, positions: Sequence[int], stream: _Stream, found: list[Finding]) -> _Stream:
        for position in positions:
            each = variants(self.model, position, self.problem)
            faults = [self._refusal(step, stream, position) for step in each]
            # A fault under some settings only is left to the search, which lists it.
            if all(faults) and faults[0]:
                found.append(faults[0])
                stream = _Stream()
            stream = _after(each, stream)
        return stream

    def _refusal(self, step: Operation, stream: _Stream, position: int) -> Finding | None:
        from sklearn.utils import get_tags

        entry, field = STEPS[step.name], step_field(self.learner, position)
        where = f'"{step.label}" of {self.learner.name}'
        dates = [name for name in stream.unencoded if self.kinds[name] == "date"]
        # An ablation may take date_parts away, to show what it adds.
        if dates and entry.kind in ("tabular", "encoder") and self.learner.role != "ablation":
            return error(
                "model.dates_as_categories",
                field,
                f"{where} would make each date in {quoted_list(dates)} a category, which says "
                "nothing about a new one.",
                "Give the column to date_parts, or leave it out (data.exclude). If each date is a "
                "category, list the column under data.categorical.",
            )
        files = [name for name in stream.unencoded if self.kinds[name] == "file"]
        if files and entry.kind not in _COLUMN_KINDS:
            message = f"{where} cannot take the files in {quoted_list(files)}."
            fix = "Start the steps with embed or pixels, or leave the column out."
            return error("model.needs_numbers", field, message, fix)
        if entry.kind in ("tabular", "encoder", *_COLUMN_KINDS):
            return None
        fills_labels = step.parameters.get("strategy") in ("most_frequent", "constant")
        in_lane = entry.kind == "imputer" and (self.model.steps or ())[position].columns
        if stream.unencoded and not (in_lane and fills_labels):
            return error(
                "model.needs_numbers",
                field,
                f"{where} takes only numbers, but is given {quoted_list(stream.unencoded)}.",
                "Start the steps with tabular for categories, tfidf for text or date_parts for "
                "dates, or leave the column out.",
            )
        if stream.gaps and entry.kind != "imputer":
            estimator = make_estimator(step.name, step.parameters, self.problem)
            if not get_tags(estimator).input_tags.allow_nan:
                dated = any(self.kinds[name] == "date" for name in stream.gaps)
                return error(
                    "model.missing_values",
                    field,
                    f"{where} cannot take the missing values in {quoted_list(stream.gaps)}.",
                    "Put impute before it." if dated else "Put tabular or impute before it.",
                )
        if stream.centred_by and (entry.counts_only or step.parameters.get("score_func") == "chi2"):
            return error(
                "model.negative_values",
                field,
                f'{where} cannot take the negative values that "{stream.centred_by}" gives.',
                "Put min_max_scaler: {clip: true} between them, or use one_hot, counts or tfidf.",
            )
        return None


def _after(each: Sequence[Operation], stream: _Stream) -> _Stream:
    step, entry = each[0], STEPS[each[0].name]
    if entry.kind == "imputer":
        return replace(stream, gaps=())
    switched_off = any(o.parameters.get(k) is False for o in each for k in _CENTRING_SWITCHES)
    only_categories = entry.kind == "tabular" and not stream.has_numbers
    keeps_signs = step.name in _KEEP_SIGNS or "select" in step.name or entry.kind == "sampler"
    centred_by = stream.centred_by if keeps_signs else ""
    if entry.centres and not switched_off and not only_categories:
        centred_by = step.label
    gaps = () if entry.kind in ("tabular", "text", "encoder", "embed") else stream.gaps
    return _Stream(gaps=gaps, centred_by=centred_by)
