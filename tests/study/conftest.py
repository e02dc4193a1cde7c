from functools import partial

import pytest

from planner import Study
from planner.report import render
from planner.report.figures import canvas
from tests.study.studies import Bench


@pytest.fixture(autouse=True, scope="module")
def reports_without_figures():
    """Figures have their own tests, and would take most of the time of each study here."""
    draw, drawn = canvas.printable, {}

    def like_the_first(panel, kind):
        if kind not in drawn:
            drawn[kind] = draw(panel, kind)
        return drawn[kind]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(canvas, "printable", like_the_first)
        patch.setattr(render, "render_html", partial(render.render_html, figures=False))
        yield


@pytest.fixture
def bench(tmp_path):
    return Bench.create(tmp_path / "thesis")


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    return Study.keygen(tmp_path_factory.mktemp("keys") / "supervisor").path
