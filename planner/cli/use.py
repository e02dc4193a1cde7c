"""These commands work on the model, once its study has a verdict."""

from pathlib import Path
from typing import Annotated

import typer

from planner.cli.app import AsJson, DatasetOption, HypothesisOption, Jobs, Overwrite, PlanPath, app
from planner.cli.output import respond, with_progress
from planner.cli.prepare import ReadOptions, read_settings
from planner.cli.prompts import ask_to_load


@app.command()
def explain(
    plan: PlanPath,
    hypothesis: HypothesisOption = "main",
    dataset: DatasetOption = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Add permutation importance and a learning curve. Exploratory."""
    respond(
        as_json,
        with_progress(
            lambda study, progress: study(plan).explain(
                hypothesis=hypothesis, dataset=dataset, jobs=jobs, progress=progress
            )
        ),
    )


@app.command()
def fit(
    plan: PlanPath,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: in models/.")] = None,
    hypothesis: HypothesisOption = "main",
    dataset: DatasetOption = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Fit the candidate on all rows, and write its model card."""
    respond(
        as_json,
        with_progress(
            lambda study, progress: study(plan).fit(
                out=out,
                overwrite=overwrite,
                hypothesis=hypothesis,
                dataset=dataset,
                jobs=jobs,
                progress=progress,
            )
        ),
    )


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(help="The model.joblib that fit wrote, or its folder.")],
    data: Annotated[Path, typer.Argument(help="A table with the model's columns.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .tsv, .xlsx or .parquet.")],
    read: ReadOptions = None,
    run_code: Annotated[
        bool, typer.Option("--run-code", help="Load somebody else's model without asking.")
    ] = False,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Apply a fitted model to new rows. Loading a model runs its code."""
    respond(
        as_json,
        lambda study: study.predict(
            model,
            data,
            out=out,
            overwrite=overwrite,
            read=read_settings(read),
            run_code=run_code or ask_to_load,
        ),
    )
