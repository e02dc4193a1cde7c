"""Messages without the data's values, since a record may be handed on without its data."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from planner.core.failures import opening_and_foreign
from planner.core.findings import Finding
from planner.core.machine_paths import without_folders
from planner.data.dataset import Dataset

WITHHELD = "<value>"
_QUOTED = re.compile(r"""(?<!\w)(["'])((?:\\.|(?!\1).)+)\1""")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?!\w)")
_FILES_LEFT_OUT = "The rows leave out files that are no image, or are in no class's sub-folder."
_FEWEST_LETTERS, _FEWEST_DIGITS, _LONGEST_QUOTE = 4, 2, 20


class Redactor:
    def __init__(self, datasets: Iterable[Dataset], public: Collection[str] = ()) -> None:
        """Column names and class labels are in the record anyway, as `public` is."""
        self._datasets = list(datasets)
        named = (name for data in self._datasets for name in (*data.table.columns, *data.classes))
        self._public = {*public, *named}

    @cached_property
    def _texts(self) -> set[str]:
        tables = (data.table.select_dtypes(exclude="number") for data in self._datasets)
        cells = (
            cell for table in tables for name in table for cell in table[name].dropna().unique()
        )
        texts = {str(cell).removesuffix(" 00:00:00") for cell in cells}
        return (texts | self._file_names) - self._public

    @cached_property
    def _file_names(self) -> set[str]:
        """An image is often named after its patient."""
        files = (file for data in self._datasets for own in data.files.values() for file in own)
        paths = [PurePosixPath(file.name) for file in files]
        return {*map(str, paths), *(path.name for path in paths)}

    @cached_property
    def _of_rows_left_out(self) -> set[str]:
        """Findings with these codes may quote a row that the table no longer has."""
        partial = (data for data in self._datasets if data.left_out)
        return {found.code for data in partial for found in data.findings}

    @cached_property
    def _numbers(self) -> list[NDArray[np.float64]]:
        return [data.table.select_dtypes("number").to_numpy() for data in self._datasets]

    def quotes(self, message: str, *, every: bool = False) -> str:
        """Our own messages put a cell in quotation marks. With `every`, none need be recognised."""

        def replaced(found: re.Match[str]) -> str:
            private = found[2] not in self._public if every else self._is_cell(found[2])
            return f"{found[1]}{WITHHELD}{found[1]}" if private else found[0]

        return _QUOTED.sub(replaced, message)

    def ours(self, message: str, *, every: bool = False) -> str:
        """Our own messages also name files, with no quotation marks."""
        return _withhold(self._file_names, self.quotes(message, every=every))

    def finding(self, finding: Finding) -> Finding:
        if finding.code == "data.files_left_out":
            return replace(finding, message=_FILES_LEFT_OUT)
        every = finding.code in self._of_rows_left_out
        message, fix = (self.ours(text, every=every) for text in (finding.message, finding.fix))
        return replace(finding, message=message, fix=fix)

    def anywhere(self, message: str) -> str:
        """This suits a library's or a student's message, which may also hold a path of this
        machine.
        """
        return without_folders(self.values(message))

    def values(self, message: str) -> str:
        ours, foreign = opening_and_foreign(message)
        foreign = _withhold(self._texts, self.quotes(foreign))
        return ours + _NUMBER.sub(lambda n: WITHHELD if self._is_number(n[0]) else n[0], foreign)

    def _is_cell(self, quote: str) -> bool:
        if quote in self._public or quote == WITHHELD:
            return False
        if quote in self._texts:
            return True
        # A long cell is cut short, and one with a line break is escaped.
        start = re.split(r"\\|\.\.\.|…", quote)[0][:_LONGEST_QUOTE]
        cut = start != quote and len(start) >= _FEWEST_LETTERS
        return cut and any(cell.startswith(start) for cell in self._texts)

    def _is_number(self, text: str) -> bool:
        if len(re.sub(r"\D", "", text.partition("e")[0]).lstrip("0")) < _FEWEST_DIGITS:
            return False
        return any(np.isclose(cells, float(text), 1e-6, 0).any() for cells in self._numbers)


def _withhold(texts: Iterable[str], message: str) -> str:
    held = (text for text in texts if len(text) >= _FEWEST_LETTERS and text in message)
    for text in sorted(held, key=len, reverse=True):
        message = re.sub(rf"(?<![\w<]){re.escape(text)}(?!\w)", WITHHELD, message)
    return message
