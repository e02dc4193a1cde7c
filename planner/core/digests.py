"""This module makes SHA-256 digests, in the one spelling that locks and ledgers use."""

import hashlib
from pathlib import Path

from planner.core.rules import Rules

PREFIX = "sha256:"
_PRINTABLE = bytes([*b"\b\t\x1b\f", *range(32, 127), *range(128, 256)])


def digest(content: bytes | memoryview) -> str:
    return PREFIX + hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return PREFIX + hashlib.file_digest(file, "sha256").hexdigest()


def with_lf(text: bytes) -> bytes:
    """Stored text counts as the same after a checkout with CRLF line ends."""
    # One byte is far quicker to look for than two.
    return text.replace(b"\r\n", b"\n") if b"\r" in text else text


def portable_digest(content: bytes, rules: Rules) -> str:
    """Text has the same digest after a checkout with CRLF."""
    folded = with_lf(content)
    exact = rules.hashes_binary_files_exactly and len(folded) < len(content) and _is_binary(folded)
    return digest(content if exact else folded)


def _is_binary(folded: bytes) -> bool:
    """This is Git's own test, so line ends are overlooked only where a checkout may change them."""
    others = folded.translate(None, _PRINTABLE)
    # The mark that ends a file of DOS does not count.
    controls = len(others) - others.count(b"\n") - folded.endswith(b"\x1a")
    return b"\0" in others or b"\r" in others or controls > (len(folded) - len(others)) // 128


def short(full_digest: str) -> str:
    """A fingerprint to quote is the first 16 hex digits, in groups of four."""
    digits = full_digest.removeprefix(PREFIX)[:16]
    return "-".join(digits[start : start + 4] for start in range(0, 16, 4))
