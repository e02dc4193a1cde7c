"""The tutorial's commands and edits, run as they are written."""

import re
import shlex
import shutil

from tests.support import ROOT


def apply(diff, plan):
    lines, edits = plan.read_text(encoding="utf-8").splitlines(), diff.splitlines()
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        (index,) = [n for n, line in enumerate(lines) if line.startswith(old[1:])]
        lines[index] = new[1:]
    plan.write_text("\n".join(lines), encoding="utf-8")


def test_the_tutorial(planner, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "plans" / "data" / "sensors.csv", tmp_path)
    tutorial = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    said = {}
    for kind, block in re.findall(r"```(sh|diff)\n(.*?)```", tutorial, re.DOTALL):
        if kind == "diff":
            apply(block, tmp_path / "plans" / "sensors.yaml")
            continue
        for _, command, *arguments in map(shlex.split, block.splitlines()):
            answer = planner(command, *arguments)
            assert answer.code == 0, (command, answer.err)
            said.setdefault(command, []).append(answer.out)
    first, second = said["run"]
    assert "confirmatory" in first
    assert "deviated" in second
    assert "which you trust" in said["verify"][0]
    assert said["reproduce"][0].startswith("Identical")


def test_the_demo_runs_and_can_be_run_again(planner, tmp_path):
    for number in (1, 2):
        result = planner("demo", tmp_path, "--json").json
        assert (result["run"], result["status"]) == (number, "confirmatory")
        assert (result["approval"], result["deviations"]) == ("recorded", [])
