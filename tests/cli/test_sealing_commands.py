"""A sealed study in the terminal, by the commands of the manual."""

import re
from pathlib import Path

import pytest

from tests.study.studies import table


@pytest.mark.slow
def test_from_seal_to_verify(planner, tmp_path, monkeypatch):
    def answer(command, code=0):
        said = planner(*command.split(), "--json")
        assert said.code == code, said.err
        return said.json

    monkeypatch.chdir(tmp_path)
    table(120).assign(person=[f"p{n % 40}" for n in range(120)]).to_csv("all.csv", index=False)
    sealed = answer("seal all.csv --target y --test-size 0.25 --group person --out sealed")
    assert (sealed["test_rows"], sealed["classes"]) == (30, ["no", "yes"])
    answer("keygen keeper --no-passphrase")
    for name, gain in [("first", "0.01"), ("second", "0.02")]:
        answer(f"init sealed/student/data.csv --target y --out {name}/plan.yaml")
        plan = Path(name, "plan.yaml")
        text = re.sub("<TODO the smallest.*>", gain, plan.read_text(encoding="utf-8"))
        text = re.sub("<TODO.*>", "Stated.", text).replace("random_forest", "decision_tree")
        assert "group: person" in text
        plan.write_text(text, encoding="utf-8")
        answer(f"lock {name}/plan.yaml")
        ran = answer(f"run {name}/plan.yaml --jobs 1")
        assert (ran["stage"], ran["verdict"]) == ("awaiting_labels", None)
    answer("packet first/plan.yaml --out request.packet")
    keeper = "--labels sealed/keeper/labels.json --key keeper"
    assert answer(f"release request.packet {keeper} --out labels.release")["earlier"] == 0
    result = answer("unseal first/plan.yaml labels.release")
    assert result["status"] == "confirmatory" and result["rows"] == 120
    assert answer("verify first/plan.yaml --trust keeper.pub")["sealed"] is True
    assert answer("verify first/plan.yaml")["sealed"] is False

    answer("packet second/plan.yaml --out second.packet")
    assert "another study" in answer("unseal second/plan.yaml labels.release", 1)["error"]
    assert "--again" in answer(f"release second.packet {keeper}", 2)["error"]
    assert answer(f"release second.packet {keeper} --again")["earlier"] == 1
    assert answer("unseal second/plan.yaml second.release")["status"] == "exploratory"
    assert answer("verify second/plan.yaml --trust keeper.pub")["sealed"] is False
    assert "absent" in answer(f"release absent.packet {keeper}", 2)["error"]
