"""The command line reads arguments, calls `Study`, and prints the result."""

import gc
import os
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
    # Otherwise pydantic searches every installed library for plugins, of which plans use none.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Typer would build all the commands, though only one runs.
    named = [
        c for c in app.registered_commands if c.callback and [c.callback.__name__] == sys.argv[1:2]
    ]
    app.registered_commands = named or app.registered_commands
    try:
        main()
    finally:
        gc.freeze()


def main() -> None:
    spell_out_what_is_lacking()
    with answer_usage_error("--json" in sys.argv[1:]):
        app(prog_name="planner")
