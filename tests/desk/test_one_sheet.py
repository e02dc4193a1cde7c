"""The plan's page prints on one sheet, in type of nine points or more."""

import base64
import contextlib
import re
import subprocess
import sys

import pytest

from planner import Study
from planner.plan import yaml_text
from planner.study.drafting.examples import EXAMPLES
from tests.plans.examples import follow
from tests.shared_plans import copy_shared, with_accept
from tests.support import SHARED, tool

PAPER = {"A4": {"width": 21.0, "height": 29.7}, "Letter": {"width": 21.59, "height": 27.94}}
SHARED_PLANS = [
    path.relative_to(SHARED).as_posix()
    for pattern in ("studies/plans/*.yaml", "theses/plans/*.yaml", "next/*/plan.yaml")
    for path in sorted(SHARED.glob(pattern))
]
LARGEST = ["five-questions", "twenty-datasets"]


def without_torch(plan):
    """An encoder of one's own takes as much room on the page as a pretrained one."""
    text, count = re.subn(
        r"model: [\w-]+/[\w.-]+", "code: encoder.py:encode", plan.read_text("utf-8")
    )
    if count:
        plan.write_text(text, "utf-8")
        plan.with_name("encoder.py").write_text("def encode(inputs):\n    return inputs\n")
    return plan


def example(name):
    written = Study.init(like=name)
    commands = list(written._commands)
    before_lock = commands[: next((n for n, c in enumerate(commands) if "planner lock" in c), 0)]
    with pytest.MonkeyPatch.context() as monkeypatch:
        follow(before_lock, monkeypatch)
    return written.path.absolute()


def enlarged(name):
    plan = example("several-questions" if name == "five-questions" else "many-datasets")
    values = yaml_text.load(plan.read_bytes(), plan.name).value
    if name == "five-questions":
        for step in ("random_forest", "gradient_boosting"):
            values["hypotheses"][step] = {
                "question": f"Does a tuned {step} tell the classes apart better than the baseline?",
                "candidate": {"steps": ["tabular", step], "tune": {f"{step}.max_depth": [2, 4, 8]}},
                "metric": {"primary": "roc_auc", "why": "The cases are ranked."},
            }
    else:
        settings = [{"n_samples": 100 + n, "n_features": 6} for n in range(20)]
        values["datasets"] = {
            f"benchmark-{n}": {"generate": {"make_classification": each}, "positive": 1}
            for n, each in enumerate(settings)
        }
    plan.write_text(yaml_text.dump(values), "utf-8")
    return plan


@pytest.fixture(scope="session")
def page_of(tmp_path_factory):
    """Each plan is locked once for both browsers."""
    pages, shared = {}, tmp_path_factory.mktemp("shared")

    def plan_of(name):
        if name not in SHARED_PLANS:
            return enlarged(name) if name in LARGEST else example(name)
        if not any(shared.iterdir()):
            copy_shared(shared)
            subprocess.run([sys.executable, shared / "theses/data/write_digits.py"], check=True)
        return with_accept(shared / name)

    def page(name):
        if name not in pages:
            folder = tmp_path_factory.mktemp("page")
            with contextlib.chdir(folder):
                study = Study(without_torch(plan_of(name)))
                study.lock()
                pages[name] = study.show(out=folder / "page.html").path
        return pages[name]

    return page


@pytest.mark.parametrize("name", [*EXAMPLES, *SHARED_PLANS, *LARGEST])
def test_the_page_takes_one_sheet(browser, page_of, name, tmp_path):
    browser.send("Navigate", url=page_of(name).as_uri())
    for paper, size in PAPER.items():
        printed = tmp_path / f"{paper}.pdf"
        printed.write_bytes(base64.b64decode(browser.send("Print", page=size, shrinkToFit=False)))
        text = subprocess.check_output([tool("pdftotext"), printed, "-"], text=True)
        assert text.count("\f") == 1, paper
        assert "Lock sha256:" in text and "Success" in text
