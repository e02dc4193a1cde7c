"""`desk` writes the page on which a supervisor opens packets."""

from pathlib import Path

from planner.core.errors import InputError
from planner.plan.schema import plan_schema
from planner.record.exports import Exports
from planner.report.desk_page import desk_html
from planner.report.results.types import FileResult


def desk(out: Path, *, overwrite: bool) -> FileResult:
    if out.is_dir():
        raise InputError(f"{out} is a folder.\nGive --out a file name, such as desk.html.")
    out = out if out.suffix.lower() in (".html", ".htm") else out.with_name(f"{out.name}.html")
    Exports("desk", overwrite).write({out: desk_html(plan_schema()).encode()})
    return FileResult(path=out, files=(out,))
