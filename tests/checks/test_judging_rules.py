import pytest
import yaml

from planner.checks.rules.run import judging_findings
from planner.measures.table import NAMES
from planner.stats.methods import METHODS
from tests.stats.builders import REGRESSION, THREE, TWO, primary
from tests.support import ROOT, compiled, make_plan

HOLDOUT = "splits: {scheme: holdout}"
PAIR = "costs: {false_positive: 1, false_negative: 5}"


def found(metric, rest="", classes=TWO, counts=None):
    name, _, parameters = metric.partition(", ")
    sections = yaml.safe_load(f"{{{rest}}}")
    if trivial := sections.pop("trivial", None):
        sections["baselines"] = {"trivial": trivial, "strong": {"steps": ["knn"]}}
    if classes == ():
        sections["data"] = REGRESSION
    metric = primary(name, **yaml.safe_load(f"{{{parameters}}}"))
    return judging_findings(compiled(make_plan(metric=metric, **sections)), classes, counts)


def using(method):
    return f"test: {{method: {method}}}"


def threshold(policy):
    return f"selection: {{threshold: {policy}}}"


def data(extra):
    return f"data: {{file: x, task: classification, target: y, {extra}}}"


GROUPED = "splits: {scheme: holdout, group: id}"
MATRIX = "expected_cost, costs: {matrix: {%s: {b: %d}}}"

# By code and field: the metric, other sections, the classes, and words that the fix must hold.
FAULTS = {
    ("name.metric", "metric.primary"): [
        ("acuracy", "", TWO, '"accuracy"'),
        ("neg_mean_squared_error", "", (), '"mse"'),
        ("mcc:a", "", THREE, "mcc alone"),
    ],
    ("name.metric", "metric.secondary.1"): [("f1, secondary: [mcc, auc]", "", None, "roc_auc")],
    ("name.label", "metric.primary"): [("recall:Yes", "", TWO, '"yes"')],
    ("name.label", "metric.costs.matrix"): [(MATRIX % ("A", 1), "", THREE, '"a"')],
    ("metric.wrong_task", "metric.primary"): [("mae", "", None, "f1"), ("f1", "", (), "mae")],
    ("metric.needs_two_classes", "metric.primary"): [
        ("f1", "", THREE, "f1_macro"),
        ("recall_at_k, k: 3", "", THREE, "roc_auc"),
    ],
    ("metric.missing_parameter", "metric.beta"): [("fbeta", "", TWO, "beta: 2")],
    ("metric.missing_parameter", "metric.k"): [
        ("precision_at_k, secondary: [recall_at_k]", "", TWO, "k:")
    ],
    ("metric.missing_parameter", "metric.costs"): [("f1", threshold("cost"), TWO, "false_neg")],
    ("metric.costs", "metric.costs"): [
        ("expected_cost, costs: {false_positive: 1}", "", TWO, "both"),
        (f"expected_cost, {PAIR}", "", THREE, "matrix"),
        (MATRIX % ("a", 0), "", THREE, "each"),
    ],
    ("metric.costs", "metric.costs.matrix"): [(MATRIX % ("a", 1), "", THREE, "every")],
    ("metric.descriptive", "metric.primary"): [("adjusted_r2", "", (), "r2")],
    ("metric.undefined_for_trivial", "baselines.trivial"): [
        ("precision", "", None, "stratified"),
        ("precision_macro", "", THREE, "stratified"),
        ("npv", "trivial: always_positive", TWO, "stratified"),
    ],
    ("metric.certain_trivial", "baselines.trivial"): [("log_loss", "", TWO, "prior")],
    ("success.beyond_range", "success.min_gain"): [
        ("f1", "success: {min_gain: 2}", TWO, "0.02"),
        (f"expected_cost, {PAIR}", "success: {min_gain: 6}", TWO, "one row"),
    ],
    ("success.beyond_range", "success.max_slice_drop"): [
        ("f1", "success: {min_gain: 0, max_slice_drop: 1}", TWO, "0.01")
    ],
    ("success.large_amount", "success.margin"): [
        ("r2", "success: {claim: equivalence, margin: 5}", (), "0.05")
    ],
    ("threshold.needs_two_classes", "selection.threshold"): [
        ("mae", threshold(0.5), (), "Remove"),
        ("f1_macro", threshold("youden"), THREE, "Remove"),
    ],
    ("threshold.no_effect", "selection.threshold"): [
        ("roc_auc", threshold("tuned"), TWO, "youden")
    ],
    ("threshold.degenerate", "selection.threshold"): [
        ("recall", threshold("tuned"), TWO, "min_precision"),
        ("fpr", threshold("tuned"), None, "floor"),
    ],
    ("name.test", "test.method"): [("f1", using("corected_t"), TWO, '"corrected_t"')],
    ("test.descriptive", "test.method"): [("f1", using("friedman"), TWO, "corrected_t")],
    ("test.wrong_scheme", "test.method"): [
        ("accuracy", using("mcnemar"), TWO, "corrected_t"),
        ("f1", using("5x2cv_f"), TWO, "corrected_t"),
        ("f1", f"{HOLDOUT}, {using('paired_t')}", TWO, "bootstrap"),
    ],
    ("test.wrong_metric", "test.method"): [
        ("f1", f"{HOLDOUT}, {using('mcnemar')}", TWO, "bootstrap"),
        ("roc_auc", f"{HOLDOUT}, {using('delong')}", THREE, "bootstrap"),
    ],
    ("test.grouped_rows", "test.method"): [
        ("roc_auc", f"{GROUPED}, {using('delong')}", TWO, "bootstrap"),
        (
            "accuracy",
            f"{HOLDOUT}, {using('mcnemar')}, {data('duplicates: same_fold')}",
            TWO,
            "boot",
        ),
    ],
    ("test.repeated_folds", "test.method"): [
        ("f1", f"splits: {{repeats: 2}}, {using('paired_t')}", TWO, "half_samples"),
        ("f1", f"splits: {{scheme: 5x2}}, {using('wilcoxon')}", TWO, "half_samples"),
    ],
    ("test.never_significant", "test.method"): [
        ("f1", f"splits: {{folds: 5}}, {using('wilcoxon')}", TWO, "more folds"),
        ("f1", f"{HOLDOUT}, test: {{alpha: 0.005, resamples: 200}}", TWO, "resamples"),
    ],
    ("test.uncorrected", "test.method"): [
        ("f1", f"splits: {{folds: 6}}, {using('wilcoxon')}", TWO, "half_samples"),
        ("f1", using("paired_t"), TWO, "corrected_t"),
    ],
    ("test.many_repeats", "test.method"): [
        ("f1", f"splits: {{folds: 10, repeats: 3}}, {using('corrected_t')}", TWO, "half_samples")
    ],
    ("test.grouped_repeats", "test.method"): [
        ("f1", f"splits: {{group: id, repeats: 5}}, {using('corrected_t')}", TWO, "half_samples")
    ],
    ("test.time_drift", "test.method"): [("f1", "splits: {scheme: time}", TWO, "that period")],
}
MILD = {
    "success.large_amount": "warning",
    "test.uncorrected": "warning",
    "test.many_repeats": "warning",
    "test.grouped_repeats": "warning",
    "test.time_drift": "note",
    "metric.certain_trivial": "note",
}


@pytest.mark.parametrize(("code", "field"), FAULTS)
def test_each_fault_gets_one_finding(code, field):
    for *plan, fix in FAULTS[code, field]:
        (finding,) = found(*plan)
        assert (finding.code, finding.field) == (code, field)
        assert finding.severity == MILD.get(code, "error")
        assert fix in finding.fix


@pytest.mark.parametrize(
    ("metric", "rest", "classes"),
    [
        ("f1", f"splits: {{folds: 5, repeats: 5}}, {threshold('tuned')}", TWO),
        ("recall", threshold("{min_precision: 0.9}"), TWO),
        ("recall_macro", threshold("tuned"), TWO),
        ("recall:b, secondary: [roc_auc, brier, precision_macro]", "", THREE),
        ("recall:b", "", None),
        ("precision", "trivial: stratified", TWO),
        ("precision_micro", "", THREE),
        ("accuracy", HOLDOUT, THREE),
        ("accuracy", GROUPED, TWO),
        ("roc_auc", f"{HOLDOUT}, {using('delong')}", TWO),
        ("f1", "splits: {scheme: 5x2}", TWO),
        ("f1", f"splits: {{group: id, repeats: 10}}, {using('corrected_t_strict')}", TWO),
        ("f1", "splits: {scheme: leave_one_out}", TWO),
        ("mae, secondary: [adjusted_r2]", "success: {min_gain: 100}", ()),
        (f"expected_cost, {PAIR}", f"success: {{min_gain: 2}}, {threshold('cost')}", None),
    ],
)
def test_sound_plans_pass(metric, rest, classes):
    assert found(metric, rest, classes) == []


@pytest.mark.parametrize(
    ("metric", "counts", "refused"),
    [
        ("precision", (90, 10), True),
        ("precision", (50, 50), True),
        ("precision", (10, 90), False),
        ("npv", (10, 90), True),
        ("npv", (90, 10), False),
        ("precision:no", (10, 90), True),
    ],
)
def test_class_counts_decide_what_the_commonest_answer_leaves_undefined(metric, counts, refused):
    assert bool(found(metric, counts=counts)) == refused


def test_the_docs_name_every_metric_and_test():
    metrics, statistics = (
        (ROOT / "docs" / "reference" / f"{page}.md").read_text("utf-8")
        for page in ("metrics", "statistics")
    )
    averaged = ("_macro", "_micro", "_weighted")
    assert [n for n in NAMES if not n.endswith(averaged) and f"`{n}`" not in metrics] == []
    assert [name for name in METHODS if f"`{name}`" not in statistics] == []
