"""The built manual works when it is opened from disk. `make browsers` builds it first."""

import re

import pytest

from tests.desk.browsers import ENTER, Desk, until
from tests.support import ROOT

SITE = ROOT / "dist" / "site"
pytestmark = pytest.mark.skipif(not SITE.is_dir(), reason="make docs builds the site")
FOUND = "return [...document.querySelectorAll('#search-results li > a')].map((a) => a.pathname)"


@pytest.mark.parametrize("width", [1300, 820], ids=["desktop", "tablet"])
@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("inconclusive", "how-to/without-support.html"),
        ("not_supported", "how-to/without-support.html"),
        ("min_gain", "reference/plan.html"),
    ],
)
def test_search_finds_the_page(browser, width, query, page):
    browser.send("SetWindowRect", width=width, height=1000)
    site = Desk(browser, SITE / "index.html")
    if width < 1000:
        site.click(".mobile-header .nav-overlay-icon")
        until(
            lambda: site.script("return document.querySelector('.sidebar-drawer').offsetLeft >= 0")
        )
    site.type(".sidebar-search", query + ENTER)
    until(lambda: any(path.endswith(page) for path in site.script(FOUND) or ()), 20)


def test_no_page_loads_anything_from_another_host():
    loaded = re.compile(r"""<(?:script|link|img)\b[^>]*\b(?:src|href)=["'](?:https?:)?//""")
    pages = list(SITE.rglob("*.html"))
    assert len(pages) > 20
    assert [page.name for page in pages if loaded.search(page.read_text("utf-8"))] == []
