import json

import pytest

from planner.catalogue.prefixes import expected_prefix

OWN = "config_sentence_transformers.json"


@pytest.mark.parametrize(
    ("name", "files", "prefix"),
    [
        ("intfloat/e5-small-v2", {}, "query: "),
        ("intfloat/multilingual-e5-large", {}, "query: "),
        ("./encoder", {"config.json": {"_name_or_path": "intfloat/e5-base"}}, "query: "),
        ("nomic-ai/nomic-embed-text-v1.5", {}, "classification: "),
        ("a/b", {OWN: {"prompts": {"query": "q: ", "Classification": "c: "}}}, "c: "),
        ("a/b", {OWN: {"prompts": {"query": "q: ", "document": "d: "}}}, "q: "),
        ("a/b", {OWN: {"prompts": {"query": "q: ", "document": ""}}}, None),
        ("a/e5-base", {OWN: {"prompts": {"query": "q: "}, "default_prompt_name": "query"}}, None),
        ("./run-3e5-base", {}, None),
        ("sentence-transformers/all-MiniLM-L6-v2", {}, None),
    ],
)
def test_the_prefix_that_a_model_expects(tmp_path, name, files, prefix):
    for file, settings in files.items():
        (tmp_path / file).write_text(json.dumps(settings))
    assert expected_prefix(name, tmp_path) == prefix
