"""Systems and judges that the run calls, most of them behind the local server of the how-to."""

# ruff: noqa: F811

import json
import re
import shutil
import subprocess
import sys
import time
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml

from planner import Study
from planner.core.errors import FitError, InputError, PlanError, RecordError
from tests.chat_server import KEY, server, sums  # noqa: F401
from tests.support import ROOT, SHARED

GUIDE = (ROOT / "docs" / "how-to" / "language-model.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r'^```\w+ title="(.*?)"\n(.*?)^```', GUIDE, re.DOTALL | re.MULTILINE))
ITEMS = 40
ODD = sum(n % 2 for n in range(ITEMS))
JUDGE = """\
from pathlib import Path
from chat import ask

def rate(item, output):
    right = ask(Path("rubric.txt").read_text() + f"{output}? " + item["question"], 0)
    return float(right == output) if right else None
"""


@pytest.fixture
def study(tmp_path, monkeypatch, server):
    """This is the how-to's study, with every item a test item."""
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text.replace("TIMEOUT = 60", "TIMEOUT = 2"), encoding="utf-8")
    Path("items.jsonl").write_text(sums(ITEMS))
    edit(splits={"development": None})
    return Study("plan.yaml")


def edit(**sections):
    plan = yaml.safe_load(Path("plan.yaml").read_text())
    for name, keys in sections.items():
        section = plan["baselines"]["strong"] if name == "strong" else plan.setdefault(name, {})
        section.update(keys)
        for key in [key for key in keys if keys[key] is None]:
            del section[key]
    Path("plan.yaml").write_text(yaml.safe_dump(plan))


def asks_plainly(number):
    return lambda prompt: "alone" in prompt and f"is {number} +" in prompt


def means(result):
    return [result.models[key].mean for key in ("candidate", "strong")]


def stored_bytes():
    files = [*Path("runs").rglob("*"), *Path().glob("*.lock.yaml")]
    return b"".join(path.read_bytes() for path in files if path.is_file())


def killed(when):
    """Run the lock in a process of its own, and kill that with no warning."""
    program = "from planner import Study; Study('plan.yaml').run(jobs=1)"
    with subprocess.Popen(
        [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}; {program}"]
    ) as run:
        while not when():
            assert run.poll() is None
            time.sleep(0.01)
        run.kill()


@pytest.mark.slow
def test_passing_errors_are_retried_and_an_empty_answer_is_wrong(study, server):
    troubles = {2: 429, 4: 503, 6: "hang", 8: "drop", 10: "empty"}

    def trouble(prompt, attempt):
        met = [what for number, what in troubles.items() if asks_plainly(number)(prompt)]
        return met[0] if met and attempt == 1 else None

    server.trouble, server.seconds, seen = trouble, 0.03, []
    study.lock()
    result = study.run(progress=lambda done, total: seen.append((done, total)))
    assert result.status == "confirmatory"
    assert means(result) == pytest.approx([1, (ITEMS - ODD - 1) / ITEMS])
    assert len(server.prompts) == 2 * ITEMS + 4 and seen[-1] == (2 * ITEMS, 2 * ITEMS)
    first, second = (
        t for p, t in zip(server.prompts, server.times, strict=True) if asks_plainly(2)(p)
    )
    assert second - first >= 1  # as Retry-After asked
    assert server.most_busy in (4, 5)  # The server still counts the call that timed out.

    server.prompts.clear()
    assert means(study.run(cache=False)) == means(result)
    rescored = study.reproduce()
    assert rescored.outcome == "identical" and "stored outputs were scored again" in rescored.text
    with pytest.raises(InputError, match="--run-code"):
        study.reproduce(call_again=True)
    assert not server.prompts
    server.trouble, server.seconds = lambda prompt, attempt: None, 0
    again = study.reproduce(call_again=True, run_code=True)
    assert [(each["differing"], each["outputs"]) for each in again.differing_outputs] == [
        (0, ITEMS),
        (1, ITEMS),
    ]
    assert f"Plain: 1 of {ITEMS} outputs differ" in again.text and again.outcome == "different"


@pytest.mark.slow
def test_a_failure_keeps_all_else_and_an_amendment_pays_only_for_what_changed(study, server):
    server.trouble = lambda prompt, attempt: 400 if asks_plainly(21)(prompt) else None
    study.lock()
    with pytest.raises(FitError, match=r'(?s)item "21".*HTTPError 400.*<LLM_KEY>.*chat\.py, line'):
        study.run()
    assert KEY.encode() not in stored_bytes() and b"Refused" not in stored_bytes()

    edit(strong={"concurrency": 2})
    assert study.amend(reason="The server is slow.").status == "confirmatory"
    edit(strong={"on_failure": "wrong"})
    study.amend(reason="One item is refused.")
    result = study.run()
    assert result.status == "deviated"
    assert 'Of the 40 calls of "Plain", 1 failed' in " ".join(result.text.split())
    assert [asks_plainly(21)(p) for p, n in Counter(server.prompts).items() if n > 1] == [True]

    server.prompts.clear()
    Path("examples.txt").write_text("Be brief. ")
    assert means(study.run(deviate="A shorter prompt."))[0] == pytest.approx(1 - ODD / ITEMS)
    assert len(server.prompts) == ITEMS and all("Be brief" in each for each in server.prompts)
    study.verify()


@pytest.mark.slow
def test_a_system_that_never_works_is_mended_for_free(study, server, monkeypatch):
    edit(
        strong={"files": None, "on_failure": "wrong"},
        candidate={"files": ["examples.txt", "plain.txt"]},
    )
    study.lock()
    # Listed under another system, the prompt could change with no new calls of this one.
    with pytest.raises(FitError, match="sees only the files"):
        study.run()
    edit(strong={"files": ["plain.txt"]})
    study.amend(reason="Its prompt was not listed.")
    monkeypatch.delenv("LLM_KEY")
    with pytest.raises(FitError, match=r"'LLM_KEY' is not set in the environment \(chat\.py, "):
        study.run()
    monkeypatch.setenv("LLM_KEY", "an-expired-key-0123456789")
    with pytest.raises(FitError, match="401"):
        study.run()
    monkeypatch.setenv("LLM_KEY", KEY)
    assert study.run().status == "confirmatory"


@pytest.mark.slow
def test_a_killed_run_repeats_only_the_calls_in_flight(study, server, tmp_path):
    study.lock()
    server.seconds, early = 0.05, []
    log = Path("runs/plan/run-1/calls.open.jsonl")

    def halfway():
        if len(server.prompts) > 12 and not early:
            early.append(log.read_bytes())
        return len(server.prompts) >= ITEMS + 10

    killed(halfway)
    server.seconds, whole = 0, log.read_bytes()
    lines = whole.splitlines(keepends=True)
    edited = whole.replace(b'"output": "8"', b'"output": "9"')
    for changed in (None, edited, b"".join(lines[:-5]), b"".join(lines[:5] + lines[6:]), *early):
        log.unlink(missing_ok=True)
        if changed:
            log.write_bytes(changed)
        with pytest.raises(RecordError, match="second chance"):
            study.run()
    shutil.copytree("runs", "kept")

    log.write_bytes(whole)
    result = study.run()
    assert result.status == "confirmatory" and not result.deviations
    assert means(result) == pytest.approx([1, 1 - ODD / ITEMS])
    assert len(set(server.prompts)) == 2 * ITEMS and len(server.prompts) <= 2 * ITEMS + 4
    assert study.verify().status == "confirmatory"

    shutil.rmtree("runs")
    shutil.copytree("kept", "runs")
    log.unlink()
    result = study.run(deviate="The disk failed.")
    assert result.status == "deviated" and "calls.run_1" in [d.field for d in result.deviations]


@pytest.mark.slow
def test_starting_afresh_after_a_stop_is_noticed(study, server):
    server.trouble = lambda prompt, n: 400 if asks_plainly(21)(prompt) and n == 1 else None
    study.lock()
    with pytest.raises(FitError):
        study.run()
    Path("runs/plan/run-1/calls.jsonl").unlink()
    with pytest.raises(RecordError, match="second chance"):
        study.run()
    shutil.rmtree("runs")
    Path("plan.v1.lock.yaml").unlink()
    study.lock()
    result = study.run()
    assert result.status == "deviated" and "had already made calls" in " ".join(
        result.status_reasons
    )


@pytest.mark.slow
@pytest.mark.parametrize(("folder", "status"), [("other", "confirmatory"), ("own", "deviated")])
def test_a_further_baseline_gives_no_system_a_second_chance(study, server, folder, status):
    for name in ("own", "other"):
        Path(name).mkdir()
    Path("own/notes.txt").write_text("Its notes.")
    edit(candidate={"files": ["examples.txt", "own"]})
    server.trouble = lambda prompt, n: 400 if asks_plainly(21)(prompt) and n == 1 else None
    study.lock()
    with pytest.raises(FitError):
        study.run()
    Path(folder, "new.txt").write_text("A further file.")
    third = {"call": "chat.py:plain", "files": ["plain.txt", f"{folder}/new.txt"]}
    edit(baselines={"others": [third]})
    assert study.run(deviate="One more baseline.").status == status
    times = 1 if status == "confirmatory" else 2
    assert sum("like this" in prompt for prompt in server.prompts) == times * ITEMS


@pytest.mark.slow
def test_a_judge_is_locked_stored_and_resumed(study, server):
    Path("judge.py").write_text(JUDGE)
    Path("rubric.txt").write_text("Judge like this. ")
    own = {"primary": "own", "code": "judge.py:rate", "name": "Rating", "higher_is_better": True}
    edit(metric=own | {"files": ["rubric.txt"]})
    with pytest.raises(PlanError, match=r"metric\.judge: true"):
        study.lock()
    edit(metric={"judge": True, "concurrency": 2})
    study.lock()

    def trouble(prompt, attempt):
        return "empty" if "Judge" in prompt and "is 22 +" in prompt and attempt == 1 else None

    server.trouble = trouble
    with pytest.raises(FitError, match=r"(?s)The judge.*returned None"):
        study.run()
    result = study.run()
    assert result.status == "confirmatory" and means(result) == pytest.approx([1, 1 - ODD / ITEMS])
    # Equal outputs are rated once, and one rating failed.
    assert len(server.prompts) == 2 * ITEMS + ITEMS + ODD + 1

    server.prompts.clear()
    server.trouble = lambda prompt, attempt: None
    study.bundle("study.zip")
    assert Study("study.zip").reproduce().outcome == "identical" and not server.prompts
    study.bundle("bare.zip", data=False)
    assert not [name for name in zipfile.ZipFile("bare.zip").namelist() if "calls" in name]
    Path("rubric.txt").write_text("Judge anew, like this. ")
    with pytest.raises(RecordError, match=r"rubric\.txt"):
        study.run()
    assert study.run(deviate="A clearer rubric.").status == "deviated"
    assert len(server.prompts) == ITEMS + ODD and all("anew" in each for each in server.prompts)


@pytest.mark.slow
def test_a_rehearsal_counts_the_calls_and_spares_the_test_items(study, server):
    assert study.rehearse().calls == 2 * ITEMS and not server.prompts
    edit(splits={"development": 0.5}, candidate={"samples": 2})
    rehearsal = study.rehearse()
    assert rehearsal.calls == 3 * ITEMS / 2 and "will make 60 calls" in rehearsal.text
    assert len(server.prompts) == 3 * 10
    assert re.search(r'Reference: ("\d+")\n.*Examples: \1', rehearsal.text, re.DOTALL)
    study.explore()
    tried = set(server.prompts)
    assert len(server.prompts) == 3 * ITEMS / 2  # The rehearsal's answers were used again.
    server.prompts.clear()
    study.lock()
    assert study.run().status == "confirmatory"
    assert len(server.prompts) == rehearsal.calls and not tried & set(server.prompts)


@pytest.mark.slow
def test_hypotheses_that_share_their_systems_count_each_item_and_call_once(study, server):
    words = {"question": "By words?", "metric": {"primary": "wer", "why": "A test."}}
    edit(splits={"development": 0.25}, hypotheses={"words": words})
    rehearsal = study.rehearse()
    assert rehearsal.calls == 60 and "ran on 10 development items" in rehearsal.text
    study.lock()
    server.prompts.clear()
    told = []
    study.run(progress=lambda done, total: told.append((done, total)))
    assert told[-1] == (60, 60) and len(server.prompts) == 60


@pytest.mark.slow
@pytest.mark.parametrize(
    "cut", ["table.n.median()", "median(table.n)", "sorted(table.n)[len(table) // 2 - 1]"]
)
def test_code_that_cuts_at_a_median_gets_all_rows_whatever_it_imports(tmp_path, monkeypatch, cut):
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(f"""\
import time
{"from numpy import median" if cut.startswith("median") else ""}

class Upper:
    def predict(self, table):
        return (table.n > {cut}).astype(int)

def build():
    return Upper()
""")
    rows = "".join(f"{n},{'yes' if n >= 100 else 'no'},no\n" for n in range(200))
    Path("d.csv").write_text("n,y,old\n" + rows.replace("no\n", "yes\n", 1))
    plan = {
        "question": "Does the median part the classes?",
        "seed": 1,
        "data": {"file": "d.csv", "task": "classification", "target": "y", "positive": "yes"},
        "splits": {"scheme": "all_test"},
        "metric": {"primary": "accuracy", "why": "The classes are balanced."},
        "candidate": {"code": "model.py:build"},
        "baselines": {"trivial": "most_frequent", "strong": {"column": "old"}},
        "success": {"min_gain": 0},
    }
    Path("plan.yaml").write_text(yaml.safe_dump(plan))
    study = Study("plan.yaml")
    if blocks := {each.code: "A test." for each in study.check().findings if each.blocks}:
        edit(accept=blocks)
    study.lock()
    assert study.run(jobs=1).models["candidate"].mean == 1


@pytest.mark.slow
def test_no_system_sees_the_reference_and_no_key_is_stored(study):
    Path("chat.py").write_text(f"KEY = '{KEY}'\nwith_examples = plain = str\n")
    with pytest.raises(PlanError, match=r"Line 1 of chat\.py holds a key") as refusal:
        study.lock()
    assert KEY not in str(refusal.value)
    source = "import os\nwith_examples = plain = lambda item: f'{sorted(item)} {os.environ[K]}'\n"
    Path("chat.py").write_text(source + "K = 'LLM_KEY'\n")
    study.lock()
    study.run()
    lines = Path("runs/plan/run-1/outputs.jsonl").read_text().splitlines()
    assert {json.loads(line)["output"] for line in lines} == {"['id', 'question'] <LLM_KEY>"}
    assert KEY.encode() not in stored_bytes()


@pytest.mark.slow
def test_code_that_is_not_trained_goes_on_after_a_kill(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASKED", str(asked := tmp_path / "asked.txt"))
    asked.touch()
    Path("model.py").write_text("""\
import os, time

class Parity:
    def __init__(self, slips):
        self.slips = slips

    def predict(self, table):
        with open(os.environ["ASKED"], "a") as file:
            file.writelines(f"{self.slips} {n}\\n" for n in table.n)
        time.sleep(0.005)
        return [int(n % 2 or n % self.slips == 0) for n in table.n]

def good():
    return Parity(10)

def poor():
    return Parity(4)
""")
    rows = np.arange(600)
    Path("d.csv").write_text("n,y\n" + "".join(f"{n},{'yes' if n % 2 else 'no'}\n" for n in rows))
    plan = {
        "question": "Does it slip less often?",
        "seed": 1,
        "data": {"file": "d.csv", "task": "classification", "target": "y", "positive": "yes"},
        "splits": {"scheme": "all_test"},
        "metric": {"primary": "accuracy", "why": "The classes are balanced."},
        "candidate": {"code": "model.py:good"},
        "baselines": {"trivial": "most_frequent", "strong": {"code": "model.py:poor"}},
        "success": {"min_gain": 0.01},
    }
    Path("plan.yaml").write_text(yaml.safe_dump(plan))
    (study := Study("plan.yaml")).lock()
    killed(lambda: asked.read_text().count("\n") >= 744)
    result = study.run(jobs=1)
    assert result.status == "confirmatory"
    assert means(result) == pytest.approx([np.mean(rows % 10 != 0), np.mean(rows % 4 != 0)])
    calls = asked.read_text().splitlines()
    assert len(set(calls)) == 1200 and len(calls) <= 1206
    assert study.reproduce(run_code=True, jobs=1).outcome == "identical"
    assert asked.read_text().count("\n") == len(calls) + 1200


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")
def test_three_samples_for_each_item_give_the_expected_numbers(tmp_path):
    for file in (SHARED / "next" / "calls").glob("*.*"):
        shutil.copyfile(file, tmp_path / file.name)
    expected = json.loads((tmp_path / "expected.json").read_bytes())
    (study := Study(tmp_path / "plan.yaml")).lock()
    result = study.run().to_dict()
    assert result["status"] == "confirmatory"
    for model, scores in expected["models"].items():
        assert result["models"][model]["folds"] == pytest.approx(scores["folds"], rel=1e-9)
    for key, value in expected["comparison"].items():
        assert result["comparison"][key] == pytest.approx(value, rel=1e-9)
