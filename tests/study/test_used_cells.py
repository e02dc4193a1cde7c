"""A bundle holds the cells that the study used, and no others."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest

from planner import InputError, RecordError, Study
from planner.core.descriptions import MAIN
from planner.data.extract import Extract
from planner.data.reading.used_cells import ENDING
from planner.study.differences import present_data
from tests.cli.test_nothing_leaks import marks_in
from tests.study.encoders import image_study
from tests.study.sealed import CLASSES, Keeper, request
from tests.study.studies import OWN_CODE, Bench, table
from tests.support import compiled, make_plan, plan_values

MARKS = ("Zqname", "Zqgone", "0.86420975")
PRIVATE = {"exclude": ["name"], "only": {"consent": ["yes"]}}
DATA = plan_values()["data"] | PRIVATE


def people(rows=90, seed=0):
    frame = table(rows, seed).assign(name=[f"Zqname {n}" for n in range(rows)], consent="yes")
    frame.loc[frame.index % 9 == 4, ["a", "site", "consent"]] = 0.86420975, "Zqgone", "no"
    return frame


def finished(bench):
    bench.study.lock()
    bench.study.run(jobs=1)
    return bench


def bundled(bench, **options):
    return bench.study.bundle(bench.top.parent / "study.zip", **options)


def marks(result):
    return {mark for _, mark in marks_in("", result.path.read_bytes(), MARKS)}


def assert_safe_and_identical(bench, as_stored=False, **options):
    result = bundled(bench, as_stored=as_stored)
    assert not marks(result)
    received = Study(result.path)
    assert received.verify().differences == ()
    assert received.reproduce(jobs=1, **options).outcome == "identical"
    return result


def with_title(frame, path):
    text = frame.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    path.write_bytes(f"Export by Zqname\n\n{text}".encode("cp1252"))


def with_other_sheet(frame, path):
    mixed = frame.assign(b=[f"{b:.3f}" if n % 5 == 0 else b for n, b in enumerate(frame.b)])
    with pd.ExcelWriter(path) as book:
        mixed.to_excel(book, sheet_name="rows", index=False)
        frame[["name"]].to_excel(book, sheet_name="people")


def zipped(frame, path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("rows.csv", frame.to_csv(index=False))


def as_arff(frame, path):
    frame = frame[["a", "code", "name", "consent", "y"]]
    kinds = "numeric", "{1,2,3}", "string", "{yes,no}", "{yes,no}"
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(frame, kinds, strict=True))
    rows = frame.to_csv(index=False, header=False).replace(" ", "_")
    path.write_text(f"% by Zqname\n@relation r\n{head}@data\n{rows}")


def as_spss(frame, path):
    labels = {"code": {1: "low", 2: "middle", 3: "high"}}
    pytest.importorskip("pyreadstat").write_sav(frame, path, variable_value_labels=labels)


FORMATS = {
    "d.csv": (lambda frame, path: frame.to_csv(path), {}),
    "d.tsv.gz": (lambda frame, path: frame.to_csv(path, sep="\t", index=False), {}),
    "title.csv": (with_title, {"encoding": "cp1252"}),
    "d.xlsx": (with_other_sheet, {"sheet": "rows"}),
    "d.parquet": (lambda frame, path: frame.astype({"code": "category"}).to_parquet(path), {}),
    "d.jsonl": (
        lambda f, path: f.to_json(path, orient="records", lines=True, date_format="iso"),
        {},
    ),
    "d.zip": (zipped, {}),
    "d.arff": (as_arff, {}),
    "d.sav": (as_spss, {}),
    "d.dta": (lambda frame, path: frame.to_stata(path, write_index=False, version=118), {}),
}


@pytest.mark.parametrize("name", FORMATS)
def test_the_used_cells_of_any_format_read_as_they_did_there(tmp_path, name):
    rng, (save, read) = np.random.default_rng(0), FORMATS[name]
    frame = people().assign(
        c=rng.normal(size=90) * 10.0 ** rng.integers(-8, 8, 90),
        code=rng.integers(1, 4, 90),
        day=pd.date_range("2024-01-01", periods=90),
        note=[f'Café, "{n}"\nsaid so today' if n % 7 else None for n in range(90)],
    )
    frame.loc[::11, "c"] = np.nan
    frame.loc[[2, 3], ["y", "a"]] = (None, 0.86420975) if name != "d.arff" else ("no", 1.0)
    save(frame, tmp_path / name)
    data = DATA | {"file": name, "read": read, "missing_target": "drop"}
    task = compiled(make_plan(data=data)).task
    dataset = task.read(tmp_path)
    locked = task.fingerprint(dataset)
    (tmp_path / "sent").mkdir()
    Extract.of(task, tmp_path, locked).write(sent := tmp_path / "sent" / f"d{ENDING}", 0)
    again = present_data(task, locked, None, tmp_path, {"": sent})
    assert again.differences == ()
    used = [column.name for column in locked.columns]
    pd.testing.assert_frame_equal(again.dataset.table[used], dataset.table[used], check_exact=True)
    assert not [p for p in sent.parent.iterdir() if marks_in("", p.read_bytes(), MARKS)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    bench = Bench.create(tmp_path_factory.mktemp("used") / "thesis", data=DATA)
    bench.save(people())
    return finished(bench)


@pytest.fixture
def bench(study, tmp_path):
    return study.copy_to(tmp_path / "thesis")


@pytest.mark.slow
def test_a_bundle_reproduces_zipped_or_not_and_catches_an_edit(bench, tmp_path):
    packed = assert_safe_and_identical(bench).path
    shutil.unpack_archive(packed, tmp_path / "unzipped")
    assert Bench(tmp_path / "unzipped").study.reproduce(jobs=1).outcome == "identical"
    assert_safe_and_identical(Bench(tmp_path / "unzipped"))
    cells = tmp_path / "unzipped" / "plans" / f"data{ENDING}"
    frame = pd.read_csv(cells)
    assert (len(frame), frame.name.count()) == (80, 0)
    for column, value in [("b", 0.5), ("site", "west"), ("consent", "no")]:
        frame.assign(**{column: frame[column].mask(frame.index == 7, value)}).to_csv(
            cells, index=False
        )
        edited = shutil.make_archive(tmp_path / "edited", "zip", tmp_path / "unzipped")
        with pytest.raises(RecordError, match=f"changed in .*{column}"):
            Study(edited).verify()


@pytest.mark.slow
def test_whole_data_gives_the_file(bench):
    with zipfile.ZipFile(bundled(bench, whole_data=True).path) as archive:
        assert archive.read("plans/data.csv") == bench.data.read_bytes()
    with pytest.raises(InputError, match="contradict"):
        bundled(bench, whole_data=True, data=False)


@pytest.mark.slow
def test_reproducing_used_cells_is_a_look_on_that_machine(bench, tmp_path, monkeypatch):
    packed = bundled(bench).path
    monkeypatch.setenv("PLANNER_HOME", str(tmp_path / "another machine"))
    Study(packed).reproduce(jobs=1)
    easier = Bench.create(tmp_path / "easier", data=DATA, seed=2)
    easier.save(people())
    assert "history.rows_seen" in [finding.code for finding in easier.study.check().findings]


@pytest.mark.slow
def test_each_file_of_a_given_split_loses_its_unused_cells(tmp_path):
    files = {"train": "train.csv", "test": "held/train.xlsx"}
    data = DATA | {"file": None, "files": files}
    bench = Bench.create(tmp_path / "thesis", data=data, splits={"scheme": "given"})
    bench.data.with_name("held").mkdir()
    people(140)[:90].to_csv(bench.data.with_name("train.csv"), index=False)
    people(140)[90:].to_excel(bench.data.parent / files["test"], index=False)
    assert_safe_and_identical(finished(bench))


@pytest.mark.slow
def test_each_hypothesis_and_data_set_gets_its_own_cells(tmp_path):
    other = {"question": "And there?", "data": DATA | {"file": "other.csv"}}
    north = {"question": "In the north?", "data": DATA | {"only": {"site": ["north"]}}}
    bench = Bench.create(
        tmp_path / "thesis", data=DATA, hypotheses={"other": other, "north": north}
    )
    bench.save(people(150))
    people(seed=1).to_csv(bench.data.with_name("other.csv"), index=False)
    packed = assert_safe_and_identical(finished(bench)).path
    named = json.loads(zipfile.ZipFile(packed).read("bundle.json"))["data"]["1"]
    assert len({named[key] for key in (MAIN, "other", "north")}) == 3


@pytest.mark.slow
def test_a_sealed_study_loses_its_unused_columns(tmp_path, key):
    frame = table(120).assign(name=[f"Zqname {n}" for n in range(120)])
    keeper = Keeper.sealing(tmp_path / "keeper", key, frame)
    bench = keeper.student(tmp_path / "thesis", CLASSES | {"exclude": ["name"]})
    bench.study.unseal(keeper.release(request(bench)))
    assert_safe_and_identical(bench)


@pytest.mark.slow
def test_only_the_used_images_go_in_and_no_name_travels_without_them(tmp_path):
    bench = image_study(tmp_path / "thesis")
    photos = sorted((bench.top / "photos").glob("*/*.png"))
    rows = []
    for number, photo in enumerate(photos):
        consent = "no" if number % 8 == 0 else "yes"
        scan = photo.rename(photo.with_stem(f"{'Zqgone' if consent == 'no' else 'Zqscan'}{number}"))
        face = shutil.copy(scan, scan.with_stem(f"Zqname{number}"))
        rows.append([f"../photos/{scan.parent.name}/{path.name}" for path in (scan, face)])
        rows[-1] += [consent, scan.parent.name]
    bench.save(pd.DataFrame(rows, columns=["file", "face", "consent", "label"]))
    data = {key: value for key, value in bench.values()["data"].items() if key != "folder"}
    listed = {"file": "data.csv", "file_columns": ["file", "face"], "exclude": ["face", "consent"]}
    bench.set("data", data | listed | {"only": PRIVATE["only"]})
    assert_safe_and_identical(finished(bench))
    assert not marks_in("", bundled(bench, data=False).path.read_bytes(), ["Zqscan", *MARKS])


@pytest.mark.slow
@pytest.mark.parametrize("taken_out", ["rows", "rows of a new export", "names", "a measurement"])
def test_what_was_taken_out_after_a_run_stays_behind_if_it_is_personal(tmp_path, taken_out):
    bench, frame = Bench.create(tmp_path / "thesis"), people()
    frame = frame[frame.consent == "yes"] if "rows" not in taken_out else frame
    bench.save(frame if taken_out == "names" else frame.drop(columns="name"))
    bench.set("accept", {f.code: "On purpose." for f in bench.study.check().findings if f.blocks})
    finished(bench)
    if taken_out == "rows":
        bench.set("data.only", PRIVATE["only"])
    elif "export" in taken_out:
        frame[frame.consent == "yes"].drop(columns="name").to_csv(
            bench.top / "new.csv", index=False
        )
        bench.set("data.file", "../new.csv")
    else:
        bench.set("data.exclude", ["name" if taken_out == "names" else "c"])
    bench.study.run(deviate="Taken out.", jobs=1)
    if "rows" in taken_out:
        for data in (True, False):
            with pytest.raises(InputError, match=r"(?s)run under lock v1 needs.*--as-stored"):
                bundled(bench, data=data)
    result = assert_safe_and_identical(bench, as_stored="rows" in taken_out)
    if taken_out == "a measurement":
        assert "an earlier run used them: c." in result.text
    else:
        assert "The data of run 1 is left out" in result.text
        assert "the earlier data of run 1" in Study(result.path).verify().not_checked
        result = bundled(bench, whole_data=True)
    assert Study(result.path).reproduce(run=1, jobs=1).outcome == "identical"


@pytest.mark.slow
def test_a_listed_file_goes_in_only_if_it_adds_no_unused_cell(tmp_path):
    frame = people()
    kept = frame[frame.consent == "yes"]
    listed = {
        "everyone.csv": frame[["a", "b", "c"]],
        "renamed.csv": kept.rename(columns={"name": "who"}),
        "by-name.csv": frame[["name"]].assign(weight=1),
        "used.csv": kept[["a", "b", "c"]],
        "sites.csv": pd.DataFrame({"site": ["north", "south"], "beds": [120, 80]}),
    }
    candidate = OWN_CODE["candidate"] | {"files": [*listed, "prompt.txt"]}
    bench = Bench.create(tmp_path / "thesis", data=DATA, candidate=candidate)
    bench.save(frame)
    bench.data.with_name("prompt.txt").write_text("Zqname 17 said yes. What about {row}?")
    for name, rows in listed.items():
        rows.to_csv(bench.data.with_name(name), index=False)
    bench.set("accept", {f.code: "On purpose." for f in bench.study.check().findings if f.blocks})
    result = bundled(finished(bench))
    assert not marks(result)
    assert "did not use: by-name.csv, everyone.csv, prompt.txt and renamed.csv." in result.text
    assert "nothing private: sites.csv and used.csv." in result.text
    with pytest.raises(InputError, match="--whole-data"):
        Study(result.path).reproduce(run_code=True)
