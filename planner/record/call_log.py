"""A call log takes answers as they arrive, and shows whether any was changed or removed since.

Each line is a JSON object with the hash of all before it. The first line, which is rewritten
after each addition, counts the others, so that cutting the end off shows too.
"""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from planner.core.calls import AnswerStore, CallAnswer
from planner.core.digests import digest, with_lf
from planner.core.files import write_atomically

_HASH_LENGTH = 32
_END = b', "hash": "%s"}'
_END_LENGTH = len(_END % (b"0" * _HASH_LENGTH))


@dataclass
class Chain:
    """These are the lines of a log that follow from its origin."""

    origin: str
    lines: list[bytes] = field(default_factory=list)
    answers: dict[str, CallAnswer] = field(default_factory=dict)
    is_whole: bool = True

    @property
    def head(self) -> str:
        return self.lines[-1][-_HASH_LENGTH - 3 : -3].decode() if self.lines else self.origin

    def count_line(self) -> bytes:
        """It always has the same length, so it can be rewritten in place."""
        counted = b'{"answers": %12d' % len(self.lines)
        return counted + _END % _hash(self.head, counted).encode() + b"\n"

    def text(self) -> bytes:
        return self.count_line() + b"".join(self.lines)

    def add(self, key: str, answer: CallAnswer, body: bytes = b"") -> bytes:
        """`body` is the line without its hash, where that has been written already."""
        body = body or json.dumps({"call": key} | vars(answer)).encode().removesuffix(b"}")
        self.lines.append(body + _END % _hash(self.head, body).encode() + b"\n")
        self.answers[key] = answer
        return self.lines[-1]


def read_chain(text: bytes, origin: str) -> Chain:
    """Read as far as the hashes hold. A kill may leave the count behind, or half a last line."""
    counted, *lines = with_lf(text).split(b"\n")
    chain = Chain(origin)
    reached = chain.count_line() == counted + b"\n"
    for line in lines:
        body = line[:-_END_LENGTH]
        if line != body + _END % _hash(chain.head, body).encode():
            break
        try:
            values = json.loads(body + b"}")
            chain.add(values.pop("call"), CallAnswer(**values), body)
        except (ValueError, KeyError, TypeError):
            break
        reached = reached or chain.count_line() == counted + b"\n"
    chain.is_whole = reached
    return chain


class CallLog(AnswerStore):
    """The log starts as `chain`. It also serves the `earlier` answers, which lie elsewhere."""

    def __init__(
        self,
        path: Path,
        chain: Chain,
        earlier: Mapping[str, CallAnswer],
        witness: Path | None = None,
    ) -> None:
        self.path, self.chain, self._witness = path, chain, witness
        super().__init__({**earlier, **chain.answers})
        write_atomically(path, chain.text())

    def add(self, answers: Mapping[str, CallAnswer]) -> None:
        # First in memory, so that after an interrupt the record knows of all that is on the disk.
        super().add(answers)
        lines = [self.chain.add(key, answer) for key, answer in answers.items()]
        with self.path.open("r+b") as file:
            file.seek(0, os.SEEK_END)
            file.write(b"".join(lines))
            file.flush()
            # After a power cut, the count must not be ahead of the lines.
            os.fsync(file.fileno())
            file.seek(0)
            file.write(self.chain.count_line())
        if self._witness:
            with suppress(OSError):
                write_atomically(self._witness, b"%d" % len(self.chain.lines), durable=False)


def witnessed(witness: Path) -> int:
    """This count lies outside the study, so that putting back an earlier copy of a log shows."""
    try:
        return int(witness.read_bytes())
    except (OSError, ValueError):
        return 0


def _hash(previous: str, body: bytes) -> str:
    return digest(previous.encode() + body)[-_HASH_LENGTH:]
