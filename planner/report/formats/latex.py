"""This module writes a LaTeX document that compiles with the packages of a basic installation."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from textwrap import wrap

from planner.core.files import bundled
from planner.report.document import (
    Block,
    Box,
    Bullets,
    Commands,
    Document,
    Facts,
    Figure,
    Mark,
    Paragraph,
    Table,
    Text,
)
from planner.report.formats.assets import Assets
from planner.report.formats.latex_text import FONT_SWITCH, fonts_needed, latex, warn_of_fonts

_LONGEST_CELL = 600
_FITS_ACROSS = 72
"""A table of at most so many characters needs no wrapping in a narrow thesis."""


def to_latex(document: Document, assets: Assets) -> str:
    def show(blocks: Iterable[Block]) -> list[str]:
        return [_block(block, captions, assets) for block in blocks]

    captions = document.captions()
    heading = (latex(line) for line in (document.kicker, document.title, document.byline))
    pieces = ["" if document.parts else r"\small", _command("reporttitle", *heading)]
    pieces += show(document.opening)
    for part in document.parts:
        pieces += [_command("section*", latex(part.title))]
        if part.note:
            pieces.append(_command("partnote", latex(part.note)))
        for section in part.sections:
            pieces += [_command("subsection*", latex(section.heading)), *show(section.blocks)]
    pieces.append(_command("reportfooter", latex(document.footer)))
    body = "\n\n".join(filter(None, pieces))
    preamble = (bundled("templates") / "preamble.tex").read_text(encoding="utf-8")
    if fonts_needed(body):
        warn_of_fonts(body)
        preamble = f"% !TEX program = xelatex\n{preamble}{FONT_SWITCH}"
    return f"{preamble}\n{environment('document', body)}\n"


def _block(block: Block, captions: dict[str, str], assets: Assets) -> str:
    match block:
        case Paragraph():
            lead = _command("textbf", block.lead) + " " if block.lead else ""
            return lead + latex(block.text)
        case Bullets():
            return environment("itemize", *(rf"\item {latex(item)}" for item in block.items))
        case Commands():
            return environment("flushleft", _lines(Mark(line, "code") for line in block.lines))
        case Facts():
            items = (rf"\item[{latex(f.label)}] {_lines(f.lines)}" for f in block.items)
            return environment("facts", *items)
        case Table():
            caption = latex(captions.get(block.key, ""))
            top = _command("tablecaption", caption) if caption else ""
            note = _command("tablenote", latex(block.note)) if block.note else ""
            if block.short:
                return environment("together", top, tabular(block), note)
            return "\n".join([top, r"{\small", tabular(block, long=True), "}", note])
        case Figure():
            images = (
                rf"\includegraphics[scale=0.96]{{{assets.figure(panel, 'pdf')}}}"
                for panel in block.panels
            )
            caption = _command("tablenote", latex(captions[block.key]))
            return environment("together", environment("center", *images), caption)
        case Box():
            title = _command("verdict" if block.headline else "notice", latex(block.title))
            inner = (_block(each, captions, assets) for each in block.blocks)
            return "\n\n".join([title, *inner, r"\closenotice"])


def tabular(table: Table, *, long: bool = False, caption: str = "") -> str:
    """The table has booktabs rules. A long one may break across pages."""
    if sum(table.lengths) + sum(len(c.title) // 2 + 2 for c in table.columns) <= _FITS_ACROSS:
        columns = ["r" if column.numeric else "l" for column in table.columns]
    else:
        columns = [
            rf">{{\ragged{'left' if column.numeric else 'right'}\arraybackslash\hspace{{0pt}}}}"
            rf"p{{{width}}}"
            for column, width in zip(table.columns, _widths(table), strict=True)
        ]
    titles = " & ".join(latex(column.title) for column in table.columns)
    heading = [r"\toprule", rf"{titles} \\", r"\midrule"]
    if long:
        first = [rf"{caption} \\", *heading, r"\endfirsthead"] if caption else []
        heading = [*first, *heading, r"\endhead"]
    rows = (" & ".join(map(latex, row)) + r" \\" for row in _page_sized(table))
    body = ("\n\\addlinespace[3pt]\n" if table.wordy else "\n").join(rows)
    name = "longtable" if long else "tabular"
    opening = _command("begin", name, f"@{{}}{''.join(columns)}@{{}}")
    return "\n".join(filter(None, [opening, *heading, body, r"\bottomrule", _command("end", name)]))


def _widths(table: Table) -> list[str]:
    """Beside sentences a short column keeps its width, however narrow the page."""
    ems = [0.62 * length if table.wordy and length <= 10 else 0 for length in table.lengths]
    taken = rf"{sum(ems):.1f}em-{2 * len(ems) - 2}\tabcolsep-1pt"
    rest = sum(share for share, em in zip(table.shares, ems, strict=True) if not em)
    return [
        f"{em:.1f}em"
        if em
        else rf"\dimexpr(\linewidth-{taken})*{int(1000 * share / rest)}/1000\relax"
        for share, em in zip(table.shares, ems, strict=True)
    ]


def _page_sized(table: Table) -> Iterator[tuple[Text, ...]]:
    """LaTeX cannot break a page inside a row, so a long cell goes on in further rows."""
    for row in table.rows:
        cells = (
            wrap(cell, _LONGEST_CELL) if isinstance(cell, str) and cell.strip() else [cell]
            for cell in row
        )
        yield from zip_longest(*cells, fillvalue="")


def environment(name: str, *lines: str) -> str:
    return "\n".join([_command("begin", name), *filter(None, lines), _command("end", name)])


def _command(name: str, *arguments: str) -> str:
    return f"\\{name}" + "".join(f"{{{argument}}}" for argument in arguments)


def _lines(lines: Iterable[Text]) -> str:
    return "\\par\n".join(map(latex, lines))
