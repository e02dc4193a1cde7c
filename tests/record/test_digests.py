import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner.core.digests import digest, portable_digest
from planner.core.rules import Rules
from planner.record.contents import predictions_name


@pytest.mark.parametrize("binary", [b"\0\xff\r\n\1", b"\xff\r\n\1", b"a\rb\r\n", b"a\r\r\n"])
def test_line_ends_count_in_a_binary_file_from_rules_2(binary):
    assert portable_digest(binary, Rules(2)) == digest(binary)
    assert portable_digest(binary, Rules(1)) == digest(binary.replace(b"\r\n", b"\n"))


@pytest.mark.parametrize("text", [b"a\n\tb\n", b"caf\xe9\n", "垃圾\n".encode(), b"a\n\x1a"])
@pytest.mark.parametrize("rules", [1, 2])
def test_line_ends_never_count_in_text(text, rules):
    assert portable_digest(text.replace(b"\n", b"\r\n"), Rules(rules)) == digest(text)


@given(st.text())
def test_each_evaluation_has_a_safe_file_name_of_its_own(key):
    keys = {"main", "Main", key, key.upper(), f"{key}/", f"{key}_", f"../{key * 50}"}
    names = {predictions_name(1, each).casefold() for each in keys}
    assert len(names) == len(keys)
    assert "run-1/predictions.csv" in names
    assert all(n.isascii() and n.count("/") == n.count(".") == 1 and len(n) < 80 for n in names)
