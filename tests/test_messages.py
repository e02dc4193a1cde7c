"""A message is a code with arguments, and no code reads a sentence of ours."""

import ast
import json
import pickle
import re
from dataclasses import replace
from string import Formatter

import pytest

from planner.core.message import argument, code_of, formal, parts_of, say, together
from planner.core.wording import WORDING
from planner.core.wording.forms import REPORT_TERMS, Forms
from planner.record.messages import stored_messages, with_messages
from planner.record.older_sentences import recognised
from tests.report import cases
from tests.support import ROOT

SOURCES = {
    path.relative_to(ROOT / "planner").as_posix(): ast.parse(path.read_text(encoding="utf-8"))
    for path in sorted((ROOT / "planner").rglob("*.py"))
}
READING = {
    *("replace", "partition", "rpartition", "split", "rsplit", "startswith", "endswith"),
    *("removeprefix", "removesuffix", "find", "sub", "search", "match", "fullmatch", "compile"),
}
SENTENCES = {"message", "fix", "note", "rule", "detail", "caption", "description", "fault"}
ALLOWED = {
    "checks/rules/parameters.py": "It reads scikit-learn's messages.",
    "checks/settings.py": "It reads a library's messages.",
    "core/shortages.py": "It reads Python's messages.",
    "data/reading/arff_file.py": "It reads a library's messages.",
    "data/reading/codes.py": "It reads cells.",
    "data/reading/footer.py": "It reads cells.",
    "data/redaction.py": "It takes cells out of any message.",
    "record/machine.py": "It reads what Linux says of the processor.",
    "record/older_sentences.py": "It reads what earlier releases stored as bare text.",
    "report/figures/canvas.py": "It reads SVG.",
    "report/fonts.py": "It reads the names of fonts.",
    "report/references.py": "It reads BibTeX.",
    "study/drafting/from_example.py": "It edits an example's YAML.",
    "study/running/locked_env.py": "It reads requirements.",
}


def has_words(node):
    """Words that stand beside a space are English, and no path, key or code."""
    if isinstance(node, ast.JoinedStr | ast.Tuple):
        return any(map(has_words, node.values if isinstance(node, ast.JoinedStr) else node.elts))
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_text and bool(re.search(r"[A-Za-z]{2} | [A-Za-z]{2}|^\. $", node.value))


def is_sentence(node):
    return isinstance(node, ast.Attribute) and node.attr in SENTENCES


def reads_a_sentence(node):
    if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in READING:
        return is_sentence(node.func.value) or any(map(has_words, node.args[:1]))
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn):
        return has_words(node.left) or is_sentence(node.comparators[0])
    return False


def readings(tree):
    for node in ast.walk(tree):
        if reads_a_sentence(node):
            yield ast.unparse(node)


@pytest.mark.parametrize(
    "line",
    [
        "reason.partition(' comes first. ')",
        "does.replace('the training set', 'the items')",
        "said.startswith(('the candidate ', 'the data'))",
        "'left out' in fault",
        "name in finding.message",
        "block.caption.split('.')",
        "re.sub(f'the key {key}', '', line)",
    ],
)
def test_each_way_to_read_a_sentence_is_found(line):
    assert list(readings(ast.parse(line)))


@pytest.mark.slow
def test_no_code_reads_a_sentence_of_ours():
    """Make the sentence a `Message`, and ask for its code or its arguments."""
    found = {name: list(readings(tree)) for name, tree in SOURCES.items()}
    assert {name: each for name, each in found.items() if each and name not in ALLOWED} == {}


def needed(code):
    words = WORDING[code]
    templates = vars(words).values() if isinstance(words, Forms) else [words]
    fields = {field for each in templates for _, field, _, _ in Formatter().parse(each) if field}
    return fields - REPORT_TERMS.keys()


def test_every_message_gets_the_arguments_that_its_forms_need():
    checked = 0
    for name, tree in SOURCES.items():
        for node in ast.walk(tree):
            if not (isinstance(node, ast.Call) and getattr(node.func, "id", "") == "say"):
                continue
            given = {keyword.arg for keyword in node.keywords}
            if name.startswith("cli/") or None in given:
                continue
            code = node.args[0]
            for each in [code.body, code.orelse] if isinstance(code, ast.IfExp) else [code]:
                if isinstance(each, ast.Constant):
                    assert needed(each.value) <= given, (name, each.value)
                    assert not given & REPORT_TERMS.keys(), (name, each.value)
                    checked += 1
    assert checked > 100


def test_a_message_is_its_text_and_keeps_its_code_in_a_worker():
    said = say("caveat.few_groups", groups=4)
    assert json.loads(json.dumps(said)) == (
        "The test rows come from only 4 groups, so the intervals are rough."
    )
    again = pickle.loads(pickle.dumps(said))
    assert (again, code_of(again), argument(again, "groups")) == (said, "caveat.few_groups", 4)
    assert formal(again).startswith("The test observations come")


def test_braces_in_a_name_stay_text():
    assert say("caveat.seeds_agree", model="{rows} {0}", seeds=2).startswith('"{rows} {0}" ')


def test_a_stored_note_gets_its_code_back_and_an_unknown_one_stays_text():
    nested = say("caveat.on_datasets", names=["a rows"], caveat=say("caveat.few_groups", groups=4))
    verdict = replace(cases.two_classes().first.verdict, notes=(nested,))
    stored = json.loads(json.dumps(stored_messages(verdict, {})))
    bare = replace(verdict, notes=(str(nested),))
    (note,) = with_messages(bare, {}, stored)[0].notes
    assert (note, code_of(note)) == (nested, "caveat.on_datasets")
    assert formal(note).startswith("On “a rows”, The test observations")

    stored[0]["code"] = "caveat.of_a_later_release"
    (note,) = with_messages(bare, {}, stored)[0].notes
    assert (note, code_of(note)) == (nested, "")


def test_an_older_note_on_a_slice_is_taken_apart_as_a_new_one_is():
    said = together(say("note.gain_on_ranks", gain="+0.1"), say("note.pooling"))
    older = recognised(str(said))
    assert older == said and code_of(parts_of(older)[1]) == "note.pooling"
