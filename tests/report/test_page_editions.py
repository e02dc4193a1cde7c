"""Better words never make `verify` doubt an older lock, and an edited page is still caught."""

import json
import shutil
from dataclasses import replace

import pytest

from planner import Study
from planner.core.errors import RecordError
from planner.core.wording import WORDING, page
from planner.core.wording.forms import Forms
from planner.record.lock_file import carried_page, make_lock, parse_lock, with_page
from planner.report.page import page_differences, page_lines
from tests.support import ROOT

FIXTURES = ROOT / "tests" / "fixtures"
STORED = [
    parse_lock(path.read_bytes(), path.name) for path in sorted(FIXTURES.rglob("*.lock.yaml"))
]


def locked_now(lock):
    written = make_lock(lock.content)
    return with_page(written, page_lines(written))


def reword(monkeypatch, *, as_new_edition):
    """Change the words of every message, as a later release might."""
    if as_new_edition:
        monkeypatch.setitem(page.EARLIER, page.EDITION, dict(WORDING))
        monkeypatch.setattr(page, "EDITION", page.EDITION + 1)
    for code, words in list(WORDING.items()):
        report = words.report if isinstance(words, Forms) else words
        monkeypatch.setitem(WORDING, code, f"Better: {report}")


@pytest.fixture(scope="module")
def with_pages():
    """These are the locks of earlier releases that carry a page, and some locked again today."""
    older = [lock for lock in STORED if carried_page(lock)]
    assert len(older) > 20
    return [*older, *map(locked_now, older[::7])]


def test_every_page_is_what_its_plan_gives(with_pages):
    """If this fails after a rewording, start a new edition in `core/wording/page.py`."""
    assert [line for lock in with_pages for line in page_differences(lock)] == []


def test_a_new_edition_leaves_every_earlier_page_undoubted(with_pages, monkeypatch, tmp_path):
    reword(monkeypatch, as_new_edition=True)
    assert [line for lock in with_pages for line in page_differences(lock)] == []
    top = shutil.copytree(FIXTURES / "format-2-kinds" / "amended", tmp_path / "copy")
    assert Study(top / "plans/study.yaml").verify().page_differences == ()

    newer = locked_now(with_pages[0])
    assert newer.content.wording == page.EDITION
    assert "Better: The claim is" in json.dumps(carried_page(newer))
    assert page_differences(newer) == ()


def test_without_a_new_edition_the_same_words_would_doubt_them_all(with_pages, monkeypatch):
    reword(monkeypatch, as_new_edition=False)
    assert all(map(page_differences, with_pages))


def test_an_edited_page_is_caught_in_every_edition(with_pages, monkeypatch):
    reword(monkeypatch, as_new_edition=True)
    for lock in with_pages:
        edited = json.dumps(carried_page(lock)).replace("is supported if", "is supported unless")
        bare = replace(lock, text=lock.text.partition(b"# The same in plain words")[0])
        said, meant = page_differences(with_page(bare, json.loads(edited)))[0], page_lines(lock)
        assert "is supported unless" in said and "unless" not in json.dumps(meant)


def test_only_the_first_edition_leaves_out_the_scope_of_a_claim():
    in_time = next(lock for lock in STORED if lock.scope())
    assert "period that is tested" not in json.dumps(page_lines(in_time))
    today = locked_now(in_time)
    assert "period that is tested" in json.dumps(page_lines(today))
    stated = b"wording: %d" % page.EDITION
    assert stated in today.text
    with pytest.raises(RecordError, match="wording"):
        parse_lock(today.text.replace(stated, b"wording: 1"), "lock")
