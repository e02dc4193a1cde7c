"""Whole studies of items, from `init` to an examiner's bundle."""

import json
import re
import shutil
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import sacrebleu
import scipy.stats

from planner import InputError, Study
from planner.core.errors import BlockedError, DeviationError, PlanError, RecordError
from planner.core.predictions import FoldPrediction
from planner.plan import yaml_text
from tests.support import SHARED

SIZE = 60
PRIVATE = "annotator@example.org"


def write_lines(name, records):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in records), "utf-8")


def sentences(slips, seed):
    random = np.random.RandomState(0)
    right = [[f"w{n}" for n in random.randint(300, size=9)] for _ in range(SIZE)]
    random = np.random.RandomState(seed)
    return [" ".join("x" if random.rand() < slips else word for word in each) for each in right]


REFERENCES, OURS, THEIRS = sentences(0, 0), sentences(0.15, 1), sentences(0.35, 2)


def study_of(**sections):
    items = [
        {"id": n, "source": [text[::-1], n], "set": "ab"[n % 2], "doc": n // 2, "by": PRIVATE}
        | {"reference": text}
        for n, text in enumerate(REFERENCES)
    ]
    write_lines("items.jsonl", items)
    Path("ours.txt").write_text("\n".join(OURS) + "\n", "utf-8")
    records = [{"id": str(n), "output": text, "key": PRIVATE} for n, text in enumerate(THEIRS)]
    write_lines("theirs.jsonl", records[::-1])
    data = {"file": "items.jsonl", "task": "items", "id": "id", "target": "reference"}
    plan = {
        "question": "Is ours better?",
        "seed": 1,
        "splits": {"group": "doc"},
        "metric": {"primary": "bleu", "why": "It is usual."},
        "candidate": {"name": "Ours", "outputs": "ours.txt"},
        "baselines": {"strong": {"name": "Theirs", "outputs": "theirs.jsonl"}},
        "test": {"resamples": 200},
        "success": {"min_gain": 0},
    }
    plan |= sections | {"data": data | {"exclude": ["by"]} | sections.get("data", {})}
    Path("plan.yaml").write_text(yaml_text.dump(plan), "utf-8")
    return Study("plan.yaml")


def bleu(outputs, rows=range(SIZE)):
    return sacrebleu.corpus_bleu([outputs[n] for n in rows], [[REFERENCES[n] for n in rows]]).score


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def finished_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("items"))
        study = study_of(slices={"set": {"column": "set"}}, error_review={"sample": 3})
        study.lock()
        study.run()
    return folder


@pytest.fixture
def finished(finished_folder, tmp_path):
    shutil.copytree(finished_folder, tmp_path, dirs_exist_ok=True)
    return Study("plan.yaml")


@pytest.mark.slow
def test_scores_and_slices_are_sacrebleus(finished):
    result = finished.result()
    assert (result.verdict, result.status) == ("supported", "unverified")
    assert result.comparison.test == "bootstrap"
    assert result.models["candidate"].mean == pytest.approx(bleu(OURS))
    for start, part in enumerate(result.slices):
        assert part.scores["strong"] == pytest.approx(bleu(THEIRS, range(start, SIZE, 2)))
    assert len(result.slices) == 2
    assert "tok:13a|smooth:exp" in Path(result.report).read_text("utf-8")


def test_verify_needs_neither_the_outputs_nor_the_library(finished, monkeypatch):
    for file in ("ours.txt", "theirs.jsonl", "items.jsonl", "runs/plan/run-1/outputs.jsonl"):
        Path(file).unlink()
    monkeypatch.setitem(sys.modules, "sacrebleu", None)
    verified = finished.verify()
    assert "verdicts recomputed from stored predictions: 1" in verified.checked
    assert any("run-1/outputs.jsonl" in line for line in verified.not_checked)


def test_an_edited_stored_output_is_noticed(finished):
    stored = Path("runs/plan/run-1/outputs.jsonl")
    stored.write_bytes(stored.read_bytes().replace(b" x ", b" y ", 1))
    with pytest.raises(RecordError, match="was edited"):
        finished.verify()


def test_outputs_that_are_only_saved_again_are_no_deviation(finished):
    Path("ours.txt").write_bytes("\r\n".join(OURS).encode("utf-8-sig"))
    write_lines("theirs.jsonl", [{"id": n, "output": text} for n, text in enumerate(THEIRS)])
    assert not finished.verify().differences


@pytest.mark.parametrize("lines", [[REFERENCES[0], *OURS[1:]], OURS[1:]])
def test_changed_outputs_stop_a_run(finished, lines):
    Path("ours.txt").write_text("\n".join(lines), "utf-8")
    with pytest.raises(DeviationError, match=r"outputs\.ours\.txt"):
        finished.run()


@pytest.mark.slow
def test_amended_outputs_stay_on_record(finished):
    Path("ours.txt").write_text("\n".join(REFERENCES), "utf-8")
    result = finished.run(deviate="The first file was of an older system.")
    assert result.models["candidate"].mean == pytest.approx(100)
    assert [each.field for each in result.deviations] == ["outputs.ours.txt"]
    assert finished.verify().status == "deviated"


@pytest.mark.parametrize(("old", "new"), [('", 7]', '", "7"]'), ('"source": ["', '"source": [" ')])
def test_any_change_within_an_item_is_a_deviation(finished, old, new):
    items = Path("items.jsonl")
    items.write_text(items.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(DeviationError, match="changed in source"):
        finished.run()


def test_the_error_review_shows_the_item_and_both_outputs(finished):
    book = openpyxl.load_workbook(path := finished.errors().path)
    titles, *rows = book["Errors"].values
    assert len(rows) == 3
    for row in (dict(zip(titles, cells, strict=True)) for cells in rows):
        n = int(row["id"])
        assert (row["Reference"], row["Candidate"]) == (REFERENCES[n], OURS[n])
        assert row["Strong baseline"] == THEIRS[n]
        assert REFERENCES[n][::-1] in row["source"]
        assert bleu(OURS, [n]) < bleu(THEIRS, [n])
    book["Errors"].cell(2, titles.index("Category") + 1, "other")
    book.save(path)
    assert finished.errors().counts["other"] == 1
    assert THEIRS[n] in finished.report(out="rows.html", rows=True).path.read_text("utf-8")


def contents_of(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return b"".join(map(archive.read, archive.namelist())).decode(errors="replace")


def test_a_bundle_holds_only_the_cells_that_were_used(finished):
    held = contents_of(finished.bundle("study.zip").path)
    assert PRIVATE not in held
    assert OURS[0] in held
    assert "the data, against its fingerprint" in Study("study.zip").verify().checked


def test_a_bundle_without_the_data_has_no_outputs(finished):
    held = contents_of(finished.bundle("study.zip", data=False).path)
    assert not any(text in held for text in (*REFERENCES, *OURS, *THEIRS, PRIVATE))
    assert "verdicts recomputed from stored predictions: 1" in Study("study.zip").verify().checked
    assert Study("study.zip").verify().next_step.endswith("a bundle with the data.")
    with pytest.raises(InputError, match="a bundle with the data"):
        Study("study.zip").reproduce(data="items.jsonl")


def test_items_without_a_score_of_their_own_reproduce_identical():
    """Span F1 is undefined on a sentence where neither the reference nor the output has a span."""
    tags = [["B-PER", "O"] if n % 3 else ["O", "O"] for n in range(SIZE)]
    write_lines("tags.jsonl", [{"id": n, "tags": each} for n, each in enumerate(tags)])
    for name, missed in (("new", 7), ("old", 2)):
        given = [each if n % missed else ["O", "O"] for n, each in enumerate(tags)]
        write_lines(f"{name}.jsonl", [{"id": n, "output": each} for n, each in enumerate(given)])
    study = study_of(
        data={"file": "tags.jsonl", "target": "tags", "exclude": []},
        splits={},
        metric={"primary": "span_f1", "why": "It is usual."},
        candidate={"outputs": "new.jsonl"},
        baselines={"strong": {"outputs": "old.jsonl"}},
    )
    study.lock()
    study.run()
    assert study.reproduce().outcome == "identical"


def test_items_with_equal_scores_differ_by_their_counts():
    """One false span or five both score 0 on their sentence, but not on the corpus."""

    def with_false_spans(number):
        counts = {"span_f1": np.array([[0.0, number, 1.0]])}
        return FoldPrediction(np.arange(1), np.zeros(1), counts=counts)

    assert with_false_spans(1).equals(with_false_spans(1))
    assert not with_false_spans(1).equals(with_false_spans(5))


def test_nothing_speaks_of_training(finished):
    chapter = finished.report(part="chapter", out="chapter.md").path.read_text("utf-8")
    for text in (chapter, str(finished.show()), str(finished.result())):
        assert not re.findall(r"(?i)\btrain\w*|\bfolds?\b|features?\b", text)


@pytest.mark.parametrize("command", ["fit", "explain", "folds"])
def test_commands_for_models_refuse(finished, command):
    with pytest.raises(InputError, match="Nothing is trained on items"):
        getattr(finished, command)()


def test_another_plan_on_the_same_items_is_told_of_the_look(finished):
    text = Path("plan.yaml").read_text("utf-8").replace("bleu", "chrf")
    Path("again.yaml").write_text(text, "utf-8")
    assert "history.rows_seen" in [each.code for each in Study("again.yaml").check().findings]


@pytest.mark.parametrize(
    ("sections", "fault"),
    [
        ({"splits": {"scheme": "kfold"}}, "nothing to train"),
        ({"candidate": {"steps": ["ridge"]}}, "candidate.steps has no meaning"),
        ({"candidate": {"outputs": "ours.txt", "external": True}}, "outputs and external"),
        ({"candidate": {"column": "reference"}}, "is the reference"),
        ({"data": {"seal": "seal.json"}}, "data.seal has no meaning"),
        ({"test": {"method": "paired_t"}}, "BLEU is no such mean"),
        ({"metric": {"primary": "accuracy", "why": "?"}}, "no metric for items"),
        ({"metric": {"primary": "ndcg", "why": "?"}}, "metric.k is missing"),
        ({"metric": {"primary": "span_f1", "why": "?"}}, 'The reference of item "0" has no tag'),
        ({"data": {"target": None}}, "data.target is missing"),
        ({"data": {"task": "regression"}}, "data.id is for the task items"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(sections, fault):
    with pytest.raises(PlanError, match=fault):
        study_of(**sections).lock()


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sacrebleu", None)
    with pytest.raises(PlanError, match=r"evalplan\[items\]"):
        study_of().lock()


def test_outputs_that_slipped_by_a_line_stop_the_lock():
    study = study_of()
    Path("ours.txt").write_text("\n".join([*OURS[:10], *OURS[11:], "more"]), "utf-8")
    with pytest.raises(BlockedError, match="neighbouring items"):
        study.lock()


def test_a_file_of_mostly_empty_outputs_stops_the_lock():
    study = study_of()
    records = [{"id": n, "output" if n < 9 else "error": text} for n, text in enumerate(THEIRS)]
    write_lines("theirs.jsonl", records)
    with pytest.raises(BlockedError, match="no answer in 51 of 60 outputs"):
        study.lock()


def test_answers_that_miss_only_by_their_form_stop_the_lock():
    study = study_of(metric={"primary": "exact_match", "why": "?"})
    Path("ours.txt").write_text("\n".join(f"{each.upper()}." for each in REFERENCES), "utf-8")
    with pytest.raises(BlockedError, match="letter case or punctuation"):
        study.lock()


def test_items_of_one_document_stop_a_lock_without_groups():
    with pytest.raises(BlockedError, match=r"splits\.group"):
        study_of(splits={}).lock()


def test_items_that_are_asked_again_stop_the_lock():
    study = study_of(splits={}, data={"exclude": []}, candidate={"external": True})
    asked = [{"id": n, "source": OURS[n % 12], "reference": OURS[n % 12]} for n in range(SIZE)]
    write_lines("items.jsonl", asked)
    with pytest.raises(BlockedError, match="Only 12 test rows differ"):
        study.lock()


def test_submitted_samples_are_averaged_within_their_item():
    metric = {"primary": "exact_match", "why": "?"}
    accept = {"leakage.repeated_items": "The documents are made up."}
    study = study_of(candidate={"external": True}, metric=metric, splits={}, accept=accept)
    study.lock()
    with pytest.raises(InputError, match="no outputs for these items yet"):
        study.run()
    samples = [OURS, sentences(0.1, 3), sentences(0.1, 4)]
    records = [{"id": n, "output": text} for each in samples for n, text in enumerate(each)]
    write_lines("late.jsonl", records[1:])
    with pytest.raises(InputError, match=r'than 3 for "0"\. Nothing was imported'):
        study.submit("late.jsonl")
    study.submit(pd.DataFrame(records))
    result = study.run()
    ours = (np.array(samples) == np.array(REFERENCES)).mean(axis=0)
    expected = scipy.stats.ttest_rel(ours, (np.array(THEIRS) == np.array(REFERENCES)) * 1.0)
    assert result.predictions_frame().score[:SIZE].tolist() == pytest.approx(ours)
    assert result.comparison.p == pytest.approx(expected.pvalue)
    assert result.comparison.interval == pytest.approx(tuple(expected.confidence_interval()))
    assert study.verify().status == "unverified"


@pytest.mark.slow
def test_hypotheses_and_data_sets_each_get_their_own_outputs():
    sets = {f"s{n}": range(n, SIZE, 6) for n in range(6)}
    further = {"question": "And by edits?", "metric": {"primary": "wer", "why": "?"}}
    study = study_of(
        datasets={name: {"only": {"id": list(rows)}} for name, rows in sets.items()},
        candidate={"outputs": "{dataset}.txt"},
        hypotheses={"edits": further},
        test={"method": "paired_t"},
    )
    for name, rows in sets.items():
        Path(f"{name}.txt").write_text("\n".join(OURS[n] for n in rows), "utf-8")
    study.lock()
    result = study.run()
    expected = [bleu(OURS, rows) for rows in sets.values()]
    assert result.models["candidate"].folds == pytest.approx(expected)
    assert result.hypotheses["edits"].verdict == "supported"
    chapter = study.report(part="chapter", out="chapter.md").path.read_text("utf-8")
    assert not re.findall(r"(?i)\btrain\w*|\bfolds?\b", chapter)
    assert Study(study.bundle("study.zip").path).verify().verdict == result.verdict


@pytest.mark.slow
def test_an_own_total_is_resampled_from_its_counts_and_verified_without_code():
    Path("metrics.py").write_text(
        "def count(item, output):\n"
        "    pairs = list(zip(item['reference'].split(), output.split()))\n"
        "    return [sum(a != b for a, b in pairs), len(pairs)]\n\n"
        "def total(sums):\n"
        "    return sums[0] / sums[1]\n"
    )
    own = {"code": "metrics.py:count", "total": "metrics.py:total", "higher_is_better": False}
    metric = {"primary": "own", "name": "slips", "why": "?", **own}
    further = {"question": "Again?", "metric": {"primary": "wer", "why": "?"}}
    study = study_of(metric=metric, hypotheses={"wer": further}, slices={"set": {"column": "set"}})
    study.lock()
    result = study.run()
    built_in = result.hypotheses["wer"].comparison
    assert result.comparison.gain == pytest.approx(built_in.gain)
    assert result.comparison.interval == pytest.approx(built_in.interval, abs=0.02)
    Path("metrics.py").unlink()
    assert study.verify().verdict == "supported"
    assert study.errors().sampled > 0


@pytest.mark.slow
def test_columns_of_scores_give_what_the_task_scores_gives():
    random, found = np.random.RandomState(0), {}
    rows = [{"text": text, "a": random.rand(), "b": random.rand()} for text in REFERENCES]
    write_lines("scored.jsonl", rows)
    for task in ("scores", "items"):
        Path(f"{task}.yaml").write_text(
            f"question: Is a better?\ndata: {{file: scored.jsonl, task: {task}}}\nseed: 1\n"
            "metric: {primary: mean_score, name: rating, higher_is_better: true, why: x}\n"
            "candidate: {column: a}\nbaselines: {strong: {column: b}}\nsuccess: {min_gain: 0}\n"
        )
        Study(f"{task}.yaml").lock()
    for task in ("scores", "items"):
        found[task] = Study(f"{task}.yaml").run().comparison
    assert found["items"] == found["scores"]


def answered(plan):
    text = re.sub(r"min_gain: <TODO.*", "min_gain: 0", plan.read_text("utf-8"))
    plan.write_text(re.sub(r"<TODO.*", "An answer.", text), "utf-8")
    return Study(plan)


@pytest.mark.slow
def test_init_drafts_a_plan_that_locks():
    study_of()
    plan = Study.init(["items.jsonl", "ours.txt", "theirs.jsonl"]).path
    values = yaml_text.load(plan.read_bytes(), "plan").value
    assert values["data"] == {
        "file": "../items.jsonl",
        "task": "items",
        "id": "id",
        "target": "reference",
    }
    assert (values["metric"]["primary"], values["splits"]) == ("bleu", {"group": "doc"})
    answered(plan).lock()


def test_init_names_a_file_that_does_not_fit():
    study_of()
    Path("ours.txt").write_text("one line", "utf-8")
    with pytest.raises(PlanError, match=r"ours\.txt has 1 line"):
        Study.init(["items.jsonl", "ours.txt", "theirs.jsonl"], target="reference")


def test_init_asks_for_calls_where_there_are_no_outputs():
    study_of()
    plan = Study.init("items.jsonl", like="items").path
    marks = {each.field for each in Study(plan).check().findings if each.code == "plan.unfinished"}
    assert {"candidate.call", "baselines.strong.call"} <= marks


def drafted_values(result):
    return yaml_text.load(result.path.read_bytes(), "plan").value


@pytest.mark.parametrize(
    ("reference", "metric"),
    [
        (lambda n: REFERENCES[n], "bleu"),
        (lambda n: f"Town{n}", "exact_match"),
        (lambda n: ["O", "B-PER", "I-PER", "O", "B-LOC"][: 2 + n % 4], "span_f1"),
    ],
)
def test_init_drafts_items_for_references_that_no_model_could_learn(reference, metric):
    write_lines("q.jsonl", [{"text": OURS[n], "gold": reference(n)} for n in range(SIZE)])
    values = drafted_values(Study.init("q.jsonl", target="gold"))
    assert (values["data"]["task"], values["metric"]["primary"]) == ("items", metric)


def test_init_points_to_items_where_answers_could_be_classes():
    write_lines("q.jsonl", [{"text": OURS[n], "answer": "ABC"[n % 3]} for n in range(SIZE)])
    result = Study.init("q.jsonl", target="answer")
    assert drafted_values(result)["data"]["task"] == "classification"
    assert "--like items --overwrite" in result.text


def test_init_does_not_take_long_joined_tags_for_sentences():
    topics = [f"topic number {n}" for n in range(8)]
    random = np.random.RandomState(0)
    tags = [";".join(random.choice(topics, 3, replace=False)) for _ in range(SIZE)]
    write_lines("q.jsonl", [{"id": n, "topics": tags[n]} for n in range(SIZE)])
    with pytest.raises(InputError, match="left to be a feature"):
        Study.init("q.jsonl", target="topics")


def test_init_finds_the_outputs_beside_an_index_and_the_items_own_columns():
    items = pd.DataFrame({"id": range(SIZE), "source": THEIRS, "reference": REFERENCES})
    items.to_csv("items.csv", index=False)
    answers = items[["id", "source"]].assign(response=OURS)
    answers.to_csv("new.csv")
    answers.to_csv("old.csv")
    files = ["items.csv", "new.csv", "old.csv"]
    assert (
        drafted_values(Study.init(files, target="reference"))["candidate"]["column"] == "response"
    )
    answers.assign(seconds=1).to_csv("old.csv")
    with pytest.raises(InputError, match=r"which column of old\.csv"):
        Study.init(files, target="reference", overwrite=True)


def test_init_takes_the_outputs_of_the_candidate_alone():
    study_of()
    values = drafted_values(Study.init(["items.jsonl", "ours.txt"], target="reference"))
    assert values["candidate"]["outputs"] == "../ours.txt"
    assert "call" in values["baselines"]["strong"]


SHARED_STUDIES = {
    "translation": (["JDExploreAcademy.txt", "PROMT.txt"], "reference", "bleu"),
    "entities": (["uh_ritual.jsonl", "spinningbytes.jsonl"], "tags", "span_f1"),
    "retrieval": (["reranker.jsonl", "bm25.jsonl"], "grades", "ndcg"),
}


@pytest.mark.slow
@pytest.mark.skipif(not (SHARED / "next").is_dir(), reason="needs the folder ../shared")
@pytest.mark.parametrize("name", SHARED_STUDIES)
def test_the_shared_studies_give_the_libraries_figures(name):
    for file in (SHARED / "next" / name).iterdir():
        shutil.copyfile(file, file.name)
    expected, study = json.loads(Path("expected.json").read_bytes()), Study("plan.yaml")
    study.lock()
    result = study.run()
    for model, own in expected["models"].items():
        assert result.models[model].folds == pytest.approx(own["folds"], abs=1e-9)
    for key, value in expected["comparison"].items():
        assert getattr(result.comparison, key) == pytest.approx(value, abs=1e-9)
    if about := expected.get("about"):
        assert result.comparison.interval == pytest.approx(about, abs=0.06 * (about[1] - about[0]))
    assert study.verify().verdict == result.verdict
    assert study.reproduce().outcome == "identical"
    files, target, metric = SHARED_STUDIES[name]
    draft = Study.init(["items.jsonl", *files], target=target).path
    assert yaml_text.load(draft.read_bytes(), "plan").value["metric"]["primary"] == metric
