"""The files that go with a document, in a folder of their own beside it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from planner.core.digests import digest
from planner.core.files import write_atomically
from planner.report.document import Document, Panel


@dataclass
class Assets:
    """Gathered in memory, so that a format that fails leaves nothing half written."""

    folder: str
    files: dict[str, bytes] = field(default_factory=dict)
    """By path from the document's own folder."""

    @classmethod
    def beside(cls, out: Path) -> "Assets":
        return cls(f"{plain_name(out.stem)}-evalplan")

    def add(self, name: str, content: bytes) -> None:
        self.files[f"{self.folder}/{name}"] = content

    def figure(self, panel: Panel, kind: str) -> str:
        return f"{self.folder}/figure-{panel.key}.{kind}"

    def draw(self, document: Document) -> None:
        for panel in document.panels():
            from planner.report.figures.canvas import printable

            for kind, content in printable(panel).items():
                self.files[self.figure(panel, kind)] = content

    def write(self, parent: Path) -> list[Path]:
        paths = [parent / name for name in self.files]
        for path, content in zip(paths, self.files.values(), strict=True):
            write_atomically(path, content, durable=False)
        # A thesis must not go on showing a table or figure that this run no longer has.
        for pattern in ("figure-*.pdf", "figure-*.png", "table-*.tex"):
            if any(path.match(pattern) for path in paths):
                for stale in set((parent / self.folder).glob(pattern)) - set(paths):
                    stale.unlink()
        return paths


def plain_name(name: str) -> str:
    """Safe in a path or a label in every format. Names that differ stay different."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")
    return plain if plain == name else f"{plain}-{digest(ascii(name).encode())[-6:]}".lstrip("-")
