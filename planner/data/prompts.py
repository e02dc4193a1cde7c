"""Telling a prompt, which a supervisor must read, from a file that may hold rows."""

import re
from collections.abc import Collection
from functools import cache
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

_PLAIN = ("", ".txt", ".md", ".prompt", ".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".template")
_STRUCTURED = (".json", ".yaml", ".yml", ".toml", ".xml")
_PLACEHOLDER = re.compile(r"\{\{? *[A-Za-z_][\w.]* *\}")
# This is three words in a row, or a stretch of a script that has no spaces.
_SENTENCE = re.compile(r"[^\W\d]+ [^\W\d]+ [^\W\d]|[\u0e00-\u9fff]{6}")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")
_OPENING_LETTERS = 40


def is_prompt(path: str, text: str, *, read_by_code: bool) -> bool:
    """A model that is trained here may read any text, so its prompt has to show that it is one."""
    suffix = PurePosixPath(path).suffix.lower()
    if suffix not in (*_PLAIN, *_STRUCTURED) or "\0" in text or _is_a_table(text):
        return False
    if "prompt" in path.lower() or _PLACEHOLDER.search(text):
        return True
    return suffix in _PLAIN and not read_by_code


def _is_a_table(text: str) -> bool:
    """A list of ids or of words counts as a table of one column."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) < 2:
        return False
    if not (_SENTENCE.search(text) or _PLACEHOLDER.search(text)):
        return True
    if all("\t" in line for line in lines) or all(line.startswith('{"') for line in lines):
        return True
    # In a sentence a space follows the comma.
    return all(re.search(r"[,;|]\S", line) for line in lines)


def quotes_rows(text: str, table: pd.DataFrame, classes: Collection[str]) -> bool:
    """This tells whether the text holds a cell or numbers by which one of the rows could
    be known.
    """
    return _quotes_a_cell(" ".join(text.split()), table, classes) or _quotes_numbers(text, table)


def _quotes_a_cell(text: str, table: pd.DataFrame, classes: Collection[str]) -> bool:
    @cache
    def pieces(length: int) -> set[str]:
        return {text[start : start + length] for start in range(len(text))}

    public = {*table.columns, *classes}
    # A value that many rows share, such as a category, tells of no row.
    rare = max(2, len(table) // 20)
    for _, column in table.select_dtypes(exclude="number").items():
        cells = column.dropna().astype(str)
        # A long cell may be quoted in part.
        openings = cells[~cells.isin(public)].map(lambda cell: " ".join(cell[:200].split()))
        counts = openings.str[:_OPENING_LETTERS].value_counts() if len(openings) else openings
        for cell in counts.index[counts <= rare]:
            # Looking up the first letters spares most searches through the whole text.
            if cell[:12] in pieces(min(len(cell), 12)) and _is_telling(cell) and cell in text:
                return True
    return False


def _is_telling(cell: str) -> bool:
    """A sentence, a full name or an id is telling. A word or two may be in any prompt."""
    is_id = len(cell) >= 4 and any(letter.isdigit() for letter in cell)
    return len(cell.encode(errors="replace")) >= 16 or is_id or (" " in cell and cell.istitle())


def _quotes_numbers(text: str, table: pd.DataFrame) -> bool:
    """Two numbers of one row count, where each has at least three significant digits."""
    numbers = [
        float(number)
        for number in _NUMBER.findall(text)
        if len(number.replace(".", "").strip("-0")) >= 3
    ]
    hits = np.zeros(len(table), dtype=int)
    for _, column in table.select_dtypes("number").items():
        hits += np.isin(column.to_numpy(), numbers)
    return bool((hits >= 2).any())
