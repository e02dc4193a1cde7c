"""This module defines the application, its help, and the arguments that commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

FIRST = {
    "A study in four steps": ("init", "check", "lock", "run"),
    "At any time": ("status",),
}
OTHERS = {
    "Student, before the lock": ("demo", "explore", "schema"),
    "Student, after the lock": ("show", "packet", "amend", "declare", "log"),
    "Student, when data, scores or labels come later": ("bind", "folds", "submit", "unseal"),
    "Student, after the run": ("errors", "report", "explain", "fit", "predict", "bundle"),
    "Supervisor": ("desk", "keygen", "approve"),
    "Keeper of the test labels": ("seal", "release"),
    "Examiner": ("verify", "reproduce"),
}


class GroupedHelp(TyperGroup):
    """`--help` shows what a plain study needs, and `--commands` the rest by who needs them."""

    # The context and the formatter are click's or typer's own, depending on typer's release.
    def format_options(self, ctx: Any, formatter: Any) -> None:
        self.format_groups(FIRST, formatter)
        with formatter.section("Options"):
            records = (option.get_help_record(ctx) for option in self.get_params(ctx))
            formatter.write_dl([record for record in records if record])

    def format_groups(self, groups: dict[str, Any], formatter: Any) -> None:
        width = max(len(name) for names in groups.values() for name in names)
        for title, names in groups.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].help or "") for name in names]
                )


app = typer.Typer(
    cls=GroupedHelp,
    epilog="New here? Try: planner demo",
    no_args_is_help=True,
    # Plain help starts faster, and leaves square brackets alone.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

PlanPath = Annotated[Path, typer.Argument(metavar="PLAN", help="The plan's YAML file.")]
PlanOrBundle = Annotated[Path, typer.Argument(metavar="PLAN", help="A plan, or a bundle (.zip).")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Jobs = Annotated[int | None, typer.Option(help="Worker processes. Default: every core.")]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Fit on this Dask scheduler's workers.")
]
CategoryOption = Annotated[
    str | None,
    typer.Option(
        help="mistake, unforeseen, data_problem, new_knowledge, supervisor_request or other."
    ),
]
Effect = Annotated[str, typer.Option(help="What you think it does to the result.")]
HypothesisOption = Annotated[
    str, typer.Option(metavar="NAME", help="Which one, in a plan with several hypotheses.")
]
DatasetOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which one, in a plan with several data sets.")
]
FormatOption = Annotated[str | None, typer.Option(metavar="F", help="html, md, tex, docx or pdf.")]
Out = Annotated[Path | None, typer.Option(help="Where to write it.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a file even if it was edited or is another's.")
]
AsStored = Annotated[
    bool, typer.Option("--as-stored", help="Allow private details that the record stores.")
]
RunNumber = Annotated[int | None, typer.Option("--run", help="Which run. Default: the newest.")]
DataFile = Annotated[Path | None, typer.Option(help="The data file, where it lies elsewhere.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"evalplan {version('evalplan')}")
        raise typer.Exit


def _print_commands(ctx: typer.Context, wanted: bool) -> None:
    if wanted:
        assert isinstance(ctx.command, GroupedHelp)
        formatter = ctx.make_formatter()
        ctx.command.format_groups(FIRST | OTHERS, formatter)
        typer.echo(f"{formatter.getvalue()}\nFor a command's options: planner COMMAND --help")
        raise typer.Exit


@app.callback()
def _options(
    commands: Annotated[
        bool,
        typer.Option(
            "--commands", callback=_print_commands, is_eager=True, help="List every command."
        ),
    ] = False,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Lock an evaluation plan before training, run it, and report every deviation."""
