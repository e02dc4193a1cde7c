"""Rows that a plan leaves out reach no examiner, and a bundle's cells obey a new plan."""

import json
import shutil
import zipfile

import pytest

from planner import InputError, RecordError, Study
from planner.core.errors import PlanError
from planner.data.extract import Extract
from planner.data.reading.used_cells import ENDING
from planner.record import contents
from planner.record.store import LEFT_OUT
from tests.cli.test_nothing_leaks import marks_in
from tests.study.studies import Bench, table
from tests.study.test_used_cells import DATA, bundled, people
from tests.support import compiled, make_plan

TARGET = "1.2345678"
CONSENT = {"consent": ["yes"]}


def locked_with_everyone(folder, site="north"):
    bench = Bench.create(
        folder / "thesis",
        data={"file": "data.csv", "task": "regression", "target": "y", "exclude": ["consent"]},
        metric={"primary": "mae", "why": "It is in units."},
        candidate={"steps": ["tabular", "ridge"]},
        baselines={"trivial": "mean", "strong": {"steps": ["tabular", "decision_tree"]}},
        slices={"site": {"column": "site"}},
    )
    frame = table().assign(consent="yes")
    frame["y"] = (frame.a + frame.b + table(seed=1).a).round(4)
    frame.loc[5, ["y", "consent", "site"]] = float(TARGET), "no", site
    bench.save(frame)
    bench.study.lock()
    return bench, frame


def withdraw(bench):
    bench.set("data.only", CONSENT)
    bench.study.amend("One person withdrew consent.")


@pytest.mark.slow
def test_the_tables_of_a_lock_that_never_ran_stay_behind(tmp_path):
    bench, _ = locked_with_everyone(tmp_path)
    withdraw(bench)
    bench.study.run(jobs=1)
    for data in (False, True):
        packed = bundled(bench, data=data).path
        assert not list(marks_in("", packed.read_bytes(), [TARGET]))
        assert any("targets of lock v1" in line for line in Study(packed).verify().not_checked)
    assert Study(packed).reproduce(jobs=1).outcome == "identical"
    shutil.unpack_archive(packed, tmp_path / "unzipped")
    Study(bundled(Bench(tmp_path / "unzipped")).path).verify()
    assert list(marks_in("", bundled(bench, whole_data=True).path.read_bytes(), [TARGET]))


@pytest.mark.slow
def test_a_table_that_a_run_needs_stops_the_bundle_and_cannot_be_hidden(tmp_path):
    bench, frame = locked_with_everyone(tmp_path)
    bench.study.run(jobs=1)
    bench.save(frame[frame.consent == "yes"])
    bench.study.amend("One person withdrew consent.")
    for data in (True, False):
        with pytest.raises(InputError, match=r"(?s)run under lock v1 needs.*--as-stored"):
            bundled(bench, data=data)
    packed = bundled(bench, as_stored=True).path
    Study(packed).verify()
    for lock in bench.study._space.record().locks:
        for name in contents.table_names(lock):
            cut = tmp_path / "cut.zip"
            with zipfile.ZipFile(packed) as source, zipfile.ZipFile(cut, "w") as target:
                listed = f"runs/study/{LEFT_OUT}"
                for member in set(source.namelist()) - {f"runs/study/{name}", listed}:
                    target.writestr(member, source.read(member))
                before = json.loads(source.read(listed)) if listed in source.namelist() else []
                target.writestr(listed, json.dumps([*before, name]))
            with pytest.raises(RecordError, match=f"{name} is missing"):
                Study(cut).verify()


@pytest.mark.slow
@pytest.mark.parametrize("still_sliced", [True, False])
def test_a_slice_that_only_a_left_out_row_had_stops_bundle_and_packet(tmp_path, still_sliced):
    bench, _ = locked_with_everyone(tmp_path, site="Zqgone")
    if not still_sliced:
        bench.set("slices", {})
    withdraw(bench)
    for send in (
        lambda **options: bundled(bench, **options),
        lambda **options: bundled(bench, data=False, **options),
        lambda **options: bench.study.packet(tmp_path / "study.packet", **options),
    ):
        with pytest.raises(InputError, match='lists the slice "Zqgone"') as stop:
            send()
        assert "north" not in str(stop.value)
        assert send(as_stored=True).path.exists()


@pytest.fixture
def read_again(tmp_path):
    """It reads the used cells of a study under another plan."""
    frame = people().assign(day="01/02/2024")
    frame.to_csv(tmp_path / "data.csv", index=False)
    only = CONSENT | {"site": ["north", "south", "Zqgone"]}
    first = DATA | {"file": "data.csv", "only": only, "read": {"date_order": "day_first"}}
    task = compiled(make_plan(data=first)).task
    locked = task.fingerprint(task.read(tmp_path))
    Extract.of(task, tmp_path, locked).write(tmp_path / f"data{ENDING}", 0)

    def read(slices=None, **keys):
        data = first | {"file": f"data{ENDING}"} | keys
        return compiled(make_plan(data=data, slices=slices or {})).task.read(tmp_path)

    return read


def test_another_plan_chooses_among_the_used_cells(read_again):
    kept = people().query("consent == 'yes' and site in ['north', 'south']")
    assert len(read_again().table) == len(kept)
    north = read_again(only={"site": ["north"]}).table
    assert list(north.b) == list(kept.b[kept.site == "north"])
    with pytest.raises(PlanError, match='no value "no"'):
        read_again(only={"consent": ["yes", "no"]})


def test_another_plan_types_the_used_cells_its_own_way(read_again):
    assert read_again(read={}).table.day[0].month == 2
    assert read_again(read={"date_order": "month_first"}).table.day[0].month == 1


@pytest.mark.parametrize(
    ("keys", "field"),
    [
        ({"only": {"name": ["Zqname 1"]}}, "data.only.name"),
        ({"slices": {"who": {"column": "name"}}}, "slices.who.column"),
        ({"read": {"skip_footer": 2}}, "data.read.skip_footer"),
        ({"read": {"sheet": "other"}}, "data.read.sheet"),
        ({"columns": ["b", "a", "y"]}, "data.columns"),
    ],
)
def test_a_key_that_the_used_cells_cannot_obey_is_refused(read_again, keys, field):
    with pytest.raises(PlanError) as stop:
        read_again(**keys)
    assert [(f.field, "--whole-data" in f.fix) for f in stop.value.findings] == [(field, True)]
