"""Every script in benchmarks/ runs once at a tiny size, so that none breaks unseen."""

import os
import re
import subprocess
import sys

import pytest

from tests.study.studies import Bench
from tests.support import ROOT

TINY = {
    "--replications": 2,
    "--rounds": 1,
    "--jobs": 1,
    "--rows": 150,
    "--set-rows": 100,
    "--studies": 3,
    "--pairs": 2,
    "--copies": 1,
    "--images": 12,
    "--datasets": 1,
    "--tables": 1,
    "--seeds": 1,
}
"""A script is given each of these options that it has."""
PLAN = "PLAN"
FURTHER = {
    "bleu_speed.py": ["--rows", 20, "--resamples", 200],
    "check_scale.py": [90],
    "lock_scale.py": ["--rows", 3_000],
    "power_simulation.py": ["--only", "sources", "--metrics", "mae"],
    "report_size.py": [PLAN, "--hypotheses", 2],
    "run_scale.py": ["--rows", 10_000, "--most-pairs", 11],
    "speed.py": [PLAN, "--shares"],
}
"""These arguments come last, so they can overrule the others."""
RUN_BY_ANOTHER = {"peers.py"}
HOLD_A_TARGET = {
    "bleu_speed.py",
    "commands.py",
    "encoders.py",
    "journal_scale.py",
    "lock_scale.py",
    "report_size.py",
    "run_scale.py",
}
"""These exit with 1 where they miss a target of time or memory, which means nothing here."""

SCRIPTS = [
    path
    for path in sorted((ROOT / "benchmarks").glob("*.py"))
    if '__name__ == "__main__"' in path.read_text("utf-8") and path.name not in RUN_BY_ANOTHER
]


def tiny_arguments(script):
    options = re.findall(r'add_argument\(\s*"(--[\w-]+)"', script.read_text("utf-8"))
    arguments = [word for option in options if option in TINY for word in (option, TINY[option])]
    return [*arguments, *FURTHER.get(script.name, ())]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_a_script_can_be_made_small(script):
    assert tiny_arguments(script), "Give it an option such as --replications, and list it in TINY."


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "wait4"), reason="the benchmarks measure POSIX processes")
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_a_script_runs(script, tmp_path):
    plan = Bench.create(tmp_path).plan
    arguments = [str(plan if word == PLAN else word) for word in tiny_arguments(script)]
    done = subprocess.run(
        [sys.executable, script, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode in ((0, 1) if script.name in HOLD_A_TARGET else (0,)), done.stderr
    assert re.search(r"\d", done.stdout)
