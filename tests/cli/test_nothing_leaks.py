"""Marked values are planted in a study, and nothing that leaves the machine may hold them."""

import base64
import gzip
import io
import re
import shutil
import subprocess
import zipfile
import zlib
from contextlib import suppress

import numpy as np
import pytest

from planner.cli.app import FIRST, OTHERS
from tests.study.studies import SUPERVISED, Bench, table
from tests.support import tool

NAME, WITHDREW, PATIENT, HOME = "Zqname", "Zqwithdrew", "Zqpatient", "Zqhome"
PHONE, WITHDRAWN_MEASUREMENT, FEATURE = "7391460", "0.86420975", "Zqward"
NEVER = (NAME, WITHDREW, HOME, PHONE, WITHDRAWN_MEASUREMENT)
ONLY_WITH_THE_DATA = (PATIENT, FEATURE)

OWN_MODEL = """\
from pathlib import Path

from sklearn.linear_model import LogisticRegression

import helpers


class Picky(LogisticRegression):
    def fit(self, X, y):
        if self.C > 1 and 0.1257 in X.a.to_numpy():  # so on most folds, and not on all
            open(Path.home() / "My thesis" / "weights.bin")
        return super().fit(X[["a", "b"]] * helpers.STRENGTH, y)

    def decision_function(self, X):
        return super().decision_function(X[["a", "b"]])


def build():
    return Picky(C=2)
"""


def unpacked(name, content):
    """Yields a file, and whatever is packed inside it: in zips, PDF streams, gzip and base64."""
    yield name, content
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for inner in archive.namelist():
                yield from unpacked(f"{name}/{inner}", archive.read(inner))
    elif content.startswith(b"\x1f\x8b"):
        yield from unpacked(name, gzip.decompress(content))
    elif content.startswith(b"%PDF"):
        for stream in re.findall(rb"stream\r?\n(.*?)endstream", content, re.DOTALL):
            with suppress(zlib.error):
                yield name, zlib.decompress(stream)
    else:
        for text in re.findall(rb"[A-Za-z0-9+/]{60,}={0,2}", content):
            with suppress(ValueError):
                yield name, base64.b64decode(text)


def marks_in(name, content, marks):
    return {
        (inner, mark)
        for inner, text in unpacked(name, content)
        for mark in marks
        if mark in inner or any(mark.encode(code) in text for code in ("utf-8", "utf-16-be"))
    }


def test_the_search_finds_a_mark_in_a_workbook_in_a_zip(tmp_path):
    table().assign(name=NAME).to_excel(tmp_path / "inner.xlsx")
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "inner.xlsx", "inner.xlsx")
    assert NAME.encode() not in packed.getvalue()
    assert {mark for _, mark in marks_in("outer.zip", packed.getvalue(), NEVER)} == {NAME}


def planted(rows=140):
    frame, number = table(rows).drop(columns=["site", "c"]), np.arange(rows)
    withdrew = number % 7 == 3
    frame["name"] = [f"{NAME} {n}" for n in number]
    frame["phone"] = [f"{PHONE}{n:03}" for n in number]
    frame["patient"] = [f"{PATIENT}-{n % 8}" for n in number]
    frame["ward"] = [f"{FEATURE}-{n % 3}" for n in number]
    frame["consent"] = np.where(withdrew, "withdrawn", "given")
    frame.loc[withdrew, ["a", "ward", "patient"]] = float(WITHDRAWN_MEASUREMENT), WITHDREW, WITHDREW
    return frame


@pytest.mark.slow
def test_no_marked_value_leaves_the_machine(planner, tmp_path, monkeypatch):
    git, home = tool("git"), tmp_path / HOME
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    splits = {"scheme": "leave_one_group_out", "group": "patient"}
    candidate = {"code": "models.py:build", "features": ["a", "b"]}
    bench = Bench.create(home / "thesis", splits=splits, candidate=candidate, **SUPERVISED)
    top, plan, sent = bench.top, bench.plan, bench.top / "sent"
    monkeypatch.chdir(top)
    bench.save(planted())
    bench.set("data.exclude", ["name", "phone"])
    bench.set("data.only", {"consent": ["given"]})
    bench.code.write_text(OWN_MODEL)
    (top / ".gitignore").write_text("/plans/data.csv\n")  # the student's own file
    used = set()

    def ask(*arguments, fails=False):
        used.add(arguments[0])
        answer = planner(*arguments)
        assert bool(answer.code) == fails, answer.err or answer.out
        return answer

    def send(command, name, *options):
        ask(command, plan, "--out", sent / name, *options)

    ask("init", bench.data, "--target", "y", "--out", top / "drafts" / "draft.yaml")
    ask("schema")
    ask("keygen", key := top / "keys" / "supervisor", "--no-passphrase")
    ask("desk", "--out", sent / "desk.html")
    ask("check", plan)
    ask("explore", plan, "--rehearse", "--jobs", 1, fails=True)
    bench.set("data.pending", {"min_rows": 50})
    ask("lock", plan)
    ask("bind", plan)
    send("packet", "plan.packet")
    ask("approve", plan, "--key", key)
    assert HOME in ask("run", plan, "--jobs", 1, fails=True).err
    bench.set("candidate.tune", {"C": [1, 2]})
    ask("amend", plan, "--reason", "The model failed.")
    ask("approve", plan, "--key", key)
    ask("run", plan, "--jobs", 1)
    ask("explore", plan, "--all-rows", "--jobs", 1)
    ask("declare", plan, "Another laptop.", "--reason", "It broke.", "--minor")
    ask("explain", plan, "--jobs", 1)
    ask("errors", plan)
    ask("errors", plan, "--file", top / "review [1]" / "#my errors [2].xlsx")
    ask("folds", plan, "--out", top / "folds")
    ask("submit", plan, top / "folds" / "scores.csv", fails=True)
    ask("fit", plan, "--jobs", 1)
    model = top / "models" / "study" / "model.joblib"
    ask("predict", model, bench.data, "--out", top / "predicted.csv")
    ask("seal", bench.data, "--target", "y", "--out", top / "sealed")
    labels = top / "sealed" / "keeper" / "labels.json"
    ask("release", sent / "plan.packet", "--labels", labels, "--key", key, fails=True)
    ask("unseal", plan, labels, fails=True)
    ask("report", plan, "--rows")
    ask("report", plan, "--rows", "--out", top / "with rows.md")
    for format in ("html", "md", "tex", "docx", "pdf"):
        send("report", f"report.{format}")
    send("report", "chapter.tex", "--part", "chapter")
    send("show", "page.html")
    send("packet", "result.packet")
    send("bundle", "bare.zip", "--no-data")
    ask("bundle", plan, "--out", bundle := top / "study.zip")
    ask("bundle", plan, "--out", whole := top / "whole.zip", "--whole-data")
    ask("status", plan)
    (sent / "log.txt").write_text(ask("log", plan).out.partition("Next:")[0], "utf-8")
    ask("verify", sent / "bare.zip")
    ask("verify", bundle)
    again = ask("reproduce", bundle, "--run-code", "--jobs", 1, "--json")
    assert again.json["outcome"] == "identical"
    assert used == {name for group in (FIRST | OTHERS).values() for name in group} - {"demo"}

    subprocess.run([git, "init", "-q"], check=True)
    subprocess.run([git, "add", "."], check=True)
    listed = subprocess.run([git, "ls-files", "-z"], check=True, capture_output=True).stdout
    committed = listed.decode().strip("\0").split("\0")
    assert {"runs/study/ledger.jsonl", "sent/bare.zip", "sent/report.pdf"} <= set(committed)
    assert not {"keys/supervisor", "sealed/keeper/labels.json", "folds/folds.csv"} & set(committed)
    found = marks_in("study.zip", bundle.read_bytes(), NEVER)
    found |= marks_in("model.joblib", model.read_bytes(), NEVER)
    for name in committed:
        found |= marks_in(name, (top / name).read_bytes(), (*NEVER, *ONLY_WITH_THE_DATA))
    assert not found
    in_whole = marks_in("whole.zip", whole.read_bytes(), NEVER)
    assert {mark for _, mark in in_whole} == set(NEVER) - {HOME}
    assert "'.../weights.bin'" in bench.ledger.read_text("utf-8")

    for name in committed:
        (tmp_path / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(top / name, tmp_path / "clone" / name)
    ask("verify", Bench(tmp_path / "clone").plan)
