"""Under `all_test`, a model's `code` may call a service, so it too goes through the caller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from planner.catalogue.recipe import CodeRecipe
from planner.core.folds import Rows
from planner.core.predictions import OutsideScores, Seed
from planner.execute import untrained
from planner.execute.call_worker import Function
from planner.execute.caller import Call, Caller
from planner.execute.job_data import FrameSource, JobData
from planner.execute.jobs import FitJob, ModelSpec
from planner.execute.nested_cv import NestedCV
from planner.learners.call import RETRIES
from planner.record.student_code import called_names, files_for, imported_modules
from planner.study.running.evaluation import Evaluation

_ONLY_COMPUTING = frozenset(
    (
        *("numpy", "pandas", "scipy", "sklearn", "statsmodels", "xgboost", "lightgbm", "catboost"),
        *("joblib", "pickle", "json", "csv", "pathlib", "os", "sys", "warnings", "__future__"),
        *("math", "statistics", "random", "re", "string", "unicodedata", "difflib", "datetime"),
        *("collections", "itertools", "functools", "operator", "typing", "dataclasses"),
        *("abc", "bisect", "copy", "decimal", "enum", "fractions", "hashlib", "heapq", "logging"),
        *("tqdm", "yaml", "matplotlib", "nltk", "textblob", "vaderSentiment", "PIL", "skimage"),
    )
)
_ACROSS_ROWS = frozenset(
    (
        *("mean", "median", "std", "var", "min", "max", "quantile", "percentile", "cut", "qcut"),
        *("nanmean", "nanmedian", "nanstd", "nanquantile", "nanpercentile", "zscore", "scale"),
        *("rank", "rankdata", "argsort", "sort_values", "nlargest", "nsmallest", "minmax_scale"),
        *("sort", "argpartition", "topk", "sum", "ptp", "average", "cummax", "pct_change", "ewm"),
        *("shift", "diff", "rolling", "cumsum", "ffill", "bfill", "groupby", "value_counts"),
        *("fit_transform", "fit_predict", "get_dummies", "factorize", "RandomState", "default_rng"),
    )
)
"""With these, a row's answer may depend on which other rows come with it."""


@dataclass(frozen=True, eq=False)
class UntrainedModel:
    """This is one model under one seed, with a call for each piece of the rows."""

    job: FitJob
    spec: ModelSpec
    seed: Seed
    function: Function
    calls: list[Call]

    def try_once(self, caller: Caller) -> None:
        """The output must also have the scores that the metric and the threshold need."""
        for call, output in caller.one_by_one(self.function, self.calls[:1]):
            scores = _scores(call.arguments[0].index.to_numpy(), [output])
            NestedCV(replace(self.spec, outside={None: scores}), self.job, self.job.labels)

    def scores(self, caller: Caller) -> OutsideScores:
        outputs = [answer.output for answer in caller.answers(self.function, self.calls)]
        return _scores(self.job.folds.tested_rows, outputs)


def untrained_models(
    evaluation: Evaluation, scratch: Path, *, stored: bool
) -> list[UntrainedModel]:
    """`scratch` takes the copies of the files that rows name."""
    job = evaluation.job()
    data, kind, models = JobData.of(job), job.problem.kind, []
    table = FrameSource(data.columns)
    for spec in job.models:
        if not (spec.recipes and isinstance(recipe := spec.recipes[0], CodeRecipe)):
            continue
        listed = evaluation.hypothesis.learner(spec.key).model.files or ()
        files = files_for(job.code, recipe.reference, listed)
        tested = job.folds.tested_rows
        at_once = only_computes(files) or looks_across_rows(files)
        pieces = [tested] if at_once else untrained.pieces_of(tested)
        for seed in spec.seeds or (None,):
            number = job.problem.seed if seed is None else seed
            function = Function(
                spec.name,
                spec.field,
                recipe.reference,
                files,
                retries=RETRIES,
                stored=stored,
                adapt=partial(untrained.predictor, recipe, number, kind, files),
                variant=ascii((recipe.features, recipe.types, number, kind.task, kind.classes)),
            )
            calls = []
            for rows in pieces:
                frame = table.frame(recipe.features, rows)
                content = frame.to_csv(lineterminator="\n")
                arguments = (data.for_student(frame, scratch),)
                calls.append(Call(arguments, number, f"the rows from {rows[0]} on", content))
            models.append(UntrainedModel(job, spec, seed, function, calls))
    return models


def only_computes(files: Mapping[str, bytes]) -> bool:
    """Such code costs little to repeat, and may cut at a median or draw at random, for which it
    needs all rows at once.
    """
    own = {part.removesuffix(".py") for path in files for part in PurePosixPath(path).parts}
    return {name.partition(".")[0] for name in imported_modules(files)} <= _ONLY_COMPUTING | own


def looks_across_rows(files: Mapping[str, bytes]) -> bool:
    """Pieces would change such code's answers, which is worse than repeating it after a stop."""
    imported = {name.rpartition(".")[2] for name in imported_modules(files)}
    called = called_names(files)
    return "sorted" in called or any(n in imported or f".{n}" in called for n in _ACROSS_ROWS)


def _scores(rows: Rows, outputs: Sequence[Any]) -> OutsideScores:
    return OutsideScores((untrained.joined(rows, outputs),))
