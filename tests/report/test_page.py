import pytest

from planner.core.digests import short
from planner.core.findings import Finding
from planner.record.lock import Exposure
from planner.record.lock_file import make_lock, parse_lock
from planner.report.packet_page import page_text
from planner.report.render import FORMATS, page_html, write_page
from tests.report import cases
from tests.report.cases import EXPORTS
from tests.report.readers import READERS, html_text, line, need_extra, squeezed
from tests.study.studies import REMOVED


def shown(lock):
    """What the terminal and the browser both say."""
    return line(page_text(lock, None)), html_text(page_html(lock, None))


def assert_shown(lock, *phrases):
    for text in shown(lock):
        assert [phrase for phrase in phrases if phrase not in text] == []


def stored(made, version=1):
    return parse_lock(made.lock_file(version).read_bytes(), "lock")


def test_the_page_gives_the_whole_plan_in_words():
    lock = cases.two_classes().lock
    north = next(part for part in lock.evaluations["main"].folds.slices if part.label == "north")
    assert_shown(
        lock,
        lock.plan.question,
        short(lock.id),
        "4 columns: a, b, c and site.",
        "3-fold stratified cross-validation; seed 1.",
        "F1. Both errors count.",
        "A decision tree (greatest depth = 1), after the standard preparation. It is not tuned.",
        "Corrected t-test, two-sided, alpha 0.05.",
        f"north ({north.rows} rows, {north.positives} positive)",
        "Enough data?",
        lock.evaluations["main"].power.statement,
        "Up to 8 of the candidate's errors",
        "an estimated gain of at least 0.01 in F1; and no slice's estimated gain is below −0.05.",
    )


@pytest.mark.parametrize("format", FORMATS)
def test_the_page_exports_as_one_file_and_one_sheet(format, tmp_path):
    need_extra(format)
    run = cases.two_classes()
    (path,) = write_page(run.lock, run.approval, format, tmp_path / f"page.{format}", EXPORTS)
    text = squeezed(READERS[format](path))
    assert squeezed(short(run.lock.id)) in text
    assert squeezed(run.approval.description) in text
    if format == "pdf":
        assert b"/Count 1" in path.read_bytes()


def test_an_amendment_shows_before_and_after():
    assert_shown(
        cases.deviated().lock,
        "Amendment, made after results existed",
        "Field Before After Severity metric.primary accuracy mcc major",
        "Accuracy hid the rare class.",
        "Run 1 finished: supported.",
    )


def test_pending_data_and_its_binding():
    made = cases.bench()
    made.set("data.file", REMOVED)
    made.set("data.pending", {"min_rows": 50})
    made.study.lock()
    assert_shown(
        stored(made), "The data does not exist yet.", "at least 50 rows", "could not be checked"
    )
    made.set("data.file", "data.csv")
    made.study.bind()
    assert_shown(stored(made, 2), "Binding of the data, made before any results", "90 rows")


def test_pending_code():
    made = cases.bench(candidate={"code": "later.py:build", "pending": True})
    made.study.lock()
    assert_shown(stored(made), "The code is not written yet.", "later.py:build, not written yet")


def test_exposure_and_warnings():
    findings = (
        Finding(code="a.open", severity="warning", field="seed", message="Few rows."),
        Finding(code="a.known", severity="warning", field="seed", message="Twins.", reason="Real."),
    )
    seen = (Exposure("pilot", "scored", 1200), Exposure("old name", "explored", 9, own=True))
    content = cases.two_classes().lock.content
    assert_shown(
        make_lock(content.model_copy(update={"warnings": findings, "exposure": seen})),
        'The study "pilot" had already scored 1,200 of the evaluation rows',
        "This study had already explored 9",
        "The plan check warns of this",
        "Few rows.",
        "Twins. The author's reason: Real.",
    )


def test_rows_that_were_seen_before_are_stated_once_with_the_reason():
    finding = Finding(
        code="history.rows_seen",
        severity="warning",
        field="data",
        message='The study "pilot" had already scored 60 of the rows.',
        reason="It only tried the code.",
    )
    changed = {"warnings": (finding,), "exposure": (Exposure("pilot", "scored", 60),)}
    for text in shown(make_lock(cases.two_classes().lock.content.model_copy(update=changed))):
        assert text.count("had already scored") == text.count("It only tried the code.") == 1
        assert "no other open warnings" in text
