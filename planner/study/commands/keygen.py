"""`keygen` makes a supervisor's signing key."""

from pathlib import Path

from planner.record import signatures
from planner.record.git_rules import ignore
from planner.report.results.types import KeyResult


def keygen(path: Path, passphrase: str | None) -> KeyResult:
    public = signatures.create_key(path, passphrase)
    ignore(path)
    fingerprint = signatures.public_fingerprint(public)
    return KeyResult(
        path=path, files=(path, public), _fingerprint=fingerprint, _guarded=bool(passphrase)
    )
