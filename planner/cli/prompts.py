"""The terminal asks before somebody else's code runs, and for the passphrase of a key."""

import getpass
import os
import sys
from collections.abc import Sequence

import typer

from planner.cli.output import say
from planner.core.errors import InputError


def ask_to_run(files: Sequence[str]) -> bool:
    if not sys.stdin.isatty():
        return False
    say("\n  ".join(["This runs the student's own code, with your rights:", *files]), sys.stderr)
    return typer.confirm("Run it?", default=False, err=True)


def ask_to_load(files: Sequence[str]) -> bool:
    if not sys.stdin.isatty():
        return False
    opening = "You did not fit this model here. Loading it runs its code, with your rights:"
    say("\n  ".join([opening, *files]), sys.stderr)
    return typer.confirm("Run it?", default=False, err=True)


def ask_passphrase() -> str | None:
    if (given := os.environ.get("PLANNER_PASSPHRASE")) is not None or not sys.stdin.isatty():
        return given
    return getpass.getpass("Passphrase: ")


def new_passphrase() -> str:
    if given := os.environ.get("PLANNER_PASSPHRASE"):
        return given
    typed = getpass.getpass("Passphrase: ") if sys.stdin.isatty() else ""
    if not typed:
        raise InputError(
            "No key was made, because without a passphrase anybody who gets the file can sign as "
            "you.\nType one in a terminal, set PLANNER_PASSPHRASE, or add --no-passphrase."
        )
    if typed != getpass.getpass("Again: "):
        raise InputError("The two passphrases differ, so no key was made.")
    return typed
