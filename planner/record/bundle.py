"""A bundle is one zip that holds a whole study."""

import json
import os
import posixpath
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from planner.core.errors import InputError, PlannerError, RecordError
from planner.core.files import replacing
from planner.record.contents import portable_name
from planner.record.formats import FORMAT, from_stored, refuse_newer_format, to_stored
from planner.record.layout import StudyLayout, escapes

MOST_BYTES = 8 * 2**30
MOST_FILES = 600_000
_MANIFEST = "bundle.json"


@dataclass(frozen=True)
class Unpacked:
    layout: StudyLayout
    data: dict[int, dict[str, Path]]
    """The files go by the version of the lock that describes them, and by evaluation."""


def data_key(evaluation: str, part: str) -> str:
    """Give the name that the manifest has for one of an evaluation's files."""
    return f"{evaluation}\t{part}" if part else evaluation


def beside_plan(relative: str, otherwise: str) -> str:
    """Place a file that the plan names, so that an unzipped bundle works as a study."""
    name = posixpath.normpath(posixpath.join("plans", relative))
    return posixpath.join(otherwise, portable_name(name)) if escapes(name) else name


def write_bundle(
    out: Path, plan_name: str, data: Mapping[int, dict[str, str]], files: Mapping[str, bytes | Path]
) -> None:
    manifest = to_stored("Manifest", {"format": FORMAT, "plan": plan_name, "data": data})
    if unusable := next(filter(escapes, files), None):
        raise InputError(f"A bundle cannot hold {unusable}.\nRename it without : and \\.")
    size = sum(c.stat().st_size if isinstance(c, Path) else len(c) for c in files.values())
    if size >= MOST_BYTES or len(files) >= MOST_FILES:
        raise InputError(
            f"A bundle holds at most {MOST_BYTES >> 30} GiB and {MOST_FILES:,} files.\n"
            "Leave the data out with --no-data, and hand it over by other means."
        )
    with (
        replacing(out) as stream,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1) + "\n")
        for name, content in files.items():
            if isinstance(content, Path):
                archive.write(content, name)
            else:
                archive.writestr(name, content)


def is_bundle(path: Path) -> bool:
    with suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(path) as archive:
        return _MANIFEST in archive.namelist()
    return False


def unpack(bundle: Path, into: Path) -> Unpacked:
    try:
        archive = zipfile.ZipFile(bundle)
    except zipfile.BadZipFile:
        raise InputError(f"{bundle} is not a zip file, or was cut short on its way.") from None
    with archive:
        _refuse_unsafe(bundle, archive.infolist())
        if _MANIFEST not in archive.namelist():
            raise InputError(f"{bundle} is not a bundle.\nMake one with: planner bundle PLAN")
        try:
            # zipfile stops at each entry's stated size, so the sum above cannot be exceeded.
            archive.extractall(into)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as e:
            raise RecordError(f"{bundle} is damaged: {e}") from None
    plan, data = _read_manifest(into, bundle)
    return Unpacked(StudyLayout(into.resolve() / plan, str(bundle)), data)


def unzipped_data(layout: StudyLayout) -> dict[int, dict[str, Path]]:
    """Gives the data files of a study that is an unzipped bundle, and none for any other."""
    if not (manifest := layout.top / _MANIFEST).is_file():
        return {}
    with suppress(PlannerError):
        plan, data = _read_manifest(layout.top, manifest)
        return data if layout.top / plan == layout.plan else {}
    return {}


def _read_manifest(top: Path, bundle: Path) -> tuple[str, dict[int, dict[str, Path]]]:
    try:
        manifest = json.loads((top / _MANIFEST).read_bytes())
        refuse_newer_format(manifest["format"], os.fspath(bundle))
        manifest = from_stored("Manifest", manifest, manifest["format"])
        plan, data = manifest["plan"], {}
        _refuse_escape(bundle, plan)
        for version, names in manifest["data"].items():
            _refuse_escape(bundle, *names.values())
            data[version] = {evaluation: top / name for evaluation, name in names.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise RecordError(f"{bundle} has a damaged {_MANIFEST}.") from None
    return plan, data


def _refuse_unsafe(bundle: Path, entries: list[zipfile.ZipInfo]) -> None:
    if len(entries) > MOST_FILES:
        raise InputError(f"{bundle} holds more than the limit of {MOST_FILES:,} files.")
    if sum(entry.file_size for entry in entries) > MOST_BYTES:
        raise InputError(f"{bundle} unpacks to more than the limit of {MOST_BYTES >> 30} GiB.")
    names = [entry.filename for entry in entries]
    _refuse_escape(bundle, *names)
    if len(set(names)) < len(names):
        raise InputError(f"{bundle} holds two files of one name, so it is refused.")


def _refuse_escape(bundle: Path, *names: str) -> None:
    if outside := next(filter(escapes, names), None):
        raise InputError(f"{bundle} holds a path that leads out of it, so it is refused: {outside}")
