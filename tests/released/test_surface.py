"""A program that was written against a release keeps working."""

import json

import pytest

from tests.released.surface import PARTS, PINNED


@pytest.mark.slow
@pytest.mark.parametrize("part", PARTS)
def test_nothing_that_was_released_is_gone(part):
    gone = set(json.loads(PINNED.read_bytes())[part]) - set(PARTS[part]())
    assert not gone, "\n".join(["Removed, renamed or changed:", *sorted(gone)])
