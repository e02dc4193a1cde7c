"""Whatever changes after the lock is found, classed and reported."""

import html
import re

import pytest

from planner import InputError, RecordError, Study
from planner.report import render
from planner.study import differences
from tests.study.studies import OWN_CODE, REMOVED, SUPERVISED, Bench, replace_in, table
from tests.support import schema_fields

LINEAR = {"steps": ["tabular", "logistic_regression"]}
BASE = {
    "data": {"file": "data.csv", "task": "classification", "target": "y", "positive": "yes"},
    "candidate": LINEAR,
    "baselines": {"trivial": "most_frequent", "strong": LINEAR, "others": [LINEAR]},
    "ablations": [{"drop_features": ["c"]}],
    "slices": {"band": {"column": "a", "cuts": [0]}},
    "error_review": {"sample": 5},
}


def calls():
    """These changes make it a plan of items, whose systems are all called."""
    return {
        "data": {"file": "data.csv", "task": "items", "target": "y"},
        "splits": {"scheme": "all_test"},
        "metric.primary": "exact_match",
        "candidate": {"call": "own.py:a"},
        "baselines": {"strong": {"call": "own.py:b"}, "others": [{"call": "own.py:c"}]},
        "ablations": [],
    }


def model_changes(at):
    grid = {f"{at}.tune": {"logistic_regression.C": [1, 2]}}
    code = {f"{at}.steps": REMOVED, f"{at}.code": "own.py:build"}
    column = {f"{at}.steps": REMOVED, f"{at}.column": "site", "ablations": []}
    choice = {f"{at}.steps": REMOVED, f"{at}.choose_from": [LINEAR, {"steps": ["knn"]}]}
    first = f"{at}.choose_from.0"
    tuned = choice | {f"{first}.tune": {"logistic_regression.C": [1, 2]}}
    coded = choice | {f"{first}.steps": REMOVED, f"{first}.code": "own.py:build"}
    return {
        f"{at}.column": ("site", column),
        f"{at}.invalid": ("wrong", column),
        f"{first}.name": ("Linear", choice),
        f"{first}.steps": (["tabular", "svm"], choice),
        f"{first}.code": ("own.py:build", coded),
        f"{first}.files": (["own.py"], coded),
        f"{first}.tune": ({"logistic_regression.C": [1, 2]}, choice),
        f"{first}.search.method": ("random", tuned | {f"{first}.search.budget": 1}),
        f"{first}.search.budget": (1, tuned),
        f"{first}.search.seed": (5, tuned | {f"{first}.search.budget": 1}),
        f"{first}.features": (["a"], choice),
        f"{at}.name": "Another name",
        f"{at}.steps": ["tabular", "knn"],
        f"{at}.code": ("own.py:build", code),
        f"{at}.files": (["own.py"], code),
        f"{at}.pending": (True, code),
        f"{at}.external": (True, {f"{at}.steps": REMOVED, "ablations": []}),
        f"{at}.description": "Described",
        f"{at}.tune": {"logistic_regression.C": [1, 2]},
        f"{at}.search.method": ("random", grid | {f"{at}.search.budget": 1}),
        f"{at}.search.budget": (1, grid),
        f"{at}.search.seed": (5, grid | {f"{at}.search.budget": 1}),
        f"{at}.features": ["a", "c"],
        f"{at}.threshold": 0.3,
        f"{at}.seeds": [1, 2],
        f"{at}.call": ("own.py:other", calls()),
        f"{at}.samples": (2, calls()),
        f"{at}.outputs": ("outputs.txt", calls() | {f"{at}.call": REMOVED}),
        f"{at}.concurrency": (2, calls()),
        f"{at}.retries": (2, calls()),
        f"{at}.on_failure": ("wrong", calls()),
    }


JUDGE = calls() | {"metric.code": "own.py:rate", "metric.judge": True}
GAP = {
    "success.max_gap.slice": "band",
    "success.max_gap.metric": "recall",
    "success.max_gap.at_most": 0.1,
}
PENDING = {"data.pending.min_rows": 5}
FILES = {"data.file": REMOVED, "data.files": {"train": "copy.csv", "test": "other.csv"}}
HOLDOUT = {"splits": {"scheme": "holdout"}}
GIVEN = {"splits": {"scheme": "given", "column": "site"}}
TIME = {"splits": {"scheme": "time", "order_by": "c"}}
# A new value for each key; in a pair, with the other keys that must change to keep the plan valid.
CHANGES = {
    "question": "Another question?",
    "people.student": "The student",
    "people.supervisor": "The supervisor",
    "data.file": "copy.csv",
    "data.files.train": ("copy.csv", FILES),
    "data.files.validation": ("third.csv", FILES),
    "data.files.test": ("other.csv", FILES),
    "data.folder": ("photos", {"data.file": REMOVED}),
    "data.file_columns": ["site"],
    "data.builtin": ("iris", {"data.file": REMOVED}),
    "data.generate": ({"make_moons": {}}, {"data.file": REMOVED}),
    "data.pending.min_rows": 5,
    "data.pending.max_rows": (500, PENDING),
    "data.pending.groups": (3, PENDING | {"splits.group": "site"}),
    "data.pending.columns": (["a"], PENDING),
    "data.pending.prevalence": ([0.1, 0.9], PENDING),
    "data.seal": "seal.json",
    "data.only": {"site": ["north"]},
    "data.task": ("regression", {"data.positive": REMOVED}),
    "data.target": "site",
    "data.event": ("b", {"data.task": "survival", "data.event": "c"}),
    "data.tag_separator": (";", {"data.task": "multilabel", "data.positive": REMOVED}),
    "data.positive": "no",
    "data.order": ["no", "yes"],
    "data.features": ["a", "c"],
    "data.exclude": ["b"],
    "data.categorical": ["b"],
    "data.types": {"b": "float32"},
    "data.missing": ["NA"],
    "data.relabel": {"Yes": "yes"},
    "data.missing_target": "drop",
    "data.columns": ["a", "b", "c", "site", "y"],
    "data.read.separator": ";",
    "data.read.quoting": "none",
    "data.read.decimal": ",",
    "data.read.encoding": "cp1252",
    "data.read.sheet": "Second",
    "data.read.header_row": 2,
    "data.read.heading_row": 1,
    "data.read.skip_footer": 1,
    "data.read.extra_header_rows": 1,
    "data.read.bracket_negatives": True,
    "data.read.member": "data.csv",
    "data.read.value_labels": False,
    "data.read.date_order": "day_first",
    "data.duplicates": "drop",
    "data.prior_exposure": "I plotted it.",
    "data.saw_results": True,
    "data.name": "Sites",
    "data.source": "A survey",
    "data.description": "Two sites sent them.",
    "data.row_noun": "visit",
    "data.group_noun": "patient",
    "data.time_noun": "day",
    "data.unit": "kg",
    "seed": 2,
    "splits.scheme": ("5x2", {"splits.folds": REMOVED}),
    "splits.folds": 4,
    "splits.repeats": 2,
    "splits.test_size": (0.3, HOLDOUT),
    "splits.validation_size": (0.2, HOLDOUT),
    "splits.column": ("site", GIVEN),
    "splits.train": (["north"], GIVEN),
    "splits.validation": (["north"], GIVEN),
    "splits.test": (["south"], GIVEN),
    "splits.order_by": ("c", TIME),
    "splits.gap": (2, TIME),
    "splits.window": (20, TIME),
    "splits.horizon": (2, TIME),
    "splits.series": ("site", TIME),
    "data.lags": ([1], TIME | {"splits.horizon": 1}),
    "splits.test_length": (5, TIME),
    "splits.group.column": "site",
    "splits.group.pattern": ("^.", {"splits.group.column": "site"}),
    "splits.development": 0.2,
    "metric.primary": "mcc",
    "metric.why": "Another reason.",
    "metric.secondary": ["f1"],
    "metric.code": "own.py:score",
    "metric.total": ("own.py:total", JUDGE),
    "metric.tokenize": ("char", calls()),
    "data.id": ("a", calls()),
    "metric.judge": (False, JUDGE),
    "metric.files": (["own.py"], JUDGE),
    "metric.concurrency": (2, JUDGE),
    "metric.retries": (2, JUDGE),
    "metric.on_failure": (0, JUDGE),
    "metric.name": "Hits",
    "metric.higher_is_better": False,
    "metric.beta": 2,
    "metric.k": 5,
    "metric.season": 7,
    "metric.max_fpr": 0.1,
    "metric.costs.false_positive": 1,
    "metric.costs.false_negative": 5,
    "metric.costs.matrix": {"yes": {"no": 5}},
    **model_changes("candidate"),
    "baselines.trivial": "stratified",
    **model_changes("baselines.strong"),
    **model_changes("baselines.others.0"),
    "ablations.0.name": "Another name",
    "ablations.0.drop_features": ["b"],
    "ablations.0.drop_step": "tabular",
    "selection.inner_folds": 4,
    "selection.threshold": {"min_precision": 0.8},
    "test.method": "paired_t",
    "test.alpha": 0.1,
    "test.resamples": 500,
    "test.pairs": (12, {"test.method": "half_samples"}),
    "test.spread": 0.3,
    "test.correction": "bonferroni",
    "slices.band.column": "b",
    "slices.band.length_of": ("site", {"slices.band.column": REMOVED}),
    "slices.band.cuts": [0.5],
    "slices.band.labels": ["low", "high"],
    "error_review.sample": 6,
    "error_review.categories": ["typo"],
    "success.claim": ("equivalence", {"success.min_gain": REMOVED, "success.margin": 0.1}),
    "success.min_gain": 0.02,
    "success.margin": (0.1, {"success.min_gain": REMOVED, "success.claim": "equivalence"}),
    "success.gain_judged_by": "lower_bound",
    "success.max_slice_drop": 0.1,
    "success.slices_judged_by": "harm_shown",
    "success.min_slice_cases": 10,
    "success.max_gap.slice": ("site", GAP | {"slices.site": {"column": "site"}}),
    "success.max_gap.metric": ("fpr", GAP),
    "success.max_gap.at_most": (0.2, GAP),
    "hypotheses": {"more": {"question": "And with another seed?", "seed": 2}},
    "datasets": {"copy": {"file": "copy.csv"}},
    "test.across": "in_order",
    "accept": {"some.code": "Known."},
    "reproducibility.repository": "A repository",
    "reproducibility.notes": "A note",
}
MINOR = re.compile(
    r"(?!metric).*\.name|people\.student|data\.(source|description|unit|\w+_noun)"
    r"|reproducibility.*|test\.spread|.*\.(labels|concurrency)"
)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    bench = Bench.create(tmp_path_factory.mktemp("finished"), **BASE)
    bench.data.with_name("copy.csv").write_bytes(bench.data.read_bytes())
    bench.study.lock()
    bench.study.run()
    return bench


@pytest.fixture
def done(finished, tmp_path):
    return finished.copy_to(tmp_path / "copy")


def test_the_table_of_changes_covers_the_schema():
    assert set(CHANGES) == set(schema_fields())


@pytest.mark.parametrize("field", CHANGES)
def test_a_change_to_any_field_is_found_and_reaches_the_report(done, field):
    value, others = CHANGES[field] if isinstance(CHANGES[field], tuple) else (CHANGES[field], {})
    for key, new in (others | {field: value}).items():
        done.set(key, new)
    result = done.study.result()
    found = [
        d
        for d in result._run.open_differences
        if f"{field}.".startswith(f"{d.field}.") or d.field.startswith(f"{field}.")
    ]
    found = [d for d in found if d.field != "data"]
    assert found
    if not field.startswith(("data.file", "data.seal", "data.read")):
        minor = MINOR.fullmatch(field) and found[0].field == field
        assert found[0].severity == ("minor" if minor else "major")
    page = html.unescape(re.sub(r"<wbr>|\u200b", "", render.render_html(result._run)))
    assert found[0].field in page
    if found[0].severity == "major":
        with pytest.raises(RecordError, match=re.escape(found[0].field)):
            done.study.run()


COSMETIC = {
    "a comment": lambda b: b.plan.write_text("# thoughts\n\n" + b.plan.read_text()),
    "key order": lambda b: b.write(dict(reversed(b.values().items()))),
    "line ends": lambda b: b.plan.write_bytes(b.plan.read_bytes().replace(b"\n", b"\r\n")),
    "number spelling": lambda b: replace_in(b.plan, "0.01", "1e-2"),
    "a whole number as a float": lambda b: b.set("slices.band.cuts", [0.0]),
    "letter case of a keyword": lambda b: b.set("metric.primary", "Accuracy"),
    "a default section": lambda b: b.set("test", {"method": "corrected_t", "alpha": 0.05}),
    "a default key": lambda b: b.set("splits.repeats", 1),
    "an empty section": lambda b: b.set("people", None),
    "a step's default": lambda b: b.set("candidate.steps.1", {"logistic_regression": {"C": 1.0}}),
    "the seed in a step": lambda b: b.set(
        "candidate.steps.1", {"logistic_regression": {"random_state": 1}}
    ),
    "a settled separator": lambda b: b.set("data.read", {"separator": ",", "encoding": "UTF-8"}),
    "all features listed": lambda b: b.set("data.features", ["a", "b", "c", "site"]),
}


@pytest.mark.parametrize("edit", COSMETIC)
def test_a_cosmetic_edit_is_no_deviation(done, edit):
    COSMETIC[edit](done)
    result = done.study.run()
    assert (result.status, result.deviations) == ("confirmatory", ())
    with pytest.raises(InputError, match="nothing to amend"):
        done.study.amend("No need.")


def changed_cell():
    frame = table()
    frame.loc[3, "b"] += 0.001
    return frame


@pytest.mark.parametrize(
    ("frame", "said"),
    [
        (changed_cell(), r"\bb\b"),
        (table().iloc[::-1], "order"),
        (table().iloc[1:], "89"),
        (table().assign(extra=range(90)), "extra"),
        (table().drop(columns="y"), "no longer reads"),
    ],
    ids=["a cell", "reordered", "a row less", "a new feature", "no target"],
)
def test_changed_data_stops_the_run_before_any_fit(done, frame, said):
    done.save(frame)
    ledger = done.ledger.read_bytes()
    with pytest.raises(RecordError) as stop:
        done.study.run()
    assert re.search(said, " ".join(map(str, stop.value.deviations)))
    assert all(d.field.startswith("data") for d in stop.value.deviations)
    assert done.ledger.read_bytes() == ledger


def test_a_file_saved_again_is_minor_and_gives_the_same_scores(done):
    before = done.study.result().models
    done.save(table()[["y", "site", "c", "b", "a"]], sep=";", decimal=",", lineterminator="\r\n")
    result = done.study.run(cache=False)
    assert [d.severity for d in result.deviations] == ["minor"]
    assert (result.status, result.models) == ("confirmatory", before)


def test_another_library_version_is_minor_and_listed_once(done, monkeypatch):
    real = differences.installed_versions
    monkeypatch.setattr(differences, "installed_versions", lambda n: real(n) | {"numpy": "9.9"})
    done.study.run()
    result = done.study.run()
    assert [(d.field, d.actual, d.severity) for d in result.deviations] == [
        ("environment.numpy", "9.9", "minor")
    ]
    assert result.status == "confirmatory"


@pytest.mark.slow
def test_code_and_the_modules_it_imports_are_watched(tmp_path):
    bench = Bench.create(tmp_path, **OWN_CODE)
    bench.study.lock()
    bench.code.write_bytes(bench.code.read_bytes().replace(b"\n", b"\r\n"))
    assert bench.study.run().deviations == ()
    bench.code.with_name("helpers.py").write_text("STRENGTH = 0.001\n")
    with pytest.raises(RecordError, match=r"code\.helpers\.py"):
        bench.study.run()
    result = bench.study.run(deviate="A stronger penalty.")
    assert (result.status, result.deviations[0].field) == ("deviated", "code.helpers.py")


@pytest.mark.slow
def test_a_deviation_is_recorded_in_full_beside_the_first_verdict(tmp_path):
    bench = Bench.create(tmp_path, **SUPERVISED, success={"min_gain": 0.9})
    bench.study.lock()
    bench.study.approve(by="The supervisor")
    first = bench.study.run()
    bench.set("success.min_gain", 0.0)
    bench.study.amend("Too strict.", category="mistake", effect="Easier to pass.")
    bench.study.approve(by="The supervisor")
    second = bench.study.run()
    assert first.verdict == second.first_verdict == "not_supported" != second.verdict
    assert second.to_dict()["deviations"] == [
        {
            "field": "success.min_gain",
            "planned": 0.9,
            "actual": 0.0,
            "severity": "major",
            "after_results": True,
            "reason": "Too strict.",
            "when": "after_results",
            "category": "mistake",
            "effect": "Easier to pass.",
            "decision": "approved",
            "version": 2,
            "verdict_before": "not_supported",
            "verdict_after": second.verdict,
            "post_hoc": False,
            "revision": False,
            "put_back": False,
            "run_before": 1,
            "run_after": 2,
            "verdicts": [
                {"hypothesis": "main", "before": "not_supported", "after": second.verdict}
            ],
        }
    ]
    page = second.report.read_text(encoding="utf-8").lower()
    assert all(words in page for words in ("too strict.", "easier to pass.", "first verdict"))
    assert all(log.cached_fits == log.fits for log in second._result.single.logs.values())


@pytest.mark.slow
def test_amendments_before_results_are_listed_and_keep_the_status(tmp_path):
    bench = Bench.create(tmp_path, **SUPERVISED)
    bench.study.lock()
    bench.study.request_changes("Use four folds.")
    bench.set("splits.folds", 4)
    bench.study.amend("As asked.")
    bench.study.approve(by="The supervisor")
    bench.set("seed", 5)
    assert bench.study.amend("The lab's seed.").approval == "none"
    with pytest.raises(RecordError, match="approval"):
        bench.study.run()
    bench.study.approve(by="The supervisor")
    result = bench.study.run()
    assert result.status == "confirmatory"
    assert [d.when for d in result.deviations] == ["before_approval", "before_any_run"]


@pytest.mark.parametrize(("minor", "status"), [(True, "confirmatory"), (False, "deviated")])
def test_a_declared_deviation(done, minor, status):
    result = done.study.declare("Two labels came by phone.", reason="Lost forms.", minor=minor)
    assert result.status == status
    assert "Lost forms." in (done.record / "run-1" / "report.html").read_text(encoding="utf-8")


def test_the_other_ending_of_the_plans_name_still_finds_the_draft(done):
    done.set("seed", 2)
    with pytest.raises(RecordError, match="seed"):
        Study(done.plan.with_suffix(".yml")).run()
    with pytest.raises(InputError, match="no plan at"):
        Study(done.plan.with_suffix(".yam")).run()


@pytest.mark.slow
def test_a_minor_amendment_keeps_the_order_of_the_features(tmp_path):
    tree = {"steps": ["tabular", {"decision_tree": {"max_features": 1}}]}
    bench = Bench.create(tmp_path, candidate=tree, slices={"dose (i.v.)": BASE["slices"]["band"]})
    bench.study.lock()
    first = bench.study.run()
    bench.save(table()[["y", "site", "c", "b", "a"]])
    values = bench.values()
    values["slices"]["dose (i.v.)"]["labels"] = ["low", "high"]
    bench.write(values)
    bench.study.amend("Tidied.")
    second = bench.study.run(cache=False)
    assert (second.status, second.models) == ("confirmatory", first.models)


@pytest.mark.slow
def test_code_that_the_lock_cannot_archive_does_not_run(tmp_path, monkeypatch):
    bench = Bench.create(tmp_path, **OWN_CODE)
    (tmp_path / "src").mkdir()
    bench.code.with_name("helpers.py").rename(tmp_path / "src" / "far_helpers.py")
    replace_in(bench.code, "helpers", "far_helpers")
    monkeypatch.syspath_prepend(tmp_path / "src")
    assert "code.unknown_import" in [finding.code for finding in bench.study.lock().findings]
    with pytest.raises(InputError, match="far_helpers is neither archived"):
        bench.study.run()
