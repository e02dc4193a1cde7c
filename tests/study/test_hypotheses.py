"""Several questions under one lock."""

import json
import re

import pandas as pd
import pytest
from scipy import stats

from planner import InputError, RecordError, Study
from planner.core.digests import digest
from planner.core.errors import DeviationError, PlanError
from planner.record.packet import read_packet
from tests.study.studies import MODELS, REMOVED, Bench, faults, table
from tests.study.test_verify import forged

NEIGHBOURS = {"steps": ["tabular", "knn"]}
FURTHER = {
    "cohort": {"question": "Does it hold elsewhere?", "data": {"file": "other.csv"}},
    "Near ü": {"question": "Do neighbours beat the stump?", "candidate": NEIGHBOURS},
}
HOPELESS = {"question": "Is the gain huge?", "success": {"min_gain": 0.9}}


def thesis(top, hypotheses=FURTHER, rows=90, **sections):
    bench = Bench.create(top / "thesis", rows=rows, hypotheses=hypotheses, **sections)
    table(60, 1).to_csv(bench.data.with_name("other.csv"), index=False)
    return bench


def statuses(result):
    return {"main": result.status} | {name: h.status for name, h in result.hypotheses.items()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    bench = thesis(tmp_path_factory.mktemp("finished"))
    bench.study.lock()
    bench.study.run(jobs=1)
    return bench


@pytest.fixture
def ran(finished, tmp_path):
    return finished.copy_to(tmp_path / "copy")


@pytest.mark.slow
def test_each_gives_what_it_would_alone_at_a_third_of_alpha(finished, tmp_path):
    together = finished.study.result().to_dict()["hypotheses"]
    assert list(together) == list(FURTHER)
    alone = Bench.create(tmp_path, test={"alpha": 0.05 / 3})
    alone.save(table(60, 1))
    alone.study.lock()
    expected = alone.study.run(jobs=1).to_dict()
    assert together["cohort"].keys() == expected.keys()
    for key in ("models", "comparison", "verdict", "rows"):
        assert together["cohort"][key] == expected[key]


def test_the_interval_is_bonferronis(finished):
    result = finished.study.result()
    gains = result.scores_frame().eval("candidate - strong")
    error = (gains.var() * (1 / 3 + 1 / 2)) ** 0.5
    expected = stats.t.interval(1 - 0.05 / 3, 2, gains.mean(), error)
    assert result.comparison.interval == pytest.approx(expected)


@pytest.mark.slow
def test_a_bundle_verifies_and_reproduces(finished, tmp_path):
    received = Study(finished.study.bundle(tmp_path / "study.zip").path)
    checked = received.verify()
    assert "the data, against its fingerprint" in checked.checked
    assert set(statuses(checked).values()) == {"confirmatory"}
    assert received.reproduce(jobs=1).outcome == "identical"


@pytest.mark.slow
def test_a_bundle_without_data_takes_a_folder_with_each_file(finished, tmp_path):
    bare = Study(finished.study.bundle(tmp_path / "bare.zip", data=False).path)
    with pytest.raises(InputError, match=r"a folder with data\.csv, other\.csv"):
        bare.reproduce(jobs=1, data=finished.data)
    assert bare.reproduce(jobs=1, data=finished.data.parent).outcome == "identical"


def test_the_first_screen_has_a_row_for_each_question(finished):
    page = (finished.record / "run-1" / "report.html").read_text(encoding="utf-8")
    first_table = page.partition("<table")[2].partition("</table>")[0]
    assert all(own["question"] in first_table for own in FURTHER.values())
    assert first_table.count("onfirmatory") == 3
    assert all(own["question"] in finished.study.show().text for own in FURTHER.values())


@pytest.mark.slow
def test_fits_that_hypotheses_share_are_done_once(tmp_path):
    counting = MODELS.replace("return LogisticRegression(", "return Counted(") + (
        "\n\nclass Counted(LogisticRegression):\n"
        "    def fit(self, X, y):\n"
        f"        with open({str(tmp_path / 'fits')!r}, 'a') as log:\n"
        "            log.write('.')\n"
        "        return super().fit(X, y)\n"
    )
    other = {"question": "And neighbours?", "baselines": {"strong": NEIGHBOURS}}
    own = {"code": "models.py:build", "features": ["a", "b"]}
    bench = thesis(tmp_path, {"other": other}, candidate=own)
    bench.code.write_text(counting)
    bench.study.lock()
    bench.study.run(jobs=1, cache=False)
    assert (tmp_path / "fits").read_text() == "..."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("field", "value", "named", "deviated"),
    [
        ("hypotheses.cohort.success.min_gain", 0.001, "hypotheses.cohort.success", {"cohort"}),
        ("candidate", NEIGHBOURS | {"features": ["a"]}, "candidate.features", {"main", "cohort"}),
        ("test.alpha", 0.2, "test.alpha", {"main", *FURTHER}),
        ("test.across", "separate", "test.across", {"main", *FURTHER}),
        ("hypotheses.cohort", REMOVED, "hypotheses.cohort", {"main", "Near ü"}),
        ("hypotheses", dict(reversed(FURTHER.items())), "hypotheses", {"main", *FURTHER}),
    ],
)
def test_an_edit_stops_the_run_and_deviates_those_it_touches(ran, field, value, named, deviated):
    ran.set(field, value)
    with pytest.raises(DeviationError) as stopped:
        ran.study.run(jobs=1)
    assert named in [d.field for d in stopped.value.deviations]
    result = ran.study.run(deviate="A change of mind.", jobs=1)
    assert {name for name, status in statuses(result).items() if status == "deviated"} == deviated
    assert statuses(result).items() <= statuses(ran.study.verify()).items()


def test_dropping_one_frees_no_alpha_and_keeps_its_verdict(ran):
    before = ran.study.result()
    ran.set("hypotheses", REMOVED)
    assert ran.study.run(deviate="Too long.", jobs=1).comparison == before.comparison
    assert ran.study.status().hypotheses["cohort"].verdict == before.hypotheses["cohort"].verdict


@pytest.mark.slow
def test_one_added_after_results_is_exploratory_and_outside_the_family(ran):
    before = ran.study.result()
    ran.set("hypotheses.late", HOPELESS)
    result = ran.study.run(deviate="An examiner asked.", jobs=1)
    assert statuses(result) == statuses(before) | {"late": "exploratory"}
    assert result.comparison == before.comparison
    assert result.hypotheses["late"].comparison.level == 0.95
    ran.set("hypotheses.late", REMOVED)
    assert statuses(ran.study.run(deviate="Not needed.", jobs=1)) == statuses(before)


@pytest.mark.slow
def test_the_first_further_question_costs_a_finished_study_nothing(tmp_path):
    bench = Bench.create(tmp_path)
    bench.study.lock()
    before = bench.study.run(jobs=1)
    bench.set("hypotheses.late", HOPELESS)
    result = bench.study.run(deviate="An examiner asked.", jobs=1)
    assert statuses(result) == {"main": "confirmatory", "late": "exploratory"}
    assert result.comparison == before.comparison


@pytest.mark.slow
def test_one_added_before_results_joins_the_family(tmp_path):
    bench = thesis(tmp_path)
    bench.study.lock()
    bench.set("hypotheses.more", HOPELESS)
    result = bench.study.run(deviate="One more.", jobs=1)
    assert set(statuses(result).values()) == {"confirmatory"}
    assert result.comparison.level == pytest.approx(1 - 0.05 / 4)


@pytest.mark.slow
def test_a_late_one_that_takes_a_feature_from_the_others_deviates_them(tmp_path):
    bench = Bench.create(tmp_path)
    bench.study.lock()
    bench.study.run(jobs=1)
    supplied = {"strong": {"column": "c", "threshold": 0}}
    bench.set("hypotheses.late", {"question": "And against c?", "baselines": supplied})
    result = bench.study.run(deviate="An examiner asked.", jobs=1)
    assert "data.feature_columns" in [d.field for d in result.deviations]
    assert result.status == "deviated"


@pytest.mark.slow
def test_a_late_one_is_no_cover_for_a_second_try(tmp_path):
    bench = Bench.create(tmp_path, candidate={"code": "models.py:build", "features": ["a", "b"]})
    dial = tmp_path / "dial"
    bench.code.write_text(MODELS.replace("STRENGTH)", f"float(open({str(dial)!r}).read()))"))
    dial.write_text("1e-9")
    bench.study.lock()
    bench.study.run(jobs=1)
    dial.write_text("1")
    bench.set("hypotheses.late", HOPELESS)
    result = bench.study.run(deviate="An examiner asked.", jobs=1, cache=False)
    assert result.status_reasons == ("Changed after results existed: environment.rerun.",)


@pytest.mark.slow
def test_a_change_to_one_hypothesis_data_names_it(ran):
    table(60, 2).to_csv(ran.data.with_name("other.csv"), index=False)
    result = ran.study.run(deviate="A new export.", jobs=1)
    assert [d.field for d in result.deviations] == ["hypotheses.cohort.data.values"]
    assert [name for name, status in statuses(result).items() if status == "deviated"] == ["cohort"]


@pytest.mark.slow
def test_a_packet_reports_every_hypothesis_as_its_study_does(ran, tmp_path, key):
    table(60, 2).to_csv(ran.data.with_name("other.csv"), index=False)
    ran.study.run(deviate="A new export.", jobs=1)
    (mail := tmp_path / "mail").mkdir()
    sent = ran.study.packet(mail / "sent.packet").path
    status = Study(sent).status()
    assert status.hypotheses == ran.study.status().hypotheses
    shown = re.findall(r"^  (.+): .+ \((\w+)\)$", status.text, re.MULTILINE)
    assert dict(shown) == {"main": "confirmatory", "cohort": "deviated", "Near ü": "confirmatory"}
    assert "2 confirmatory, 1 deviated" in Study.overview(mail).text
    ran.study.approve(signature=Study(sent).approve(key=key, acknowledge=True).signature)
    assert "acknowledged run 2" in ran.study.log().text

    # An older packet lacks the key, and must not pass off the status of main as the study's.
    body = read_packet(sent).body.model_dump(exclude={"result": {"hypotheses"}})
    covered = f"evalplan packet 2\n{json.dumps(body)}\n".encode()
    sent.write_bytes(covered + digest(covered).encode())
    assert "main: confirmatory" in Study.overview(mail).text
    assert "Its page gives the other hypotheses." in Study(sent).status().text


def test_writing_out_a_default_or_a_name_changes_nothing_that_matters(ran):
    ran.set("hypotheses.Near ü.candidate", {"steps": ["tabular", {"knn": {"n_neighbors": 5}}]})
    ran.set("hypotheses.Near ü.candidate.name", "Neighbours")
    ran.set("test.across", "bonferroni")
    assert [(d.field, d.severity) for d in ran.study.status().differences] == [
        ("hypotheses.Near ü.candidate.name", "minor")
    ]


@pytest.mark.slow
def test_in_order_stops_at_the_first_that_is_not_supported(tmp_path):
    further = {"huge": HOPELESS, "near": FURTHER["Near ü"]}
    bench = thesis(
        tmp_path,
        further,
        600,
        test={"across": "in_order", "method": "corrected_t"},
        splits={"folds": 10},
    )
    bench.study.lock()
    result = bench.study.run(jobs=1)
    verdicts = [each.verdict for each in (result, *result.hypotheses.values())]
    assert verdicts == ["supported", "not_supported", "not_tested"]
    assert result.hypotheses["near"].comparison.level == 0.95
    assert bench.study.verify().hypotheses["near"].verdict == "not_tested"
    bench.set("hypotheses.huge.success.min_gain", 0.02)
    result = bench.study.run(deviate="Too much to ask.", jobs=1)
    assert result.hypotheses["near"].verdict == "supported"
    assert statuses(result) == {"main": "confirmatory", "huge": "deviated", "near": "deviated"}


def test_each_verdict_is_recomputed(ran):
    def raise_the_gain(bench):
        path = bench.record / "run-1" / "result.json"
        result = json.loads(path.read_bytes())
        result["evaluations"]["cohort"]["comparison"]["gain"] += 0.01
        path.write_text(json.dumps(result))

    forged(raise_the_gain)(ran)
    with pytest.raises(RecordError, match="not what its predictions give"):
        ran.study.verify()


def test_the_rows_of_each_count_as_seen(ran):
    later = Bench.create(ran.top, "later", success={"min_gain": 0.001})
    later.set("data.file", "other.csv")
    assert later.study.lock().status == "exploratory"


@pytest.mark.slow
def test_explore_spares_the_rows_that_another_hypothesis_evaluates(tmp_path):
    splits = {"folds": 3, "development": 0.3}
    everywhere = {"all": {"question": "On all rows?", "splits": {"folds": 3}}}
    bench = thesis(tmp_path, everywhere, 200, splits=splits)
    with pytest.raises(PlanError, match="Another hypothesis evaluates every row"):
        bench.study.explore(jobs=1)
    bench.set("hypotheses.all.splits", {"scheme": "holdout", "test_size": 0.25})
    assert 30 < bench.study.explore(jobs=1).rows < 60
    bench.study.lock()
    assert set(statuses(bench.study.run(jobs=1)).values()) == {"confirmatory"}


@pytest.mark.slow
def test_a_further_scheme_gets_its_own_default_test(tmp_path):
    held = {"held": {"question": "On a holdout?", "splits": {"scheme": "holdout"}}}
    bench = thesis(tmp_path, held)
    bench.study.lock()
    result = bench.study.run(jobs=1)
    assert (result.comparison.test, result.hypotheses["held"].comparison.test) == (
        "corrected_t",
        "mcnemar",
    )


@pytest.mark.slow
def test_commands_take_a_hypothesis(tmp_path):
    outside = {"question": "And ours?", "candidate": {"external": True}, "error_review": {}}
    bench = thesis(tmp_path, {"gpu run": outside})
    assert "--hypothesis 'gpu run'" in bench.study.lock().next_step.replace('"', "'")
    with pytest.raises(InputError, match='Did you mean "gpu run"'):
        bench.study.folds(hypothesis="gpu rum")
    sheet = next(f for f in bench.study.folds(hypothesis="gpu run").files if "score" in f.name)
    pd.read_csv(sheet)[["fold", "row"]].assign(prediction="yes").to_csv(sheet, index=False)
    bench.study.submit(sheet, hypothesis="gpu run")
    result = bench.study.run(jobs=1)
    assert statuses(result) == {"main": "confirmatory", "gpu run": "unverified"}
    assert "errors" in result.next_step and "gpu run" in result.next_step
    assert bench.study.errors(hypothesis="gpu run").sampled > 20


@pytest.mark.parametrize(
    ("own", "code", "line", "said"),
    [
        ({}, "hypotheses.same", "extra:", 'asks the same as "main"'),
        ({"question": REMOVED, "seed": 2}, "plan.missing_key", "extra:", "extra.question"),
        ({"sucess": {"min_gain": 0.1}}, "name.key", "sucess:", '"success"'),
        ({"data": {"targt": "a"}}, "name.key", "targt:", '"target"'),
        ({"data": {"only": {"site": ["west"]}}}, None, "site:", 'In hypothesis "extra"'),
        ({"candidate": {"steps": ["tabular", "kn"]}}, "name.step", "steps:", '"extra"'),
        ({"test": {"alpha": 0.1}}, "plan.conflict", "alpha:", "top level"),
        ({"seed": 2, "people": {}}, "plan.conflict", "people:", "top level"),
        ({"success": {"claim": "equivalence"}}, "plan.missing_key", "success:", "margin"),
        ({"data": {"pending": {"min_rows": 9}}}, "plan.conflict", "pending:", "can be pending"),
    ],
)
def test_a_fault_names_the_hypothesis_and_its_line(tmp_path, own, code, line, said):
    own = {k: v for k, v in ({"question": "Again?"} | own).items() if v is not REMOVED}
    bench = thesis(tmp_path, {"extra": own})
    (fault,) = faults(bench)
    lines, number = bench.plan.read_text().splitlines(), int(fault.place.rpartition(":")[2])
    assert number > lines.index("hypotheses:") and line in lines[number - 1]
    assert said in str(fault) and code in (None, fault.code)


@pytest.mark.slow
def test_a_chapter_gives_no_bare_p_value_for_a_claim_with_a_margin(tmp_path):
    close = {"question": "Is it as good?", "success": {"claim": "non_inferiority", "margin": 0.2}}
    bench = thesis(tmp_path, {"close": close})
    bench.study.lock()
    bench.study.run(jobs=1)
    chapter = bench.study.report(format="md", part="chapter").path.read_text(encoding="utf-8")
    rows = [[cell.strip() for cell in line.split("|")] for line in chapter.splitlines()]
    p = {row[1]: row[4] for row in rows if len(row) == 7 and row[1] in ("1", "2")}
    assert p["2"] == "–" and p["1"] != "–"
    gains = [line for line in chapter.splitlines() if line.startswith("The gain of")]
    assert ["p " in line.partition("trivial")[0] for line in gains] == [True, False]


@pytest.mark.parametrize("name", ["main", "a.b", "a/b"])
def test_a_name_that_would_be_ambiguous_is_refused(tmp_path, name):
    assert [f.code for f in faults(thesis(tmp_path, {name: HOPELESS}))] == ["plan.conflict"]


def test_a_fault_of_the_top_level_is_said_once(tmp_path):
    bench = thesis(tmp_path, metric={"primary": "acuracy", "why": "It is usual."})
    assert [fault.field for fault in faults(bench)] == ["metric.primary"]


def test_an_inherited_test_that_does_not_fit_says_where_to_state_another(tmp_path):
    held = {"question": "And on a holdout?", "splits": {"scheme": "holdout"}}
    bench = thesis(tmp_path, {"held": held}, test={"method": "corrected_t"})
    (fault,) = faults(bench)
    assert fault.fix.endswith("state test under hypotheses.held.")
    bench.set("hypotheses.held.test", {"method": "bootstrap"})
    assert bench.study.lock().version == 1
