"""Sealed labels, released in a real browser."""

import json

import pytest

from planner import InputError, Study
from tests.desk.browsers import until
from tests.desk.test_decisions import openssh_accepts
from tests.study.sealed import Keeper, request
from tests.study.studies import SUPERVISED, replace_in, table


@pytest.fixture
def keeper(tmp_path, key):
    frame = table(120)
    # The page and the program must spell these alike, or the commitment would differ.
    frame["y"] = frame.y.where(frame.y == "yes", 'n\u00f6 "\\/" \U0001f600\x7f')
    return Keeper.sealing(tmp_path / "keeper", key, frame)


def choose(desk, labels):
    desk.type("#labels-file", labels)
    return desk.message("labels")


def test_a_sealed_study_through_the_desk(desk, keeper, tmp_path):
    bench = keeper.student(tmp_path / "thesis", **SUPERVISED)
    _, public = desk.make_key("correct horse", tmp_path)
    bench.study.lock()
    desk.open(bench.study.packet(tmp_path / "plan.packet").path)
    assert "30 test rows are sealed" in desk.text(".plain")
    bench.study.approve(signature=desk.download("#approve", tmp_path))
    desk.click("#back")

    packet = request(bench)
    twin = bench.copy_to(tmp_path / "twin")
    desk.open(packet)
    assert "never released" in choose(desk, keeper.labels)
    counted = desk.download("#count-release", tmp_path)
    released = desk.download("#release", tmp_path)
    assert openssh_accepts(released, public)
    result = bench.study.unseal(released)
    assert result.status == "confirmatory"
    assert bench.study.verify(trust=public).sealed and not bench.study.verify().sealed
    assert twin.study.unseal(keeper.release(packet)).models == result.models
    assert json.loads(counted.read_bytes()) == json.loads(keeper.labels.read_bytes())

    counted.replace(keeper.labels)
    with pytest.raises(InputError, match="--again"):
        keeper.release(request(keeper.student(tmp_path / "again", seed=2)))


def test_a_second_release_is_asked_for_in_so_many_words(desk, keeper, tmp_path):
    keeper.release(request(keeper.student(tmp_path / "first")))
    second = keeper.student(tmp_path / "second", seed=2)
    desk.open_key(keeper.key)
    desk.open(request(second))
    assert "released before, to: study" in choose(desk, keeper.labels)
    desk.click("#count-release")
    assert "--again" in desk.message("decision")
    assert desk.script("return document.getElementById('release').disabled")
    desk.click("#again")
    assert len(json.loads(desk.download("#count-release", tmp_path).read_bytes())["releases"]) == 2
    assert second.study.unseal(desk.download("#release", tmp_path)).status == "exploratory"
    assert not second.study.verify(trust=keeper.public).sealed


def test_other_labels_get_a_plain_message(desk, keeper, tmp_path):
    desk.open(request(keeper.student(tmp_path / "thesis")))
    other = Keeper.sealing(tmp_path / "other", None)
    assert "another seal" in choose(desk, other.labels)
    assert "not a keeper's labels file" in choose(desk, keeper.top / "student/seal.json")
    replace_in(keeper.labels, '"yes"', '"no"')
    assert "miss their commitment" in choose(desk, keeper.labels)
    assert desk.script("return document.getElementById('count-release').disabled")


def test_a_dropped_labels_file_is_known_and_a_release_is_signed_once(desk, keeper, tmp_path):
    bench = keeper.student(tmp_path / "thesis")
    desk.open_key(keeper.key)
    desk.open(request(bench))
    assert "releases nothing" in desk.text("#first-step") and desk.is_shown("#second-step")
    desk.type("#name", "The keeper")
    desk.type("#comment", "One look only.")
    desk.drop(keeper.labels)
    assert "never released" in desk.message("labels")
    desk.saved(lambda: desk.double_click("#count-release"), tmp_path)
    released = desk.saved(lambda: desk.double_click("#release"), tmp_path)
    assert desk.property("#release", "disabled")
    assert "One look only." in bench.study.unseal(released).text
    assert "released by The keeper" in bench.study.verify().text
    assert desk.download("#save-public", tmp_path).name == "supervisor.pub"  # and no other file
    assert json.loads(keeper.labels.read_bytes())["salt"] not in desk.script(
        "return JSON.stringify({...sessionStorage})"
    )


def test_only_a_release_that_was_saved_counts(desk, keeper, tmp_path):
    requests = [request(keeper.student(tmp_path / f"{seed}", seed=seed)) for seed in (1, 2, 3)]

    def take_up(packet):
        desk.refresh()
        desk.open_key(keeper.key)
        desk.drop(packet)
        lock = Study(packet).status().lock
        until(lambda: desk.is_shown(f'[id="{lock}"]'))
        desk.click(f'[id="{lock}"]')

    take_up(requests[0])
    choose(desk, keeper.labels)
    counted = desk.download("#count-release", tmp_path)
    assert "released before" not in choose(desk, counted)

    take_up(requests[1])
    assert "never released" in choose(desk, counted)
    assert len(json.loads(desk.download("#count-release", tmp_path).read_bytes())["releases"]) == 1
    desk.download("#release", tmp_path)

    take_up(requests[2])
    assert "released before" in choose(desk, keeper.labels)  # This file counts none.
