import runpy
import shlex

from typer.testing import CliRunner

from planner.cli import app


def unexplained(study):
    findings = study.check().findings
    unused = [f for f in findings if f.code == "plan.unused_accept"]
    return unused + [f for f in findings if f.severity != "note" and not f.reason]


def follow(commands, monkeypatch):
    """Runs the commands that an example lists, in this process."""
    monkeypatch.setenv("PLANNER_PASSPHRASE", "what the reader types")
    for program, *arguments in (shlex.split(each.replace("\\", "/")) for each in commands):
        if program == "python":
            monkeypatch.setattr("sys.argv", arguments)
            runpy.run_path(arguments[0], run_name="__main__")
        else:
            arguments += ["--jobs", "1"] * (arguments[0] == "run")
            done = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert done.exit_code == 0, done.output
