"""Shared code asks a kind of target for what it needs, and does not ask which kind it has.

A file may ask only if it is the kind's own, or is listed here with its reason. Before adding one,
see whether a method of `Target`, its wording or its refusals can give the answer.
"""

import ast
import re
from pathlib import Path

import pytest

import planner

SOURCE = Path(planner.__file__).parent

# Each pattern is matched against whole attributes, strings and comparisons, so prose never counts.
ASKS = {
    "multilabel": r".*\.(has_tags|tag_separator)|(.*\.)?options\.tags|'multilabel'",
    "survival": r".*\.survival|(.*\.)?data\.event|'survival'",
    "forecast": r"(.*\.)?(roles\.forecast|dataset\.history|data\.lags)",
    "items": r".*\.(has_items|has_only_items)|(.*\.)?dataset\.items|.* (==|!=) 'items'",
}
OWN = {
    "multilabel": r"multilabel|/tag",
    "survival": r"survival|censoring|reading/events",
    "forecast": r"forecast|series|naive|data/history|ready_made|time_steps",
    "items": r"item|call|stored_answers|(data|learners|record|locking)/\w*outputs",
}
_TABLES = {
    "targets/__init__.py",
    "checks/run.py",
    "checks/mixed_up_scores.py",
    "study/drafting/from_example.py",
}
ALLOWED = {
    "multilabel": {
        "A layer's table lists the kind.": _TABLES,
        "A measure has a form for tags, with its own limits and intervals.": {
            "experiment/hypothesis.py",
            "checks/rules/metrics.py",
            "measures/curves.py",
            "measures/measure.py",
            "report/chapter/terms.py",
            "stats/own_scores.py",
            "stats/slices.py",
            "stats/small_samples.py",
        },
    },
    "survival": {
        "A layer's table lists the kind.": _TABLES | {"study/drafting/examples.py"},
        "Its estimators are a third family, beside classifiers and regressors.": {
            "core/descriptions.py",
            "catalogue/table.py",
            "checks/rules/parameters.py",
        },
    },
    "forecast": {
        "It is no target, but a history that the rows of classes or numbers may have.": {
            "plan/rules.py",
            "experiment/compile.py",
            "data/extract.py",
            "data/features.py",
            "data/fingerprint.py",
            "data/load.py",
            "checks/context.py",
            "checks/missing_codes.py",
        },
    },
    "items": {
        "Items are read as JSON cells, and not as a typed table.": {
            "data/fingerprint.py",
            "data/observations.py",
            "data/task.py",
            "checks/dependence.py",
            "study/api.py",
            "study/commands/init.py",
            "study/differences.py",
            "trust/submissions.py",
        },
        "Their systems take the path of calls and stored outputs, and not that of fits.": {
            "plan/rules.py",
            "experiment/compile.py",
            "experiment/experiment.py",
            "checks/rules/tests.py",
            "report/error_sample.py",
            "report/results/wording.py",
            "report/sections/record.py",
            "study/commands/explore.py",
            "study/commands/reproduce.py",
            "study/locking/preparing.py",
            "study/running/evaluate.py",
            "study/running/evaluation.py",
            "study/running/judging.py",
            "study/stored_runs.py",
        },
    },
}


def kinds_asked_for(text):
    parts = ast.Attribute | ast.Constant | ast.Compare
    written = {ast.unparse(node) for node in ast.walk(ast.parse(text)) if isinstance(node, parts)}
    return {kind for kind, ask in ASKS.items() if any(map(re.compile(ask).fullmatch, written))}


def shared_files_that_ask(source):
    found = {kind: set() for kind in ASKS}
    for path in source.rglob("*.py"):
        name, text = path.relative_to(source).as_posix(), path.read_text(encoding="utf-8")
        if re.search(r"tag|multilabel|event|survival|forecast|history|lags|items", text):
            for kind in kinds_asked_for(text):
                if not re.search(OWN[kind], name):
                    found[kind].add(name)
    return found


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("if result.observations.kind.has_tags: pass", {"multilabel"}),
        ("a = data.task == 'survival'", {"survival"}),
        ("a = task.data.event or task.roles.forecast", {"survival", "forecast"}),
        ("a = kind.task != 'items'", {"items"}),
        ("a = entry.event, record.history, 'Set data.task: survival.', block.items", set()),
    ],
)
def test_each_way_to_ask_is_found(line, kinds):
    assert kinds_asked_for(line) == kinds


def test_only_the_listed_files_ask_for_a_kind():
    listed = {kind: set().union(*reasons.values()) for kind, reasons in ALLOWED.items()}
    assert shared_files_that_ask(SOURCE) == listed
