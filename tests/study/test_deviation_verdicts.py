"""A deviation gives the verdict before and after of the hypothesis that it is about."""

import json

import pytest

from tests.study.studies import REMOVED, Bench, table
from tests.study.test_hypotheses import HOPELESS

OWN = ("not_supported", "supported")


def amended(bench, **changes):
    bench.study.lock()
    bench.study.run(jobs=1)
    for field, value in changes.items():
        bench.set(field, value)
    bench.study.amend("On second thoughts.")
    return bench.study.run(jobs=1)


def study(top, **sections):
    hopeless = {"success": HOPELESS["success"], "hypotheses": {"second": HOPELESS | {"seed": 2}}}
    design = {"splits": {"scheme": "kfold", "folds": 5}, "test": {"method": "corrected_t"}}
    return Bench.create(top, rows=1000, **design | hopeless | sections)


def verdicts(deviations):
    return [(each["verdict_before"], each["verdict_after"]) for each in deviations]


def spaced(text):
    return " ".join(text.split())


@pytest.mark.slow
def test_a_second_hypothesis_that_was_turned_shows_it_in_every_output(tmp_path):
    bench = study(tmp_path)
    result = amended(bench, **{"hypotheses.second.success.min_gain": 0.0})
    assert (result.verdict, result.hypotheses["second"].verdict) == OWN
    stored = json.loads((bench.record / "run-2/result.json").read_text("utf-8"))
    status, verified = bench.study.status(), bench.study.verify()
    for answer in (result, result.hypotheses["second"], status, verified):
        assert verdicts(answer.to_dict()["deviations"]) == [OWN]
    assert verdicts(stored["deviations"]) == [OWN]
    report = bench.study.report(format="md").path.read_text("utf-8")
    packet = bench.study.packet(tmp_path / "result.packet").path
    for text in (result.text, report, type(bench.study)(packet).show().text):
        assert "second, as planned: not supported; as changed: supported" in spaced(text)
    for answer in (status, verified):
        assert "second: supported (first verdict: not supported)" in answer.text
    chapter = bench.study.report(format="md", part="chapter").path.read_text("utf-8")
    assert "“not supported” for question 2" in chapter
    earlier = bench.study.result(run=1).text
    assert "not supported for main and supported for second" in spaced(earlier)


@pytest.mark.slow
def test_a_shared_key_gives_each_hypothesis_its_own_verdicts(tmp_path):
    inherits = {"second": {"question": "And under another seed?", "seed": 2}}
    blind = {"steps": ["tabular", "logistic_regression"], "features": ["c"]}
    inherits["second"]["candidate"] = blind
    result = amended(study(tmp_path, hypotheses=inherits), **{"success.min_gain": 0.0}).to_dict()
    assert result["deviations"][0]["verdicts"] == [
        {"hypothesis": "main", "before": "not_supported", "after": "supported"},
        {"hypothesis": "second", "before": "not_supported", "after": "not_supported"},
    ]
    assert verdicts(result["deviations"]) == [OWN]
    assert verdicts(result["hypotheses"]["second"]["deviations"]) == [("not_supported",) * 2]


@pytest.mark.slow
def test_a_dropped_hypothesis_keeps_the_verdict_that_it_had(tmp_path):
    result = amended(study(tmp_path, success={"min_gain": 0.0}), hypotheses=REMOVED)
    assert result.verdict == "supported"
    assert verdicts(result.to_dict()["deviations"]) == [("not_supported", None)]
    assert "second, as planned: not supported; as changed: not run" in spaced(result.text)


@pytest.mark.slow
def test_a_data_set_gives_its_own_verdicts(tmp_path):
    sets = {f"set{number}": {"file": f"set{number}.csv"} for number in range(6)}
    data = {"task": "classification", "target": "y", "positive": "yes"}
    bench = Bench.create(tmp_path, data=data, datasets=sets, success=HOPELESS["success"])
    for number in range(6):
        table(600 if number else 30, number).to_csv(
            bench.data.with_name(f"set{number}.csv"), index=False
        )
    result = amended(bench, **{"success.min_gain": 0.0})
    assert len({part.verdict for part in result.datasets.values()}) > 1
    for part in (result, *result.datasets.values()):
        assert verdicts(part.to_dict()["deviations"]) == [(part.first_verdict, part.verdict)]
