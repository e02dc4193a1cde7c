import json
import subprocess

import pytest
from sklearn.metrics import accuracy_score

import planner
from planner import Study
from tests.study.studies import SUPERVISED, Bench, replace_in


def test_the_public_names():
    assert planner.__all__ == ["InputError", "PlannerError", "RecordError", "Study"]
    assert issubclass(planner.RecordError, planner.PlannerError)
    with pytest.raises(AttributeError):
        _ = planner.PlanError


@pytest.mark.slow
def test_results_as_frames_json_and_notebook_html(tmp_path):
    question = "Does <b>it</b> beat a stump?"
    bench = Bench.create(tmp_path, question=question, slices={"site": {"column": "site"}})
    shown = [bench.study.check(), bench.study.lock(), bench.study.show(), bench.study.run()]
    result = shown[-1]
    rows = result.predictions_frame().query("model == 'candidate'")
    assert set(rows.prediction) == {"yes", "no"}
    by_hand = [accuracy_score(part.truth, part.prediction) for _, part in rows.groupby("fold")]
    assert result.scores_frame()["candidate"].tolist() == pytest.approx(by_hand)
    assert result.slices_frame()["label"].tolist() == ["north", "south"]
    assert result.deviations_frame().empty
    assert bench.study.log().to_frame()["event"].tolist()[0] == "locked"
    assert bench.study.result().to_dict() == result.to_dict()
    stored = json.loads(result.report.with_name("result.json").read_text(encoding="utf-8"))
    for name in ("lock", "verdict", "status", "approval", "models", "comparison", "deviations"):
        assert stored[name] == result.to_dict()[name]
    for each in shown:
        assert "<b>it</b>" not in each._repr_html_()
        assert repr(each) == each.text


@pytest.mark.slow
def test_a_supervisor_sees_every_study_in_a_folder(tmp_path):
    Bench.create(tmp_path / "a")
    Bench.create(tmp_path / "b", **SUPERVISED).study.lock()
    changed, broken = Bench.create(tmp_path / "c"), Bench.create(tmp_path / "d")
    changed.study.lock()
    changed.study.run()
    changed.set("seed", 2)
    verdict = changed.study.run(deviate="Another seed.").verdict
    broken.study.lock()
    replace_in(broken.lock_file(), "seed: 1", "seed: 2")
    (tmp_path / "settings.yaml").write_text("colour: blue")
    overview = Study.overview(tmp_path)
    frame = overview.to_frame()
    assert frame.stage.tolist() == ["draft", "awaiting_approval", "finished", "damaged"]
    assert frame.loc[2, ["verdict", "status", "deviations"]].tolist() == [verdict, "deviated", 1]
    assert "was edited" in overview.text


@pytest.mark.slow
def test_a_run_records_the_commit_and_whether_the_checkout_was_dirty(bench):
    def git(*arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        done = subprocess.run(["git", *who, *arguments], cwd=bench.top, capture_output=True)
        return done.stdout.decode().strip()

    bench.study.lock()
    assert bench.study.run()._run.environment.git_commit is None
    git("init")
    git("add", ".")
    git("commit", "-m", "Register")
    assert "cache" not in git("ls-files")
    bench.study.run()
    clean = bench.study.run()._run.environment
    bench.set("reproducibility.notes", "Edited.")
    dirty = bench.study.run()._run.environment
    assert (clean.git_commit, clean.git_dirty) == (git("rev-parse", "HEAD"), False)
    assert dirty.git_dirty
