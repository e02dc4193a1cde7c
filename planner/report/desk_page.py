"""The desk is one HTML file, whose own policy keeps it from loading or sending anything."""

import base64
import hashlib
import json
from typing import Any

from jinja2 import StrictUndefined, Template

from planner.core.files import bundled
from planner.record import packet, signatures, statements
from planner.record.formats import FORMAT
from planner.report.text import MARK

_SCRIPTS = (
    "bytes",
    "yaml",
    "keys",
    "files",
    "changes",
    "render",
    "decisions",
    "controls",
    "inbox",
    "key-panel",
    "labels",
    "app",
)


def desk_html(schema: dict[str, Any]) -> str:
    """`schema` is the plan's, from which the desk explains each key."""

    def source(name: str) -> str:
        return (bundled("templates") / name).read_text(encoding="utf-8")

    release = {
        "format": FORMAT,
        "packetBytes": packet.MOST_BYTES,
        "labelsBytes": statements.MOST_BYTES,
        "approval": signatures.NAMESPACE,
        "decision": statements.NAMESPACE,
        "schema": schema,
    }
    constants = json.dumps(release).replace("<", "\\u003c")
    parts = (source(f"desk/{name}.js") for name in _SCRIPTS)
    script = "\n".join(['"use strict";', f"const EVALPLAN = {constants};", *parts])
    style = source("report.css") + source("desk/desk.css")
    policy = (
        f"default-src 'none'; script-src {_allowed(script)}; style-src {_allowed(style)}; "
        "form-action 'none'; base-uri 'none'"
    )
    page: Template = Template(source("desk/desk.html.j2"), undefined=StrictUndefined)
    return page.render(mark=MARK, policy=policy, style=style, script=script)


def _allowed(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
