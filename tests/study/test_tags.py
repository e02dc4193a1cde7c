"""A study of several tags for each row agrees with scikit-learn, from its file to its bundle."""

import json
import shutil

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier

from planner import InputError, Study
from planner.catalogue.adapters import EachTag
from planner.core.errors import DeviationError
from planner.core.predictions import FoldPrediction
from planner.measures.measure import resolve
from planner.plan.schema import Metric
from planner.targets.tag_cells import tags_in
from tests.study.studies import Bench, faults, found
from tests.support import SHARED, compiled, make_plan, needs_shared

TAGS = ["folk", "hard rock", "jazz"]
JOINED = {"file": "data.csv", "task": "multilabel", "target": "tags", "tag_separator": "|"}
COLUMNS = {"file": "data.csv", "task": "multilabel", "target": TAGS}
LINEAR = {"steps": ["logistic_regression"], "features": ["a", "b", "c"]}
PLAN = {
    "seed": 3,
    "data": JOINED,
    "splits": {"scheme": "kfold", "folds": 3},
    "metric": {"primary": "f1_micro", "why": "Every tag counts alike."},
    "candidate": LINEAR,
    "baselines": {"trivial": "always_positive", "strong": LINEAR | {"features": ["a"]}},
}


def songs(rows=150, seed=0):
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(4), columns=["a", "b", "c"])
    marks = (frame.to_numpy() + random.normal(size=(rows, 3)) > [0, 0.5, 0.8]).astype(int)
    return frame.assign(site=random.choice(["north", "south"], rows)), marks


def listed(marks):
    return [[tag for tag, mark in zip(TAGS, row, strict=True) if mark] for row in marks]


def joined(frame, marks):
    return frame.assign(tags=["|".join(tags) for tags in listed(marks)])


def spread(frame, marks):
    return frame.assign(**dict(zip(TAGS, marks.T, strict=True)))


def bench_of(top, frame, **sections):
    bench = Bench.create(top, **PLAN | sections)
    bench.save(frame)
    return bench


def read(folder, **data):
    return compiled(make_plan(**PLAN | {"data": data})).task.read(folder)


# Reading


@pytest.mark.parametrize(
    ("spell", "separator"),
    [
        ("|".join, "|"),
        (lambda tags: " ; ".join(reversed(tags)), ";"),
        (", ".join, ","),
        (json.dumps, None),
        (str, None),
        (lambda tags: str(np.array(tags)), None),
        (lambda tags: f"[{', '.join(tags)}]", None),
        (lambda tags: str(tuple(tags)), None),
    ],
)
def test_tags_in_one_column_are_read_however_they_are_spelled(tmp_path, spell, separator):
    frame, marks = songs()
    frame.assign(tags=list(map(spell, listed(marks)))).to_csv(tmp_path / "data.csv", index=False)
    dataset = read(tmp_path, **JOINED | {"tag_separator": separator})
    assert dataset.classes == tuple(TAGS)
    np.testing.assert_array_equal(dataset.target, marks)


@pytest.mark.parametrize("name", ["data.jsonl", "data.parquet"])
def test_real_lists_are_read(tmp_path, name):
    frame, marks = songs()
    frame = frame.assign(tags=listed(marks))
    if name.endswith("parquet"):
        pytest.importorskip("pyarrow")
        frame.to_parquet(tmp_path / name)
    else:
        frame.to_json(tmp_path / name, orient="records", lines=True)
    dataset = read(tmp_path, file=name, task="multilabel", target="tags")
    np.testing.assert_array_equal(dataset.target, marks)


@pytest.mark.parametrize("words", [(0, 1), (0.0, 1.0), (False, True), ("No", "Yes")])
def test_a_column_for_each_tag_is_read_and_is_no_feature(tmp_path, words):
    frame, marks = songs()
    spread(frame, np.array(words)[marks]).to_csv(tmp_path / "data.csv", index=False)
    dataset = read(tmp_path, **COLUMNS)
    assert dataset.features == ("a", "b", "c", "site")
    np.testing.assert_array_equal(dataset.target, marks)


@pytest.mark.slow
@settings(derandomize=True, max_examples=60)
@given(st.lists(st.text(min_size=1).filter(lambda tag: tag == tag.strip()), max_size=4))
def test_any_list_of_names_comes_back(tags):
    assert tags_in(json.dumps(tags), None) == tags_in(repr(tags), None) == tags


def test_numbered_tags_are_no_decimals_and_sort_as_numbers(tmp_path):
    (tmp_path / "data.csv").write_text("a;b;c;tags\n" + "1;2;3;2,10\n4;5;6;2,1\n7;8;9;10\n" * 5)
    dataset = read(tmp_path, **JOINED | {"tag_separator": ","})
    assert dataset.classes == ("1", "2", "10")
    assert dataset.target[:3].tolist() == [[0, 1, 1], [1, 1, 0], [0, 0, 1]]


def test_rows_without_tags_are_kept_and_said_until_the_advice_drops_them(tmp_path):
    frame, marks = songs()
    bench, untagged = bench_of(tmp_path, joined(frame, marks)), (~marks.any(axis=1)).sum()
    finding = found(bench)["target.untagged_rows"]
    assert f"{untagged} rows" in finding.message and '{"tags": [""]}' in finding.fix
    data = JOINED | {"missing": {"tags": [""]}, "missing_target": "drop"}
    assert len(read(bench.plan.parent, **data).target) == len(marks) - untagged


@pytest.mark.parametrize(
    ("data", "cell", "code", "said"),
    [
        (COLUMNS, "2", "data.target_type", 'column "jazz" has "2" on line 7'),
        (COLUMNS, "", "data.target_missing", "line 7"),
        (JOINED, "Jazz", "data.similar_labels", '"jazz" and "Jazz"'),
        (JOINED, "[0, 1, 0]", "data.target_type", "line 7"),
        (JOINED | {"tag_separator": None}, "jazz", "data.target_type", 'tag_separator: "|"'),
        (JOINED | {"relabel": {"jaz": "folk"}}, "jazz", "name.label", 'no tag "jaz"'),
        (JOINED, "|".join(map(str, range(1001))), "data.target_type", "limit is 1,000"),
        (COLUMNS | {"task": "regression"}, "1", "plan.conflict", "task: multilabel"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_faulty_target_is_named(tmp_path, data, cell, code, said):
    frame = (joined if data["target"] == "tags" else spread)(*songs()).astype(object)
    frame.iloc[5, -1] = cell
    stopping = faults(bench_of(tmp_path, frame, data=data))
    assert any(f.code == code and said in f"{f.message} {f.fix}" for f in stopping), stopping


def test_a_marker_among_the_tags_blocks_until_it_is_removed(tmp_path):
    frame = joined(*songs()).replace({"tags": {"": "none"}})
    bench = bench_of(tmp_path, frame)
    assert found(bench)["data.target_code"].blocks
    bench.set("data.relabel", {"none": ""})
    assert "data.target_code" not in found(bench)
    np.testing.assert_array_equal(
        read(bench.plan.parent, **bench.values()["data"]).target, songs()[1]
    )


def test_a_wrong_separator_blocks(tmp_path):
    bench = bench_of(tmp_path, joined(*songs()), data=JOINED | {"tag_separator": ";"})
    assert found(bench)["target.joined_tags"].blocks


# Metrics and models

REFERENCES = {
    "f1_samples": lambda t, p, s: metrics.f1_score(t, p, average="samples", zero_division=0),
    "hamming_loss": lambda t, p, s: metrics.hamming_loss(t, p),
    "subset_accuracy": lambda t, p, s: metrics.accuracy_score(t, p),
    "f1:b": lambda t, p, s: metrics.f1_score(t[:, 1], p[:, 1], zero_division=0),
    "roc_auc": lambda t, p, s: metrics.roc_auc_score(t, s),
    "average_precision": lambda t, p, s: metrics.average_precision_score(t, s),
}


@pytest.mark.parametrize("seed", range(8))
def test_the_metrics_are_scikit_learns(seed):
    random, classes = np.random.RandomState(seed), tuple("abcd"[: 2 + seed % 3])
    truth = (random.rand(30, len(classes)) < 0.3).astype(int)
    scores = (random.rand(*truth.shape) + truth / 3).round(1)
    predicted = (scores > 0.7).astype(int)
    if lacks_a_tag := seed % 2:
        truth[:, 0] = predicted[:, 0] = 0

    def ours(name):
        measure = resolve(name, Metric(primary=name, why="-"), classes, tags=True)
        return measure.score(truth, FoldPrediction(np.arange(30), predicted, scores))

    for name, reference in REFERENCES.items():
        if lacks_a_tag and name in ("roc_auc", "average_precision"):
            assert ours(name) is None
        else:
            assert ours(name) == pytest.approx(reference(truth, predicted, scores), abs=1e-12)
    for way in ("micro", "macro", "weighted"):
        each = metrics.precision_recall_fscore_support(
            truth, predicted, average=way, zero_division=0
        )
        got = [ours(f"{rate}_{way}") for rate in ("precision", "recall", "f1")]
        assert got == pytest.approx(each[:3], abs=1e-12)


def test_a_tag_that_training_lacks_changes_no_other_tags_answers():
    frame, marks = songs()
    table = frame[["a", "b", "c"]].to_numpy()
    usual = OneVsRestClassifier(LogisticRegression()).fit(table, marks)
    ours = EachTag(LogisticRegression()).fit(table, np.column_stack([0 * marks[:, 0], marks]))
    assert not ours.predict(table)[:, 0].any()
    np.testing.assert_array_equal(ours.predict(table)[:, 1:], usual.predict(table))
    np.testing.assert_allclose(ours.predict_proba(table)[:, 1:], usual.predict_proba(table))


@pytest.mark.parametrize(
    ("field", "value", "code"),
    [
        ("metric.primary", "accuracy", "metric.wrong_task"),
        ("metric.primary", "f1", "metric.needs_two_classes"),
        ("selection.threshold", "tuned", "threshold.needs_two_classes"),
        ("candidate.steps", ["select_k_best", "logistic_regression"], "model.wrong_task"),
        ("candidate", {"column": "site"}, "plan.conflict"),
    ],
)
def test_what_has_no_meaning_for_tags_is_refused(tmp_path, field, value, code):
    bench = bench_of(tmp_path, joined(*songs()))
    bench.set(field, value)
    assert code in {finding.code for finding in faults(bench)}


# Checks


def test_a_rare_tag_is_named_and_stops_a_metric_that_it_leaves_undefined(tmp_path):
    frame = joined(*songs())
    frame.loc[0, "tags"] = "polka"
    bench = bench_of(tmp_path, frame, metric={"primary": "f1_macro", "why": "All tags matter."})
    findings = found(bench)
    assert not any(finding.blocks for finding in findings.values())
    assert all(
        '"polka"' in findings[c].message for c in ("target.untrained_tags", "metric.absent_tags")
    )
    bench.set("metric.primary", "roc_auc")
    assert [finding.code for finding in faults(bench)] == ["metric.undefined_for_tag"]


def test_a_tag_with_few_rows_in_a_holdout_is_named_where_it_has_a_score_of_its_own(tmp_path):
    frame = joined(*songs())
    frame.loc[::20, "tags"] = "polka"
    metric = {"primary": "f1_macro", "why": "All tags matter."}
    bench = bench_of(tmp_path, frame, metric=metric, splits={"scheme": "holdout"})
    assert 'fewer than 5 rows with "polka",' in found(bench)["splits.thin_folds"].message
    bench.set("metric.primary", "f1_micro")
    assert "splits.thin_folds" not in found(bench)


def test_a_slice_counts_the_rows_of_the_tag_that_the_metric_is_for(tmp_path):
    frame, marks = songs(300)
    marks[frame.site == "north", 2] = np.arange((frame.site == "north").sum()) < 3
    metric = {"primary": "f1:jazz", "why": "Only jazz matters."}
    slices = {"site": {"column": "site"}}
    bench = bench_of(tmp_path, joined(frame, marks), metric=metric, slices=slices)
    message = found(bench)["slices.small"].message
    assert '"north" (3 positives)' in message and "south" not in message


def leak_in_a_feature(frame, marks):
    return joined(frame.assign(c=marks[:, 2] + frame.c / 100), marks)


def leak_in_the_gaps(frame, marks):
    return joined(frame.assign(d=frame.c.where(marks[:, 2] == 1)), marks)


def twins(frame, marks):
    return joined(frame, marks).iloc[np.random.RandomState(0).permutation(200) % 150]


def hidden_groups(frame, marks):
    random = np.random.RandomState(0)
    band = random.permutation(150) % 30
    marks[:, 2] = (random.rand(30) < 0.4)[band]
    style = random.normal(size=(30, 3))[band] + frame[["a", "b", "c"]] / 5
    return joined(style.assign(band=[f"B{n}" for n in band]), marks)


@pytest.mark.parametrize(
    ("spoil", "code", "said"),
    [
        (leak_in_a_feature, "leakage.feature", 'For the tag "jazz"'),
        (leak_in_the_gaps, "leakage.filled_for_one_class", 'For the tag "jazz"'),
        (twins, "leakage.duplicates", "50 rows"),
        (hidden_groups, "leakage.repeated_ids", '"band"'),
    ],
)
def test_a_leak_blocks_though_it_concerns_one_tag(tmp_path, spoil, code, said):
    candidate = {"steps": ["tabular", "logistic_regression"]}
    finding = found(bench_of(tmp_path, spoil(*songs()), candidate=candidate))[code]
    assert finding.blocks and said in finding.message


@pytest.mark.slow
def test_hidden_groups_are_found_among_many_tags(tmp_path):
    frame, random = hidden_groups(*songs()), np.random.RandomState(1)
    frame["tags"] += [f"|rare{number}" for number in random.randint(15, size=len(frame))]
    bench = bench_of(tmp_path, frame, candidate={"steps": ["tabular", "logistic_regression"]})
    assert found(bench)["leakage.repeated_ids"].blocks


def test_a_forgotten_tag_column_blocks(tmp_path):
    candidate = {"steps": ["tabular", "logistic_regression"]}
    data = COLUMNS | {"target": TAGS[:2]}
    bench = bench_of(tmp_path, spread(*songs()), data=data, candidate=candidate)
    assert found(bench)["leakage.tag_as_feature"].blocks
    bench.set("data.target", TAGS)
    assert not any(finding.blocks for finding in found(bench).values())


def test_a_test_file_whose_tags_are_withheld_blocks(tmp_path):
    frame = joined(*songs()).assign(part=["train"] * 100 + ["test"] * 50)
    frame.loc[100:, "tags"] = ""
    bench = bench_of(tmp_path, frame, splits={"scheme": "given", "column": "part"})
    assert found(bench)["data.placeholder_target"].blocks


def test_the_advice_for_tags_taken_as_classes_works(tmp_path):
    data = {"file": "data.csv", "task": "classification", "target": "tags"}
    bench = bench_of(tmp_path, joined(*songs()), data=data | {"missing_target": "drop"})
    fix = found(bench)["target.multi_label"].fix
    assert 'data.task: multilabel and data.tag_separator: "|"' in fix
    bench.set("data.task", "multilabel")
    bench.set("data.tag_separator", "|")
    bench.study.lock()


@pytest.mark.parametrize(
    ("lay_out", "target", "drafted"),
    [
        (joined, "tags", '  tag_separator: "|"'),
        (lambda f, m: f.assign(tags=list(map(str, listed(m)))), "tags", "  target: tags"),
        (spread, "Folk,hard*,jazz", "  target: [folk, hard rock, jazz]"),
    ],
)
def test_init_drafts_tags(tmp_path, lay_out, target, drafted):
    frame, marks = songs()
    lay_out(frame, marks).to_csv(tmp_path / "data.csv", index=False)
    text = Study.init(
        tmp_path / "data.csv", target=target, out=tmp_path / "p.yaml"
    ).path.read_text()
    assert "task: multilabel" in text and drafted in text and "missing_target" not in text
    assert f"folk: {marks[:, 0].sum()}" in text and "primary: f1_micro" in text


# Whole studies


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    forest = {"steps": ["random_forest"], "tune": {"random_forest.n_estimators": [2, 3]}}
    bench = bench_of(
        tmp_path_factory.mktemp("tags"),
        joined(*songs()),
        baselines={"trivial": "most_frequent", "strong": LINEAR | forest},
        slices={"site": {"column": "site"}},
        error_review={"sample": 8, "categories": ["wrong label", "other"]},
        test={"resamples": 200},
    )
    bench.study.lock()
    return bench, bench.study.run(jobs=1).to_dict()


def refitted(make):
    """Give the out-of-fold answers of a model that scikit-learn fits for each tag."""
    frame, marks = songs()
    table, answers = frame[["a", "b", "c"]].to_numpy(), np.zeros_like(marks)
    folds = list(KFold(3, shuffle=True, random_state=PLAN["seed"]).split(table))
    for train, test in folds:
        model = OneVsRestClassifier(make()).fit(table[train], marks[train])
        answers[test] = model.predict(table[test])
    return answers, [metrics.f1_score(marks[t], answers[t], average="micro") for _, t in folds]


@pytest.mark.slow
def test_folds_and_slices_agree_with_scikit_learn(finished):
    (frame, marks), result = songs(), finished[1]
    answers, scores = refitted(LogisticRegression)
    assert result["models"]["candidate"]["folds"] == pytest.approx(scores)
    by_size = [refitted(lambda n=n: RandomForestClassifier(n, random_state=3))[1] for n in (2, 3)]
    for fold, score in enumerate(result["models"]["strong"]["folds"]):
        assert pytest.approx(score) in (by_size[0][fold], by_size[1][fold])
    north = (frame.site == "north").to_numpy()
    expected = metrics.f1_score(marks[north], answers[north], average="micro")
    assert result["slices"][0]["scores"]["candidate"] == pytest.approx(expected)
    assert result["slices"][0]["interval"][0] < result["slices"][0]["gain"]


@pytest.mark.slow
def test_the_report_gives_each_tags_scores_and_support(finished, tmp_path):
    marks, answers = songs()[1], refitted(LogisticRegression)[0]
    text = finished[0].study.report(format="md", out=tmp_path / "r.md").path.read_text("utf-8")
    each = metrics.precision_recall_fscore_support(marks, answers)
    for tag, precision, recall, f1, support in zip(TAGS, *each, strict=True):
        assert f"| {tag} | {support} | {precision:.3f} | {recall:.3f} | {f1:.3f} |" in text
    assert "The candidate's scores for each tag" in text
    assert f"No tag applies to {(~marks.any(axis=1)).sum()} of them" in text


@pytest.mark.slow
def test_the_error_sheet_spells_out_the_tags(finished):
    sheet = pd.read_excel(finished[0].study.errors().path, engine="calamine")
    truth = joined(*songs()).tags.replace("", "(no tags)")
    assert list(sheet["Actual"]) == list(truth[sheet["Row id"]]) and len(sheet) == 8
    assert (sheet["Actual"] != sheet["Candidate"]).all() and "Correct label" not in sheet


@pytest.mark.slow
def test_the_final_model_predicts_each_tag(finished, tmp_path):
    (frame, marks), path = songs(), finished[0].study.fit().path
    table = frame[["a", "b", "c"]]
    expected = OneVsRestClassifier(LogisticRegression()).fit(table, marks).predict(table)
    np.testing.assert_array_equal(joblib.load(path).predict(frame), expected)
    new = tmp_path / "new.jsonl"
    frame.assign(tags=listed(marks)).to_json(new, orient="records", lines=True)
    result = Study.predict(path, new, out=tmp_path / "out.csv")
    written = pd.read_csv(result.path)
    np.testing.assert_array_equal(written[[f"prediction_{tag}" for tag in TAGS]], expected)
    assert result.counts == dict(zip(TAGS, expected.sum(axis=0), strict=True))


@pytest.mark.slow
def test_its_bundle_reproduces_and_one_changed_tag_is_a_deviation(finished, tmp_path):
    bundle = Study(finished[0].study.bundle(tmp_path / "tags.zip").path)
    assert bundle.reproduce(jobs=1).to_dict()["outcome"] == "identical"
    bench, (frame, marks) = finished[0].copy_to(tmp_path / "copy"), songs()
    marks[4, 2] ^= 1
    bench.save(joined(frame, marks))
    with pytest.raises(DeviationError, match="changed in tags"):
        bench.study.run()


OWN = """\
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import jaccard_score


def build():
    return RandomForestClassifier(5)


def jaccard(truth, prediction):
    return jaccard_score(truth, prediction, average="micro")
"""


@pytest.mark.slow
def test_own_code_and_an_own_metric_get_a_column_for_each_tag(tmp_path):
    frame, marks = songs()
    metric = {"primary": "own", "code": "own.py:jaccard", "name": "Jaccard", "why": "Sets overlap."}
    bench = bench_of(
        tmp_path,
        spread(frame, marks),
        data=COLUMNS,
        candidate={"code": "own.py:build", "features": ["a", "b", "c"]},
        metric=metric | {"higher_is_better": True, "secondary": ["roc_auc"]},
    )
    bench.plan.with_name("own.py").write_text(OWN)
    bench.study.lock()
    result, table = bench.study.run(jobs=1).to_dict(), frame[["a", "b", "c"]]
    train, test = next(KFold(3, shuffle=True, random_state=3).split(table))
    forest = RandomForestClassifier(5, random_state=3).fit(table.iloc[train], marks[train])
    expected = metrics.jaccard_score(marks[test], forest.predict(table.iloc[test]), average="micro")
    assert result["models"]["candidate"]["folds"][0] == pytest.approx(expected)


@pytest.mark.slow
def test_scores_from_elsewhere_are_taken_unless_their_columns_are_swapped(tmp_path):
    frame, marks = songs()
    bench = bench_of(tmp_path, joined(frame, marks), candidate={"external": True})
    bench.study.lock()
    exported = bench.study.folds().path
    assert list(pd.read_csv(exported)["truth2"]) == list(marks[:, 2])
    sheet = pd.read_csv(exported.with_name("scores.csv"))
    chances = 1 / (1 + np.exp(2 - 3 * marks - frame[["a", "b", "c"]].to_numpy()))
    sheet[["score1", "score0", "score2"]] = chances[sheet.row]
    sheet.to_csv(file := tmp_path / "scores.csv", index=False)
    with pytest.raises(InputError, match="permuted"):
        bench.study.submit(file)
    sheet[["score0", "score1", "score2"]] = chances[sheet.row]
    sheet.to_csv(file, index=False)
    bench.study.submit(file)
    first = sheet.row[sheet.fold == 1]
    expected = metrics.f1_score(marks[first], chances[first] > 0.5, average="micro")
    result = bench.study.run(jobs=1).to_dict()
    assert result["models"]["candidate"]["folds"][0] == pytest.approx(expected)


@needs_shared
@pytest.mark.slow
def test_the_moods_of_music_match_scikit_learn_and_reproduce(tmp_path):
    source = SHARED / "next/multilabel"
    for name in ("plan.yaml", "emotions.arff"):
        shutil.copyfile(source / name, tmp_path / name)
    study, expected = (
        Study(tmp_path / "plan.yaml"),
        json.loads((source / "expected.json").read_bytes()),
    )
    study.lock()
    result = study.run(jobs=1).to_dict()
    for key, model in expected["models"].items():
        assert result["models"][key]["folds"] == pytest.approx(model["folds"], abs=1e-6)
    for key, value in expected["comparison"].items():
        assert result["comparison"][key] == pytest.approx(value, abs=1e-6)
    assert study.reproduce(jobs=1).to_dict()["outcome"] == "identical"


def test_init_drafts_one_spelling_for_each_tag(tmp_path):
    frame, marks = songs()
    cells = ["|".join(tags) for tags in listed(marks)]
    frame["tags"] = [cell.title() if row % 5 == 0 else cell for row, cell in enumerate(cells)]
    frame.to_csv(tmp_path / "songs.csv", index=False)
    text = Study.init(
        tmp_path / "songs.csv", target="tags", out=tmp_path / "p.yaml"
    ).path.read_text()
    assert "relabel: {Folk: folk, Hard Rock: hard rock, Jazz: jazz}" in text
    assert f"jazz: {marks[:, 2].sum()}}}" in text
