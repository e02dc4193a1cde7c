"""These rules tell which keys a plan of items takes, and that no other plan takes those."""

from collections.abc import Iterator

from planner.core.findings import Finding, error
from planner.plan.schema import Plan

_OF_TRAINING = ("steps", "code", "choose_from", "tune", "seeds", "threshold", "invalid")
_OF_CALLS = ("concurrency", "retries", "on_failure")
_INSTEAD = {
    "code": "Name a function of the item under call.",
    "seeds": "For several outputs for each item, use samples.",
    "invalid": "Remove it. An empty output counts as no answer.",
}
_OF_TABLES = (
    *("files", "folder", "file_columns", "builtin", "generate", "seal"),
    *("positive", "order", "relabel"),
)


def item_findings(plan: Plan) -> Iterator[Finding]:
    yield from _keys_of_calls(plan)
    if not plan.data.kind.has_items:
        yield from _without_items(plan)
        return
    if plan.splits.resampling().trains:
        message = "The task items has nothing to train, so every item is tested."
        yield error("plan.conflict", "splits.scheme", message, "Remove splits.scheme.")
    stated = {f"data.{key}": getattr(plan.data, key) for key in _OF_TABLES}
    stated["baselines.trivial"] = plan.baselines.trivial
    stated["data.duplicates"] = plan.data.duplicates != "keep"
    stated["selection.threshold"] = plan.selection.threshold != "default"
    for field, value in stated.items():
        if value:
            yield _meaningless(field, "Remove it.")
    if plan.ablations:
        yield _meaningless("ablations", "List each variant under baselines.others.")
    if plan.data.id in plan.data.target_names:
        message = "data.id is the reference, which no system may be given."
        yield error("plan.conflict", "data.id", message, "Name another column, or remove data.id.")
    for field, model in plan.stated_models().items():
        if keys := [key for key in _OF_TRAINING if getattr(model, key) not in (None, {})]:
            fix = _INSTEAD.get(keys[0], "Give the system as call, outputs, column or external.")
            yield _meaningless(f"{field}.{keys[0]}", fix)
            continue
        kinds = [key for key in ("call", "outputs", "external") if getattr(model, key)]
        # Beside a file of outputs, `column` only says where in it they are.
        if model.column and kinds in ([], ["call"]):
            kinds.append("column")
        if len(kinds) != 1:
            message = f"{field} has {' and '.join(kinds) or 'no outputs and no call'}."
            fix = "Give exactly one of call, outputs, column, external."
            yield error("plan.conflict", field, message, fix)
        elif model.samples and kinds == ["column"]:
            message = "A column holds one output for each item."
            yield error("plan.conflict", f"{field}.samples", message, "Remove it.")
        elif model.pending and not model.call:
            message = "Only a call can be pending."
            fix = "For outputs that are made after the lock, use external: true."
            yield error("plan.conflict", f"{field}.pending", message, fix)
        elif kinds == ["column"] and model.column in plan.data.target_names:
            message = f"{field}.column is the reference, which is always right."
            yield error("plan.conflict", f"{field}.column", message, "Name the outputs' column.")


def _keys_of_calls(plan: Plan) -> Iterator[Finding]:
    metric = plan.metric
    needs: dict[str, str] = {}
    if not (plan.data.kind.has_items and metric.code):
        needs |= dict.fromkeys(("judge", "files"), "metric.code and the task items")
    if not metric.judge:
        needs |= dict.fromkeys(_OF_CALLS, "metric.judge: true")
    for key, needed in needs.items():
        if getattr(metric, key) is not None:
            message = f"metric.{key} needs {needed}."
            yield error("plan.conflict", f"metric.{key}", message, "Add that, or remove this key.")
    if isinstance(metric.on_failure, tuple) and not metric.total:
        message = "metric.on_failure is a list, but no metric.total turns the sums into a score."
        yield error("plan.conflict", "metric.on_failure", message, "Give one number.")
    for field, model in plan.stated_models().items():
        for key in () if model.call else _OF_CALLS:
            if getattr(model, key) is not None:
                message = f"{field}.{key} is for a system that is a call."
                yield error("plan.conflict", f"{field}.{key}", message, "Remove it.")
        if model.on_failure and "mean_score" in (metric.primary, *metric.secondary):
            message = "mean_score has no score for a call that fails."
            fix = "Remove it, and have the function return the score that a failure gets."
            yield error("plan.conflict", f"{field}.on_failure", message, fix)


def _meaningless(field: str, fix: str) -> Finding:
    return error("plan.conflict", field, f"{field} has no meaning for the task items.", fix)


def _without_items(plan: Plan) -> Iterator[Finding]:
    stated: dict[str, object] = {"data.id": plan.data.id}
    stated |= {"metric.total": plan.metric.total, "metric.tokenize": plan.metric.tokenize}
    for field, model in plan.stated_models().items():
        stated |= {f"{field}.{key}": getattr(model, key) for key in ("call", "outputs", "samples")}
    for field, value in stated.items():
        if value:
            message = f"{field} is for the task items, but the task is {plan.data.task}."
            fix = "Remove it, or set data.task: items."
            if field == "data.id":
                fix = "Remove it, and list the column under data.exclude."
            yield error("plan.conflict", field, message, fix)
