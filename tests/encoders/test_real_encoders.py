"""The real MiniLM and DINOv2. `make encoders` runs these; without torch they skip."""

import json
import shutil
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression

from planner import Study
from planner.catalogue import pretrained
from planner.core.errors import DeviationError, FitError
from planner.plan import yaml_text
from tests.study.encoders import LINEAR, image_study, text_study, texts
from tests.study.studies import faults, found
from tests.support import SHARED, needs_shared

pytestmark = pytest.mark.slow
hub = pytest.importorskip("huggingface_hub")
sentence_transformers = pytest.importorskip("sentence_transformers")
transformers = pytest.importorskip("transformers")

MINILM, DINO = "sentence-transformers/all-MiniLM-L6-v2", "facebook/dinov2-small"


def embedding(model, **more):
    return {"steps": [{"embed": {"model": model, **more}}, LINEAR]}


def thesis(top, name):
    shutil.copytree(SHARED / "theses", top / "theses", copy_function=shutil.copyfile)
    for folder in (top / "theses", *(top / "theses").iterdir()):
        folder.chmod(0o755)
    expected = json.loads((top / "theses" / "expected.json").read_text())[name]
    return top / "theses" / "plans" / f"{name}.yaml", expected


def reproduces(study, top):
    bundle = Study(study.bundle(top / "study.zip").path)
    return (bundle.verify().status, bundle.reproduce().outcome) == ("confirmatory", "identical")


@needs_shared
def test_sms_embedding(tmp_path):
    plan, expected = thesis(tmp_path, "sms-embedding")
    (study := Study(plan)).lock()
    result = study.run()
    assert result.models["strong"].folds == pytest.approx(expected["models"]["strong"]["folds"])
    # On another processor, one of the 400 test rows may fall the other way.
    ours, theirs = result.models["candidate"].folds, expected["models"]["candidate"]["folds"]
    assert ours == pytest.approx(theirs, abs=1 / 400 + 1e-9)
    if ours == pytest.approx(theirs):
        assert result.comparison.p == pytest.approx(expected["comparison"]["p"])
    assert reproduces(study, tmp_path)


@needs_shared
def test_digit_images(tmp_path):
    plan, expected = thesis(tmp_path, "digit-images")
    subprocess.run([sys.executable, tmp_path / "theses" / "data" / "write_digits.py"], check=True)
    (study := Study(plan)).lock()
    result = study.run()
    assert result.models["strong"].folds == pytest.approx(expected["models"]["strong"]["folds"])
    assert result.models["candidate"].mean > 0.85
    assert reproduces(study, tmp_path)


def test_texts_get_the_vectors_of_sentence_transformers(tmp_path):
    bench, frame = text_study(tmp_path, candidate=embedding(MINILM, prefix="query: ")), texts()
    frame.loc[:1, "text"] = ["word " * 252, "word " * 253]  # with the prefix, 256 and 257 tokens
    frame.loc[2, "text"] = None
    bench.save(frame)
    bench.study.lock()
    lock = yaml_text.load(bench.lock_file().read_bytes(), "lock", yaml_text.LOCK_LIMITS).value
    (pin,) = lock["encoders"]
    assert (len(pin["commit"]), "model.safetensors" in pin["files"]) == (40, True)
    assert {"torch", "tokenizers"} <= lock["environment"].keys()
    page = bench.study.run().report.read_text()
    assert "1 had to be cut to the 256 tokens" in page
    assert "pretraining may have seen the test rows" in page and pin["commit"][:12] in page

    model = sentence_transformers.SentenceTransformer(MINILM, device="cpu")
    vectors = model.encode(["query: " + text for text in frame.text.fillna("")])
    plain = LogisticRegression(max_iter=1000).fit(vectors, frame.y).predict_proba(vectors)
    final = joblib.load(bench.study.fit().path)
    assert final.predict_proba(frame) == pytest.approx(plain, abs=1e-4)


def test_images_get_the_vectors_of_transformers(tmp_path):
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    bench = image_study(tmp_path, candidate=embedding(DINO))
    bench.study.lock()
    bench.study.run()
    Study.predict(bench.study.fit().path, tmp_path / "photos", out=tmp_path / "out.csv")
    paths = sorted(tmp_path.glob("photos/*/*.png"))
    given = AutoImageProcessor.from_pretrained(DINO)(
        list(map(Image.open, paths)), return_tensors="pt"
    )
    model = transformers.AutoModel.from_pretrained(DINO).requires_grad_(False)
    vectors = model(**given).last_hidden_state[:, 0].numpy()
    plain = LogisticRegression(max_iter=1000).fit(vectors, [path.parent.name for path in paths])
    made = pd.read_csv(tmp_path / "out.csv").select_dtypes(np.number).iloc[:, -1]
    assert made.to_numpy() == pytest.approx(plain.predict_proba(vectors)[:, 1], abs=1e-3)


def test_a_folder_of_weights_travels_in_the_bundle_and_cannot_change(tmp_path):
    bench = text_study(tmp_path / "study", candidate=embedding("../mine"))
    folder = shutil.copytree(pretrained.download(MINILM, None), bench.top / "mine")
    bench.study.lock()
    assert "Its origin is unchecked" in bench.study.run().report.read_text()
    assert reproduces(bench.study, tmp_path)
    model = bench.study.fit().path
    weights = bytearray((folder / "model.safetensors").read_bytes())
    weights[-1] ^= 1
    (folder / "model.safetensors").write_bytes(weights)
    for command in (bench.study.run, bench.study.reproduce, bench.study.fit, bench.study.explain):
        with pytest.raises(DeviationError, match=r"model\.safetensors"):
            command()
    with pytest.raises(FitError, match="not the one that was locked"):
        Study.predict(model, bench.data, out=tmp_path / "out.csv")


def test_a_model_that_cannot_be_fetched_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path))
    (fault,) = faults(text_study(tmp_path, candidate=embedding(MINILM)))
    assert f"The encoder {MINILM} cannot be fetched" in fault.message


def test_a_model_of_images_is_refused_for_texts(tmp_path):
    (fault,) = faults(text_study(tmp_path, candidate=embedding(DINO)))
    assert f"{DINO} is no model of texts" in fault.message


def test_code_in_a_models_folder_is_never_run(tmp_path):
    bench = text_study(tmp_path, candidate=embedding("mine"))
    folder = shutil.copytree(pretrained.download(MINILM, None), bench.plan.with_name("mine"))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    settings = json.loads((folder / "config.json").read_text())
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(settings | own))
    bench.study.lock()
    with pytest.raises(FitError, match="code of its own"):
        bench.study.run()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("lost", "runs"), [("pooler.", True), ("encoder.layer.3.", False)])
def test_a_text_encoder_must_hold_the_weights_that_it_uses(tmp_path, lost, runs):
    from safetensors.numpy import load_file, save_file

    bench = text_study(tmp_path, candidate=embedding("./model"))
    folder = shutil.copytree(pretrained.download(MINILM, None), bench.plan.with_name("model"))
    weights = load_file(file := folder / "model.safetensors")
    file.unlink()
    save_file({k: v for k, v in weights.items() if not k.startswith(lost)}, file, {"format": "pt"})
    bench.study.lock()
    if runs:
        assert bench.study.run().status == "confirmatory"
    else:
        with pytest.raises(FitError, match=r"has no weights for encoder\.layer\.3\."):
            bench.study.run()


def test_e5_is_not_locked_without_its_prefix(tmp_path):
    e5 = "intfloat/e5-small-v2"
    bench = text_study(tmp_path, candidate=embedding(e5))
    asked = found(bench)["model.encoder_prefix"]
    assert asked.blocks and asked.fix.endswith('prefix: "query: "')
    bench.set("candidate", embedding(e5, prefix="query: "))
    bench.study.lock()
    assert bench.study.run().status == "confirmatory"
