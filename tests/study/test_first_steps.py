"""A student who takes every default is stopped, or told the next step, where that matters."""

import re

import pytest

from planner import InputError, Study


def drafted(folder, cell):
    rows = [
        f"{n * 7 % 23};{cell(n) if n % 10 == 3 else f'{20 + n * 5 % 17},5'};{'ab'[n * n % 7 % 2]}"
        for n in range(60)
    ]
    (folder / "d.csv").write_text("\n".join(["age;bmi;y", *rows]), "utf-8")
    return Study.init(folder / "d.csv", target="y", out=folder / "p.yaml")


def fill(plan):
    text = re.sub(r"min_gain: .*", "min_gain: 0.02", plan.read_text("utf-8"))
    plan.write_text(re.sub(r"<TODO .*>", "Because.", text), "utf-8")


@pytest.mark.slow
def test_a_measurement_with_a_stray_word_stops_the_lock_and_is_not_dropped(tmp_path):
    draft = drafted(tmp_path, lambda n: "k.A.")
    assert not draft.excluded
    fill(draft.path)
    with pytest.raises(InputError, match=r'data.missing: \["k.A."\]'):
        draft.study.lock()
    text = draft.path.read_text("utf-8").replace("  task:", '  missing: ["k.A."]\n  task:')
    draft.path.write_text(text, "utf-8")
    assert not [each for each in draft.study.check().findings if each.severity == "error"]


@pytest.mark.slow
def test_status_and_lock_name_the_marks_of_an_unfinished_draft_without_notes(tmp_path):
    draft = drafted(tmp_path, lambda n: "21,5")
    assert draft.study.status().next_step.startswith("Replace each <TODO")
    with pytest.raises(InputError) as refusal:
        draft.study.lock()
    notes = [each.message for each in refusal.value.findings if each.severity == "note"]
    assert notes
    assert not any(note in str(refusal.value) for note in notes)
    assert str(refusal.value).count("still to be written") == 3
    fill(draft.path)
    assert draft.study.status().next_step.startswith("Check it")


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("{}.5 kg", "data.unit_in_cells"),
        ("${},200", "data.unit_in_cells"),
        ("{},200", "data.decimal"),
    ],
)
def test_a_measurement_that_cannot_be_read_stops_the_lock_and_is_not_dropped(tmp_path, cell, code):
    rows = [
        f'{n * 7 % 23},"{cell.format(1 + n * 5 % 17)}",{"ab"[n * n % 7 % 2]}' for n in range(60)
    ]
    (tmp_path / "d.csv").write_text("\n".join(["age,load,y", *rows]), "utf-8")
    draft = Study.init(tmp_path / "d.csv", target="y", out=tmp_path / "p.yaml")
    assert not draft.excluded
    fill(draft.path)
    with pytest.raises(InputError) as refusal:
        draft.study.lock()
    assert [each.code for each in refusal.value.findings if each.severity == "error"] == [code]
