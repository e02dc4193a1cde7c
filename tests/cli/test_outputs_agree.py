"""Every output gives the same verdict, status and count of deviations."""

import re
import shutil

import pytest

from planner.record.events import Approved
from planner.record.packet import read_packet
from planner.study.state import state_of
from planner.study.workspace import Workspace

VERDICT = r"(not supported|supported|inconclusive)"
STATUS = r"(confirmatory|deviated|exploratory|unverified)"


def plain(bench):
    bench.study.lock()


def revised(bench):
    bench.study.lock()
    bench.set("success.min_gain", 0.9)
    bench.study.amend(reason="The clinic needs a larger gain.")


def deviated(bench):
    """It has a revision too, which no output may count."""
    bench.study.lock()
    bench.set("success.min_gain", 0.02)
    bench.study.amend(reason="The clinic needs a larger gain.")
    bench.study.run()
    bench.set("success.min_gain", 0.9)
    bench.study.amend(reason="It needs a larger one still.")
    bench.study.declare("A colleague labelled ten rows.", reason="I was ill.", field="data")


STUDIES = {
    plain: ("inconclusive", "confirmatory", 0),
    revised: ("not supported", "confirmatory", 0),
    deviated: ("not supported", "deviated", 2),
}


def first(pattern, text):
    match = re.search(pattern, text, re.IGNORECASE | re.MULTILINE)
    assert match, f"{pattern} is not in:\n{text}"
    return match[1].lower()


def number(word):
    return int(word) if word.isdigit() else ["no", "one", "two", "three"].index(word)


def in_json(answer):
    others = ("revision", "post_hoc", "put_back")
    counted = [each for each in answer["deviations"] if not any(each[key] for key in others)]
    return answer["verdict"].replace("_", " "), answer["status"], len(counted)


def in_summary(text):
    """The summary of a run has a box for each occasion, with a row for each deviation."""
    boxes = re.findall(r"^! Deviations? .*\n((?:  .*\n)+)", text, re.MULTILINE)
    count = sum(len(re.findall(r" (?:major|minor)$", box, re.MULTILINE)) for box in boxes)
    assert ("no deviations recorded" in text) == (count == 0)
    return first(rf"^Verdict: {VERDICT}", text), first(rf"^Status +{STATUS}", text), count


def in_listing(text):
    listed = re.search(r"^Deviations:\n((?:  .*\n)+)", text, re.MULTILINE)
    assert ("No deviations recorded." in text) == (listed is None)
    count = len(listed[1].splitlines()) if listed else 0
    return first(rf"^Verdict:? +{VERDICT}", text), first(rf"^Status:? +{STATUS}", text), count


def in_overview(text):
    row = first(r"^(plans/study\.yaml .*)", text)
    return first(VERDICT, row), first(STATUS, row), number(first(r"  (\d+)", row))


def in_report(text):
    words = " ".join(re.sub(r"<style.*?</style>|<[^>]+>|\*\*", " ", text, flags=re.DOTALL).split())
    return (
        first(rf"Evaluation report .*?{VERDICT}", words),
        first(rf"Status:? {STATUS}", words),
        number(first(r"Deviations:? (no|\d+) (?:deviations )?recorded", words)),
    )


def in_chapter(text):
    return (
        first(rf"Overall, the (?:hypothesis|result) is {VERDICT}", text),
        first(rf"The analysis (?:is|therefore) {STATUS}", text),
        number(first(r"(\w+) deviations? (?:from the plan )?(?:was|were) recorded", text)),
    )


def in_macros(text):
    verdict, status, count = (
        first(rf"\\study{name}\}}\{{(.*)\}}$", text) for name in ("Verdict", "Status", "Deviations")
    )
    return verdict, status, int(count)


def in_methods_macro(text):
    methods = first(r"\\studyMethods\}\{(.*)\}$", text)
    return first(rf"its status is {STATUS}", methods), number(
        first(r"(\w+) deviations? r", methods)
    )


def in_packet(path):
    result = read_packet(path).body.result
    count, in_deviation = 0, False
    for kind, *cells in result.page:
        if kind in ("box", "end"):
            in_deviation = kind == "box" and cells[0].startswith("Deviation")
        elif kind == "row" and in_deviation:
            count += 1
    page = "\n".join(" ".join(line[1:]) for line in result.page)
    shown = first(rf"^Verdict: {VERDICT}", page), first(rf"^Status {STATUS}", page)
    assert shown == (result.verdict.replace("_", " "), result.status)
    return *shown, count


@pytest.mark.slow
@pytest.mark.parametrize("history", STUDIES, ids=lambda history: history.__name__)
def test_every_output_gives_the_same_verdict_status_and_count(history, bench, planner, tmp_path):
    def written(name, *options):
        assert planner("report", bench.plan, "--out", tmp_path / name, *options).code == 0
        return (tmp_path / name).read_text("utf-8")

    history(bench)
    found = {"run": in_summary(planner("run", bench.plan).out)}
    found["run --json"] = in_json(planner("run", bench.plan, "--json").json)
    for command in ("status", "verify"):
        found[command] = in_listing(planner(command, bench.plan).out)
        found[f"{command} --json"] = in_json(planner(command, bench.plan, "--json").json)
    found["overview"] = in_overview(planner("status", bench.top).out)
    found["stored report"] = in_report(bench.study.result().report.read_text("utf-8"))
    found["report"] = in_report(written("report.md"))
    found["chapter"] = in_chapter(written("chapter.md", "--part", "chapter"))
    written("results.tex")
    macros = (tmp_path / "results-evalplan" / "macros.tex").read_text("utf-8")
    found["macros"] = in_macros(macros)
    assert planner("packet", bench.plan, "--out", tmp_path / "study.packet").code == 0
    found["packet"] = in_packet(tmp_path / "study.packet")

    assert found == dict.fromkeys(found, STUDIES[history])
    assert in_methods_macro(macros) == STUDIES[history][1:]


@pytest.mark.slow
def test_a_first_verdict_that_the_ledger_has_lost_is_still_named(bench, tmp_path):
    plain(bench)
    backup = bench.copy_to(tmp_path / "backup")
    bench.study.run()
    shutil.rmtree(bench.top)
    backup.copy_to(bench.top)
    bench.set("success.min_gain", 0.9)
    bench.study.amend(reason="The clinic needs a larger gain.")
    assert bench.study.run().first_verdict == "inconclusive"
    for result in (bench.study.status(), bench.study.verify()):
        assert "not supported (run 1, lock v2); first verdict: inconclusive" in result.text


def test_a_record_gives_one_state_until_an_event_is_appended(bench):
    revised(bench)
    with Workspace(bench.plan).writing() as record:
        before = state_of(record)
        assert state_of(record) is before
        assert before.deviations is before.deviations
        lock = record.lock
        record.append(Approved(version=lock.version, lock=lock.id, by="The supervisor"))
        assert state_of(record).approval.state == "recorded"
        assert before.approval.state == "none"


@pytest.mark.slow
def test_the_state_reads_no_file(bench):
    deviated(bench)
    state = state_of(Workspace(bench.plan).record())
    shutil.rmtree(bench.top)
    main = state.hypotheses["main"]
    assert (state.stage, main.verdict, main.status) == ("ready", "inconclusive", "deviated")
    assert (len(state.deviations), len(state.counted_deviations)) == (3, 2)
    assert len(state.log) == len(state.history.events)
