import html
import json
import re
import sys
from functools import cache
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planner.core.errors import InputError, MissingExtraError
from planner.report import fonts
from planner.report.document import Document, Mark, Paragraph, Table, text_columns
from planner.report.figures import canvas
from planner.report.formats.assets import Assets, plain_name
from planner.report.formats.latex import to_latex
from planner.report.formats.latex_thesis import macro_prefix
from planner.report.formats.markdown import to_markdown
from planner.report.prose import result_sentence
from planner.report.render import FORMATS, render_html, summary_text, write_page, write_report
from planner.report.text import clean
from tests.report import cases, readers
from tests.report.cases import EXPORTS
from tests.report.readers import READERS, compiled, need_extra, pdf_text, squeezed

_drawn = {}
_printable = canvas.printable


@pytest.fixture(autouse=True)
def each_figure_drawn_once():
    """These tests are about the text around the figures, and drawing is slow."""

    def printable(panel, kind):
        if (panel.key, kind) not in _drawn:
            _drawn[panel.key, kind] = _printable(panel, kind)
        return _drawn[panel.key, kind]

    with patch.object(canvas, "printable", printable):
        yield


@cache
def page():
    return render_html(cases.two_classes())


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_holds_the_same_numbers(format, tmp_path):
    need_extra(format)
    run = cases.two_classes()
    verdict = run.first.verdict
    main, *others = write_report(run, format, tmp_path / f"report.{format}", EXPORTS)
    text = squeezed(READERS[format](main))

    expected = [result_sentence(run.first.hypothesis, verdict), run.lock.id, run.head]
    for model in verdict.models.values():
        expected.append(f"{model.mean:.3f} {model.std:.3f} {model.pooled:.3f}")
    folds = (verdict.models[key].folds for key in ("trivial", "strong", "candidate"))
    for number, scores in enumerate(zip(*folds, strict=True), 1):
        expected.append(f"{number} " + " ".join(f"{score:.3f}" for score in scores))
    for found in (verdict.comparison, verdict.trivial_comparison, *verdict.slices):
        gain, low, high = (f"{x:+.3f}".replace("-", "−") for x in (found.gain, *found.interval))
        expected.append(f"{gain} {low} to {high}")
    assert [each for each in expected if squeezed(each) not in text] == []

    assert main == tmp_path / f"report.{format}"
    if format in ("html", "pdf"):
        assert others == []
        return
    assert {path.parent for path in others} == {tmp_path / "report-evalplan"}
    kind, start = ("pdf", b"%PDF") if format == "tex" else ("png", b"\x89PNG")
    assert {path.suffix for path in others if path.match("figure-*")} == {f".{kind}"}
    for figure in ("gain", "paired-folds", "slices", "confusion-strong", "roc", "reliability"):
        assert (others[0].parent / f"figure-{figure}.{kind}").read_bytes().startswith(start)


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
def test_markup_in_a_users_words_stays_text(format, tmp_path):
    need_extra(format)
    run = cases.worded(cases.MARKUP)
    main = write_report(run, format, tmp_path / f"report.{format}", EXPORTS)[0]
    text = squeezed(READERS[format](main)).replace("˜", "~").replace("ˆ", "^")
    for context in ("Student: {}", "the positive class is {}.", "whether {} beats"):
        assert squeezed(context.format(cases.MARKUP)) in text


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text("ab1 .)-+=>:*_`[]()<>&;#|~\\!", min_size=1, max_size=12).filter(str.strip))
def test_any_text_survives_markdown(tmp_path_factory, text):
    table = Table("t", "", text_columns("x"), ((text,), (Mark(text, "code"),)))
    blocks = (Paragraph(text), Paragraph(Mark(text, "strong")), table)
    path = tmp_path_factory.getbasetemp() / "any.md"
    path.write_text(to_markdown(Document("", text, "", blocks, ""), Assets("f")), "utf-8")
    shown = clean(text)
    assert readers.markdown_text(path) == f"{shown} {shown} {shown} x {shown} {shown}"


def test_a_cell_longer_than_a_page_loses_nothing_in_latex(tmp_path):
    words = [f"word{n}" for n in range(1500)]
    table = Table("t", "", text_columns("a", "b"), (("x", " ".join(words)),))
    path = tmp_path / "long.tex"
    path.write_text(to_latex(Document("", "Title", "", (table,), ""), Assets("f")), "utf-8")
    assert re.findall(r"word\d+", pdf_text(compiled(path))) == words


def test_a_thesis_inputs_the_macros_and_every_table(tmp_path):
    run = cases.two_classes()
    written = write_report(run, "tex", tmp_path / "my results.tex", EXPORTS)
    names = [path.relative_to(tmp_path).as_posix() for path in written[1:] if path.suffix == ".tex"]
    macros, *tables = (f"\\input{{{name}}}\n" for name in names)
    thesis = tmp_path / "thesis.tex"
    thesis.write_text(
        r"\documentclass[12pt]{report}\usepackage[T1]{fontenc}\usepackage{lmodern}"
        rf"\usepackage{{array,booktabs,longtable}}{macros}\begin{{document}}"
        r"Gain \studyGain{} at \studyLevel, mean \studyCandidateMean.\par"
        r"{\sloppy\studyMethods\par}"
        rf"{''.join(tables)}\end{{document}}"
    )
    text, verdict = pdf_text(compiled(thesis)), run.first.verdict
    mean = verdict.models["candidate"].mean
    assert f"Gain {verdict.comparison.gain:+.3f} at 95%, mean {mean:.3f}." in text
    assert f"Table {len(tables)}:" in text
    log = thesis.with_suffix(".log").read_text(errors="replace")
    assert max(map(float, re.findall(r"Overfull .hbox \(([\d.]+)pt", log)), default=0) < 10


@pytest.mark.parametrize(
    ("study", "prefix"),
    [("sms-spam", "smsSpam"), ("exp2_é", "expTwoE"), ("研究", "study"), ("end", "studyEnd")],
)
def test_macro_names_are_letters(study, prefix):
    assert macro_prefix(study) == prefix


def test_names_that_differ_keep_their_folders_apart():
    names = [plain_name(name) for name in ("结果", "方法", "a b", "a-b", "a%b")]
    assert len(set(names)) == 5
    assert all(re.fullmatch(r"[\w-]+", name, re.ASCII) for name in names)


def test_a_new_export_drops_stale_figures_and_nothing_else(tmp_path):
    folder = tmp_path / "r-evalplan"
    folder.mkdir()
    kept = [tmp_path / "figure-gain.pdf", folder / "notes.txt", folder / "table-scores.tex"]
    kept.append(folder / "figure-mine.png")
    for path in kept:
        path.write_text("mine")
    EXPORTS.write({folder / "figure-ranks.png": b"of an earlier run"})
    write_report(cases.two_classes(), "md", tmp_path / "r.md", EXPORTS)
    assert [path.read_text() for path in kept] == ["mine"] * 4
    assert not (folder / "figure-ranks.png").exists()


@pytest.mark.parametrize(("format", "module"), [("pdf", "typst"), ("docx", "docx")])
def test_a_missing_extra_is_named_and_nothing_is_written(format, module, tmp_path, monkeypatch):
    run = cases.two_classes()
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(MissingExtraError, match=rf'pip install "evalplan\[{format}\]"'):
        write_report(run, format, tmp_path / "report", EXPORTS)
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="docx"):
        write_report(cases.two_classes(), "doc", tmp_path / "report", EXPORTS)


@pytest.mark.slow
def test_html_is_the_same_every_time_and_fetches_nothing():
    assert render_html(cases.two_classes()) == page()
    assert "<script" not in page()
    assert set(re.findall(r'(?:src|href)="(data:|#|[^"]*)', page())) == {"data:", "#"}


@pytest.mark.slow
def test_the_page_fits_a_phone_and_a_desktop_in_a_real_browser(tmp_path):
    probe = """<script>onload = () => { document.body.textContent = JSON.stringify(
      [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
        spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        images: [...page.images].map(image => image.naturalWidth > 0),
        opening: page.querySelector("dl").getBoundingClientRect().bottom,
        text: page.body.innerText,
      }))) }</script>"""
    frames = (
        f'<iframe width="{width}" height="800" srcdoc="{html.escape(page())}"></iframe>'
        for width in (360, 1280)
    )
    path = tmp_path / "frames.html"
    path.write_text(f'<meta charset="utf-8">{probe}{"".join(frames)}', encoding="utf-8")
    dump = readers.in_browser(path, tmp_path / "profile")
    phone, desktop = json.loads(html.unescape(re.search("<body>(.*)</body>", dump, re.S)[1]))
    for seen in (phone, desktop):
        assert seen["spill"] == 0
        assert seen["images"] == [True] * 9
        assert "no deviations recorded" in seen["text"]
    assert desktop["opening"] < 800


def test_the_terminal_gets_no_control_characters():
    run = cases.altered(cases.two_classes())
    run.first.status_reasons = ("a\x1b[2Jb\x07\u202ec",)
    assert "a[2Jbc" in summary_text(run)


def test_raw_rows_appear_only_when_asked_for(tmp_path):
    run, out = cases.two_classes(), tmp_path / "r.md"
    columns = {"main": {"note": [f"private{n}" for n in range(150)]}}
    write_report(run, "md", out, EXPORTS, columns=columns)
    assert len(re.findall(r"private\d+", out.read_text(encoding="utf-8"))) == 8
    assert "raw rows" not in page()


SCRIPTS = f"{cases.URDU} {cases.CHINESE} {cases.ACCENTED}"


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.filterwarnings("error:No installed font")
def test_other_scripts_come_out_whole(format, tmp_path):
    need_extra(format)
    installed = " ".join(path.name for path in fonts.installed_fonts())
    if not all(name in installed for name in ("NotoSansArabic", "NotoSansCJK", "NotoSerif-")):
        pytest.skip("needs the Noto fonts, which are not installed")
    lock, out = cases.worded(SCRIPTS).lock, tmp_path / f"page.{format}"
    if format == "tex":
        with pytest.warns(UserWarning, match="xelatex.*Noto Sans Arabic, Noto Sans CJK SC"):
            write_page(lock, None, format, out, EXPORTS)
        text = pdf_text(compiled(out, "xelatex"))
    else:
        text = READERS[format](write_page(lock, None, format, out, EXPORTS)[0])
    assert cases.CHINESE in text
    assert all(word in text for word in cases.ACCENTED.split())
    if format in ("tex", "pdf"):  # A PDF holds joined shapes in the order that they are drawn.
        assert re.search("[\u0600-\u06ff\ufb50-\ufeff]{3}", text)
    else:
        assert cases.URDU in text


def test_a_missing_font_is_named(tmp_path, monkeypatch):
    need_extra("pdf")
    monkeypatch.setattr(fonts, "installed_fonts", list)
    with pytest.warns(UserWarning, match="Install Noto Sans Arabic and Noto Sans CJK SC"):
        write_page(cases.worded(SCRIPTS).lock, None, "pdf", tmp_path / "page.pdf", EXPORTS)
