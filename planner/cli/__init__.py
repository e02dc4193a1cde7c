"""The command line reads arguments, calls `Study`, and prints the result."""

import gc
import sys

# Importing them registers their commands, in the order that a study needs them.
from planner.cli import prepare, record, exchange, examine, use  # isort: skip
from planner.cli.app import app
from planner.cli.output import answer_usage_error, spell_out_what_is_lacking

__all__ = ["app", "examine", "exchange", "main", "prepare", "record", "start", "use"]


def start() -> None:
    """The `planner` program starts here."""
    # Importing the numerical libraries makes objects that last. Walking them again and again,
    # and once more at exit, would take a second of every command.
    gc.set_threshold(250_000)
    try:
        main()
    finally:
        gc.freeze()


def main() -> None:
    spell_out_what_is_lacking()
    with answer_usage_error("--json" in sys.argv[1:]):
        app(prog_name="planner")
