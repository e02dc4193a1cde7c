import re

from typer.main import get_command
from typer.testing import CliRunner

from planner.cli import app


def listed(text):
    return re.findall(r"^  ([a-z]+)  +[A-Z]", text, re.MULTILINE)


def test_help_has_the_four_steps_and_status_on_one_screen():
    shown = CliRunner().invoke(app, ["--help"], terminal_width=80).output
    assert listed(shown) == ["init", "check", "lock", "run", "status"]
    assert len(shown.splitlines()) <= 23
    assert "--commands" in shown and "planner demo" in shown


def test_every_command_is_one_step_away():
    shown = CliRunner().invoke(app, ["--commands"]).output
    assert sorted(listed(shown)) == sorted(get_command(app).commands)


def test_status_alone_names_the_next_step(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Next: Start one: planner init" in CliRunner().invoke(app, ["status"]).output
    CliRunner().invoke(app, ["init", "--like", "holdout"])
    step = CliRunner().invoke(app, ["status"]).output.splitlines()[-1]
    followed = CliRunner().invoke(app, step.partition("planner ")[2].split())
    assert "Next: Check it: planner check" in followed.output
