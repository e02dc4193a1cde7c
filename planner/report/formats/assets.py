"""Assets are the files that go with a document, in a folder of their own beside it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from planner.core.digests import digest
from planner.record.exports import Exports
from planner.report.document import Document, Panel
from planner.report.figures.side_by_side import draw_all


@dataclass
class Assets:
    """They are gathered in memory, so that a format that fails leaves nothing half written."""

    folder: str
    files: dict[str, bytes] = field(default_factory=dict)
    """Files are keyed by their path from the document's own folder."""

    @classmethod
    def beside(cls, out: Path) -> "Assets":
        return cls(f"{plain_name(out.stem)}-evalplan")

    def add(self, name: str, content: bytes) -> None:
        self.files[f"{self.folder}/{name}"] = content

    def figure(self, panel: Panel, kind: str) -> str:
        return f"{self.folder}/figure-{panel.key}.{kind}"

    def draw(self, document: Document, kind: str) -> None:
        panels = document.panels()
        images = draw_all(panels, kind)
        for panel in panels:
            self.files[self.figure(panel, kind)] = images[panel]

    def write(self, out: Path, document: bytes, exports: Exports) -> list[Path]:
        """This writes the document and its files, and returns their paths, the document's first."""
        beside = {out.parent / name: content for name, content in self.files.items()}
        paths = exports.write({out: document} | beside)
        # A thesis must not go on showing a table or figure that this run no longer has.
        for pattern in ("figure-*.pdf", "figure-*.png", "table-*.tex"):
            if any(path.match(pattern) for path in beside):
                for stale in set((out.parent / self.folder).glob(pattern)) - set(beside):
                    if exports.wrote(stale):
                        stale.unlink()
        return paths


def plain_name(name: str) -> str:
    """The name is made safe for a path or a label in any format. Names that differ stay so."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", name).strip("-")
    return plain if plain == name else f"{plain}-{digest(ascii(name).encode())[-6:]}".lstrip("-")
