"""This check reads a student's code, without running it, for a model that gives only labels."""

import ast
import posixpath
from collections.abc import Iterator, Mapping

from planner.core.findings import Finding, error
from planner.experiment.hypothesis import Hypothesis
from planner.experiment.thresholds import without_threshold

_PLAIN_BASES = {"object", "BaseEstimator", "ClassifierMixin"}
_MAY_GIVE_SCORES = ("predict_proba", "decision_function", "getattr", "setattr", "__new__")


def labels_only(hypothesis: Hypothesis, files: Mapping[str, bytes]) -> Iterator[Finding]:
    """Where the code leaves any doubt, the model's first fit decides."""
    if not hypothesis.task.kind.has_classes:
        return
    metric = hypothesis.measure(None)
    for learner in (each for each in hypothesis.learners if each.is_stated):
        methods, user = "predict_proba or decision_function", "the threshold"
        otherwise = without_threshold(hypothesis, learner)
        if metric.needs in ("score", "probability"):
            user, otherwise = metric.name, "choose a primary metric of labels, such as accuracy"
        if metric.needs == "probability":
            methods = "predict_proba"
        for part in learner.parts if otherwise else ():
            if part.model.code and (name := _class_without_scores(part.model.code, files)):
                message = (
                    f"The class {name} of {learner.name} gives only labels, "
                    f"and {user} needs scores."
                )
                fix = f"Give it {methods}, or {otherwise}."
                yield error("code.labels_only", f"{part.field}.code", message, fix)


def _class_without_scores(reference: str, files: Mapping[str, bytes]) -> str | None:
    """This names the class that the function returns, if its file shows that it has no scores."""
    path, _, function = reference.rpartition(":")
    try:
        tree = ast.parse(files.get(posixpath.normpath(path), b""))
    except (SyntaxError, ValueError):
        return None  # Another finding says so.
    defined = {n.name: n for n in tree.body if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    if (builder := defined.get(function)) is None or builder.decorator_list:
        return None
    returned = {_called(node.value) for node in ast.walk(builder) if isinstance(node, ast.Return)}
    model = defined.get(returned.pop()) if len(returned) == 1 else None
    if not isinstance(model, ast.ClassDef) or model.decorator_list or model.keywords:
        return None
    if any(ast.unparse(base).rpartition(".")[2] not in _PLAIN_BASES for base in model.bases):
        return None
    # Only another class may speak of scores, since any other code could attach them to this one.
    rest = [node for node in tree.body if node is model or not isinstance(node, ast.ClassDef)]
    source = "\n".join(map(ast.unparse, rest))
    return None if any(word in source for word in _MAY_GIVE_SCORES) else model.name


def _called(value: ast.expr | None) -> str:
    """This names what an expression calls. A pipeline has the methods of its last step."""
    if not isinstance(value, ast.Call):
        return ""
    name = ast.unparse(value.func)
    return _called(value.args[-1]) if name == "make_pipeline" and value.args else name
