"""These commands read a study and check it."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from planner.cli.app import (
    AsJson,
    AsStored,
    ClusterOption,
    DataFile,
    DatasetOption,
    FormatOption,
    HypothesisOption,
    Jobs,
    Out,
    Overwrite,
    PlanOrBundle,
    PlanPath,
    RunNumber,
    app,
)
from planner.cli.output import respond, say, with_progress
from planner.cli.prompts import ask_to_run


@app.command()
def status(
    plan: Annotated[
        Path | None,
        typer.Argument(metavar="PLAN", help="A plan, a bundle or a folder. Default: this folder."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say where a study stands, and what to do next."""
    path = plan or Path()
    respond(as_json, lambda study: study.overview(path) if path.is_dir() else study(path).status())


@app.command()
def log(plan: PlanOrBundle, as_json: AsJson = False) -> None:
    """List a study's history."""
    respond(as_json, lambda study: study(plan).log())


@app.command()
def errors(
    plan: PlanPath,
    file: Annotated[Path | None, typer.Option(help="Default: in the run's folder.")] = None,
    hypothesis: HypothesisOption = "main",
    dataset: DatasetOption = None,
    as_json: AsJson = False,
) -> None:
    """Export the error sample, or read it back."""
    respond(
        as_json, lambda study: study(plan).errors(file=file, hypothesis=hypothesis, dataset=dataset)
    )


@app.command()
def report(
    plan: PlanOrBundle,
    format: FormatOption = None,
    out: Out = None,
    run: RunNumber = None,
    rows: Annotated[bool, typer.Option("--rows", help="Add the sampled errors' raw rows.")] = False,
    part: Annotated[str, typer.Option(help="full, chapter for a thesis, or tripod.")] = "full",
    power: Annotated[
        bool, typer.Option("--power", help="Add the detectable gain against rows.")
    ] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Render the report from stored results."""
    respond(
        as_json,
        lambda study: study(plan).report(
            format=format, out=out, run=run, rows=rows, part=part, power=power, overwrite=overwrite
        ),
    )


@app.command()
def verify(
    plan: PlanOrBundle,
    trust: Annotated[
        list[Path] | None, typer.Option(metavar="KEY.pub", help="The supervisor's public key.")
    ] = None,
    head: Annotated[
        str | None, typer.Option(metavar="HASH", help="A ledger head that a report printed.")
    ] = None,
    data: DataFile = None,
    as_json: AsJson = False,
) -> None:
    """Check the record and recompute the verdict. Fits nothing."""
    respond(as_json, lambda study: study(plan).verify(trust=trust or (), head=head, data=data))


def _ask_to_install(packages: Sequence[str]) -> bool:
    if not sys.stdin.isatty():
        return False
    opening = "This installs what the record names, and what that needs, in a temporary folder:"
    say("\n  ".join([opening, *packages]), sys.stderr)
    return typer.confirm("Install and run it?", default=False, err=True)


@app.command()
def reproduce(
    plan: PlanOrBundle,
    run_code: Annotated[
        bool, typer.Option("--run-code", help="Run the student's code without asking.")
    ] = False,
    locked_env: Annotated[
        bool, typer.Option("--locked-env", help="Refit under the run's Python and libraries.")
    ] = False,
    install: Annotated[
        bool, typer.Option("--install", help="Install those without asking.")
    ] = False,
    call_again: Annotated[
        bool, typer.Option("--call-again", help="Call the systems anew, and compare the outputs.")
    ] = False,
    run: RunNumber = None,
    data: DataFile = None,
    tolerance: Annotated[float, typer.Option(help="How far a fold score may differ.")] = 1e-3,
    jobs: Jobs = None,
    cluster: ClusterOption = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Refit from the lock, with no cache, and compare."""
    respond(
        as_json,
        with_progress(
            lambda study, progress: study(plan).reproduce(
                run_code=run_code or ask_to_run,
                run=run,
                data=data,
                tolerance=tolerance,
                locked_env=locked_env,
                call_again=call_again,
                overwrite=overwrite,
                install=install or _ask_to_install,
                jobs=jobs,
                cluster=cluster,
                progress=progress,
            )
        ),
    )


@app.command()
def bundle(
    plan: PlanPath,
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="Where to write it.")],
    no_data: Annotated[bool, typer.Option("--no-data", help="Leave the data out.")] = False,
    whole_data: Annotated[
        bool, typer.Option("--whole-data", help="Add the columns and rows that were not used.")
    ] = False,
    as_stored: AsStored = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write one zip for an examiner."""
    respond(
        as_json,
        lambda study: study(plan).bundle(
            out, data=not no_data, whole_data=whole_data, as_stored=as_stored, overwrite=overwrite
        ),
    )
