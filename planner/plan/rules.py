"""These rules span several keys. They bind drafts only, so a stored lock always opens."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PureWindowsPath

from planner.core.findings import Finding, error, missing_key, suggest
from planner.core.words import counted
from planner.plan.data_schema import Data, Slice
from planner.plan.item_rules import item_findings
from planner.plan.model_schema import Model
from planner.plan.schema import Floor, Plan
from planner.targets import KINDS

_KINDS = ("steps", "code", "external", "column", "choose_from")

_ABOUT_TARGETS = ("target", "positive", "order", "relabel")
_TASK_BY_KEY = {key: kind.task for kind in KINDS for key in kind.own_keys}


def findings(plan: Plan) -> list[Finding]:
    found = [*_data(plan), *_splits(plan), *_success(plan), *_lists(plan), *item_findings(plan)]
    if plan.data.kind.has_items:
        found += _files_of_items(plan)
    else:
        found += _ablations(plan)
        for field, model in plan.stated_models().items():
            # A key of items has a finding of its own.
            if not (model.call or model.outputs):
                found += [*_model(field, model), *_column(field, model, plan.data)]
        found += _training(plan)
    for name, slicing in plan.slices.items():
        found += _slice(f"slices.{name}", slicing)
    if plan.metric.code:
        found += code_reference("metric.code", plan.metric.code, "metrics.py:score")
    if plan.test.pairs and plan.splits.resampling().lies_in_halves:
        message = "test.pairs has no effect, since each repeat of split_half is a pair."
        found.append(_conflict("test.pairs", message, "Remove it, and set splits.repeats."))
    elif plan.test.pairs and plan.test.method != "half_samples":
        message = f"test.pairs has no effect on the test {plan.test.method}."
        found.append(_conflict("test.pairs", message, "Remove it, or use half_samples."))
    threshold = plan.selection.threshold
    if isinstance(threshold, Floor):
        found += _one_of("selection.threshold", threshold, *Floor.model_fields)
    return found


def _conflict(field: str, message: str, fix: str) -> Finding:
    return error("plan.conflict", field, message, fix)


def _one_of(field: str, section: object, *keys: str) -> Iterator[Finding]:
    given = [key for key in keys if getattr(section, key)]
    if len(given) != 1:
        found = " and ".join(given) if given else f"none of {', '.join(keys)}"
        yield _conflict(field, f"{field} has {found}.", f"Give exactly one of {', '.join(keys)}.")


def relative(field: str, path: str) -> Iterator[Finding]:
    # A Windows path recognises the roots of every system.
    if PureWindowsPath(path).anchor or path.startswith("~"):
        message = f'{field} is "{path}", an absolute path that no examiner has.'
        fix = "Give it relative to the plan, such as ../data/rows.csv."
        yield error("plan.absolute_path", field, message, fix)


def code_reference(field: str, reference: str, example: str) -> Iterator[Finding]:
    path, _, function = reference.rpartition(":")
    yield from relative(field, path)
    if not (path.endswith(".py") and function.isidentifier()):
        message = f'{field} is "{reference}", which names no file and function.'
        yield error("plan.invalid_value", field, message, f"Write {example}.")


def _files_of_items(plan: Plan) -> Iterator[Finding]:
    if plan.metric.total:
        yield from code_reference("metric.total", plan.metric.total, "metrics.py:total")
    for field, model in plan.stated_models().items():
        if model.call:
            yield from code_reference(f"{field}.call", model.call, "systems.py:answer")
        if model.outputs:
            yield from relative(f"{field}.outputs", model.outputs)
        for entry in model.files or ():
            yield from relative(f"{field}.files", entry)


def _data(plan: Plan) -> Iterator[Finding]:
    data = plan.data
    if data.pending and data.pending.groups:
        if not plan.splits.group:
            yield missing_key(
                "splits.group", "data.pending.groups", "Name the column of the groups."
            )
        if data.pending.groups > data.pending.min_rows:
            message = "data.pending.groups is more than data.pending.min_rows."
            yield _conflict("data.pending.groups", message, "A group has at least one row.")
    if data.paths or data.builtin or data.generate or not data.pending:
        yield from _one_of("data", data, "file", "files", "folder", "builtin", "generate")
    if data.file_columns and (data.folder or data.builtin or data.generate):
        message = "data.file_columns is for a table that holds paths."
        yield _conflict("data.file_columns", message, "Remove it.")
    single = "data.file" if data.file else "data.folder"
    for part, path in data.paths.items():
        yield from relative(field := f"data.files.{part}" if part else single, path)
        if (first := next(p for p, other in data.paths.items() if other == path)) != part:
            message = f"{field} is the file of data.files.{first} too."
            yield _conflict(field, message, "Give each part a file of its own.")
    for name in (name for name, values in (data.only or {}).items() if not values):
        field, fix = f"data.only.{name}", "List the values of the rows to use, or remove it."
        yield error("plan.invalid_value", field, f"{field} is empty.", fix)
    if data.features and data.exclude:
        yield from _one_of("data", data, "features", "exclude")
    for name in data.target_names:
        if name in (data.features or ()):
            message = f'data.features lists the target "{name}".'
            yield _conflict("data.features", message, "Remove it from the features.")
    if isinstance(data.target, tuple) and not data.kind.takes_several_columns:
        message = f"data.target lists several columns, but the task {data.task} has one."
        fix = "Name one. For 0/1 columns that each mark a tag, set data.task: multilabel."
        yield _conflict("data.target", message, fix)
    for key, task in _TASK_BY_KEY.items():
        if getattr(data, key) and key not in data.kind.own_keys:
            message = f"data.{key} has no meaning for the task {data.task}."
            yield _conflict(f"data.{key}", message, f"Remove it, or set data.task: {task}.")
    if data.seal and data.kind.is_wide:
        message = f"A keeper can seal classes or numbers, and not the task {data.task}."
        yield _conflict("data.seal", message, "Remove it, and use a file that has every label.")
    if data.positive is not None and data.kind.has_truth and not data.kind.takes_positive:
        message = f"{data.task.capitalize()} has no positive class."
        yield _conflict("data.positive", message, "Remove it.")
    yield from data.kind.key_findings(dict(data))
    if data.pending and (data.builtin or data.generate):
        message = "Built-in and generated data exist already, so they cannot be pending."
        yield _conflict("data.pending", message, "Remove data.pending.")
    if data.pending and (bounds := data.pending.prevalence):
        if data.positive is None:
            yield missing_key("data.positive", "an expected prevalence", "Name the positive class.")
        if not bounds[0] <= bounds[1] <= 1:
            field = "data.pending.prevalence"
            fix = "Give the lowest and the highest share, such as [0.05, 0.2]."
            yield error("plan.invalid_value", field, f"{field} is {list(bounds)}.", fix)


def _splits(plan: Plan) -> Iterator[Finding]:
    splits = plan.splits
    for key in splits.stray_keys():
        message = f"splits.{key} has no meaning under scheme {splits.scheme}."
        yield _conflict(f"splits.{key}", message, "Remove it, or change splits.scheme.")
    yield from splits.resampling().key_findings()
    given = splits.resampling().given_parts
    if given and not (given.column or given.stated or plan.data.files):
        fix = "Name the column that says which part each row is in, or give data.files."
        yield missing_key("splits.column", "scheme given", fix)
    if given and given.column in plan.data.target_names:
        message = "splits.column is the target, so training would lack the classes that are tested."
        yield _conflict("splits.column", message, "Name the column that holds the split.")
    if splits.group and splits.group.pattern is not None:
        try:
            re.compile(splits.group.pattern)
        except re.error as problem:
            field = "splits.group.pattern"
            message = f"{field} is not a regular expression: {problem}."
            yield error("plan.invalid_value", field, message, r"For ids like S01, write 'S\d+'.")


def _model(field: str, model: Model) -> Iterator[Finding]:
    kinds = ("steps", "code") if ".choose_from." in field else _KINDS
    if model.choose_from != ():
        yield from _one_of(field, model, *kinds)
    yield from _choice(field, model)
    if model.code:
        yield from code_reference(f"{field}.code", model.code, "models.py:build")
    elif model.files and not (
        model.column or model.external or any(step.name == "embed" for step in model.steps or ())
    ):
        yield missing_key(f"{field}.code", f"{field}.files", "Only your own code reads files.")
    elif model.pending:
        yield missing_key(
            f"{field}.code", "a pending model", "Name the file to come: models.py:build."
        )
    for entry in model.files or ():
        yield from relative(f"{field}.files", entry)
    if model.external and model.tune:
        message = "A model trained elsewhere is also tuned elsewhere."
        yield _conflict(f"{field}.tune", message, f"Describe its search in {field}.description.")
    if model.search and not model.tune:
        yield missing_key(
            f"{field}.tune", "a random search", "List the values or ranges to draw from."
        )
    if not model.search and any(isinstance(values, dict) for values in model.tune.values()):
        yield missing_key(f"{field}.search", "a range in tune", "Add search: {budget: 20}.")


def _choice(field: str, model: Model) -> Iterator[Finding]:
    if model.choose_from is None:
        return
    if len(model.choose_from) < 2:
        message = f"{field}.choose_from lists {counted(len(model.choose_from), 'model')}."
        fix = "List two or more, or write the one model in its place."
        yield error("plan.invalid_value", f"{field}.choose_from", message, fix)
    if model.tune:
        message = "Each model under choose_from has a search of its own."
        yield _conflict(f"{field}.tune", message, "Move tune to the model whose steps it names.")
    for n, family in enumerate(model.families()):
        yield from _model(f"{field}.choose_from.{n}", family)


def _column(field: str, model: Model, data: Data) -> Iterator[Finding]:
    if model.invalid and not model.column:
        yield missing_key(
            f"{field}.column", f"{field}.invalid", "Only a column has invalid answers."
        )
    if not model.column:
        return
    if refused := data.kind.refusals.get("column"):
        reason, fix = refused
        yield _conflict(f"{field}.column", f"{field}.column {reason}", fix)
    for key in (key for key in ("tune", "features") if getattr(model, key)):
        message = f"A column is not fitted, so it takes no {key}."
        yield _conflict(f"{field}.{key}", message, "Remove it.")
    if model.invalid and (not data.kind.has_classes or model.threshold is not None):
        message = f"{field}.invalid is for answers that are classes, not for numbers or scores."
        yield _conflict(f"{field}.invalid", message, "Remove it, and fill in the column's gaps.")
    if model.column.casefold() in map(str.casefold, data.target_names):
        message = f"{field}.column is the target, which is always right."
        yield _conflict(f"{field}.column", message, "Name the column of the model's answers.")
    for name in (name for name in data.only or {} if name.casefold() == model.column.casefold()):
        message = f"data.only chooses rows by the answers of {field}, which biases its score."
        yield _conflict(f"data.only.{name}", message, "Choose the rows by another column.")


def _ablations(plan: Plan) -> Iterator[Finding]:
    models = plan.candidate.families() or [plan.candidate]
    labels = [*dict.fromkeys(step.label for m in models for step in (m.steps or ())[:-1])]
    for index, ablation in enumerate(plan.ablations):
        field = f"ablations.{index}"
        if plan.candidate.external or plan.candidate.column:
            message = "A candidate trained elsewhere cannot be changed here."
            yield _conflict(field, message, "List each variant under baselines.others.")
        elif not (ablation.drop_features or ablation.drop_step):
            yield _conflict(field, f"{field} changes nothing.", "Give drop_features or drop_step.")
        elif ablation.drop_step and ablation.drop_step not in labels:
            message = f'The candidate has no step "{ablation.drop_step}" before its predictor.'
            fix = suggest(ablation.drop_step, labels)
            yield error("name.step", f"{field}.drop_step", message, fix)


def _slice(field: str, slicing: Slice) -> Iterator[Finding]:
    yield from _one_of(field, slicing, "column", "length_of")
    cuts = slicing.cuts or ()
    if not cuts and (slicing.length_of or slicing.labels):
        because = "length_of" if slicing.length_of else "labels"
        yield missing_key(f"{field}.cuts", because, "Give the band edges, such as cuts: [100].")
    elif any(low >= high for low, high in pairwise(cuts)):
        message = f"{field}.cuts is {list(cuts)}, which does not ascend."
        yield error("plan.invalid_value", f"{field}.cuts", message, "Sort them, each once.")
    elif slicing.labels and len(slicing.labels) != len(cuts) + 1:
        message = f"{field} has {len(slicing.labels)} labels for {len(cuts) + 1} bands."
        yield _conflict(f"{field}.labels", message, "Give one label more than there are cuts.")


def _success(plan: Plan) -> Iterator[Finding]:
    success = plan.success
    needed, unused = "min_gain", "margin"
    if success.claim != "superiority":
        needed, unused = unused, needed
    if getattr(success, needed) is None:
        fix = "Give it in the metric's units, such as 0.02 for two points."
        yield missing_key(f"success.{needed}", f"a claim of {success.claim}", fix)
    if getattr(success, unused) is not None:
        message = f"success.{unused} has no meaning under a claim of {success.claim}."
        yield _conflict(f"success.{unused}", message, "Remove it, or change success.claim.")
    if success.max_slice_drop is not None and not plan.slices:
        yield missing_key("slices", "success.max_slice_drop", "Add a slice, or remove that clause.")
    if success.max_gap and not plan.slices:
        fix = f"Add it, such as slices: {{{success.max_gap.slice}: {{column: NAME}}}}."
        yield missing_key("slices", "success.max_gap", fix)
    elif success.max_gap and (name := success.max_gap.slice) not in plan.slices:
        message = f'success.max_gap names the slice "{name}", which is not under slices.'
        yield error("name.slice", "success.max_gap.slice", message, suggest(name, plan.slices))


def _lists(plan: Plan) -> Iterator[Finding]:
    lists = {
        # Lags are features too, so that beside them the list may be empty.
        "data.features": plan.data.features or None if plan.data.lags else plan.data.features,
        "data.columns": plan.data.columns,
        "data.target": (isinstance(plan.data.target, tuple) and plan.data.target) or None,
        "metric.secondary": plan.metric.secondary,
        "error_review.categories": plan.error_review and plan.error_review.categories,
        **{f"{field}.features": m.features for field, m in plan.stated_models().items()},
        **{f"slices.{name}.labels": slicing.labels for name, slicing in plan.slices.items()},
    }
    for field, items in lists.items():
        if items == () and field != "metric.secondary":
            yield error("plan.invalid_value", field, f"{field} is empty.", "Fill it or remove it.")
        for item, count in Counter(items or ()).items():
            if count > 1:
                yield _conflict(field, f'{field} lists "{item}" twice.', "Keep one.")


def _training(plan: Plan) -> Iterator[Finding]:
    """Nothing is trained under the scheme `all_test`, and nothing can be for `scores`."""
    trains = plan.splits.resampling().trains
    if not trains:
        yield from _nothing_to_fit(plan)
    if not plan.data.kind.has_truth:
        yield from _no_target(plan, trains)
        return
    if not plan.data.target:
        fix = "Name the column to predict."
        yield error("plan.missing_key", "data.target", "data.target is missing.", fix)
    if not plan.baselines.trivial:
        fix = f"Add it, such as {plan.data.kind.usual_trivial}."
        yield error("plan.missing_key", "baselines.trivial", "baselines.trivial is missing.", fix)


def _nothing_to_fit(plan: Plan) -> Iterator[Finding]:
    none = f"scheme {plan.splits.scheme} has no training rows"
    for field, model in plan.stated_models().items():
        for key in (key for key in ("steps", "choose_from") if getattr(model, key)):
            fix = "Give the system's answers with column, code or external, or change the scheme."
            yield _conflict(f"{field}.{key}", f"{field}.{key} must be fitted, but {none}.", fix)
        if model.tune and model.code:
            fix = "Fix each setting in the code. To try several first, use splits.development."
            yield _conflict(f"{field}.tune", f"{field} cannot be tuned, since {none}.", fix)
    if plan.selection.tunes_threshold:
        message = f"No threshold can be chosen, since {none}."
        yield _conflict("selection.threshold", message, "State it as a number.")


def _no_target(plan: Plan, trains: bool) -> Iterator[Finding]:
    task = plan.data.task
    if trains:
        message = f"The task {task} has no target to train on."
        yield _conflict("splits.scheme", message, "Write splits: {scheme: all_test}.")
    stated = {f"data.{key}": getattr(plan.data, key) for key in _ABOUT_TARGETS}
    stated |= {"baselines.trivial": plan.baselines.trivial, "error_review": plan.error_review}
    for field in (field for field, value in stated.items() if value):
        message = f"{field} has no meaning for the task {task}, which has no target."
        yield _conflict(field, message, "Remove it.")
    for field, model in plan.stated_models().items():
        if not model.column:
            fix = "Name the column that holds this system's score on each item."
            yield missing_key(f"{field}.column", f"the task {task}", fix)
