"""Panels that other processes draw are the very ones that this process would."""

import sys
import warnings

import joblib
import pytest

from planner.report.document import Panel
from planner.report.figures import canvas, side_by_side
from planner.report.view import report_document
from tests.report import cases


@pytest.fixture
def drawn_here(monkeypatch):
    """Two processes share even two panels. This lists those that this one draws."""
    keys, draw = [], canvas._drawn
    monkeypatch.setattr(side_by_side, "_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(canvas, "_drawn", lambda panel: keys.append(panel.key) or draw(panel))
    return keys


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["svg", "pdf"])
def test_another_process_draws_the_same_bytes(kind, drawn_here, tmp_path, monkeypatch):
    panels = report_document(cases.two_classes()).panels()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "matplotlib.py").write_text("raise SystemExit(1)")
    drawn = side_by_side.draw_all(panels, kind)
    assert drawn_here == [panel.key for panel in panels[::2]]
    assert [drawn[panel] for panel in panels[1::2]] == side_by_side._draw(panels[1::2], kind)


@pytest.mark.slow
def test_a_warning_of_another_process_is_passed_on(drawn_here):
    quiet = Panel("quiet", "", (2, 2), lambda _: None)
    loud = Panel("loud", "", (2, 2), lambda _: warnings.warn("No font", stacklevel=1))
    with pytest.warns(UserWarning, match="No font"):
        side_by_side.draw_all([quiet, loud], "svg")
    assert drawn_here == ["quiet"]


def test_all_are_drawn_here_where_no_process_starts(drawn_here, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    panels = [Panel(key, "", (2, 2), lambda _: None) for key in "ab"]
    assert list(side_by_side.draw_all(panels, "svg")) == panels
    assert drawn_here == ["a", "b"]
