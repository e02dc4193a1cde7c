import pytest

from planner import Study
from tests.desk.browsers import Chromium, Desk, Firefox
from tests.study.conftest import key, reports_without_figures  # noqa: F401


@pytest.fixture(scope="session", params=[Chromium, Firefox], ids=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    running = request.param(tmp_path_factory.mktemp("browser"), tmp_path_factory.mktemp("saved"))
    yield running
    running.close()


@pytest.fixture(scope="session")
def desk_file(tmp_path_factory):
    return Study.desk(tmp_path_factory.mktemp("desk") / "desk.html").path


@pytest.fixture
def desk(browser, desk_file):
    browser.send("SetWindowRect", width=820, height=1100)
    opened = Desk(browser, desk_file)
    opened.script("localStorage.clear()")
    return opened
