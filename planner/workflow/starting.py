"""`init`, `schema` and the folder for `demo`."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from planner.core.errors import InputError
from planner.core.files import bundled, write_atomically
from planner.plan.data_schema import Read
from planner.plan.draft import MARK
from planner.plan.schema import Plan
from planner.record.layout import Layout
from planner.workflow.results import FileResult

SCHEMA_FILE = "plan.schema.json"


def schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Plan.model_json_schema()}


def init(
    data: Path | None, target: str | None, out: Path | None, read: dict[str, Any]
) -> FileResult:
    from planner.workflow.drafting import draft_text

    if data is None and target is not None:
        raise InputError("--target names a column, but no data file is given.")
    path = (
        out or Path("plans") / f"{data.name.partition('.')[0] or 'plan' if data else 'plan'}.yaml"
    )
    if path.exists():
        raise InputError(f"{path} exists, and is never overwritten.\nChoose another with --out.")
    try:
        settings = Read.model_validate(read)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        raise InputError(f"{first['loc'][0]} is {first['input']}: {first['msg']}.") from None
    write_atomically(path, draft_text(data, target, path, settings).encode())
    beside = path.with_name(SCHEMA_FILE)
    write_atomically(beside, (json.dumps(schema(), indent=1) + "\n").encode())
    step = f"Replace each {MARK} ...> mark, then: {Layout.of(path).command('check')}"
    return FileResult(text=f"Wrote {path}", next_step=step, path=path, files=(path, beside))


def demo_plan(folder: Path) -> Path:
    """Copies the demo's plan into `folder`, unless it is there already."""
    plan, source = folder / "plans" / "demo.yaml", (bundled("plans") / "demo.yaml").read_bytes()
    if not plan.exists():
        write_atomically(plan, source)
    elif plan.read_bytes() != source:
        raise InputError(f"{plan} exists and is not the demo's plan.\nName another folder.")
    return plan
