"""These commands write a plan and lock it."""

import json
from pathlib import Path
from typing import Annotated

import typer

from planner.cli.app import (
    AsJson,
    CategoryOption,
    ClusterOption,
    Effect,
    HypothesisOption,
    Jobs,
    Overwrite,
    PlanPath,
    app,
)
from planner.cli.output import respond, with_progress
from planner.study.drafting.examples import EXAMPLES

ReadOptions = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="A key of data.read, such as encoding=cp1252."),
]


def read_settings(given: list[str] | None) -> dict[str, str]:
    pairs = [setting.removeprefix("data.read.").partition("=") for setting in given or ()]
    return {key: value for key, _, value in pairs}


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("planner-demo"),
    as_json: AsJson = False,
) -> None:
    """Lock, approve and run a bundled study in DIR."""
    respond(as_json, with_progress(lambda study, progress: study.demo(folder, progress=progress)))


@app.command()
def init(
    data: Annotated[
        list[Path] | None,
        typer.Argument(
            help="A table, those of a given split, a folder, or items followed by the outputs of "
            "the candidate and the baseline. Leave out for a blank template."
        ),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="What to predict. For tags in 0/1 columns: a,b,c or 'tag_*'."
        ),
    ] = None,
    event: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="For a time to an event, what says whether that was seen. Or none.",
        ),
    ] = None,
    like: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Start from an example, which runs as it is or is fitted to your data: "
            f"{', '.join(EXAMPLES)}.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="PLAN", help="Default: in plans/.")] = None,
    read: ReadOptions = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a commented draft for your data, or copy an example."""
    files, settings = data or [], read_settings(read)
    respond(
        as_json,
        lambda study: study.init(
            [*files],
            target=target,
            event=event,
            like=like,
            out=out,
            read=settings,
            overwrite=overwrite,
        ),
    )


@app.command()
def schema(as_json: AsJson = False) -> None:
    """Print the JSON Schema of a plan, for editors."""
    from planner.study.api import Study

    print(json.dumps(Study.schema(), indent=1))


@app.command()
def check(
    plan: PlanPath,
    notes: Annotated[bool, typer.Option("--notes", help="Show the notes too.")] = False,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw the detectable gain against rows.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Validate a draft and advise, without scoring its models."""
    respond(
        as_json, lambda study: study(plan).check(notes=notes, figure=figure, overwrite=overwrite)
    )


@app.command()
def explore(
    plan: PlanPath,
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="Use every row. No later run is confirmatory.")
    ] = False,
    rehearse: Annotated[
        bool, typer.Option("--rehearse", help="Try the plan without showing a result.")
    ] = False,
    hypothesis: HypothesisOption = "main",
    jobs: Jobs = None,
    cluster: ClusterOption = None,
    as_json: AsJson = False,
) -> None:
    """Run the draft on development rows."""
    if all_rows and rehearse:
        raise typer.BadParameter("use --all-rows or --rehearse, not both.")
    respond(
        as_json,
        with_progress(
            lambda study, progress: (
                study(plan).rehearse(jobs=jobs, cluster=cluster, progress=progress)
                if rehearse
                else study(plan).explore(
                    all_rows=all_rows,
                    hypothesis=hypothesis,
                    jobs=jobs,
                    cluster=cluster,
                    progress=progress,
                )
            )
        ),
    )


@app.command()
def lock(plan: PlanPath, as_json: AsJson = False) -> None:
    """Check a draft and write its first lock."""
    respond(as_json, lambda study: study(plan).lock())


@app.command()
def amend(
    plan: PlanPath,
    reason: Annotated[str, typer.Option(help="Why the plan changes.")],
    category: CategoryOption = None,
    effect: Effect = "",
    as_json: AsJson = False,
) -> None:
    """Write a new lock that records what changed."""
    respond(as_json, lambda study: study(plan).amend(reason, category=category, effect=effect))


@app.command()
def bind(
    plan: PlanPath,
    only: Annotated[str | None, typer.Option(help="data or code. Default: what is there.")] = None,
    reason: Annotated[str | None, typer.Option(help="Why it misses an expectation.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fill a lock's pending data or code, once."""
    respond(as_json, lambda study: study(plan).bind(only=only, reason=reason))
