"""A finding that can make the verdict wrong stops the lock until it is mended or accepted."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from planner import Study
from planner.cli import app
from planner.core.errors import PlanError
from planner.plan.accepting import is_reason
from planner.record.lock_file import carried_page
from planner.record.packet import read_packet
from tests.released.stored import copy_of, edit
from tests.study.studies import SUPERVISED, Bench, found, replace_in, table
from tests.study.test_hypotheses import HOPELESS

CODE = "leakage.feature"
REASON = "The screening score exists before the diagnosis."


def leaky_table():
    frame = table()
    return frame.assign(screening=(frame.y == "yes") + frame.c / 100)


@pytest.fixture
def leaky(bench):
    bench.save(leaky_table())
    return bench


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_the_lock_stops_with_exit_2_and_writes_nothing(leaky):
    before = leaky.snapshot()
    answer = command("lock", leaky.plan, "--json")
    assert answer.exit_code == 2
    [finding] = json.loads(answer.stdout)["findings"]
    assert (finding["code"], finding["blocks"], finding["reason"]) == (CODE, True, "")
    assert leaky.snapshot() == before


def test_mending_the_plan_lets_it_lock(leaky):
    leaky.set("data.exclude", ["screening"])
    assert leaky.study.lock().status == "confirmatory"


@pytest.mark.parametrize("earlier", [None, {"slices.small": "It is small by design."}])
def test_the_lines_in_the_message_can_be_pasted_but_need_a_reason(leaky, earlier):
    if earlier:
        leaky.set("accept", earlier)
    with pytest.raises(PlanError) as refused:
        leaky.study.lock()
    pasted = str(refused.value).rpartition("\n\n")[2]
    leaky.plan.write_text(f"{leaky.plan.read_text()}{pasted}\n")
    assert "plan.unfinished" in found(leaky)
    replace_in(leaky.plan, pasted.rpartition(": ")[2], REASON)
    [accepted] = [finding for finding in leaky.study.lock().findings if finding.blocks]
    assert accepted.reason == REASON


@pytest.mark.parametrize(
    "reason", [None, "", "  ", "TODO", "todo", "todo: ask", "ask, TBD", "...", "ok", True, 1, "n/a"]
)
def test_a_placeholder_is_no_reason(leaky, reason):
    leaky.set("accept", {CODE: reason})
    with pytest.raises(PlanError) as refused:
        leaky.study.lock()
    assert "accept" in str(refused.value)
    assert not leaky.lock_file().exists()


@pytest.mark.parametrize("reason", [REASON, "Todo paciente lo tiene al ingreso.", "入院时已知"])
def test_a_sentence_in_any_language_is_a_reason(reason):
    assert is_reason(reason)


@given(st.text(st.characters(exclude_categories=["L"])))
def test_no_text_without_letters_is_a_reason(text):
    assert not is_reason(text)


@pytest.mark.slow
def test_an_amendment_and_a_deviating_run_stop_too(leaky):
    leaky.set("data.exclude", ["screening"])
    leaky.study.lock()
    leaky.set("data.exclude", [])
    before = leaky.snapshot()
    assert command("amend", leaky.plan, "--reason", "One more feature.").exit_code == 2
    assert command("run", leaky.plan, "--deviate", "One more feature.").exit_code == 2
    assert leaky.snapshot() == before
    leaky.set("accept", {CODE: REASON})
    assert leaky.study.amend("One more feature.").version == 2


@pytest.fixture
def pending(tmp_path):
    """The plan was approved before its data came, and the data leaks."""
    bench = Bench.create(tmp_path, **SUPERVISED)
    data = bench.values()["data"]
    waiting = {key: value for key, value in data.items() if key != "file"}
    bench.set("data", waiting | {"pending": {"min_rows": 50}})
    bench.study.lock()
    bench.study.approve(by="The supervisor")
    bench.save(leaky_table())
    bench.set("data.file", "data.csv")
    assert command("bind", bench.plan).exit_code == 2
    assert not bench.lock_file(2).exists()
    return bench


def test_a_binding_may_accept_and_then_needs_approval_again(pending):
    pending.set("accept", {CODE: REASON})
    bound = pending.study.bind()
    assert (bound.status, bound.approval) == ("confirmatory", "none")
    assert [(each.actual, each.revision) for each in bound.deviations] == [(REASON, True)]
    assert pending.study.verify().lock == bound.lock


def test_a_blocked_binding_can_be_mended_by_an_amendment(pending):
    pending.set("data.exclude", ["screening"])
    pending.study.amend("The score is taken after the diagnosis.")
    assert pending.study.bind().status == "confirmatory"


@pytest.mark.slow
def test_check_puts_what_blocks_first_and_keeps_notes_for_a_request(leaky):
    leaky.set("slices", {"band": {"column": "a", "cuts": [1.5]}})
    brief = leaky.study.check()
    assert brief.exit_code == 2
    assert brief.text.startswith(f"blocking {CODE}")
    assert "warning slices.small" in brief.text
    assert "cost.fits" in {finding.code for finding in brief.findings}
    assert "cost.fits" not in brief.text
    assert "note cost.fits" in command("check", leaky.plan, "--notes").stdout
    leaky.set("accept", {CODE: REASON})
    assert leaky.study.check().exit_code == 0


@pytest.mark.slow
@pytest.mark.parametrize("further", [None, {"huge": HOPELESS}])
def test_an_accepted_finding_stands_beside_the_verdict_in_every_output(leaky, further):
    leaky.write(leaky.values() | {"accept": {CODE: REASON}, "hypotheses": further})
    study = leaky.study
    study.lock()
    result = study.run(jobs=1)
    packet = Study(study.packet(leaky.top / "result.packet").path)
    answers = result, study.status(), study.verify(), study.reproduce(jobs=1), packet.status()
    for answer in answers:
        [accepted] = answer.to_dict()["accepted"]
        assert (accepted["code"], accepted["reason"], accepted["blocks"]) == (CODE, REASON, True)

    def written(format, part="full"):
        return study.report(format=format, part=part).path.read_text("utf-8")

    def lines(page):
        return " ".join(" ".join(line) for line in page)

    sent = read_packet(leaky.top / "result.packet")
    first_section = "Confirmatory analysis" if not further else "Hypothesis: main"
    texts = {
        **{type(answer).__name__ + str(n): answer.text for n, answer in enumerate(answers)},
        "notebook": result._repr_html_(),
        "stored report": result.report.read_text("utf-8"),
        "the report's first screen": written("md").partition(first_section)[0],
        "the chapter's results": written("md", "chapter").rpartition("# Results")[2],
        "chapter in LaTeX": written("tex", "chapter"),
        "page": study.show().text.partition("Features")[0],
        "the page that the desk shows": lines(carried_page(sent.lock)),
        "the packet's result": lines(sent.body.result.page),
        "model card": study.fit(jobs=1).card.read_text("utf-8"),
    }
    lacking = [name for name, text in texts.items() if REASON not in " ".join(text.split())]
    assert lacking == []


@pytest.mark.slow
def test_mending_after_the_run_does_not_take_the_finding_from_its_verdict(leaky):
    leaky.set("accept", {CODE: REASON})
    leaky.study.lock()
    leaky.study.run(jobs=1)
    leaky.set("data.exclude", ["screening"])
    leaky.study.amend("It leaks after all.")
    assert [finding.reason for finding in leaky.study.status().accepted] == [REASON]
    assert leaky.study.run(jobs=1).accepted == ()


@pytest.mark.slow
def test_no_finding_stops_a_study_that_an_earlier_release_locked(tmp_path):
    plan = copy_of("pending-open/study", tmp_path)
    leaky_table().replace({"y": {"yes": "ill", "no": "well"}}).to_csv(
        plan.with_name("data.csv"), index=False
    )
    edit(plan, {"data.file": "data.csv"})
    study = Study(plan)
    [warned] = [finding for finding in study.bind().findings if finding.code == CODE]
    assert (warned.severity, warned.blocks) == ("warning", False)
    edit(plan, {"seed": 2})
    assert study.check().exit_code == 0
    assert study.amend("Another seed.").version == 3
    study.approve(by="Supervisor")
    assert study.run(jobs=1).status == "confirmatory"
