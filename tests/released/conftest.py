"""What was released, held from outside: these tests import public names only."""

import platform
from importlib import metadata

import pytest
from matplotlib.figure import Figure

from tests.released.stored import SAME_SCIKIT_LEARN

VERSIONS = {
    "evalplan": "0.1.0",
    "numpy": "2.4.6",
    "pandas": "3.1.2",
    "scikit-learn": "1.9.1",
    "scipy": "1.17.1",
}


class Anything:
    """Stands in for axes, and for all that they return."""

    def __call__(self, *arguments, **options):
        return self

    __getitem__ = __getattr__ = __call__

    def __iter__(self):
        return iter([self])

    def get_xticks(self):
        return []

    def legend(self, handles, *arguments, **options):
        legend = Anything()
        legend.get_texts = lambda: [self] * len(handles)
        return legend


@pytest.fixture(autouse=True, scope="module")
def blank_figures():
    """Drawing would take four fifths of the time, and no test here looks at a figure."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "add_subplot", Anything())
        patch.setattr(Figure, "tight_layout", Anything())
        patch.setattr(Figure, "savefig", lambda _, file, **options: file.write(b"<svg/>"))
        yield


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def released_versions(monkeypatch):
    """Texts name versions and are wrapped around them, so they get those of the stored studies."""
    if not SAME_SCIKIT_LEARN:
        pytest.skip("the snapshots hold the scores and messages of scikit-learn 1.9")
    installed = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: VERSIONS.get(name) or installed(name))
    monkeypatch.setattr(platform, "python_version", lambda: "3.11.7")
