"""The look-up pages stay complete, and their links lead somewhere."""

import ast
import re
from importlib import import_module

import pytest
from typer.main import get_command

from planner import Study
from planner.cli import app
from planner.plan.schema import Floor
from planner.report.chapter.terms import WARNING_TERMS
from planner.report.results import drafted, final_model, public_run, sealing, types
from planner.study.drafting.examples import EXAMPLES
from tests.support import ROOT, schema_fields

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / "docs" / "reference" / name).read_text(encoding="utf-8")


def test_every_plan_key_is_listed_and_no_other():
    keys = {*schema_fields(), *schema_fields(Floor, "selection.threshold.")}
    for spelled, written in [
        (r"^(candidate|baselines\.strong|baselines\.others\.0)\.", "MODEL."),
        (r"^MODEL\.choose_from\..*", "MODEL.choose_from"),
        (r"^ablations\.0\.", "ablations.N."),
        (r"^slices\.band\.", "slices.NAME."),
    ]:
        keys = {re.sub(spelled, written, key) for key in keys}
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", page("plan.md"), re.MULTILINE))
    assert set(re.findall(r"`(.*?)`", first_cells)) == keys


# A check that chooses between `blocking` and `warning` calls its choice a grade.
MAY_BLOCK = ("blocking", "grade")


def finding_codes(makers=("error", "warning", "note", "Finding", "refusal", *MAY_BLOCK)):
    for source in (ROOT / "planner").rglob("*.py"):
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            name = getattr(getattr(node, "func", None), "id", None)
            if name in makers and node.args:
                if getattr(node.args[0], "id", "") == "code" or source.name == "findings.py":
                    continue  # a helper that passes on its caller's
                if name == "refusal" and "reading" not in source.relative_to(ROOT).parts:
                    continue
                if isinstance(node.args[0], ast.Name):  # a constant of its module
                    module = ".".join(source.relative_to(ROOT).with_suffix("").parts)
                    yield getattr(import_module(module), node.args[0].id)
                    continue
                assert isinstance(node.args[0], ast.Constant), f"{source}:{node.lineno}"
                yield node.args[0].value


@pytest.mark.slow
def test_every_finding_code_is_listed_and_no_other():
    listed = re.findall(r"^\| `([a-z_]+\.[a-z_0-9]+)` \|", page("findings.md"), re.MULTILINE)
    assert sorted(listed) == sorted(set(finding_codes()))


@pytest.mark.slow
def test_what_may_block_is_listed_so_and_has_its_own_words_in_a_thesis():
    listed = re.findall(r"^\| `([a-z_.]+)` \| blocks", page("findings.md"), re.MULTILINE)
    assert set(finding_codes(MAY_BLOCK)) - set(listed) == set()
    assert set(listed) - set(WARNING_TERMS) == {"seal.giveaway"}  # It stops before any plan.


def test_every_command_and_method_is_listed():
    text = page("commands.md")
    for command in get_command(app).commands:
        assert re.search(rf"^\| `{command}\b", text, re.MULTILINE)
    for method in vars(Study):
        assert method.startswith("_") or re.search(rf"`(Study\.)?{method}`", text)


def test_every_example_and_data_frame_is_listed():
    assert [name for name in EXAMPLES if f"`{name}`" not in page("check.md")] == []
    kinds = [
        kind
        for file in (drafted, final_model, public_run, sealing, types)
        for kind in vars(file).values()
    ]
    frames = {name for kind in kinds if isinstance(kind, type) for name in dir(kind)}
    listed = re.findall(r"`(\w+_frame)\(\)`", page("python.md"))
    assert set(listed) == {name for name in frames if re.fullmatch(r"[a-z]\w*_frame", name)}


def test_the_first_page_leads_to_every_other():
    first = (ROOT / "docs" / "index.md").read_text(encoding="utf-8")
    names = {path.relative_to(ROOT / "docs").as_posix() for path in PAGES[1:]} - {"index.md"}
    assert [name for name in names if f"]({name})" not in first] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
