"""This module writes the files that a thesis can input, so that it never retypes a number.

They are macros, tables, and a chapter that also compiles by itself.
"""

import re
import unicodedata

from planner.core.digests import short
from planner.core.files import bundled
from planner.core.message import argument
from planner.core.numbers import level, p_statement, p_value, stated
from planner.core.words import words
from planner.report.document import Block, Bullets, Document, Figure, Paragraph, Table, title_of
from planner.report.formats.assets import Assets, plain_name
from planner.report.formats.latex import environment, tabular
from planner.report.formats.latex_text import FONT_SWITCH, fonts_needed, latex, warn_of_fonts
from planner.report.formats.linking import cited
from planner.report.links import Link, pieces
from planner.report.prose import name_of_test, result_sentence
from planner.report.references import REFERENCES
from planner.report.sections.methods import methods_paragraph
from planner.trust.results import HypothesisResult, RunResult

_PANELS_ACROSS_INCHES = 6.7

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def to_latex_chapter(document: Document, assets: Assets) -> str:
    captions = document.captions()
    lines = [rf"\chapter{{{latex(document.title)}}}"]
    lines += (_block(block, captions, assets) for block in document.opening)
    for part in (part for part in document.parts if part.key != "references"):
        lines.append(rf"\section{{{latex(part.title)}}}")
        for section in part.sections:
            lines.append(section.title and rf"\subsection{{{latex(section.title)}}}")
            lines += (_block(block, captions, assets) for block in section.blocks)
    body = "\n\n".join(filter(None, lines))
    if fonts_needed(body):
        warn_of_fonts(body)
        body = FONT_SWITCH + body
    entries = (REFERENCES[key].bibtex(key) for key in cited(document))
    assets.add("references.bib", "\n".join(entries).encode())
    frame = (bundled("templates") / "chapter.tex").read_text(encoding="utf-8")
    return frame.replace("BIBLIOGRAPHY", f"{assets.folder}/references").replace("BODY", body)


def _block(block: Block, captions: dict[str, str], assets: Assets) -> str:
    def label(key: str) -> str:
        """A label holds the file's name, so that a thesis can hold several such chapters."""
        kind = {"Table": "tab", "Figure": "fig"}[argument(captions[key], "kind")]
        return f"{kind}:{assets.folder.removesuffix('-evalplan')}-{key}"

    def set_link(link: Link) -> str:
        if link.kind == "cite":
            return rf"\citep{{{','.join(link.keys)}}}"
        return rf"{argument(captions[link.keys[0]], 'kind')}~\ref{{{label(link.keys[0])}}}"

    match block:
        case Paragraph():
            said = (
                _text(p) if isinstance(p, str) else set_link(p) for p in pieces(str(block.text))
            )
            lead = rf"\paragraph{{{latex(block.lead)}}} " if block.lead else ""
            return lead + "".join(said)
        case Bullets():
            return environment("itemize", *(rf"\item {latex(item)}" for item in block.items))
        case Table():
            return floating_table(block, label(block.key), "[htbp]")
        case Figure():
            wider = 1.2 if len(block.panels) == 1 else 1
            images = []
            for panel in block.panels:
                share = min(0.98, panel.size[0] / _PANELS_ACROSS_INCHES * wider)
                file = assets.figure(panel, "pdf")
                images.append(rf"\includegraphics[width={share:.2f}\linewidth]{{{file}}}")
            short = title_of(block.caption)
            caption = rf"\caption[{{{latex(short)}}}]{{{latex(block.caption)}}}"
            ending = rf"{caption}\label{{{label(block.key)}}}"
            return environment("figure", r"[htbp]\centering", *images, ending)
    raise AssertionError(f"a chapter holds no {type(block).__name__}")


def _text(piece: str) -> str:
    """The text keeps the spaces that part it from the links beside it."""
    before = " " if piece.startswith(" ") else ""
    after = " " if piece[1:].endswith(" ") else ""
    return before + latex(piece) + after


def add_thesis_files(run: RunResult, document: Document, assets: Assets) -> None:
    def add(name: str, needs: str, source: str) -> None:
        switch = FONT_SWITCH if fonts_needed(source) else ""
        needs += " Needs xelatex and fontspec." if switch else ""
        heading = f"% Written by evalplan from run {run.number} of lock {run.lock.id}.\n"
        assets.add(name, f"{heading}%{needs}\n{switch}{source}\n".encode())

    prefix = macro_prefix(run.study)
    first, *others = run.hypotheses.values()
    values = _values(first)
    for further in others:
        own = macro_prefix(further.key)
        own = own[0].upper() + own[1:]
        while f"{own}Verdict" in values:
            own += "X"  # two names that differ only in what TeX does not allow
        values |= {own + key: value for key, value in _values(further).items()}
    macros = (rf"\newcommand{{\{prefix}{k}}}{{{latex(v)}}}" for k, v in values.items())
    add("macros.tex", " Input it in the preamble.", "\n".join(macros))
    for block in document.blocks():
        if isinstance(block, Table) and block.caption:
            source = floating_table(block, f"tab:{plain_name(run.study)}-{block.key}")
            add(f"table-{block.key}.tex", " Needs array, booktabs and longtable.", source)


def macro_prefix(study: str) -> str:
    """`sms-spam` gives `smsSpam`, so a thesis can hold several studies. TeX allows no digit."""
    unaccented = unicodedata.normalize("NFKD", study).encode("ascii", "ignore").decode()
    pieces = re.findall("[A-Za-z]+|[0-9]", unaccented) or ["study"]
    first, *rest = (_DIGITS[int(piece)] if piece.isdigit() else piece for piece in pieces)
    name = first.lower() + "".join(piece.capitalize() for piece in rest)
    return f"study{name.capitalize()}" if name.startswith("end") else name  # LaTeX reserves \end.


def _values(result: HypothesisResult) -> dict[str, str]:
    hypothesis, verdict = result.hypothesis, result.verdict
    scale, comparison = hypothesis.scale(verdict), verdict.comparison
    gain, low, high = scale.gains(comparison.gain, comparison.interval)
    values = {
        "Question": hypothesis.question,
        "Verdict": hypothesis.resampling.scoped(words(verdict.verdict)),
        "Status": result.status,
        "Deviations": str(len(result.run.counted_deviations)),
        "Fingerprint": short(result.lock.id),
        "Lock": result.lock.id,
        "Head": result.run.head,
        "Metric": verdict.metric_label,
        "Rows": f"{verdict.rows:,}",
        "Folds": str(len(verdict.models["candidate"].folds)),
        "Test": name_of_test(comparison),
        "Alpha": stated(hypothesis.test.alpha),
        "Level": level(comparison.level),
        "Gain": gain,
        "GainLow": low,
        "GainHigh": high,
        "Interval": scale.effect(comparison.gain, comparison.interval)[1],
        "P": p_value(comparison.p, hypothesis.test.alpha),
        "PStatement": p_statement(comparison.p, hypothesis.test.alpha),
        "Methods": methods_paragraph(result),
        "Result": result_sentence(hypothesis, verdict),
    }
    limits = {"MinGain": hypothesis.criterion.min_gain, "Margin": hypothesis.criterion.margin}
    values |= {name: stated(limit) for name, limit in limits.items() if limit is not None}
    for key in (key for key in ("candidate", "strong", "trivial") if key in verdict.models):
        model, role = verdict.models[key], key.capitalize()
        values[f"{role}Name"] = model.name
        values[f"{role}Mean"], values[f"{role}SD"] = scale.score(model.mean), scale.score(model.std)
    return values


def floating_table(table: Table, label: str, place: str = "") -> str:
    caption = rf"\caption{{{latex(table.caption)}}}\label{{{label}}}"
    note = rf"\par\smallskip{{\footnotesize {latex(table.note)}\par}}" if table.note else ""
    if table.short:
        return environment("table", rf"{place}\centering\small", caption, tabular(table), note)
    return "\n".join([r"{\small", tabular(table, long=True, caption=caption), "}", note])
