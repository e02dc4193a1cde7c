"""A supervisor in a terminal is shown all that they sign, and nothing that they type is lost."""

import json
import shutil

import pytest

from planner import InputError, RecordError, Study
from planner.record.exchanged import ChangesStatement
from planner.record.signatures import END, load_private_key
from planner.record.statements import sign_statement
from tests.study.sealed import Keeper, request
from tests.study.studies import OWN_CODE, SUPERVISED, Bench, replace_in, table
from tests.support import ROOT

FIXTURES = ROOT / "tests/fixtures"
PROMPT = "Say whether this review is kind.\n\n    {review}\n"


@pytest.fixture
def mail(tmp_path):
    (tmp_path / "mail").mkdir()
    return tmp_path / "mail"


@pytest.fixture
def bench(tmp_path):
    bench = Bench.create(tmp_path / "thesis", success={"min_gain": 0.1}, **SUPERVISED)
    bench.study.lock()
    return bench


def sent(bench, path):
    return Study(bench.study.packet(path).path)


def flat(text):
    return " ".join(text.split())


def changes(study):
    return flat(study.show().text.partition("Every change")[2].partition("Packet of")[0])


def cut_the_gain_unseen(bench, **approval):
    """Version 2 cuts the gain and gets `approval`, and version 3 looks harmless."""
    bench.set("success.min_gain", 0.001)
    bench.study.amend("Easier.")
    bench.study.approve(**approval)
    bench.set("seed", 2)
    bench.study.amend("Another seed.")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["on paper", "with another key", "with no signature at all"])
def test_a_change_that_the_student_approved_is_shown(bench, mail, key, how):
    if how != "with no signature at all":
        bench.study.approve(key=key)
    if how == "with another key":
        cut_the_gain_unseen(
            bench,
            key=Study.keygen(mail / "own", passphrase="long enough").path,
            passphrase="long enough",
        )
    else:
        cut_the_gain_unseen(bench, by="The supervisor")
    packet = sent(bench, mail / "3.packet")
    for shown in (changes(packet), changes(bench.study)):
        assert "Reason Easier. Field Before After success.min_gain 0.1 0.001" in shown
        assert "Reason Another seed. Field Before After seed 1 2" in shown
    assert "Easier." in packet.show(out=mail / "plan.md").path.read_text().partition("Every ch")[2]


@pytest.mark.slow
def test_what_was_signed_is_not_shown_again(bench, mail, key):
    bench.study.approve(key=key)
    cut_the_gain_unseen(bench, key=key)
    shown = changes(sent(bench, mail / "3.packet"))
    assert "compared with version 2" in shown and "min_gain" not in shown


@pytest.mark.slow
def test_changes_of_the_data_are_shown_with_their_values(bench, mail):
    frame = table().head(68)
    bench.save(frame)
    bench.study.amend("Outliers.")
    bench.save(frame.assign(b=frame.b.clip(-1, 1)))
    bench.study.amend("Clipped.")
    bench.set("data.only", {"site": ["north"]})
    bench.study.amend("One site.")
    shown = changes(sent(bench, mail / "4.packet"))
    assert "Outliers. Field Before After data.rows 90 68" in shown
    assert "no: {no}, yes: {yes}".format(**frame.y.value_counts()) in shown
    assert "data.values as locked changed in b" in shown
    assert f"data.rows 68 {sum(frame.site == 'north')}" in shown


def with_files(top, files, by_code=False):
    """A locked study whose candidate lists `files`, which map a name to its bytes."""
    frame = table()
    frame["answer"] = frame.y
    frame["review"] = [f"Review {n} says that the kettle was fine." for n in frame.index]
    candidate = OWN_CODE["candidate"] if by_code else {"column": "answer"}
    data = {"file": "data.csv", "task": "classification", "target": "y", "positive": "yes"}
    bench = Bench.create(
        top, candidate=candidate | {"files": list(files)}, data=data | {"features": ["a", "b"]}
    )
    frame.loc[::4, "answer"] = "no"
    bench.save(frame)
    for name, content in files.items():
        bench.data.with_name(name).write_bytes(content)
    bench.study.lock()
    return bench


def test_prompts_travel_however_they_were_saved(tmp_path, mail):
    text = PROMPT.replace("kind", "naïve").replace("\n", "\r\n")
    encodings = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
    bench = with_files(tmp_path, {f"{name}.txt": text.encode(name) for name in encodings})
    made = bench.study.packet(mail / "p.packet")
    assert (len(made.prompts), made.unseen) == (4, ())
    shown = Study(made.path).show().text
    assert shown.count("| Say whether this review is naïve.\n|\n|     {review}") == 4
    assert "Unseen" not in shown


def test_a_changed_prompt_is_shown_line_by_line(tmp_path, mail):
    bench = with_files(tmp_path, {"ask.txt": PROMPT.encode()})
    replace_in(bench.data.with_name("ask.txt"), "kind", "fair\x1b[2J")
    bench.study.amend("Clearer.")
    shown = sent(bench, mail / "p.packet").show().text
    assert "-Say whether this review is kind.\n+Say whether this review is fair[2J." in shown


@pytest.mark.slow
def test_a_file_that_may_hold_rows_is_named_at_the_top_as_unseen(tmp_path, mail, key):
    a, b = table().loc[7, ["a", "b"]]
    withheld = {
        "lookup.csv": b"patient,secret\n1,MARKED\n",
        "prompt-ids.txt": b"MARKED-1\nMARKED-2\n",
        "prompt-table.txt": b"name,note\nMARKED,was seen at home\n",
        "notes.txt": b"MARKED was seen at home on Monday.\n",
        "prompt-text.txt": b"MARKED Review 12 says that the kettle\nwas fine. -> yes\n{review}",
        "prompt-row.txt": f"MARKED a is {a} and b is {b}: yes\n{{row}}".encode(),
    }
    bench = with_files(tmp_path, withheld | {"ask.txt": PROMPT.encode()}, by_code=True)
    made = bench.study.packet(mail / "p.packet")
    assert (made.prompts, set(made.unseen)) == (("ask.txt",), set(withheld))
    assert "MARKED" not in made.path.read_text()
    top = Study(made.path).show().text.partition("Fingerprint")[0]
    told = Study(made.path).approve(key=key).text
    assert all(name in top and name in told and name in made.text for name in withheld)
    assert "Unseen files" in top and "ask.txt" not in top
    alone = Study(shutil.copy(bench.lock_file(), mail)).show().text.partition("Fingerprint")[0]
    assert "ask.txt" in alone and "models.py" in alone


def test_a_prompt_that_quotes_a_left_out_row_stays_out(tmp_path, mail):
    row = table().query("site == 'south'").index[0]
    quoting = f"Review {row} says that the kettle was fine. -> yes\n{PROMPT}"
    bench = with_files(tmp_path, {"ask.txt": PROMPT.encode(), "few-shot.txt": quoting.encode()})
    bench.set("data.only", {"site": ["north"]})
    bench.study.amend("The others withdrew.")
    made = bench.study.packet(mail / "p.packet")
    assert (made.prompts, made.unseen) == (("ask.txt",), ("few-shot.txt",))
    bench.data.unlink()
    assert bench.study.packet(mail / "p.packet").prompts == ()


@pytest.mark.slow
def test_a_replaced_packet_says_so_and_is_not_signed(bench, mail, key):
    first = sent(bench, mail / "1.packet")
    approval = first.approve(key=key).signature
    asked = first.request_changes("Fewer folds.", key=key).signature
    cut_the_gain_unseen(bench, key=key)
    bench.study.approve(key=key)
    bench.set("seed", 3)
    bench.study.amend("A third seed.")
    sent(bench, mail / "4.packet")  # Its locks start at version 3.

    shown = first.show()
    assert "4.packet replaces it" in flat(shown.text.partition("Fingerprint")[0])
    assert "4.packet" in shown.next_step and first.status().stage == "replaced"
    with pytest.raises(InputError, match=r"replaced by .*4\.packet"):
        first.approve(key=key)
    with pytest.raises(InputError, match=r"replaced by .*4\.packet"):
        first.request_changes("More.", key=key)
    assert "A later version exists" in Study(bench.lock_file()).show().text
    with pytest.raises(RecordError, match=r"(?s)lock v1, which has been replaced by v4.*packet"):
        bench.study.approve(signature=approval)
    with pytest.raises(InputError, match=r"Fewer folds.*replaced by v4"):
        bench.study.approve(signature=asked)


def test_an_approval_carries_its_name_and_comment(bench, mail, key):
    packet = sent(bench, mail / "1.packet")
    signature = packet.approve(key=key, by="Second reader", comment="Mind the folds.").signature
    text = signature.read_bytes()
    with pytest.raises(InputError, match="own words"):
        bench.study.approve(signature=signature, comment="All is well.")
    with pytest.raises(InputError, match="no evidence"):
        packet.approve(key=key, evidence=signature)
    for spoiled in (text.replace(b"Mind", b"Love"), text[:-40]):
        (mail / "spoiled.sig").write_bytes(spoiled)
        with pytest.raises(RecordError, match="cut short or edited"):
            bench.study.approve(signature=mail / "spoiled.sig")
    (mail / "spoiled.sig").write_bytes(text.partition(END)[2])
    with pytest.raises(InputError, match="lacks the first part"):
        bench.study.approve(signature=mail / "spoiled.sig")

    signature.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert "Comment: Mind the folds." in bench.study.approve(signature=signature).text
    logged = bench.study.log().events[-1].summary
    assert "given by Second reader, signed" in logged and logged.endswith("Mind the folds.")
    assert bench.study.verify(trust=f"{key}.pub").approval == "trusted"


@pytest.mark.slow
def test_a_comment_on_a_result_leaves_the_approval_alone(bench, mail, key):
    bench.study.approve(key=key)
    bench.study.run(jobs=1)
    answer = sent(bench, mail / "r.packet").request_changes("Shorten it.", key=key)
    assert "The approval of the plan stays" in answer.text
    older = ChangesStatement(format=2, lock=answer.lock, by="", comment="From an older desk.")
    (mail / "older.sig").write_bytes(sign_statement(older, load_private_key(key, None)))
    for entered in (
        bench.study.approve(signature=answer.signature),
        bench.study.approve(signature=mail / "older.sig"),
        bench.study.request_changes("On paper."),
        bench.study.request_changes("In the folder.", key=key),
    ):
        assert entered.approval == "signed" and "commented on run 1" in entered.text
        assert "amend" not in entered.next_step
    verified = bench.study.verify(trust=f"{key}.pub")
    assert (verified.approval, verified.status) == ("trusted", "confirmatory")
    assert bench.study.packet(mail / "r.packet").awaits == ("acknowledgement",)

    late = Study(mail / "r.packet").request_changes("One more thing.", key=key).signature
    bench.set("seed", 2)
    bench.study.amend("Another seed.")
    assert "One more thing." in bench.study.approve(signature=late).text
    assert "amend" in bench.study.request_changes("No, keep the seed.").next_step
    bench.study.verify()


def test_a_dropped_row_does_not_hide_other_changes(bench, mail, key):
    bench.study.approve(key=key)
    frame = table().iloc[:-1]
    bench.save(frame.assign(c=frame.c + (frame.y == "yes")))
    bench.set("data.categorical", ["c"])
    amended = flat(bench.study.amend("Dropped one duplicate row").text)
    assert "the other rows may have changed too" in amended
    shown = changes(sent(bench, mail / "2.packet"))
    assert "data.values" in shown and "may have changed too" in shown
    assert "data.column_types.c number category" in shown.replace("Before ", "").replace(
        "After ", ""
    )


def shown_everywhere(bench, words):
    bench.study.report()
    report = next(bench.data.parents[1].rglob("report.html")).read_text()
    texts = bench.study.status().text, bench.study.verify().text, report
    return all(words in flat(text) for text in texts)


@pytest.mark.slow
def test_a_recorded_approval_can_be_contested_after_the_run(bench, mail, key):
    bench.study.approve(key=key)
    bench.set("success.min_gain", 0.001)
    bench.study.amend("Easier.")
    bench.study.approve(by="The supervisor")
    bench.study.run(jobs=1)
    assert bench.study.packet(mail / "2.packet").awaits == ("approval", "acknowledgement")
    asked = Study(mail / "2.packet").request_changes("I never approved this cut", key=key)
    entered = bench.study.approve(signature=asked.signature)
    assert entered.approval == "none" and "withdraws the approval" in entered.text
    assert shown_everywhere(bench, "I never approved this cut")

    bench.set("metric.why", "The classes are about even.")
    bench.study.amend("Wording.")
    bench.study.approve(by="The supervisor")
    assert "I never approved this cut" in flat(bench.study.status().text)
    assert bench.study.request_changes("Still no.", key=key).approval == "none"


@pytest.mark.slow
def test_a_signed_comment_stands_beside_an_approval_on_paper(bench, mail, key):
    bench.study.approve(by="The supervisor")
    bench.study.run(jobs=1)
    asked = sent(bench, mail / "r.packet").request_changes("Shorten it.", key=key)
    assert "shown beside it" in asked.text
    bench.study.approve(signature=asked.signature)
    verified = bench.study.verify()
    assert (verified.approval, verified.status) == ("recorded", "confirmatory")
    assert shown_everywhere(bench, "and no approval since: Shorten it.")
    bench.study.approve(key=key)
    assert "no approval since" not in flat(bench.study.status().text)


@pytest.mark.slow
def test_a_request_after_a_minor_amendment_is_a_comment_on_the_result(bench, mail, key):
    bench.study.approve(key=key)
    bench.study.run(jobs=1)
    bench.set("metric.why", "The classes are about even.")
    bench.study.amend("Wording.")
    bench.study.approve(key=key)
    packet = sent(bench, mail / "2.packet")
    for entered in (
        bench.study.request_changes("Reword the discussion.", key=key),
        bench.study.approve(signature=packet.request_changes("Cut it.", key=key).signature),
    ):
        assert entered.approval == "signed" and "commented on run 1" in entered.text
    bench.study.approve(signature=packet.approve(key=key, acknowledge=True).signature)
    assert bench.study.verify(trust=f"{key}.pub").approval == "trusted"

    bench.set("seed", 2)
    bench.study.amend("Another seed.")
    bench.study.approve(key=key)
    entered = bench.study.request_changes("Keep the seed.", key=key)
    assert entered.approval == "none" and "withdraws the approval, which was signed" in entered.text


def test_a_request_that_was_signed_before_the_result_still_withdraws(bench, mail, key):
    bench.study.approve(key=key)
    asked = sent(bench, mail / "1.packet").request_changes("Stop.", key=key)
    assert "withdraws any approval" in asked.text
    bench.study.run(jobs=1)
    assert bench.study.approve(signature=asked.signature).approval == "none"


def test_a_stored_study_whose_approval_was_withdrawn_keeps_its_status(tmp_path):
    top = shutil.copytree(FIXTURES / "packets/withdrawn", tmp_path / "copy")
    verified = Study(top / "plans/study.yaml").verify()
    assert (verified.approval, verified.status) == ("none", "confirmatory")


@pytest.mark.slow
def test_a_release_carries_its_comment_and_answers_the_latest_request(tmp_path, key):
    keeper = Keeper.sealing(tmp_path / "keeper", key)
    bench = keeper.student(tmp_path / "thesis")
    first = request(bench, "first")
    bench.set("candidate.features", ["a"])
    bench.study.amend("One feature.")
    second = request(bench, "second")
    with pytest.raises(InputError, match=r"replaced by .*second\.packet"):
        keeper.release(first)
    assert json.loads(keeper.labels.read_bytes())["releases"] == []
    result = bench.study.unseal(keeper.release(second, by="The keeper", comment="Good luck."))
    assert "Good luck." in result.text and "Good luck." in bench.study.log().text
    bench.study.verify()


@pytest.mark.parametrize("file", sorted(FIXTURES.rglob("*.packet")), ids=lambda file: file.stem)
def test_a_packet_of_an_earlier_release_opens_and_is_signed(file, mail, key):
    packet = Study(shutil.copy(file, mail))
    assert "Packet of the study study" in packet.show().text
    assert packet.approve(key=key).signature.is_file()


def test_an_earlier_packet_says_that_it_may_lack_changes():
    shown = Study(FIXTURES / "packets/recorded.packet").show().text
    assert "Earlier changes are not shown" in shown.partition("Fingerprint")[0]
    assert "-STRENGTH = 1.0\n+STRENGTH = 0.5" in shown
