"""One name for one thing."""

import ast
from collections import defaultdict

import pytest

from tests.support import ROOT


@pytest.mark.slow
def test_no_type_name_is_defined_twice():
    homes = defaultdict(list)
    for source in (ROOT / "planner").rglob("*.py"):
        for node in ast.parse(source.read_text(encoding="utf-8")).body:
            names = [getattr(target, "id", "") for target in getattr(node, "targets", ())]
            for name in [node.name] if isinstance(node, ast.ClassDef) else names:
                if name[:1].isupper() and not name.isupper():
                    homes[name].append(source.name)
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}
