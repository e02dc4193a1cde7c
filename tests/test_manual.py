"""The tutorial and the how-tos, followed as they are written.

Each `sh` block is run. A `diff` block edits the plan in its title, and a `yaml` block with a title
must be part of that plan.
"""

import re
import runpy
import shlex
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
import yaml

from planner import Study
from planner.report import render
from tests.chat_server import server, sums  # noqa: F401
from tests.cli.terminal import planner  # noqa: F401
from tests.support import ROOT

DOCS = ROOT / "docs"
BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
STATUS = re.compile(r"Status +(?:all )?(confirmatory|unverified|deviated|exploratory)")
# Programs that install or sign, which have tests of their own.
NOT_RUN = ("pip ", "ssh-keygen ", "python -m venv ", "source ")
# The status of each run on a page, where that is not one confirmatory run.
STATUSES = {
    "change-the-plan": ["confirmatory", "confirmatory", "deviated"],
    "groups-and-time": ["confirmatory", "confirmatory"],
    "recover": ["confirmatory", "confirmatory"],
    "official-split": ["confirmatory", "confirmatory"],
    "prompts": ["unverified", "unverified"],
    "train-elsewhere": ["unverified"],
    "examine": [],
    "install": [],
    "supervise": [],
}


def edit(plan, diff):
    """A `-` line is how a line starts, and the `+` lines after it take its place."""
    lines = plan.read_text(encoding="utf-8").splitlines()
    for old, new in re.findall(r"^-(.*)\n((?:\+.*\n)+)", diff, re.MULTILINE):
        (index,) = [n for n, line in enumerate(lines) if line.startswith(old)]
        lines[index : index + 1] = [line[1:] for line in new.splitlines()]
    plan.write_text("\n".join(lines) + "\n", encoding="utf-8")


def is_part(part, whole):
    if not isinstance(part, dict):
        return part == whole
    return all(key in whole and is_part(value, whole[key]) for key, value in part.items())


def a_students_files():
    """What a supervisor and an examiner are sent. Returns the ledger's head."""
    study = Study(Study.init(like="holdout", out="student/plans/churn.yaml").path)
    study.lock()
    study.packet(out="churn.v1.packet")
    study.approve(key=Study.keygen("student/supervisor").path)
    study.run(jobs=1)
    study.packet(out="result.packet")
    study.bundle(out="study.zip")
    return study.status().head


@pytest.fixture
def follow(planner, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLANNER_PASSPHRASE", "what the reader types")
    monkeypatch.setattr(render, "render_html", partial(render.render_html, figures=False))

    def script(path, *arguments):
        monkeypatch.setattr(sys, "argv", [path, *arguments])
        runpy.run_path(path, run_name="__main__")

    def follow(page, head=""):
        said = []
        for kind, title, block in BLOCK.findall(page.read_text(encoding="utf-8")):
            if title and page.stem == "language-model":
                Path(title).write_text(block, encoding="utf-8")
            elif kind == "python" and page.stem == "notebook":
                exec(block, {})
            elif kind == "diff":
                edit(Path(title), block)
            elif kind == "yaml" and title:
                whole = yaml.safe_load(Path(title).read_text(encoding="utf-8"))
                assert is_part(yaml.safe_load(block), whole), block
            elif kind == "sh":
                for line in block.replace("HEAD", head).splitlines():
                    program, *arguments = shlex.split(line, comments=True)
                    if program == "planner":
                        answer = planner(*arguments)
                        assert answer.code == 0, (line, answer.out, answer.err)
                        said.append((arguments[0], answer.out))
                    elif program == "rm":
                        shutil.rmtree(arguments[-1])
                    elif not line.startswith(NOT_RUN):
                        assert program == "python", line
                        script(*arguments)
        assert said
        runs = [out for command, out in said if command in ("run", "unseal")]
        statuses = STATUS.findall("\n".join(runs))
        assert statuses == STATUSES.get(page.stem, ["confirmatory"])
        return dict(said)

    return follow


@pytest.mark.slow
def test_the_tutorial(follow):
    shutil.copy(ROOT / "plans" / "data" / "sensors.csv", ".")
    said = follow(DOCS / "tutorial.md")
    assert "which you trust" in said["verify"]
    assert said["reproduce"].startswith("Identical")


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted((DOCS / "how-to").glob("*.md")), ids=lambda page: page.stem)
def test_a_how_to(page, follow, request):
    head = ""
    if page.stem == "language-model":
        request.getfixturevalue("server")
        Path("items.jsonl").write_text(sums(60), encoding="utf-8")
    if page.stem == "pretrained-encoder":
        pytest.importorskip("sentence_transformers")
    if page.stem == "survival":
        pytest.importorskip("sksurv")
    if page.stem in ("supervise", "examine"):
        head = a_students_files()
    if page.stem == "examine":
        shutil.copy("student/supervisor.pub", ".")
    follow(page, head)
