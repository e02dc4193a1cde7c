"""Files as data."""

import io
import re
import shutil
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

from planner import Study
from planner.catalogue import images
from planner.catalogue.images import ImageError, open_image
from planner.core.data_files import RowFile
from planner.core.errors import DeviationError, InputError
from tests.study.encoders import FOLDER, LINEAR, PIXELS, image_study, listed_study, photo
from tests.study.studies import faults, found
from tests.support import need_dask

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    bench = image_study(tmp_path_factory.mktemp("images"))
    for stray in (".DS_Store", "dark/._00.png", "dark/Thumbs.db", ".ipynb_checkpoints/00.png"):
        (path := bench.top / "photos" / stray).parent.mkdir(exist_ok=True)
        path.write_text("stray")
    assert not [f for f in bench.study.lock().findings if f.severity == "warning"]
    return bench, bench.study.run(jobs=1)


def plain(top):
    paths = sorted(top.glob("photos/[dl]*/[0-9]*.png"))
    values = [np.asarray(Image.open(p).convert("L").resize((4, 4))).ravel() / 255 for p in paths]
    return np.array(values), [path.parent.name for path in paths]


def test_a_folder_agrees_with_scikit_learn(finished):
    bench, result = finished
    folds = StratifiedKFold(3, shuffle=True, random_state=1)
    scores = cross_val_score(LogisticRegression(max_iter=1000), *plain(bench.top), cv=folds)
    assert result.models["candidate"].folds == pytest.approx(scores, abs=1e-12)


def test_a_final_model_predicts_a_folder_or_a_table(finished, tmp_path):
    bench = finished[0].copy_to(tmp_path / "copy")
    assert [each.column for each in bench.study.explain().importances] == ["file"]
    model, (values, labels) = bench.study.fit().path, plain(bench.top)
    expected = LogisticRegression(max_iter=1000).fit(values, labels).predict(values).tolist()
    Study.predict(model, bench.top / "photos", out=(out := bench.top / "photos" / "out.csv"))
    assert pd.read_csv(out).prediction.tolist() == expected
    pd.read_csv(out)[["file"]].to_csv(out, index=False)
    Study.predict(model, out, out=(again := tmp_path / "again.csv"))
    assert pd.read_csv(again).prediction.tolist() == expected


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda photos: photo(photos / "dark/03.png", 999), "changed: dark/03.png"),
        (lambda photos: photo(photos / "dark/new.PNG", 999), "added: dark/new.PNG"),
        (lambda photos: (photos / "light/17.png").unlink(), "missing: light/17.png"),
        (
            lambda photos: (photos / "dark/17.png").rename(photos / "light/0.png"),
            "added: light/0.png; missing: dark/17.png",
        ),
    ],
)
def test_another_image_stops_every_command_with_its_name(finished, tmp_path, change, said):
    bench = finished[0].copy_to(tmp_path / "copy")
    change(bench.top / "photos")
    study = bench.study
    for command in (study.run, study.reproduce, study.fit, study.explain, study.errors):
        with pytest.raises(DeviationError, match=said) as stopped:
            command()
        assert stopped.value.exit_code == 1
    assert study.amend("More photos.").status == "deviated"


def test_a_file_that_changes_during_a_command_is_noticed(tmp_path):
    (path := tmp_path / "a.png").write_text("new")
    with pytest.raises(DeviationError, match=r"a\.png changed"):
        RowFile("a.png", str(path), "sha256:0").read()


def test_a_moved_folder_is_a_minor_difference(finished, tmp_path):
    bench = finished[0].copy_to(tmp_path / "copy")
    (bench.top / "photos").rename(bench.top / "moved")
    bench.set("data.folder", "../moved")
    assert [d.severity for d in bench.study.status().differences] == ["minor"]


def test_a_bundle_reproduces_with_its_images_or_with_the_examiners(finished, tmp_path):
    bench = finished[0]
    assert Study(bench.study.bundle(tmp_path / "all.zip").path).reproduce().outcome == "identical"
    bare = bench.study.bundle(tmp_path / "bare.zip", data=False).path
    assert not [name for name in zipfile.ZipFile(bare).namelist() if name.endswith(".png")]
    with pytest.raises(InputError, match="--data"):
        Study(bare).reproduce()
    photos = shutil.copytree(bench.top / "photos", tmp_path / "theirs")
    assert Study(bare).reproduce(data=photos).outcome == "identical"
    photo(photos / "dark/03.png", 999)
    with pytest.raises(DeviationError, match=r"changed: dark/03\.png"):
        Study(bare).reproduce(data=photos)


def test_the_error_review_shows_thumbnails(finished, tmp_path):
    bench = finished[0].copy_to(tmp_path / "copy")
    review = bench.study.errors()
    sheet = openpyxl.load_workbook(review.path)["Errors"]
    column = [cell.value for cell in sheet[1]].index("file")
    assert len(sheet._images) == review.sampled > 0
    for picture in sheet._images:
        name = sheet.cell(picture.anchor._from.row + 1, column + 1).value
        shown = Image.open(picture.ref).resize((8, 8), Image.Resampling.NEAREST)
        assert shown.tobytes() == Image.open(bench.top / "photos" / name).tobytes()
    page = bench.study.report(out=tmp_path / "rows.html", rows=True).path.read_text()
    assert page.count("data:image/png") == review.sampled
    assert "data:image/png" not in finished[1].report.read_text()


def test_check_finds_identical_images(tmp_path):
    bench, photos = image_study(tmp_path), tmp_path / "photos"
    for n in range(6):
        shutil.copy(photos / f"dark/{n:02}.png", photos / f"dark/copy{n}.png")
    warning = found(bench)["leakage.identical_images"]
    assert ".png = dark/copy" in warning.message and "same_fold" in warning.fix
    bench.set("data.duplicates", "same_fold")
    assert "leakage.identical_images" not in found(bench)
    Image.open(photos / "dark/09.png").save(photos / "light/other.bmp")
    assert "dark/09.png = light/other.bmp" in found(bench)["data.conflicting_images"].message


def test_check_names_broken_images_and_files_that_are_left_out(tmp_path, monkeypatch):
    bench, photos = image_study(tmp_path), tmp_path / "photos"
    (photos / "dark/notes.txt").write_text("notes")
    photo(photos / "loose.png", 1)
    assert "dark/notes.txt and loose.png" in found(bench)["data.files_left_out"].message
    (photos / "dark/00.png").write_bytes((photos / "dark/00.png").read_bytes()[:90])
    (photos / "dark/01.png").write_bytes(b"")
    (photos / "dark/IMG_1.HEIC").write_bytes(b"\0\0\0\x18ftypheic" + bytes(20))
    Image.new("RGB", (20, 20)).save(photos / "light/huge.png")
    monkeypatch.setattr(images, "MOST_PIXELS", 300)
    (fault,) = faults(bench)
    for said in ("00.png cannot be read", "01.png is empty", "HEIC is a HEIC", "huge.png has more"):
        assert said in fault.message


def test_a_folder_that_comes_split_keeps_its_classes(tmp_path):
    bench = image_study(tmp_path, splits={"scheme": "given", "column": "split"})
    for n, path in enumerate(sorted(tmp_path.glob("photos/*/*"))):
        moved = tmp_path / "parts" / ("train" if n % 3 else "Test") / path.parent.name / path.name
        moved.parent.mkdir(parents=True, exist_ok=True)
        path.rename(moved)
    bench.set("data.folder", "../parts")
    bench.study.lock()
    result = bench.study.run(jobs=1)._result.single
    assert (result.observations.classes, result.locked.folds.test_sizes) == (
        ("dark", "light"),
        (12,),
    )


def test_names_of_files_may_give_the_groups(tmp_path):
    bench = image_study(
        tmp_path, splits={"folds": 3, "group": {"column": "file", "pattern": r"\d+"}}
    )
    bench.study.lock()
    result = bench.study.run(jobs=1)._result.single
    assert (result.locked.folds.groups, result.locked.data.features) == (18, ("file",))


def test_a_table_names_images_beside_other_columns(tmp_path):
    bench = listed_study(tmp_path / "study", candidate={"steps": ["tabular", PIXELS, LINEAR]})
    frame = pd.read_csv(bench.data)
    bench.save(frame.assign(photo=frame.photo.str.replace("/", "\\")))
    bench.study.lock()
    result, (values, labels) = bench.study.run(jobs=1), plain(bench.top)
    scores = []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=1).split(values, labels):
        age = (frame.age - frame.age[train].mean()) / frame.age[train].std(ddof=0)
        table, model = np.column_stack([age, values]), LogisticRegression(max_iter=1000)
        scores.append(
            model.fit(table[train], frame.label[train]).score(table[test], frame.label[test])
        )
    assert result.models["candidate"].folds == pytest.approx(scores, abs=1e-12)
    assert Study(bench.study.bundle(tmp_path / "a.zip").path).reproduce().outcome == "identical"
    (bench.top / "photos/dark/04.png").unlink()
    with pytest.raises(DeviationError, match=r"missing: .*04\.png"):
        bench.study.run()


def test_each_table_of_a_given_split_names_files_beside_itself(tmp_path):
    bench = listed_study(tmp_path / "study", splits={"scheme": "given"})
    for part, start in (("train", 0), ("test", 100)):
        frame = pd.DataFrame(
            {"photo": [f"{n}.png" for n in range(20)], "label": ["dark", "light"] * 10}
        )
        for n, name in enumerate(frame.photo):
            photo(bench.top / part / name, start + n)
        frame.to_csv(bench.top / part / "rows.csv", index=False)
    bench.set("data.file", None)
    bench.set("data.files", {part: f"../{part}/rows.csv" for part in ("train", "test")})
    assert "leakage.identical_images" not in [f.code for f in bench.study.lock().findings]
    bench.study.run(jobs=1)
    assert Study(bench.study.bundle(tmp_path / "a.zip").path).reproduce().outcome == "identical"
    photo(bench.top / "test" / "3.png", 999)
    with pytest.raises(DeviationError, match=r"changed: \.\./test/3\.png"):
        bench.study.run()


def test_images_far_from_the_plan_are_bundled_too(tmp_path):
    bench = image_study(tmp_path / "study", data=FOLDER | {"folder": "../../far/photos"})
    shutil.move(bench.top / "photos", tmp_path / "far" / "photos")
    bench.study.lock()
    bench.study.run(jobs=1)
    assert Study(bench.study.bundle(tmp_path / "a.zip").path).reproduce().outcome == "identical"


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("", "empty cells: (line 4)"),
        ("a.png", "missing: a.png (line 4)"),
        ("C:\\a.png", "absolute"),
    ],
)
def test_a_cell_that_names_no_file_is_refused(tmp_path, cell, said):
    bench = listed_study(tmp_path)
    frame = pd.read_csv(bench.data)
    frame.loc[2, "photo"] = cell
    bench.save(frame)
    assert said in faults(bench)[0].message


@pytest.mark.parametrize(
    "step", ["tabular", {"one_hot": {"columns": ["photo"]}}, {"tfidf": {"columns": ["photo"]}}]
)
def test_no_step_gets_a_path_as_text(tmp_path, step):
    assert (
        '"photo"' in faults(listed_study(tmp_path, candidate={"steps": [step, LINEAR]}))[0].message
    )


OWN_MODEL = """\
import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer


def read(frame):
    assert not any("dark" in path or "light" in path for path in frame.file)
    images = (Image.open(path).convert("L").resize((4, 4)) for path in frame.file)
    return np.array([np.asarray(image).ravel() / 255 for image in images])


def build():
    return make_pipeline(FunctionTransformer(read), LogisticRegression(max_iter=1000))
"""


def test_own_code_gets_neutral_names_here_and_on_a_cluster(finished, tmp_path):
    distributed = need_dask()
    bench = image_study(tmp_path)
    bench.set("baselines.strong", {"code": "models.py:build"})
    bench.code.write_text(OWN_MODEL)
    bench.study.lock()
    local = {"n_workers": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with distributed.LocalCluster(**local) as cluster:
        models = bench.study.run(cluster=cluster.scheduler_address).models
    expected = finished[1].models["candidate"].folds
    assert models["strong"].folds == models["candidate"].folds == expected
    bench.set("candidate", {"code": "models.py:build"})
    bench.study.run(deviate="Try the own model.")
    bench.study.explain()
    assert (
        Study.predict(bench.study.fit().path, tmp_path / "photos", out=tmp_path / "a.csv").rows
        == 36
    )


def opened(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return np.asarray(open_image(file.getvalue(), "a"))


def test_a_photo_is_turned_as_its_tag_says():
    lying, tags = Image.new("RGB", (32, 16)), Image.Exif()
    lying.paste("white", (0, 0, 16, 16))
    tags[0x0112] = 6
    upright = opened(lying, "JPEG", exif=tags)
    assert upright.shape == (32, 16, 3)
    assert upright[:12].min() > 240 and upright[20:].max() < 15


def test_transparency_is_white_and_deep_values_are_scaled():
    assert opened(Image.new("RGBA", (1, 1), (0, 0, 0, 0))).tolist() == [[[255, 255, 255]]]
    assert opened(Image.new("P", (1, 1)), transparency=0).tolist() == [[[255, 255, 255]]]
    assert opened(Image.new("CMYK", (1, 1), (0, 255, 255, 0)), "TIFF").tolist() == [[[255, 0, 0]]]
    deep = Image.fromarray(np.array([[0, 100 * 257, 65_535]], np.uint16))
    assert opened(deep)[0, :, 0].tolist() == [0, 100, 255]
    with pytest.raises(ImageError, match="between 0 and 1"):
        opened(Image.new("F", (1, 1), 7.0), "TIFF")


@pytest.mark.parametrize("given", ["folder", "table", "parts"])
def test_init_drafts_a_study_of_images(tmp_path, given):
    bench, data, target = listed_study(tmp_path), tmp_path / "photos", None
    if given == "table":
        data, target = bench.data, "label"
    elif given == "parts":
        for n, path in enumerate(sorted(data.glob("*/*"))):
            (moved := data / ("train" if n % 3 else "test") / path.parent.name).mkdir(
                parents=True, exist_ok=True
            )
            path.rename(moved / path.name)
    draft = Study.init(data, target=target, out=bench.plan.with_name("draft.yaml")).path
    text = re.sub(r"<TODO[^>]*>", "0.01", draft.read_text())
    assert ("scheme: given" in text) == (given == "parts")
    draft.write_text(text.replace("embed: {model: facebook/dinov2-small", "pixels: {size: 2"))
    assert not [finding for finding in Study(draft).lock().findings if finding.severity == "error"]
