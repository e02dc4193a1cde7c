"""These commands handle the files that travel between student, supervisor and keeper."""

from pathlib import Path
from typing import Annotated

import typer

from planner.cli.app import AsJson, AsStored, Out, Overwrite, PlanPath, app
from planner.cli.output import respond
from planner.cli.prepare import ReadOptions, read_settings
from planner.cli.prompts import ask_passphrase


@app.command()
def packet(
    plan: PlanPath,
    out: Out = None,
    overwrite: Overwrite = False,
    as_stored: AsStored = False,
    as_json: AsJson = False,
) -> None:
    """Write one file with whatever awaits the supervisor."""
    respond(
        as_json, lambda study: study(plan).packet(out, overwrite=overwrite, as_stored=as_stored)
    )


@app.command()
def desk(
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="Where to write it.")] = Path(
        "desk.html"
    ),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write the offline page on which a supervisor opens packets."""
    respond(as_json, lambda study: study.desk(out, overwrite=overwrite))


@app.command()
def seal(
    data: Annotated[Path, typer.Argument(help="The table with every label.")],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column of labels.")],
    test_size: Annotated[float, typer.Option(help="The share of rows to seal.")] = 0.25,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("sealed"),
    task: Annotated[
        str | None, typer.Option(help="classification or regression. Default: by the labels.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Keep rows with one value on one side.")
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave it out. May be repeated.")
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Pass it on although it tells the labels."),
    ] = None,
    read: ReadOptions = None,
    as_json: AsJson = False,
) -> None:
    """Split a table for a student, and keep the labels of its test rows."""
    respond(
        as_json,
        lambda study: study.seal(
            data,
            target=target,
            out=out,
            test_size=test_size,
            task=task,
            group=group,
            drop=drop or (),
            keep=keep or (),
            read=read_settings(read),
        ),
    )


@app.command()
def release(
    packet: Annotated[Path, typer.Argument(help="The student's request.")],
    labels: Annotated[Path, typer.Option(metavar="FILE", help="The keeper's labels.json.")],
    key: Annotated[Path, typer.Option(metavar="FILE", help="The private key to sign with.")],
    out: Out = None,
    again: Annotated[
        bool,
        typer.Option("--again", help="Release them a further time, which is not confirmatory."),
    ] = False,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Your name, for the report.")
    ] = None,
    comment: Annotated[str, typer.Option(help="A remark for the student.")] = "",
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Release sealed labels for one lock and one set of predictions."""
    respond(
        as_json,
        lambda study: study(packet).release(
            labels=labels,
            key=key,
            out=out,
            again=again,
            overwrite=overwrite,
            by=by,
            comment=comment,
            passphrase=ask_passphrase,
        ),
    )


@app.command()
def unseal(
    plan: PlanPath,
    release: Annotated[Path, typer.Argument(help="The keeper's release.")],
    run_code: Annotated[
        bool, typer.Option("--run-code", help="Allow a metric of the study's own to run.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Score the stored predictions on released labels, and write the report."""
    respond(as_json, lambda study: study(plan).unseal(release, run_code=run_code))
