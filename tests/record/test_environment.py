from importlib import metadata

from planner.core.environment import all_versions, library_versions
from tests.study.studies import OWN_CODE, Bench


def test_a_lock_records_what_own_code_needs_indirectly(tmp_path, monkeypatch):
    bench = Bench.create(tmp_path, **OWN_CODE)
    bench.code.write_text("import jinja2\n" + bench.code.read_text())
    bench.study.lock()
    assert f"markupsafe: {metadata.version('markupsafe')}" in bench.lock_file().read_text()
    version, newer = metadata.version, {"markupsafe": "99.0", "jinja2": "99.0"}
    monkeypatch.setattr(metadata, "version", lambda name: newer.get(name) or version(name))
    assert {d.field: d.severity for d in bench.study.status().differences} == {
        "environment.jinja2": "major",
        "environment.markupsafe": "minor",
    }


def test_the_usual_libraries_add_nothing():
    assert all_versions("sklearn", "numpy") == library_versions()


def test_extras_count_only_for_the_engine_under_a_library(tmp_path, monkeypatch):
    needs = {
        "keras": [
            "Deep_One>=1",
            'jax; extra == "jax"',
            'pytest; extra == "test"',
            "absent",
            "old (((",
        ],
        "deep_one": ["keras", 'pytest; python_version < "3"'],
        "jax": [],
    }
    for name, lines in needs.items():
        (folder := tmp_path / f"{name}-7.dist-info").mkdir()
        (folder / "top_level.txt").write_text(f"made_up_{name}")
        required = "".join(f"Requires-Dist: {line}\n" for line in lines)
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 7\n{required}")
    monkeypatch.syspath_prepend(tmp_path)
    added = all_versions("made_up_keras").items() - library_versions().items()
    assert added == {("keras", "7"), ("deep-one", "7"), ("jax", "7")}
