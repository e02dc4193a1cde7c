import os
import subprocess
import sys

import jsonschema
import pytest
from typer.main import get_command

from planner.cli import app
from planner.plan import yaml_text
from tests.study.studies import OWN_CODE, SUPERVISED, Bench, replace_in
from tests.support import ROOT

RUN_KEYS = {"lock", "verdict", "status", "approval", "metric", "rows", "models", "comparison"}
RUN_KEYS |= {"clauses", "slices", "deviations", "report"}


def commands(top):
    plan = top / "plans" / "study.yaml"
    return [
        ("init", top / "plans" / "data.csv", "--target", "y", "--out", top / "new.yaml"),
        ("check", plan),
        ("explore", plan),
        ("explore", plan, "--rehearse"),
        ("lock", plan),
        ("show", plan),
        ("show", plan, "--format", "html"),
        ("approve", plan, "--request-changes", "Say more."),
        ("keygen", top / "key", "--no-passphrase"),
        ("approve", plan, "--key", top / "key"),
        ("folds", plan),
        ("run", plan, "--jobs", "1"),
        ("declare", plan, "A typo", "--reason", "Haste", "--minor"),
        ("status", plan),
        ("status", top),
        ("log", plan),
        ("errors", plan),
        ("report", plan, "--format", "md"),
        ("bundle", plan, "--out", top / "study.zip"),
        ("verify", top / "study.zip", "--trust", top / "key.pub"),
        ("reproduce", top / "study.zip"),
    ]


@pytest.fixture
def top(tmp_path):
    return Bench.create(tmp_path, **SUPERVISED, splits={"folds": 3, "development": 0.3}).top


@pytest.mark.slow
def test_every_command_ends_by_saying_what_to_do_next(planner, top):
    for command in commands(top):
        answer = planner(*command)
        assert (answer.code, "\nNext: " in answer.out) == (0, True), (command, answer.err)


@pytest.mark.slow
def test_every_command_gives_one_json_object_with_the_fixed_keys(planner, top):
    answers = {}
    for command in commands(top):
        answer = planner(*command, "--json")
        assert answer.code == 0, (command, answer.err)
        answers.setdefault(command[0], answer.json)
    assert answers["lock"]["lock"].startswith("sha256:")
    assert all({"code", "severity", "message"} <= set(f) for f in answers["check"]["findings"])
    assert answers["verify"]["approval"] == "trusted"
    assert answers["verify"]["head"] == answers["log"]["head"]
    for name in ("run", "explore", "reproduce"):
        assert answers[name].keys() >= RUN_KEYS
        assert answers[name]["models"]["strong"].keys() >= {"mean", "std", "folds"}
        assert answers[name]["comparison"].keys() >= {"test", "gain", "interval", "p"}


def test_every_command_takes_json():
    for name, command in get_command(app).commands.items():
        assert any("--json" in parameter.opts for parameter in command.params), name


def locked(bench):
    bench.study.lock()


def edited_lock(bench):
    locked(bench)
    replace_in(bench.lock_file(), "seed: 1", "seed: 2")


def edited_draft(bench):
    locked(bench)
    bench.set("seed", 2)


def lost_data(bench):
    locked(bench)
    bench.data.unlink()


def broken_draft(bench):
    locked(bench)
    bench.plan.write_text("question: [")


@pytest.mark.parametrize(
    ("prepare", "command", "code", "said"),
    [
        (lambda b: b.plan.unlink(), ["lock"], 2, "no plan at"),
        (lambda b: b.plan.unlink(), ["run"], 2, "no plan at"),
        (lambda b: b.plan.write_text("question: ["), ["lock"], 2, "not valid YAML"),
        (lambda b: b.data.unlink(), ["lock"], 2, "data.csv"),
        (lambda b: b.set("data.target", "why"), ["lock"], 2, "why"),
        (lambda b: b.set("data.positive", "spam"), ["lock"], 2, "spam"),
        (lambda b: None, ["run"], 2, "not locked yet"),
        (lambda b: None, ["explore"], 2, "development"),
        (locked, ["report"], 2, "No run has finished"),
        (locked, ["amend", "--reason", " "], 2, "reason is empty"),
        (locked, ["approve"], 2, "--by NAME"),
        (locked, ["approve", "--signature", "absent.sig"], 2, "absent.sig"),
        (locked, ["run", "--jobs", "0"], 2, "--jobs is 0"),
        (locked, ["run", "--colour"], 2, "--colour"),
        (locked, ["show", "--format", "pfd"], 2, 'Did you mean "pdf"'),
        (locked, ["verify", "--head", "0" * 64], 1, "never had the head"),
        (lost_data, ["run"], 2, "data.csv"),
        (broken_draft, ["run"], 2, "not valid YAML"),
        (edited_draft, ["run"], 1, "seed: planned 1, actual 2 (major)"),
        (edited_lock, ["run"], 1, "v1.lock.yaml was edited"),
        (edited_lock, ["verify"], 1, "v1.lock.yaml was edited"),
    ],
)
def test_a_mistake_gets_its_exit_code_and_cause_and_changes_nothing(
    planner, bench, prepare, command, code, said
):
    prepare(bench)
    before = bench.snapshot()
    answer = planner(command[0], bench.plan, *command[1:], "--json")
    assert (answer.code, answer.json["exit_code"]) == (code, code)
    assert said in answer.err
    assert bench.snapshot() == before


def test_check_exits_with_2_and_lists_its_findings(planner, bench):
    bench.set("data.positive", "yess")
    answer = planner("check", bench.plan, "--json")
    assert (answer.code, answer.json["findings"][0]["severity"]) == (2, "error")


@pytest.mark.slow
def test_what_a_students_code_prints_stays_out_of_the_json(planner, tmp_path):
    bench = Bench.create(tmp_path, **OWN_CODE)
    bench.code.write_text(bench.code.read_text() + "\nprint('hello')\n")
    bench.study.lock()
    assert planner("run", bench.plan, "--json").json["status"] == "confirmatory"


def test_users_text_stays_text_in_the_terminal(planner, bench):
    edited_draft(bench)
    planner("amend", bench.plan, "--reason", "[/data] [alpha] \x1b[2J gone")
    assert "[/data] [alpha] \ufffd[2J gone" in planner("log", bench.plan).out


def test_the_schema_accepts_every_example_and_refuses_a_misspelt_key(planner):
    validator = jsonschema.Draft202012Validator(planner("schema").json)
    for plan in (ROOT / "plans").glob("*.yaml"):
        values = yaml_text.load(plan.read_bytes(), plan.name).value
        validator.validate(values)
        assert not validator.is_valid(values | {"sead": 1})
        assert not validator.is_valid(values | {"seed": -1})


def test_help_imports_no_heavy_library():
    heavy = "{'numpy', 'pandas', 'pydantic', 'sklearn', 'matplotlib'} & set(sys.modules)"
    script = f"import sys, planner.cli; sys.exit(', '.join({heavy}) or None)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("library", ["sklearn", "pandas"])
def test_log_imports_no_data_library(bench, library):
    bench.study.lock()
    log = "planner.Study(sys.argv[1]).log()"
    script = f"import sys, planner; {log}; sys.exit({library!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", script, bench.plan], check=True)


@pytest.mark.slow
def test_status_does_not_import_scikit_learn(bench):
    bench.study.lock()
    status = "planner.Study(sys.argv[1]).status()"
    script = f"import sys, planner; {status}; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, bench.plan], check=True)


def test_shell_completion():
    asked = {"_PLANNER_COMPLETE": "complete_bash", "COMP_WORDS": "planner re", "COMP_CWORD": "1"}
    command = [sys.executable, "-m", "planner"]
    done = subprocess.run(command, env=os.environ | asked, capture_output=True, text=True)
    assert sorted(done.stdout.split()) == ["release", "report", "reproduce"]
