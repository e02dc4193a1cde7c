"""A module that a pickle or a library looks up by name is the archived one, or is refused."""

import importlib
import sys

import pytest

from planner import InputError
from tests.study.studies import OWN_CODE, Bench

MODEL = """\
import pickle
import pkgutil
import sys
from pathlib import Path

from sklearn.linear_model import LogisticRegression


def build():
    {statement}
    assert found.origin == "as locked"
    return LogisticRegression()
"""
HELPER = "class Settings:\n    origin = {!r}\n"
WAYS = {
    "pickle": r'found = pickle.loads(b"c{}\nSettings\n.")',
    "library": 'found = pkgutil.resolve_name("{}:Settings")',
}


@pytest.fixture
def bench(tmp_path, monkeypatch):
    """Its folder is on `sys.path`, as it is for a script or a notebook there."""
    bench = Bench.create(tmp_path / "thesis", **OWN_CODE)
    bench.plan.with_name("kit").mkdir()
    for name in ("tools.py", "kit/tools.py"):
        (bench.plan.parent / name).write_text(HELPER.format("as locked"))
    monkeypatch.syspath_prepend(bench.plan.parent)
    yield bench
    for name in ("tools", "kit", "kit.tools"):
        sys.modules.pop(name, None)


def locked(bench, statement, files=None):
    bench.code.write_text(MODEL.format(statement=statement))
    if files:
        bench.set("candidate.files", files)
    bench.study.lock()
    return bench.study


@pytest.mark.slow
@pytest.mark.parametrize("module", ["tools", "kit.tools"])
@pytest.mark.parametrize("way", WAYS)
def test_an_archived_module_is_used_in_place_of_a_loaded_one(bench, way, module):
    study = locked(bench, WAYS[way].format(module), ["tools.py", "kit"])
    loaded = importlib.import_module(module)
    loaded.Settings.origin = "changed in the notebook"
    assert study.run(jobs=1).status == "confirmatory"
    assert sys.modules[module] is loaded


@pytest.mark.slow
def test_an_archived_module_is_found_where_the_folder_is_not_on_the_path(bench):
    sys.path.remove(str(bench.plan.parent))
    study = locked(bench, WAYS["pickle"].format("kit.tools"), ["kit"])
    assert study.run(jobs=1).status == "confirmatory"
    assert not {"kit", "kit.tools"} & sys.modules.keys()


@pytest.mark.slow
@pytest.mark.parametrize("module", ["tools", "kit.tools"])
@pytest.mark.parametrize(
    ("way", "loaded"), [("pickle", False), ("pickle", True), ("library", False)]
)
def test_an_unarchived_module_is_refused(bench, way, loaded, module):
    study = locked(bench, WAYS[way].format(module))
    if loaded:
        importlib.import_module(module)
    with pytest.raises(InputError, match=f"{module} is neither archived"):
        study.run(jobs=1)


@pytest.mark.slow
def test_a_pickle_may_not_take_a_class_from_the_notebook(bench):
    with pytest.raises(InputError, match="needs Settings from the script or notebook"):
        locked(bench, WAYS["pickle"].format("__main__")).run(jobs=1)


@pytest.mark.slow
def test_a_pickle_of_installed_classes_needs_nothing(bench):
    statement = (
        "found = pickle.loads(pickle.dumps(LogisticRegression())); found.origin = 'as locked'"
    )
    assert locked(bench, statement).run(jobs=1).status == "confirmatory"


@pytest.mark.slow
@pytest.mark.parametrize("folder", ['"kit"', 'str(Path(__file__).parent / "kit")'])
def test_an_archived_folder_may_be_put_on_the_path(bench, folder):
    bench.plan.with_name("tools.py").unlink()
    statement = f"sys.path.insert(0, {folder}); from tools import Settings as found"
    study = locked(bench, statement, ["kit"])
    assert not [f for f in study.check().findings if f.code.startswith("code.")]
    assert study.run(jobs=1).status == "confirmatory"
    assert "tools" not in sys.modules
