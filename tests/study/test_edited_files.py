"""No command replaces a file that somebody edited, or that another study wrote."""

import pytest

from planner import InputError, RecordError, Study
from tests.cli.terminal import planner as planner
from tests.study.studies import Bench


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bench = Bench.create(tmp_path)
    bench.study.lock()
    bench.study.run(jobs=1)
    return bench


def edit(path):
    assert path.is_file()
    with path.open("ab") as file:
        file.write(b"\nMy own words.\n")
    return path.read_bytes()


def files_under(top):
    return {path: path.read_bytes() for path in top.rglob("*") if path.is_file()}


PLAN = "plans/study.yaml"
COMMANDS = {
    f"report {PLAN} --part chapter --out c.tex": ["c.tex", "c-evalplan/figure-paired-folds.pdf"],
    f"report {PLAN} --out r.html": ["r.html"],
    f"report {PLAN}": ["runs/study/run-1/report.html"],
    f"show {PLAN} --out page.md": ["page.md"],
    "show plans/study.v1.lock.yaml --out page.html": ["page.html"],
    f"bundle {PLAN} --out study.zip": ["study.zip"],
    f"folds {PLAN} --out export": ["export/folds.csv"],
    "desk": ["desk.html"],
    f"packet {PLAN} --out a.packet": ["a.packet"],
    f"packet {PLAN} --out b.packet": [],
    "approve b.packet --key key --acknowledge": ["b.packet.acknowledgement.sig"],
    f"fit {PLAN} --out model --jobs 1": ["model/model.joblib", "model/model-card.md"],
    "predict model plans/data.csv --out new.csv": ["new.csv"],
    "init plans/data.csv --target y --out draft.yaml": ["draft.yaml"],
}


@pytest.mark.slow
def test_every_command_keeps_an_edited_file_until_told_to_overwrite(bench, planner):
    Study.keygen("key", passphrase="")
    for command, written in COMMANDS.items():
        assert planner(*command.split()).code == 0, command
        for name in written:
            edited = edit(bench.top / name)
            before = files_under(bench.top)
            refusal = planner(*command.split())
            assert refusal.code == 2, command
            assert name in refusal.err
            assert "--overwrite" in refusal.err
            assert files_under(bench.top) == before
            assert planner(*command.split(), "--overwrite").code == 0, command
            assert (bench.top / name).read_bytes() != edited


@pytest.mark.slow
def test_an_unchanged_export_is_replaced_and_another_studys_is_kept(bench):
    other = Bench.create(bench.top / "other", seed=2)
    other.study.lock()
    first = bench.study.bundle("study.zip").path.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        other.study.bundle("study.zip")
    assert (bench.top / "study.zip").read_bytes() == first
    bench.study.declare("A new laptop.", reason="The old one broke.", minor=True)
    bench.study.bundle("study.zip")
    assert Study("study.zip").verify().head == bench.study.log().head


@pytest.mark.slow
def test_a_command_that_renews_a_report_goes_on_beside_an_edited_one(bench):
    report = bench.record / "run-1" / "report.html"
    edited = edit(report)
    with pytest.warns(UserWarning, match=r"report\.html is kept.*report-2\.html"):
        bench.study.declare("A new laptop.", reason="The old one broke.", minor=True)
    assert report.read_bytes() == edited
    assert "A new laptop." in report.with_name("report-2.html").read_text("utf-8")
    with pytest.raises(RecordError, match="--run 1 --overwrite"):
        bench.study.verify()
    bench.study.report(run=1, overwrite=True)

    bundle = Study(bench.study.bundle("study.zip").path)
    first = bundle.reproduce(jobs=1)
    notes = {path: edit(path) for path in (first.report, first.requirements)}
    with pytest.warns(UserWarning, match="--overwrite"):
        second = bundle.reproduce(jobs=1)
    assert second.outcome == "identical"
    assert {path: path.read_bytes() for path in notes} == notes
    assert b"My own words" not in second.report.read_bytes()
    assert bundle.reproduce(jobs=1, overwrite=True).report == first.report


@pytest.mark.parametrize(
    "name", [PLAN, "plans/data.csv", "plans/study.v1.lock.yaml", "runs/study/ledger.jsonl"]
)
def test_not_even_overwrite_replaces_a_part_of_the_study(name, tmp_path):
    bench = Bench.create(tmp_path)
    bench.study.lock()
    before = bench.snapshot()
    with pytest.raises(InputError, match="never overwritten"):
        bench.study.show(format="md", out=tmp_path / name, overwrite=True)
    with pytest.raises(InputError, match="never overwritten"):
        Study.init(bench.data, target="y", out=tmp_path / name, overwrite=True)
    assert bench.snapshot() == before


def test_an_edited_schema_is_kept(tmp_path):
    schema = Study.init(out=tmp_path / "a.yaml").files[1]
    edited = edit(schema)
    with pytest.warns(UserWarning, match="is kept"):
        Study.init(out=tmp_path / "b.yaml")
    assert schema.read_bytes() == edited
