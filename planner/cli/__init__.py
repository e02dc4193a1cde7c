"""Arguments and terminal output."""

import sys

# Importing them registers their commands, in the order that a study needs them.
from planner.cli import prepare, record, examine  # isort: skip
from planner.cli.app import app
from planner.cli.output import answer_usage_error

__all__ = ["app", "examine", "main", "prepare", "record"]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # A console that lacks a character must not cost the user the result.
            stream.reconfigure(errors="backslashreplace")
    with answer_usage_error("--json" in sys.argv[1:]):
        app(prog_name="planner")
