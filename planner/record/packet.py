"""A packet consists of a first line that names it, a JSON object, and the digest of both."""

import base64
import codecs
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from planner.core.digests import digest, with_lf
from planner.core.errors import InputError, RecordError
from planner.record.exchanged import PacketBody
from planner.record.formats import FORMAT, refuse_newer_format
from planner.record.lock import Lock
from planner.record.lock_file import parse_lock

MOST_BYTES = 20_000_000
_OPENING = b"evalplan packet "
_PACKET = re.compile(
    rb"(?P<covered>evalplan packet (?P<format>\d{1,6})\n(?P<body>.*)\n)"
    rb"(?P<digest>sha256:[0-9a-f]{64})\s*",
    re.DOTALL,
)
_BOM = b"\xef\xbb\xbf"
_AGAIN = "Ask the student for a new one."


@dataclass(frozen=True)
class Packet:
    body: PacketBody
    locks: tuple[Lock, ...]
    format: int
    texts: Mapping[str, str]
    """These are its Python files and prompts, by digest."""

    @property
    def lock(self) -> Lock:
        return self.locks[-1]


def decoded(content: bytes) -> str:
    """Reads a text file as an editor on Windows may have saved it."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def with_files(body: PacketBody, files: Mapping[str, bytes]) -> PacketBody:
    """Each file travels so that its reader can compare its bytes with the lock's digest."""
    code, encoded = {}, {}
    for stated, content in files.items():
        try:
            code[stated] = content.decode()
        except UnicodeDecodeError:
            encoded[stated] = base64.b64encode(content).decode()
    return body.model_copy(update={"code": code, "encoded": encoded})


def encode_packet(body: PacketBody) -> bytes:
    covered = b"%s%d\n%s\n" % (_OPENING, FORMAT, json.dumps(body.model_dump(), indent=1).encode())
    if len(covered) > MOST_BYTES - 100:
        raise InputError(
            f"The packet would pass the limit of {MOST_BYTES // 10**6} MB.\n"
            "Send the lock file, or a bundle, in its place."
        )
    return covered + digest(covered).encode() + b"\n"


def is_packet(path: Path) -> bool:
    """Recognise it by its first words, since mail programs rename files, or by its ending."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix == ".packet" or file.read(40).removeprefix(_BOM).startswith(_OPENING)


def read_packet(path: Path) -> Packet:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} passes the limit of {MOST_BYTES // 10**6} MB for a packet.")
    text = with_lf(path.read_bytes().removeprefix(_BOM))
    if not text.startswith(_OPENING):
        raise InputError(
            f"{path} is not a packet.\nThe student makes one with: planner packet PLAN"
        )
    parts = _PACKET.fullmatch(text)
    if parts is None or digest(parts["covered"]) != parts["digest"].decode():
        raise InputError(f"{path} was cut short or edited on its way.\n{_AGAIN}")
    refuse_newer_format(int(parts["format"]), str(path))
    try:
        body = PacketBody.model_validate_json(parts["body"])
        locks = tuple(parse_lock(lock.encode(), "Its lock") for lock in body.locks)
        files = {stated: text.encode() for stated, text in body.code.items()}
        files |= {stated: base64.b64decode(text) for stated, text in body.encoded.items()}
    except (ValueError, RecordError):
        raise InputError(f"{path} is not a packet as evalplan writes them.\n{_AGAIN}") from None
    follow = all(
        later.content.revision and later.content.revision.previous == earlier.id
        for earlier, later in pairwise(locks)
    )
    if not follow or any(digest(content) != stated for stated, content in files.items()):
        raise InputError(f"{path} was edited: its locks and code do not belong together.\n{_AGAIN}")
    texts = {stated: decoded(content) for stated, content in files.items()}
    return Packet(body, locks, int(parts["format"]), texts)
