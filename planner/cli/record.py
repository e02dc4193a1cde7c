"""These commands approve a lock and run it."""

from pathlib import Path
from typing import Annotated

import typer

from planner.cli.app import (
    AsJson,
    CategoryOption,
    ClusterOption,
    DatasetOption,
    Effect,
    FormatOption,
    HypothesisOption,
    Jobs,
    Out,
    Overwrite,
    PlanOrBundle,
    PlanPath,
    app,
)
from planner.cli.output import respond, with_progress
from planner.cli.prompts import ask_passphrase, new_passphrase

LockPath = Annotated[Path, typer.Argument(metavar="PLAN", help="A plan, a lock file or a packet.")]


@app.command()
def show(
    plan: LockPath,
    format: FormatOption = None,
    out: Out = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Show the lock as one page, in plain words."""
    respond(as_json, lambda study: study(plan).show(format=format, out=out, overwrite=overwrite))


@app.command()
def keygen(
    file: Annotated[Path, typer.Argument(help="The public key goes to FILE.pub.")],
    no_passphrase: Annotated[
        bool, typer.Option("--no-passphrase", help="Let anybody who has the file sign with it.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make a supervisor's signing key."""
    respond(
        as_json,
        lambda study: study.keygen(file, passphrase=None if no_passphrase else new_passphrase()),
    )


@app.command()
def approve(
    plan: LockPath,
    key: Annotated[Path | None, typer.Option(help="Sign with this private key.")] = None,
    signature: Annotated[Path | None, typer.Option(help="Import this signature.")] = None,
    by: Annotated[
        str | None, typer.Option(metavar="NAME", help="Record an approval given on paper.")
    ] = None,
    evidence: Annotated[Path | None, typer.Option(help="A scan or e-mail to keep.")] = None,
    comment: Annotated[str, typer.Option(help="The supervisor's remark.")] = "",
    request_changes: Annotated[
        str | None, typer.Option(metavar="COMMENT", help="Ask for changes; do not approve.")
    ] = None,
    acknowledge: Annotated[
        bool, typer.Option("--acknowledge", help="Sign that you saw a packet's result.")
    ] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Sign the lock, or record the supervisor's decision."""
    if request_changes is not None:
        if signature or evidence or comment or acknowledge:
            raise typer.BadParameter("--request-changes goes with --by and --key alone.")
        respond(
            as_json,
            lambda study: study(plan).request_changes(
                request_changes, by=by, key=key, overwrite=overwrite, passphrase=ask_passphrase
            ),
        )
    respond(
        as_json,
        lambda study: study(plan).approve(
            key=key,
            signature=signature,
            by=by,
            evidence=evidence,
            comment=comment,
            acknowledge=acknowledge,
            overwrite=overwrite,
            passphrase=ask_passphrase,
        ),
    )


@app.command()
def run(
    plan: PlanPath,
    deviate: Annotated[
        str | None, typer.Option(metavar="REASON", help="Amend and run at once, flagged.")
    ] = None,
    category: CategoryOption = None,
    effect: Effect = "",
    jobs: Jobs = None,
    cluster: ClusterOption = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Refit everything.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run the lock and write the report."""
    respond(
        as_json,
        with_progress(
            lambda study, progress: study(plan).run(
                deviate=deviate,
                category=category,
                effect=effect,
                jobs=jobs,
                cluster=cluster,
                cache=not no_cache,
                progress=progress,
            )
        ),
    )


@app.command()
def folds(
    plan: PlanOrBundle,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write them.")] = None,
    hypothesis: HypothesisOption = "main",
    dataset: DatasetOption = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Export the locked folds, to train a model elsewhere."""
    respond(
        as_json,
        lambda study: study(plan).folds(
            out=out, overwrite=overwrite, hypothesis=hypothesis, dataset=dataset
        ),
    )


@app.command()
def submit(
    plan: PlanPath,
    file: Annotated[Path, typer.Argument(help="The filled score sheet.")],
    model: Annotated[str | None, typer.Option(help="candidate, strong, baseline_1, ...")] = None,
    reason: Annotated[str, typer.Option(help="Why it is submitted again.")] = "",
    hypothesis: HypothesisOption = "main",
    dataset: DatasetOption = None,
    as_json: AsJson = False,
) -> None:
    """Import the scores of a model trained elsewhere."""
    respond(
        as_json,
        lambda study: study(plan).submit(
            file, model=model, reason=reason, hypothesis=hypothesis, dataset=dataset
        ),
    )


@app.command()
def declare(
    plan: PlanPath,
    actual: Annotated[str, typer.Argument(metavar="WHAT", help="What happened.")],
    reason: Annotated[str, typer.Option(help="Why it happened.")],
    field: Annotated[
        str, typer.Option(help="The part that it concerns, such as data.labels.")
    ] = "environment.declared",
    planned: Annotated[str | None, typer.Option(help="What was planned.")] = None,
    minor: Annotated[bool, typer.Option("--minor", help="It cannot affect the result.")] = False,
    lost: Annotated[
        bool, typer.Option("--lost", help="Stored results are gone for good; go on without them.")
    ] = False,
    category: CategoryOption = None,
    effect: Effect = "",
    as_json: AsJson = False,
) -> None:
    """Record a deviation that the tool cannot see."""
    respond(
        as_json,
        lambda study: study(plan).declare(
            actual,
            reason=reason,
            field=field,
            planned=planned,
            minor=minor,
            lost=lost,
            category=category,
            effect=effect,
        ),
    )
