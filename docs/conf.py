"""Sphinx builds the manual as a site that works from disk and loads nothing from another host."""

import re

project = html_title = "evalplan"
extensions = ["myst_parser", "sphinx_copybutton", "sphinx_external_toc"]
myst_heading_anchors = 4
smartquotes = False
highlight_language = "text"
# Some YAML in the manual has placeholders, which the highlighter does not know.
suppress_warnings = ["misc.highlighting_failure"]

html_theme = "furo"
pygments_style = "default"  # It shows the lines of a change in red and green.
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_show_copyright = html_show_sourcelink = html_copy_source = False

_TITLED_BLOCK = re.compile(r'^( *)```(\w+) title="(.+)"$', re.MULTILINE)


def _caption_blocks(app, page, source):
    """The title of a block names its file. GitHub ignores it, and here it becomes a caption."""
    source[0] = _TITLED_BLOCK.sub(r"\1```{code-block} \2\n\1:caption: \3\n", source[0])


def setup(app):
    app.connect("source-read", _caption_blocks)
