"""`demo` locks, approves and runs a bundled study."""

from pathlib import Path

from planner.core.errors import InputError
from planner.core.files import bundled, write_atomically
from planner.report.results.public_run import (
    PublicRunResult,
)
from planner.study.commands.approve import approve
from planner.study.commands.lock import lock
from planner.study.commands.run import run
from planner.study.running.evaluate import FitSettings
from planner.study.workspace import Workspace


def demo(folder: Path, settings: FitSettings) -> PublicRunResult:
    space = Workspace(_copied_plan(folder), noted=False)
    if lock(space).approval == "none":
        approve(space, by="The supervisor")
    result = run(space, None, settings)
    assert isinstance(result, PublicRunResult)
    return result


def _copied_plan(folder: Path) -> Path:
    """Copies the demo's plan into `folder`, unless it is there already."""
    plan, source = folder / "plans" / "demo.yaml", (bundled("plans") / "demo.yaml").read_bytes()
    if not plan.exists():
        write_atomically(plan, source)
    elif plan.read_bytes() != source:
        raise InputError(f"{plan} exists and is not the demo's plan.\nName another folder.")
    return plan
