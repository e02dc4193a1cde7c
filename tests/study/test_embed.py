"""The step `embed`, with encoders that need no torch."""

import ast
import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score

from planner import Study
from planner.checks.rules import parameters as rules
from planner.core.errors import DeviationError, FitError
from tests.study.encoders import (
    LETTERS,
    LINEAR,
    OWN,
    SHADES,
    image_study,
    text_study,
    texts,
    write_encoder,
)
from tests.study.studies import faults
from tests.support import SHARED, needs_shared


@pytest.fixture(autouse=True)
def seen(tmp_path, monkeypatch):
    monkeypatch.setenv("SEEN", str(tmp_path))
    (log := tmp_path / "seen.txt").touch()
    return lambda: list(map(ast.literal_eval, log.read_text().splitlines()))


def counts(frame):
    return np.array([[text.count(letter) for letter in "abcdef"] for text in frame.text], float)


@pytest.mark.slow
def test_a_study_agrees_with_scikit_learn_and_encodes_each_text_once(tmp_path, seen):
    bench = text_study(tmp_path)
    frame = pd.concat([texts(), texts()[:10]])
    bench.save(frame)
    bench.set("baselines.others", [{"steps": [OWN, "gaussian_nb"]}])
    bench.set("accept", {"leakage.duplicates": "The repeats show that each is encoded once."})
    bench.study.lock()
    assert seen() == []
    result = bench.study.run(jobs=1)
    folds = StratifiedKFold(3, shuffle=True, random_state=1)
    search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [0.01, 1]}, cv=folds)
    plain = cross_val_score(search, counts(frame), frame.y == "yes", cv=folds)
    assert result.models["candidate"].folds == pytest.approx(plain, abs=1e-12)
    # Five of them are tried alone and together first.
    assert (set(seen()), len(seen())) == (set(frame.text), 90 + 10)
    assert "origin of the encoder encoder.py:encode is unchecked" in result.report.read_text()

    assert [each.column for each in bench.study.explain().importances] == ["text"]
    model = bench.study.fit()
    assert len(seen()) == 100
    (new := texts(120)[100:]).to_csv(tmp_path / "new.csv", index=False)
    Study.predict(model.path, tmp_path / "new.csv", out=tmp_path / "out.csv")
    plain = search.fit(counts(frame), frame.y).predict(counts(new))
    assert pd.read_csv(tmp_path / "out.csv").prediction.tolist() == plain.tolist()

    write_encoder(bench, f"np.array({LETTERS}) * 2")
    with pytest.raises(DeviationError, match=r"code\.encoder\.py"):
        bench.study.run()


@pytest.mark.slow
def test_a_final_model_loads_without_this_package(tmp_path):
    bench = text_study(tmp_path)
    bench.study.lock()
    bench.study.run(jobs=1)
    script = (
        "import sys, joblib, pandas; sys.modules['planner'] = None\n"
        f"model = joblib.load({str(bench.study.fit().path)!r})\n"
        "print(*model.predict(pandas.DataFrame({'text': ['a' * 30, 'f' * 30]})))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"yes", b"no"]


@pytest.mark.slow
def test_a_killed_run_goes_on_and_a_damaged_entry_is_made_again(tmp_path, seen):
    def progress(done, total):
        pass

    def interrupt(done, total):
        if done == 64:
            raise KeyboardInterrupt

    bench, progress.encoding = text_study(tmp_path), interrupt
    bench.study.lock()
    with pytest.raises(KeyboardInterrupt):
        bench.study.run(progress=progress)
    first, _ = sorted(bench.record.glob("cache/*/*.vectors"))
    first.write_bytes(first.read_bytes()[:-1] + b"x")
    before = len(seen())
    assert bench.study.run(jobs=1).status == "confirmatory"
    assert len(set(seen()[before:])) == 90 - 32


@pytest.mark.slow
def test_explore_encodes_only_its_rows_and_a_bundle_reproduces(tmp_path, seen):
    bench = text_study(tmp_path / "study", splits={"folds": 3, "development": 0.4})
    explored = bench.study.explore(jobs=1)
    assert len(set(seen())) == explored.rows < 40
    bench.study.lock()
    bench.study.run(jobs=2)
    bundle = bench.study.bundle(tmp_path / "study.zip").path
    assert Study(bundle).reproduce(run_code=True).outcome == "identical"


@pytest.mark.slow
def test_hypotheses_and_data_sets_share_vectors(tmp_path, seen):
    bench, frame = text_study(tmp_path), pd.concat([texts()[60:], texts(60)])
    frame.to_csv(bench.data.with_name("other.csv"), index=False)
    question = {"question": "And there?", "seed": 2, "data": {"file": "other.csv"}}
    bench.set("hypotheses", {"other": question})
    bench.study.lock()
    bench.study.run(jobs=2)
    assert len(seen()) == len({*frame.text, *texts().text}) + 10 < 2 * 90


@needs_shared
@pytest.mark.slow
def test_the_sms_study_is_encoded_once(tmp_path, seen):
    bench = text_study(tmp_path)
    shutil.copyfile(SHARED / "theses" / "plans" / "sms-embedding.yaml", bench.plan)
    (tmp_path / "data").mkdir()
    for file in SHARED.glob("theses/data/sms-*.csv"):
        shutil.copyfile(file, tmp_path / "data" / file.name)
    bench.set("candidate.steps.0", OWN)
    bench.study.lock()
    assert bench.study.run().rows == 1200
    assert len(set(seen())) + 10 == len(seen()) <= 1300


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "said"),
    [
        (f"np.array({LETTERS}) - np.mean({LETTERS}, axis=0)", "another vector in another batch"),
        ("[[np.nan if t.startswith('aab') else 1] for t in inputs]", "NaN .* the text 'aab"),
        ("[len(t) for t in inputs]", r"returned the shape \(5,\)"),
        ("[[1.0]] * 2", r"returned the shape \(2, 1\)"),
        ("[[1] * (n + 1) for n in range(len(inputs))]", "different lengths"),
        ("None", "returned NoneType"),
        ("[[len(inputs) > 20] for t in inputs]", "another batch"),
        ("1 / 0", r"ZeroDivisionError.*\(encoder.py, line 9\)"),
        ("os._exit(3)", "died"),
    ],
)
def test_a_faulty_encoder_is_named_before_any_result(tmp_path, body, said):
    bench = text_study(tmp_path, body)
    bench.study.lock()
    with pytest.raises(FitError, match=said) as refused:
        bench.study.run(jobs=1)
    assert "encoder.py:encode" in str(refused.value)
    assert not list(bench.record.glob("cache/*.fit"))
    write_encoder(bench, LETTERS)
    assert bench.study.amend("Mend the encoder.").status == "confirmatory"


@pytest.mark.slow
def test_an_encoder_gets_images_under_neutral_names(tmp_path, seen):
    bench = image_study(tmp_path / "study", candidate={"steps": [OWN, LINEAR]})
    write_encoder(bench, SHADES)
    bench.study.lock()
    bench.study.run(jobs=1)
    names = {path.rpartition("/")[2] for path in seen()}
    assert len(names) >= 36
    assert not [path for path in seen() if "dark" in path or "light" in path or "photos" in path]


@pytest.mark.parametrize(
    ("step", "code", "said"),
    [
        ("embed", "plan.conflict", "neither model nor code"),
        ({"embed": {"model": "a/b", "code": "encoder.py:encode"}}, "plan.conflict", "both"),
        ({"embed": {"code": "encoder.py:encoed"}}, "name.function", '"encode"'),
        ({"embed": {"code": "absent.py:encode"}}, "code.missing", "absent.py"),
        ({"embed": {"code": "encoder.py"}}, "plan.invalid_value", "encoder.py:encode"),
        ({"embed": {"code": "encoder.py:encode", "revision": "a"}}, "plan.conflict", "revision"),
        ({"embed": {"model": "a/b"}}, "model.missing_extra", "pretrained"),
        ("pixels", "model.no_columns", "data.file_columns"),
        ({"pixels": {"columns": ["text"]}}, "model.column_kind", "file columns"),
        ({"pixels": {"size": 0}}, "model.invalid_value", "1024"),
    ],
)
def test_a_faulty_step_is_refused(tmp_path, monkeypatch, step, code, said):
    monkeypatch.setattr(rules, "find_spec", lambda name: None)
    fault = faults(text_study(tmp_path, candidate={"steps": [step, LINEAR]}))[0]
    assert (fault.code, said in str(fault)) == (code, True)


@pytest.fixture
def local(tmp_path, monkeypatch):
    """A study of a folder of weights, which can be locked but not run."""
    monkeypatch.setattr(rules, "find_spec", lambda name: True)
    bench = text_study(tmp_path, candidate={"steps": [{"embed": {"model": "mine"}}, LINEAR]})
    (folder := bench.plan.with_name("mine")).mkdir()
    for name in ("model.safetensors", "config.json", "tokenizer.json", "README.md", ".DS_Store"):
        (folder / name).write_text("{}")
    return bench, folder


@pytest.mark.slow
def test_other_weights_are_a_major_difference(local):
    bench, folder = local
    bench.study.lock()
    (folder / "README.md").write_text("No part of the model.")
    assert not bench.study.status().differences
    (folder / "model.safetensors").write_text("other")
    with pytest.raises(DeviationError, match=r"encoder\.mine.*changed in model\.safetensors"):
        bench.study.run()
    (change,) = bench.study.amend("Trained for longer.").deviations
    assert (change.field, change.severity) == ("encoder.mine", "major")
    assert not bench.study.status().differences


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("modules.json", [{"type": "custom_module.Encoder", "path": ""}]),
        ("config.json", {"activation_function": "custom_module.activate"}),
    ],
)
def test_a_model_that_needs_its_own_code_is_refused(local, name, settings):
    bench, folder = local
    (folder / name).write_text(json.dumps(settings))
    (fault,) = faults(bench)
    assert "needs code of its own (custom_module" in fault.message


def test_a_folder_with_no_weights_is_refused(local):
    bench, folder = local
    (folder / "model.safetensors").unlink()
    assert "holds no weights" in faults(bench)[0].message
