import re
from dataclasses import replace
from unittest.mock import patch

import pytest

from planner.core.deviations import Deviation
from planner.core.digests import short
from planner.core.predictions import FoldChoice, ModelLog
from planner.record.runs import Attempt
from planner.report.document import Table
from planner.report.render import render_html, summary_html, summary_text
from planner.report.view import report_document
from tests.report import cases
from tests.report.readers import html_text, line
from tests.study.studies import OWN_CODE


def whole(run):
    return html_text(render_html(run, figures=False))


def first_screen(run):
    return html_text(render_html(run, figures=False).partition("<nav")[0])


def table(run, key):
    blocks = report_document(run, figures=False).blocks()
    return next(block for block in blocks if isinstance(block, Table) and block.key == key)


@pytest.mark.parametrize(
    "view", [first_screen, lambda d: line(summary_text(d)), lambda d: html_text(summary_html(d))]
)
def test_the_first_screen(view):
    run = cases.two_classes()
    text = view(run)
    for expected in (
        run.lock.plan.question,
        f"a gain of {run.first.verdict.comparison.gain:+.3f} (95% interval",
        "Status confirmatory",
        run.approval.description,
        short(run.lock.id) if view is not first_screen else run.lock.id,
        "no deviations recorded",
    ):
        assert expected in text
    assert "First verdict" not in text and "moved on" not in text


@pytest.mark.slow
def test_a_deviation_is_shown_in_full_beside_the_first_verdict():
    run = cases.deviated()
    text = first_screen(run)
    for expected in (
        "Not supported (deviated)",
        "First verdict: supported Run 1, under lock version 1, judged accuracy.",
        *run.first.status_reasons,
        "after results existed (lock version 2)",
        "metric.primary accuracy mcc major",
        "success.min_gain 0.01 0.9 major",
        "Reason Accuracy hid the rare class. Category new knowledge",
        "It raises the bar. Supervisor's decision none yet",
        "as planned: supported; as changed: not supported",
    ):
        assert expected in text
    assert "no deviations recorded" not in whole(run)
    assert "Confirmatory analysis" not in whole(run)


def test_present_differences_are_not_passed_off_as_run():
    differences = (Deviation("seed", 1, 2, "major"),)
    text = first_screen(replace(cases.two_classes(), open_differences=differences))
    assert "1 present difference, neither recorded nor run" in text
    assert "seed 1 2 major" in text


def test_a_small_change_in_a_long_list_is_easy_to_see():
    before = [f"x{n}" for n in range(500)]
    change = Deviation("data.features", before, before[:7] + before[8:], "major")
    (row,) = table(replace(cases.two_classes(), open_differences=(change,)), "open").rows
    assert row[1:3] == (
        '[…, "x6", "x7", "x8", …] (500 entries)',
        '[…, "x6", "x8", …] (499 entries)',
    )


@pytest.mark.slow
def test_later_attempts_and_locks_come_before_the_verdict():
    made = cases.bench()
    cases.first_run(made)
    made.set("seed", 2)
    made.study.amend("Another seed.")
    run = made.study.result()._run
    later = (Attempt(2, 2, "failed", {}, "Out of memory"), Attempt(3, 2, "interrupted"))
    moved = replace(run, attempts=run.attempts + later)
    warning, rest = first_screen(moved).split("a gain of", 1)
    assert "Run 2 came later, under lock version 2: it failed." in warning
    assert "The newest lock is version 2. The results here belong to version 1." in warning
    assert "3 attempts: 1 finished, 1 failed and 1 interrupted." in rest
    assert "Out of memory" in whole(moved)


@pytest.mark.slow
def test_a_real_amendment_after_the_run_is_announced():
    made = cases.bench()
    cases.first_run(made)
    made.set("seed", 2)
    made.study.amend("Another seed.")
    assert "The newest lock is version 2" in first_screen(made.study.result()._run)


@pytest.mark.slow
@pytest.mark.parametrize("splits", [{"scheme": "kfold"}, {"scheme": "leave_one_out"}])
def test_an_exploration_is_never_presented_as_registered(splits):
    study = cases.bench(rows=24, splits=splits).study
    with patch("planner.report.render.render_html", return_value=""):
        run = study.explore(all_rows=True, jobs=1)._run
    text = html_text(render_html(run))
    assert "not registered" in text and "Status exploratory" in text
    for claim in ("Confirmatory", "as registered", "no deviations", run.lock.id, "decides the"):
        assert claim not in text


def test_sections_go_from_the_plan_to_the_weak_spots():
    parts = report_document(cases.two_classes()).parts
    assert [section.title for section in parts[0].sections] == [
        "The plan as registered",
        "Data and prevalence",
        "Scores",
        "The success criterion",
        "Secondary metrics",
        "Slices",
    ]
    assert {section.tag for section in parts[1].sections} == {"exploratory"}
    roles = [row[1] for row in table(cases.two_classes(), "scores").rows]
    assert roles == ["trivial baseline", "strong baseline", "candidate"]


@pytest.mark.slow
def test_a_gain_prints_one_way():
    for run in (cases.two_classes(), cases.regression(), cases.three_classes()):
        clauses, gains = run.first.verdict.clauses, table(run, "comparisons").rows
        for clause, (_, _, gain, interval, _) in zip(clauses, gains, strict=False):
            assert clause.detail.startswith(f"The gain is {gain} (95% interval {interval}).")


def test_a_simple_run_ends_in_about_fifteen_lines_and_the_way_on():
    run = cases.three_classes()
    text = summary_text(run)
    (way_on,) = (part for part in text.split("\n\n") if part.startswith("Ruled out"))
    assert len(way_on.splitlines()) <= 4
    rest = text.replace(f"{way_on}\n\n", "")
    assert len(rest.splitlines()) + 2 <= 16, text  # with an approval, and the report's path
    assert not any(clause.rule[:40] in line(text) for clause in run.first.verdict.clauses)


def test_the_terminal_tells_of_each_clause_that_was_not_met():
    run = cases.two_classes()
    *others, slices = run.first.verdict.clauses
    failed = replace(slices, outcome="failed", detail="The north fell.")
    text = summary_text(
        cases.altered(run, verdict=replace(run.first.verdict, clauses=(*others, failed)))
    )
    assert "Slices failed. The north fell." in line(text)


def test_a_routine_caveat_is_said_once_and_where_it_applies():
    run = cases.two_classes()
    assert len(run.first.verdict.notes) == 2
    for note in run.first.verdict.notes:
        assert whole(run).count(note) == 1 and note not in first_screen(run)


def test_detail_is_folded_and_empty_sections_are_left_out():
    page = render_html(cases.three_classes(), figures=False)
    shown = html_text(re.sub(r"</summary>.*?</details>", "", page, flags=re.DOTALL))
    assert "History" in shown and "Time (UTC)" not in shown and "Time (UTC)" in page
    for nothing in ("None planned", "Chosen settings", "TRIPOD", "Calibration", "Every attempt"):
        assert nothing not in page


def test_leave_one_out_names_no_test_and_says_its_caveat_once():
    study = cases.bench(rows=24, splits={"scheme": "leave_one_out"}).study
    with patch("planner.report.render.render_html", return_value=""):
        run = study.explore(all_rows=True, jobs=1)._run
    assert "t-test" not in whole(run) + summary_text(run)
    assert line(summary_text(run)).lower().count("leave-one-out") == 1


@pytest.mark.slow
def test_a_deviation_declared_after_the_last_run_claims_no_second_verdict():
    made = cases.bench()
    cases.first_run(made)
    made.study.declare("The labels were corrected.", reason="Typos.")
    text = first_screen(made.study.result()._run)
    assert "when this was recorded; no run has finished since" in text and "as changed" not in text


@pytest.mark.slow
def test_code_is_called_unwritten_only_until_it_is_bound():
    made = cases.bench(candidate=OWN_CODE["candidate"] | {"pending": True})
    made.study.lock()
    assert "not written yet" in line(made.study.show().text)
    made.study.bind()
    assert "not written yet" not in whole(cases.run(made.study))


@pytest.mark.slow
def test_tuning_ablations_and_ranks_are_reported():
    tuned = {"steps": ["tabular", "logistic_regression"], "tune": {"logistic_regression.C": [1, 9]}}
    ablations = [{"name": "No a", "drop_features": ["a"]}]
    made = cases.bench(candidate=tuned, selection={"threshold": "tuned"}, ablations=ablations)
    run = cases.first_run(made)
    choices = run.first.single.logs["candidate"].choices
    for row, choice in zip(table(run, "settings-candidate").rows, choices, strict=True):
        assert row[1] == f"logistic_regression.C = {choice.setting['logistic_regression.C']}"
        assert float(row[2]) == pytest.approx(choice.threshold, rel=1e-3)
    assert table(run, "ablations").rows[0][:2] == ("No a", "ablation")
    assert "Critical-difference diagram" in render_html(run)


def test_many_folds_are_listed_by_the_setting_that_they_chose():
    run = cases.two_classes()
    choices = tuple(FoldChoice({"svm.C": 1 if fold in (2, 12) else 9}) for fold in range(1, 13))
    logs = run.first.single.logs | {"candidate": ModelLog(choices)}
    assert table(cases.altered(run, logs=logs), "settings-candidate").rows == (
        ("svm.C = 9", "10", "1, 3, 4, 5, 6, 7, 8, 9, 10 and 11"),
        ("svm.C = 1", "2", "2 and 12"),
    )


@pytest.mark.slow
def test_the_checklist_claims_only_what_the_record_answers():
    def items(run):
        return sorted(row[2] for row in table(run, "checklist").rows if row[2])

    assert items(cases.two_classes()) == re.findall("..", "2c2d2e3e3f5a5c5d5e7b")
    assert items(cases.first_run(cases.bench(**OWN_CODE))) == re.findall("..", "2c2d2e3e3f5c7b")
