import pytest

from planner.execute.shortcuts import tokens
from planner.study.commands import reproduce
from tests.checks.test_vocabulary import with_texts
from tests.study.studies import OWN_CODE, Bench

DRIFTING = """\
import os

from sklearn.linear_model import LogisticRegression


def build():
    return LogisticRegression(C=float(os.environ["STRENGTH"]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("strength", "outcome", "exit_code"),
    [("1", "identical", 0), ("1.0001", "same_verdict", 0), ("0.01", "different", 1)],
)
def test_the_three_answers(tmp_path, monkeypatch, strength, outcome, exit_code):
    bench = Bench.create(tmp_path, **OWN_CODE, metric={"primary": "brier", "why": "It is proper."})
    bench.code.write_text(DRIFTING)
    monkeypatch.setenv("STRENGTH", "1")
    bench.study.lock()
    bench.study.run()
    monkeypatch.setenv("STRENGTH", strength)
    real = reproduce.installed_versions
    monkeypatch.setattr(reproduce, "installed_versions", lambda n: real(n) | {"scipy": "0.1"})
    asked, before = [], bench.snapshot()
    result = bench.study.reproduce(run_code=lambda files: not asked.extend(files))
    assert (result.outcome, result.exit_code) == (outcome, exit_code)
    assert [(fold["model"], fold["fold"]) for fold in result.differing_folds] == [
        ("candidate", fold) for fold in (1, 2, 3) if outcome != "identical"
    ]
    assert list(result.differing_versions) == ["scipy"]
    assert asked[0].startswith("models.py")
    assert bench.snapshot() == before


def test_a_refit_that_differs_names_max_features_and_the_locked_environment(tmp_path, monkeypatch):
    bench = with_texts(tmp_path, {"tfidf": {"max_features": 20}})
    bench.set("baselines.strong.steps.0", "counts")
    bench.study.lock()
    bench.study.run(jobs=1)
    assert bench.study.reproduce(jobs=1).likely_causes == ()
    real = tokens._vocabulary
    monkeypatch.setattr(tokens, "_vocabulary", lambda *given: real(*given)[:-3])
    result = bench.study.reproduce(jobs=1)
    assert "likely cause is tfidf.max_features" in result.text
    assert "--locked-env" in result.next_step
