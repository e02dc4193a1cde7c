"""With `release`, the keeper signs the test labels over to one lock and its predictions."""

from pathlib import Path

from filelock import FileLock

from planner.core.digests import short
from planner.core.errors import InputError, RecordError
from planner.core.words import counted, listing
from planner.record import signatures
from planner.record.exchanged import KeptLabels, KeptRelease, ReleaseStatement
from planner.record.exports import Exports
from planner.record.formats import FORMAT
from planner.record.git_rules import keep_out_of_git
from planner.record.labels import is_for, read_kept, write_kept
from planner.record.packet import Packet, read_packet
from planner.record.statements import sign_statement
from planner.report.results.sealing import ReleaseResult
from planner.study.arguments import optional_text, required_text
from planner.study.sharing.received import (
    later_request,
    later_version,
    refuse_edited,
    refuse_replaced,
    release_path,
)


def release(
    given: Path,
    labels: Path,
    key: Path,
    out: Path | None,
    *,
    again: bool,
    overwrite: bool,
    by: str | None,
    comment: str,
    passphrase: signatures.Passphrase,
) -> ReleaseResult:
    packet = read_packet(given)
    refuse_edited(packet.lock, given)
    if packet.body.request is None:
        raise InputError(
            f"{given} does not ask for labels.\nThe student runs the plan, and then makes a packet."
        )
    refuse_replaced(given, later_version(given, packet.lock.id) or later_request(given, packet))
    asked = KeptRelease(
        study=packet.body.study, lock=packet.lock.id, predictions=packet.body.request.predictions
    )
    name = required_text(by, "The name") if by else ""
    out = out or release_path(given)
    inputs = frozenset([given, labels, key])
    exports = Exports(f"release for {packet.lock.id}", overwrite, inputs)
    exports.check(out)
    keep_out_of_git(out)
    _number(read_kept(labels), packet, asked, again=again)
    secret = signatures.load_private_key(key, passphrase)
    with FileLock(labels.with_name(f".{labels.name}.busy")):
        kept = read_kept(labels)
        earlier = _number(kept, packet, asked, again=again)
        # Counted first, so that whatever stops us, no release goes uncounted.
        if earlier == len(kept.releases):
            write_kept(labels, kept.model_copy(update={"releases": (*kept.releases, asked)}))
    statement = ReleaseStatement(
        format=FORMAT,
        by=name,
        comment=optional_text(comment),
        earlier=earlier,
        **asked.model_dump(exclude={"study"}),
        **kept.model_dump(include={"commitment", "data", "salt", "labels"}),
    )
    exports.write({out: sign_statement(statement, secret)})
    return ReleaseResult(
        path=out, files=(out,), lock=asked.lock, predictions=asked.predictions, earlier=earlier
    )


def _number(kept: KeptLabels, packet: Packet, asked: KeptRelease, *, again: bool) -> int:
    """Numbers this release from 0. The same lock with the same predictions is no new look."""
    if not is_for(kept, packet.lock):
        raise RecordError(
            f"These labels belong to another seal than that of {packet.body.study}.\n"
            "Give the labels.json that was written with that student's data."
        )
    given = [(each.lock, each.predictions) for each in kept.releases]
    if (asked.lock, asked.predictions) in given:
        return given.index((asked.lock, asked.predictions))
    if given and not again:
        to = listing(f"{each.study} (lock {short(each.lock)})" for each in kept.releases)
        raise InputError(
            f"These labels were released {counted(len(given), 'time')} before, to {to}. "
            "This request is for another lock or other predictions.\n"
            "To release them all the same, add --again. That study is then not confirmatory."
        )
    return len(given)
